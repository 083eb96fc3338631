"""A rectangle of characters to draw on, in layers: a ground, then lines, then marks and words."""

from functools import cache
from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.graph.arrays import Array, Indices
from gatelab_tui.drawing.braille import BLANK
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import PLAIN

Spot = tuple[int, int]  # a column and a line, from the top left


class Page:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.glyphs = [[" "] * width for _ in range(height)]
        self.inks = [[PLAIN] * width for _ in range(height)]
        self.grounds: list[list[str | None]] = [[None] * width for _ in range(height)]
        self.dots = np.zeros((height, width), np.int64)  # the braille drawn so far
        self.written = np.zeros((height, width), bool)  # where there is a mark or a word

    def spot(self, x: float, y: float) -> Spot:
        """The character at a place given in shares, from the bottom left."""
        column = int(x * self.width)
        line = int((1 - y) * self.height)
        return max(0, min(column, self.width - 1)), max(0, min(line, self.height - 1))

    def spots(self, places: Array) -> list[list[int]]:
        """`spot` for many places at once."""
        columns = (places[:, 0] * self.width).clip(0, self.width - 1)
        lines = ((1 - places[:, 1]) * self.height).clip(0, self.height - 1)
        spots: list[list[int]] = np.column_stack([columns, lines]).astype(np.int64).tolist()
        return spots

    def trace(self, bits: Indices, ink: Style, merge: bool = True) -> None:
        """Add braille. A character has one colour, so without `merge` it loses the dots that it had."""
        self.dots = self.dots | bits if merge else np.where(bits, bits, self.dots)
        lines, columns = np.nonzero(bits)
        for line, column, dots in zip(lines.tolist(), columns.tolist(), self.dots[lines, columns].tolist()):
            self.glyphs[line][column] = chr(BLANK + dots)
            self.inks[line][column] = ink

    def write(self, column: int, line: int, text: str, ink: Style) -> None:
        """Text that does not fit whole is left out."""
        end = column + cell_len(text)
        if column < 0 or end > self.width or not 0 <= line < self.height:
            return
        # One slot holds a wide letter and the next holds nothing, so the line keeps its length.
        slots = list(text) if text.isascii() else _slots(text)
        self.glyphs[line][column:end] = slots
        self.inks[line][column:end] = [ink] * len(slots)
        self.written[line, column:end] = True

    def is_free(self, column: int, line: int, length: int, of_lines: bool = True) -> bool:
        """Could so many characters go here, with a gap between them and any other mark or word?"""
        if column < 0 or column + length > self.width or not 0 <= line < self.height:
            return False
        if self.written[line, max(0, column - 1) : column + length + 1].any():
            return False
        return not (of_lines and self.dots[line, column : column + length].any())

    def lines(self) -> list[Line]:
        result = []
        for glyphs, inks, grounds in zip(self.glyphs, self.inks, self.grounds):
            line = []
            start = 0
            for (_, ground), run in groupby(zip(map(id, inks), grounds)):
                end = start + len(list(run))
                line.append(span("".join(glyphs[start:end]), _on(inks[start], ground)))
                start = end
            result.append(line)
        return result


def _slots(text: str) -> list[str]:
    slots: list[str] = []
    for letter in text:
        if cell_len(letter):
            slots += [letter, ""][: cell_len(letter)]
    return (slots + [" "] * cell_len(text))[: cell_len(text)]


@cache
def _on(ink: Style, ground: str | None) -> Style:
    return ink if ground is None or ink.bgcolor else ink + Style(bgcolor=ground)
