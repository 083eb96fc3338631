"""A panel of text that scrolls."""

from gatelab_tui.drawing.canvas import Line
from gatelab_tui.panels.cursor import CursorPanel, more


class ScrollingText(CursorPanel):
    _top = 0

    def content(self, width: int) -> tuple[str, list[Line]]:
        """A title and the lines."""
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Line]:
        title, lines = self.content(width - 1)
        self._top = max(0, min(self._top, len(lines) - height))
        shown = range(self._top, min(self._top + height, len(lines)))
        self.entitle(title, more(range(0), 0, shown, len(lines)))
        return lines[shown.start : shown.stop]

    def action_move(self, dx: int, dy: int) -> None:
        self._top += dy
        self.redraw()

    def point(self, x: int, y: int, twice: bool) -> None:
        """There is nothing to select."""
