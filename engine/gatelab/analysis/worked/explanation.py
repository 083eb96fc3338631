"""The arithmetic behind each term of an update. The formulas are the graph's, and the results the trace's."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from math import inf

import numpy as np

from gatelab.analysis.once import once
from gatelab.analysis.worked.epoch import Update
from gatelab.analysis.worked.terms import (
    Key,
    Phase,
    Term,
    TermKind,
    Terms,
    bracketed,
    gradient_name,
    label,
    placed,
    terms_of,
    weight_name,
)
from gatelab.analysis.worked.tidying import tidied
from gatelab.data.targets import Classes
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import SUM_OF_ROWS, Apply, Calculation, Expression, Operand
from gatelab.graph.arrays import Array
from gatelab.graph.entries import Entry
from gatelab.graph.nodes import Name, Node, ordered
from gatelab.graph.player import evaluated
from gatelab.graph.scan import Carried
from gatelab.graph.worked import Worked
from gatelab.nn.layout import Place
from gatelab.nn.update import update_graph

_MEMORIES: tuple[TermKind, ...] = ("memory", "second memory")
_LOSSES = {"row loss": Name("C_row", r"C_{\text{row}}"), "loss": Name("C", "C")}


class WorkedPass:
    """The terms of a forward and a backward pass, as far as the weights' gradients."""

    def __init__(self, terms: Terms, values: Callable[[Node], Array], most_terms: float) -> None:
        """`values` gives any node's array. A sum of more than `most_terms` has its middle gathered."""
        self.terms = terms
        self.graph = terms.graph
        self.blocks = self.graph.layout.blocks
        self.values = values
        self.most_terms = most_terms
        self.update_number = 0
        self._layer_numbers = {W: n for n, W in enumerate(self.graph.W)}
        self._operands: dict[Key | None, dict[Entry, Expression]] = defaultdict(dict)

    def step(self, term: Term) -> Calculation:
        """A term's number, and the arithmetic that gives it."""
        formula = self._formula(term)
        return Calculation(self.number(term), tidied(formula) if term.kind in ("delta", "dY") else formula)

    @once
    def number(self, term: Term) -> Operand:
        value = self.values(self._node(term)).item(term.entry)
        row = term.at if self.terms.has_rows(term.key) else None
        return Operand(value, self.name(term), None if term.kind == "input" else term, row)

    @once
    def weight(self, layer: int, unit: int, column: int) -> Operand:
        value = self.values(self.graph.W[layer]).item(unit, column)
        term = _earlier(Term(self.update_number, "after", layer, unit, column))
        return Operand(value, weight_name(self.blocks[layer], unit, column), term)

    def name(self, term: Term) -> Name:
        if term.kind == "gradient":
            return gradient_name(weight_name(self.blocks[term.layer], term.unit, term.at))
        return _LOSSES.get(term.kind) or self.terms.quantities[term.key].name(term.unit, term.place)

    def worked(self, preferred: Key | None = None) -> Worked:
        """A reader of the graph. A node that has several names gets the `preferred` one, or its first."""
        known = partial(self.known, preferred=preferred) if preferred in self.terms.copies else self.known
        return Worked(known, self.values, self.most_terms, self._operands[preferred])

    def known(self, node: Node, *index: int, preferred: Key | None = None) -> Expression | None:
        """An entry as a named number, if it has a name."""
        if key := self.terms.keys.get(node):
            key = preferred if preferred and self.terms.copies[preferred] == key else key
            return self.number(Term(self.update_number, *key, index[-2], index[-1], index[:-2]))
        return self.weight(self._layer_numbers[node], *index) if node in self._layer_numbers else None

    def _node(self, term: Term) -> Node:
        return self.graph.dW[term.layer] if term.kind == "gradient" else self.terms.quantities[term.key].node

    def _formula(self, term: Term) -> Expression:
        if key := self.terms.copies.get(term.key):
            return self.number(Term(term.update, *key, term.unit, term.at, term.place))
        preferred: Key | None = ("delta", term.layer) if term.kind == "gradient" else None
        return self.worked(preferred).formula(self._node(term), *term.entry)


