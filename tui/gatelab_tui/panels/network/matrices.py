"""Matrices of numbers: the weights, their gradients and last changes, and the deltas."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from gatelab.analysis.pictures.answers import has_given_up
from gatelab.graph.arrays import Array
from gatelab.nn.layout import Layout
from gatelab.text.numerals import Notation
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, bar, left, nearest, right, shortened, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM
from gatelab_tui.panels.panel import CursorPanel

_WIDEST_BAR = 12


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
    """Sections of numbers with a cursor. Those in sight share one notation, and may have bars."""

    heading = ""
    shows_cursor = False  # even without the focus?
    sizes = (1e-3, 0.1)  # below the first a number is drawn faint, and above the second bold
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
        """One character to follow a number, in place of its bar."""
        return ""

    def note(self) -> str:
        return ""

    def notation(self, values: list[float]) -> Notation:
        return Notation.of(values, self.view.digits)

    def draw(self, width: int, height: int) -> list[Line]:
        sections = self.sections()
        cursor = self.cursor()
        lines = [(s, row) for s, section in enumerate(sections) for row in range(HEADING, len(section.rows))]
        most = max(section.width for section in sections)
        names = [name for section in sections for name in section.rows[-10:]]  # the longest come last
        self._label_width = min(max(2, *map(cell_len, names)), 8) + 1
        room = width - self._label_width
        narrowest = max(self.view.digits, 4) + 4  # a sign, a point, one more decimal and a gap
        self._cell_width = max(narrowest, min(room // most, narrowest + _WIDEST_BAR))
        self.follow_across(cursor.column, room // self._cell_width, most)
        # The top line always holds a heading, so the window proper is one line shorter.
        self.follow_down(lines.index(cursor[:2]) - 1, height - 1, len(lines) - 1)
        body = lines[self.down.start + 1 : self.down.stop + 1]
        self._shown = [(lines[self.down.start][0], HEADING), *body]
        if body and body[0][1] == HEADING:  # the top heading would have no rows under it
            body = lines[self.down.start + 1 : self.down.stop + 2]
            self._shown = body
        if len(self._shown) > 1 and self._shown[-1][1] == HEADING:  # and nor would this one
            self._shown = self._shown[:-1]

        cells = [GridCell(s, row, c) for s, row in body if row != HEADING for c in self._columns(sections[s])]
        values = {cell: self.value(cell) for cell in cells}
        write = self.notation(list(values.values()))
        side = f" of {'AB'[self.view.sides.index(self.view.now)]}" if len(self.view.sides) > 1 else ""
        self.entitle(f"{self.heading}{side} {write.factor}".strip(), self.note())
        drawn = []
        for s, row in self._shown:
            if row == HEADING:
                drawn.append(self._headings(sections[s], write))
                continue
            name = left(sections[s].rows[row], self._label_width - 1)
            line = [span(name + " ", BOLD if (s, row) == cursor[:2] else DIM)]
            for column in self._columns(sections[s]):
                cell = GridCell(s, row, column)
                line += self._cell(cell, values[cell], write, cell == cursor)
            drawn.append(line)
        return drawn

    def _columns(self, section: Section) -> range:
        """A section's columns that are in sight. A narrow section stays in sight while a wide one scrolls."""
        first = max(0, min(self.across.start, section.width - len(self.across)))
        return range(first, min(first + len(self.across), section.width))

    def _headings(self, section: Section, write: Notation) -> Line:
        """A section's line of names. Each ends where its numbers do, unless it is longer than they are."""
        names = shortened([section.column_name(c) for c in self._columns(section)], self._cell_width - 1)
        cells = (left(right(name, max(write.width, cell_len(name))), self._cell_width) for name in names)
        return [span(" " * self._label_width + "".join(cells), DIM)]

    def _cell(self, cell: GridCell, value: float, write: Notation, is_cursor: bool) -> Line:
        colour = self.palette.signed(value, *self.sizes)
        number = span(write(value), CURSOR if is_cursor and (self.shows_cursor or self.has_focus) else colour)
        spare = self._cell_width - write.width
        if mark := self.mark(cell):
            return [number, span(mark.ljust(spare), BOLD)]
        size = " " + bar(abs(value) / (write.largest or 1), spare - 3) if spare >= 7 else ""
        return [number, span(size.ljust(spare), self.palette.faint(value > 0))]

    def action_move(self, dx: int, dy: int) -> None:
        sections = self.sections()
        cursor = self.cursor()
        units = [(s, row) for s, section in enumerate(sections) for row in range(len(section.rows))]
        s, row = units[nearest(units.index(cursor[:2]) + dy, len(units))]
        self.choose(GridCell(s, row, nearest(cursor.column + dx, sections[s].width)))

    def point(self, x: int, y: int, twice: bool) -> None:
        if y < len(self._shown) and self._shown[y][1] != HEADING:
            s, row = self._shown[y]
            columns = self._columns(self.sections()[s])
            at = nearest((x - self._label_width) // self._cell_width, len(columns))
            self.choose(GridCell(s, row, columns[at]), edit=twice)


NUMBERS_WIDTH = 46  # five numbers, their names and the frame


def grid_height(layout: Layout) -> int:
    """The lines that a number for each parameter takes, with the headings and the frame."""
    return len(layout.units) + len(layout.blocks) + 2


class ParameterGrid(Grid):
    """One number for each parameter."""

    def values(self) -> Array:
        raise NotImplementedError

    def index(self, cell: GridCell) -> int:
        return self.view.now.layout.blocks[cell.section].index(cell.row, cell.column)

    def sections(self) -> list[Section]:
        now = self.view.now
        blocks = enumerate(now.layout.blocks)
        return [Section(labels.units(now, n), b.shape[1], b.columns.__getitem__) for n, b in blocks]

    def cursor(self) -> GridCell:
        return GridCell(*self.view.place)

    def value(self, cell: GridCell) -> float:
        return self.values().item(self.index(cell))

    def choose(self, cell: GridCell, edit: bool = False) -> None:
        self.select(parameter=self.index(cell), edit=edit)


class WeightGrid(ParameterGrid):
    heading = "Weights"
    sizes = (1.0, 4.0)
    shows_cursor = True  # the editing keys act on it, whichever panel has the focus

    def legend(self) -> dict[str, str]:
        marks = {"h1, x1": "the weight into unit h1 from x1; Y is the output"}
        if self.palette.fills:
            return marks | {"blue orange": "positive, negative; * marks a frozen weight"}
        return marks | {"*": "a frozen weight"}

    def values(self) -> Array:
        view = self.view
        return view.update.before if view.update else view.now.params

    def notation(self, values: list[float]) -> Notation:
        """Weights that training has shrunk to nothing are shown as nothing, and not magnified."""
        is_tiny = max(map(abs, values), default=0) < 1e-3 and not has_given_up(self.view.now)
        return Notation.of(values, self.view.digits, scale=0 if is_tiny else 0.1)

    def mark(self, cell: GridCell) -> str:
        rate = self.view.now.rates[self.index(cell)]
        return "" if rate == 1 else "*" if rate == 0 else "~"

    def note(self) -> str:
        rates = self.view.now.rates
        kinds = {"* frozen": (rates == 0).any(), "~ own rate": ((rates != 0) & (rates != 1)).any()}
        return "  ".join(text for text, present in kinds.items() if present)


class GradientGrid(ParameterGrid):
    LEGEND = {"∂C/∂W": "how fast the loss C rises with each weight"}
    heading = "Gradients ∂C/∂W"

    def note(self) -> str:
        return "mean, variance: not learned" * bool(self.view.now.layout.is_statistic.any())

    def values(self) -> Array:
        view = self.view
        return view.update.trace.gradient if view.update else view.now.gradient


class ChangeGrid(ParameterGrid):
    LEGEND = {"ΔW": "what the last epoch added to each weight"}
    heading = "Last change ΔW"

    def values(self) -> Array:
        return self.view.now.change


class DeltaGrid(Grid):
    """A line for each unit and a column for each row of the table."""

    LEGEND = {"δ": "∂C/∂Z: how fast the loss rises with the unit's sum Z"}
    heading = "Deltas δ, by row"

    @property
    def _units(self) -> list[tuple[int, int]]:
        """Each unit's layer, and its place in that layer."""
        return list(self.view.now.layout.units.values())

    def sections(self) -> list[Section]:
        now = self.view.now
        units = [unit for block in range(len(now.layout.blocks)) for unit in labels.units(now, block)]
        return [Section(units, len(now.table), lambda row: labels.row(now.table, row))]

    def cursor(self) -> GridCell:
        return GridCell(0, self._units.index(self.view.place[:2]), self.view.row)

    def value(self, cell: GridCell) -> float:
        layer, unit = self._units[cell.row]
        trace, at = self.view.now.trace_at(cell.column)
        return trace.layers[layer].delta.item(unit, at)

    def choose(self, cell: GridCell, edit: bool = False) -> None:
        self.select(row=cell.column)
        self.select_weight(*self._units[cell.row])
