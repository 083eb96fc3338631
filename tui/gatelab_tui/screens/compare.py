"""The Compare screen: two networks in lockstep on the same rows."""

from dataclasses import replace
from functools import partial

from textual.geometry import Region

from gatelab import Race
from gatelab.analysis.verdict import Verdict, diagnosis
from gatelab_tui.screens.dense import DenseBench
from gatelab_tui.screens.page import key
from gatelab_tui.view import View
from gatelab_tui.widgets.matrices import Weights
from gatelab_tui.widgets.panel import Framed, Plan, Select, columns, rows
from gatelab_tui.widgets.race import Losses, Proof, SideHeading
from gatelab_tui.widgets.surface import Surface
from gatelab_tui.widgets.truth import TruthTable


class Compare(DenseBench):
    TAB = "Compare"
    AUTO_FOCUS = "Weights"
    FOOTER = ("space", "n", "a", "x", "P", "enter", "s")
    BINDINGS = [
        key("a", "other_gate", "AND", "Switch to AND, or back"),
        key("x", "other_side", "Side", "Edit and set up the other side"),
        key("T", "from_train", "From Train", "Race Train's present network against a single layer"),
    ]
    _before_and: dict[str, object] = {"gate": "XOR"}

    @property
    def lab(self) -> Race:
        session = self.gatelab.session
        session.race = session.race or Race.against(session.lab)
        return session.race

    def on_screen_resume(self) -> None:
        """A race that nobody has touched follows Train."""
        if not (self.lab.done or self.lab.undone or self.lab.epoch or self.gatelab.tutor.lesson):
            mine, trains = self.lab.sides[1].initial, self.gatelab.session.lab
            if mine.settings != trains.settings or mine.params.tolist() != trains.initial.params.tolist():
                self.gatelab.session.race = None

    def side_view(self, side: int) -> View:
        view = self.view()
        return (
            view if side == self.lab.active else replace(view, now=self.lab.sides[side].snapshot, parameter=0)
        )

    def status(self) -> tuple[str, str]:
        return f"{self.lab.snapshot.table.name} · editing side {'AB'[self.lab.active]}", super().status()[1]

    def verdicts(self) -> list[Verdict]:
        """Each side has only one line, so a long verdict gives up what matters least."""
        lines, room = [], self.app.size.width - 4
        for letter, side in zip("AB", self.lab.sides):
            mood, text = diagnosis(side.snapshot)
            shorter = text.replace("Converged but not solved", "Not solved")
            fitting = (option for option in (text, shorter) if len(option) <= room)
            lines.append(Verdict(mood, f"{letter} {next(fitting, shorter.partition('; try')[0] + '.')}"))
        return lines

    def panels(self) -> list[Framed]:
        self.headings = [SideHeading(lambda: self.lab, side) for side in (0, 1)]
        self.surfaces = [Surface(partial(self.side_view, side)) for side in (0, 1)]
        self.truths = [TruthTable(partial(self.side_view, side)) for side in (0, 1)]
        self.weights, self.losses = Weights(self.view), Losses(lambda: self.lab)
        self.proof = Proof(partial(self.side_view, 0))
        return [self.weights, *self.truths, *self.surfaces, *self.headings, self.losses, self.proof]

    def plan(self, room: Region) -> Plan:
        self.weights.heading = f"Weights of {'AB'[self.lab.active]}"
        roomy = room.width >= 116 and room.height >= 28
        top, bottom = rows(
            room,
            min(room.height * 9 // 20, max(12, room.height - 20))
            if roomy
            else max(8, room.height - max(9, room.height // 2)),
        )
        plan: Plan = {}
        for side, half in enumerate(columns(top, room.width // 2)):
            heading, half = rows(half, 1)
            surface, truth = columns(half, half.width - max(22, half.width * 2 // 5))
            plan |= {self.headings[side]: heading, self.surfaces[side]: surface, self.truths[side]: truth}
        left, losses = columns(bottom, room.width // 2 if roomy else min(46, room.width * 3 // 5))
        if roomy:
            left, plan[self.proof] = rows(left, max(8, left.height - 11))
        return plan | {self.weights: left, self.losses: losses}

    def on_select(self, message: Select) -> None:
        if message.panel in self.truths and self.truths.index(message.panel) != self.lab.active:
            self.action_other_side()

    def action_other_side(self) -> None:
        self.lab.active, self.parameter = 1 - self.lab.active, 0
        self.changed()

    def action_other_gate(self) -> None:
        settings, player = self.lab.settings, self.gatelab.player
        with self.changing():
            if settings.gate == "AND" and "gate" in settings.in_force:
                self.lab.configure(**self._before_and)
            else:
                self._before_and = next(
                    {name: value}
                    for name in ("data", "dataset", "gate")
                    if (value := getattr(settings, name))
                )
                self.lab.configure(gate="AND")
            if player.running:
                player.play(self.train)

    def action_from_train(self) -> None:
        self.gatelab.player.pause()
        with self.changing():
            self.gatelab.session.adopt("the new race", Race.against(self.gatelab.session.lab))
