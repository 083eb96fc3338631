"""Opening the app, and the commands that do little else: `open`, `follow` and `lesson`."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from functools import wraps
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from gatelab import Experiment, InputError
from gatelab.experiments.session import Session
from gatelab.lab.settings import blaming
from gatelab.text.reading import expanded
from gatelab.text.values import Number
from gatelab_tui.cli.options import FILE, Refusal, checked, completing, given

if TYPE_CHECKING:
    from gatelab.course.lessons import Lesson
    from gatelab.files.sharing import Shared
_PATIENCE = 2  # seconds to wait for a lecturer who is just starting
_NICENESS = 10  # a whole class redraws at each of the lecturer's keys, and must not hold up the next


class Opening(NamedTuple):
    session: Session
    lesson: "Lesson | None" = None
    notice: str = ""
    followed: "tuple[Path, Shared] | None" = None
    previews_table: bool = False


def opens_app(prepare: Callable[..., Opening | None]) -> Callable[..., None]:
    """Makes a command of a function that says what to open. A group does so only if no command follows."""

    @click.option(
        "--speed",
        metavar="N|max",
        help="Epochs a second in the app.",
        callback=checked(lambda text: inf if text.lower() == "max" else Number(least=1)(text)),
    )
    @click.option("--share", metavar="FILE", type=FILE, help="Let a class watch with `gatelab follow FILE`.")
    @click.option(
        "--bandwidth",
        metavar="KBIT/S",
        callback=checked(Number(least=8)),
        help="Send at most this; for tmux or screen, where it is 192.",
    )
    @wraps(prepare)
    def command(speed: float | None, share: Path | None, bandwidth: float | None, **options: Any) -> None:
        context = click.get_current_context()
        if not context.invoked_subcommand:
            if opening := prepare(**options):
                _launch(opening, speed, share, bandwidth)
        elif given(options) or speed or share or bandwidth:
            raise Refusal(
                f"put the options after the command: {context.command_path} {context.invoked_subcommand} …"
            )

    return command


def _launch(opening: Opening, speed: float | None, share: Path | None, bandwidth: float | None) -> None:
    if share and opening.followed:
        raise Refusal("--share: a screen that is followed cannot be shared again")
    has_terminal = all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    if not has_terminal or os.environ.get("TERM") == "dumb":
        raise Refusal("the app needs a terminal (over SSH, use ssh -t). Without one, use `gatelab train`.")
    from gatelab_tui.app import GatelabApp
    from gatelab_tui.follower import FollowerApp
    from gatelab_tui.terminal.running import link_to_terminal, run_in_terminal

    link = link_to_terminal(bandwidth)
    app: GatelabApp
    if opening.followed:
        app = FollowerApp(*opening.followed, speed, link)
    else:
        app = GatelabApp(opening.session, speed, opening.lesson, link, opening.notice)
        app.previews_table = opening.previews_table
    if share:
        with blaming("share"):
            app.first_notice = f"{app.first_notice} {app.lecturer.start(share)}".strip()
    try:
        run_in_terminal(app, app.wind_up)
    finally:
        if problem := app.wind_up():
            click.echo(problem, err=True)
        elif app.autosave.has_saved:
            click.echo("Your work is saved. `gatelab --resume` brings it back.", err=True)
    sys.exit(app.return_code)


def resumed() -> Opening:
    from gatelab_tui.autosave import latest

    session, notice = latest()
    return Opening(session, notice=notice)


@click.command("open")
@click.argument("file", type=FILE, required=False)
@opens_app
def open_file(file: Path | None) -> Opening | None:
    """Open a saved experiment, or list the autosaves."""
    from gatelab.files.session_reader import load_session, summary

    if file:
        return Opening(load_session(file))
    from gatelab_tui.autosave import earlier

    for _, path in earlier():
        try:
            click.echo(f"{path}\n    {summary(path)}")
        except InputError as error:
            click.echo(error.reason)
    if not earlier():
        raise Refusal("give a FILE; the app has not saved any work yet")
    return None


@click.command()
@click.argument("file", type=FILE)
@opens_app
def follow(file: Path) -> Opening:
    """Watch a screen that is shared with --share."""
    from gatelab.files.sharing import read_shared

    deadline = time.monotonic() + _PATIENCE
    while not os.path.lexists(expanded(file)) and time.monotonic() < deadline:
        time.sleep(0.05)
    shared = read_shared(file)
    assert shared
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    return Opening(shared.session, followed=(file, shared))


def _lesson_names() -> Iterable[str]:
    from gatelab.course.lessons import shipped

    return shipped()


@click.command()
@click.argument("name", required=False, shell_complete=completing(_lesson_names, files=True))
@click.option("--list", "only_list", is_flag=True, help="Name the lessons and exit.")
@click.option("--record", "only_record", is_flag=True, help="Print your ticks as CSV, to hand in.")
@opens_app
def lesson(name: str | None, only_list: bool, only_record: bool) -> Opening | None:
    """Open a lesson by NAME, or your own .toml file."""
    from gatelab.course.lessons import Lesson, chapters
    from gatelab_tui.state.tutor import own_record

    if only_record and name:
        raise click.UsageError("--record takes no name; to make a file of it, add > FILE")
    if only_record:
        click.echo(own_record().as_csv().decode(), nl=False)
    elif only_list:
        for chapter, lessons in chapters().items():
            for one in lessons:
                click.echo(f"{one.name:15} {one.title:38} {chapter if one is lessons[0] else ''}".rstrip())
    else:
        return Opening(Session(Experiment(), screen="Lessons"), Lesson(name) if name else None)
    return None
