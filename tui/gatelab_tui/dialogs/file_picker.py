"""Opening a table, a saved experiment or earlier work, with a preview."""

# os.path keeps the trailing slash of what is typed, where pathlib would drop it.
# ruff: noqa: PTH111, PTH112, PTH119, PTH120

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Input, Label, OptionList

from gatelab import InputError
from gatelab.data.choices import Choices
from gatelab.data.problem import problem
from gatelab.data.readers import sheet_from_text
from gatelab.files.session_reader import summary
from gatelab.lab.weights_reader import as_weights
from gatelab.text.values import Whole
from gatelab.text.wording import aligned, counted, listed, plain
from gatelab_tui import autosave, labels
from gatelab_tui.dialogs.dialog import Dialog
from gatelab_tui.dialogs.prompt import Field

_PREVIEW_BYTES, _MOST_ENTRIES = 20_000, 300


def kind_of(path: Path) -> str:
    """experiment, weights or table."""
    with suppress(OSError, ValueError), path.open(encoding="utf-8-sig", errors="replace") as file:
        if (start := file.read(200)).lstrip().startswith("{"):
            return "experiment" if '"format"' in start else "weights"
    return "table"


class FilePicker(Dialog):
    VERB = "Open"
    BINDINGS = [
        Binding("up", "turn(-1)", "Up", priority=True),
        Binding("down", "turn(1)", "Down", priority=True),
    ]

    def __init__(self, open_file: Callable[[Path, int | None], None]) -> None:
        super().__init__("Open")
        self._open = open_file
        self._path, self._outputs = (
            Field("", "type a path, or pick below"),
            Field("", "1, unless the file marks them"),
        )
        self._list, self._preview = OptionList(compact=True), Label(markup=False, id="preview")
        self._list.can_focus = False
        self._entries: list[Path] = []

    def body(self) -> ComposeResult:
        yield Horizontal(Label("File"), self._path, classes="field")
        yield Horizontal(Label("Output columns"), self._outputs, classes="field")
        yield Horizontal(self._list, self._preview, id="browser")

    def on_mount(self) -> None:
        self._browse()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._browse() if event.input is self._path else self._show()

    def _browse(self) -> None:
        typed = os.path.expanduser(self._path.value)
        parent, start = Path(os.path.dirname(typed)), os.path.basename(typed)
        if parent == autosave.folder():
            names = {
                path: time.strftime("%d %b %Y %H:%M:%S", time.localtime(when))
                for when, path in autosave.earlier()
            }
        else:
            names = {autosave.folder(): "Earlier work/"} if not typed and autosave.earlier() else {}
            with suppress(OSError, ValueError):
                found = [
                    p for p in parent.iterdir() if p.name.startswith(start) and (start or p.name[0] != ".")
                ]
                names |= {
                    path: plain(path.name) + "/" * os.path.isdir(path)
                    for path in sorted(found)[:_MOST_ENTRIES]
                }
            names |= {} if start else {parent / "..": "../"}
        self._entries = [path for path in names if path.name.startswith(start)]
        self._list.set_options([Content(names[path]) for path in self._entries])
        self._list.highlighted = 0 if self._entries else None
        self._show()

    @property
    def _chosen(self) -> Path:
        at = self._list.highlighted
        return Path(self._path.value) if at is None else self._entries[at]

    def _count(self) -> int | None:
        return Whole(1)(self._outputs.value) if self._outputs.value.strip() else None

    def _show(self) -> None:
        self.say("")
        try:
            self._preview.update("\n".join(self._previewed(self._chosen)))
        except InputError as error:
            self._preview.update(error.reason)
        except (OSError, ValueError):
            self._preview.update("This is not a text file that can be read.")

    def _previewed(self, path: Path) -> list[str]:
        if not path.is_file():
            return ["The app saves here by itself."] * (path == autosave.folder())
        if (kind := kind_of(path)) != "table":
            if kind == "experiment":
                return ["A saved experiment.", "", *summary(path).split(", ")]
            return [f"A weights file with {counted(len(as_weights(path).params), 'parameter')}."]
        with path.open(encoding="utf-8-sig") as file:
            lines, whole = file.readlines(_PREVIEW_BYTES), not file.read(1)
        table = problem(
            sheet_from_text(plain(path.name), "".join(lines)), Choices(outputs=self._count())
        ).table
        rows = [list(map(labels.cell, [*x, *y])) for x, y in zip(table.inputs[:6], table.targets)]
        size = f"{'' if whole else 'Over '}{counted(len(table), 'row')}"
        grid = aligned([table.input_names + table.target_names, *rows])
        return [line[:41] for line in (f"{size}; the target is {listed(table.target_names)}", *grid)]

    def action_turn(self, direction: int) -> None:
        if self._entries:
            self._list.highlighted = ((self._list.highlighted or 0) + direction) % len(self._entries)
            self._show()

    def on_option_list_option_selected(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        if os.path.isdir(self._chosen) and self._entries:
            self._path.value = os.path.normpath(self._chosen).rstrip(os.sep) + os.sep
            self._path.cursor_position = len(self._path.value)
        else:
            super().action_submit()

    def submit(self) -> None:
        self._open(self._chosen, self._count())
