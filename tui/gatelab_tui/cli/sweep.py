"""`gatelab sweep`"""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

import gatelab
from gatelab import Experiment, InputError, Sweep
from gatelab.lab.settings import blaming
from gatelab.text.wording import aligned
from gatelab_tui import labels
from gatelab_tui.cli.export import Files
from gatelab_tui.cli.help_page import WritesFile
from gatelab_tui.cli.options import FILE, Command, experiment, json_option, print_json, setting_options
from gatelab_tui.cli.progress import Progress


def plot_options(command: Command) -> Command:
    about = "The shares solved, as PNG, SVG or PDF."
    command = click.option("--force", cls=WritesFile, is_flag=True, help="Overwrite it without asking.")(
        command
    )
    return click.option("--plot", cls=WritesFile, type=FILE, metavar="FILE", help=about)(command)


def plot_path(options: dict[str, Any]) -> Path | None:
    """Takes those flags out of the options, and refuses at once what could not be written later."""
    if options["plot"]:
        from gatelab.files.exports.plots import check_figure

        with blaming("plot"):
            check_figure(options["plot"], may_move=False)
    return Files(options).paths.get("plot")


@click.command()
@setting_options(repeatable=("lr", "nnum", "optimizer"))
@click.option("--runs", metavar="N", default="200", help="Starts for each combination.  [default: 200]")
@plot_options
@json_option
def sweep(runs: str, as_json: bool, **settings: Any) -> None:
    """Train many starts, over learning rates and hidden sizes."""
    plot = plot_path(settings)
    vary = {name: settings.pop(name) for name in ("lr", "nnum")}
    if optimizers := settings.pop("optimizer"):
        vary["optimizer"] = optimizers
    if vary["nnum"] and settings["weights"]:
        raise InputError("a weights file sets the shape, so the hidden sizes cannot vary", "nnum")
    run_sweep(experiment(settings), vary, runs, as_json, plot=plot)


def run_sweep(
    lab: Experiment,
    vary: dict[str, Sequence[str]],
    runs: str,
    as_json: bool,
    also: Mapping[str, object] | None = None,
    plot: Path | None = None,
) -> None:
    job = Sweep(lab, {name: values for name, values in vary.items() if values}, runs, also)
    job.varied = tuple(dict.fromkeys([*vary, *job.varied]))  # those that keep one value are shown too
    with Progress() as progress, closing(job.run_on(job.cores)) as work:
        for _ in work:
            if progress.interrupted:
                break
            progress.show(f"{job.finished:,} of {job.total:,} runs")
    if plot and job.finished:
        with blaming("plot"):
            gatelab.export("plot", job, plot, overwrite=True)
    if as_json:
        cells = [
            {name: getattr(cell.setup.settings, name) for name in job.varied}
            | {
                "runs": len(cell.results),
                "solved": cell.solved,
                "interval": cell.interval,
                "epochs_to_solve": cell.epochs_to_solve,
                "test_accuracy": cell.test_accuracy,
                "centre": [cell.centres(False), cell.centres(True)],
                "results": [result._asdict() for result in cell.results],
            }
            for cell in job.cells
        ]
        print_json({"seed": lab.settings.seed, "cells": cells})
    else:
        rows = [[*labels.sweep_headings(job), ""]]
        rows += [
            [*labels.sweep_row(job, cell), ("█" * (round(10 * cell.solved / job.runs))).ljust(10)]
            for cell in job.cells
        ]
        shared = job.cells[0].setup.settings
        about = f"{lab.snapshot.table.name} · seeds from {lab.settings.seed} · maxit {shared.maxit}"
        if recipe := labels.recipe(shared, job.varied):
            about += f" · {recipe}"
        click.echo("\n".join([about, "", *aligned(rows)]))
    sys.exit(130 if job.finished < job.total else 0)
