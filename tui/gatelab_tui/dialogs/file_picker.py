"""Opening a table, a saved experiment or earlier work. The preview of a table shows how it is read."""

# os.path keeps the trailing slash of what is typed, and answers for a path that cannot be looked at.
# ruff: noqa: PTH111, PTH112, PTH113, PTH119, PTH120
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.timer import Timer
from textual.widgets import Input, Label

from gatelab import InputError, Settings
from gatelab.data.readers import as_sheet
from gatelab.data.sheet import Sheet
from gatelab.files.session_reader import summary
from gatelab.lab.settings import DEFAULTS
from gatelab.lab.weights.reader import as_weights
from gatelab.text.reading import first_bytes
from gatelab.text.wording import counted, plain
from gatelab_tui import autosave
from gatelab_tui.dialogs.dialog import Dialog
from gatelab_tui.dialogs.forms import FieldRows
from gatelab_tui.dialogs.lists import Choices, Command
from gatelab_tui.dialogs.prompt import Field
from gatelab_tui.dialogs.table_preview import LABEL_WIDTH, Preview, TableChoices, table_preview

_MOST_ENTRIES = 300


def kind_of(path: Path) -> Literal["experiment", "weights", "table"]:
    with suppress(InputError):
        start = first_bytes(path, 400).replace(b"\0", b"")  # so that UTF-16 looks like any other text
        if re.match(rb'[\xef\xbb\xbf\xff\xfe\s]*(\{\s*"|\[\s*[\[{])', start):
            return "experiment" if b'"format"' in start else "weights"
    return "table"


def size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def listing(folder: Path, start: str) -> dict[Path, str]:
    """The files in a folder whose names begin with `start`, and what to call each."""
    if folder == autosave.folder():
        earlier = [(when, path) for when, path in autosave.earlier() if path.name.startswith(start)]
        return {path: time.strftime("%d %b %Y %H:%M:%S", time.localtime(when)) for when, path in earlier}
    names: dict[Path, str] = {}
    with suppress(OSError, ValueError):
        found = [path for path in folder.iterdir() if path.name.startswith(start)]
        for path in sorted(path for path in found if start or path.name[0] != ".")[:_MOST_ENTRIES]:
            names[path] = plain(path.name) + ("/" if os.path.isdir(path) else "")
    return names if start else names | {folder / "..": "../"}


def described(path: Path) -> list[str]:
    """The preview of anything but a table."""
    if not os.path.isfile(path):
        return ["The app saves here by itself."] if path == autosave.folder() else []
    if kind_of(path) == "experiment":
        return ["A saved experiment.", "", *summary(path).split(", ")]
    return [f"A weights file with {counted(as_weights(path).parameters, 'parameter')}."]


_OTHER_ROWS = 16  # of the box, besides the list and the preview
_QUICK_BYTES = 50_000  # a larger file is read in the background, once the cursor rests on it
_QUICK_CELLS = 20_000
_MOST_BYTES = 20_000_000
_REST = 0.25  # seconds


