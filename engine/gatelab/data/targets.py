"""The kinds of target, and what counts as right for each.

Outputs Y and targets y are (units, rows). Y may have one more axis, of runs.

A row's margin is how far its outputs are on the right side: positive if it is right, and negative if it is
wrong. A margin too small to show in five decimals is a tie, and a tie is never right.
"""

from dataclasses import dataclass
from functools import cached_property
from unicodedata import category

import numpy as np

from gatelab.graph.arrays import Array, Indices, quietly
from gatelab.text.errors import InputError, quoted

TIE = 5e-6  # as a share of the distance from the low target to the high one
CLOSE = 100  # within so many ties of the midpoint, an output reads as 0.500 and gets no tick or cross
UNDECIDED = -1  # the class that a tie predicts


@dataclass(frozen=True)
class TwoValued:
    """Each output is low or high, and is right on its target's side of the midpoint."""

    low: float = 0.0
    high: float = 1.0
    words: tuple[str, ...] = ()  # what the file calls low and high, if it has words for them

    @property
    def names(self) -> tuple[str, ...]:
        return self.words or (f"{self.low:g}", f"{self.high:g}")

    @property
    def midpoint(self) -> float:
        return self.low / 2 + self.high / 2

    @property
    def tie(self) -> float:
        return TIE * self.high - TIE * self.low

    def margins(self, Y: Array, sides: Array) -> Array:
        """`sides` is +1 for a high target, −1 for a low one, and NaN for a don't-care."""
        margins = Y - self.midpoint
        margins *= sides
        worst: Array = margins[0] if len(margins) == 1 else np.fmin.reduce(margins)
        return worst

    def predicted(self, Y: Array) -> Indices:
        """The class of the first output: 0 for low and 1 for high."""
        height = Y[0] - self.midpoint
        return np.where(np.abs(height) > self.tie, height > 0, UNDECIDED)


@dataclass(frozen=True)
class Classes:
    """There is an output for each class, and a row is right when its own class's output is the largest."""

    names: tuple[str, ...]

    low = 0.0
    high = 1.0
    midpoint = 0.5
    tie = TIE

    def margins(self, Y: Array, sides: Array) -> Array:
        """`sides` is +1 for the row's own class and −1 for the others."""
        own = np.where(sides > 0, Y, -np.inf).max(axis=0)
        rival = np.where(sides > 0, -np.inf, Y).max(axis=0)
        with quietly():
            return np.asarray(own - rival)

    def predicted(self, Y: Array) -> Indices:
        ranked = np.sort(Y, axis=0)
        with quietly():
            lead = ranked[-1] - ranked[-2]
        return np.where(lead > self.tie, Y.argmax(axis=0), UNDECIDED)


@dataclass(frozen=True)
class Quantity:
    """Numbers to come close to. No row is right or wrong, and the fit is measured by R²."""

    open_ended: bool = False  # other rows may lie outside the range of these, so the output is linear

    names = ()
    tie = 0.0

    def margins(self, Y: Array, sides: Array) -> Array:
        return np.full(Y.shape[1:], np.nan)

    def predicted(self, Y: Array) -> Indices:
        return np.full(Y.shape[1:], UNDECIDED)


@dataclass(frozen=True)
class Tokens:
    """A row is a line of text. At each place, the input, the target and the answer are a token's number."""

    alphabet: str  # a character for each token

    names = ()
    low = 0.0
    tie = 0.0

    @property
    def high(self) -> float:
        return len(self.alphabet) - 1.0

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A name for each token, which can be seen and typed."""
        words = {"\n": "end", " ": "space", "*": "star"}
        stands_alone = {c for c in self.alphabet if c.isprintable() and not category(c).startswith("M")}
        return tuple(words.get(c) or (c if c in stands_alone else f"U+{ord(c):04X}") for c in self.alphabet)

    @cached_property
    def _number_of(self) -> dict[str, int]:
        return {character: number for number, character in enumerate(self.alphabet)}

    def numbers(self, text: str) -> list[int]:
        try:
            return [self._number_of[character] for character in text]
        except KeyError as error:
            raise InputError(f"{quoted(error.args[0])} is not in the alphabet") from None

    def text(self, numbers: Array) -> str:
        return "".join(self.alphabet[int(number)] for number in numbers)

    def margins(self, Y: Array, targets: Array) -> Array:
        """+1 for a row that is right at every place with a target, and −1 for any other."""
        return np.where((np.abs(Y - targets) > 0).any(axis=0), -1.0, 1.0)

    def predicted(self, Y: Array) -> Indices:
        return np.full(Y.shape[1:], UNDECIDED)


Kind = TwoValued | Classes | Quantity | Tokens


def kind_of(y: Array) -> Kind:
    """The kind of targets that are taken as written."""
    values = set(y[~np.isnan(y)].tolist())
    if values <= {0, 1}:
        return TwoValued(0.0, 1.0)
    if values <= {-1, 1}:
        return TwoValued(-1.0, 1.0)
    return TwoValued(min(values), max(values)) if len(values) == 2 else Quantity()


def r_squared(Y: Array, y: Array) -> float | None:
    """R² = 1 − Σ(Y − y)² / Σ(y − ȳ)², averaged over the outputs whose targets vary."""
    shares = []
    for outputs, targets in zip(Y, y):
        known = ~np.isnan(targets)
        if not known.any() or np.ptp(targets[known]) == 0:
            continue
        with quietly():
            unexplained = np.sum((outputs[known] - targets[known]) ** 2)
            total = np.sum((targets[known] - targets[known].mean()) ** 2)
            shares.append(1 - unexplained / total)
    return float(np.mean(shares)) if shares else None
