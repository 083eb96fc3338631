"""Marking a paper, one answer at a time.

An answer is right if its formula gives it from the student's own earlier answers, allowing for rounding.
If not, it is named after the mistake whose formula gives it, or else it is a slip.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from statistics import median_high
from typing import Literal, NamedTuple

from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.mistakes import MISTAKES, UNKNOWN, Mistakes, go_together, mistaken
from gatelab.course.marking.rounding import MEANT_DECIMALS, Answer, Calculator, Rounding, Span

FEWEST_DECIMALS = 2
FULL_DECIMALS = 4  # as many as anyone is expected to write
ANSWERS_PER_SLIP = 4  # a paper with more slips than one in so many answers is guesswork
_FAR = 200  # units of the last decimal, which is more than rounding can add up to


class MarkedAnswer(NamedTuple):
    answer: Answer
    # A coarse answer is right only to fewer decimals. An unearned one follows from numbers that were made up.
    outcome: Literal["right", "follows", "wrong", "coarse", "unearned"]
    due: float  # what the student's own earlier numbers lead to
    causes: tuple[str, ...] = ()  # the codes of the mistakes made in it

    @property
    def is_fault(self) -> bool:
        return self.outcome in ("wrong", "coarse")

    @property
    def is_slip(self) -> bool:
        """Is it wrong in a way that has no name?"""
        return UNKNOWN in self.causes


class MarkedPaper(NamedTuple):
    marks: list[MarkedAnswer]  # in the order of the working
    opposite_delta: bool = False  # is δ taken as −∂C/∂Z throughout?

    @property
    def faults(self) -> list[MarkedAnswer]:
        return [mark for mark in self.marks if mark.is_fault]

    @property
    def slips(self) -> int:
        return sum(mark.is_slip for mark in self.marks)

    @property
    def is_guesswork(self) -> bool:
        return self.slips > _most_slips(len(self.marks))

    @property
    def mistakes(self) -> list[str]:
        """Each cause once."""
        return list(dict.fromkeys(cause for mark in self.marks for cause in mark.causes))


def marked(exercise: Exercise, answers: Sequence[Answer], decimals: int | None = None) -> MarkedPaper:
    """Mark the answers, with δ in whichever sign suits them. `decimals` is how many were asked for."""
    rank = {term: n for n, term in enumerate(exercise.terms)}
    answers = sorted(answers, key=lambda answer: rank.get(answer.term, -1))
    paper = _Marker(exercise, answers, decimals, opposite_delta=False).paper()
    if any(exercise.is_delta(mark.answer.term) and mark.is_slip for mark in paper.faults):
        opposite = _Marker(exercise, answers, decimals, opposite_delta=True).paper()
        paper = min(paper, opposite, key=lambda paper: (paper.slips, len(paper.faults)))
    if paper.is_guesswork:  # a few made-up numbers fit a mistake by chance
        marks = [mark._replace(causes=(UNKNOWN,)) if mark.causes else mark for mark in paper.marks]
        paper = paper._replace(marks=marks)
    return paper


class _Marker:
    def __init__(
        self, exercise: Exercise, answers: list[Answer], required: int | None, opposite_delta: bool
    ) -> None:
        self._exercise = exercise
        self._answers = answers
        self._required = required
        self._opposite_delta = opposite_delta
        self._has_strayed = False  # has any answer so far been wrong?
        self._seen: dict[Mistakes, None] = {}  # the mistakes that have given an answer so far
        self._slips = 0
        self._by_term: dict[Hashable, Answer] = {answer.term: answer for answer in answers if answer.term}
        self._marks: dict[Answer, tuple[MarkedAnswer, list[Mistakes]]] = {}

        decimals = [answer.decimals for answer in answers if answer.figures > 1]
        self._usual_decimals = max(FEWEST_DECIMALS, median_high(decimals or [0]))
        self._most_figures = max([3, *(answer.figures for answer in answers)])
        self._layers_with_work = {
            exercise.layer(answer.term)
            for answer in self._by_term.values()
            if exercise.untouched(answer.term) is not None and not shows_no_work(exercise, answer)
        }
        written = {answer.term: self._given(answer) for answer in answers if answer.term}
        has_gaps = bool(required) and len(written) < len(exercise.asked)
        self._calculator = Calculator(exercise, written, has_gaps)

    def paper(self) -> MarkedPaper:
        """Where several mistakes give an answer, the one that gives most of the wrong answers is named."""
        found = list(map(self._mark_once, self._answers))
        times = Counter(mistakes for _, fitting in found for mistakes in fitting)
        marks = []
        for mark, fitting in found:
            if fitting:
                mistakes = max(fitting, key=times.__getitem__)
                mark = mark._replace(causes=tuple(mistake.code for mistake in mistakes))
            marks.append(mark)
        return MarkedPaper(marks, self._opposite_delta)

    def _mark_once(self, answer: Answer) -> tuple[MarkedAnswer, list[Mistakes]]:
        if answer not in self._marks:
            self._marks[answer] = self._mark(answer)
        return self._marks[answer]

    def _given(self, answer: Answer) -> float:
        """An answer's value, with δ turned to the engine's sign."""
        is_turned = self._opposite_delta and self._exercise.is_delta(answer.term)
        return float(-answer.given if is_turned else answer.given)

    def _held_to(self, answer: Answer) -> int:
        """The decimals that it must be right to. Writing too few must not hide a step that was left out."""
        if self._required:
            return self._required
        if shows_no_work(self._exercise, answer):
            has_work = self._exercise.layer(answer.term) in self._layers_with_work
            if not has_work:
                return max(answer.decimals, FULL_DECIMALS)
            if answer.decimals < MEANT_DECIMALS:
                return max(answer.decimals, self._usual_decimals)
        return answer.meant(self._usual_decimals)

    def _mark(self, answer: Answer) -> tuple[MarkedAnswer, list[Mistakes]]:
        """An answer's mark, and all the mistakes that would give it."""
        term = answer.term
        held = self._held_to(answer)
        given = self._given(answer)
        is_true = abs(given - answer.true) <= answer.slack(held)
        if term is None:
            return MarkedAnswer(answer, "right", answer.true) if is_true else _wrong(answer, answer.true), []
        if is_true and not self._exercise.is_by_hand:  # the quick way, for a program's many numbers
            self._calculator.go_on_from(term, answer.true)
            return MarkedAnswer(answer, "right", answer.true), []

        if is_true and self._required and not self._has_strayed:  # and for a sheet that is right so far
            half = answer.slack(held) / 2
            self._calculator.go_on_from(term, answer.true, given - half, given + half)
            return MarkedAnswer(answer, "right", answer.true), []

        for need in mistaken(self._exercise, term, ()).needs:  # a softmax needs Zs from further down
            if need in self._by_term:
                self._mark_once(self._by_term[need])

        due = self._calculator.exact(term) if self._has_strayed else answer.true
        meant = min(held, answer.meant(self._usual_decimals))
        fitting: list[Mistakes] = []
        if is_true or self._fit(answer, (), held):
            mark = MarkedAnswer(answer, "follows" if self._has_strayed and not is_true else "right", due)
        elif meant < held and self._fit(answer, (), meant):
            mark = MarkedAnswer(answer, "coarse", due)
        else:
            mark = _wrong(answer, due)
            is_guesswork = self._slips > _most_slips(len(self._answers))  # then no mistake will be named
            fitting = [] if is_guesswork else self._mistakes_that_give(answer, meant)
            self._seen |= dict.fromkeys(fitting)
            self._slips += not fitting
        self._go_on_from(answer, fitting[0] if fitting else (), meant if mark.is_fault else held)
        self._has_strayed |= mark.is_fault
        return mark, fitting

    def _mistakes_that_give(self, answer: Answer, decimals: int) -> list[Mistakes]:
        """One mistake, in this step or in one that was not written. Failing that, two in this step."""
        here = [mistake for mistake in MISTAKES if mistake.can_be_made(self._exercise, answer.term)]

        def fitting(candidates: Iterable[Mistakes]) -> list[Mistakes]:
            return [mistakes for mistakes in candidates if self._fit(answer, mistakes, decimals)]

        kinds = self._calculator.unwritten_kinds(answer.term) if self._exercise.is_by_hand else set()
        singles = [(mistake,) for mistake in MISTAKES if mistake in here or kinds.intersection(mistake.kinds)]
        again = [mistakes for mistakes in singles if mistakes in self._seen]  # people repeat themselves
        return fitting(again) or fitting(singles) or fitting(filter(go_together, combinations(here, 2)))

    def _fit(self, answer: Answer, mistakes: Mistakes, decimals: int) -> Span | None:
        """The span of honest results that holds the answer, if the mistakes give one."""
        # A 0 or an old weight is not excused by rounding the whole step away.
        is_strict = self._required or shows_no_work(self._exercise, answer)
        kept = decimals if is_strict else min(decimals, self._usual_decimals)
        rounding = Rounding(kept, self._most_figures)
        for earlier in dict.fromkeys([mistakes, ()]):  # they may be made in this step alone
            if earlier and self._required and self._is_far(answer, earlier, decimals):
                continue
            span = self._calculator.results(answer.term, mistakes, earlier, rounding)
            if span.holds(self._given(answer), answer.slack(decimals)):
                return span
        return None

    def _is_far(self, answer: Answer, mistakes: Mistakes, decimals: int) -> bool:
        """Is it too far from what the mistakes give for rounding to explain? This saves working that out."""
        exact = self._calculator.exact(answer.term, mistakes)
        return abs(exact - self._given(answer)) > _FAR * answer.slack(decimals) * max(1, abs(exact))

    def _go_on_from(self, answer: Answer, mistakes: Mistakes, decimals: int) -> None:
        """Later steps may use the answer as written, or any number that it could have been rounded from."""
        given = self._given(answer)
        slack = answer.slack(decimals)
        exact = [self._calculator.exact(answer.term, mistakes), answer.true]
        carried = next((value for value in exact if abs(value - given) <= slack), given)
        span = self._fit(answer, mistakes, decimals)
        ends = [span.nearest(given - slack), span.nearest(given + slack)] if span else []
        self._calculator.go_on_from(answer.term, carried, *ends)


def _most_slips(answers: int) -> float:
    return max(1, answers / ANSWERS_PER_SLIP)


def _wrong(answer: Answer, due: float) -> MarkedAnswer:
    return MarkedAnswer(answer, "wrong", due, (UNKNOWN,))


def shows_no_work(exercise: Exercise, answer: Answer) -> bool:
    """Is it what someone would write who had left the step out?"""
    untouched = exercise.untouched(answer.term) if answer.term else None
    decimals = max(answer.decimals, FEWEST_DECIMALS)
    return untouched is not None and float(answer.given) == round(untouched, decimals)
