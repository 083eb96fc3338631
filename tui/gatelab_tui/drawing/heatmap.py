"""A map of values with its axes and its scale."""

from collections.abc import Mapping, Sequence

import numpy as np
from rich.segment import Segment

from gatelab.graph.arrays import Array
from gatelab_tui.drawing.canvas import Line, clipped, span
from gatelab_tui.drawing.palette import DIM, Palette
from gatelab_tui.scale import SHADES, levels


def cells(values: Array, low: float, high: float, palette: Palette) -> list[Line]:
    """A character for every two rows of `values`."""
    rows = levels(values, low, high)
    return [list(map(palette.cell, upper, lower)) for upper, lower in zip(rows[::2], rows[1::2])]


class Frame:
    """Works out how large a map fits in a panel, and then draws it with its labels."""

    def __init__(self, width: int, height: int, corners: Sequence[str], scale: Sequence[str]) -> None:
        self._corners = corners
        self._scale = scale
        self._gutter = max(map(len, corners[2:])) + 1
        self._has_bar = width >= 26
        room = width - self._gutter - (max(map(len, scale)) + 5 if self._has_bar else 1)
        # A character is about twice as high as wide; a little stretching uses the room better.
        self.height = max(1, min(height - 1, room * 2 // 3))
        self.width = max(2, min(room, self.height * 5 // 2))
        self._margin = " " * ((room - self.width) // 2)
        self._above = (height - 1 - self.height) // 2

    def draw(
        self, body: list[Line], marks: Mapping[tuple[int, int], Segment], axis: str, palette: Palette
    ) -> list[Line]:
        left, right, bottom, top = self._corners
        for (x, y), mark in marks.items():
            body[y][x] = mark
        ramp = np.linspace(len(SHADES) - 0.5, 0.5, 2 * self.height)[:, None]
        bar = cells(ramp, 0, len(SHADES), palette)
        last = self.height - 1
        lowest, middle, highest = self._scale
        sides = {last: bottom, 0: top}
        ticks = {last // 2: middle, last: lowest, 0: highest}
        lines: list[Line] = [[]] * self._above
        for y, row in enumerate(body):
            label = span(f"{self._margin}{sides.get(y, ''):>{self._gutter - 1}} ", DIM)
            key = [span("  "), *bar[y] * 2, span(f" {ticks.get(y, '')}", DIM)]
            lines.append([label, *row, *key * self._has_bar])
        between = max(0, self.width - len(left) - len(right))
        axis = clipped(axis, max(0, between - 2)).center(between)
        return [*lines, [span(f"{self._margin}{'':{self._gutter}}{left}{axis}{right}", DIM)]]
