"""Picking η for measured data, where the usual one would overshoot.

Along a direction in which the loss has curvature λ, a step of η = 1/λ lands at the bottom, and one of more
than 2/λ ends higher than it began. So η is chosen by the steepest curvature at the start.
"""

import numpy as np

from gatelab.graph.arrays import Array, quietly
from gatelab.lab.setup import Setup
from gatelab.nn.batch import Batch
from gatelab.nn.random_numbers import WEIGHTS, normal
from gatelab.nn.trace import Trace

MOST_STEP = 1.0  # η·λ. Curvature grows as the weights do, so this keeps well short of 2.
_ROUND_RATES = [float(f"{digit}e-{power}") for power in range(1, 13) for digit in (5, 2, 1)]
_SAMPLE = 500  # rows
_MOST_WORK = 2_000_000  # rows × parameters
_ROUNDS = 8
_NUDGE = 1e-4


def suitable_lr(setup: Setup, usual: float) -> float:
    """The same for every seed, so that all the runs of a sweep share it."""
    if setup.optimizer.adaptive:
        return min(usual, setup.optimizer.usual_lr)
    curvature = steepest_curvature(setup, setup.start(0))
    if setup.optimizer.memory:  # momentum's steps build up to η / (1 − β)
        curvature /= max(1 - setup.settings.momentum, 0.01)
    return next((lr for lr in (usual, *_ROUND_RATES) if lr <= usual and lr * curvature <= MOST_STEP), usual)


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
