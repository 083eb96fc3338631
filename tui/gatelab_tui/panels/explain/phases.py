"""Where Explain is in the epoch, and all the numbers that the present phase computes."""

from math import prod

import numpy as np

from gatelab.analysis.worked.terms import terms_of
from gatelab.graph.arrays import Array
from gatelab.nn.builder import Value
from gatelab_tui import labels
from gatelab_tui.drawing.canvas import Line, button, length, nearest, span, window
from gatelab_tui.drawing.palette import CURSOR, DIM, KEY, PLAIN
from gatelab_tui.panels.network.listings import entry_count, node_lines, node_name, part_lines
from gatelab_tui.panels.network.matrices import Grid, GridCell, Section, WeightGrid
from gatelab_tui.panels.panel import CursorPanel, Panel


class PhaseBar(Panel):
    name_in_help = "Phases"
    LEGEND = {"→ ←": "the epoch's phases: values forward, gradients back"}

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        assert view.phase and view.update
        terms = terms_of(view.trace.graph)
        phases = terms.phases
        at = phases.index(view.phase)
        batches = view.now.setup.updates
        line = [span(f"batch {view.update.number + 1}/{batches} ")] if batches > 1 else []
        room = width - length(line)

        names = [terms.title(phase) for phase in phases]
        if _length(names) > room:
            names = [name.replace("Forward:", "→").replace("δ:", "← δ") for name in names]
        if _length(names) > room:
            names = [name.replace("output", "out") for name in names]
        windows = (window(at - count // 2, at, count, len(names)) for count in range(len(names), 0, -1))
        shown = next((part for part in windows if _length(names[part.start : part.stop]) <= room), [at])

        for n in shown:
            style = CURSOR if n == at else PLAIN if n < at else DIM
            line.append(button(f" {names[n]} ", style, f"screen.pick_phase({n})"))
            line.append(span("›" if n < len(names) - 1 else "", DIM))
        return [line]


def _length(names: list[str]) -> int:
    """The width of some phases' names, with a space on each side of each and › between them."""
    return sum(len(name) + 3 for name in names) - 1


class PhaseParts(Panel):
    """The network as a list, with the part that is being worked marked."""

    LEGEND = {"▶": "the part of the network that this phase works on"}

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        terms = terms_of(view.trace.graph)
        lit = terms.calls[terms.parts[view.term.layer]]
        lines = part_lines(view.now.model, width - 3, lit)
        lines = [[span("▶ " if n == lit else "  ", KEY), *line] for n, line in enumerate(lines, -1)]
        self.down = range(lit + 1 - height // 2, 0)  # so that it is in the middle
        shown = self.follow_down(lit + 1, height, len(lines))
        self.entitle("Network")
        return lines[shown.start : shown.stop]


class PhaseNode(CursorPanel):
    """The phase's value beside its gradient. Up and down select an entry, and left and right a weight."""

    LEGEND = {"h1[3]": "unit h1 at time or place 3"}

    @property
    def _value(self) -> tuple[Value, int]:
        """The phase's value, and the number of its selected entry."""
        view = self.view
        node, units, symbol, _ = terms_of(view.trace.graph).quantities[view.term.key]
        value = Value(node, tuple(map(view.now.table.by_class, units)), symbol)
        return value, int(np.ravel_multi_index(view.term.entry[:-1], node.shape[:-1]))

    def draw(self, width: int, height: int) -> list[Line]:
        view = self.view
        value, at = self._value
        self.follow_down(at, max(1, height - 1), entry_count(value))
        lines = node_lines(view.trace, value, view.batch_row, self.down, view.digits, self.palette)
        selected = lines[len(lines) - self.down.stop + at]
        selected[0] = span(selected[0].text, CURSOR)
        self.entitle(f"{node_name(value)}, {view.row_name}")
        return lines

    def action_move(self, dx: int, dy: int) -> None:
        view = self.view
        value, at = self._value
        place, unit = divmod(nearest(at + dy, entry_count(value)), len(value.units))
        count = len(view.reading.labels) if view.now.table.tokens else prod(value.node.shape[:-2])
        self.viewpoint.steps_back = max(count - 1 - place, 0)
        self.viewpoint.unit = unit
        if value.node.ndim == 4:
            self.viewpoint.window = divmod(place, value.node.shape[1])
        parameter = view.now.layout.nearest(view.place.block, unit, view.place.column + dx)
        parts = terms_of(view.trace.graph).parts
        is_of_phase = parts[view.term.layer] == parts[view.place.block]
        self.select(parameter=parameter if is_of_phase else None)

    def point(self, x: int, y: int, twice: bool) -> None:
        self.action_move(0, self.down.start + y - 1 - self._value[1])


class UnitValues(Grid):
    """For the phases that work row by row: a line for each unit and a column for each row of the batch."""

    LEGEND = {"a column": "one row of the table, with a number for each unit"}
    shows_cursor = True

    def sections(self) -> list[Section]:
        view = self.view
        assert view.phase and view.update
        layer = view.trace.layers[view.place.block]
        units = labels.units(view.now, view.place.block)
        if view.phase.kind == "loss":
            self.heading, units, self._values = "Each row's loss", ("C",), view.update.losses[None]
        elif view.phase.kind == "forward":
            self.heading, self._values = "Outputs, by row", layer.Y
        else:
            self.heading, self._values = "δ, by row", layer.delta
        return [Section(units, len(view.rows), lambda at: labels.row(view.now.table, int(view.rows[at])))]

    def cursor(self) -> GridCell:
        return GridCell(0, min(self.view.place.unit, len(self._values) - 1), self.view.batch_row)

    def value(self, cell: GridCell) -> float:
        return self._values.item(cell.row, cell.column)

    def choose(self, cell: GridCell, edit: bool = False) -> None:
        view = self.view
        parameter = view.now.layout.nearest(view.place.block, cell.row, view.place.column)
        self.select(parameter=parameter, row=int(view.rows[cell.column]))


class NewWeights(WeightGrid):
    heading = "New weights"

    def values(self) -> Array:
        assert self.view.update
        return self.view.update.after
