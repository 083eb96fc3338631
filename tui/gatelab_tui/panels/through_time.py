"""The unrolled chain, the gradient's profile, and each time step's share."""

from collections.abc import Callable

import numpy as np

from gatelab import Unrolled
from gatelab.analysis.through_time.sentences import step_back
from gatelab.analysis.through_time.unrolled import norms
from gatelab.analysis.through_time.wide import Wide
from gatelab.text.numerals import short
from gatelab_tui.drawing.canvas import Line, clipped, right, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, PLAIN
from gatelab_tui.drawing.plot import PlotPen, Series, plot, power_ticks
from gatelab_tui.panels.cursor import Cursor, more, window
from gatelab_tui.panels.panel import Framed

Source = Callable[[], tuple[Unrolled, int]]  # the sequence, and the time that is selected in it


class Timed(Cursor):
    """Its cursor is the selected time."""

    _shown = range(0)

    def __init__(self, source: Source, go: Callable[[int], None]) -> None:
        super().__init__()
        self._source, self._go = source, go


class Chain(Timed):
    """The signal runs left to right along H. The gradient comes back along the lower arrows."""

    _LABEL, _cell = 7, 1

    def draw(self, width: int, height: int) -> list[Line]:
        chain, now = self._source()
        self._cell = max(14, min((width - self._LABEL) // (chain.T + 1), 18))
        for t in (min(now + 1, chain.T), now):  # both ends of the selected step
            self._shown = window(self._shown.start, t, (width - self._LABEL + 4) // self._cell, chain.T + 1)
        single = len(chain.Whh.mantissa) == 1
        lines = [
            [span(name.ljust(self._LABEL), DIM)]
            for name in ("time", "x", "H" if single else "‖H‖", "factor", "left")
        ]
        room = self._cell - 4
        for t in self._shown:
            reached = t >= now
            left = self.palette.signed(10 ** min(chain.left[t].log10, 9), 0.01, 10) if reached else DIM
            cells = [(str(t), CURSOR if t == now else DIM), (short(chain.x[t - 1]) if t else "", PLAIN)]
            cells += [
                (_fitted(chain.H[t], room), PLAIN),
                ("", PLAIN),
                (_fitted(chain.left[t], room), CURSOR if t == now else left),
            ]
            for line, (text, style) in zip(lines, cells):
                line.append(span(text.center(room), style))
            for line, link in zip(lines, ("    ", "    ", " ─→ ", "    ", " ←─ ")):
                line.append(span(link if t < chain.T else "    ", BOLD if reached and "←" in link else DIM))
        # A factor belongs to the step between two times, so it stands over the arrow.
        lines[3][1:] = [span(" " * (room // 2 + 2))]
        for t in self._shown[:-1]:
            factor = chain.factors[t] if single else norms([chain.factors[t]])[0]
            style = BOLD if t == now else PLAIN if t > now else DIM
            lines[3].append(span(("×" + _fitted(factor, room)).center(self._cell), style))
        self.entitle("Back through time", more(self._shown, chain.T + 1, range(0), 0))
        return [*lines, [span(clipped(step_back(chain, now), width - 1))]]

    def action_move(self, dx: int, dy: int) -> None:
        self._go(self._source()[1] + dx + dy)

    def point(self, x: int, y: int, twice: bool) -> None:
        self._go(self._shown.start + max(0, x - self._LABEL + 2) // self._cell)


class Shares(Timed):
    """What each step adds to the two gradients, with a bar for its size beside the largest."""

    def draw(self, width: int, height: int) -> list[Line]:
        chain, now = self._source()
        self._shown = window(self._shown.start, chain.T - max(now, 1), height - 2, chain.T)
        size = "{}" if len(chain.Whh.mantissa) == 1 else "‖{}‖"
        bar = max(0, (width - 7) // 2 - 12)
        columns = (("dL/dWhh", chain.dWhh_steps, chain.dWhh), ("dL/dWxh", chain.dWxh_steps, chain.dWxh))
        lines = [[span("time ", DIM)], [span(" sum ", BOLD)]]
        lines += [[span(f"{chain.T - n:4} ", CURSOR if chain.T - n == now else DIM)] for n in self._shown]
        for name, steps, total in columns:
            largest = max(steps, key=lambda step: step.power).log10
            lines[0].append(span(right(size.format(name), 11).ljust(12 + bar), DIM))
            lines[1].append(span(right(_fitted(total, 11), 11).ljust(12 + bar), BOLD))
            for line, n in zip(lines[2:], self._shown):
                step = steps[chain.T - n - 1]
                length = min(bar, round(bar * 10 ** (step.log10 - largest))) if step.mantissa.any() else 0
                colour = self.palette.side(float(step.size.mantissa) >= 0)
                line.append(span(f"{_fitted(step, 11):>11} {'━' * length:{bar or ''}}", colour))
        self.entitle("Each step's share", more(range(0), 0, self._shown, chain.T))
        return lines

    def action_move(self, dx: int, dy: int) -> None:
        self._go(self._source()[1] - dy + dx)

    def point(self, x: int, y: int, twice: bool) -> None:
        self._go(self._source()[0].T - self._shown.start - max(0, y - 2))


class Profile(Framed):
    def __init__(self, source: Source) -> None:
        super().__init__()
        self._source = source

    def draw(self, width: int, height: int) -> list[Line]:
        chain, now = self._source()
        self.entitle("Gradient left", "log scale, by steps back")
        back = np.unique(np.linspace(0, chain.T, 2 * width).round()).astype(int)
        true, linear = (
            np.array([sizes[chain.T - k].log10 for k in back]).clip(-1e9, 1e9)
            for sizes in (chain.left, chain.predicted)
        )
        true[true == -1e9], linear[linear == -1e9] = -np.inf, -np.inf
        first, second = PlotPen.of(self.palette, True), PlotPen.of(self.palette, False)
        here = np.array([[chain.T - now], [chain.left[now].log10]])
        series = [
            Series(back * 1.0, linear, *second),
            Series(back * 1.0, true, *first),
            Series(here[0], here[1], BOLD, "o"),
        ]
        x_ticks = tuple((k, str(k)) for k in sorted({0, chain.T // 2, chain.T}))
        key = [first.key("true"), second.key("linear"), span(" ")]
        radius, singular = chain.radius.text(3), chain.singular.text(3)
        key.append(
            span(
                f"spectral radius {radius}  largest σ {singular}"
                if width > 56
                else f"ρ {radius}  σ max {singular}"
            )
        )
        return [
            key,
            *plot(series, width - 1, height - 1, x_ticks, power_ticks(np.append(true, linear), height)),
        ]


def _fitted(value: Wide, room: int) -> str:
    return next((text for digits in (4, 3, 2, 1) if len(text := value.text(digits)) < room), value.text(1))
