"""The run over time: the loss, the selected weight and the watches, as charts or as strips of bars."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from math import ceil
from typing import NamedTuple, Protocol

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.timer import Timer

from gatelab import Experiment, Race
from gatelab.analysis.verdict import is_about_training_rows
from gatelab.experiments.marks import Mark, MarkKind
from gatelab.experiments.session import Session
from gatelab_tui.drawing.axes import round_up
from gatelab_tui.drawing.canvas import Line, clipped, left, span
from gatelab_tui.drawing.chart import AXIS_HEIGHT, LEAST_HEIGHT, LEAST_WIDTH, Pen, Scale, Series, bars, chart
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, DIM, GOOD, KEY, PLAIN, Palette
from gatelab_tui.panels.panel import Panel
from gatelab_tui.state import debugging
from gatelab_tui.state.player import Runner
from gatelab_tui.state.tracks import Gatherer, Plotted, Role, Track, Tracks
from gatelab_tui.state.view import View
from gatelab_tui.terminal.link import Pacer

# Where two fall on one character, the later in this list shows.
MARKS: dict[MarkKind, tuple[str, Style]] = {
    "solved": ("✓", GOOD),
    "edit": ("◆", KEY),
    "breakpoint": ("●", BAD),
}
LOWEST_CHART = LEAST_HEIGHT + AXIS_HEIGHT  # lines
NARROWEST_CHART = 2 * LEAST_WIDTH  # characters, with its labels
_FAINT = Style(color="color(244)")  # some terminals have no dim text
_FEWEST_BARS = 4
_WHOLE_LABEL = 22  # characters, up to which a strip's name and value may take more than half of it


class TimeAxis(NamedTuple):
    """Where the epochs from 0 to `end` lie, for marks and clicks."""

    lines: range
    left: int
    width: int
    end: int

    def contains(self, x: int, y: int) -> bool:
        return y in self.lines and 0 <= x - self.left < self.width

    def column(self, epoch: int) -> int:
        return self.left + min(epoch * self.width // self.end, self.width - 1)


class RunChart:
    """The lines of the loss's panel. Each `add_` method draws below what is there, on the same time axis."""

    def __init__(self, tracks: Tracks, palette: Palette, digits: int, width: int) -> None:
        self._tracks = tracks
        self._palette = palette
        self._digits = digits
        self._width = width
        self.lines: list[Line] = []
        self.axis: TimeAxis | None = None

    def _pen(self, role: Role) -> Pen:
        return {
            "main": Pen.of_side(self._palette, first=True),
            "second": Pen.of_side(self._palette, first=False),
            "ghost": Pen(_FAINT, dotted=True),
            "weight": Pen(PLAIN),
            "watch": Pen(Style(color="magenta")),
        }[role]

    def _room_for(self, plotted: Plotted) -> int:
        """The width for a curve's name and any value, so that nothing shifts as the value changes."""
        return cell_len(plotted.name) + max(len(plotted.reading), self._digits + 2) + 2

    # Charts

    def key_lines(self) -> list[Line]:
        """The lines above the chart that name its losses, if there are several."""
        losses = self._tracks.loss
        if len(losses) == 1:
            return []
        lines: list[Line] = []
        used = self._width
        for plotted, key in zip(losses, self._keys(losses, self._width)):
            length = len("⠒⠒ ") + self._room_for(plotted) - (not plotted.name)
            if used + length > self._width:
                lines.append([])
                used = 0
            lines[-1].append(span(left(key.text, length + 1), key.style or PLAIN))
            used += length + 1
        return lines

    def _keys(self, track: Track, width: int) -> Line:
        """Each curve's name and value, and where there are several, a sample of its line."""
        keys = []
        for plotted in track:
            pen = self._pen(plotted.role)
            sample = "" if len(track) == 1 else pen.sample
            label = _label(plotted, width - len(sample) - 1)
            keys.append(span(f"{sample} {label}".strip(), pen.style + BOLD))
        return keys

    def add_charts(self, others: list[Track], height: int, strips: list[Plotted]) -> None:
        """The loss and `others` in `height` lines, and below their time axis a line for each of `strips`."""
        tracks = self._tracks
        room = height - AXIS_HEIGHT
        each = max(LEAST_HEIGHT, room // (len(others) + 2))
        heights = [room - each * len(others), *[each] * len(others)]
        charted = [tracks.loss, *others]
        scales = [
            Scale.of([plotted.curve for plotted in track], lines, track is tracks.loss or _is_wide(track))
            for track, lines in zip(charted, heights)
        ]
        indent = min(self._indent(strips, self._width), self._width - LEAST_WIDTH)
        margin = max(4, indent - 1, *(len(label) for scale in scales for _, label in scale.ticks))
        width = max(1, self._width - margin - 1)
        end = round_up(tracks.end)

        for track, scale, lines in zip(charted, scales, heights):
            is_last = track is charted[-1]
            page = Page(self._width, lines + AXIS_HEIGHT * is_last)
            chart(self._series(track, scale, end, width), end, scale.ticks, page, margin, x_axis=is_last)
            if track is not tracks.loss:
                page.write(margin, 0, "┬", DIM)  # where a new scale starts
            if len(track) == 1 or track is not tracks.loss:  # or else they have key lines
                _write_keys(page, self._keys(track, width - 1), margin + 2, lines)
            if is_last:
                top = len(self.lines) + lines
                self.axis = TimeAxis(range(top, top + AXIS_HEIGHT), margin + 1, width, end)
                self._mark_axis(page, self.axis, lines)
            self.lines += page.lines()
        for plotted in strips:
            label = left(_label(plotted, margin), margin + 1)
            self.lines.append([span(label), *self._bars(plotted, width, width, end).lines()[0]])

    def _series(self, track: Track, scale: Scale, end: int, width: int) -> list[Series]:
        """A track's curves, with the first on top. What lies ahead, after going back, is grey."""
        epoch = self._tracks.epoch
        series = []
        for plotted in reversed(track):
            pen = self._pen(plotted.role)
            curve = plotted.curve
            if curve.epochs.max(initial=0) > epoch:
                ahead = curve.where(curve.epochs >= epoch)
                series.append(scale.series(ahead, end, width, pen._replace(style=_FAINT)))
            series.append(scale.series(curve.where(curve.epochs <= epoch), end, width, pen))
        return series

    def _mark_axis(self, page: Page, axis: TimeAxis, line: int) -> None:
        tracks = self._tracks
        if tracks.epoch < tracks.end:
            column = axis.column(tracks.epoch)
            is_clear = page.is_free(column, line + 1, 1)  # of the axis's numbers
            page.write(column, line + is_clear, "▲", BOLD)
        self._write_marks(page, tracks.marks, axis, line)

    def _write_marks(self, page: Page, marks: list[Mark], axis: TimeAxis, line: int) -> None:
        """Put the marks on a line. In a race, a ✓ has the colour of its side's curve."""
        for kind, (glyph, style) in MARKS.items():
            sides = {axis.column(mark.epoch): mark.side for mark in marks if mark.kind == kind}
            for column, side in sides.items():
                if kind == "solved" and self._tracks.is_race:
                    style = self._pen(self._tracks.loss[side].role).style + BOLD
                page.write(column, line, glyph, style)

    # Strips

    def add_strips(self, curves: list[Plotted], across: int, spaced: bool) -> None:
        """A name, a value and bars for each, one or two to a line. `spaced` leaves a gap between lines."""
        half = self._width // 2
        widths = [self._width] if across == 1 else [self._width - half - 1, half - 1]
        indents = [self._indent(curves[place::across], widths[place]) for place in range(across)]
        for first in range(0, len(curves), across):
            line: Line = []
            for plotted, width, indent in zip(curves[first : first + across], widths, indents):
                line += [*self._strip(plotted, width, indent), span("  ")]
            self.lines += [[], line] if spaced and first else [line]

    def _indent(self, strips: list[Plotted], width: int) -> int:
        """Where the bars of strips in one column all start. A long name gives way, but never a number."""
        wanted = max(map(self._room_for, strips), default=0)
        numbers = max((len(plotted.reading) + 1 for plotted in strips), default=0)
        return min(wanted, max(min(width - _FEWEST_BARS, max(width // 2, _WHOLE_LABEL)), numbers), width)

    def _strip(self, plotted: Plotted, width: int, indent: int) -> Line:
        tracks = self._tracks
        count = min(width - indent, tracks.end + 1)  # of bars, which is one for each epoch at first
        page = self._bars(plotted, width - indent, count, tracks.end)
        side = self._side_of(plotted)
        if side is not None and count and tracks.end:
            axis = TimeAxis(range(1), 0, count, tracks.end + 1)
            self._write_marks(page, [mark for mark in tracks.marks if mark.side == side], axis, 0)
            self.axis = self.axis or axis._replace(left=indent)
        label = left(_label(plotted, max(indent - 1, 1)), indent)
        return [span(label, PLAIN if side is None else BOLD), *page.lines()[0]]

    def _side_of(self, plotted: Plotted) -> int | None:
        """The side whose training loss this is, if it is one. That side's marks go on it."""
        losses = self._tracks.loss[: 1 + self._tracks.is_race]
        return next((side for side, loss in enumerate(losses) if loss.curve is plotted.curve), None)

    def _bars(self, plotted: Plotted, width: int, count: int, end: int) -> Page:
        """A curve as a line of bars, of which `count` would reach the epoch `end`."""
        page = Page(width, 1)
        if count:
            spanning = self._loss_range() if self._tracks.is_loss(plotted) else ()
            text = bars(plotted.curve, end, count, spanning)
            past = self._tracks.epoch * count // (end + 1) + 1
            page.write(0, 0, text[:past], self._pen(plotted.role).style)
            page.write(past, 0, text[past:], _FAINT)
        return page

    def _loss_range(self) -> tuple[float, float]:
        """The scale that the bars of all losses share, from 0, so that their heights can be compared."""
        losses = np.concatenate([loss.curve.high for loss in self._tracks.loss if loss.role != "ghost"])
        return 0, losses[np.isfinite(losses)].max(initial=0)


def _write_keys(page: Page, keys: Line, first_column: int, height: int) -> None:
    """Write each curve's name where no curve is: at the right edge if possible, or else at the left."""
    for number, key in enumerate(keys):
        right = page.width - key.cell_length
        spots = [(column, line) for column in (right, first_column) for line in range(height)]
        free = (spot for spot in spots if page.is_free(*spot, key.cell_length))
        page.write(*next(free, (right, number)), key.text, key.style or PLAIN)


def _label(plotted: Plotted, width: int) -> str:
    """A curve's name and value. If something must be cut, it is the name."""
    name = clipped(plotted.name, max(0, width - len(plotted.reading) - 1))
    return f"{name} {plotted.reading}".strip()


def _is_wide(track: Track) -> bool:
    """Is it a watch that stays positive and spans three powers of ten, as a gradient's length does?"""
    values = np.concatenate([plotted.curve.high for plotted in track])
    values = values[np.isfinite(values)]
    return track[0].role != "weight" and values.size > 0 and bool(0 < values.min() < values.max() / 1000)


_IN_A_FRAME = 0.003  # seconds for working out curves. The rest is done between frames.
_BETWEEN_FRAMES = 0.008
_COARSE = 1 / 16  # of the run: a gap between samples that can be seen
_STRIP = 18  # the least width of a name, a value and some bars


class _Services(Protocol):
    session: Session
    player: Runner
    pacer: Pacer


@dataclass
class Seek(Message):
    """The user clicked on a mark or an epoch of the time axis."""

    goal: Mark | int


class LossCurve(Panel, can_focus=True):
    name_in_help = "Loss"
    LEGEND = {"C": "how wrong the outputs are, from epoch 0 to now"}
    BINDINGS = [
        Binding("left", "screen.do('Go to the mark before')"),
        Binding("right", "screen.do('Go to the mark after')"),
    ]

    def __init__(
        self, source: Callable[[], View], lab: Callable[[], Experiment | Race], services: _Services
    ) -> None:
        """It draws more than one moment, so it needs the whole experiment and the session."""
        super().__init__(source)
        self._lab = lab
        self._services = services
        self._gatherer = Gatherer()
        self._timer: Timer | None = None
        self._axis: TimeAxis | None = None
        self._tracks: Tracks | None = None

    @property
    def least_height(self) -> int:
        """The lines that the loss and a few watches need, two to a line, with the frame."""
        return 3 + min(len(debugging.watches(self._services.session, self._lab())) // 2, 2)

    def legend(self) -> dict[str, str]:
        marks = " ".join(MARKS[kind][0] for kind in ("solved", "edit", "breakpoint"))
        return self.LEGEND | {marks: "where it was solved, edited, or met a breakpoint"}

    # Gathering

    @property
    def is_catching_up(self) -> bool:
        """Are some of the curves or marks on show still to be worked out?"""
        return self.display and self._tracks is not None and not self._tracks.is_complete

    def _gathered(self, seconds: float) -> Tracks:
        session = self._services.session
        tracks = self._gatherer.tracks(
            session, self._lab(), self.view.parameter, self.viewpoint.digits, seconds
        )
        if not (tracks.is_complete or self._timer or self._services.player.running):
            self._timer = self.set_timer(0.005, self._catch_up)
        if tracks.is_complete:
            return tracks
        # Until the samples are in, something that happened long ago seems to have happened just now.
        placed = [mark for mark in tracks.marks if mark.epoch - mark.earliest <= tracks.end * _COARSE]
        return tracks._replace(marks=placed)

    def _catch_up(self) -> None:
        self._timer = None
        if self.display and self.app.is_running and self.screen.is_current:
            self._gathered(_BETWEEN_FRAMES)
            self._services.pacer.request(urgent=False)

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        """Charts for the loss and as many others as have room. The rest are strips of bars."""
        is_left_to_timer = self.is_catching_up and not self._services.player.running
        tracks = self._tracks = self._gathered(0 if is_left_to_timer else _IN_A_FRAME)
        width -= 1
        chart = RunChart(tracks, self.palette, self.viewpoint.digits, width)
        key = chart.key_lines()
        room = height - len(key)
        others = tracks.others
        if tracks.is_race and height <= 2 * LOWEST_CHART:  # the two losses come first
            others = [track for track in others if track[0].role != "weight"]
        small = list(chain(*others))
        is_charted = room >= LOWEST_CHART + bool(small) and width >= NARROWEST_CHART
        if not is_charted:
            curves = [plotted for plotted in tracks.loss if plotted.role != "ghost"] + small
            count = self._add_only_strips(chart, curves, width, height)
        else:
            curves = tracks.loss + small
            chart.lines += key
            charted = others[: _charts_that_fit(others, room)]
            strips = list(chain(*others[len(charted) :]))[: room - LOWEST_CHART]
            count = len([*tracks.loss, *chain(*charted), *strips])
            chart.add_charts(charted, room - len(strips), strips)
        self._axis = chart.axis
        if not self.has_class("bare"):
            notes = self._notes(tracks, is_charted, shown=curves[:count], hidden=curves[count:])
            self.entitle("Loss C, log scale" if is_charted else "Loss C", self._fitting(notes, width))
        return chart.lines

    def _add_only_strips(self, chart: RunChart, curves: list[Plotted], width: int, height: int) -> int:
        """Add the curves as bars, and return how many fit. The selected weight gets only spare room."""
        first, *others = curves
        if len(curves) > 2 * height:  # what was asked for comes before the test's curve
            others.sort(key=lambda plotted: plotted.role != "watch")
        if self.has_class("bare"):  # there is no title to name it
            first = first._replace(name=f"Loss {first.name}".strip())
        needed = sum(plotted.role != "weight" for plotted in curves)
        across = 2 if width >= 2 * _STRIP and needed > height else 1
        chart.add_strips([first, *others][: height * across], across, spaced=2 * len(curves) - 1 <= height)
        return height * across

    def _notes(
        self, tracks: Tracks, is_charted: bool, shown: list[Plotted], hidden: list[Plotted]
    ) -> list[str]:
        """Notes for the frame's lower edge, the most wanted first."""
        notes = [f"{MARKS['breakpoint'][0]} when {text}" for text in reversed(tracks.breakpoints)]
        for plotted in tracks.loss:
            if plotted.role == "ghost" and not is_charted:
                notes.append(f"{plotted.name} {plotted.reading}")
        if any(plotted.role != "weight" for plotted in hidden):
            notes.append(f"z: {len(hidden)} more")
        if any(_is_sampled(plotted, tracks) for plotted in shown):
            notes.append("some epochs")
        solvers = {mark.side for mark in tracks.marks if mark.kind == "solved"}
        if solvers and "solved" not in tracks.breakpoints:  # whose mark hides the ✓
            side = f"{'AB'[min(solvers)]} " if tracks.is_race and len(solvers) == 1 else ""
            now = self.view.now
            has_other_rows = now.setup.test or is_about_training_rows(now)
            what = "training rows right" if has_other_rows and not now.setup.is_judged_unseen else "solved"
            notes.append(f"{MARKS['solved'][0]} {side}{what}")
        if any(mark.kind == "edit" for mark in tracks.marks):
            notes.append(f"{MARKS['edit'][0]} edit")
        return notes

    def _fitting(self, notes: list[str], width: int) -> str:
        """As many of the notes as fit, and always the first."""
        room = width - 3 - (len(self.tip) + 2 if self.tip else 0)
        while len(notes) > 1 and cell_len("  ".join(notes)) > room:
            notes.pop()
        return clipped("  ".join(notes), room)

    # Clicks

    def on_click(self, event: events.Click) -> None:
        """A click on the time axis goes to the mark there, or else to that epoch."""
        spot = event.get_content_offset(self)
        axis = self._axis
        if not (spot and axis and self._tracks and axis.contains(*spot)):
            return

        def distance(mark: Mark) -> tuple[int, int]:
            return abs(axis.column(mark.epoch) - spot.x), -list(MARKS).index(mark.kind)

        nearest = min(self._tracks.marks, key=distance, default=None)
        epoch = min(ceil((spot.x - axis.left) * axis.end / axis.width), self._tracks.end)
        self.post_message(Seek(nearest if nearest and distance(nearest)[0] <= 1 else epoch))


def _charts_that_fit(others: list[Track], height: int) -> int:
    """How many can have a chart, with a line for each curve of the rest, while the loss stays the tallest."""
    for count in range(len(others), 0, -1):
        if LOWEST_CHART + count * LEAST_HEIGHT + sum(map(len, others[count:])) < height:
            return count
    return 0


def _is_sampled(plotted: Plotted, tracks: Tracks) -> bool:
    """Does a curve skip epochs? For a watch any gap counts, and for the others only a wide one."""
    is_pinned = plotted.role != "weight" and not tracks.is_loss(plotted)
    gap = np.diff(plotted.curve.epochs).max(initial=0)
    return bool(gap > (1 if is_pinned else max(1, tracks.end * _COARSE)))
