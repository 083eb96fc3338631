"""Working an exercise again as a student may have: with their numbers, their mistakes and their rounding."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import partial
from itertools import product
from math import copysign, isfinite
from typing import NamedTuple

from gatelab.course.marking.exercise import AnyTerm, Exercise
from gatelab.course.marking.mistakes import Mistakes, mistaken
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import SUM_OF_ROWS, Expression, Operand, evaluate, significant
from gatelab.graph.arrays import quietly

MEANT_DECIMALS = 3  # with fewer, an answer may only have lost its last zeros
_PRINTED_FIGURES = 6  # an answer with so many was printed by a program
_SINGLE = 1e-6  # what a few steps in single precision may be out by, on numbers near 1
Keep = Callable[[float], float]  # what is kept of a number; `float` keeps it all


class Answer(NamedTuple):
    where: str  # its name, or its place in the JSON
    given: Decimal  # which keeps trailing zeros
    true: float
    term: AnyTerm  # None for a number of the JSON that is no step of the working

    @property
    def decimals(self) -> int:
        return max(0, min(-int(self.given.as_tuple().exponent), 300))

    @property
    def figures(self) -> int:
        return min(len(self.given.as_tuple().digits), 17)

    def meant(self, usual: int) -> int:
        """The decimals that were meant. A single figure, as in 0 or 0.5, may have lost its last zeros."""
        return max(self.decimals, min(usual, MEANT_DECIMALS)) if self.figures == 1 else self.decimals

    def slack(self, decimals: int) -> float:
        """How far it may be from its number: just under one in the last decimal, as if cut off."""
        return max(0.999_999 * 10.0**-decimals, self._noise)

    @property
    def _noise(self) -> float:
        """The error allowed to a program, which may print more digits than single precision has."""
        size = abs(self.true)
        if self.figures < _PRINTED_FIGURES:
            return 1e-15
        if size < 1e-12:  # terms have cancelled, and only their rounding is left
            return _SINGLE
        return min(_SINGLE * max(size, 1), size / 100)


class Span(NamedTuple):
    """All the numbers from low to high."""

    low: float
    high: float

    @classmethod
    def of(cls, *values: float) -> "Span":
        finite = list(filter(isfinite, values)) or values[:1]  # a score that attention masks is −∞
        return cls(min(finite), max(finite))

    def holds(self, value: float, slack: float) -> bool:
        return self.low - slack <= value <= self.high + slack

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class Rounding(NamedTuple):
    """What a student keeps of the numbers along the way: so many decimals, or so many figures."""

    decimals: int
    figures: int

    def round(self, value: float) -> float:
        return round(value, self.decimals)

    def cut(self, value: float) -> float:
        """The value with its later decimals dropped."""
        return self.round(value - copysign(0.499_999_999 * 10.0**-self.decimals, value))

    def widened(self, span: Span) -> Span:
        """The span, stretched to hold the numbers that its ends may be rounded or cut to."""
        return Span.of(*span, *self._ways(span.low), *self._ways(span.high))

    def _ways(self, value: float) -> Iterable[float]:
        # A mean of rounded numbers often ends in exactly 5, and people break that tie either way.
        return (
            self.cut(value),
            self.round(value - 1e-13),
            self.round(value + 1e-13),
            significant(value, self.figures),
        )

    def results(self, formula: Expression, span_of: Callable[[Operand], Span]) -> Span:
        """What a formula can give, if each of its parts may be rounded before it is used."""
        if isinstance(formula, Operand):
            return span_of(formula)
        if formula.meaning:
            return self.results(formula.meaning, span_of)
        parts = [
            span_of(part) if isinstance(part, Operand) else self.widened(self.results(part, span_of))
            for part in formula.operands
        ]
        if formula.operation in (op.ADD, SUM_OF_ROWS):
            return Span(sum(part.low for part in parts), sum(part.high for part in parts))
        compute = formula.operation.compute
        assert compute
        with quietly():
            return Span.of(*(float(compute(*ends)) for ends in product(*map(set, parts))))


ALL_DIGITS = Rounding(300, 17)


@dataclass
class Attempt:
    """The exercise worked in one way. Terms that are `known` are used as they are."""

    exercise: Exercise
    mistakes: Mistakes
    known: Mapping[AnyTerm, float]
    keep_step: Keep = float  # of each term that is worked out
    keep_product: Keep = float  # of each part of a formula
    _values: dict[AnyTerm, float] = field(default_factory=dict)

    def value(self, wanted: AnyTerm) -> float:
        """A term's value, or NaN. This is a loop because an epoch can be too deep for recursion."""
        waiting = [wanted]
        while waiting:
            term = waiting.pop()
            if term in self._values:
                continue
            formula, needs = mistaken(self.exercise, term, self.mistakes)
            missing = [need for need in needs if need not in self.known and need not in self._values]
            if missing and self.exercise.is_followed:
                waiting += [term, *missing]
            else:
                keep = float if self.exercise.needs_all_digits(term) else self.keep_product
                self._values[term] = evaluate(formula, self._operand, keep)
        return self._values[wanted]

    def _operand(self, operand: Operand) -> float:
        term = operand.term
        if not term:
            return operand.value
        if term in self.known:
            return self.known[term]
        value = self._values.get(term, operand.value)
        return value if self.exercise.needs_all_digits(term) else self.keep_step(value)


