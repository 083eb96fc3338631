"""Starting weights."""

from functools import lru_cache
from math import sqrt

import numpy as np

from gatelab.graph.arrays import Array, Indices
from gatelab.nn.layout import Layout, Start
from gatelab.nn.random_numbers import WEIGHTS, uniform_runs

# Each random start's limit L in W ~ U(−L, L), from a layer's fan-in and fan-out.
LIMITS = {
    "glorot": lambda fan_in, fan_out: sqrt(6 / (fan_in + fan_out)),
    "xavier": lambda fan_in, fan_out: sqrt(1 / fan_in),
    "he": lambda fan_in, fan_out: sqrt(6 / fan_in),
}

STARTS = {
    "glorot": "W ~ U(±√(6/(fan-in + fan-out))), b = 0: PyTorch's Xavier",
    "xavier": "W ~ U(±1/√fan-in), b = 0: the article's Xavier; PyTorch's is glorot",
    "he": "W ~ U(±√(6/fan-in)), b = 0",
    "zeros": "W = 0, b = 0",
    "suggested": "W = k/n into and out of hidden unit k of n, b = 0",
}
RECURRENT_STARTS = ("uniform", "orthogonal", "identity")


def draw(layout: Layout, start: Start) -> Array:
    """Starting parameters."""
    params: Array = draw_runs(layout, start, np.array(start.seed))[0]
    return params


def draw_runs(layout: Layout, start: Start, seeds: Indices) -> Array:
    """The same for each of some seeds, as [run][parameter]."""
    unit = uniform_runs(layout.size, seeds, WEIGHTS)
    noise = 2 * unit - 1
    params = np.zeros(unit.shape)
    if isinstance(start.how, tuple):
        low, high = start.how
        params[...] = np.clip(low * (1 - unit) + high * unit, low, high)  # high − low could overflow
    elif start.how in LIMITS:
        params[...] = np.where(layout.is_bias, 0, noise * _limits(layout, start.how))
    elif start.how == "suggested":
        params[...] = _suggested(layout)
    for block in layout.blocks:
        if block.restart:
            for run, seed in enumerate(seeds.ravel().tolist()):
                block.restart(block.of(params[run]), block.of(noise[run]), start._replace(seed=seed))
    return params


def spectral_radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())


@lru_cache(maxsize=2)
def _limits(layout: Layout, start: str) -> Array:
    limits = np.empty(layout.size)
    for block in layout.blocks:
        block.of(limits)[...] = LIMITS[start](len(block.sources), len(block.units))
    return limits


def _suggested(layout: Layout) -> Array:
    """A weight between two hidden units takes the product of their k/n; with no hidden layer it is 1."""

    def ramp(names: tuple[str, ...], hidden: bool) -> Array:
        return np.arange(1.0, len(names) + 1) / len(names) if hidden else np.ones(len(names))

    params = np.zeros(layout.size)
    for block in layout.blocks:
        into = ramp(block.units, block is not layout.blocks[-1])
        out_of = ramp(block.sources, block is not layout.blocks[0])
        block.of(params)[:, : len(out_of)] = np.outer(into, out_of)
    return params
