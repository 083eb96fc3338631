"""The loss over two parameters, with all the others held where they are."""

from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.passes import ForwardPass
from gatelab.nn.random_numbers import shuffled
from gatelab.text.errors import InputError

_AT_ONCE = 400_000  # activities, over all the runs of one trace


class Landscape(NamedTuple):
    across: Array
    up: Array  # from the top down
    losses: Array  # [up][across]
    path: Array  # [point][2], from epoch 0 to now


def landscape(
    now: Snapshot,
    across: str | int,
    up: str | int,
    width: int = 41,
    height: int = 41,
    rows: int | None = None,
) -> Landscape:
    """Each point of the grid is one run on the run axis. With `rows`, only so many rows are used."""
    indices = now.layout.select(across) + now.layout.select(up)
    if len(indices) != 2 or indices[0] == indices[1]:
        raise InputError("a landscape takes two different parameters")
    path = np.array(
        [*(state.params[indices] for _, state in now.timeline.path(now.epoch, 60)), now.params[indices]]
    )
    xs = _axis(path[:, 0], width)
    ys = _axis(path[:, 1], height)[::-1]
    points = np.array(np.meshgrid(xs, ys)).reshape(2, -1)
    batch = now.setup.batch.take(np.sort(shuffled(len(now.table), np.array(0), 0)[:rows]))
    size = max(1, _AT_ONCE // (now.setup.activity * batch.size // len(now.table) + now.layout.size))
    losses = []
    with quietly():
        for first in range(0, points.shape[1], size):
            params = np.tile(now.params, (len(points[0, first : first + size]), 1)).T
            params[indices] = points[:, first : first + size]
            loss = ForwardPass(now.model, batch, runs=params.shape[1]).loss(params)
            losses.append(loss * (1 if batch.mean else len(now.table) / batch.size))
    return Landscape(xs, ys, np.concatenate(losses).reshape(height, width), path)


def _axis(values: Array, count: int) -> Array:
    """Round limits with room around the path, so that the picture holds still while the path grows."""
    values = values.clip(-1e300, 1e300)
    low = values.min()
    high = values.max()
    margin = max(2, (high - low) / 2, abs(high) / 100)
    unit = 2 * 10.0 ** floor(log10(margin / 2))
    return np.linspace(floor((low - margin) / unit) * unit, ceil((high + margin) / unit) * unit, count)
