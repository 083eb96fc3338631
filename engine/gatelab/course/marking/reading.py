"""Going through a paper answer by answer, and finding the slips that give each wrong one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.calculator import Calculator
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.marks import MarkedAnswer, MarkedPaper
from gatelab.course.marking.mistakes import SLIPS, UNKNOWN, Slip, Slips
from gatelab.course.marking.precision import FULL_DECIMALS, Answer, Precision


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

        self._calculator = Calculator(exercise, answers, precision, opposite_delta)
        self._gives = self._calculator.gives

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
            methods = [self._made, frozenset()] if self._has_strayed else []
            self._calculator.go_on_from(answer, slack, methods)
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

    # One answer

    def _mark(self, answer: Answer, slack: float, is_unshown: bool) -> MarkedAnswer:
        term = answer.term
        given = self._calculator.given(answer)
        if abs(given - answer.true) <= slack and not is_unshown:
            return MarkedAnswer(answer, "right", answer.true)
        if term is None:
            return MarkedAnswer(answer, "wrong", answer.true, (UNKNOWN,))

        due = self._calculator.due(term) if self._has_strayed else answer.true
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
        if is_coarse:
            return MarkedAnswer(answer, "coarse", due)
        return MarkedAnswer(answer, "wrong", due, (UNKNOWN,))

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
        elif self._calculator.is_all_written(answer) or not self._exercise.is_by_hand:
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
