"""A graph as a flat list of calls into fixed arrays. Only the tape and its players know about memory."""

from collections.abc import Mapping, Sequence
from ctypes import addressof, c_char
from math import prod
from typing import NamedTuple

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import Node, ordered
from gatelab.graph.plan import Home, Plan
from gatelab.graph.scan import Carried, Scan


class Turns(NamedTuple):
    """An operand inside a loop that is array[0] on the first turn, array[1] on the next, and so on."""

    array: Array


class Call(NamedTuple):
    operation: op.Operation
    operands: Sequence[Array | Turns]  # its inputs, and then where it writes


class Loop(NamedTuple):
    turns: int
    body: Sequence["Call | Loop"]
    skipped: int = 0  # turn 0 leaves out so many steps at the start of the body


Program = list[Call | Loop]


class Runs(NamedTuple):
    """How many networks a tape computes at once, if more than one, and how they lie in memory.

    Stacked runs lie one after another. Interleaved runs lie number by number, which is faster for tiny
    networks, and is only for machine code. Either way, a run rounds exactly as it does alone.
    """

    number: int | None = None
    interleaved: bool = False

    def blank(self, *shape: int) -> Array:
        """An array still to be written, with the runs as its last axis."""
        if self.number is None:
            return _aligned(*shape)
        if self.interleaved:
            return _aligned(*shape, self.number)
        return _aligned(self.number, *shape).transpose(*range(1, len(shape) + 1), 0)


def _aligned(*shape: int) -> Array:
    """It starts where a line of the processor's cache does, so that a register's worth lies in one line."""
    size = prod(shape)
    block = np.empty(size + 8)
    first = -addressof(c_char.from_buffer(block.data)) % 64 // block.itemsize
    return block[first : first + size].reshape(shape)