class Explanation(WorkedPass):
    """One update: the pass over its rows, and then the optimizer's step."""

    def __init__(self, update: Update, most_terms: float = inf) -> None:
        super().__init__(terms_of(update.trace.graph), update.trace.__getitem__, most_terms)
        self.update = update
        self.update_number = update.number
        self.now = update.now
        self._rule = self.now.setup.training.rule
        self._optimizer = graph = update_graph(self._rule, self.now.layout)
        self._results: dict[TermKind, Node] = {"penalised": graph.g, "after": graph.new_w}
        self._results.update(zip(_MEMORIES, graph.new_memory))

    # Which terms there are

    def of_phase(self, phase: Phase) -> Iterator[Term]:
        if phase in self.terms.steps:
            yield from self.terms.of_phase(phase, self.update_number)
            return
        for layer, block in enumerate(self.blocks):
            for unit, column in np.ndindex(block.shape):
                yield from self.of_weight(phase, Place(layer, unit, column))

    def of_weight(self, phase: Phase, place: Place) -> list[Term]:
        """A weight's terms in the phase of the gradients, or of the update."""
        kinds: list[TermKind] = ["gradient"]
        if place.column in self.blocks[place.block].statistics:  # which have no gradient
            kinds = ["after"] if phase.kind == "update" else []
        elif phase.kind == "update":
            kinds = ["penalised"] if self._is_penalised(place) else []
            kinds += [*_MEMORIES[: len(self.update.memory)], "after"]
        return [Term(self.update_number, kind, *place) for kind in kinds]

    def _is_penalised(self, place: Place) -> bool:
        """Is its gradient clipped, or given a penalty, before the optimizer gets it?"""
        has_penalty = self._rule.l1 or self._rule.l2
        return bool(self._rule.clip or (has_penalty and place.column < len(self.blocks[place.block].sources)))

    def row_of(self, term: Term) -> str | None:
        """The label of the row that a term belongs to, if it belongs to one."""
        return self._row_label(term.at) if self.terms.has_rows(term.key) else None

    def _row_label(self, at: int) -> str:
        return self.now.table.label(int(self.update.rows[at]))

    # The pass

    def step(self, term: Term) -> Calculation:
        result, formula = super().step(term)
        if len(self.update.rows) > 1 and (term.kind == "gradient" or self.terms.ties_rows):
            formula = self._with_rows(formula, result.row)
        return Calculation(result, formula)

    def _with_rows(self, formula: Expression, own: int | None) -> Expression:
        """Adds its row to the name of each number from another row, except under Σ_rows."""
        if isinstance(formula, Operand):
            if formula.row in (None, own) or not formula.name:
                return formula
            return formula._replace(name=bracketed(formula.name, self._row_label(formula.row or 0)))
        if formula.operation is SUM_OF_ROWS:
            return formula
        return Apply(formula.operation, [self._with_rows(x, own) for x in formula.operands], formula.meaning)

    def known(self, node: Node, *index: int, preferred: Key | None = None) -> Expression | None:
        """Besides terms and weights, a few numbers have names but no line of their own."""
        if operand := super().known(node, *index, preferred=preferred):
            return operand
        if node is self.graph.y:
            name = placed(label(self._target_names[index[-2]]), index[:-2])
            return Operand(self.values(node).item(index), name, row=index[-1])
        if node.operation is op.TOTAL and node.name:  # such as N, where it counts the places of a text
            name = node.name
        elif node.operation is op.HASH:
            name = label("random")
        elif isinstance(node, Carried) and index[0] == 0 and node.after in self.graph.values:
            name = bracketed(label(self.graph.values[node.after].units[index[-2]]), "0")
        else:
            return None
        return Operand(self.values(node).item(index), name)

    @cached_property
    def _target_names(self) -> list[str]:
        """A class may be called anything, even C, so the targets for classes are y1, y2 and so on."""
        table = self.now.table
        if table.tokens:
            return [f"y{k + 1}" for k in range(self.now.model.outputs)]
        if isinstance(table.kind, Classes):
            return [unit.lower() for unit in self.blocks[-1].units]
        return list(table.target_names)

    # The optimizer's step. Each of its nodes is one column, with an entry for every parameter.

    def number(self, term: Term) -> Operand:
        if term.kind not in self._results:
            return super().number(term)
        index = self.blocks[term.layer].index(term.unit, term.at)
        return Operand(self._columns[self._results[term.kind]].item(index), self.name(term), term)

    def name(self, term: Term) -> Name:
        if term.kind == "after":
            return _prefixed("new", weight_name(self.blocks[term.layer], term.unit, term.at))
        if term.kind not in self._results:
            return super().name(term)
        symbol = dict(zip(_MEMORIES, self._rule.optimizer.memory)).get(term.kind, "g")
        return Name(symbol, symbol)

    def _formula(self, term: Term) -> Expression:
        if term.kind not in self._results:
            return super()._formula(term)
        place = Place(term.layer, term.unit, term.at)
        index = self.blocks[term.layer].index(term.unit, term.at)
        worked = Worked(partial(self._known_in_update, place), self._columns.__getitem__)
        node = self._results[term.kind]
        if term.kind == "after" and self.graph.drifts:  # a statistic only drifts, and a weight only descends
            node, drift = node.inputs
            if place.column in self.blocks[place.block].statistics:
                return Apply(op.ADD, [self.weight(*place), worked.entry(drift, index, 0)])
        return worked.formula(node, index, 0)

    def _known_in_update(self, place: Place, node: Node, index: int = 0, _: int = 0) -> Expression | None:
        graph = self._optimizer
        if node not in self._columns:
            return None
        if node is graph.w:
            return self.weight(*place)
        if node is graph.drift:
            return self.worked().formula(self.graph.drifts[self.graph.W[place.block]], *place[1:])
        if node is graph.gradient or (node is graph.g and not self._is_penalised(place)):
            return self.number(Term(self.update_number, "gradient", *place))
        value = self._columns[node].item(index)
        if node in graph.memory:
            term = Term(self.update_number, _MEMORIES[graph.memory.index(node)], *place)
            return Operand(value, _prefixed("old", self.name(term)), _earlier(term))
        for kind, result in self._results.items():
            if node is result:
                return self.number(Term(self.update_number, kind, *place))
        return Operand(value, node.name)

    @cached_property
    def _columns(self) -> dict[Node, Array]:
        """The numbers of the optimizer's named nodes."""
        update = self.update
        graph = self._optimizer
        gradient = update.trace.gradient
        lengths = [node for node in ordered(graph.g) if node.operation is op.LENGTH]  # ‖g‖, if it is clipped
        return {
            graph.g: self.now.setup.penalised(gradient, update.before),
            graph.gradient: gradient,
            graph.drift: update.trace.drift,
            graph.w: update.before,
            graph.new_w: update.after,
            graph.rate: self.now.rates,
            graph.is_weight: self.now.layout.is_weight,
            graph.t: np.array([self.now.state.updates + update.number + 1.0]),
            **dict(zip(graph.memory, update.memory_before)),
            **dict(zip(graph.new_memory, update.memory)),
            **dict(zip(lengths, evaluated(lengths, {graph.gradient: gradient[:, None]}))),
        }


def _prefixed(word: str, name: Name) -> Name:
    return Name(f"{word} {name.text}", rf"\text{{{word} }}{name.latex}")


def _earlier(term: Term) -> Term | None:
    """The same term in the update before, if the epoch has one."""
    return term._replace(update=term.update - 1) if term.update else None
