"""From the change that a cause calls for to a remedy that can work as it stands.

A new activation may need a new η, and a good start is no use to a run that stops after 20 epochs.
"""

from functools import lru_cache
from math import floor, log10
from typing import Any

import numpy as np

from gatelab.analysis.findings import fit
from gatelab.analysis.findings.remedy import Remedy
from gatelab.graph.arrays import Array, quietly
from gatelab.lab.builder import build
from gatelab.lab.learning_rate import most_stable_lr
from gatelab.lab.sequence_settings import GATED_DEFAULTS
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.nn import starts
from gatelab.nn.cells import CELLS
from gatelab.nn.layout import Layout
from gatelab.text.errors import InputError

SMALL_START = 0.3  # as multiples of a glorot start's size
LARGE_START = 4
LOOSE_TOLERANCE = 1e-6  # it ends a healthy run on its flat opening
STRONG_PENALTY = 0.01
FAR_TOO_HIGH = 3.5  # as a multiple of the usual η


def advised(now: Snapshot, **changes: Any) -> Remedy:
    """These changes, and any others without which they would not work. `thaw=True` counts as one."""
    settings = now.settings
    if "nnum" in changes and has_poor_start(now.setup) and not settings.weights:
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
        changes.setdefault("lr", usual)
    # If all that was asked for is in place already, only another start is left to try.
    return Remedy(changes if changes or thaw else {"seed": None}, thaw)


def _is_set(settings: Settings, name: str, value: Any) -> bool:
    if name == "init" and (settings.lim or settings.weights):
        return False
    if name == "whh" and settings.weights:
        return False
    return name != "seed" and getattr(settings, name) == value


def new_start(now: Snapshot) -> dict[str, Any]:
    """The change that gives other starting weights, of a good size."""
    if now.settings.weights:
        return {"weights": None}
    if has_poor_start(now.setup):
        return {"init": DEFAULTS.init}
    return {"seed": None}


def has_poor_start(setup: Setup) -> bool:
    """Is it too small, too large, all of one sign, or the same every time?"""
    if limits := setup.settings.lim:
        low, high = limits
        size = start_size(setup.model.layout, setup.start(setup.seed))
        return low * high >= 0 or not 2 * SMALL_START < size < LARGE_START / 2
    return setup.settings.init not in starts.LIMITS


def start_size(layout: Layout, params: Array) -> float:
    """The weights' size as a multiple of a glorot start's, in a typical layer."""
    sizes = []
    for block in layout.blocks:
        W = block.of(params)[:, :-1]
        # A uniform draw from ±L has a mean size of L/2.
        usual = starts.LIMITS["glorot"](len(block.sources), len(block.units)) / 2
        sizes.append(np.abs(W).mean() / usual)
    with quietly():
        return float(np.exp(np.log(sizes).mean()))


def usual_output(now: Snapshot) -> str:
    """An output activation that reaches every target."""
    if len(now.table.class_names) > 2:
        return "softmax"
    if now.table.classes == (0, 1):
        return "sigmoid"
    return "tanh" if now.table.classes == (-1, 1) else "linear"


def ample_network(now: Snapshot) -> dict[str, Any]:
    """One hidden layer that is enough for most tables of this width."""
    inputs = len(now.table.input_names)
    if now.table.is_logic and inputs <= 3:
        return {"nnum": (max(4, 2 * inputs),), "activation": DEFAULTS.activation}
    network = {"nnum": (min(max(8, 4 * inputs), 32),), "activation": "tanh"}
    # A quantity must be met closely, which takes plain gradient descent very long.
    return network if now.table.classes else {**network, "optimizer": "adam"}


def spare_units(now: Snapshot) -> dict[str, Any]:
    """With no more units than inputs, a gate gets stuck from many starts. Spare ones make that rare."""
    sizes = now.settings.nnum
    if fit.is_sample(now.table) or not sizes or min(sizes) > len(now.table.input_names):
        return {}
    (ample,) = ample_network(now)["nnum"]
    wider = {"nnum": tuple(max(size, ample) for size in sizes)}
    # Sigmoids are very slow to start on a gate with many inputs.
    return {**wider, "activation": "tanh"} if len(now.table.input_names) > 3 else wider


def larger_network(now: Snapshot) -> dict[str, Any]:
    """Much that is left to learn needs a second layer, and an optimizer that is quick with it."""
    sizes = now.settings.nnum
    if len(sizes) == 1 and sizes[0] < 4:
        return ample_network(now)
    units = min(max(16, 2 * max(sizes, default=0)), 256)
    return {"nnum": (units, units), "activation": "tanh", "optimizer": "adam"}


@lru_cache(maxsize=32)
def usual_lr(setup: Setup) -> float:
    """An η that is quick and does not overshoot."""
    optimizer = setup.optimizer
    if setup.model.steps > 1:  # the same weights act at every step, and their effects add up
        if optimizer.adaptive and CELLS[setup.settings.cell].gated:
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
