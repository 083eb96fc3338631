"""A Textual app that draws no faster than its link carries, and takes its keys strictly in order."""

import asyncio
from contextlib import ExitStack
from time import monotonic
from typing import cast

from textual import events, on
from textual.app import App
from textual.dom import DOMNode
from textual.geometry import Region
from textual.screen import ModalScreen, Screen
from textual.strip import Strip

from gatelab_tui.terminal.internals import lines_of, write_to_terminal
from gatelab_tui.terminal.keyboard import Typeahead, is_modifier, without_keypad
from gatelab_tui.terminal.link import Link, Pacer
from gatelab_tui.terminal.screen_copy import ScreenCopy


class PacedApp(App[None]):
    _styled_with = ""  # the theme that the styles were last read for

    def __init__(self, link: Link | None = None) -> None:
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self.switching = ExitStack()  # holds painting back until the next screen is ready
        self.link = link or Link()
        self.screen_copy = ScreenCopy((0, 0))
        self.pacer = Pacer(self.link, self._frame, self._ask_again)
        self.typeahead = Typeahead(self, self.deliver)

    def draw(self) -> None:
        """Bring the widgets up to date. `pacer.request` asks for this."""
        raise NotImplementedError

    async def deliver(self, event: events.Event) -> None:
        """Act on a key, once those before it have had their effect, and wait for its own."""
        await super().on_event(event)
        await self.typeahead.settled()

    def on_load(self) -> None:
        # From Python 3.12 Textual starts tasks eagerly. A mode's text box then mounts before its screen is on
        # the stack, and crashes.
        asyncio.get_running_loop().set_task_factory(None)

    def on_mount(self) -> None:
        self.run_worker(self.pacer.serve())
        self.run_worker(self.typeahead.serve())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self.pacer.key_is_waiting = False
            if isinstance(event, events.Paste):
                self.typeahead.queue.put_nowait(event)
            elif not is_modifier(event):
                self.typeahead.queue.put_nowait(without_keypad(event))
        elif isinstance(event, events.CursorPosition):
            self.link.answered(event.x)
        else:
            if isinstance(event, events.Resize) and event.size != self.screen_copy.size and self.screen_stack:
                self.action_repaint(event.size)
            await super().on_event(event)

    def _frame(self) -> None:
        if self.is_running:
            self.send_changes()  # any that were held back
            self.draw()

    def send_changes(self) -> None:
        if self.link.swamped:
            self.pacer.request()
        elif changes := self.screen_copy.changes():
            write_to_terminal(self, changes + self.link.sent(len(changes.encode(errors="replace"))))

    def _ask_again(self) -> None:
        write_to_terminal(self, self.link.sent(0))

    def action_repaint(self, size: tuple[int, int] | None = None) -> None:
        """Forget what the terminal shows: it has been resized, or written on by something else."""
        self.screen_copy = ScreenCopy(size or self.size)
        self.screen.refresh()

    def leave(self) -> None:
        """Quit, after a short wait for the terminal's replies, which would otherwise land in the shell."""

        async def wait_and_exit() -> None:
            deadline = monotonic() + 1.5
            while self.link.expecting and monotonic() < deadline:
                await asyncio.sleep(0.01)
            self.exit()

        self.link.asking = False
        self.run_worker(wait_and_exit())

    # Without the work that Textual repeats whenever a screen or a dialog opens

    def delay_update(self, delay: float = 0.05) -> None:
        """Textual hides a change of screen behind a fixed pause. Here the new screen ends it."""
        self.switching.enter_context(self.batch_update())

    def refresh_css(self, animate: bool = True) -> None:
        """Textual reads all the styles again for each new screen, but only a new theme can change them."""
        if self._styled_with != self.theme:
            self._styled_with = self.theme
            super().refresh_css(animate)

    def update_styles(self, node: DOMNode, animate: bool = True) -> None:
        """A widget that is still being made gets its styles when it is mounted."""
        if node.is_attached:
            super().update_styles(node, animate)


class LeanScreen(Screen[None]):
    @on(events.ScreenResume)
    def come_into_sight(self, event: events.ScreenResume) -> None:
        """This runs after a subclass's handlers, which draw."""
        event.refresh_styles = False  # its widgets have them already
        cast(PacedApp, self.app).switching.close()


class Overlay(LeanScreen, ModalScreen[None]):
    """A box over another screen, which shows around it."""

    def render_lines(self, crop: Region) -> list[Strip]:
        """The lines of the screen behind. Textual would go through all their styles, to tint them."""
        lines = lines_of(self.app.screen_stack[0])[crop.y : crop.bottom]
        lines += [Strip([])] * (crop.height - len(lines))  # it may not have been resized yet
        return [line.crop_extend(crop.x, crop.right, None) for line in lines]
