"""The truth table: each row's inputs, targets and outputs, and whether it is right.

For a cloud of points it gives the accuracy and the worst rows.
"""

from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab import Table
from gatelab.graph.arrays import Array, Indices
from gatelab.text.numerals import fitted, short
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, clipped, right, span
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD, PLAIN
from gatelab_tui.panels.cursor import CursorPanel, more, window
from gatelab_tui.panels.panel import Select


class Column(NamedTuple):
    name: str
    cells: list[str]
    style: Style = PLAIN

    @property
    def width(self) -> int:
        return max(2, min(cell_len(self.name), 8), *map(len, self.cells)) + 1


def _cells(values: Array, table: Table) -> list[str]:
    """A cloud's points need few digits, and line up on the point."""
    sizes = np.abs(values)
    if table.is_cloud and (values != values.round()).any() and 0.1 < sizes.max() < 1000:
        return [f"{value:.2f}" for value in values]
    return list(map(labels.cell, values))


class TruthTable(CursorPanel):
    _down, _top = range(0), 1
    _back = 0  # columns scrolled from the right, where the outputs are

    def draw(self, width: int, height: int) -> list[Line]:
        now, order, scores = self.view.now, self._order(), self._scores()
        self._top = len(scores) + 1
        at = int((order == self.view.row).argmax()) if self.has_focus or not now.table.is_cloud else 0
        self._down = window(self._down.start, at, height - self._top, len(order))
        self._rows = order[self._down.start : self._down.stop]
        columns = self._columns(width - 1)
        across = self._fit(columns, width - 1)
        title = "Worst rows" if now.table.is_cloud else f"Truth table {now.table.name}"
        self.entitle(clipped(title, width - 3), more(across, len(columns), self._down, len(order)))
        shown = columns[across.start : across.stop]
        spare = width - sum(column.width for column in shown) - 3
        lines = [
            *scores,
            [span("".join(right(column.name, column.width - 1) + " " for column in shown), DIM)],
        ]
        for y, row in enumerate(self._rows):
            cursor = row == self.view.row and self.has_focus
            line = [span(right(c.cells[y], c.width - 1) + " ", CURSOR if cursor else c.style) for c in shown]
            if now.right is not None:
                line.append(span("✓ ", GOOD) if now.right[row] else span("✗ ", BAD))
            lines.append(line + self._bar(row, spare))
        return lines

    def _order(self) -> Indices:
        now = self.view.now
        return np.argsort(-now.errors, kind="stable") if now.table.is_cloud else np.arange(len(now.table))

    def _scores(self) -> list[Line]:
        now = self.view.now
        if not now.table.is_cloud:
            return []
        both = {"train": (now.loss, now.accuracy)} | ({"test": now.tested} if now.tested else {})
        cells = (
            [span(f"{name} ", DIM), span(f"{short(loss, 2) if share is None else f'{share:.1%}'} ", BOLD)]
            for name, (loss, share) in both.items()
        )
        return [[part for pair in cells for part in pair]]

    def _columns(self, width: int) -> list[Column]:
        now, rows = self.view.now, self._rows
        table = now.table
        inputs = [
            Column(name, _cells(cells, table)) for name, cells in zip(table.input_names, table.inputs[rows].T)
        ]
        results = []
        for k, (target, output) in enumerate(zip(table.target_names, now.layout.blocks[-1].units)):
            results.append(Column(target, _cells(table.targets[rows, k], table), BOLD))
            results.append(Column(output, [fitted(y, 7, 5, sign="") for y in now.outputs[rows, k]]))
        if table.is_logic and sum(column.width for column in inputs + results) > width:
            bits = ["".join(cells) for cells in zip(*(column.cells for column in inputs))]
            inputs = [Column(f"{table.input_names[0]}…{table.input_names[-1]}", bits)]
        return inputs + results

    def _fit(self, columns: list[Column], width: int) -> range:
        widths = np.array([column.width for column in columns])
        from_left = max(1, int((widths.cumsum() <= width).sum()))
        self._back = max(0, min(self._back, len(columns) - from_left))
        stop = len(columns) - self._back
        return range(stop - max(1, int((widths[:stop][::-1].cumsum() <= width).sum())), stop)

    def _bar(self, row: int, width: int) -> Line:
        table, output = self.view.now.table, self.view.now.outputs.item(row, self.view.output)
        low, high = table.span
        if width < 3 or len(table.target_names) > 1 or not (low < high and output == output):
            return []
        length = round(width * max(0, min((output - low) / (high - low), 1)))
        return [
            span("━" * length, self.palette.side(output > table.midpoint)),
            span("·" * (width - length), DIM),
        ]

    def action_move(self, dx: int, dy: int) -> None:
        self._back -= dx
        order = self._order()
        at = int((order == self.view.row).argmax()) + dy
        self.post_message(Select(self, row=int(order[max(0, min(at, len(order) - 1))])))

    def on_focus(self) -> None:
        if self.view.now.table.is_cloud:
            self.post_message(Select(self, row=int(self._order()[0])))

    def point(self, x: int, y: int, twice: bool) -> None:
        if 0 <= y - self._top < len(self._down):
            self.post_message(Select(self, row=int(self._rows[y - self._top])))
