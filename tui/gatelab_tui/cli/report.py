"""The article's report, as plain text."""

from collections.abc import Iterator

from gatelab import Snapshot, findings, proof, verdict
from gatelab.analysis.perceptron import cycle_lines
from gatelab.analysis.surface import Plane
from gatelab.lab.settings import DEFAULTS
from gatelab.text.numerals import exact, fitted, short
from gatelab.text.wording import aligned
from gatelab_tui import labels
from gatelab_tui.scale import SHADES, levels

_MOST_ROWS, _MOST_COLUMNS = 64, 9


def report(initial: Snapshot, now: Snapshot) -> Iterator[str]:
    settings = now.settings
    yield labels.setup(now)
    yield f"\nStarting weights and biases: {labels.start(settings)}\n"
    yield from _weights(initial)
    yield f"Learning rate:   {exact(settings.lr)}"
    for name in ("optimizer", "momentum", "l1", "l2", "reduction", "batch", "shuffle"):
        if settings.text(name) != DEFAULTS.text(name):
            yield f"{settings.about(name).label + ':':17}{settings.text(name)}"
    yield f"Hidden units:    {settings.text('nnum')}"
    yield f"Epochs used:     {now.epoch} of {settings.maxit} ({now.stop or 'interrupted'})"
    rule = now.setup.stopping
    condition = "" if rule.flat_is_enough else ", once solved or standing still"
    yield f"Convergence:     |C(n+1) - C(n)| < {exact(rule.tolerance)}{condition}"
    if now.epoch:
        yield "\nFinal weights and biases\n"
        yield from _weights(now)
    else:
        yield ""
    yield "The worst rows\n" if now.table.is_cloud else "Classification table\n"
    yield from _classification(now)
    yield from outcome(now)
    if not settings.nnum and now.table.classes:
        yield from ["", *proof(now.setup), *cycle_lines(now)]
    yield from _surface(now)


def outcome(now: Snapshot) -> Iterator[str]:
    yield f"\nLoss: {short(now.loss, 9)}"
    if now.tested:
        yield f"Test loss: {short(now.tested.loss, 9)}"
        if now.accuracy is not None:
            yield f"Accuracy: {now.accuracy:.1%} in training, {now.tested.accuracy:.1%} in the test"
    yield verdict(now).text
    yield from (f"[{finding.code}] {finding.text}" for finding in findings(now))


def _weights(now: Snapshot) -> Iterator[str]:
    for block in now.layout.blocks:
        if len(block.units) > _MOST_ROWS or len(block.columns) > _MOST_COLUMNS:
            yield f"  into {block.units[0]}…: {block.stop - block.start:,} numbers, which --json prints\n"
            continue
        rows = [
            [unit, *(fitted(w, 12, 8) for w in row)] for unit, row in zip(block.units, block.of(now.params))
        ]
        yield from aligned([["   ", *block.columns], *rows])
        yield ""


def _classification(now: Snapshot) -> Iterator[str]:
    table = now.table
    rows = [["s", *table.input_names, *table.target_names, *now.layout.blocks[-1].units, ""]]
    Y = now.outputs.T
    marks = table.marks(Y)
    shown = table.worst_first(Y)[:10] if table.is_cloud else range(len(table))[:_MOST_ROWS]
    for s in shown:
        given = map(labels.cell, [*table.inputs[s], *table.targets[s]])
        rows.append([str(s + 1), *given, *(fitted(y, 8, 5, sign="") for y in now.outputs[s]), marks[s]])
    yield from aligned(rows)
    if len(table) > len(shown):
        yield f"  … and {len(table) - len(shown):,} more rows, which --json prints"


def _surface(now: Snapshot, width: int = 33, height: int = 13) -> Iterator[str]:
    plane, (low, high) = Plane(now.table), now.table.span
    yield f"\nSurface {labels.surface(now, plane, 0)}, from {short(low)} [{SHADES}] to {short(high)}\n"
    left, right, bottom, top = labels.corners(plane)
    for y, row in enumerate(levels(plane.outputs(now, width, height), low, high)):
        label = top if y == 0 else bottom if y == height - 1 else ""
        yield f"{label:>7} │{''.join(SHADES[level] for level in row)}│"
    yield f"{'':9}{left}{right:>{width - len(left)}}"
