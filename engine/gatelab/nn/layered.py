"""The article's network, with any number of layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gatelab.graph.nodes import Node, leaf
from gatelab.nn.activations import Activation, sigmoid
from gatelab.nn.layer import Layer, layer
from gatelab.nn.layout import Layout, Matrix, hidden_names, output_names
from gatelab.nn.losses import Loss


@dataclass(frozen=True)
class Layered:
    inputs: tuple[str, ...]
    hidden: tuple[int, ...]  # the units in each hidden layer
    outputs: int
    activations: tuple[Activation, ...]  # one for each hidden layer, and then the output's
    loss: Loss
    skip: bool = False  # do the inputs feed the output layer too?

    steps = 1  # in time

    def forward(self, X: Node, W: Sequence[Node]) -> list[Layer]:
        layers = []
        Y = X
        for f, W_hidden in zip(self.activations[:-1], W):
            layers.append(layer(f, W_hidden, Y))
            Y = layers[-1].Y
        sources = [Y, X] if self.skip else [Y]
        return [*layers, layer(self.activations[-1], W[-1], *sources)]

    def input(self, rows: int) -> Node:
        return leaf((len(self.inputs), rows))

    @cached_property
    def layout(self) -> Layout:
        blocks = []
        sources = self.inputs
        for n, size in enumerate(self.hidden):
            units = hidden_names(size, first=1 + sum(self.hidden[:n]))
            blocks.append((units, sources))
            sources = units
        return Layout(*blocks, (output_names(self.outputs), sources + self.inputs * self.skip))

    @property
    def matrices(self) -> list[Matrix]:
        return [Matrix(block) for block in self.layout.blocks]

    @property
    def is_convex(self) -> bool:
        """Has its loss no plateau and no minimum but the lowest?"""
        return not self.hidden and (self.loss.cancels_slope or self.activations[-1].is_linear)

    @property
    def torch(self) -> list[str]:
        lines = ["y = x"]
        for n, f in enumerate(self.activations):
            skips = self.skip and n == len(self.hidden)
            lines.append(f"z = layer(weights[{n}], {'torch.cat([y, x], 1)' if skips else 'y'})")
            lines.append(f"y = {f.torch}")
        return lines

    def __str__(self) -> str:
        """Such as `2-4-1 sigmoid`, or `2-4-3-1 tanh,relu/linear`."""
        *hidden, output = self.activations
        sizes = "-".join(map(str, (len(self.inputs), *self.hidden, self.outputs)))
        names = [",".join(f.name for f in (hidden if len(set(hidden)) > 1 else hidden[:1]))] if hidden else []
        if output is not sigmoid or not hidden:
            names.append(output.name)
        return f"{sizes} {'/'.join(names)}{' + skip' * self.skip}"
