"""What a student's own numbers can give, with some slips and with honest rounding."""

from collections.abc import Iterable
from functools import cache, partial
from math import isfinite

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.leeway import Leeway, Span, rounded
from gatelab.course.marking.mistakes import Slips
from gatelab.course.marking.precision import Answer, Precision
from gatelab.course.marking.reworking import Habit, Method, Reworking
from gatelab.graph.arithmetic import Operand

_ROUNDING_SPREAD = 8  # in units of an answer's last digit: ways of rounding further apart leave a gap between
_ROUNDING_REACH = 50  # and no rounding brings a mistake closer than this


class Calculator:
    def __init__(
        self, exercise: Exercise, answers: list[Answer], precision: Precision, opposite_delta: bool
    ) -> None:
        self._exercise = exercise
        self._precision = precision
        self._opposite_delta = opposite_delta

        # People go on either from the numbers that they wrote, or from those in their calculator.
        self._written = {answer.term: self.given(answer) for answer in answers if answer.term}
        self._carried: dict[Term, float] = {}
        self._spans: dict[Term, Span] = {}  # or, from one step to the next, from anything between
        self._without_span: list[tuple[Term, float]] = []  # yet, each with its slack; most are never needed
        self._method = cache(partial(Method, exercise))
        self._reworkings: dict[tuple[Slips, Habit | None], Reworking] = {}

    def given(self, answer: Answer) -> float:
        """With δ in the engine's sign."""
        return float(-answer.given if self._opposite_delta and answer.is_delta else answer.given)

    def go_on_from(self, answer: Answer, slack: float, methods: list[Slips]) -> None:
        """Note what an answer stands for in later ones. It may have been worked by any of the `methods`."""
        term = answer.term
        if term is None:
            return
        given = self.given(answer)
        lost = max(slack, self._precision.own_slack(answer))  # in writing it down
        values = [*(self._value(term, slips, None) for slips in methods), answer.true]
        self._carried[term] = next((value for value in values if abs(value - given) <= lost), given)
        self._without_span.append((term, slack if self._precision.required else lost))

    def due(self, term: Term) -> float:
        """What the written numbers rightly lead to."""
        return self._value(term, frozenset(), Habit())

    def is_all_written(self, answer: Answer) -> bool:
        """Is everything that it is made from on the paper? If not, the mistake may lie in what is not."""
        assert answer.term
        _, needs = self._method(frozenset()).formula(answer.term)
        return all(need in self._written for need in needs)

    def gives(self, answer: Answer, slips: Slips, slack: float) -> bool:
        """Does working with these slips, and some honest rounding, give the answer?"""
        assert answer.term
        given = self.given(answer)
        reach = _ROUNDING_REACH * max(slack, self._precision.coarsest_unit)
        values = []
        for habit in (None, Habit(), *self._precision.habits):
            value = self._value(answer.term, slips, habit)
            if abs(value - given) <= slack:
                return True
            values += [value] if isfinite(value) else []
            if habit and _distance(given, values) > reach:
                return False
        if Span.of(value for value in values if abs(value - given) <= _ROUNDING_SPREAD * slack).holds(
            given, 0
        ):
            return True
        if self._precision.is_strict:
            return False
        self._find_spans()
        return self._leeway(answer.term, slips).holds(given, slack)

    def _find_spans(self) -> None:
        """For each answer so far, the numbers that it may have been rounded from."""
        for term, slack in self._without_span:
            given = self._written[term]
            ends = [given, self._carried[term]]
            if self._exercise.is_by_hand and (span := self._leeway(term, frozenset())).holds(given, slack):
                ends += [span.nearest(given - slack), span.nearest(given + slack)]
            self._spans[term] = Span.of(ends)
        self._without_span.clear()

    def _leeway(self, term: Term, slips: Slips) -> Span:
        """What this one step can give, however each of its numbers is rounded."""
        roundings = self._precision.any_roundings

        def span_of(operand: Operand) -> Span:
            need = operand.term
            if not isinstance(need, Term):
                return Span(operand.value, operand.value)
            if need in self._spans:
                return self._spans[need]
            if not self._exercise.is_followed:
                return Span(operand.value, operand.value)
            if need.kind == "row loss":  # no paper is asked for it, so it is part of the step
                return rounded(self._leeway(need, slips), roundings)
            return Span.of(self._value(need, slips, habit) for habit in (None, Habit()))

        formula, _ = self._method(slips).formula(term)
        return Leeway(span_of, roundings).span(formula)

    def _value(self, term: Term, slips: Slips, habit: Habit | None) -> float:
        """With no habit, every digit is carried."""
        if not self._exercise.is_by_hand:
            habit = None  # only a program works so large an exercise
        if (slips, habit) not in self._reworkings:
            known = self._written if habit else self._carried
            self._reworkings[slips, habit] = Reworking(self._method(slips), known, habit or Habit())
        return self._reworkings[slips, habit].value(term)


def _distance(given: float, values: Iterable[float]) -> float:
    return min((abs(value - given) for value in values), default=0.0)
