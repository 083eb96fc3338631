"""The `gatelab` command. A command's module is imported only when it is used, and Textual only by the app."""

from typing import Any

import click

from gatelab.experiments.session import Session
from gatelab_tui.cli.commands import Commands
from gatelab_tui.cli.launch import Opening, opens_app, resumed
from gatelab_tui.cli.options import Refusal, experiment, given, setting_options

# As --help lists them: each command's name, and its module and function in this package.
COMMANDS = {
    "Commands that print": {
        "train": "train:train",
        "why": "why:why",
        "explain": "explain:explain",
        "check": "check:check",
        "graph": "graph:graph",
        "prove": "prove:prove",
        "predict": "predict:predict_rows",
        "sample": "predict:sample_lines",
        "sweep": "sweep:sweep",
        "export": "export:export",
        "homework": "homework:homework",
        "completion": "commands:completion",
    },
    "Commands that open the app": {
        "lesson": "launch:lesson",
        "compare": "compare:compare",
        "rnn": "rnn:rnn",
        "follow": "launch:follow",
        "open": "launch:open_file",
    },
}


@click.group(
    cls=Commands,
    sections=COMMANDS,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@setting_options()
@click.option("--resume", is_flag=True, default=None, help="Go on with the latest work.")
@click.version_option(package_name="gatelab")
@opens_app
def gatelab(resume: bool | None, **settings: Any) -> Opening:
    """A debugger for backpropagation. With no command, it opens the app."""
    if resume and given(settings):
        raise Refusal("--resume brings back its own settings, so it takes no others")
    if resume:
        return resumed()
    lab = experiment(settings)
    return Opening(Session(lab), previews_table=lab.snapshot.table.is_target_guessed)
