"""The things that settings describe: the rows, the network, how it starts and how it is judged."""

import os
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import inf
from typing import NamedTuple

import numpy as np

from gatelab.data.features import Features
from gatelab.data.sequences import PASS_MARK, TASKS, Task
from gatelab.data.table import Table
from gatelab.data.targets import Classes
from gatelab.data.text import END, LOOKUP
from gatelab.graph import compiled
from gatelab.graph.arrays import Array, Indices, Mask, frozen
from gatelab.graph.player import evaluated
from gatelab.lab.settings import Settings, blaming
from gatelab.lab.setup.tables import sequence_tables, text_tables
from gatelab.lab.weights import file_layers, one_cell_form
from gatelab.nn import starts
from gatelab.nn.batch import Batch
from gatelab.nn.layout import Start
from gatelab.nn.losses import ROSENBLATT
from gatelab.nn.network import Network
from gatelab.nn.optimizers import OPTIMIZERS, Optimizer
from gatelab.nn.passes import graph_for
from gatelab.nn.trace import Trace
from gatelab.nn.update import UpdateRule, update_graph
from gatelab.text.errors import InputError
from gatelab.train.log import Log
from gatelab.train.rows import Rows
from gatelab.train.scoring import Outputs, Scoring
from gatelab.train.stopping import StoppingRule
from gatelab.train.trainer import Trainer, Training

MOST_ACTIVITY = 25_000_000  # rows × units, at every place
MOST_USES = (
    30_000_000  # weights × the places that they are used at, each of which has a share of the gradient
)
MOST_IN_ONE_PASS = 4_000_000  # rows × (inputs + units). A larger table in batches is scored in pieces.
_SAMPLE = 250_000  # and then only about so many are traced


class Tested(NamedTuple):
    loss: float  # on the scale of the training loss
    accuracy: float | None


