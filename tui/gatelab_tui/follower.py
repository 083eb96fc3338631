"""The app as a student follows a lecturer: the same screens, with their content from the shared file."""

import asyncio
import time
from copy import deepcopy
from pathlib import Path
from typing import Literal

from textual import events

from gatelab import InputError
from gatelab.experiments.session import Session
from gatelab.files.sharing import SILENCE, Shared, read_shared
from gatelab.text.reading import expanded
from gatelab_tui.app import GatelabApp
from gatelab_tui.autosave import Work
from gatelab_tui.base_screen import Standing
from gatelab_tui.key_table import Action, Key, binding
from gatelab_tui.lecturer import SLOT_SHOWN
from gatelab_tui.screens.graph import GraphScreen
from gatelab_tui.terminal.link import Link

_POLL = 0.07  # seconds between looks at the file
_AFTER_INPUT = 1.0  # seconds within which a change is put down to the student's key or click

# While following, the file decides everything. A student who looks around keeps their own screen and
# selection, but the numbers stay the lecturer's. A copy is the student's alone.
Mode = Literal["following", "looking", "own copy"]


class FollowerApp(GatelabApp):
    CSS_PATH = "app.tcss"
    ACTIONS = (
        *GatelabApp.ACTIONS,
        Action(Key.REJOIN, "Rejoin the lecturer", "rejoin"),
        Action(None, "Copy the lecturer's experiment, to play with", "take_copy"),
    )
    BINDINGS = [binding(Key.REJOIN, "rejoin")]

    def __init__(
        self, path: Path, first: Shared, speed: float | None = None, link: Link | None = None
    ) -> None:
        super().__init__(Session.of(first.session.in_focus), speed, link=link)
        self.followed: Path = path
        self.mode: Mode = "following"
        self._shared = first
        self._trouble = ""
        self._file_state: object = None
        self._heard = time.monotonic()
        self._last_input = 0.0
        self.autosave.paused = True
        self._copy_in(first.session)
        self.DEFAULT_MODE = self.session.screen  # type: ignore[misc]
        self._note_state()

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    @property
    def standing(self) -> Standing:
        if self.mode == "own copy":
            return super().standing._replace(badge=self.mode, keys=[Key.REJOIN])
        status = self._shared.status
        is_gone = not status.live or time.monotonic() - self._heard > SILENCE
        warning = "The lecturer has gone, and this is the last state that they shared." if is_gone else ""
        if self._trouble:
            warning = f"This is the last state that could be read: {self._trouble}."
        standing = Standing(status.running and not warning, status.speed, warning, self.mode)
        if self.mode == "looking":
            return standing._replace(keys=[Key.REJOIN])
        return standing._replace(badge="ended") if is_gone else standing

    # Reading the file

    async def _follow(self) -> None:
        shown = self.standing.warning
        while True:
            start = time.process_time()
            if self.typeahead.idle:
                self._notice_the_student()
                if not self.link.ready(urgent=False):
                    self.pacer.request(urgent=False)  # which asks again if a reply has been lost
                elif self.mode != "own copy" and (latest := self._read()):
                    await self._show(latest)
            if self.standing.warning != shown:
                shown = self.standing.warning
                self.pacer.request()
            # A class shares one machine, so a heavy experiment is followed less often.
            await asyncio.sleep(max(_POLL, min(2 * (time.process_time() - start), 2)))

    def _read(self) -> Shared | None:
        """The shared file's content, if it has changed."""
        try:
            about = expanded(self.followed).lstat()
        except OSError:
            self._file_state = None
            self._trouble = "the lecturer's file has gone"
            return None
        state = (about.st_ino, about.st_size, about.st_mtime_ns, about.st_mode)
        if state == self._file_state:
            return None
        age = 0 if self._file_state else max(0, time.time() - about.st_mtime)
        self._heard = time.monotonic() - age
        self._file_state = state
        try:
            latest = read_shared(self.followed, None if self._trouble else self._shared.status.serial)
        except InputError as error:
            self._trouble = error.reason
            return None
        self._trouble = ""
        return latest

    async def _show(self, latest: Shared) -> None:
        try:
            await self._put_on_screen(latest)
        except Exception:  # Each part of the file is checked, but they may still not fit together.
            self._trouble = "what is shared now makes no sense"
            await self._put_on_screen(self._shared)
        else:
            self._shared = latest

    async def _put_on_screen(self, shared: Shared) -> None:
        self._copy_in(shared.session)
        if self.session.screen != self.current_mode:
            await self.action_show(self.session.screen)
            self._copy_in(shared.session)  # a screen that opens may set up an experiment of its own
        self.main_screen.draw()
        self._note_state()

    def _copy_in(self, shared: Session) -> None:
        session = self.session
        if shared.screen in SLOT_SHOWN:  # the other screens share no experiment
            session.put(shared.in_focus.fork())
            session.race_is_chosen |= shared.focus == "race"
            session.breakpoints = list(shared.breakpoints)
            session.watches = list(shared.watches)
        session.sweep = shared.sweep or session.sweep
        if shared.screen == GraphScreen.TAB:
            session.expression = shared.expression
        if self.mode == "following":
            session.focus = shared.focus
            session.screen = self.tab_or_default(shared.screen)
            session.viewpoints[session.screen] = dict(shared.viewpoints.get(shared.screen, {}))

    # The student's own keys. What they change decides the mode, so no key needs to know about following.

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste | events.MouseUp):
            self._last_input = time.monotonic()
        await super().on_event(event)

    async def deliver(self, event: events.Event) -> None:
        self._notice_the_student()
        await super().deliver(event)
        self._last_input = time.monotonic()

    @property
    def _view(self) -> object:
        screen = self.main_screen if self.screen_stack else None
        return screen and (screen.TAB, deepcopy(screen.viewpoint), getattr(screen.lab, "active", 0))

    def _note_state(self) -> None:
        self._work_shown = Work.of(self.session)
        self._view_shown = self._view

    def _notice_the_student(self) -> None:
        if self.mode == "own copy":
            return
        if time.monotonic() - self._last_input > _AFTER_INPUT:
            if self._view_shown is None:
                self._note_state()
        elif self.player.running or Work.of(self.session) != self._work_shown:
            self.action_take_copy()
        elif self.mode == "following" and (
            self._view != self._view_shown or self.main_screen.prompt.question
        ):
            self.mode = "looking"
            self.pacer.request()

    def action_take_copy(self) -> None:
        self.mode = "own copy"
        self.autosave.paused = False
        self.main_screen.changed(f"{self.main_screen.notice} This is now your own copy. J rejoins.".strip())

    async def action_rejoin(self) -> None:
        """Follow the lecturer again. The student's copy stays, in an autosave of its own."""
        self.player.pause()
        notice = ""
        if self.mode == "own copy":
            if self.autosave.flush() and not self.warned_of_loss:
                self.warned_of_loss = True
                self.main_screen.changed("Your copy is not saved: J again gives it up.")
                return
            if self.autosave.has_saved:
                notice = "Your copy is saved. o finds it under Earlier work."
        self.warned_of_loss = False
        self.autosave.begin_another()
        self.tutor.leave()
        self.mode = "following"
        self._file_state = None
        await self._show(self._read() or self._shared)
        self.main_screen.changed(notice)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "take_copy":
            return self.mode != "own copy"
        return super().check_action(action, parameters)