class Calculator:
    """Goes down a paper, and says what each step can give from the answers above it."""

    def __init__(self, exercise: Exercise, written: Mapping[AnyTerm, float], has_gaps: bool = False) -> None:
        """A sheet `has_gaps` if it has no blank for some steps."""
        self._exercise = exercise
        self._has_gaps = has_gaps
        # People go on from the number that they wrote, from the one in their calculator, or from either.
        self._written = written
        self._carried: dict[AnyTerm, float] = {}
        self._spans: dict[AnyTerm, Span] = {}
        self._attempts: dict[tuple[Mistakes, Rounding | None], list[Attempt]] = {}

    def exact(self, term: AnyTerm, mistakes: Mistakes = ()) -> float:
        """A term's value from the student's earlier answers, with every digit carried."""
        return self._ways(mistakes, None)[0].value(term)

    def results(self, term: AnyTerm, mistakes: Mistakes, earlier: Mistakes, rounding: Rounding) -> Span:
        """All that a step can give under rounding. The `earlier` mistakes are made in unwritten steps."""

        def span_of(operand: Operand) -> Span:
            need = operand.term
            if not need:
                return Span.of(operand.value)
            if need in self._spans:
                return self._spans[need]
            if not self._exercise.is_followed:
                return Span.of(operand.value)
            if self._exercise.kind(need) == "row loss":  # no paper asks for it, so it is part of this step
                return rounding.widened(self.results(need, mistakes, earlier, rounding))
            span = Span.of(*(way.value(need) for way in self._ways(earlier, rounding)))
            # These few habits show how far rounding goes, but are not all the ways to round.
            if self._has_gaps and span.low < span.high:
                span = Span(2 * span.low - span.high, 2 * span.high - span.low)
            return span if self._exercise.needs_all_digits(need) else rounding.widened(span)

        formula, needs = mistaken(self._exercise, term, mistakes)
        if any(map(self._exercise.needs_all_digits, needs)):
            return rounding.widened(ALL_DIGITS.results(formula, span_of))
        return rounding.results(formula, span_of)

    def unwritten_kinds(self, term: AnyTerm) -> set[str]:
        """The kinds of step that lie between a term and the answers that it is worked from."""
        found: set[AnyTerm] = set()
        waiting = [term]
        while waiting:
            needs = mistaken(self._exercise, waiting.pop(), ()).needs
            new = {need for need in needs if need not in found and need not in self._written}
            found.update(new)
            waiting += new
        return set(map(self._exercise.kind, found))

    def go_on_from(self, term: AnyTerm, carried: float, *others: float) -> None:
        """Note the numbers that a written answer may stand for in later steps."""
        self._carried[term] = carried
        self._spans[term] = Span.of(self._written[term], carried, *others)

    def _ways(self, mistakes: Mistakes, rounding: Rounding | None) -> list[Attempt]:
        """Ways to work the steps that were not written: exactly, and then with each habit of rounding."""
        if (mistakes, rounding) not in self._attempts:
            ways = (
                list(self._ways(mistakes, None))
                if rounding
                else [Attempt(self._exercise, mistakes, self._carried)]
            )
            if rounding and self._exercise.is_by_hand:
                by_hand = partial(Attempt, self._exercise, mistakes, self._written)
                ways.append(by_hand())
                for keep in (rounding.round, rounding.cut):
                    ways += [by_hand(keep_step=keep), by_hand(keep_step=keep, keep_product=keep)]
            self._attempts[mistakes, rounding] = ways
        return self._attempts[mistakes, rounding]
