"""Keeping the shared file up to date with the lecturer's screen."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from time import monotonic, process_time

from gatelab import Experiment, InputError
from gatelab.course.lessons import SLOT_ON
from gatelab.experiments.session import Session, Slot
from gatelab.files.session_writer import Piece
from gatelab.files.sharing import HEARTBEAT, check_shareable, closed_folder, publish, shared_pieces, touch
from gatelab.text.wording import plain
from gatelab_tui.autosave import holding, in_slices
from gatelab_tui.on_screen import on_screen
from gatelab_tui.state import debugging
from gatelab_tui.state.player import Runner
from gatelab_tui.terminal.link import at_most

_HEAD_START = 0.03  # seconds in which the lecturer's own frame goes out first
_RUNNING_GAP = 0.2  # seconds between versions of the file while training


# The experiment that each screen shows. Sweep, Lessons and Graph show none.
SLOT_SHOWN: dict[str, Slot] = {**{str(tab): slot for tab, slot in SLOT_ON.items()}, "Explain RNN": "rnn"}


def public(session: Session) -> Session:
    """The part of a session that followers get. A screen with no experiment of its own gets a blank one."""
    slot = SLOT_SHOWN.get(session.screen)
    if slot and slot in session.labs:
        shown = on_screen(replace(session, focus=slot))
        shown.breakpoints = [condition.text for condition in debugging.breakpoints(shown, shown.in_focus)]
        shown.watches = [watch.text for watch in debugging.watches(shown, shown.in_focus)]
        return shown
    blank = Session(Experiment(seed=1), sweep=session.sweep, expression=session.expression)
    return on_screen(replace(blank, screen=session.screen, viewpoints=session.viewpoints))


class Lecturer:
    def __init__(self, session: Session, player: Runner) -> None:
        self._session = session
        self._player = player
        self.path: Path | None = None  # None unless the screen is being shared
        self.problem = ""
        self._drawn = asyncio.Event()
        self._published: object = None
        self._lock = threading.Lock()

    def start(self, path: Path) -> str:
        """Begin to share, and say how others can follow."""
        check_shareable(path)
        publish(path, self._pieces(live=True))
        self.path = path
        self._published = None
        if closed := closed_folder(path):
            return f"Sharing, but other users cannot enter {plain(closed)}. Try a file in /tmp."
        return f"Sharing this screen. Others type: gatelab follow {plain(path.expanduser().absolute())}"

    def stop(self) -> None:
        """Stop sharing. The file stays, with the last state and word that the lecturer has gone."""
        path = self.path
        self.path = None
        if path:
            self._write(path, self._pieces(live=False), live=False)
        self.problem = ""

    def screen_drawn(self) -> None:
        if self.path:
            self._drawn.set()

    async def serve(self, problem_changed: Callable[[], None]) -> None:
        touched = monotonic()
        while True:
            await at_most(HEARTBEAT, self._drawn)
            await asyncio.sleep(_HEAD_START)
            self._drawn.clear()
            if not (path := self.path):
                continue
            if monotonic() - touched > HEARTBEAT / 2:
                touched = monotonic()
                if not await asyncio.to_thread(touch, path) or self.problem:
                    self._published = None
            if (state := self._state()) != self._published:
                known = self.problem
                start = process_time()
                self._published = state
                content = await in_slices(self._pieces(live=True))
                await asyncio.to_thread(self._write, path, content, True)
                if self.problem != known:
                    problem_changed()
                rest = min(2 * (process_time() - start), HEARTBEAT)
                await asyncio.sleep(max(rest, _RUNNING_GAP if self._player.running else 0))

    def _state(self) -> object:
        """A value that changes whenever the shared file should."""
        session = self._session
        lab = session.in_focus
        return (
            lab.moment,
            lab.active,
            session.sweep,
            session.sweep and session.sweep.finished,
            session.screen,
            deepcopy((session.viewpoints.get(session.screen), session.breakpoints, session.watches)),
            session.expression,
            self._player.running,
            self._player.label,
        )

    def _pieces(self, live: bool) -> Iterable[Piece]:
        return shared_pieces(public(self._session), live, live and self._player.running, self._player.label)

    def _write(self, path: Path, content: Iterable[Piece], live: bool) -> None:
        """Publish a version, unless sharing stopped after it was begun."""
        try:
            with holding(self._lock):
                if not live or path == self.path:
                    publish(path, content)
                    self.problem = ""
        except InputError as error:
            self.problem = f"Followers see an earlier state: {error.reason}."
