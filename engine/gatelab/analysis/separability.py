"""Can one line separate a table's rows? Either the line, or the rows that contradict each other.

Write a = ±(x, 1) for each row, with the sign of its class. A line is a w with a·w > 0 for every row. By
Gordan's theorem there is none exactly when some rows' a, with positive multipliers, add up to 0. A linear
program proposes one or the other, and the proposal is checked before it is believed.
"""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gatelab.data.features import Features
from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Indices, quietly

_MOST_EXACT = 40  # rows in a contradiction that is rechecked in exact arithmetic


class Separator(NamedTuple):
    """w·x + b is positive on the high rows and negative on the low ones. b comes last."""

    weights: tuple[float, ...]


class Contradiction(NamedTuple):
    rows: tuple[int, ...]
    multipliers: tuple[float, ...]


@lru_cache(maxsize=16)
def separate(table: Table, features: Features, output: int = 0) -> Separator | Contradiction | None:
    """None where the targets are not two-valued, or floating point cannot tell."""
    if not table.classes or table.tokens:
        return None
    rows = np.flatnonzero(~np.isnan(table.targets[:, output]))
    signs = np.where(table.targets[rows, output] > table.midpoint, 1.0, -1.0)
    with quietly():
        points = features(table.inputs[rows])
    result = decide(points, signs)
    if isinstance(result, Contradiction):
        return result._replace(rows=tuple(rows[list(result.rows)].tolist()))
    return result


def decide(points: Array, signs: Array) -> Separator | Contradiction | None:
    """Solve for a few rows, and add those that the line gets wrong. That is quick, and keeps proofs short."""
    if not np.isfinite(points).all():
        return None
    A = signs[:, None] * np.column_stack([points, np.ones(len(points))])
    sizes = np.abs(A).max(axis=0, initial=0)
    scale = np.where(sizes > 0, sizes, 1)
    scaled = A / scale
    chosen = np.empty(0, np.int64)
    w = np.zeros(A.shape[1])
    with quietly():
        while len(wrong := np.flatnonzero(~(A @ w > 0))):
            if not len(new := np.setdiff1d(wrong, chosen)):
                return None
            worst = np.argsort(A[new] @ w, kind="stable")[: max(4, len(chosen) // 2)]
            chosen = np.union1d(chosen, new[worst])
            if (found := _line(scaled[chosen])) is None:
                return _contradiction(A, scaled, chosen)
            w = found / scale
        tidy = np.array([float(f"{weight:.3g}") for weight in w])
        return Separator(tuple((tidy if (A @ tidy > 0).all() else w).tolist()))


def _line(A: Array) -> Array | None:
    """The w with a·w ≥ 1 for every row whose sizes add up to least, as the difference of two parts ≥ 0."""
    parts = _least(np.hstack([A, -A]), np.ones(len(A)), np.full(len(A), np.inf))
    return None if parts is None else parts[: A.shape[1]] - parts[A.shape[1] :]


def _contradiction(A: Array, scaled: Array, chosen: Indices) -> Contradiction | None:
    total = np.append(np.zeros(A.shape[1]), 1)
    multipliers = _least(np.vstack([scaled[chosen].T, np.ones(len(chosen))]), total, total)
    if multipliers is None:
        return None
    is_used = multipliers > 1e-11
    rows = chosen[is_used]
    multipliers = multipliers[is_used]
    if len(rows) <= _MOST_EXACT:
        multipliers = np.array(_null_vector(A[rows].T), float)
    if not len(multipliers) or multipliers.min() <= 0:
        return None
    return Contradiction(tuple(rows.tolist()), tuple((multipliers / multipliers.min()).tolist()))


def _null_vector(matrix: Array) -> list[Fraction]:
    """The x ending in 1 with matrix·x = 0, by exact elimination, or nothing if there is not just one."""
    waiting = [[Fraction(repr(number)) for number in row] for row in matrix.tolist()]
    done: list[list[Fraction]] = []
    for column in range(matrix.shape[1] - 1):
        if (pivot := next((row for row in waiting if row[column]), None)) is None:
            return []
        pivot = [number / pivot[column] for number in pivot]
        waiting = _eliminated(waiting, pivot, column)
        done = [*_eliminated(done, pivot, column), pivot]
    return [] if any(row[-1] for row in waiting) else [*(-row[-1] for row in done), Fraction(1)]


def _eliminated(rows: list[list[Fraction]], pivot: list[Fraction], column: int) -> list[list[Fraction]]:
    """Each row, less the multiple of the pivot that leaves 0 in this column."""
    return [[a - row[column] * b for a, b in zip(row, pivot)] for row in rows]


def _least(matrix: Array, low: Array, high: Array) -> Array | None:
    """The x ≥ 0 with the least sum for which low ≤ matrix·x ≤ high."""
    import highspy

    rows, columns = matrix.shape
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")
    solver.setOptionValue("threads", 1)
    every = np.arange(columns, dtype=np.int32)
    solver.addVars(columns, np.zeros(columns), np.full(columns, np.inf))
    solver.changeColsCost(columns, every, np.ones(columns))
    starts = np.arange(rows, dtype=np.int32) * np.int32(columns)
    solver.addRows(rows, low, high, matrix.size, starts, np.tile(every, rows), matrix.ravel())
    solver.run()
    solved = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return np.array(solver.getSolution().col_value) if solved else None
