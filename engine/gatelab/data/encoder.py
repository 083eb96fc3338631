"""Applying an encoding: a sheet's columns as the numbers that a network sees."""

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.sheet import DONT_CARE, MOST_CELLS, Column, Sheet, distinct, where
from gatelab.data.spellings import TRUTHS, number_in, word_key
from gatelab.data.targets import Classes, TwoValued
from gatelab.data.units import PERCENT, number_and_word, unit_key
from gatelab.graph.arrays import Array, Mask
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed


def input_names(encoding: Encoding) -> tuple[str, ...]:
    """A column `sky` of words gives the inputs `sky=clear`, `sky=grey` and so on."""
    groups = ([f"{code.name}={word}" for word in code.words] or [code.name] for code in encoding.inputs)
    return tuple(distinct(name for group in groups for name in group))


def target_names(encoding: Encoding) -> tuple[str, ...]:
    if isinstance(encoding.kind, Classes):
        return encoding.kind.names
    return tuple(code.name for code in encoding.targets)


def encoded_inputs(sheet: Sheet, places: list[int], encoding: Encoding, strict: bool = True) -> Array:
    """[row][input]. Unless it is `strict`, a new word sets none of its column's inputs."""
    width = len(encoding.input_codes)
    if len(sheet) * width > MOST_CELLS:
        raise InputError(
            f"{len(sheet):,} rows of {width:,} inputs are more than the limit of {MOST_CELLS:,} cells"
        )
    blocks = []
    for code, place in zip(encoding.inputs, places):
        gaps = sheet.columns[place].gaps
        if code.mean is None:
            _refuse(sheet, place, gaps, "is missing")
        if code.words:
            blocks.append(_word_places(sheet, place, code, strict)[:, None] == np.arange(len(code.words)))
        else:
            values = _numbers(sheet, place, code)
            _refuse(sheet, place, values == DONT_CARE, "is not a number")
            blocks.append(code.scaled(np.where(gaps, code.mean or 0.0, values))[:, None])
    return np.hstack(blocks, dtype=float)


def encoded_targets(sheet: Sheet, places: list[int], encoding: Encoding) -> Array:
    """[row][output]"""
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
    columns = [code.scaled(_numbers(sheet, place, code)) for code, place in zip(encoding.targets, places)]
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
    """One or two cells such as `12 apples` are read as words. The code knows that they are not."""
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
    """A bare number is taken to be in the unit that the network learned."""
    column = sheet.columns[place]
    if unit_key(column.unit) == unit_key(code.unit):
        return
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
    """The class `2` is also `2.0`, `true` is also 1, and `6months` is also `6 months`."""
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
