"""Many starts of many set-ups, trained side by side along the run axis."""

import os
import signal
import sys
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import inf, prod, sqrt
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.builder import build
from gatelab.lab.changes import carried_rates
from gatelab.lab.experiment import Experiment
from gatelab.lab.settings import blaming
from gatelab.lab.setup import Setup
from gatelab.nn.passes import ForwardPass
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.train.many_runs import Ending, train_starts

RUNS = Whole(1, 100_000)
MOST_CELLS = 400
MOST_RUNS = 1_000_000
_MOST_AT_ONCE = 1000  # runs
_CACHE = 120_000  # about how many activities stay in the processor's cache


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
class Cell:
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
        self.results += [self._result(ending, centre) for ending, centre in zip(endings, centres)]
        if self.ends is not None:
            self.ends |= {ending.seed: ending.params for ending in endings}

    def _result(self, ending: Ending, centre: bool | None) -> Result:
        setup = self.setup.at(ending.epochs, ending.seed)
        tested = setup.tested(ending.params)
        learned = ending.learned_at <= ending.epochs
        solved = learned if setup.table.classes else None
        if setup.is_judged_unseen:
            forward = ForwardPass(setup.model, setup.batch)
            forward.loss(ending.params)
            solved = setup.is_solved(setup.table.right(forward.outputs[-1]), tested)
        since = ending.learned_at if solved and learned else None
        accuracy = tested.accuracy if tested else None
        return Result(ending.seed, ending.epochs, ending.stop, solved, ending.loss, since, centre, accuracy)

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
        return Experiment.starting(build(self.setup.settings.but(seed=seed)), self.rates)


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
            setup = build(now.settings.but(**{**dict(zip(options, values)), **more}))
            self.cells.append(Cell(setup, carried_rates(now, setup)))
        self._work = self._steps()

    @classmethod
    def of_cells(cls, cells: list[Cell], varied: tuple[str, ...], runs: int) -> "Sweep":
        """Over any set-ups. It goes on from whatever results they have."""
        sweep = cls.__new__(cls)
        sweep.cells = cells
        sweep.varied = varied
        sweep.runs = runs
        sweep._work = sweep._steps()
        return sweep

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
                cell = self.cells[number]
                results, ends = job.get()
                cell.results += results
                if cell.ends is not None:
                    cell.ends |= ends

    def _jobs(self, cores: int = 1) -> list[tuple[int, list[int]]]:
        """Groups of the seeds that are still to do. The cells take turns, so that all fill in together."""
        jobs = []
        groups = -(-cores // len(self.cells))
        for number, cell in enumerate(self.cells):
            setup = cell.setup
            done = {result.seed for result in cell.results}
            seeds = [seed for seed in range(setup.seed, setup.seed + self.runs) if seed not in done]
            fitting = max(1, _CACHE // (setup.activity + setup.model.layout.size))
            size = min(_MOST_AT_ONCE, fitting, max(-(-self.runs // groups), 4))
            jobs += [(first, number, seeds[first : first + size]) for first in range(0, len(seeds), size)]
        return [(number, seeds) for _, number, seeds in sorted(jobs)]

    def _steps(self) -> Iterator[None]:
        for number, seeds in self._jobs():
            yield from self.cells[number].train(seeds)
            yield


_adopted: list[Sweep] = []  # in a worker process, its parent's sweep


def _adopt(sweep: Sweep) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent to answer
    _adopted.append(sweep)


def _work(number: int, seeds: list[int]) -> tuple[list[Result], dict[int, Array]]:
    given = _adopted[0].cells[number]
    cell = Cell(given.setup, given.rates, ends=None if given.ends is None else {})
    parent = os.getppid()
    with quietly():
        for _ in cell.train(seeds):
            if os.getppid() != parent:  # it was killed
                os._exit(1)
    return cell.results, cell.ends or {}
