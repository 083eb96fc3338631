"""Many starts of many set-ups, trained side by side along the run axis."""

import os
import sys
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from contextlib import closing, suppress
from itertools import product
from math import ceil, inf, prod
from time import perf_counter, sleep
from typing import TYPE_CHECKING, Any, NamedTuple

from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import common_ground
from gatelab.experiments.sweeps.cell import Result, SweepCell
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.changes import carried_rates
from gatelab.lab.settings import Settings, blaming, setting_named
from gatelab.lab.setup.builder import build
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.train.many_runs import group_size

if TYPE_CHECKING:
    from concurrent.futures import Future

    from gatelab.experiments.sweeps.workers import Worker

RUNS = Whole(1, 100_000)
MOST_CELLS = 400
MOST_RUNS = 1_000_000
_MOST_CORES = 4  # the machine may be a whole class's
_WORTH_SHARING = 0.4  # seconds of work that repay starting other processes


class Job(NamedTuple):
    cell: SweepCell
    seeds: list[int]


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
        options = {setting_named(name): _as_list(values) for name, values in vary.items()}
        count = prod(map(len, options.values()))
        if not 0 < count <= MOST_CELLS or count * self.runs > MOST_RUNS:
            raise InputError(f"a sweep has 1 to {MOST_CELLS} cells and at most {MOST_RUNS:,} runs in all")
        now = lab.snapshot
        common = now.settings.changed(**common_ground(now.settings, options))
        cells = []
        for more, *values in product([{}, also] if also else [{}], *options.values()):
            setup = build(common.changed(**dict(zip(options, values)) | dict(more)))
            cells.append(SweepCell(setup, carried_rates(now, setup)))
        self._begin(cells, (*options, *(name for name in also or () if name not in options)))

    @classmethod
    def of_cells(cls, cells: list[SweepCell], varied: tuple[str, ...], runs: int) -> "Sweep":
        """A sweep over any set-ups. It goes on from whatever results they have."""
        sweep = cls.__new__(cls)
        sweep.runs = runs
        sweep._begin(cells, varied)
        return sweep

    def _begin(self, cells: list[SweepCell], varied: tuple[str, ...]) -> None:
        self.cells = cells
        self.varied = varied
        self.cores = min(_usable_cores(), _MOST_CORES)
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
        """Work on so many cores, yielding now and then. Closing the generator stops the other processes."""
        self.cores = cores
        try:
            while not self.run(seconds=0.2):
                yield
        finally:
            self._work.close()
            self._work = self._steps()

    def _steps(self) -> Generator[None, None, None]:
        """This process takes one job after another. Between its steps, it keeps any others supplied."""
        cores = self.cores if self._seconds_left() > _WORTH_SHARING else 1
        jobs = self._jobs(cores)
        own = jobs.popleft() if jobs else None
        with closing(_Workforce(min(cores - 1, len(jobs)), jobs)) as others:
            while own or others.busy:
                if own:
                    for _ in own.cell.train(own.seeds):
                        others.tend()
                        yield
                others.tend(wait=0 if own else 0.001)
                own = jobs.popleft() if jobs else None
                yield

    def _seconds_left(self) -> float:
        """A rough guess at the work that remains."""
        microseconds = 0.0
        for cell in self.cells:
            if left := self.runs - len(cell.results):
                maxit = cell.setup.settings.maxit
                microseconds += maxit * cell.setup.training.pace.microseconds_after(maxit, left)
        return microseconds / 1e6

    def _jobs(self, cores: int) -> deque[Job]:
        """Groups of the seeds that are still to do. The cells take turns, so that all fill in together."""
        placed = []
        jobs = 2 * cores + 1 if cores > 1 else 1  # this process takes more of them, as it is ready first
        groups = ceil(jobs / len(self.cells))
        for cell in self.cells:
            setup = cell.setup
            done = {result.seed for result in cell.results}
            seeds = [seed for seed in range(setup.seed, setup.seed + self.runs) if seed not in done]
            most = group_size(setup.training)
            count = max(groups, ceil(self.runs / most))  # groups of one size share their machine code
            size = min(max(ceil(self.runs / count), 4), most)
            placed += [
                (first, Job(cell, seeds[first : first + size])) for first in range(0, len(seeds), size)
            ]
        return deque(job for _, job in sorted(placed, key=lambda pair: pair[0]))


class _Workforce:
    """The other processes, and the job that each has in hand."""

    def __init__(self, count: int, jobs: deque[Job]) -> None:
        self._jobs = jobs
        self.busy: dict[Worker, tuple[Job, Future[Any]]] = {}
        for _ in range(count):
            from gatelab.experiments.sweeps import workers

            with suppress(OSError):  # where no more processes are allowed, this one does it all
                self._supply(workers.Worker())

    def tend(self, wait: float = 0) -> None:
        for worker, (job, answer) in list(self.busy.items()):
            if not answer.done():
                continue
            del self.busy[worker]
            if answer.exception():
                # It was killed, or lacks an activation that only this process has been given.
                self._jobs.appendleft(job)
                worker.close()
            else:
                job.cell.add(*answer.result())
                self._supply(worker)
        if wait and self.busy:
            sleep(wait)

    def _supply(self, worker: "Worker") -> None:
        if not self._jobs:
            worker.close()
            return
        cell, seeds = job = self._jobs.popleft()
        answer = worker.call(_train_apart, cell.setup.settings, cell.rates, seeds, cell.ends is not None)
        self.busy[worker] = job, answer

    def close(self) -> None:
        for worker in self.busy:
            worker.close()


def _train_apart(
    settings: Settings, rates: Array, seeds: list[int], keep_ends: bool
) -> tuple[list[Result], dict[int, Array]]:
    """What a worker does."""
    cell = SweepCell(build(settings), rates, ends={} if keep_ends else None)
    with quietly():
        for _ in cell.train(seeds):
            pass
    return cell.results, cell.ends or {}


def _as_list(values: Any) -> list[Any]:
    """A lone value is a list of one. Text is such a value, or "12" would be 1 and 2."""
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
