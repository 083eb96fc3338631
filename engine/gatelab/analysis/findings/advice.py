"""From the change that a cause calls for to a remedy that can work as it stands.

A new activation may need a new η, and a good start is no use to a run that stops after 20 epochs.
"""

from functools import lru_cache
from math import floor, log10
from typing import Any

from gatelab.analysis.findings import flaws
from gatelab.analysis.findings.alternatives import clear_of_flaws
from gatelab.analysis.findings.remedy import Remedy
from gatelab.lab.builder import build
from gatelab.lab.learning_rate import most_stable_lr
from gatelab.lab.sequence_settings import GATED_DEFAULTS
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.text.errors import InputError

LOOSE_TOLERANCE = 1e-6  # it ends a healthy run on its flat opening
STRONG_PENALTY = 0.01
FAR_TOO_HIGH = 3.5  # as a multiple of the usual η


def advised(now: Snapshot, **changes: Any) -> Remedy:
    """These changes, and any others without which they would not work. `thaw=True` counts as one."""
    settings = now.settings
    changes |= {name: value for name, value in clear_of_flaws(now.setup).items() if name not in changes}
    changes["thaw"] = changes.get("thaw") or _is_held_fast(now)
    if "nnum" in changes and flaws.has_poor_start(now.setup) and not settings.weights:
        changes["init"] = DEFAULTS.init
    if "output_activation" in changes and now.model.loss.cancels_slope:
        changes["loss"] = None  # the log-loss suits only some outputs
    if "l2" not in changes and max(settings.l1, settings.l2) >= STRONG_PENALTY:
        changes |= {"l1": 0, "l2": 0}
    if settings.conv and (now.stop == "converged" or settings.conv > LOOSE_TOLERANCE):
        changes["conv"] = None
    enough = settings.defaults.maxit
    if settings.maxit * now.setup.updates < enough / 6:
        changes.setdefault("maxit", enough)
    return with_its_lr(now, **changes)


def _is_held_fast(now: Snapshot) -> bool:
    """Is a whole layer frozen, or every bias? What a weights file freezes is part of its exercise."""
    if now.rates.all() or not now.setup.rates().all():
        return False
    parts = [block.of(now.rates) for block in now.layout.blocks]
    return not all(part.any() for part in [*parts, now.rates[now.layout.is_bias]])


def with_its_lr(now: Snapshot, **changes: Any) -> Remedy:
    """Those of the changes that change anything, and a new η if the present one would not suit them."""
    thaw = changes.pop("thaw", False)
    return _with_its_lr(now.setup, thaw, tuple(changes.items()))


@lru_cache(maxsize=32)  # the app asks again for every frame
def _with_its_lr(before: Setup, thaw: bool, asked: tuple[tuple[str, Any], ...]) -> Remedy:
    settings = before.settings
    changes = {name: value for name, value in asked if not _is_set(settings, name, value)}
    if thaw and not before.rates().all():
        changes["weights"] = None  # the file itself freezes them
    try:
        after = build(settings.changed(**changes))
    except InputError:  # a larger network may be past a limit
        return Remedy(by_hand="fewer rows, so that there is room for a larger network")

    usual = usual_lr(after)
    lr = after.settings.lr
    is_new_kind = changes.keys() & {"activation", "output_activation", "scale", "cell"}
    is_too_high = lr > (usual if is_new_kind else FAR_TOO_HIGH * usual)
    is_too_low = lr < usual / 5
    if lr != usual and (is_too_high or is_too_low or "optimizer" in changes):
        changes["lr"] = min(usual, changes.get("lr", usual)) if is_new_kind else changes.get("lr", usual)
    # If all that was asked for is in place already, only another start is left to try.
    return Remedy(changes if changes or thaw else {"seed": None}, thaw)


def _is_set(settings: Settings, name: str, value: Any) -> bool:
    if name == "init" and (settings.lim or settings.weights):
        return False
    if name == "whh" and settings.weights:
        return False
    return name != "seed" and getattr(settings, name) == value


@lru_cache(maxsize=32)
def usual_lr(setup: Setup) -> float:
    """An η that is quick and does not overshoot."""
    optimizer = setup.optimizer
    if setup.rosenblatt:  # the rule cannot overshoot
        return optimizer.usual_lr
    if setup.model.steps > 1:  # the same weights act at every step, and their effects add up
        if optimizer.adaptive and flaws.is_gated(setup):
            return float(GATED_DEFAULTS["lr"])
        return rounded_down(optimizer.usual_lr / (3 if optimizer.adaptive else 10))
    # The loss curves more sharply as the layers learn, except for those whose slope damps the gradient.
    sharpening = sum(f.steepest >= 1 for f in setup.model.activations[:-1])
    if sharpening and not setup.table.classes:
        sharpening += 1
    share = 1 / max(1, sharpening)
    if setup.updates > 1:
        share /= 3  # a small batch's gradient is noisy
    if not optimizer.adaptive:
        share *= min(1, most_stable_lr(setup))
    return rounded_down(optimizer.usual_lr * share)


def rounded_down(value: float) -> float:
    """To one of …, 0.03, 0.1, 0.3, 1, 3, …"""
    power = floor(log10(value) + 1e-9)
    digit = 3 if value >= 2.999 * 10.0**power else 1
    return float(f"{digit}e{power}")
