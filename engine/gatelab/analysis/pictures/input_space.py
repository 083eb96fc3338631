"""The plane of two inputs: the answer at each point, its boundary, and each hidden unit's own line."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from gatelab.analysis.pictures.answers import Sample, as_fit, picture_of, with_remarks
from gatelab.analysis.pictures.contours import NO_SEGMENTS, joined, zero_curve
from gatelab.analysis.pictures.picture import Axis, Picture, Shading, UnitLine, grid
from gatelab.analysis.separability import Contradiction, Separator, separate
from gatelab.analysis.surface import Plane
from gatelab.analysis.unit_gates import can_fire
from gatelab.data.table import Table
from gatelab.data.targets import Classes
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.trace import Trace
from gatelab.text.numerals import short

MOST_LINES = 8  # with more hidden units than this, only the selected one's is drawn
_NOISE = 1e-9  # a unit whose Z is smaller than this all over has no line

Unit = tuple[int, int]  # a layer, and a place in it


def input_space(
    now: Snapshot,
    plane: Plane | None = None,
    selected: Unit | None = None,
    size: tuple[int, int] = (161, 161),
    proof: bool = False,
    as_slice: bool = False,
) -> Picture:
    """`size` is the points across and up at which the network is run. A large one is run at fewer.

    Measured rows of more than two inputs lie off any slice, so its regions would misplace them. They are
    drawn on a plain ground, unless the slice is asked for.
    """
    table = now.table
    plane = plane or Plane(table)
    output = shown_output(now, selected)
    width, height = _affordable(now, size)
    across, up = axes_of(plane, output)
    points = _points_on(plane, *grid(width, height))
    trace = now.trace_of(points)
    Z = trace.output.Z.reshape(-1, height, width)
    Y = trace.output.Y.reshape(-1, height, width)

    verdict = separate(table, now.setup.features, output) if proof else None
    proof_rows = verdict.rows if isinstance(verdict, Contradiction) else ()
    sample = Sample.of(now, (plane.row, *proof_rows))
    xs = across.share(sample.inputs[:, plane.across])
    ys = up.share(_heights(plane, sample, output))
    dots = sample.dots(table, xs, ys, now.trace_of(sample.inputs).output.Y, output)
    held = np.delete(np.arange(len(table.input_names)), plane.axes)
    behind = (sample.inputs[:, held] != table.inputs[plane.row, held]).any(axis=1)

    picture = picture_of(table, _title(now, plane), (across, up), dots._replace(behind=behind), Z, Y, output)
    if behind.any() and not (table.is_logic or proof or as_slice):
        title = f"The rows, by 2 of {len(table.input_names)} inputs"
        return Picture(title, across, up, Shading.blank(), dots, picture.class_names)
    lines = () if verdict else _unit_lines(now, trace, selected, (height, width))
    picture = replace(picture, lines=lines, proof_rows=proof_rows, note=_held_still(plane))
    if _plots_the_output(plane):
        curve = joined(np.linspace(0, 1, width), up.share(Y[output, 0]))
        picture = replace(picture, curve=curve)
        if not table.classes:
            picture = as_fit(picture)
        if not table.classes and len(now.layout.blocks) > 1 and now.model.is_stack:
            picture = replace(picture, lines=_shares(now, trace, selected, up, width))
    if isinstance(verdict, Separator):
        sums = now.setup.features(points) @ verdict.weights[:-1] + verdict.weights[-1]
        picture = replace(picture, proof=zero_curve(sums.reshape(height, width)))
    elif proof_rows:
        picture = replace(picture, proof=_chords(picture))
    picture = with_remarks(now, picture)
    return replace(picture, headline="") if len(picture.proof) else picture


def plane_of_proof(now: Snapshot, plane: Plane, output: int) -> Plane:
    """The slice through one of a contradiction's rows, along the inputs in which they differ most."""
    verdict = separate(now.table, now.setup.features, output)
    if not isinstance(verdict, Contradiction) or len(now.table.input_names) <= 2:
        return plane
    with quietly():
        spreads = np.ptp(now.table.inputs[list(verdict.rows)], axis=0)
    across, up = sorted(np.argsort(-spreads, kind="stable")[:2].tolist())
    return Plane(now.table, across, up, verdict.rows[0])


def shown_output(now: Snapshot, selected: Unit | None) -> int:
    """The selected output, or else the first."""
    return selected[1] if selected and selected[0] == len(now.layout.blocks) - 1 else 0


def axes_of(plane: Plane, output: int = 0) -> tuple[Axis, Axis]:
    """The two axes. They reach past the rows, so that a line can be seen to pass on either side of each."""
    table = plane.table
    across = _input_axis(table, plane.across)
    if len(plane.axes) == 2:
        return across, _input_axis(table, plane.up)
    if _plots_the_output(plane):
        return across, target_axis(table, output)
    return across, Axis("", -1, len(table.target_names))


def target_axis(table: Table, output: int) -> Axis:
    known = table.targets[~np.isnan(table.targets[:, output]), output]
    low, high = table.classes or ((known.min(), known.max()) if len(known) else table.span)
    code = table.encoding.targets[output]
    return Axis.around("target" if code.name == "y" else code.name, low, high, 0.15, code)


