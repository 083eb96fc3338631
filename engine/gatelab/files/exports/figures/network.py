"""A network's diagram: a stack's weights, values and δs on one row, or any other network's parts."""

from textwrap import wrap
from typing import Any

import numpy as np
from matplotlib.bezier import BezierSegment
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path as Curve

from gatelab.analysis.worked.chain import most_telling
from gatelab.files.exports.figures import BLUE, GREY, ORANGE, blank_sheet, write
from gatelab.graph.nodes import ordered
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.language import INPUT, Part, shape_of
from gatelab.text.errors import check_limit
from gatelab.text.numerals import numeral
from gatelab.text.wording import counted

MOST_UNITS = 6  # that are drawn in a layer
MOST_LABELS = 20  # between two layers; with more edges, only those into the first unit have their weights
MOST_PARTS = 200

# In inches, which are also the units of the axes
_RADIUS = 0.42
_ACROSS = 4.0
_DOWN = 1.6
_PART_DOWN = 0.75
_HALF_HEIGHT = 0.2
_LETTER = 0.1

Spot = tuple[float, float]


def network_figure(now: Snapshot) -> Figure:
    """Unit by unit for a stack of dense layers, and otherwise part by part."""
    return _stack_figure(now) if now.model.is_stack else _parts_figure(now)


def _stack_figure(now: Snapshot) -> Figure:
    blocks = now.layout.blocks
    names = [blocks[0].sources, *(block.units for block in blocks)]
    row = most_telling(now.trace)[1]
    tallest = max(min(len(column), MOST_UNITS + 1) for column in names)
    # A skip connection goes round below the hidden layers.
    below = tallest * _DOWN / 2 + 0.3 + 1.1 * (len(blocks[-1].sources) > len(names[-2]))
    above = tallest * _DOWN / 2 + 0.9
    left = -2.2
    right = len(blocks) * _ACROSS + 2.6

    sheet, axes = blank_sheet(left, right, -below, above)
    title = f"{now.table.name}, {now.model}, epoch {now.epoch}"
    scaled = ", scaled" if now.table.encoding.is_scaled else ""
    write(axes, (left + right) / 2, above - 0.3, title, weight="bold", size=14)
    name = now.table.row_name(int(now.setup.traced_rows[row]))
    about = f"row {name}{scaled}: loss {numeral(now.trace.losses.item(row))}"
    write(axes, (left + right) / 2, above - 0.62, about, color=GREY)

    spots = [_column(axes, number, len(column)) for number, column in enumerate(names)]
    for index, (x, y) in enumerate(spots[0]):
        _unit(axes, (x, y), "", now.trace.layers[0].Y_prev.item(index, row))
        write(axes, x - _RADIUS - 0.12, y, _wrapped(names[0][index]), ha="right", weight="bold")
    for layer in range(len(blocks)):
        _edges(axes, now, layer, spots, floor=0.3 - below)
        _units(axes, now, layer, spots[layer + 1], row)
    return sheet


def _column(axes: Any, number: int, count: int) -> list[Spot]:
    """Where a layer's units go. If there are too many, a note takes the place after the last."""
    places = min(count, MOST_UNITS + 1)
    spots = [(number * _ACROSS, ((places - 1) / 2 - place) * _DOWN) for place in range(places)]
    if count > places:
        write(axes, *spots.pop(), f"⋮\n{count - MOST_UNITS:,} more", color=GREY)
    return spots


def _unit(axes: Any, spot: Spot, name: str, value: float) -> None:
    axes.add_patch(Circle(spot, _RADIUS, facecolor="white", edgecolor="black", linewidth=1.5, zorder=3))
    text = _bit_or_number(value)
    x, y = spot
    write(axes, x, y + 0.15, name, weight="bold", zorder=4)
    write(axes, x, y - 0.12 * bool(name), text, size=12 if len(text) < 7 else 10, zorder=4)


def _bit_or_number(value: float) -> str:
    return str(int(value)) if value in (0, 1) else numeral(value)


def _units(axes: Any, now: Snapshot, layer: int, spots: list[Spot], row: int) -> None:
    mine = now.trace.layers[layer]
    for unit, (x, y) in enumerate(spots):
        is_a_class = layer == len(now.layout.blocks) - 1 and len(now.table.class_names) > 2
        name = "Y" if is_a_class else now.layout.blocks[layer].units[unit]  # its class is written beside it
        _unit(axes, (x, y), name, mine.Y.item(unit, row))
        bias = mine.W.item(unit, -1)
        beneath = {"ha": "center", "va": "top", "size": 11, "zorder": 4}
        axes.text(x, y - _RADIUS - 0.06, f"bias {numeral(bias)}", color=_colour(bias), **beneath)
        axes.text(x, y - _RADIUS - 0.28, f"δ {numeral(mine.delta.item(unit, row))}", color=GREY, **beneath)
        if mine.nodes is now.trace.output.nodes:
            target = now.table.targets.item(int(now.setup.traced_rows[row]), unit)
            text = "any" if np.isnan(target) else _bit_or_number(target)
            heading = f"{_wrapped(f'class {now.table.class_names[unit]}')}\n" if is_a_class else ""
            axes.text(x + _RADIUS + 0.15, y, f"{heading}target {text}", va="center", weight="bold")


