"""An array as an image with square pixels: in colour, or by shade where there is none.

`side` is a pixel's side in columns, and a line of text is two columns high. Below 1, pixels share a place.
"""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from math import ceil

import numpy as np
from rich.segment import Segment
from rich.style import Style

from gatelab.analysis.pictures.images import Box
from gatelab.graph.arrays import Array, quietly
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import BOLD, DIM, Palette
from gatelab_tui.scale import levels

# For each level from −6 to 6. An image paints its own dark ground, so it is the same on light and dark.
_LEVELS = 6
_SIGNED = (215, 208, 166, 130, 94, 52, 235, 17, 19, 26, 33, 39, 117)
_GREYS = (235,) * 7 + (238, 241, 244, 248, 252, 231)
_SHADES = "≡≡==-- ░░▒▒▓█"
_BOX = "color(201)"


def fitting_side(down: int, across: int, width: int, height: int, most: int = 4) -> float:
    """The largest side at which so many pixels fit in so many columns and lines."""
    side = min(max(width, 1) / across, 2 * max(height, 1) / down, most)
    return int(side) or side


def image_lines(
    shares: Array, side: float, palette: Palette, is_signed: bool = False, box: Box | None = None
) -> list[Line]:
    """`shares` is (down, across), from 0 to 1 or −1 to 1 if signed, or (3, down, across) in colour."""
    with quietly():
        shares = _resized(np.nan_to_num(shares).clip(-is_signed, 1), side)
    if shares.ndim == 3 and palette.fills:
        red, green, blue = np.digitize(255 * shares, (48, 115, 155, 195, 235))  # the terminal's colour cube
        codes = 16 + 36 * red + 6 * green + blue
    else:
        shares = shares.mean(axis=0) if shares.ndim == 3 else shares
        codes = np.rint(_LEVELS * shares).astype(int)
        if palette.fills:
            codes = np.take(_SIGNED if is_signed else _GREYS, codes + _LEVELS)
    rows = codes.tolist()
    pairs = zip(rows[::2], [*rows[1::2], [None] * len(rows[0])])
    lines = [_coloured_line(*pair) if palette.fills else list(map(_shaded, *pair)) for pair in pairs]
    if not palette.fills:  # a dot marks each pixel that is 0, so that the image has an outline
        for line in lines[:: max(int(side) // 2, 1)]:
            for x in range(0, len(line), max(int(side), 2)):
                line[x] = span("·", DIM) if line[x].text == " " else line[x]
    if box:
        _outline(lines, box, side, palette)
    return lines


def heat_map(values: Array, low: float, high: float, palette: Palette) -> list[Line]:
    """A map from orange to blue, with a line for every two rows of `values`."""
    rows = levels(values, low, high)
    return [list(map(palette.cell, upper, lower)) for upper, lower in zip(rows[::2], rows[1::2])]


def colour_key(palette: Palette) -> str:
    return "blue +, orange −" if palette.fills else "▒█ +, =≡ −"


def beside(blocks: Sequence[Sequence[Line]], widths: Sequence[int]) -> list[Line]:
    """Blocks of lines from left to right, each padded or cut to its width."""
    return [
        [part for line, width in zip(lines, widths) for part in Segment.adjust_line_length(line or [], width)]
        for lines in zip_longest(*blocks)
    ]


def _resized(shares: Array, side: float) -> Array:
    """An image with pixels of this side. Where several share a place, the one furthest from 0 shows."""
    for axis in (-2, -1):
        starts = (np.arange(ceil(shares.shape[axis] * side - 1e-9)) / side).astype(int)
        highest = np.maximum.reduceat(shares, starts, axis)
        lowest = np.minimum.reduceat(shares, starts, axis)
        shares = np.where(highest >= -lowest, highest, lowest)
    return shares


def _coloured_line(uppers: Sequence[int], lowers: Sequence[int | None]) -> Line:
    """Two rows of pixels. Each character is ▀ or ▄, whichever sends fewer changes of colour down the link."""
    line = []
    ink = _GREYS[0]
    ground = None
    for upper, lower in zip(uppers, lowers):
        if upper == lower and upper not in _GREYS[7:]:
            half, ground = " ", upper
        elif lower is not None and (lower == ink) + (upper == ground) > (upper == ink) + (lower == ground):
            half, ink, ground = "▄", lower, upper
        else:
            half, ink, ground = "▀", upper, lower
        line.append(_coloured(half, ink, ground))
    return line


@cache
def _coloured(half: str, ink: int, ground: int | None) -> Segment:
    if ink == ground in _GREYS[7:]:  # a shade in its ground's colour looks solid, yet can be copied as text
        half = _SHADES[_GREYS.index(ink)]
    return Segment(half, Style(color=f"color({ink})", bgcolor=None if ground is None else f"color({ground})"))


@cache
def _shaded(upper: int, lower: int | None) -> Segment:
    lower = lower or 0
    if min(upper, lower) >= 0 and abs(upper - lower) > _LEVELS / 2:
        return span("▀" if upper > lower else "▄")
    return span(_SHADES[max(upper, lower, key=abs) + _LEVELS])


def _outline(lines: list[Line], box: Box, side: float, palette: Palette) -> None:
    """Draw a box through its outermost pixels, or beside them where it would hide them."""
    margin = int(side < 2 or not palette.fills)
    top = max(int(box.top * side) // 2, 0)
    bottom = min((ceil((box.bottom + 1) * side) - 1) // 2, len(lines) - 1)
    left = max(int(box.left * side) - margin, 0)
    right = min(ceil((box.right + 1) * side) - 1 + margin, len(lines[0]) - 1)
    for y in range(top, bottom + 1):
        edge = "┏━┓" if y == top else "┗━┛" if y == bottom else "┃ ┃"
        if top == bottom or not palette.fills:
            edge = "[ ]"
        for x in range(left, right + 1):
            glyph = edge[0] if x == left else edge[2] if x == right else " " if margin else edge[1]
            if glyph != " ":
                lines[y][x] = palette.over(lines[y][x], glyph, _BOX) if palette.fills else span(glyph, BOLD)
