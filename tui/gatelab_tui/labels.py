"""Words that the app and the command line share."""

from collections.abc import Callable, Collection, Sequence
from math import ceil, floor, isclose, isnan

from gatelab import Settings, Snapshot
from gatelab.analysis.surface import Plane
from gatelab.data.table import Table
from gatelab.experiments.sweeps.cell import SweepCell
from gatelab.experiments.sweeps.pictures import brief_name
from gatelab.experiments.sweeps.sweep import Sweep
from gatelab.lab.settings import DEFAULTS
from gatelab.nn.starts import STARTS
from gatelab.text.numerals import exact, numeral, short
from gatelab.text.wording import counted, percent


def cell(value: float) -> str:
    """An input or a target, as text. A target that does not matter is a dash."""
    return "-" if isnan(value) else short(value)


def row(table: Table, number: int) -> str:
    """Such as `(1,1)` or `#12`. More than three bits are written without commas, to fit a column."""
    label = table.label(number)
    return label if label.startswith("#") or len(label) > 3 else f"({table.row_name(number)})"


def units(now: Snapshot, block: int) -> Sequence[str]:
    """The names of a block's units. An output for a class is named by its class."""
    is_output = block == len(now.layout.blocks) - 1
    return now.table.output_labels if is_output else now.layout.blocks[block].units


def weight(now: Snapshot, parameter: int) -> str:
    """Such as `h1.x2`, or `Y(4).bias`."""
    return now.table.by_class(now.layout.name(parameter))


def change(before: Snapshot, now: Snapshot, parameter: int) -> str:
    """What an epoch did to one weight. If the epoch was one update, it also gives the gradient."""
    moved = now.params[parameter] - before.params[parameter]
    text = f"{weight(now, parameter)} moved by {numeral(moved)}"
    if before.settings.batch or before.setup.is_large:
        return f"{text} in that epoch."
    gradient = before.gradient[parameter]
    lr = before.settings.lr
    if isclose(moved, -lr * gradient, rel_tol=1e-6, abs_tol=1e-15):
        return f"{text} = −η × its gradient, {numeral(gradient)}."
    return f"{text}. Its gradient was {numeral(gradient)}."


def start(settings: Settings) -> str:
    if settings.weights:
        return f"from {settings.weights.name}"
    if settings.lim:
        return f"W, b ~ U({', '.join(map(exact, settings.lim))})"
    return f"{settings.init}, {STARTS[settings.init]}"


def surface(now: Snapshot, plane: Plane, unit: int, room: int = 60) -> str:
    """Such as `Y(x1, x2)`, across and then up, or for a slice `Y(x1, x3), x2=0`."""
    names = now.table.input_names
    values = now.table.inputs[plane.row]
    text = f"{now.layout.blocks[-1].units[unit]}({', '.join(names[axis] for axis in plane.axes)})"
    held = "".join(
        f", {names[axis]}={cell(values[axis])}" for axis in range(len(names)) if axis not in plane.axes
    )
    return text + (held if len(text + held) <= room or not held else f" at {row(now.table, plane.row)}")


def rows_name(now: Snapshot) -> str:
    """Such as `XOR`, or `recall, length 10`."""
    settings = now.settings
    name = brief_name(now.table)
    if len(name) > 24:
        name = "…" + name[-23:]
    if "length" in settings.names:
        return f"length {settings.length}" if settings.sequence else f"{name}, length {settings.length}"
    return name


def setup(now: Snapshot) -> str:
    """Such as `XOR · 2-4-1 sigmoid · η 1 · seed 7`."""
    settings = now.settings
    origin = [settings.weights.name if settings.weights else f"seed {settings.seed}"]
    if not settings.weights and (settings.lim or settings.init != settings.defaults.init):
        origin.append(f"U({', '.join(map(short, settings.lim))})" if settings.lim else settings.init)
    penalties = [f"{name.upper()} {settings.text(name)}" for name in ("l1", "l2") if getattr(settings, name)]
    return " · ".join([rows_name(now), str(now.model), recipe(settings), *origin, *penalties])


def recipe(settings: Settings, varied: Collection[str] = ()) -> str:
    """How a network trains, such as `adam · η 0.01 · clip 1`, less what a sweep varies."""
    parts = {"lr": f"η {short(settings.lr, 6)}"}
    if settings.optimizer != DEFAULTS.optimizer:
        parts = {"optimizer": settings.optimizer} | parts
    if settings.clip:
        parts["clip"] = f"clip {short(settings.clip)}"
    if settings.fresh and not settings.sequence:
        parts["fresh"] = "new rows each epoch"
    if settings.forget_bias is not None:
        parts["forget_bias"] = f"forget bias {settings.text('forget_bias')}"
    return " · ".join(text for name, text in parts.items() if name in settings.names and name not in varied)


