"""Boxes over the screen: one that stays open to say why its answer was refused, and one of text to read."""

from collections.abc import Callable, Sequence
from itertools import groupby
from textwrap import wrap

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Label, Static

from gatelab import InputError
from gatelab_tui.terminal.paced_app import Overlay


class Dialog(Overlay):
    """A box with a body, a note and two buttons. If its answer is refused it stays open and says why."""

    BINDINGS = [
        Binding("escape", "dismiss"),
        Binding("enter", "submit"),
        Binding("up", "move(-1)", priority=True),
        Binding("down", "move(1)", priority=True),
    ]
    KEY = "enter"
    VERB = "Apply"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading
        self.note = Label(markup=False, classes="hint")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def submit(self) -> None:
        """Act on the answer, or raise InputError to refuse it."""

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box", can_focus=False) as box:
            box.border_title = Content(self.heading)
            yield from self.body()
            yield self.note
            buttons = Label(
                f"[@click=screen.submit]{self.KEY} {self.VERB}[/]    [@click=screen.dismiss]esc Cancel[/]",
                id="buttons",
            )
            buttons.auto_links = False
            yield buttons

    def say(self, text: str, bad: bool = False) -> None:
        self.note.update(text)
        self.note.set_class(bad, "refusal")

    def refuse(self, error: InputError) -> None:
        self.say(error.reason, bad=True)

    def action_move(self, step: int) -> None:
        """Go to the next field, or the one before. A dialog with a list moves in that."""
        if step > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def action_pick(self) -> None:
        """Act on a click in the dialog's list."""
        self.action_submit()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def action_submit(self) -> None:
        if not self.is_active:
            return
        try:
            self.submit()
        except InputError as error:
            self.refuse(error)
        else:
            self.dismiss()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self and self.is_active:
            self.dismiss()


class ConfirmOverwrite(Dialog):
    """Asks before a file is overwritten. It takes a y, so that a second enter cannot answer by accident."""

    BINDINGS = [Binding("y,Y", "submit", "Yes"), Binding("n,N,enter", "dismiss", "No")]
    KEY = "y"
    VERB = "Overwrite"

    def __init__(self, question: str, yes: Callable[[], None]) -> None:
        super().__init__("Overwrite?")
        self._question = question
        self._yes = yes

    def body(self) -> ComposeResult:
        yield Label(self._question, markup=False, classes="wide")

    def submit(self) -> None:
        self._yes()


_WIDTH = 75  # inside the box, beside its scroll bar
_HEADING = 9  # columns


def help_table(entries: Sequence[tuple[str, str, str]]) -> Content:
    """The help page, from each entry's heading, mark and meaning. Rich's tables take too long to lay out."""
    marks = max(len(mark) for _, mark, _ in entries)
    indent = _HEADING + marks + 2
    lines: list[Content] = []
    for heading, group in groupby(entries, key=lambda entry: entry[0]):
        for number, (_, mark, meaning) in enumerate(group):
            name = heading[: _HEADING - 1] if number == 0 else ""
            text = f"\n{' ' * indent}".join(wrap(meaning, _WIDTH - indent))
            style = "bold ansi_cyan" if heading == "Keys" else "bold"
            lines.append(
                Content.assemble((name.ljust(_HEADING), "dim"), (mark.rjust(marks), style), "  ", text)
            )
    return Content("\n").join(lines)


class TextDialog(Overlay):
    BINDINGS = [Binding("escape,question_mark,q,enter", "dismiss", "Close")]

    def __init__(self, heading: str, body: Content | list[str]) -> None:
        super().__init__()
        self._heading = heading
        self._body = body if isinstance(body, Content) else Content("\n".join(body))

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box") as box:
            box.border_title = Content(self._heading)
            box.border_subtitle = "enter closes"
            yield Static(self._body)

    def on_click(self) -> None:
        if self.is_active:
            self.dismiss()
