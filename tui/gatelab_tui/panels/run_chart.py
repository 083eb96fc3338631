"""A run's tracks as lines of text: charts over one time axis, or a strip of bars for each curve."""

from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.lab.marks import Kind, Mark
from gatelab_tui.drawing.canvas import Line, clipped, left, span
from gatelab_tui.drawing.curves import (
    Pen,
    Scale,
    bars,
    beside_scale,
    column_of,
    draw_curve,
    draw_time_axis,
    under_scale,
    write_key,
)
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, GOOD, KEY, PLAIN, Palette
from gatelab_tui.drawing.ticks import round_up
from gatelab_tui.state.tracks import Plotted, Role, Track, Tracks

# Where two fall on one character, the later in this list shows.
MARKS: dict[Kind, tuple[str, Style]] = {"solved": ("✓", GOOD), "edit": ("◆", KEY), "breakpoint": ("●", BAD)}
LOWEST_CHART = 3  # lines
_FAINT = Style(color="color(244)")  # some terminals have no dim text
_FEWEST_BARS = 4
_WHOLE_LABEL = 22  # characters, up to which a strip's name and value may take more than half of it


class TimeAxis(NamedTuple):
    """Where time runs, for clicks."""

    lines: range
    left: int
    width: int
    end: int


class RunChart:
    """Each `add_` method draws below what is there. Curves that lie above one another share their time."""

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
            "ghost": Pen(_FAINT, dashed=True),
            "weight": Pen(PLAIN),
            "watch": Pen(Style(color="magenta")),
        }[role]

    def _room_for(self, plotted: Plotted) -> int:
        """For its name and any value, so that nothing shifts as the value changes."""
        return cell_len(plotted.name) + max(len(plotted.reading), self._digits + 2) + 2

    # Charts

    def key_lines(self) -> list[Line]:
        """Several losses are named on lines of their own, above their chart."""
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
        axis_height = 2 if height >= 16 else 1
        room = height - axis_height
        each = max(LOWEST_CHART, room // (len(others) + 2))
        heights = [room - each * len(others), *[each] * len(others)]
        charted = [tracks.loss, *others]
        scales = [
            Scale.of([plotted.curve for plotted in track], lines, track is tracks.loss or _is_wide(track))
            for track, lines in zip(charted, heights)
        ]
        tick_width = max(len(label) for scale in scales for _, label in scale.labels)
        margin = max(4, tick_width, self._indent(strips, self._width) - 1)
        width = max(1, self._width - margin - 1)
        end = round_up(tracks.end)

        for track, scale, lines in zip(charted, scales, heights):
            page = self._chart(track, scale, end, width, lines)
            self.lines += beside_scale(page, scale, margin, "│" if track is tracks.loss else "┬")
        self._add_time_axis(Page(width, axis_height), margin, end)
        for plotted in strips:
            label = left(_label(plotted, margin), margin + 1)
            self.lines.append([span(label), *self._bars(plotted, width, width, end).lines()[0]])

    def _chart(self, track: Track, scale: Scale, end: int, width: int, height: int) -> Page:
        """What lies ahead, after going back, is grey."""
        page = Page(width, height)
        epoch = self._tracks.epoch
        for plotted in reversed(track):
            pen = self._pen(plotted.role)
            curve = plotted.curve
            if curve.epochs.max(initial=0) > epoch:
                draw_curve(page, curve.where(curve.epochs >= epoch), scale, end, pen._replace(style=_FAINT))
            draw_curve(page, curve.where(curve.epochs <= epoch), scale, end, pen)
        if len(track) == 1 or track is not self._tracks.loss:  # or else they have key lines
            write_key(page, self._keys(track, width))
        return page

    def _add_time_axis(self, page: Page, margin: int, end: int) -> None:
        tracks = self._tracks
        if tracks.epoch < tracks.end:
            page.write(column_of(tracks.epoch, end, page.width), page.height - 1, "▲", BOLD)
        self._write_marks(page, tracks.marks, end, page.width)
        draw_time_axis(page, end)
        top = len(self.lines)
        self.axis = TimeAxis(range(top, top + page.height), margin + 1, page.width, end)
        self.lines += under_scale(page, margin)

    def _write_marks(self, page: Page, marks: list[Mark], end: int, width: int) -> None:
        """In a race, a ✓ has the colour of its side's curve."""
        for kind, (glyph, style) in MARKS.items():
            sides = {column_of(mark.epoch, end, width): mark.side for mark in marks if mark.kind == kind}
            for column, side in sides.items():
                if kind == "solved" and is_race(self._tracks):
                    style = self._pen(self._tracks.loss[side].role).style + BOLD
                page.write(column, 0, glyph, style)

    # Strips

    def add_strips(self, curves: list[Plotted], across: int) -> None:
        """A name, a value and bars for each, with one or two of them on a line."""
        half = self._width // 2
        widths = [self._width] if across == 1 else [self._width - half - 1, half - 1]
        indents = [self._indent(curves[place::across], widths[place]) for place in range(across)]
        for first in range(0, len(curves), across):
            line: Line = []
            for plotted, width, indent in zip(curves[first : first + across], widths, indents):
                line += [*self._strip(plotted, width, indent), span("  ")]
            self.lines.append(line)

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
            self._write_marks(
                page, [mark for mark in tracks.marks if mark.side == side], tracks.end + 1, count
            )
            self.axis = self.axis or TimeAxis(range(1), indent, count, tracks.end + 1)
        label = left(_label(plotted, max(indent - 1, 1)), indent)
        return [span(label, PLAIN if side is None else BOLD), *page.lines()[0]]

    def _side_of(self, plotted: Plotted) -> int | None:
        """Whose training loss it is, if it is one. That is where a side's marks go."""
        losses = self._tracks.loss[: 1 + is_race(self._tracks)]
        return next((side for side, loss in enumerate(losses) if loss.curve is plotted.curve), None)

    def _bars(self, plotted: Plotted, width: int, count: int, end: int) -> Page:
        """`count` bars would reach the epoch `end`."""
        page = Page(width, 1)
        if count:
            text = bars(plotted.curve, end, count, from_zero=self._tracks.is_loss(plotted))
            past = self._tracks.epoch * count // (end + 1) + 1
            page.write(0, 0, text[:past], self._pen(plotted.role).style)
            page.write(past, 0, text[past:], _FAINT)
        return page


def is_race(tracks: Tracks) -> bool:
    return tracks.loss[0].role == "second"


def _label(plotted: Plotted, width: int) -> str:
    """If something must be cut, it is the name and never the number."""
    name = clipped(plotted.name, max(0, width - len(plotted.reading) - 1))
    return f"{name} {plotted.reading}".strip()


def _is_wide(track: Track) -> bool:
    """Is it a watch that stays positive and spans three powers of ten, as a gradient's length does?"""
    values = np.concatenate([plotted.curve.high for plotted in track])
    values = values[np.isfinite(values)]
    return track[0].role != "weight" and values.size > 0 and bool(0 < values.min() < values.max() / 1000)