class Tape:
    """The arrays of a graph's nodes, each with any runs as one more axis, and the calls that fill them."""

    def __init__(self, plan: Plan, bound: Mapping[Node, Array], runs: Runs) -> None:
        self._plan = plan
        self._runs = runs
        self._arrays = {
            node: array[..., None] if runs.number and node not in plan.per_run else array
            for node, array in bound.items()
        }
        self._blocks: dict[Node, Array] = {}  # the memory of the nodes that have their own
        self._done: set[Node] = set()
        self.preparation: Program = []  # to play first, and again whenever the unbound leaves are filled

    def __getitem__(self, node: Node) -> Array:
        """A node's array. Fill a leaf's, and read the others once they are played."""
        if node in self._arrays:
            return self._arrays[node]
        missing = []  # each lies in the memory of the next. A deep network has too many for recursion.
        inner: Node | None = node
        while inner and inner not in self._arrays:
            missing.append(inner)
            home = self._plan.homes.get(inner)
            inner = home.host if home and not home.later else None
        for new in reversed(missing):
            array = self._arrays[new] = self._find(new)
            if new.value is not None:
                array[...] = np.asarray(new.value)[..., None] if self._runs.number else new.value
            elif new.operation is op.PLACE and len(new.inputs) == 1:
                array.fill(0)
        return self._arrays[node]

    # The calls

    def record(self, *nodes: Node) -> Program:
        """The calls that compute some nodes, given that all that were recorded before have been played."""
        program: Program = []
        for node in ordered(*nodes, known=self._done):
            if node in self._done:
                continue
            if isinstance(node, Carried):
                program += self._loop(node.scan)
            else:
                program += self._calls(node)
                self._done.add(node)
        return program

    def _loop(self, scan: Scan) -> Program:
        inside = set(scan.body)
        outside = [source for node in scan.body for source in node.inputs if source not in inside]
        program = self.record(*(state.first for state in scan.states), *outside)
        for state in scan.states:
            start = self[state][-1 if scan.reverse else 0]
            program.append(Call(op.COPY, (self._operand(self[state.first]), self._operand(start))))
        body = [call for node in scan.body for call in self._calls(node, scan)]
        self._done.update(scan.body)
        return [*program, Loop(scan.steps, body)]

    def _calls(self, node: Node, scan: Scan | None = None) -> list[Call]:
        out = self[node]  # which fills a constant in
        if node.operation in op.HOLDERS:
            copies = [
                self._call(op.COPY, [part], _part(node, number, out), part, scan)
                for number, part in enumerate(node.inputs)
                if self._plan.homes.get(part) != Home(node, number)
            ]
            return [call for calls in copies for call in calls]
        if node.operation and node.operation.compute:
            return self._call(node.operation, node.inputs, out, node, scan)
        return []

    def _call(
        self, operation: op.Operation, inputs: Sequence[Node], out: Array, result: Node, scan: Scan | None
    ) -> list[Call]:
        """The call for the program, or none if it belongs in the preparation."""
        is_changing = result in self._plan.changing
        operands: list[Array | Turns] = []
        for node, array in [*((node, self[node]) for node in inputs), (result, out)]:
            if operation.notation and array.size == 1 < out.size:
                operands.append(array.reshape(()))  # numpy is quickest with a bare number
            elif scan and is_changing and node.ndim == 3:
                operands.append(_by_step(self._operand(array), scan))
            else:
                operands.append(self._operand(array))
        if is_changing:
            return [Call(operation, operands)]
        self.preparation.append(Call(operation, operands))
        return []

    def _operand(self, array: Array) -> Array:
        """An array as a call takes it: with any runs before the two axes of a matrix, as `@` wants them."""
        if not self._runs.number:
            return array
        return array[(None,) * (3 - array.ndim)].swapaxes(-1, -2).swapaxes(-2, -3)

    # The memory

    def _find(self, node: Node, later: bool = False) -> Array:
        """Where a node lies, or where it would lie one time step `later`."""

        def of(other: Node) -> Array:
            return self._find(other, later) if later else self[other]

        if node.operation in op.VIEWS:
            return _view(node, of(node.inputs[0]))
        if home := self._plan.homes.get(node):
            host = self._find(home.host, later=True) if home.later else of(home.host)
            return host if home.part is None else _part(home.host, home.part, host)
        if node not in self._plan.scans:
            return self._blank(node, *node.shape)
        steps, *shape = node.shape
        if node in self._plan.passing:
            return _at_every_step(self._blank(node, *shape), steps)
        if node not in self._blocks:
            self._blocks[node] = self._blank(node, steps + 1, *shape)  # there is one more state than steps
        return self._blocks[node][1:] if later else self._blocks[node][:-1]

    def _blank(self, node: Node, *shape: int) -> Array:
        if self._runs.number and node not in self._plan.per_run:
            return _aligned(*shape, 1)
        return self._runs.blank(*shape)


def _view(node: Node, source: Array) -> Array:
    runs = source.shape[node.inputs[0].ndim :]
    if node.operation is op.SLICE:
        return source[(*node.regions[0], ...)]
    if node.operation is op.PERMUTE:
        return source.transpose(*node.axes, *range(node.ndim, source.ndim))
    return np.broadcast_to(source, node.shape + runs)


def _part(holder: Node, number: int, whole: Array) -> Array:
    """Where one of a holder's inputs lies in its array."""
    if holder.operation is op.RESHAPE:
        return whole.reshape(holder.inputs[0].shape + whole.shape[holder.ndim :])
    return whole[(*holder.regions[number], ...)]


def _at_every_step(array: Array, steps: int) -> Array:
    every_step = np.broadcast_to(array, (steps, *array.shape))
    every_step.flags.writeable = True
    return every_step


def _by_step(array: Array, scan: Scan) -> Array | Turns:
    if len(array) == 1 or not array.strides[0]:
        same_each_step: Array = array[0]
        return same_each_step
    return Turns(array[::-1] if scan.reverse else array)
