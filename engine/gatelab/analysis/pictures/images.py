"""Pictures, filters and maps as tiles, which the app and the figures both draw."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gatelab.data.images import moved
from gatelab.data.table import Table
from gatelab.data.targets import UNDECIDED
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Calculation, Expression, Operand, evaluate, operands
from gatelab.graph.arrays import Array, Indices, quietly
from gatelab.graph.entries import Index, located
from gatelab.graph.nodes import Name, Node
from gatelab.graph.worked import Worked
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.network import Network
from gatelab.nn.trace import Trace


class Box(NamedTuple):
    """A rectangle of pixels, with its last row and column."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, *places: Index) -> "Box":
        downs, acrosses = zip(*(place[:2] for place in places))
        return cls(min(downs), min(acrosses), max(downs), max(acrosses))


class Tile(NamedTuple):
    title: str
    shares: Array  # (down, across) from 0 to 1, or from −1 to 1 if it is signed, or three channels of colour
    is_signed: bool = False
    box: Box | None = None
    note: str = ""


class Gallery(NamedTuple):
    title: str
    size: int
    tile: Callable[[int], Tile]  # each is made only when it comes into sight


def signed_tile(title: str, values: Array, among: Array | None = None, box: Box | None = None) -> Tile:
    """A tile that is scaled by its own largest entry, or by the largest `among` others."""
    with quietly():
        return Tile(title, values / (np.abs(values if among is None else among).max() or 1), True, box)


def pixel_range(table: Table) -> tuple[float, float]:
    some = table.inputs[:: len(table) // 100 + 1]
    low = float(some.min())
    return low, max(float(some.max()), low + 1e-9)


def picture_tile(title: str, table: Table, pixels: Array, channel: int = 0) -> Tile:
    """A picture's tile. Three channels are shown as red, green and blue, and otherwise one is shown."""
    low, high = pixel_range(table)
    shares = (pixels.reshape(table.image) - low) / (high - low)
    return Tile(title, shares if len(shares) == 3 else shares[min(channel, len(shares) - 1)])


def class_name(table: Table, row: int) -> str:
    return table.class_names[table.true_classes[row]] if table.class_names else ""


@dataclass
class Drawing:
    """What has been done by hand to a picture. The table itself never changes."""

    row: int = 0
    test_row: int | None = None  # a picture of the test, to show in that row's place
    down: int = 0  # how far it has been moved
    across: int = 0
    is_wiped: bool = False
    strokes: list[tuple[int, int, float]] = field(default_factory=list)  # down, across, brightness

    def on(self, row: int) -> "Drawing":
        """This drawing if it is of that row, and otherwise that row's picture untouched."""
        return self if row == self.row else Drawing(row)

    def source(self, now: Snapshot) -> tuple[Table, int]:
        test = now.setup.test
        if test and self.test_row is not None:
            return test, self.test_row % len(test)
        return now.table, self.row

    def pixels(self, now: Snapshot) -> Array:
        """(channels, down, across). The strokes move with the picture."""
        table, row = self.source(now)
        picture = table.inputs[row].reshape(table.image)
        picture = moved(picture, *(picture.shape[1:] if self.is_wiped else (self.down, self.across)))
        low, high = pixel_range(now.table)
        for u, v, brightness in self.strokes:
            if 0 <= u + self.down < picture.shape[1] and 0 <= v + self.across < picture.shape[2]:
                picture[:, u + self.down, v + self.across] = low + np.clip(brightness, 0, 1) * (high - low)
        return picture

    def trace(self, now: Snapshot) -> Trace:
        return now.trace_of(self.pixels(now).reshape(1, -1))


def weights_on_image(model: Network, layer: int) -> Indices | None:
    """A layer's weights as [unit][channel][down][across], if it is a convolution or reads every pixel."""
    block = model.layout.blocks[layer]
    indices = np.arange(block.start, block.stop).reshape(block.shape)
    if layer in model.convolutions:
        return block.arrays(indices)["W"]
    reads_pixels = model.image and model.sample.layers[layer].Y_prev.inputs[:1] == (model.sample.x,)
    return indices[:, :-1].reshape(-1, *model.image) if reads_pixels else None


def layers_on_image(model: Network) -> list[int]:
    return [n for n in range(len(model.layout.blocks)) if weights_on_image(model, n) is not None]


def strongest(values: Array) -> Index:
    """The place of a map's largest entry, and the first of equals."""
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))


