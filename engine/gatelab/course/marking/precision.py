"""An answer as it was written, and how closely its digits pin it down."""

from collections.abc import Sequence
from copy import copy
from decimal import Decimal
from functools import partial
from itertools import product
from math import copysign
from typing import NamedTuple

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.reworking import Habit, Rounding
from gatelab.graph.arithmetic import significant

FULL_DECIMALS = 4  # as many as anyone is expected to write
FEWEST_DECIMALS = 2
_MEANT_DECIMALS = 3  # with fewer, an answer may only have lost its last zeros
# How far an answer may be from its number, in units of its last digit.
_ROUNDED = 0.501
_CUT = 0.999_999
_PRINTED_FIGURES = 6  # or more
_SINGLE = 1e-6  # what a few steps in single precision may be out by, on numbers near 1


class Answer(NamedTuple):
    where: str  # its name, or its place in the JSON
    given: Decimal  # which keeps trailing zeros
    true: float
    term: Term | None  # the JSON also has numbers that are no step of the working

    @property
    def decimals(self) -> int:
        return max(0, min(-int(self.given.as_tuple().exponent), 300))

    @property
    def figures(self) -> int:
        return min(len(self.given.as_tuple().digits), 17)

    @property
    def is_delta(self) -> bool:
        return self.term is not None and self.term.kind == "delta"

    @property
    def is_cut_short(self) -> bool:
        """Could it be the true value with its later digits cut off?"""
        return 0 <= abs(self.true) + 1e-12 - abs(float(self.given)) < 10.0**-self.decimals

    def is_untouched(self, exercise: Exercise) -> bool:
        """Could it have been written without doing the step?"""
        untouched = exercise.untouched(self.term) if self.term else None
        return untouched is not None and float(self.given) == round(
            untouched, max(self.decimals, FEWEST_DECIMALS)
        )


class Precision:
    """That of a whole paper."""

    def __init__(self, answers: Sequence[Answer], required: int | None = None) -> None:
        """`required` is the number of decimals that was asked for, if any."""
        self.required = required
        self.is_strict = False
        telling = sorted(max(answer.decimals, FEWEST_DECIMALS) for answer in answers if answer.figures > 1)
        telling = telling or [FEWEST_DECIMALS]
        self.usual = required or telling[len(telling) // 2]
        self.coarsest_unit = 10.0 ** -(required or telling[0])
        self._figures = max([3, *(answer.figures for answer in answers)])
        places = {required} if required else {max(telling[0], self.usual - 1), self.usual, telling[-1]}
        self.habits = self._habits(places)
        # What anyone may do to a number along the way, whatever they did to the last.
        self.any_roundings: list[Rounding] = [*self._roundings(places), partial(_cut_to_places, min(places))]

    def _roundings(self, places: set[int]) -> list[Rounding]:
        # A mean of rounded numbers often ends in exactly 5, and people break that tie either way.
        to_places = [partial(_to_places, count, tie) for count in places for tie in (0, -1e-13, 1e-13)]
        return [partial(significant, digits=self._figures), *to_places]

    def _habits(self, places: set[int]) -> list[Habit]:
        return [
            Habit(rounding, products, slopes)
            for rounding in self._roundings(places)
            for products, slopes in product((float, rounding), repeat=2)
        ]

    @property
    def strict(self) -> "Precision":
        """The same, for someone who always rounds to the nearest, and to the usual decimals."""
        strict = copy(self)
        strict.is_strict = True
        strict.habits = self._habits({self.usual})
        return strict

    def decimals(self, answer: Answer, is_untouched: bool) -> int:
        """Those that it is held to. 0.5 among answers of four decimals does not stand for 0.46."""
        if self.required:
            return self.required
        if answer.decimals >= _MEANT_DECIMALS:
            return answer.decimals
        if is_untouched:
            return self.usual
        if answer.figures == 1:
            return min(self.usual, _MEANT_DECIMALS)
        return answer.decimals

    def slack(self, answer: Answer, is_untouched: bool) -> float:
        """Cutting digits off is allowed as well as rounding, unless that would cut off the whole step."""
        decimals = self.decimals(answer, is_untouched)
        may_cut = not self.is_strict and not (is_untouched and decimals < FULL_DECIMALS)
        return max((_CUT if may_cut else _ROUNDED) * 10.0**-decimals, _noise(answer))

    def own_slack(self, answer: Answer) -> float:
        """What its own digits allow, whatever it is held to. A bare 0 stands for no more than 0.00 does."""
        return (_ROUNDED if self.is_strict else _CUT) * 10.0 ** -max(answer.decimals, FEWEST_DECIMALS)


def _noise(answer: Answer) -> float:
    """A program prints more digits than it has right, and PyTorch works in single precision."""
    size = abs(answer.true)
    if answer.figures < _PRINTED_FIGURES:
        return 1e-15
    if size < 1e-12:  # terms have cancelled, and only their rounding is left
        return _SINGLE
    return min(_SINGLE * max(size, 1), size / 100)


def _to_places(places: int, tie: float, value: float) -> float:
    return round(value + tie, places)


def _cut_to_places(places: int, value: float) -> float:
    return _to_places(places, -copysign(0.4999 * 10.0**-places, value), value)
