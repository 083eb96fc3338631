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
from gatelab_tui.drawing.canvas import Line, bar, right, shortened, span
from gatelab_tui.drawing.chart import Pen, Series, chart
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, GOOD, PLAIN
from gatelab_tui.panels.panel import Cursor, Showing
from gatelab_tui.state.view import View

_GAP = "  "
_NARROWEST_BAR = 20  # columns of figures give way until the bars have so much room
_MOST_CURVES = 12


def _spaced(texts: list[str], widths: list[int]) -> str:
    return _GAP.join(map(right, texts, widths))


class _Listing(Cursor):
    """A heading, and a line for each item."""

    @property
    def at(self) -> int:
        raise NotImplementedError

    def listed(self, title: str, heading: str, item: Callable[[int], Line], count: int) -> list[Line]:
        """The cursor marks an item's first part."""
        lines = [[span(heading, DIM)]]
        for number in self.follow_down(self.at, self.size.height - 1, count):
            lines.append(item(number))
            if number == self.at:
                lines[-1][0] = span(lines[-1][0].text, CURSOR if self.has_focus else BOLD)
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
        varied_widths = [max(map(cell_len, [name, *texts])) for name, texts in zip(names, values)]
        start = _spaced(names, varied_widths)
        figures = [*labels.sweep_headings(sweep), "runs"]  # the last are the first to give way
        while True:
            figure_widths = [max(len(name), 6) for name in figures]
            bar_width = width - len(start + _spaced(figures, figure_widths)) - 2 * len(_GAP) - 1
            if bar_width >= _NARROWEST_BAR or len(figures) <= 2:
                break
            figures = [name for name in figures[:-1] if not name.startswith("centre")]
        bar_width = max(bar_width, 0)
        title, low, high = "Share of starts solved", "0%", "100%"
        if self.cell.setup.settings.corpus:
            title = "Mean share of unseen characters right"
        elif self.cell.is_fit:
            title, low, high = "Median R²" + " on unseen rows" * bool(self.cell.setup.test), "0", "1"
        scale = low + high.rjust(bar_width - len(low)) if bar_width > 8 else " " * bar_width

        def item(number: int) -> Line:
            cell = sweep.cells[number]
            filled = bar(labels.sweep_bar(cell), bar_width).rstrip()
            first, *others = map(right, labels.sweep_figures(cell, figures), figure_widths)
            return [
                span(_spaced([texts[number] for texts in values], varied_widths)),
                span(
                    _GAP + filled, self.palette.side(True) if number == self.at else self.palette.faint(True)
                ),
                span("·" * (bar_width - len(filled)), DIM),
                span(_GAP + first, PLAIN if cell.is_fit else BOLD),
                span(_GAP + _GAP.join(others)),
            ]

        heading = _GAP.join([start, scale, _spaced(figures, figure_widths)])
        return self.listed(title, heading, item, len(sweep.cells))


class SweepRuns(_Listing, Showing[SweepCell]):
    LEGEND = {"seed": "the number that gives a run its starting weights"}
    _ending: tuple[Result, View | None] | None = None

    @property
    def at(self) -> int:
        return max(0, min(self.viewpoint.run, len(self.view.results) - 1))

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
        near = cell.results[max(0, self.at - height) : self.at + height]
        self._write = Notation.of([run.loss for run in near], self.viewpoint.digits, signed=False)
        scores = ["solved at", "unseen" if cell.setup.test else "centre"]
        if cell.setup.settings.corpus:
            scores = ["", "unseen right" if cell.setup.test else ""]
        elif cell.is_fit:
            scores = ["R²", "unseen R²" if cell.setup.test else ""]
        names = ["seed", f"loss{self._write.factor}", " ", *scores]
        least = [max([0, *(len(str(run.seed)) for run in near)]), self._write.width, 1, len("converged"), 0]
        self._widths = [max(len(name), size) for name, size in zip(names, least)]
        return self.listed("Its runs", _spaced(names, self._widths), self._item, len(cell.results))

    def _item(self, number: int) -> Line:
        run = self.view.results[number]
        if run.test_accuracy is not None:
            last = f"{run.test_accuracy:.0%}"
        else:
            last = str(int(run.centre)) if run.solved and run.centre is not None else ""
        ending = run.stop.removeprefix("max-epochs") if run.solved_at is None else str(run.solved_at)
        if self.view.is_fit and not self.view.setup.settings.corpus:
            ending = labels.r2(run.r2)
            last = labels.r2(run.test_r2) if self.view.setup.test else ""
        mark = {True: "✓", False: "✗", None: " "}[run.solved]
        return [
            span(_spaced([str(run.seed), self._write(run.loss)], self._widths)),
            span(_GAP + mark + _GAP, GOOD if run.solved else BAD),
            span(_spaced([ending, last], self._widths[3:])),
        ]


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
