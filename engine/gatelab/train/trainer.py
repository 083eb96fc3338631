"""Gradient descent, in place, on one network or along a run axis."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, nan
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from numpy import multiply, subtract

from gatelab.graph.arrays import Array, Indices, Mask, across, frozen, quietly
from gatelab.lab.setup import Setup
from gatelab.nn.batch import Batch
from gatelab.nn.layout import Trace
from gatelab.nn.random_numbers import shuffled

Losses = TypeVar("Losses", float, Array)


@dataclass(frozen=True, eq=False)
class State:
    """All that the next epoch depends on, and what the last one did."""

    epoch: int
    params: Array
    change: Array
    loss_change: float = nan  # NaN at the start and after an edit
    memory: tuple[Array, ...] = ()  # the optimizer's, empty until its first update
    updates: int = 0  # that the optimizer has made


@dataclass(frozen=True)
class Divergence:
    """The first epoch whose numbers were not all finite."""

    epoch: int
    parameter: int | None  # None where only the loss overflowed


class Stretch(NamedTuple):
    """Some epochs of training: where they ended, and the loss before them and after each."""

    state: State
    losses: list[float]
    converged: bool = False
    divergence: Divergence | None = None


class Trainer:
    def __init__(self, setup: Setup, rates: Array, params: Array, seeds: Indices | None = None) -> None:
        """`params` is copied. With a run axis, `seeds` gives each run its own order of rows."""
        self.setup, self.rates, self.params = setup, rates, np.array(params)
        self.seeds = np.array(setup.seed) if seeds is None else seeds
        self._step_size, self._step = np.empty_like(self.params), np.empty_like(self.params)
        with quietly():
            self._step_size[...] = across(setup.settings.lr * rates, params.shape[1:])
        self.memory, self.updates = [np.zeros_like(self.params) for _ in setup.optimizer.memory], 0
        self._direction, self._penalty = setup.optimizer.direction, setup.settings.l1 or setup.settings.l2
        self._rosenblatt, self._clip = setup.rosenblatt, setup.settings.clip

        size, count = setup.batch_size, len(setup.table)
        self._parts = [slice(first, first + size) for first in range(0, count, size)] if size < count else []
        self._in_order = [setup.batch.take(part).shared(self.params) for part in self._parts]
        self._traces: dict[int, Trace] = {}  # by batch size
        self._ended: tuple[State, float] | None = None  # where `train` left off, with its forward pass done

    @cached_property
    def trace(self) -> Trace:
        """Over the whole table."""
        return self.setup.model.trace(self.params, self.setup.batch.shared(self.params))

    def subset(self, runs: Mask) -> "Trainer":
        """A trainer that goes on with only some of the runs."""
        order: Literal["C", "F"] = "F" if self.params.flags.f_contiguous else "C"
        rest = Trainer(
            self.setup, self.rates, np.asarray(self.params[:, runs], order=order), self.seeds[runs]
        )
        rest.memory, rest.updates = (
            [np.asarray(part[:, runs], order=order) for part in self.memory],
            self.updates,
        )
        return rest

    @property
    def finite(self) -> Mask:
        """Which parameters, with the optimizer's memory of them, have not overflowed."""
        return np.asarray(np.isfinite([self.params, *self.memory]).all(axis=0))

    def progress(self, before: Losses, after: Losses) -> Losses:
        """What the stopping rule measures. A step unit's loss moves in jumps, so there it is the loss."""
        return after if self._rosenblatt else after - before

    def evaluate(self) -> Array:
        """The forward pass and the loss over the whole table."""
        self.trace.forward()
        return self.trace.loss()

    def take_up(self, state: State) -> None:
        self.params[...], self.updates = state.params, state.updates
        for n, part in enumerate(self.memory):
            part[...] = state.memory[n] if state.memory else 0

    def resume(self, state: State) -> float:
        """Get ready to go on from one network's state, and give its loss."""
        ended, self._ended = self._ended, None
        if ended and ended[0] is state:
            return ended[1]
        self.take_up(state)
        return float(self.evaluate())

    def order(self, epoch: int) -> Indices:
        """The rows as the epoch after `epoch` takes them."""
        count = len(self.setup.table)
        return (
            shuffled(count, self.seeds, epoch)
            if self.setup.settings.shuffle and self._parts
            else np.arange(count)
        )

    def passes(self, epoch: int) -> Iterable[Trace]:
        """The forward pass of each batch in turn. That of the whole table is left from `evaluate`."""
        return map(self._forward, self._batches(epoch)) if self._parts else (self.trace,)

    def _batches(self, epoch: int) -> Iterable[Batch]:
        if not self.setup.settings.shuffle:
            return self._in_order
        return map(self.setup.batch.take(self.order(epoch)).take, self._parts)

    def _forward(self, batch: Batch) -> Trace:
        if batch.size not in self._traces:
            self._traces[batch.size] = self.setup.model.trace(self.params, batch)
        trace = self._traces[batch.size]
        trace.load(batch)
        trace.forward()
        return trace

    def update(self, gradient: Array) -> None:
        """W ← W − η·∂C/∂W, for plain gradient descent."""
        if self._clip:
            gradient = gradient * np.minimum(1, self._clip / np.hypot.reduce(gradient, axis=0))
        if self._penalty:
            gradient = self.setup.penalised(gradient, self.params)
        self.updates += 1
        multiply(self._step_size, self._direction(gradient, self.memory, self.updates), self._step)
        subtract(self.params, self._step, self.params)

    def epoch(self, epoch: int) -> Array:
        """One pass over the rows, on from `epoch`, and the new loss."""
        for trace in self.passes(epoch):
            self.update(trace.backward())
        return self.evaluate()

    def train(self, state: State, epochs: int, conv: float) -> Stretch:
        """Take one network on from `state`.

        It stops early on converging, unless the epoch before had converged too: such a run was continued.
        """
        params, before, epoch = self.params, np.empty_like(self.params), state.epoch
        loss_change, converged = state.loss_change, False
        with quietly():
            losses = [loss := self.resume(state)]
            while epoch < state.epoch + epochs and isfinite(loss) and not converged:
                before[...], last, continued = params, loss, abs(loss_change) < conv
                losses.append(loss := float(self.epoch(epoch)))
                epoch, loss_change = epoch + 1, self.progress(last, loss)
                converged = abs(loss_change) < conv and not continued
            # A weight that has overflowed never comes back, so one look at the end is enough.
            if not (isfinite(loss) and self.finite.all()):
                return self._before_overflow(state, epoch - state.epoch)
            if epoch > state.epoch:
                memory = tuple(map(frozen, self.memory))
                state = State(
                    epoch, frozen(params), frozen(params - before), loss_change, memory, self.updates
                )
        self._ended = state, loss
        return Stretch(state, losses, converged)

    def _before_overflow(self, state: State, epochs: int) -> Stretch:
        """Go over the same epochs again, and keep those before the first that overflowed."""
        loss, good = self.resume(state), 0
        if not isfinite(loss):
            return Stretch(state, [loss], divergence=Divergence(state.epoch, None))
        while good < epochs and isfinite(self.epoch(state.epoch + good)) and self.finite.all():
            good += 1
        bad = np.flatnonzero(~self.finite)
        divergence = Divergence(state.epoch + good + 1, int(bad[0]) if bad.size else None)
        return self.train(state, good, conv=0)._replace(divergence=divergence)
