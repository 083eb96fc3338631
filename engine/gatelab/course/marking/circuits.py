"""A Graph expression as an exercise. Its terms are the entries of its values and of their gradients."""

from collections.abc import Hashable

from gatelab.analysis.circuit.circuit import Circuit
from gatelab.analysis.circuit.gates import FUNCTIONS
from gatelab.analysis.circuit.quantities import Quantity
from gatelab.analysis.worked.terms import TermKind
from gatelab.course.marking.exercise import Exercise, Link
from gatelab.course.marking.lines import AnswerLine
from gatelab.graph.arithmetic import Calculation, Operand
from gatelab.graph.nodes import Name
from gatelab.nn.activations import ACTIVATIONS
from gatelab.text.errors import InputError


class CircuitExercise(Exercise):
    def __init__(self, circuit: Circuit) -> None:
        if circuit.fault:
            raise InputError(circuit.fault.text)
        super().__init__(circuit.is_by_hand, circuit.is_by_hand)
        self.circuit = circuit

    def _terms(self) -> list[Quantity]:
        return self.circuit.quantities()

    def kind(self, term: Quantity) -> TermKind:
        """The result's own gradient is 1, so like an input it is given."""
        if term.of:
            return "input" if term.point is term.of else "dY"
        return "Y" if term.point.gate else "input"

    def is_gradient(self, term: Quantity | None) -> bool:
        return bool(term and term.of)

    def operand(self, term: Quantity) -> Operand:
        return term.operand

    def symbol(self, term: Quantity) -> Name:
        return term.symbol

    def calculation(self, term: Quantity) -> Calculation:
        return self.circuit.arithmetic(term)

    def named(self, line: AnswerLine) -> list[Quantity]:
        return self.circuit.named(line.name)

    def link(self, term: Quantity) -> Link | None:
        paths = self.circuit.paths(term.point)
        if term.of and len(paths) == 1:
            Y = Quantity(paths[0].target, term.at)
            for name, f in ACTIVATIONS.items():
                if Y.point.gate is FUNCTIONS.get(name):
                    return Link(f, Y._replace(of=term.of).operand, term._replace(of=None).operand, Y.operand)
        return None

    def layer(self, term: Quantity) -> Hashable:
        return term.point
