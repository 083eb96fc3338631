"""Going through a paper answer by answer, and finding the slips that give each wrong one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from itertools import combinations
from math import isfinite

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.leeway import Leeway, Span, rounded
from gatelab.course.marking.marks import MarkedAnswer, MarkedPaper
from gatelab.course.marking.mistakes import SLIPS, UNKNOWN, Slip
from gatelab.course.marking.precision import FULL_DECIMALS, Answer, Precision
from gatelab.course.marking.reworking import Habit, Method, Reworking
from gatelab.graph.arithmetic import Operand

_ROUNDING_SPREAD = 8  # in units of an answer's last digit: ways of rounding further apart leave a gap between
_ROUNDING_REACH = 50  # and no rounding brings a mistake closer than this

Slips = frozenset[Slip]


class Reading:
    """One reading of a paper, from its first answer to its last."""

    def __init__(
        self,
        exercise: Exercise,
        answers: list[Answer],
        precision: Precision,
        opposite_delta: bool,
        suspects: Slips = frozenset(),
    ) -> None:
        """Where several slips would explain an answer, one of the `suspects` is blamed."""
        self._exercise = exercise
        self._answers = answers
        self._precision = precision
        self._opposite_delta = opposite_delta
        self._slips = sorted(SLIPS, key=lambda slip: slip not in suspects)
        self._suspects = suspects

        # People go on either from the numbers that they wrote, or from those in their calculator.
        self._written = {answer.term: self._given(answer) for answer in answers if answer.term}
        self._carried: dict[Term, float] = {}
        self._spans: dict[Term, Span] = {}  # or, from one step to the next, from anything between
        self._method = cache(partial(Method, exercise))
        self._reworkings: dict[tuple[Slips, Habit | None], Reworking] = {}

        self._has_strayed = False
        self._made: Slips = frozenset()
        self._rivals: dict[Slip, None] = {}  # that would have explained an answer as well, in order
        self.hunches: dict[Slip, None] = {}  # that would have explained an answer too rough to tell by

    def marks(self) -> MarkedPaper:
        unshown = self._unshown_steps()
        marks = []
        for answer in self._answers:
            slack = self._slack(answer)
            marks.append(self._mark(answer, slack, answer in unshown))
            self._has_strayed |= marks[-1].is_fault
            if answer.term:
                lost = max(slack, self._precision.own_slack(answer))  # in writing it down
                self._carried[answer.term] = self._in_calculator(answer, answer.term, lost)
                self._spans[answer.term] = self._span_behind(
                    answer, answer.term, slack if self._precision.required else lost
                )
        return MarkedPaper(marks, self._opposite_delta)

    def second_thoughts(self, marks: MarkedPaper) -> list[Slips]:
        """Suspects for other readings. A slip that was found late may explain an earlier answer too."""
        found_late = [self._made] if self._made and UNKNOWN in marks.mistakes else []
        return [frozenset([rival]) for rival in self._rivals] + found_late

    def is_convincing(self, marks: MarkedPaper, times: int) -> bool:
        """Is one named mistake all that is wrong, shown so many times, and made wherever it could be?"""
        named = [mark for mark in marks.faults if mark.causes]
        if len(marks.mistakes) != 1 or UNKNOWN in marks.mistakes or len(named) < times:
            return False
        if 2 * len(named) <= len(marks.faults):  # among many coarse answers, a few fit a mistake by chance
            return False
        return all(self._gives(answer, self._made, self._slack(answer)) for answer in self._spared(marks))

    def lapses(self, marks: MarkedPaper) -> int:
        """How many answers are free of a slip that was made in others."""
        return len(self._spared(marks))

    def _spared(self, marks: MarkedPaper) -> list[Answer]:
        """Each answer with no mistake, once for each of the paper's slips that could be made in it."""
        answers = [mark.answer for mark in marks.marks if not mark.causes]
        return [
            answer
            for answer in answers
            for slip in self._made
            if answer.term and self._is_made_in(slip, answer.term)
        ]

    def _slack(self, answer: Answer) -> float:
        return self._precision.slack(answer, answer.is_untouched(self._exercise))

    def _given(self, answer: Answer) -> float:
        """With δ in the engine's sign."""
        return float(-answer.given if self._opposite_delta and answer.is_delta else answer.given)

    def _in_calculator(self, answer: Answer, term: Term, slack: float) -> float:
        """All the digits of the number that this answer was rounded from, if that can be told."""
        given = self._given(answer)
        methods = dict.fromkeys([self._made, frozenset()]) if self._has_strayed else {}
        values = [*(self._value(term, slips, None) for slips in methods), answer.true]
        return next((value for value in values if abs(value - given) <= slack), given)

    def _span_behind(self, answer: Answer, term: Term, slack: float) -> Span:
        """The numbers that this answer may have been rounded from."""
        given = self._given(answer)
        values = [given, self._carried[term]]
        if self._exercise.is_by_hand and not self._precision.is_strict:
            span = self._leeway(term, frozenset())
            if span.holds(given, slack):
                values += [span.nearest(given - slack), span.nearest(given + slack)]
        return Span.of(values)

    # One answer

    def _mark(self, answer: Answer, slack: float, is_unshown: bool) -> MarkedAnswer:
        term = answer.term
        given = self._given(answer)
        if abs(given - answer.true) <= slack and not is_unshown:
            return MarkedAnswer(answer, "right", answer.true)
        if term is None:
            return MarkedAnswer(answer, "wrong", answer.true, (UNKNOWN,))

        due = self._value(term, frozenset(), Habit()) if self._has_strayed else answer.true
        if is_unshown and due != self._exercise.untouched(term):
            if abs(given - due) <= 2 * slack or self._gives(answer, self._made, 2 * slack):
                return MarkedAnswer(answer, "coarse", due)
            return MarkedAnswer(answer, "wrong", due, (UNKNOWN,))

        # The right formula, first with nothing else wrong, and then with the slips that are known so far.
        here = [slip for slip in self._slips if self._is_made_in(slip, term)]
        methods = dict.fromkeys([frozenset(), self._made.difference(here)])
        if any(self._gives(answer, slips, slack) for slips in methods):
            return MarkedAnswer(answer, "follows" if self._has_strayed else "right", due)

        # It may be right as far as its own digits go, where it is held to more.
        own_slack = self._precision.own_slack(answer)
        is_coarse = own_slack > slack and any(self._gives(answer, slips, own_slack) for slips in methods)
        if blamed := self._blamed(answer, here, slack, is_coarse):
            self._made |= set(blamed)
            causes = dict.fromkeys(slip.mistake.code for slip in blamed)
            return MarkedAnswer(answer, "wrong", due, tuple(causes))
        return (
            MarkedAnswer(answer, "coarse", due)
            if is_coarse
            else MarkedAnswer(answer, "wrong", due, (UNKNOWN,))
        )

    def _is_made_in(self, slip: Slip, term: Term) -> bool:
        return slip.made_in(self._exercise, term, self._exercise.formula(term)) is not None

    def _blamed(self, answer: Answer, here: list[Slip], slack: float, is_coarse: bool) -> Sequence[Slip]:
        """The slips that give this answer: one that was made before, a new one, or two at once."""
        again = [slip for slip in here if slip in self._made]
        upstream = self._made.difference(here)
        for slips in [[slip] for slip in again] + [again] * (len(again) > 1):
            if self._gives(answer, upstream.union(slips), slack):
                return slips

        if is_coarse or (slack > abs(answer.given) / 5 and answer.decimals < FULL_DECIMALS):
            # Any slip might give so rough a number, so it takes other answers to settle which.
            self.hunches |= {slip: None for slip in here if self._gives(answer, upstream | {slip}, slack)}
            here = [slip for slip in here if slip in self._suspects]
            suspects = here
        elif self._is_all_written(answer) or not self._exercise.is_by_hand:
            suspects = here
        else:
            suspects = self._slips
        fitting = [slip for slip in suspects if self._gives(answer, upstream | {slip}, slack)]
        if fitting:
            first = fitting[0]
            self._rivals |= {slip: None for slip in fitting if slip.mistake.code != first.mistake.code}
            return [first]
        pairs = combinations([slip for slip in here if slip.layers == "all"], 2)
        return next((pair for pair in pairs if self._gives(answer, upstream.union(pair), slack)), [])

    def _is_all_written(self, answer: Answer) -> bool:
        """Is everything that it is made from on the paper? If not, the mistake may lie in what is not."""
        assert answer.term
        _, needs = self._method(frozenset()).formula(answer.term)
        return all(need in self._written for need in needs)

    def _gives(self, answer: Answer, slips: Slips, slack: float) -> bool:
        """Does working with these slips, and some honest rounding, give the answer?"""
        assert answer.term
        given = self._given(answer)
        if not self._precision.is_strict and self._leeway(answer.term, slips).holds(given, slack):
            return True
        values = []
        for habit in (None, Habit(), *self._precision.habits):
            value = self._value(answer.term, slips, habit)
            if abs(value - given) <= slack:
                return True
            values += [value] if isfinite(value) else []
            if habit and _distance(given, values) > _ROUNDING_REACH * slack:
                return False
        near = [value for value in values if abs(value - given) <= _ROUNDING_SPREAD * slack]
        return bool(near) and min(near) <= given <= max(near)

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

    # Answers that show no work

    def _unshown_steps(self) -> set[Answer]:
        """The answers of each step that is written too coarsely for any of it to show, in one layer."""
        steps: dict[tuple[str, int], list[Answer]] = defaultdict(list)
        for answer in self._answers:
            if answer.term and self._exercise.untouched(answer.term) is not None:
                steps[answer.term.kind, answer.term.layer].append(answer)
        unshown = set()
        for (kind, layer), answers in steps.items():
            # A small gradient may round away once the layer's δ has shown that the work was done.
            evidence = answers if kind == "delta" else answers + steps.get(("delta", layer), [])
            if all(answer.is_untouched(self._exercise) for answer in evidence):
                unshown |= {answer for answer in answers if self._is_short(answer) and self._moves(answer)}
        return unshown

    def _is_short(self, answer: Answer) -> bool:
        return self._precision.decimals(answer, is_untouched=True) < FULL_DECIMALS

    def _moves(self, answer: Answer) -> bool:
        assert answer.term
        return abs(answer.true - (self._exercise.untouched(answer.term) or 0.0)) > 1e-12


def _distance(given: float, values: Iterable[float]) -> float:
    return min((abs(value - given) for value in values), default=0.0)
