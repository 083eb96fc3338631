"""The article's equations for one layer."""

from functools import cached_property

import numpy as np
from numpy import multiply

from gatelab.graph.arrays import Array, blank, matrix_product, transposed
from gatelab.nn.activations import Activation


class Layer:
    """A layer's weights, and every intermediate that it computes for a batch of rows.

    A bias is a weight from an input that is always 1. So W has one more column than the layer has sources,
    activity has one more row, of ones, and W·Y_prev is the article's W·Y_prev + b.
    """

    def __init__(self, f: Activation, W: Array, dW: Array, Y_prev: Array, params: Array) -> None:
        units, rows = len(W), Y_prev.shape[1]
        self.f, self.W, self.dW, self.Y_prev = f, W, dW, Y_prev
        # One block, since for a large batch asking the system for memory takes longer than the maths.
        block = blank((5, units + 1, rows), params)
        self.Z, self.Y, self.slope, self.delta, self.dY = (block[n, :-1] for n in range(5))  # dY is ∂C/∂Y
        self.Y_and_ones, self._returned = block[1, :], block[4, :]
        self.Y_and_ones[-1] = 1
        self.flat = (units * rows, *params.shape[1:])
        self._W_T, self._Y_prev_T = transposed(W), transposed(Y_prev)
        self._product = matrix_product(params)

    @cached_property
    def spare(self) -> tuple[Array, Array]:
        """Room for working out a loss."""
        return np.empty_like(self.Z), np.empty_like(self.Z)

    def forward(self) -> None:
        """Z = W·Y_prev + b,  Y = f(Z)"""
        self._product(self.W, self.Y_prev, self.Z)
        self.f.apply(self.Z, self.Y)

    def backward(self, following: "Layer") -> None:
        """δ = f′(Z) · W_nextᵀ·δ_next"""
        self._product(following._W_T, following.delta, self._returned)
        self.f.slope(self.Y, self.slope)
        multiply(self.slope, self.dY, self.delta)

    def sum_gradient(self) -> None:
        """Σ_rows δ·Y_prev, which for a bias is Σ_rows δ"""
        self._product(self.delta, self._Y_prev_T, self.dW)
