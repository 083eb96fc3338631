"""The `gatelab` command. Only the commands that open the app import Textual."""

from typing import Any

import click

from gatelab.lab.session import Session
from gatelab_tui.cli.explain import explain
from gatelab_tui.cli.export import export
from gatelab_tui.cli.launch import Opening, compare, lesson, open_file, opens_app, resumed
from gatelab_tui.cli.options import Commands, Refusal, experiment, given, setting_options
from gatelab_tui.cli.prove import prove
from gatelab_tui.cli.rnn import rnn
from gatelab_tui.cli.sweep import sweep
from gatelab_tui.cli.train import train


@click.group(
    cls=Commands,
    commands=[train, explain, prove, sweep, export, compare, lesson, open_file, rnn],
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
    return resumed() if resume else Opening(Session(experiment(settings)))
