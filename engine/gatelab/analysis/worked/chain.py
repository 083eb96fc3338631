"""The chain rule on one row, link by link. Here C is that row's loss.

Training multiplies these links together without keeping them, so each is read back from the graph.
The methods take the term of a unit's Z, which says which unit, place and row they are about.
"""

from collections.abc import Sequence
from functools import cached_property
from math import isclose, nan
from typing import NamedTuple

import numpy as np

from gatelab.analysis.once import once
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.terms import Term, placed
from gatelab.analysis.worked.tidying import cancel, derivative, parts_of, rate_name, tidied
from gatelab.data.encoding import Code
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Calculation, Expression, Operand, evaluate, operands, written
from gatelab.graph.arrays import Array, quietly
from gatelab.graph.backward import backward
from gatelab.graph.nodes import ONE, Name, Node, leaf, unwritten
from gatelab.graph.worked import Worked, gathered
from gatelab.nn.layout import Place
from gatelab.nn.trace import Trace

_C = Name("C", "C")
_Z = Name("Z", "Z")
_MOST_STATIONS = 24


class Station(NamedTuple):
    """A value on the way from a weight to the loss."""

    term: Term | None  # None for the weight
    value: Operand
    gradient: Operand  # of C
    slope: Operand | None  # of the next station; None where the way forks


class Branch(NamedTuple):
    """One of the paths that add. One that stands for several has only a share."""

    share: Operand
    slope: Operand | None = None
    gradient: Operand | None = None


