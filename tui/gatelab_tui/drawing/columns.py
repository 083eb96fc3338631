"""Columns of a table of rows: inputs, targets, outputs and marks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab import Snapshot
from gatelab.data.table import Table
from gatelab.data.targets import UNDECIDED, Classes
from gatelab.graph.arrays import Array, Indices
from gatelab.text.numerals import Notation
from gatelab_tui.drawing.canvas import Line, right, shortened, span
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD, PLAIN

_LONGEST_NAME = 10
_WRITTEN_WHOLE = 1e6  # smaller numbers need no factor, however few digits are asked for


class TextColumn(NamedTuple):
    name: str
    cells: Sequence[str]
    styles: Sequence[Style]
    factor: str = ""

    @property
    def width(self) -> int:
        """Its width, with the gap after it."""
        name = min(cell_len(self.name), _LONGEST_NAME) + len(self.factor)
        return max(name, *map(cell_len, self.cells)) + 1


def words(name: str, cells: Sequence[str], style: Style = PLAIN) -> TextColumn:
    return TextColumn(name, cells, [style] * len(cells))


def given(name: str, values: Array, digits: int, style: Style = PLAIN) -> TextColumn:
    """A column of inputs or targets. Whole numbers are written whole, and a don't-care is a dash."""
    known = values[~np.isnan(values)]
    if (known == known.round()).all() and (np.abs(known) < _WRITTEN_WHOLE).all():
        return words(name, ["-" if np.isnan(v) else str(int(v)).replace("-", "−") for v in values], style)
    write = Notation.of(values, max(digits - 1, 1), signed=False)
    return words(name, ["-" if np.isnan(v) else write(v) for v in values], style)._replace(
        factor=write.factor
    )


def output_columns(now: Snapshot, rows: Indices, output: int, digits: int, name: str) -> list[TextColumn]:
    """One output in the file's units, or the class that all of them pick and its output."""
    table = now.table
    if isinstance(table.kind, Classes):
        names = shortened(table.class_names, _LONGEST_NAME)
        picked = table.predicted(now.Y[:, rows])
        classes = words(name, ["a tie" if k == UNDECIDED else names[k] for k in picked])
        values = now.Y[:, rows].max(axis=0)
        write = Notation.of(values, digits, scale=1, signed=False)
        return [classes, words("", list(map(write, values)))._replace(factor=write.factor)]
    values = table.encoding.targets[output].unscaled(now.Y[output, rows])
    return [_in_the_files_units(name, table, output, values, digits)]


def _in_the_files_units(
    name: str, table: Table, output: int, values: Array, digits: int, style: Style = PLAIN
) -> TextColumn:
    """A column in the notation of the targets' range, so that a target and its output can be compared."""
    code = table.encoding.targets[output]
    scale = float(np.abs(code.unscaled(np.array(table.span))).max())
    if scale < _WRITTEN_WHOLE:
        digits = max(digits, len(f"{scale:.0f}"))
    write = Notation.of(values, digits, scale, signed=False)
    return words(name, list(map(write, values)), style)._replace(factor=write.factor)


def target_column(now: Snapshot, rows: Indices, output: int, digits: int, name: str) -> TextColumn:
    table = now.table
    if table.class_names and (isinstance(table.kind, Classes) or table.encoding.targets[0].words):
        names = shortened(table.class_names, _LONGEST_NAME)
        return words(name, ["-" if k == UNDECIDED else names[k] for k in table.true_classes[rows]], BOLD)
    targets = table.file_targets[rows, output]
    if table.classes or np.isnan(targets).any():
        return given(name, targets, digits, BOLD)
    return _in_the_files_units(name, table, output, targets, digits, BOLD)


def mark_columns(now: Snapshot, rows: Indices) -> list[TextColumn]:
    if now.right is None:
        return []
    tied = now.table.tied(now.Y)
    marks = ["=" if tied[row] else "✓" if now.right[row] else "✗" for row in rows]
    return [TextColumn("", marks, [GOOD if mark == "✓" else BAD for mark in marks])]


def tabulated(columns: Sequence[TextColumn], cursor: int | None = None) -> list[Line]:
    """The headings, and then a line for each row."""
    names = shortened([column.name for column in columns], _LONGEST_NAME)
    headings = [right(name + column.factor, column.width - 1) + " " for name, column in zip(names, columns)]
    lines = [[span("".join(headings), DIM)]]
    widths = [column.width for column in columns]
    for y in range(len(columns[0].cells)):
        cells = [right(column.cells[y], width - 1) + " " for column, width in zip(columns, widths)]
        lines.append([span(cell, CURSOR if y == cursor else c.styles[y]) for cell, c in zip(cells, columns)])
    return lines


def total_width(columns: Sequence[TextColumn]) -> int:
    return sum(column.width for column in columns)
