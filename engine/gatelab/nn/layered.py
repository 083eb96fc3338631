"""The article's network, with any number of layers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy import multiply

from gatelab.graph.arrays import Array
from gatelab.nn.activations import Activation
from gatelab.nn.batch import Batch
from gatelab.nn.layer import Layer
from gatelab.nn.layout import Layout, hidden_names, output_names
from gatelab.nn.losses import Loss


@dataclass(frozen=True)
class Dense:
    inputs: tuple[str, ...]
    hidden: tuple[int, ...]
    outputs: int
    activation: Activation
    output_activation: Activation
    loss: Loss

    def __str__(self) -> str:
        sizes = "-".join(map(str, (len(self.inputs), *self.hidden, self.outputs)))
        names = [self.activation.name] * bool(self.hidden)
        names += [self.output_activation.name] * (not names or self.output_activation.name != "sigmoid")
        return f"{sizes} {'/'.join(names)}"

    @property
    def activations(self) -> list[Activation]:
        return [self.activation] * len(self.hidden) + [self.output_activation]

    @cached_property
    def layout(self) -> Layout:
        hidden = [hidden_names(size, 1 + sum(self.hidden[:n])) for n, size in enumerate(self.hidden)]
        names = [self.inputs, *hidden, output_names(self.outputs)]
        return Layout(*((units, sources) for sources, units in pairwise(names)))

    def trace(self, params: Array, batch: Batch) -> "DenseTrace":
        return DenseTrace(self, params, batch)


class DenseTrace:
    def __init__(self, model: Dense, params: Array, batch: Batch) -> None:
        self.gradient = np.zeros_like(params)
        self.layers: list[Layer] = []
        Y_prev = batch.room_for_inputs(params)
        self._X = Y_prev[:-1]
        for block, f in zip(model.layout.blocks, model.activations):
            self.layers.append(Layer(f, block.of(params), block.of(self.gradient), Y_prev, params))
            Y_prev = self.layers[-1].Y_and_ones
        self.output, self._loss = self.layers[-1], model.loss
        self._backwards = list(pairwise(reversed(self.layers)))
        self.load(batch)

    def load(self, batch: Batch) -> None:
        self.batch, self._X[...] = batch, batch.X

    def forward(self) -> None:
        for layer in self.layers:
            layer.forward()

    def loss(self) -> Array:
        return self._loss.total(self.output, self.batch)

    def backward(self) -> Array:
        """The output δ, then each hidden δ, then the gradient (1/N) Σ_rows δ·Y_prev."""
        self._loss.delta(self.output, self.batch)
        for following, layer in self._backwards:
            layer.backward(following)
        for layer in self.layers:
            layer.sum_gradient()
        multiply(self.gradient, self.batch.share, self.gradient)
        return self.gradient
