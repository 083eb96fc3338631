"""A framed canvas that draws a view, and the area that panels are laid out on."""

from collections.abc import Callable
from dataclasses import dataclass

from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.widget import Widget

from gatelab_tui.drawing.canvas import Canvas
from gatelab_tui.state.view import View


@dataclass
class Select(Message):
    """The user pointed at a parameter or a row."""

    panel: "Panel"
    parameter: int | None = None
    row: int | None = None
    edit: bool = False


class Framed(Canvas):
    _titles = ("", "")
    tip = ""  # a hint from the screen, shown after any subtitle

    def entitle(self, title: str, subtitle: str = "") -> None:
        """Setting a title repaints the whole panel, so it is done only on a change."""
        subtitle = "  ".join(filter(None, [subtitle, self.tip]))
        if self._titles != (title, subtitle):
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Content(title), Content(subtitle) if subtitle else None


class Panel(Framed):
    _drawing: View | None = None

    def __init__(self, source: Callable[[], View]) -> None:
        super().__init__()
        self._source = source

    @property
    def view(self) -> View:
        """The present state, even if frames have been dropped since the panel was last drawn."""
        return self._drawing or self._source()

    def redraw(self) -> None:
        if self.display:
            self._drawing = self._source()
            super().redraw()
            self._drawing = None


Plan = dict[Framed, Region]


class PanelArea(Widget):
    """Places panels by a plan made for the room there is, and hides those that the plan leaves out."""

    def __init__(self, plan: Callable[[Region], Plan], *panels: Framed) -> None:
        super().__init__(*panels)
        self.panels, self._plan = panels, plan
        self.placed: Plan = {}

    def place(self, room: Size) -> None:
        plan = self._plan(Region(0, 0, max(room.width, 40), max(room.height, 10)))
        if plan == self.placed:
            return
        self.placed = plan
        for panel in self.panels:
            panel.display = panel in plan
            if region := plan.get(panel):
                panel.styles.offset = region.offset
                panel.styles.width, panel.styles.height = region.size
                panel.set_class(region.height < 3, "bare")


def columns(region: Region, *widths: int) -> list[Region]:
    """Regions of these widths from the left, and then the rest."""
    parts = []
    for width in widths:
        part, region = region.split_vertical(width)
        parts.append(part)
    return [*parts, region]


def rows(region: Region, *heights: int) -> list[Region]:
    """Regions of these heights from the top, and then the rest."""
    parts = []
    for height in heights:
        part, region = region.split_horizontal(height)
        parts.append(part)
    return [*parts, region]
