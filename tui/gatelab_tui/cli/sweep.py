"""`gatelab sweep`"""

import sys
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

import gatelab
from gatelab import Experiment, InputError, Sweep
from gatelab.data.sequences import GATED_LENGTHS, LENGTHS, REMEDIES
from gatelab.experiments.sweeps.cell import SweepCell
from gatelab.experiments.sweeps.pictures import cell_value, setting_name
from gatelab.lab.settings import ROWS, blaming, flag
from gatelab.text.wording import aligned, counted
from gatelab_tui import labels
from gatelab_tui.cli.export import Files, file_option, force_option
from gatelab_tui.cli.options import Refusal, experiment, given, json_option, print_json, setting_options
from gatelab_tui.cli.progress import INTERRUPTED, Progress

Axes = dict[str, Sequence[Any]]  # the values that each of some settings takes

_NOTES = {
    "epochs to solve": "Epochs to solve is the median over the runs that were solved.",
    "unseen loss": "Unseen loss is the median on the test lines. A bar is their share of right characters.",
    "unseen R²": "Unseen R² is the median on the test rows.",
}


class SweepCommand(click.Command):
    """Here a repeated flag asks for each of its values, so one that cannot vary is refused, not dropped."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, typed = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(typed).items():
            is_single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if is_single and count > 1 and not ctx.resilient_parsing:
                raise Refusal(f"{option.opts[-1]} is not a setting that a sweep can vary, so give it once")
        return super().parse_args(ctx, args)


@click.command(cls=SweepCommand)
@setting_options(repeatable=True)
@click.option("--runs", metavar="N", help="Starts for each combination.  [default: 200, or 16 on sequences]")
@file_option("plot", "The results, as PNG, SVG or PDF.")
@force_option
@json_option
def sweep(runs: str | None, as_json: bool, remedies: bool = False, **options: Any) -> None:
    """Train many starts. Repeat any setting to try each of its values."""
    plot = Files(options, may_move=False).paths.get("plot")
    lab, axes = _experiment_and_axes(options)
    shown: Axes = {"lr": (), "nnum": ()}  # an axis with no values is only shown
    usual_runs = 200
    if "length" in options:
        has_gates = "cell" in axes or lab.settings.has_gates
        lengths = options["length"] or (GATED_LENGTHS if has_gates else LENGTHS)
        shown = ({"cell": ()} if "cell" in axes else {}) | {"length": lengths}
        usual_runs = 16
    axes = shown | axes
    varied = {name: values for name, values in axes.items() if values}
    job = Sweep(lab, varied, usual_runs if runs is None else runs, REMEDIES if remedies else None)
    job.varied = tuple(dict.fromkeys([*axes, *job.varied]))
    _run(job, as_json, plot)


def _experiment_and_axes(options: dict[str, Any]) -> tuple[Experiment, Axes]:
    """A flag that is repeated is an axis of the sweep. The others make the set-up that all cells share."""
    flags = given(options)
    frozen = flags.pop("freeze", ())
    axes = {name: values for name, values in flags.items() if len(values) > 1}
    # Flags such as --target can only be read beside some rows, so the first of those stand in for all.
    shared = {name: values[0] for name, values in flags.items() if name not in axes or name in ROWS}
    lab = experiment(shared | {"freeze": frozen})
    for name in list(axes):
        for other in lab.settings.about(name).replaces:
            if other in flags and name not in ROWS:
                raise InputError(f"it cannot vary, since {flag(other)} takes its place", name)
            if other in flags:  # other rows would put it back to its default
                axes.setdefault(other, [getattr(lab.settings, other)])
    return lab, axes


def _run(job: Sweep, as_json: bool, plot: Path | None) -> None:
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
            cells = [_as_json(job, cell) for cell in job.cells]
            print_json({"seed": job.cells[0].setup.seed, "cells": cells})
        else:
            click.echo("\n".join(_report(job)))
    sys.exit(INTERRUPTED if job.finished < job.total else 0)


def _as_json(job: Sweep, cell: SweepCell) -> dict[str, object]:
    figures = {
        "runs": len(cell.results),
        "solved": cell.solved,
        "interval": cell.interval,
        "epochs_to_solve": cell.epochs_to_solve,
        "test_accuracy": cell.test_accuracy,
        "loss": cell.loss,
        "test_loss": cell.test_loss,
        "r2": cell.r2,
        "test_r2": cell.test_r2,
        "centre": [cell.centres(False), cell.centres(True)],
        "results": [result._asdict() for result in cell.results],
    }
    settings: dict[str, object] = {}
    for name in job.varied:
        value = getattr(cell.setup.settings, name) if cell_value(cell, name) != "-" else None
        is_plain = isinstance(value, int | float | str | None) or type(value) is tuple  # and not a file
        key = f"{name}_setting" if name in figures else name
        settings[key] = value if is_plain else cell_value(cell, name)
    return settings | figures


def _report(job: Sweep) -> list[str]:
    headings = ["runs", *labels.sweep_headings(job)]
    names = [name for name in job.varied if any(cell_value(cell, name) != "-" for cell in job.cells)]
    rows = [[*map(setting_name, names), *headings, ""]]
    for cell in job.cells:
        values = [cell_value(cell, name) for name in names]
        bar = "█" * round(10 * labels.sweep_bar(cell))
        rows.append([*values, *labels.sweep_figures(cell, headings), bar.ljust(10)])
    notes = [note for heading, note in _NOTES.items() if heading in headings]
    return [_shared(job), "", *aligned(rows), *[""] * bool(notes), *notes]


def _shared(job: Sweep) -> str:
    """What all the cells have in common."""

    def about(cell: SweepCell) -> list[str]:
        setup = cell.setup
        most = f"at most {counted(setup.settings.maxit, 'epoch')}"
        network = str(setup.model) if setup.settings.network else ""
        recipe = labels.recipe(setup.settings, job.varied)
        return [setup.table.name, network, f"seeds from {setup.seed}", most, recipe]

    parts = zip(*map(about, job.cells))
    return " · ".join(texts[0] for texts in parts if texts[0] and len(set(texts)) == 1)
