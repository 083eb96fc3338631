"""Forms and their fields. Those for settings are made from the settings' declarations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Input

from gatelab import InputError, Settings
from gatelab.lab.settings import ABOUT, SHORT_FORMS
from gatelab.lab.settings.about import Effect
from gatelab.nn.starts import STARTS
from gatelab.text.values import Choice, ChoiceList
from gatelab_tui.dialogs.dialog import Dialog
from gatelab_tui.dialogs.prompt import Field
from gatelab_tui.drawing.canvas import Canvas, Line, button, clipped, length, span
from gatelab_tui.drawing.palette import CURSOR, DIM, KEY, PLAIN


class Chooser(Canvas, can_focus=True):
    """A field whose value is one of a row of words."""

    BINDINGS = [Binding("left", "turn(-1)", "Previous"), Binding("right,space", "turn(1)", "Next")]

    @dataclass
    class Turned(Message):
        chooser: "Chooser"

    def __init__(self, options: Sequence[str], value: str, id: str, typable: bool = False) -> None:
        """`value` may be none of the options. If it is `typable`, it may be any text, such as `tanh,relu`."""
        super().__init__(id=id)
        self.options = options
        self.value = value
        self._typable = typable
        self._typing = False

    def draw(self, width: int, height: int) -> list[Line]:
        chosen = CURSOR if self.has_focus else PLAIN
        other = PLAIN if self.has_focus else DIM
        words = list(self.options)
        if self.value and self.value not in words:
            words.insert(0, self.value)
        at = words.index(self.value) if self.value else 0
        first = 0
        while first < at and sum(len(word) + 2 for word in words[first : at + 1]) > width - 2:
            first += 1
        line = [
            span(f"[{word}]", chosen) if word == self.value else button(f" {word} ", other, f"pick({word!r})")
            for word in words[first:]
        ]
        while len(line) > 1 and length(line) > width - 2:
            line.pop()
        cut = [button(" …", other, f"pick({word!r})") for word in words[first + len(line) :][:1]]
        return [line + cut]

    def on_key(self, event: events.Key) -> None:
        if not self._typable:
            return
        letter = event.character or ""
        if event.key == "backspace":
            self.action_pick(self.value[:-1], typing=True)
        elif letter.isalnum() or letter in (",", "-"):
            self.action_pick((self.value if self._typing or letter == "," else "") + letter, typing=True)

    def on_blur(self) -> None:
        self._typing = False

    def action_turn(self, direction: int) -> None:
        at = self.options.index(self.value) + direction if self.value in self.options else 0
        self.action_pick(self.options[at % len(self.options)])

    def action_pick(self, value: str, typing: bool = False) -> None:
        self.value = value
        self._typing = typing
        self.redraw()
        self.post_message(self.Turned(self))


_WIDEST_LABEL = 25


class FieldRows(Canvas):
    """Fields with their labels. It draws those itself, since a widget for each would be slow to open."""

    DEFAULT_CSS = """
    FieldRows { width: 1fr; }
    FieldRows > Field, FieldRows > Chooser { width: 1fr; height: 1; }
    """

    def __init__(self, rows: Iterable[tuple[str, Widget]], least_width: int = 0) -> None:
        super().__init__()
        self._rows = [(clipped(label, _WIDEST_LABEL), field) for label, field in rows]
        self._indent = 1 + max(least_width, *(cell_len(label) for label, _ in self._rows))
        self.styles.height = len(self._rows)

    def compose(self) -> ComposeResult:
        """A text box's text is in line with a chooser's first word, which has a bracket before it."""
        for label, field in self._rows:
            indent = cell_len(label) + 1 if field.id == "network" else self._indent  # its text needs the room
            field.styles.margin = (0, 0, 0, indent + isinstance(field, Input))
            yield field

    def draw(self, width: int, height: int) -> list[Line]:
        focused = self.screen.focused
        return [[span(label, KEY if field is focused else PLAIN)] for label, field in self._rows]

    def on_descendant_focus(self) -> None:
        self.redraw()

    def on_descendant_blur(self) -> None:
        self.redraw()


_AUTO = "auto"
_AUTO_WHEN_EMPTY = ("conv", "seed", "data_seed", "forget_bias", "outputs")


class Entry(NamedTuple):
    label: str
    help: str
    text: str
    options: Sequence[str] = ()
    example: str = ""
    option_help: Mapping[str, str] = {}
    typable: bool = False  # may something be typed in place of the options?


class Form(Dialog):
    """A dialog of text boxes and choosers, by name. It hands over only the values that were changed."""

    def __init__(
        self, heading: str, entries: Mapping[str, Entry], apply: Callable[[dict[str, str]], None]
    ) -> None:
        super().__init__(heading)
        self._entries = entries
        self._apply = apply
        self._fields = {
            name: Chooser(entry.options, entry.text, name, entry.typable)
            if entry.options
            else Field(entry.text, entry.example, name)
            for name, entry in entries.items()
        }
        self._refused = ""
        self.set_class("network" in entries, "long")

    def body(self) -> ComposeResult:
        with VerticalScroll(id="fields", can_focus=False):
            yield FieldRows((self._entries[name].label, field) for name, field in self._fields.items())

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        event.widget.scroll_visible(animate=False, immediate=True)
        name = event.widget.id or ""
        refused = self._refused
        self._refused = ""
        if name in self._entries and name != refused:
            self.explain(name)

    def on_chooser_turned(self, event: Chooser.Turned) -> None:
        self.explain(event.chooser.id or "")

    def explain(self, name: str) -> None:
        entry = self._entries[name]
        self.say(entry.option_help.get(self._fields[name].value, entry.help))

    def submit(self) -> None:
        typed = {name: field.value.strip() for name, field in self._fields.items()}
        self._apply({name: text for name, text in typed.items() if text != self._entries[name].text})

    def refuse(self, error: InputError) -> None:
        name = error.setting or ""
        if field := self._fields.get(name):
            self._refused = "" if field.has_focus else name
            self.set_focus(field)
            if isinstance(field, Field):
                field.select_all()
        named = self._entries.get(name) or ABOUT.get(name)
        self.say(f"{named.label}: {error.reason}" if named else error.reason, bad=True)


def settings_form(
    heading: str,
    names: Sequence[str],
    settings: Settings,
    apply: Callable[[dict[str, Any]], None],
    network: str = "",
) -> Form:
    """`network` is the text of the network in use, to start from when writing one."""

    def unset(name: str, text: str) -> bool:
        return getattr(settings.defaults, name) is None and text in ("", _AUTO)

    return Form(
        heading,
        {name: _entry(name, settings, network) for name in names},
        lambda changes: apply({name: None if unset(name, text) else text for name, text in changes.items()}),
    )


def _entry(name: str, settings: Settings, network: str) -> Entry:
    about = settings.about(name)
    text = network if name == "network" else settings.text(name)
    if settings.network and name in SHORT_FORMS:  # the text overrules it
        text = ""
    effect = "The run goes on." if about.effect == Effect.LIVE else "A change restarts the run."
    entry = Entry(
        about.label,
        f"{about.help} {effect}",
        text,
        example=_AUTO if name in _AUTO_WHEN_EMPTY else "as written" if name in SHORT_FORMS else "none",
    )
    if name == "init":
        entry = entry._replace(
            option_help={start: f"{formula}. {effect}" for start, formula in STARTS.items()}
        )
    if not isinstance(about.read, Choice):
        return entry
    if getattr(settings.defaults, name) is None and name != "dataset":
        return entry._replace(options=(_AUTO, *about.read.options), text=text or _AUTO)
    typable = isinstance(about.read, ChoiceList)
    overruled = any(getattr(settings, other) != getattr(settings.defaults, other) for other in about.replaces)
    return entry._replace(options=about.read.options, text="" if overruled else text, typable=typable)
