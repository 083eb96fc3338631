"""Keys in order, however fast they come.

Over a slow link `enter 1.5 enter` arrives in one packet. Textual would hand all five keys to the widget that
has the focus now, before the first has opened the edit box, and `1` would switch screens.
"""

import asyncio
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.events import Event
from textual.message_pump import MessagePump

from gatelab_tui.terminal.pacer import at_most


class Typeahead:
    def __init__(self, app: App[None], deliver: Callable[[Event], Awaitable[None]]) -> None:
        self._app = app
        self._deliver = deliver
        self._busy = False
        self.queue: asyncio.Queue[Event] = asyncio.Queue()

    @property
    def idle(self) -> bool:
        return self.queue.empty() and not self._busy

    async def serve(self) -> None:
        while True:
            event = await self.queue.get()
            self._busy = True
            try:
                if self._app.is_running:  # keys that come after the one that quits do nothing
                    await self._deliver(event)
            finally:
                self._busy = False
                self.queue.task_done()

    async def settled(self) -> None:
        """One pass takes the key up to its binding, and a second takes up what its action posted."""
        passes: list[list[MessagePump]] = []
        while len(passes) < 2 or passes[-1] != self._chain():
            passes.append(self._chain())
            for node in passes[-1]:
                await _drained(node)

    def _chain(self) -> list[MessagePump]:
        return (
            list((self._app.focused or self._app.screen).ancestors_with_self)
            if self._app.screen_stack
            else []
        )


async def _drained(node: MessagePump) -> None:
    done = asyncio.Event()
    if node.call_later(done.set):
        await at_most(0.25, done)  # a widget that is being removed may never answer
