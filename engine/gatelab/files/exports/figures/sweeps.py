"""A sweep's figure: the share of starts that each cell solves and how soon, or how well it fits."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gatelab.experiments.sweeps import pictures
from gatelab.experiments.sweeps.cell import SweepCell
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.files.exports.figures import BLUE, CLASS_COLOURS, ORANGE, SIDE, bounded, plain_labels
from gatelab.text.errors import InputError
from gatelab.text.wording import counted

_LINE_HEIGHT = 0.3  # of a cell's bar, in inches


def sweep_figure(sweep: Sweep) -> Figure:
    cells = [cell for cell in sweep.cells if cell.results]
    if not cells:
        raise InputError("the sweep has no finished runs to plot yet")
    names = [_name(cell, pictures.differing(sweep)) for cell in cells]
    height = max(SIDE, 1.5 + _LINE_HEIGHT * len(cells) * max(name.count("\n") + 1 for name in names))
    sheet = Figure(figsize=(2.6 * SIDE, height), layout="constrained")
    runs = counted(sweep.runs, "start") + " each" * (len(cells) > 1)
    if sweep.finished < sweep.total:
        runs = f"{sweep.finished:,} of {sweep.total:,} runs"
    tables = {pictures.brief_name(cell.setup.table) for cell in cells}
    sheet.suptitle(f"{tables.pop()}, {runs}" if len(tables) == 1 else runs)
    left, right = sheet.subplots(1, 2)
    is_fit = any(cell.is_fit for cell in cells)
    if is_fit:
        _draw_final_losses(left, cells)
        _draw_scores(right, cells)
    else:
        _draw_solved(left, right, cells)
    for axes in (left, right) if is_fit else (left,):
        axes.set_yticks(range(len(cells)), names)
        axes.set_ylim(len(cells) - 0.4, -0.6)
    return sheet


def _name(cell: SweepCell, settings: list[str]) -> str:
    """A cell's values for the settings in which the cells differ."""
    values = [f"{pictures.setting_name(name)} {pictures.cell_value(cell, name)}" for name in settings]
    return fill(", ".join(values), 36) or str(cell.setup.model)


def _draw_solved(bars: Any, curves: Any, cells: list[SweepCell]) -> None:
    """Each cell has a colour of its own, while there are enough to tell apart."""
    colours = [BLUE, ORANGE, *CLASS_COLOURS[2:]] if len(cells) <= len(CLASS_COLOURS) else [BLUE] * len(cells)
    shares = np.array([cell.solved / len(cell.results) for cell in cells])
    ranges = np.abs(np.array([cell.interval for cell in cells]).T - shares)
    bars.barh(range(len(cells)), shares, 0.6, xerr=ranges, color=colours, capsize=4)
    bars.set(title="Starts solved, with the 95% range", xlim=(0, 1.02))
    bars.xaxis.set_major_formatter(PercentFormatter(1))

    epochs = np.linspace(0, 1.1 * max(pictures.last_epoch_worth_showing(cells), 1), 400)
    for cell, colour in zip(cells, colours):
        curves.plot(epochs, pictures.solved_by(cell, epochs), color=colour, linewidth=2)
    curves.set(title="Solved so far, in the bars' colours", xlabel="epoch", ylim=(-0.02, 1.02))
    curves.yaxis.set_major_formatter(PercentFormatter(1))


def _draw_final_losses(axes: Any, cells: list[SweepCell]) -> None:
    """A quantity is never solved, so each cell shows its median loss and the middle half of its runs."""
    losses = [np.nan_to_num([run.loss for run in cell.results], nan=np.inf) for cell in cells]
    low, median, high = np.array([np.quantile(bounded(some, 1e-100), [0.25, 0.5, 0.75]) for some in losses]).T
    middle_half = [median - low, high - median]
    axes.errorbar(median, range(len(cells)), xerr=middle_half, fmt="o", color=BLUE, capsize=4)
    axes.set(title="Median loss, and the middle half", xscale="log")
    plain_labels(axes.xaxis)


def _draw_scores(axes: Any, cells: list[SweepCell]) -> None:
    """R², or the loss for text, which has no R²."""
    score, title = ("loss", "Median loss") if cells[0].setup.table.tokens else ("r2", "Median R²")
    for label, marker, colour, key in (
        ("training rows", "o", BLUE, score),
        ("unseen rows", "x", ORANGE, f"test_{score}"),
    ):
        medians = np.array([getattr(cell, key) for cell in cells], float)
        if not np.isnan(medians).all():
            axes.plot(bounded(medians), range(len(cells)), marker, color=colour, label=label)
            axes.legend(fontsize=11, frameon=True)
    axes.set_title(title)
