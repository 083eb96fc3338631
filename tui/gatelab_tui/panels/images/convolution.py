"""A filter on a picture: the window, the filter's weights, its map and the sum at one place."""

from collections.abc import Iterator

import numpy as np
from rich.segment import Segment

from gatelab.analysis.pictures.images import (
    Box,
    Tile,
    picture_tile,
    signed_tile,
    strongest,
    weights_on_image,
    window_at,
    window_sum,
)
from gatelab.course.viewpoint import Viewpoint
from gatelab.graph.arithmetic import Apply, numeral, operands
from gatelab.graph.arrays import Array, Indices
from gatelab.graph.entries import Index
from gatelab.graph.nodes import Node
from gatelab.nn.layout import Place
from gatelab.nn.trace import Trace
from gatelab.text.numerals import Notation
from gatelab_tui.drawing.canvas import Line, length, span
from gatelab_tui.drawing.equations import Equation
from gatelab_tui.drawing.image import beside
from gatelab_tui.drawing.palette import CURSOR, DIM
from gatelab_tui.panels.images.tiles import ANSWER_WIDTH, ImagePanel, selected_filter
from gatelab_tui.state.view import View


def filter_indices(view: View, weight: Place) -> tuple[Indices, int]:
    """A filter's weights in the channel of one of them, as (down, across), and that channel."""
    W = weights_on_image(view.now.model, weight.block)
    assert W is not None
    index = view.now.layout.blocks[weight.block].index(weight.unit, weight.column)
    channel = int((W[weight.unit] == index).any(axis=(1, 2)).argmax())
    return W[weight.unit, channel], channel


def node_tile(view: View, trace: Trace, node: Node, channel: int, row: int = 0) -> Tile:
    """One channel of the picture, or of a map."""
    values = trace[node][..., row]
    if node is trace.graph.image:
        return picture_tile("Picture", view.now.table, values.transpose(2, 0, 1), channel)
    name = trace.graph.values[node].units[channel] if node in trace.graph.values else ""
    return signed_tile(f"Map {name}", values[..., channel])


def window_tile(view: View, trace: Trace, weight: Place, place: Index, row: int = 0) -> Tile:
    """What a convolution reads, with its window marked."""
    channel = filter_indices(view, weight)[1]
    if window := window_at(trace, weight.block, place, channel):
        return node_tile(view, trace, window[0], channel, row)._replace(box=window[1])
    return Tile("Only padding", np.zeros((1, 1)))


class Sliding(ImagePanel):
    """A panel with a window that slides over a map. It starts where the map is largest."""

    def map_shown(self) -> Array | None:
        """The map whose places the window goes through."""
        raise NotImplementedError

    def action_move(self, dx: int, dy: int) -> None:
        if (values := self.map_shown()) is not None:
            down, across = place_in(values, self.viewpoint.window)
            self.viewpoint.window = place_in(values, (down + dy, across + dx))
            self.select()

    def point(self, x: int, y: int, twice: bool) -> None:
        """Move the window to a click. Tiles differ in size, so it goes to the same share down and across."""
        if (found := self.pixel_at(x, y)) and (values := self.map_shown()) is not None:
            region, side = self._regions[found[0]]
            sizes = np.array([2 * region.height, region.width]) / side
            down, across = ((np.add(found[1], 0.5) / sizes) * values.shape).astype(int).tolist()
            self.viewpoint.window = place_in(values, (down, across))
            self.select()

    def select_unit(self, weight: Place, step: int) -> None:
        self.viewpoint.window = None
        self.viewpoint.unit = (weight.unit + step) % len(self.view.now.layout.blocks[weight.block].units)
        self.select_weight(weight.block, self.viewpoint.unit, weight.column)


def place_in(values: Array, wanted: tuple[int, int] | None) -> tuple[int, int]:
    """The wanted place, kept inside a map; or where the map is largest."""
    down, across = np.clip(wanted or strongest(values), 0, np.subtract(values.shape, 1)).tolist()
    return down, across


def picture_facts(view: View, viewpoint: Viewpoint) -> dict[str, object]:
    """For lessons: how far the picture has moved, which sides get it wrong, and the window's sum."""
    drawing = viewpoint.drawing.on(view.row)
    table, row = drawing.source(view.now)
    facts: dict[str, object] = {"moved": abs(drawing.down) + abs(drawing.across)}
    if table.class_names:
        answers = [table.predicted(drawing.trace(now).answers)[0] for now in view.sides]
        wrong = [side for side, answer in zip("AB", answers) if answer != table.true_classes[row]]
        facts["wrong"] = "".join(wrong) or "none"
    if view.now.model.convolutions:
        layer, unit, _ = selected_filter(view)
        Z = drawing.trace(view.now).layers[layer].Z[..., unit, 0]
        facts["value"] = Z.item(place_in(Z, viewpoint.window))
    return facts


