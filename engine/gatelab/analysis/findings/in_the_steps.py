"""Causes that lie in the updates: too large, too small, held back, or too few."""

import numpy as np

from gatelab.analysis.findings import fit, progress
from gatelab.analysis.findings.advice import FAR_TOO_HIGH, STRONG_PENALTY, advised, rounded_down, usual_lr
from gatelab.analysis.findings.alternatives import larger_network, new_start, spare_units
from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.flaws import LARGE_START, has_poor_start, start_size
from gatelab.analysis.findings.remedy import Remedy
from gatelab.lab.snapshot import Snapshot


def is_far_too_high(now: Snapshot) -> bool:
    return now.settings.lr > FAR_TOO_HIGH * usual_lr(now.setup)


def smaller_steps(now: Snapshot) -> Remedy:
    lr = min(usual_lr(now.setup), rounded_down(max(now.settings.lr, 1e-300) / 3))
    start = new_start(now.setup) if has_poor_start(now.setup) else {}
    return advised(now, lr=lr, **start)


def diverged(now: Snapshot, remedy: Remedy | None = None) -> Finding:
    """`remedy` is that of a deeper cause, if there is one."""
    assert now.divergence
    evidence: dict[str, object] = {"epoch": now.divergence.epoch}
    parameter = now.divergence.parameter
    if parameter is None:
        parameter = int(np.abs(now.params).argmax())
        evidence["value"] = float(now.params[parameter])
    evidence["parameter"] = now.layout.name(parameter)
    if remedy is None:
        is_untrained = now.divergence.epoch == progress.last_change(now)
        remedy = advised(now, **new_start(now.setup)) if is_untrained else smaller_steps(now)
    return Finding("diverged", evidence, remedy)


def oscillating(now: Snapshot) -> Finding | None:
    """The loss swings, or it leapt and has not recovered."""
    if now.setup.rosenblatt:
        return None  # the rule is sure to end on separable rows, however its loss jumps about
    if now.settings.fresh and not is_far_too_high(now):
        return None  # new rows for each epoch make the loss jitter at any η
    is_settling = now.setup.optimizer.memory and progress.updates_made(now) < 100
    if is_settling and not is_far_too_high(now):
        return None  # momentum carries the first steps past the bottom at any η
    swinging = progress.is_swinging(now)
    if swinging:
        _, lows, highs = progress.since_change(now, most=20)
        low = lows.min()
        high = highs.max()
    else:
        _, lows, highs = progress.since_change(now)
        least_so_far = np.minimum.accumulate(lows)
        leap = int(np.argmax(highs / least_so_far))
        low = least_so_far[leap]
        high = highs[leap]
        is_recovering = now.loss < 0.8 * low and progress.late_fall(now) > 0.1
        if not high > 1.3 * low or is_recovering or not is_far_too_high(now):
            return None
    evidence = {"lr": now.settings.lr, "low": float(low), "high": float(high), "swinging": swinging}
    return Finding("oscillating", evidence, smaller_steps(now))


def frozen(now: Snapshot) -> Finding | None:
    is_frozen = now.rates == 0
    if now.settings.lr and not is_frozen.all():
        if not is_frozen.any() or (progress.updates_made(now) < 100 and now.stop != "converged"):
            return None
        squares = now.gradient**2
        is_held_back = squares[is_frozen].sum() > 10 * squares[~is_frozen].sum()
        if not is_held_back and not progress.has_stalled(now):
            return None
    evidence = {"lr": now.settings.lr, "frozen": int(is_frozen.sum()), "parameters": len(is_frozen)}
    return Finding("frozen", evidence, advised(now, thaw=bool(is_frozen.any())))


def penalty(now: Snapshot) -> Finding | None:
    """The penalty has shrunk the weights, or it pulls them in as hard as the loss pushes them out."""
    l1 = now.settings.l1
    l2 = now.settings.l2
    if not (l1 or l2) or not progress.updates_made(now):
        return None
    is_weight = ~now.layout.is_bias
    W = now.params[is_weight]
    shrunk_to = _shrunk_to(now)
    cost = float(l1 * np.abs(W).sum() + l2 * (W @ W) / 2)
    pull = l1 * np.abs(W).sum() + l2 * (W @ W)
    push = -now.gradient[is_weight] @ W

    has_had_time = now.setup.optimizer.adaptive or progress.effort(now) * (l1 + l2) > 0.2
    has_shrunk = shrunk_to < 0.7 and fit.is_guessing(now)
    # A very strong penalty keeps the weights so small that it costs little.
    is_heavy = cost > 0.1 * now.loss or max(l1, l2) >= 5 * STRONG_PENALTY
    is_binding = is_heavy and (pull > 0.7 * push or progress.has_stalled(now))
    if not (has_had_time and (has_shrunk or is_binding)):
        return None
    removed = {name: 0 for name in ("l1", "l2") if getattr(now.settings, name)}
    evidence = {"shrunk_to": shrunk_to, "loss": now.loss, "penalty": cost}
    return Finding("penalty", evidence, advised(now, **removed))


def _shrunk_to(now: Snapshot) -> float:
    """The weights' size, as a share of their size at the start. It is 1 where they have lost nothing."""
    start = progress.start_of(now).params
    first = np.abs(start[~now.layout.is_bias])
    present = np.abs(now.params[~now.layout.is_bias])
    was_too_large = start_size(now.layout, start) > LARGE_START and present.max() > 0.05
    return 1.0 if was_too_large or not first.any() else min(float(present.sum() / first.sum()), 1.0)


def still_learning(now: Snapshot) -> Finding | None:
    """Nothing is wrong, but it is slow."""
    if not now.epoch:
        return None
    half = now.epoch // 2
    evidence: dict[str, object] = {
        "fall": float(now.curve.high[np.searchsorted(now.curve.epochs, half)] - now.loss),
        "epochs": now.epoch - half,
        "gradient": float(np.linalg.norm(now.gradient)),
    }
    if now.setup.rosenblatt and now.right is not None:
        evidence["correcting"] = int((~now.right).sum())
    return Finding("still-learning", evidence, _quicker(now))


def _quicker(now: Snapshot) -> Remedy:
    settings = now.settings
    enough = settings.defaults.maxit
    longer = max(enough, 5 * max(settings.maxit, now.epoch))
    if now.setup.rosenblatt:
        return Remedy({"maxit": longer})
    if now.stop == "converged" and settings.conv:
        return advised(now)
    if settings.lr < usual_lr(now.setup) / 2:
        return advised(now, lr=usual_lr(now.setup))
    if settings.maxit < enough and progress.effort(now) < progress.FAIR_TRY:
        return advised(now, maxit=enough)
    if now.setup.optimizer.adaptive:
        return advised(now, maxit=longer)
    # It has had a fair try, so more of the same would take very long.
    changes = {"optimizer": "adam", "maxit": max(enough, settings.maxit)}
    if now.model.steps == 1 and settings.nnum:
        is_far_off = fit.is_sample(now.table) and fit.unexplained(now.table, now.Y) > 0.5
        changes |= larger_network(now.setup) if is_far_off else spare_units(now.setup)
    return advised(now, **changes)
