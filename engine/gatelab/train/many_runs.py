"""Training many starts at once, each to the end that it would reach alone."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple, Protocol

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask, quietly
from gatelab.train.log import Log, Stop
from gatelab.train.stopping import StoppingRule
from gatelab.train.trainer import Trainer, Training

_LOGGED = 400_000  # about how many numbers a log holds, over all its runs and epochs
_CACHE = 120_000  # about how many activities stay in the processor's cache
_MOST_INTERLEAVED = 504  # runs, which fill 63 registers of 8
_WORTH_COMPILING = 80_000_000  # runs × epochs × activity that take longer than compiling does


class Ending(NamedTuple):
    seed: int
    epochs: int
    stop: Stop
    params: Array
    learned_at: int  # the epoch from which every training row stayed right; beyond the end if it never did


class Starts(Protocol):
    """What the starts have in common."""

    @property
    def training(self) -> Training: ...

    @property
    def stopping(self) -> StoppingRule: ...

    def start_runs(self, seeds: Indices) -> Array: ...

    def learned(self, log: Log, seeds: Indices) -> Mask:
        """Is every training row right? For each epoch and run."""

    def solved(self, log: Log, seeds: Indices, learned: Mask, where: Mask) -> Mask:
        """For each epoch that was trained, and each run. It need be right only `where` it is asked."""


def train_starts(
    task: Starts, rates: Array, seeds: Sequence[int], maxit: int, endings: list[Ending]
) -> Iterator[None]:
    """Add each seed's ending to `endings`. Yields often, so that the caller can do other things."""
    return _Group(task, rates, np.array(seeds), maxit, endings).train()


def group_size(training: Training) -> int:
    """The most runs to train at once. Machine code gains more from the cache, and numpy from fewer calls."""
    fitting = max(1, _CACHE // (training.activity + training.network.layout.size))
    return min(fitting, _MOST_INTERLEAVED if _is_interleaved(training, inf) else 1000)


def _is_interleaved(training: Training, epoch: float) -> bool:
    pace = training.pace
    return pace.compiled_after < inf and epoch >= pace.compiled_after and pace.is_tiny


class _Group:
    def __init__(self, task: Starts, rates: Array, seeds: Indices, maxit: int, endings: list[Ending]) -> None:
        self._task = task
        self._rates = rates
        self._endings = endings
        self._maxit = maxit
        self._begin(0, seeds, np.zeros(len(seeds), np.int64))
        self._trainer.take_up(0, [task.start_runs(seeds)], 0)

    def _begin(self, epoch: int, seeds: Indices, learned_at: Indices) -> None:
        self._seeds = seeds
        self._learned_at = learned_at
        self._going = np.ones(len(seeds), bool)
        training = self._task.training
        pace = training.pace
        self._stride = max(1, min(_LOGGED // (len(seeds) * pace.logged), pace.stride()))
        interleaved = len(seeds) >= 8 and _is_interleaved(training, epoch)
        self._trainer = Trainer(training, self._rates, seeds, self._stride, interleaved)

    def train(self) -> Iterator[None]:
        epoch = 0
        while True:
            while not self._trainer.is_ready(epoch):
                yield
            log = self._trainer.train(min(self._stride, self._maxit - epoch))
            epoch += log.epochs
            with quietly():
                self._review(log, is_last=epoch == self._maxit)
            if not self._going.any():
                return
            if self._is_worth_regrouping(epoch):
                going = self._going
                self._begin(epoch, self._seeds[going], self._learned_at[going])
                self._trainer.take_up(epoch, list(log.carried[-1][..., going]), log.updates)
            yield

    def _is_worth_regrouping(self, epoch: int) -> bool:
        """Runs that have ended are still computed, until the rest go on without them."""
        training = self._task.training
        if epoch == training.pace.compiled_after:
            return True  # machine code may want another layout
        ended = int((~self._going).sum())
        wasted = ended * (self._maxit - epoch) * training.activity
        if epoch > training.pace.compiled_after and wasted < _WORTH_COMPILING:
            return False  # fewer runs would have to be compiled anew
        return ended > 0.2 * len(self._going)

    def _review(self, log: Log, is_last: bool) -> None:
        """End the runs that end within a log, each at its own epoch."""
        task = self._task
        learned = task.learned(log, self._seeds)
        sound = log.finite()

        def solved(where: Mask) -> Mask:
            return task.solved(log, self._seeds, learned, where & self._going)

        converged = np.zeros_like(sound)
        converged[1:] = task.stopping.met_in(log, solved)
        events = converged | ~sound
        for run in np.flatnonzero(self._going & (events.any(axis=0) | is_last)).tolist():
            self._going[run] = False
            at = int(events[:, run].argmax())
            if not events[at, run]:
                self._end(log, learned, run, log.epochs, "max-epochs")
            elif sound[at, run]:
                self._end(log, learned, run, at, "converged")
            else:
                self._end(log, learned, run, max(at - 1, 0), "diverged")
        unlearned = np.flatnonzero(~learned.all(axis=0))
        self._learned_at[unlearned] = _after_last_miss(log.first, learned[:, unlearned])

    def _end(self, log: Log, learned: Mask, run: int, at: int, stop: Stop) -> None:
        so_far = learned[: at + 1, run]
        learned_at = self._learned_at[run] if so_far.all() else _after_last_miss(log.first, so_far)
        seed = int(self._seeds[run])
        params = log.params[at, :, run].copy()
        self._endings.append(Ending(seed, log.first + at, stop, params, int(learned_at)))


def _after_last_miss(first: int, learned: Mask) -> Indices:
    return np.asarray(first + len(learned) - learned[::-1].argmin(axis=0))
