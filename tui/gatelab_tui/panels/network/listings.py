"""The network in lists: its parts, any node beside its gradient, one weight in full, and its depth."""

from math import isfinite

import numpy as np

from gatelab.analysis.pictures.depth import Level, depth, factor_back
from gatelab.analysis.worked.terms import label, placed
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.nodes import shape_text
from gatelab.nn.builder import Value
from gatelab.nn.language import INPUT, shape_of
from gatelab.nn.layout import span as unit_span
from gatelab.nn.network import Network
from gatelab.nn.trace import Trace
from gatelab.text.numerals import MINUS, Notation, exact, numeral, scientific, short
from gatelab.text.sparkline import BARS
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Cells, Line, Meter, aligned, nearest, span
from gatelab_tui.drawing.columns import TextColumn, tabulated, words
from gatelab_tui.drawing.palette import BOLD, DIM, PLAIN, Palette
from gatelab_tui.panels.panel import ScrollingText


def part_lines(model: Network, width: int, lit: int) -> list[Line]:
    """A line for the input, and then one for each of `model.sample.parts`. The part `lit` is bold."""
    blocks = dict(zip(model.sample.W, model.layout.blocks))
    parts = [(INPUT, model.sample.x, 0)]
    for part in model.sample.parts:
        parts.append((part.text, part.node, sum(blocks[W].parameters for W in part.weights)))
    shapes = [shape_of(node) for _, node, _ in parts]
    text_width = min(max(len(text) for text, _, _ in parts), 30)
    if text_width + max(map(len, shapes)) + len(f"{model.parameters:,}") + 4 > width:
        shapes = [f"→ {shape_text(node.shape[:-1])}" for _, node, _ in parts]  # places × units
    rows = [
        [span(text, BOLD if number == lit else PLAIN), span(shape, DIM), span(f"{count:,}" if count else "")]
        for number, ((text, _, count), shape) in enumerate(zip(parts, shapes), -1)
    ]
    return aligned(rows, "*<>", min(width, 64), gap=2)


class Parts(ScrollingText):
    """The network's parts. The one that holds the selected weight is bold."""

    LEGEND = {"a line": "a part, its shape (places × units), and its parameters"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        model = self.view.now.model
        W = model.sample.W[self.view.place.block]
        lit = next(number for number, part in enumerate(model.sample.parts) if W in part.weights)
        return f"Network: {model.parameters:,} parameters", part_lines(model, width + 1, lit)


def node_name(value: Value) -> str:
    """Such as `h1–h3` or `Z(h1–h3)`."""
    return f"{value.symbol}({unit_span(value.units)})" if value.symbol else unit_span(value.units)


def entry_count(value: Value) -> int:
    """How many numbers a value has for one row."""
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
    """A node beside its gradient. Left and right go through the nodes in the order of the forward pass."""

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
        count = len(self.view.trace.graph.values)
        self.viewpoint.node = nearest(nearest(self.viewpoint.node, count) + dx, count)
        super().action_move(dx, dy)
        self.select()  # so that the screen keeps the node, and shares it


class Inspector(ScrollingText):
    """The selected weight and its unit, with every digit."""

    LEGEND = {
        "Z": "the unit's weighted sum, before its activation",
        "δ": "∂C/∂Z: how fast the loss rises with the unit's sum Z",
    }

    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        now = view.now
        trace, at = now.trace_at(view.row)
        layer = trace.layers[view.place.block]
        unit = labels.units(now, view.place.block)[view.place.unit]
        row = labels.row(now.table, view.row)
        note = ", in the training pass" * now.model.trains_differently
        numbers = {
            "value": now.params[view.parameter],
            "gradient": now.gradient[view.parameter],
            "change": now.change[view.parameter],
            "rate": now.rates[view.parameter],
            f"Z({unit}) on {row}": layer.Z[view.place.unit, at],
            f"{unit} on {row}": layer.Y[view.place.unit, at],
            f"δ({unit}) on {row}": layer.delta[view.place.unit, at],
        }
        room = width - max(map(len, numbers))
        rows = [
            [span(name, DIM), span(_in_full(x, room), self.palette.side(x >= 0))]
            for name, x in numbers.items()
        ]
        return f"Selected {labels.weight(now, view.parameter)}{note}", aligned(rows, "<<", width)


def _in_full(value: float, room: int) -> str:
    """Every digit, or as many as there is room for."""
    sign = MINUS if value < 0 else " "
    options = [exact(abs(value))] if isfinite(value) else []
    options += [numeral(abs(value), digits) for digits in range(16, 1, -1)]
    return sign + next((text for text in options if len(text) < room), options[-1])


_LABEL = 4
_WIDE = 56  # from this width there is room for ‖∂C/∂W‖, and for more digits


class Depth(ScrollingText):
    """Each layer's outputs and δ. The bars are of δ and not of ∂C/∂W, in which the rows may cancel."""

    LEGEND = {
        "outputs": "a histogram of each layer's outputs",
        "spread": "how much a unit's output varies from row to row",
        "‖δ‖": "the size of the gradient that reaches the layer",
    }

    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        sides = {now: depth(now) for now in view.sides}
        levels = sides[view.now]
        sizes = {"spread": [level.spread for level in levels]}
        if width >= _WIDE:
            sizes["‖∂C/∂W‖"] = [level.gradient for level in levels]
        sizes["‖δ‖"] = [level.delta for level in levels]
        decimals = max(view.digits - 2, 0) if width >= _WIDE else 1
        bins = max(1, min((width - _LABEL - len(sizes) * (decimals + 6)) * 3 // 5, 40))
        low, high = _limits(levels)
        shares = _shares(sizes["‖δ‖"], [level.delta for side in sides.values() for level in side])

        headings = ["", "outputs".center(bins), *sizes, ""]
        rows: list[Cells] = [[span(heading, DIM) for heading in headings]]
        for number, (level, share, *numbers) in enumerate(zip(levels, shares, *sizes.values()), 1):
            name = span("out" if number == len(levels) else str(number), DIM)
            histogram = span(_histogram(level.outputs, low, high, bins), self.palette.side(True))
            # The sizes lie decades apart, which is the point, so each has its own exponent.
            texts = [span(scientific(size, decimals) if isfinite(size) else "∞") for size in numbers]
            rows.append([name, histogram, *texts, Meter(share, self.palette.side(False))])
        first, last = (short(limit, 2).replace("-", MINUS) for limit in (low, high))
        axis = f"{first} {last.rjust(bins - len(first) - 1)}"
        foot = [span(" " * _LABEL + axis + "log scale".rjust(width - _LABEL - len(axis)), DIM)]
        factor = factor_back(levels)
        title = f"Depth: δ ×{short(factor, 2)} a layer back" if factor else "Depth"
        return title, [*aligned(rows, "><" + "<" * len(sizes) + "*", width + 1), foot]


def _limits(levels: list[Level]) -> tuple[float, float]:
    """The ends of the axis that all the histograms share, as whole numbers."""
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
