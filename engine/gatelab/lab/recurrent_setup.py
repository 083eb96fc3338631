"""From settings to a recurrent network and its sequences."""

from dataclasses import dataclass, replace

import numpy as np

from gatelab.data.features import Features
from gatelab.data.sequences import PASS_MARK, fresh_table, held_out, sequence_table, task_tables
from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Indices, Mask
from gatelab.lab.recurrent_weights import recurrent_file
from gatelab.lab.sequence_settings import UNITS
from gatelab.lab.settings import Settings, blaming
from gatelab.lab.setup import Setup, Tested
from gatelab.nn.activations import ACTIVATIONS, tanh
from gatelab.nn.cells import CELLS
from gatelab.nn.recurrent import Recurrent
from gatelab.nn.recurrent_starts import draw_recurrent
from gatelab.text.errors import InputError
from gatelab.train.rows import Rows
from gatelab.train.stretch import Stretch

MOST_SYMBOLS = 5_000_000  # sequences × length


@dataclass(frozen=True, eq=False)
class RecurrentSetup(Setup):
    model: Recurrent

    @classmethod
    def of(cls, settings: Settings) -> "RecurrentSetup":
        cell = CELLS[settings.cell]
        if weights := settings.weights:
            if len(weights.hidden) != len(cell.blocks):
                raise InputError(
                    f"{weights.name} does not hold the weights of the cell {cell.name}", "weights"
                )
            with blaming("weights"):
                settings = replace(settings, nnum=UNITS(weights.hidden[0]))
        activation = ACTIVATIONS[settings.activation]
        if cell.gated and activation is not tanh:
            raise InputError(f"the cell {cell.name} always uses tanh", "activation")
        if not settings.sequence and settings.sequences * settings.length > MOST_SYMBOLS:
            raise InputError(f"sequences × length must be at most {MOST_SYMBOLS:,}", "sequences")
        table, test = _tables(settings, settings.seed or 0, epoch=0)
        network = Recurrent(cell, settings.nnum[0], settings.length, activation)
        setup = cls(settings, table, test, Features.chosen(table.input_names, ()), network)
        with blaming("weights" if weights else "length"):
            setup.check_size("units × steps × (sequences, or units if they are more)")
        return setup

    def draw(self, seed: int) -> Array:
        return draw_recurrent(self.model, self.settings.whh, self.settings.radius, seed)

    def weights_file(self, params: Array, rates: Array) -> dict[str, object]:
        return recurrent_file(self.model, params, rates)

    @property
    def activity(self) -> int:
        """Each time step also has its share of the gradient, which is units × units."""
        return max(len(self.table), self.model.units) * len(self.model.layout.units) * self.model.steps

    def at(self, epoch: int, seed: int | None = None) -> "RecurrentSetup":
        table, test = _tables(self.settings, self.seed if seed is None else seed, epoch)
        return self if table is self.table else replace(self, table=table, test=test)

    @property
    def rows(self) -> Rows:
        fresh = self.settings.fresh
        if self.settings.sequence or not (fresh or self.settings.data_seed is None):
            return super().rows
        return replace(super().rows, draw=lambda seed, epoch: self.at(epoch, seed).batch, fresh=fresh)

    @property
    def is_judged_unseen(self) -> bool:
        return self.test is not None

    def is_solved(self, right: Mask | None, tested: Tested | None) -> bool | None:
        """It can learn a few sequences by heart, so it is judged on unseen ones.

        Those may be few enough to get right by luck, so it must know a fixed training set as well.
        """
        if right is None or tested is None:
            return super().is_solved(right, tested)
        knows_its_own = self.settings.fresh or right.mean() >= PASS_MARK
        return bool(knows_its_own and (tested.accuracy or 0) >= PASS_MARK)

    def learned(self, stretch: Stretch, seeds: Indices) -> Mask:
        learned = np.zeros(stretch.losses.shape, bool)
        for place in np.ndindex(learned.shape):
            _, right = self._judged(stretch, seeds, place)
            learned[place] = right is not None and right.all()
        return learned

    def solved(self, stretch: Stretch, seeds: Indices, learned: Mask, where: Mask) -> Mask:
        solved = np.zeros_like(where)
        for epoch, *run in np.argwhere(where).tolist():
            its, right = self._judged(stretch, seeds, (epoch + 1, *run))
            solved[(epoch, *run)] = its.is_solved(right, its.tested(stretch.params[epoch + 1].T[tuple(run)]))
        return solved

    def _judged(self, stretch: Stretch, seeds: Indices, place: tuple[int, ...]) -> tuple[Setup, Mask | None]:
        """The set-up of one epoch of one run, and which of its sequences are right."""
        epoch, *run = place
        its = self.at(stretch.first + epoch, int(seeds[tuple(run)]))
        Y = stretch.outputs[epoch][(..., *run)]
        return its, its.table.right(Y) if its.table.classes else None


def _tables(settings: Settings, seed: int, epoch: int) -> tuple[Table, Table | None]:
    """The sequences follow the run's seed, unless they have a seed of their own."""
    if settings.sequence:
        return sequence_table(settings.sequence, settings.target), None
    seed = seed if settings.data_seed is None else settings.data_seed
    if settings.fresh:
        table = fresh_table(settings.task, settings.length, settings.sequences, seed, epoch)
        return table, held_out(settings.task, settings.length, seed)
    return task_tables(settings.task, settings.length, settings.sequences, seed)
