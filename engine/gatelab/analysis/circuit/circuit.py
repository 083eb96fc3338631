"""An expression's value and gradients, from the same graph and chain rule that train the networks."""

import re
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gatelab.analysis.circuit.descent import Descent, runs_away
from gatelab.analysis.circuit.gates import FUNCTIONS, MULTIPLY
from gatelab.analysis.circuit.quantities import GateReader, Quantity, called, entries
from gatelab.analysis.circuit.wiring import Point, Wire, Wiring, array_text, literal
from gatelab.analysis.once import once
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Calculation, Expression, Operand
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.backward import backward
from gatelab.graph.entries import broadcast_index
from gatelab.graph.nodes import ONE, constant
from gatelab.graph.parser import NAME, parse
from gatelab.graph.player import evaluated
from gatelab.nn.optimizers import OPTIMIZERS
from gatelab.text.errors import InputError, prefixed, quoted
from gatelab.text.numerals import short
from gatelab.text.values import Choice, Number, Whole, number

MOST_CHARACTERS = 40_000  # with the values of the inputs
MOST_BY_HAND = 300  # entries, in all the inputs and gates
MOST_TERMS = 12  # of a sum that is written out, in a larger circuit than that
USUAL_LR = 0.05
LR = Number(0, 1e6)
STEPS = Whole(0, 100_000)


class Fault(NamedTuple):
    """The first gate that has no value, or else no slope."""

    point: Point
    is_forward: bool
    text: str


