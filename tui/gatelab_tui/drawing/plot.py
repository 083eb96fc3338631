"""A whole plot of a few curves, with its two axes."""

from collections.abc import Sequence
from typing import NamedTuple

from gatelab.graph.arrays import Array, Indices
from gatelab.lab.loss_curve import Curve
from gatelab_tui.drawing.canvas import Line
from gatelab_tui.drawing.curves import Pen, Scale, beside_scale, draw_curve, draw_time_axis, under_scale
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD
from gatelab_tui.drawing.ticks import Ticks

_ROOMY = 12  # lines, from which the numbers go below the time axis and not on it


class Series(NamedTuple):
    x: Indices
    y: Array
    pen: Pen
    marked: int | None = None  # the place of a point to mark


def plot(series: Sequence[Series], end: int, ticks: Ticks, width: int, height: int) -> list[Line]:
    """x runs from 0 to `end`, and y between the ticks. A later series is drawn over an earlier one."""
    if width < 16 or height < 3:
        return []
    scale = Scale(ticks, is_log=False)
    margin = max(len(label) for _, label in scale.labels)
    axis = Page(width - margin - 1, 2 if height >= _ROOMY else 1)
    chart = Page(axis.width, height - axis.height)
    for x, y, pen, _ in series:
        draw_curve(chart, Curve(x, y, y), scale, end, pen)
    for x, y, _, marked in series:
        if marked is not None:
            chart.write(*chart.spot(x[marked] / end, scale.shares(y)[marked]), "o", BOLD)
    draw_time_axis(axis, end)
    return beside_scale(chart, scale, margin) + under_scale(axis, margin)
