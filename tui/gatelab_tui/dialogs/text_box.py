"""A box of text to read: the help, or a proof."""

from collections.abc import Iterable
from itertools import groupby

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from gatelab_tui.terminal.lean import Overlay


def key_table(keys: Iterable[tuple[str, str, str]]) -> Table:
    """From each key's heading, its names and what it does."""
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="bold cyan", no_wrap=True)
    for heading, group in groupby(keys, key=lambda key: key[0]):
        if table.row_count:
            table.add_row()
        table.add_row("", Text(heading, "bold"))
        for _, names, does in group:
            table.add_row(Text(names), Text(does))
    return table


class TextDialog(Overlay):
    BINDINGS = [Binding("escape,question_mark,q,enter,P", "dismiss", "Close")]

    def __init__(self, heading: str, body: Table | list[str]) -> None:
        super().__init__()
        self._heading = heading
        self._body = body if isinstance(body, Table) else Content("\n".join(body))

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="box") as box:
            box.border_title = Content(self._heading)
            box.border_subtitle = "↑↓ scroll · enter closes"
            yield Static(self._body)

    def on_click(self) -> None:
        if self.is_active:
            self.dismiss()
