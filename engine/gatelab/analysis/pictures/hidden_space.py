"""The rows as the output layer sees them. Training moves them until one straight line separates them.

The output's sources are the last hidden layer's units. With two of them, they are the axes. With more, the
output's own Z runs across, so that its line stays exact, and the direction of most spread runs upwards.
"""

from dataclasses import replace
from functools import lru_cache
from math import ceil, floor, log10, sqrt
from typing import NamedTuple

import numpy as np

from gatelab.analysis.pictures.answers import Sample, as_fit, lead, picture_of, with_remarks
from gatelab.analysis.pictures.contours import NO_SEGMENTS, joined
from gatelab.analysis.pictures.input_space import Unit, shown_output, target_axis
from gatelab.analysis.pictures.picture import NO_CLASS, Axis, Picture, grid
from gatelab.data.targets import Classes, Quantity
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Timeline
from gatelab.nn.trace import Trace, activated
from gatelab.train.log import State

_MOST_TRAILS = 8  # rows; more would be a tangle


class Space(NamedTuple):
    """Two axes, the rows' values along them, and the output layer's Z at each point of a grid."""

    across: Axis
    up: Axis
    xs: Array
    ys: Array
    Z: Array  # [unit][point]


def hidden_space(now: Snapshot, selected: Unit | None = None, size: tuple[int, int] = (161, 161)) -> Picture:
    table = now.table
    output = shown_output(now, selected)
    width, height = size
    sample = Sample.of(now)
    trace = now.trace_of(sample.inputs)
    with quietly():
        space = _space(now, sample, trace, output, grid(width, height))
        Z = space.Z.reshape(-1, height, width)
        # Among classes only the order matters, and the largest Z has the largest Y.
        Y = Z if isinstance(table.kind, Classes) else activated(trace.output.f, space.Z).reshape(Z.shape)
    unit = now.layout.blocks[-1].units[output]
    title = "As the outputs see it" if isinstance(table.kind, Classes) else f"As {unit} sees it"
    dots = sample.dots(table, space.across.share(space.xs), space.up.share(space.ys), trace.output.Y, output)
    picture = picture_of(table, title, (space.across, space.up), dots, Z, Y, output)
    if isinstance(table.kind, Quantity):
        curve = joined(np.linspace(0, 1, width), space.up.share(Y[output, 0]))
        return as_fit(replace(picture, curve=curve))
    if has_own_axes(now):
        picture = replace(picture, trails=_trails(now, space))
    elif len(table.class_names) > 3:
        classes = np.where(picture.shading.classes == output, output, NO_CLASS)  # the rival may be any other
        picture = replace(picture, shading=picture.shading._replace(classes=classes))
    return with_remarks(now, picture)


def tells_more(now: Snapshot) -> bool:
    """Would it be more than the picture of the inputs again?"""
    return len(now.layout.blocks) > 1 or len(now.layout.blocks[0].sources) > 2 or not now.model.is_stack


def has_own_axes(now: Snapshot) -> bool:
    """Are the axes simply the output's two sources?"""
    return len(now.layout.blocks[-1].sources) == 2 and bool(now.table.classes)


def _sources(trace: Trace) -> Array:
    """What feeds the output layer, as [source][row]."""
    return trace[trace.graph.output.Y_prev.inputs[0]]


def _space(now: Snapshot, sample: Sample, trace: Trace, output: int, places: tuple[Array, Array]) -> Space:
    table = now.table
    block = now.layout.blocks[-1]
    W = block.of(now.params)
    sources = _sources(trace)
    Z = trace.output.Z
    if has_own_axes(now):
        across = _source_axis(now, 0, sources[0])
        up = _source_axis(now, 1, sources[1])
        at = np.array([across.at(places[0]), up.at(places[1])])
        return Space(across, up, sources[0], sources[1], W[:, :2] @ at + W[:, 2:])
    if len(table.class_names) == 3:
        return _three_classes(Z, places)

    if isinstance(table.kind, Classes):
        xs = lead(Z, output)
        across = _centred_axis(f"Z({table.class_names[output]}) − next best", xs, least=2)
    elif isinstance(table.kind, Quantity):
        xs = Z[output]
        across = _quantity_axis(now, output, xs, trace)
    else:
        xs = Z[output]
        across = _centred_axis(f"Z({block.units[output]})", xs, least=2)
    on_grid = np.full((len(Z), len(places[0])), -np.inf)
    on_grid[output - 1] = 0  # among classes, this stands for the best rival
    on_grid[output] = across.at(places[0])
    if isinstance(table.kind, Quantity):
        return Space(across, target_axis(table, output), xs, sample.targets[:, output], on_grid)
    ys = most_spread(sources, W[output, :-1])
    return Space(across, _centred_axis("", ys, least=0.5), xs, ys, on_grid)


