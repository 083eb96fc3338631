"""An epoch of any network as an exercise. Its terms are those that Explain names."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cache, cached_property

import numpy as np

from gatelab.analysis.worked.document import check_size
from gatelab.analysis.worked.epoch import WorkedEpoch
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.terms import Term, TermKind, weight_name
from gatelab.analysis.worked.tidying import tidied
from gatelab.course.marking.exercise import ASKED, Exercise, Link
from gatelab.course.marking.lines import AnswerLine, row_place, spelled_with_place, split_place
from gatelab.graph.arithmetic import Calculation, Operand
from gatelab.graph.nodes import Name
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import grouped

MOST_BY_HAND = 5_000  # rows × uses of a weight
MOST_FOLLOWED = 20_000


class EpochExercise(Exercise):
    def __init__(self, worked: WorkedEpoch, is_followed: bool = False) -> None:
        """With `is_followed`, the steps that are not written are worked out however many there are."""
        check_size(worked)
        size = len(worked.now.table) * worked.now.model.uses
        super().__init__(size <= MOST_BY_HAND, is_followed or size <= MOST_FOLLOWED)
        self.worked = worked
        self.now = worked.now
        self.explanations = [Explanation(update) for update in worked]

    def _terms(self) -> list[Term]:
        return [
            term
            for explanation in self.explanations
            for phase in self.worked.phases
            for term in explanation.of_phase(phase)
        ]

    def kind(self, term: Term) -> TermKind:
        return term.kind

    def operand(self, term: Term) -> Operand:
        return self.explanations[term.update].number(term)

    def calculation(self, term: Term) -> Calculation:
        return self.explanations[term.update].step(term)

    # Names

    def row(self, term: Term) -> int | None:
        """The row of the table that a term belongs to, if any."""
        explanation = self.explanations[term.update]
        return int(explanation.update.rows[term.at]) if explanation.terms.has_rows(term.key) else None

    def place(self, term: Term) -> str:
        if (row := self.row(term)) is not None:
            return row_place(row, len(self.now.table))
        return f"update {term.update + 1}" if len(self.explanations) > 1 else ""

    def knows(self, name: str) -> bool:
        return spelled_with_place(self._split(name)[0]) in self._symbols

    def named(self, line: AnswerLine) -> list[Term]:
        name, place = self._split(line.name)
        symbol = self._symbol(name)
        terms = self._terms_of[symbol]
        last = terms[max(terms)]
        word = "update" if self.row(last) is None else "row"
        place = place or (line.row if word == "row" else line.update)
        if not place and len(terms) > 1 and last.kind != "after":
            raise InputError(f"each {word} has its own {symbol}; write {symbol}[{word} 1], and so on")
        if not place:
            return [last]  # a new weight is the one that the epoch ends with
        rows = self._rows_labelled.get(place, []) if word == "row" else []
        if len(rows) > 1:
            raise InputError(f"several rows are {place}; write {symbol}[row {rows[0] + 1}], and so on")
        count = place.removeprefix(f"{word} ")
        index = rows[0] if rows else int(count) - 1 if count.isdecimal() else -1
        if index not in terms:
            raise InputError(f"{symbol} has no [{place}]; its {word}s run from 1 to {len(terms)}")
        return [terms[index]]

    def _split(self, name: str) -> tuple[str, str]:
        """A typed name's symbol, and its row or update. The 2 of `h1[2]` is a step where h1 has steps."""
        name = self.now.table.by_number(name)
        return (name, "") if spelled_with_place(name) in self._symbols else split_place(name)

    def _symbol(self, name: str) -> str:
        """The symbol that a typed one stands for."""
        spelling = spelled_with_place(name)
        symbols = [name] if name in self._terms_of else self._symbols.get(spelling, [])
        if len(symbols) > 1:
            raise InputError(f"{quoted(name)} could be {' or '.join(symbols[:2])}; write it just so")
        if symbols:
            return symbols[0]
        for other, (example, *_) in self._symbols.items():
            if other.startswith(spelling.partition("[")[0] + "["):
                raise InputError(f"{quoted(name)} needs one of its steps or places, as in {example}")
        first = {term.kind: term for term in reversed(self.asked)}
        examples = ", ".join(self.symbol(first[kind]).text for kind in ASKED if kind in first)
        raise InputError(f"nothing here is called {quoted(name)}; the names are like {examples}")

    @cached_property
    def _terms_of(self) -> dict[str, dict[int, Term]]:
        """Each symbol's terms, by row or else by update."""
        terms: dict[str, dict[int, Term]] = defaultdict(dict)
        symbol_of = cache(lambda term: self.symbol(term).text)
        for term in self.terms:
            if (row := self.row(term)) is not None:
                terms[symbol_of(term._replace(update=0, at=0))][row] = term
            elif term.kind in ASKED:
                terms[symbol_of(term._replace(update=0))][term.update] = term
        return terms

    @cached_property
    def _symbols(self) -> dict[str, list[str]]:
        """By their plain spelling, which several may share."""
        return grouped(self._terms_of, spelled_with_place)

    @cached_property
    def _rows_labelled(self) -> dict[str, list[int]]:
        return grouped(range(len(self.now.table)), self.now.table.label)

    # What part a term plays

    def link(self, term: Term) -> Link | None:
        if term.kind != "delta":
            return None
        explanation = self.explanations[term.update]
        layer = explanation.graph.layers[term.layer]
        if layer.Y is layer.Z:
            return None
        Z = self.operand(term._replace(kind="Z"))
        dY = explanation.graph.gradients.get(layer.Y)
        if dY is None or layer.f.is_linear:
            return Link(layer.f, self.formula(term), Z, self.output(term), is_cancelled=dY is None)
        return Link(layer.f, tidied(explanation.worked().entry(dY, *term.entry)), Z, self.output(term))

    def layer(self, term: Term) -> Hashable:
        return term.layer

    def needs_all_digits(self, term: Term | None) -> bool:
        """Adam and RMSprop divide by what they remember, which would round to 0."""
        is_optimizers = term is not None and term.kind in ("penalised", "memory", "second memory")
        return is_optimizers and self.now.setup.optimizer.adaptive

    def untouched(self, term: Term) -> float | None:
        """No δ, no gradient, or the old weight."""
        if term.kind == "after":
            return self.explanations[0].weight(term.layer, term.unit, term.at).value
        return super().untouched(term)

    def output(self, delta: Term) -> Operand:
        """The output of the unit that a δ belongs to."""
        has_activation = ("Y", delta.layer) in self.worked.terms.quantities
        return self.operand(delta._replace(kind="Y" if has_activation else "Z"))

    def updated(self, weight: Operand, gradient: Term) -> Operand:
        """A weight after the update, if it belongs to a later part than the gradient that it carries back."""
        parts = self.worked.terms.parts
        new = self._new_weights.get(weight.name)
        if new and parts[new.layer] > parts[gradient.layer]:
            return self.operand(new._replace(update=gradient.update))
        return weight

    @cached_property
    def _new_weights(self) -> dict[Name | None, Term]:
        return {
            weight_name(block, unit, column): Term(0, "after", layer, unit, column)
            for layer, block in enumerate(self.now.layout.blocks[1:], 1)
            for unit, column in np.ndindex(block.shape)
            if column not in block.statistics
        }
