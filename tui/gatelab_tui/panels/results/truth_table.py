"""The table's rows with their targets and outputs, and the proof of whether one line can separate them."""

import re

import numpy as np
from rich.style import Style

from gatelab import Snapshot, proof
from gatelab.analysis.proof import cycle_lines
from gatelab.analysis.unit_gates import role
from gatelab.data.table import Table
from gatelab.data.targets import UNDECIDED, Classes
from gatelab.graph.arrays import Array, Indices
from gatelab.text.numerals import Notation
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, bar, nearest, shortened, span, wrapped
from gatelab_tui.drawing.columns import LONGEST_NAME, TextColumn, tabulated, total_width, words
from gatelab_tui.drawing.palette import BAD, BOLD, GOOD, PLAIN
from gatelab_tui.panels.panel import CursorPanel, ScrollingText
from gatelab_tui.panels.results.scores import score_line

_WRITTEN_WHOLE = 1e6  # smaller numbers need no factor, however few digits are asked for
_MOST_COLUMNS = 48  # more than any terminal shows


def given(name: str, values: Array, digits: int, style: Style = PLAIN) -> TextColumn:
    """A column of inputs or targets. Whole numbers are written whole, and a don't-care is a dash."""
    known = values[~np.isnan(values)]
    if (known == known.round()).all() and (np.abs(known) < _WRITTEN_WHOLE).all():
        return words(name, ["-" if np.isnan(v) else str(int(v)).replace("-", "−") for v in values], style)
    write = Notation.of(values, max(digits - 1, 1), signed=False)
    return words(name, ["-" if np.isnan(v) else write(v) for v in values], style, write.factor)


def output_columns(now: Snapshot, rows: Indices, output: int, digits: int, name: str) -> list[TextColumn]:
    """One output in the file's units, or the class that all of them pick and its output."""
    table = now.table
    if isinstance(table.kind, Classes):
        names = shortened(table.class_names, LONGEST_NAME)
        picked = table.predicted(now.Y[:, rows])
        classes = words(name, ["a tie" if k == UNDECIDED else names[k] for k in picked])
        values = now.Y[:, rows].max(axis=0)
        write = Notation.of(values, digits, scale=1, signed=False)
        return [classes, words("", list(map(write, values)), PLAIN, write.factor)]
    values = table.encoding.targets[output].unscaled(now.Y[output, rows])
    return [_in_the_files_units(name, table, output, values, digits)]


def _in_the_files_units(
    name: str, table: Table, output: int, values: Array, digits: int, style: Style = PLAIN
) -> TextColumn:
    """A column in the notation of the targets' range, so that a target and its output can be compared."""
    code = table.encoding.targets[output]
    scale = float(np.abs(code.unscaled(np.array(table.span))).max())
    if scale < _WRITTEN_WHOLE:
        digits = max(digits, len(f"{scale:.0f}"))
    write = Notation.of(values, digits, scale, signed=False)
    return words(name, list(map(write, values)), style, write.factor)


def target_column(now: Snapshot, rows: Indices, output: int, digits: int, name: str) -> TextColumn:
    table = now.table
    if table.class_names and (isinstance(table.kind, Classes) or table.encoding.targets[0].words):
        names = shortened(table.class_names, LONGEST_NAME)
        return words(name, ["-" if k == UNDECIDED else names[k] for k in table.true_classes[rows]], BOLD)
    targets = table.file_targets[rows, output]
    if table.classes or np.isnan(targets).any():
        return given(name, targets, digits, BOLD)
    return _in_the_files_units(name, table, output, targets, digits, BOLD)


def mark_columns(now: Snapshot, rows: Indices) -> list[TextColumn]:
    if now.right is None:
        return []
    tied = now.table.tied(now.Y)
    marks = ["=" if tied[row] else "✓" if now.right[row] else "✗" for row in rows]
    return [TextColumn("", marks, [GOOD if mark == "✓" else BAD for mark in marks])]


