"""Fitting an encoding to the training rows, and applying it to any rows."""

from dataclasses import replace

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.selection import MOST_WORDS, Choices, Selection
from gatelab.data.sheet import DATE, DONT_CARE, MOST_CELLS, Column, Sheet, where
from gatelab.data.spellings import (
    PERCENT,
    TRUTHS,
    date_orders,
    days_in,
    number_and_word,
    number_in,
    unit_key,
    word_key,
)
from gatelab.data.targets import Classes, Kind, Quantity, TwoValued, kind_of
from gatelab.graph.arrays import Array, Mask, quietly
from gatelab.text.errors import InputError, check_limit, quoted
from gatelab.text.wording import listed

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
                reason = f"{sheet.label(place)} has words such as {quoted(words[0])}, but {need}"
                raise InputError(reason, setting)
        return ()
    column = sheet.columns[place]
    units = choices.units or 1
    if choices.competes and column.is_whole and 1 < units != len(column.distinct):
        reason = f"is not a class; the weights have {units} outputs, for the classes 0 to {units - 1}"
        _refuse(sheet, place, ~np.isin(column.values, range(units)), reason)
        return tuple(map(str, range(units)))
    if not column.words and not _are_classes(column, choices):
        return ()
    label = sheet.label(place)
    if (count := len(column.distinct)) > MOST_WORDS:
        reason = f"{label} has {count:,} different values, past the limit of {MOST_WORDS} classes"
        raise InputError(f"{reason}; choose another target", "target" if column.words else "task")
    names = tuple(map(column.text, column.distinct))
    if count == 1:
        raise InputError(f"the target, {label}, is always {quoted(names[0])}; choose another", "target")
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
    few = 1 < len(counts) <= (MOST_WORDS if choices.image else MOST_NUMBERED_CLASSES)
    return not choices.keeps_targets and column.is_whole and few and counts.min() >= 2


def fitted(training: Sheet, selection: Selection, classes: tuple[str, ...], choices: Choices) -> Encoding:
    """The encoding that suits the training rows."""
    names = selection.names(training)

    def codes(places: list[int], may_scale: bool) -> tuple[Code, ...]:
        scales = _scales([training.columns[place] for place in places], choices) if may_scale else {}
        made = []
        for place in places:
            column = training.columns[place]
            centre, spread = _scaling(column.known, scales.get(column, "none"))
            made.append(Code(names[place], column.words, centre, spread, place=place + 1, unit=column.unit))
        return tuple(made)

    inputs = codes(selection.inputs, may_scale=not choices.image)
    if choices.image:
        centre, spread = _pixel_scaling([training.columns[place] for place in selection.inputs], choices)
        inputs = tuple(replace(code, centre=centre, spread=spread) for code in inputs)
    columns = [training.columns[place] for place in selection.targets]
    values = np.concatenate([column.known for column in columns])
    are_probabilities = choices.wants_probabilities and values.min() >= 0 and values.max() <= 1
    are_truths = all(column.is_binary for column in columns)
    keeps = choices.keeps_targets and not (choices.scale and choices.task == "numbers")
    targets = codes(selection.targets, may_scale=not (classes or are_truths or are_probabilities or keeps))
    targets = tuple(replace(code, words=classes) for code in targets)
    return Encoding(inputs, targets, _kind(columns, targets, choices), choices.image)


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


def _pixel_scaling(columns: list[Column], choices: Choices) -> tuple[float, float]:
    """One centre and spread for all pixels, so that a shape looks the same wherever it is."""
    if choices.scale == "standard":
        return _scaling(np.concatenate([column.known for column in columns]), "standard")
    values = np.unique(np.concatenate([column.distinct for column in columns]))
    is_kept = choices.has_weights or not len(values) or _is_small(values)
    return _scaling(values, choices.scale or ("none" if is_kept else "minmax"))


def _is_small(values: Array) -> bool:
    """Do these sorted values already suit a network?"""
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
    """The encoding with each input's mean, to fill its gaps. A missing word sets none of its inputs."""
    inputs = tuple(
        code if code.mean is not None else replace(code, mean=_mean(training.columns[place]))
        for code, place in zip(encoding.inputs, selection.inputs)
    )
    return replace(encoding, inputs=inputs)


def _mean(column: Column) -> float:
    with quietly():
        return float(column.known.mean()) if len(column.known) and not column.words else 0.0


def file_inputs(sheet: Sheet, places: list[int], encoding: Encoding, strict: bool = True) -> Array:
    """The inputs before scaling, as [row][input]. Unless `strict`, a new word gives all 0s."""
    width = len(encoding.input_codes)
    check_limit(len(sheet) * width, MOST_CELLS, f"cells, in {len(sheet):,} rows of {width:,} inputs,")
    inputs = np.empty((len(sheet), width))
    first = 0
    for code, place in zip(encoding.inputs, places):
        gaps = sheet.columns[place].gaps
        if code.mean is None:
            _refuse(sheet, place, gaps, "is missing")
        if code.words:
            block = _word_places(sheet, place, code, strict)[:, None] == np.arange(len(code.words))
        else:
            values = _numbers(sheet, place, code)
            _refuse(sheet, place, values == DONT_CARE, "is not a number")
            block = np.where(gaps, code.mean or 0.0, values)[:, None]
        inputs[:, first : first + block.shape[1]] = block
        first += block.shape[1]
    inputs.flags.writeable = False  # so that a table need not copy it
    return inputs


