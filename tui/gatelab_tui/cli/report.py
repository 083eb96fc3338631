"""What `train` prints. Each section appears when the run has what it needs."""

from collections.abc import Iterator

import numpy as np

from gatelab import Snapshot, Table, verdict
from gatelab.analysis.findings import findings
from gatelab.analysis.findings.signs import has_measured_rows, has_sequences, is_linear, is_one_cell
from gatelab.analysis.surface import Plane
from gatelab.analysis.verdict import is_about_training_rows
from gatelab.data.sheet import DATE, Column, Sheet
from gatelab.data.targets import UNDECIDED, Classes, TwoValued
from gatelab.graph.arrays import Array, Indices
from gatelab.lab.prediction import Prediction, predict_test
from gatelab.lab.settings import DEFAULTS, flag
from gatelab.nn.language import shape_of
from gatelab.text.numerals import exact, fitted, short
from gatelab.text.wording import aligned, counted, percent
from gatelab_tui import labels
from gatelab_tui.scale import SHADES, levels

_MOST_WEIGHTS = 600
_MOST_COLUMNS = 9  # of weights
_MOST_ROWS = 64
_WORST_ROWS = 10
_MOST_INPUTS = 8  # of a table with too many rows to list
_MOST_CLASSES = 12


def report(initial: Snapshot, now: Snapshot, stop: str | None = None) -> str:
    """The whole report. `stop` is why training stopped, if the run itself does not know."""
    table = now.table
    # A slice through many measured inputs, or one class's output among several, would say little.
    has_surface = (len(table.input_names) <= 2 or table.is_logic) and not isinstance(table.kind, Classes)
    sections = [
        (True, [labels.setup(now)]),
        (now.settings.network, _parts(now)),
        (True, _start(initial)),
        (True, _training(now, stop)),
        (now.epoch, _weights(now, "Final weights and biases")),
        (is_one_cell(now), _through_time(initial, now)),
        (not now.model.places, _rows(now)),
        (not now.model.places, _confusions(now)),
        (now.model.image, _galleries(now)),
        (True, table.notes),
        (True, _outcome(now)),
        (is_linear(now) and not now.model.hidden and isinstance(table.kind, TwoValued), _proof(now)),
        (has_surface and not (now.model.places or table.image), _surface(now)),
    ]
    texts = ("\n".join(lines).strip("\n") for is_shown, lines in sections if is_shown)
    return "\n\n".join(filter(None, texts))


def _parts(now: Snapshot) -> Iterator[str]:
    """A written network, call by call."""
    sample = now.model.sample
    blocks = dict(zip(sample.W, now.layout.blocks))
    rows = [("Network", "gives", "parameters"), ("  x", shape_of(sample.image or sample.x), "")]
    for part in sample.parts:
        count = sum(blocks[W].parameters for W in part.weights)
        rows.append((f"  {part.text}", shape_of(part.node), f"{count:,}" if count else ""))
    rows.append(("  in all", "", f"{now.model.parameters:,}"))
    text_width, shape_width, _ = (max(map(len, column)) for column in zip(*rows))
    for text, shape, parameters in rows:
        yield f"{text:{text_width}}  {shape:>{shape_width}}  {parameters:>10}".rstrip()


def _start(initial: Snapshot) -> Iterator[str]:
    settings = initial.settings
    is_drawn_for_a_cell = has_sequences(initial) and not settings.weights
    start = f"drawn, with {settings.whh} Whh" if is_drawn_for_a_cell else labels.start(settings)
    yield from _weights(initial, f"Starting weights and biases: {start}")
    if is_drawn_for_a_cell and settings.has_gates:
        bias = settings.text("forget_bias") or f"ln U(1, {max(settings.length - 1, 1)}), the chrono start"
        yield f"\nStarting bias of the gate that keeps the state: {bias}"


def _weights(now: Snapshot, heading: str) -> Iterator[str]:
    yield heading
    left_out = now.layout.size
    for block in now.layout.blocks if now.layout.size <= _MOST_WEIGHTS else ():
        if len(block.units) <= _MOST_ROWS and len(block.columns) <= _MOST_COLUMNS:
            W = block.of(now.params)
            left_out -= W.size
            units = now.table.output_labels if block is now.layout.blocks[-1] else block.units
            rows = [[unit, *(fitted(w, 12, 8) for w in row)] for unit, row in zip(units, W)]
            yield from ["", *aligned([["   ", *block.columns], *rows])]
    if left_out:
        more = "" if left_out == now.layout.size else " more"
        yield f"  … {left_out:,}{more} numbers, which --json prints"


