"""A sweep's cells, one cell's runs, and a chart of how they did."""

from collections.abc import Callable

import numpy as np
from rich.cells import cell_len

from gatelab.experiments.sweeps.cell import Result, SweepCell
from gatelab.experiments.sweeps.pictures import (
    cell_value,
    differing,
    last_epoch_worth_showing,
    setting_name,
    solved_by,
)
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.text.errors import InputError
from gatelab.text.numerals import Notation
from gatelab_tui import labels
from gatelab_tui.drawing.axes import round_up
from gatelab_tui.drawing.canvas import Cells, Line, Meter, aligned, nearest, shortened, span
from gatelab_tui.drawing.chart import Pen, Series, chart
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD
from gatelab_tui.panels.panel import Cursor, Showing
from gatelab_tui.state.view import View

_NARROWEST_BAR = 20  # columns of figures give way until the bars have so much room
_MOST_CURVES = 12


class _Listing(Cursor):
    """A line of headings, and a line for each item. The cursor is on an item's first cell."""

    @property
    def at(self) -> int:
        raise NotImplementedError

    def listed(self, title: str, headings: list[str], rows: list[Cells], sides: str) -> list[Line]:
        lines = aligned([[span(text, DIM) for text in headings], *rows], sides, self.size.width - 1, gap=2)
        if rows:
            line = lines[1 + self.at - self.down.start]
            line[0] = span(line[0].text, CURSOR if self.has_focus else BOLD)
        self.entitle(title)
        return lines

    def point(self, x: int, y: int, twice: bool) -> None:
        if 0 < y <= len(self.down):
            self.action_move(0, self.down[y - 1] - self.at)
            self.select(edit=twice)


