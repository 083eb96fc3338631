"""How training is going, from the gradient and the loss curve."""

import numpy as np

from gatelab.analysis.findings.fit import confused, is_guessing
from gatelab.lab.loss_curve import Curve
from gatelab.lab.snapshot import Snapshot

FAIR_TRY = 1000  # an effort after which a run that is merely slow has begun to move


def start_of(now: Snapshot) -> Snapshot:
    """Epoch 0."""
    return Snapshot(now.timeline, now.timeline.start)


def last_change(now: Snapshot) -> int:
    """The epoch of the last edit or change of settings."""
    return now.timeline.at(now.epoch).start.epoch


def since_change(now: Snapshot, most: int | None = None) -> Curve:
    """The loss curve since then, or only its last stretches."""
    epochs, low, high = now.curve
    first = int(np.searchsorted(epochs, last_change(now)))
    if most:
        first = max(first, len(epochs) - most)
    return Curve(epochs[first:], low[first:], high[first:])


def updates_made(now: Snapshot) -> int:
    return (now.epoch - last_change(now)) * now.setup.updates


def effort(now: Snapshot) -> float:
    """How far it has had the chance to go, in updates at the optimizer's usual η."""
    return updates_made(now) * now.settings.lr / now.setup.optimizer.usual_lr


def late_fall(now: Snapshot) -> float:
    """The share by which the least loss fell in the second half of the run."""
    epochs, low, _ = since_change(now)
    half = max(1, int(np.searchsorted(epochs, (epochs[0] + now.epoch) // 2)))
    return float(1 - low.min() / low[:half].min())


def steepness(now: Snapshot) -> float:
    """The share of the loss that one plain update would remove with η = 1."""
    gradient = now.gradient
    if now.settings.l1 or now.settings.l2:
        gradient = now.setup.penalised(gradient, now.params)
    return float((now.rates * gradient) @ gradient / np.float64(now.loss))


def is_flat(now: Snapshot) -> bool:
    return steepness(now) < 2e-5


def is_gaining(now: Snapshot) -> bool:
    """Is it early, with the loss still falling fast? Then noise is no excuse for what it misses."""
    return effort(now) < FAIR_TRY and late_fall(now) > 0.1 and not is_flat(now)


def has_stalled(now: Snapshot, fall: float = 0.02) -> bool:
    """Is it flat for good? XOR's first few hundred epochs are flat too, but there the units still respond."""
    if now.stop == "converged" and now.settings.conv is None:
        return True
    if is_flat(now):
        rows = confused(now)
        if any(np.abs(layer.slope[:, rows]).mean() < 0.01 for layer in now.trace.layers[:-1]):
            return True
    return effort(now) >= 1.5 * FAIR_TRY and late_fall(now) < fall


def is_on_the_opening(now: Snapshot) -> bool:
    """A network starts near a saddle, where the loss creeps down while every unit still responds."""
    do_respond = all(np.abs(layer.slope).mean() > 0.1 for layer in now.trace.layers[:-1])
    return is_guessing(now) and do_respond and late_fall(now) > 1e-9


def is_swinging(now: Snapshot) -> bool:
    """Does the loss keep rising again, and get nowhere?"""
    _, low, high = since_change(now, most=40)
    if len(low) < 10 and now.stop != "converged":
        return False
    half = len(low) // 2
    if half and low[half:].min() < 0.8 * low[:half].min():
        return False  # bumpy, but getting there
    whole_table = now.setup.updates == 1
    rises = high[1:] > (1.01 if whole_table else 1.25) * low[:-1]
    # A swing between two equal losses leaves no mark on the curve, but each large step reverses the last.
    is_plain = whole_table and not now.setup.optimizer.memory
    is_reversing = is_plain and now.settings.lr * steepness(now) > 0.1 and now.change @ now.gradient > 0
    return bool(is_reversing or (half and rises[half - 1 :].mean() >= 0.2))
