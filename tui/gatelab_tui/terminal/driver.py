"""Textual's POSIX driver, with frames sent through the copy of the screen, and input put right."""

import os
import select
import shutil
from typing import Any

from textual.drivers.linux_driver import LinuxDriver
from textual.events import Key
from textual.geometry import Size
from textual.message import Message

from gatelab_tui.terminal.internals import decode_input_with
from gatelab_tui.terminal.keyboard import WholeSequences
from gatelab_tui.terminal.paced_app import PacedApp
from gatelab_tui.terminal.screen_copy import ScreenCopy

# The Linux console's font has little beyond code page 437.
_STAND_INS = {
    "╭╮╰╯━┃┏┓┗┛┣┫┳┻╋╌╱╲": "┌┐└┘═║╔╗╚╝╠╣╦╩╬-/\\",
    "▁▂▃▅▆▇▖": "__▄▄██▄",
    "✓✗●○◆◐▲▼△□◀▶↗↖↙↘": "√x•o*@^vA#<>/\\/\\",
    "∂ηΔρλβμ‖′−–—…›×⋅≠’": "dnDplßµ|'---.>x·#'",
    "⋮ȳ∧∨⊕⁄": ":y^v+/",
    "⁻⁰¹³⁴⁵⁶⁷⁸⁹": "-013456789",
}
_CONSOLE = str.maketrans("".join(_STAND_INS), "".join(_STAND_INS.values())) | {
    0x2800 + dots: " " if not dots else "·" if dots.bit_count() < 4 else ":" for dots in range(256)
}


class PacedDriver(LinuxDriver):
    def __init__(self, app: PacedApp, **options: Any) -> None:
        super().__init__(app, **options)
        self.paced_app = app
        decode_input_with(lambda: WholeSequences(app.link.replies_due, self._input_within))

    def _input_within(self, seconds: float) -> bool:
        readable, _, _ = select.select([self.fileno], [], [], seconds)
        return bool(readable)

    def process_message(self, message: Message) -> None:
        if isinstance(message, Key):
            self.paced_app.pacer.key_is_waiting = True
        super().process_message(message)

    def start_application_mode(self) -> None:
        self.paced_app.screen_copy = ScreenCopy(Size(*shutil.get_terminal_size()))
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def write(self, data: str) -> None:
        if not data.endswith("H"):  # only a frame ends by placing the cursor
            super().write(data)
            return
        on_console = os.environ.get("TERM") == "linux"
        self.paced_app.screen_copy.paint(data.translate(_CONSOLE) if on_console else data)
        self.paced_app.send_changes()
