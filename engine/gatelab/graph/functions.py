"""The functions that formulas are written with."""

from gatelab.graph import operations as op
from gatelab.graph.nodes import Node, as_node, constant, unwritten


def exp(a: Node) -> Node:
    return a.apply(op.EXP)


def ln(a: Node) -> Node:
    return a.apply(op.LN)


def sqrt(a: Node) -> Node:
    return a.apply(op.ROOT)


def sign(a: Node) -> Node:
    return a.apply(op.SIGN)


def copy(a: Node) -> Node:
    return a.apply(op.COPY)


def maximum(a: Node | float, b: Node | float) -> Node:
    return as_node(a).apply(op.MAXIMUM, b)


def minimum(a: Node | float, b: Node | float) -> Node:
    return as_node(a).apply(op.MINIMUM, b)


def log_add_exp(a: Node | float, b: Node | float) -> Node:
    """ln(e^a + e^b), without overflow."""
    return as_node(a).apply(op.LOG_ADD_EXP, b)


def ones(rows: int, columns: int) -> Node:
    return unwritten(constant(1, (rows, columns)))


def stack(*parts: Node) -> Node:
    """One above another."""
    return Node(op.STACK, parts, (sum(part.shape[0] for part in parts), parts[0].shape[1]))


def with_bias(*sources: Node) -> Node:
    """The sources above a row of ones. A bias is the weight from that 1, so W @ with_bias(Y) is W·Y + b."""
    return stack(*sources, ones(1, sources[0].shape[1]))


def sum_over_units(a: Node) -> Node:
    return a if a.shape[0] == 1 else ones(1, a.shape[0]) @ a


def sum_over_rows(a: Node) -> Node:
    return a.over_rows(ones(1, a.shape[1]))


def largest(a: Node) -> Node:
    """Over the units."""
    return Node(op.LARGEST, (a,), (1, a.shape[1]))


def length(a: Node) -> Node:
    """Of a column, as a vector."""
    return Node(op.LENGTH, (a,), (1, a.shape[1]))
