"""The Train screen."""

from textual.geometry import Region

from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.keys import checking, editing, files, problem, proving, running, setup, undoing
from gatelab_tui.panels.diagram import Diagram
from gatelab_tui.panels.inspector import Inspector
from gatelab_tui.panels.landscape import LandscapeMap
from gatelab_tui.panels.layer_gradients import LayerGradients
from gatelab_tui.panels.loss_curve import LossCurve
from gatelab_tui.panels.matrices import ChangeGrid, DeltaGrid, GradientGrid, WeightGrid
from gatelab_tui.panels.panel import Framed, Plan, columns, rows
from gatelab_tui.panels.surface import Surface
from gatelab_tui.panels.truth_table import TruthTable


class TrainScreen(BaseScreen):
    TAB = "Train"
    AUTO_FOCUS = "WeightGrid"
    FOOTER = ("space", "n", "p", "enter", "g", "i", "s")
    TAKES_TABLES = True
    KEY_GROUPS = (
        running.KEYS,
        editing.KEYS,
        checking.KEYS,
        undoing.KEYS,
        setup.LAYERED_KEYS,
        problem.KEYS,
        proving.KEYS,
        files.OPEN_KEYS,
        files.SAVE_KEYS,
    )
    OWN_KEYS = [
        own_key("v", "next_view", "View", "Show deltas, gradients, last changes or the gradient by layer"),
        own_key("l", "landscape", "Landscape", "Show the loss landscape, or the surface"),
        own_key("m", "pin", "Pin", "Make the selected weight the landscape's upward axis"),
        own_key(
            "full_stop,comma", "app.show('Explain')", "Phases", "Go through the next epoch phase by phase"
        ),
    ]

    def panels(self) -> list[Framed]:
        self.weights = WeightGrid(self.view)
        self.deltas = DeltaGrid(self.view)
        self.gradients = GradientGrid(self.view)
        self.changes = ChangeGrid(self.view)
        self.sizes = LayerGradients(self.view)
        self.truth = TruthTable(self.view)
        self.diagram = Diagram(self.view)
        self.loss = LossCurve(self.view)
        self.surface = Surface(self.view)
        self.landscape = LandscapeMap(self.view)
        self.inspector = Inspector(self.view)
        self.views: list[DeltaGrid | GradientGrid | ChangeGrid | LayerGradients] = [
            self.deltas,
            self.gradients,
            self.changes,
            self.sizes,
        ]
        return [
            self.weights,
            *self.views,
            self.truth,
            self.diagram,
            self.loss,
            self.surface,
            self.landscape,
            self.inspector,
        ]

    @property
    def map(self) -> Framed:
        return self.landscape if self.viewpoint.landscape else self.surface

    def plan(self, room: Region) -> Plan:
        now = self.lab.snapshot
        weights_height, truth_height = len(now.layout.units) + len(now.layout.blocks) + 2, len(now.table) + 3
        if room.width >= 116 and room.height >= 28:
            return self._roomy(room, max(weights_height, truth_height))
        second, following = (self.views[(self.viewpoint.view + n) % len(self.views)] for n in (0, 1))
        second.tip = f"v: {following.short_name}"
        left, right = columns(room, room.width * 3 // 5)
        # The weights come first: a short screen takes its lines from the panels below them.
        weights_height = min(weights_height, max((room.height - 1) // 2, min(9, room.height - 6)))
        below, wanted = room.height - weights_height, max(weights_height, 6 * (second is self.sizes))
        loss_height = below - wanted if below - wanted >= 4 else 2 if below >= 10 else 1
        plan: Plan = dict(
            zip((self.weights, second, self.loss), rows(left, weights_height, below - loss_height))
        )
        return plan | dict(
            zip(
                (self.truth, self.map),
                rows(right, min(truth_height, max(7, room.height * 2 // 5), room.height - 3)),
            )
        )

    def _roomy(self, room: Region, wanted: int) -> Plan:
        height = min(max(wanted, 9), room.height * 3 // 10)
        upper, lower, plots = rows(room, height, max(height, 10))
        for panel in self.views:
            panel.tip = ""
        corner: list[Framed] = [self.inspector, self.sizes]
        if room.width < 170:
            corner = [corner[self.viewpoint.view % 2]]
            corner[0].tip = "v: selected" if self.viewpoint.view % 2 else "v: by layer"
        else:
            self.inspector.tip = ""
        width = min(room.width * 23 // 60, (room.width - 30 * len(corner) + 2) // 2)
        plan: Plan = dict(zip((self.weights, self.gradients, self.truth), columns(upper, width, width)))
        plan |= zip(
            (self.deltas, self.changes, *corner), columns(lower, width, width, *[30] * (len(corner) - 1))
        )
        return plan | dict(zip((self.diagram, self.loss, self.map), columns(plots, *[room.width // 3] * 2)))

    def action_next_view(self) -> None:
        self.viewpoint.view += 1
        self.rearrange()

    def action_landscape(self) -> None:
        self.viewpoint.landscape = not self.viewpoint.landscape
        self.rearrange()

    def action_pin(self) -> None:
        view = self.view()
        self.viewpoint.pinned = view.parameter
        self.viewpoint.landscape = True
        self.notice = (
            f"Pinned {view.now.layout.name(view.parameter)}. Select another weight for the axis across."
        )
        self.rearrange()
