"""Random numbers from a hash.

They need no generator's state, so any epoch can be replayed and all runs can draw at once. Nor do they depend
on numpy's version, so a seed gives a whole class the same start, and a saved experiment the same rows.
"""

from math import prod

import numpy as np
from numpy.typing import NDArray

from gatelab.graph.arrays import Array, Indices
from gatelab.graph.hashing import ALL_BITS, as_fraction, mixed

# Streams keep a seed's uses apart. Shuffling takes the epoch as its stream, and a task its length.
MEMORY_SPANS, WEIGHTS, ROTATION, POINTS, NOISE = range(2**62 - 1, 2**62 + 4)
FRESH = 2**63  # and on from there, for each epoch's own sequences


def shuffled(count: int, seeds: Indices, epoch: int) -> Indices:
    """An order of rows for each seed, as (rows, runs)."""
    return np.argsort(_hashes(count, seeds, epoch), axis=0).reshape(count, *seeds.shape)


def uniform(shape: tuple[int, ...], seed: int, stream: int) -> Array:
    """Between 0 and 1, and never either. A longer first axis only adds to the end."""
    return as_fraction(_hashes(prod(shape), np.array(seed), stream)).reshape(shape)


def uniform_runs(count: int, seeds: Indices, stream: int) -> Array:
    """The same for each of some seeds, as [run][number]."""
    return as_fraction(_hashes(count, seeds, stream).T)


def normal(shape: tuple[int, ...], seed: int, stream: int) -> Array:
    """By Box and Muller's method."""
    u, v = np.moveaxis(uniform((*shape, 2), seed, stream), -1, 0)
    values: Array = np.sqrt(-2 * np.log(u)) * np.cos(2 * np.pi * v)
    return values


def _hashes(count: int, seeds: Indices, stream: int) -> NDArray[np.uint64]:
    start = mixed(mixed(seeds.astype(np.uint64) if seeds.ndim else int(seeds)) + stream & ALL_BITS)
    hashes: NDArray[np.uint64] = mixed(np.arange(count, dtype=np.uint64)[:, None] + start)
    return hashes
