"""A cell that reads a sequence, and an output layer on its last state: Y = σ(Why·H_T + by)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gatelab.graph.nodes import Node, constant, leaf
from gatelab.graph.scan import Scan
from gatelab.nn.activations import Activation, sigmoid, tanh
from gatelab.nn.cells import Cell, Named
from gatelab.nn.layer import Layer, layer
from gatelab.nn.layout import Block, Layout, Matrix, hidden_names, output_names
from gatelab.nn.losses import Loss, exact_log
from gatelab.text.wording import counted


@dataclass(frozen=True)
class Recurrent:
    """A row of the table is a sequence: the inputs of its first time step, then of its second, and so on."""

    cell: Cell
    units: int
    steps: int
    activation: Activation = tanh
    inputs: tuple[str, ...] = ("x",)  # at each time step
    output_activation: Activation = sigmoid
    loss: Loss = exact_log

    outputs = 1
    is_convex = False

    def forward(self, X: Node, W: Sequence[Node]) -> list[Layer]:
        def step(*before: Node) -> list[Node]:
            named = self.step(W, X, before)
            return [named[state] for state in self.cell.states]

        zeros = [constant(0, (self.units, X.shape[1])) for _ in self.cell.states]
        H_T = Scan(step, zeros, self.steps).last(0)
        return [layer(self.output_activation, W[-1], H_T)]

    def step(self, W: Sequence[Node], x: Node, before: Sequence[Node]) -> Named:
        """One time step of the cell."""
        return self.cell.step(self.activation, dict(zip(self.cell_matrices, W)), x, *before)

    def input(self, rows: int) -> Node:
        return leaf((len(self.inputs), rows), self.steps)

    @cached_property
    def layout(self) -> Layout:
        """Each of the cell's blocks is [Whh | Wxh | bh], and the last block is [Why | by]."""
        hidden = hidden_names(self.units)
        gates = [hidden_names(self.units, letter=letter) for letter in self.cell.blocks]
        return Layout(*((units, hidden + self.inputs) for units in gates), (output_names(1), hidden))

    def block(self, letter: str) -> Block:
        return self.layout.blocks[self.cell.blocks.index(letter)]

    @cached_property
    def cell_matrices(self) -> dict[str, Matrix]:
        matrices = {}
        for letter, block in zip(self.cell.blocks, self.layout.blocks):
            if letter == self.cell.split:
                matrices[letter + "h"] = Matrix(block, slice(self.units))
                matrices[letter + "x"] = Matrix(block, slice(self.units, None))
            else:
                matrices[letter] = Matrix(block)
        return matrices

    @property
    def matrices(self) -> list[Matrix]:
        return [*self.cell_matrices.values(), Matrix(self.layout.blocks[-1])]

    @property
    def activations(self) -> tuple[Activation, ...]:
        return self.activation, self.output_activation

    @property
    def torch(self) -> list[str]:
        inputs = len(self.inputs)
        return [
            f"f = lambda z: {self.activation.torch}",
            f"Whh, Wxh, bh = torch.cat(weights[:-1]).split([{self.units}, {inputs}, 1], 1)",
            "bh = bh[:, 0]",
            f"state = [torch.zeros(len(x), {self.units})] * {len(self.cell.states)}",
            f"for x_t in x.split({inputs}, 1):",
            f"    state = {self.cell.torch}",
            "z = layer(weights[-1], state[0])",
            f"y = {self.output_activation.torch}",
        ]

    def __str__(self) -> str:
        kind = self.cell.name.upper() if self.cell.gated else self.activation.name
        return counted(self.units, f"{kind} unit")
