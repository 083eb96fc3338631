"""Train, which shows one network, and Compare, which races two in lockstep on the same rows."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from gatelab import Experiment, Race
from gatelab.analysis.through_time.sentences import gradient_verdict
from gatelab.experiments.sweeps.pictures import brief_name
from gatelab_tui import labels
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import running
from gatelab_tui.panels.bars import VerdictLine
from gatelab_tui.panels.through_time.steps import TimeView
from gatelab_tui.screens.viewing import ViewingScreen
from gatelab_tui.screens.views import RACE_VIEWS, VIEWS, has_cell, has_corpus


class TrainScreen(ViewingScreen):
    TAB = "Train"
    VIEWS = VIEWS
    FOOTER: ClassVar[Sequence[Key]] = (
        *(Key.RUN, Key.NEXT, Key.SMALL_STEP, Key.EDIT, Key.RACE, Key.PROBLEM),
        *(Key.SETUP, Key.PREVIOUS, Key.VIEWS, Key.WHY, Key.MOVE_LINE, Key.BREAK),
    )

    @property
    def lab(self) -> Experiment:
        return self.services.session.experiment(self.ROWS)

    def footer(self) -> dict[Key, str]:
        keys = super().footer()
        now = self.lab.snapshot
        if self.ROWS == "table":
            keys[Key.SMALL_STEP] = "Explain"
            keys[Key.PROBLEM] = "Gate" if "gate" in now.settings.in_force else "Data"
            keys[Key.RACE] = "Race" if now.model.has_places else "One layer"
        if has_corpus(now):
            keys = {Key.RUN: keys[Key.RUN], Key.TEMPERATURE: Key.TEMPERATURE.word} | keys
        return keys

    def verdicts(self) -> list[VerdictLine]:
        """For a cell, the verdict on its gradient comes first, and the run's only once it has stopped."""
        now = self.lab.snapshot
        if not has_cell(now):
            return super().verdicts()
        chain = TimeView.of(self.view()).chain
        is_stable = chain.trend.kind == "stable"
        lines = [VerdictLine("good" if is_stable else "bad", gradient_verdict(chain), kind="result")]
        if now.stop and (now.epoch or (now.divergence and now.divergence.epoch)):
            lines += super().verdicts()
        elif now.settings.has_gates and not now.settings.sequence:
            lines.append(VerdictLine("open", f"Trains with {labels.recipe(now.settings)}; s changes that."))
        return lines

    async def explain(self) -> None:
        await self.services.action_show("Explain")

    def pin(self) -> str:
        view = self.view()
        self.viewpoint.pinned = view.parameter
        self.choose("landscape")
        return f"Pinned {labels.weight(view.now, view.parameter)}. Select another weight for the axis across."

    ACTIONS = (
        Action(Key.SMALL_STEP, "Explain backprop, one phase at a time", explain, only_for="table"),
        *ViewingScreen.ACTIONS,
        Action(Key.NEXT, "Train for one epoch", partial(running.step, says_why=True), "step", "table"),
        Action(None, "Pin the selected weight as the landscape's upward axis", pin),
    )


class RnnScreen(TrainScreen):
    """The same screen, for the session's experiment on sequences."""

    TAB = "RNN"
    ROWS = "sequences"
    FOOTER = (
        *(Key.RUN, Key.SMALL_STEP_BACK, Key.EDIT, Key.PROBLEM, Key.SETUP, Key.RACE),
        *(Key.VIEWS, Key.NEXT_ROW),
    )
    TAKES_TABLES = False


class CompareScreen(ViewingScreen):
    TAB = "Compare"
    VIEWS = RACE_VIEWS
    FOOTER = (
        *(Key.RUN, Key.NEXT, Key.OTHER_SIDE, Key.PROBLEM, Key.VIEWS, Key.WHY),
        *(Key.EDIT, Key.SETUP, Key.ZOOM),
    )

    @property
    def lab(self) -> Race:
        return self.services.session.race_on(self.ROWS)

    def on_screen_resume(self) -> None:
        """A race on a table that nobody has asked for or touched follows Train."""
        session = self.services.session
        touched = self.lab.done or self.lab.undone or self.lab.epoch
        if self.lab is session.race and not (touched or session.race_is_chosen or self.services.tutor.lesson):
            mine = self.lab.sides[1].initial
            trains = session.lab
            if mine.settings != trains.settings or mine.params.tolist() != trains.initial.params.tolist():
                session.race = None

    def status(self) -> tuple[str, str]:
        """Where a panel names the sides, the status says only what they share."""
        a, b = self.lab.snapshots
        about = f"{brief_name(a.table)} · A: {a.model} · B: {b.model}"
        if self.shows_scores:
            different = [name for name in a.settings.names if a.settings.text(name) != b.settings.text(name)]
            about = " · ".join(filter(None, [labels.rows_name(a), labels.recipe(a.settings, different)]))
        return about, super().status()[1]

    def verdicts(self) -> list[VerdictLine]:
        return [VerdictLine.of(now, f"{letter} ") for letter, now in zip("AB", self.lab.snapshots)]

    def other_side(self) -> None:
        self.lab.active = 1 - self.lab.active
        self.viewpoint.parameter = 0

    ACTIONS = (*ViewingScreen.ACTIONS, Action(Key.OTHER_SIDE, "Edit and set up the other side", other_side))


class RnnCompareScreen(CompareScreen):
    """The same screen, for the session's race on sequences."""

    TAB = "Compare RNNs"
    UNDER_TAB = "Compare"
    ROWS = "sequences"
    TAKES_TABLES = False
