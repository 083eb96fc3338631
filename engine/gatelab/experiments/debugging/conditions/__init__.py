"""The one language of breakpoints and lessons: comparisons, joined by `and` and `or`."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from math import inf
from time import perf_counter
from typing import Any, Protocol, TypeVar

import numpy as np

from gatelab.experiments.debugging.conditions.facts import Fact, Now, Source, fact_named, number_named
from gatelab.experiments.debugging.epochs import Epochs
from gatelab.graph.arrays import Array, Mask
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError, check_limit, quoted
from gatelab.text.values import number
from gatelab.text.wording import plain

LONGEST = 500  # characters
_NUMBERS_AT_ONCE = 50_000  # in each array of a trace of many epochs, so that it stays in cache
QUOTE_OR_JOINER = re.compile(r'"[^"]*"|(?<!\S)((?i:and|or))(?!\S)')
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": lambda a, b: (a < b) | (a > b),  # so that a missing value is neither equal nor unequal
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SPELLINGS = {"==": "=", "≠": "!=", "≤": "<=", "≥": ">="}
_TRUTHS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_QUOTE_OR_SIGN = re.compile(r'"[^"]*"|([<>=!]+|[≠≤≥])')
_OPENING = re.compile(r"(?:([AB]) +)?((?i:not) +)?(?:([AB]) +)?")


Side = TypeVar("Side")


class Sided(Protocol):
    """An experiment, which has one side, or a race."""

    active: int

    @property
    def snapshots(self) -> Sequence[Snapshot]: ...


def split_at_sign(text: str) -> tuple[str, str, str]:
    """What comes before the comparison's sign, the sign, and what comes after. Signs in quotes are text."""
    for match in _QUOTE_OR_SIGN.finditer(text):
        if match[1]:
            return text[: match.start()].strip(), match[1], text[match.end() :].strip()
    return text.strip(), "", ""


def split_opening(text: str) -> tuple[int | None, bool, str]:
    """The side of a race that is named, if any; whether there is a `not`; and the rest."""
    opening = _OPENING.match(text)
    assert opening
    letter = opening[1] or opening[3]
    return "AB".index(letter) if letter else None, bool(opening[2]), text[opening.end() :]


