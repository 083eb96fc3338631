"""Training many starts at once, each to the end that it would reach alone."""

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask, quietly
from gatelab.train.stopping import StoppingRule
from gatelab.train.stretch import Stretch
from gatelab.train.trainer import Trainer, Training

_LOGGED = 400_000  # about how many numbers a stretch records, over all its runs and epochs
_CACHE = 120_000  # about how many activities stay in the processor's cache
_LONG = 20_000_000  # runs × epochs × activity that take numpy as long as compiling does


class Ending(NamedTuple):
    seed: int
    epochs: int
    stop: str
    loss: float
    params: Array
    learned_at: int  # the epoch from which every training row stayed right; beyond the end if it never did


class _ShortCuts(NamedTuple):
    interleaved: bool
    compiled_at_once: bool


_EXACT = _ShortCuts(interleaved=False, compiled_at_once=False)


class Starts(Protocol):
    """What the starts have in common."""

    @property
    def training(self) -> Training: ...

    @property
    def stopping(self) -> StoppingRule: ...

    def start(self, seed: int) -> Array: ...

    def learned(self, stretch: Stretch, seeds: Indices) -> Mask:
        """Is every training row right? For each epoch and run."""

    def solved(self, stretch: Stretch, seeds: Indices, learned: Mask, where: Mask) -> Mask:
        """For each epoch that was trained, and each run. It need be right only `where` it is asked."""


def train_starts(
    task: Starts, rates: Array, seeds: Sequence[int], maxit: int, endings: list[Ending]
) -> Iterator[None]:
    """Add each seed's ending to `endings`. Yields often, so that the caller can do other things.

    There are two short cuts: interleaving tiny networks, and compiling from the first epoch. Both round
    unlike one network alone. While the loss falls, the difference stays in the last digits. Once a run
    overshoots it can grow until it changes the outcome, so such runs start again without them.
    """
    waiting = np.array(seeds)
    if (short_cuts := _short_cuts(task, len(waiting), maxit)) != _EXACT:
        waiting = yield from _Group(task, rates, waiting, maxit, endings, short_cuts).train()
    if len(waiting):
        yield from _Group(task, rates, waiting, maxit, endings, _EXACT).train()


def _short_cuts(task: Starts, runs: int, maxit: int) -> _ShortCuts:
    training = task.training
    if not _falls_smoothly(task):
        return _EXACT
    interleaved = runs >= 20 and _can_interleave(task)
    with_numpy = maxit if interleaved else min(maxit, training.pace.compiled_after)
    return _ShortCuts(
        interleaved, training.pace.compiles_well and runs * with_numpy * training.activity > _LONG
    )


