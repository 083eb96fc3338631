"""Where an entry of a node really is, behind the operations that only arrange numbers."""

from collections.abc import Callable
from operator import mod

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.nodes import Node, Region, Shape
from gatelab.graph.scan import Carried

Index = tuple[int, ...]
Entry = tuple[Node, Index]

_ARRANGING = {*op.VIEWS, *op.HOLDERS}


def broadcast_index(index: Index, shape: Shape) -> Index:
    """The entry of an array of this shape that broadcasting puts at an index."""
    at = index[len(index) - len(shape) :]
    return tuple(map(mod, at, shape)) if 1 in shape else at


def located(node: Node, index: Index, stop_at: Callable[..., object]) -> Entry | None:
    """The entry that was computed or given, or None for a 0 of the padding. `index` may be broadcast.

    The search ends early where `stop_at(node, *index)` is true.
    """
    at = broadcast_index(index, node.shape)
    only_arranges = node.operation in _ARRANGING or isinstance(node, Carried)
    if not only_arranges or stop_at(node, *at):
        return node, at
    source = _source(node, at)
    return source and located(*source, stop_at)


def _source(node: Node, at: Index) -> Entry | None:
    if isinstance(node, Carried):
        t = at[0] + (1 if node.scan.reverse else -1)
        return (node.after, (t, *at[1:])) if 0 <= t < node.scan.steps else (node.first, at[1:])
    source = node.inputs[0]
    if node.operation is op.PERMUTE:
        return source, tuple(at[node.axes.index(axis)] for axis in range(node.ndim))
    if node.operation is op.RESHAPE:
        return source, tuple(map(int, np.unravel_index(np.ravel_multi_index(at, node.shape), source.shape)))
    if node.operation is op.SLICE:
        return source, _in_whole(at, node.regions[0], source.shape)
    if node.operation is op.PLACE:
        parts = ((part, _in_part(at, region, node.shape)) for part, region in zip(node.inputs, node.regions))
        return next(((part, index) for part, index in parts if index is not None), None)
    return source, at


def _in_whole(at: Index, region: Region, shape: Shape) -> Index:
    """From an index into a region, to one into the whole array."""
    indices = iter(at)
    sizes = iter(shape)
    result = []
    for choice in region:
        if choice is None:
            next(indices)
        elif isinstance(choice, slice):
            result.append(range(next(sizes))[choice][next(indices)])
        else:
            result.append(choice % next(sizes))
    return tuple(result)


def _in_part(at: Index, region: Region, shape: Shape) -> Index | None:
    """From an index into the whole array, to one into a region, if it lies there."""
    axes = zip(at, shape)
    result = []
    for choice in region:
        if choice is None:
            result.append(0)
            continue
        k, size = next(axes)
        chosen = range(size)[choice]
        if isinstance(chosen, range) and k in chosen:
            result.append(chosen.index(k))
        elif k != chosen:
            return None
    return tuple(result)
