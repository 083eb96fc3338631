"""The Sweep screen: many starts of Train's set-up at once."""

import re

from textual.geometry import Region

from gatelab import Experiment, InputError, Sweep
from gatelab.data.sequences import LENGTHS, REMEDIES
from gatelab.lab.settings import ABOUT
from gatelab_tui import labels
from gatelab_tui.base_screen import BaseScreen, own_key
from gatelab_tui.dialogs.forms import Entry, Form
from gatelab_tui.keys import digits, files, running, zooming
from gatelab_tui.panels.panel import Framed, Plan, columns, rows
from gatelab_tui.panels.status_bars import VerdictLine
from gatelab_tui.panels.sweep import SolvedCurve, SweepCells, SweepRuns


class SweepScreen(BaseScreen):
    TAB = "Sweep"
    AUTO_FOCUS = "SweepCells"
    FOOTER = ("space", "enter", "s", "r", "m")
    KEY_GROUPS = (zooming.KEYS, digits.KEYS, files.OPEN_KEYS, files.SAVE_KEYS)
    OWN_KEYS = [
        own_key("space", "toggle_run", "Run", "Run the sweep, or stop it"),
        own_key("enter", "open", "Open", "Go to a cell's runs, or open a run on Train"),
        own_key("s", "settings", "Setup", "Choose what to vary, and how many starts"),
        own_key("m", "model", "Model", "Sweep the RNN over lengths, or Train's network"),
        own_key("r", "restart", "Restart", "Start again, from the present set-up"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._recurrent = False
        self._forms = {
            False: {"nnum": "2 3 4", "lr": "", "optimizer": "", "runs": "200"},
            True: {"length": " ".join(LENGTHS), "remedies": "on", "runs": "16"},
        }

    @property
    def _typed(self) -> dict[str, str]:
        return self._forms[self._recurrent]

    @property
    def sweep(self) -> Sweep:
        """The experiment's own sizes always fit, where others might pass a limit."""
        session = self.services.session
        if session.sweep is None:
            try:
                session.sweep = self._made(self._typed)
            except InputError:
                self._typed.update({name: "" for name in self._typed if name in ABOUT})
                session.sweep = self._made(self._typed)
        self._recurrent = session.sweep.cells[0].setup.settings.recurrent  # it may have come from a file
        return session.sweep

    def _made(self, typed: dict[str, str]) -> Sweep:
        session = self.services.session
        lab = (session.recurrent if self._recurrent else session.lab).fork()
        lab.configure(weights=None, **{"sequence": None} if self._recurrent else {})
        vary = {
            name: re.split(r",?\s+", text or lab.settings.text(name))
            for name, text in typed.items()
            if name in ABOUT
        }
        if len(vary.get("optimizer", ())) == 1:
            lab.configure(optimizer=vary.pop("optimizer")[0])
        return Sweep(lab, vary, typed["runs"], REMEDIES if typed.get("remedies") == "on" else None)

    def action_model(self, recurrent: bool | None = None) -> None:
        if recurrent != self._recurrent:
            self._recurrent = not self._recurrent
            self.action_restart()

    def on_screen_resume(self) -> None:
        if not self.services.player.running and not (self.sweep.finished and self._is_current()):
            self.services.session.sweep = None

    def _is_current(self) -> bool:
        """Is the sweep still about the present set-up? Opening a run changes only what it varies."""
        session = self.services.session
        swept = self.sweep.cells[0].setup.settings
        present = (session.recurrent if swept.recurrent else session.lab).settings
        own = (*self.sweep.varied, "seed", "weights", "sequence", "optimizer")
        return all(getattr(swept, name) == getattr(present, name) for name in swept.names if name not in own)

    def status(self) -> tuple[str, str]:
        setup = self.cells.cell.setup
        about = f"{setup.table.name} · {setup.model} · seeds from {setup.seed}"
        return about, f"{self.sweep.finished:,} of {self.sweep.total:,} runs"

    def verdicts(self) -> list[VerdictLine]:
        return [
            VerdictLine("open", labels.sweep_sentence(self.cells.cell) or "Press space to train every start.")
        ]

    def facts(self) -> dict[str, object]:
        return {"swept": self.sweep.finished == self.sweep.total}

    def panels(self) -> list[Framed]:
        self.cells = SweepCells(lambda: self.sweep, self.changed)
        self.runs, self.progress = (
            SweepRuns(self.cells, self.changed),
            SolvedCurve(lambda: self.sweep, self.cells),
        )
        return [self.cells, self.runs, self.progress]

    def plan(self, room: Region) -> Plan:
        cells, bottom = rows(room, min(len(self.sweep.cells) + 3, max(room.height // 2, room.height - 8)))
        return {self.cells: cells} | dict(
            zip((self.runs, self.progress), columns(bottom, min(44, room.width * 3 // 5)))
        )

    def action_toggle_run(self) -> None:
        player, sweep = self.services.player, self.sweep
        if player.running:
            player.pause()
        else:
            player.play(lambda _, seconds: not sweep.run(seconds), flat_out=True)
        self.changed()

    def action_restart(self) -> None:
        self.services.player.pause()
        self.services.session.sweep = None
        self.changed()

    def action_settings(self) -> None:
        def apply(changes: dict[str, str]) -> None:
            self.services.session.sweep = self._made(self._typed | changes)
            self._typed.update(changes)
            self.services.player.pause()
            self.action_toggle_run()

        several = "Give several with spaces between, or none to leave it be."
        entries = {
            name: Entry(ABOUT[name].label, f"{ABOUT[name].help} {several}", text, example="as it is")
            for name, text in self._typed.items()
            if name in ABOUT
        }
        if self._recurrent:
            about = "Also try each length with an orthogonal Whh and clipping at 1."
            entries["remedies"] = Entry("Remedies", about, self._typed["remedies"], ("off", "on"))
        runs = Entry("Starts", "How many random starts each combination gets.", self._typed["runs"])
        self.app.push_screen(Form("Sweep", entries | {"runs": runs}, apply))

    async def action_open(self) -> None:
        cell = self.cells.cell
        if not cell.results:
            self.changed("This cell has no finished runs yet.")
        elif not self.runs.has_focus:
            self.set_focus(self.runs)
        else:
            run = cell.results[self.runs.at]
            lab: Experiment = cell.open(run.seed)
            self.services.session.adopt("the opening of a sweep's run", lab)
            await self.services.action_show("RNN" if self._recurrent else "Train")
            shown = self.services.main_screen
            running.go_to(shown, run.epochs)
            shown.changed(f"Opened seed {run.seed}. r replays it, and u brings back what was here.")
