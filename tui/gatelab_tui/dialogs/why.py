"""The search for a remedy, as it goes: the cause above, and the finished trials below, the best first."""

import asyncio
from collections.abc import Callable
from time import monotonic

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from gatelab import verdict
from gatelab.experiments.why.search import Why
from gatelab.experiments.why.trial import Trial
from gatelab_tui.dialogs.dialog import Dialog
from gatelab_tui.drawing.canvas import Canvas, Cells, Line, Meter, aligned, span
from gatelab_tui.drawing.palette import BAD, CURSOR, DIM, GOOD, PLAIN
from gatelab_tui.state.player import SLICE

ROWS = 6
BAR = 10
BETWEEN_FRAMES = 0.25  # seconds, which a slow link can keep up with


class TrialList(Canvas):
    DEFAULT_CSS = f"TrialList {{ height: {ROWS + 1}; }}"

    def __init__(self, search: Why) -> None:
        super().__init__()
        self._search = search
        self._picked: Trial | None = None  # until the user picks one, the cursor stays on the best
        self._shown: list[Trial] = []

    @property
    def chosen(self) -> Trial | None:
        """The one with the cursor. A better one may have finished since the list was drawn."""
        return self._picked or next(iter(self._shown), None)

    def draw(self, width: int, height: int) -> list[Line]:
        trials = self._search.trials
        first = max(0, (trials.index(self._picked) if self._picked else 0) - ROWS + 1)
        self._shown = trials[first : first + ROWS]
        is_scored = self._search.is_measured
        more = len(trials) - first - len(self._shown)
        headings = [" Tried" + f" ({more} more ↓)" * bool(more), "", "Unseen" if is_scored else "Mended", ""]
        # The bars make way for long remedies.
        has_bars = all(len(trial.remedy.text + trial.typical) + 2 * BAR + 4 < width for trial in self._shown)
        headings[1] = " " * BAR * has_bars
        rows: list[Cells] = [[span(heading, DIM) for heading in headings]]
        for trial in self._shown:
            helps = trial.beats_guessing if is_scored else trial.mended
            mood = GOOD if trial.is_reliable else PLAIN if helps else BAD
            remedy = span(f" {trial.remedy.text}", CURSOR if trial is self.chosen else PLAIN)
            share = trial.merit if is_scored else trial.mended / trial.runs
            count = trial.written(trial.score) if is_scored else f"{trial.mended} of {trial.runs}"
            rows.append([remedy, Meter(share, mood, "·"), span(count, mood), span(f" {trial.typical}", DIM)])
        return aligned(rows, "*<><", width)

    def move(self, step: int) -> None:
        trials = self._search.trials
        if self.chosen:
            self._picked = trials[(trials.index(self.chosen) + step) % len(trials)]

    async def on_click(self, event: events.Click) -> None:
        if 0 < event.y <= len(self._shown):
            self._picked = self._shown[event.y - 1]
            await self.screen.run_action("submit" if event.chain > 1 else "move(0)")


class WhyDialog(Dialog):
    DEFAULT_CSS = "WhyDialog #cause { height: 3; width: 1fr; }"
    BINDINGS = [Binding("space", "pause"), Binding("y,q", "dismiss")]

    def __init__(self, search: Why, apply: Callable[[Trial], None]) -> None:
        super().__init__("Why")
        self._search = search
        self._apply = apply
        self._cause = Label(markup=False, id="cause")
        self._list = TrialList(search)
        self._going = asyncio.Event()
        self._going.set()

    def body(self) -> ComposeResult:
        yield self._cause
        yield self._list

    def on_mount(self) -> None:
        self._show()
        self.run_worker(self._work(), name="why")  # which Textual cancels when the dialog closes

    async def _work(self) -> None:
        next_frame = monotonic()
        while await self._going.wait() and not self._search.run(SLICE):
            if monotonic() > next_frame:
                next_frame = monotonic() + BETWEEN_FRAMES
                self._show()
            await asyncio.sleep(0.001)
        self._show()

    def _show(self) -> None:
        self._list.redraw()
        self._cause.update(self._cause_text(), layout=False)
        self.note.update(self._note_text(), layout=False)

    def _cause_text(self) -> str:
        search = self._search
        if search.findings:
            return " ".join(finding.text for finding in search.findings[:2])
        return f"At epoch {search.end.epoch:,}: {verdict(search.end).text}" if search.end.stop else ""

    def _note_text(self) -> str:
        search = self._search
        if not search.is_done:
            state = f"{search.progress}. Space stops." if self._going.is_set() else "Stopped. Space goes on."
        else:
            state = search.text
        chosen = self._list.chosen
        if chosen:
            return f"{state}\nEnter restarts with {chosen.change}."
        return state if search.is_done else f"{state}\nNo trial has finished yet."

    def action_move(self, step: int) -> None:
        self._list.move(step)
        self._show()

    def action_pause(self) -> None:
        if self._going.is_set():
            self._going.clear()
        else:
            self._going.set()
        self._show()

    def submit(self) -> None:
        assert self._list.chosen
        self._apply(self._list.chosen)

    def action_submit(self) -> None:
        """Until there is a trial to apply, the note says so."""
        if self._list.chosen:
            super().action_submit()
