"""H_t = f(Whh·H_(t−1) + Wxh·x_t + bh) and Y = σ(Why·H_T + by), with backpropagation through time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import multiply

from gatelab.graph.arrays import Array, blank, matrix_product, transposed
from gatelab.nn.activations import ACTIVATIONS, Activation
from gatelab.nn.batch import Batch
from gatelab.nn.layer import Layer
from gatelab.nn.layout import Layout, hidden_names, output_names
from gatelab.nn.losses import LOSSES
from gatelab.text.wording import counted


@dataclass(frozen=True)
class Recurrent:
    """A row of the table is a sequence, with one input for each time step."""

    units: int
    activation: Activation
    loss = LOSSES["log"]

    def __str__(self) -> str:
        return counted(self.units, f"{self.activation.name} unit")

    @cached_property
    def layout(self) -> Layout:
        """[Whh | Wxh | bh] is one matrix, and [Why | by] another."""
        hidden = hidden_names(self.units)
        return Layout((hidden, (*hidden, "x")), (output_names(1), hidden))

    def trace(self, params: Array, batch: Batch) -> "RecurrentTrace":
        return RecurrentTrace(self, params, batch)


class RecurrentTrace:
    """Arrays lead with time. S[t] = (H_t, x_(t+1), 1) is all that step t + 1 takes in."""

    def __init__(self, model: Recurrent, params: Array, batch: Batch) -> None:
        n, T, (cell, head) = model.units, len(batch.X), model.layout.blocks
        self.gradient = np.zeros_like(params)
        self._f, self._loss, self._product = model.activation, model.loss, matrix_product(params)
        self._W, self._dW = cell.of(params), cell.of(self.gradient)
        S = blank((T + 1, n + 2, batch.size), params)
        S[0, :n], S[:, n:] = 0, 1
        self._x, self.H = S[:-1, n], S[1:, :n]
        self._slope, self.delta = (blank((T, n, batch.size), params) for _ in range(2))
        self._shares = blank((T, *cell.shape), params)  # each time step's part of the gradient
        self._Z, self._returned = (blank((size, batch.size), params) for size in (n, n + 2))
        # No input follows the last step, so the ones in its place serve the output's bias.
        self.output = Layer(
            ACTIVATIONS["sigmoid"], head.of(params), head.of(self.gradient), S[T, : n + 1], params
        )
        self.layers = [self.output]
        self._forwards = list(zip(S, self.H))
        self._backwards = list(zip(self._slope, self.delta, S.swapaxes(1, 2), self._shares))[::-1]
        self.load(batch)

    def load(self, batch: Batch) -> None:
        self.batch, self._x[...] = batch, batch.X

    def forward(self) -> None:
        product, f, W, Z = self._product, self._f.apply, self._W, self._Z
        for S, H in self._forwards:
            product(W, S, Z)
            f(Z, H)
        self.output.forward()

    def loss(self) -> Array:
        return self._loss.total(self.output, self.batch)

    def backward(self) -> Array:
        """δ_t = f′(Z_t)·∂L/∂H_t, ∂L/∂H_(t−1) = Whhᵀ·δ_t, and the gradient sums δ_t·S_(t−1) over time."""
        product, W_T, returned = self._product, transposed(self._W), self._returned
        dH = returned[:-2]
        self._loss.delta(self.output, self.batch)
        self.output.sum_gradient()
        product(transposed(self.output.W), self.output.delta, returned[:-1])
        self._f.slope(self.H, self._slope)
        for slope, delta, S_T, share in self._backwards:
            multiply(slope, dH, delta)
            product(delta, S_T, share)
            product(W_T, delta, returned)
        self._shares.sum(axis=0, out=self._dW)
        multiply(self.gradient, self.batch.share, self.gradient)
        return self.gradient
