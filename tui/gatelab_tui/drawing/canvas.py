"""Lines of styled text, ways to fit them to a width, and the widget that shows them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import ArrayLike
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from gatelab.text.sparkline import BARS
from gatelab_tui.drawing.palette import DIM, PLAIN, Palette

Line = list[Segment]

_CONSOLE = Console()
_LETTERS = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]+(?:[ \u200c][{_LETTERS}]+)*")


class _HasPalette(Protocol):
    palette: Palette


def span(text: str, style: Style = PLAIN) -> Segment:
    """Text that is never read as markup."""
    return Segment(text, style)


@lru_cache(maxsize=256)
def button(text: str, style: Style, action: str) -> Segment:
    """Text that runs one of Textual's actions when it is clicked."""
    return Segment(text, style + Style.from_meta({"@click": action}))


def length(line: Line) -> int:
    return sum(part.cell_length for part in line)


def window(first: int, cursor: int, room: int, total: int) -> range:
    """The `room` items to show: from `first`, moved as little as keeps the cursor in sight."""
    room = min(max(room, 1), total)
    first = max(min(max(first, cursor - room + 1), cursor, total - room), 0)
    return range(first, first + room)


def nearest(index: int, count: int) -> int:
    """The nearest index that so many items have."""
    return max(0, min(index, count - 1))


def wrapped(text: str, width: int, most: int = 10**6) -> list[str]:
    """At most so many lines. Unlike textwrap, it allows for wide characters."""
    if not text or most < 1:
        return []
    lines = [line.plain.rstrip() for line in Text(text).wrap(_CONSOLE, max(width, 1))]
    return lines if len(lines) <= most else [*lines[: most - 1], clipped(" ".join(lines[most - 1 :]), width)]


def clipped(text: str, width: int) -> str:
    return text if cell_len(text) <= width else set_cell_size(text, max(width - 1, 0)) + "…"[:width]


def shortened(names: Sequence[str], width: int) -> list[str]:
    """Names cut to a width in a way that keeps them apart: at the end, at the start, or in the middle."""
    for head in (width - 1, 0, *range(1, width - 1)):
        cut = [_cut(name, head, width - 1 - head) for name in names]
        if len(set(cut)) == len(set(names)):
            return cut
    return [clipped(name, width - len(str(place))) + str(place) for place, name in enumerate(names, 1)]


def _cut(name: str, head: int, tail: int) -> str:
    if cell_len(name) <= head + 1 + tail:
        return name
    return set_cell_size(name, head) + "…" + set_cell_size(name[::-1], tail)[::-1]


def bar(share: float, width: int) -> str:
    """A bar from the left, in halves of a character, padded to `width`. Bars on two lines stay apart."""
    halves = round(2 * width * min(share, 1)) if share > 0 else 0
    return ("▄" * (halves // 2) + "▖" * (halves % 2)).ljust(width)


def left(text: str, width: int) -> str:
    return set_cell_size(clipped(text, width), width)


def right(text: str, width: int) -> str:
    text = clipped(text, width)
    return " " * (width - cell_len(text)) + text


class Meter(NamedTuple):
    """A cell that is a bar, from 0 to 1. It is drawn once its column's width is known."""

    share: float
    style: Style
    track: str = " "  # fills the rest of the column


Cells = list[Segment | Meter]  # one row of a table


def aligned(rows: Sequence[Sequence[Segment | Meter]], sides: str, width: int, gap: int = 1) -> list[Line]:
    """Rows of cells, in columns. `sides` has a sign for each column.

    < and > set its text to the left or the right. * sets it to the left, and makes the lines `width` wide.
    """
    widths = [max(cell.cell_length if isinstance(cell, Segment) else 0 for cell in its) for its in zip(*rows)]
    if rows and (flexible := sides.find("*")) >= 0:
        widths[flexible] = max(0, widths[flexible] + width - sum(widths) - gap * (len(widths) - 1))
    lines = []
    for row in rows:
        line: Line = []
        for cell, side, room in zip(row, sides, widths):
            if isinstance(cell, Meter):
                filled = bar(cell.share, room).rstrip()
                line += [span(filled, cell.style), span(cell.track * (room - len(filled)), DIM)]
            else:
                line.append(cell._replace(text=(right if side == ">" else left)(cell.text, room)))
            line.append(span(" " * gap))
        lines.append(line[:-1])
    return lines


def upright_bars(shares: ArrayLike, height: int, least: int = 0) -> list[str]:
    """A bar for each share, from 0 to 1, as lines from the top down. None is under `least` eighths high."""
    eighths = np.maximum(np.rint(np.nan_to_num(shares) * (8 * height - least)), least).astype(int)
    levels = ((eighths - 8 * line).clip(0, 8).tolist() for line in reversed(range(height)))
    return ["".join((" " + BARS)[size] for size in sizes) for sizes in levels]


def kept_in_place(text: str) -> str:
    """A left-to-right mark after Hebrew or Arabic, so that no number or frame is turned round with it."""
    return _RIGHT_TO_LEFT.sub("\\g<0>\u200e", text)


class Canvas(Widget):
    """A widget that draws its own lines, and repaints only those that changed."""

    ALLOW_SELECT = False
    _drawn_for: Size | None = None
    _painting = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self.auto_links = False  # a button keeps its own style

    @property
    def palette(self) -> Palette:
        return cast(_HasPalette, self.app).palette

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def redraw(self) -> None:
        width, height = self.size
        if not (width and height and self.display and self.app.is_running):
            self._put_off()
            return
        old = self.lines
        self._drawn_for = self.size
        self.lines = (self.draw(width, height) + [[]] * height)[:height]
        changed = [y for y, line in enumerate(self.lines) if y >= len(old) or line != old[y]]
        if changed and not self._painting:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def _put_off(self) -> None:
        """Leave a hidden widget to be drawn when it is next painted."""
        if self._drawn_for is not None:
            self._drawn_for = None
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """After a change of size, draw before painting. Waiting for the resize event would cost a frame."""
        if self._drawn_for != self.size:
            self._painting = True
            self.redraw()
            self._painting = False
        return super().render_lines(crop)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def render_line(self, y: int) -> Strip:
        line = self.lines[y] if y < len(self.lines) else []
        line = [
            part if part.text.isascii() else part._replace(text=kept_in_place(part.text)) for part in line
        ]
        return Strip(line).adjust_cell_length(self.size.width, PLAIN).simplify()
