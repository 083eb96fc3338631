"""A network's graph with numbers in it, to look at."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from gatelab.graph.arrays import Array, frozen, quietly, read_only
from gatelab.graph.nodes import Node, leaf, ordered
from gatelab.graph.plan import Plan
from gatelab.graph.player import play
from gatelab.graph.tape import Runs, Tape
from gatelab.nn.activations import Activation
from gatelab.nn.batch import Batch
from gatelab.nn.layer import Layer
from gatelab.nn.network import Network, PassGraph
from gatelab.nn.passes import graph_for, loading, rows_of
from gatelab.text.errors import InputError


class Trace:
    """Every intermediate of a forward and a backward pass. Each is read-only, and computed when read.

    `params` may have an axis of runs, and then so does everything else.
    """

    def __init__(self, network: Network, params: Array, batch: Batch, has_targets: bool = True) -> None:
        self.graph = graph_for(network, batch)
        self.batch = batch
        self._has_targets = has_targets
        self._matrices = network.matrices
        self._runs = Runs(*params.shape[1:])
        self._params = self._runs.blank(len(params))
        self._params[...] = params
        weights = {W: matrix.of(self._params) for W, matrix in zip(self.graph.W, self._matrices)}
        plan, self._slopes = _plan(self.graph)
        self._tape = Tape(plan, weights, self._runs)
        self._values: dict[Node, Array] = {}
        play(loading(self._tape, self.graph, batch.arrays))

    def __getitem__(self, node: Node) -> Array:
        if node not in self._values:
            if not self._has_targets and self.graph.y in ordered(node):
                raise InputError("a prediction has no targets, so it has no loss, δ or gradient")
            program = self._tape.record(node)
            with quietly():
                play([*self._tape.preparation, *program])
            self._tape.preparation.clear()
            self._values[node] = read_only(self._tape[node])
        return self._values[node]

    @property
    def layers(self) -> list["LayerTrace"]:
        """Made anew each time. Kept, they would form a circle, and its arrays would be freed late."""
        return [LayerTrace(self, layer, slope) for layer, slope in zip(self.graph.layers, self._slopes)]

    @property
    def output(self) -> "LayerTrace":
        return LayerTrace(self, self.graph.output, self._slopes[-1])

    @property
    def losses(self) -> Array:
        """Each row's."""
        losses: Array = self[self.graph.C_row][0]
        return losses

    def loss(self) -> Array:
        """Over all the rows: one number for each run."""
        loss: Array = self[self.graph.C][0, 0]
        return loss

    @cached_property
    def gradient(self) -> Array:
        """Flat, like the parameters."""
        gradient = np.empty_like(self._params)
        for matrix, dW in zip(self._matrices, self.graph.dW):
            matrix.of(gradient)[...] = self[dW]
        return read_only(gradient)


class LayerTrace:
    """Activity is (units, rows), and weights are (units, sources + 1)."""

    def __init__(self, trace: Trace, nodes: Layer, slope: Node) -> None:
        self._trace = trace
        self._slope = slope
        self.nodes = nodes
        self.f = nodes.f

    @property
    def W(self) -> Array:
        return self._trace[self.nodes.W]

    @property
    def Y_prev(self) -> Array:
        return self._trace[self.nodes.Y_prev]

    @property
    def Z(self) -> Array:
        return self._trace[self.nodes.Z]

    @property
    def Y(self) -> Array:
        return self._trace[self.nodes.Y]

    @property
    def slope(self) -> Array:
        """f′(Z)"""
        return np.broadcast_to(self._trace[self._slope], self.Z.shape)

    @property
    def dY(self) -> Array | None:
        """∂C_row/∂Y, or None where the loss goes straight to δ."""
        dY = self._trace.graph.gradients.get(self.nodes.Y)
        return None if dY is None else self._trace[dY]

    @property
    def delta(self) -> Array:
        """∂C_row/∂Z"""
        return self._trace[self._trace.graph.gradients[self.nodes.Z]]

    @property
    def dW(self) -> Array:
        graph = self._trace.graph
        return self._trace[graph.dW[graph.W.index(self.nodes.W)]]


@lru_cache(maxsize=64)
def _plan(graph: PassGraph) -> tuple[Plan, Sequence[Node]]:
    slopes = [layer.f.slope(layer.Z, layer.Y) for layer in graph.layers]
    forward = [node for layer in graph.layers for node in (layer.Z, layer.Y)]
    back = [graph.gradients[node] for node in forward if node in graph.gradients]
    wanted = [*forward, *back, *slopes, *rows_of(graph), graph.C_row, graph.C, *graph.dW]
    return Plan(wanted, graph.W, shared=[graph.X]), slopes


def evaluated(node: Node, leaves: dict[Node, Array]) -> Array:
    """Any node of a graph without a scan, given its leaves."""
    tape = Tape(Plan([node], leaves), leaves, Runs())
    program = tape.record(node)
    with quietly():
        play([*tape.preparation, *program])
    return frozen(tape[node])


def activated(f: Activation, Z: Array) -> Array:
    """f(Z) for a plain array of (units, rows)."""
    node = leaf((Z.shape[0], Z.shape[1]))
    return evaluated(f(node), {node: Z})
