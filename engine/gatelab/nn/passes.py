"""A network's pass, recorded on a tape once and played for one set of parameters after another."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arrays import Array, Indices, quietly
from gatelab.graph.nodes import Node
from gatelab.graph.plan import Plan
from gatelab.graph.player import Player, play
from gatelab.graph.tape import Call, Loop, Program, Runs, Tape, Turns
from gatelab.nn.batch import Batch
from gatelab.nn.network import Network, PassGraph, pass_graph

cached_plan = lru_cache(maxsize=64)(Plan)


class UpdateNumber(NamedTuple):
    """Which update of which run a training pass is for. That decides what dropout drops."""

    seed: int
    updates: int | Indices  # made so far, or one such number for each run

    def leaves(self, graph: PassGraph, runs: tuple[int, ...]) -> dict[Node, Array]:
        return {node: np.full((1, 1, *runs), n, float) for node, n in zip((graph.seed, graph.updates), self)}


def graph_for(network: Network, batch: Batch, is_training: bool = False) -> PassGraph:
    """Most networks have the same graph for training and for scoring."""
    is_training = is_training and network.trains_differently
    places = len(batch.X) if network.reads_tokens else 0
    return pass_graph(network, batch.size, is_training, batch.mean, batch.matters is not None, places)


def in_turns(array: Array, count: int) -> Array:
    """A view of a batch's array as so many equal batches, along a new first axis."""
    return array.reshape(len(array), count, -1, *array.shape[2:]).swapaxes(0, 1)


def loading(tape: Tape, graph: PassGraph, arrays: Sequence[Array], by_turn: bool = False) -> Program:
    """The calls that put a batch's arrays on a tape. With `by_turn`, they lead with an axis of batches."""
    calls: Program = []
    for node, array in zip(graph.row_leaves, arrays):
        room = tape[node]
        source = array if array.ndim - by_turn == room.ndim else array[..., None]  # the runs share it
        calls.append(Call(op.COPY, (Turns(source) if by_turn else source, room)))
    return calls


def recording(
    graph: PassGraph, batch: Batch, params: Array, runs: Runs, bound: Mapping[Node, Array], *wanted: Node
) -> Tape:
    """A tape that reads `params`. The `bound` nodes lie in the caller's arrays too."""
    weights = {W: block.of(params) for W, block in zip(graph.W, graph.layout.blocks)}
    given = {graph.X: batch.X, **bound}
    shared = tuple(node for node in (graph.X, graph.updates) if node in given and given[node].ndim == 2)
    plan = cached_plan((*bound, *wanted, *graph.row_leaves), (*weights, *bound), shared)
    return Tape(plan, weights | dict(bound), runs)


class ForwardPass:
    """The loss, and `also` any other nodes, for when there are many parameters to try."""

    def __init__(
        self,
        network: Network,
        batch: Batch,
        runs: int | None = None,
        training: UpdateNumber | None = None,
        also: Sequence[Node] = (),
    ) -> None:
        """It is the pass for scoring, unless it is given an update of `training`."""
        graph = self._graph = graph_for(network, batch, training is not None)
        self.params = Runs(runs).blank(network.layout.size)
        given = training.leaves(graph, self.params.shape[1:]) if training else {}
        self._tape = recording(graph, batch, self.params, Runs(runs), given, *also, graph.C)
        self._player = Player(Loop(1, self._tape.record(*also, graph.C)))
        self.others = [self._tape[node] for node in also]  # which the next play overwrites
        self.load(batch)

    def load(self, batch: Batch) -> None:
        """Other rows, of the same number."""
        with quietly():
            play([*loading(self._tape, self._graph, batch.arrays), *self._tape.preparation])

    def loss(self, params: Array) -> Array:
        self.params[...] = params
        with quietly():
            self._player.play()
        loss: Array = self._tape[self._graph.C][0, 0].copy()
        return loss


def gradient_function(network: Network, batch: Batch) -> Callable[[Array], Array]:
    """The training gradient on some rows, as a function of the parameters."""
    graph = graph_for(network, batch, is_training=True)
    params = np.empty(network.layout.size)
    gradient = np.empty(network.layout.size)
    bound = {dW: block.of(gradient) for dW, block in zip(graph.dW, network.layout.blocks)}
    tape = recording(graph, batch, params, Runs(), bound | UpdateNumber(0, 0).leaves(graph, ()))
    passes = tape.record(*graph.dW)
    program = [*loading(tape, graph, batch.arrays), *tape.preparation, *passes]

    def gradient_at(point: Array) -> Array:
        params[...] = point
        with quietly():
            play(program)
        return gradient.copy()

    return gradient_at
