"""From a table's cells to a sheet of typed columns: numbers, dates or words, with their gaps."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from math import nan

import numpy as np

from gatelab.data.dont_cares import with_marked_outputs
from gatelab.data.readers.cells import BAR, Number
from gatelab.data.readers.header import Body
from gatelab.data.sheet import DATE, DONT_CARE, Column, Sheet, where
from gatelab.data.spellings import (
    DONT_CARES,
    GAPS,
    GAPS_AMONG_NUMBERS,
    PERCENT,
    TRUTHS,
    date_orders,
    days_in,
    decimal_mark,
    is_number,
    is_unit,
    number_and_unit,
    number_and_word,
    number_in,
    symbols_in,
    unit_key,
    word_key,
)
from gatelab.graph.arrays import Array, quietly
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed, plain

_FEW = 10  # different values. Among so few, `5more` beside 2, 3 and 4 is a category and not a slip
_SAMPLE = 2000  # cells that are searched for a decimal mark
_PLAIN = re.compile(r"-?[0-9]{1,99}(\.[0-9]*)?")
_NEARLY_A_NUMBER = re.compile(r"-?[1-9]\d?/[1-9]\d?|-?[\d.,]+ ?(±|\+/-) ?[\d.,]+|\(\$?\d+[.,][\d.,]+\)")
_THOUSANDS = re.compile(r"(€\s?)?[1-9]\d{0,2}\.\d{3}(\s?€)?")
_THREE_DECIMALS = re.compile(r"-?\d+\.\d{3}")
_MULTIPLES = {"k", "K", "M", "B", "bn"}  # as in $1.2M. But K may be kelvins, and B bytes.
_LETTER_PAIRS = ({"y", "n"}, {"m", "f"})  # which mean the same in either case
_TYPED_GAPS = ("", "?", "#n/a")  # among the words of a workbook
_NANS = {spelling: "nan" for gap in GAPS for spelling in (gap, gap.upper())}
_BITS = {"", "0", "1", "-1", "0.0", "1.0", BAR, *TRUTHS, *DONT_CARES}


class _BadCell(Exception):
    """A cell that keeps its column from being numbers, and the reason."""


def typed_sheet(name: str, body: Body) -> Sheet:
    """The body's columns of data, without its bars, empty columns, remarks and total."""
    used: list[int] = []
    bars: list[int] = []  # how many columns stand before each bar
    spacers: list[int] = []  # and before each empty column
    notes = list(body.notes)
    for place, (title, cells) in enumerate(zip(body.names, body.columns)):
        if title in ("", BAR) and BAR in cells:
            if strays := [line for cell, line in zip(cells, body.lines) if cell != BAR]:
                raise InputError(f"line {strays[0]} does not have its bar where the others do")
            bars.append(len(used))
        elif not title and not any(cells):
            spacers.append(len(used))
        elif any(body.names) and not title and 2 * cells.count("") > len(cells):
            notes.append(f"Passed over the remarks in column {place + 1}, which has no name.")
        else:
            used.append(place)
    if not used:
        raise InputError("it has no rows of data")
    columns = tuple(_typed_columns(body, used))
    sheet = Sheet(name, columns, np.array(body.lines, float), 0, body.indexed, body.skipped, tuple(notes))
    if _ends_in_a_total(sheet):
        above = [cells[:-1] for cells in body.columns]
        skipped = (body.lines[-1], *body.skipped)
        return typed_sheet(name, body._replace(columns=above, lines=body.lines[:-1], skipped=skipped))
    labels = columns[0].words
    are_variables = all(re.fullmatch(r"[xX]_?\d+|[yY]", label) for label in labels)
    if len(labels) == len(sheet) > 2 and are_variables and labels[-1] in "yY" and not sheet.has_header:
        raise InputError(f"{listed(labels)} are rows here; turn it, so that each is a column")
    return with_marked_outputs(sheet, bars, spacers)