class Rows(CursorPanel):
    """A line for each row of the table, under any scores and the headings."""

    _top = 1  # lines above the rows
    _rows: Indices = np.empty(0, np.int64)  # those in sight

    def order(self) -> Indices:
        return np.arange(len(self.view.now.table))

    def scores(self) -> list[Line]:
        raise NotImplementedError

    def table(self, width: int) -> tuple[str, list[TextColumn]]:
        """A title, and the columns for the rows in sight."""
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Line]:
        order = self.order()
        scores = self.scores()
        self._top = len(scores) + 1
        follows = self.has_focus or not self.view.now.table.is_cloud  # or else the worst rows stay in sight
        at = int((order == self.view.row).argmax()) if follows else 0
        shown = self.follow_down(at, height - self._top, len(order))
        self._rows = order[shown.start : shown.stop]
        title, columns = self.table(width)
        self.entitle(title)
        return [*scores, *tabulated(columns, at - shown.start if self.has_focus else None)]

    def action_move(self, dx: int, dy: int) -> None:
        order = self.order()
        at = int((order == self.view.row).argmax()) + dy
        self.select(row=int(order[nearest(at, len(order))]))

    def point(self, x: int, y: int, twice: bool) -> None:
        if 0 <= y - self._top < len(self._rows):
            self.select(row=int(self._rows[y - self._top]))


class RaceOutputs(Rows):
    LEGEND = {"✓ ✗ =": "the row is right, wrong, or too close to call"}

    def scores(self) -> list[Line]:
        sides = zip("AB", self.view.sides)
        return [[span(f"{letter}  ", BOLD), *score_line(now)] for letter, now in sides if now.table.is_cloud]

    def table(self, width: int) -> tuple[str, list[TextColumn]]:
        view = self.view
        rows = self._rows
        columns = [
            words("row", [labels.row(view.now.table, row) for row in rows]),
            target_column(view.now, rows, view.output, view.digits, "target"),
        ]
        for letter, now in zip("AB", view.sides):
            outputs = output_columns(now, rows, view.output, view.digits, letter)
            columns += [words("", [" "] * len(rows)), outputs[0], *mark_columns(now, rows)]
        return "Outputs", columns


