"""A question that takes a y, so that a second press of enter cannot answer it by accident."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Label

from gatelab_tui.dialogs.dialog import Dialog


class ConfirmOverwrite(Dialog):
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
