"""A sequence's time steps in numbers: the unrolled chain, each step's share, and one step's arithmetic."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from rich.style import Style

from gatelab.analysis.through_time.sentences import signed, step_back
from gatelab.analysis.through_time.time_step import TimeStep
from gatelab.analysis.through_time.unrolled import Unrolled, unrolled
from gatelab.analysis.through_time.wide import Wide, joined
from gatelab.nn.layout import Place
from gatelab.text.numerals import MINUS, Notation, numeral, power_of_ten, short
from gatelab_tui.drawing.canvas import Cells, Line, Meter, aligned, clipped, nearest, span
from gatelab_tui.drawing.equations import Equation
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM, KEY, PLAIN
from gatelab_tui.panels.panel import CursorPanel, ScrollingText
from gatelab_tui.state.view import View


class TimeView(NamedTuple):
    """An unrolled sequence, and what is selected in it."""

    chain: Unrolled
    time: int
    place: Place
    digits: int

    @classmethod
    def of(cls, view: View) -> "TimeView":
        chain = unrolled(view.now, view.row)
        place = view.place
        if place.block == len(chain.cell.blocks):  # an output weight stands for the unit that it comes from
            place = place._replace(unit=min(place.column, chain.units - 1))
        return cls(chain, max(0, chain.T - view.steps_back), place, view.digits)


class Timed(CursorPanel):
    """A panel whose cursor is the selected time."""

    @property
    def timed(self) -> TimeView:
        return TimeView.of(self.view)

    def go(self, time: int) -> None:
        T = self.view.now.model.steps
        self.viewpoint.steps_back = T - nearest(time, T + 1)
        self.select()

    def action_move(self, dx: int, dy: int) -> None:
        self.go(self.timed.time + dx + dy)


def wide_numeral(value: Wide, digits: int) -> str:
    """A number that stands alone, even if it is beyond a float's range."""
    if value.fits.all():
        return numeral(value.floats.item(), digits)
    return signed(value, max(digits - 1, 1))


_LABEL = 7
_ARROW = 4


