"""What a network outputs between and around its rows."""

from dataclasses import dataclass

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array
from gatelab.lab.setup import MOST_IN_ONE_PASS
from gatelab.lab.snapshot import Snapshot


@dataclass(frozen=True)
class Plane:
    """A rectangle over two of a table's inputs. The others are held at their values in one row."""

    table: Table
    across: int = 0
    up: int = 1
    row: int = 0

    @property
    def axes(self) -> list[int]:
        return [self.across, self.up][: len(self.table.input_names)]

    def grid(self, width: int, height: int) -> Array:
        """[point][input], row by row from the top left. The corners are exactly the limits."""
        points = np.tile(self.table.inputs[self.row], (height, width, 1))
        for axis, share in zip(self.axes, (np.linspace(0, 1, width), np.linspace(1, 0, height)[:, None])):
            low, high = self.table.limits(axis)
            points[:, :, axis] = low * (1 - share) + high * share
        return points.reshape(width * height, -1)

    def outputs(self, now: Snapshot, width: int, height: int, unit: int = 0, layer: int = -1) -> Array:
        """One unit's Y, as [y][x]."""
        count = min(1 + width * height * now.model.row_size // MOST_IN_ONE_PASS, width * height)
        pieces = np.array_split(self.grid(width, height), count)
        Y = [now.trace_of(points).layers[layer].Y[unit, :].copy() for points in pieces]
        return np.concatenate(Y).reshape(height, width)
