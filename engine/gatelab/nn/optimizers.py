"""From a gradient to the direction of a step, by PyTorch's formulas. The update is W ← W − η·rate·direction.

Each keeps its `memory`, arrays shaped like the parameters, up to date in place. t counts updates from 1.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array

MOMENTUM, RMSPROP_DECAY, ADAM_DECAYS, EPSILON = 0.9, 0.99, (0.9, 0.999), 1e-8


def sgd(g: Array, memory: Sequence[Array], t: int) -> Array:
    return g


def momentum(g: Array, memory: Sequence[Array], t: int) -> Array:
    """v ← μ·v + g"""
    (v,) = memory
    v *= MOMENTUM
    v += g
    return v


def rmsprop(g: Array, memory: Sequence[Array], t: int) -> Array:
    """g / (√s + ε), where s is a running mean of g²"""
    s = _running_mean(memory[0], g * g, RMSPROP_DECAY)
    return g / (np.sqrt(s) + EPSILON)


def adam(g: Array, memory: Sequence[Array], t: int) -> Array:
    """m / (√s + ε), from running means of g and of g², each corrected for having started at 0"""
    first, second = ADAM_DECAYS
    m, s = _running_mean(memory[0], g, first), _running_mean(memory[1], g * g, second)
    direction: Array = m / (1 - first**t) / (np.sqrt(s / (1 - second**t)) + EPSILON)
    return direction


def _running_mean(mean: Array, new: Array, decay: float) -> Array:
    mean *= decay
    mean += (1 - decay) * new
    return mean


def penalised(g: Array, W: Array, is_weight: Array, l1: float, l2: float) -> Array:
    """g + λ₁·sign(W) + λ₂·W, but never for a bias"""
    return g + is_weight * (l1 * np.sign(W) + l2 * W)


class Optimizer(NamedTuple):
    name: str
    memory: tuple[str, ...]  # the symbols of what it remembers
    direction: Callable[[Array, Sequence[Array], int], Array]


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("sgd", (), sgd),
        Optimizer("momentum", ("v",), momentum),
        Optimizer("rmsprop", ("s",), rmsprop),
        Optimizer("adam", ("m", "s"), adam),
    )
}
