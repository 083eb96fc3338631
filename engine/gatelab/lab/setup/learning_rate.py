"""Picking η for measured data, where the usual one would overshoot.

Along a direction in which the loss has curvature λ, a step of η = 1/λ lands at the bottom, and one of more
than 2/λ ends higher than it began. So η is chosen by the steepest curvature.
"""

from math import floor, inf, isfinite, log10

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.settings import DEFAULTS
from gatelab.lab.settings.sequences import GATED_DEFAULTS
from gatelab.lab.setup import Setup
from gatelab.nn import starts
from gatelab.nn.activations import step
from gatelab.nn.batch import Batch
from gatelab.nn.layout import Start
from gatelab.nn.passes import gradient_function
from gatelab.nn.random_numbers import WEIGHTS, normal

# Limits on η·λ, which both keep short of 2.
_MOST_AT_THE_START = 1.0  # curvature grows as the weights do
_MOST_WHEN_RESPONSIVE = 1.6
_ROUND_RATES = [float(f"{digit}e-{power}") for power in range(1, 13) for digit in (5, 2, 1)]
_SAMPLE = 500  # rows
_MOST_WORK = 2_000_000  # rows × parameters
_ROUNDS = 8
_NUDGE = 1e-4


def may_overshoot(setup: Setup) -> bool:
    """Truth tables and exercises with given weights keep the article's η, and so does `--scale none`."""
    table = setup.table
    if setup.task or any(f is step for f in setup.model.activations):
        return False
    if table.image or table.tokens:
        return not setup.settings.weights
    if table.encoding.is_scaled or setup.settings.weights or setup.settings.scale == "none":
        return table.encoding.is_scaled
    is_truth_table = table.is_logic and table.classes and table.encoding.is_as_written
    return not is_truth_table


def suitable_lr(setup: Setup) -> float:
    """An η that does not overshoot. It ignores the seed, so that all the runs of a sweep share it."""
    usual = DEFAULTS.lr
    if setup.optimizer.adaptive:
        return min(usual, setup.optimizer.usual_lr)
    at_the_start = steepest_curvature(setup, setup.start(0))
    most = min(_MOST_AT_THE_START / at_the_start if at_the_start else inf, most_stable_lr(setup))
    if setup.optimizer.memory:  # momentum's steps build up to η / (1 − β)
        most *= max(1 - setup.settings.momentum, 0.01)
    return next((lr for lr in (usual, *_ROUND_RATES) if lr <= min(usual, most)), usual)


def usual_lr(setup: Setup) -> float:
    """An η that is quick and seldom overshoots, for `why` to start from."""
    optimizer = setup.optimizer
    if setup.rosenblatt:  # the rule cannot overshoot
        return optimizer.usual_lr
    if setup.model.steps > 1:  # the same weights act at every step, and their effects add up
        return float(GATED_DEFAULTS["lr"]) if optimizer.adaptive else rounded_down(optimizer.usual_lr / 10)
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


def most_stable_lr(setup: Setup) -> float:
    """The largest η at which plain descent is stable, once the outputs are where their slope is steepest.

    A start may hide that curvature: large inputs saturate the outputs, and there the loss is nearly flat.
    """
    layout = setup.model.layout
    params = starts.draw(layout, Start(DEFAULTS.init, seed=0))
    layout.blocks[-1].of(params)[...] = 0
    params[layout.is_bias] = 0.01  # so that no row lies on a ReLU's corner
    curvature = steepest_curvature(setup, params)
    return _MOST_WHEN_RESPONSIVE / curvature if isfinite(curvature) and curvature > 0 else inf


def steepest_curvature(setup: Setup, params: Array) -> float:
    """The Hessian's largest eigenvalue, by power iteration on differences of the gradient."""
    table = setup.table
    count = min(setup.batch_size, _SAMPLE, max(4, _MOST_WORK // len(params)))
    rows = np.linspace(0, len(table) - 1, count).astype(int)
    batch = Batch.of(setup.features(table.inputs[rows]), table.targets[rows])
    gradient_at = gradient_function(setup.model, batch)
    gradient = gradient_at(params)
    direction = normal(params.shape, 0, WEIGHTS)
    with quietly():
        for _ in range(_ROUNDS):
            nudged = params + _NUDGE * direction / np.linalg.norm(direction)
            direction = (gradient_at(nudged) - gradient) / _NUDGE
        curvature = float(np.linalg.norm(direction))
    return curvature * setup.batch_size if setup.settings.reduction == "sum" else curvature
