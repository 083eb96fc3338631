"""`gatelab sweep`"""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

import gatelab
from gatelab import Experiment, InputError, Sweep
from gatelab.files.exports.plots import check_figure
from gatelab.lab.settings import blaming
from gatelab.lab.sweep_cell import SweepCell
from gatelab.text.wording import aligned
from gatelab_tui import labels
from gatelab_tui.cli.export import Files, file_option, force_option
from gatelab_tui.cli.options import Command, experiment, json_option, print_json, setting_options
from gatelab_tui.cli.progress import INTERRUPTED, Progress


def plot_options(command: Command) -> Command:
    return file_option("plot", "The shares solved, as PNG, SVG or PDF.")(force_option(command))


def plot_path(options: dict[str, Any]) -> Path | None:
    """Takes those flags out of the options, and refuses at once what could not be written later."""
    if options["plot"]:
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
    try:
        if plot and job.finished:
            with blaming("plot"):
                gatelab.export("plot", job, plot, overwrite=True)
    finally:  # the results are printed even if the figure cannot be written
        if as_json:
            print_json({"seed": lab.settings.seed, "cells": [_as_json(job, cell) for cell in job.cells]})
        else:
            click.echo("\n".join(_report(lab, job)))
    sys.exit(INTERRUPTED if job.finished < job.total else 0)


def _as_json(job: Sweep, cell: SweepCell) -> dict[str, object]:
    return {name: getattr(cell.setup.settings, name) for name in job.varied} | {
        "runs": len(cell.results),
        "solved": cell.solved,
        "interval": cell.interval,
        "epochs_to_solve": cell.epochs_to_solve,
        "test_accuracy": cell.test_accuracy,
        "centre": [cell.centres(False), cell.centres(True)],
        "results": [result._asdict() for result in cell.results],
    }


def _report(lab: Experiment, job: Sweep) -> list[str]:
    rows = [[*labels.sweep_headings(job), ""]]
    for cell in job.cells:
        bar = "█" * round(10 * cell.solved / job.runs)
        rows.append([*labels.sweep_row(job, cell), bar.ljust(10)])
    shared = job.cells[0].setup.settings
    about = f"{lab.snapshot.table.name} · seeds from {lab.settings.seed} · maxit {shared.maxit}"
    if recipe := labels.recipe(shared, job.varied):
        about += f" · {recipe}"
    return [about, "", *aligned(rows)]
