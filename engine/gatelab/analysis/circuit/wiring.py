"""From statements to values joined by wires, each with its node in the engine's graph."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from gatelab.analysis.circuit.gates import FUNCTIONS, OPERATORS, Gate
from gatelab.graph.arrays import Array
from gatelab.graph.functions import copy
from gatelab.graph.nodes import Name, Node, Shape, constant, leaf, ordered
from gatelab.graph.parser import ARRAY, Call, Statement, Tree
from gatelab.text.errors import InputError, prefixed, quoted
from gatelab.text.numerals import exact
from gatelab.text.wording import counted, listed

CONSTANTS = {"e": math.e, "pi": math.pi, "π": math.pi}  # unless they are given a value
MOST_ENTRIES = 1_000_000  # in all the arrays of the forward pass together
MOST_NODES = 5000


class MissingValuesError(InputError):
    def __init__(self, names: list[str]) -> None:
        verb = "has" if len(names) == 1 else "have"
        super().__init__(f"{listed(names)} {verb} no value; give one as {names[0]}=1")
        self.names = names


@dataclass(eq=False)
class Point:
    """A value in the circuit: an input, a constant, or what a gate puts out. A number has no axes."""

    name: str
    node: Node
    value: Array = field(init=False)
    gradient: Array = field(init=False)
    gate: Gate | None = None
    options: dict[str, int] = field(default_factory=dict)  # of its gate, such as an axis
    text: str = ""  # the part of the expression that its gate computes
    is_named: bool = False  # by the user
    varies: bool = False  # does it depend on an input?
    wires: list["Wire"] = field(default_factory=list, repr=False)  # into its gate
    uses: list["Wire"] = field(default_factory=list, repr=False)  # out of it

    def __post_init__(self) -> None:
        self.value = self.gradient = np.broadcast_to(0.0, self.shape)

    @property
    def shape(self) -> Shape:
        return self.node.shape

    @property
    def symbol(self) -> Name:
        text = self.name or array_text(self.value)
        return Name(text, r"\mathit{" + text.replace("_", r"\_") + "}" if self.name[1:] else text)

    @property
    def varying(self) -> list["Wire"]:
        """The wires into its gate that a gradient goes back along."""
        return [wire for wire in self.wires if wire.source.varies]

    @property
    def has_arrays(self) -> bool:
        """Does its gate take or give an array?"""
        return bool(self.shape) or any(wire.source.shape for wire in self.wires)


@dataclass(eq=False)
class Wire:
    """One use of a value. It has its own node, so that the graph gives this use's share of the gradient."""

    source: Point
    target: Point
    node: Node
    share: Array


def literal(tree: Tree) -> Array | None:
    """The numbers of a tree such as 3 or [[1, 2], [3, 4]], or None if it is something to compute."""
    if not (isinstance(tree, Call) and tree.function == ARRAY):
        return np.array(tree) if isinstance(tree, float) else None
    rows = [row for row in map(literal, tree.operands) if row is not None]
    if len(rows) < len(tree.operands):
        raise InputError(f"{quoted(tree.text)} must hold plain numbers, with commas between")
    if len({row.shape for row in rows}) > 1:
        raise InputError(f"the rows of {quoted(tree.text)} are not all of one length")
    if rows[0].ndim > 1:
        raise InputError(f"{quoted(tree.text)} has more than the two axes of a matrix")
    return np.array(rows)


def array_text(array: Array) -> str:
    """The text that reads back as the same numbers."""
    return f"[{', '.join(map(array_text, array))}]" if array.ndim else exact(float(array))


