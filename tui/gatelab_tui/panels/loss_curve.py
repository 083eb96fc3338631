"""The run over time: the loss, and under it the selected weight and the watches, with marks on the axis."""

from collections.abc import Callable
from math import ceil
from typing import NamedTuple, Protocol, cast

import numpy as np
from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.timer import Timer

from gatelab import Experiment, Race
from gatelab.lab.marks import Kind, Mark
from gatelab.lab.session import Session
from gatelab_tui.drawing.axes import left_labels
from gatelab_tui.drawing.canvas import Line, clipped, left, span
from gatelab_tui.drawing.curves import Pen, Scale, bars, column_of, draw_curve, draw_time_axis, write_key
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, DIM, GOOD, KEY, PLAIN
from gatelab_tui.drawing.plot import round_up
from gatelab_tui.panels.panel import Panel
from gatelab_tui.state import debugging
from gatelab_tui.state.player import Runner
from gatelab_tui.state.tracks import Gatherer, Plotted, Role, Track, Tracks
from gatelab_tui.state.view import View
from gatelab_tui.terminal.pacer import Pacer

# Where two fall on one character, the later in this list shows.
MARKS: dict[Kind, tuple[str, Style]] = {"solved": ("✓", GOOD), "edit": ("◆", KEY), "breakpoint": ("●", BAD)}
_FAINT = Style(color="color(244)")  # some terminals have no dim text
_IN_A_FRAME = 0.003  # seconds for working out curves. The rest is done between frames.
_BETWEEN_FRAMES = 0.008
_STRIP = 18  # the least width of a name, a value and some bars
_CHART = 3  # the least height of a watch's chart


class _Axis(NamedTuple):
    """Where time runs on the panel, for clicks."""

    lines: range
    left: int
    width: int
    end: int


class _Services(Protocol):
    session: Session
    player: Runner
    pacer: Pacer


class _Debugging(Protocol):
    """A screen. This panel draws more than one moment, so it needs more of the screen than its view."""

    lab: Experiment | Race
    services: _Services


