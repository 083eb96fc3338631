"""A student's paper: the lines that state its exercise, and the answers among its other lines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import isclose, isfinite, isnan

import numpy as np

from gatelab.analysis.worked.terms import weight_name
from gatelab.course.marking.exercise import AnyTerm, Exercise
from gatelab.course.marking.lines import AnswerLine, decimal, entries, key_of, placed, row_place, spelled
from gatelab.course.marking.rounding import Answer
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError
from gatelab.text.numerals import exact
from gatelab.text.wording import counted

STUDENT = "student"
RATE = "rate "  # before a weight's name: the multiple of η that it moves by


@dataclass
class Paper:
    answers: list[Answer] = field(default_factory=list)
    blanks: list[AnyTerm] = field(default_factory=list)  # named, with nothing after the =
    altered: list[str] = field(default_factory=list)  # given values that are not as they were given
    problems: list[str] = field(default_factory=list)  # a sentence for each line that was left out


def read_paper(exercise: Exercise, lines: Iterable[AnswerLine], givens: Mapping[str, str]) -> Paper:
    """Sort the lines into answers, blanks and problems. `givens` state the question, and may be repeated."""
    given_names = {key_of(name): name for name in givens}

    def statements(line: AnswerLine) -> Sequence[AnswerLine]:
        """`Y = 0.6, C = 0.5` is two answers, but `Y = 0.1 + 0.3 = 0.4, σ(0.4) = 0.6` is only working."""
        names = {part.name for part in line.parts}
        are_known = all(key_of(name) in given_names or exercise.knows(name) for name in names)
        return line.parts if are_known and len(names) == len(line.parts) > 1 else [line]

    lines = [statement for line in lines for statement in statements(line)]
    typed_names = {line.name for line in lines}
    paper = Paper()
    answered: dict[AnyTerm, list[tuple[AnswerLine, Answer]]] = {}
    for line in lines:
        given = line.name if line.name in givens else given_names.get(key_of(line.name))
        if given == "loss" and givens[given].isalpha() and re.search(r"\d", line.value):  # C was meant
            given = None
        if given and not _is_output(line, given, givens[given], exercise, typed_names):
            paper.altered += [] if _is_same(line.value, givens[given]) else [given]
        elif spelled(line.name) != STUDENT and (line.is_sure or exercise.knows(line.name)):
            try:
                if not line.value:
                    paper.blanks += exercise.named(line)
                for answer in _answers(exercise, line) if line.value else []:
                    answered.setdefault(answer.term, []).append((line, answer))
            except InputError as error:
                paper.problems.append(f"line {line.number}: {error}")

    for (line, answer), *repeats in answered.values():
        other = next((again for again, its in repeats if its.given != answer.given), None)
        if other:
            paper.problems.append(f"lines {line.number} and {other.number} give {answer.where} two values")
        else:
            paper.answers.append(answer)
    paper.blanks = [term for term in dict.fromkeys(paper.blanks) if term not in answered]
    paper.altered = list(dict.fromkeys(paper.altered))
    return paper


def _answers(exercise: Exercise, line: AnswerLine) -> list[Answer]:
    terms = exercise.named(line)
    typed = entries(line.value)
    if len(typed) != len(terms):
        raise InputError(f"it gives {counted(len(typed), 'number')} for {len(terms):,}")
    return [
        Answer(exercise.name(term), decimal(number), exercise.true(term), term)
        for term, number in zip(terms, typed)
        if isfinite(exercise.true(term))
    ]


def _is_output(line: AnswerLine, given: str, value: str, exercise: Exercise, typed_names: set[str]) -> bool:
    """Is this line the output Y, and not the given target y? Not everyone keeps the case."""
    if not exercise.knows(line.name):
        return False
    if line.name != given:
        return True
    output = given[0].upper() + given[1:]
    return (
        given[0] == "y"
        and exercise.knows(output)
        and not (_is_same(line.value, value) or output in typed_names)
    )


def _is_same(typed: str, given: str) -> bool:
    with suppress(InputError):
        theirs, ours = ([decimal(number) for number in entries(text)] for text in (typed, given))
        return len(theirs) == len(ours) and all(isclose(*pair, abs_tol=5e-5) for pair in zip(theirs, ours))
    return spelled(typed) == spelled(given)


def givens(now: Snapshot) -> dict[str, str]:
    """The lines that state an exercise: its settings, its rows and its weights."""
    given = settings_given(now)
    table = now.table
    for row, values in enumerate(np.hstack([table.inputs, table.targets]).tolist()):
        cells = zip(table.input_names + table.target_names, values)
        given |= {placed(name, row_place(row, len(table))): exact(x) for name, x in cells if not isnan(x)}
    names = [weight_name(block, *at).text for block in now.layout.blocks for at in np.ndindex(block.shape)]
    given |= dict(zip(names, map(exact, now.params.tolist())))
    return given | {RATE + name: exact(rate) for name, rate in zip(names, now.rates.tolist()) if rate != 1}


def settings_given(now: Snapshot) -> dict[str, str]:
    """The settings that bear on this exercise."""
    settings = now.settings
    *hidden, output = now.model.activations
    given = {}
    if hidden:
        given["activation"] = ",".join(f.name for f in (hidden if len(set(hidden)) > 1 else hidden[:1]))
    given["output activation"] = output.name
    given["loss"] = "squared" if now.setup.rosenblatt else now.model.loss.name
    if len(now.table) > 1:
        given["reduction"] = settings.reduction
    if now.setup.updates > 1:
        given["batch"] = settings.text("batch")
    for name in ("optimizer", "momentum", "l1", "l2"):
        if settings.text(name) != settings.defaults.text(name):
            given[name] = settings.text(name)
    return given | {"η": exact(settings.lr)}
