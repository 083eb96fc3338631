"""The network as a picture: edges show sign and size, and units their values on the selected row."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.text.numerals import fitted
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, clipped, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.panels.cursor import CursorPanel, window
from gatelab_tui.panels.panel import Select
from gatelab_tui.state.view import View

_DOTS = ((1, 8), (2, 16), (4, 32), (64, 128))  # a braille character's bit for each (y, x)
_MOST_EDGES = 30  # between two layers; with more, only the strongest are drawn
_SELECTED = Style(bold=True, underline=True)
SweepCells = dict[tuple[int, int], tuple[int, Style]]


@lru_cache(maxsize=512)
def _line(x0: int, y0: int, x1: int, y1: int, dashed: bool, thick: bool) -> dict[tuple[int, int], int]:
    """The braille bits of each cell on a line between two cells."""
    across, down = 2 * (x1 - x0) + 1, 4 * abs(y1 - y0)
    count = max(across, down) + 1
    xs, ys = np.linspace(2 * x0, 2 * x1 + 1, count), np.linspace(4 * y0 + 1, 4 * y1 + 1, count)
    cells: dict[tuple[int, int], int] = {}
    for n, (x, y) in enumerate(np.rint([xs, ys]).astype(int).T.tolist()):
        beside = (x, y + 1) if across >= down else (min(x + 1, 2 * x1 + 1), y)
        for dot_x, dot_y in [] if dashed and n % 6 > 3 else [(x, y), beside][: 1 + thick]:
            cell = dot_x // 2, dot_y // 4
            cells[cell] = cells.get(cell, 0) | _DOTS[dot_y % 4][dot_x % 2]
    return cells


class Diagram(CursorPanel):
    """Column 0 holds the inputs, and column n the units of layer n − 1."""

    _boxes: dict[tuple[int, int], tuple[int, int, int]] = {}  # (column, unit) → x, y and width

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        blocks, place = view.now.layout.blocks, view.place
        names = [blocks[0].sources, *(block.units for block in blocks)]
        columns = window(place.block - 1, place.block + 1, max(2, (width + 6) // 14), len(names))
        focus = {place.block: min(place.column, len(names[place.block]) - 1), place.block + 1: place.unit}
        units = {c: window(0, focus.get(c, 0), height, len(names[c])) for c in columns}
        texts = {c: [self._text(view, c, k, names[c][k]) for k in units[c]] for c in columns}
        # Where there is more height than width to spare, a unit's value goes under its name.
        if width < 20 * len(columns) and height >= 3 * max(map(len, units.values())):
            faces = {c: [list(text) for text in texts[c]] for c in columns}
        else:
            faces = {c: [[" ".join(text)] for text in texts[c]] for c in columns}
        widths = [max(len(row) for face in faces[c] for row in face) for c in columns]
        gap = max(4, (width - 1 - sum(widths)) // (len(columns) - 1))
        self._boxes = {
            (c, k): (sum(widths[:n]) + n * gap, (2 * at + 1) * height // (2 * len(units[c])), widths[n])
            for n, c in enumerate(columns)
            for at, k in enumerate(units[c])
        }
        hidden = sum(map(len, names)) - len(self._boxes)
        legend = "blue + orange −" if self.palette.fills else "solid + dashed −"
        title = f"Network, row {view.now.table.label(view.row)}"
        if self.has_focus:
            title += f", {view.now.layout.name(view.parameter)}"
        self.entitle(title, f"{hidden:,} more units" if hidden else legend)

        lines = [[span(" ")] * width for _ in range(height)]

        def put(x: int, y: int, text: str, style: Style) -> None:
            lines[y][x : x + len(text)] = [span(char, style) for char in text]

        for c in columns[1:]:
            for (x, y), (bits, style) in self._edges(view, c - 1, units[c - 1], units[c]).items():
                put(x, y, chr(0x2800 + bits), style)
        for c in columns:
            for k, face in zip(units[c], faces[c]):
                x, y, room = self._boxes[c, k]
                for up, text in enumerate(reversed(face)):
                    put(x, y - up, text.center(room), self._style(view, c, k))
        if gap >= 18 and self._lit(view, place.block):
            for x, y, weight, style in self._weights(view, units[place.block]):
                put(x, y, f" {fitted(weight, 7, 3, figures=1).strip()} ", style)
        return lines

    def _weights(self, view: View, sources: Sequence[int]) -> Iterator[tuple[int, int, float, Style]]:
        """The selected unit's weights, each beside its source."""
        layer, unit, column = view.place
        for source in sources:
            x, y, room = self._boxes[layer, source]
            weight = view.trace.layers[layer].W.item(unit, source)
            yield x + room, y, weight, _SELECTED if source == column else self.palette.signed(weight, 1, 4)

    def _text(self, view: View, column: int, unit: int, name: str) -> tuple[str, str]:
        name = clipped(name, 6) if cell_len(name) == len(name) else f"in{unit + 1}"
        if column == 0:
            return name, labels.cell(view.trace.layers[0].Y_prev.item(unit, view.batch_row))
        layer, phase = view.trace.layers[column - 1], view.phase
        if phase and phase.kind == "forward" and column - 1 > (phase.layer or 0):
            return name, "  ?  "
        if phase and (
            phase.kind == "gradient" or (phase.kind == "delta" and column - 1 >= (phase.layer or 0))
        ):
            return f"δ({name})", fitted(layer.delta.item(unit, view.batch_row), 7, 4)
        return name, fitted(layer.Y.item(unit, view.batch_row), 7, 3, sign="", figures=1).strip()

    def _style(self, view: View, column: int, unit: int) -> Style:
        if (column - 1, unit) == view.place[:2] and (view.phase or self.has_focus):
            return CURSOR
        if not view.phase or view.phase.kind in ("gradient", "update"):
            return BOLD if column else PLAIN
        active = len(view.trace.layers) - 1 if view.phase.layer is None else view.phase.layer
        return (
            BOLD
            if column - 1 == active
            else PLAIN
            if self._lit(view, column) or self._lit(view, column - 1)
            else DIM
        )

    def _lit(self, view: View, layer: int) -> bool:
        """Is the signal, or the error, passing through a layer's weights?"""
        if not view.phase or view.phase.kind in ("gradient", "update"):
            return True
        return view.phase.layer is not None and layer == view.phase.layer + (view.phase.kind == "delta")

    def _edges(self, view: View, layer: int, sources: Sequence[int], units: Sequence[int]) -> SweepCells:
        W, palette = view.trace.layers[layer].W, self.palette
        edges = sorted(((k, j) for k in units for j in sources), key=lambda edge: abs(W.item(edge)))
        lit = [edge for edge in edges if self._lit(view, layer) and self._concerns(view, layer, *edge)]
        cells: SweepCells = {}
        for unit, source in edges[-_MOST_EDGES:] + lit[-_MOST_EDGES:]:  # the lit ones on top
            if weight := W.item(unit, source):
                (x0, y0, room), (x1, y1, _) = self._boxes[layer, source], self._boxes[layer + 1, unit]
                bright = (unit, source) in lit
                style = palette.signed(weight, 1, 4) if bright else DIM
                dashed, thick = (
                    weight < 0 and not palette.fills,
                    bright and abs(weight) >= 4 and x1 - x0 - room > 12,
                )
                for cell, bits in _line(x0 + room + 1, y0, x1 - 2, y1, dashed, thick).items():
                    under, its_style = cells.get(cell, (0, DIM))
                    cells[cell] = bits | (under if (its_style is DIM) != bright else 0), style
        return cells

    def _concerns(self, view: View, layer: int, unit: int, source: int) -> bool:
        """Is an edge part of the selected unit's arithmetic?"""
        if not view.phase:
            return True
        if view.phase.kind == "delta":
            return source == view.place.unit
        return (layer, unit) == view.place[:2]

    def action_move(self, dx: int, dy: int) -> None:
        layout, place = self.view.now.layout, self.view.place
        units = list(layout.units.values())
        layer, unit = units[max(0, min(units.index(place[:2]) + dy, len(units) - 1))]
        self.post_message(Select(self, parameter=layout.nearest(layer, unit, place.column + dx)))

    def point(self, x: int, y: int, twice: bool) -> None:
        for (column, unit), (left, top, room) in self._boxes.items():
            if column and top - 1 <= y <= top and left <= x < left + room:
                parameter = self.view.now.layout.nearest(column - 1, unit, self.view.place.column)
                self.post_message(Select(self, parameter=parameter, edit=twice))
