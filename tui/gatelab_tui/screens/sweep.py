"""The Sweep screen: many starts of Train's set-up at once."""

import shlex

from textual.geometry import Region

from gatelab import Experiment, InputError, Sweep
from gatelab.data.sequences import GATED_LENGTHS, LENGTHS, REMEDIES
from gatelab.experiments.session import slot_of
from gatelab.experiments.sweeps.pictures import brief_name, differing
from gatelab.lab.settings import ABOUT, SHORT_FORMS, flag
from gatelab.lab.settings.about import Rows
from gatelab.text.errors import quoted
from gatelab_tui import labels
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.dialogs.forms import Entry, Form
from gatelab_tui.key_table import Action, Key
from gatelab_tui.keys import files, looking, running
from gatelab_tui.panels.bars import VerdictLine
from gatelab_tui.panels.panel import Placement, columns, is_roomy, rows
from gatelab_tui.panels.results.sweep import SweepCells, SweepChart, SweepRuns
from gatelab_tui.panels.spaces.pictures import InputSpace

_SIZES = {"nnum": "2 3 4", "lr": "", "optimizer": "", "others": "", "runs": "200"}
_LENGTHS = {"cell": "", "length": " ".join(LENGTHS), "remedies": "on", "others": "", "runs": "16"}
_CELLS = {
    "cell": "rnn gru lstm",
    "length": " ".join(GATED_LENGTHS),
    "remedies": "off",
    "others": "",
    "runs": "8",
}
_EXAMPLE = "--l2 0 0.01 --batch 1 4"
_MOST_KEPT = 100_000  # final parameters, over all runs; a larger sweep has no pictures of its runs


def _axes(typed: dict[str, str]) -> dict[str, list[str]]:
    """The values for each setting: from its own box in the form, and after its flag under Others."""
    axes = {name: _words(text, name) for name, text in typed.items() if name in ABOUT and text}
    names = {spelling: name for name, about in ABOUT.items() for spelling in (flag(name), about.short)}
    values = None
    for word in _words(typed["others"], "others"):
        if word in names:
            values = axes.setdefault(names[word], [])
        elif values is None or word.startswith("--"):
            raise InputError(f"{quoted(word)} is not a setting's flag, as in {_EXAMPLE}", "others")
        else:
            values.append(word)
    for name, values in axes.items():
        if not values:
            raise InputError(f"{flag(name)} needs some values after it", "others")
    return axes


def _words(text: str, box: str) -> list[str]:
    """Split at spaces, except inside quotes. A comma at the end of a word is dropped."""
    try:
        return [word.removesuffix(",") for word in shlex.split(text)]
    except ValueError:
        raise InputError("a quotation mark is not closed", box) from None


