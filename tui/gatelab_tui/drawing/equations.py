"""Worked arithmetic as lines of a panel."""

import re
from collections.abc import Sequence
from textwrap import wrap
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from gatelab.analysis.worked.tidying import sides
from gatelab.graph.arithmetic import Calculation
from gatelab_tui.drawing.canvas import Line, length, span
from gatelab_tui.drawing.palette import BOLD, DIM, KEY, PLAIN

_WIDEST_INDENT = 15


class Equation(NamedTuple):
    name: str
    middle: Sequence[str]  # the formula, and then the formula with the numbers put in
    result: str  # with its = or ≈
    is_main: bool = False  # the one to read first

    @classmethod
    def of(cls, step: Calculation, digits: int, is_main: bool = False) -> "Equation":
        return cls(*sides(step, digits), is_main)

    def brief(self, width: int) -> "Equation":
        """The equation without its numbers, if they would take a second line and it is not the main one."""
        return self if self.is_main or len(self.lines(width)) == 1 else self._replace(middle=self.middle[:1])

    def lines(self, width: int, stacked: bool = False) -> list[Line]:
        """On one line if it fits and is not `stacked`. Otherwise the numbers go under the formula."""
        head = span(f"{self.name} ", KEY if self.is_main else BOLD)
        style = BOLD if self.is_main else PLAIN
        groups = [[span(piece, style) for piece in _terms(f"= {side} ")] for side in self.middle] or [[]]
        groups[-1].append(span(self.result, KEY if self.is_main else BOLD))
        whole = [head, *(piece for group in groups for piece in group)]
        if length(whole) <= width and not stacked:
            return [whole]
        indent = span(" " * (head.cell_length if head.cell_length <= _WIDEST_INDENT else 4))
        lines: list[Line] = []
        for group in groups:
            lines.append([indent if lines else head])
            for piece in group:
                if len(lines[-1]) > 1 and length([*lines[-1], piece]) > width:
                    lines.append([indent])
                lines[-1].append(piece)
        return [part for line in lines for part in _folded(line, width, indent)]


def with_shapes(rule: list[Line], shapes: str, width: int) -> list[Line]:
    """A rule of matrices, with the shapes that make it fit: beside it if there is room, or else beneath."""
    if length(rule[-1]) + len(shapes) + 3 <= width:
        return [*rule[:-1], [*rule[-1], span(f"   {shapes}", DIM)]]
    return rule + [[span(f"  {line}", DIM)] for line in wrap(shapes, max(width - 2, 8))]


def _terms(text: str) -> list[str]:
    """A formula in pieces, cut before each +, − or / that is not inside brackets."""
    terms = [""]
    for piece in re.split(r"(?= [+−/] )", text):
        if terms[-1] and terms[-1].count("(") == terms[-1].count(")"):
            terms.append("")
        terms[-1] += piece
    return terms


def _folded(line: Line, width: int, indent: Segment) -> list[Line]:
    """A line that is still too long, broken between words."""
    if length(line) <= width:
        return [line]
    lines: list[Line] = [[]]
    for piece in line:
        for word in re.findall(r"\S+ ?| +", piece.text):
            if lines[-1] and length(lines[-1]) + cell_len(word.rstrip()) > width:
                lines.append([indent, span("  ")])
            lines[-1].append(span(word, piece.style or PLAIN))
    return lines
