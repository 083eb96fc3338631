"""How well the rows are learned. None of this depends on which loss is being minimised."""

from functools import lru_cache

import numpy as np

from gatelab.data.features import Features
from gatelab.data.table import Table
from gatelab.graph.arrays import Array, Mask, quietly
from gatelab.lab.snapshot import Snapshot

STRAYS = 0.02  # the share of a large table's rows that may stay wrong
GOOD_R2 = 0.95
POOR_R2 = 0.75
ALLOWANCE = 1.25  # for the error in an estimate of noise
PLANE_ALLOWANCE = 1.1  # for a network that has not quite caught up with the best linear fit


def spread(table: Table) -> float:
    low, high = table.span
    return high - low or 1.0


def unexplained(table: Table, Y: Array) -> float:
    """1 − R²: 0 for a perfect fit, 1 for always answering the mean, and more for doing worse than that."""
    with quietly():
        return float(np.nansum((Y.T - table.targets) ** 2) / _variation(table))


@lru_cache(maxsize=8)
def _variation(table: Table) -> float:
    """Σ(y − ȳ)². Targets that never vary are measured as if they were 0s and 1s."""
    known = ~np.isnan(table.targets)
    means = np.nansum(table.targets, axis=0) / np.maximum(known.sum(axis=0), 1)
    with quietly():
        total = float(np.nansum((table.targets - means) ** 2))
    varies = total > 1e-20 * float(np.abs(means).max())
    return total if varies else 0.25 * float(known.sum())


def is_guessing(now: Snapshot) -> bool:
    """Is it hardly better than always answering the mean?"""
    return unexplained(now.table, now.Y) > 0.9


def constant_answer(now: Snapshot) -> float | None:
    """What a single layer answers on every row, once its weights have shrunk to nothing."""
    if now.settings.nnum or not now.epoch or len(now.Y) > 1 or len(now.table) == 1:
        return None
    weights = now.params[~now.layout.is_bias]
    if np.abs(weights).max() < 0.05 and np.ptp(now.Y) < 0.01 * spread(now.table):
        return round(float(now.outputs.mean()), 2)
    return None


def confused(now: Snapshot) -> Mask:
    """The rows that are wrong, or far from their targets."""
    if now.right is None:
        return now.errors >= min(0.25 * spread(now.table), 0.5 * now.errors.max())
    return ~now.right | (now.errors > 0.25 * spread(now.table))


def is_sample(table: Table) -> bool:
    """Are the rows measurements, which may be noisy? Every row of a truth table must be right."""
    inputs = len(table.input_names)
    is_truth_table = table.is_logic and inputs <= 10 and len(table) <= 2**inputs
    return len(table) > 16 and not is_truth_table


def is_learned(now: Snapshot) -> bool:
    if now.accuracy is None:
        return _r2(now.table, now.Y) >= GOOD_R2
    return now.accuracy >= (1 - STRAYS if is_sample(now.table) else 1)


def is_within_noise(now: Snapshot) -> bool:
    """Does it do as well as noisy rows allow? That is, as well as each row's nearest neighbour does."""
    left = unexplained(now.table, now.Y)
    if not is_sample(now.table) or left > 0.9:
        return False
    missed = left if now.accuracy is None else 1 - now.accuracy
    return missed <= _noise(now.table)


