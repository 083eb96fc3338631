"""When to draw. Frames are dropped, never keys or epochs, and the last frame is always the true state."""

import asyncio
from collections.abc import Callable
from time import monotonic

from gatelab_tui.terminal.link import Link

_RUNNING_GAP = 1 / 20


class Pacer:
    def __init__(self, link: Link, draw: Callable[[], None], ask_again: Callable[[], None]) -> None:
        self._link = link
        self._draw = draw
        self._ask_again = ask_again
        self._wanted = asyncio.Event()
        self._due = asyncio.Event()
        self._urgent = False
        self._may_give_way = False
        self.key_is_waiting = False  # set by the thread that reads the terminal

    def request(self, urgent: bool = True) -> None:
        """Ask for a frame: at once for a key, and in due course for training."""
        self._wanted.set()
        if urgent:
            self._urgent = True
            self._due.set()

    def gives_way(self) -> bool:
        """Should the rest of this frame be left to the next? A frame of training never holds up a key."""
        if self._may_give_way and self.key_is_waiting:
            self.request(urgent=False)
            return True
        return False

    async def serve(self) -> None:
        while await self._wanted.wait():
            while not self._link.ready(self._urgent):
                if self._link.overdue:
                    self._ask_again()
                await asyncio.sleep(0.005)
            self._wanted.clear()
            self._due.clear()
            self._may_give_way = not self._urgent
            self._urgent = False
            start = monotonic()
            self._draw()
            self._may_give_way = False
            # However heavy the frames, training keeps most of the time.
            await at_most(max(_RUNNING_GAP, 3 * (monotonic() - start)), self._due)


async def at_most(seconds: float, event: asyncio.Event) -> None:
    """Wait for an event, or set it. Before Python 3.12, wait_for can swallow a cancellation."""
    timer = asyncio.get_running_loop().call_later(seconds, event.set)
    await event.wait()
    timer.cancel()
