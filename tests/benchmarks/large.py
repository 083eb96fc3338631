"""Whole commands on large inputs."""

import os
import subprocess
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measuring import best, main, report
from terminal import GATELAB


def large():
    """The command line on large inputs. These have no targets: they are for spotting the worst gap."""
    folder = Path(os.environ["XDG_STATE_HOME"])
    for count in (5000, 100_000):
        rows = np.random.default_rng(1).normal(size=(count, 10))
        np.savetxt(folder / f"{count}.csv", np.column_stack([rows, rows[:, 0] * rows[:, 1] > 0]), "%.5f", ",")
    for line in (
        "train --data 100000.csv --maxit 10",
        "prove --data 100000.csv",
        "train --data 5000.csv -n 64,64 --maxit 100",
        "explain --data 5000.csv -n 64,64 --json",
        "explain -n 64,64",
        "explain -n 64,64 --gradient-check",
        "train --maxit 100000 --conv 0 --history h.csv --force",
        "rnn explain --length 10000",
        "train --dataset spiral --size 1000 -n 16,16 --activation tanh "
        "--optimizer adam --lr 0.01 --maxit 1000",
    ):
        job = partial(
            subprocess.run, [GATELAB, *line.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL
        )
        report(line[:57], *best(job, rounds=2), "s")


if __name__ == "__main__":
    main(large)
