"""Rows with don't-cares, which stand for many rows, and rows that contradict each other."""

from typing import NamedTuple

import numpy as np

from gatelab.data.readers.cells import MOST_ROWS
from gatelab.graph.arrays import Array, Indices
from gatelab.text.errors import InputError


class Cubes(NamedTuple):
    """Rows with the lines that they came from. NaN is a don't-care."""

    lines: Indices
    inputs: Array
    targets: Array

    def take(self, rows: Indices) -> "Cubes":
        return Cubes(self.lines[rows], self.inputs[rows], self.targets[rows])

    def expanded(self) -> "Cubes":
        """Each don't-care input replaced by its two values, low first."""
        free = np.isnan(self.inputs)
        values = set(self.inputs[~free].tolist())
        if not (values <= {0, 1} or values <= {-1, 1}):
            line = self.lines[free.any(axis=1)][0]
            raise InputError(f"line {line} has a don't-care input, but the inputs are not all 0/1 or all ±1")
        counts = 2.0 ** np.minimum(free.sum(axis=1), 40)
        if counts.sum() > 4 * MOST_ROWS:
            raise InputError(f"its don't-cares stand for more than the limit of {MOST_ROWS:,} rows")
        source = np.repeat(np.arange(len(counts)), counts.astype(int))
        within = np.arange(len(source)) - (counts.cumsum() - counts).astype(int)[source]
        places = free[:, ::-1].cumsum(axis=1)[:, ::-1] - free
        rows, bits = self.take(source), within[:, None] >> places[source] & 1
        return rows._replace(
            inputs=np.where(free[source], np.where(bits, 1, -1 if -1 in values else 0), rows.inputs)
        )

    def _groups(self) -> tuple[Indices, Indices]:
        """The first row with each set of inputs, and for every row which set it has."""
        rows = np.ascontiguousarray(self.inputs + 0.0).view(f"V{8 * self.inputs.shape[1]}").ravel()
        _, firsts, group = np.unique(rows, return_index=True, return_inverse=True)
        return firsts, group

    def _extreme(self, pick: np.ufunc, firsts: Indices, group: Indices) -> Array:
        targets = self.targets[firsts]
        pick.at(targets, group, self.targets)
        return targets

    def conflict(self) -> str:
        """The first two lines that ask different targets of the same inputs, if any do."""
        firsts, group = self._groups()
        differing = np.argwhere(
            (self._extreme(np.fmin, firsts, group) < self._extreme(np.fmax, firsts, group))[group]
        )
        if not len(differing):
            return ""
        row, output = differing[0]
        rows = np.flatnonzero((group == group[row]) & ~np.isnan(self.targets[:, output]))
        other = rows[self.targets[rows, output] != self.targets[rows[0], output]][0]
        first, second = sorted(self.lines[[rows[0], other]])
        return f"line {first} and line {second} give different targets for the same inputs"

    def merged(self) -> "Cubes":
        """One row for each set of inputs, with the highest target that any of them gives."""
        firsts, group = self._groups()
        return (
            self.take(firsts)._replace(targets=self._extreme(np.fmax, firsts, group)).take(np.argsort(firsts))
        )

    def completed(self, rest: float) -> "Cubes":
        """Every combination of 0/1 inputs, in order. A target that no row gives is `rest`."""
        inputs, outputs = self.inputs.shape[1], self.targets.shape[1]
        everything = Cubes(np.zeros(1, np.int64), np.full((1, inputs), np.nan), np.full((1, outputs), np.nan))
        whole = Cubes(*map(np.concatenate, zip(everything.expanded(), self))).merged()  # type: ignore[arg-type]
        return whole._replace(targets=np.nan_to_num(whole.targets, nan=rest))