def _training(now: Snapshot, stop: str | None) -> Iterator[str]:
    settings = now.settings
    is_picked = settings.picked == {"lr"} and not has_sequences(now)
    lines = {"Learning rate": exact(settings.lr) + " (picked, as 1 might overshoot)" * is_picked}
    for name in ("optimizer", "momentum", "l1", "l2", "clip", "reduction", "batch", "shuffle"):
        if settings.text(name) != DEFAULTS.text(name):
            lines[settings.about(name).label] = settings.text(name)
    if not settings.network:
        lines["Hidden units"] = settings.text("nnum")
    if has_sequences(now) and not settings.sequence:
        kind = "new ones each epoch" if settings.fresh else "the same ones each epoch"
        unseen = f"{len(now.setup.test)} others to test on" if now.setup.test else "none is left to test on"
        lines["Sequences"] = f"{len(now.table):,}, {kind}; {unseen}"
    if settings.picked and not is_picked:
        lines["Picked for you"] = ", ".join(map(flag, settings.picks))
    lines["Epochs used"] = f"{now.epoch} of {settings.maxit} ({stop or now.stop or 'interrupted'})"
    rule = now.setup.stopping
    condition = "" if rule.flat_is_enough else ", once solved or standing still"
    lines["Convergence"] = f"|C(n+1) - C(n)| < {exact(rule.tolerance)}{condition}"
    for label, text in lines.items():
        yield f"{label + ':':17}{text}"


def _through_time(initial: Snapshot, now: Snapshot) -> Iterator[str]:
    from gatelab.analysis.through_time.sentences import gradient_verdict
    from gatelab.analysis.through_time.unrolled import Unrolled

    yield f"The gradient at the start. {gradient_verdict(Unrolled(initial))}"
    yield f"The gradient at the end. {gradient_verdict(Unrolled(now))}"


def _outcome(now: Snapshot) -> Iterator[str]:
    yield f"Loss: {short(now.loss, 9)}"
    if now.tested:
        yield f"Test loss: {short(now.tested.loss, 9)}"
    yield from _scores(now)
    yield verdict(now).text
    found = findings(now)
    yield from (f"[{finding.code}] {finding.text}" for finding in found)
    if is_about_training_rows(now) and has_measured_rows(now):
        yield "To score it on rows that it has not seen, add --split 0.75."
    if found:
        yield "To test what would help, give the same settings to the command why."


def _proof(now: Snapshot) -> Iterator[str]:
    from gatelab.analysis.proof import cycle_lines, proof

    yield from proof(now.setup)
    yield from cycle_lines(now)


def _surface(now: Snapshot, width: int = 33, height: int = 13) -> Iterator[str]:
    """The first output over the first two inputs, with all three in the file's own units."""
    plane = Plane(now.table)
    low, high = now.table.span
    least, most = now.table.encoding.targets[0].unscaled(np.array([low, high]))
    yield f"\nSurface {labels.surface(now, plane, 0)}, from {short(least)} [{SHADES}] to {short(most)}\n"
    codes = now.table.encoding.input_codes
    ends = [codes[axis].unscaled(np.array(now.table.limits(axis))) for axis in plane.axes]
    left, right, bottom, top = [*(short(end, 4) for pair in ends for end in pair), "", ""][:4]
    margin = max(7, len(top), len(bottom))
    for y, row in enumerate(levels(plane.outputs(now, width, height), low, high)):
        label = top if y == 0 else bottom if y == height - 1 else ""
        yield f"{label:>{margin}} │{''.join(SHADES[level] for level in row)}│"
    yield f"{'':{margin + 2}}{left}{right:>{width - len(left)}}"


def _rows(now: Snapshot) -> Iterator[str]:
    """Every row of a small table, or else the worst. The test's worst come after them."""
    table = now.table
    test = now.setup.test
    if table.is_cloud or table.image or len(table) > _MOST_ROWS:
        yield "The worst rows\n"
        shown = table.worst_first(now.Y)[:_WORST_ROWS]
    else:
        yield "Classification table\n" if table.classes else "Outputs\n"
        shown = np.arange(len(table))
    yield from _listing(now, table, now.Y, shown)
    if len(table) > len(shown):
        yield f"  … and {counted(len(table) - len(shown), 'more row')}, which --json prints"
    if test and now.test_Y is not None:
        yield "\nThe worst rows of the test\n"
        yield from _listing(now, test, now.test_Y, test.worst_first(now.test_Y)[:_WORST_ROWS])
    if prediction := predict_test(now):
        yield f"\nPredictions for {prediction.rows.name}\n"
        yield from predictions(prediction)[: 1 + _MOST_ROWS]
        if len(prediction.rows) > _MOST_ROWS:
            yield f"  … and {counted(len(prediction.rows) - _MOST_ROWS, 'more row')}, which --json prints"


