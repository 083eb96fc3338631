"""A network's graph with numbers in it, to look at."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np

from gatelab.graph.arrays import Array, frozen, quietly, read_only
from gatelab.graph.nodes import ONE, Node, leaf, ordered
from gatelab.graph.plan import Plan
from gatelab.graph.player import evaluated, play
from gatelab.graph.tape import Runs, Tape
from gatelab.nn.activations import Activation
from gatelab.nn.batch import Batch
from gatelab.nn.layer import Layer
from gatelab.nn.network import Network, PassGraph
from gatelab.nn.passes import UpdateNumber, graph_for, loading
from gatelab.text.errors import InputError


class Trace:
    """Every intermediate of a forward and a backward pass. Each is read-only, and computed when read.

    `params` may have an axis of runs, and then so does everything else. It is the pass for scoring, unless
    it is given an update of `training`.
    """

    def __init__(
        self,
        network: Network,
        params: Array,
        batch: Batch,
        has_targets: bool = True,
        training: UpdateNumber | None = None,
    ) -> None:
        self.graph = graph_for(network, batch, training is not None)
        self.network = network
        self.params = params
        self.batch = batch
        self.training = training
        self._has_targets = has_targets
        self._runs = Runs(*params.shape[1:])
        if self._runs.number:
            self._params = self._runs.blank(len(params))
            self._params[...] = params
        else:
            self._params = frozen(params)  # which a snapshot's are already, and so are not copied
        self._given = {W: block.of(self._params) for W, block in zip(self.graph.W, network.layout.blocks)}
        self._given |= (training or UpdateNumber(0, 0)).leaves(self.graph, params.shape[1:])
        self._plan, self._slopes = _plan(self.graph)
        self._tape = self._loaded(self._plan)
        self._values: dict[Node, Array] = {}

    def __getitem__(self, node: Node) -> Array:
        if node not in self._values:
            if not self._has_targets and self.graph.y in ordered(node):
                raise InputError("a prediction has no targets, so it has no loss, δ or gradient")
            # The usual tape overwrites the intermediates that are seldom looked at.
            tape = self._tape if self._plan.keeps(node) else self._loaded(_plan_for(self.graph, [node]))
            program = tape.record(node)
            with quietly():
                play([*tape.preparation, *program])
            tape.preparation.clear()
            self._values[node] = read_only(tape[node])
        return self._values[node]

    def _loaded(self, plan: Plan) -> Tape:
        tape = Tape(plan, self._given, self._runs)
        play(loading(tape, self.graph, self.batch.arrays))
        return tape

    @property
    def layers(self) -> list["LayerTrace"]:
        """Made anew each time. Kept, they would form a circle, and its arrays would be freed late."""
        return [LayerTrace(self, layer) for layer in self.graph.layers]

    @property
    def output(self) -> "LayerTrace":
        return LayerTrace(self, self.graph.output)

    def slope(self, Y: Node) -> Array:
        """f′(Z), for a layer's output or any other named Y = f(Z)."""
        return np.broadcast_to(self[self._slopes[Y]], self[Y].shape)

    @property
    def answers(self) -> Array:
        """To set beside the targets: the outputs, or for text the likeliest token at each place."""
        return self[self.graph.answers]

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
        return self._flat(dict(zip(self.graph.W, self.graph.dW)))

    @property
    def drift(self) -> Array:
        """How the running statistics would move. Flat, like the parameters."""
        return self._flat(self.graph.drifts)

    def _flat(self, nodes: Mapping[Node, Node]) -> Array:
        flat = np.zeros_like(self._params)
        for W, block in zip(self.graph.W, self.graph.layout.blocks):
            if W in nodes:
                block.of(flat)[...] = self[nodes[W]]
        return read_only(flat)


class LayerTrace:
    """Activity is (units, rows), and weights are (units, sources + 1)."""

    def __init__(self, trace: Trace, nodes: Layer) -> None:
        self._trace = trace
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
        return self._trace.slope(self.nodes.Y)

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
def _plan(graph: PassGraph) -> tuple[Plan, dict[Node, Node]]:
    slopes = {layer.Y: ONE for layer in graph.layers} | {Y: Y.slope() for Y in graph.values if Y.slope}
    back = [graph.gradients[node] for node in graph.values if node in graph.gradients]
    wanted = [
        *graph.values,
        *back,
        *slopes.values(),
        graph.answers,
        graph.C_row,
        graph.C,
        *graph.dW,
        *graph.drifts.values(),
    ]
    return _plan_for(graph, wanted), slopes


def _plan_for(graph: PassGraph, wanted: Sequence[Node]) -> Plan:
    given = [*graph.W, graph.seed, graph.updates]
    return Plan([*wanted, *given, *graph.row_leaves], given, shared=[graph.X])


def activated(f: Activation, Z: Array) -> Array:
    """f(Z) for a plain array of (units, rows)."""
    node = leaf(Z.shape)
    return evaluated([f(node)], {node: Z})[0]