def _ends_in_a_total(sheet: Sheet) -> bool:
    """Is the last row the sum of the others, and set apart from them by a label or an empty line?"""
    numbers = [column.values for column in sheet.columns if not column.words and column.unit != DATE]
    if len(sheet) < 5 or len(numbers) < 2 or sheet.skipped:
        return False
    is_apart = bool(sheet.columns[0].words) or sheet.lines[-1] > sheet.lines[-2] + 1 == sheet.lines[-3] + 2
    with quietly():  # a 0 or a 1 could be the sum by chance
        return is_apart and all(abs(x[-1]) > 1 and np.isclose(np.nansum(x[:-1]), x[-1]) for x in numbers)


def _typed_columns(body: Body, used: list[int]) -> list[Column]:
    samples = [body.columns[at][:_SAMPLE] for at in used]
    # A column that does not show its own decimal mark goes by the others.
    shown = {decimal_mark(cells) for cells in samples} - {None}
    usual_mark = shown.pop() if len(shown) == 1 else None
    has_bits = [all(cell.lower() in _BITS for cell in cells) for cells in samples]
    is_logic = all(has_bits[1:]) and (has_bits[0] or len(used) > 2)
    columns = []
    for place, at in enumerate(used):
        name = body.names[at]
        cells = body.columns[at]
        try:
            column = _dates(cells) or _numbers(cells, usual_mark, is_logic and has_bits[place])
        except _BadCell as bad:
            cell, reason = bad.args
            slip = f"{where(body.lines[cells.index(cell)], place, name)}: {quoted(cell)} {reason}"
            column = replace(_words(cells, GAPS), slip=slip)
        column = column or _words(cells, _TYPED_GAPS if body.is_typed else GAPS)
        # Under `%` in a row of units, 12 stays 12, unlike a cell of `12%`.
        if len(body.units) == len(body.names) and is_unit(body.units[at]) and not column.words:
            column = replace(column, unit=column.unit or body.units[at])
        columns.append(replace(column, name=name))
    return columns


def _words(cells: Sequence[str], gaps: Collection[str]) -> Column:
    """A column of words, each in its commonest spelling."""
    filled = [cell for cell, _ in Counter(cells).most_common() if cell.lower() not in gaps]
    key = str.lower if set(map(str.lower, filled)) in _LETTER_PAIRS else word_key
    spellings: dict[str, str] = {}
    words = {cell: plain(" ".join(cell.split())) for cell in filled}
    return word_column(cells, {cell: spellings.setdefault(key(word), word) for cell, word in words.items()})


def word_column(cells: Sequence[str], words: dict[str, str]) -> Column:
    """A column with the word that each cell stands for. A cell that stands for none is a gap."""
    places = {word: place for place, word in enumerate(sorted(set(words.values())))}
    values = [places[words[cell]] if cell in words else nan for cell in cells]
    return Column("", np.array(values, float), tuple(places))


