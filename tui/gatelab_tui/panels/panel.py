"""What panels have in common: a frame, a source, a cursor or scrolling, and the area that they lie on."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.widget import AwaitMount, Widget

from gatelab.course.viewpoint import Viewpoint
from gatelab_tui.drawing.canvas import Canvas, Line, clipped, kept_in_place, window
from gatelab_tui.state.view import View

Shown = TypeVar("Shown")
_FAR = 10**9


@dataclass
class Select(Message):
    """The user selected something: a parameter, a row, or whatever the panel has put in the viewpoint."""

    panel: "Framed"
    parameter: int | None = None
    row: int | None = None
    edit: bool = False


class Framed(Canvas):
    """A panel: a frame with a title, around some of its lines and columns."""

    _titles = ("", "")
    prefix = ""  # of the title, to say whose panel it is
    tip = ""  # a hint from the screen, shown after any subtitle
    area: "PanelArea"  # which sets it
    LEGEND: ClassVar[dict[str, str]] = {}  # for the help: each mark, and what it means

    down = across = range(0)  # which of its lines, and which of its columns, are in sight
    _lines_in_all = _columns_in_all = 0

    def own_keys(self) -> dict[str, str]:
        """For the footer, while the panel takes the keys for itself."""
        return {}

    def legend(self) -> dict[str, str]:
        return self.LEGEND

    @property
    def name_in_help(self) -> str:
        """The first word of its title."""
        title = self._titles[0].removeprefix(self.prefix).removeprefix("The ")
        return re.split("[ ,:]", title)[0].capitalize()

    @property
    def viewpoint(self) -> Viewpoint:
        return self.area.viewpoint()

    def allow_focus(self) -> bool:
        """A panel that has the whole screen takes the keys, even if it has no use for them."""
        return self.can_focus or self.area.zoomed_panel is self

    def select(self, parameter: int | None = None, row: int | None = None, edit: bool = False) -> None:
        """Tell the screen, which also keeps and shows any other change to the viewpoint."""
        self.post_message(Select(self, parameter, row, edit))

    def follow_down(self, cursor: int, room: int, total: int) -> range:
        """Scroll as little as keeps the cursor's line in sight."""
        self._lines_in_all = total
        self.down = window(self.down.start, cursor, room, total)
        return self.down

    def follow_across(self, cursor: int, room: int, total: int) -> range:
        self._columns_in_all = total
        self.across = window(self.across.start, cursor, room, total)
        return self.across

    @property
    def more(self) -> str:
        """Which ways there is more to see."""
        ways = {
            "←": self.across.start > 0,
            "↑": self.down.start > 0,
            "↓": self.down.stop < self._lines_in_all,
            "→": self.across.stop < self._columns_in_all,
        }
        arrows = "".join(arrow for arrow, is_hidden in ways.items() if is_hidden)
        return f"more {arrows}" if arrows else ""

    def entitle(self, title: str, *notes: str) -> None:
        """Set the title and the notes on the lower edge. Call it after scrolling, so that `more` is right."""
        title = clipped(self.prefix + title, self.size.width - 3)
        subtitle = "  ".join(filter(None, [*notes, self.more, self.tip]))
        if self._titles != (title, subtitle):  # setting one repaints the whole panel
            self._titles = title, subtitle
            self.border_title = Content(kept_in_place(title))
            self.border_subtitle = Content(subtitle) if subtitle else None


class Showing(Framed, Generic[Shown]):
    """A panel that gets what it shows from a function, its source."""

    _drawing: Shown | None = None  # so that the source is asked only once while drawing

    def __init__(self, source: Callable[[], Shown]) -> None:
        super().__init__()
        self._source = source

    @property
    def view(self) -> Shown:
        """The present state, which may be newer than what was last drawn."""
        return self._drawing or self._source()

    def redraw(self) -> None:
        if self.display and self.area.is_out_of_date:
            return
        self._drawing = self._source() if self.display else None
        super().redraw()
        self._drawing = None


class Panel(Showing[View]):
    """A panel that shows a snapshot."""

    def select_weight(self, block: int, unit: int, column: int | None = None, edit: bool = False) -> None:
        """Select the weight nearest to this place. With no column given, the selected column is kept."""
        column = self.view.place.column if column is None else column
        self.select(self.view.now.layout.nearest(block, unit, column), edit=edit)


