"""The rows that each epoch trains on, and their order."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gatelab.graph.arrays import Array, Indices
from gatelab.nn.batch import Batch
from gatelab.nn.random_numbers import shuffled


@dataclass(frozen=True, eq=False)
class Rows:
    table: Batch
    batch_size: int
    shuffle: bool = False
    draw: Callable[[int, int], Batch] | None = None  # the rows for a seed and an epoch, where they differ
    fresh: bool = False  # do they differ from epoch to epoch?

    @property
    def updates(self) -> int:
        """How many an epoch makes."""
        return -(-self.table.size // self.batch_size)

    @property
    def shuffled(self) -> bool:
        return self.shuffle and self.updates > 1

    def at(self, seeds: Indices, epoch: int) -> Batch:
        """All the rows of one epoch. Where each seed has its own, they get an axis of runs."""
        if self.draw is None:
            return self.table
        if not seeds.ndim:
            return self.draw(int(seeds), epoch)
        drawn = [self.draw(seed, epoch) for seed in seeds.tolist()]
        X = np.stack([batch.X for batch in drawn], axis=-1)
        y = np.stack([batch.y for batch in drawn], axis=-1)
        return Batch(X, y, mean=self.table.mean)

    def order(self, seeds: Indices, epoch: int) -> Indices:
        """The rows as the epoch after `epoch` takes them."""
        return shuffled(self.table.size, seeds, epoch) if self.shuffled else np.arange(self.table.size)

    def in_order(self, seeds: Indices, epoch: int) -> list[Array]:
        """The arrays of that epoch's rows, in its order."""
        arrays = self.at(seeds, epoch).arrays
        if not self.shuffled:
            return arrays
        order = self.order(seeds, epoch)
        if arrays[0].ndim == 2:
            return [array.take(order, axis=1) for array in arrays]
        return [np.take_along_axis(array, order[None], axis=1) for array in arrays]
