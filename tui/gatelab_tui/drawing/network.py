"""A layered network in characters. A weight is written on a straight stretch of its edge.

Edges fan out in braille. Where there is too little room for that, they share one upright wire:

    (x1 1)━━ × 0.500 ━━┳━━▶(h1 0.668)
    (x2 0)━━ ×−0.400 ━━┛╌╌╌(h2 0.310)
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab_tui.drawing.page import Page, stroke
from gatelab_tui.drawing.palette import CURSOR, PLAIN

_NARROWEST_FAN = 8
# By the arms that a joint has: up, down, left and right. Thin, and then thick.
_JOINTS = {
    "ud": "│┃",
    "lr": "─━",
    "dl": "╮┓",
    "dr": "╭┏",
    "ul": "╯┛",
    "ur": "╰┗",
    "udl": "┤┫",
    "udr": "├┣",
    "dlr": "┬┳",
    "ulr": "┴┻",
    "udlr": "┼╋",
}


class Words(NamedTuple):
    text: str
    style: Style


class Face(NamedTuple):
    """A unit, an input or a bias."""

    line: int
    words: Words
    under: Sequence[Words] = ()
    after: Words = Words("", PLAIN)
    before: str = ""


class Edge(NamedTuple):
    source: int
    unit: int
    style: Style
    rank: int = 0  # 0 is faint, 1 is in colour and 2 is thick too; each is drawn over those below
    dashed: bool = False
    label: Words | None = None


class UnitColumn(NamedTuple):
    faces: dict[int, Face]
    width: int  # to keep for the faces' words, which may need less for now


class Gap(NamedTuple):
    """The edges between two columns."""

    edges: Sequence[Edge]
    fans: bool  # or else they share an upright wire
    label_width: int = 0
    labels_at_source: bool = True  # or else at the units, as when one source is followed to them all
    going_back: bool = False


class Spot(NamedTuple):
    """Somewhere to click: a unit, or with a source one of its weights."""

    xs: range
    line: int
    gap: int
    unit: int
    source: int | None = None


def width_needed(columns: Sequence[UnitColumn], gaps: Sequence[Gap]) -> int:
    return sum(map(_column_width, columns)) + sum(map(_gap_width, gaps)) + _tail(columns[-1])


def _column_width(column: UnitColumn) -> int:
    under = (cell_len(words.text) for face in column.faces.values() for words in face.under)
    return max(column.width + 2, *under, 0)


def _gap_width(gap: Gap) -> int:
    """The width of the part where edges cross, an arrow's head, and any labels with a space on each side."""
    return _crossing(gap) + 1 + (gap.label_width + 3 if gap.label_width else 1)


def _crossing(gap: Gap) -> int:
    return _NARROWEST_FAN if gap.fans else 2


def _tail(column: UnitColumn) -> int:
    return max(cell_len(face.after.text) for face in column.faces.values())


