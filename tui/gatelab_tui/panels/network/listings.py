"""The network in lists: its parts, any node beside its gradient, one weight in full, and its depth."""

from math import isfinite

import numpy as np

from gatelab.analysis.pictures.depth import Level, depth, factor_back
from gatelab.analysis.worked.terms import label, placed
from gatelab.graph.arrays import Array, quietly
from gatelab.nn.builder import Value
from gatelab.nn.language import INPUT, shape_of
from gatelab.nn.layout import span as unit_span
from gatelab.nn.network import Network
from gatelab.nn.trace import Trace
from gatelab.text.numerals import MINUS, Notation, exact, numeral, scientific, short
from gatelab.text.sparkline import BARS
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, bar, left, span
from gatelab_tui.drawing.columns import TextColumn, tabulated, words
from gatelab_tui.drawing.palette import BOLD, DIM, PLAIN, Palette
from gatelab_tui.panels.panel import Panel, ScrollingText


def part_lines(model: Network, width: int, lit: int, least_text: int = 8) -> list[Line]:
    """A line for the input, and then one for each of `model.sample.parts`. The part `lit` is bold.

    Where a text would get fewer than `least_text` columns, the shapes are left out.
    """
    blocks = dict(zip(model.sample.W, model.layout.blocks))
    rows = [(INPUT, shape_of(model.sample.x), "")]
    for part in model.sample.parts:
        count = sum(blocks[W].parameters for W in part.weights)
        rows.append((part.text, shape_of(part.node), f"{count:,}" if count else ""))
    text_width, shape_width, count_width = (max(map(len, column)) for column in zip(*rows))
    if width - shape_width - count_width - 2 < min(least_text, text_width):
        rows = [(text, "", count) for text, _, count in rows]
        shape_width = 0
    text_width = max(8, min(text_width + 2, width - shape_width - count_width - 2))
    return [
        [
            span(left(text, text_width), BOLD if number == lit else PLAIN),
            span(f" {shape:>{shape_width}}", DIM),
            span(f" {count:>{count_width}}"),
        ]
        for number, (text, shape, count) in enumerate(rows, -1)
    ]


