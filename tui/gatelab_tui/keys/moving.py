"""Moving a unit's line, by keys or with the mouse."""

from math import hypot, pi, radians

from gatelab import InputError
from gatelab.analysis.pictures.input_space import Unit
from gatelab.analysis.pictures.moving import Handle
from gatelab_tui.base_screen import BaseScreen
from gatelab_tui.panels.spaces.pictures import InputSpace, PicturePanel, Place

SLIDE = 1 / 32  # of the picture's width or height
TURN = radians(7.5)
STEEPEN = 1.5
_END = 0.28  # a line that is taken hold of further than this from its middle turns, and otherwise slides

_MOVES = {
    "left": lambda line: line.slid(-SLIDE, 0),
    "right": lambda line: line.slid(SLIDE, 0),
    "up": lambda line: line.slid(0, SLIDE),
    "down": lambda line: line.slid(0, -SLIDE),
    "pageup": lambda line: line.turned(TURN),
    "pagedown": lambda line: line.turned(-TURN),
    "end": lambda line: line.turned(pi),
    "shift+up": lambda line: line.steeper(STEEPEN),
    "shift+down": lambda line: line.steeper(1 / STEEPEN),
}


class Hold:
    """A line that is being moved. Each move undoes the one before, so that they all make one edit."""

    def __init__(self, screen: BaseScreen, panel: PicturePanel, unit: Unit) -> None:
        now = screen.lab.snapshot
        if isinstance(panel, InputSpace):
            self.first = Handle.on_inputs(now, panel.plane, unit)
        else:
            self.first = Handle.in_hidden_space(now, unit[1])
        self.line = self.first
        self._screen = screen
        self._panel = panel
        self._back_to = screen.focused
        self._has_edited = False
        self._left_at = now
        screen.services.player.pause()

    @property
    def is_current(self) -> bool:
        """Has nothing else changed the experiment since the last move?"""
        return self._screen.lab.snapshot is self._left_at

    def move_to(self, line: Handle) -> None:
        lab = self._screen.lab
        if self._has_edited:
            lab.undo()
        try:
            lab.edit(line.indices, line.values, what=f"the move of {line.name}'s line")
        except InputError as error:
            self._screen.notice = f"Not done: {error.reason}."
            if self._has_edited:
                lab.redo()
        else:
            self.line = line
            self._has_edited = True
        self._left_at = lab.snapshot
        self._screen.changed()

    def drag(self, start: Place, end: Place) -> None:
        line = self.first
        if hypot(start[0] - line.x, start[1] - line.y) > _END:
            self.move_to(line.swung(start, end))
        else:
            self.move_to(line.slid(end[0] - start[0], end[1] - start[1]).in_view())

    def take_keys(self) -> None:
        self._screen.set_focus(self._panel)
        self._panel.takes_key = self._on_key
        self._screen.notice = f"Moving {self.line.name}'s line."
        now = self._screen.lab.snapshot
        has_no_line = hypot(*now.params[list(self.line.indices[:2])]) < 1e-6 * hypot(*self.line.values[:2])
        if has_no_line or self.line.in_view() != self.line:
            self.move_to(self.line.in_view())

    def _on_key(self, key: str) -> bool:
        """Any key that is not the hold's own lets go of the line, and then does what it always does."""
        if self.is_current and key in _MOVES:
            self._screen.notice = f"Moving {self.line.name}'s line."
            self.move_to(_MOVES[key](self.line).in_view())
            return True
        self._panel.takes_key = None
        self._screen.changed()
        self._screen.set_focus(self._back_to if self._back_to and self._back_to.display else self._panel)
        if key == "escape" and self._has_edited and self.is_current:
            self._screen.lab.undo()
            self._screen.changed(f"Put {self.line.name}'s line back.")
        return key in ("enter", "escape", "M")
