"""Columns of numbers under their headings, each of which may hold its column's power of ten."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style

from gatelab_tui.drawing.canvas import Line, right, shortened, span
from gatelab_tui.drawing.palette import CURSOR, DIM, PLAIN

LONGEST_NAME = 10


class TextColumn(NamedTuple):
    name: str
    cells: Sequence[str]
    styles: Sequence[Style]
    factor: str = ""

    @property
    def width(self) -> int:
        """Its width, with the gap after it."""
        name = min(cell_len(self.name), LONGEST_NAME) + len(self.factor)
        return max(name, *map(cell_len, self.cells)) + 1


def words(name: str, cells: Sequence[str], style: Style = PLAIN, factor: str = "") -> TextColumn:
    return TextColumn(name, cells, [style] * len(cells), factor)


def tabulated(columns: Sequence[TextColumn], cursor: int | None = None) -> list[Line]:
    """The headings, and then a line for each row."""
    names = shortened([column.name for column in columns], LONGEST_NAME)
    headings = [right(name + column.factor, column.width - 1) + " " for name, column in zip(names, columns)]
    lines = [[span("".join(headings), DIM)]]
    widths = [column.width for column in columns]
    for y in range(len(columns[0].cells)):
        cells = [right(column.cells[y], width - 1) + " " for column, width in zip(columns, widths)]
        lines.append([span(cell, CURSOR if y == cursor else c.styles[y]) for cell, c in zip(cells, columns)])
    return lines


def total_width(columns: Sequence[TextColumn]) -> int:
    return sum(column.width for column in columns)
