"""What only the Compare screen shows: each side's heading, both losses on one plot, and the proof."""

from collections.abc import Callable

from gatelab import Race, proof
from gatelab.analysis.perceptron import cycle_lines
from gatelab.text.numerals import short
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, clipped, span
from gatelab_tui.drawing.palette import BOLD, CURSOR, DIM
from gatelab_tui.drawing.plot import PlotPen
from gatelab_tui.panels.loss_curve import log_series, loss_plot
from gatelab_tui.panels.panel import Framed
from gatelab_tui.panels.scrolling_text import ScrollingText
from gatelab_tui.panels.status_bars import wrapped


class SideHeading(Framed):
    def __init__(self, source: Callable[[], Race], side: int) -> None:
        super().__init__()
        self._source, self._side = source, side

    def draw(self, width: int, height: int) -> list[Line]:
        race = self._source()
        mine, other = race.sides[self._side].snapshot, race.sides[1 - self._side].snapshot
        letter = span(f" {'AB'[self._side]} ", CURSOR if race.active == self._side else BOLD)
        return [
            [
                letter,
                span(
                    " " + clipped(labels.contrast(mine, other), width - 5),
                    BOLD if race.active == self._side else DIM,
                ),
            ]
        ]


class RaceLosses(Framed):
    def __init__(self, source: Callable[[], Race]) -> None:
        super().__init__()
        self._source = source

    def draw(self, width: int, height: int) -> list[Line]:
        race, key, series = self._source(), [], []
        self.entitle("Loss", "log scale, by epochs")
        for letter, lab in zip("AB", race.sides):
            pen = PlotPen.of(self.palette, letter == "B")
            key += [pen.key(letter), span(f"{short(lab.snapshot.loss):9}", BOLD)]
            series.append(log_series(lab.snapshot.curve, width, pen))
        return [key, *loss_plot(series, race.epoch, width - 1, height - 1)]


class Proof(ScrollingText):
    def content(self, width: int) -> tuple[str, list[Line]]:
        now = self.view.now
        paragraphs = [*proof(now.setup), *cycle_lines(now)]
        lines = [[span(line)] for text in paragraphs for line in wrapped(self.app.console, text, width, 99)]
        return clipped(f"Is {now.table.name} separable?", width - 2), lines