@dataclass(frozen=True, eq=False)
class Setup:
    """Make one with `builder.build`."""

    settings: Settings
    table: Table
    test: Table | None
    features: Features
    model: Network

    def check(self) -> None:
        """Refuse a network that does not fit, or is too large, before any memory is taken for it."""
        given = self.settings
        cause = "weights" if given.weights else "length" if self.task else "nnum"
        with blaming("network" if given.network and not given.weights else cause):
            at_places = " × places" * bool(self.model.places)
            rows = self.batch_size if self.is_large else len(self.table)
            for what, size, limit in (
                (f"rows × units{at_places}", rows * self.model.activity, MOST_ACTIVITY),
                ("weights × places", self.model.uses, MOST_USES),
            ):
                if size > limit:
                    raise InputError(f"{size:,} {what} are more than the limit of {limit:,}")
        if self.model.trains_differently:
            with blaming("batch"):
                smallest = len(self.table) % self.batch_size or self.batch_size
                graph_for(self.model, self.batch.take(slice(smallest)), is_training=True)
        self.rates()

    @property
    def activity(self) -> int:
        """About how many numbers a pass over all the rows computes."""
        return len(self.table) * self.model.activity

    @property
    def task(self) -> Task | None:
        """What makes the rows, if they are sequences that are drawn as they are needed."""
        return TASKS.get(self.settings.task)

    @property
    def is_lookup(self) -> bool:
        return self.settings.dataset == LOOKUP

    @cached_property
    def is_large(self) -> bool:
        """Does it train in batches, on too many rows to go through in one pass?"""
        is_batched = self.batch_size < len(self.table) and not (self.task or self.is_lookup)
        return is_batched and len(self.table) * self.model.row_size > MOST_IN_ONE_PASS

    @cached_property
    def traced_rows(self) -> Indices:
        """The rows that a snapshot's trace covers: all, or of a large table a few that are evenly spread."""
        rows = len(self.table)
        count = min(max(_SAMPLE // self.model.row_size, 8), 256, rows) if self.is_large else rows
        return np.arange(count) * rows // count

    @cached_property
    def traced_batch(self) -> Batch:
        return self.batch.take(self.traced_rows) if self.is_large else self.batch

    def at(self, epoch: int, seed: int | None = None) -> "Setup":
        """With the rows of another epoch or seed, where those have their own."""
        if self.task:
            table, test = sequence_tables(self.settings, self.seed if seed is None else seed, epoch)
        else:
            table, test = text_tables(self.settings, epoch) if self.is_lookup else (self.table, None)
        return self if table is self.table else replace(self, table=table, test=test)

    # Starting

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

    @property
    def _how_to_start(self) -> Start:
        given = self.settings
        return Start(given.lim or given.init, self.seed, given.whh, given.radius, given.forget_bias)

    def draw(self, seed: int) -> Array:
        """Starting parameters, where no file gives them."""
        return starts.draw(self.model.layout, self._how_to_start._replace(seed=seed))

    def start(self, seed: int) -> Array:
        return self._from_file[0] if self.settings.weights else self.draw(seed)

    def start_runs(self, seeds: Indices) -> Array:
        """The same for many seeds, with an axis of runs."""
        if self.settings.weights:
            return self._from_file[0][:, None]
        return starts.draw_runs(self.model.layout, self._how_to_start, seeds).T

    def rates(self) -> Array:
        return self._from_file[1] if self.settings.weights else frozen(np.ones(self.model.layout.size))

    @cached_property
    def _from_file(self) -> tuple[Array, Array]:
        weights = self.settings.weights
        assert weights
        try:
            return weights.fitted(self.model, self.draw(0))
        except InputError as error:
            hint = weights.transposed_hint(len(self.model.inputs), self.model.outputs)
            raise InputError(f"{weights.name}: {error.reason}{hint}", "weights") from None

    # Its weights file

    def layers(self, params: Array, rates: Array) -> list[dict[str, object]]:
        return file_layers(self.model, self.settings.skip, params, rates)

    def weights_file(self, params: Array, rates: Array) -> dict[str, object]:
        from gatelab.lab.weights.columns import columns_content

        given = self.settings
        layers = self.layers(params, rates)
        content: dict[str, object] = {"network": self.model.text}
        content |= one_cell_form(layers) if self.task and not given.network else {"layers": layers}
        if self.task:  # weights for a target that is a number fit no other kind of output
            return content | ({} if self.task.tolerance is None else {"task": self.task.name})
        if tokens := self.table.tokens:
            alphabet = {"alphabet": tokens.alphabet.removeprefix(END), "places": self.model.places[0]}
            return content | (alphabet if given.corpus else {})
        is_plain_gate = "gate" in given.in_force and self.table.input_names[0] == "x1"
        if self.features.added or self.table.notes or not is_plain_gate or not self.model.is_stack:
            content["columns"] = columns_content(self.table.encoding)
        if self.features.added:
            content["features"] = list(given.features)
        return content

    # Training

    @cached_property
    def batch(self) -> Batch:
        """The whole table."""
        return Batch.of(
            self.features(self.table.inputs), self.table.targets, self.settings.reduction == "mean"
        )

    @property
    def batch_size(self) -> int:
        return min(self.settings.batch or len(self.table), len(self.table))

    @property
    def rows(self) -> Rows:
        given = self.settings
        rows = Rows(self.batch, self.batch_size, given.shuffle)
        if self.task and not given.sequence and (given.fresh or given.data_seed is None):
            return replace(rows, draw=lambda seed, epoch: self.at(epoch, seed).batch, fresh=given.fresh)
        if self.is_lookup:
            return replace(rows, draw=lambda seed, epoch: self.at(epoch).batch, fresh=True)
        return rows

    @property
    def updates(self) -> int:
        """How many an epoch makes."""
        return self.training.rows.updates

    @property
    def optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.settings.optimizer]

    @property
    def rosenblatt(self) -> bool:
        return self.model.loss is ROSENBLATT

    @cached_property
    def training(self) -> Training:
        given = self.settings
        rule = UpdateRule(self.optimizer, given.lr, given.momentum, given.l1, given.l2, given.clip)
        return Training(self.model, self.rows, rule, self.activity, self.scoring if self.is_large else None)

    def trainer(self, rates: Array) -> Trainer:
        pace = self.training.pace
        return Trainer(self.training, rates, np.array(self.seed), max(pace.stride(), pace.stride(inf)))

    def penalised(self, gradient: Array, params: Array) -> Array:
        """The gradient as the optimizer gets it: clipped, and with any penalty."""
        graph = update_graph(self.training.rule, self.model.layout)
        columns = {graph.gradient: gradient, graph.w: params, graph.is_weight: self.model.layout.is_weight}
        return evaluated([graph.g], {node: column[:, None] for node, column in columns.items()})[0][:, 0]

    @property
    def epoch_microseconds(self) -> float:
        return self.training.pace.microseconds

    @property
    def stride(self) -> int:
        """The epochs in about two milliseconds: the unit of work, and the spacing of checkpoints."""
        return self.training.pace.stride()

    # Judging

    @cached_property
    def stopping(self) -> StoppingRule:
        """A tolerance that is given is the article's rule, to the letter."""
        if self.settings.conv is not None:
            return StoppingRule(self.settings.conv, flat_is_enough=True, jumps=self.rosenblatt)
        return StoppingRule(flat_is_enough=self.model.is_convex or self.rosenblatt, jumps=self.rosenblatt)

    def right(self, table: Table, Y: Array) -> Mask | None:
        """Which rows are right, or None where no output counts as right. Y may have more axes."""
        if self.task:
            return self.task.right(table, Y)
        return table.right(Y) if self.table.classes else None

    @property
    def is_judged_unseen(self) -> bool:
        """Does being solved depend on the test? A task's few sequences can be learned by heart."""
        return bool(self.task and self.test) or self.is_lookup

    def is_solved(self, right: Mask | None, tested: Tested | None) -> bool | None:
        """`right` marks the training rows.

        Unseen sequences may be few enough to get right by luck, so it must know a fixed training set as well.
        """
        if self.table.tokens:  # a corpus has no right answers
            return bool(tested and (tested.accuracy or 0) >= PASS_MARK) if self.is_lookup else None
        if not (self.task and tested):
            return None if right is None else bool(right.all())
        passes = (tested.accuracy or 0) >= PASS_MARK
        if right is None or self.task.tolerance or self.settings.fresh:
            return passes  # a number is not hit by luck, and fresh sequences cannot be learned by heart
        return bool(passes and right.mean() >= PASS_MARK)

    def learned(self, log: Log, seeds: Indices) -> Mask:
        """Is every training row right? For each epoch of a log, and each run."""
        rows = self.training.rows
        learned = np.zeros(log.losses.shape, bool)
        Y = np.moveaxis(log.outputs, 0, 2)  # [unit][row][epoch]
        # All the epochs and runs that have the same rows are judged at once.
        epochs: list[int | slice] = list(range(len(learned))) if rows.fresh else [slice(None)]
        runs = list(np.ndindex(seeds.shape)) if rows.draw else [()]
        for epoch in epochs:
            for run in runs:
                number = log.first + epoch if isinstance(epoch, int) else 0
                table = self.at(number, int(seeds[run])).table if rows.draw else self.table
                if (right := self.right(table, Y[(slice(None), slice(None), epoch, *run)])) is not None:
                    learned[(epoch, *run)] = right.all(axis=0)
        return learned

    def solved(self, log: Log, seeds: Indices, learned: Mask, where: Mask) -> Mask:
        """For each epoch that was trained, and each run. It need be right only `where` it is asked."""
        if not (self.task or self.table.tokens):
            return learned[1:]
        solved = np.zeros_like(where)
        for epoch, *run in np.argwhere(where).tolist():
            its = self.at(log.first + epoch + 1, int(seeds[tuple(run)]))
            right = its.right(its.table, log.outputs[epoch + 1][(..., *run)])
            solved[(epoch, *run)] = bool(
                its.is_solved(right, its.tested(log.params[epoch + 1].T[tuple(run)]))
            )
        return solved

    def centres(self, params: Array) -> list[bool | None]:
        """For each run, is the middle of the inputs in the high class?"""
        if self.model.places or not self.table.classes or isinstance(self.table.kind, Classes):
            return [None] * params.shape[1]
        centre = Batch.of(self.features(self.table.centre[None]), self.table.targets[:1])
        Y = Trace(self.model, params, centre).answers
        return list((Y[0, 0] > self.table.midpoint).tolist())

    @cached_property
    def scoring(self) -> Scoring:
        """From parameters to the loss and the outputs on all the training rows."""
        return Scoring(self.model, self.batch, 0 if self.is_large and compiled.is_available() else inf)

    def losses(self, params: Array) -> Array:
        """The loss for parameters with an axis of runs. Each gets a snapshot's, to the last digit."""
        if self.is_large:
            return np.array([self.scoring(run).loss for run in params.T])
        return Trace(self.model, params, self.batch).loss()

    def outputs(self, params: Array) -> Array:
        """The same for the outputs on all the training rows."""
        if self.is_large:
            return np.stack([self.scoring(run).Y for run in params.T], axis=-1)
        return Trace(self.model, params, self.batch).answers

    @cached_property
    def test_outputs(self) -> Scoring:
        """The same for the held-back rows, whose loss is always a mean."""
        assert self.test
        return _test_scoring(self.model, self.features, self.test)

    def tested(self, params: Array) -> Tested | None:
        """The loss on the held-back rows, and the share of them that is right, for one network."""
        return self.scored(self.test_outputs(params)) if self.test else None

    def scored(self, outputs: Outputs) -> Tested:
        assert self.test
        terms = int(np.isfinite(self.table.targets).sum()) if self.table.tokens else len(self.table)
        loss = outputs.loss * (terms if self.settings.reduction == "sum" else 1)
        if self.test.tokens:
            return Tested(loss, float(self.test.accuracy(outputs.Y)))
        right = self.right(self.test, outputs.Y)
        return Tested(loss, None if right is None else float(right.mean()))


@lru_cache(maxsize=2)
def _test_scoring(model: Network, features: Features, test: Table) -> Scoring:
    """Epochs that have rows of their own still share their test."""
    return Scoring(model, Batch.of(features(test.inputs), test.targets))


def new_seed() -> int:
    """Short enough to read out to a class."""
    return int.from_bytes(os.urandom(4), "big") % 100_000
