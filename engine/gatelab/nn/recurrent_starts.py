"""A recurrent network's starting weights."""

from math import sqrt

import numpy as np

from gatelab.graph.arrays import Array
from gatelab.nn.random_numbers import ROTATION, WEIGHTS, normal, uniform
from gatelab.nn.recurrent import Recurrent

RECURRENT_STARTS = ("uniform", "orthogonal", "identity")


def draw_recurrent(network: Recurrent, start: str, radius: float | None, seed: int) -> Array:
    """Biases of 0 and weights from U(±1/√fan-in), which for Wxh is U(±1). Each Whh is then made as asked."""
    layout = network.layout
    n = network.units
    params = (2 * uniform((layout.size,), seed, WEIGHTS) - 1) / sqrt(n)
    params[layout.is_bias] = 0
    gates = layout.blocks[:-1]
    for block, gaussian in zip(gates, normal((len(gates), n, n), seed, ROTATION)):
        block.of(params)[:, n:-1] *= sqrt(n)
        Whh = block.of(params)[:, :n]
        if start == "identity":
            Whh[...] = np.eye(n)
        elif start == "orthogonal":
            Q, R = np.linalg.qr(gaussian)
            Whh[...] = Q * np.sign(R.diagonal())  # which makes every orthogonal matrix equally likely
        if radius is not None:
            Whh *= radius / spectral_radius(Whh)
    return params


def spectral_radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())