class FilePicker(Dialog):
    VERB = "Open"
    DEFAULT_CSS = "FilePicker #preview { text-wrap: nowrap; text-overflow: clip; }"

    def __init__(self, open_file: Callable[[Path, dict[str, Any]], None], settings: Settings) -> None:
        """`open_file` gets the path and, for a table, its settings."""
        super().__init__("Open")
        self._open = open_file
        self._settings = settings
        self._path = Field("", "type a path, or pick below")
        self._list = Choices()
        self._preview = Label(markup=False, id="preview")
        self._choices = TableChoices()
        self._entries: list[Path | Sheet] = []
        self._shown: Path | Sheet | None = None
        self._read: tuple[object, Sheet] | None = None  # the last file read, by its path and time
        self._timer: Timer | None = None
        self._height = min(max(self.app.size.height - _OTHER_ROWS, 8), 20)

    def body(self) -> ComposeResult:
        browser = Horizontal(self._list, self._preview, id="browser")
        for widget in (browser, self._list, self._preview):
            widget.styles.height = self._height
        self.note.styles.height = 4
        yield FieldRows([("File", self._path)], LABEL_WIDTH)
        yield browser
        yield self._choices

    def on_mount(self) -> None:
        self._browse()

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input is self._path:
            self._browse()
        elif event.input.has_focus:
            self._show()

    def on_chooser_turned(self) -> None:
        self._show()

    # The list

    def _browse(self) -> None:
        typed = os.path.expanduser(self._path.value)
        names: dict[Path | Sheet, str] = {}
        if not typed and isinstance(self._settings.data, Sheet):
            names[self._settings.data] = "The open table"
        if not typed and autosave.earlier():
            names[autosave.folder()] = "Earlier work/"
        for path, name in listing(Path(os.path.dirname(typed)), os.path.basename(typed)).items():
            names[path] = name
        self._entries = list(names)
        self._list.show([Command(name) for name in names.values()])
        self._show()

    @property
    def _chosen(self) -> Path | Sheet:
        at = self._list.at
        return Path(self._path.value) if at is None else self._entries[at]

    def action_move(self, step: int) -> None:
        if self.focused is not self._path:
            super().action_move(step)
        elif self._entries:
            self._list.show(self._list.rows, ((self._list.at or 0) + step) % len(self._entries))
            self._show()

    # The preview

    def _show(self) -> None:
        chosen = self._chosen
        is_first = self._shown is None
        if chosen != self._shown:
            self._shown = chosen
            self._choices.fill(self._settings if isinstance(chosen, Sheet) else DEFAULTS)
        is_file = isinstance(chosen, Path) and os.path.isfile(chosen)
        is_table = isinstance(chosen, Sheet) or (is_file and kind_of(chosen) == "table")
        self._choices.visible = is_table
        if self._timer:
            self._timer.stop()
        work = partial(self._previewed, chosen, is_table, self._typed())
        size = size_of(chosen) if isinstance(chosen, Path) and is_file else 0
        cells = len(chosen) * len(chosen.columns) if isinstance(chosen, Sheet) else 0
        if size > _MOST_BYTES:
            self._display(Preview(Content("It is too large to preview.")))
        elif size > _QUICK_BYTES or cells > _QUICK_CELLS:
            self.say("Reading…")
            self._timer = self.set_timer(_REST, partial(self._in_background, work))
        elif is_first and is_file:  # the readers take a moment to load, and the box need not wait
            self._in_background(work)
        else:
            self._display(work())

    def _in_background(self, work: Callable[[], Preview]) -> None:
        def finish(preview: Preview) -> None:
            if asked == (self._chosen, self._typed()):
                self._display(preview)

        asked = (self._chosen, self._typed())
        self.run_worker(lambda: self.call_later(finish, work()), thread=True)

    def _previewed(self, chosen: Path | Sheet, is_table: bool, typed: dict[str, Any]) -> Preview:
        try:
            if isinstance(chosen, Sheet) or is_table:
                return table_preview(self._settings, {"data": self._sheet(chosen), **typed}, self._height)
            return Preview(Content("\n".join(described(chosen))))
        except InputError as error:
            return Preview(Content(), refusal=error)

    def _display(self, preview: Preview) -> None:
        self._preview.update(preview.body)
        if preview.refusal:
            self.refuse(preview.refusal)
        else:
            self.say(preview.note)

    def _sheet(self, chosen: Path | Sheet) -> Sheet:
        if isinstance(chosen, Sheet):
            return chosen
        version: object = None
        with suppress(OSError, ValueError):
            version = (chosen, chosen.stat().st_mtime_ns)
        read = self._read
        if read is None or version is None or read[0] != version:
            read = self._read = (version, as_sheet(chosen))
        return read[1]

    def _typed(self) -> dict[str, Any]:
        return self._choices.typed(self._settings)

    # Opening

    def action_pick(self) -> None:
        """A first click on a table shows it, so that its choices can be reached."""
        is_new = self._chosen != self._shown
        self._show()
        if not (is_new and self._choices.visible):
            self.action_submit()

    def action_submit(self) -> None:
        chosen = self._chosen
        if isinstance(chosen, Path) and os.path.isdir(chosen) and self._entries:
            self._path.value = os.path.normpath(chosen).rstrip(os.sep) + os.sep
            self._path.cursor_position = len(self._path.value)
        else:
            super().action_submit()

    def submit(self) -> None:
        chosen = self._chosen
        path = Path(chosen.name) if isinstance(chosen, Sheet) else chosen
        is_table = isinstance(chosen, Sheet) or kind_of(chosen) == "table"
        self._open(path, {"data": self._sheet(chosen), **self._typed()} if is_table else {})
