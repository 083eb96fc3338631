"""From rows of cells to a table: the header, the columns and the values."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import isfinite, nan

import numpy as np

from gatelab.data.readers.cells import MOST_COLUMNS, MOST_ROWS, Row
from gatelab.data.readers.dont_cares import Cubes
from gatelab.data.table import Table
from gatelab.graph.arrays import Array
from gatelab.nn.layout import BIAS
from gatelab.text.errors import InputError, quoted
from gatelab.text.values import number
from gatelab.text.wording import counted, plain

_WORDS = {"t": 1.0, "true": 1.0, "f": 0.0, "false": 0.0, "x": nan, "-": nan}
_LETTERS = ("t", "f", "x")  # which are common column names too


def read_sheet(name: str, rows: list[Row], outputs: int | None) -> Table:
    header, rows = _header_and_body(rows)
    columns = _columns(header, rows)
    gaps = [len(columns) - n for n, (left, right) in enumerate(pairwise(columns), 1) if right > left + 1]
    marked = gaps[0] if len(gaps) == 1 else None
    if marked and outputs not in (None, marked):
        raise InputError(f"it marks its last {counted(marked, 'column')} as outputs, not {outputs}")
    outputs = marked or outputs or 1
    if (inputs := len(columns) - outputs) < 1:
        raise InputError(
            f"{counted(len(columns), 'column')} with {counted(outputs, 'output')} leave no input"
        )
    values = _values(rows, columns)
    cubes = Cubes(np.array([row.line for row in rows]), values[:, :inputs], values[:, inputs:])
    return named_table(name, [header.get(column) for column in columns], *_resolved(cubes, bool(marked)))


def _resolved(cubes: Cubes, marked: bool) -> tuple[Cubes, str]:
    """Plain rows, and any contradiction among them. Measured data may have one, but a truth table may not."""
    targets, shorthand = (
        set(cubes.targets[~np.isnan(cubes.targets)].tolist()),
        bool(np.isnan(cubes.inputs).any()),
    )
    cubes = cubes.expanded() if shorthand else cubes
    inputs = set(np.unique(cubes.inputs).tolist())
    binary = len(inputs) <= 2 and len(targets) <= 2
    # Digital and Logic Friday may list only the terms that make some output 1. Every other output is 0.
    only_ones = marked and binary and inputs | targets <= {0, 1} and (cubes.targets != 0).any(axis=1).all()
    conflict = "" if only_ones and shorthand else cubes.conflict()
    if conflict and binary and (shorthand or len(cubes.lines) <= 2 ** (cubes.inputs.shape[1] + 1)):
        raise InputError(conflict)
    if only_ones and not conflict:
        ranked = cubes._replace(targets=np.nan_to_num(cubes.targets, nan=0.5)).completed(0)
        return ranked._replace(targets=np.where(ranked.targets == 0.5, nan, ranked.targets)), ""
    return cubes.merged() if shorthand and not conflict else cubes, conflict


def named_table(name: str, names: Sequence[str | None], cubes: Cubes, conflict: str = "") -> Table:
    """A row none of whose targets matters is left out."""
    _, inputs, targets = cubes.take(np.flatnonzero(~np.isnan(cubes.targets).all(axis=1)))
    if len(inputs) > MOST_ROWS:
        raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
    count, outputs = inputs.shape[1], targets.shape[1]
    usual = [f"x{k + 1}" for k in range(count)] + [
        f"y{k + 1}" if outputs > 1 else "y" for k in range(outputs)
    ]
    distinct = _distinct([plain(given or default) for given, default in zip(names, usual)])
    return Table(name, distinct[:count], distinct[count:], inputs, targets, conflict)


def _header_and_body(rows: list[Row]) -> tuple[dict[int, str], list[Row]]:
    """Column names by position, and the rows of data. Whatever stands above the header is a title."""
    widths = Counter(len(row.filled) for row in rows[::-1][:200])
    width = max(2, widths.most_common(1)[0][0]) if rows else 0
    first = next((n for n in range(len(rows)) if _is_data(rows[n].filled, width, rows[n + 1 : n + 50])), None)
    if first is None:
        raise InputError("it has no rows of two or more numbers")
    above = rows[first - 1] if first else Row(0, [])
    names = {column: cell for column, cell in enumerate(above.cells) if cell}
    return names if len(names) > 1 and len(names) >= width - 1 else {}, rows[first:]


def _is_data(cells: list[str], width: int, below: list[Row]) -> bool:
    """A row with a typing slip still counts, so that it is refused and not skipped as a heading."""
    values = [cell.lower() for cell in cells if _is_value(cell)]
    lettered = any(cell.lower() in ("t", "f") for row in below for cell in row.cells)
    if below and set(values) <= set(_LETTERS) and not (lettered and 2 * len(values) > len(cells)):
        return False
    if len(values) == len(cells):
        return len(cells) > 1
    slip = bool(values) and len(cells) >= width
    return slip and all(_is_data(row.filled, width, below[1:]) for row in below[:1])


def _is_value(cell: str) -> bool:
    try:
        return cell.lower() in _WORDS or isfinite(number(cell.replace(",", ".")))
    except InputError:
        return False


def _columns(header: dict[int, str], rows: list[Row]) -> list[int]:
    """The positions that hold inputs and targets, checked against every row."""
    patterns = [tuple(map(bool, row.cells)) for row in rows]
    filled = {pattern: [column for column, full in enumerate(pattern) if full] for pattern in set(patterns)}
    columns = sorted({*header, *filled[Counter(patterns).most_common(1)[0][0]]})
    if len(columns) > MOST_COLUMNS:
        raise InputError(f"{len(columns):,} columns are more than the limit of {MOST_COLUMNS:,}")
    for row, pattern in zip(rows, patterns):
        if filled[pattern] != columns:
            if len(filled[pattern]) == len(columns):
                raise InputError(f"line {row.line}'s values are not in the same columns as the others")
            raise InputError(
                f"line {row.line} has {counted(len(filled[pattern]), 'value')}, not {len(columns)}"
            )
    if header and columns[0] not in header:
        labels = [row.cells[columns[0]] for row in rows]
        if any(labels == [str(start + n) for n in range(len(rows))] for start in (0, 1)):
            return columns[1:]  # unnamed row numbers, as pandas and R write them
    return columns


def _values(rows: list[Row], columns: list[int]) -> Array:
    cells = [row.cells[column] for row in rows for column in columns]
    distinct = dict.fromkeys(cells, nan)
    # 1,234 alone could be either; beside 0,5 it is a decimal.
    commas = any(
        "," in cell and "." not in cell and (len(cell.rpartition(",")[2]) != 3 or "0," in cell[:2])
        for cell in distinct
    )
    for cell in distinct:
        try:
            distinct[cell] = _value(cell, commas)
        except InputError as error:
            row, column = divmod(cells.index(cell), len(columns))
            raise InputError(
                f"line {rows[row].line}: {error.reason}, in column {columns[column] + 1}"
            ) from None
    return np.array([distinct[cell] for cell in cells]).reshape(len(rows), len(columns))


def _value(cell: str, decimal_commas: bool) -> float:
    if decimal_commas and "." in cell:
        raise InputError(f"{quoted(cell)} has a point, but other numbers have decimal commas")
    if cell[0] == "0" and re.fullmatch("[01]{2,}", cell):
        raise InputError(f"{quoted(cell)} looks like several bits; give each its own column")
    word = _WORDS.get(cell.lower())
    return number(cell.replace(",", ".") if decimal_commas else cell) if word is None else word


def _distinct(names: list[str]) -> tuple[str, ...]:
    """A parameter is found by its source's name, so no two columns may share one."""
    taken = {BIAS: None, "*": None}
    for name in names:
        while name in taken:
            name += "′"
        taken[name] = None
    return tuple(taken)[2:]