class Clause:
    """One comparison, such as `loss < 0.1`, `A not solved` or `role h1 = OR`."""

    def __init__(self, text: str) -> None:
        before, sign, value = split_at_sign(text)
        self.side, self._is_negated, self.name = split_opening(before)
        self._sign = _SPELLINGS.get(sign, sign)
        self._word = value.strip('"').lower()
        self._number = _number_in(self._word)
        if sign and self._sign not in _COMPARISONS:
            raise InputError(f"{quoted(sign)} is not one of {' '.join(_COMPARISONS)}")
        if not self.name or (sign and _number_in(self.name) is not None):
            raise InputError(f"{quoted(text.strip())} must start with a name, as in loss < 0.1")
        # `gradient` is a recurrent network's trend, unless it is compared with a number.
        is_length = self.name == "gradient" and self._number is not None
        self.facts = [number_named(self.name) if is_length else fact_named(self.name)]
        if sign and not value:
            raise InputError(f"{quoted(text.strip())} needs a value after the {sign}")
        if sign and self.fact.words is None and self._number is None:
            self.facts.append(_other_number(value))
        elif sign and self.fact.words is not None:
            self._check_word(value)

    @property
    def fact(self) -> Fact:
        return self.facts[0]

    def _check_word(self, value: str) -> None:
        words = self.fact.words
        if words and self._sign not in ("=", "!="):
            raise InputError(f"{self.name} is a word, so compare it with = or !=")
        if words and self._word not in (*words, "none"):
            raise InputError(f"{self.name} is never {quoted(value)}; it is one of {', '.join(words)}")
        if self._sign not in ("=", "!="):
            number(value)

    def check_for_a_run(self, now: Now) -> None:
        """Refuse a comparison that names something missing, or that can only be a mistake."""
        if self.fact.source is Source.SCREEN:
            raise InputError(f"only a lesson can wait for {self.name}, since training does not change it")
        for fact in self.facts:
            fact.check(now)
        if not self._sign and self.fact.words is None and not self.fact.is_switch:
            raise InputError(f"compare {quoted(self.name)} with a number, as in {self.name} > 0.5")
        is_share = self.name.lower().endswith("accuracy")
        if is_share and self._number is not None and self._number > 1:
            raise InputError("accuracy runs from 0 to 1, so write 0.9 or 90%")

    def source_in(self, setup: Setup) -> Source:
        return max(fact.source_in(setup) for fact in self.facts)

    def holds(self, now: Now, on_screen: Mapping[str, object]) -> Mask:
        """One answer for each epoch, or one for them all."""
        if self.fact.words is None:
            holds = self._compare_numbers(now)
        elif self.fact.source is Source.SCREEN:
            holds = self._compare_word(self.fact.read(on_screen))
        elif isinstance(now, Epochs) and self.fact.source is not Source.SETTINGS:
            holds = [self._compare_word(self.fact.at(now.snapshot(place))) for place in range(len(now))]
        else:
            holds = self._compare_word(self.fact.at(now))
        return np.logical_not(holds) if self._is_negated else np.asarray(holds)

    def _compare_numbers(self, now: Now) -> Any:
        found = self.fact.numbers(now)
        if not self._sign:
            return np.abs(found) > 0
        wanted = self.facts[1].numbers(now) if self._number is None else self._number
        return _COMPARISONS[self._sign](found, wanted)

    def _compare_word(self, found: object) -> bool:
        """`found` is a word, a list of words, a number, or a setting's text."""
        if not self._sign:
            return bool(found)
        if self._number is not None and (found_number := _number_in(str(found).lower())) is not None:
            return bool(_COMPARISONS[self._sign](found_number, self._number))
        words = (found or [None]) if isinstance(found, list) else [found]
        is_equal = self._word in [str(word).lower() for word in words]
        return self._sign == ("=" if is_equal else "!=")


def _number_in(text: str) -> float | None:
    try:
        if text.endswith("%"):
            return number(text[:-1]) / 100
        return _TRUTHS[text] if text in _TRUTHS else number(text)
    except InputError:
        return None


def _other_number(value: str) -> Fact:
    """What a number is compared with, if that is not written out: `test_loss > loss`."""
    if split_at_sign(value)[1]:
        raise InputError("a comparison has one sign; put `and` between two comparisons")
    if not re.match(r'[^\W\d]|["|∂]', value):
        number(value)  # which says what is wrong with it
    try:
        return number_named(value)
    except InputError:
        raise InputError(f"{quoted(value)} is not a number, nor the name of one") from None


class Condition:
    """Such as `loss < 0.1`, `solved and h1.x2 > 5`, or in a race `A finding = not-separable`."""

    def __init__(self, text: str) -> None:
        self.text = tidied(text)
        if not self.text:
            raise InputError("give a condition, such as loss < 0.1")
        self._alternatives = [[Clause(part) for part in parts] for parts in _split(self.text)]
        self.clauses = [clause for clauses in self._alternatives for clause in clauses]

    def __repr__(self) -> str:
        return f"Condition({self.text!r})"

    def check(self, racing: bool) -> None:
        """Refuse sides outside a race. Units are not checked: a lesson may wait for one to be added."""
        if not racing and any(clause.side is not None for clause in self.clauses):
            raise InputError(f"in {quoted(self.text)}, sides A and B exist only on Compare")

    def check_for_a_run(self, lab: Sided) -> None:
        """Refuse a condition that names anything that the run lacks."""
        self.check(racing=len(lab.snapshots) > 1)
        for clause in self.clauses:
            clause.check_for_a_run(side_of(clause.side, lab.snapshots, lab.active))

    def source_in(self, setup: Setup) -> Source:
        return max(clause.source_in(setup) for clause in self.clauses)

    def holds(self, lab: Sided, on_screen: Mapping[str, object] | None = None) -> bool:
        """Does it hold at the present epoch?"""
        return any(
            all(part.holds(side_of(part.side, lab.snapshots, lab.active), on_screen or {}) for part in parts)
            for parts in self._alternatives
        )

    def numbers(self, now: Now) -> Array:
        """1 where it holds and 0 elsewhere, in one run."""
        if isinstance(now, Epochs):
            return self.holds_in([now], 0, len(now)).astype(float)
        return np.asarray(self.holds_in([now], 0, 1)[0] * 1.0)

    def holds_in(self, sides: Sequence[Now], active: int, count: int, deadline: float = inf) -> Mask:
        """Whether it holds at each of `count` epochs. The answer is cut short if the deadline passes."""
        masks = [_all_hold(clauses, sides, active, count, deadline) for clauses in self._alternatives]
        judged = min(map(len, masks))
        return masks[0] if len(masks) == 1 else np.any([mask[:judged] for mask in masks], axis=0)