def _points_on(plane: Plane, xs: Array, ys: Array) -> Array:
    """The inputs at some places in the picture, as [point][input]."""
    points = np.tile(plane.table.inputs[plane.row], (len(xs), 1))
    for column, shares in zip(plane.axes, (xs, ys)):
        points[:, column] = _input_axis(plane.table, column).at(shares)
    return points


def _input_axis(table: Table, column: int) -> Axis:
    values = table.inputs[:, column]
    low, high = table.limits(column)
    if (low, high) != (0, 1):
        low = float(values.min())
        high = float(values.max())
    margin = 0.1 if table.is_cloud else 0.35
    return Axis.around(table.input_names[column], low, high, margin, table.encoding.input_codes[column])


def _plots_the_output(plane: Plane) -> bool:
    """With one input, the upward axis is free to show the output."""
    return len(plane.axes) == 1 and not isinstance(plane.table.kind, Classes)


def _heights(plane: Plane, sample: Sample, output: int) -> Array:
    if len(plane.axes) == 2:
        return sample.inputs[:, plane.up]
    if _plots_the_output(plane):
        return sample.targets[:, output]
    return np.asarray(sample.targets.argmax(axis=1), float)  # each class on a level of its own


def _affordable(now: Snapshot, size: tuple[int, int]) -> tuple[int, int]:
    """A smaller grid for a large network. A point costs 1 for each weight, and about 30 for each unit."""
    width, height = size
    cost = now.layout.size + 30 * (len(now.layout.units) + len(now.table.input_names))
    shrink = min(1, (max(2500 / cost, 40_000_000 / (cost * width * height)) ** 0.5))
    return max(9, round(width * shrink)), max(9, round(height * shrink))


def _lined_layers(now: Snapshot) -> list[int]:
    """The hidden layers whose units have lines."""
    return [layer for layer in range(len(now.layout.blocks) - 1) if can_fire(now, layer)]


def _unit_lines(
    now: Snapshot, trace: Trace, selected: Unit | None, shape: tuple[int, int]
) -> tuple[UnitLine, ...]:
    """The first hidden layer's lines, and the selected unit's, which in a later layer is a curve."""
    hidden = now.layout.blocks[:-1]
    lined = _lined_layers(now)
    count = len(hidden[lined[0]].units) if lined else 0
    units = [(lined[0], unit) for unit in range(count)] if count <= MOST_LINES else []
    if selected and selected[0] in lined and selected not in units:
        units.append(selected)
    lines = []
    for layer, unit in units:
        Z = trace.layers[layer].Z[unit].reshape(shape)
        with quietly():
            segments = zero_curve(Z) if np.abs(Z).max() > _NOISE else NO_SEGMENTS
        lines.append(UnitLine(hidden[layer].units[unit], segments, Z, (layer, unit) == selected))
    return tuple(lines)


def _shares(now: Snapshot, trace: Trace, selected: Unit | None, up: Axis, width: int) -> tuple[UnitLine, ...]:
    """Each last hidden unit's output times its weight, moved up or down to the middle of the picture."""
    layer = len(now.layout.blocks) - 2
    names = now.layout.blocks[layer].units
    weights = now.layout.blocks[-1].of(now.params)[shown_output(now, selected)]
    lines = []
    for unit, name in enumerate(names):
        is_selected = (layer, unit) == selected
        if is_selected or len(names) <= MOST_LINES:
            with quietly():
                share = up.share(weights[unit] * trace.layers[layer].Y[unit, :width])
                segments = joined(np.linspace(0, 1, width), share - share.mean() + 0.5)
            inside = ((segments >= 0) & (segments <= 1)).all(axis=(1, 2))
            lines.append(UnitLine(name, segments[inside], None, is_selected))
    return tuple(lines)


def _chords(picture: Picture) -> Array:
    """Segments that join the proof's rows within each class. They cross, so no line can separate them."""
    dots = picture.dots
    members = np.flatnonzero(np.isin(dots.rows, picture.proof_rows))[:8]
    pairs = [[a, b] for a, b in combinations(members, 2) if dots.classes[a] == dots.classes[b]]
    return dots.places[pairs] if pairs else NO_SEGMENTS


def _title(now: Snapshot, plane: Plane) -> str:
    hidden = now.layout.blocks[:-1]
    if len(plane.axes) == 1:
        return "The fitted curve" if not now.table.classes else "The output"
    if not hidden:
        is_straight = now.model.is_stack and not now.setup.features.added
        has_two_classes = now.table.classes and not isinstance(now.table.kind, Classes)
        return "One line" if is_straight and has_two_classes else "The output"
    lined = _lined_layers(now)
    names = hidden[lined[0]].units if lined else ()
    if not 0 < len(names) <= MOST_LINES:
        return "The boundary" if now.table.classes else "The output"
    if len(names) == 1:
        return f"Line of {names[0]}"
    return f"Lines {names[0]} {'and' if len(names) == 2 else 'to'} {names[-1]}"


def _held_still(plane: Plane) -> str:
    table = plane.table
    values = table.file_inputs[plane.row]
    held = [column for column in range(len(values)) if column not in plane.axes]
    text = ", ".join(f"{table.input_names[column]} = {short(values[column])}" for column in held[:4])
    return text if len(text) <= 24 else f"through row {table.row_name(plane.row)}"