def sweep_columns(cell: SweepCell) -> dict[str, Callable[[], str]]:
    """The headings that apply to a cell, and how to write its figure under each."""
    test = cell.setup.test
    if cell.is_fit:
        columns = {"median loss": lambda: _figure(cell.loss, short)}
        if cell.setup.table.tokens:
            return columns | ({"unseen loss": lambda: _figure(cell.test_loss, short)} if test else {})
        columns["median R²"] = lambda: r2(cell.r2)
        return columns | ({"unseen R²": lambda: r2(cell.test_r2)} if test else {})
    columns = {
        "solved": lambda: _percent(cell.solved, len(cell.results)),
        "95% range": lambda: _range(cell) if cell.results else "-",
        "epochs to solve": lambda: _figure(cell.epochs_to_solve, "{:.0f}".format),
    }
    if test:
        return columns | {"unseen right": lambda: _figure(cell.test_accuracy, "{:.0%}".format)}
    return columns | {
        "centre 0": lambda: _percent(cell.centres(False), cell.solved),
        "centre 1": lambda: _percent(cell.centres(True), cell.solved),
    }


def sweep_headings(sweep: Sweep) -> list[str]:
    """The headings that apply to any of a sweep's cells."""
    return list(dict.fromkeys(heading for cell in sweep.cells for heading in sweep_columns(cell)))


def sweep_figures(cell: SweepCell, headings: list[str]) -> list[str]:
    columns = sweep_columns(cell) | {"runs": lambda: str(len(cell.results))}
    return [columns[heading]() if heading in columns else "-" for heading in headings]


def sweep_bar(cell: SweepCell) -> float:
    """From 0 to 1: the share solved, or for a fit the median R², on unseen rows if there are any."""
    if cell.setup.settings.corpus:  # which has neither, so the share of unseen characters that are right
        return cell.test_accuracy or 0
    if cell.is_fit:
        return max(0, (cell.test_r2 if cell.setup.test else cell.r2) or 0)
    return cell.solved / max(len(cell.results), 1)


def r2(value: float | None) -> str:
    return _figure(value, lambda value: f"{value:.3f}" if value > -10 else short(value, 3))


def _figure(value: float | None, write: Callable[[float], str]) -> str:
    return "-" if value is None else write(value)


def sweep_sentence(cell: SweepCell) -> str:
    if not cell.results:
        return ""
    if cell.is_fit:
        starts = counted(len(cell.results), "start")
        if cell.loss is None:
            return f"Diverged: the loss overflowed in at least half of {starts}."
        text = f"Medians of {starts}: loss {short(cell.loss)}"
        if cell.setup.table.tokens and cell.test_loss is not None:
            text += f", and {short(cell.test_loss)} on unseen lines"
        scores = {"the training rows": cell.r2, "unseen rows": cell.test_r2}
        parts = [f"R² {r2(score)} on {rows}" for rows, score in scores.items() if score is not None]
        return ", ".join([text, *parts]) + "."
    text = f"Solved: {cell.solved:,} of {len(cell.results):,} starts"
    if cell.epochs_to_solve is not None:
        text += f", half of them within {cell.epochs_to_solve:.0f} epochs"
    if cell.test_accuracy is not None:
        return f"{text}. On average {cell.test_accuracy:.0%} of unseen rows are right."
    if not cell.centres(False) + cell.centres(True) or len(cell.setup.table.class_names) > 2:
        return f"{text}."
    low, high = (short(value) for value in cell.setup.table.span)
    centres = f"{cell.centres(False):,} class the centre as {low}, and {cell.centres(True):,} as {high}"
    return f"{text}. Of those, {centres}."


def _percent(part: int, whole: int) -> str:
    """A percentage that is never rounded to 0% or 100%."""
    if not whole:
        return "-"
    rounded = round(100 * part / whole)
    return f"{rounded}%" if 0 < rounded < 100 or part in (0, whole) else ">99%" if rounded else "<1%"


def _range(cell: SweepCell) -> str:
    low, high = cell.interval
    return f"{floor(100 * low + 1e-9)}–{ceil(100 * high - 1e-9)}%"


def unseen(now: Snapshot) -> str:
    tested = now.tested
    assert tested
    if now.setup.is_judged_unseen and tested.accuracy is not None:
        return f"unseen {percent(tested.accuracy):>6}" + " ✓" * bool(now.solved)
    return f"test {numeral(tested.loss)}"