class Wiring:
    """The inputs and gates that some statements describe."""

    def __init__(self, statements: Sequence[Statement], given: Mapping[str, Array]) -> None:
        """A name is an input unless a statement defines it, or it is a constant that was not `given`."""
        self.inputs: dict[str, Point] = {}
        self.gates: list[Point] = []  # each after those that feed it
        self.size = 0  # the entries of all its nodes
        self._nodes: set[Node] = set()
        self._given = given
        self._to_define = {statement.name for statement in statements}
        self._defined: dict[str, Point] = {}
        used = dict.fromkeys(name for statement in statements for name in _names(statement.tree))
        if missing := [name for name in used if name not in {*given, *self._to_define, *CONSTANTS}]:
            raise MissingValuesError(missing)
        for statement in statements:
            self._define(statement)
        for name in given:
            self._input(name)
        self._name_the_rest()

    def _define(self, statement: Statement) -> None:
        name = statement.name
        if name in self._defined or name in self._given:
            raise InputError(f"{name} is defined twice; give each value a name of its own")
        tree = statement.tree
        if not isinstance(tree, Call) or tree.function == ARRAY:
            tree = Call("=", (tree,), statement.text)  # a gate that only copies
        point = self._gate(tree)
        if name:
            point.name = name
            point.is_named = True
            self._defined[name] = point

    def _point(self, tree: Tree) -> Point:
        if (numbers := literal(tree)) is not None:
            return _constant("", numbers)
        if isinstance(tree, Call):
            return self._gate(tree)
        assert isinstance(tree, str)
        if tree in self._defined:
            return self._defined[tree]
        if tree in self._to_define:
            raise InputError(f"{tree} is used before it is defined")
        if tree in CONSTANTS and tree not in self._given:
            return _constant(tree, np.array(CONSTANTS[tree]))
        return self._input(tree)

    def _gate(self, call: Call) -> Point:
        gate = (OPERATORS | FUNCTIONS)[call.function]
        operands, options = _arguments(call, gate)
        sources = [self._point(operand) for operand in operands]
        nodes = [copy(source.node) for source in sources]
        with prefixed(f"in {quoted(call.text)}, "):
            output = gate.f(*nodes, **options)
            self._count(output)
        point = Point("", output, gate=gate, options=options, text=call.text)
        for source, node in zip(sources, nodes):
            wire = Wire(source, point, node, np.broadcast_to(0.0, source.shape))
            point.wires.append(wire)
            source.uses.append(wire)
        point.varies = bool(point.varying)
        self.gates.append(point)
        return point

    def _count(self, output: Node) -> None:
        """Nodes hold no numbers yet, so this refuses before any memory is taken."""
        new = ordered(output, known=self._nodes)
        self._nodes.update(new)
        self.size += sum(node.size for node in new)
        if self.size > MOST_ENTRIES:
            raise InputError(f"the arrays come to more than the limit of {MOST_ENTRIES:,} entries")
        if len(self._nodes) > MOST_NODES:
            raise InputError(f"the expression comes to more than the limit of {MOST_NODES:,} operations")

    def _input(self, name: str) -> Point:
        if name not in self.inputs:
            self.inputs[name] = Point(name, leaf(self._given[name].shape), is_named=True, varies=True)
            self.inputs[name].value = self._given[name]
        return self.inputs[name]

    def _name_the_rest(self) -> None:
        """The result is f, and other gates are g1, g2 and so on."""
        result = self.gates[-1]
        taken = {*self.inputs, *self._defined}
        if not result.name:
            result.name = next((name for name in ("f", "out") if name not in taken), "")
        free: Iterator[str] = (f"g{number}" for number in count(1) if f"g{number}" not in taken)
        for point in self.gates:
            point.name = point.name or next(free)


def _names(tree: Tree) -> list[str]:
    if isinstance(tree, Call) and literal(tree) is None:
        return [name for operand in tree.operands for name in _names(operand)]
    return [tree] if isinstance(tree, str) else []


def _constant(name: str, value: Array) -> Point:
    point = Point(name, constant(value if value.ndim else float(value)))
    point.value = value
    return point


def _arguments(call: Call, gate: Gate) -> tuple[Sequence[Tree], dict[str, int]]:
    """A gate's inputs, and then its options, which may be given in order or by name."""
    operands = call.operands
    if len(operands) > 2 and call.function in ("max", "min"):  # max(a, b, c) is max(max(a, b), c)
        operands = (call._replace(operands=operands[:-1]), operands[-1])
    if not 0 <= len(operands) - gate.takes <= len(gate.options):
        then = f" and then {listed(list(gate.options))}" if gate.options else ""
        raise InputError(f"{call.function} takes {counted(gate.takes, 'input')}{then}, not {len(operands)}")
    options: dict[str, int] = {}
    for name, tree in [*zip(gate.options, operands[gate.takes :]), *call.named]:
        if name not in gate.options:
            raise InputError(f"{call.function} has no argument called {name}")
        if name in options or not isinstance(tree, float):
            raise InputError(f"in {quoted(call.text)}, {name} must be given once, as a whole number")
        with prefixed(f"in {quoted(call.text)}, {name} "):
            options[name] = gate.options[name](exact(tree))
    return operands[: gate.takes], options