class LossCurve(Panel, can_focus=True):
    BINDINGS = [
        Binding(
            "left", "screen.press('left_curly_bracket')", "Mark", tooltip="Go to the mark before or after"
        ),
        Binding(
            "right", "screen.press('right_curly_bracket')", "Mark", tooltip="Go to the mark before or after"
        ),
    ]

    def __init__(self, source: Callable[[], View]) -> None:
        super().__init__(source)
        self.pointed_at: Mark | int | None = None  # by the click that is being served
        self._gatherer = Gatherer()
        self._timer: Timer | None = None
        self._axis: _Axis | None = None
        self._tracks: Tracks | None = None

    @property
    def least_height(self) -> int:
        """With its frame, for two curves on each line: the loss, the selected weight and a few watches."""
        screen = cast(_Debugging, self.screen)
        return 3 + min(ceil(len(debugging.watches(screen.services.session, screen.lab)) / 2), 2)

    # Gathering

    def _gathered(self, seconds: float) -> Tracks:
        screen = cast(_Debugging, self.screen)
        session = screen.services.session
        tracks = self._gatherer.tracks(session, screen.lab, self.view.parameter, self.digits, seconds)
        if not (tracks.is_complete or self._timer or screen.services.player.running):
            self._timer = self.set_timer(0.005, self._catch_up)
        return tracks

    def _catch_up(self) -> None:
        self._timer = None
        if self.display and self.app.is_running and self.screen.is_current:
            self._gathered(_BETWEEN_FRAMES)
            cast(_Debugging, self.screen).services.pacer.request(urgent=False)

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        tracks = self._tracks = self._gathered(_IN_A_FRAME)
        width -= 1
        across = 2 if width >= 2 * _STRIP else 1
        small = [plotted for track in tracks.others for plotted in track]
        if tracks.loss[0].role == "second" and height < 8:  # a race, where the two losses come first
            small = [plotted for plotted in small if plotted.role != "weight"]
        key = self._key_lines(tracks.loss, width) if len(tracks.loss) > 1 else []
        room = height - len(key)
        if room >= _CHART * len(tracks.others) + 6:
            self._title(tracks, width, is_charted=True)
            return key + self._charts(tracks, tracks.others, width, room, top=len(key))
        if room >= 3 + bool(small):
            strip_lines = min(ceil(len(small) / across), room - 3)
            self._title(tracks, width, is_charted=True, hidden=len(small) - strip_lines * across)
            charts = self._charts(tracks, [], width, room - strip_lines, top=len(key))
            return key + charts + self._strips(tracks, small, width, strip_lines, across)
        losses = [plotted for plotted in tracks.loss if plotted.role != "ghost"]
        self._title(tracks, width, is_charted=False, hidden=len(losses + small) - height * across)
        return self._strips(tracks, losses + small, width, height, across)

    def _title(self, tracks: Tracks, width: int, is_charted: bool, hidden: int = 0) -> None:
        """Below the panel go as many notes as fit, and the first one always."""
        notes = [f"{MARKS['breakpoint'][0]} {text}" for text in reversed(tracks.breakpoints)]
        for plotted in tracks.loss:
            if plotted.role == "ghost":
                notes.append("I: what if" if is_charted else f"I: {plotted.name} {plotted.reading}")
        if hidden > 0 and any(track[0].role != "weight" for track in tracks.others):
            notes.append(f"z: {hidden} more")
        kinds = {mark.kind for mark in tracks.marks}
        notes += [f"{MARKS[kind][0]} {kind}" for kind in MARKS if kind in kinds - {"breakpoint"}]
        room = width - 3 - (len(self.tip) + 2 if self.tip else 0)
        while len(notes) > 1 and cell_len("  ".join(notes)) > room:
            notes.pop()
        if not self.has_class("bare"):
            self.entitle("Loss, log scale" if is_charted else "Loss", clipped("  ".join(notes), room))

    def _pen(self, role: Role) -> Pen:
        """Without colour, a second curve is dashed to stand apart."""
        return {
            "main": Pen(self.palette.side(True)),
            "second": Pen(self.palette.side(False), dashed=not self.palette.fills, takes_turns=True),
            "ghost": Pen(_FAINT, dashed=True),
            "weight": Pen(PLAIN),
            "watch": Pen(Style(color="magenta")),
        }[role]

    def _charts(self, tracks: Tracks, others: list[Track], width: int, height: int, top: int) -> list[Line]:
        """One above another, over one time axis. They start on the panel's line `top`."""
        axis_height = 2 if height >= 16 else 1
        room = height - axis_height
        each = max(_CHART, room // (len(others) + 2))
        heights = [room - each * len(others), *[each] * len(others)]
        charted = [tracks.loss, *others]
        scales = [
            Scale.of(
                [plotted.curve for plotted in track], its_height, track is tracks.loss or _is_wide(track)
            )
            for track, its_height in zip(charted, heights)
        ]
        margin = max(4, *(len(label) for scale in scales for _, label in scale.labels))
        end = round_up(tracks.end)
        lines = []
        for track, scale, its_height in zip(charted, scales, heights):
            sheet = self._chart(track, scale, tracks.epoch, end, max(1, width - margin - 1), its_height)
            if len(track) == 1 or track is not tracks.loss:  # or else they have lines of their own
                write_key(sheet, self._keys(track, sheet.width))
            labels = left_labels(scale.labels, "", margin, its_height)
            edges = ["│"] * its_height if track is tracks.loss else ["┬"] + ["│"] * (its_height - 1)
            lines += [
                [*label, span(edge, DIM), *line] for label, edge, line in zip(labels, edges, sheet.lines())
            ]
        axis = Page(sheet.width, axis_height)
        if tracks.epoch < tracks.end:
            axis.write(column_of(tracks.epoch, end, axis.width), axis_height - 1, "▲", BOLD)
        _write_marks(axis, tracks.marks, end)
        draw_time_axis(axis, end)
        self._axis = _Axis(range(top + room, top + height), margin + 1, axis.width, end)
        corners = [" " * margin + "╰", " " * (margin + 1)]
        return lines + [[span(corner, DIM), *line] for corner, line in zip(corners, axis.lines())]

    def _chart(self, track: Track, scale: Scale, epoch: int, end: int, width: int, height: int) -> Page:
        """What lies ahead, after going back, is grey."""
        sheet = Page(width, height)
        for plotted in reversed(track):
            pen = self._pen(plotted.role)
            curve = plotted.curve
            if curve.epochs.max(initial=0) > epoch:
                draw_curve(sheet, curve.where(curve.epochs >= epoch), scale, end, pen._replace(style=_FAINT))
            draw_curve(sheet, curve.where(curve.epochs <= epoch), scale, end, pen)
        return sheet

    def _keys(self, track: Track, width: int) -> Line:
        """Each curve's name and value, and where there are several, a sample of its line."""
        keys = []
        for plotted in track:
            pen = self._pen(plotted.role)
            sample = "" if len(track) == 1 else "⠂⠂" if pen.dashed else "⠒⠒"
            keys.append(
                span(f"{sample} {_label(plotted, width - len(sample) - 1)}".strip(), pen.style + BOLD)
            )
        return keys

    def _key_lines(self, track: Track, width: int) -> list[Line]:
        """Each key has room for any value, so that nothing shifts as the values change."""
        lines: list[Line] = []
        used = width
        for plotted, key in zip(track, self._keys(track, width)):
            length = max(key.cell_length, len(f"⠒⠒ {plotted.name} ".replace("  ", " ")) + self.digits + 3)
            if used + length > width:
                lines.append([])
                used = 0
            lines[-1].append(span(left(key.text, length + 1), key.style or PLAIN))
            used += length + 1
        return lines

    def _strips(
        self, tracks: Tracks, curves: list[Plotted], width: int, height: int, across: int
    ) -> list[Line]:
        """A name, a value and bars for each. The first ones get a whole line, if there are lines to spare."""
        waiting = curves[: height * across]
        lines: list[Line] = []
        while waiting:
            count = 1 if len(waiting) - 1 <= (height - len(lines) - 1) * across else across
            widths = [width] if count == 1 else [width - width // 2 - 1, width // 2 - 1]
            line: Line = []
            for its_width in widths:
                line += [*self._strip(tracks, waiting.pop(0), its_width), span("  ")]
            lines.append(line)
        return lines

    def _strip(self, tracks: Tracks, plotted: Plotted, width: int) -> Line:
        is_first = plotted is tracks.loss[0]
        if is_first and self.has_class("bare"):
            plotted = plotted._replace(name=f"Loss {plotted.name}".strip())
        label = _label(plotted, max(width - 4, 1))
        indent = min(max(cell_len(label), cell_len(plotted.name) + self.digits + 3) + 1, width)
        sheet = Page(width - indent, 1)
        count = min(sheet.width, tracks.end + 1)
        if count:
            style = self._pen(plotted.role).style
            from_zero = any(plotted.curve is its.curve for its in tracks.loss)
            text = bars(plotted.curve, tracks.end, count, from_zero)
            past = tracks.epoch * count // (tracks.end + 1) + 1
            sheet.write(0, 0, text[:past], style)
            sheet.write(past, 0, text[past:], _FAINT)
        if is_first and count:
            marked = Page(count, 1)
            _write_marks(marked, tracks.marks if tracks.end else [], tracks.end + 1)
            for column in np.flatnonzero(marked.written[0]).tolist():
                sheet.write(column, 0, marked.glyphs[0][column], marked.inks[0][column])
            self._axis = _Axis(range(1), indent, count, tracks.end + 1)
        return [span(left(label, indent), BOLD if is_first else PLAIN), *sheet.lines()[0]]

    # Clicks

    async def on_click(self, event: events.Click) -> None:
        """A click on the time axis goes to the mark there, or else to that epoch."""
        spot = event.get_content_offset(self)
        axis = self._axis
        if not (
            spot and axis and self._tracks and spot.y in axis.lines and 0 <= spot.x - axis.left < axis.width
        ):
            return
        column = spot.x - axis.left

        def distance(mark: Mark) -> tuple[int, int]:
            return abs(column_of(mark.epoch, axis.end, axis.width) - column), -list(MARKS).index(mark.kind)

        nearest = min(self._tracks.marks, key=distance, default=None)
        epoch = min(ceil(column * axis.end / axis.width), self._tracks.end)
        self.pointed_at = nearest if nearest and distance(nearest)[0] <= 1 else epoch
        await self.screen.run_action("press('right_curly_bracket')")
        self.pointed_at = None


def _write_marks(sheet: Page, marks: list[Mark], end: int) -> None:
    for kind, (glyph, style) in MARKS.items():
        for column in {column_of(mark.epoch, end, sheet.width) for mark in marks if mark.kind == kind}:
            sheet.write(column, 0, glyph, style)


def _label(plotted: Plotted, width: int) -> str:
    """If something must be cut, it is the name and never the number."""
    name = clipped(plotted.name, max(0, width - len(plotted.reading) - 1))
    return f"{name} {plotted.reading}".strip()


def _is_wide(track: Track) -> bool:
    """Is it a watch that stays positive and spans three powers of ten, as a gradient's length does?"""
    values = np.concatenate([plotted.curve.high for plotted in track])
    values = values[np.isfinite(values)]
    return track[0].role != "weight" and values.size > 0 and bool(0 < values.min() < values.max() / 1000)
