"""A one-line question in place of the verdict, so that the panels stay in sight and keep moving."""

from collections.abc import Callable
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.widget import Widget
from textual.widgets import Input, Label

from gatelab import InputError


class Field(Input):
    """A text box whose cursor does not blink, so that it sends nothing while it waits."""

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(value, placeholder, id=id)
        self.cursor_blink = False


class Question(NamedTuple):
    label: str
    value: str
    hint: str
    answer: Callable[[str], str | None]  # may return a notice, and raises InputError to refuse
    neighbour: Callable[[int], object] | None = None  # asks the next or the previous question
    always: bool = False  # answer even with the value untouched
    complete: Callable[[str], list[tuple[str, str]]] | None = None  # words, each with the line that it makes


class Prompt(Vertical):
    BINDINGS = [
        Binding("escape", "close", "Cancel"),
        Binding("tab", "onward(1)", "Next"),
        Binding("shift+tab", "onward(-1)", "Previous"),
    ]
    question: Question | None = None
    _back_to: Widget | None = None

    def __init__(self, answered: Callable[[str | None], None]) -> None:
        """`answered` is called after each answer, with its notice."""
        super().__init__()
        self._tell = answered
        self._label = Label(markup=False)
        self._hint = Label(markup=False, classes="hint")
        self._field = Field()
        self._offers: list[tuple[str, str]] = []
        self._taken: int | None = None  # the offer that tab put in last

    def compose(self) -> ComposeResult:
        yield Horizontal(self._label, self._field)
        yield self._hint

    def ask(self, question: Question) -> None:
        if not self.question:
            self._back_to = self.screen.focused
        self.question = question
        self._label.update(question.label)
        self._say(question.hint)
        self._put(question.value)
        self._field.select_all()
        self.screen.add_class("asking")
        self.screen.set_focus(self._field)

    def _put(self, text: str, taken: int | None = None) -> None:
        with self._field.prevent(Input.Changed):
            self._field.value = text
        self._field.cursor_position = len(text)
        self._taken = taken

    def on_input_changed(self) -> None:
        if self.question and self.question.complete:
            self._taken = None
            self._offers = self.question.complete(self._field.value) if self._field.value else []
            self._say("  ".join(word for word, _ in self._offers) or self.question.hint)

    def _take_offer(self, direction: int) -> None:
        assert self.question and self.question.complete
        if self._taken is None:
            self._offers = self.question.complete(self._field.value)
            place = min(direction, 0)
        else:
            place = self._taken + direction
        if self._offers:
            place %= len(self._offers)
            self._put(self._offers[place][1], taken=place)
            words = [word for word, _ in self._offers]
            self._say("  ".join([f"[{words[place]}]", *words[place + 1 :], *words[:place]]))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        asked = self.question
        if self._answered() and self.question is asked:  # an answer may lead to another question
            self.action_close()

    def on_descendant_blur(self) -> None:
        if self.screen.focused is not self._field and self.screen.focused is not None:
            self._back_to = self.screen.focused
            self.action_close()

    def action_onward(self, direction: int) -> None:
        if self.question and self.question.complete:
            self._take_offer(direction)
        elif self.question and self.question.neighbour and self._answered():
            self.question.neighbour(direction)

    def action_close(self) -> None:
        if self.question:
            self.question = None
            self.screen.set_focus(self._back_to)
            self.screen.remove_class("asking")

    def _answered(self) -> bool:
        try:
            # The value on show may be stale by now, so an untouched one changes nothing.
            if self.question and (
                self.question.always or self._field.selected_text != (self.question.value or None)
            ):
                self._tell(self.question.answer(self._field.value))
        except InputError as error:
            self._say(error.reason, bad=True)
            if not (self.question and self.question.complete):  # a long line is mended, not typed again
                self._field.select_all()
            return False
        return True

    def _say(self, text: str, bad: bool = False) -> None:
        self._hint.update(text)
        self._hint.set_class(bad, "refusal")
