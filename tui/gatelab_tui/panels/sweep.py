"""A sweep's cells, one cell's runs, and how soon they were solved."""

from collections.abc import Callable

import numpy as np

from gatelab.lab.sweep import Sweep
from gatelab.lab.sweep_cell import Cell
from gatelab.text.numerals import fitted
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, right, span
from gatelab_tui.drawing.palette import BAD, DIM, GOOD
from gatelab_tui.drawing.plot import Series, count_ticks, plot, round_up
from gatelab_tui.panels.listing import Listing
from gatelab_tui.panels.panel import Framed


class SweepCells(Listing):
    def __init__(self, source: Callable[[], Sweep], moved: Callable[[], None]) -> None:
        super().__init__(moved)
        self._source = source

    @property
    def cell(self) -> Cell:
        return self._source().cells[self.at]

    def count(self) -> int:
        return len(self._source().cells)

    def headings(self, width: int) -> tuple[str, str]:
        names = labels.sweep_headings(self._source())
        sweep = self._source()
        values = [max(len(cell.setup.settings.text(name)) for cell in sweep.cells) for name in sweep.varied]
        self._widths = [
            max(len(name), size, 4) + (width > 100) for name, size in zip(names, values + [0] * len(names))
        ]
        return "Share of starts solved", " ".join(map(right, names, self._widths))

    def item(self, number: int, width: int) -> Line:
        sweep = self._source()
        cell = sweep.cells[number]
        text = " ".join(map(right, labels.sweep_row(sweep, cell), self._widths)) + " "
        room = width - len(text) - 2
        if room < 6 or not cell.results:
            return [span(text)]
        share, (low, high) = (
            round(room * cell.solved / len(cell.results)),
            (round(room * end) for end in cell.interval),
        )
        bar = "━" * low + "─" * (share - low)
        return [
            span(text),
            span(" " + bar, self.palette.side(True)),
            span("─" * (high - share) + "·" * (room - high), DIM),
        ]


class SweepRuns(Listing):
    def __init__(self, cells: SweepCells, moved: Callable[[], None]) -> None:
        super().__init__(moved)
        self._cells = cells

    def count(self) -> int:
        return len(self._cells.cell.results)

    def headings(self, width: int) -> tuple[str, str]:
        last = "unseen" if self._cells.cell.setup.test else "centre"
        return "Its runs", f"{'seed':>6}{'epochs':>7}{'loss':>9} {'solved at':>10} {last}"

    def item(self, number: int, width: int) -> Line:
        run = self._cells.cell.results[number]
        mark = span(" ✓", GOOD) if run.solved else span(" ✗" if run.solved is False else "  ", BAD)
        last = (
            str(int(bool(run.centre))) * bool(run.solved)
            if run.test_accuracy is None
            else f"{run.test_accuracy:.0%}"
        )
        ending = (
            f"{run.stop.removeprefix('max-epochs') if run.solved_at is None else run.solved_at:>9}{last:>7}"
        )
        return [span(f"{run.seed:>6}{run.epochs:>7}{fitted(run.loss, 9, 5, sign='')}"), mark, span(ending)]


class SolvedCurve(Framed):
    """The selected cell in colour, and the others faint behind it."""

    def __init__(self, source: Callable[[], Sweep], cells: SweepCells) -> None:
        super().__init__()
        self._source, self._cells = source, cells

    def draw(self, width: int, height: int) -> list[Line]:
        self.entitle("Solved so far", "by epochs")
        chosen = self._cells.cell
        cells = [cell for cell in self._source().cells[:12] if cell is not chosen] + [chosen]
        times = {
            cell: np.sort(
                [run.epochs if run.solved_at is None else run.solved_at for run in cell.results if run.solved]
            )
            for cell in cells
            if cell.results
        }
        late = [found[len(found) * 98 // 100] for found in times.values() if len(found)]
        end = round_up(max(late, default=chosen.setup.settings.maxit))
        epochs = np.linspace(0, end, width)
        series = [
            Series(
                epochs,
                np.searchsorted(found, epochs, "right") / len(cell.results),
                self.palette.side(True) if cell is chosen else DIM,
            )
            for cell, found in times.items()
        ]
        return plot(series, width - 1, height, count_ticks(end), ((0, "0%"), (0.5, "50%"), (1, "100%")))
