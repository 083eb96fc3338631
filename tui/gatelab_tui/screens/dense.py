"""A bench for the layered network, which has gates to pick and rows to separate."""

from typing import Any

from gatelab import proof
from gatelab.analysis.perceptron import cycle_lines
from gatelab.data.clouds import CLOUDS
from gatelab.lab.settings import CLOUD
from gatelab_tui.screens.bench import Bench
from gatelab_tui.screens.forms import settings_form
from gatelab_tui.screens.gates import GatePicker
from gatelab_tui.screens.page import key
from gatelab_tui.screens.text import TextDialog


class DenseBench(Bench):
    BINDINGS = [
        key("g", "gate", "Gate", "Pick a gate"),
        key("C", "cloud", "Cloud", "Pick a cloud of points: circle, moons, spiral and more"),
        key("t", "flip", "Flip", "Flip the selected row's target"),
        key("P", "prove", "Proof", "Prove whether one line can separate the rows"),
    ]
    INIT = ("init", "lim", "seed", "weights")
    SETTINGS = (
        "lr",
        "nnum",
        "maxit",
        "conv",
        "features",
        "activation",
        "output_activation",
        "loss",
        "reduction",
        "batch",
        "shuffle",
        "optimizer",
        "l1",
        "l2",
    )

    def action_gate(self) -> None:
        self.app.push_screen(GatePicker(self.lab.settings, self.configure))

    def action_cloud(self) -> None:
        def apply(changes: dict[str, Any]) -> None:
            self.configure({"dataset": settings.dataset} | changes)

        settings = self.lab.settings.but(dataset=self.lab.settings.dataset or next(iter(CLOUDS)))
        self.app.push_screen(settings_form("Points", CLOUD, settings, apply))

    def action_flip(self) -> None:
        view = self.view()
        with self.changing():
            self.lab.flip(view.row, view.output)
            self.notice = (
                f"Flipped the target of row {view.now.table.label(view.row)}; tab reaches the table."
            )

    def action_prove(self) -> None:
        now = self.lab.snapshot
        self.app.push_screen(
            TextDialog(f"Is {now.table.name} separable?", [*proof(now.setup), *cycle_lines(now)])
        )
