"""Line plots. plotext has one global figure, so this is the only place that draws with it."""

import re
from collections.abc import Sequence
from functools import lru_cache
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
import plotext
from rich.segment import Segment
from rich.style import Style

from gatelab.graph.arrays import Array
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import DIM, Palette

Ticks = tuple[tuple[float, str], ...]


class Series(NamedTuple):
    x: Array
    y: Array
    style: Style
    marker: str = "braille"


class PlotPen(NamedTuple):
    """How one of two lines is drawn. Without colour, the second takes other marks to stand apart."""

    style: Style
    marker: str

    @classmethod
    def of(cls, palette: Palette, first: bool) -> "PlotPen":
        return cls(palette.side(first), "braille" if first or palette.fills else "dot")

    def key(self, name: str) -> Segment:
        return span(f"{'••' if self.marker == 'dot' else '⠒⠒'} {name} ", self.style)


def round_up(value: float) -> int:
    """The next round number. An axis that ends on one holds still from frame to frame."""
    unit = 10 ** floor(log10(max(value, 10)))
    return next(int(unit * step) for step in (1, 2, 3, 4, 6, 8, 10) if unit * step >= value)


def count_ticks(end: int) -> Ticks:
    def label(count: int) -> str:
        size, suffix = (
            (1e9, "G") if end >= 1e9 else (1e6, "M") if end >= 1e6 else (1e3, "k") if end >= 1e4 else (1, "")
        )
        return f"{count / size:g}{suffix}" if count else "0"

    return tuple((count, label(count)) for count in (0, end // 2, end))


def power_ticks(exponents: Array, rows: int) -> Ticks:
    """Whole powers of ten around `exponents`, on an axis of exponents, as many as have room."""
    finite = exponents[np.isfinite(exponents)]
    low, high = (floor(finite.min()), ceil(finite.max())) if finite.size else (-1, 0)
    low = min(low, high - 1)
    least = (high - low) / max(2, rows // 3)
    step = next(step for unit in range(99) for size in (1, 2, 5) if (step := size * 10**unit) >= least)
    powers = list(range(ceil(low / step) * step, high + 1, step))
    powers = powers if len(powers) > 1 else [low, high]
    labels = {power: f"{10.0**power:g}" if -3 <= power <= 3 else f"1e{power}" for power in powers}
    return tuple(sorted(({low: "", high: ""} | labels).items()))


def plot(series: Sequence[Series], width: int, height: int, x_ticks: Ticks, y_ticks: Ticks) -> list[Line]:
    """The ticks' ends are the axes' ends. Points are clipped to them, and snapped so that few are drawn."""
    if width < 16 or height < 4:
        return []
    snapped = []
    for x, y, style, marker in series:
        known = ~np.isnan(y)
        points = zip(_snapped(x[known], x_ticks, 2 * width), _snapped(y[known], y_ticks, 4 * height))
        snapped.append((tuple(dict.fromkeys(points)), style, marker))
    return _drawn(tuple(snapped), width, height, x_ticks, y_ticks)


def _snapped(values: Array, ticks: Ticks, steps: int) -> list[float]:
    low, high = ticks[0][0], ticks[-1][0]
    result: list[float] = (
        low + np.rint(np.clip((values - low) / (high - low), 0, 1) * steps) / steps * (high - low)
    ).tolist()
    return result


@lru_cache(maxsize=4)
def _drawn(
    series: tuple[tuple[tuple[tuple[float, float], ...], Style, str], ...],
    width: int,
    height: int,
    x_ticks: Ticks,
    y_ticks: Ticks,
) -> list[Line]:
    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, height)
    plotext.theme("clear")
    plotext.xaxes(True, False)
    plotext.yaxes(True, False)
    for number, (points, _, marker) in enumerate(series):
        if points:
            plotext.plot(*zip(*points), marker=marker, color=100 + number)
    for ticks, limit, mark in (
        (x_ticks, plotext.xlim, plotext.xticks),
        (y_ticks, plotext.ylim, plotext.yticks),
    ):
        limit(ticks[0][0], ticks[-1][0])
        mark(*zip(*(tick for tick in ticks if tick[1])))
    styles = {f"38;5;{100 + number}": style for number, (_, style, _) in enumerate(series)}
    lines = []
    for text in plotext.build().splitlines():
        parts = ["", *re.split(r"\x1b\[([\d;]*)m", text)]
        lines.append([span(run, styles.get(code, DIM)) for code, run in zip(parts[::2], parts[1::2]) if run])
    return lines
