"""The loss: its value, a sparkline, and a log-scale curve where there is room."""

import numpy as np

from gatelab.graph.arrays import quietly
from gatelab.lab.loss_curve import Curve
from gatelab.text.numerals import fitted
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import BOLD
from gatelab_tui.drawing.plot import PlotPen, Series, count_ticks, plot, power_ticks, round_up
from gatelab_tui.panels.panel import Panel

_BARS = " ▁▂▃▄▅▆▇█"


def sparkline(curve: Curve, width: int, height: int) -> list[str]:
    """Bars up from 0. Each shows the worst loss in its stretch, so that no spike is lost."""
    highs = np.nan_to_num(curve.thinned(width).high)
    eighths = np.maximum(1, np.rint(highs / (highs.max() or 1) * 8 * height)).astype(int)
    return ["".join(_BARS[n] for n in np.clip(eighths - 8 * row, 0, 8)) for row in reversed(range(height))]


def log_series(curve: Curve, points: int, pen: PlotPen) -> Series:
    """Both ends of each stretch are drawn, so that a loss that swings shows as a band."""
    thin = curve.thinned(points)
    with quietly():
        exponents = np.log10(np.column_stack([thin.high, thin.low]).ravel())
    return Series(np.repeat(thin.epochs, 2).astype(float), exponents, *pen)


def loss_plot(series: list[Series], epoch: int, width: int, height: int) -> list[Line]:
    y_ticks = power_ticks(np.concatenate([one.y for one in series]), height)
    return plot(series, width, height, count_ticks(round_up(epoch)), y_ticks)


class LossCurve(Panel):
    def draw(self, width: int, height: int) -> list[Line]:
        now, colour = self.view.now, self.palette.positive[0]
        second = PlotPen.of(self.palette, False)
        head = [span(fitted(now.loss, 9, 7, sign="") + " ", BOLD)]
        if now.tested:
            score = labels.unseen(now)
            head.append(second.key(score) if height >= 7 else span(score + " ", second.style))
        bare, roomy = self.has_class("bare"), height >= 7
        if bare and height == 1:
            head.insert(0, span("Loss "))
        indent = sum(len(part.text) for part in head)
        bars = sparkline(now.curve, max(1, width - 1 - indent), 1 if roomy else height)
        lines = [[span(("Loss" * bare).ljust(indent)), span(row, colour)] for row in bars]
        lines[-1][:1] = head
        if not bare:
            self.entitle("Loss", "log scale, by epochs" * roomy)
        if roomy:
            series = [log_series(now.curve, width, PlotPen.of(self.palette, True))]
            if now.tested:
                series.insert(0, log_series(now.test_curve, width, second))
            lines += loss_plot(series, now.epoch, width - 1, height - 1)
        return lines
