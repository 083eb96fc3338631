"""A node is an array that remembers how it was made. Arithmetic on nodes makes more nodes.

Shapes, broadcasting, indexing and `@` are numpy's. Shapes that do not fit are refused.
"""

from collections.abc import Callable, Container, Iterable
from itertools import count
from math import prod
from operator import attrgetter
from types import EllipsisType
from typing import NamedTuple

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arrays import Array
from gatelab.graph.operations import Operation
from gatelab.text.errors import InputError

Shape = tuple[int, ...]
Region = tuple[int | slice | None, ...]  # an index into an array, with every axis written out
Rule = Callable[["Node"], Iterable[tuple["Node", "Node"]]]  # ∂C/∂node → (an earlier node, its share)

_numbers = count()


class Name(NamedTuple):
    text: str
    latex: str


class ShapeError(InputError):
    def __init__(self, *shapes: Shape) -> None:
        super().__init__(f"the shapes {' and '.join(map(shape_text, shapes))} do not fit")


def shape_text(shape: Shape) -> str:
    return "×".join(map(str, shape)) or "1"


class Node:
    """A leaf has no operation: it is a constant, or its numbers are given later."""

    value: float | Array | None = None  # a constant's
    name: Name | None = None
    rule: Rule | None = None  # the textbook's derivative, in place of that of the operations inside
    slope: "Callable[[], Node] | None" = None  # makes f′(Z), if the node is an activation f(Z)
    usual_form: "Node | None" = None  # how it is written, where it is computed in a safer way
    always_usual = False
    symbol: "tuple[Name, Node] | None" = None  # a function and its argument, such as σ and Z
    torch: "tuple[str, Node] | None" = None  # the same in PyTorch, as a formula of z, and that z
    unwritten = False  # a factor that nobody writes when it is 1, and that leaves its term out when it is 0
    regions: tuple[Region, ...] = ()  # where a slice lies in its input, or where each input is placed
    axes: tuple[int, ...] = ()  # the order of a permutation

    def __init__(self, operation: Operation | None, inputs: tuple["Node", ...], shape: Shape) -> None:
        self.operation = operation
        self.inputs = inputs
        self.shape = shape
        self.ndim = len(shape)
        self.size = prod(shape)
        self.number = next(_numbers)  # higher than that of any of its inputs

    @property
    def needs(self) -> Iterable["Node"]:
        """The nodes that it cannot be computed without."""
        return self.inputs

    def named(self, text: str, latex: str | None = None) -> "Node":
        self.name = Name(text, latex or text)
        return self

    def written_as(self, form: "Node", always: bool = False) -> "Node":
        """Unless `always`, only where that form gives the same number."""
        self.always_usual = always
        self.usual_form = form
        return self

    # Entry by entry

    def apply(self, operation: Operation, *others: "Node | float") -> "Node":
        operands = (self, *map(as_node, others))
        shape = _broadcast(*(node.shape for node in operands))
        # Broadcasting repeats numbers anyway, so what is repeated is computed only once.
        inputs = tuple(node.inputs[0] if node.operation is op.REPEAT else node for node in operands)
        if operation in (op.MULTIPLY, op.DIVIDE) and inputs[1] is ONE:
            return inputs[0].repeated(shape)
        if operation is op.MULTIPLY and inputs[0] is ONE:
            return inputs[1].repeated(shape)
        return Node(operation, inputs, _broadcast(*(node.shape for node in inputs))).repeated(shape)

    def __add__(self, other: "Node | float") -> "Node":
        return self.apply(op.ADD, other)

    def __radd__(self, other: float) -> "Node":
        return constant(other) + self

    def __sub__(self, other: "Node | float") -> "Node":
        return self.apply(op.SUBTRACT, other)

    def __rsub__(self, other: float) -> "Node":
        return constant(other) - self

    def __mul__(self, other: "Node | float") -> "Node":
        return self.apply(op.MULTIPLY, other)

    def __rmul__(self, other: float) -> "Node":
        return constant(other) * self

    def __truediv__(self, other: "Node | float") -> "Node":
        return self.apply(op.DIVIDE, other)

    def __rtruediv__(self, other: float) -> "Node":
        return constant(other) / self

    def __pow__(self, other: "Node | float") -> "Node":
        return self.apply(op.SQUARE) if other == 2 else self.apply(op.POWER, other)

    def __neg__(self) -> "Node":
        return self.apply(op.NEGATE)

    def __gt__(self, other: "Node | float") -> "Node":
        return self.apply(op.ABOVE, other)

    def __ge__(self, other: "Node | float") -> "Node":
        return self.apply(op.AT_LEAST, other)

    # Over many entries. An axis that is reduced is kept, with the length 1.

    def __matmul__(self, other: "Node") -> "Node":
        return self._product(op.DOT, other)

    def over_rows(self, other: "Node") -> "Node":
        """Σ_rows self·other, for each pair of their units. A row of the table is a column of a node."""
        return self._product(op.OVER_ROWS, other.T)

    def _product(self, operation: Operation, other: "Node") -> "Node":
        if min(self.ndim, other.ndim) < 2 or self.shape[-1] != other.shape[-2]:
            raise ShapeError(self.shape, other.shape)
        places = _broadcast(self.shape[:-2], other.shape[:-2])
        return Node(operation, (self, other), (*places, self.shape[-2], other.shape[-1]))

    def sum(self, *axes: int) -> "Node":
        return self.reduced(op.TOTAL, axes)

    def dot(self, other: "Node", *axes: int) -> "Node":
        """The sum of self·other along some axes."""
        return self.reduced(op.SUM_OF_PRODUCTS, axes, other)

    def largest(self, *axes: int) -> "Node":
        return self.reduced(op.LARGEST, axes)

    def reduced(self, operation: Operation, axes: Iterable[int], *others: "Node") -> "Node":
        inputs = (self, *others)
        shape = list(_broadcast(*(node.shape for node in inputs)))
        for axis in axes:
            shape[axis] = 1
        return Node(operation, inputs, tuple(shape))

    def is_first_at(self, largest: "Node") -> "Node":
        """1 for the first entry that reaches the largest of its group, and 0 for all the others."""
        axes = [axis for axis in range(self.ndim) if self.shape[axis] > largest.shape[axis]]
        group = tuple(size if axis in axes else 1 for axis, size in enumerate(self.shape))
        earliness = constant(np.arange(prod(group), 0.0, -1).reshape(group))
        rank = (self >= largest) * earliness
        is_first = rank >= rank.largest(*axes)
        is_first.symbol = (Name("is_largest", r"\operatorname{is\_largest}"), self)
        return is_first

    # Arranging

    def __getitem__(self, index: int | slice | tuple[int | slice | EllipsisType | None, ...]) -> "Node":
        region = _written_out(index if isinstance(index, tuple) else (index,), self.ndim)
        part = Node(op.SLICE, (self,), np.broadcast_to(0, self.shape)[region].shape)
        part.regions = (region,)
        return part

    def padded(self, shape: Shape, region: Region) -> "Node":
        """An array of zeros, with this node in one region."""
        whole = Node(op.PLACE, (self,), shape)
        whole.regions = (region,)
        return whole

    def permuted(self, *axes: int) -> "Node":
        result = Node(op.PERMUTE, (self,), tuple(self.shape[axis] for axis in axes))
        result.axes = axes
        return result

    @property
    def T(self) -> "Node":
        """With the last two axes swapped."""
        *places, rows, columns = range(self.ndim)
        return self.permuted(*places, columns, rows)

    def reshaped(self, *shape: int) -> "Node":
        if prod(shape) != self.size:
            raise ShapeError(self.shape, shape)
        return self if shape == self.shape else Node(op.RESHAPE, (self,), shape)

    def repeated(self, shape: Shape) -> "Node":
        if _broadcast(self.shape, shape) != shape:
            raise ShapeError(self.shape, shape)
        return self if shape == self.shape else Node(op.REPEAT, (self,), shape)


