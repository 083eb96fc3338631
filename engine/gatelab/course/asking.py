"""Judging answers in a lesson. A wrong answer is refused with a hint, and never with the value."""

from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.terms import Term
from gatelab.course.marking import feedback
from gatelab.course.marking.epochs import EpochExercise
from gatelab.course.marking.lines import AnswerLine, decimal
from gatelab.course.marking.marker import marked
from gatelab.course.marking.rounding import Answer
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError

DECIMALS = 3


class WrongAnswerError(InputError):
    """A wrong answer. Unlike one that cannot be read, it counts as a try."""


def term_named(now: Snapshot, name: str) -> tuple[EpochExercise, Term]:
    """The next epoch as an exercise, and the term of it that has this name."""
    exercise = EpochExercise(WorkedEpoch(now))
    return exercise, exercise.named(AnswerLine(0, name, ""))[0]


def judge_term(now: Snapshot, name: str, typed: str) -> str:
    """Refuse a wrong value for a term. For a right one, return a remark or nothing."""
    exercise, term = term_named(now, name)
    marks = marked(exercise, [Answer(name, decimal(typed), exercise.true(term), term)], DECIMALS)
    if marks.faults:
        raise WrongAnswerError(feedback.hint(exercise, marks.faults[0]))
    return "That is −∂C/∂Z, as in some textbooks. Here δ has the other sign." if marks.opposite_delta else ""


def judge_number(answer: float, typed: str, hint: str) -> str:
    if abs(float(decimal(typed)) - answer) >= 10.0**-DECIMALS:
        raise WrongAnswerError(hint or "That is not it. Try again.")
    return ""


def chosen(choices: list[str], typed: str) -> str:
    """The choice that was typed: in full, by its number, or by how it starts."""
    typed = " ".join(typed.casefold().split())
    for fitting in (
        [choice for choice in choices if choice.casefold() == typed],
        [choice for number, choice in enumerate(choices, 1) if str(number) == typed],
        [choice for choice in choices if choice.casefold().startswith(typed)],
    ):
        if len(fitting) == 1:
            return fitting[0]
    raise InputError(f"Type the number of your choice, from 1 to {len(choices)}.")
