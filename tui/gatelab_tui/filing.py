"""Saving, opening and exporting, as the app does them."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from gatelab import save
from gatelab.files.disk import ExistsError, check_writable, write_bytes
from gatelab.files.exports import EXPORTS, exporting
from gatelab.files.session_reader import load_session
from gatelab.lab.weights import as_weights
from gatelab.text.wording import plain
from gatelab_tui.screens.confirm import Confirm
from gatelab_tui.screens.forms import Entry, Form
from gatelab_tui.screens.picker import FilePicker, kind_of
from gatelab_tui.screenshot import check_screenshot, screenshot
from gatelab_tui.widgets.prompt import Question

if TYPE_CHECKING:
    from gatelab_tui.app import GatelabApp


class Filing:
    def __init__(self, app: "GatelabApp") -> None:
        self._app, self._name = app, "experiment.json"

    def save(self) -> None:
        def write(path: Path) -> None:
            save(self._app.session, path, overwrite=True)
            self._name = str(path)
            self._app.page.changed(f"Saved {plain(path)}. `gatelab open` or the key o brings it back.")

        hint = "enter saves everything that is open · esc cancels"
        question = Question("Save as:", self._name, hint, lambda name: self._asking(name, write), always=True)
        self._app.page.prompt.ask(question)

    def export(self) -> None:
        def apply(changes: dict[str, str]) -> None:
            kind = changes.get("kind", kinds[0])
            name = changes.get("file") or (EXPORTS[kind].file if kind in EXPORTS else "screenshot.svg")
            (EXPORTS[kind].check if kind in EXPORTS else check_screenshot)(Path(name))
            self._asking(name, lambda path: self._export(kind, path, picture))

        kinds, picture = [*EXPORTS, "screenshot"], screenshot(self._app)
        abouts = {kind: export.help for kind, export in EXPORTS.items()} | {
            "screenshot": "This screen, as SVG."
        }
        entries = {
            "kind": Entry("What", "", kinds[0], kinds, option_help=abouts),
            "file": Entry(
                "File", "Leave it empty for a file named after what it holds.", "", example="its usual name"
            ),
        }
        self._app.push_screen(Form("Export", entries, apply))

    def _export(self, kind: str, path: Path, picture: bytes) -> None:
        page, done = self._app.page, f"Exported {plain(path)}."
        if kind not in EXPORTS:
            write_bytes(path, picture, overwrite=True)
            page.changed(done)
            return
        pieces = exporting(kind, self._app.session.current.snapshot, path, overwrite=True)

        def work(_: float, seconds: float) -> bool:
            deadline = perf_counter() + seconds
            with page.changing(urgent=False):
                page.notice = f"Exporting {plain(path)}. Space gives up."
                if any(perf_counter() > deadline for _ in pieces):
                    return True
                page.notice = done
            return False

        page.work_on(work)

    def _asking(self, name: str, write: Callable[[Path], None]) -> None:
        path = Path(name.strip())
        try:
            check_writable(path, overwrite=False)
        except ExistsError as error:
            self._app.call_later(self._app.push_screen, Confirm(f"{error.reason}.", lambda: write(path)))
        else:
            write(path)

    def open(self) -> None:
        self._app.push_screen(FilePicker(self._open))

    def _open(self, path: Path, outputs: int | None) -> None:
        session, kind = self._app.session, kind_of(path)
        screen = session.screen if session.screen in ("Train", "Explain", "Compare") else "Train"
        if kind == "experiment":
            opened = load_session(path)
            for lab in (opened.lab, opened.race, opened.rnn):
                if lab:
                    session.adopt("the opening of a file", lab)
            screen = opened.screen
        else:
            changes = {"data": path, "outputs": outputs} if kind == "table" else {"weights": as_weights(path)}
            screen = "RNN" if kind == "weights" and as_weights(path).recurrent else screen
            (session.shown_on(screen) or session.lab).configure(**changes)
        self._app.player.pause()
        self._app.call_later(
            self._app.action_show, screen, f"Opened {plain(path.name)}. u brings back what was here."
        )
