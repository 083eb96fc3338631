"""A choice among a few words, all in sight on one line."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import events
from textual.binding import Binding
from textual.message import Message

from gatelab_tui.drawing.canvas import Canvas, Line, segment_at, span
from gatelab_tui.drawing.palette import CURSOR, DIM, PLAIN


class Chooser(Canvas, can_focus=True):
    BINDINGS = [Binding("left", "turn(-1)", "Previous"), Binding("right,space", "turn(1)", "Next")]

    @dataclass
    class Turned(Message):
        chooser: "Chooser"

    def __init__(self, options: Sequence[str], value: str, id: str) -> None:
        """`value` may be none of the options."""
        super().__init__(id=id)
        self.options, self.value = options, value

    def draw(self, width: int, height: int) -> list[Line]:
        chosen, other = (CURSOR, PLAIN) if self.has_focus else (PLAIN, DIM)
        at = self.options.index(self.value) if self.value in self.options else 0
        first = next((n for n in range(at) if sum(len(o) + 2 for o in self.options[n : at + 1]) <= width), at)
        self._shown = range(first, len(self.options))
        return [
            [
                span(f"[{o}]", chosen) if o == self.value else span(f" {o} ", other)
                for o in self.options[first:]
            ]
        ]

    def action_turn(self, direction: int) -> None:
        at = self.options.index(self.value) + direction if self.value in self.options else 0
        self._choose(self.options[at % len(self.options)])

    def on_click(self, event: events.Click) -> None:
        if (at := segment_at(self.lines[0], event.x)) is not None:
            self._choose(self.options[self._shown[at]])

    def _choose(self, option: str) -> None:
        self.value = option
        self.redraw()
        self.post_message(self.Turned(self))
