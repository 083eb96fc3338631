"""Curves over a run's epochs: as a chart with a scale, as one line of bars, and the time axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.loss_curve import Curve
from gatelab.text.sparkline import sparkline
from gatelab_tui.drawing.axes import left_labels
from gatelab_tui.drawing.braille import scatter, stroke
from gatelab_tui.drawing.canvas import Line, clipped, span
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import DIM, PLAIN, Palette
from gatelab_tui.drawing.ticks import Ticks, count_ticks, power_ticks, round_ticks

_LARGEST = 1e300  # a scale's ends must leave room to round them outwards


class Pen(NamedTuple):
    style: Style
    dashed: bool = False
    takes_turns: bool = False  # with a curve that it would otherwise hide

    @classmethod
    def of_side(cls, palette: Palette, first: bool) -> "Pen":
        """For one of two curves. Without colour, the second is dashed to stand apart."""
        return cls(palette.side(first), dashed=not (first or palette.fills), takes_turns=not first)

    @property
    def sample(self) -> str:
        return "⠂⠂" if self.dashed else "⠒⠒"


class Scale(NamedTuple):
    """Its first and last ticks are its ends. They are round numbers, so it holds still as the run goes on."""

    ticks: Ticks
    is_log: bool

    @classmethod
    def of(cls, curves: Sequence[Curve], height: int, is_log: bool) -> "Scale":
        values = np.concatenate([ends for curve in curves for ends in (curve.low, curve.high)])
        if is_log:
            with quietly():
                return cls(power_ticks(np.log10(values), height), True)
        values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
        return cls(round_ticks(values.min(), values.max()) if values.size else round_ticks(0, 1), False)

    def shares(self, values: Array) -> Array:
        low = self.ticks[0][0]
        high = self.ticks[-1][0]
        with quietly():
            shares: Array = ((np.log10(values) if self.is_log else values) - low) / (high - low)
        return shares.clip(0, 1)

    @property
    def labels(self) -> list[tuple[float, str]]:
        """Each after its share of the scale."""
        low = self.ticks[0][0]
        high = self.ticks[-1][0]
        return [((tick - low) / (high - low), label) for tick, label in self.ticks if label]


def draw_curve(sheet: Page, curve: Curve, scale: Scale, end: int, pen: Pen) -> None:
    """Both ends of each stretch are drawn, so that a value that swings shows as a band."""
    if not len(curve.epochs):
        return
    last = curve.where(curve.epochs == curve.epochs[-1])
    columns = curve.epochs * 2 * sheet.width // (end + 1)
    thin = curve.merged(np.flatnonzero(np.diff(columns, prepend=-1)))
    epochs = np.append(np.repeat(thin.epochs, 2), last.epochs)
    falls = np.append(thin.high[1:], last.high) <= thin.high
    ends = np.where(falls, [thin.high, thin.low], [thin.low, thin.high])  # in the order that it passes them
    heights = scale.shares(np.append(ends.T, last.low))
    places = np.column_stack([epochs / end, heights]).clip(1e-6, 1 - 1e-6)
    segments = np.stack([places[:-1], places[1:]], axis=1)
    segments = segments[~np.isnan(segments).any(axis=(1, 2))]
    bits = stroke(segments, sheet.width, sheet.height, dashed=pen.dashed)
    dots = places[-1:] if pen.dashed else places
    bits |= scatter(dots[~np.isnan(dots[:, 1])], sheet.width, sheet.height)
    if pen.takes_turns:
        bits[:, 1::2] *= sheet.dots[:, 1::2] == 0
    sheet.trace(bits, pen.style, merge=False)


def beside_scale(page: Page, scale: Scale, margin: int, corner: str = "│") -> list[Line]:
    """A chart's lines, after its scale's labels in `margin` characters and an upright rule."""
    labels = left_labels(scale.labels, "", margin, page.height)
    edges = [corner, *"│" * (page.height - 1)]
    return [[*label, span(edge, DIM), *line] for label, edge, line in zip(labels, edges, page.lines())]


def under_scale(page: Page, margin: int) -> list[Line]:
    """A time axis's one or two lines, meeting that rule."""
    corners = [" " * margin + "╰", " " * (margin + 1)]
    return [[span(corner, DIM), *line] for corner, line in zip(corners, page.lines())]


def write_key(sheet: Page, parts: Line) -> None:
    """Each part at the right edge, on the first line where no curve is, or else at the left edge."""
    for part in parts:
        text = clipped(part.text, sheet.width)
        length = cell_len(text)
        spots = [(column, line) for column in (sheet.width - length, 0) for line in range(sheet.height)]
        free = [spot for spot in spots if sheet.is_free(*spot, length)]
        free = free or [spot for spot in spots if sheet.is_free(*spot, length, of_lines=False)]
        if free:
            sheet.write(*free[0], text, part.style or PLAIN)


def bars(curve: Curve, end: int, width: int, from_zero: bool) -> str:
    """A bar for each equal part of the epochs up to `end`. Each shows its peak, so no spike is lost."""
    with quietly():
        heights = np.interp(np.linspace(0, end, width), curve.epochs, curve.high)
    columns = curve.epochs * width // (end + 1)
    firsts = np.flatnonzero(np.diff(columns, prepend=-1))
    heights[columns[firsts]] = curve.merged(firsts).high
    heights = heights[: columns[-1] + 1]
    least = 0 if from_zero else np.fmin.reduce(curve.low)  # which may lie below every peak
    return sparkline([*heights, least])[:-1]


def column_of(epoch: int, end: int, width: int) -> int:
    return min(epoch * width // end, width - 1)


def draw_time_axis(sheet: Page, end: int) -> None:
    """A rule on the first line, after any marks. Its numbers go below it, or on it where no mark is."""
    line = sheet.height - 1
    for epoch, label in count_ticks(end):
        column = max(
            0, min(column_of(int(epoch), end, sheet.width) - len(label) // 2, sheet.width - len(label))
        )
        if sheet.is_free(column, line, len(label)):
            sheet.write(column, line, label, DIM)
    for column in np.flatnonzero(~sheet.written[0]).tolist():
        sheet.write(column, 0, "─", DIM)
