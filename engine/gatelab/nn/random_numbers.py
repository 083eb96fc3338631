"""Random numbers from a hash.

They need no generator's state, so any epoch can be replayed and all runs can draw at once. Nor do they depend
on numpy's version, so a seed gives a whole class the same start, and a saved experiment the same rows.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gatelab.graph.arrays import Array, Indices

# Streams keep a seed's uses apart. Shuffling takes the epoch as its stream, and a task its length.
WEIGHTS, ROTATION, POINTS, NOISE = range(2**62, 2**62 + 4)
FRESH = 2**63  # and on from there, for each epoch's own sequences


def shuffled(count: int, seeds: Indices, epoch: int) -> Indices:
    """An order of rows for each seed, as (rows, runs)."""
    return np.argsort(_hashes(count, seeds, epoch), axis=0).reshape(count, *seeds.shape)


def uniform(shape: tuple[int, ...], seed: int, stream: int) -> Array:
    """Between 0 and 1, and never either. A longer first axis only adds to the end."""
    return ((_hashes(prod(shape), np.array(seed), stream) >> np.uint64(12)).reshape(shape) + 0.5) / 2**52


def normal(shape: tuple[int, ...], seed: int, stream: int) -> Array:
    """By Box and Muller's method."""
    u, v = np.moveaxis(uniform((*shape, 2), seed, stream), -1, 0)
    values: Array = np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)
    return values


def _hashes(count: int, seeds: Indices, stream: int) -> NDArray[np.uint64]:
    start = _mixed(_mixed(seeds.astype(np.uint64) if seeds.ndim else int(seeds)) + stream & _ALL)
    hashes: NDArray[np.uint64] = _mixed(np.arange(count, dtype=np.uint64)[:, None] + start)
    return hashes


_ALL = 2**64 - 1


def _mixed(x: Any) -> Any:
    """With SplitMix64's constants, for an array or, far quicker for one number, an int."""
    x = x + 0x9E3779B97F4A7C15 & _ALL
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & _ALL
    x = (x ^ x >> 27) * 0x94D049BB133111EB & _ALL
    return x ^ x >> 31
