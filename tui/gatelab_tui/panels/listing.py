"""A framed list with a cursor, of which only the visible lines are made."""

from collections.abc import Callable

from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM
from gatelab_tui.panels.cursor import Cursor, more, window


class Listing(Cursor):
    _shown = range(0)
    _at = 0

    def __init__(self, moved: Callable[[], None]) -> None:
        super().__init__()
        self._moved = moved

    def count(self) -> int:
        raise NotImplementedError

    def headings(self, width: int) -> tuple[str, str]:
        """The panel's title, and the line above the items."""
        raise NotImplementedError

    def item(self, number: int, width: int) -> Line:
        """Its first part is what the cursor marks."""
        raise NotImplementedError

    @property
    def at(self) -> int:
        return max(0, min(self.wanted(), self.count() - 1))

    def wanted(self) -> int:
        """Where the cursor was put, which may be beyond the items that there are now."""
        return self._at

    def draw(self, width: int, height: int) -> list[Line]:
        title, heading = self.headings(width)
        self._shown = (
            window(self._shown.start, self.at, height - 1, self.count()) if self.count() else range(0)
        )
        self.entitle(title, more(range(0), 0, self._shown, self.count()))
        lines = [[span(heading, DIM)]]
        for number in self._shown:
            first, *rest = self.item(number, width)
            lines.append(
                [span(first.text, CURSOR if self.has_focus else BOLD) if number == self.at else first, *rest]
            )
        return lines

    def action_move(self, dx: int, dy: int) -> None:
        self.move_to(max(0, self.at + dy + (dx if abs(dx) > 1 else 0)))
        self._moved()

    def move_to(self, number: int) -> None:
        self._at = number

    def point(self, x: int, y: int, twice: bool) -> None:
        if 0 < y <= len(self._shown):
            self.action_move(0, self._shown[y - 1] - self.at)
            if twice:
                self.call_later(self.screen.run_action, "open")
