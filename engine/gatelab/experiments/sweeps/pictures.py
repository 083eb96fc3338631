"""What tells the sides of a race apart, and the cells of a sweep."""

import numpy as np

from gatelab.data.table import Table
from gatelab.experiments.sweeps.cell import SweepCell
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.graph.arrays import Array, Indices
from gatelab.lab.settings import ABOUT, SHORT_FORMS
from gatelab.lab.snapshot import Snapshot

_SHORT_NAMES = {"lr": "η", "nnum": "hidden", "l1": "L1", "l2": "L2"}
_IN_THE_MODELS_NAME: tuple[str, ...] = ("nnum", "activation", "output_activation", "weights", "cell")


def setting_name(name: str) -> str:
    return _SHORT_NAMES.get(name, name)


def brief_name(table: Table) -> str:
    """A table's name, without its folders if it is long."""
    return table.name if len(table.name) <= 24 else table.name.rpartition("/")[2]


def differences(now: Snapshot, other: Snapshot) -> str:
    """The settings in which one side differs from the other, apart from those in its network's name."""
    in_the_name = _IN_THE_MODELS_NAME
    if str(now.model) != str(other.model) or not now.settings.network:
        in_the_name += ("network",)
    parts = [
        f"{ABOUT[name].label.lower()} {now.settings.text(name) or 'as usual'}"
        for name in ABOUT
        if name not in in_the_name and now.settings.text(name) != other.settings.text(name)
    ]
    if not parts and not now.model.hidden:
        return "no hidden layer"
    return " · ".join(parts)


def contrast(now: Snapshot, other: Snapshot) -> str:
    """A network, and how it differs from another."""
    return " · ".join(filter(None, [str(now.model), differences(now, other)]))


def differing(sweep: Sweep) -> list[str]:
    """The settings that have more than one value in a sweep."""
    settings = [cell.setup.settings for cell in sweep.cells]
    return [name for name in sweep.varied if len({each.text(name) for each in settings}) > 1]


def cell_value(cell: SweepCell, name: str) -> str:
    """What a cell has for one of the settings that are varied."""
    settings = cell.setup.settings
    return "-" if settings.network and name in SHORT_FORMS else settings.text(name) or "none"


def solving_epochs(cell: SweepCell) -> Indices:
    """When each solved run was solved, in order."""
    epochs = [run.epochs if run.solved_at is None else run.solved_at for run in cell.results if run.solved]
    return np.sort(np.array(epochs, np.int64))


def solved_by(cell: SweepCell, epochs: Array) -> Array:
    """The share of a cell's finished runs that were solved by each of some epochs."""
    return np.searchsorted(solving_epochs(cell), epochs, "right") / max(len(cell.results), 1)


def last_epoch_worth_showing(cells: list[SweepCell]) -> int:
    """Where a chart of solved runs should end. A few very late ones would squeeze the others."""
    late = [int(epochs[len(epochs) * 98 // 100]) for epochs in map(solving_epochs, cells) if len(epochs)]
    return max(late, default=cells[0].setup.settings.maxit)
