"""The bottom line: the keys in force, as many as fit. Textual's Footer rebuilds itself too slowly."""

from textual import events

from gatelab_tui.drawing.canvas import Canvas, Line, segment_at, span
from gatelab_tui.drawing.palette import KEY

_ALWAYS, _WITH_ROOM = ("question_mark", "q"), ("u", "r", "o", "S", "E")


class KeyBar(Canvas):
    def __init__(self, keys: tuple[str, ...]) -> None:
        super().__init__()
        self._keys, self._shown = keys, list[str]()

    def draw(self, width: int, height: int) -> list[Line]:
        active = self.screen.active_bindings
        hints = {
            key: (self.app.get_key_display(active[key].binding), f" {active[key].binding.description}  ")
            for key in (
                ("escape",) if self.screen.has_class("asking") else (*self._keys, *_WITH_ROOM, *_ALWAYS)
            )
            if key in active
        }
        spare = [key for key in hints if key not in _ALWAYS]
        while spare and sum(len(name + does) for name, does in hints.values()) > width + 2:
            del hints[spare.pop()]
        self._shown = list(hints)
        return [[part for name, does in hints.values() for part in (span(name, KEY), span(does))]]

    def on_click(self, event: events.Click) -> None:
        if (at := segment_at(self.lines[0], event.get_content_offset_capture(self).x)) is not None:
            self.app.simulate_key(self._shown[at // 2])