class TimeSteps(Timed):
    """The unrolled chain. The state goes to the right, and the gradient comes back along the lower arrows."""

    name_in_help = "Time"
    LEGEND = {
        "‖H‖ ‖c‖": "the size of the state at each time",
        "factor": "what one step back multiplies the gradient by",
        "left": "the share of the gradient that has come back so far",
    }
    _column = 1  # the width of one time, with the arrow after it

    def legend(self) -> dict[str, str]:
        parts = {"direct rest": "the way through the keeping gate; all other ways"}
        return self.LEGEND | (parts if self.timed.chain.cell.gated else {})

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.timed
        chain = view.chain
        narrowest = max(view.digits, 4) + 10
        self._column = max(narrowest, min((width - _LABEL) // (chain.T + 1), narrowest + 4))
        fitting = (width - _LABEL + _ARROW) // self._column
        for t in (min(view.time + 1, chain.T), view.time):  # both ends of the selected step
            self.follow_across(t, fitting, chain.T + 1)
        self.entitle("Back through time")

        size = ("{}" if chain.units == 1 else "‖{}‖").format
        times = [(str(t), CURSOR if t == view.time else DIM) for t in self.across]
        memory = [(self._number(chain.memory[t].size, view), PLAIN) for t in self.across]
        lines = {
            "time": self._at_times(times),
            "x": self._at_times([(_inputs(view, t), PLAIN) for t in self.across]),
            size(chain.cell.states[-1]): self._at_times(memory, " ─→ "),
            **self._factors(view),
            "left": self._left(chain.left, view),
        }
        if chain.cell.gated:
            lines["plain"] = self._left(chain.ungated.left, view)
        for name in ("plain", "x", "rest", "direct"):  # where there is no room for them all
            if len(lines) >= height:
                lines.pop(name, None)
        labelled = [[span(name.ljust(_LABEL), DIM), *line] for name, line in lines.items()]
        return [*labelled, [span(clipped(step_back(chain, view.time, view.digits), width - 1))]]

    def _number(self, value: Wide, view: TimeView) -> str:
        room = self._column - _ARROW
        for digits in range(view.digits, 0, -1):
            if len(text := wide_numeral(value, digits)) <= room:
                break
        return clipped(text, room)

    def _at_times(self, cells: list[tuple[str, Style]], arrow: str = "") -> Line:
        line = []
        for text, style in cells:
            line += [span(text.center(self._column - _ARROW), style), span(arrow.ljust(_ARROW), DIM)]
        return line[:-1]

    def _left(self, sizes: Wide, view: TimeView) -> Line:
        """The line of what is left of the gradient. Times before the selected one are dim."""
        cells = []
        for t in self.across:
            colour = self.palette.signed(10 ** min(sizes[t].log10, 9), 0.01, 10)
            style = CURSOR if t == view.time and sizes is view.chain.left else colour
            cells.append((self._number(sizes[t], view), style if t >= view.time else DIM))
        return self._at_times(cells, " ←─ ")

    def _factors(self, view: TimeView) -> dict[str, Line]:
        """The lines of factors. Each takes one `left` to the next, so it stands over their arrow."""
        steps = self.across[:-1]
        if not steps:
            return {"factor": []}
        shown = slice(steps.start, steps.stop)
        parts = {}
        if view.chain.cell.gated:
            split = view.chain.split(shown)
            parts = {"direct": split.direct, "rest": split.rest}
        parts["factor"] = view.chain.ratios[shown]
        lines = {}
        for name, values in parts.items():
            line = [span(" " * ((self._column - _ARROW) // 2))]
            for t, value in zip(steps, values):
                text = ("×" if name == "factor" else " ") + self._number(value, view)
                style = BOLD if t == view.time else PLAIN if t > view.time else DIM
                line.append(span(text.center(self._column), style))
            lines[name] = line
        return lines

    def point(self, x: int, y: int, twice: bool) -> None:
        self.go(self.across.start + max(0, x - _LABEL + _ARROW // 2) // self._column)


def _inputs(view: TimeView, t: int) -> str:
    inputs = view.chain.x.reshape(view.chain.T, -1)[t - 1] if t else []
    digits = 3 if len(inputs) == 1 else 2
    return ", ".join(short(x, digits) for x in inputs).replace("-", MINUS)


class Shares(Timed):
    """What each time step adds to the weights' gradients, with the last step at the top."""

    LEGEND = {"a share": "what one time step adds to a weight's gradient"}

    def draw(self, width: int, height: int) -> list[Line]:
        chain, time, _, digits = self.timed
        self.follow_down(chain.T - max(time, 1), height - 2, chain.T)
        is_single = chain.dWhh.mantissa.size == 1
        bound = "" if is_single or self.more else "‖sum‖ ≤ Σ‖share‖"
        self.entitle("Each step's share", bound)
        times = [chain.T - n for n in self.down]
        size = ("{}" if is_single else "‖{}‖").format
        rows: list[Cells] = [[span("time", DIM)], [span(size("sum"), BOLD)]]
        rows += [[span(str(t), CURSOR if t == time else DIM)] for t in times]
        shares = {"∂C/∂Whh": (chain.dWhh_steps, chain.dWhh), "∂C/∂Wxh": (chain.dWxh_steps, chain.dWxh)}
        for name, (steps, total) in shares.items():
            sizes = steps.lengths
            shown = sizes[np.array(times) - 1]
            first, *texts = _column(joined([total.size[None], shown]), digits)
            heading = " " + size(name)
            bar_width = (width - 6) // 2 - max(len(heading), len(first)) - 2
            rows[0] += [span(heading, DIM), span(" " * bar_width)]
            rows[1] += [span(first, BOLD), span("")]
            for row, text, share in zip(rows[2:], texts, shown):
                colour = self.palette.side(bool(share.mantissa >= 0))
                part = 10 ** min(share.log10 - sizes.logs.max(), 0) if share.mantissa else 0
                row += [span(text, colour), Meter(part, colour)]
        return aligned(rows, "><<<<", width)

    def action_move(self, dx: int, dy: int) -> None:
        self.go(self.timed.time + dx - dy)

    def point(self, x: int, y: int, twice: bool) -> None:
        self.go(self.timed.chain.T - self.down.start - max(0, y - 2))


def _column(values: Wide, digits: int) -> list[str]:
    """Numbers in one notation. How small a share is matters here, so they get exponents rather than ≈0."""
    logs = values.logs[values.mantissa != 0]
    if (np.abs(logs - 0.5) < 2.5).all():
        write: Callable[[float], str] = Notation.of(values.floats, digits)
        return [write(value) for value in values.floats.tolist()]
    texts = [_with_exponent(value, digits) for value in values]
    return [text.ljust(max(map(len, texts))) for text in texts]


def _with_exponent(value: Wide, digits: int) -> str:
    if not value.mantissa:
        return " 0"
    sign = MINUS if value.mantissa < 0 else " "
    if abs(value.log10) > 1e9:
        return sign + value.text(1).removeprefix("-")
    decades, fraction = divmod(value.log10, 1)
    mantissa, _, carry = f"{10**fraction:.{max(digits - 2, 0)}e}".partition("e")
    return f"{sign}{mantissa}e{int(decades) + int(carry)}"


_MOST_TERMS = 4


class StepWorking(ScrollingText):
    LEGEND = {"H C": "the state, and the loss"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        chain, time, place, digits = TimeView.of(self.view)
        t = max(time, 1)
        return f"Working: unit {place.unit + 1} at time {t}", _lines(chain, t, place, digits, width)


@lru_cache(maxsize=1)
def _lines(chain: Unrolled, t: int, place: Place, digits: int, width: int) -> list[Line]:
    worked = TimeStep(chain, t, _MOST_TERMS)
    scale = f", with every gradient {power_of_ten(worked.power)}" if worked.power else ""
    lines = []
    for heading, calculations in (
        (f"Forward, from time {t - 1} to {t}", worked.forward(place.unit)),
        (f"Back, from time {t} to {t - 1}{scale}", worked.back(place)),
    ):
        lines.append([span(heading, KEY)])
        for calculation in calculations:
            lines += Equation.of(calculation, digits).lines(width)
    return lines