class Circuit:
    """An expression, with a value for each of its inputs.

    >>> circuit = Circuit("q = x + y; q * z", x=-2, y=5, z=-4)
    >>> circuit.value, circuit.gradients
    (-12.0, {'x': -4.0, 'y': -4.0, 'z': 3.0})
    """

    def __init__(self, expression: str, /, **values: ArrayLike) -> None:
        """Inputs get their values from `values`, or from statements such as `x = 3`.

        The last statement that computes something is the result.
        """
        given: dict[str, Array] = {}
        statements = []
        for statement in parse(expression, FUNCTIONS, MOST_CHARACTERS):
            if statement.name and (numbers := literal(statement.tree)) is not None:
                given[statement.name] = numbers
            else:
                statements.append(statement)
        if not statements:
            raise InputError("there is nothing to compute; give an expression such as x * y")
        given |= {name: _value_of(name, value) for name, value in values.items()}

        wiring = Wiring(statements, given)
        self.formula = "; ".join(statement.text for statement in statements)
        self.inputs = wiring.inputs
        self.gates = wiring.gates
        self.result = wiring.gates[-1]
        self.points = self.inputs | {point.name: point for point in self.gates}
        self.size = wiring.size
        self.has_arrays = any(point.has_arrays for point in self.points.values())
        self.is_by_hand = sum(point.node.size for point in self.points.values()) <= MOST_BY_HAND
        self.reached: list[Point] = []  # the gates that the gradient goes back through, in that order
        _check_products(expression, self.gates)
        self._forward_and_back()
        self.fault = self._fault_forward() or self._fault_backward()

    @property
    def value(self) -> float | Array:
        if self.fault and self.fault.is_forward:
            raise InputError(self.fault.text)
        return _plain(self.result.value)

    @property
    def total(self) -> float:
        """The sum of the result's entries, which may be an infinity or a NaN."""
        with quietly():
            return float(self.result.value.sum())

    @property
    def gradients(self) -> dict[str, float | Array]:
        """The gradient of the value, or of its sum if it is an array, with respect to each input."""
        if self.fault:
            raise InputError(self.fault.text)
        return {name: _plain(point.gradient) for name, point in self.inputs.items()}

    @property
    def values(self) -> dict[str, float | Array]:
        """Each input's value."""
        return {name: _plain(point.value) for name, point in self.inputs.items()}

    @property
    def text(self) -> str:
        """The expression with its inputs' values, which reads back as the same circuit."""
        values = [f"{name} = {array_text(point.value)}" for name, point in self.inputs.items()]
        return "; ".join([self.formula, *values])

    def at(self, /, **values: ArrayLike) -> "Circuit":
        """The same circuit with some inputs changed."""
        return Circuit(self.formula, **self.values | values)

    def with_entry(self, entry: Quantity, value: str) -> "Circuit":
        """The same circuit with one entry of an input changed. An array replaces the whole input."""
        numbers = _value_of(entry.point.name, value)
        whole = entry.point.value.copy()
        if not numbers.ndim:
            whole[entry.at] = numbers
        return self.at(**{entry.point.name: numbers if numbers.ndim else whole})

    def descended(self, steps: int, lr: float = USUAL_LR, optimizer: str = "sgd") -> "Circuit":
        """The same circuit after so many steps down its gradient, on all the inputs."""
        if self.fault:
            raise InputError(self.fault.text)
        descent = Descent(self.inputs, self.outputs, Choice(OPTIMIZERS)(optimizer), LR(lr))
        descent.go_to(STEPS(steps))
        if descent.is_stuck:
            fault = self.at(**descent.inputs).fault if np.isfinite(descent.w).all() else None
            cause = fault.text if fault else "the numbers are no longer finite"
            advice = "try a smaller lr"
            if runs_away(np.array(descent.path)):
                advice = f"{self.result.name} fell faster and faster, and may have no lowest point"
            raise InputError(f"at step {descent.steps + 1} of the descent, {cause}; {advice}")
        return self.at(**descent.inputs)

    def as_json(self) -> dict[str, Any]:
        gates = [
            {
                "name": point.name,
                "text": point.text,
                "inputs": [wire.source.name or wire.source.value.tolist() for wire in point.wires],
                "value": point.value.tolist(),
                "gradient": point.gradient.tolist() if point.varies else None,
            }
            for point in self.gates
        ]
        gradients = {name: np.asarray(gradient).tolist() for name, gradient in self.gradients.items()}
        return {"value": self.result.value.tolist(), "gradients": gradients, "gates": gates}

    # Its numbers, one at a time

    @cached_property
    def input_entries(self) -> list[Quantity]:
        return [entry for point in self.inputs.values() for entry in entries(point)]

    def quantities(self) -> list[Quantity]:
        """Every entry that is worked out, each after those that it needs: values, and then gradients."""
        values = [entry for point in self.gates for entry in entries(point)]
        points = [*self.reached, *self.inputs.values()]
        return values + [entry for point in points for entry in entries(point, self.result)]

    def named(self, name: str) -> list[Quantity]:
        """The entry called `h[2]` or `df/dW[1,2]`, or all those of `h` or `df/dW`."""
        return called(name, self.points, self.result)

    def arithmetic(self, quantity: Quantity) -> Calculation:
        """How it is worked out. The `term` of each named operand is another quantity."""
        point, index, is_gradient = quantity
        formula: Expression = Operand(quantity.value)
        if not is_gradient and point.gate:
            formula = self.reader(point).value(index)
        elif is_gradient and (paths := self.paths(point)):
            shares = [self.reader(wire.target).share(wire, index) for wire in paths]
            formula = Apply(op.ADD, shares) if len(shares) > 1 else shares[0]
        return Calculation(quantity.operand, formula)

    def paths(self, point: Point) -> list[Wire]:
        """The wires along which a gradient comes back to a value."""
        return [wire for wire in point.uses if wire.target in self._feeding and point.varies]

    @once
    def reader(self, point: Point) -> GateReader:
        return GateReader(point, self.result, inf if self.is_by_hand else MOST_TERMS)

    # The two passes

    def _forward_and_back(self) -> None:
        self._feeding = {self.result}
        for point in reversed(self.gates):
            if point in self._feeding and point.varies:
                self.reached.append(point)
                self._feeding.update(wire.source for wire in point.wires)
        points = [point for point in self._feeding if point.varies or point is self.result]
        wires = [wire for point in points for wire in self.paths(point)]
        d = backward({self.result.node: ONE})
        gradients = [d.get(point.node, constant(0, point.shape)) for point in self.inputs.values()]
        self.outputs = [self.result.node, *gradients]

        nodes = [point.node for point in self.gates]
        nodes += [d[point.node] for point in points] + [d[wire.node] for wire in wires]
        leaves = {point.node: point.value for point in self.inputs.values()}
        arrays = dict(zip(nodes, evaluated(nodes, leaves)))
        for point in self.gates:
            point.value = arrays[point.node]
        for point in points:
            point.gradient = np.asarray(arrays[d[point.node]] + 0.0)  # which makes −0 plain 0
        for wire in wires:
            wire.share = np.asarray(arrays[d[wire.node]] + 0.0)

    # What can go wrong

    def _fault_forward(self) -> Fault | None:
        faulty = (point for point in self.gates if not _is_finite(point.value))
        return next((_fault(point, point.value, is_forward=True) for point in faulty), None)

    def _fault_backward(self) -> Fault | None:
        """From an input whose gradient is not finite, forward along the wires to the gate that made it so."""
        point = next((point for point in self.inputs.values() if not _is_finite(point.gradient)), None)
        while point:
            # If every share is finite, it is their sum that is too large.
            wire = min(self.paths(point), key=lambda wire: _is_finite(wire.share))
            if _is_finite(wire.share) or _is_finite(wire.target.gradient):
                return _fault(wire.target, point.gradient, is_forward=False)
            point = wire.target
        return None


