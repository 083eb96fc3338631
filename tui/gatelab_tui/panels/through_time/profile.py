"""How much of the gradient is left at each time, as a plot."""

from collections.abc import Callable

import numpy as np

from gatelab.analysis.through_time.wide import Wide
from gatelab.graph.arrays import Array
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.curves import Pen
from gatelab_tui.drawing.plot import Series, plot
from gatelab_tui.drawing.ticks import power_ticks
from gatelab_tui.panels.panel import Framed
from gatelab_tui.panels.through_time.base import Source, TimeView, wide_numeral


class _LeftPlot(Framed):
    """Time runs to the right, as in the chain, so the gradient travels to the left."""

    def _drawn(self, curves: dict[str, Wide], time: int, note: str, width: int, height: int) -> list[Line]:
        """Two curves by their names. The first has the mark at the selected time."""
        T = max(map(len, curves.values())) - 1
        key = []
        series: list[Series] = []
        for name, sizes in curves.items():
            is_first = not series
            pen = Pen.of_side(self.palette, is_first)
            marked = min(time, len(sizes) - 1) if is_first else None
            series.append(Series(np.arange(len(sizes)), _drawable(sizes.logs), pen, marked))
            key.append(span(f"{pen.sample} {name} ", pen.style))
        ticks = power_ticks(np.concatenate([curve.y for curve in series]), height)
        self.entitle("Gradient left", "log scale, by time")
        return [[*key, span(note)], *plot(series, T, ticks, width - 1, height - 1)]


class Profile(_LeftPlot):
    """Beside what a plain cell would leave, or for a plain cell beside the linear prediction."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def draw(self, width: int, height: int) -> list[Line]:
        chain, time, _, _ = self._source()
        if chain.cell.gated:
            curves = {
                chain.cell.name.upper(): chain.left,
                "plain: the same, without gates": chain.ungated.left,
            }
            return self._drawn(curves, time, "", width, height)
        names = ("spectral radius", "largest σ") if width > 56 else ("ρ", "σ max")
        note = f" {names[0]} {chain.radius.text(3)}  {names[1]} {chain.singular.text(3)}"
        return self._drawn({"true": chain.left, "linear": chain.predicted}, time, note, width, height)


class RaceProfile(_LeftPlot):
    def __init__(self, source: Callable[[int], TimeView]) -> None:
        super().__init__()
        self._source = source

    def draw(self, width: int, height: int) -> list[Line]:
        """B comes first, so that the sides have the colours of their losses."""
        curves = {}
        for side in (1, 0):
            chain, time, _, digits = self._source(side)
            curves[f"{'AB'[side]} {wide_numeral(chain.left[0], digits)}"] = chain.left
        lines = self._drawn(curves, time, "", width, height)
        lines[0][:2] = reversed(lines[0][:2])
        return lines


def _drawable(logs: Array) -> Array:
    return np.where(logs < -1e9, -np.inf, np.minimum(logs, 1e9))
