"""What every network has, and the whole graph of one pass: forward, the loss, and backward."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Protocol

from gatelab.graph.backward import backward
from gatelab.graph.functions import sum_over_rows, sum_over_units
from gatelab.graph.nodes import ONE, Node, constant, leaf, unwritten
from gatelab.nn.activations import Activation
from gatelab.nn.layer import Layer
from gatelab.nn.layout import Layout, Matrix
from gatelab.nn.losses import Loss


class Network(Hashable, Protocol):
    def forward(self, X: Node, W: Sequence[Node]) -> list[Layer]:
        """From its input, and a node for each of its matrices. The last layer is the output."""

    def input(self, rows: int) -> Node: ...

    @property
    def layout(self) -> Layout: ...

    @property
    def matrices(self) -> list[Matrix]: ...

    @property
    def activations(self) -> tuple[Activation, ...]: ...

    @property
    def loss(self) -> Loss: ...

    @property
    def steps(self) -> int: ...

    @property
    def is_convex(self) -> bool: ...

    @property
    def torch(self) -> list[str]:
        """Its forward pass in PyTorch: lines that make the output's z and y from x and weights."""


class PassGraph:
    def __init__(self, network: Network, rows: int, mean: bool, has_dont_cares: bool) -> None:
        self.X = network.input(rows)
        self.W = [leaf(matrix.shape) for matrix in network.matrices]
        self.layers = network.forward(self.X, self.W)
        self.output = self.layers[-1]

        outputs = self.output.Y.shape[0]
        self.y = leaf((outputs, rows))
        self.matters = unwritten(leaf((outputs, rows))) if has_dont_cares else ONE  # 0 for a don't-care
        K = _count("K", outputs if mean and network.loss.over_outputs else 1)
        N = _count("N", rows if mean else 1)
        C_each = self.matters * network.loss.of(self.output, self.y)
        self.C_row = sum_over_units(C_each) / K
        self.C = sum_over_rows(self.C_row) / N

        # Each row is followed back on its own, from ∂C_row/∂C_each, and the rows are averaged at the end.
        self.gradients = backward({C_each: ONE / K})
        self.row_sums = [self.gradients[W] for W in self.W]
        self.dW = [_divided(total, N, rows) for total in self.row_sums]


def _divided(total: Node, N: Node, rows: int) -> Node:
    """Multiplying by 1/N is quicker."""
    return total if N is ONE else (total * (1 / rows)).written_as(total / N, always=True)


def _count(symbol: str, count: int) -> Node:
    return constant(count).named(symbol) if count > 1 else ONE


pass_graph = lru_cache(maxsize=64)(PassGraph)
