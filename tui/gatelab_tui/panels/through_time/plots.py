"""A sequence in pictures: one unit's gates and state, and how much of the gradient gets back."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gatelab.analysis.pictures.text import reach
from gatelab.analysis.through_time.sentences import GATE_NAMES, step_back
from gatelab.analysis.through_time.unrolled import unrolled
from gatelab.analysis.through_time.wide import Wide
from gatelab.graph.arrays import Array, quietly
from gatelab.text.numerals import Notation, short
from gatelab_tui.drawing.axes import power_ticks
from gatelab_tui.drawing.canvas import Line, clipped, length, span, upright_bars
from gatelab_tui.drawing.chart import AXIS_HEIGHT, LEAST_HEIGHT, Pen, Series, chart
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.panels.panel import Panel
from gatelab_tui.panels.text.attention import SequencePanel
from gatelab_tui.panels.through_time.steps import Timed, TimeSteps, TimeView, wide_numeral

_LABEL = 12
_SENTENCE = 74  # a narrower panel leaves out the sentence about the selected step
_TALLEST = 3  # lines for one strip
_GRADIENT = 5  # the rank of the gradient's strips, which share a scale and so a height


class _Strip(NamedTuple):
    label: str
    heights: Array  # from 0 to 1, for each step
    signs: Array
    number: str  # at the selected time
    rank: int  # where there is no room for all, the lowest ranks are shown


class Strips(Timed):
    """A line of bars for each gate and state: from shut to open, or over the state's own range."""

    LEGEND = {"▁▄▇": "a gate or state of one unit, at each time", "▲": "the selected time"}
    _steps = np.zeros(1, int)  # the first step under each column

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.timed
        chain = view.chain
        strips = _strips(view)
        sentence = step_back(chain, view.time, min(view.digits, 3))
        is_said = any(isinstance(panel, TimeSteps) for panel in self.area.placed)
        below = [[span(clipped(sentence, width - 1))]] if width >= _SENTENCE and not is_said else []
        room = max(1, height - 1 - len(below))
        wanted = sorted(range(len(strips)), key=lambda n: strips[n].rank)[:room]
        each, spare = divmod(room, len(wanted))
        heights = {
            n: min(each + (place < spare and strips[n].rank < _GRADIENT), _TALLEST)
            for place, n in enumerate(wanted)
        }
        columns = max(1, width - _LABEL - max(view.digits, 4) - 7)
        if columns >= 2 * chain.T:
            columns -= columns % chain.T  # every step gets the same width
        self._steps = np.arange(columns) * chain.T // columns

        what = "Gates and state" if chain.cell.gated else "State"
        unit = f" of unit {view.place.unit + 1}" * (chain.units > 1)
        self.entitle(f"{what}{unit}")
        lines = [line for n in sorted(wanted) for line in self._bars(strips[n], heights[n])]
        return [*lines, self._axis(view), *below]

    def _by_column(self, values: Array) -> Array:
        """A value for each column: the mean, where several steps share one."""
        counts = np.maximum(np.diff(self._steps, append=len(values)), 1)
        return np.asarray(np.add.reduceat(values, self._steps) / counts)

    def _bars(self, strip: _Strip, tall: int) -> list[Line]:
        is_positive = self._by_column(strip.signs) >= 0
        turns = (np.flatnonzero(np.diff(is_positive)) + 1).tolist()
        runs = list(pairwise([0, *turns, len(is_positive)]))  # each of one colour
        lines = [
            [span(" " * _LABEL), *(span(text[a:b], self.palette.side(bool(is_positive[a]))) for a, b in runs)]
            for text in upright_bars(self._by_column(strip.heights), tall, least=1)
        ]
        lines[-1][0] = span(strip.label.ljust(_LABEL), PLAIN if strip.rank else BOLD)
        lines[-1].append(span(" " + strip.number))
        return lines

    def _axis(self, view: TimeView) -> Line:
        """The first and the last time, and a mark under the selected one."""
        columns = len(self._steps)
        T = view.chain.T
        at = min(int((max(view.time, 1) - 0.5) * columns / T), columns - 1)
        last = str(T) if at < columns - len(str(T)) else ""
        ruler = "1".ljust(columns - len(last), "·") + last
        mark = span("▲" if view.time else "◀", CURSOR)
        parts = [span("time".ljust(_LABEL) + ruler[:at], DIM), mark, span(ruler[at + 1 :], DIM)]
        return [*parts, span(f"  {view.time}", BOLD)]

    def point(self, x: int, y: int, twice: bool) -> None:
        self.go(int(self._steps[min(x - _LABEL, len(self._steps) - 1)]) + 1 if x >= _LABEL else 0)


def _strips(view: TimeView) -> list[_Strip]:
    chain = view.chain
    cell = chain.cell
    unit = view.place.unit
    write = Notation.of([], view.digits, scale=1)

    def strip(label: str, values: Array, rank: int, is_signed: bool = True) -> _Strip:
        values = np.nan_to_num(values).clip(-1e300, 1e300)
        low = min(values.min(), 0)
        heights = (values - low) / (max(values.max(), 0) - low or 1) if is_signed else values
        number = write(values[view.time - 1]) if view.time else ""
        return _Strip(label, heights, np.sign(values), number, rank)

    inputs = chain.x.reshape(chain.T, -1).T
    strips = [strip(name, x, rank=3) for name, x in zip(chain.model.inputs, inputs)]
    for letter, values in chain.gates.items():
        is_candidate = letter == cell.candidate
        rank = 0 if letter == cell.keeps else 4 if is_candidate else 2
        strips.append(strip(f"{letter} {GATE_NAMES[letter]}", values[:, unit], rank, is_signed=is_candidate))
    for name, state in reversed(chain.states.items()):
        label, rank = (f"{name} state", 1) if state is chain.memory else (f"{name} shown", 7)
        plain = strip(label, state[1:, unit, 0].floats, rank)
        is_large = abs(state[view.time, unit].floats.item()) >= 1e4
        strips.append(plain._replace(number=_alone(state[view.time, unit], view)) if is_large else plain)
    return strips + _gradient_strips(view)


