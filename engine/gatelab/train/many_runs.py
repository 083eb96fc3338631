"""Training many starts of one set-up at once, each to the end that it would reach alone."""

from collections.abc import Generator, Iterator
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask
from gatelab.lab.setup import Setup
from gatelab.nn.batch import Batch
from gatelab.train.trainer import Trainer

_CROWD, _CACHE = 1000, 120_000  # the most runs at once, and about how many activities stay in cache


class Result(NamedTuple):
    seed: int
    epochs: int
    stop: str
    solved: bool | None
    loss: float
    solved_at: int | None  # the epoch from which it stayed solved
    centre: bool | None  # is the middle of the inputs in the high class?
    test_accuracy: float | None


def crowd_size(setup: Setup) -> int:
    return max(1, min(_CROWD, _CACHE // (setup.activity + setup.model.layout.size)))


def train_crowd(setup: Setup, rates: Array, seeds: range, results: list[Result]) -> Iterator[None]:
    """Add each seed's result to `results`. Yields after each epoch, so that the caller can do other things.

    Small networks are fastest with their runs interleaved, but that rounds unlike one network alone. While
    the loss falls, the difference stays in the last digits. Once a run overshoots it can grow until it
    changes the outcome, so such runs start again stacked, which rounds exactly as one network does.
    """
    waiting = np.array(seeds)
    found: list[Result] = []
    settings = setup.settings
    smooth = not (
        setup.rosenblatt or setup.optimizer.memory or settings.l1 or settings.l2 or settings.recurrent
    )
    if len(waiting) >= 20 and setup.activity <= 200 and setup.updates == 1 and smooth:
        waiting = yield from _Crowd(setup, rates, waiting, found, interleaved=True).train()
    if len(waiting):
        yield from _Crowd(setup, rates, waiting, found, interleaved=False).train()
    results += sorted(found)


class _Crowd:
    def __init__(
        self, setup: Setup, rates: Array, seeds: Indices, found: list[Result], interleaved: bool
    ) -> None:
        self._setup, self._found, self._interleaved = setup, found, interleaved
        starts = np.array([setup.start(seed) for seed in seeds.tolist()]).T
        self._trainer = Trainer(setup, rates, np.ascontiguousarray(starts) if interleaved else starts, seeds)
        self._bounds: tuple[Array, Array] | None = None
        self._solved_at = np.zeros(len(seeds), np.int64)

    def train(self) -> Generator[None, None, Indices]:
        """Returns the seeds that it gave up on."""
        settings, given_up = self._setup.settings, list[int]()
        loss = self._trainer.evaluate()
        going = np.isfinite(loss)
        self._note(0)
        self._finish(~going, self._trainer.params, loss, 0, "diverged")
        for epoch in range(1, settings.maxit + 1):
            trainer, last = self._trainer, loss
            before = trainer.params if self._interleaved else trainer.params.copy("K")
            loss = trainer.epoch(epoch - 1)
            change = trainer.progress(last, loss)
            if self._interleaved and change.max(where=going, initial=-np.inf) <= -settings.conv:
                self._note(epoch)  # the usual case: every loss fell, and none has converged
                yield
                continue
            if self._interleaved:
                sound = change <= 1e-12
                given_up += trainer.seeds[going & ~sound].tolist()
            else:
                sound = np.isfinite(loss) & trainer.finite.all(axis=0)
                self._finish(going & ~sound, before, last, epoch - 1, "diverged")
            self._note(epoch)
            converged = going & sound & (np.abs(change) < settings.conv)
            self._finish(converged, trainer.params, loss, epoch, "converged")
            going &= sound & ~converged
            if not (count := np.count_nonzero(going)):
                break
            if count < 0.8 * len(going):
                self._trainer, self._solved_at = trainer.subset(going), self._solved_at[going]
                loss, going = self._trainer.evaluate(), going[going]
            yield
        self._finish(going, self._trainer.params, loss, settings.maxit, "max-epochs")
        return np.array(given_up, np.int64)

    def _note(self, epoch: int) -> None:
        table, Y = self._setup.table, self._trainer.trace.output.Y
        if table.classes:
            if self._bounds is None or self._bounds[0].shape != Y.shape:
                self._bounds = table.bounds(Y)
            np.putmask(self._solved_at, ~np.logical_and.reduce(table.right(Y, self._bounds)), epoch + 1)

    def _finish(self, which: Mask, params: Array, loss: Array, epoch: int, stop: str) -> None:
        if not which.any():
            return
        setup, params = self._setup, params[:, which]
        columns = self._trainer.seeds[which], loss[which], self._solved_at[which]
        for its, centre, seed, its_loss, solved_at in zip(
            params.T, self._centres(params), *(c.tolist() for c in columns)
        ):
            tested, learned = setup.tested(np.array(its)), solved_at <= epoch if setup.table.classes else None
            solved = learned if (passed := setup.passes(tested)) is None else passed
            since = solved_at if solved and learned else None
            self._found.append(
                Result(
                    seed, epoch, stop, solved, its_loss, since, centre, tested.accuracy if tested else None
                )
            )

    def _centres(self, params: Array) -> list[bool | None]:
        setup, table = self._setup, self._setup.table
        if setup.settings.recurrent or not table.classes:
            return [None] * params.shape[1]
        batch = Batch.of(setup.features(table.centre[None]), table.targets[:1])
        trace = setup.model.trace(params := np.asfortranarray(params), batch.shared(params))
        trace.forward()
        return list((trace.output.Y[0, 0] > table.midpoint).tolist())
