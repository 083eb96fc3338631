"""Working the app without a terminal: keys and clicks in, the text on the screen out."""

import asyncio
import re
import time

from textual import events
from textual.keys import _character_to_key


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def now(self):
        return self.app.main_screen.lab.snapshot

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The text with its line breaks and frames taken out."""
        return " ".join(re.sub("[│─╭╮╰╯]", " ", self.text).split())

    async def settle(self):
        await self.app.typeahead.queue.join()
        for _ in range(3):
            await self.pilot.pause(0.005)

    async def press(self, *keys):
        """All at once, as a slow link delivers them."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            event = events.Key(_character_to_key(key) if len(key) == 1 else key, character)
            event.set_sender(self.app)
            await self.app.on_event(event)
        await self.settle()

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.click_at(line.index(text), y, times)

    async def click_at(self, x, y, times=1):
        for kind in (events.MouseDown, events.MouseUp) * times:
            await self.app.on_event(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
        await self.pilot.pause(0.05)
        await self.settle()

    async def resize(self, width, height):
        await self.pilot.resize_terminal(width, height)
        await self.settle()

    async def until(self, pattern, patience=60):
        deadline = time.monotonic() + patience
        while not re.search(pattern, self.text):
            assert time.monotonic() < deadline, f"never saw {pattern!r} in\n{self.text}"
            await asyncio.sleep(0.02)
        await self.settle()
