"""Each hidden unit's own surface and truth table, so that one sees how the gate is put together."""

import numpy as np

from gatelab.analysis.surface import Plane, predict
from gatelab.analysis.unit_gates import role
from gatelab.text.numerals import fitted
from gatelab_tui.drawing.canvas import Line, left, span
from gatelab_tui.drawing.heatmap import cells
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM
from gatelab_tui.panels.cursor import CursorPanel, more, window
from gatelab_tui.panels.panel import Select


class HiddenUnits(CursorPanel):
    _shown = range(0)
    _card = 1

    def _units(self) -> list[tuple[str, tuple[int, int]]]:
        layout = self.view.now.layout
        return list(layout.units.items())[: -len(layout.blocks[-1].units)]

    def _at(self) -> int:
        places = [place for _, place in self._units()]
        return (
            places.index(self.view.place[:2])
            if self.view.place[:2] in places
            else min(self._shown.start, len(places) - 1)
        )

    def draw(self, width: int, height: int) -> list[Line]:
        view, units = self.view, self._units()
        now = view.now
        if not units:
            self.entitle("Hidden units")
            return [[span("There is no hidden layer.", DIM)]]
        self._card = max(19, min(width // len(units), 2 * height + 14))
        self._shown = window(self._shown.start, self._at(), width // self._card, len(units))
        self.entitle("Hidden units", more(self._shown, len(units), range(0), 0))
        rows = window(view.row - 1, view.row, max(1, height - 2), len(now.table))
        label = max(len(now.table.label(row)) for row in rows)
        map_width = max(2, min(self._card - label - 10, 2 * height - 3))
        map_height = max(1, min(height - 2, (map_width + 1) // 2))
        trace = predict(now, Plane(now.table, row=view.row).grid(map_width, 2 * map_height))
        lines: list[Line] = [[] for _ in range(2 + max(map_height, len(rows)))]
        for name, (layer, unit) in units[self._shown.start : self._shown.stop]:
            Y, mine = trace.layers[layer].Y[unit].reshape(-1, map_width), now.trace.layers[layer]
            reach = float(np.nan_to_num(np.abs(Y)).max()) or 1.0
            picture = cells(Y, *(mine.f.span if mine.f.saturates else (-reach, reach)), self.palette)
            words = [name, *(role(now, layer, unit) or "").split(" ", 2)]
            if len(" ".join(words)) < self._card:
                heading = [" ".join(words), ""]
            else:
                heading = [" ".join(words[:3]), " ".join(words[3:])]
            for y, line in enumerate(lines):
                if y < 2:
                    chosen = y == 0 and (layer, unit) == view.place[:2] and self.has_focus
                    line += [span(left(heading[y], self._card - 1), CURSOR if chosen else BOLD), span(" ")]
                    continue
                line += picture[y - 2] if y - 2 < map_height else [span(" " * map_width)]
                row = rows[y - 2] if y - 2 < len(rows) else None
                text = (
                    ""
                    if row is None
                    else f" {now.table.label(row)}{fitted(mine.Y.item(unit, row), 7, 3, '', 0)}"
                )
                line.append(span(left(text, self._card - map_width)))
        return lines

    def _choose(self, at: int) -> None:
        if units := self._units():
            layer, unit = units[max(0, min(at, len(units) - 1))][1]
            self.post_message(
                Select(self, parameter=self.view.now.layout.nearest(layer, unit, self.view.place.column))
            )

    def action_move(self, dx: int, dy: int) -> None:
        if dy:
            self.post_message(Select(self, row=max(0, min(self.view.row + dy, len(self.view.now.table) - 1))))
        else:
            self._choose(self._at() + dx)

    def point(self, x: int, y: int, twice: bool) -> None:
        self._choose(self._shown.start + x // self._card)
