"""Ticks and names along the left and the bottom of a sheet."""

from collections.abc import Sequence

from rich.cells import cell_len

from gatelab_tui.drawing.canvas import Line, clipped, right
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD, DIM

Ticks = Sequence[tuple[float, str]]  # each label, after its share of the axis


def left_labels(ticks: Ticks, name: str, width: int, height: int) -> list[Line]:
    """A line for each of the sheet's. The name takes the free line nearest the middle, if it fits."""
    column = Page(width, height)
    for share, label in ticks:
        column.write(0, column.spot(0, share)[1], right(label, width), DIM)
    free = [line for line in range(height) if not column.written[line].any()]
    if free and cell_len(name) <= width:
        column.write(0, min(free, key=lambda line: abs(2 * line + 1 - height)), right(name, width), BOLD)
    return column.lines()


def bottom_labels(ticks: Ticks, name: str, width: int) -> Line:
    """Labels never touch. The name takes the free place nearest the middle, or else that of a tick."""
    row = Page(width, 1)
    name = clipped(name, max(0, width - 8))
    length = cell_len(name)
    middle = (width - length) // 2
    for share, label in ticks:
        _write_tick(row, share, label)
    free = [column for column in range(width) if row.is_free(column, 0, length)]
    if name and free:
        roomy = [column for column in free if column - 1 in free and column + 1 in free]
        row.write(min(roomy or free, key=lambda column: abs(column - middle)), 0, name, BOLD)
    elif name:
        row = Page(width, 1)
        row.write(middle, 0, name, BOLD)
        for share, label in ticks:
            _write_tick(row, share, label)
    return row.lines()[0]


def _write_tick(row: Page, share: float, label: str) -> None:
    column = max(0, min(row.spot(share, 0)[0] - len(label) // 2, row.width - len(label)))
    if row.is_free(column, 0, len(label)):
        row.write(column, 0, label, DIM)
