"""Tables whose inputs are pixels, by channel, row and column."""

import re
from functools import lru_cache
from math import isqrt, prod
from typing import Any

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.sheet import MOST_COLUMNS
from gatelab.data.table import Problem, Table
from gatelab.data.targets import Classes
from gatelab.graph.arrays import Array, Mask
from gatelab.nn.random_numbers import NOISE, POINTS, normal, uniform
from gatelab.text.errors import InputError, check_limit, quoted

SHAPES = "shapes"
_SIDE = 8
_DRAWINGS = {
    "plus": [[0, 1, 0], [1, 1, 1], [0, 1, 0]],
    "cross": [[1, 0, 1], [0, 1, 0], [1, 0, 1]],
    "ring": [[1, 1, 1], [1, 0, 1], [1, 1, 1]],
}


def image_shape(value: Any) -> tuple[int, ...]:
    """(channels, down, across), from text such as 8x8 or 3x32x32, or from its numbers."""
    text = "x".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    sizes = [part.strip() for part in re.split("[xX×*,]", text)]
    if len(sizes) not in (2, 3) or not all(re.fullmatch("[1-9][0-9]{0,5}", size) for size in sizes):
        raise InputError(f"must be such as 8x8, or 3x32x32 with the channels first, not {quoted(text)}")
    shape = (1, *map(int, sizes))[-3:]
    check_limit(prod(shape), MOST_COLUMNS, "pixels")
    return shape


def image_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape[shape[0] == 1 :]))


def moved(pictures: Array, down: int, across: int) -> Array:
    """The pictures shifted by some pixels. The gap gets the median brightness of their side edges."""
    height, width = pictures.shape[-2:]
    from_row = np.arange(height)[:, None] - np.clip(down, -height, height)
    from_column = np.arange(width) - np.clip(across, -width, width)
    is_inside = (from_row >= 0) & (from_row < height) & (from_column >= 0) & (from_column < width)
    ground = np.median(pictures[..., [0, -1]], axis=(-2, -1), keepdims=True)
    return np.where(is_inside, pictures[..., from_row % height, from_column % width], ground)


def pixels_note(table: Table) -> tuple[str, ...]:
    """A hint, where the inputs are a square number of values that have one range, from 0 upwards."""
    side = isqrt(len(table.input_names))
    if table.image or side < 8 or side**2 != len(table.input_names):
        return ()
    inputs = table.file_rows(slice(None, None, len(table) // 1000 + 1)).round(6)
    if inputs.min() < 0 or np.median(inputs.max(axis=0)) < inputs.max() / 2:
        return ()
    return (f"The inputs look like {side}×{side} pixels; if they are, add --image {side}x{side}.",)


@lru_cache(maxsize=4)
def shapes_tables(noise: float, split: float, seed: int) -> Problem:
    """A picture of each shape at each place. Only a share of each shape's places is trained on."""
    corners = list(np.ndindex(_SIDE - 2, _SIDE - 2))
    pictures = np.zeros((len(corners), len(_DRAWINGS), _SIDE, _SIDE))
    for place, (top, left) in enumerate(corners):
        pictures[place, :, top : top + 3, left : left + 3] = list(_DRAWINGS.values())
    pictures += noise * normal(pictures.shape, seed, NOISE)
    ranks = uniform(pictures.shape[:2], seed, POINTS).argsort(axis=0).argsort(axis=0)
    is_trained = ranks < max(1, round(split * len(corners)))
    outwards = np.square(np.subtract(corners, (_SIDE - 3) / 2)).sum(axis=1).argsort(kind="stable")

    kind = Classes(tuple(_DRAWINGS))
    names = tuple(f"x{k + 1}" for k in range(_SIDE**2))
    encoding = Encoding(tuple(map(Code, names)), (Code("shape", kind.names),), kind, (1, _SIDE, _SIDE))

    def table(chosen: Mask) -> Table:
        """The shapes take turns, each from the middle outwards, so a central plus comes first."""
        places, shapes = chosen[outwards].nonzero()
        order = np.lexsort((shapes, chosen[outwards].cumsum(axis=0)[places, shapes]))
        inputs = pictures[outwards[places[order]], shapes[order]].reshape(-1, len(names))
        targets = np.eye(len(kind.names))[shapes[order]]
        return Table(SHAPES, names, kind.names, inputs, targets, given_kind=kind, given_encoding=encoding)

    return Problem(table(is_trained), None if is_trained.all() else table(~is_trained))