class TruthTable(Rows):
    """Each row's target and output, and the selected unit's part in it. A cloud's worst rows come first."""

    name_in_help = "Table"
    LEGEND = {
        "δ": "∂C/∂Z: how fast the loss rises with the unit's sum Z",
        "×10⁻³ ≈0": "multiply the column by this; too small to show",
    }
    _back = 0  # columns scrolled from the right, where the outputs are

    def legend(self) -> dict[str, str]:
        if self.view.now.table.classes:
            return {"✓ ✗ = ▄": "right, wrong, too close to call; the output as a bar"} | self.LEGEND
        return {"R²": "1 is a perfect fit, and 0 no better than the mean"} | self.LEGEND

    def scores(self) -> list[Line]:
        now = self.view.now
        return [score_line(now)] if now.table.is_cloud or not now.table.classes else []

    def table(self, width: int) -> tuple[str, list[TextColumn]]:
        table = self.view.now.table
        columns, self.across, self._columns_in_all = self._visible(width + 1)
        title = "Worst rows" if table.is_cloud else "Truth table" if table.is_logic else "Rows"
        if gate := self._gate():
            title = f"{title} · {gate}" if len(title + gate) + 6 <= width else gate
        return title, columns

    def order(self) -> Indices:
        now = self.view.now
        return now.table.worst_first(now.Y) if now.table.is_cloud else np.arange(len(now.table))

    def _gate(self) -> str:
        now = self.view.now
        layer, unit = self.view.place[:2]
        is_binary = now.table.classes and not isinstance(now.table.kind, Classes)
        gate = role(now, layer, unit) if is_binary else None
        return f"{now.layout.blocks[layer].units[unit]} {gate}" if gate else ""

    def _visible(self, width: int) -> tuple[list[TextColumn], range, int]:
        """The columns that fit, their places among all of them, and how many there are in all."""
        table = self.view.now.table
        results = self._results()
        unit = self._selected_unit()
        inputs = self._inputs(range(min(len(table.input_names), _MOST_COLUMNS)))
        is_too_wide = total_width(inputs + results + unit[:1]) > width
        if is_too_wide and table.is_logic and len(table.input_names) <= 16:
            bits = ["".join(cells) for cells in zip(*(column.cells for column in inputs))]
            inputs = [words("inputs", bits)]
        if total_width(inputs + results) <= width:
            others = self._layer_mates()
            if others and total_width(inputs + results + others + unit[1:]) <= width:
                unit = others + unit[1:]
            while total_width(inputs + results + unit) > width:
                unit.pop()
            bars = self._bars(width - total_width(inputs + results + unit) - 2)
            return inputs + results + bars + unit, range(1), 1

        input_count = 1 if len(inputs) == 1 else len(table.input_names)
        count = input_count + len(results)
        from_left = int((np.cumsum([column.width for column in inputs + results]) <= width).sum())
        self._back = max(0, min(self._back, count - max(from_left, 1)))
        stop = count - self._back
        if input_count > 1:
            inputs = self._inputs(range(input_count)[:stop][-_MOST_COLUMNS:])
        shown = inputs + results[: max(0, stop - input_count)]
        while len(shown) > 1 and total_width(shown) > width:
            shown.pop(0)
        return shown, range(stop - len(shown), stop), count

    def _inputs(self, places: range) -> list[TextColumn]:
        table = self.view.now.table
        return [
            given(table.input_names[k], table.file_inputs[self._rows, k], self.view.digits) for k in places
        ]

    def _results(self) -> list[TextColumn]:
        now = self.view.now
        pairs = [("target", "output")]
        if len(now.table.target_names) > 1 and not isinstance(now.table.kind, Classes):
            pairs = [(name, "output") for name in now.table.target_names]
        columns = []
        for k, (target, output) in enumerate(pairs):
            columns.append(target_column(now, self._rows, k, self.view.digits, target))
            columns += output_columns(now, self._rows, k, self.view.digits, output)
        return columns + mark_columns(now, self._rows)

    def _selected_unit(self) -> list[TextColumn]:
        """Columns for the selected unit: its output, unless that is the network's own, and its δ."""
        view = self.view
        layer, unit = view.place[:2]
        name = labels.units(view.now, layer)[unit]
        trace, at = view.now.trace_at(self._rows)
        columns = [self._sized(f"δ({name})", trace.layers[layer].delta[unit, at], scale=0, signed=True)]
        if layer < len(view.now.layout.blocks) - 1:
            columns.insert(0, self._sized(name, self._outputs(layer)[unit], scale=1, signed=False))
        return columns

    def _layer_mates(self) -> list[TextColumn]:
        """The outputs of all of a small hidden layer's units, which together are each row's code."""
        now = self.view.now
        layer = self.view.place.block
        names = now.layout.blocks[layer].units
        if layer == len(now.layout.blocks) - 1 or len(names) > 8:
            return []
        outputs = self._outputs(layer)
        return [self._sized(name, Y, scale=1, signed=False) for name, Y in zip(names, outputs)]

    def _outputs(self, layer: int) -> Array:
        trace, at = self.view.now.trace_at(self._rows, scoring=True)
        return trace.layers[layer].Y[:, at]

    def _sized(self, name: str, values: Array, scale: float, signed: bool) -> TextColumn:
        write = Notation.of(values, self.view.digits, scale, signed)
        cells = [" " * (not signed) + write(value) + " " for value in values]
        styles = [self.palette.signed(value, write.largest / 2, np.inf) for value in values]
        return TextColumn(name, cells, styles, write.factor or " ")

    def _bars(self, width: int) -> list[TextColumn]:
        table = self.view.now.table
        low, high = table.span
        if width < 4 or len(table.target_names) > 1 or not low < high:
            return []
        outputs = self.view.now.Y[0, self._rows].tolist()
        cells = [bar((output - low) / (high - low), min(width, 30)) for output in outputs]
        return [TextColumn("", cells, [self.palette.faint(output > table.midpoint) for output in outputs])]

    def action_move(self, dx: int, dy: int) -> None:
        self._back -= dx
        super().action_move(dx, dy)

    def on_focus(self) -> None:
        if self.view.now.table.is_cloud:
            self.select(row=int(self.order()[0]))


_GLUE = "\ue000"  # stands in for a space at which a line must not break
_UNBROKEN = re.compile(r"(?<=gives ).{,20} [<>] 0| [<>] 0")  # a short inequality, or the end of any


class Proof(ScrollingText):
    LEGEND = {"green": "a line that separates, or joins rows that forbid one"}

    def content(self, width: int) -> tuple[str, list[Line]]:
        now = self.view.now
        argument = list(proof(now.setup))
        lines = []
        for number, text in enumerate([*argument, *cycle_lines(now)]):
            style = BOLD if "separable" in text.lower() or number == len(argument) - 1 else PLAIN
            glued = _UNBROKEN.sub(lambda found: found[0].replace(" ", _GLUE), text)
            for line in wrapped(glued, width):
                lines.append([span(line.replace(_GLUE, " "), style)])
        return f"Is {now.table.name} separable?", lines
