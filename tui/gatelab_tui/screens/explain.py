"""The Explain screen: a cursor over the phases of the next epoch."""

from dataclasses import replace

from textual import on
from textual.geometry import Region

from gatelab import WorkedEpoch
from gatelab.analysis.worked.epoch import Phase
from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.keys import checking, digits, editing, files, problem, proving, running, setup, undoing
from gatelab_tui.panels.arithmetic import Arithmetic
from gatelab_tui.panels.diagram import Diagram
from gatelab_tui.panels.hidden_units import HiddenUnits
from gatelab_tui.panels.matrices import WeightGrid
from gatelab_tui.panels.panel import Framed, Plan, Select, columns, rows
from gatelab_tui.panels.phases import ParameterValues, PhaseBar, UnitValues
from gatelab_tui.state.view import View


class ExplainScreen(BaseScreen):
    TAB = "Explain"
    AUTO_FOCUS = "Diagram"
    FOOTER = ("full_stop", "comma", "greater_than_sign", "enter", "v", "d", "c")
    TAKES_TABLES = True
    KEY_GROUPS = (
        running.KEYS,
        editing.KEYS,
        checking.KEYS,
        undoing.KEYS,
        setup.LAYERED_KEYS,
        problem.KEYS,
        proving.KEYS,
        digits.KEYS,
        files.OPEN_KEYS,
        files.SAVE_KEYS,
    )
    OWN_KEYS = [
        own_key("full_stop", "phase(1)", "Next", "Go to the next phase"),
        own_key("comma", "phase(-1)", "Back", "Go to the previous phase"),
        own_key("greater_than_sign", "row(1)", "Row", "Select the next row"),
        own_key("less_than_sign", "row(-1)", "Row", "Select the previous row"),
        own_key("v", "next_view", "View", "Show each hidden unit's gate, or the phase's numbers"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._worked: WorkedEpoch | None = None

    @property
    def worked(self) -> WorkedEpoch:
        """Any step or edit starts again from the epoch's first batch, in the same phase."""
        if self._worked is None or self._worked.now is not self.lab.snapshot:
            if self._worked is not None:
                self.viewpoint.batch = 0
            self._worked = WorkedEpoch(self.lab.snapshot)
        self.viewpoint.batch = min(self.viewpoint.batch, len(self._worked) - 1)
        self.viewpoint.phase = min(self.viewpoint.phase, len(self._worked.phases) - 1)
        return self._worked

    def view(self) -> View:
        worked, view = self.worked, super().view()
        update, phase = worked[self.viewpoint.batch], worked.phases[self.viewpoint.phase]
        parameter, (layer, unit, column) = view.parameter, view.place
        wanted = len(view.now.layout.blocks) - 1 if phase.kind == "loss" else phase.layer
        if wanted not in (None, layer):
            parameter = view.now.layout.nearest(wanted or 0, unit, column)
        row = view.row if view.row in update.rows else int(update.rows[0])
        return replace(view, parameter=parameter, row=row, update=update, phase=phase)

    def facts(self) -> dict[str, object]:
        return {"phase": self.worked.phases[self.viewpoint.phase].kind}

    def panels(self) -> list[Framed]:
        self.bar = PhaseBar(self.view, lambda: self.worked.phases)
        self.by_unit, self.by_weight = UnitValues(self.view), ParameterValues(self.view)
        self.diagram, self.working = Diagram(self.view), Arithmetic(self.view)
        self.weights, self.units = WeightGrid(self.view), HiddenUnits(self.view)
        return [self.bar, self.by_unit, self.by_weight, self.weights, self.diagram, self.working, self.units]

    def plan(self, room: Region) -> Plan:
        values = (
            self.by_weight
            if self.worked.phases[self.viewpoint.phase].kind in ("gradient", "update")
            else self.by_unit
        )
        bar, room = rows(room, 1)
        if room.width >= 116 and room.height >= 30:
            top, working, units = rows(room, room.height * 9 // 17, 8)
            diagram, side = columns(top, room.width - max(46, room.width // 3))
            above, below = rows(side, side.height // 2)
            plan: Plan = {self.diagram: diagram, values: above, self.weights: below, self.units: units}
            return plan | {self.bar: bar, self.working: working}
        top, bottom = rows(room, room.height * 5 // 9)
        if self.viewpoint.view % 3 == 2:
            upper: Plan = dict(zip((self.weights, values), columns(top, min(46, top.width * 21 // 40))))
        else:
            upper = {self.diagram: top}
        return upper | {self.bar: bar, self.units if self.viewpoint.view % 3 == 1 else self.working: bottom}

    @on(Select)
    def follow_selection(self, message: Select) -> None:
        """Selecting a unit of another layer moves to that layer's phase."""
        phase, phases = self.worked.phases[self.viewpoint.phase], self.worked.phases
        if message.parameter is not None:
            layer = self.lab.snapshot.layout.place(message.parameter).block
            if phase.layer is not None or (phase.kind == "loss" and message.panel is not self.by_unit):
                self.viewpoint.phase = phases.index(
                    Phase("delta" if phase.kind == "delta" else "forward", layer)
                )

    def action_pick_phase(self, number: int) -> None:
        self.viewpoint.phase = number
        self.rearrange()

    def action_phase(self, direction: int) -> None:
        self.services.player.pause()
        worked, epoch = self.worked, self.lab.epoch
        update, phase = divmod(
            self.viewpoint.batch * len(worked.phases) + self.viewpoint.phase + direction, len(worked.phases)
        )
        if not 0 <= update < len(worked):
            if self.lab.step(direction).epoch == epoch:
                self.changed()
                return
            update = 0 if direction > 0 else len(self.worked) - 1
        self.viewpoint.phase = min(phase, len(self.worked.phases) - 1)
        self.viewpoint.batch = update
        self.rearrange()

    def action_row(self, direction: int) -> None:
        view = self.view()
        self.viewpoint.row = int(view.rows[(view.batch_row + direction) % len(view.rows)])
        self.changed()

    def action_next_view(self) -> None:
        self.viewpoint.view += 1
        self.rearrange()
