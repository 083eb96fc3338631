"""The recurrent cells: how many starts get past the wall, and what unrolling costs."""

import tracemalloc

from benchmarks.measuring import best, main, report
from gatelab import RECURRENT, Experiment, Sweep, Unrolled

CELLS = ("rnn", "gru", "lstm")


def wall():
    """The defaults were chosen on the seeds 1 to 20."""
    for cell, least in (("gru", 90), ("lstm", 70)):
        sweep = Sweep(Experiment(RECURRENT, cell=cell, seed=1001), {"length": [100]}, runs=40)
        sweep.run()
        report(
            f"{cell}: starts that recall across 100 steps", 100 * sweep.cells[0].solved / 40, "%", least=least
        )


def _unrolling(cell, length):
    now = Experiment(RECURRENT, cell=cell, seed=1, length=length, sequences=1).snapshot
    return lambda: (chain := Unrolled(now), chain.left, chain.splits, chain.dWhh)


def _peak(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def unrolling():
    for cell in CELLS:
        jobs = [_unrolling(cell, length) for length in (100, 1000, 10_000)]
        shortest, short, long = best(*jobs, rounds=3)
        report(f"{cell}: unrolling 100 steps", 1000 * shortest, "ms", most=50)
        report(f"{cell}: time for 10,000 steps, over 1,000", long / short, "×", most=15)
        report(f"{cell}: memory for 10,000 steps, over 1,000", _peak(jobs[2]) / _peak(jobs[1]), "×", most=11)


if __name__ == "__main__":
    main(wall, unrolling)
