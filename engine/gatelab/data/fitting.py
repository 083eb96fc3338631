"""Choosing each column's code: its words or its classes, and its scaling by the training rows."""

from dataclasses import replace

import numpy as np

from gatelab.data.choices import Choices
from gatelab.data.encoding import Code, Encoding
from gatelab.data.selection import MOST_WORDS, Selection
from gatelab.data.sheet import Column, Sheet
from gatelab.data.targets import Classes, Kind, Quantity, TwoValued, kind_of
from gatelab.graph.arrays import Array, quietly
from gatelab.text.errors import InputError, quoted

MOST_NUMBERED_CLASSES = 10
# Values within ±SMALL that vary by at least NARROW are already of a size that suits a network.
SMALL = 3.0
NARROW = 0.25


def classes_of(sheet: Sheet, selection: Selection, choices: Choices) -> tuple[str, ...]:
    """The target's classes, in order. There are none where the targets are numbers, or stay as they are."""
    place, *others = selection.targets
    if others or choices.task == "numbers":
        for place in selection.targets:
            if words := sheet.columns[place].words:
                need = "several targets must all be numbers" if others else "the task is numbers"
                setting = "target" if others else "task"
                raise InputError(
                    f"{sheet.label(place)} has words such as {quoted(words[0])}, but {need}", setting
                )
        return ()
    column = sheet.columns[place]
    if not column.words and not _are_classes(column, choices):
        return ()
    count = len(column.distinct)
    if count > MOST_WORDS:
        reason = (
            f"{sheet.label(place)} has {count:,} different values, past the limit of {MOST_WORDS} classes"
        )
        raise InputError(f"{reason}; choose another target", "target" if column.words else "task")
    names = tuple(map(column.text, column.distinct))
    if count == 1:
        raise InputError(
            f"the target, {sheet.label(place)}, is always {quoted(names[0])}; choose another", "target"
        )
    return names


def _are_classes(column: Column, choices: Choices) -> bool:
    _, counts = np.unique(column.known, return_counts=True)
    if (choices.units or 1) > 1:
        return len(counts) == choices.units
    if choices.competes:
        return len(counts) > 1
    if column.is_binary:
        return False
    if choices.task == "classes":
        return True
    few = 1 < len(counts) <= MOST_NUMBERED_CLASSES
    return not choices.keeps_targets and column.is_whole and few and counts.min() >= 2


def fitted(training: Sheet, selection: Selection, classes: tuple[str, ...], choices: Choices) -> Encoding:
    names = selection.names(training)

    def codes(places: list[int], may_scale: bool) -> tuple[Code, ...]:
        scales = _scales([training.columns[place] for place in places], choices) if may_scale else {}
        made = []
        for place in places:
            column = training.columns[place]
            centre, spread = _scaling(column.known, scales.get(column, "none"))
            made.append(Code(names[place], column.words, centre, spread, place=place + 1, unit=column.unit))
        return tuple(made)

    inputs = codes(selection.inputs, may_scale=True)
    columns = [training.columns[place] for place in selection.targets]
    values = np.concatenate([column.known for column in columns])
    are_probabilities = choices.wants_probabilities and values.min() >= 0 and values.max() <= 1
    are_truths = all(column.is_binary for column in columns)
    keeps = choices.keeps_targets and not (choices.scale and choices.task == "numbers")
    targets = codes(selection.targets, may_scale=not (classes or are_truths or are_probabilities or keeps))
    targets = tuple(replace(code, words=classes) for code in targets)
    return Encoding(inputs, targets, _kind(columns, targets, choices))


def _kind(columns: list[Column], targets: tuple[Code, ...], choices: Choices) -> Kind:
    if classes := targets[0].words:
        has_two_outputs = choices.units == 2 or choices.competes
        return TwoValued(words=classes) if len(classes) == 2 and not has_two_outputs else Classes(classes)
    if choices.task == "numbers" or any(code.is_scaled for code in targets):
        return Quantity(open_ended=True)
    if len(columns) == 1 and columns[0].truths:
        return TwoValued(words=columns[0].truths)
    return kind_of(np.concatenate([column.known for column in columns]))


def _scales(columns: list[Column], choices: Choices) -> dict[Column, str]:
    """How to scale each column of numbers. Unless a way is chosen, the measured ones go together."""
    numbers = [column for column in columns if not column.words]
    if choices.scale:
        return dict.fromkeys(numbers, choices.scale)
    measured = [column for column in numbers if not column.is_binary]
    if choices.has_weights or len(columns[0].values) < 2 or all(_is_small(c.distinct) for c in measured):
        return {}
    return dict.fromkeys(measured, "standard")


def _is_small(values: Array) -> bool:
    """`values` are in order, and each comes once."""
    return bool(np.abs(values).max() <= SMALL and (len(values) == 1 or values[-1] - values[0] >= NARROW))


def _scaling(values: Array, scale: str) -> tuple[float, float]:
    """The centre and the spread. A column that never varies becomes all 0."""
    if scale == "none" or not len(values):
        return 0.0, 1.0
    low = float(values.min())
    high = float(values.max())
    if low == high:
        return low, 1.0
    with quietly():
        centre = low if scale == "minmax" else float(values.mean())
        spread = high - low if scale == "minmax" else float(values.std())
    if not (np.isfinite(centre) and 0 < spread < np.inf):
        raise InputError(f"values from {low:g} to {high:g} are too extreme to scale", "scale")
    return centre, spread


def with_means(encoding: Encoding, training: Sheet, selection: Selection) -> Encoding:
    """With something to fill each input's gaps. A missing word sets none of its column's inputs."""
    inputs = tuple(
        code if code.mean is not None else replace(code, mean=_mean(training.columns[place]))
        for code, place in zip(encoding.inputs, selection.inputs)
    )
    return replace(encoding, inputs=inputs)


def _mean(column: Column) -> float:
    with quietly():
        return float(column.known.mean()) if len(column.known) and not column.words else 0.0