def _edges(axes: Any, now: Snapshot, layer: int, spots: list[list[Spot]], floor: float) -> None:
    W = now.trace.layers[layer].W[:, :-1]
    largest = float(np.nan_to_num(np.abs(W)).max()) or 1.0
    # Edges leave a unit at its right and arrive at its left, clear of what is written beneath.
    sources = [(x + _RADIUS, y) for x, y in spots[layer]]
    units = [(x - _RADIUS, y) for x, y in spots[layer + 1]]
    before = len(now.layout.blocks[layer - 1].units) if layer else W.shape[1]
    skipping = [(x + _RADIUS, y) for x, y in spots[0]] if W.shape[1] > before else []
    has_all_labels = (len(sources) + len(skipping)) * len(units) <= MOST_LABELS
    taken: list[Spot] = []

    for unit, end in enumerate(units):
        ways = {source: [start, end] for source, start in enumerate(sources)}
        for source, start in enumerate(skipping):
            lowest = floor + 0.7 * (1 - (source + 1) / len(skipping))
            pull = (lowest - (start[1] + end[1]) / 8) / 0.75  # which takes the curve's middle that low
            ways[before + source] = [start, (start[0] + 1.5, pull), (end[0] - 1.5, pull), end]
        for source, way in ways.items():
            weight = W.item(unit, source)
            colour = _colour(weight)
            step = Curve.LINETO if len(way) == 2 else Curve.CURVE4
            curve = Curve(way, [Curve.MOVETO, *[step] * (len(way) - 1)])
            width = 0.6 + 3.4 * float(np.nan_to_num(abs(weight) / largest).clip(0, 1))
            has_label = has_all_labels or unit == 0
            look: Any = {"linestyle": "--" if weight < 0 else "-", "alpha": 0.75 if has_label else 0.2}
            axes.add_patch(PathPatch(curve, fill=False, color=colour, linewidth=width, **look))
            if has_label:
                taken.append(_free_spot(curve, taken, len(sources) >= len(units) or not has_all_labels))
                box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
                write(axes, *taken[-1], numeral(weight), size=11, color=colour, bbox=box)


def _free_spot(curve: Curve, taken: list[Spot], from_source: bool) -> Spot:
    """A place on an edge, clear of other labels, and towards the end at which the edges are further apart."""
    piece = BezierSegment(curve.vertices)
    shares = [0.22 + 0.04 * step for step in range(15)]
    options: list[Spot] = [tuple(piece(share if from_source else 1 - share)) for share in shares]

    def clearance(spot: Spot) -> float:
        gaps = (max(abs(spot[0] - x) / 0.7, abs(spot[1] - y) / 0.26) for x, y in taken)
        return min([1.0, *gaps])

    return max(options, key=clearance)


def _colour(weight: float) -> str:
    return ORANGE if weight < 0 else BLUE if weight > 0 else GREY


def _wrapped(name: str) -> str:
    """On up to four lines. Past that the middle goes, as names differ most at their ends."""
    lines = wrap(name, 13)
    return "\n".join(lines if len(lines) <= 4 else [*lines[:2], "…", lines[-1]])


def _parts_figure(now: Snapshot) -> Figure:
    """From the input down, with an arrow for each value that a part reads."""
    sample = now.model.sample
    parts = [Part(INPUT, INPUT, sample.x, [], []), *sample.parts]
    check_limit(len(parts), MOST_PARTS, "parts in a diagram")
    blocks = dict(zip(sample.W, now.layout.blocks))
    width = max(len(part.text) for part in parts) * _LETTER + 0.4
    left, right, bottom, top = -1.8, width + 4.2, -_PART_DOWN * len(parts) + 0.3, 1.0

    sheet, axes = blank_sheet(left, right, bottom, top)
    title = f"{now.table.name}: {counted(now.model.parameters, 'parameter')}"
    write(axes, (left + right) / 2, top - 0.35, title, weight="bold", size=14)
    for number, part in enumerate(parts):
        y = -_PART_DOWN * number
        count = sum(blocks[W].parameters for W in part.weights)
        axes.barh(y, width, 2 * _HALF_HEIGHT, color="#e3eeff" if count else "white", edgecolor="black")
        write(axes, width / 2, y, part.text, family="monospace", size=11)
        about = shape_of(part.node) + f", {counted(count, 'parameter')}" * bool(count)
        axes.text(width + 0.15, y, about, va="center", color=GREY, size=12)
        for source in sources(parts, number):
            gap = number - source
            if gap == 1:
                start, end = (width / 2, y + _PART_DOWN - _HALF_HEIGHT), (width / 2, y + _HALF_HEIGHT)
                look = {"color": BLUE}
            else:  # it goes round the parts in between
                start, end = (0, -_PART_DOWN * source - 0.06), (0, y + 0.06)
                look = {"color": ORANGE, "connectionstyle": f"arc3,rad={min(0.6, 4 / gap)}"}
            axes.annotate("", end, start, arrowprops={"arrowstyle": "-|>", "linewidth": 1.8, **look})
    return sheet


def sources(parts: list[Part], number: int) -> list[int]:
    """The numbers of the earlier parts that a part reads directly."""
    earlier = {part.node: place for place, part in enumerate(parts[:number])}
    own = ordered(parts[number].node, known=earlier)
    read = {source for node in own for source in node.needs} | {parts[number].node}
    return sorted(place for node, place in earlier.items() if node in read)