class NetworkDrawing:
    def __init__(self, columns: Sequence[UnitColumn], gaps: Sequence[Gap], width: int, height: int) -> None:
        self.sheet = Page(width, height)
        self.spots: list[Spot] = []
        extra = max(width - width_needed(columns, gaps), 0) // len(gaps)
        lefts = [0]
        for column, gap in zip(columns, gaps):
            lefts.append(lefts[-1] + _column_width(column) + _gap_width(gap) + extra)
        self._middles = [x + _column_width(column) // 2 for x, column in zip(lefts, columns)]
        self._columns = columns
        for number, gap in enumerate(gaps):
            self._draw_gap(number, gap, lefts[number] + _column_width(columns[number]), lefts[number + 1])
        for number, column in enumerate(columns):
            for index, face in column.faces.items():
                self._draw_face(number, index, face)

    def _span(self, number: int, index: int) -> range:
        """The columns that a face takes, with its brackets, in the middle of its column."""
        width = cell_len(self._columns[number].faces[index].words.text) + 2
        start = self._middles[number] - width // 2
        return range(start, start + width)

    def _draw_face(self, number: int, index: int, face: Face) -> None:
        text, style = face.words
        span = self._span(number, index)
        self.sheet.write(span.start, face.line, f" {text} " if style is CURSOR else f"({text})", style)
        self.sheet.write(span.stop, face.line, *face.after)
        self.sheet.write(span.start - len(face.before), face.line, face.before, PLAIN)
        for line, words in enumerate(face.under, face.line + 1):
            self.sheet.write(self._middles[number] - cell_len(words.text) // 2, line, *words)
        if number:
            self.spots.append(Spot(span, face.line, number - 1, index))

    def _draw_gap(self, number: int, gap: Gap, left: int, right: int) -> None:
        sources = self._columns[number].faces
        units = self._columns[number + 1].faces
        # A fan that is much wider than it is high would blur, so spare width goes to the straight stretches.
        room = right - left - _gap_width(gap) + _crossing(gap)
        fan = min(room, max(2 * self.sheet.height, 12)) if gap.fans else 1
        straight = room - fan
        plain = 1 + (straight // 3 if gap.label_width else straight // 2)
        fan_left = right - plain - fan if gap.labels_at_source else left + plain
        fan_right = fan_left + fan

        edges = sorted(gap.edges, key=lambda edge: (edge.rank, bool(edge.label)))
        if gap.fans:
            self._draw_fan(
                [edge for edge in edges if not _is_broken(edge, gap)], sources, units, fan_left, fan_right
            )
        else:
            self._draw_joints(edges, sources, units, fan_left)
        # Of the edges that share a stretch, the last in that order gives it its look.
        for edge in {edge.source: edge for edge in edges}.values():
            start = self._span(number, edge.source).stop
            arrow = "◀" if gap.going_back and edge.rank == 2 else ""
            shaft = _stroke(edge, gap) * (fan_left - start - len(arrow))
            self.sheet.write(start, sources[edge.source].line, arrow + shaft, edge.style)
        for edge in {edge.unit: edge for edge in edges}.values():
            end = self._span(number + 1, edge.unit).start
            arrow = "▶" if not gap.going_back and edge.rank == 2 else ""
            shaft = _stroke(edge, gap) * (end - fan_right - len(arrow))
            self.sheet.write(fan_right, units[edge.unit].line, shaft + arrow, edge.style)

        start, end = (left, fan_left) if gap.labels_at_source else (fan_right, right)
        x = (start + end - gap.label_width - 1) // 2
        for edge in edges:
            if edge.label:
                line = sources[edge.source].line if gap.labels_at_source else units[edge.unit].line
                self.sheet.write(x, line, f" {edge.label.text} ", edge.label.style)
                self.spots.append(
                    Spot(range(x, x + gap.label_width + 2), line, number, edge.unit, edge.source)
                )

    def _draw_joints(
        self, edges: Sequence[Edge], sources: dict[int, Face], units: dict[int, Face], x: int
    ) -> None:
        """The upright wire. Each joint shows only the edges of the highest rank that pass through it."""
        arms: dict[tuple[int, int], set[str]] = defaultdict(set)  # by line and rank
        styles = {}
        for edge in edges:
            start = sources[edge.source].line
            end = units[edge.unit].line
            arms[start, edge.rank].add("l")
            arms[end, edge.rank].add("r")
            for line in range(min(start, end), max(start, end)):
                arms[line, edge.rank].add("d")
                arms[line + 1, edge.rank].add("u")
            for line in range(min(start, end), max(start, end) + 1):
                styles[line, edge.rank] = edge.style
        for line, rank in sorted(arms):
            joint = _JOINTS["".join(arm for arm in "udlr" if arm in arms[line, rank])]
            self.sheet.write(x, line, joint[rank == 2], styles[line, rank])

    def _draw_fan(
        self, edges: Sequence[Edge], sources: dict[int, Face], units: dict[int, Face], left: int, right: int
    ) -> None:
        sheet = self.sheet
        alike = defaultdict(list)
        for edge in edges:
            ends = [(left, sources[edge.source].line), (right, units[edge.unit].line)]
            shares = [(x / sheet.width, 1 - (line + 0.5) / sheet.height) for x, line in ends]
            alike[edge.rank, edge.style, edge.dashed].append(shares)
        rank_below = 0
        for (rank, style, dashed), segments in alike.items():
            if rank > rank_below:  # a character has one colour, so the dots of a lower rank give way
                sheet.dots[:] = 0
            sheet.trace(stroke(np.array(segments), sheet.width, sheet.height, rank == 2, dashed), style)
            rank_below = rank


def _stroke(edge: Edge, gap: Gap) -> str:
    return "━" if edge.rank == 2 else "╌" if _is_broken(edge, gap) else "─"


def _is_broken(edge: Edge, gap: Gap) -> bool:
    """Is an edge drawn broken off? It is where it would seem to carry another edge's written weight."""
    return bool(gap.label_width) and not edge.label and not (gap.fans and edge.rank)
