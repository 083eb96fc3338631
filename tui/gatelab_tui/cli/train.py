"""`gatelab train`"""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from gatelab import Snapshot
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.text.numerals import short
from gatelab_tui.cli.debugging import Debugging, debugging_options
from gatelab_tui.cli.export import Files, file_options
from gatelab_tui.cli.options import experiment, json_option, print_json, setting_options
from gatelab_tui.cli.progress import Progress
from gatelab_tui.cli.report import report
from gatelab_tui.cli.result_json import result_json


@click.command()
@setting_options()
@debugging_options
@file_options
@json_option
def train(as_json: bool, **settings: Any) -> None:
    """Train a network and print a report."""
    run_training(DEFAULTS, settings, as_json, report)


def run_training(
    defaults: Settings,
    options: dict[str, Any],
    as_json: bool,
    words: Callable[[Snapshot, Snapshot, str | None], Iterable[str]],
) -> None:
    files = Files(options)
    debugging = Debugging(options)
    lab = experiment(options, defaults, is_reported=not as_json)
    debugging.check(lab)
    with Progress(saving=bool(files.paths)) as progress:
        while not (stop := debugging.run(lab, seconds=0.25)) and not progress.interrupted:
            progress.show(f"epoch {lab.epoch:,} of {lab.settings.maxit:,}, loss {short(lab.snapshot.loss)}")
        progress.clear()
        # The files come first, since printing can fail or block. If they fail, the report is still printed.
        try:
            if files.paths:
                files.write(debugging.session(lab))
        finally:
            if as_json:
                print_json(
                    result_json(lab.initial, lab.snapshot, stop or "interrupted") | debugging.json(lab)
                )
            else:
                click.echo("\n".join([*words(lab.initial, lab.snapshot, stop), *debugging.lines(lab)]))
    sys.exit(progress.interrupted or int(stop == "diverged"))