class Cursor(Framed, can_focus=True):
    """A panel that takes the arrows, the wheel and clicks."""

    BINDINGS = [
        Binding("left", "move(-1, 0)"),
        Binding("up", "move(0, -1)"),
        Binding("down", "move(0, 1)"),
        Binding("right", "move(1, 0)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("home", f"move(-{_FAR}, 0)"),
        Binding("end", f"move({_FAR}, 0)"),
    ]

    def action_move(self, dx: int, dy: int) -> None:
        """Move the cursor, if the panel has one."""

    def point(self, x: int, y: int, twice: bool) -> None:
        """Select what was clicked on, if the panel has anything to select."""

    def action_page(self, direction: int) -> None:
        """Move by the planned height: a key that was typed ahead can come before the panel has its size."""
        planned = self.area.placed.get(self)
        height = planned.height - 2 if planned else self.size.height
        self.action_move(0, direction * max(1, height - 1))

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.point(offset.x, offset.y, event.chain > 1)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.action_move(*((1, 0) if event.shift else (0, 1)))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.action_move(*((-1, 0) if event.shift else (0, -1)))


class Scrolling(Cursor):
    """A panel of lines that the arrows scroll."""

    def content(self, width: int) -> tuple[str, list[Line]]:
        """A title and all the lines."""
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Line]:
        title, lines = self.content(width - 1)
        lines = self.scrolled(lines, height)
        self.entitle(title)
        return lines

    def scrolled(self, lines: list[Line], height: int) -> list[Line]:
        """The lines that are in sight."""
        return [lines[number] for number in self.follow_down(self.down.start, height, len(lines))]

    def action_move(self, dx: int, dy: int) -> None:
        self.down = range(self.down.start + dy, 0)
        self.redraw()


class CursorPanel(Cursor, Panel):
    """A snapshot's panel whose cursor is the view's selection."""


class ScrollingText(Scrolling, Panel):
    """Lines about a snapshot."""


Placement = dict[Framed, Region]  # in the order in which tab visits them


class PanelArea(Widget):
    """Places panels by a plan, and hides those that it leaves out. A panel is mounted when first needed."""

    def __init__(self, viewpoint: Callable[[], Viewpoint], subject: Callable[[], object]) -> None:
        """`subject` gives whatever decides which panels apply."""
        super().__init__()
        self.viewpoint = viewpoint
        self.placed: Placement = {}
        self.zoomable: list[Framed] = []  # the plan's panels, in its order, without its bars
        self._subject = subject
        self._planned_for: object = None

    @property
    def is_out_of_date(self) -> bool:
        """Has the subject changed since the last plan? Then a panel may no longer apply."""
        return self._subject() != self._planned_for

    @property
    def zoomed_panel(self) -> Framed | None:
        zoom = self.viewpoint().zoom
        return self.zoomable[zoom % len(self.zoomable)] if zoom is not None and self.zoomable else None

    def place(self, plan: Placement, room: Region) -> AwaitMount:
        self._planned_for = self._subject()
        bars = {panel: region for panel, region in plan.items() if region == Region(0, 0, room.width, 1)}
        self.zoomable = [panel for panel in plan if panel not in bars]
        if panel := self.zoomed_panel:
            plan = bars | {panel: rows(room, len(bars))[1]}
        for panel in self.placed.keys() - plan:
            panel.display = False
        for panel, region in plan.items() - self.placed.items():
            panel.area = self
            panel.display = True
            panel.styles.offset = region.offset
            panel.styles.width, panel.styles.height = region.size
            panel.set_class(region.height < 3, "bare")
        self.placed = plan
        return self.mount_all([panel for panel in plan if not panel.is_attached])


def is_roomy(room: Region) -> bool:
    """Is this the room of a terminal of about 120×40, or more?"""
    return room.width >= 116 and room.height >= 28


def columns(region: Region, *widths: int) -> list[Region]:
    """Regions of these widths from the left, and then the rest."""
    parts = []
    for width in widths:
        part, region = region.split_vertical(width)
        parts.append(part)
    return [*parts, region]


def evenly(panels: Sequence[Framed], region: Region) -> Placement:
    """Side by side, with equal widths."""
    return dict(zip(panels, columns(region, *[region.width // max(len(panels), 1)] * (len(panels) - 1))))


def rows(region: Region, *heights: int) -> list[Region]:
    """Regions of these heights from the top, and then the rest."""
    parts = []
    for height in heights:
        part, region = region.split_horizontal(height)
        parts.append(part)
    return [*parts, region]


def stacked(wanted: dict[Framed, int], region: Region) -> Placement:
    """One above another, with the heights wanted. The tallest give way, and the last has any spare lines."""
    heights = [min(height, region.height) for height in wanted.values()]
    while sum(heights) > region.height:
        heights[max(range(len(heights)), key=lambda n: (heights[n], n))] -= 1
    return dict(zip(wanted, rows(region, *heights[:-1])))