def _broadcast(*shapes: Shape) -> Shape:
    distinct = set(shapes) - {()}
    if len(distinct) <= 1:
        return max(shapes)
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        raise ShapeError(*shapes) from None


def _written_out(index: tuple[int | slice | EllipsisType | None, ...], ndim: int) -> Region:
    """An index with a `:` for each axis that `...` stands for, or that it leaves out at the end."""
    missing = ndim - sum(isinstance(entry, int | slice) for entry in index)
    region: list[int | slice | None] = []
    for entry in index if ... in index else (*index, ...):
        region += [slice(None)] * missing if entry is ... else [entry]
    return tuple(region)


def leaf(shape: Shape) -> Node:
    return Node(None, (), shape)


def constant(value: float | Array, shape: Shape = ()) -> Node:
    """An array, or one number in every entry of a shape."""
    node = leaf(value.shape if isinstance(value, np.ndarray) else shape)
    node.value = value
    return node


def as_node(value: Node | float) -> Node:
    return value if isinstance(value, Node) else constant(value)


def unwritten(factor: Node) -> Node:
    factor.unwritten = True
    return factor


ONE = unwritten(constant(1))  # multiplying or dividing by it makes no node at all


def ordered(*outputs: Node, known: Container[Node] = ()) -> list[Node]:
    """The outputs and all that they are made from, each after its inputs, going no further than `known`."""
    found: set[Node] = set()
    waiting = list(outputs)
    while waiting:
        node = waiting.pop()
        if node not in found and node not in known:
            found.add(node)
            waiting += node.needs
    return sorted(found, key=attrgetter("number"))
