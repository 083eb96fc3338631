"""Working the app without a terminal: keys and clicks in, the text on the screen out."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual import events
from textual._compositor import Compositor
from textual.css import stylesheet
from textual.geometry import Region, Size
from textual.keys import _character_to_key

from gatelab_tui.drawing.canvas import Canvas
from gatelab_tui.terminal.internals import lines_of

_parsed = {}


def _parse_once(scope, css, read_from, variable_tokens, parse=stylesheet.parse, **options):
    """Every app has the same style sheets, so the tests share the parsed rules."""
    variables = tuple((name, *(token.value for token in tokens)) for name, tokens in variable_tokens.items())
    key = (scope, css, read_from, variables, *options.items())
    if key not in _parsed:
        _parsed[key] = list(parse(scope, css, read_from, variable_tokens=variable_tokens, **options))
    return _parsed[key]


def _draw_without_painting(compositor, **_):
    """With no terminal, Textual paints each frame and throws it away. `User` paints those that it reads."""
    compositor._dirty_regions.clear()
    for widget in compositor.visible_widgets:
        if isinstance(widget, Canvas):
            widget.render_lines(Region())  # which draws it, if its size is new


stylesheet.parse = _parse_once
Compositor.render_update = _draw_without_painting


@asynccontextmanager
async def using(app, terminal=(80, 24)):
    async with app.run_test(size=terminal) as pilot:
        user = User(pilot)
        await user.settle()
        yield user
        app.workers.cancel_all()  # as quitting does, before the screens go


def command(words):
    """The keys that run a command from the palette."""
    return ["ctrl+p", *words, "enter"]


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self._painted = []

    @property
    def strips(self):
        """The screen, which cannot change until the event loop next turns."""
        if not self._painted:
            self._painted += lines_of(self.app.screen)
            asyncio.get_running_loop().call_soon(self._painted.clear)
        return list(self._painted)

    @property
    def now(self):
        return self.app.main_screen.lab.snapshot

    @property
    def lines(self):
        return [strip.text for strip in self.strips]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The text with its line breaks and frames taken out."""
        return " ".join(re.sub("[│─╭╮╰╯]", " ", self.text).split())

    def style_of(self, text):
        return next(part.style for strip in self.strips for part in strip if text in part.text)

    @property
    def invisible(self):
        """Any words that are written in the colour of their background."""
        return [
            part.text
            for strip in self.strips
            for part in strip
            if re.search(r"\w", part.text) and (ink := part.style and part.style.color)
            if not ink.is_default and part.style.bgcolor and ink.number == part.style.bgcolor.number
        ]

    async def settle(self, may_quit=False):
        """Wait until every key has had its effect, and the frame that shows it is drawn."""
        app, loop = self.app, asyncio.get_running_loop()
        while True:
            await asyncio.sleep(0)
            if may_quit and app.return_code == 0:
                return
            assert app.is_running and app.return_code is None, "the app has ended"
            if loop._ready:  # some task can go on at once
                continue
            if not app.typeahead.idle or app.pacer._urgent or app._batch_count or app._resize_timer:
                await asyncio.sleep(0.001)
            elif app.screen._update_timer._active.is_set():
                app.screen._on_timer_update()  # without waiting a sixtieth of a second
            else:
                return

    async def press(self, *keys):
        """All at once, as a slow link delivers them."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            event = events.Key(_character_to_key(key) if len(key) == 1 else key, character)
            event.set_sender(self.app)
            await self.app.on_event(event)
        await self.settle(may_quit=keys[-1:] == ("q",))

    async def command(self, words):
        await self.press(*command(words))

    async def click(self, text, times=1):
        y, line = next((y, line) for y, line in enumerate(self.lines) if text in line)
        await self.click_at(line.index(text), y, times)

    async def click_at(self, x, y, times=1):
        for kind in (events.MouseDown, events.MouseUp) * times:
            await self.app.on_event(kind(None, x, y, 0, 0, 1, False, False, False, x, y))
        await self.settle()

    async def resize(self, width, height):
        self.app._driver._size = size = Size(width, height)
        self.app.post_message(events.Resize(size, size))
        await self.settle()

    async def until(self, pattern, patience=60):
        deadline = time.monotonic() + patience
        while not re.search(pattern, self.text):
            assert time.monotonic() < deadline, f"never saw {pattern!r} in\n{self.text}"
            await asyncio.sleep(0.02)
        await self.settle()

    async def until_true(self, condition, wanted="", patience=30):
        deadline = time.monotonic() + patience
        while not condition():
            assert time.monotonic() < deadline, f"wanted\n{wanted}\nand saw\n{self.text}"
            await asyncio.sleep(0.02)