def _three_classes(Z: Array, places: tuple[Array, Array]) -> Space:
    """Only the differences between the three Z matter, and those fit in a plane with nothing lost."""
    basis = np.array([[-1, 0, 1], [-1, 2, -1]]) / np.array([[sqrt(2)], [sqrt(6)]])
    xs, ys = basis @ Z
    across = _centred_axis("", xs, least=2)
    up = _centred_axis("", ys, least=2)
    return Space(across, up, xs, ys, basis.T @ np.array([across.at(places[0]), up.at(places[1])]))


def most_spread(sources: Array, w: Array) -> Array:
    """Each row's place along the direction, at right angles to w, in which the rows are furthest apart."""
    sources = np.nan_to_num(sources).clip(-1e100, 1e100)
    centred = sources - sources.mean(axis=1, keepdims=True)
    if 0 < (largest := np.abs(w).max()) < np.inf:
        along = w / largest / np.linalg.norm(w / largest)
        centred -= np.outer(along, along @ centred)
    some = centred[:, :: ceil(centred.shape[1] / 48)] if len(centred) > 48 else centred
    direction = np.linalg.svd(some, full_matrices=False).U[:, 0]
    places: Array = direction @ centred
    # The direction's sign is arbitrary. Tie it to the rows, or the picture would flip from frame to frame.
    pattern = np.arange(len(places)) ** 2
    return places if places @ pattern >= 0 else -places


def _source_axis(now: Snapshot, source: int, values: Array) -> Axis:
    name = now.layout.blocks[-1].sources[source]
    margin = 0.1 if now.table.is_cloud else 0.25
    unit = now.layout.units.get(name)
    if unit and (f := now.model.activations[unit[0]]).saturates:
        return Axis.around(name, *f.span, margin)
    known = np.nan_to_num(values)
    low = -_round_up(-known.min()) if known.min() < 0 else 0
    return Axis.around(name, low, _round_up(max(known.max(), 1)), margin)


def _quantity_axis(now: Snapshot, output: int, Z: Array, trace: Trace) -> Axis:
    """A linear output's Z is the output itself, which is best read in the target's own units."""
    if np.array_equal(Z, trace.output.Y[output]):
        return replace(target_axis(now.table, output), name="output")
    return _centred_axis(f"Z({now.layout.blocks[-1].units[output]})", Z, least=2)


def _centred_axis(name: str, values: Array, least: float) -> Axis:
    """An axis around 0. It ends on a round number, so that it holds still while the rows move."""
    reach = _round_up(max(float(np.abs(np.nan_to_num(values)).max()), least))
    return replace(Axis.around(name, -reach, reach, 0.1), marks=(-reach, 0, reach))


def _round_up(value: float) -> float:
    value = max(1e-300, min(value, 1e299))
    unit = 10.0 ** floor(log10(value))
    return next(unit * step for step in (1, 1.5, 2, 3, 4, 6, 8, 10, 20) if unit * step >= value)


def _trails(now: Snapshot, space: Space) -> Array:
    """Where each row has been since the last edit."""
    if len(now.table) > _MOST_TRAILS or now.setup.test or len(now.layout.blocks) == 1:
        return NO_SEGMENTS
    segment = now.timeline.at(now.epoch)
    states = [state for owner, state in now.timeline.path(now.epoch, 16) if owner is segment]
    past = [_sources_then(now.timeline, state) for state in states]
    way = np.array([*past, [space.xs, space.ys]])  # [time][x or y][row]
    with quietly():
        trails = [joined(space.across.share(xs), space.up.share(ys)) for xs, ys in way.transpose(2, 1, 0)]
    return np.concatenate(trails)


@lru_cache(maxsize=128)
def _sources_then(timeline: Timeline, state: State) -> Array:
    return _sources(Snapshot(timeline, state).scoring)
