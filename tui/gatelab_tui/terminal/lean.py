"""Textual, without the work that it repeats whenever a screen or a dialog opens."""

from contextlib import ExitStack
from typing import cast

from textual import events, on
from textual.app import App
from textual.dom import DOMNode
from textual.geometry import Region
from textual.screen import ModalScreen, Screen
from textual.strip import Strip

from gatelab_tui.terminal.internals import lines_of


class LeanApp(App[None]):
    _styled_with = ""

    def __init__(self) -> None:
        super().__init__(ansi_color=True)
        self.animation_level = "none"
        self.switching = ExitStack()  # holds painting back until the next screen is ready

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
        cast(LeanApp, self.app).switching.close()


class Overlay(LeanScreen, ModalScreen[None]):
    """A box over another screen, which shows around it."""

    def render_lines(self, crop: Region) -> list[Strip]:
        """The lines of the screen behind. Textual would go through all their styles, to tint them."""
        lines = lines_of(self.app.screen_stack[0])[crop.y : crop.bottom]
        lines += [Strip([])] * (crop.height - len(lines))  # it may not have been resized yet
        return [line.crop_extend(crop.x, crop.right, None) for line in lines]
