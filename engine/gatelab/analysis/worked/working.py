"""The arithmetic behind each number of an update. Every result is read from the trace."""

from collections.abc import Callable, Iterator
from functools import cached_property
from math import inf
from typing import Literal, NamedTuple

import numpy as np

from gatelab.analysis.worked import updating
from gatelab.analysis.worked.epoch import Phase, Update
from gatelab.graph.arithmetic import (
    ADD,
    FUNCTIONS,
    LN,
    NEGATE,
    ONE,
    OVER_ROWS,
    POSITIVE,
    SOFTPLUS,
    SQUARE,
    Expression,
    Name,
    Number,
    Step,
    call,
    evaluate,
)
from gatelab.graph.arrays import Array, quietly

Kind = Literal[
    "Z", "Y", "row loss", "loss", "delta", "gradient", "penalised", "memory", "second memory", "after"
]
_MEMORIES: tuple[Kind, ...] = ("memory", "second memory")
_LATEX = str.maketrans(
    {char: "\\" + char for char in "#%&_{}"}
    | {char: rf"\char{ord(char)}{{}}" for char in "\\^~$<>`|[]*"}  # these mean something to Markdown too
)


class Term(NamedTuple):
    """One number of an epoch. `at` is a row of the batch, or a column of the weights."""

    update: int
    kind: Kind
    layer: int = 0
    unit: int = 0
    at: int = 0


def _name(text: str, latex: str, *labels: str) -> Name:
    """Such as δ(h1). With no symbol, the label alone."""
    escaped = rf"\text{{{','.join(labels).translate(_LATEX)}}}"
    return Name(f"{text}({','.join(labels)})", f"{latex}_{{{escaped}}}") if text else Name(labels[0], escaped)


