"""Every use of a name that Textual keeps to itself. After upgrading Textual, check this file first."""

from collections.abc import Callable
from importlib import import_module
from time import sleep
from typing import Any

from textual.app import App
from textual.screen import Screen
from textual.strip import Strip


def write_to_terminal(app: App[Any], text: str) -> None:
    if app._driver:
        app._driver.write(text)
        sleep(0.0005)  # a thread does the writing, and would otherwise wait until Python is next idle


def lines_of(screen: Screen[Any]) -> list[Strip]:
    """All that a screen shows, line by line."""
    return screen._compositor.render_strips()


def decode_input_with(make_decoder: Callable[[], object]) -> None:
    """Textual's POSIX driver has no hook between the terminal's bytes and its parser but the decoder."""
    driver = import_module("textual.drivers.linux_driver")
    vars(driver)["getincrementaldecoder"] = lambda encoding: make_decoder
