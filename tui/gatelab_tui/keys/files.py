"""Saving, opening and exporting."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from gatelab import save
from gatelab.files.disk import ExistsError, check_writable, write_bytes
from gatelab.files.exports import EXPORTS, exporting
from gatelab.files.session_reader import load_session
from gatelab.lab.weights.reader import as_weights
from gatelab.text.wording import counted, plain
from gatelab_tui.base_screen import HOME_TAB, BaseScreen
from gatelab_tui.dialogs.dialog import ConfirmOverwrite
from gatelab_tui.dialogs.file_picker import FilePicker, kind_of
from gatelab_tui.dialogs.forms import Entry, Form
from gatelab_tui.dialogs.prompt import Question
from gatelab_tui.key_table import Action, Key
from gatelab_tui.on_screen import on_screen
from gatelab_tui.screenshot import check_screenshot, screenshot


def ask_to_save(screen: BaseScreen) -> None:
    def write(path: Path) -> None:
        save(screen.services.session, path, overwrite=True)
        screen.services.save_name = str(path)
        screen.changed(f"Saved {plain(path)}. `gatelab open` or the key o brings it back.")

    hint = "enter saves everything that is open"
    answer = partial(write_if_allowed, screen, write=write)
    screen.prompt.ask(Question("Save as:", screen.services.save_name, hint, answer, always=True))


def ask_to_export(screen: BaseScreen) -> None:
    def apply(changes: dict[str, str]) -> None:
        kind = changes.get("kind", first)
        name = changes.get("file") or (EXPORTS[kind].file if kind in EXPORTS else "screenshot.svg")
        (EXPORTS[kind].check if kind in EXPORTS else check_screenshot)(Path(name))
        write_if_allowed(screen, name, lambda path: _export(screen, kind, path, picture))

    kinds = [*EXPORTS, "screenshot"]
    first = "plot" if screen.TAB in ("Sweep", "Graph") else kinds[0]
    picture = screenshot(screen.app)
    abouts = {kind: export.help for kind, export in EXPORTS.items()} | {"screenshot": "This screen, as SVG."}
    entries = {
        "kind": Entry("What", "", first, kinds, option_help=abouts),
        "file": Entry(
            "File", "Leave it empty for a file named after what it holds.", "", example="its usual name"
        ),
    }
    screen.app.push_screen(Form("Export", entries, apply))


def _export(screen: BaseScreen, kind: str, path: Path, picture: bytes) -> None:
    done = f"Exported {plain(path)}."
    if kind not in EXPORTS:
        write_bytes(path, picture, overwrite=True)
        screen.changed(done)
        return
    shown = on_screen(screen.services.session)
    if kind.startswith("plot"):
        screen.services.figures.export(kind, shown, path)
        return

    def steps() -> Iterator[None]:
        for _ in exporting(kind, shown, path, overwrite=True):
            screen.notice = f"Exporting {plain(path)}. Space gives up."
            yield
        screen.notice = done

    screen.work_on(steps())
    screen.changed()


def write_if_allowed(screen: BaseScreen, name: str, write: Callable[[Path], None]) -> None:
    """Write to a named file, after asking if that would overwrite one."""
    path = Path(name.strip())
    screen.services.check_target(path)
    try:
        check_writable(path, overwrite=False)
    except ExistsError as error:
        dialog = ConfirmOverwrite(f"{error.reason}.", partial(write, path))
        screen.app.call_later(screen.app.push_screen, dialog)
    else:
        write(path)


def ask_to_open(screen: BaseScreen) -> None:
    lab = screen.lab if screen.TAKES_TABLES else screen.services.session.lab
    screen.app.push_screen(FilePicker(partial(_open, screen), lab.settings))


def _open(screen: BaseScreen, path: Path, table: dict[str, Any]) -> None:
    """Open a file of any kind. `table` holds the settings for a table, and is empty for any other file."""
    session = screen.services.session
    kind = "table" if table else kind_of(path)
    tab = screen.TAB if screen.TAKES_TABLES else "Train"
    lab = screen.lab if screen.TAKES_TABLES else session.lab
    notice = "u brings back what was here."
    if kind == "experiment":
        opened = load_session(path)
        if changes := len(opened.in_focus.done):
            notice = f"u undoes its {counted(changes, 'change')}, and then brings back what was here."
        session.take_in(opened)
        notice += f" {screen.services.tutor.resume()}"
        tab = opened.screen or HOME_TAB[opened.focus]
    elif kind == "table":
        notes = lab.configure(**table).table.notes
        notice = " ".join([*notes[:1], notice])
    elif (weights := as_weights(path)).cell:
        session.recurrent.configure(weights=weights)
        tab = "RNN"
    else:
        lab.configure(weights=weights)
    screen.services.player.pause()
    screen.app.call_later(screen.services.action_show, tab, f"Opened {plain(path.name)}. {notice}".strip())


ACTIONS = (
    Action(
        Key.OPEN,
        "Open a table, a saved experiment or earlier work",
        ask_to_open,
        "load import data csv resume",
    ),
    Action(Key.SAVE, "Save the experiment", ask_to_save),
    Action(
        None,
        "Export the history, weights, a figure, a script or a screenshot",
        ask_to_export,
        " ".join(EXPORTS),
    ),
)
