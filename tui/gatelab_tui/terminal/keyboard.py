"""Keyboard input: decoding the terminal's bytes, and handing keys to the app one at a time."""

import asyncio
import codecs
import re
from collections.abc import Awaitable, Callable

from textual.app import App
from textual.events import Callback, Event, Key
from textual.message_pump import MessagePump

from gatelab_tui.terminal.link import at_most

_UNFINISHED = re.compile(r"\x1b(\[[\d;:<?$]{0,30})?\Z")
_REPLY = re.compile(r"\x1b\[\d+;\d+R")
_ESCAPE_KEY = "\x1b[27u"  # the kitty protocol's code for it, which cannot be the start of anything else
_MODIFIER = re.compile(r"(left|right)_(shift|control|alt|super|hyper|meta)|iso_level._shift|\w+_lock")

# Under the kitty protocol, the keypad's keys have names of their own.
_KEYPAD = {
    "add": ("plus", "+"),
    "subtract": ("minus", "-"),
    "multiply": ("asterisk", "*"),
    "divide": ("slash", "/"),
    "decimal": ("full_stop", "."),
    "separator": ("comma", ","),
    "equal": ("equals_sign", "="),
}


def is_modifier(key: Key) -> bool:
    """Is it Shift, Ctrl, Caps Lock or the like? The kitty protocol reports these as keys of their own."""
    return bool(_MODIFIER.fullmatch(key.key.rpartition("+")[2]))


def without_keypad(key: Key) -> Key:
    return Key(*_KEYPAD[key.key]) if key.key in _KEYPAD else key


class WholeSequences:
    """Decodes the input, and holds back the first part of an escape sequence until the rest has come.

    Textual waits a tenth of a second for it, and then reads the parts as keys. A slow link can cut a reply
    to a cursor query in two for longer than that, and its last letter, R, is the key that restarts a run.
    """

    def __init__(self, replies_due: Callable[[], int], input_within: Callable[[float], bool]) -> None:
        self._replies_due = replies_due
        self._input_within = input_within
        self._utf8 = codecs.getincrementaldecoder("utf-8")("ignore")  # a stray byte is no key
        self._held = ""

    def decode(self, data: bytes, final: bool = False) -> str:
        text = self._utf8.decode(data, final)
        was_the_key = self._held == "\x1b" and not text.startswith(("[", "O"))
        text = (_ESCAPE_KEY if was_the_key else self._held) + text
        self._held = ""
        unfinished = _UNFINISHED.search(text)
        if unfinished and (unfinished[1] or self._more_follows(len(_REPLY.findall(text)))):
            self._held = unfinished[0]
        return text.removesuffix(self._held)

    def _more_follows(self, replies_in_hand: int) -> bool:
        """Is a lone Esc the start of a sequence? It can be only while a reply is on its way."""
        while self._replies_due() > replies_in_hand:
            if self._input_within(0.01):
                return True
        return False


class Typeahead:
    """A queue that holds each key back until the one before it has had its effect.

    Over a slow link `enter 1.5 enter` arrives in one packet. Textual would hand all five keys to the widget
    that has the focus now, before the first has opened the edit box, and `1` would switch screens.
    """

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
        """Wait for a key's effects: one pass carries it to its binding, and a second handles the rest."""
        passes: list[list[MessagePump]] = []
        while len(passes) < 2 or passes[-1] != self._chain():
            passes.append(self._chain())
            for node in passes[-1]:
                await _drained(node)

    def _chain(self) -> list[MessagePump]:
        if not self._app.screen_stack:
            return []
        return list((self._app.focused or self._app.screen).ancestors_with_self)


async def _drained(node: MessagePump) -> None:
    done = asyncio.Event()
    if node.post_message(Callback(done.set)):
        await at_most(0.25, done)  # a widget that is being removed may never answer
