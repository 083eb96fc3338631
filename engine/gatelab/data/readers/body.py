"""From a table's body to a sheet: bars, spacers, remarks and a total are told from the data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gatelab.data.readers.cells import BAR
from gatelab.data.readers.columns import typed_columns
from gatelab.data.readers.header import Body
from gatelab.data.readers.marks import with_marked_outputs
from gatelab.data.sheet import Column, Sheet
from gatelab.data.units import is_unit
from gatelab.graph.arrays import quietly
from gatelab.text.errors import InputError
from gatelab.text.wording import listed


def typed_sheet(name: str, body: Body) -> Sheet:
    used: list[int] = []
    bars: list[int] = []  # how many columns stand before each bar
    spacers: list[int] = []  # and before each empty column
    notes = list(body.notes)
    has_header = any(body.names)
    for place, (title, cells) in enumerate(zip(body.names, body.columns)):
        if title in ("", BAR) and BAR in cells:
            _check_bars(cells, body.lines)
            bars.append(len(used))
        elif not title and not any(cells):
            spacers.append(len(used))
        elif has_header and not title and 2 * cells.count("") > len(cells):
            notes.append(f"Passed over the remarks in column {place + 1}, which has no name.")
        else:
            used.append(place)
    if not used:
        raise InputError("it has no rows of data")
    columns = typed_columns([body.names[n] for n in used], [body.columns[n] for n in used], body.lines)
    if len(body.units) == len(body.names):
        columns = tuple(_with_unit(column, body.units[place]) for column, place in zip(columns, used))
    sheet = Sheet(name, columns, np.array(body.lines, float), 0, body.indexed, body.skipped, tuple(notes))
    if _ends_in_a_total(sheet):
        above = [cells[:-1] for cells in body.columns]
        skipped = (body.lines[-1], *body.skipped)
        return typed_sheet(name, body._replace(columns=above, lines=body.lines[:-1], skipped=skipped))
    _check_upright(sheet)
    return with_marked_outputs(sheet, bars, spacers)


def _with_unit(column: Column, unit: str) -> Column:
    """From a row of units. Under `%` there, 12 stays 12, unlike a cell of `12%`."""
    return replace(column, unit=unit) if is_unit(unit) and not (column.unit or column.words) else column


def _ends_in_a_total(sheet: Sheet) -> bool:
    """Is the last row set apart, by a label in any language or by an empty line, and the sum of the rest?"""
    numbers = [column for column in sheet.columns if not column.words]
    if len(sheet) < 5 or len(numbers) < 2 or sheet.skipped:
        return False
    if not (sheet.columns[0].words or sheet.lines[-1] > sheet.lines[-2] + 1 == sheet.lines[-3] + 2):
        return False
    with quietly():
        return all(map(_ends_in_its_sum, numbers))


def _ends_in_its_sum(column: Column) -> bool:
    """A 0 or a 1 could be that by chance."""
    last = column.values[-1]
    return bool(abs(last) > 1 and np.isclose(np.nansum(column.values[:-1]), last))


def _check_upright(sheet: Sheet) -> None:
    """A blackboard may have a row for x1, one for x2 and one for y."""
    names = sheet.columns[0].words
    are_symbols = all(re.fullmatch(r"[xX]_?\d+|[yY]", name) for name in names)
    if len(names) == len(sheet) > 2 and are_symbols and names[-1] in "yY" and not sheet.has_header:
        raise InputError(f"{listed(names)} are rows here; turn it, so that each is a column")


def _check_bars(cells: Sequence[str], lines: list[int]) -> None:
    for cell, line in zip(cells, lines):
        if cell != BAR:
            raise InputError(f"line {line} does not have its bar where the others do")
