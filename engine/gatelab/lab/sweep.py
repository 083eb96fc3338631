"""Many starts of many set-ups, trained side by side along the run axis."""

import os
import signal
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from math import inf, prod, sqrt
from time import perf_counter
from typing import Any

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.experiment import Experiment, carried
from gatelab.lab.settings import blaming
from gatelab.lab.setup import Setup
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.train.many_runs import Result, crowd_size, train_crowd

RUNS = Whole(1, 100_000)
MOST_CELLS, MOST_RUNS = 400, 1_000_000


@dataclass(eq=False)
class Cell:
    """One combination of the settings that are varied, and its finished runs."""

    setup: Setup
    rates: Array
    results: list[Result] = field(default_factory=list)

    @property
    def solved(self) -> int:
        return sum(result.solved is True for result in self.results)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the share solved."""
        n, k, z = len(self.results), self.solved, 1.959964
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
        return Experiment.starting(Setup.of(self.setup.settings.but(seed=seed)), self.rates)


class Sweep:
    """`Sweep(lab, {"lr": [1, 9], "nnum": [2, 3]}, runs=200)`. Every cell uses the seeds from `lab`'s on."""

    def __init__(
        self,
        lab: Experiment,
        vary: Mapping[str, Iterable[Any]],
        runs: int | str = 200,
        also: Mapping[str, Any] | None = None,
    ) -> None:
        """With `also`, every cell comes a second time, with those changes."""
        with blaming("runs"):
            self.runs = RUNS(runs)
        options = {name: list(values) for name, values in vary.items()}
        count = prod(map(len, options.values()))
        if not 0 < count <= MOST_CELLS or count * self.runs > MOST_RUNS:
            raise InputError(f"a sweep has 1 to {MOST_CELLS} cells and at most {MOST_RUNS:,} runs in all")
        self.varied, now = (*options, *(name for name in also or () if name not in options)), lab.snapshot
        self.cells = []
        for more, *values in product([{}, also] if also else [{}], *options.values()):
            setup = Setup.of(now.settings.but(**{**dict(zip(options, values)), **more}))
            self.cells.append(Cell(setup, carried(now, setup)))
        self._work = self._steps()

    @property
    def total(self) -> int:
        return self.runs * len(self.cells)

    @property
    def finished(self) -> int:
        return sum(len(cell.results) for cell in self.cells)

    def run(self, seconds: float = inf) -> bool:
        """Work for about so long, and say whether the sweep is complete."""
        deadline = perf_counter() + seconds
        with quietly():
            for _ in self._work:
                if perf_counter() >= deadline:
                    break
        return self.finished == self.total

    def run_on(self, cores: int) -> Generator[None, None, None]:
        """Do a new sweep in several processes, yielding now and then. Closing the generator stops them."""
        jobs = self._jobs(cores)
        # Forking is quick, and unlike spawning it asks nothing of the calling script. It is safe on Linux.
        if sys.platform != "linux" or cores == 1 or len(jobs) == 1:
            while not self.run(seconds=0.2):
                yield
            return
        import multiprocessing

        with multiprocessing.get_context("fork").Pool(min(cores, len(jobs)), _adopt, (self,)) as pool:
            for number, job in [(number, pool.apply_async(_work, (number, seeds))) for number, seeds in jobs]:
                while not job.ready():
                    job.wait(0.2)
                    yield
                self.cells[number].results += job.get()

    def _jobs(self, cores: int = 1) -> list[tuple[int, range]]:
        """Crowds of seeds. The cells take turns, so that all of them fill in together."""
        jobs = []
        for number, cell in enumerate(self.cells):
            seeds, shares = range(cell.setup.seed, cell.setup.seed + self.runs), -(-cores // len(self.cells))
            size = min(crowd_size(cell.setup), max(-(-self.runs // shares), 4))
            jobs += [
                (first / self.runs, number, seeds[first : first + size])
                for first in range(0, self.runs, size)
            ]
        return [(number, seeds) for _, number, seeds in sorted(jobs, key=lambda job: job[:2])]

    def _steps(self) -> Iterator[None]:
        for number, seeds in self._jobs():
            cell = self.cells[number]
            yield from train_crowd(cell.setup, cell.rates, seeds, cell.results)


_adopted: list[Sweep] = []  # in a worker process, its parent's sweep


def _adopt(sweep: Sweep) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to answer
    _adopted.append(sweep)


def _work(number: int, seeds: range) -> list[Result]:
    cell, results, parent = _adopted[0].cells[number], list[Result](), os.getppid()
    with quietly():
        for epoch, _ in enumerate(train_crowd(cell.setup, cell.rates, seeds, results)):
            if epoch % 16 == 0 and os.getppid() != parent:  # it was killed
                os._exit(1)
    return results
