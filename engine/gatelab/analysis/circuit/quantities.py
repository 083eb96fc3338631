"""The single numbers of a circuit, such as `h[2]` and `∂f/∂W[1,2]`, and the formulas that give them."""

import re
from collections.abc import Mapping
from functools import cache
from math import isfinite
from typing import NamedTuple

import numpy as np

from gatelab.analysis.circuit.wiring import Point, Wire
from gatelab.analysis.worked.tidying import parts_of, rate_name, tidied
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Expression, Operand, evaluate
from gatelab.graph.backward import backward
from gatelab.graph.entries import Index
from gatelab.graph.matrix_form import MatrixEquation, MatrixForm
from gatelab.graph.nodes import ONE, Name, Node, constant, leaf, shape_text
from gatelab.graph.player import evaluated
from gatelab.graph.worked import Worked
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed

_WRITTEN = re.compile(r"(?:[d∂](\w+)/[d∂])?(∂?\w+)((?:[\[(][\d,]{1,20}[\])]){0,2})")


class Quantity(NamedTuple):
    """One entry of a value, or of its gradient. In its name, entries count from 1."""

    point: Point
    at: Index
    of: Point | None = None  # the result, if this is its gradient with respect to the entry

    @property
    def value(self) -> float:
        return float((self.point.gradient if self.of else self.point.value)[self.at])

    @property
    def symbol(self) -> Name:
        entry = entry_name(self.point.symbol, self.at)
        return rate_name(self.of.symbol, entry) if self.of else entry

    @property
    def name(self) -> str:
        return self.symbol.text

    @property
    def operand(self) -> Operand:
        return Operand(self.value, self.symbol, self) if self.point.name else Operand(self.value)


def entries(point: Point, of: Point | None = None) -> list[Quantity]:
    """Every entry of a value, or of its gradient, row by row."""
    return [Quantity(point, index, of) for index in np.ndindex(point.shape)]


def entry_name(whole: Name, index: Index) -> Name:
    place = ",".join(str(k + 1) for k in index)
    return Name(f"{whole.text}[{place}]", f"{whole.latex}_{{{place}}}") if index else whole


def called(name: str, points: Mapping[str, Point], result: Point) -> list[Quantity]:
    """The entry that a name stands for, or every entry of an array. `dW` is short for `df/dW`."""
    found = _WRITTEN.fullmatch("".join(name.split()).strip("`*$")) if len(name) < 200 else None
    if not found:
        raise InputError(f"{quoted(name)} is not a name such as h[2] or d{result.name}/dW[1,2]")
    top, own, place = found.groups()
    if not top and own not in points and own[0] in "d∂" and own[1:] in points:
        top = result.name
        own = own[1:]
    if own not in points:
        raise InputError(f"there is no {quoted(own)}; the names are {listed(list(points), 12)}")
    if top and top != result.name and (top != "f" or "f" in points):
        raise InputError(f"the gradients are of {result.name}, not of {quoted(top)}")
    point = points[own]
    if top and not point.varies:
        raise InputError(f"{own} depends on no input, so it has no gradient")
    of = result if top else None
    index = tuple(int(k) - 1 for k in re.findall(r"\d+", place))
    if not place:
        return entries(point, of)
    if len(index) != len(point.shape) or not all(0 <= k < size for k, size in zip(index, point.shape)):
        shape = f"has the shape {shape_text(point.shape)}" if point.shape else "is a single number"
        raise InputError(f"there is no {own}{place}: {own} {shape}, and entries count from 1")
    return [Quantity(point, index, of)]


class GateReader:
    """One gate's formulas. They are read from a graph of that gate alone, whose leaves have names."""

    def __init__(self, point: Point, result: Point, most_terms: float) -> None:
        """Gradients are those of `result`. A sum of more than `most_terms` has its middle gathered."""
        assert point.gate
        self._inputs = {wire: _stand_in(wire.source) for wire in point.wires}
        self._output = point.gate.f(*self._inputs.values(), **point.options)
        d = leaf(point.shape)
        self._shares = backward({self._output: d})
        sources = {node: wire.source for wire, node in self._inputs.items() if node.value is None}
        leaves = {node: source.value for node, source in sources.items()} | {d: point.gradient}
        wholes = {node: Quantity(source, ()) for node, source in sources.items()}  # with no entry chosen
        wholes |= {d: Quantity(point, (), result), self._output: Quantity(point, ())}

        def known(node: Node, *index: int) -> Operand | None:
            return wholes[node]._replace(at=index).operand if node in wholes else None

        values = cache(lambda node: leaves[node] if node in leaves else evaluated([node], leaves)[0])
        self._worked = Worked(known, values, most_terms)
        self._matrices = MatrixForm(lambda node: wholes[node].symbol if node in wholes else None)

    def value(self, index: Index) -> Expression:
        return self._worked.formula(self._output, *index)

    def share(self, wire: Wire, index: Index) -> Expression:
        """What goes back along a wire, to one entry of its source."""
        return self._back(self._shares, wire, index)

    def slope(self, wire: Wire) -> Expression:
        """The derivative of a gate on single numbers, with respect to what comes along one wire."""
        return self._back(backward({self._output: ONE}), wire, ())

    def _back(self, gradients: dict[Node, Node], wire: Wire, index: Index) -> Expression:
        """The usual formula fails where an input makes no difference, as in x⁰ at 0. Such terms are 0."""
        formula = tidied(self._worked.entry(gradients[self._inputs[wire]], *index))
        if isfinite(evaluate(formula)) or not isfinite(wire.share[index]):
            return formula
        terms = [term if isfinite(evaluate(term)) else Operand(0.0) for term in parts_of(formula, op.ADD)]
        return Apply(op.ADD, terms) if len(terms) > 1 else terms[0]

    def forward_rule(self) -> MatrixEquation:
        return self._matrices.equation(self._output)

    def backward_rule(self, wire: Wire, name: Name) -> MatrixEquation:
        return self._matrices.equation(self._shares[self._inputs[wire]], name)


def _stand_in(point: Point) -> Node:
    is_plain_number = not (point.name or point.shape)
    return constant(float(point.value)) if is_plain_number else leaf(point.shape)