class SweepScreen(BaseScreen):
    TAB = "Sweep"
    FOOTER = (Key.RUN, Key.EDIT, Key.SETUP, Key.RESTART, Key.ZOOM)

    def __init__(self) -> None:
        super().__init__()
        self._rows: Rows = "table"
        self._other_sweep: Sweep | None = None
        self._forms = {"table": dict(_SIZES), "sequences": dict(_LENGTHS)}
        self.cells = SweepCells(lambda: self.sweep)
        self.runs = SweepRuns(lambda: self.cells.cell)
        self.progress = SweepChart(lambda: (self.sweep, self.cells.cell))
        self.ending = InputSpace(lambda: self.runs.ending() or self.view())
        self.ending.can_focus = False
        self.cells.area = self.runs.area = self.panel_area  # the plan reads their cursors before placing them

    @property
    def _typed(self) -> dict[str, str]:
        return self._forms[self._rows]

    @property
    def _source(self) -> Experiment:
        return self.services.session.experiment(self._rows)

    @property
    def sweep(self) -> Sweep:
        """The session's sweep, made when first needed. If its values pass a limit, nothing is varied."""
        session = self.services.session
        if session.sweep is None:
            if self._source.settings.network:  # hidden sizes or cells would replace the written network
                self._typed.update({name: "" for name in SHORT_FORMS if name in self._typed})
            try:
                session.sweep = self._made(self._typed)
            except InputError:
                self._typed.update({name: "" for name in self._typed if name in (*ABOUT, "others")})
                session.sweep = self._made(self._typed)
        self._rows = session.sweep.cells[0].setup.settings.rows  # it may have come from a file
        return session.sweep

    def _made(self, typed: dict[str, str]) -> Sweep:
        lab = self._source.fork()
        lab.configure(**{name: None for name in ("weights", "sequence") if name in lab.settings.names})
        sweep = Sweep(lab, _axes(typed), typed["runs"], REMEDIES if typed.get("remedies") == "on" else None)
        weights = sweep.runs * sum(len(cell.rates) for cell in sweep.cells)
        if not lab.snapshot.model.places and weights <= _MOST_KEPT:
            for cell in sweep.cells:
                cell.ends = {}
        return sweep

    def turn_to(self, rows: Rows) -> None:
        """Sweep Train's network or the RNN. The other one's sweep is kept for later."""
        session = self.services.session
        if rows != self.sweep.cells[0].setup.settings.rows:
            session.sweep, self._other_sweep = self._other_sweep, session.sweep
            self._rows = rows
            self.on_screen_resume()
        if rows == "sequences" and not self.sweep.finished:
            # A gated cell is swept beside the other cells, and any other with and without remedies.
            cell = session.recurrent.snapshot.model.cell
            self._forms[rows] = dict(_CELLS if cell and cell.gated else _LENGTHS)
            session.sweep = None
        self.changed()

    def on_screen_resume(self) -> None:
        if not self.services.player.running and not (self.sweep.finished and self._is_current()):
            self.services.session.sweep = None

    def _is_current(self) -> bool:
        """Is the sweep still about the present set-up? Opening a run changes only what it varies."""
        swept = self.sweep.cells[0].setup.settings
        present = self._source.settings
        replaced = [other for name in self.sweep.varied for other in swept.about(name).replaces]
        own = (*self.sweep.varied, *replaced, "seed", "weights", "sequence", "optimizer")
        own += tuple(name for name in swept.names if swept.is_open(name) and present.is_open(name))  # picks
        return all(getattr(swept, name) == getattr(present, name) for name in swept.names if name not in own)

    def status(self) -> tuple[str, str]:
        setup = self.cells.cell.setup
        recipe = labels.recipe(setup.settings, differing(self.sweep))
        parts = [brief_name(setup.table), str(setup.model), recipe, f"seeds from {setup.seed}"]
        about = " · ".join(filter(None, parts))
        return about, f"{self.sweep.finished:,} of {self.sweep.total:,} runs"

    def verdicts(self) -> list[VerdictLine]:
        sentence = labels.sweep_sentence(self.cells.cell)
        return [VerdictLine("open", sentence or "Press space to train every start.")]

    def footer(self) -> dict[Key, str]:
        return super().footer() | {Key.EDIT: "Runs"}

    def facts(self) -> dict[str, object]:
        return {"swept": self.sweep.finished == self.sweep.total}

    def plan(self, room: Region) -> Placement:
        """The selected run's picture has a place of its own, or takes the curve's while runs are picked."""
        height = len(self.sweep.cells) + 3
        if height > room.height - 4:  # the runs do without a frame, which leaves them as many lines
            height = room.height - 2
        cells, bottom = rows(room, height)
        if bottom.height < 8:  # too low for a curve
            return {self.cells: cells, self.runs: bottom}
        runs, rest = columns(bottom, min(44, room.width * 11 // 20))
        plan: Placement = {self.cells: cells, self.runs: runs}
        if not self.runs.ending():
            return plan | {self.progress: rest}
        self.ending.prefix = f"Seed {self.cells.cell.results[self.runs.at].seed}: "
        if is_roomy(room):
            picture, curve = rows(rest, rest.height * 3 // 5)
            return plan | {self.ending: picture, self.progress: curve}
        is_picking = self.viewpoint.show == "ending"
        return plan | {self.ending if is_picking else self.progress: rest}

    def on_descendant_focus(self) -> None:
        if self.viewpoint.zoom is None and self.focused in (self.cells, self.runs):
            self.viewpoint.show = "ending" if self.focused is self.runs else ""
            self.changed()

    def run_or_pause(self) -> None:
        player = self.services.player
        sweep = self.sweep
        if player.running:
            player.pause()
        else:
            player.play(lambda _, seconds: not sweep.run(seconds), flat_out=True)

    def restart(self) -> None:
        self.services.player.pause()
        self.services.session.sweep = None

    def set_up(self) -> None:
        def apply(changes: dict[str, str]) -> None:
            self.services.session.sweep = self._made(self._typed | changes)
            self._typed.update(changes)
            self.services.player.pause()
            self.run_or_pause()
            self.changed()

        several = "Give several values with spaces between, or leave it empty."
        entries = {
            name: Entry(ABOUT[name].label, f"{ABOUT[name].help} {several}", text, example="as it is")
            for name, text in self._typed.items()
            if name in ABOUT
        }
        if "remedies" in self._typed:
            about = "Also try each length with an orthogonal Whh and clipping at 1."
            entries["remedies"] = Entry("Remedies", about, self._typed["remedies"], ("off", "on"))
        about = f"Any other settings to vary, each as its flag and then its values: {_EXAMPLE}."
        entries["others"] = Entry("Others", about, self._typed["others"], example="none")
        runs = Entry("Starts", "How many random starts each combination gets.", self._typed["runs"])
        self.app.push_screen(Form("Sweep", entries | {"runs": runs}, apply))

    async def open_selected(self) -> None:
        cell = self.cells.cell
        if not cell.results:
            self.changed("This cell has no finished runs yet.")
        elif not self.runs.has_focus:
            self.set_focus(self.runs)
        else:
            run = cell.results[self.runs.at]
            lab: Experiment = cell.open(run.seed)
            self.services.session.adopt("the opening of a sweep's run", lab)
            await self.services.action_show(HOME_TAB[slot_of(lab)])
            shown = self.services.main_screen
            running.go_to(shown, run.epochs)
            shown.changed(f"Opened seed {run.seed}. r replays it, and u brings back what was here.")

    ACTIONS = (
        Action(Key.RUN, "Run the sweep, or stop it", run_or_pause),
        Action(Key.EDIT, "Go to the selected line's runs, or open a run on Train", open_selected),
        Action(Key.SETUP, "Set up the sweep: what to vary, and how many starts", set_up),
        Action(Key.RESTART, "Restart the sweep, from the present set-up", restart),
        *looking.PANEL_ACTIONS,
        *files.ACTIONS,
    )
