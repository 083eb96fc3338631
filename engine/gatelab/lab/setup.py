"""From settings to the things that they describe: the rows, the model and the starting weights."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gatelab.data.features import Features
from gatelab.data.sequences import PASS_MARK
from gatelab.data.table import Table
from gatelab.graph.arrays import Array, across, quietly
from gatelab.lab.rows import rows_of
from gatelab.lab.settings import Settings, blaming
from gatelab.nn import starts
from gatelab.nn.activations import ACTIVATIONS
from gatelab.nn.batch import Batch
from gatelab.nn.layered import Dense
from gatelab.nn.layout import Model, Trace
from gatelab.nn.losses import LOSSES, ROSENBLATT
from gatelab.nn.optimizers import OPTIMIZERS, Optimizer, penalised
from gatelab.nn.recurrent import Recurrent
from gatelab.text.errors import InputError

MOST_PARAMETERS = 2_000_000
MOST_ACTIVITY = 20_000_000  # rows × units


class Tested(NamedTuple):
    loss: float  # on the scale of the training loss
    accuracy: float | None


@dataclass(frozen=True, eq=False)
class Setup:
    settings: Settings
    table: Table
    test: Table | None
    features: Features
    model: Model

    @classmethod
    def of(cls, settings: Settings) -> "Setup":
        """Check that the settings fit together, and settle the seed and the shape."""
        if settings.seed is None:
            settings = replace(settings, seed=new_seed())
        table, test = rows_of(settings)
        with blaming("features"):
            features = Features.chosen(table.input_names, settings.features)
        if weights := settings.weights:
            with blaming("weights"):
                sizes = weights.hidden_sizes(table, len(features.names), settings.recurrent)
                settings = replace(settings, nnum=settings.about("nnum").read(sizes))
        model: Model = (
            Recurrent(settings.nnum[0], ACTIVATIONS[settings.activation])
            if settings.recurrent
            else _dense(settings, table, features)
        )
        setup = cls(settings, table, test, features, model)
        with blaming("weights" if weights else "length" if settings.recurrent else "nnum"):
            _check_size("parameters", model.layout.size, MOST_PARAMETERS)
            _check_size("rows × units" + " × steps" * settings.recurrent, setup.activity, MOST_ACTIVITY)
        return setup

    @property
    def seed(self) -> int:
        return self.settings.seed or 0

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
    def updates(self) -> int:
        """How many an epoch makes."""
        return -(-len(self.table) // self.batch_size)

    @cached_property
    def brief(self) -> int:
        """About how many epochs take two milliseconds: the unit of work, and the spacing of checkpoints."""
        layout, updates = self.model.layout, self.updates
        calls = (7 * len(layout.blocks) + 4 * (self.steps - 1)) * updates
        microseconds = (
            calls + self.steps * layout.size * (len(self.table) + 10 * updates) / 4000 + self.activity / 100
        )
        return max(1, int(2000 / microseconds))

    @property
    def activity(self) -> int:
        """About how many numbers each array of a trace holds."""
        units = len(self.model.layout.units)
        return max(len(self.table), units * self.settings.recurrent) * units * self.steps

    @property
    def steps(self) -> int:
        return self.settings.length if self.settings.recurrent else 1

    @cached_property
    def _test_parts(self) -> list[Batch]:
        """Small enough to stay in cache."""
        assert self.test
        whole = Batch.of(self.features(self.test.inputs), self.test.targets)
        size = max(min(len(self.table), 64), 100_000 * len(self.table) // self.activity)
        return [whole.take(slice(first, first + size)) for first in range(0, whole.size, size)]

    def tested(self, params: Array) -> Tested | None:
        """The loss on the held-back rows, and the share of them that is right, for one network."""
        if self.test is None:
            return None
        loss, outputs, traces = 0.0, [], dict[int, Trace]()
        for part in self._test_parts:
            trace = traces[part.size] = traces.get(part.size) or self.model.trace(params, part)
            trace.load(part)
            with quietly():
                trace.forward()
                loss += float(trace.loss()) * part.size / len(self.test)
            outputs.append(trace.output.Y.copy())
        right = self.test.right(np.hstack(outputs))
        scale = len(self.table) if self.settings.reduction == "sum" else 1
        return Tested(loss * scale, float(right.mean()) if self.table.classes else None)

    def passes(self, tested: Tested | None) -> bool | None:
        """A recurrent model can learn its few sequences by heart, so it is judged on unseen ones."""
        return (tested.accuracy or 0) >= PASS_MARK if tested and self.settings.recurrent else None

    @property
    def optimizer(self) -> Optimizer:
        return OPTIMIZERS[self.settings.optimizer]

    def penalised(self, gradient: Array, params: Array) -> Array:
        if not (self.settings.l1 or self.settings.l2):
            return gradient
        is_weight = across(np.where(self.model.layout.is_bias, 0.0, 1.0), params.shape[1:])
        return penalised(gradient, params, is_weight, self.settings.l1, self.settings.l2)

    @property
    def rosenblatt(self) -> bool:
        return self.model.loss is ROSENBLATT

    def start(self, seed: int) -> Array:
        if self.settings.weights:
            return self.settings.weights.params
        if self.settings.recurrent:
            return starts.draw_recurrent(self.model.layout, self.settings.whh, self.settings.radius, seed)
        return starts.draw(self.model.layout, self.settings.lim or self.settings.init, seed)

    def rates(self) -> Array:
        return self.settings.weights.rates if self.settings.weights else np.ones(self.model.layout.size)


def new_seed() -> int:
    """Short enough to read out to a class."""
    return int.from_bytes(os.urandom(4), "big") % 100_000


def _dense(settings: Settings, table: Table, features: Features) -> Dense:
    low, high = table.span
    probabilities = low >= 0 and high <= 1
    if settings.output_activation:
        output = settings.output_activation
    elif settings.activation == "step" and not settings.nnum:
        output = "step"  # a McCulloch–Pitts neuron, which has no hidden units for the setting to mean
    elif probabilities or settings.loss == "log":
        output = "sigmoid"
    else:
        output = "tanh" if low >= -1 and high <= 1 else "linear"
    loss = settings.loss or ("log" if output == "sigmoid" else "squared")
    if loss == "log" and output != "sigmoid":
        raise InputError(f"log needs a sigmoid output, not {output}; choose squared", "loss")
    if loss == "log" and not probabilities:
        raise InputError(f"log needs targets from 0 to 1, and these run from {low:g} to {high:g}", "loss")
    if output == "step" and table.classes != (0, 1):
        raise InputError("step units give only 0 and 1, and so must the targets", "output_activation")
    rule = ROSENBLATT if output == "step" and not settings.nnum else LOSSES[loss]
    activations = ACTIVATIONS[settings.activation], ACTIVATIONS[output]
    return Dense(features.names, settings.nnum, len(table.target_names), *activations, rule)


def _check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{size:,} {what} are more than the limit of {limit:,}")