def window_at(trace: Trace, layer: int, place: Index, channel: int) -> tuple[Node, Box] | None:
    """The image that a convolution reads, and its pixels under the window. None if all is padding."""
    W = weights_on_image(trace.network, layer)
    assert W is not None
    columns = W[0, channel].ravel() - W.min()
    windows = trace.graph.layers[layer].Y_prev
    is_named = trace.graph.values.__contains__
    found = (located(windows, (*place, k, 0), lambda node, *_: is_named(node)) for k in columns.tolist())
    pixels = [pixel for pixel in found if pixel]
    return (pixels[0][0], Box.around(*(index for _, index in pixels))) if pixels else None


def _formula(trace: Trace, node: Node, index: Index, most_terms: float) -> Expression:
    """An entry in terms of weights and of named values, each with its node and index as its `term`."""

    def known(other: Node, *at: int) -> Operand | None:
        is_known = other in trace.graph.values or other in trace.graph.W
        return Operand(trace[other].item(at), term=(other, at)) if is_known else None

    return Worked(known, trace.__getitem__, most_terms).formula(node, *index)


def square_at(trace: Trace, pool: Node, place: Index) -> Box:
    """The entries that a pool reads for one of its own."""
    terms = [operand.term for operand in operands(_formula(trace, pool, (*place, 0, 0), np.inf))]
    return Box.around(*(term[1] for term in terms if isinstance(term, tuple)))


def window_sum(trace: Trace, layer: int, entry: Index, most_terms: int) -> Calculation:
    """One entry of a convolution's Z, without the products that are 0 and the factors that are 1."""
    Z = trace.graph.layers[layer].Z
    formula = _formula(trace, Z, entry, most_terms)
    *products, bias = formula.operands if isinstance(formula, Apply) else [formula]
    terms = [
        term.operands[0] if isinstance(term, Apply) and evaluate(term.operands[1]) == 1 else term
        for term in products
        if evaluate(term) != 0
    ]
    total = Apply(op.ADD, [*terms, bias]) if terms else bias
    return Calculation(Operand(trace[Z].item(entry), Name("Z", "Z")), total)


def filters(now: Snapshot, layer: int, channel: int = 0) -> Gallery:
    """A layer's weights as images, on one scale. Three input channels are colours, with grey for 0."""
    W = now.params[weights_on_image(now.model, layer)]
    units = now.layout.blocks[layer].units
    if layer == len(now.layout.blocks) - 1 and len(units) == len(now.table.class_names):
        units = now.table.class_names
    is_coloured = layer == 0 and W.shape[1] == now.table.image[0] == 3
    largest = np.abs(W).max(keepdims=True)

    def tile(unit: int) -> Tile:
        one = signed_tile(units[unit], W[unit] if is_coloured else W[unit, channel], largest)
        return Tile(one.title, (1 + one.shares) / 2) if is_coloured else one

    title = "Filters" if layer in now.model.convolutions else "Each unit's weights"
    return Gallery(title + f", channel {channel + 1}" * (W.shape[1] > 1 and not is_coloured), len(W), tile)


def maps(trace: Trace, layer: int) -> Gallery:
    """What each filter makes of the trace's first picture, all on one scale."""
    Y = trace.layers[layer].Y[..., 0]
    units = trace.graph.layout.blocks[layer].units
    return Gallery("Maps", len(units), lambda unit: signed_tile(units[unit], Y[..., unit], Y))


def pictures(table: Table) -> Gallery:
    def tile(row: int) -> Tile:
        return picture_tile(class_name(table, row) or table.label(row), table, table.inputs[row])

    return Gallery("Training pictures", len(table), tile)


def mistakes(now: Snapshot) -> tuple[Gallery, Indices]:
    """The pictures that it gets wrong, and their rows. They are the test's, if there is one."""
    table = now.setup.test or now.table
    Y = now.Y if now.test_Y is None else now.test_Y
    worst = table.worst_first(Y)
    rows = worst[~table.right(Y)[worst]]

    def tile(number: int) -> Tile:
        row = int(rows[number])
        answer = table.predicted(Y[:, [row]])[0]
        note = "✗ " + ("a tie" if answer == UNDECIDED else table.class_names[answer])
        return picture_tile(class_name(table, row), table, table.inputs[row])._replace(note=note)

    kind = "unseen" if now.setup.test else "training"
    return Gallery(f"Wrong: {len(rows):,} of {len(table):,} {kind}", len(rows), tile), rows
