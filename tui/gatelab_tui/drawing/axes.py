"""Axes: round numbers for their ticks, and their labels. The first and last ticks are an axis's ends."""

from collections.abc import Sequence
from math import ceil, floor, log10

import numpy as np
from rich.cells import cell_len

from gatelab.graph.arrays import Array
from gatelab.text.numerals import MINUS, short
from gatelab_tui.drawing.canvas import Line, clipped, length, right, span
from gatelab_tui.drawing.page import Page
from gatelab_tui.drawing.palette import BOLD, DIM

Ticks = Sequence[tuple[float, str]]  # each label, after its value or its share of the axis

_SUFFIXES = ((1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k"), (0, 1, ""))  # from where, and for how many


def round_up(value: float) -> int:
    """The next round number. An axis that ends on one holds still from frame to frame."""
    unit = 10 ** floor(log10(max(value, 10)))
    return next(int(unit * step) for step in (1, 2, 3, 4, 6, 8, 10) if unit * step >= value)


def count_ticks(end: int) -> Ticks:
    def label(count: int) -> str:
        size, suffix = next((size, suffix) for least, size, suffix in _SUFFIXES if end >= least)
        return f"{count / size:g}{suffix}" if count else "0"

    return tuple((count, label(count)) for count in (0, end // 2, end))


def power_ticks(exponents: Array, rows: int) -> Ticks:
    """Whole powers of ten around `exponents`, on an axis of exponents, as many as have room."""
    finite = exponents[np.isfinite(exponents)]
    low, high = (floor(finite.min()), ceil(finite.max())) if finite.size else (-1, 0)
    low = min(low, high - 1)
    least = (high - low) / max(3, rows // 3)
    step = next(step for unit in range(99) for size in (1, 2, 5) if (step := size * 10**unit) >= least)
    powers = list(range(ceil(low / step) * step, high + 1, step))
    powers = powers if len(powers) > 1 else [low, high]
    labels = {power: f"{10.0**power:g}" if -3 <= power <= 3 else f"1e{power}" for power in powers}
    return tuple(sorted(({low: "", high: ""} | labels).items()))


def round_ticks(low: float, high: float) -> Ticks:
    spread = max(high - low, 0.01 * max(abs(low), abs(high)), 1e-300) if low or high else 2
    unit = 10.0 ** floor(log10(spread / 2))
    step = next(unit * size for size in (5, 2, 1, 0.5) if unit * size <= spread / 2)
    first = floor(low / step)
    last = max(ceil(high / step), first + 1)
    counts = [first, 0, last] if first < 0 < last else [first, last]
    return tuple((count * step, short(count * step).replace("-", MINUS, count < 0)) for count in counts)


def left_labels(ticks: Ticks, name: str, width: int, height: int) -> list[Line]:
    """The labels of an upright axis. Its name takes the free line nearest the middle, if it fits."""
    column = Page(width, height)
    for share, label in ticks:
        column.write(0, column.spot(0, share)[1], right(label, width), DIM)
    free = [line for line in range(height) if not column.written[line].any()]
    if free and cell_len(name) <= width:
        column.write(0, min(free, key=lambda line: abs(2 * line + 1 - height)), right(name, width), BOLD)
    return column.lines()


def with_axes(body: list[Line], sides: list[Line], foot: Line, margin: int = 0) -> list[Line]:
    """A plot with its left and bottom labels, after a margin."""
    lines = [[span(" " * margin), *label, span(" "), *line] for label, line in zip(sides, body)]
    return [*lines, [span(" " * (margin + length(sides[0]) + 1)), *foot]]


def bottom_labels(ticks: Ticks, name: str, width: int) -> Line:
    """The labels of a level axis. Its name takes the free place nearest the middle, or else a tick's."""
    row = Page(width, 1)
    name = clipped(name, max(0, width - 8))
    middle = (width - cell_len(name)) // 2
    for share, label in ticks:
        _write_tick(row, share, label)
    free = [column for column in range(width) if row.is_free(column, 0, cell_len(name))]
    if name and free:
        roomy = [column for column in free if column - 1 in free and column + 1 in free]
        row.write(min(roomy or free, key=lambda column: abs(column - middle)), 0, name, BOLD)
    elif name:
        row = Page(width, 1)
        row.write(middle, 0, name, BOLD)
        for share, label in ticks:
            _write_tick(row, share, label)
    return row.lines()[0]


def _write_tick(row: Page, share: float, label: str) -> None:
    column = max(0, min(row.spot(share, 0)[0] - len(label) // 2, row.width - len(label)))
    if row.is_free(column, 0, len(label)):
        row.write(column, 0, label, DIM)
