"""Explain's present phase as images: the window going forward, and the gradient coming back."""

import numpy as np

from gatelab.analysis.pictures.images import Box, Tile, signed_tile, square_at, weights_on_image
from gatelab.analysis.worked.terms import terms_of
from gatelab.graph.arithmetic import numeral
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import Node, ordered
from gatelab_tui.drawing.canvas import Line
from gatelab_tui.drawing.image import beside, colour_key
from gatelab_tui.panels.images.convolution import Sliding, filter_indices, node_tile, window_tile
from gatelab_tui.state.view import View

Scene = tuple[str, list[Tile]]  # what happens, in words and in tiles


def map_of_term(view: View) -> Array | None:
    """The map that the selected entry lies in, if it lies in one. For a layer that is its Z."""
    quantities = terms_of(view.trace.graph).quantities
    node = quantities.get(("Z", view.term.layer), quantities[view.term.key]).node
    return view.trace[node][..., view.term.unit, view.term.at] if node.ndim == 4 else None


class PhaseImages(Sliding):
    LEGEND = {
        "[ ]": "the selected place, or weight",
        "∂C/∂pixel": "how this picture's loss changes with each pixel",
        "brightness": "size; each image has its own scale",
    }

    def map_shown(self) -> Array | None:
        return map_of_term(self.view)

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        if view.term.layer in view.now.model.convolutions:
            title, tiles = _of_convolution(view)
        elif _part(view).endswith("pool"):
            title, tiles = _of_pool(view)
        else:
            title, tiles = _of_any_part(view)
        keys = "arrows slide · " * (self.map_shown() is not None) + "PgUp PgDn: unit"
        self.entitle(title, f"{colour_key(self.palette)} · {keys}")
        return beside(*self.row_of_tiles(tiles, width, height))

    def action_page(self, direction: int) -> None:
        view = self.view
        if view.term.layer == view.place.block:
            self.select_unit(view.place, direction)
            return
        units = terms_of(view.trace.graph).quantities[view.term.key].units
        self.viewpoint.unit = unit = (view.term.unit + direction) % len(units)
        self.viewpoint.window = None
        self.select_weight(view.place.block, unit)


def _part(view: View) -> str:
    graph = view.trace.graph
    return graph.parts[terms_of(graph).parts[view.term.layer]].function


def _gradient(view: View, node: Node, channel: int) -> Array:
    return view.trace[view.trace.graph.gradients[node]][..., channel, view.batch_row]


def _picture(view: View) -> Tile:
    assert view.trace.graph.image
    return node_tile(view, view.trace, view.trace.graph.image, 0, view.batch_row)


def _at_each_pixel(view: View) -> Tile:
    """What making each pixel brighter does to this row's loss, summed over any channels."""
    graph = view.trace.graph
    gradient = view.trace[graph.gradients[graph.x]][:, view.batch_row]
    return signed_tile("∂C/∂pixel", gradient.reshape(view.now.table.image).sum(axis=0))