def tidied(text: str) -> str:
    """A typed condition or watch, as plain text within the limit."""
    if not isinstance(text, str):
        raise InputError(f"{quoted(text)} is not text")
    check_limit(len(text), LONGEST, "characters")
    return plain(text).strip()


def at_once(source: Source, setup: Setup) -> int:
    """How many epochs to read in one go."""
    numbers = max(setup.activity, setup.model.layout.size)
    return 1 if source >= Source.SNAPSHOT else max(1, _NUMBERS_AT_ONCE // numbers)


def side_of(side: int | None, sides: Sequence[Side], active: int) -> Side:
    """The side of a race that is named, or else the active one."""
    return sides[active if side is None or len(sides) == 1 else side]


def _all_hold(clauses: list[Clause], sides: Sequence[Now], active: int, count: int, deadline: float) -> Mask:
    """The cheap clauses are judged at every epoch, and the costly ones only where those hold."""
    holds = np.ones(count, bool)
    costly: list[tuple[Clause, Epochs]] = []
    for clause in clauses:
        side = side_of(clause.side, sides, active)
        if isinstance(side, Epochs) and clause.source_in(side.setup) >= Source.TRACE:
            costly.append((clause, side))
        else:
            holds &= clause.holds(side, {})
    if not costly:
        return holds
    size = min(at_once(clause.source_in(side.setup), side.setup) for clause, side in costly)
    candidates = np.flatnonzero(holds)
    for first in range(0, len(candidates), size):
        if first and perf_counter() >= deadline:
            return holds[: candidates[first]]
        places = candidates[first : first + size]
        for clause, side in costly:
            if holds[places].any():
                holds[places] &= clause.holds(side.take(places), {})
    return holds


def _split(text: str) -> list[list[str]]:
    """Alternatives, each a list of clauses: `and` binds more tightly than `or`."""
    joiners = [match for match in QUOTE_OR_JOINER.finditer(text) if match[1]]
    ends = [*(joiner.start() for joiner in joiners), len(text)]
    alternatives = [[text[: ends[0]]]]
    for joiner, end in zip(joiners, ends[1:]):
        part = text[joiner.end() : end]
        if _goes_on_naming_a_gate(alternatives[-1][-1], part):
            alternatives[-1][-1] += joiner[1] + part
        elif not (part.strip() and alternatives[-1][-1].strip()):
            raise InputError(f"{quoted(joiner[1])} needs a condition on each side")
        elif joiner[1].lower() == "and":
            alternatives[-1].append(part)
        else:
            alternatives.append([part])
    return alternatives


def _goes_on_naming_a_gate(clause: str, following: str) -> bool:
    """In `gate = AND` and `role h1 = x1 OR NOT x2`, the word joins no conditions."""
    before, sign, value = split_at_sign(clause)
    if not (sign and re.fullmatch(r"gate|role .+", split_opening(before)[2])):
        return False
    try:
        Clause(following)
    except InputError:
        return not (value and split_at_sign(following)[1])
    return not value
