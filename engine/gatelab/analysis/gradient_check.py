"""Backpropagation against central differences, which need only the forward pass."""

from collections.abc import Hashable, Sequence
from functools import lru_cache
from math import isclose
from threading import get_ident
from typing import Literal, NamedTuple, cast

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arrays import quietly
from gatelab.graph.nodes import ordered
from gatelab.lab.snapshot import Snapshot
from gatelab.nn.batch import Batch
from gatelab.nn.losses import ROSENBLATT
from gatelab.nn.network import Network
from gatelab.nn.passes import ForwardPass, UpdateNumber, graph_for
from gatelab.nn.trace import Trace
from gatelab.text.wording import counted, listed

Outcome = Literal["agrees", "not differentiable here", "too steep to check", "differs"]


class Checked(NamedTuple):
    name: str
    backprop: float
    differences: float
    outcome: Outcome


def gradient_check(now: Snapshot, indices: Sequence[int] | None = None) -> list[Checked]:
    """Check some parameters, or all, on the rows of the snapshot's trace."""
    indices = range(now.layout.size) if indices is None else indices
    return [checked(now.trace, index) for index in indices]


def checked(trace: Trace, index: int) -> Checked:
    backprop = trace.gradient.item(index)
    estimates = []
    outcome: Outcome = "differs"
    for relative_step in (1e-5, 1e-7):  # the finer step is for where the loss curves sharply
        estimate, noise, cornered = _central(trace, index, relative_step)
        estimates.append(estimate)
        if abs(estimate - backprop) <= 1e-5 * abs(backprop) + noise:
            outcome = "agrees"
            break
    else:
        if cornered:
            outcome = "not differentiable here"
        elif not isclose(estimates[0], estimate, rel_tol=1e-4):
            outcome = "too steep to check"
    return Checked(trace.network.layout.name(index), backprop, estimates[-1], outcome)


def _central(trace: Trace, index: int, relative: float) -> tuple[float, float, bool]:
    """(C(w + h) − C(w − h)) / 2h, its rounding noise, and whether a corner lies between the two."""
    params = trace.params
    h = relative * max(1.0, abs(params.item(index)))
    pair = np.array([params, params]).T
    with quietly():
        pair[index] += (h, -h)
    forward = _pair_of_passes(trace.network, trace.batch, cast(Hashable, trace.training), get_ident())
    above, below = forward.loss(pair).tolist()
    changes_side = any((side[..., 0] != side[..., -1]).any() for side in forward.others)
    noise = 1e-15 * max(abs(above), 1) / h
    return (above - below) / (2 * h), noise, changes_side or trace.network.loss is ROSENBLATT


@lru_cache(maxsize=1)
def _pair_of_passes(model: Network, batch: Batch, training: UpdateNumber | None, _thread: int) -> ForwardPass:
    """A forward pass for w + h and w − h at once. It writes into its own arrays, so each thread has one."""
    sides = []  # which side of each corner, such as ReLU's, a pass is on
    for node in ordered(graph_for(model, batch, training is not None).output.Y):
        if node.operation in (op.MAXIMUM, op.MINIMUM, op.AT_LEAST):
            sides.append(node.inputs[0] >= node.inputs[1])
        elif node.operation is op.LARGEST:
            sides.append(node.inputs[0] >= node)
    return ForwardPass(model, batch, 2, training, sides)


def summary(results: Sequence[Checked]) -> str:
    agreeing = sum(result.outcome == "agrees" for result in results)
    parts = [f"{agreeing:,} of {counted(len(results), 'gradient')} agree with central differences"]
    for outcome in dict.fromkeys(result.outcome for result in results if result.outcome != "agrees"):
        parts.append(f"{listed([r.name for r in results if r.outcome == outcome], 3)}: {outcome}")
    return "; ".join(parts) + "."
