"""One set-up of a sweep: training its starts, and what they add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import inf, isfinite, isnan, sqrt
from typing import NamedTuple

import numpy as np

from gatelab.experiments.experiment import Experiment
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.setup import Setup
from gatelab.lab.setup.builder import build
from gatelab.train.many_runs import Ending, train_starts


class Result(NamedTuple):
    seed: int
    epochs: int
    stop: str
    solved: bool | None
    loss: float
    solved_at: int | None  # the epoch from which it stayed solved
    centre: bool | None  # is the middle of the inputs in the high class?
    test_accuracy: float | None
    r2: float | None = None  # None for classes, and where the outputs overflowed
    test_r2: float | None = None
    test_loss: float | None = None  # None where it overflowed


@dataclass(eq=False)
class SweepCell:
    """One combination of the settings that are varied, and its finished runs."""

    setup: Setup
    rates: Array
    results: list[Result] = field(default_factory=list)
    ends: dict[int, Array] | None = None  # give a dict to be left each seed's final parameters

    def train(self, seeds: Sequence[int]) -> Iterator[None]:
        """Add some seeds' results. Yields often, so that the caller can do other things."""
        endings: list[Ending] = []
        yield from train_starts(self.setup, self.rates, seeds, self.setup.settings.maxit, endings)
        endings.sort(key=lambda ending: ending.seed)
        with_rows = groupby(endings, lambda ending: self.setup.at(ending.epochs, ending.seed))
        results = [result for setup, alike in with_rows for result in self._results(setup, list(alike))]
        self.add(results, {ending.seed: ending.params for ending in endings})

    def add(self, results: list[Result], ends: dict[int, Array]) -> None:
        self.results = sorted(self.results + results, key=lambda result: result.seed)
        if self.ends is not None:
            self.ends |= ends

    def _results(self, setup: Setup, endings: list[Ending]) -> Iterator[Result]:
        """The results of some runs that end on the same rows."""
        table = setup.table
        test = setup.test
        params = np.array([ending.params for ending in endings]).T
        losses = setup.losses(params)
        Y = setup.outputs(params)
        right = None if self.is_fit else table.right(Y)
        for run, (ending, centre) in enumerate(zip(endings, setup.centres(params))):
            test_outputs = setup.test_outputs(ending.params) if test else None
            tested = setup.scored(test_outputs) if test_outputs else None
            solved = None if right is None else setup.is_solved(right[..., run], tested)
            r2 = test_r2 = None
            if not table.classes:
                r2 = _finite(table.r2(Y[..., run]))
                test_r2 = _finite(test.r2(test_outputs.Y)) if test and test_outputs else None
            since = ending.learned_at if solved and ending.learned_at <= ending.epochs else None
            accuracy = tested.accuracy if tested else None
            scores = accuracy, r2, test_r2, _finite(tested.loss) if tested else None
            loss = losses.item(run)
            yield Result(ending.seed, ending.epochs, ending.stop, solved, loss, since, centre, *scores)

    @property
    def is_fit(self) -> bool:
        """Are its runs only fitted more or less well, and never solved?"""
        return bool(self.setup.settings.corpus) or not (
            self.setup.table.classes or self.setup.is_judged_unseen
        )

    @property
    def solved(self) -> int:
        return sum(result.solved is True for result in self.results)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the share solved."""
        n = len(self.results)
        k = self.solved
        z = 1.959964
        reach = z * sqrt(k * (n - k) / max(n, 1) + z * z / 4)
        return max(0, (k + z * z / 2 - reach) / (n + z * z)), min(1, (k + z * z / 2 + reach) / (n + z * z))

    @property
    def epochs_to_solve(self) -> float | None:
        """The median, over the runs that were solved."""
        return _median([result.solved_at for result in self.results if result.solved_at is not None])

    @property
    def test_accuracy(self) -> float | None:
        """The mean, over all runs."""
        shares = [result.test_accuracy for result in self.results if result.test_accuracy is not None]
        return sum(shares) / len(shares) if shares else None

    @property
    def loss(self) -> float | None:
        """The median, over all runs. Here and for R², a run that overflowed counts as the worst."""
        return _median([inf if isnan(result.loss) else result.loss for result in self.results])

    @property
    def test_loss(self) -> float | None:
        return _median([inf if result.test_loss is None else result.test_loss for result in self.results])

    @property
    def r2(self) -> float | None:
        return self._median_r2([result.r2 for result in self.results])

    @property
    def test_r2(self) -> float | None:
        return self._median_r2([result.test_r2 for result in self.results])

    def _median_r2(self, scores: list[float | None]) -> float | None:
        """The median R². A run with no R² counts as the worst if it diverged, and is otherwise left out."""
        diverged = [-inf for run, r2 in zip(self.results, scores) if r2 is None and run.stop == "diverged"]
        return _median([r2 for r2 in scores if r2 is not None] + diverged)

    def centres(self, high: bool) -> int:
        """How many solutions put the centre of the inputs in the high class, or in the low one."""
        return sum(result.centre == high for result in self.results if result.solved)

    def open(self, seed: int) -> Experiment:
        """One of the runs, at its start."""
        return Experiment.starting(build(self.setup.settings.changed(seed=seed)), self.rates)


def _finite(value: float | None) -> float | None:
    return value if value is not None and isfinite(value) else None


def _median(values: Sequence[float]) -> float | None:
    with quietly():
        return _finite(float(np.median(values))) if values else None
