"""Picking η for measured data, where the usual one would overshoot.

Along a direction in which the loss has curvature λ, a step of η = 1/λ lands at the bottom, and one of more
than 2/λ ends higher than it began. So η is chosen by the steepest curvature.
"""

from math import inf, isfinite

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.settings import DEFAULTS
from gatelab.lab.setup import Setup
from gatelab.nn import starts
from gatelab.nn.batch import Batch
from gatelab.nn.random_numbers import WEIGHTS, normal
from gatelab.nn.trace import Trace

# Limits on η·λ, which both keep short of 2.
_MOST_AT_THE_START = 1.0  # curvature grows as the weights do
_MOST_WHEN_RESPONSIVE = 1.6
_ROUND_RATES = [float(f"{digit}e-{power}") for power in range(1, 13) for digit in (5, 2, 1)]
_SAMPLE = 500  # rows
_MOST_WORK = 2_000_000  # rows × parameters
_ROUNDS = 8
_NUDGE = 1e-4


def suitable_lr(setup: Setup, usual: float) -> float:
    """The same for every seed, so that all the runs of a sweep share it."""
    if setup.optimizer.adaptive:
        return min(usual, setup.optimizer.usual_lr)
    at_the_start = steepest_curvature(setup, setup.start(0))
    most = min(_MOST_AT_THE_START / at_the_start if at_the_start else inf, most_stable_lr(setup))
    if setup.optimizer.memory:  # momentum's steps build up to η / (1 − β)
        most *= max(1 - setup.settings.momentum, 0.01)
    return next((lr for lr in (usual, *_ROUND_RATES) if lr <= min(usual, most)), usual)


def most_stable_lr(setup: Setup) -> float:
    """For plain gradient descent, in a usual network of this shape with its outputs where they respond most.

    A start may hide that curvature: large inputs saturate the outputs, and there the loss is nearly flat.
    """
    layout = setup.model.layout
    params = starts.draw(layout, DEFAULTS.init, seed=0)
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
    gradient = Trace(setup.model, params, batch).gradient
    direction = normal(params.shape, 0, WEIGHTS)
    with quietly():
        for _ in range(_ROUNDS):
            nudged = params + _NUDGE * direction / np.linalg.norm(direction)
            direction = (Trace(setup.model, nudged, batch).gradient - gradient) / _NUDGE
        curvature = float(np.linalg.norm(direction))
    return curvature * setup.batch_size if setup.settings.reduction == "sum" else curvature
