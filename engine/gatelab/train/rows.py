"""The rows that each epoch trains on, and their order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gatelab.graph.arrays import Array, Indices
from gatelab.nn.batch import Batch
from gatelab.nn.random_numbers import shuffled

_AT_ONCE = 500_000  # inputs that are copied between two pauses


@dataclass(frozen=True, eq=False)
class Rows:
    """A table, and how each epoch cuts it into batches."""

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
        return self.table.made_of(
            [np.stack(each, axis=-1) for each in zip(*(batch.arrays for batch in drawn))]
        )

    def order(self, seeds: Indices, epoch: int) -> Indices:
        """The rows as the epoch after `epoch` takes them."""
        return shuffled(self.table.size, seeds, epoch) if self.shuffled else np.arange(self.table.size)

    def copy_in_order(self, rooms: Sequence[Array], seeds: Indices, epoch: int) -> Iterator[None]:
        """Copy that epoch's arrays into `rooms`, in its order, with a pause every so often."""
        arrays = self.at(seeds, epoch).arrays
        order = self.order(seeds, epoch)
        count = max(1, _AT_ONCE // len(arrays[0]))
        for first in range(0, len(order), count):
            rows = order[first : first + count]
            for room, array in zip(rooms, arrays):
                if array.ndim == 3 and self.shuffled:  # each run has its own rows, and its own order
                    room[:, first : first + count] = np.take_along_axis(array, rows[None], axis=1)
                elif array.flags.c_contiguous:
                    room[:, first : first + count] = array.take(rows, axis=1)
                else:  # `take` would copy all of it first
                    room[:, first : first + count] = array[:, rows]
            yield
