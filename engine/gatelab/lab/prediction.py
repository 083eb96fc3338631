"""A network's answers for new rows, which are given and answered in the file's own units and words."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.sheet import Sheet
from gatelab.data.table import Table
from gatelab.data.targets import UNDECIDED, Classes, Kind, Quantity, TwoValued
from gatelab.graph.arrays import Array
from gatelab.lab.settings import DEFAULTS, Settings, blaming
from gatelab.lab.setup import MOST_IN_ONE_PASS
from gatelab.lab.setup.builder import build
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import beginning
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.trace import LayerTrace, Trace
from gatelab.text.errors import InputError, prefixed
from gatelab.train.scoring import Scoring

_MOST_UNNAMED = 100  # inputs that are tried, for a weights file with no `columns`


@dataclass(frozen=True, eq=False)
class Prediction:
    """A network's outputs for some new rows."""

    table: Table  # that the network was made for
    rows: Sheet
    trace: Trace  # the forward pass, in the scaled values that the network works with

    @cached_property
    def Y(self) -> Array:
        """(units, rows), as the network gives them."""
        trace = self.trace
        is_large = len(self.rows) * trace.network.row_size > MOST_IN_ONE_PASS
        return Scoring(trace.network, trace.batch)(trace.params).Y if is_large else trace.output.Y

    @cached_property
    def outputs(self) -> Array:
        """[row][output], in the file's own units."""
        return self.table.encoding.outputs_in_units(self.Y.T)

    @property
    def output_names(self) -> tuple[str, ...]:
        """One output for two named classes is the chance of the second."""
        names = self.table.class_names
        if isinstance(self.table.kind, Classes):
            return tuple(f"P({name})" for name in names)
        return (f"P({names[1]})",) if self.table.encoding.targets[0].words else self.table.target_names

    @cached_property
    def classes(self) -> list[str | None] | None:
        """Each row's class, or None for a tie. There is no list unless each row has one class."""
        if not (names := self.table.class_names):
            return None
        picks = self.table.predicted(self.Y).tolist()
        return [None if pick == UNDECIDED else names[pick] for pick in picks]

    @property
    def layers(self) -> Sequence[LayerTrace]:
        return self.trace.layers

    @property
    def output(self) -> LayerTrace:
        return self.trace.output


def predict(now: Snapshot, rows: Any) -> Prediction:
    """`rows` is a file, a list of rows or named columns. With names, the columns may come in any order."""
    from gatelab.data.readers import as_sheet
    from gatelab.data.selection import matching

    if now.table.tokens:
        raise InputError("this network reads text, and not a table's rows")
    encoding = now.table.encoding
    codes = encoding.inputs + encoding.targets
    words = {word for code in codes for word in code.words} - {code.name for code in codes}
    sheet = as_sheet(rows, words)
    with prefixed(f"{sheet.name}: "):
        return _forward(now, sheet, matching(sheet, encoding, with_targets=False).inputs, strict=True)


def predict_test(now: Snapshot) -> Prediction | None:
    """The answers for a test file that has no targets, as a competition's has none."""
    if now.setup.test or not isinstance(now.settings.test, Sheet):
        return None
    from gatelab.data.problem import test_rows

    rows, selection, _ = test_rows(now.settings.test, now.table.encoding, now.settings.missing)
    return _forward(now, rows, selection.inputs, strict=False)


def _forward(now: Snapshot, sheet: Sheet, places: list[int], strict: bool) -> Prediction:
    from gatelab.data.encoder import file_inputs

    encoding = now.table.encoding
    inputs = encoding.scaled_inputs(file_inputs(sheet, places, encoding, strict))
    return Prediction(now.table, sheet, now.trace_of(inputs))


def trained(weights: Any, **settings: Any) -> Snapshot:
    """The network in a weights file, to predict with. Its rows are blank, and two, as batch norm needs."""
    from gatelab.lab.weights.reader import as_weights

    with blaming("weights"):
        weights = as_weights(weights)
        if weights.characters:
            raise InputError(f"{weights.name} was trained on a corpus, so `gatelab sample` runs it")
        if "embed(" in (weights.network or ""):
            raise InputError(f"{weights.name} reads text, and not a table's rows")
        if not weights.encoding and any("Whh" in layer for layer in weights.layers):
            raise InputError(f"{weights.name} is a recurrent network, which `gatelab rnn explain` runs")
    given = DEFAULTS.changed(weights=weights, **settings)
    if weights.encoding:
        return _on_blank_rows(given, weights.encoding)
    # After features, or `join(x, x*x)`, the first layer has more sources than the rows have inputs.
    sources = weights.shapes[0][1]
    for inputs in range(1, min(sources, _MOST_UNNAMED)) if given.network or given.features else ():
        with suppress(InputError):
            return _on_blank_rows(given, _plain_encoding(given, inputs))
    return _on_blank_rows(given, _plain_encoding(given, sources))


def _on_blank_rows(given: Settings, encoding: Encoding) -> Snapshot:
    inputs = encoding.input_names
    targets = encoding.target_names
    blank = np.full((2, len(targets)), encoding.kind.low if isinstance(encoding.kind, TwoValued) else 0.0)
    table = Table(
        "its columns", inputs, targets, np.zeros((2, len(inputs))), blank, "", encoding.kind, encoding
    )
    setup = build(given.changed(data=table))
    return Snapshot(*beginning(setup, setup.start(0), setup.rates()))


def _plain_encoding(settings: Settings, inputs: int) -> Encoding:
    """Columns x1, x2, … for a weights file that names none. Classes are numbered from 0."""
    assert settings.weights
    outputs = settings.weights.shapes[-1][0]
    output = ACTIVATIONS[settings.output_activation or "sigmoid"]
    kind: Kind = TwoValued() if output.span == (0, 1) else Quantity()
    if output.competes and outputs > 1:
        kind = Classes(tuple(map(str, range(outputs))))
    names = ["y"] if outputs == 1 else [f"y{k + 1}" for k in range(outputs)]
    return Encoding(tuple(Code(f"x{k + 1}") for k in range(inputs)), tuple(map(Code, names)), kind)
