"""How far rounding can move one step's result, for someone who keeps to no one way of rounding."""

from collections.abc import Callable, Iterable
from itertools import product
from math import isfinite, nan
from typing import NamedTuple

from gatelab.course.marking.reworking import Rounding
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import SUM_OF_ROWS, Expression, Operand
from gatelab.graph.arrays import quietly


class Span(NamedTuple):
    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float]) -> "Span":
        finite = list(filter(isfinite, values)) or [nan]
        return cls(min(finite), max(finite))

    def holds(self, value: float, slack: float) -> bool:
        return self.low - slack <= value <= self.high + slack

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class Leeway:
    def __init__(self, span_of: Callable[[Operand], Span], roundings: list[Rounding]) -> None:
        """`span_of` gives the values that an operand may have been used with."""
        self._span_of = span_of
        self._roundings = roundings

    def span(self, formula: Expression) -> Span:
        """The results that it can have, if each of its parts may be rounded before it is used."""
        if isinstance(formula, Operand):
            return self._span_of(formula)
        if formula.meaning:
            return self.span(formula.meaning)
        parts = list(map(self._part, formula.operands))
        if formula.operation in (op.ADD, SUM_OF_ROWS):
            return Span(sum(part.low for part in parts), sum(part.high for part in parts))
        compute = formula.operation.compute
        assert compute
        with quietly():
            return Span.of(float(compute(*ends)) for ends in product(*parts))

    def _part(self, part: Expression) -> Span:
        span = self.span(part)
        return span if isinstance(part, Operand) else rounded(span, self._roundings)


def rounded(span: Span, roundings: list[Rounding]) -> Span:
    """With or without any of these roundings."""
    ends = list(filter(isfinite, span))
    return Span.of([*ends, *(rounding(end) for end in ends for rounding in roundings)])
