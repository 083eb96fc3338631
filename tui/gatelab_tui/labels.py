"""Words that the app and the command line share."""

from math import ceil, floor, isnan

import numpy as np

from gatelab import Settings, Snapshot
from gatelab.analysis.surface import Plane
from gatelab.lab.settings import ABOUT, DEFAULTS
from gatelab.lab.sweep import Sweep
from gatelab.lab.sweep_cell import Cell
from gatelab.nn.starts import STARTS
from gatelab.text.numerals import exact, fitted, short

_SHORT = {"lr": "η", "nnum": "hidden"}


def cell(value: float) -> str:
    """An input or a target."""
    return "-" if isnan(value) else short(value)


def start(settings: Settings) -> str:
    if settings.weights:
        return f"from {settings.weights.name}"
    if settings.lim:
        return f"W, b ~ U({', '.join(map(exact, settings.lim))})"
    return f"{settings.init}, {STARTS[settings.init]}"


def surface(now: Snapshot, plane: Plane, unit: int, room: int = 60) -> str:
    """Such as `Y(x1, x2)`, across and then up, or for a slice `Y(x1, x3), x2=0`."""
    names, values = now.table.input_names, now.table.inputs[plane.row]
    text = f"{now.layout.blocks[-1].units[unit]}({', '.join(names[axis] for axis in plane.axes)})"
    held = "".join(
        f", {names[axis]}={cell(values[axis])}" for axis in range(len(names)) if axis not in plane.axes
    )
    return text + (held if len(text + held) <= room or not held else f" at {now.table.label(plane.row)}")


def corners(plane: Plane) -> list[str]:
    """The labels for a plane's left, right, bottom and top."""
    return [*(short(limit, 2) for axis in plane.axes for limit in plane.table.limits(axis)), "", ""][:4]


def setup(now: Snapshot) -> str:
    """Such as `XOR · 2-4-1 sigmoid · η 1 · seed 7`."""
    settings = now.settings
    origin = settings.weights.name if settings.weights else f"seed {settings.seed}"
    if not settings.weights and (settings.lim or settings.init != DEFAULTS.init):
        origin += f" · U({', '.join(map(short, settings.lim))})" if settings.lim else f" · {settings.init}"
    name = now.table.name if len(now.table.name) <= 24 else "…" + now.table.name[-23:]
    if settings.recurrent:
        name = f"{name}, length {settings.length}" if now.setup.test else f"length {settings.length}"
        origin += f" · clip {short(settings.clip)}" * bool(settings.clip)
    optimizer = f"{settings.optimizer} " * bool(now.setup.optimizer.memory)
    origin += "".join(
        f" · {name.upper()} {settings.text(name)}" for name in ("l1", "l2") if getattr(settings, name)
    )
    return f"{name} · {now.model} · {optimizer}η {short(settings.lr, 6)} · {origin}"


def contrast(now: Snapshot, other: Snapshot) -> str:
    """A network, and the settings in which it differs from another."""
    shown = ("nnum", "activation", "output_activation", "weights")
    different = [
        name for name in ABOUT if name not in shown and now.settings.text(name) != other.settings.text(name)
    ]
    parts = [f"{_SHORT.get(name, name)} {now.settings.text(name) or 'none'}" for name in different]
    return " · ".join([str(now.model), *(parts or ["no hidden layer"] * (not now.settings.nnum))])


def sweep_headings(sweep: Sweep) -> list[str]:
    varied = [_SHORT.get(name, name) for name in sweep.varied]
    rest = ["unseen right"] if sweep.cells[0].setup.test else ["centre 0", "centre 1"]
    return [*varied, "runs", "solved", "95% range", "median at", *rest]


def sweep_row(sweep: Sweep, cell: Cell) -> list[str]:
    count, judged = len(cell.results), bool(cell.results and cell.setup.table.classes)
    row = [*(cell.setup.settings.text(name) for name in sweep.varied), str(count)]
    row += [_percent(cell.solved, count), _range(cell)] if judged else ["-", "-"]
    row.append("-" if cell.epochs_to_solve is None else f"{cell.epochs_to_solve:.0f}")
    if cell.setup.test:
        return [*row, "-" if cell.test_accuracy is None else f"{cell.test_accuracy:.0%}"]
    return row + [_percent(cell.centres(high), cell.solved) if cell.solved else "-" for high in (False, True)]


def sweep_sentence(cell: Cell) -> str:
    if not cell.results:
        return ""
    if not cell.setup.table.classes:
        return (
            f"Real targets: the median loss is {short(float(np.median([run.loss for run in cell.results])))}."
        )
    text = f"Solved: {cell.solved:,} of {len(cell.results):,} starts"
    if cell.epochs_to_solve is not None:
        text += f", half of them within {cell.epochs_to_solve:.0f} epochs"
    if cell.setup.test:
        return f"{text}. On average {cell.test_accuracy:.0%} of unseen rows are right."
    low, high = (short(value) for value in cell.setup.table.span)
    centres = (
        f" Of those, {cell.centres(False):,} class the centre as {low}, and {cell.centres(True):,} as {high}."
    )
    return f"{text}.{centres if cell.solved else ''}"


def _percent(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    rounded = round(100 * part / whole)
    return f"{rounded}%" if 0 < rounded < 100 or part in (0, whole) else ">99%" if rounded else "<1%"


def _range(cell: Cell) -> str:
    low, high = cell.interval
    return f"{floor(100 * low + 1e-9)}–{ceil(100 * high - 1e-9)}%"


def unseen(now: Snapshot) -> str:
    tested = now.tested
    assert tested
    if now.settings.recurrent:
        return f"unseen {tested.accuracy:6.1%}" + " ✓" * bool(now.solved)
    return f"test {fitted(tested.loss, 7, 5, sign='')}"
