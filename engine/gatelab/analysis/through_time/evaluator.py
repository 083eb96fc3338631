"""The values of a cell's graph: in floats while those are enough, and otherwise in wide numbers.

Only a node's last two axes count here. A value may have an axis before them, for many time steps at once,
and more columns than its node has, for many gradients at once.
"""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np

from gatelab.analysis.through_time.wide import Wide, wide
from gatelab.graph import operations as op
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.functions import exp
from gatelab.graph.nodes import Node
from gatelab.nn.activations import sigmoid

Value = Array | Wide
Instruction = tuple[Node, Callable[..., Any], tuple[Node, ...]]  # a node, its function and its sources


def evaluated(wanted: tuple[Node, ...], given: Mapping[Node, Value]) -> list[Value]:
    """The values of some nodes, from those of earlier ones."""
    if Wide not in map(type, given.values()):
        with suppress(FloatingPointError), np.errstate(all="raise"):
            return _run(wanted, given, is_wide=False)
    with quietly():
        return _run(wanted, {node: wide(value) for node, value in given.items()}, is_wide=True)


def _run(wanted: tuple[Node, ...], given: Mapping[Node, Value], is_wide: bool) -> list[Value]:
    constants, program = _program(wanted, tuple(given), is_wide)
    values = {**constants, **given}
    value_of = values.__getitem__
    for node, function, sources in program:
        values[node] = function(*map(value_of, sources))
    return list(map(value_of, wanted))


@lru_cache(maxsize=128)  # the forward pass runs the same one for every time step
def _program(
    wanted: tuple[Node, ...], given: tuple[Node, ...], is_wide: bool
) -> tuple[dict[Node, Value], list[Instruction]]:
    """The constants that are needed, and the instructions in order."""
    constants: dict[Node, Value] = {}
    program: dict[Node, Instruction] = {}

    def add(node: Node) -> None:
        if node.value is not None:
            constant = np.full(node.shape[-2:] or (1, 1), node.value, float)
            constants[node] = wide(constant) if is_wide else constant
        elif node not in program and node not in given:
            exact = _without_cancelling(node)
            for source in exact.inputs:
                add(source)
            program[node] = node, _function(exact, is_wide), exact.inputs

    for node in wanted:
        add(node)
    return constants, list(program.values())


def _without_cancelling(node: Node) -> Node:
    """1 − σ(Z) and 1 − tanh²(Z) round to 0 in a saturated unit. These equal forms keep their digits."""
    if node.operation is op.SUBTRACT and node.inputs[0].value == 1:
        Y = node.inputs[1]
        if Y.symbol and Y.symbol[0] == sigmoid.symbol:
            return sigmoid(-Y.symbol[1])
        if Y.operation is op.SQUARE and Y.inputs[0].operation is op.TANH:
            (Z,) = Y.inputs[0].inputs
            return 4 / (exp(Z) + exp(-Z)) ** 2
    return node


_IN_WIDE_NUMBERS: dict[Any, Callable[..., Wide]] = {
    op.ADD: operator.add,
    op.SUBTRACT: operator.sub,
    op.MULTIPLY: operator.mul,
    op.DIVIDE: operator.truediv,
    op.NEGATE: operator.neg,
    op.SQUARE: lambda a: a * a,
    op.EXP: Wide.exp,
    op.TANH: Wide.tanh,
    op.LOG_ADD_EXP: Wide.log_add_exp,
    op.DOT: operator.matmul,
    op.OVER_ROWS: operator.matmul,
}


def _function(node: Node, is_wide: bool) -> Callable[..., Any]:
    if node.operation in (op.REPEAT, op.COPY):  # the next operation broadcasts it
        return lambda a: a
    if node.operation is op.PERMUTE:
        return operator.attrgetter("mT")
    if node.operation is op.SLICE:
        return operator.itemgetter((..., *node.regions[0][-2:]))
    if node.operation is op.PLACE:
        return partial(_wide_placed if is_wide else _placed, node)
    assert node.operation and node.operation.compute
    return _IN_WIDE_NUMBERS[node.operation] if is_wide else node.operation.compute


def _placed(whole: Node, *parts: Array) -> Array:
    steps = max([part.shape[:-2] for part in parts])
    if len(parts) > 1 and not steps:
        return np.concatenate(parts)
    placed = np.zeros(steps + whole.shape[-2:])
    for part, region in zip(parts, whole.regions):
        placed[..., region[-2], region[-1]] = part
    return placed


def _wide_placed(whole: Node, *parts: Wide) -> Wide:
    mantissa = _placed(whole, *(part.mantissa for part in parts))
    return wide(mantissa, _placed(whole, *(part.power for part in parts)))
