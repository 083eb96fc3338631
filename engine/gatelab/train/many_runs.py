"""Training many starts at once, each to the end that it would reach alone."""

from collections.abc import Generator, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask, quietly
from gatelab.train.stopping import StoppingRule
from gatelab.train.stretch import Stretch
from gatelab.train.trainer import Trainer, Training

_LOGGED = 200_000  # about how many numbers a stretch records, over all its runs and epochs


class Ending(NamedTuple):
    seed: int
    epochs: int
    stop: str
    loss: float
    params: Array
    learned_at: int  # the epoch from which every training row stayed right; beyond the end if it never did


class Task(Protocol):
    """What the starts have in common."""

    @property
    def training(self) -> Training: ...

    @property
    def stopping(self) -> StoppingRule: ...

    @property
    def activity(self) -> int: ...

    @property
    def stride(self) -> int: ...

    def start(self, seed: int) -> Array: ...

    def learned(self, stretch: Stretch, seeds: Indices) -> Mask:
        """Is every training row right? For each epoch and run."""

    def solved(self, stretch: Stretch, seeds: Indices, learned: Mask, where: Mask) -> Mask:
        """For each epoch that was trained, and each run. It need be right only `where` it is asked."""


def train_starts(
    task: Task, rates: Array, seeds: Sequence[int], maxit: int, endings: list[Ending]
) -> Iterator[None]:
    """Add each seed's ending to `endings`. Yields often, so that the caller can do other things.

    Small networks are fastest with their runs interleaved, but that rounds unlike one network alone. While
    the loss falls, the difference stays in the last digits. Once a run overshoots it can grow until it
    changes the outcome, so such runs start again stacked, which rounds exactly as one network does.
    """
    waiting = np.array(seeds)
    if len(waiting) >= 20 and task.activity <= 200 and _falls_smoothly(task):
        waiting = yield from _Group(task, rates, waiting, endings, interleaved=True).train(maxit)
    if len(waiting):
        yield from _Group(task, rates, waiting, endings, interleaved=False).train(maxit)


def _falls_smoothly(task: Task) -> bool:
    """Does the loss fall at every epoch, unless the run overshoots?"""
    rule = task.training.rule
    rows = task.training.rows
    bumpy = task.stopping.jumps or rule.optimizer.memory or rule.l1 or rule.l2 or rows.draw
    return rows.updates == 1 and task.training.network.steps == 1 and not bumpy


class _Group:
    def __init__(
        self, task: Task, rates: Array, seeds: Indices, endings: list[Ending], interleaved: bool
    ) -> None:
        self._task = task
        self._rates = rates
        self._endings = endings
        self._interleaved = interleaved
        self._given_up: list[int] = []
        self._begin(seeds, np.zeros(len(seeds), np.int64))
        starts = np.array([task.start(seed) for seed in seeds.tolist()]).T
        self._trainer.take_up(0, [starts], 0)

    def _begin(self, seeds: Indices, learned_at: Indices) -> None:
        self._seeds = seeds
        self._learned_at = learned_at
        self._going = np.ones(len(seeds), bool)
        by_size = _LOGGED // (len(seeds) * (len(self._rates) + self._task.training.rows.table.y.size))
        self._stride = max(1, min(by_size, self._task.stride))
        self._trainer = Trainer(self._task.training, self._rates, seeds, self._stride, self._interleaved)

    def train(self, maxit: int) -> Generator[None, None, Indices]:
        """Returns the seeds that it gave up on."""
        epoch = 0
        while True:
            stretch = self._trainer.train(min(self._stride, maxit - epoch))
            epoch += stretch.epochs
            with quietly():
                self._review(stretch, is_last=epoch == maxit)
            if not self._going.any():
                return np.array(self._given_up, np.int64)
            if self._going.mean() < 0.8:
                going = self._going
                self._begin(self._seeds[going], self._learned_at[going])
                self._trainer.take_up(epoch, list(stretch.carried[-1][..., going]), stretch.updates)
            yield

    def _review(self, stretch: Stretch, is_last: bool) -> None:
        """End the runs that end within a stretch, each at its own epoch."""
        task = self._task
        learned = task.learned(stretch, self._seeds)
        sound = stretch.finite()
        if self._interleaved:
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
            elif self._interleaved:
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