def _dates(cells: Sequence[str]) -> Column | None:
    """A column of dates, if most cells are dates. All must have their year, month and day in one order."""
    sample = [cell for cell in cells[:: len(cells) // 40 + 1] if cell.lower() not in GAPS_AMONG_NUMBERS]
    fits = Counter(order for cell in sample for order in date_orders(cell))
    most = max(fits.values(), default=0)
    if 3 * most <= 2 * len(sample):
        return None
    filled = [cell for cell in dict.fromkeys(cells) if cell.lower() not in GAPS_AMONG_NUMBERS]
    readings = [{cell: days_in(cell, order) for cell in filled} for order in fits if fits[order] == most]
    whole = [days for days in readings if None not in days.values()]
    for cell in filled:
        if not whole and readings[0][cell] is None:
            raise _BadCell(cell, "is not a date, written as the others are")
        if whole and whole[0][cell] != whole[-1][cell]:
            reason = "could have its day or its month first; write it as 2024-01-31, or use --drop"
            raise _BadCell(cell, reason)
    return Column("", np.array([whole[0].get(cell) for cell in cells], float), unit=DATE)


def _numbers(cells: Sequence[str], usual_mark: str | None, is_logic: bool = False) -> Column | None:
    """A column of numbers, or None if the cells are words."""
    if all(isinstance(cell, Number) or not cell for cell in cells):
        return Column("", np.array([cell or nan for cell in cells], float))
    texts = [cell for cell in cells[:_SAMPLE] if not isinstance(cell, Number)]
    mark = decimal_mark(texts) or usual_mark
    _check_bits_and_thousands(cells, mark)
    if (plain_numbers := _plain_numbers(cells, mark)) is not None:
        return Column("", plain_numbers)
    counts = Counter(cells)
    values = {cell: _value(cell, mark or ".", is_logic) for cell in counts}
    odd = [cell for cell, value in values.items() if value is None]
    if odd and (measures := _measures(cells, counts, odd, usual_mark)):
        return measures
    if odd:
        _check_words(counts, odd, mark)
        return None
    symbols = symbols_in("".join(counts))
    _check_spellings(values, mark, symbols)
    truths = {TRUTHS[cell.lower()]: cell for cell in counts if cell.lower() in TRUTHS}
    spelled = (truths[0], truths[1]) if len(truths) == 2 and not any(map(is_number, counts)) else ()
    numbers = np.array([values[cell] for cell in cells], float)
    return Column("", numbers, truths=spelled, unit="".join(symbols))


def _plain_numbers(cells: Sequence[str], mark: str | None) -> Array | None:
    """The numbers, at numpy's speed, if every cell is a plain one or a gap."""
    text = "\n".join(cells)
    if "_" in text or (mark == "," and "." in text):
        return None
    pointed = text.replace(",", ".").split("\n") if mark == "," else cells
    with suppress(ValueError):
        values = np.array(list(map(_NANS.get, pointed, pointed)), float)
        if len(values) == len(cells) and not np.isinf(values).any():
            return values
    return None


def _value(cell: str, mark: str, is_logic: bool) -> float | None:
    if isinstance(cell, Number) or (mark == "." and _PLAIN.fullmatch(cell)):
        return float(cell)
    spelling = cell.lower()
    if spelling in DONT_CARES and (is_logic or spelling == "x"):
        return DONT_CARE
    if spelling in GAPS_AMONG_NUMBERS:
        return nan
    return TRUTHS[spelling] if spelling in TRUTHS else number_in(cell, mark)


def _measures(cells: Sequence[str], counts: Counter[str], odd: list[str], mark: str | None) -> Column | None:
    """A column of numbers with one unit, such as `12 kg`. Labels that repeat, such as `2 door`, are not."""
    do_vary = len(odd) > _FEW or (len(odd) > 2 and 2 * len(odd) > len(cells))
    if do_vary and all(number_and_word(cell)[1] in _MULTIPLES for cell in odd):
        raise _BadCell(odd[0], "is not a number; write it out in full")
    units = [number_and_unit(cell)[1] for cell in odd[:_SAMPLE]]
    are_labels = len(odd) <= 2 * _FEW and all(counts[cell] > 1 for cell in odd) and len(set(units)) > 1
    word, *others = {unit_key(number_and_word(cell)[1]) for cell in odd[:_SAMPLE]}
    are_amounts = do_vary and not others and (len(word) > 2 or (bool(word) and " " in odd[0]))
    if not (are_amounts or (2 * units.count("") < len(units) and not are_labels)):
        return None
    parts = {cell: number_and_word(cell) for cell in counts}
    keys = {cell: unit_key(parts[cell][1]) for cell in counts if cell.lower() not in GAPS_AMONG_NUMBERS}
    ((usual, _),) = Counter(keys[cell] for cell in cells if cell in keys).most_common(1)
    if not usual:
        return None
    unit = plain(next(parts[cell][1] for cell in keys if keys[cell] == usual))
    if strays := [cell for cell in keys if keys[cell] != usual]:
        raise _BadCell(strays[0], f"is not a number of {unit}, as other cells are")
    numbers = [parts[cell][0] for cell in cells]
    try:
        column = _numbers(numbers, mark)
    except _BadCell as bad:
        raise _BadCell(cells[numbers.index(bad.args[0])], bad.args[1]) from None
    return column and replace(column, unit=column.unit + unit)


def _check_bits_and_thousands(cells: Sequence[str], mark: str | None) -> None:
    """Refuse digits that may mean something else: `01` as two bits, `1.200` beside `950`, or `1.200 €`."""
    bits = re.compile(f"[01]{{{len(cells[0])}}}")
    if len(cells[0]) > 1 and all(map(bits.fullmatch, cells)) and min(cells)[0] == "0":
        raise _BadCell(min(cells), "looks like several bits; give each its own column")
    pointed = [cell for cell in cells[:_SAMPLE] if "." in cell]
    if pointed and not mark and all(map(_THOUSANDS.fullmatch, pointed)):
        whole = [int(cell) for cell in cells[:_SAMPLE] if re.fullmatch("[1-9][0-9]{2}", cell)]
        if "€" in "".join(pointed) or max(whole, default=0) > max(map(float, pointed)):
            reason = "has a point that could mark decimals or thousands; write thousands with none"
            raise _BadCell(pointed[0], reason)


def _check_spellings(values: dict[str, float | None], mark: str | None, symbols: list[str]) -> None:
    """Refuse a cell that reads as a number, but is spelled unlike the rest of its column."""
    is_measured = any(is_number(cell) and cell not in _BITS for cell in values if cell[:1] not in "01")
    has_groups = any("." in cell and ("," in cell or cell.count(".") > 1) for cell in values)
    for cell, value in values.items():
        if is_measured and cell.lower() in TRUTHS:
            raise _BadCell(cell, "is not a number")
        if "," in cell and not mark:
            raise _BadCell(cell, "has a comma that could mark decimals or thousands; use a point or none")
        if mark == "," and not (has_groups or isinstance(cell, Number)) and _THREE_DECIMALS.fullmatch(cell):
            raise _BadCell(cell, "has a point, but other numbers have decimal commas")
        if len(symbols) > 1 and symbols[1] in cell:
            raise _BadCell(cell, f"is not a number of {symbols[0]}, as other cells are")
        if symbols == [PERCENT] and PERCENT not in cell and abs(value or 0) > 1:
            raise _BadCell(cell, "has no %, as other cells have")


def _check_words(counts: Counter[str], odd: list[str], mark: str | None) -> None:
    """Refuse the `odd` cells, which are not numbers, if they are slips in a column of numbers."""
    mixed = [cell for cell in odd[:_SAMPLE] if is_number(cell)]
    if 2 * len(mixed) > len(odd[:_SAMPLE]):
        own, others = ("point", "decimal commas") if mark == "," else ("decimal comma", "points")
        raise _BadCell(mixed[0], f"has a {own}, but other numbers have {others}")
    if all(map(_NEARLY_A_NUMBER.fullmatch, odd)):
        raise _BadCell(odd[0], "is not a number; write it plainly, as in -0.5")
    numbers = [cell for cell in counts.keys() - set(odd) if is_number(cell)]
    odd_cells = sum(counts[cell] for cell in odd)
    # F beside M is a word. Beside T and a single `R`, it is a truth value.
    truths = [cell for cell in counts if cell.lower() in TRUTHS]
    numbers += truths if len(truths) > 1 and odd_cells == 1 else []
    number_cells = sum(counts[cell] for cell in numbers)
    is_categories = len(numbers) + len(odd) <= _FEW and all(counts[cell] > 1 for cell in odd)
    is_text = len(odd) > 2 * _FEW and 10 * odd_cells > number_cells
    if not (odd_cells > number_cells or is_text or (is_categories and all(map(str.isdigit, numbers)))):
        raise _BadCell(odd[0], "is not a number")
