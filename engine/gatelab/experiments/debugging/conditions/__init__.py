"""The one language of breakpoints and lessons: comparisons, joined by `and` and `or`."""

import re
from collections.abc import Mapping, Sequence
from math import inf
from time import perf_counter
from typing import Protocol

import numpy as np

from gatelab.experiments.debugging.conditions.clause import Clause, split_at_sign, split_opening
from gatelab.experiments.debugging.conditions.facts import Now, Source
from gatelab.experiments.debugging.epochs import Epochs
from gatelab.graph.arrays import Array, Mask
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError, check_limit, quoted
from gatelab.text.wording import plain

LONGEST = 500  # characters
_NUMBERS_AT_ONCE = 50_000  # in each array of a trace of many epochs, so that it stays in cache
QUOTE_OR_JOINER = re.compile(r'"[^"]*"|(?<!\S)((?i:and|or))(?!\S)')


class Sided(Protocol):
    """An experiment, which has one side, or a race."""

    active: int

    @property
    def snapshots(self) -> Sequence[Snapshot]: ...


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
            clause.check_for_a_run(_side_of(clause, lab.snapshots, lab.active))

    def source_in(self, setup: Setup) -> Source:
        return max(clause.source_in(setup) for clause in self.clauses)

    def holds(self, lab: Sided, on_screen: Mapping[str, object] | None = None) -> bool:
        def clause_holds(clause: Clause) -> bool:
            return bool(clause.holds(_side_of(clause, lab.snapshots, lab.active), on_screen or {}))

        return any(all(map(clause_holds, clauses)) for clauses in self._alternatives)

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


def _side_of(clause: Clause, sides: Sequence[Now], active: int) -> Now:
    return sides[active if clause.side is None or len(sides) == 1 else clause.side]


def _all_hold(clauses: list[Clause], sides: Sequence[Now], active: int, count: int, deadline: float) -> Mask:
    """The cheap clauses are judged at every epoch, and the costly ones only where those hold."""
    holds = np.ones(count, bool)
    costly: list[tuple[Clause, Epochs]] = []
    for clause in clauses:
        side = _side_of(clause, sides, active)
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
