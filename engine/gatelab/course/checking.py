"""Checking a student's numbers against a worked epoch or a circuit, with corrections: `--check`."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple, overload

import msgspec

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.wiring import array_text
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.course.marking import feedback
from gatelab.course.marking.circuits import CircuitExercise
from gatelab.course.marking.epochs import EpochExercise
from gatelab.course.marking.exercise import Exercise
from gatelab.course.marking.json_answers import json_answers
from gatelab.course.marking.lines import read_lines
from gatelab.course.marking.marker import MarkedAnswer, MarkedPaper, marked
from gatelab.course.marking.paper import Paper, givens, read_paper
from gatelab.course.marking.rounding import Answer
from gatelab.course.marking.time_steps import TimeStepExercise
from gatelab.course.own_code.report import CheckedCode, check_function
from gatelab.experiments.experiment import Experiment
from gatelab.lab.setup.builder import build
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import beginning
from gatelab.text.errors import InputError
from gatelab.text.numerals import short
from gatelab.text.wording import counted, plain

Worked = WorkedEpoch | Circuit | TimeStepExercise


class CheckedPaper(NamedTuple):
    checked: int  # the number of answers
    wrong: Answer | None  # the first
    text: str
    mistakes: list[str]  # each cause once
    not_done: list[str]  # the names that were left blank
    out_of: int  # the number of answers in a whole paper

    @property
    def passes(self) -> bool:
        return not self.wrong and not self.not_done


@overload
def check(worked: WorkedEpoch | Circuit, answers: object) -> CheckedPaper: ...
@overload
def check(worked: Callable[..., Any], **settings: Any) -> CheckedCode: ...
def check(worked: Any, *answers: Any, **settings: Any) -> CheckedPaper | CheckedCode:
    """Check answers against a worked epoch or a circuit, or check a function `backprop(W, b, X, y)`."""
    if isinstance(worked, WorkedEpoch | Circuit):
        return check_paper(worked, *answers, **settings)
    if not callable(worked) or answers:
        raise TypeError("give a function and any settings by name, or a WorkedEpoch and your answers")
    return check_function(worked, **settings)


def check_paper(worked: Worked, answers: object) -> CheckedPaper:
    """Mark lines of `name = value`, or any part of the epoch's JSON, as text or as data.

    In data, give numbers as Decimals to keep their trailing zeros.
    """
    exercise: Exercise
    if isinstance(worked, WorkedEpoch):
        exercise = EpochExercise(worked)
        is_typed = isinstance(answers, str) and not answers.lstrip().startswith(("{", "["))
        paper = (
            _typed_paper(exercise, str(answers), givens(worked.now))
            if is_typed
            else _json_paper(worked, answers)
        )
    elif isinstance(worked, Circuit):
        exercise = CircuitExercise(worked)
        stated = {name: array_text(point.value) for name, point in worked.inputs.items()}
        paper = _typed_paper(exercise, str(answers), stated)
    else:
        exercise = worked
        paper = _typed_paper(exercise, str(answers), {})
    if not paper.answers and not paper.blanks:
        example = exercise.name(exercise.asked[0])
        raise InputError(f"it holds no numbers to check; write lines such as `{example} = 0.62`")
    marks = marked(exercise, paper.answers)
    return CheckedPaper(
        len(paper.answers),
        marks.faults[0].answer if marks.faults else None,
        "\n".join(map(plain, _report(exercise, paper, marks))),
        marks.mistakes,
        [exercise.name(term) for term in paper.blanks],
        len(exercise.asked),
    )


def on_first_sequence(now: Snapshot) -> WorkedEpoch:
    """The epoch that the same network would have with no other sequence."""
    if len(now.table) > 1:
        sequence = now.table.inputs[0].tolist()
        setup = build(now.settings.changed(sequence=sequence, target=now.table.targets.item(0), batch=None))
        now = Experiment.at(beginning(setup, now.params, now.rates)).snapshot
    return WorkedEpoch(now)


def _json_paper(worked: WorkedEpoch, answers: object) -> Paper:
    if isinstance(answers, str):
        try:
            answers = msgspec.json.Decoder(float_hook=Decimal).decode(answers)
        except (msgspec.DecodeError, RecursionError, ArithmeticError) as error:
            raise InputError(plain(error)) from None
    return Paper(json_answers(worked, answers))


def _typed_paper(exercise: Exercise, text: str, stated: dict[str, str]) -> Paper:
    paper = read_paper(exercise, read_lines(text, exercise.most_lines), stated)
    if paper.problems:
        raise InputError(paper.problems[0])
    if paper.altered:
        name = paper.altered[0]
        raise InputError(f"its {name} is not this exercise's, which is {stated[name]}")
    return paper


def _report(exercise: Exercise, paper: Paper, marks: MarkedPaper) -> Iterator[str]:
    if mistaken := [mark for mark in marks.faults if mark.causes]:
        yield from _first_wrong(exercise, mistaken[0])
        yield ""
    elif marks.faults:
        yield "No mistake shows, but some answers need more digits."
    elif paper.answers:
        missing = set(exercise.asked) - {answer.term for answer in paper.answers}
        count = counted(len(paper.answers), "number")
        if missing:
            yield f"Right so far: {count} checked, and {len(missing):,} of {len(exercise.asked):,} not given."
        else:
            yield f"Right, allowing for rounding: {count} checked."
    yield from feedback.faults(exercise, marks, with_values=True)
    yield from feedback.not_done(exercise, paper.blanks)


def _first_wrong(exercise: Exercise, mark: MarkedAnswer) -> Iterator[str]:
    answer = mark.answer
    digits = feedback.digits_for(mark)
    text = f"{answer.where} is {answer.given}, but should be {short(answer.true, digits)}."
    if not answer.term:
        yield text
        return
    if answer.where == exercise.name(answer.term):
        yield f"The first wrong term: {text}"
    else:
        yield f"The first wrong term is {exercise.name(answer.term)}: {text}"
    yield from feedback.arithmetic(exercise, answer.term, digits)
