"""The sequences that the recurrent model learns from."""

from functools import lru_cache

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array
from gatelab.nn.random_numbers import uniform

TASKS = ("recall", "parity")
REMEDIES = {"whh": "orthogonal", "clip": 1}
LENGTHS = ("5", "10", "20", "40")  # for a sweep, on both sides of the wall
UNSEEN = 256
PASS_MARK = 0.95  # the share of unseen sequences that counts as solved


@lru_cache(maxsize=8)
def task_tables(task: str, length: int, count: int, seed: int) -> tuple[Table, Table]:
    """Random ±1 sequences to train on, and others to test on. Recall is the parity of the first symbol."""
    inputs = np.where(uniform((UNSEEN + count, length), seed, stream=length) < 0.5, -1.0, 1.0)
    targets = (inputs[:, : 1 if task == "recall" else None] > 0).sum(axis=1) % 2.0
    return _table(task, inputs[UNSEEN:], targets[UNSEEN:]), _table(task, inputs[:UNSEEN], targets[:UNSEEN])


@lru_cache(maxsize=8)
def sequence_table(sequence: tuple[float, ...], target: float) -> Table:
    return _table("one sequence", np.array([sequence]), np.array([target]))


def _table(name: str, inputs: Array, targets: Array) -> Table:
    return Table(name, tuple(f"x{t + 1}" for t in range(inputs.shape[1])), ("y",), inputs, targets[:, None])
