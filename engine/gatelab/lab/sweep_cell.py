"""One set-up of a sweep: training its starts, and what they add up to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array
from gatelab.lab.builder import build
from gatelab.lab.experiment import Experiment
from gatelab.lab.setup import Setup
from gatelab.nn.passes import loss_and_outputs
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
        centres = self.setup.centres(np.array([ending.params for ending in endings]).T)
        results = [self._result(ending, centre) for ending, centre in zip(endings, centres)]
        self.add(results, {ending.seed: ending.params for ending in endings})

    def add(self, results: list[Result], ends: dict[int, Array]) -> None:
        self.results = sorted(self.results + results, key=lambda result: result.seed)
        if self.ends is not None:
            self.ends |= ends

    def _result(self, ending: Ending, centre: bool | None) -> Result:
        setup = self.setup.at(ending.epochs, ending.seed)
        tested = setup.tested(ending.params)
        learned = ending.learned_at <= ending.epochs
        solved = learned if setup.table.classes else None
        if setup.is_judged_unseen:
            _, Y = loss_and_outputs(setup.model, setup.batch, ending.params)
            solved = setup.is_solved(setup.table.right(Y), tested)
        since = ending.learned_at if solved and learned else None
        accuracy = tested.accuracy if tested else None
        return Result(ending.seed, ending.epochs, ending.stop, solved, ending.loss, since, centre, accuracy)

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
        epochs = [result.solved_at for result in self.results if result.solved_at is not None]
        return float(np.median(epochs)) if epochs else None

    @property
    def test_accuracy(self) -> float | None:
        """The mean, over all runs."""
        shares = [result.test_accuracy for result in self.results if result.test_accuracy is not None]
        return sum(shares) / len(shares) if shares else None

    def centres(self, high: bool) -> int:
        """How many solutions put the centre of the inputs in the high class, or in the low one."""
        return sum(result.centre == high for result in self.results if result.solved)

    def open(self, seed: int) -> Experiment:
        """One of the runs, at its start."""
        return Experiment.starting(build(self.setup.settings.changed(seed=seed)), self.rates)
