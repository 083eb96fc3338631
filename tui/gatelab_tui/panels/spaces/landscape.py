"""The loss over two parameters, with the path that training has taken."""

from math import isqrt

import numpy as np
from rich.style import Style

from gatelab import Snapshot
from gatelab.analysis.landscape import Landscape, landscape
from gatelab.graph.arrays import Array, quietly
from gatelab.text.numerals import MINUS, short
from gatelab_tui import labels
from gatelab_tui.drawing.axes import bottom_labels, left_labels, with_axes
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.image import heat_map
from gatelab_tui.drawing.palette import Palette
from gatelab_tui.panels.panel import Panel

_WORK = 500_000  # activities that a frame can afford
_MARK = Style(color="bright_white", bgcolor="black", bold=True)  # stands out anywhere on a map
_FEWEST = 100  # points that a picture needs


class LandscapeMap(Panel):
    """The loss as a map. The selected parameter runs across, and the pinned one up."""

    LEGEND = {
        "shading": "the loss over two weights, with the rest held still",
        "o · @": "where training began, its path, and where it is now",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        now = self.view.now
        across = self.view.parameter
        up = self.view.pinned
        if up is None or up == across or up >= now.layout.size:
            up = (across + 1) % now.layout.size
        rows, side = _affordable(now)
        found = landscape(now, across, up, min(side, width), min(side, 2 * height), rows)

        with quietly():
            heights = np.log10(np.nan_to_num(found.losses, nan=np.inf).clip(1e-300, 1e300))
        low = heights.min()
        high = heights.max()
        scale = _labels_apart(10 ** np.linspace(low, high, 3))
        left_end, right_end, bottom, top = (
            short(end, 3).replace("-", MINUS) for end in (*found.across[[0, -1]], *found.up[[-1, 0]])
        )
        gutter = max(len(bottom), len(top))
        has_scale = width >= 26
        room = width - gutter - (max(map(len, scale)) + 6 if has_scale else 2)
        # A character is about twice as high as wide; a little stretching uses the room better.
        lines = max(1, min(height - 1, room * 2 // 3))
        columns = max(2, min(room, lines * 5 // 2))
        body = heat_map(_stretched(heights, columns, 2 * lines), low, high, self.palette)
        _draw_path(body, found, self.palette)

        sides = left_labels([(0, bottom), (1, top)], "", gutter, lines)
        ramp = heat_map(np.linspace(1, 0, 2 * lines)[:, None], 0, 1, self.palette)
        losses = left_labels(list(zip((0, 0.5, 1), scale)), "", max(map(len, scale)), lines)
        keys = [[span("  "), *colour * 2, span(" "), *loss] * has_scale for colour, loss in zip(ramp, losses)]
        foot = bottom_labels([(0, left_end), (1, right_end)], labels.weight(now, across), columns)
        sample = f"{rows} of the rows" if rows < len(now.table) else "o start  @ now"
        self.entitle(f"Loss by {labels.weight(now, across)}, {labels.weight(now, up)}", sample)
        above: list[Line] = [[]] * ((height - 1 - lines) // 2)
        return above + with_axes(
            [line + key for line, key in zip(body, keys)], sides, foot, (room - columns) // 2
        )


def _affordable(now: Snapshot) -> tuple[int, int]:
    """How many of the rows to use, and at how many points along each side."""
    per_row = now.setup.activity // len(now.table)
    rows = min(len(now.table), max(1, _WORK // (_FEWEST * per_row)))
    return rows, isqrt(max(_FEWEST // 4, _WORK // (rows * per_row + now.layout.size)))


def _labels_apart(losses: Array) -> list[str]:
    """Labels for the scale, with more digits where a nearly flat landscape needs them to differ."""
    for digits in (2, 3, 4):
        labels = [short(loss, digits).ljust(6) for loss in losses.tolist()]
        if len(set(labels)) == len(labels):
            break
    return labels


def _draw_path(body: list[Line], found: Landscape, palette: Palette) -> None:
    xs = np.interp(found.path[:, 0], found.across[[0, -1]], [0, len(body[0]) - 1]).round().astype(int)
    ys = np.interp(found.path[:, 1], found.up[[-1, 0]], [len(body) - 1, 0]).round().astype(int)
    for x, y in set(zip(xs.tolist(), ys.tolist())):
        body[y][x] = palette.over(body[y][x], "·")
    body[ys[0]][xs[0]] = span("o", _MARK)
    body[ys[-1]][xs[-1]] = span("@", _MARK)


def _stretched(values: Array, width: int, height: int) -> Array:
    for size in (width, height):
        wanted = np.linspace(0, 1, size)
        known = np.linspace(0, 1, values.shape[1])
        values = np.array([np.interp(wanted, known, row) for row in values]).T
    return values
