"""The sequences that a recurrent network learns from, and the unseen ones that it is tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count as counting

import numpy as np

from gatelab.data.table import Table
from gatelab.data.targets import Quantity
from gatelab.graph.arrays import Array, Indices, Mask, quietly
from gatelab.nn.random_numbers import FRESH, shuffled, uniform

REMEDIES = {"whh": "orthogonal", "clip": 1}
LENGTHS = ("5", "10", "20", "40")  # for a sweep: a plain cell learns the short ones and not the long
GATED_LENGTHS = ("10", "20", "40", "100")  # a gated cell learns longer ones
UNSEEN = 256  # sequences to test on, if there are so many
PASS_MARK = 0.95  # the share of them that counts as solved


def _symbols(count: int, length: int, seed: int, stream: int) -> Array:
    return np.copysign(1.0, uniform((count, length), seed, stream) - 0.5)


def _marked_numbers(count: int, length: int, seed: int, stream: int) -> Array:
    """At each step a number from U(0, 1), and a mark. One step in each half of a sequence is marked."""
    drawn = uniform((count, length + 2), seed, stream)
    half = length // 2
    marks = np.zeros((count, length))
    marks[np.arange(count), (drawn[:, -2] * half).astype(int)] = 1
    marks[np.arange(count), half + (drawn[:, -1] * (length - half)).astype(int)] = 1
    return np.stack([drawn[:, :length], marks], axis=-1).reshape(count, -1)


@dataclass(frozen=True)
class Task:
    """A rule for sequences and their targets. A sequence is a row, with each time step's inputs in turn."""

    name: str
    about: str
    targets: Callable[[Array], Array]
    tolerance: float | None = None  # for a target that is a number: how near an output must be to be right
    draw: Callable[[int, int, int, int], Array] = _symbols
    inputs: tuple[str, ...] = ("x",)

    @property
    def has_symbols(self) -> bool:
        """Are its inputs ±1? Then there are only 2^length sequences, so one can be drawn twice."""
        return self.draw is _symbols

    def right(self, table: Table, Y: Array) -> Mask:
        """Y is (1, sequences), and may have one more axis."""
        if self.tolerance is None:
            return table.right(Y)
        with quietly():
            errors = np.abs(Y[0].T - table.targets[:, 0]).T
            return np.asarray(errors < self.tolerance)


def _count(sequences: Array) -> Array:
    return np.asarray((sequences > 0).sum(axis=1), float)


TASKS = {
    task.name: task
    for task in (
        Task("recall", "give the first of the symbols ±1", lambda x: _count(x[:, :1])),
        Task("parity", "their XOR", lambda x: _count(x) % 2),
        Task("count", "how many are +1", _count, tolerance=0.5),
        Task(
            "adding",
            "the sum of the two marked numbers",
            lambda x: (x[:, 0::2] * x[:, 1::2]).sum(axis=1),
            tolerance=0.1,
            draw=_marked_numbers,
            inputs=("x", "mark"),
        ),
    )
}


@lru_cache(maxsize=64)
def task_tables(task: Task, length: int, count: int, seed: int) -> tuple[Table, Table | None]:
    """Sequences to train on, and others to test on. There is no test if training has every sequence."""
    drawn = task.draw(UNSEEN + count, length, seed, length)
    training = drawn[UNSEEN:]
    are_few = task.has_symbols and 2**length <= max(8 * count, 1024)
    candidates = _all_sequences(length, seed) if are_few else drawn[:UNSEEN]
    are_seen = np.isin(_keys(task, candidates), _keys(task, training))
    unseen = _distinct(task, candidates[~are_seen])[:UNSEEN]
    return _task_table(task, training), _task_table(task, unseen) if len(unseen) else None


@lru_cache(maxsize=64)
def held_out(task: Task, length: int, seed: int) -> Table | None:
    """The test for training on fresh sequences. It takes at most a quarter of all that there are."""
    unseen = _distinct(task, task.draw(UNSEEN, length, seed, length))
    if task.has_symbols:
        unseen = unseen[: min(UNSEEN, 2**length // 4)]
    return _task_table(task, unseen) if len(unseen) else None


@lru_cache(maxsize=64)
def _held_out_keys(task: Task, length: int, seed: int) -> set[int]:
    test = held_out(task, length, seed)
    return set(_keys(task, test.inputs).tolist() if test else ())


@lru_cache(maxsize=16)
def fresh_table(task: Task, length: int, count: int, seed: int, epoch: int) -> Table:
    """One epoch's own sequences. Any that belongs to the test is drawn again."""
    taken = _held_out_keys(task, length, seed)
    sequences = np.empty((0, length * len(task.inputs)))
    for attempt in counting():
        drawn = task.draw(count, length, seed, FRESH + (epoch << 8) + attempt)
        is_free = [key not in taken for key in _keys(task, drawn).tolist()]
        sequences = np.vstack([sequences, drawn[is_free]])
        if len(sequences) >= count:
            break
    return _task_table(task, sequences[:count])


@lru_cache(maxsize=8)
def sequence_table(task: Task, sequence: tuple[float, ...], target: float) -> Table:
    return _table(task, "one sequence", np.array([sequence]), np.array([target]))


def _all_sequences(length: int, seed: int) -> Array:
    numbers = shuffled(2**length, np.array(seed), length)
    return np.where(numbers[:, None] >> np.arange(length) & 1, 1.0, -1.0)


def _keys(task: Task, sequences: Array) -> Indices:
    """A number for each sequence. Equal sequences have equal numbers, and others hardly ever do."""
    if not task.has_symbols:
        return (sequences[:, 0] * 2**53).astype(np.int64)
    opening = sequences[:, :62] > 0
    return np.asarray(opening @ (1 << np.arange(opening.shape[1])))


def _distinct(task: Task, sequences: Array) -> Array:
    _, firsts = np.unique(_keys(task, sequences), return_index=True)
    return sequences[np.sort(firsts)]


def _task_table(task: Task, sequences: Array) -> Table:
    return _table(task, task.name, sequences, task.targets(sequences))


def _table(task: Task, name: str, inputs: Array, targets: Array) -> Table:
    steps = range(1, inputs.shape[1] // len(task.inputs) + 1)
    names = tuple(f"{name}{t}" for t in steps for name in task.inputs)
    kind = None if task.tolerance is None else Quantity(open_ended=True)
    return Table(name, names, ("y",), inputs, targets[:, None], given_kind=kind)