class Working:
    def __init__(self, update: Update, most_terms: float = inf) -> None:
        """A sum of more than `most_terms` has its tail gathered into one."""
        self.update, self._most = update, most_terms
        self.now, self.blocks, self.layers = update.now, update.now.layout.blocks, update.trace.layers
        self.last = len(self.blocks) - 1

    def terms(self, phase: Phase, layer: int, unit: int, row: int, column: int) -> list[Term]:
        """What a phase computes for one unit, or weight, on one row of the batch."""
        n = self.update.number
        return {
            "forward": [Term(n, "Z", layer, unit, row), Term(n, "Y", layer, unit, row)],
            "loss": [Term(n, "row loss", at=row), Term(n, "loss")],
            "delta": [Term(n, "delta", layer, unit, row)],
            "gradient": [Term(n, "gradient", layer, unit, column)],
            "update": [Term(n, kind, layer, unit, column) for kind in self._update_kinds(layer, column)],
        }[phase.kind]

    def all_terms(self, phase: Phase) -> Iterator[Term]:
        rows = range(len(self.update.rows))
        if phase.kind == "loss":
            yield from (Term(self.update.number, "row loss", at=row) for row in rows)
            yield Term(self.update.number, "loss")
        elif phase.layer is None:
            for layer, block in enumerate(self.blocks):
                for unit, column in np.ndindex(block.shape):
                    yield from self.terms(phase, layer, unit, 0, column)
        else:
            for row in rows:
                for unit in range(len(self.blocks[phase.layer].units)):
                    yield from self.terms(phase, phase.layer, unit, row, 0)

    def step(self, term: Term) -> Step:
        _, kind, layer, unit, at = term
        match kind:
            case "Z":
                sources = len(self.blocks[layer].sources)
                products = self._some(
                    sources, lambda j: self._weight(layer, unit, j) * self._source(layer, j, at)
                )
                expression = call(ADD, *products, self._weight(layer, unit, sources))
            case "Y":
                expression = call(FUNCTIONS[self.layers[layer].f.name], self._get("Z", layer, unit, at))
            case "row loss":
                outputs = [k for k in range(len(self.blocks[-1].units)) if self._matters(k, at)]
                expression = call(
                    ADD, *self._some(len(outputs), lambda n: self._loss(outputs[n], at)) or [Number(0)]
                )
            case "loss":
                expression = self._over_rows(
                    lambda row: self._get("row loss", at=row), lambda: self.update.losses
                )
            case "delta":
                expression = (
                    self._output_delta(unit, at)
                    if layer == self.last
                    else self._hidden_delta(layer, unit, at)
                )
            case "gradient":
                trace = self.layers[layer]
                expression = self._over_rows(
                    lambda row: self.row_gradient(layer, unit, at, row),
                    lambda: trace.delta[unit] * trace.Y_prev[at],
                )
            case _:
                expression = self._updated(term)
        return Step(self.number(term), expression)

    def number(self, term: Term) -> Number:
        _, kind, layer, unit, at = term
        block, trace = self.blocks[layer], self.layers[layer]
        match kind:
            case "Z":
                return Number(trace.Z.item(unit, at), _name("Z", "Z", block.units[unit]), term)
            case "Y":
                return Number(trace.Y.item(unit, at), _name("", "", block.units[unit]), term)
            case "row loss":
                return Number(self.update.losses.item(at), Name("C_row", r"C_{\text{row}}"), term)
            case "loss":
                return Number(self.update.loss, Name("C", "C"), term)
            case "delta":
                return Number(trace.delta.item(unit, at), _name("δ", r"\delta", block.units[unit]), term)
        text, latex = self._weight_name(layer, unit, at)
        if kind == "gradient":
            return Number(trace.dW.item(unit, at), Name(f"∂C/∂{text}", rf"\partial C/\partial {latex}"), term)
        index = block.index(unit, at)
        if kind == "penalised":
            return Number(self._penalised.item(index), Name("g", "g"), term)
        if kind in _MEMORIES:
            slot = _MEMORIES.index(kind)
            symbol = self.now.setup.optimizer.memory[slot]
            return Number(self.update.memory[slot].item(index), Name(symbol, symbol), term)
        return Number(self.update.after.item(index), Name(f"new {text}", rf"\text{{new }}{latex}"), term)

    @cached_property
    def _penalised(self) -> Array:
        with quietly():
            return self.now.setup.penalised(self.update.trace.gradient, self.update.before)

    def _update_kinds(self, layer: int, column: int) -> list[Kind]:
        settings, kinds = self.now.settings, list(_MEMORIES[: len(self.update.memory)])
        penalty = (settings.l1 or settings.l2) and column < len(self.blocks[layer].sources)
        return ["penalised", *kinds, "after"] if penalty else [*kinds, "after"]

    def row_gradient(self, layer: int, unit: int, column: int, row: int) -> Expression:
        delta = self._get("delta", layer, unit, row)
        return (
            delta if column == len(self.blocks[layer].sources) else delta * self._source(layer, column, row)
        )

    def _get(self, kind: Kind, layer: int = 0, unit: int = 0, at: int = 0) -> Number:
        return self.number(Term(self.update.number, kind, layer, unit, at))

    def _weight_name(self, layer: int, unit: int, column: int) -> Name:
        block = self.blocks[layer]
        if column == len(block.sources):
            return _name("b", "b", block.units[unit])
        return _name("w", "w", block.units[unit], block.sources[column])

    def _weight(self, layer: int, unit: int, column: int) -> Number:
        earlier = Term(self.update.number - 1, "after", layer, unit, column) if self.update.number else None
        return Number(
            self.layers[layer].W.item(unit, column), self._weight_name(layer, unit, column), earlier
        )

    def _source(self, layer: int, column: int, row: int) -> Number:
        if layer:
            return self._get("Y", layer - 1, column, row)
        return Number(self.layers[0].Y_prev.item(column, row), _name("", "", self.blocks[0].sources[column]))

    def _target(self, unit: int, row: int) -> Number:
        return Number(self.update.batch.y.item(unit, row), _name("", "", self.now.table.target_names[unit]))

    def _matters(self, unit: int, row: int) -> bool:
        return self.update.batch.matters is None or bool(self.update.batch.matters[unit, row])

    def _loss(self, unit: int, row: int) -> Expression:
        Z, Y, y = (
            self._get("Z", self.last, unit, row),
            self._get("Y", self.last, unit, row),
            self._target(unit, row),
        )
        if self.now.model.loss.name != "log":
            return call(SQUARE, Y - y) / Number(2)
        if abs(Z.value) > 10:  # Y has too few digits left to take its logarithm
            return y * call(SOFTPLUS, call(NEGATE, Z)) + (ONE - y) * call(SOFTPLUS, Z)
        return call(NEGATE, y * call(LN, Y)) - (ONE - y) * call(LN, ONE - Y)

    def _times_slope(self, factor: Expression, layer: int, unit: int, row: int) -> Expression:
        Y = self._get("Y", layer, unit, row)
        match self.layers[layer].f.name:
            case "sigmoid":
                return factor * Y * (ONE - Y)
            case "tanh":
                return factor * (ONE - call(SQUARE, Y))
            case "relu":
                return factor * call(POSITIVE, self._get("Z", layer, unit, row))
            case "step":
                return factor * Number(0, Name("Θ′", r"\Theta'"))
        return factor

    def _output_delta(self, unit: int, row: int) -> Expression:
        if not self._matters(unit, row):
            return Number(0, Name("0, since its target does not matter", "0"))
        error = self._get("Y", self.last, unit, row) - self._target(unit, row)
        return (
            self._times_slope(error, self.last, unit, row) if self.now.model.loss.name == "squared" else error
        )

    def _hidden_delta(self, layer: int, unit: int, row: int) -> Expression:
        def returned(k: int) -> Expression:
            return self._weight(layer + 1, k, unit) * self._get("delta", layer + 1, k, row)

        return self._times_slope(
            call(ADD, *self._some(len(self.blocks[layer + 1].units), returned)), layer, unit, row
        )

    def _updated(self, term: Term) -> Expression:
        number, kind, *place = term
        (layer, unit, column), settings = place, self.now.settings
        weight, index = self._weight(*place), self.blocks[layer].index(unit, column)
        if kind == "penalised":
            return updating.with_penalty(self._get("gradient", *place), weight, settings.l1, settings.l2)
        kinds = self._update_kinds(layer, column)
        g = self._get("penalised" if "penalised" in kinds else "gradient", *place)
        if kind in _MEMORIES:
            slot = _MEMORIES.index(kind)
            symbol, earlier = (
                self.now.setup.optimizer.memory[slot],
                term._replace(update=number - 1) if number else None,
            )
            old = Number(
                self.update.memory_before[slot].item(index),
                Name(f"old {symbol}", rf"\text{{old }}{symbol}"),
                earlier,
            )
            return updating.remembered(settings.optimizer, slot, old, g)
        size: Expression = Number(settings.lr, Name("η", r"\eta"))
        if (rate := self.now.rates.item(index)) != 1:
            size *= Number(rate, _name("", "", "rate"))
        memory = [self._get(kind, *place) for kind in kinds if kind in _MEMORIES]
        return weight - updating.step(
            settings.optimizer, size, g, memory, self.now.state.updates + number + 1
        )

    def _over_rows(self, term: Callable[[int], Expression], values: Callable[[], Array]) -> Expression:
        count = len(self.update.rows)
        if count == 1:
            return term(0)
        total = call(OVER_ROWS, *self._some(count, term, values))
        return total / Number(count, Name("N", "N")) if self.update.batch.mean else total

    def _some(
        self, count: int, term: Callable[[int], Expression], values: Callable[[], Array] | None = None
    ) -> list[Expression]:
        """`values` gives all the terms at once, where there may be thousands."""
        if count <= self._most:
            return [term(n) for n in range(count)]
        shown = int(self._most) - 1
        with quietly():
            tail = values()[shown:].tolist() if values else (evaluate(term(n)) for n in range(shown, count))
        rest = sum(tail)
        return [*map(term, range(shown)), Number(rest, _name("", "", f"({count - shown:,} more)"))]