def file_targets(sheet: Sheet, places: list[int], encoding: Encoding) -> Array:
    """The targets before scaling, as [row][output]."""
    first = encoding.targets[0]
    if first.words:
        classes = _word_places(sheet, places[0], first, strict=True)[:, None]
        is_one_hot = isinstance(encoding.kind, Classes)
        return np.asarray(classes == np.arange(len(first.words)) if is_one_hot else classes, float)
    if isinstance(kind := encoding.kind, TwoValued):
        for code, place in zip(encoding.targets, places):
            values = _numbers(sheet, place, code)
            is_neither = np.isfinite(values) & ~np.isin(values, (kind.low, kind.high))
            _refuse(sheet, place, is_neither, f"is neither {kind.low:g} nor {kind.high:g}")
    columns = [_numbers(sheet, place, code) for code, place in zip(encoding.targets, places)]
    values = np.column_stack(columns)
    return np.where(values == DONT_CARE, np.nan, values)


def _numbers(sheet: Sheet, place: int, code: Code) -> Array:
    column = sheet.columns[place]
    if column.slip:
        raise InputError(column.slip)
    if column.words:
        return _amounts(sheet, place, code)
    _check_unit(sheet, place, code)
    return column.values


def _amounts(sheet: Sheet, place: int, code: Code) -> Array:
    """The numbers in cells such as `12 apples`, which were too few to be read as anything but words."""
    column = sheet.columns[place]
    amounts = [
        number_in(number, ".") if code.unit and unit_key(word) == unit_key(code.unit) else None
        for number, word in map(number_and_word, column.words)
    ]
    values: Array = np.array([*amounts, None], float)[np.nan_to_num(column.values, nan=-1).astype(int)]
    reason = f"is not a number of {code.unit}" if code.unit else "is not a number"
    _refuse(sheet, place, np.isnan(values) & ~column.gaps, reason)
    return values


def _check_unit(sheet: Sheet, place: int, code: Code) -> None:
    """Refuse numbers in another unit than the network learned. A bare number is taken to be in that unit."""
    column = sheet.columns[place]
    if unit_key(column.unit) == unit_key(code.unit):
        return
    if DATE in (column.unit, code.unit):
        _refuse(sheet, place, ~column.gaps, "is not a date" if code.unit == DATE else "is not a number")
    if column.unit and code.unit:
        _refuse(sheet, place, ~column.gaps, f"is in {column.unit}, but the network learned {code.unit}")
    # `12%` is read as 0.12, so a sign on one side only may put a number out by a factor of 100.
    distances = np.abs(column.values - code.centre)
    if code.unit == PERCENT:
        lacks_sign = (np.abs(column.values) > 1) & (np.abs(column.values / 100 - code.centre) < distances)
        _refuse(sheet, place, lacks_sign, "needs its %, as the rows that the network learned had")
    if column.unit == PERCENT and abs(code.centre) > 1:
        has_extra_sign = np.abs(column.values * 100 - code.centre) < distances
        _refuse(sheet, place, has_extra_sign, "is written with a %, which the network did not learn")


def _word_places(sheet: Sheet, place: int, code: Code, strict: bool) -> Array:
    """Each row's word, as its place among the code's. It is NaN where it has none."""
    column = sheet.columns[place]
    places: dict[str | float, int] = {}
    for spelling in (_value_of, word_key, str):  # the closest match counts
        places |= {spelling(word): at for at, word in enumerate(code.words)}
    values, rows = np.unique(column.values, return_inverse=True)
    found = np.array([_place_of(column, value, places) for value in values.tolist()])[rows]
    if strict:
        _refuse(sheet, place, np.isnan(found) & ~column.gaps, f"is not among {listed(code.words, 8)}")
    return np.asarray(found)


def _place_of(column: Column, value: float, places: dict[str | float, int]) -> float:
    word = column.text(value)
    keys: tuple[str | float, ...] = (_value_of(f"{word} {column.unit}"),) if column.unit else ()
    keys += (word, word_key(word), _value_of(word))
    return next((places[key] for key in keys if key in places), np.nan)


def _value_of(word: str) -> str | float:
    """What a word means, however it is spelled: `2` is `2.0`, `true` is 1, and `6months` is `6 months`."""
    if orders := date_orders(word):
        return f"day {days_in(word, orders[0])}"
    number, unit = number_and_word(word)
    value = TRUTHS.get(word.lower(), number_in(number, "."))
    if value is None:
        return word
    return f"{value} {unit_key(unit)}" if unit else value


def _refuse(sheet: Sheet, place: int, bad: Mask, reason: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        column = sheet.columns[place]
        cell = "the value" if column.gaps[row] else quoted(column.text(column.values[row]))
        raise InputError(f"{where(sheet.line(row), place, column.name)}: {cell} {reason}")
