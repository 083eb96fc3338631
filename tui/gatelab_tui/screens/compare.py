"""The Compare screen: two networks in lockstep on the same rows."""

from dataclasses import replace
from functools import partial

from textual import on
from textual.geometry import Region

from gatelab import Race
from gatelab.analysis.verdict import diagnosis
from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.keys import checking, editing, files, problem, proving, running, setup, undoing
from gatelab_tui.panels.matrices import WeightGrid
from gatelab_tui.panels.panel import Framed, Plan, Select, columns, rows
from gatelab_tui.panels.race import Proof, RaceLosses, SideHeading
from gatelab_tui.panels.status_bars import VerdictLine
from gatelab_tui.panels.surface import Surface
from gatelab_tui.panels.truth_table import TruthTable
from gatelab_tui.state.view import View


class CompareScreen(BaseScreen):
    TAB = "Compare"
    AUTO_FOCUS = "WeightGrid"
    FOOTER = ("space", "n", "a", "x", "P", "enter", "s")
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
        own_key("a", "other_gate", "AND", "Switch to AND, or back"),
        own_key("x", "other_side", "Side", "Edit and set up the other side"),
        own_key("T", "from_train", "From Train", "Race Train's present network against a single layer"),
    ]
    _before_and: dict[str, object] = {"gate": "XOR"}

    @property
    def lab(self) -> Race:
        session = self.services.session
        session.race = session.race or Race.against(session.lab)
        return session.race

    def on_screen_resume(self) -> None:
        """A race that nobody has touched follows Train."""
        if not (self.lab.done or self.lab.undone or self.lab.epoch or self.services.tutor.lesson):
            mine, trains = self.lab.sides[1].initial, self.services.session.lab
            if mine.settings != trains.settings or mine.params.tolist() != trains.initial.params.tolist():
                self.services.session.race = None

    def side_view(self, side: int) -> View:
        view = self.view()
        return (
            view if side == self.lab.active else replace(view, now=self.lab.sides[side].snapshot, parameter=0)
        )

    def status(self) -> tuple[str, str]:
        return f"{self.lab.snapshot.table.name} · editing side {'AB'[self.lab.active]}", super().status()[1]

    def verdicts(self) -> list[VerdictLine]:
        """Each side has only one line, so a long verdict gives up what matters least."""
        room = self.app.size.width - 4
        lines = []
        for letter, side in zip("AB", self.lab.sides):
            verdict = diagnosis(side.snapshot)
            text = verdict.text if len(verdict.text) <= room else verdict.short
            lines.append(VerdictLine(verdict.mood, f"{letter} {text}"))
        return lines

    def panels(self) -> list[Framed]:
        self.headings = [SideHeading(lambda: self.lab, side) for side in (0, 1)]
        self.surfaces = [Surface(partial(self.side_view, side)) for side in (0, 1)]
        self.truths = [TruthTable(partial(self.side_view, side)) for side in (0, 1)]
        self.weights, self.losses = WeightGrid(self.view), RaceLosses(lambda: self.lab)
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

    @on(Select)
    def follow_selection(self, message: Select) -> None:
        if message.panel in self.truths and self.truths.index(message.panel) != self.lab.active:
            self.action_other_side()

    def action_other_side(self) -> None:
        self.lab.active = 1 - self.lab.active
        self.viewpoint.parameter = 0
        self.changed()

    def action_other_gate(self) -> None:
        settings, player = self.lab.settings, self.services.player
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
                running.run(self)

    def action_from_train(self) -> None:
        self.services.player.pause()
        with self.changing():
            self.services.session.adopt("the new race", Race.against(self.services.session.lab))
