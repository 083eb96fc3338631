"""A rectangle of characters to draw on, in layers: a ground, lines of braille dots, then marks and words."""

from functools import cache
from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.style import Style

from gatelab.graph.arrays import Array, Indices, Mask, quietly
from gatelab_tui.drawing.canvas import Line, nearest, span
from gatelab_tui.drawing.palette import PLAIN

BLANK = 0x2800  # the character with no dots; each dot adds a bit to it
LEFT_DOTS = 0x47  # the bits of its left column
_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # [row][column] of a character


def stroke(segments: Array, width: int, height: int, thick: bool = False, dashed: bool = False) -> Indices:
    """The dots of some segments in `width` × `height` characters, as bits [line][column].

    Segments are [segment][end][x or y], from (0, 0) at the bottom left to (1, 1) at the top right.
    """
    dots = np.zeros((4 * height, 2 * width), bool)
    xs = segments[:, :, 0] * 2 * width - 0.5
    ys = (1 - segments[:, :, 1]) * 4 * height - 0.5
    with quietly():
        flat = np.abs(xs[:, 1] - xs[:, 0]) >= np.abs(ys[:, 1] - ys[:, 0])
        _one_for_each_column(dots, xs[flat], ys[flat], thick, dashed)
        _one_for_each_column(dots.T, ys[~flat], xs[~flat], thick, dashed)
    return _bits(dots)


def _one_for_each_column(dots: Mask, xs: Array, ys: Array, thick: bool, dashed: bool) -> None:
    """Light the nearest dot in each column that a segment crosses, or the two nearest."""
    if len(xs) == 0:
        return
    height, width = dots.shape
    firsts = np.ceil(xs.min(axis=1).clip(0, width)).astype(int)
    lasts = np.floor(xs.max(axis=1).clip(-1, width - 1)).astype(int)
    counts = np.maximum(lasts - firsts + 1, 0)
    segment = np.repeat(np.arange(len(xs)), counts)
    columns = firsts[segment] + np.arange(len(segment)) - np.repeat(counts.cumsum() - counts, counts)
    along = np.nan_to_num((columns - xs[segment, 0]) / (xs[segment, 1] - xs[segment, 0]))
    exact = ys[segment, 0] + along * (ys[segment, 1] - ys[segment, 0])
    for rows in (np.floor(exact), np.floor(exact) + 1) if thick else (np.floor(exact + 0.5),):
        shown = (rows >= 0) & (rows < height)
        if dashed:
            shown &= columns % 2 == 0
        dots[rows[shown].astype(int), columns[shown]] = True


def _bits(dots: Mask) -> Indices:
    characters = dots.reshape(len(dots) // 4, 4, -1, 2)
    return np.asarray((characters * _BITS[:, None, :]).sum(axis=(1, 3)))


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
        return nearest(column, self.width), nearest(line, self.height)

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
        """Write some text, or nothing if it does not fit whole."""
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
                line.append(
                    span("".join(glyphs[start:end]), _on(inks[start], ground) if ground else inks[start])
                )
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
def _on(ink: Style, ground: str) -> Style:
    return ink if ink.bgcolor else ink + Style(bgcolor=ground)
