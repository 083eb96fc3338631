"""What the hidden units have learned: each one's surface and gate, and the code that they make together."""

import numpy as np

from gatelab import Snapshot
from gatelab.analysis.surface import Plane
from gatelab.analysis.unit_gates import role
from gatelab.graph.arrays import Array
from gatelab.text.numerals import Notation
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, aligned, left, nearest, right, span, window
from gatelab_tui.drawing.image import beside, heat_map
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.panels.panel import CursorPanel, ScrollingText

_HEADING = 2  # lines


class HiddenUnits(CursorPanel):
    """A card for each hidden unit: the gate that it acts as, its surface, and its output on each row."""

    LEGEND = {"a map": "one hidden unit's output, over the inputs"}
    _card = 1  # the width of one unit's part

    def _units(self) -> list[tuple[int, int]]:
        """Each hidden unit's layer, and its place in that layer."""
        layout = self.view.now.layout
        return list(layout.units.values())[: -len(layout.blocks[-1].units)]

    def _at(self) -> int:
        units = self._units()
        selected = self.view.place[:2]
        return units.index(selected) if selected in units else min(self.across.start, len(units) - 1)

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        table = view.now.table
        units = self._units()
        if not units:
            self.entitle("Hidden units")
            return [[span("There is no hidden layer.", DIM)]]
        rows = window(view.row - 1, view.row, max(1, height - _HEADING), len(table))
        text_width = max(len(labels.row(table, row)) for row in rows) + max(view.digits, 4) + 6
        self._card = max(text_width + 7, min(width // len(units), 2 * height + text_width))
        self.follow_across(self._at(), width // self._card, len(units))
        self.entitle("Hidden units")

        map_width = max(2, min(self._card - text_width, 2 * height - 3))
        map_height = max(1, min(height - _HEADING, (map_width + 1) // 2))
        trace = view.now.trace_of(Plane(table, row=view.row).grid(map_width, 2 * map_height))
        cards = [
            self._card_of(layer, unit, trace.layers[layer].Y[unit].reshape(-1, map_width), rows)
            for layer, unit in units[self.across.start : self.across.stop]
        ]
        return beside(cards, [self._card] * len(cards))

    def _card_of(self, layer: int, unit: int, surface: Array, rows: range) -> list[Line]:
        now = self.view.now
        trace, at = now.trace_at(rows)
        mine = trace.layers[layer]
        reach = float(np.nan_to_num(np.abs(surface)).max()) or 1.0
        picture = heat_map(surface, *(mine.f.span if mine.f.saturates else (-reach, reach)), self.palette)
        write = Notation.of(mine.Y[unit, at], self.view.digits, scale=1, signed=False)
        outputs = [
            [span(f" {labels.row(now.table, row)}"), span(write(Y))] for row, Y in zip(rows, mine.Y[unit, at])
        ]

        words = [now.layout.blocks[layer].units[unit], *(role(now, layer, unit) or "").split(" ", 2)]
        first = len(words) if len(" ".join(words)) < self._card else 3
        heading = [" ".join(words[:first]), " ".join([*words[first:], write.factor]).strip()]
        is_chosen = (layer, unit) == self.view.place[:2] and self.has_focus
        return [
            [span(left(heading[0], self._card - 1), CURSOR if is_chosen else BOLD)],
            [span(left(heading[1], self._card - 1), BOLD)],
            *beside([picture, aligned(outputs, ">>", self._card)], [surface.shape[1], self._card]),
        ]

    def _choose(self, at: int) -> None:
        if units := self._units():
            layer, unit = units[nearest(at, len(units))]
            self.select_weight(layer, unit)

    def action_move(self, dx: int, dy: int) -> None:
        if dy:
            self.select(row=max(0, self.view.row + dy))
        else:
            self._choose(self._at() + dx)

    def point(self, x: int, y: int, twice: bool) -> None:
        self._choose(self.across.start + x // self._card)


def has_code(now: Snapshot) -> bool:
    """Is each of a few rows a class of its own, as in an encoder, with too many hidden units to be axes?"""
    hidden = now.layout.blocks[:-1]
    return (
        now.model.is_stack
        and bool(hidden)
        and 2 < len(hidden[-1].units) <= 8
        and 3 < len(now.table.class_names) == len(now.table)
    )


class HiddenCode(ScrollingText):
    """The hidden units' outputs on each row. One that is past the middle of its range is lit."""

    LEGEND = {"a line": "one row, and the hidden units' outputs for it"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        now = self.view.now
        layer = now.trace.layers[-2]
        units = now.layout.blocks[-2].units
        names = [labels.row(now.table, row) for row in range(len(now.table))]
        label = max(map(len, names))
        column = max(2, min((width - label) // len(units) - 1, 12))
        write = Notation.of(layer.Y, self.view.digits, scale=1, signed=False)
        lit = np.mean(layer.f.span or (0, 0)) < layer.Y
        ink = self.palette.side(True) + CURSOR
        has_numbers = write.width <= column
        lines = [[span(right("row", label) + "".join(" " + unit.center(column) for unit in units), DIM)]]
        for row, name in enumerate(names):
            line = [span(right(name, label), BOLD)]
            for Y, is_lit in zip(layer.Y[:, row].tolist(), lit[:, row]):
                text = write(Y) if has_numbers else "1" if is_lit else "0"
                line += [span(" "), span(text.center(column), ink if is_lit else PLAIN)]
            lines += [line, []] if self.size.height >= 2 * len(names) else [line]
        return f"The hidden code {write.factor * has_numbers}".strip(), lines
