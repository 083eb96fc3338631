"""Measures of how training is going, for findings to rest on."""

import numpy as np

from gatelab.graph.arrays import Array, Mask
from gatelab.lab.loss_curve import Curve
from gatelab.lab.snapshot import Snapshot


def _spread(now: Snapshot) -> float:
    low, high = now.table.span
    return high - low or 1.0


def unlearned(now: Snapshot) -> Mask:
    """The wrong rows. Real targets count as learned once the typical error is a small part of their range."""
    if now.right is not None:
        return ~now.right
    return np.minimum(now.errors, float(now.errors.mean())).astype(float) > 0.1 * _spread(now)


def confused(now: Snapshot) -> Mask:
    return unlearned(now) | (now.errors > 0.25 * _spread(now))


def _steepness(now: Snapshot) -> float:
    """The share of the loss that one update would remove with η = 1."""
    gradient = now.setup.penalised(now.gradient, now.params)
    return float((now.rates * gradient) @ gradient / np.float64(now.loss))


def flat(now: Snapshot) -> bool:
    return _steepness(now) < 2e-5


def stuck(now: Snapshot) -> bool:
    """Flat for good. XOR's first few hundred epochs are flat too, but there the units can still respond."""
    slopes: list[Array] = [layer.slope[:, confused(now)] for layer in now.trace.layers[:-1]]
    if flat(now) and any(slope.mean() < 0.01 for slope in slopes):
        return True
    if now.stop == "converged" and _steepness(now) < 1e-7:
        return True
    start = now.timeline.at(now.epoch).start.epoch
    half = np.searchsorted(now.curve.epochs, (start + now.epoch) // 2)
    long = (now.epoch - start) * now.setup.updates * now.settings.lr >= 3000 and half > 0
    return bool(long and now.curve.low[half:].min() > 0.99 * now.curve.low[half - 1])


def recent(now: Snapshot, count: int) -> Curve:
    """The curve's last stretches, since the last edit."""
    edited = np.searchsorted(now.curve.epochs, now.timeline.at(now.epoch).start.epoch)
    first = max(edited, len(now.curve.epochs) - count)
    return Curve(now.curve.epochs[first:], now.curve.low[first:], now.curve.high[first:])


def swinging(now: Snapshot) -> bool:
    _, low, high = recent(now, 40)
    if len(low) < 10 and now.stop != "converged":
        return False
    half, whole_table = len(low) // 2, now.setup.updates == 1
    if half and low[half:].min() < 0.8 * low[:half].min():
        return False  # bumpy, but getting there
    rises = high[1:] > (1.01 if whole_table else 1.25) * low[:-1]
    # A swing between two equal losses leaves no mark on the curve, but each large step reverses the last.
    reversing = (
        whole_table
        and not now.setup.optimizer.memory
        and now.settings.lr * _steepness(now) > 0.1
        and now.change @ now.gradient > 0
    )
    return bool(reversing or (half and rises[half - 1 :].mean() >= 0.2))