def _plain(array: Array) -> float | Array:
    return array.copy() if array.ndim else float(array)


def _is_finite(array: Array) -> bool:
    return bool(np.isfinite(array).all())


def _check_products(expression: str, gates: list[Point]) -> None:
    """Between arrays, a textbook's · is the matrix product, but the parser has read it as *."""
    if typeset := re.search("[·⋅×]", re.sub("#.*", "", expression)):
        for point in gates:
            if point.gate is MULTIPLY and all(wire.source.shape for wire in point.wires):
                raise InputError(
                    f"with arrays, {typeset[0]} could mean two things; write @ for the matrix product, "
                    "and * for entry by entry"
                )


def _fault(point: Point, result: Array, is_forward: bool) -> Fault:
    """The fault at a gate. Its text names the inputs of the first entry that is not finite."""
    assert point.gate
    bad = tuple(np.argwhere(~np.isfinite(result))[0].tolist())
    sources = [wire.source for wire in point.wires]
    is_entry_by_entry = point.gate.needs and result.shape == point.shape
    culprits = [
        Quantity(source, broadcast_index(bad, source.shape))
        for source in sources
        if not source.shape or is_entry_by_entry
    ]
    named = dict.fromkeys(f"{entry.name} = {short(entry.value)}" for entry in culprits if entry.point.name)
    text = f"the gate {point.name} = {quoted(point.text)[1:-1]} has no {'value' if is_forward else 'slope'}"
    if named:
        text += f" at {' and '.join(named)}"
    is_undefined = point.gate.needs and (np.isnan(result[bad]) or any(entry.value == 0 for entry in culprits))
    reason = f"it needs {point.gate.needs}" if is_undefined else "the number is too large"
    return Fault(point, is_forward, f"{text}: {reason}")


def _value_of(name: str, value: Any) -> Array:
    """A number or an array, or text with no variable in it, such as `pi/4` or `[1, 2]`."""
    if not re.fullmatch(NAME, name):
        raise InputError(f"{quoted(name)} is not a name")
    parse(f"{name} = 0", FUNCTIONS)  # which refuses a name that is too long
    with prefixed(f"the value of {name}: "):
        return _typed(value) if isinstance(value, str) else _array(value)


def _typed(text: str) -> Array:
    try:
        return np.array(number(text))
    except InputError as not_a_number:
        try:
            circuit = Circuit(text)
        except InputError as error:
            raise (error if "[" in text else not_a_number) from None
        if circuit.inputs or circuit.fault:
            raise
        return circuit.result.value


def _array(value: Any) -> Array:
    try:
        array = np.array(value, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(
            "it must be a number, a list of numbers, or rows that are all of one length"
        ) from None
    if array.ndim > 2 or not array.size:
        raise InputError("it must be a number, a vector or a matrix, and not empty")
    if not _is_finite(array):
        raise InputError("it holds something that is not a finite number")
    return array