def _of_convolution(view: View) -> Scene:
    assert view.phase and view.update
    layer, unit, column = weight = view.place
    traced = view.trace.layers[layer]
    name = view.now.layout.blocks[layer].units[unit]
    row = view.batch_row
    here = Box.around(view.term.place)
    indices = filter_indices(view, weight)[0]
    selected = [*map(tuple, np.argwhere(indices == view.parameter).tolist())]
    its_weight = Box.around(*selected) if selected else None
    window = window_tile(view, view.trace, weight, view.term.place, row)
    W = view.update.before[indices]
    delta = traced.delta[..., unit, row]
    if view.phase.kind == "forward":
        Z = traced.Z[..., unit, row]
        tiles = [window, signed_tile(f"Filter {name}", W), signed_tile(f"Z({name})", Z, box=here)]
        after = [signed_tile(f"{name} = {traced.f.name}(Z)", traced.Y[..., unit, row], Z, here)]
        return "The same filter weighs the window at every place", tiles + after * (not traced.f.is_linear)
    if view.phase.kind == "delta":
        arriving = signed_tile(f"∂C/∂{name}", _gradient(view, traced.nodes.Y, unit), box=here)
        tiles = [window, arriving, signed_tile(f"δ({name})", delta, box=here), _at_each_pixel(view)]
        return "Each δ goes back through its filter, and all add up at the pixels", tiles
    if view.phase.kind == "gradient":
        read = traced.Y_prev[..., column, row]
        of_filter = np.einsum("uv,uvk->k", delta, traced.Y_prev[..., row])
        whole = of_filter[indices - view.now.layout.blocks[layer].index(unit, 0)]
        total = numeral(of_filter.item(column), view.digits, latex=False)
        return "A shared weight's gradient adds up over the places", [
            signed_tile("What it weighs", read, box=here),
            signed_tile(f"× δ({name})", delta, box=here),
            signed_tile("= at each place", read * delta, box=here),
            signed_tile("Σ, for each weight", whole, box=its_weight)._replace(note=f"this one: {total}"),
        ]
    after_update = view.update.after[indices]
    both = np.array([W, after_update])
    return "One update changes the filter for every place", [
        signed_tile(f"Filter {name}", W, both, its_weight),
        signed_tile("Its gradient", view.trace.gradient[indices], box=its_weight),
        signed_tile("Its change", after_update - W, box=its_weight),
        signed_tile("New filter", after_update, both, its_weight),
    ]


def _of_pool(view: View) -> Scene:
    assert view.phase
    graph = view.trace.graph
    pool, units, *_ = terms_of(graph).quantities[view.term.key]
    unit = view.term.unit
    source = next(node for node in reversed(ordered(pool)[:-1]) if node in graph.values)
    square = square_at(view.trace, pool, view.term.place) if pool.ndim == 4 else None
    before = node_tile(view, view.trace, source, unit, view.batch_row)._replace(box=square)
    is_largest = _part(view) == "maxpool"

    def of_pool(name: str, values: Array) -> Tile:
        if values.ndim == 2:
            return signed_tile(name, values, box=Box.around(view.term.place))
        number = numeral(float(values), view.digits, latex=False)
        return signed_tile(f"{name} = {number}", values.reshape(1, 1))

    tiles = [_picture(view)] * (source is not graph.image) + [before]
    if view.phase.kind == "forward":
        after = of_pool(units[unit], view.trace[pool][..., unit, view.batch_row])
        return f"The pool keeps the {'largest entry' if is_largest else 'mean'}", [*tiles, after]
    arriving = of_pool(f"∂C/∂{units[unit]}", _gradient(view, pool, unit))
    routed = signed_tile(f"∂C/∂{graph.values[source].units[unit]}", _gradient(view, source, unit), box=square)
    how = "sends its gradient to the largest entry alone" if is_largest else "shares its gradient out evenly"
    return f"The pool {how}", [*tiles, arriving, routed]


def _of_any_part(view: View) -> Scene:
    assert view.phase
    picture = _picture(view)
    layer, unit, _ = view.place
    is_forward = view.phase.kind in ("forward", "loss")
    if view.term.layer == layer and weights_on_image(view.now.model, layer) is not None and view.update:
        indices, channel = filter_indices(view, view.place)
        name = view.now.layout.blocks[layer].units[unit]
        weights = signed_tile(f"Weights of {name}", view.update.before[indices])
        if is_forward:
            pixels = view.trace[view.trace.graph.x][:, view.batch_row].reshape(view.now.table.image)[channel]
            products = signed_tile("Their products", pixels * view.update.before[indices])
            return "A dense unit has a weight of its own for each pixel", [picture, weights, products]
        if view.phase.kind != "delta":
            gradient = signed_tile("Their gradient, all rows", view.trace.gradient[indices])
            return "Each weight learns only from its own pixel", [picture, weights, gradient]
    tiles = [picture]
    node = terms_of(view.trace.graph).quantities[view.term.key].node
    if node.ndim == 4:
        tile = node_tile(view, view.trace, node, view.term.unit, view.term.at)
        tiles.append(tile._replace(box=Box.around(view.term.place)))
    if is_forward:
        return f"Picture {view.now.table.label(view.row)}", tiles
    return "How each pixel moves this picture's loss", [*tiles, _at_each_pixel(view)]
