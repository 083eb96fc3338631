"""The flags that write files, and `gatelab export`."""

import sys
from collections.abc import Callable
from contextlib import closing
from itertools import combinations
from pathlib import Path
from typing import Any

import click

from gatelab import InputError
from gatelab.experiments.session import Session
from gatelab.files.disk import ExistsError, check_writable, same_file, write_bytes
from gatelab.files.exports import EXPORTS, exporting
from gatelab.files.exports.plots import check_figure
from gatelab.lab.settings import blaming, flag
from gatelab.text.reading import expanded
from gatelab.text.wording import plain
from gatelab_tui.cli.help_page import WritesFile
from gatelab_tui.cli.options import FILE, Command
from gatelab_tui.cli.progress import Progress
from gatelab_tui.on_screen import on_screen

# Each flag's name, and the export that it makes. --weights is taken: it reads a file.
_KINDS = {"save_weights" if kind == "weights" else kind: kind for kind in EXPORTS}

force_option = click.option("--force", cls=WritesFile, is_flag=True, help="Overwrite files without asking.")


def file_option(name: str, about: str) -> Callable[[Command], Command]:
    return click.option(flag(name), cls=WritesFile, type=FILE, metavar="FILE", help=about)


def file_options(command: Command) -> Command:
    abouts = {"save": "The whole experiment, for `gatelab open`."} | {
        name: EXPORTS[kind].help for name, kind in _KINDS.items()
    }
    command = force_option(command)
    for name, about in reversed(abouts.items()):
        command = file_option(name, about)(command)
    return command


class Files:
    """The files that a command is to write. It takes their flags out of the options, and checks them."""

    def __init__(self, options: dict[str, Any], source: Path | None = None, may_move: bool = True) -> None:
        """`source` is the saved experiment, if any. Only a plot that `may_move` can be a GIF."""
        force = options.pop("force")
        self.paths: dict[str, Path] = {
            name: path for name in ("save", *_KINDS, "screenshot") if (path := options.pop(name, None))
        }
        for (one, path), (other, other_path) in combinations(self.paths.items(), 2):
            if same_file(path, other_path):
                raise InputError(f"{flag(one)} and {flag(other)} name the same file; each needs its own name")
        # Each file that is read, by the only flag that may write it again.
        writers = {"weights": "save_weights", "data": "", "test": "", "corpus": "", "network": ""}
        read = [(source, "save")]
        for name, writer in writers.items():
            given = options.get(name)  # a sweep may have several
            read += [(file, writer) for file in (given if isinstance(given, tuple) else [given])]
        for name, path in self.paths.items():
            with blaming(name):
                if any(file and name != writer and _is_file(file, path) for file, writer in read):
                    raise InputError(f"{plain(path)} is read by this command; choose another name")
                if name == "plot":
                    check_figure(path, may_move)
                elif name in _KINDS:
                    EXPORTS[_KINDS[name]].check(path)
                try:
                    check_writable(path, force)
                except ExistsError as error:
                    if not (sys.stdin.isatty() and click.confirm(f"{error.reason}. Overwrite it?", err=True)):
                        raise InputError(f"{error.reason}; choose another name, or add --force") from None

    def write(self, session: Session) -> None:
        """Write every file. One that fails does not stop the others."""
        failures = []
        for name, path in self.paths.items():
            try:
                with blaming(name):
                    _write(name, session, path)
            except InputError as error:
                failures.append(error)
        if failures:
            raise failures[0]


def _is_file(file: str | Path, path: Path) -> bool:
    """Are they one plain file? A terminal may be both read and written."""
    return same_file(Path(file), path) and expanded(path).is_file()


def _write(name: str, session: Session, path: Path) -> None:
    if name == "save":
        from gatelab.files.session_writer import save

        save(session, path, overwrite=True)
    elif name == "screenshot":
        write_bytes(path, _picture(session, path), overwrite=True)
    else:
        pieces = exporting(_KINDS[name], on_screen(session), path, True)
        with Progress() as progress, closing(pieces):
            if any(progress.interrupted for _ in pieces):
                raise click.Abort


def _picture(session: Session, path: Path) -> bytes:
    import asyncio

    from gatelab_tui.app import GatelabApp
    from gatelab_tui.screenshot import check_screenshot, staged

    check_screenshot(path)
    return asyncio.run(staged(GatelabApp(session), (120, 40)))


@click.command()
@click.argument("file", type=FILE)
@file_option("screenshot", "The app's screen, as SVG.")
@file_options
def export(file: Path, **options: Any) -> None:
    """Write a saved experiment's results to files."""
    from gatelab.files.session_reader import load_session

    files = Files(options, source=file)
    if not files.paths:
        raise InputError(f"say what to write: {', '.join(map(flag, [*_KINDS, 'screenshot']))}")
    files.write(load_session(file))
