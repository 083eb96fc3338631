"""The curve along which a function of the plane is 0, found from its values on a grid."""

import numpy as np

from gatelab.graph.arrays import Array, quietly

NO_SEGMENTS = np.empty((0, 2, 2))

# A square's corners as (x, y), going round it. Edge k runs from corner k to corner k + 1.
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])


def zero_curve(values: Array) -> Array:
    """Marching squares. `values` is [y][x], on an even grid from (0, 0) to (1, 1).

    The result is short straight pieces, as [segment][end][x or y]. Between two points of the grid the
    function is taken to be straight, so a straight line comes out exact, however coarse the grid.
    """
    height, width = values.shape
    on = values >= 0
    first = on[:-1, :-1]
    crossed = (first != on[:-1, 1:]) | (first != on[1:, 1:]) | (first != on[1:, :-1])
    ys, xs = np.nonzero(crossed)
    around = values[ys[:, None] + _CORNERS[:, 1], xs[:, None] + _CORNERS[:, 0]]  # [square][corner]

    # Going round a square the sign changes twice or four times, so the crossings come in pairs.
    square, edge = np.nonzero((around[:, :-1] >= 0) != (around[:, 1:] >= 0))
    before = around[square, edge]
    after = around[square, edge + 1]
    with quietly():
        along = before / (before - after)
    within = _CORNERS[edge] + along[:, None] * (_CORNERS[edge + 1] - _CORNERS[edge])
    points = (np.column_stack([xs[square], ys[square]]) + within) / (width - 1, height - 1)
    segments: Array = points.reshape(-1, 2, 2)
    return segments[np.isfinite(segments).all(axis=(1, 2))]


def joined(xs: Array, ys: Array) -> Array:
    """The segments from each point to the next."""
    points = np.column_stack([xs, ys])
    segments = np.stack([points[:-1], points[1:]], axis=1)
    return segments[np.isfinite(segments).all(axis=(1, 2))]
