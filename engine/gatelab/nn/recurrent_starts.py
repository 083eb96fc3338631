"""A recurrent network's starting weights."""

from math import sqrt

import numpy as np

from gatelab.graph.arrays import Array
from gatelab.nn.random_numbers import ROTATION, WEIGHTS, normal, uniform
from gatelab.nn.recurrent import Recurrent

RECURRENT_STARTS = ("uniform", "orthogonal", "identity")
MEMORY_SPANS = WEIGHTS - 1  # a stream of random numbers


def draw_recurrent(
    network: Recurrent, start: str, radius: float | None, forget_bias: float | None, seed: int
) -> Array:
    """Biases of 0 and weights from U(±1/√n), but U(±1) for Wxh. Each Whh is then made as asked."""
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
    if network.cell.gated:
        _open_gates(network, params, forget_bias, seed)
    return params


def _open_gates(network: Recurrent, params: Array, forget_bias: float | None, seed: int) -> None:
    """Tallec and Ollivier's chrono start, unless the bias is given.

    A gate with the bias ln τ keeps τ/(1 + τ) of the state at each step, and so remembers for about τ steps.
    Each unit gets its own τ, from U(1, T − 1). A separate input gate starts as far shut as that one is open.
    """
    cell = network.cell
    assert cell.keeps
    keeping = network.block(cell.keeps).of(params)
    if forget_bias is not None:
        keeping[:, -1] = forget_bias
        return
    τ = 1 + uniform((network.units,), seed, MEMORY_SPANS) * max(network.steps - 2, 0)
    keeping[:, -1] = np.log(τ)
    if cell.writes:
        network.block(cell.writes).of(params)[:, -1] = -np.log(τ)


def spectral_radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())
