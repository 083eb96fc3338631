"""A node is a matrix that remembers how it was made. Arithmetic on nodes makes more nodes."""

from collections.abc import Callable, Container, Iterable
from itertools import count
from operator import attrgetter
from typing import NamedTuple

from gatelab.graph import operations as op
from gatelab.graph.operations import Operation

Shape = tuple[int, int]
Rule = Callable[["Node"], Iterable[tuple["Node", "Node"]]]  # ∂C/∂node → (an earlier node, its share)

_numbers = count()


class Name(NamedTuple):
    text: str
    latex: str


class Node:
    """A leaf has no operation: it is a constant, or its numbers are given later."""

    value: float | None = None  # a constant's
    name: Name | None = None
    rule: Rule | None = None  # the textbook's derivative, in place of that of the operations inside
    usual_form: "Node | None" = None  # how it is written, where it is computed in a safer way
    always_usual = False
    symbol: "tuple[Name, Node] | None" = None  # a function and its argument, such as σ and Z
    unwritten = False  # a factor that nobody writes when it is 1, and that leaves its term out when it is 0
    rows = slice(None)  # those that it picks from its input

    def __init__(self, operation: Operation | None, inputs: tuple["Node", ...], shape: Shape) -> None:
        self.operation = operation
        self.inputs = inputs
        self.shape = shape
        self.number = next(_numbers)  # higher than that of any of its inputs
        self.steps: int = max((node.steps for node in inputs), default=0)  # in time; 0 outside a scan

    def named(self, text: str, latex: str | None = None) -> "Node":
        self.name = Name(text, latex or text)
        return self

    def written_as(self, form: "Node", always: bool = False) -> "Node":
        """Unless `always`, only where that form gives the same number."""
        self.always_usual = always
        self.usual_form = form
        return self

    def apply(self, operation: Operation, *others: "Node | float") -> "Node":
        """Entry by entry. A single row, column or number is repeated to fit."""
        inputs = (self, *map(as_node, others))
        rows = max(node.shape[0] for node in inputs)
        columns = max(node.shape[1] for node in inputs)
        return Node(operation, inputs, (rows, columns))

    def __add__(self, other: "Node | float") -> "Node":
        return self.apply(op.ADD, other)

    def __radd__(self, other: float) -> "Node":
        return constant(other) + self

    def __sub__(self, other: "Node | float") -> "Node":
        return self.apply(op.SUBTRACT, other)

    def __rsub__(self, other: float) -> "Node":
        return constant(other) - self

    def __mul__(self, other: "Node | float") -> "Node":
        if self is ONE:
            return as_node(other)
        return self if other is ONE else self.apply(op.MULTIPLY, other)

    def __rmul__(self, other: float) -> "Node":
        return constant(other) * self

    def __truediv__(self, other: "Node | float") -> "Node":
        return self if other is ONE else self.apply(op.DIVIDE, other)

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

    def __matmul__(self, other: "Node") -> "Node":
        return Node(op.DOT, (self, other), (self.shape[0], other.shape[1]))

    def over_rows(self, other: "Node") -> "Node":
        """Σ_rows self·other, for each pair of their units. A row of the table is a column of a node."""
        return Node(op.OVER_ROWS, (self, other.T), (self.shape[0], other.shape[0]))

    def __getitem__(self, rows: slice) -> "Node":
        part = Node(op.ROWS, (self,), (rows.stop - rows.start, self.shape[1]))
        part.rows = rows
        return part

    @property
    def T(self) -> "Node":
        return Node(op.TRANSPOSE, (self,), (self.shape[1], self.shape[0]))


def leaf(shape: Shape, steps: int = 0) -> Node:
    node = Node(None, (), shape)
    node.steps = steps
    return node


def constant(value: float, shape: Shape = (1, 1)) -> Node:
    node = leaf(shape)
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
            waiting += node.inputs
    return sorted(found, key=attrgetter("number"))
