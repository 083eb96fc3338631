"""The Graph screen's view of descent: the optimizers' paths on the contours, and where each has got to."""

from typing import NamedTuple

from rich.style import Style

from gatelab.analysis.circuit.side_by_side import Descents
from gatelab.analysis.pictures.contours import joined
from gatelab.text.numerals import exact
from gatelab_tui.drawing.axes import bottom_labels, left_labels, with_axes
from gatelab_tui.drawing.canvas import Line, clipped, left, right, span
from gatelab_tui.drawing.circuit import value_text
from gatelab_tui.drawing.page import Page, stroke
from gatelab_tui.drawing.palette import BAD, BOLD, CURSOR, DIM, Palette
from gatelab_tui.panels.panel import Showing

_CONTOUR = Style(color="bright_black")


class DescentView(NamedTuple):
    descents: Descents
    steps: int


def _inks(descents: Descents, palette: Palette) -> dict[str, Style]:
    return dict(zip(descents.each, (palette.side(False), palette.side(True), Style(color="green"))))


class Contours(Showing[DescentView]):
    """The optimizers' paths on the contours. Each ends in an initial, so that it needs no colour."""

    LEGEND = {
        "contours": "lines along which the result stays the same",
        "S M A": "plain descent, momentum and Adam",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        descents, steps = self.view
        across, up = descents.axes
        note = "the contours hold the other inputs at their start" if descents.is_slice else "o is the start"
        self.entitle(descents.circuit.formula, note)
        ticks = up.ticks(max(height // 3, 2))
        margin = min(max(len(up.name), *(len(label) for _, label in ticks), 1), width // 4)
        sheet = Page(max(width - margin - 1, 1), max(height - 1, 1))
        sheet.trace(stroke(descents.contours, sheet.width, sheet.height), _CONTOUR)
        marks = []
        for name, ink in _inks(descents, self.palette).items():
            places = descents.shares(descents.path(name, steps))
            sheet.trace(stroke(joined(*places.T), sheet.width, sheet.height), ink, merge=False)
            marks.append((places[-1], name[0].upper(), ink + CURSOR))
        for place, letter, ink in [*marks, (places[0], "o", BOLD)]:
            if place.min() >= 0 and place.max() <= 1:
                sheet.write(*sheet.spot(*place), letter, ink)
        labels = left_labels(ticks, up.name, margin, sheet.height)
        foot = bottom_labels(across.ticks(max(width // 12, 2)), across.name, sheet.width)
        return with_axes(sheet.lines(), labels, foot)


class Places(Showing[DescentView]):
    """Where each optimizer has got to, in numbers."""

    def draw(self, width: int, height: int) -> list[Line]:
        descents, steps = self.view
        self.entitle(f"Step {steps:,} with η = {exact(descents.lr)}")
        room = max((width - 11) // len(descents.names), 2)
        header = "".join(right(clipped(name, room - 1), room) for name in descents.names)
        lines = [[span(" " * 10 + header, DIM)]]
        for name, ink in _inks(descents, self.palette).items():
            path = descents.path(name, steps)
            place = path[-1].tolist()
            numbers = span("".join(right(value_text(value, self.viewpoint.digits), room) for value in place))
            if len(path) <= steps:
                numbers = span(f"  no finite value at step {len(path):,}", BAD)
            lines.append([span(name[0].upper(), ink + CURSOR), span(" " + left(name, 8), ink), numbers])
        return lines
