"""Where Explain is in the epoch, and all the numbers that the present phase computes."""

from collections.abc import Callable

from textual import events

from gatelab.analysis.worked.document import title
from gatelab.analysis.worked.epoch import Phase
from gatelab.graph.arrays import Array
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import CURSOR, DIM, PLAIN
from gatelab_tui.panels.cursor import window
from gatelab_tui.panels.grid import Grid, GridCell, Section
from gatelab_tui.panels.matrices import ParameterGrid
from gatelab_tui.panels.panel import Panel, Select
from gatelab_tui.state.view import View


class PhaseBar(Panel):
    def __init__(self, source: Callable[[], View], phases: Callable[[], list[Phase]]) -> None:
        super().__init__(source)
        self._phases = phases
        self._ends: dict[int, int] = {}

    def draw(self, width: int, height: int) -> list[Line]:
        view, phases = self.view, self._phases()
        assert view.phase and view.update
        count, at = view.now.setup.updates, phases.index(view.phase)
        line = [span(f"batch {view.update.number + 1}/{count} ")] if count > 1 else []
        names = [title(phase, view.now.layout) for phase in phases]
        room = width - sum(len(part.text) for part in line)
        if sum(len(name) + 3 for name in names) > room:
            names = [
                name.replace("Forward:", "→").replace(":", "").replace("output", "out") for name in names
            ]
        fits = (
            len(names) if sum(len(name) + 3 for name in names) <= room else room // (max(map(len, names)) + 3)
        )
        self._ends = {}
        for n in window(at - fits // 2, at, fits, len(names)):
            line += [
                span(f" {names[n]} ", CURSOR if n == at else PLAIN if n < at else DIM),
                span("›" * (n < len(names) - 1), DIM),
            ]
            self._ends[n] = sum(len(part.text) for part in line)
        return [line]

    async def on_click(self, event: events.Click) -> None:
        x = event.get_content_offset_capture(self).x
        if (n := next((n for n, end in self._ends.items() if x < end), None)) is not None:
            await self.screen.run_action(f"pick_phase({n})")


class UnitValues(Grid):
    """For the phases that work row by row: a line for each unit and a column for each row of the batch."""

    shows_cursor = True

    def _shown_values(self) -> tuple[str, tuple[str, ...], Array]:
        view = self.view
        assert view.phase and view.update
        if view.phase.layer is None:
            return "Each row's loss", ("C",), view.update.losses[None]
        layer, units = view.trace.layers[view.phase.layer], view.now.layout.blocks[view.phase.layer].units
        return (
            ("Activity, by row", units, layer.Y)
            if view.phase.kind == "forward"
            else ("δ, by row", units, layer.delta)
        )

    def sections(self) -> list[Section]:
        view = self.view
        self.heading, units, self._values = self._shown_values()
        return [Section(units, len(view.rows), lambda at: view.now.table.label(int(view.rows[at])))]

    def cursor(self) -> GridCell:
        return GridCell(0, min(self.view.place.unit, len(self._values) - 1), self.view.batch_row)

    def value(self, cell: GridCell) -> float:
        return self._values.item(cell.row, cell.column)

    def choose(self, cell: GridCell, edit: bool = False) -> None:
        view = self.view
        parameter = view.now.layout.nearest(view.place.block, cell.row, view.place.column)
        self.post_message(Select(self, parameter=parameter, row=int(view.rows[cell.column])))


class ParameterValues(ParameterGrid):
    """For the phases that work weight by weight."""

    shows_cursor = True

    def sections(self) -> list[Section]:
        view = self.view
        assert view.phase and view.update
        after = view.phase.kind == "update"
        self.heading = "New weights" if after else "Gradients ∂C/∂W"
        self._values: Array = view.update.after if after else view.trace.gradient
        self.sizes, self.whole_digits = ((1.0, 4.0), 2) if after else (Grid.sizes, 1)
        return super().sections()

    def values(self) -> Array:
        return self._values
