"""A circuit gate by gate: forward through every gate, and then back, with the arithmetic of each step."""

from typing import Literal, NamedTuple

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.quantities import Quantity, entry_name
from gatelab.analysis.circuit.wiring import Point, Wire
from gatelab.analysis.worked.tidying import rate_name
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Calculation, Operand, evaluate
from gatelab.graph.arrays import Array
from gatelab.graph.matrix_form import MatrixEquation
from gatelab.graph.nodes import Name, shape_text


class CircuitStep(NamedTuple):
    kind: Literal["inputs", "forward", "start", "back", "add"]
    point: Point  # the gate, or the value whose paths add


class Steps:
    """The steps of both passes. If a gate has no value or no slope, they end there."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        forward = [CircuitStep("forward", point) for point in circuit.gates]
        self.all = [CircuitStep("inputs", circuit.result), *forward, CircuitStep("start", circuit.result)]
        self.paths = circuit.paths
        for point in circuit.reached:
            self.all.append(CircuitStep("back", point))
            for wire in point.wires:
                paths = self.paths(wire.source)
                if len(paths) > 1 and wire is paths[0]:  # the first use is the last to be reached
                    self.all.append(CircuitStep("add", wire.source))
        if fault := circuit.fault:
            last = self.all.index(CircuitStep("forward" if fault.is_forward else "back", fault.point))
            del self.all[last + 1 :]
        self._numbers = {step: number for number, step in enumerate(self.all)}

    # What is known after the step with some number

    def has_value(self, point: Point, number: int) -> bool:
        return not point.gate or self._is_done(CircuitStep("forward", point), number)

    def has_share(self, wire: Wire, number: int) -> bool:
        return wire.source.varies and self._is_done(CircuitStep("back", wire.target), number)

    def has_gradient(self, point: Point, number: int) -> bool:
        paths = self.paths(point)
        if len(paths) > 1:
            return self._is_done(CircuitStep("add", point), number)
        if paths:
            return self.has_share(paths[0], number)
        return self._is_done(CircuitStep("start", self.circuit.result), number)

    def _is_done(self, step: CircuitStep, number: int) -> bool:
        return self._numbers.get(step, number + 1) <= number

    # The arithmetic

    def working(self, step: CircuitStep) -> list[Calculation]:
        """The arithmetic of a step on single numbers. A step on arrays has `rules` instead."""
        point = step.point
        if _is_on_arrays(step):
            return []
        match step.kind:
            case "forward":
                return [self.circuit.arithmetic(Quantity(point, ()))]
            case "start":
                return [Calculation(self._gradient(point), Operand(1.0))]
            case "back":
                return [part for wire in point.varying for part in self._back(wire)]
            case "add":
                shares = [self._share(wire) for wire in self.paths(point)]
                return [Calculation(self._gradient(point), Apply(op.ADD, shares))]
        return []

    def rules(self, step: CircuitStep) -> list[tuple[MatrixEquation, Array]]:
        """A step on arrays in matrix form, with the array that each rule gives."""
        point = step.point
        if not _is_on_arrays(step):
            return []
        if step.kind == "forward":
            return [(self.circuit.reader(point).forward_rule(), point.value)]
        if step.kind == "back":
            rule = self.circuit.reader(point).backward_rule
            return [(rule(wire, self._share_name(wire)), wire.share) for wire in point.varying]
        terms = [self._share_name(wire) for wire in self.paths(point)] or [Name("1", "1")]
        total = Name(*map(" + ".join, zip(*terms)))
        name = rate_name(self.circuit.result.symbol, point.symbol)
        return [(MatrixEquation(name, total, shape_text(point.shape)), point.gradient)]

    def latest(self, entry: Quantity, number: int) -> Calculation | None:
        """The last thing that was worked out for an entry, once the step of that number is done."""
        point = entry.point
        if point.varies and self.has_gradient(point, number):
            return self.circuit.arithmetic(entry._replace(of=self.circuit.result))
        if wire := next((wire for wire in self.paths(point) if self.has_share(wire, number)), None):
            share = Operand(float(wire.share[entry.at]), entry_name(self._share_name(wire), entry.at))
            return Calculation(share, self.circuit.reader(wire.target).share(wire, entry.at))
        return self.circuit.arithmetic(entry) if self.has_value(point, number) else None

    def caption(self, step: CircuitStep) -> str:
        kind, point = step
        if kind == "inputs":
            return "The inputs are known. Each gate will compute its value from those before it."
        if kind == "forward":
            return "A gate needs only the values on its own wires."
        if kind == "add":
            return f"{point.name} is used {len(self.paths(point))} times, and the paths add."
        if kind == "start":
            in_sum = "is an array, so the gradients are of its sum, in which each entry counts once"
            reason = in_sum if point.shape else "changes exactly as fast as itself"
            return f"The gradient starts at the end: {point.name} {reason}."
        assert point.gate
        is_entry_by_entry = point.node.operation and point.node.operation.notation and len(point.wires) == 2
        if is_entry_by_entry and any(wire.source.shape != point.shape for wire in point.varying):
            return f"{point.gate.habit} An input that was repeated to fit gets the sum over its repeats."
        return point.gate.habit

    def slope(self, wire: Wire) -> Calculation:
        """The local derivative: of a gate's output, with respect to the number that comes along one wire."""
        formula = self.circuit.reader(wire.target).slope(wire)
        name = _followed(rate_name(wire.target.symbol, wire.source.symbol), _side(wire))
        return Calculation(Operand(evaluate(formula) + 0.0, name), formula)

    def _gradient(self, point: Point) -> Operand:
        return Quantity(point, (), self.circuit.result).operand

    def _back(self, wire: Wire) -> list[Calculation]:
        slope = self.slope(wire)
        if wire.target is self.circuit.result:  # whose own gradient is 1
            return [slope._replace(result=self._share(wire))]
        chain = Apply(op.MULTIPLY, [self._gradient(wire.target), slope.result])
        return [slope, Calculation(self._share(wire), chain)]

    def _share(self, wire: Wire) -> Operand:
        return Operand(float(wire.share), self._share_name(wire))

    def _share_name(self, wire: Wire) -> Name:
        if len(self.paths(wire.source)) == 1:
            return rate_name(self.circuit.result.symbol, wire.source.symbol)
        return _followed(wire.source.symbol, f" via {wire.target.name}{_side(wire)}")


def _is_on_arrays(step: CircuitStep) -> bool:
    if step.kind in ("forward", "back"):
        return step.point.has_arrays
    return step.kind != "inputs" and bool(step.point.shape)


def _followed(name: Name, words: str) -> Name:
    latex = r"\text{" + words.replace("_", r"\_") + "}"
    return Name(name.text + words, name.latex + latex) if words else name


def _side(wire: Wire) -> str:
    """Tells apart the two wires of x·x."""
    first, *others = wire.target.wires
    if not others or others[0].source is not first.source:
        return ""
    return " (left)" if wire is first else " (right)"