class Parts(ScrollingText):
    """The part that holds the selected weight is bold."""

    LEGEND = {"a line": "a part, the shape that it gives, and its parameters"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        model = self.view.now.model
        W = model.sample.W[self.view.place.block]
        lit = next(number for number, part in enumerate(model.sample.parts) if W in part.weights)
        return f"Network: {model.parameters:,} parameters", part_lines(model, width + 1, lit, 12)


def node_name(value: Value) -> str:
    """Such as `h1–h3` or `Z(h1–h3)`."""
    return f"{value.symbol}({unit_span(value.units)})" if value.symbol else unit_span(value.units)


def entry_count(value: Value) -> int:
    """For one row."""
    return value.node.size // value.node.shape[-1]


def node_lines(
    trace: Trace, value: Value, row: int, shown: range, digits: int, palette: Palette
) -> list[Line]:
    """A heading, and a line for each of the entries `shown`. Places, if it has any, count from 1."""
    node = value.node
    entries = list(zip(*np.unravel_index(shown, node.shape[:-1])))

    def column(heading: str, array: Array) -> TextColumn:
        of_row = np.broadcast_to(array, node.shape)[..., min(row, node.shape[-1] - 1)]
        numbers = [float(of_row[entry]) for entry in entries]
        write = Notation.of(numbers, digits)
        styles = [palette.signed(number, write.largest / 2, np.inf) for number in numbers]
        return TextColumn(heading, [" " + write(number) for number in numbers], styles, write.factor or " ")

    names = [placed(label(value.units[unit]), tuple(place)).text for *place, unit in entries]
    columns = [words("unit", names), column("value", trace[node])]
    if node in trace.graph.gradients:
        columns.append(column("gradient", trace[trace.graph.gradients[node]]))
    return tabulated(columns, None)


class NodeValues(ScrollingText):
    """Left and right go through the nodes in the order of the forward pass."""

    LEGEND = {"gradient": "how fast the loss C rises with that value"}

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        values = list(view.trace.graph.values.values())
        at = min(self.viewpoint.node, len(values) - 1)
        values[at] = values[at]._replace(units=tuple(map(view.now.table.by_class, values[at].units)))
        count = entry_count(values[at])
        shown = self.follow_down(self.down.start, height - 1, count)
        self.follow_across(at, 1, len(values))
        self.entitle(f"{node_name(values[at])}, row {labels.row(view.now.table, view.row)}")
        return node_lines(view.trace, values[at], view.batch_row, shown, view.digits, self.palette)

    def action_move(self, dx: int, dy: int) -> None:
        last = len(self.view.trace.graph.values) - 1
        self.viewpoint.node = max(0, min(min(self.viewpoint.node, last) + dx, last))
        super().action_move(dx, dy)
        self.select()  # so that the screen keeps the node, and shares it


class Inspector(Panel):
    LEGEND = {
        "Z": "the unit's weighted sum, before its activation",
        "δ": "∂C/∂Z: how fast the loss rises with the unit's sum Z",
    }

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        now = view.now
        trace, at = now.trace_at(view.row)
        layer = trace.layers[view.place.block]
        unit = labels.units(now, view.place.block)[view.place.unit]
        row = labels.row(now.table, view.row)
        note = "in the training pass" * now.model.trains_differently
        self.entitle(f"Selected {labels.weight(now, view.parameter)}", note)
        numbers = {
            "value": now.params[view.parameter],
            "gradient": now.gradient[view.parameter],
            "change": now.change[view.parameter],
            "rate": now.rates[view.parameter],
            f"Z({unit}) on {row}": layer.Z[view.place.unit, at],
            f"{unit} on {row}": layer.Y[view.place.unit, at],
            f"δ({unit}) on {row}": layer.delta[view.place.unit, at],
        }
        label = max(map(len, numbers)) + 1
        return [
            [
                span(left(name, label), DIM),
                span(_in_full(value, width - label), self.palette.side(value >= 0)),
            ]
            for name, value in numbers.items()
        ]


def _in_full(value: float, room: int) -> str:
    """Every digit, or as many as there is room for."""
    sign = MINUS if value < 0 else " "
    options = [exact(abs(value))] if isfinite(value) else []
    options += [numeral(abs(value), digits) for digits in range(16, 1, -1)]
    return sign + next((text for text in options if len(text) < room), options[-1])


_LABEL = 4
_WIDE = 56  # from this width there is room for ‖∂C/∂W‖, and for more digits


class Depth(ScrollingText):
    """A line for each layer. The bars are of δ, which each layer hands back. In ∂C/∂W rows may cancel."""

    LEGEND = {
        "outputs": "a histogram of each layer's outputs",
        "spread": "how much a unit's output varies from row to row",
        "‖δ‖": "the size of the gradient that reaches the layer",
    }

    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        sides = {now: depth(now) for now in (view.now, *view.sides)}
        levels = sides[view.now]
        columns = {"spread": [level.spread for level in levels]}
        if width >= _WIDE:
            columns["‖∂C/∂W‖"] = [level.gradient for level in levels]
        columns["‖δ‖"] = [level.delta for level in levels]
        decimals = max(view.digits - 2, 0) if width >= _WIDE else 1
        heading, *numbers = map("".join, zip(*(_column(*pair, decimals) for pair in columns.items())))

        room = max(2, width + 1 - _LABEL - len(heading))
        bins = min(room * 3 // 5, 40)
        low, high = _limits(levels)
        shares = _shares(
            [level.delta for level in levels], [one.delta for side in sides.values() for one in side]
        )
        lines = [[span(" " * _LABEL + "outputs".center(bins) + heading, DIM)]]
        for number, (level, text, share) in enumerate(zip(levels, numbers, shares), 1):
            name = "out" if number == len(levels) else str(number)
            histogram = span(_histogram(level.outputs, low, high, bins), self.palette.side(True))
            size = span(" " + bar(share, room - bins - 1), self.palette.side(False))
            lines.append([span(f"{name:>{_LABEL - 1}} ", DIM), histogram, span(text), size])
        first, last = (short(limit, 2).replace("-", MINUS) for limit in (low, high))
        axis = f"{first} {last.rjust(bins - len(first) - 1)}"
        lines.append([span(" " * _LABEL + axis + "log scale".rjust(width - _LABEL - len(axis)), DIM)])
        factor = factor_back(levels)
        return f"Depth: δ ×{short(factor, 2)} a layer back" if factor else "Depth", lines


def _column(heading: str, sizes: list[float], decimals: int) -> list[str]:
    """The sizes lie decades apart, which is the point, so each is written with its own exponent."""
    texts = [heading, *(scientific(size, decimals) if isfinite(size) else "∞" for size in sizes)]
    return [" " + text.ljust(max(map(len, texts))) for text in texts]


def _limits(levels: list[Level]) -> tuple[float, float]:
    """Whole numbers, which all the histograms share."""
    known = [np.nan_to_num(level.outputs).clip(-1e300, 1e300) for level in levels]
    low = np.floor(min(0, *(outputs.min() for outputs in known)))
    high = np.ceil(max(1, *(outputs.max() for outputs in known)))
    return float(low), float(high)


def _histogram(outputs: Array, low: float, high: float, bins: int) -> str:
    counts, _ = np.histogram(outputs[np.isfinite(outputs)], max(bins, 1), (low, high))
    tallest = len(BARS) - 1  # which leaves a gap between lines
    heights = np.ceil(tallest * counts / max(counts.max(), 1)).astype(int)
    return "".join(("·" + BARS)[height] for height in heights)


def _shares(sizes: list[float], among: list[float]) -> list[float]:
    """Bars' lengths on a log scale of at least four decades, which both sides of a race share."""
    with quietly():
        known = np.log10([size for size in among if 0 < size < np.inf] or [1])
        high = known.max()
        low = min(known.min() - 1, high - 4)
        shares: list[float] = ((np.nan_to_num(np.log10(sizes)).clip(low, high) - low) / (high - low)).tolist()
    return shares
