"""The RNN screen."""

from textual.geometry import Region

from gatelab import Experiment, Snapshot, Unrolled
from gatelab.analysis.through_time.sentences import gradient_verdict
from gatelab.analysis.verdict import Verdict, diagnosis
from gatelab_tui.screens.bench import Bench
from gatelab_tui.screens.page import key
from gatelab_tui.widgets.loss import Loss
from gatelab_tui.widgets.matrices import Weights
from gatelab_tui.widgets.panel import Framed, Plan, columns, rows
from gatelab_tui.widgets.prompt import Question
from gatelab_tui.widgets.rnn import Chain, Profile, Shares


class Rnn(Bench):
    TAB = "RNN"
    AUTO_FOCUS = "Weights"
    FOOTER = ("comma", "enter", "l", "x", "v", "space")
    BINDINGS = [
        key("comma", "time(-1)", "Back", "Follow the gradient one time step back"),
        key("full_stop", "time(1)", "Forward", "Go one time step forward"),
        key("greater_than_sign", "row(1)", "Row", "Look at the task's next sequence"),
        key("less_than_sign", "row(-1)", "Row", "Look at the task's previous sequence"),
        key("l", "ask('length')", "Length", "Change the length"),
        key("x", "ask('sequence')", "Input", "Type an input sequence of your own"),
        key("v", "next_view", "View", "Show the gradient's profile, each step's share or the loss"),
        key("w", "app.sweep_lengths", "Sweep", "Sweep over lengths, to find where learning stops"),
    ]
    INIT = ("whh", "radius", "seed", "weights")
    SETTINGS = (
        "lr",
        "clip",
        "task",
        "length",
        "nnum",
        "activation",
        "sequences",
        "sequence",
        "target",
        "maxit",
        "conv",
        "optimizer",
    )

    def __init__(self) -> None:
        super().__init__()
        self._back = 0  # steps from the end, where the gradient starts
        self._unrolled: tuple[Snapshot, int, Unrolled] | None = None

    @property
    def lab(self) -> Experiment:
        return self.gatelab.session.recurrent

    def timed(self) -> tuple[Unrolled, int]:
        view = self.view()
        if self._unrolled is None or self._unrolled[:2] != (view.now, view.row):
            self._unrolled = view.now, view.row, Unrolled(view.now, view.row)
        return self._unrolled[2], max(0, self._unrolled[2].T - self._back)

    def facts(self) -> dict[str, object]:
        return {"time": self.timed()[1]}

    def verdicts(self) -> list[Verdict]:
        now, (chain, _) = self.lab.snapshot, self.timed()
        gradient = Verdict("good" if chain.trend.kind == "stable" else "bad", gradient_verdict(chain))
        if now.divergence and (now.epoch or now.divergence.epoch):
            return [gradient, diagnosis(now)]
        return [gradient]

    def panels(self) -> list[Framed]:
        self.chain, self.weights = Chain(self.timed, self.go), Weights(self.view)
        self.weights.heading = "Whh, Wxh (x) and Why (Y)"
        self.profile, self.shares, self.loss = (
            Profile(self.timed),
            Shares(self.timed, self.go),
            Loss(self.view),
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
        room, strip = rows(room, room.height - (self.views[0] is not self.loss))
        weights, other = columns(room, room.width * 2 // 5)
        return {self.loss: strip, self.chain: chain, self.weights: weights, self.views[0]: other}

    def go(self, time: int) -> None:
        length = self.lab.settings.length
        self._back = length - max(0, min(time, length))
        self.changed()

    def action_time(self, direction: int) -> None:
        self.go(max(0, self.lab.settings.length - self._back) + direction)

    def action_row(self, direction: int) -> None:
        self.row = (self.view().row + direction) % len(self.lab.snapshot.table)
        self.changed(f"Sequence {self.row + 1} of {len(self.lab.snapshot.table)}.")

    def action_next_view(self) -> None:
        self.views.append(self.views.pop(0))
        self.rearrange()

    def action_ask(self, name: str) -> None:
        view, about = self.view(), self.lab.settings.about(name)
        shown = view.now.settings.but(sequence=view.now.table.inputs[view.row]).text(name)
        hint = "enter sets it · an empty box goes back to the task" if name == "sequence" else about.help

        def answer(text: str) -> None:
            self.configure({name: text.strip() or None})

        self.prompt.ask(Question(f"{about.label}:", shown, hint, answer))
