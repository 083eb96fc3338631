"""The RNN screen."""

from textual.geometry import Region

from gatelab import Experiment, Snapshot, Unrolled
from gatelab.analysis.through_time.sentences import gradient_verdict
from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.keys import checking, editing, files, running, setup, undoing
from gatelab_tui.panels.loss_curve import LossCurve
from gatelab_tui.panels.matrices import WeightGrid
from gatelab_tui.panels.panel import Framed, Plan, columns, rows
from gatelab_tui.panels.status_bars import VerdictLine
from gatelab_tui.panels.through_time import Chain, Profile, Shares


class RnnScreen(BaseScreen):
    TAB = "RNN"
    AUTO_FOCUS = "WeightGrid"
    FOOTER = ("comma", "enter", "l", "x", "v", "space")
    KEY_GROUPS = (
        running.KEYS,
        editing.KEYS,
        checking.KEYS,
        undoing.KEYS,
        setup.RECURRENT_KEYS,
        files.OPEN_KEYS,
        files.SAVE_KEYS,
    )
    OWN_KEYS = [
        own_key("comma", "time(-1)", "Back", "Follow the gradient one time step back"),
        own_key("full_stop", "time(1)", "Forward", "Go one time step forward"),
        own_key("greater_than_sign", "row(1)", "Row", "Look at the task's next sequence"),
        own_key("less_than_sign", "row(-1)", "Row", "Look at the task's previous sequence"),
        own_key("l", "ask('length')", "Length", "Change the length"),
        own_key("x", "ask('sequence')", "Input", "Type an input sequence of your own"),
        own_key("v", "next_view", "View", "Show the gradient's profile, each step's share or the loss"),
        own_key("w", "app.sweep_lengths", "Sweep", "Sweep over lengths, to find where learning stops"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._unrolled: tuple[Snapshot, int, Unrolled] | None = None

    @property
    def lab(self) -> Experiment:
        return self.services.session.recurrent

    def timed(self) -> tuple[Unrolled, int]:
        view = self.view()
        if self._unrolled is None or self._unrolled[:2] != (view.now, view.row):
            self._unrolled = view.now, view.row, Unrolled(view.now, view.row)
        return self._unrolled[2], max(0, self._unrolled[2].T - self.viewpoint.steps_back)

    def facts(self) -> dict[str, object]:
        return {"time": self.timed()[1]}

    def verdicts(self) -> list[VerdictLine]:
        now, (chain, _) = self.lab.snapshot, self.timed()
        gradient = VerdictLine("good" if chain.trend.kind == "stable" else "bad", gradient_verdict(chain))
        if now.divergence and (now.epoch or now.divergence.epoch):
            return [gradient, *super().verdicts()]
        return [gradient]

    def panels(self) -> list[Framed]:
        self.chain, self.weights = Chain(self.timed, self.go), WeightGrid(self.view)
        self.weights.heading = "Whh, Wxh (x) and Why (Y)"
        self.profile, self.shares, self.loss = (
            Profile(self.timed),
            Shares(self.timed, self.go),
            LossCurve(self.view),
        )
        self.views: list[Framed] = [self.profile, self.shares, self.loss]
        return [self.weights, self.chain, *self.views]

    def plan(self, room: Region) -> Plan:
        chain, room = rows(room, min(8, room.height - 4))
        if room.width >= 116 and room.height >= 22:
            upper, lower = rows(room, max(room.height // 2, room.height - 13))
            plan: Plan = dict(zip((self.profile, self.shares), columns(upper, room.width * 11 // 20)))
            wanted = max(46, 8 * self.lab.snapshot.layout.blocks[0].shape[1] + 7)
            return (
                plan
                | dict(zip((self.weights, self.loss), columns(lower, min(wanted, room.width - 33))))
                | {self.chain: chain}
            )
        shown = self.views[self.viewpoint.view % len(self.views)]
        room, strip = rows(room, room.height - (shown is not self.loss))
        weights, other = columns(room, room.width * 2 // 5)
        return {self.loss: strip, self.chain: chain, self.weights: weights, shown: other}

    def go(self, time: int) -> None:
        length = self.lab.settings.length
        self.viewpoint.steps_back = length - max(0, min(time, length))
        self.changed()

    def action_time(self, direction: int) -> None:
        self.go(max(0, self.lab.settings.length - self.viewpoint.steps_back) + direction)

    def action_row(self, direction: int) -> None:
        self.viewpoint.row = (self.view().row + direction) % len(self.lab.snapshot.table)
        self.changed(f"Sequence {self.viewpoint.row + 1} of {len(self.lab.snapshot.table)}.")

    def action_next_view(self) -> None:
        self.viewpoint.view += 1
        self.rearrange()

    def action_ask(self, name: str) -> None:
        view, about = self.view(), self.lab.settings.about(name)
        shown = view.now.settings.but(sequence=view.now.table.inputs[view.row]).text(name)
        hint = "enter sets it · an empty box goes back to the task" if name == "sequence" else about.help

        def answer(text: str) -> None:
            setup.configure(self, {name: text.strip() or None})

        self.prompt.ask(Question(f"{about.label}:", shown, hint, answer))