def _galleries(now: Snapshot) -> Iterator[str]:
    """As many filters and mistakes as fit side by side."""
    from gatelab.analysis.pictures import images

    galleries = [images.filters(now, layer) for layer in now.model.convolutions[:1]]
    galleries += [images.mistakes(now)[0]] if now.table.class_names else []
    for gallery in galleries:
        if not gallery.size or (across := gallery.tile(0).shares.shape[-1]) > 38:
            continue
        tiles = [gallery.tile(n) for n in range(min(gallery.size, 80 // (2 * across + 3)))]
        columns = []
        for tile in tiles:
            grey = tile.shares.mean(axis=0) if tile.shares.ndim == 3 else tile.shares
            shades, low = ("≡=-··░▒█", -1) if tile.is_signed else ("··" + SHADES[2:], 0)
            rows = ["".join(2 * shades[level] for level in row) for row in levels(grey, low, 1)]
            columns.append([tile.title, *rows, tile.note])
        key = ": ░▒█ is above 0, and -=≡ below" * tiles[0].is_signed
        yield f"\n{gallery.title}{key}\n"
        yield from filter(str.strip, aligned(list(zip(*columns))))


def _listing(now: Snapshot, table: Table, Y: Array, shown: Indices) -> list[str]:
    inputs = [] if table.image else table.encoding.input_columns(table.file_rows(shown))
    columns = [_row_numbers(now, table, shown)]
    columns += [[column.name, *_cells(column)] for column in inputs]
    if len(inputs) > _MOST_INPUTS and len(shown) < len(table):
        columns[_MOST_INPUTS:] = [["…"] * len(columns[0])]
    columns += _classed(table, Y, shown) if _has_named_classes(table) else _numbered(now, table, Y, shown)
    marks = table.marks(Y)
    return aligned(list(zip(*columns, ["", *(marks[row] for row in shown)])))


def _row_numbers(now: Snapshot, table: Table, shown: Indices) -> list[str]:
    """The first column: each row's line in its file, unless all the rows are listed in order."""
    is_whole = now.setup.test is None and not table.left_out and np.array_equal(shown, np.arange(len(table)))
    if is_whole or table.lines is None:
        return ["s", *(str(row + 1) for row in shown)]
    title = "line" if isinstance(now.settings.data, Sheet) else "s"
    return [title, *(f"{line:.0f}" if line else "-" for line in table.lines[shown])]


def _cells(column: Column) -> list[str]:
    write = column.text if column.words or column.unit == DATE else labels.cell
    return list(map(write, column.values.tolist()))


def _has_named_classes(table: Table) -> bool:
    return isinstance(table.kind, Classes) or bool(table.encoding.targets[0].words)


def _classed(table: Table, Y: Array, shown: Indices) -> list[list[str]]:
    names = table.class_names
    true = table.true_classes[shown]
    picks = table.predicted(Y[:, shown])
    # How strongly the network speaks for the row's own class.
    own = Y[true, shown] if len(Y) > 1 else np.where(true == 1, Y[0, shown], 1 - Y[0, shown])
    return [
        ["class", *(names[place] for place in true)],
        ["predicted", *("a tie" if pick == UNDECIDED else names[pick] for pick in picks)],
        ["P(class)", *(fitted(y, 8, 5, sign="") for y in own)],
    ]


def _numbered(now: Snapshot, table: Table, Y: Array, shown: Indices) -> list[list[str]]:
    targets = table.file_targets[shown].T
    outputs = table.encoding.outputs_in_units(Y.T[shown]).T
    columns = [[name, *map(labels.cell, values)] for name, values in zip(table.target_names, targets)]
    for unit, code, values in zip(now.layout.blocks[-1].units, table.encoding.targets, outputs):
        cells = (short(y, 6) if code.is_scaled else fitted(y, 8, 5, sign="") for y in values)
        columns.append([unit, *cells])
    return columns


def _confusions(now: Snapshot) -> Iterator[str]:
    """For named classes, or for more rows than can be read one by one."""
    names = now.table.class_names
    if len(names) > _MOST_CLASSES or not (now.table.is_cloud or _has_named_classes(now.table)):
        return
    for title, counts in (("Confusion", now.confusion), ("Confusion in the test", now.test_confusion)):
        if counts is not None:
            yield f"\n{title}: each row is a true class, and each column a predicted one\n"
            yield from aligned([["", *names], *([name, *map(str, row)] for name, row in zip(names, counts))])


def _scores(now: Snapshot) -> Iterator[str]:
    tested = now.tested
    if now.accuracy is not None and tested and tested.accuracy is not None:
        yield f"Accuracy: {percent(now.accuracy)} in training, {percent(tested.accuracy)} in the test"
    elif now.accuracy is not None and now.table.is_cloud:
        yield f"Accuracy: {percent(now.accuracy)}"
    if now.r2 is not None:
        in_test = "" if now.test_r2 is None else f" in training, {short(now.test_r2, 4)} in the test"
        yield f"R²: {short(now.r2, 4)}{in_test}"


def predictions(prediction: Prediction) -> list[str]:
    """A line for each new row, with its class and its outputs."""
    table = prediction.table
    columns = [["line", *(f"{line:.0f}" for line in prediction.rows.lines)]]
    if prediction.classes is not None:
        title = table.encoding.targets[0].name if table.encoding.targets[0].words else "class"
        columns.append([title, *(name or "a tie" for name in prediction.classes)])
    for name, outputs in zip(prediction.output_names, prediction.outputs.T):
        columns.append([name, *(f"{y:.5f}" if table.classes else short(y, 6) for y in outputs)])
    return aligned(list(zip(*columns)))