class SweepCells(_Listing, Showing[Sweep]):
    """What each cell varies, a bar for how well it does, and as many of its figures as fit."""

    name_in_help = "Sweep"
    LEGEND = {
        "a line": "one set-up, trained from many random starts",
        "95% range": "where the true share solved most likely lies",
        "centre 0 1": "solved runs that answer 0, or 1, amid the rows",
    }

    @property
    def at(self) -> int:
        return min(self.viewpoint.cell, len(self.view.cells) - 1)

    @property
    def cell(self) -> SweepCell:
        return self.view.cells[self.at]

    def action_move(self, dx: int, dy: int) -> None:
        self.viewpoint.cell = max(0, self.at + dy + (dx if abs(dx) > 1 else 0))
        self.select()

    def draw(self, width: int, height: int) -> list[Line]:
        sweep = self.view
        varied = differing(sweep) or list(sweep.varied[:1]) or ["nnum"]
        longest = max(8, width // (len(varied) + 1))
        values = [shortened([cell_value(cell, name) for cell in sweep.cells], longest) for name in varied]
        names = [setting_name(name) for name in varied]
        room = width - 1 - sum(max(map(cell_len, [name, *texts])) + 2 for name, texts in zip(names, values))
        figures = [*labels.sweep_headings(sweep), "runs"]  # the last are the first to give way
        while (bar_width := room - sum(max(len(name), 6) + 2 for name in figures)) < _NARROWEST_BAR:
            if len(figures) <= 2:
                break
            figures = [name for name in figures[:-1] if not name.startswith("centre")]
        title, low, high = "Share of starts solved", "0%", "100%"
        if self.cell.setup.settings.corpus:
            title = "Mean share of unseen characters right"
        elif self.cell.is_fit:
            title, low, high = "Median R²" + " on unseen rows" * bool(self.cell.setup.test), "0", "1"
        scale = low + high.rjust(bar_width - len(low)) if bar_width > 8 else ""

        rows: list[Cells] = []
        for number in self.follow_down(self.at, height - 1, len(sweep.cells)):
            cell = sweep.cells[number]
            ink = self.palette.side(True) if number == self.at else self.palette.faint(True)
            first, *others = labels.sweep_figures(cell, figures)
            rows.append([span(texts[number]) for texts in values])
            rows[-1] += [Meter(labels.sweep_bar(cell), ink, "·"), span(first, BOLD), *map(span, others)]
        headings = [*names, scale, *(name.rjust(6) for name in figures)]
        return self.listed(title, headings, rows, ">" * len(names) + "*" + ">" * len(figures))


class SweepRuns(_Listing, Showing[SweepCell]):
    LEGEND = {"seed": "the number that gives a run its starting weights"}
    _ending: tuple[Result, View | None] | None = None

    @property
    def at(self) -> int:
        return nearest(self.viewpoint.run, len(self.view.results))

    def action_move(self, dx: int, dy: int) -> None:
        self.viewpoint.run = max(0, self.at + dy + (dx if abs(dx) > 1 else 0))
        self.select()

    def ending(self) -> View | None:
        """The selected run's network as it ended, if the sweep has kept it."""
        cell = self.view
        if not (cell.ends and cell.results):
            return None
        run = cell.results[self.at]
        if self._ending is None or self._ending[0] is not run:
            params = cell.ends[run.seed].tolist()
            try:
                self._ending = run, View(cell.open(run.seed).edit(list(range(len(params))), params))
            except InputError:  # its loss overflows
                self._ending = run, None
        return self._ending[1]

    def draw(self, width: int, height: int) -> list[Line]:
        cell = self.view
        runs = [cell.results[number] for number in self.follow_down(self.at, height - 1, len(cell.results))]
        write = Notation.of([run.loss for run in runs], self.viewpoint.digits, signed=False)
        columns = _run_columns(cell)
        rows: list[Cells] = []
        for run in runs:
            mark = span({True: "✓", False: "✗", None: " "}[run.solved], GOOD if run.solved else BAD)
            rows.append([span(str(run.seed)), span(write(run.loss)), mark])
            rows[-1] += [span(text(run)) for text in columns.values()]
        return self.listed("Its runs", ["seed", f"loss{write.factor}", "", *columns], rows, ">>>>>")


def _run_columns(cell: SweepCell) -> dict[str, Callable[[Result], str]]:
    """The headings that apply to a cell's runs, and how to write a run's figure under each."""

    def ending(run: Result) -> str:
        return run.stop.removeprefix("max-epochs") if run.solved_at is None else str(run.solved_at)

    def right(run: Result) -> str:
        return "" if run.test_accuracy is None else f"{run.test_accuracy:.0%}"

    def centre(run: Result) -> str:
        return str(int(run.centre)) if run.solved and run.centre is not None else ""

    if cell.is_fit and not cell.setup.settings.corpus:
        unseen = {"unseen R²": lambda run: labels.r2(run.test_r2)} if cell.setup.test else {}
        return {"R²": lambda run: labels.r2(run.r2), **unseen}
    first = "ended" if cell.is_fit else "solved at"
    if cell.setup.test:
        return {first: ending, "unseen": right}
    return {first: ending} if cell.is_fit else {first: ending, "centre": centre}


class SweepChart(Showing[tuple[Sweep, SweepCell]]):
    """How soon the runs were solved, or how well they fit. The selected cell is in colour."""

    LEGEND = {"the curve": "how the starts had fared by each epoch"}

    def draw(self, width: int, height: int) -> list[Line]:
        sweep, chosen = self.view
        others = [cell for cell in sweep.cells if cell is not chosen and cell.is_fit == chosen.is_fit]
        pens = dict.fromkeys(others[:_MOST_CURVES], Pen(DIM, dotted=not self.palette.fills)) | {
            chosen: Pen.of_side(self.palette, first=True)
        }
        page = Page(width - 1, height)
        if chosen.is_fit:
            score = "Share right" if chosen.setup.settings.corpus else "R²"
            self.entitle(
                f"{score} of each start" + ", unseen" * bool(chosen.setup.test), "starts, best first"
            )
            series = [_ranked(cell, 2 * width, pen) for cell, pen in pens.items() if cell.results]
            chart(series, round_up(sweep.runs), ((0, "≤0"), (0.5, "0.5"), (1, "1")), page)
        else:
            self.entitle("Solved so far", "by epochs")
            end = round_up(last_epoch_worth_showing(list(pens)))
            epochs = np.unique(np.linspace(0, end, 2 * width).round())
            series = [
                Series(epochs, solved_by(cell, epochs), pen) for cell, pen in pens.items() if cell.results
            ]
            chart(series, end, ((0, "0%"), (0.5, "50%"), (1, "100%")), page)
        return page.lines()


def _ranked(cell: SweepCell, points: int, pen: Pen) -> Series:
    """The scores of a cell's runs from the best to the worst, at no more than so many points."""
    score = "test_accuracy" if cell.setup.settings.corpus else "test_r2" if cell.setup.test else "r2"
    scores = np.array([getattr(run, score) for run in cell.results], float)
    ranks = np.unique(np.linspace(0, len(scores) - 1, points).round().astype(int))
    return Series(ranks + 1, -np.sort(-scores)[ranks], pen)