class Chain:
    """The links between the terms of one update."""

    def __init__(self, explanation: Explanation) -> None:
        self.explanation = explanation
        self._graph = explanation.graph
        self._layers = explanation.graph.layers
        self._step = explanation.step
        self._number = explanation.number

    # The three links

    @once
    def by_output(self, Z: Term) -> Calculation:
        """∂C/∂Y. For a hidden unit it is a sum, with a term for each unit that it feeds."""
        Y = self._layers[Z.layer].Y
        if Y in self._graph.gradients:
            formula = self._step(Z._replace(kind="dY")).expression
        else:
            formula = tidied(self.explanation.worked().formula(self._from_usual_loss[Y], *Z.entry))
        return _derivative(_C, self.explanation.name(Z._replace(kind="Y")), formula)

    def slope(self, Z: Term, output: int | None = None) -> Calculation:
        """∂Y/∂Z. Where outputs compete, the Z of one unit also moves any other `output`."""
        output = Z.unit if output is None else output
        layer = self._layers[Z.layer]
        picked = unwritten(leaf((layer.Y.shape[-2], 1)))  # 1 for that output, and 0 for the rest

        def known(node: Node, *index: int) -> Expression | None:
            if node is picked:
                return Operand(float(index[0] == output))
            return self.explanation.known(node, *index)

        worked = Worked(known, self.explanation.values)
        formula = worked.entry(layer.f.delta(picked, layer.Z, layer.Y), *Z.entry)
        return _derivative(self.explanation.name(Z._replace(kind="Y", unit=output)), _Z, tidied(formula))

    @once
    def by_weight(self, Z: Term, column: int) -> Calculation:
        """∂Z/∂w. In a weighted sum, that is what the weight multiplies."""
        layer = self._layers[Z.layer]
        worked = Worked(self.explanation.known, self.explanation.values)
        is_product = layer.Z.operation is op.DOT and layer.Z.inputs[0] is layer.W  # so one term is enough
        formula = worked.term(layer.Z, *Z.entry, column) if is_product else worked.formula(layer.Z, *Z.entry)
        weight = self.explanation.weight(Z.layer, Z.unit, column)
        return _derivative(_Z, self.symbol(Z, column), tidied(derivative(formula, weight)))

    # Their products

    def delta(self, Z: Term) -> list[Calculation]:
        """∂C/∂Y, ∂Y/∂Z and their product δ. It is δ alone where there is no Y to go through."""
        δ = Z._replace(kind="delta")
        if not self._goes_through_output(Z):
            return [self._step(δ)]
        return [self.by_output(Z), self.slope(Z), Calculation(self._number(δ), self._paths(Z))]

    def gradient(self, Z: Term, column: int) -> Calculation:
        """∂C/∂w = ∂C/∂Y · ∂Y/∂Z · ∂Z/∂w, or else δ · ∂Z/∂w. A shared weight gets one at each place."""
        δ = self._number(Z._replace(kind="delta"))
        source = self.by_weight(Z, column).result
        first = self._paths(Z) if self._goes_through_output(Z) and not self._competes(Z) else δ
        name = placed(rate_name(_C, self.symbol(Z, column)), Z.place)
        return Calculation(Operand(δ.value * source.value + 0.0, name), Apply(op.MULTIPLY, [first, source]))

    def cancelled(self, Z: Term) -> list[Calculation]:
        """δ once the output's slope has cancelled the loss's denominators, and then simplified to Y − y."""
        if self._layers[Z.layer].Y in self._graph.gradients or self.why_straight(Z):
            return []
        in_short = self._step(Z._replace(kind="delta"))
        outputs = self._outputs_moved(Z)
        if len(outputs) > self.explanation.most_terms:
            return [in_short]
        terms = [
            cancel(fraction, self.slope(Z, output).expression)
            for output in outputs
            for fraction in parts_of(self.by_output(Z._replace(unit=output)).expression, op.ADD)
        ]
        return [in_short._replace(expression=Apply(op.ADD, terms)), in_short]

    def back(self, gradient: Term) -> list[Calculation]:
        """The lines that lead to any value's gradient."""
        Z = gradient._replace(kind="Z")
        return self.delta(Z) + self.cancelled(Z) if gradient.kind == "delta" else [self._step(gradient)]

    def why_straight(self, Z: Term) -> str:
        """Why an output's δ cannot be shown as a product, if it cannot."""
        Y = self._layers[Z.layer].Y
        if Y in self._graph.gradients:
            return ""
        if Y not in self._from_usual_loss:
            return "A step has no slope to follow, so Rosenblatt's rule takes it to be 1."
        matters = self._graph.matters
        if matters is not ONE and not evaluate(self.explanation.worked().entry(matters, *Z.entry)):
            return "This target is a don't-care, so nothing goes back from it."
        δ = self._number(Z._replace(kind="delta")).value
        if not isclose(evaluate(self._paths(Z)), δ, rel_tol=1e-6, abs_tol=1e-12):
            return "An output has rounded to 0 or 1, so only the cancelled form has a value."
        return ""

    # The whole way

    def stations(self, Z: Term, column: int) -> list[Station]:
        """From a weight towards the loss, as far as there is only one way to go."""
        weight = self.explanation.weight(Z.layer, Z.unit, column)
        first = Station(None, weight, self.gradient(Z, column).result, self.by_weight(Z, column).result)
        return [first, *self.stations_from(Z)]

    def stations_from(self, value: Term | None) -> list[Station]:
        found: list[Station] = []
        while value:
            station, value = self._station(value, is_last=len(found) == _MOST_STATIONS)
            found.append(station)
        return found

    def _station(self, term: Term, is_last: bool) -> tuple[Station, Term | None]:
        """A value's station, and the value that comes next, unless the way forks or reaches the loss."""
        value = self._number(term)
        is_Z = term.kind == "Z"
        is_output = term.layer == len(self._layers) - 1
        if is_output and not is_Z:
            gradient = self.by_output(term._replace(kind="Z")).result
        else:
            gradient = self._number(term._replace(kind="delta" if is_Z else "dY"))
        name = self._short_name(term)
        if is_last or (is_output and not (is_Z and self._goes_through_output(term))):
            return Station(term, value, gradient, gradient._replace(name=rate_name(_C, name))), None
        if is_Z and self._goes_through_output(term) and not self._competes(term):
            return Station(term, value, gradient, self.slope(term).result), term._replace(kind="Y")
        (_, slope, onward), *others = self.branches(term)
        if others or not (slope and onward and isinstance(onward.term, Term)):
            return Station(term, value, gradient, None), None
        following = onward.term._replace(kind="Z" if onward.term.kind == "delta" else "Y")
        slope = slope._replace(name=rate_name(self._short_name(following), name))
        return Station(term, value, gradient, slope), following

    def branches(self, value: Term) -> list[Branch]:
        """The paths that add up to a value's gradient. Each is a slope times a later gradient."""
        if value.kind == "Z" and self._goes_through_output(value):
            total = self._paths(value)
        else:
            total = self._step(value._replace(kind="delta" if value.kind == "Z" else "dY")).expression
        found = []
        for path in parts_of(total, op.ADD):
            later = [part for part in operands(path) if written(part, None).startswith(("δ(", "∂C/"))]
            share = Operand(evaluate(path) + 0.0, path.name if isinstance(path, Operand) else None)
            slope = evaluate(derivative(path, later[0])) + 0.0 if len(later) == 1 else nan
            is_one_path = len(later) == 1 and isclose(slope * later[0].value, share.value, abs_tol=1e-300)
            found.append(Branch(share, Operand(slope), later[0]) if is_one_path else Branch(share))
        return found

    # Before the row

    def scaled_source(self, Z: Term, column: int) -> list[Calculation]:
        """How a weight's source was scaled from the file's own units, if it was."""
        source = self.by_weight(Z, column).expression
        table = self.explanation.now.table
        return _scaling(source, table.encoding.input_codes, table.inputs, table.file_inputs)

    def scaled_target(self, Z: Term) -> list[Calculation]:
        target = self.explanation.worked().entry(self._graph.y, *Z.entry)
        table = self.explanation.now.table
        return _scaling(target, table.encoding.targets, table.targets, table.file_targets)

    # Helpers

    @cached_property
    def _from_usual_loss(self) -> dict[Node, Node]:
        """The log-loss's rule goes straight to δ. Its usual form, −y·ln Y and so on, goes by way of Y."""
        usual = self.explanation.now.model.loss.of(self._graph.output, self._graph.y).usual_form
        return backward({usual: ONE}) if usual else {}

    def _goes_through_output(self, Z: Term) -> bool:
        layer = self._layers[Z.layer]
        return layer.Y is not layer.Z and not self.why_straight(Z)

    @once
    def _paths(self, Z: Term) -> Expression:
        """Σ ∂C/∂Y · ∂Y/∂Z, over the outputs that a unit's Z moves."""
        by_output = {k: self.by_output(Z._replace(unit=k)).result for k in self._outputs_moved(Z)}

        def path(output: int) -> Expression:
            return Apply(op.MULTIPLY, [by_output[output], self.slope(Z, output).result])

        # Of too many, the unit's own output is shown, and those that the loss depends on most.
        ranked = sorted(by_output, key=lambda k: (k != Z.unit, -abs(by_output[k].value)))
        most = self.explanation.most_terms
        shown = len(ranked) if len(ranked) <= most else int(most) - 1
        terms = [path(k) for k in sorted(ranked[:shown])]
        if rest := ranked[shown:]:
            terms.append(gathered(len(rest), sum(evaluate(path(k)) for k in rest if by_output[k].value)))
        return Apply(op.ADD, terms) if len(terms) > 1 else terms[0]

    def _competes(self, Z: Term) -> bool:
        return len(self._outputs_moved(Z)) > 1

    def _outputs_moved(self, Z: Term) -> Sequence[int]:
        layer = self._layers[Z.layer]
        return range(layer.Y.shape[-2]) if layer.f.competes else [Z.unit]

    def _short_name(self, term: Term) -> Name:
        is_Z = self.explanation.terms.quantities[term.key].symbol == "Z"
        return _Z if is_Z else self.explanation.name(term)

    def symbol(self, Z: Term, column: int) -> Name:
        letter = "b" if column == len(self.explanation.blocks[Z.layer].sources) else "w"
        return Name(letter, letter)


