"""Descent on all the inputs of an expression, by the optimizers that train the networks."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gatelab.analysis.circuit.wiring import Point
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.nodes import Node
from gatelab.graph.plan import Plan
from gatelab.graph.player import Player
from gatelab.graph.tape import Loop, Runs, Tape
from gatelab.nn.layout import BIAS, Block, Layout
from gatelab.nn.optimizers import OPTIMIZERS
from gatelab.nn.update import UpdateGraph, UpdateRule
from gatelab.text.errors import InputError


class Descent:
    """One optimizer's way down. It stops before a step that would lead to an infinity or a NaN."""

    def __init__(
        self,
        points: dict[str, Point],
        outputs: list[Node],
        optimizer: str,
        lr: float,
        noted: range = range(0),
    ) -> None:
        """`points` are the inputs, and `outputs` the result and then each input's gradient.

        `w` holds all the inputs' entries. The path has the `noted` ones of those, and then the value.
        """
        if not points:
            raise InputError("the expression has no input to descend on")
        self.w = np.concatenate([point.value.ravel() for point in points.values()])
        self.inputs = inputs_in(self.w, points)
        self.is_stuck = False
        self._noted = list(noted)
        leaves = {points[name].node: array for name, array in self.inputs.items()}
        self._evaluate = replay(outputs, leaves)

        layout = Layout([Block(("w",) * self.w.size, (BIAS,))])
        update = UpdateGraph(UpdateRule(OPTIMIZERS[optimizer], lr), layout)
        self._gradient = np.zeros(update.w.shape)
        self._updates = np.zeros((1, 1))
        self._state = [self.w[:, None], *(np.zeros(node.shape) for node in update.memory)]
        given = {update.gradient: self._gradient, update.updates: self._updates}
        given[update.rate] = np.ones(update.w.shape)
        given.update(zip([update.w, *update.memory], self._state))
        self._update = replay([update.new_w, *update.new_memory], given)
        self.path = [self._look()]

    @property
    def steps(self) -> int:
        return len(self.path) - 1

    def go_to(self, steps: int) -> None:
        with quietly():
            while self.steps < steps and not self.is_stuck:
                self._updates[...] = self.steps
                for array, new in zip(self._state, [new.copy() for new in self._update()]):
                    array[...] = new
                place = self._look()
                self.is_stuck = not (np.isfinite(place[-1]) and np.isfinite(self.w).all())
                if not self.is_stuck:
                    self.path.append(place)

    def _look(self) -> list[float]:
        with quietly():
            value, *gradients = self._evaluate()
            self._gradient[:, 0] = np.concatenate([gradient.ravel() for gradient in gradients])
            return [*self.w[self._noted].tolist(), float(value.sum())]


def runs_away(path: Array) -> bool:
    """Does a path end at its lowest value, falling a hundred times as fast as it began?"""
    values = path[:, -1].tolist()
    if len(values) < 3 or values[-1] > min(values):
        return False
    return bool(values[-2] - values[-1] > 100 * abs(values[0] - values[1]) > 0)


def inputs_in(w: Array, points: Mapping[str, Point]) -> dict[str, Array]:
    """Each input as a view of its part of `w`, whose first axis runs through all their entries."""
    ends = np.cumsum([point.value.size for point in points.values()])
    parts = zip(points.items(), np.split(w, ends[:-1]))
    return {name: part.reshape(point.shape + w.shape[1:]) for (name, point), part in parts}


def replay(
    nodes: Sequence[Node], leaves: Mapping[Node, Array], runs: Runs | None = None
) -> Callable[[], list[Array]]:
    """A function that works the nodes out again, from whatever the leaves' arrays then hold."""
    tape = Tape(Plan(nodes, leaves), leaves, runs or Runs())
    program = tape.record(*nodes)
    player = Player(Loop(1, [*tape.preparation, *program]))
    arrays = [tape[node] for node in nodes]

    def play() -> list[Array]:
        player.play()
        return arrays

    return play
