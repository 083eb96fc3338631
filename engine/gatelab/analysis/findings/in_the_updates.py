"""Findings in the updates and the loss curve: steps that are too large, held back, or getting nowhere."""

import numpy as np

from gatelab.analysis.findings import signs
from gatelab.analysis.findings.signs import Seen
from gatelab.analysis.proof import cycle, named_rows
from gatelab.data.scores import is_measured
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted


def diverged(now: Snapshot) -> Seen:
    if not now.divergence:
        return None
    epoch, overflowed = now.divergence.epoch, now.divergence.parameter
    largest = int(np.abs(now.params).argmax())
    name = now.layout.name(largest if overflowed is None else overflowed)
    if overflowed is not None:
        return f"{name} overflows at epoch {epoch}", {"epoch": epoch, "parameter": name}
    value = float(now.params[largest])
    sentence = f"The loss overflows at epoch {epoch}, with {name} at {short(value, 2)}"
    return sentence, {"epoch": epoch, "parameter": name, "value": value}


def no_gradient(now: Snapshot) -> Seen:
    for f in now.model.activations:
        if f.steepest == 0:
            sentence = f"A {f.name}'s slope is 0, so backprop has no gradient to follow"
            has_other_ways = now.model.skip or not now.model.is_stack
            return sentence + " through it" * has_other_ways, {"activation": f.name}
    return None


def cycling(now: Snapshot) -> Seen:
    updates = len(cycle(now)) - 1
    if updates <= 0 or not now.settings.lr or not now.rates.any():
        return None
    sentence = f"Rosenblatt's rule is back at these weights every {counted(updates, 'update')}"
    return sentence, {"updates": updates}


def frozen(now: Snapshot) -> Seen:
    is_frozen = now.rates == 0
    count = int(is_frozen.sum())
    evidence = {"lr": now.settings.lr, "frozen": count, "parameters": len(is_frozen)}
    if now.settings.lr == 0:
        return "η is 0, so no weight ever moves", evidence
    if is_frozen.all():
        return "Every weight is frozen, so none ever moves", evidence
    if count and signs.has_trained(now) and signs.has_settled(now):
        squares = now.gradient**2
        if squares[is_frozen].sum() > squares[~is_frozen].sum():
            return f"Most of the gradient is in frozen weights, {count:,} of {len(is_frozen):,}", evidence
    return None


def penalty(now: Snapshot) -> Seen:
    """The penalty about cancels the gradient, and has shrunk the weights or is large beside the loss."""
    l1 = now.settings.l1
    l2 = now.settings.l2
    if not (l1 or l2) or not (now.setup.optimizer.adaptive or signs.effort(now) * (l1 + l2) > 0.2):
        return None
    is_weight = now.layout.is_weight > 0
    W = now.params[is_weight]
    cost = float(l1 * np.abs(W).sum() + l2 * (W @ W) / 2)
    pull = l1 * np.abs(W).sum() + l2 * (W @ W)
    push = -now.gradient[is_weight] @ W
    shrunk_to = float(np.fmin(np.abs(W).sum() / np.abs(now.timeline.start.params[is_weight]).sum(), 1))
    evidence = {"shrunk_to": shrunk_to, "loss": now.loss, "penalty": cost}
    if np.abs(W).max() < 0.005 and shrunk_to < 0.7:
        return "The penalty has pulled the weights to 0", evidence
    if not (pull > 0.7 * push and (cost > 0.1 * now.loss or shrunk_to < 0.7)):
        return None
    sizes = f"{short(cost, 2)} beside a loss of {short(now.loss, 2)}"
    return f"The penalty, {sizes}, holds the weights back", evidence


