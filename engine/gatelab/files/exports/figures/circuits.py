"""Figures of a Graph expression: its circuit with every number, or the optimizers on its contours."""

from typing import Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.document import array_lines
from gatelab.analysis.circuit.side_by_side import Descents
from gatelab.analysis.circuit.wiring import Point
from gatelab.files.exports import figures
from gatelab.files.exports.figures import CLASS_COLOURS, GREY, PURPLE, SIDE
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import shape_text
from gatelab.text.errors import InputError
from gatelab.text.numerals import exact
from gatelab.text.wording import counted

MOST_VALUES = 40  # inputs, constants and gates
_MOST_ENTRIES = 25  # a larger array is shown as its shape
_LETTER = 0.092  # the width of one, in inches
_LINE = 0.2


def circuit_figure(circuit: Circuit) -> Figure:
    """Each value is a box, as far to the right as its uses allow. Places are in inches."""
    if circuit.fault:
        raise InputError(circuit.fault.text)
    rank: dict[Point, int] = {}  # of its column, from the right
    for point in reversed(circuit.gates):
        rank.setdefault(point, 0)
        for source in _sources(point):
            rank[source] = max(rank.get(source, 0), rank[point] + 1)
    if len(rank) > MOST_VALUES:
        raise InputError(f"the circuit has {len(rank)} values, and a figure has room for {MOST_VALUES}")
    texts = {point: _lines(point) for point in rank}
    boxes: dict[Point, tuple[float, float, float, float]] = {}  # left, top, width, height
    right = 0.0
    for column in range(max(rank.values()) + 1):
        points = [point for point in rank if rank[point] == column]
        width = _LETTER * (2 + max(len(line) for point in points for line, _ in texts[point]))
        top = 0.0
        for point in points:
            boxes[point] = (right - width, top, width, _LINE * (len(texts[point]) + 0.6))
            top += boxes[point][3] + 0.35
        right -= width + 0.5
    left = right + 0.3
    bottom = max(top + height for _, top, _, height in boxes.values()) + 0.2

    sheet, axes = figures.blank_sheet(left, 0.2, bottom, -0.9)
    heading = f"Beneath each value: the gradient of {circuit.result.name}"
    axes.text(left + 0.2, -0.65, heading, size=11, color=PURPLE)
    for point, (x, top, width, height) in boxes.items():
        axes.bar(x, height, width, top, align="edge", color="white", edgecolor=GREY, zorder=3)
        for k, (line, style) in enumerate(texts[point], 1):
            axes.text(x + _LETTER, top + k * _LINE, line, family="monospace", size=11, zorder=4, **style)
        for source in _sources(point):
            from_x, from_top, from_width, _ = boxes[source]
            passes_over = rank[source] > rank[point] + 1 and from_top == top == 0
            start = (from_x + from_width, from_top + _LINE * (not passes_over))
            bend = -0.8 / (x - start[0]) if passes_over else 0
            arrow = {"arrowstyle": "-|>", "color": GREY, "connectionstyle": f"arc3,rad={bend}"}
            axes.annotate("", (x, top + _LINE * (not passes_over)), start, arrowprops=arrow, zorder=1)
    return sheet


def _sources(point: Point) -> list[Point]:
    """A plain number needs no box, since it stands in its gate's title."""
    return [wire.source for wire in point.wires if wire.source.name or wire.source.shape]


def _lines(point: Point) -> list[tuple[str, dict[str, Any]]]:
    def numbers(array: Array) -> list[str]:
        return array_lines(array, 3) if array.size <= _MOST_ENTRIES else [shape_text(array.shape)]

    operands = [wire.source.symbol.text for wire in point.wires]
    operands += [f"{name}={number}" for name, number in point.options.items()]
    title = point.name
    if point.gate and len(operands) == 2 and len(point.gate.symbol) == 1:
        title += f" = {operands[0]} {point.gate.symbol} {operands[1]}"
    elif point.gate:
        form = {".T": "{}ᵀ", "neg": "−{}", "=": "{}"}.get(point.gate.symbol, point.gate.symbol + "({})")
        title += " = " + form.format(", ".join(operands))
    lines: list[tuple[str, dict[str, Any]]] = [(title[:40], {"fontweight": "bold"})] if title else []
    lines += [(line, {}) for line in numbers(point.value)]
    return lines + [(line, {"color": PURPLE}) for line in numbers(point.gradient) if point.varies]


def descent_figure(descents: Descents, steps: int) -> Figure:
    sheet = Figure(figsize=(2.4 * SIDE, SIDE), layout="constrained")
    plane, values = sheet.subplots(1, 2, width_ratios=(3, 2))
    plane.add_collection(LineCollection(list(descents.contours), color="#aaaaaa", linewidth=1))
    for name, colour in zip(descents.each, CLASS_COLOURS):
        places = descents.path(name, steps)
        plane.plot(*descents.shares(places).T, ".-", color=colour, linewidth=1.2, markersize=4)
        plane.plot(*descents.shares(places[-1:]).T, "o", color=colour)
        values.plot(figures.bounded(places[:, -1]), color=colour, linewidth=2, label=name)
    figures.set_axes(plane, *descents.axes)
    note = "  (contours with the other inputs at their start)" * descents.is_slice
    plane.set_xlabel(descents.names[0] + note)
    plane.set_title(f"{counted(steps, 'step')} with η = {exact(descents.lr)}")
    is_positive = all(line.get_ydata().min() > 0 for line in values.lines)
    values.set(xlabel="step", title=descents.names[-1], yscale="log" if is_positive else "linear")
    values.locator_params(axis="x", nbins=5, integer=True)
    figures.plain_labels(values.yaxis)
    values.legend()
    return sheet
