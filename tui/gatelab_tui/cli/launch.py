"""Opening the app."""

import os
import sys
from collections.abc import Callable
from functools import wraps
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from gatelab import Experiment, InputError, Race
from gatelab.files.session_reader import load_session, summary
from gatelab.lab.session import Session
from gatelab.text.values import Number
from gatelab_tui.cli.options import Refusal, checked, experiment, given, setting_options

if TYPE_CHECKING:
    from gatelab.course.lessons import Lesson


class Opening(NamedTuple):
    session: Session
    lesson: "Lesson | None" = None
    notice: str = ""


def opens_app(prepare: Callable[..., Opening | None]) -> Callable[..., None]:
    """Makes a command of a function that says what to open. A group does so only if no command follows."""

    @click.option(
        "--speed",
        metavar="N|max",
        help="Epochs a second in the app.",
        callback=checked(lambda text: inf if text.lower() == "max" else Number(least=1)(text)),
    )
    @click.option(
        "--bandwidth",
        metavar="KBIT/S",
        callback=checked(Number(least=8)),
        help="Send at most this. Only needed under tmux or screen, where it is 192.",
    )
    @wraps(prepare)
    def command(speed: float | None, bandwidth: float | None, **options: Any) -> None:
        context = click.get_current_context()
        if not context.invoked_subcommand:
            if opening := prepare(**options):
                _launch(opening, speed, bandwidth)
        elif given(options) or speed or bandwidth:
            raise Refusal(
                f"put the options after the command: {context.command_path} {context.invoked_subcommand} …"
            )

    return command


def _launch(opening: Opening, speed: float | None, bandwidth: float | None) -> None:
    if (
        not (sys.stdin.isatty() and sys.stderr.isatty() and sys.stdout.isatty())
        or os.environ.get("TERM") == "dumb"
    ):
        raise Refusal("the app needs a terminal (over SSH, use ssh -t). Without one, use `gatelab train`.")
    from gatelab_tui.app import GatelabApp
    from gatelab_tui.terminal.link import Link

    multiplexed = bool({"TMUX", "STY", "ZELLIJ"} & os.environ.keys()) or os.environ.get(
        "TERM", ""
    ).startswith(("screen", "tmux"))
    app = GatelabApp(opening.session, speed, opening.lesson, Link(bandwidth, multiplexed), opening.notice)
    sys.stderr.reconfigure(errors="replace")  # type: ignore[union-attr]
    if os.name == "posix":
        from gatelab_tui.terminal.driver import PacedDriver
        from gatelab_tui.terminal.hangup import leave_on_hangup

        app.driver_class = PacedDriver
        leave_on_hangup(app.autosave.flush)
    try:
        app.run()
    finally:
        if problem := app.autosave.flush():
            click.echo(problem, err=True)
        elif app.autosave.path.exists():
            click.echo("Your work is saved. `gatelab --resume` brings it back.", err=True)
    sys.exit(app.return_code)


def resumed() -> Opening:
    from gatelab_tui.autosave import latest

    session, notice = latest()
    return Opening(session, notice=notice)


@click.command("open")
@click.argument("file", type=Path, required=False)
@opens_app
def open_file(file: Path | None) -> Opening | None:
    """Open a saved experiment, or list the autosaves."""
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
@setting_options()
@click.option(
    "--against",
    multiple=True,
    metavar="NAME=VALUE",
    help="What differs on side A, such as lr=5.  [default: nnum=0]",
)
@opens_app
def compare(against: tuple[str, ...], **settings: Any) -> Opening:
    """Open the app on two networks, side by side."""
    lab = experiment(settings)
    pairs = (change.partition("=") for change in against)
    try:
        race = Race.against(lab, **{name.strip("- ").replace("-", "_"): value for name, _, value in pairs})
    except InputError as error:
        raise Refusal(f"--against: {error}") from None
    return Opening(Session(lab, race=race, focus="race", race_is_chosen=bool(against)))


@click.command()
@click.argument("name", required=False)
@click.option("--list", "only_list", is_flag=True, help="Name the lessons and exit.")
@opens_app
def lesson(name: str | None, only_list: bool) -> Opening | None:
    """Open a lesson by NAME, or your own .toml file."""
    from gatelab.course.lessons import Lesson, shipped

    if only_list:
        click.echo("\n".join(f"{name:16}{Lesson(name).title}" for name in shipped()))
        return None
    return Opening(Session(Experiment(), screen="Lessons"), Lesson(name) if name else None)