def oscillating(now: Snapshot) -> Seen:
    """The loss swings, or it leapt and has not come back."""
    if now.setup.optimizer.memory and not signs.has_settled(now):
        return None  # momentum carries the first steps past the bottom at any η
    _, lows, highs = signs.since_change(now)
    # Batches, new rows, dropout and running statistics make the loss jitter at any η.
    jitter = 3 if _is_noisy(now) else 1.25 if now.setup.updates > 1 else 1.01
    swinging = _is_swinging(now, jitter)
    if swinging:
        low = float(lows[-20:].min())
        high = float(highs[-20:].max())
        sign = f"The loss swings between {short(low, 3)} and {short(high, 3)}"
        sign = "Each step undoes the last" if short(low, 3) == short(high, 3) else sign
    else:
        least_so_far = np.minimum.accumulate(lows)
        leap = int(np.argmax(highs / least_so_far))
        low = float(least_so_far[leap])
        high = float(highs[leap])
        if not high > 1.3 * jitter * low or now.loss < 0.8 * low:
            return None
        sign = f"The loss leapt from {short(low, 3)} to {short(high, 3)}"
    lr = now.settings.lr
    return f"{sign} at η = {short(lr)}", {"lr": lr, "low": low, "high": high, "swinging": swinging}


def _is_noisy(now: Snapshot) -> bool:
    """Does an update follow the gradient of some other loss than the one that is shown?"""
    return now.settings.fresh or now.model.trains_differently


def _is_swinging(now: Snapshot, jitter: float) -> bool:
    _, low, high = (part[-40:] for part in signs.since_change(now))
    half = len(low) // 2
    if not half or (half < 5 and not now.stop) or low[half:].min() < 0.8 * low[:half].min():
        return False  # too early to say, or bumpy but getting there
    # A swing between two equal losses leaves no mark on the curve, but each large step reverses the last.
    is_plain = now.setup.updates == 1 and not now.setup.optimizer.memory and not _is_noisy(now)
    is_reversing = is_plain and now.settings.lr * signs.steepness(now) > 0.1 and now.change @ now.gradient > 0
    rises = high[half:] > jitter * low[half - 1 : -1]
    return bool(is_reversing or rises.mean() >= 0.2)


def underfitting(now: Snapshot) -> Seen:
    """A linear model's loss has one minimum, so where it has no slope there is nothing better."""
    if now.score.explained > 0.75 or not now.rates.all() or not signs.steepness(now) < 1e-5:
        return None
    narrowest = min(now.model.hidden, default=now.model.outputs)
    if narrowest < min(now.model.outputs, len(now.model.inputs)) or _is_noisy(now):
        return None  # another linear model might do better
    sentence = f"The loss is flat at {short(now.loss)}, and a linear model can fit these rows no better"
    return sentence, {"loss": now.loss}


def plateau(now: Snapshot) -> Seen:
    if not signs.has_levelled_off(now) and not (now.stop and signs.late_fall(now) <= 0):
        return None
    sentence = f"The loss has levelled off at {short(now.loss)}"
    rows = np.flatnonzero(signs.confused(now))
    names = [now.table.label(row) for row in rows[:4]]
    if not is_measured(now.table) and 0 < len(rows) <= 4:
        which = named_rows(now.table, rows.tolist(), 4)
        sentence += f", with {'row' if len(rows) == 1 else 'rows'} {which} still confused"
    return sentence, {"loss": now.loss, "rows": names, "count": len(rows)}


def still_learning(now: Snapshot) -> Seen:
    epochs, _, highs = signs.since_change(now)
    half = min(int(np.searchsorted(epochs, (epochs[0] + now.epoch) // 2)), len(epochs) - 1)
    fall = float(highs[half] - now.loss)
    late = now.epoch - int(epochs[half])
    if now.setup.rosenblatt and now.right is not None:
        wrong = int((~now.right).sum())
        return f"It is still correcting {counted(wrong, 'row')}", {"correcting": wrong}
    if not fall > 0:
        return None
    sentence = f"The loss is still falling, by {short(fall, 2)} in {counted(late, 'epoch')}"
    return sentence, {"fall": fall, "epochs": late, "gradient": float(np.linalg.norm(now.gradient))}
