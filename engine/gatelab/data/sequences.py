"""The sequences that a recurrent network learns from, and the unseen ones that it is tested on."""

from functools import lru_cache
from itertools import count as counting

import numpy as np

from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Indices
from gatelab.nn.random_numbers import FRESH, shuffled, uniform

TASKS = ("recall", "parity")
REMEDIES = {"whh": "orthogonal", "clip": 1}
LENGTHS = ("5", "10", "20", "40")  # for a sweep, on both sides of the wall
UNSEEN = 256  # sequences to test on, if there are so many
PASS_MARK = 0.95  # the share of them that counts as solved


@lru_cache(maxsize=64)
def task_tables(task: str, length: int, count: int, seed: int) -> tuple[Table, Table | None]:
    """Sequences to train on, and others to test on. There is no test if training has every sequence."""
    drawn = _symbols(UNSEEN + count, length, seed, stream=length)
    training = drawn[UNSEEN:]
    candidates = _all_sequences(length, seed) if 2**length <= max(8 * count, 1024) else drawn[:UNSEEN]
    unseen = _distinct(candidates[~np.isin(_keys(candidates), _keys(training))])[:UNSEEN]
    return _task_table(task, training), _task_table(task, unseen) if len(unseen) else None


@lru_cache(maxsize=64)
def held_out(task: str, length: int, seed: int) -> Table | None:
    """The test for training on fresh sequences. It takes at most a quarter of all that there are."""
    unseen = _distinct(_symbols(UNSEEN, length, seed, stream=length))[: min(UNSEEN, 2**length // 4)]
    return _task_table(task, unseen) if len(unseen) else None


@lru_cache(maxsize=64)
def fresh_table(task: str, length: int, count: int, seed: int, epoch: int) -> Table:
    """One epoch's own sequences. Any that belongs to the test is drawn again."""
    test = held_out(task, length, seed)
    taken = _keys(test.inputs) if test else np.empty(0)
    sequences = np.empty((0, length))
    for attempt in counting():
        drawn = _symbols(count, length, seed, stream=FRESH + (epoch << 8) + attempt)
        sequences = np.vstack([sequences, drawn[~np.isin(_keys(drawn), taken)]])
        if len(sequences) >= count:
            break
    return _task_table(task, sequences[:count])


@lru_cache(maxsize=8)
def sequence_table(sequence: tuple[float, ...], target: float) -> Table:
    return _table("one sequence", np.array([sequence]), np.array([target]))


def _symbols(count: int, length: int, seed: int, stream: int) -> Array:
    return np.where(uniform((count, length), seed, stream) < 0.5, -1.0, 1.0)


def _all_sequences(length: int, seed: int) -> Array:
    numbers = shuffled(2**length, np.array(seed), length)
    return np.where(numbers[:, None] >> np.arange(length) & 1, 1.0, -1.0)


def _keys(sequences: Array) -> Indices:
    """Sequences with different keys are different."""
    opening = sequences[:, :62] > 0
    return np.asarray(opening @ (1 << np.arange(opening.shape[1])))


def _distinct(sequences: Array) -> Array:
    _, firsts = np.unique(_keys(sequences), return_index=True)
    return sequences[np.sort(firsts)]


def _task_table(task: str, sequences: Array) -> Table:
    """Recall is the parity of the first symbol alone."""
    counted = sequences[:, :1] if task == "recall" else sequences
    return _table(task, sequences, (counted > 0).sum(axis=1) % 2.0)


def _table(name: str, inputs: Array, targets: Array) -> Table:
    return Table(name, _step_names(inputs.shape[1]), ("y",), inputs, targets[:, None])


@lru_cache(maxsize=8)
def _step_names(length: int) -> tuple[str, ...]:
    return tuple(f"x{t + 1}" for t in range(length))
