"""Charts with axes, drawn by plotext. No other module calls it.

plotext has one global figure, and fails on a number that is not finite or lies far outside its axes. So it
is only ever given shares of an axis, from 0 to 1, and labels that are already text.
"""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
import plotext
from numpy.typing import ArrayLike
from rich.style import Style

from gatelab.graph.arrays import Array, Indices, quietly
from gatelab.lab.timeline.loss_curve import Curve
from gatelab.text.sparkline import sparkline
from gatelab_tui.drawing.axes import Ticks, count_ticks, power_ticks, round_ticks
from gatelab_tui.drawing.page import BLANK, LEFT_DOTS, Page
from gatelab_tui.drawing.palette import BOLD, DIM, Palette

AXIS_HEIGHT = 2  # lines for the x axis: its rule, and its numbers
LEAST_HEIGHT = 4  # lines above that axis, and
LEAST_WIDTH = 10  # characters beside the y axis, in which a curve shows its shape
_MOST_DOTS = 4000  # along one line, which plotext draws in about 10 ms

# plotext's colour n stands for the nth pen. This finds each word of its output, and each change of colour.
_PIECE = re.compile(r"\x1b\[(?:38;5;(\d+)|0)m|([^ \x1b]+)|( +)")


class Pen(NamedTuple):
    style: Style
    dotted: bool = False

    @classmethod
    def of_side(cls, palette: Palette, first: bool) -> "Pen":
        """The pen for one of two curves. Without colour, the second is dotted."""
        return cls(palette.side(first), dotted=not (first or palette.fills))

    @property
    def sample(self) -> str:
        return self.drawn("⠒⠒")

    def drawn(self, text: str) -> str:
        """Braille as this pen draws it. A dotted line keeps one of the two columns of each character."""
        if not self.dotted:
            return text
        return "".join(
            chr(BLANK + (ord(dots) & LEFT_DOTS)) if ord(dots) & LEFT_DOTS else dots for dots in text
        )


class Series(NamedTuple):
    x: Array | Indices
    y: Array  # NaN leaves a gap, and a value beyond the axis is drawn at its end
    pen: Pen
    marked: int | None = None  # the index of a point to mark with an o


def chart(
    series: Sequence[Series], end: int, ticks: Ticks, page: Page, margin: int = 0, x_axis: bool = True
) -> None:
    """Fill a page with a chart, unless it is too small. A later series is drawn over an earlier one.

    x runs from 0 to `end`, and y from the first tick to the last. Their labels are at least `margin` wide.
    """
    margin = max(margin, *(len(label) for _, label in ticks))
    width = page.width - margin - 1
    height = page.height - AXIS_HEIGHT * x_axis
    if width < LEAST_WIDTH or height < LEAST_HEIGHT:
        return

    def across(x: ArrayLike, places: int) -> Array:
        return _shares(x, 0, end, places)

    def up(y: ArrayLike, places: int) -> Array:
        return _shares(y, ticks[0][0], ticks[-1][0], places)

    plotext.clear_figure()
    plotext.theme("clear")
    plotext.limit_size(False, False)
    plotext.plot_size(page.width, page.height)
    plotext.xaxes(x_axis, False)
    plotext.yaxes(True, False)
    plotext.xlim(0, 1)
    plotext.ylim(0, 1)
    x_labels = {float(across(x, width)): label for x, label in count_ticks(end) if x_axis}
    y_labels = {float(up(y, height)): label.rjust(margin) for y, label in ticks if label}
    plotext.xticks(list(x_labels), list(x_labels.values()))
    plotext.yticks(list(y_labels), list(y_labels.values()))
    plotext.scatter([0], [0], marker=" ")  # with no points at all, it would leave out the ticks

    pens = list(dict.fromkeys([*(one.pen for one in series), Pen(BOLD)]))
    for x, y, pen, _ in series:
        for xs, ys in _unbroken(across(x, 2 * width), up(y, 4 * height)):  # a character has 2 × 4 dots
            kept = _affordable(ys * 4 * height)
            plotext.plot(xs[kept].tolist(), ys[kept].tolist(), marker="braille", color=pens.index(pen))
    for x, y, _, marked in series:
        if marked is not None:
            for xs, ys in _unbroken(across(x[[marked]], width), up(y[[marked]], height)):
                plotext.scatter(xs.tolist(), ys.tolist(), marker="o", color=pens.index(Pen(BOLD)))
    _copy(plotext.build(), pens, page)


