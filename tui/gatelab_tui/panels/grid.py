"""Matrices of numbers under their headings, of which only the visible part is ever formatted."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.segment import Segment

from gatelab.text.numerals import fitted
from gatelab_tui.drawing.canvas import Line, left, right, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM
from gatelab_tui.panels.cursor import CursorPanel, more, window


class Section(NamedTuple):
    rows: Sequence[str]
    width: int
    column_name: Callable[[int], str]


class GridCell(NamedTuple):
    section: int
    row: int
    column: int


HEADING = -1  # in place of a row's number


class Grid(CursorPanel):
    heading = ""
    sizes = (1e-3, 0.1)  # below the first a number is drawn faint, and above the second bold
    whole_digits, figures = 1, 2
    _down = _across = range(0)
    _shown: Sequence[tuple[int, int]] = ()
    _label_width = _cell_width = 1

    def sections(self) -> list[Section]:
        raise NotImplementedError

    def cursor(self) -> GridCell:
        raise NotImplementedError

    def value(self, cell: GridCell) -> float:
        raise NotImplementedError

    def choose(self, cell: GridCell, edit: bool = False) -> None:
        raise NotImplementedError

    def mark(self, cell: GridCell) -> str:
        return " "

    def legend(self) -> str:
        return ""

    def draw(self, width: int, height: int) -> list[Line]:
        sections, cursor = self.sections(), self.cursor()
        lines = [(s, row) for s, section in enumerate(sections) for row in range(HEADING, len(section.rows))]
        most = max(section.width for section in sections)
        self._label_width = min(max(2, *(len(section.rows[-1]) for section in sections)), 6) + 1
        self._cell_width = max(8, min((width - self._label_width) // most, 12))
        self._across = window(
            self._across.start, cursor.column, (width - self._label_width) // self._cell_width, most
        )
        # The top line always holds a heading, so the window proper is one line shorter.
        self._down = window(self._down.start, lines.index(cursor[:2]) - 1, height - 1, len(lines) - 1)
        body = lines[self._down.start + 1 : self._down.stop + 1]
        self._shown = [(lines[self._down.start][0], HEADING), *body]
        hint = more(self._across, most, self._down, len(lines) - 1)
        self.entitle(self.heading, "  ".join(filter(None, [self.legend(), hint])))
        return [self._line(sections[s], s, row, cursor) for s, row in self._shown]

    def _columns(self, section: Section) -> range:
        """A narrow section stays in sight while a wide one scrolls."""
        first = max(0, min(self._across.start, section.width - len(self._across)))
        return range(first, min(first + len(self._across), section.width))

    def _line(self, section: Section, number: int, row: int, cursor: GridCell) -> Line:
        if row == HEADING:
            names = (right(section.column_name(c), self._cell_width - 1) for c in self._columns(section))
            return [span(" " * self._label_width + " ".join(names), DIM)]
        line = [
            span(left(section.rows[row], self._label_width), BOLD if (number, row) == cursor[:2] else DIM)
        ]
        return line + [self._cell(GridCell(number, row, column), cursor) for column in self._columns(section)]

    def _cell(self, cell: GridCell, cursor: GridCell) -> Segment:
        value, width = self.value(cell), self._cell_width - 1
        style = self.palette.signed(value, *self.sizes)
        if cell == cursor and self.shows_cursor:
            style = CURSOR
        return span(
            fitted(value, width, width - 2 - self.whole_digits, figures=self.figures) + self.mark(cell), style
        )

    @property
    def shows_cursor(self) -> bool:
        return self.has_focus

    def action_move(self, dx: int, dy: int) -> None:
        sections, cursor = self.sections(), self.cursor()
        units = [(s, row) for s, section in enumerate(sections) for row in range(len(section.rows))]
        s, row = units[max(0, min(units.index(cursor[:2]) + dy, len(units) - 1))]
        self.choose(GridCell(s, row, max(0, min(cursor.column + dx, sections[s].width - 1))))

    def point(self, x: int, y: int, twice: bool) -> None:
        if y < len(self._shown) and self._shown[y][1] != HEADING:
            s, row = self._shown[y]
            columns = self._columns(self.sections()[s])
            at = max(0, min((x - self._label_width) // self._cell_width, len(columns) - 1))
            self.choose(GridCell(s, row, columns[at]), edit=twice)