def most_telling(trace: Trace) -> tuple[Place, int]:
    """The weight of the first layer, and the row, with the largest gradient: a chain with no 0 in it."""
    layer = trace.layers[0]
    block = trace.graph.layout.blocks[0]
    deltas, sources = (
        np.abs(np.nan_to_num(array)).reshape(-1, *array.shape[-2:])[-1]
        for array in (layer.delta, layer.Y_prev)
    )
    sources = sources[: len(block.sources) - len(block.statistics)]
    with quietly():
        row = int((deltas.max(axis=0) * sources.max(axis=0)).argmax())
    return Place(0, int(deltas[:, row].argmax()), int(sources[:, row].argmax())), row


def _derivative(top: Name, bottom: Name, formula: Expression) -> Calculation:
    return Calculation(Operand(evaluate(formula) + 0.0, rate_name(top, bottom)), formula)


def _scaling(scaled: Expression, codes: Sequence[Code], seen: Array, file: Array) -> list[Calculation]:
    for column, code in enumerate(codes):
        if code.is_scaled and isinstance(scaled, Operand) and written(scaled, None) == code.name:
            row = (seen[:, column] == scaled.value).argmax()  # a batch numbers its rows in its own way
            in_file = Operand(float(file[row, column]), Name("as in the file", ""))
            centred = Apply(op.SUBTRACT, [in_file, Operand(code.centre, Name("centre", ""))])
            spread = Operand(code.spread, Name("spread", ""))
            return [Calculation(scaled, Apply(op.DIVIDE, [centred, spread]))]
    return []
