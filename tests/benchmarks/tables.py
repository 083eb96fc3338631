"""How long tables take to load, beside Python's bare csv reader; and how well the defaults learn real ones.

python tests/benchmarks/tables.py [FILE[:TARGET] ...]
"""

import csv
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np

from gatelab import Experiment

ROWS = 250_000
SEEDS = range(1, 11)


def seconds(work):
    start = process_time()
    work()
    return process_time() - start


def table_text(columns, has_gaps):
    rng = np.random.default_rng(1)
    lines = [",".join([*(f"c{k}" for k in range(columns)), "kind"])]
    for row, values in enumerate(rng.normal(50, 9, (ROWS, columns)).round(4).tolist()):
        if has_gaps and row % 100 == 0:
            values[row // 100 % columns] = "?"
        lines.append(",".join([*map(str, values), "pqr"[row % 3]]))
    return "\n".join(lines)


def loading():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.csv")
        for name, text, separator in [
            ("4 inputs", table_text(4, False), ","),
            ("4 inputs, with gaps", table_text(4, True), ","),
            ("4 inputs, decimal commas", table_text(4, False).replace(",", ";").replace(".", ","), ";"),
            ("16 inputs", table_text(16, False), ","),
        ]:
            path.write_text(text)
            ours = seconds(lambda: Experiment(data=path))
            bare = seconds(
                lambda mark=separator: list(csv.reader(path.read_text().split("\n"), delimiter=mark))
            )
            print(f"{ROWS:,} rows, {name}: {ours:.1f} s, {ours / bare:.1f} times the bare csv reader")


def learning(argument):
    file, _, target = argument.partition(":")
    scores = []
    for seed in SEEDS:
        lab = Experiment(data=file, target=target or None, seed=seed)
        lab.run()
        now = lab.snapshot
        scores.append(now.r2 if now.accuracy is None else now.accuracy)
    what = "R²" if now.accuracy is None else "accuracy"
    print(
        f"{Path(file).name}: {len(now.table)} rows, η {now.settings.lr}, "
        f"{what} {min(scores):.3f} to {max(scores):.3f}"
    )


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        learning(argument)
    if not sys.argv[1:]:
        loading()
