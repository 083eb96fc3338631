"""Each activation Y = f(Z), beside its slope f′(Z), which is written in terms of Y.

Both write into `out`: on arrays this small, allocating would cost more than the arithmetic.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import add, divide, exp, multiply, negative, square, subtract

from gatelab.graph.arrays import ONE, ZERO, Array


def sigmoid(Z: Array, out: Array) -> None:
    """1 / (1 + e^−Z)"""
    exp(negative(Z, out), out)
    divide(ONE, add(ONE, out, out), out)


def sigmoid_slope(Y: Array, out: Array) -> None:
    """Y·(1 − Y)"""
    multiply(Y, subtract(ONE, Y, out), out)


def tanh(Z: Array, out: Array) -> None:
    np.tanh(Z, out)


def tanh_slope(Y: Array, out: Array) -> None:
    """1 − Y²"""
    subtract(ONE, square(Y, out), out)


def relu(Z: Array, out: Array) -> None:
    np.maximum(Z, ZERO, out=out)


def relu_slope(Y: Array, out: Array) -> None:
    """1 where the unit is on, and otherwise 0, at the corner too."""
    np.sign(Y, out)


def linear(Z: Array, out: Array) -> None:
    out[...] = Z


def linear_slope(Y: Array, out: Array) -> None:
    out.fill(1)


def step(Z: Array, out: Array) -> None:
    """Heaviside's Θ: the unit fires once its sum reaches the threshold."""
    np.heaviside(Z, ONE, out)


def step_slope(Y: Array, out: Array) -> None:
    out.fill(0)


class Activation(NamedTuple):
    name: str
    apply: Callable[[Array, Array], None]
    slope: Callable[[Array, Array], None]
    span: tuple[float, float] | None = None  # the outputs that it saturates towards
    cornered: bool = False  # at Z = 0


ACTIVATIONS = {
    f.name: f
    for f in (
        Activation("sigmoid", sigmoid, sigmoid_slope, span=(0, 1)),
        Activation("tanh", tanh, tanh_slope, span=(-1, 1)),
        Activation("relu", relu, relu_slope, cornered=True),
        Activation("linear", linear, linear_slope),
        Activation("step", step, step_slope, span=(0, 1), cornered=True),
    )
}