def group_size(task: Starts, maxit: int) -> int:
    """The most runs to train at once. Machine code gains more from the cache, and numpy from fewer calls."""
    training = task.training
    fitting = max(1, _CACHE // (training.activity + training.network.layout.size))
    is_compiled = training.pace.compiles_well and _can_interleave(task)
    return min(fitting, 256 if is_compiled and 256 * maxit * training.activity > _LONG else 1000)


def _can_interleave(task: Starts) -> bool:
    return task.training.activity <= 200 and _falls_smoothly(task)


def _falls_smoothly(task: Starts) -> bool:
    """Does the loss fall at every epoch, unless the run overshoots?"""
    rule = task.training.rule
    rows = task.training.rows
    bumpy = task.stopping.jumps or rule.optimizer.memory or rule.l1 or rule.l2 or rows.draw
    return rows.updates == 1 and task.training.network.steps == 1 and not bumpy


class _Group:
    def __init__(
        self,
        task: Starts,
        rates: Array,
        seeds: Indices,
        maxit: int,
        endings: list[Ending],
        short_cuts: _ShortCuts,
    ) -> None:
        self._task = task
        self._rates = rates
        self._endings = endings
        self._short_cuts = short_cuts
        self._given_up: list[int] = []
        self._maxit = maxit
        self._compiled_from = 0 if short_cuts.compiled_at_once else task.training.pace.compiled_after
        self._begin(seeds, np.zeros(len(seeds), np.int64))
        starts = np.array([task.start(seed) for seed in seeds.tolist()]).T
        self._trainer.take_up(0, [starts], 0)

    def _begin(self, seeds: Indices, learned_at: Indices) -> None:
        self._seeds = seeds
        self._learned_at = learned_at
        self._going = np.ones(len(seeds), bool)
        training = self._task.training
        pace = training.pace
        self._stride = max(1, min(_LOGGED // (len(seeds) * pace.logged), pace.stride()))
        self._trainer = Trainer(
            training, self._rates, seeds, self._stride, self._short_cuts.interleaved, self._compiled_from
        )

    def train(self) -> Generator[None, None, Indices]:
        """Returns the seeds that it gave up on."""
        epoch = 0
        while True:
            epochs = min(self._stride, self._maxit - epoch)
            while not self._trainer.is_ready(epoch + epochs):
                yield
            stretch = self._trainer.train(epochs)
            epoch += stretch.epochs
            with quietly():
                self._review(stretch, is_last=epoch == self._maxit)
            if not self._going.any():
                return np.array(self._given_up, np.int64)
            if self._is_worth_regrouping(epoch):
                going = self._going
                self._begin(self._seeds[going], self._learned_at[going])
                self._trainer.take_up(epoch, list(stretch.carried[-1][..., going]), stretch.updates)
            yield

    def _is_worth_regrouping(self, epoch: int) -> bool:
        """Runs that have ended are still computed, until the rest go on without them."""
        ended = int((~self._going).sum())
        wasted = ended * (self._maxit - epoch) * self._task.training.activity
        if epoch >= self._compiled_from and wasted < 4 * _LONG:
            return False  # fewer runs would have to be compiled anew
        return ended > 0.2 * len(self._going)

    def _review(self, stretch: Stretch, is_last: bool) -> None:
        """End the runs that end within a stretch, each at its own epoch."""
        task = self._task
        learned = task.learned(stretch, self._seeds)
        sound = stretch.finite()
        if self._short_cuts != _EXACT:
            sound[1:] &= task.stopping.loss_changes(stretch) <= 1e-12

        def solved(where: Mask) -> Mask:
            return task.solved(stretch, self._seeds, learned, where & self._going)

        converged = np.zeros_like(sound)
        converged[1:] = task.stopping.met_in(stretch, solved)
        events = converged | ~sound
        for run in np.flatnonzero(self._going & (events.any(axis=0) | is_last)).tolist():
            self._going[run] = False
            at = int(events[:, run].argmax())
            if not events[at, run]:
                self._end(stretch, learned, run, stretch.epochs, "max-epochs")
            elif sound[at, run]:
                self._end(stretch, learned, run, at, "converged")
            elif self._short_cuts != _EXACT:
                self._given_up.append(int(self._seeds[run]))
            else:
                self._end(stretch, learned, run, max(at - 1, 0), "diverged")
        unlearned = np.flatnonzero(~learned.all(axis=0))
        self._learned_at[unlearned] = _after_last_miss(stretch.first, learned[:, unlearned])

    def _end(self, stretch: Stretch, learned: Mask, run: int, at: int, stop: str) -> None:
        so_far = learned[: at + 1, run]
        learned_at = self._learned_at[run] if so_far.all() else _after_last_miss(stretch.first, so_far)
        seed = int(self._seeds[run])
        params = stretch.params[at, :, run].copy()
        loss = stretch.losses.item(at, run)
        self._endings.append(Ending(seed, stretch.first + at, stop, loss, params, int(learned_at)))


def _after_last_miss(first: int, learned: Mask) -> Indices:
    return np.asarray(first + len(learned) - learned[::-1].argmin(axis=0))