@lru_cache(maxsize=8)
def _noise(table: Table) -> float:
    """The share of rows, or of a quantity's variance, that even a good network would miss."""
    rows = _some_rows(table)
    y = np.nan_to_num(table.targets[rows])
    X = table.inputs[rows]
    asked = np.arange(0, len(X), -(-len(X) // 400))
    with quietly():
        X = _standardised(X)
        distances = (X**2).sum(axis=1) - 2 * X[asked] @ X.T  # ‖a − b‖², less ‖a‖²
        distances[np.arange(len(asked)), asked] = np.inf
        differences = y[asked] - y[distances.argmin(axis=1)]
        if table.classes:
            by_neighbours = differences.any(axis=1).mean()
            # Always naming the commonest class is a guess, and it must do clearly better than that.
            by_guessing = 1 - np.unique(y, axis=0, return_counts=True)[1].max() / len(y)
            return float(min(ALLOWANCE * by_neighbours, 0.8 * by_guessing))
        # A difference holds the noise of two rows, so half of its square is one row's.
        by_neighbours = (differences**2).mean(axis=0).sum() / 2 / y.var(axis=0).sum()
        # With many inputs no neighbour is near, and a plane may do better.
        return min(ALLOWANCE * float(by_neighbours), PLANE_ALLOWANCE * _share_left(_plane(X, y), y))


def _some_rows(table: Table) -> slice:
    """Evenly spaced rows stand in for a large table."""
    most = min(2000, 100_000 // len(table.input_names))
    return slice(None, None, -(-len(table) // most))


@lru_cache(maxsize=8)
def poor_plane(table: Table, features: Features) -> float | None:
    """The R² of the best linear fit, if that misses much and noise is not the reason."""
    if len(table.class_names) > 2 or not is_sample(table):
        return None
    rows = _some_rows(table)
    y = np.nan_to_num(table.targets[rows])
    with quietly():
        fitted = _plane(_standardised(features(table.inputs[rows])), y)
        left = _share_left(fitted, y)
    if table.classes:
        missed = float(((fitted > table.midpoint) != (y > table.midpoint)).any(axis=1).mean())
        is_poor = missed > max(0.1, 2 * _noise(table))
    else:
        is_poor = left > max(1 - POOR_R2, 2 * _noise(table))
    return max(1 - left, 0) if is_poor and left < 1.001 else None


def _standardised(X: Array) -> Array:
    """A column that never varies becomes all 0."""
    return np.asarray(np.nan_to_num((X - X.mean(axis=0)) / X.std(axis=0), posinf=0, neginf=0))


def _plane(X: Array, y: Array) -> Array:
    """The answers of the best linear fit."""
    with_ones = np.column_stack([X, np.ones(len(X))])
    return np.asarray(with_ones @ np.linalg.lstsq(with_ones, y, rcond=None)[0])


def _share_left(fitted: Array, y: Array) -> float:
    """1 − R²"""
    return float(np.sum((fitted - y) ** 2) / np.sum((y - y.mean(axis=0)) ** 2))


def overfitted_scores(now: Snapshot) -> tuple[float, float] | None:
    """Accuracy or R², on its own rows and on the test rows, if the second is much the worse."""
    test = now.setup.test
    if test is None or now.tested is None or not now.tested.loss > 2 * now.loss:
        return None
    if now.accuracy is None or now.tested.accuracy is None:
        left = 1 - _r2(now.table, now.Y)
        test_left = 1 - score(now)
        is_much_worse = test_left > max(3 * left, left + 0.15) and len(test) >= 5
        return (1 - left, 1 - test_left) if is_much_worse and left < 0.5 else None
    gap = now.accuracy - now.tested.accuracy
    # One slip among a handful of test rows is no evidence.
    is_much_worse = gap > 0.1 and (gap * len(test) > 1.5 or gap >= 0.5)
    return (now.accuracy, now.tested.accuracy) if is_much_worse and now.accuracy > 0.85 else None


def score(now: Snapshot) -> float:
    """The accuracy, or R² for a quantity: on the test rows, if there are any."""
    test = now.setup.test
    accuracy = now.tested.accuracy if now.tested else now.accuracy
    if accuracy is not None:
        return accuracy
    if test and now.test_Y is not None:
        return _r2(test, now.test_Y)
    return _r2(now.table, now.Y)


def _r2(table: Table, Y: Array) -> float:
    """The R² that is shown, which counts each of several outputs alike."""
    averaged = table.r2(Y) if len(Y) > 1 else None
    return 1 - unexplained(table, Y) if averaged is None else averaged


def is_mended(now: Snapshot) -> bool:
    """Is this an end that needs no advice?"""
    if now.setup.is_judged_unseen:
        return bool(now.solved)
    return (is_learned(now) or is_within_noise(now)) and not overfitted_scores(now)