def _gradient_strips(view: TimeView) -> list[_Strip]:
    """The strips of the gradient that is left, on one log scale of at least six decades."""
    chain = view.chain
    sizes = {"left": chain.left} | ({"plain left": chain.ungated.left} if chain.cell.gated else {})
    logs = {label: left.logs[1:].clip(-1e9, 1e9) for label, left in sizes.items()}
    high = max(values.max() for values in logs.values())
    low = min(high - 6, *(values.min() for values in logs.values()))
    return [
        _Strip(
            label, (logs[label] - low) / (high - low), np.ones(chain.T), _alone(left[view.time], view), rank
        )
        for rank, (label, left) in enumerate(sizes.items(), _GRADIENT)
    ]


def _alone(value: Wide, view: TimeView) -> str:
    """A number of any size, with room for a minus, as the other strips' numbers have."""
    text = wide_numeral(value, view.digits)
    return text if value.mantissa < 0 else " " + text


class _GradientChart(Panel):
    """A chart of gradients' sizes. Time runs to the right, so the gradient travels to the left."""

    _first = 0  # the first time

    def _drawn(self, curves: dict[str, Array], time: int | None, *notes: str) -> list[Line]:
        """Draw some named curves of logarithms, with a mark at the selected time and the notes that fit."""
        width, height = self.size
        main = len(self.view.sides) - 1  # which curve is blue, lies on top and has the mark: in a race, B
        series: list[Series] = []
        for name, logs in curves.items():
            is_main = name == list(curves)[main]
            marked = min(time, len(logs) - 1) if is_main and time is not None else None
            drawable = np.where(logs < -1e9, -np.inf, np.minimum(logs, 1e9))
            pen = Pen.of_side(self.palette, is_main)
            series.append(Series(np.arange(len(logs)) + self._first, drawable, pen, marked))
        every = np.concatenate([one.y for one in series])
        last = max(map(len, curves.values())) - 1

        if height - 1 < LEAST_HEIGHT + AXIS_HEIGHT:  # too low for a chart
            indent = max(map(len, curves)) + 1
            times = np.linspace(0, last, max(0, width - indent - 1)).round().astype(int)
            known = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
            lines: list[Line] = []
            for name, one in zip(curves, series):
                shares = (one.y.take(times, mode="clip") - known.min()) / (np.ptp(known) or 1)
                *above, lowest = upright_bars(shares.clip(0, 1), max(height // len(series), 1), least=1)
                texts = [*(" " * indent + text for text in above), name.ljust(indent) + lowest]
                lines += [[span(text, one.pen.style)] for text in texts]
            return lines

        key = [span(f"{one.pen.sample} {name} ", one.pen.style) for name, one in zip(curves, series)]
        for note in notes:
            if length(key) + len(note) + 2 <= width:
                key.append(span(f" {note} "))
        page = Page(width - 1, height - 1)
        series.append(series.pop(main))
        chart(series, last + self._first, power_ticks(every, height), page)
        return [key, *page.lines()]


class Profile(_GradientChart):
    """The gradient that is left at each time, beside the rival's, a plain cell's or the linear prediction."""

    LEGEND = {
        "true linear": "with the activation's slopes, and from Whh alone",
        "radius": "the largest size among Whh's eigenvalues",
    }

    def legend(self) -> dict[str, str]:
        if len(self.view.sides) > 1:
            return {"A B": "the share of each side's gradient that gets back"}
        is_gated = TimeView.of(self.view).chain.cell.gated
        return {"plain": "what the same weights would leave without gates"} if is_gated else self.LEGEND

    def draw(self, width: int, height: int) -> list[Line]:
        chain, time, _, digits = TimeView.of(self.view)
        self.entitle("Gradient left", "log scale, by time")
        if len(self.view.sides) > 1:
            lefts = [unrolled(now, self.view.row).left for now in self.view.sides]
            curves = {f"{side} {wide_numeral(left[0], digits)}": left.logs for side, left in zip("AB", lefts)}
            return self._drawn(curves, time)
        if chain.cell.gated:
            curves = {chain.cell.name.upper(): chain.left.logs, "plain": chain.ungated.left.logs}
            return self._drawn(curves, time, "(the same weights, without gates)")
        radius = f"spectral radius {chain.radius.text(3)}"
        singular = f"largest singular value {chain.singular.text(3)}"
        return self._drawn({"true": chain.left.logs, "linear": chain.predicted.logs}, time, radius, singular)


class Reach(_GradientChart, SequencePanel):
    LEGEND = {"a curve": "‖∂C/∂x‖ at each place, as a share of the largest"}
    _first = 1

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        curves = {}
        for letter, now in zip(("A ", "B ") if len(view.sides) > 1 else ("",), view.sides):
            sizes = reach(now, replace(view, now=now).reading, view.query)
            with quietly():
                curves[f"{letter}{short(sizes[0], 2)} at place 1"] = np.log10(sizes)
        source = f"the loss at place {view.query + 1}" if view.now.table.tokens else "log scale"
        self.entitle("Gradient at each place", f"{source}, {view.row_name}")
        return self._drawn(curves, None)
