"""Choosing from a list: the palette's commands, a view or an example, and what to learn."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding

from gatelab import InputError, Settings
from gatelab.data.clouds import DATASETS
from gatelab.data.gates import GATES
from gatelab_tui.dialogs.dialog import Dialog
from gatelab_tui.dialogs.forms import FieldRows
from gatelab_tui.dialogs.prompt import Field
from gatelab_tui.drawing.canvas import Canvas, Line, left, nearest, span, window
from gatelab_tui.drawing.palette import CURSOR, DIM, KEY, PLAIN

_PAGE = 10


class Command(NamedTuple):
    does: str
    keys: str = ""
    also: str = ""  # words that find it, but are not shown


class Choices(Canvas):
    """A dialog's list. The dialog has the keys, and a click runs its action `pick`."""

    rows: Sequence[Command] = ()
    at: int | None = 0
    _shown = range(0)

    def show(self, rows: Sequence[Command], at: int | None = 0) -> None:
        self.rows = rows
        self.at = at if rows else None
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        room = height - (len(self.rows) > height)
        self._shown = window(self._shown.start, self.at or 0, room, len(self.rows))
        lines: list[Line] = []
        for number in self._shown:
            does, keys, _ = self.rows[number]
            is_chosen = number == self.at
            text = span(left(does, max(0, width - len(keys) - 1)) + " ", CURSOR if is_chosen else PLAIN)
            lines.append([text, span(keys, CURSOR if is_chosen else KEY)])
        if hidden := len(self.rows) - self._shown.stop:
            lines.append([span(f" {hidden} more ↓", DIM)])
        return lines or [[span("Nothing matches.", DIM)]]

    async def on_click(self, event: events.Click) -> None:
        if event.y < len(self._shown):
            self.show(self.rows, self._shown[event.y])
            await self.screen.run_action("pick")


class CommandSearch(Dialog):
    VERB = "Choose"
    BINDINGS = [
        Binding("pageup", f"move(-{_PAGE})", "Up", priority=True),
        Binding("pagedown", f"move({_PAGE})", "Down", priority=True),
    ]

    def __init__(
        self, commands: Sequence[Command], choose: Callable[[int], object], heading: str = "Commands"
    ) -> None:
        super().__init__(heading)
        self._commands = commands
        self._choose = choose
        self._words = Field("", "type to search, or use the arrows")
        self._matches = Choices()
        self._matches.rows = commands
        self._searched = ""

    def body(self) -> ComposeResult:
        yield self._words
        yield self._matches

    def on_input_changed(self) -> None:
        self._search()

    def _search(self) -> None:
        typed = self._words.value.casefold()
        if typed != self._searched:
            self._searched = typed
            found = [row for row in self._commands if _has_all(" ".join(row), typed)]
            found.sort(
                key=lambda row: (not row.does.casefold().startswith(typed), not _has_all(row.does, typed))
            )
            self._matches.show(found)

    def action_move(self, step: int) -> None:
        self._search()
        rows = self._matches.rows
        self._matches.show(rows, nearest((self._matches.at or 0) + step, len(rows)))

    def submit(self) -> None:
        self._search()
        if self._matches.at is None:
            raise InputError("Try fewer words.")
        self._choose(self._commands.index(self._matches.rows[self._matches.at]))


def _has_all(text: str, words: str) -> bool:
    return all(word in text.casefold() for word in words.split())


_FIRES = {
    "XOR": "the inputs differ",
    "AND": "both inputs are 1",
    "OR": "either input is 1",
    "NAND": "either input is 0",
    "NOR": "both inputs are 0",
    "XNOR": "the inputs agree",
}
_ROWS = {
    "circle": "points inside a ring of others",
    "xor": "points in four quarters, with opposite ones alike",
    "gaussians": "two clouds of points, which one line separates",
    "moons": "two crescents of points that interlock",
    "spiral": "two arms of points that wind round each other",
    "blobs": "three clouds of points, in three classes",
    "plane": "a sloping surface to fit",
    "bumps": "a surface with hills and hollows to fit",
    "sine": "a wave to fit",
    "encoder": "eight classes, through a narrow hidden layer",
    "shapes": "small images of a plus, a cross or a ring",
    "lookup": "sequences of keys and values, for attention",
}
# One dataset has a gate's name.
_DATASETS = {f"{name} points" if name.upper() in GATES else name: name for name in DATASETS}
TEXT = "text"  # its file is asked for next
_NAMES = [*GATES, *_DATASETS, TEXT]


class GatePicker(Dialog):
    VERB = "Pick"
    AUTO_FOCUS = "Field"

    def __init__(self, settings: Settings, apply: Callable[[dict[str, Any]], None]) -> None:
        super().__init__("What to learn")
        self._apply = apply
        gates = (f" {gate:11} {column}: 1 when {_FIRES[gate]}" for gate, column in GATES.items())
        rows = [
            *gates,
            *(f" {name:11} {_ROWS[its]}" for name, its in _DATASETS.items()),
            f" {TEXT:11} a file of lines, to write more like them",
        ]
        self._list = Choices()
        self._list.rows = [Command(row) for row in rows]
        dataset = next((shown for shown, name in _DATASETS.items() if name == settings.dataset), "")
        self._field = Field(settings.gate if "gate" in settings.in_force else dataset)

    def body(self) -> ComposeResult:
        yield self._list
        yield FieldRows([("Pick, or type", self._field)]).add_class("spaced")

    def on_mount(self) -> None:
        self.on_input_changed()
        self.say(
            "Type an output column such as 01101001, or an expression such as a xor (b and not c). "
            "Outside this box, o opens your own table."
        )

    def action_move(self, step: int) -> None:
        self._list.at = 0 if self._list.at is None else (self._list.at + step) % len(_NAMES)
        self._field.value = _NAMES[self._list.at]
        self._field.select_all()

    def on_input_changed(self) -> None:
        typed = self._field.value.strip().lower()
        at = next((n for n, name in enumerate(_NAMES) if name.lower() == typed), None)
        self._list.show(self._list.rows, at)

    def action_pick(self) -> None:
        self.action_move(0)
        self.action_submit()

    def submit(self) -> None:
        name = self._field.value.strip().lower()
        if name == TEXT:
            self._apply({"corpus": None})
            return
        self._apply({"dataset": _DATASETS[name]} if name in _DATASETS else {"gate": self._field.value})
