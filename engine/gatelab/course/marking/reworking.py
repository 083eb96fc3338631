"""Working an exercise again as a student may have: with their mistakes, their numbers and their rounding."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise, operands
from gatelab.course.marking.mistakes import MISTAKES, Slips
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Expression, Operand, evaluate

Rounding = Callable[[float], float]


class Method:
    """The exercise's formulas, with some slips made in them."""

    def __init__(self, exercise: Exercise, slips: Slips = frozenset()) -> None:
        self._exercise = exercise
        self._slips = sorted(slips, key=lambda slip: (MISTAKES.index(slip.mistake), slip.layers))
        self._formulas: dict[Term, tuple[Expression, list[Term]]] = {}

    def formula(self, term: Term) -> tuple[Expression, list[Term]]:
        """With the terms that it needs worked first."""
        if term not in self._formulas:
            formula = self._exercise.formula(term)
            for slip in self._slips:
                formula = slip.made_in(self._exercise, term, formula) or formula
            needs = [operand.term for operand in operands(formula) if isinstance(operand.term, Term)]
            self._formulas[term] = (formula, needs if self._exercise.is_followed else [])
        return self._formulas[term]


class Habit(NamedTuple):
    """What someone rounds as they go."""

    terms: Rounding = float  # those that they do not write down
    products: Rounding = float  # within a sum
    slopes: Rounding = float


class Reworking:
    def __init__(self, method: Method, known: Mapping[Term, float], habit: Habit = Habit()) -> None:  # noqa: B008
        """The terms that are `known` are used as they are, wherever another needs them."""
        self._method = method
        self._known = known
        self._habit = habit
        self._values: dict[Term, float] = {}

    def value(self, wanted: Term) -> float:
        """NaN where it is undefined. This is a loop because an epoch can be too deep for recursion."""
        waiting = [wanted]
        while waiting:
            term = waiting.pop()
            if term in self._values:
                continue
            formula, needs = self._method.formula(term)
            missing = [need for need in needs if need not in self._known and need not in self._values]
            if missing:
                waiting += [term, *missing]
            else:
                self._values[term] = self._evaluated(term, formula)
        return self._values[wanted]

    def _evaluated(self, term: Term, formula: Expression) -> float:
        if term.kind == "delta" and isinstance(formula, Apply) and formula.operation is op.MULTIPLY:
            *others, slope = formula.operands
            rounded = Operand(self._habit.slopes(evaluate(slope, self._operand)))
            formula = Apply(op.MULTIPLY, [*others, rounded])
        return evaluate(formula, self._operand, self._habit.products)

    def _operand(self, operand: Operand) -> float:
        term = operand.term
        if not isinstance(term, Term):
            return operand.value
        if term in self._known:
            return self._known[term]
        return self._habit.terms(self._values.get(term, operand.value))