class Convolution(Sliding):
    LEGEND = {
        "the box": "the window; arrows slide it, and PgDn turns the filter",
        "[ ]": "the entry of the map that this window gives",
        "Z": "weight × pixel over the window, plus the bias; no 0s shown",
    }
    _numbers: dict[tuple[int, int], int] = {}  # the weight that is written at each point

    def map_shown(self) -> Array:
        layer, unit, _ = selected_filter(self.view)
        return self.drawing.trace(self.view.now).layers[layer].Z[..., unit, 0]

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        now = view.now
        layer, unit, _ = weight = selected_filter(view)
        block = now.layout.blocks[layer]
        trace = self.drawing.trace(now)
        traced = trace.layers[layer]
        place = place_in(traced.Z[..., unit, 0], self.viewpoint.window)
        indices, channel = filter_indices(view, weight)
        channels = len(block.sources) // indices.size
        name = f"Filter {block.units[unit]}" + f", {channel + 1}/{channels}" * (channels > 1)
        tiles = [
            window_tile(view, trace, weight, place),
            signed_tile(name, now.params[indices]),
            signed_tile("Its map", traced.Y[..., unit, 0], box=Box.around(place)),
        ]
        if layer == 0 and self.target:
            tiles[0] = tiles[0]._replace(title=f"Picture: {self.target}")

        sum_lines = 4 if width < 100 and tiles[0].shares.shape[-2] <= height - 5 else 2
        height -= sum_lines
        room = width - ANSWER_WIDTH - sum(min(tile.shares.shape[-1], 32) + 2 for tile in tiles[::2])
        rows = self._weight_rows(indices, block.index(unit, len(block.sources)), room, height - 3)
        write = Notation.of(now.params[[index for _, row in rows for index in row]], view.digits, scale=0.1)
        numbers = [[span(name, DIM), *self._written(row, write), span(write.factor)] for name, row in rows]
        blocks, widths = self.row_of_tiles(tiles, width - ANSWER_WIDTH, height, {1: numbers})
        self._numbers = {
            (widths[0] + len(name) + k * (write.width + 1) + x, y): index
            for y, (name, its) in enumerate(rows, len(blocks[1]) - len(rows))
            for k, index in enumerate(its)
            for x in range(write.width)
        }
        rest = width - sum(widths)
        lines = beside([*blocks, self.answer("Output", now, trace, rest, height)], [*widths, rest])[:height]
        self.entitle(
            f"Filter {unit + 1} of {len(block.units)} on {self.picture_name}",
            "arrows slide · PgUp PgDn: filter · enter: weights" * self.has_focus,
        )
        return [*lines, *self._sum(trace, layer, (*place, unit, 0), width, sum_lines)]

    def _weight_rows(
        self, indices: Indices, bias: int, width: int, height: int
    ) -> list[tuple[str, list[int]]]:
        """The whole filter in numbers if it fits, and otherwise its selected weight."""
        view = self.view
        if len(indices) < height and len(indices) * (view.digits + 4) <= width:
            return [*(("", row) for row in indices.tolist()), ("bias ", [bias])]
        down, across = strongest(indices == view.parameter)
        return [(f"[{down + 1},{across + 1}]", [indices.item(down, across)]), ("bias ", [bias])]

    def _written(self, indices: list[int], write: Notation) -> Iterator[Segment]:
        for index in indices:
            value = self.view.now.params.item(index)
            yield span(
                write(value), CURSOR if index == self.view.parameter else self.palette.signed(value, 0, 1)
            )
            yield span(" ")

    def _sum(self, trace: Trace, layer: int, entry: Index, width: int, height: int) -> list[Line]:
        """The window's sum as an equation, with as many terms as fit."""
        traced = trace.layers[layer]
        first = 12 if traced.W.shape[1] <= 12 else width // 18  # every term of a small filter, if they fit
        for most_terms in (*range(first, 3, -2), 3):
            step = window_sum(trace, layer, entry, most_terms)
            _, _, numbers, result = step.parts(self.view.digits)
            name = f"Z[{entry[0] + 1},{entry[1] + 1}]"
            lines = Equation(name, [numbers] * isinstance(step.expression, Apply), result).lines(width)
            notes = [
                f"the term before the bias stands for {part.name.text[1:-1]}"
                for part in operands(step.expression)
                if part.name
            ]
            if not traced.f.is_linear:
                Y = numeral(traced.Y.item(entry), self.view.digits, latex=False)
                notes.insert(0, f"{traced.f.name} makes it {Y}")
            note = span("   " + "; ".join(notes), DIM)
            if length([*lines[-1], note]) > width:
                lines.append([])
            lines[-1].append(note)
            if len(lines) <= height:
                break
        return [[]] * (len(lines) < height) + lines

    def action_page(self, direction: int) -> None:
        self.select_unit(selected_filter(self.view), direction)

    def point(self, x: int, y: int, twice: bool) -> None:
        if (x, y) in self._numbers:
            self.select(parameter=self._numbers[x, y], edit=twice)
        else:
            super().point(x, y, twice)
