"""Marking a paper: which of its readings to believe."""

from collections.abc import Sequence

from gatelab.analysis.worked.working import Term
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.marks import MarkedPaper
from gatelab.course.marking.precision import FEWEST_DECIMALS, Answer, Precision
from gatelab.course.marking.reading import Reading


def marked(exercise: Exercise, answers: Sequence[Answer], decimals: int | None = None) -> MarkedPaper:
    """`decimals` is how many were asked for, if any."""
    rank: dict[Term | None, int] = {term: n for n, term in enumerate(exercise.terms)}
    answers = sorted(answers, key=lambda answer: rank.get(answer.term, -1))
    written = max([FEWEST_DECIMALS, *(answer.decimals for answer in answers)])
    if not decimals or written >= decimals:
        return _best_reading(exercise, answers, Precision(answers, decimals))

    # Mistakes are told by the digits that were written, and credit goes by those that were asked for.
    as_written = _best_reading(exercise, answers, Precision(answers, written))
    as_asked = Reading(exercise, answers, Precision(answers, decimals), as_written.opposite_delta).marks()
    marks = [
        mark._replace(outcome="coarse") if held.is_fault and not mark.is_fault else mark
        for mark, held in zip(as_written.marks, as_asked.marks)
    ]
    return as_written._replace(marks=marks)


def _best_reading(exercise: Exercise, answers: list[Answer], precision: Precision) -> MarkedPaper:
    """Where a paper can be read in several ways, it is read in the way that leaves least to explain."""
    readings = []
    for opposite_delta in (False, True):
        first = Reading(exercise, answers, precision, opposite_delta)
        marks = first.marks()
        if not marks.faults or not all(mark.is_named for mark in marks.faults):
            # One odd last digit is no evidence, unless it explains an answer that is plainly wrong.
            times = 1 if marks.mistakes else 2
            hidden = _hidden_by_rounding(exercise, answers, precision, opposite_delta, times)
            if hidden or not marks.faults:
                return hidden or marks
        readings.append((first, marks))
        for suspects in first.second_thoughts(marks):
            reading = Reading(exercise, answers, precision, opposite_delta, suspects)
            readings.append((reading, reading.marks()))
        for hunch in first.hunches:
            reading = Reading(exercise, answers, precision, opposite_delta, frozenset([hunch]))
            if reading.is_convincing(guessed := reading.marks(), times=2):
                readings.append((reading, guessed))
        if not any(mark.answer.is_delta and mark.causes for mark in marks.faults):
            break
    return min(readings, key=lambda pair: _left_to_explain(*pair))[1]


def _hidden_by_rounding(
    exercise: Exercise, answers: list[Answer], precision: Precision, opposite_delta: bool, times: int
) -> MarkedPaper | None:
    """A mistake may move answers by only one in their last digit, as sending δ through new weights does.

    That is allowed for, unless the whole paper is, digit for digit, what that mistake gives.
    """
    if not exercise.is_by_hand or all(answer.is_cut_short for answer in answers):
        return None
    first = Reading(exercise, answers, precision.strict, opposite_delta)
    marks = first.marks()
    if first.is_convincing(marks, times):
        return marks
    for suspects in first.second_thoughts(marks):
        reading = Reading(exercise, answers, precision.strict, opposite_delta, suspects)
        if reading.is_convincing(again := reading.marks(), times):
            return again
    return None


def _left_to_explain(reading: Reading, marks: MarkedPaper) -> tuple[int, ...]:
    unexplained = sum(not mark.is_named for mark in marks.faults)
    return unexplained, len(marks.mistakes), len(marks.faults), reading.lapses(marks)