def _shares(values: ArrayLike, low: float, high: float, places: int) -> Array:
    """How far along an axis each value lies, moved onto the one of so many places that holds it."""
    with quietly():
        place = np.floor((np.asarray(values, float) - low) / (high - low) * places)
    return np.asarray(place.clip(0, places - 1) / (places - 1))


def _unbroken(x: Array, y: Array) -> Iterator[tuple[Array, Array]]:
    """The parts of a line between its NaNs, less the points inside a level part, which only cost time."""
    is_needed = np.ones(len(y), bool)
    is_needed[1:-1] = (y[:-2] != y[1:-1]) | (y[1:-1] != y[2:])
    points = np.column_stack([x, y])[is_needed]
    for part in np.split(points, np.flatnonzero(np.isnan(points).any(axis=1))):
        known = part[~np.isnan(part).any(axis=1)]
        if len(known):
            yield known[:, 0], known[:, 1]


def _affordable(heights: Array) -> list[int]:
    """Which points to draw. Of a line that swings up and down too far, the extremes of each few are kept."""
    dots = np.abs(np.diff(heights)).sum()
    if dots <= _MOST_DOTS:
        return list(range(len(heights)))
    size = 2 * ceil(dots / _MOST_DOTS)
    kept = {0, len(heights) - 1}
    for first in range(0, len(heights), size):
        few = heights[first : first + size]
        kept |= {first + int(few.argmin()), first + int(few.argmax())}
    return sorted(kept)


def _copy(built: str, pens: list[Pen], page: Page) -> None:
    """Put plotext's text on a page, in the app's own styles."""
    for line, text in enumerate(built.splitlines()):
        column = 0
        pen = Pen(DIM)
        for colour, word, gap in _PIECE.findall(text):
            if word:
                page.write(column, line, pen.drawn(word), pen.style)
            elif not gap:
                pen = pens[int(colour)] if colour else Pen(DIM)
            column += len(word + gap)


_LARGEST = 1e300  # a scale's ends must leave room to round them outwards


class Scale(NamedTuple):
    """A chart's y axis. Its ends are round numbers, so it holds still as the run goes on."""

    ticks: Ticks
    is_log: bool

    @classmethod
    def of(cls, curves: Sequence[Curve], height: int, is_log: bool) -> "Scale":
        values = np.concatenate([ends for curve in curves for ends in (curve.low, curve.high)])
        if is_log:
            return cls(power_ticks(_logs(values), height), True)
        values = values[np.isfinite(values)].clip(-_LARGEST, _LARGEST)
        return cls(round_ticks(values.min(), values.max()) if values.size else round_ticks(0, 1), False)

    def series(self, curve: Curve, end: int, width: int, pen: Pen) -> Series:
        """A curve's highest and lowest value in each column of dots, so that a swing shows as a band."""
        if not len(curve.epochs):
            return Series(curve.epochs, curve.low, pen)
        last = curve.where(curve.epochs == curve.epochs[-1])
        columns = curve.epochs * 2 * width // end
        thin = curve.merged(np.flatnonzero(np.diff(columns, prepend=-1)))
        epochs = np.append(np.repeat(thin.epochs, 2), last.epochs)
        falls = np.append(thin.high[1:], last.high) <= thin.high
        # A column's two extremes go in the order in which the curve passes them.
        ends = np.where(falls, [thin.high, thin.low], [thin.low, thin.high])
        values = np.append(ends.T, last.low)
        return Series(epochs, _logs(values) if self.is_log else values, pen)


def _logs(values: Array) -> Array:
    with quietly():
        return np.log10(values)


def bars(curve: Curve, end: int, width: int, spanning: Sequence[float] = ()) -> str:
    """A bar for each equal part of the epochs up to `end`. Each shows its peak, so no spike is lost.

    Their scale takes in the whole curve, and any values in `spanning`.
    """
    with quietly():
        heights = np.interp(np.linspace(0, end, width), curve.epochs, curve.high)
    columns = curve.epochs * width // (end + 1)
    firsts = np.flatnonzero(np.diff(columns, prepend=-1))
    heights[columns[firsts]] = curve.merged(firsts).high
    heights = heights[: columns[-1] + 1]
    return sparkline([*heights, np.fmin.reduce(curve.low), *spanning])[: len(heights)]
