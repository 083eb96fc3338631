"""A network's answers as parts of a picture: on a grid they are shading and a boundary, and on rows, dots."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gatelab.analysis.findings.signs import constant_answer
from gatelab.analysis.pictures.contours import NO_SEGMENTS, zero_curve
from gatelab.analysis.pictures.picture import NO_CLASS, UNSEEN, Axis, Dots, Picture, Shading
from gatelab.data.table import Table
from gatelab.data.targets import Classes, Quantity
from gatelab.graph.arrays import Array, Indices, quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short

MOST_DOTS = 1200


class Sample(NamedTuple):
    """The rows that a picture shows: the training rows and then the unseen ones, or a share of each."""

    inputs: Array
    targets: Array
    rows: Indices

    @classmethod
    def of(cls, now: Snapshot, keep: tuple[int, ...] = ()) -> "Sample":
        """An even spread of the rows, which includes those in `keep`."""
        most = max(16, min(MOST_DOTS, 20_000_000 // now.layout.size))
        table = now.table
        rows = np.union1d(_spaced(len(table), most), np.array(keep, np.int64))
        if not (test := now.setup.test):
            return cls(table.inputs[rows], table.targets[rows], rows)
        unseen = _spaced(len(test), most // 2)
        return cls(
            np.vstack([table.inputs[rows], test.inputs[unseen]]),
            np.vstack([table.targets[rows], test.targets[unseen]]),
            np.append(rows, np.full(len(unseen), UNSEEN)),
        )

    def dots(self, table: Table, xs: Array, ys: Array, Y: Array, output: int) -> Dots:
        """A dot for each row, at the places given, marked right or wrong by the outputs Y."""
        wanted = classes_of(table, self.targets.T, output)
        given = classes_of(table, Y, output)
        wrong = (wanted != NO_CLASS) & (given != wanted) & bool(table.classes)
        places = np.nan_to_num(np.column_stack([xs, ys]), nan=0.5).clip(0, 1)
        return Dots(places, self.rows, wanted, wrong, wrong & (given == NO_CLASS), np.zeros_like(wrong))


def _spaced(count: int, most: int) -> Indices:
    """Evenly spread rows, since a file is often sorted by class."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.int64))


def classes_of(table: Table, Y: Array, output: int) -> Indices:
    """The class that each column of Y stands for. A quantity counts as low or high, for its colour."""
    with quietly():
        if isinstance(table.kind, Quantity):
            return np.where(np.isnan(Y[output]), NO_CLASS, Y[output] > table.midpoint)
        return table.predicted(Y if isinstance(table.kind, Classes) else Y[[output]])


def picture_of(
    table: Table, title: str, axes: tuple[Axis, Axis], dots: Dots, Z: Array, Y: Array, output: int
) -> Picture:
    """The dots, over the shading and the boundary that the output layer's Z and Y give, as [unit][y][x]."""
    # Among several classes the boundary needs no name, since their regions have theirs.
    name = "" if isinstance(table.kind, Classes) else f"{table.output_labels[output]}={short(table.midpoint)}"
    class_names = () if isinstance(table.kind, Quantity) else table.kind.names
    shading = _shading(table, Z, Y, output)
    return Picture(title, *axes, shading, dots, class_names, _boundary(table, Z, Y, output), name)


def _shading(table: Table, Z: Array, Y: Array, output: int) -> Shading:
    low, high = table.span
    with quietly():
        if isinstance(table.kind, Classes):
            ranked = np.sort(Z, axis=0)
            strength = np.tanh((ranked[-1] - ranked[-2]) / 2)  # for two classes, this is 2·Y − 1
        else:
            strength = np.abs(Y[output] - table.midpoint) / (high / 2 - low / 2)
    return Shading(classes_of(table, Y, output), np.nan_to_num(strength).clip(0, 1))


def _boundary(table: Table, Z: Array, Y: Array, output: int) -> Array:
    """Where the answer changes class. Where it is a tie all over, a curve would be rounding noise."""
    if not table.classes or (classes_of(table, Y, output) == NO_CLASS).all():
        return NO_SEGMENTS
    with quietly():
        if isinstance(table.kind, Classes):
            winners = np.unique(Z.argmax(axis=0))
            return np.concatenate([NO_SEGMENTS, *(zero_curve(lead(Z, k)) for k in winners[:-1])])
        height = Y[output] - table.midpoint
    # Most outputs cross the midpoint at Z = 0. Then Z is the better guide, since it never levels off.
    crosses_at_zero = np.array_equal(Z[output] >= 0, height >= 0)
    return zero_curve(Z[output] if crosses_at_zero else height)


def lead(Z: Array, unit: int) -> Array:
    """How far one class's Z is above the best of the others'."""
    with quietly():
        return np.asarray(Z[unit] - np.delete(Z, unit, axis=0).max(axis=0))


def has_given_up(now: Snapshot) -> bool:
    """Has training shrunk the weights to nothing, since no line is better than none?"""
    return now.solved is False and constant_answer(now) is not None


def as_fit(picture: Picture) -> Picture:
    """Without its colours, which would only repeat the upward axis where that is the quantity."""
    dots = picture.dots._replace(classes=np.ones_like(picture.dots.classes))
    return replace(picture, shading=Shading.blank(), dots=dots)


def with_remarks(now: Snapshot, picture: Picture) -> Picture:
    """Where a picture of classes has no boundary in it, say what the network answers."""
    table = now.table
    if has_given_up(now):
        headline = f"It has given up:\n{short(constant_answer(now) or 0, 2)} everywhere"
        return replace(picture, shading=Shading.blank(), boundary=NO_SEGMENTS, headline=headline)
    if len(picture.boundary) or picture.note or not table.classes:
        return picture
    tied = float((picture.shading.classes == NO_CLASS).mean())
    if tied > 0.5:
        answer = "a tie" if isinstance(table.kind, Classes) else short(table.midpoint)
    else:
        answer = f"class {picture.class_names[picture.shading.classes.max()]}"
    return replace(picture, note=f"{answer} {'everywhere' if tied in (0, 1) else 'nearly everywhere'}")
