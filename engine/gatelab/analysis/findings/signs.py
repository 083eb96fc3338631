"""What a finding is, and the plain questions about a run that the checks and the verdict share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np

from gatelab.data.scores import is_measured
from gatelab.data.text import pairs_loss
from gatelab.graph.arrays import Mask
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline.loss_curve import Curve
from gatelab.nn.cells import CELLS
from gatelab.nn.layout import Block
from gatelab.nn.trace import LayerTrace

Seen = tuple[str, dict[str, Any]] | None  # a sentence and the measurements in it, or None for nothing
FAIR_TRY = 1500  # the `effort` by which a run that is merely slow has begun to move


@dataclass(frozen=True)
class Finding:
    """A fact about a run that may explain why it does not learn."""

    code: str
    gist: str  # the fact in a few words
    text: str
    evidence: Mapping[str, Any]  # what was measured, by name

    def __iter__(self) -> Iterator[str]:
        """So that `dict(findings(now))` holds each text by its code."""
        return iter((self.code, self.text))


# What the run has


def has_sequences(now: Snapshot) -> bool:
    return now.setup.task is not None


def is_one_cell(now: Snapshot) -> bool:
    """Can its gradient be followed back through time, along one chain of states?"""
    return now.model.cell is not None and has_sequences(now)


def has_measured_rows(now: Snapshot) -> bool:
    """Are its rows measurements, which may be noisy? Truth tables, sequences and text are not."""
    return not has_sequences(now) and not now.table.tokens and is_measured(now.table)


def layers(now: Snapshot) -> list[tuple[Block, LayerTrace]]:
    """Each layer's names beside its numbers, with the output last. Those inside cells are left out."""
    if is_one_cell(now):
        return []
    sample = now.model.sample
    in_cells = {W for part in sample.parts if part.function in CELLS for W in part.weights}
    every = zip(sample.W, now.layout.blocks, now.trace.layers)
    return [(block, layer) for W, block, layer in every if W not in in_cells]


def has_hidden_units(now: Snapshot) -> bool:
    return len(layers(now)) > 1


def is_linear(now: Snapshot) -> bool:
    return now.model.is_linear and not has_sequences(now)


def uses_gradients(now: Snapshot) -> bool:
    return not now.setup.rosenblatt


# How well it does


def loss_per_token(now: Snapshot, unseen: bool = True) -> float:
    """The mean loss of a token, on a corpus's unseen lines if there are any, or on its training lines."""
    loss = now.tested.loss if unseen and now.tested else now.loss  # they are on one scale
    return loss / (np.isfinite(now.table.targets).sum() if now.settings.reduction == "sum" else 1)


def has_learned(now: Snapshot) -> bool:
    """Does it score well on its training rows, and on any test rows? A corpus must beat counting pairs."""
    if now.settings.corpus and not now.divergence:
        return loss_per_token(now) < pairs_loss(now.table, now.setup.test or now.table)
    if now.divergence or ((has_sequences(now) or now.table.tokens) and now.solved is not None):
        return bool(now.solved) and not now.divergence
    return now.score.is_good and (now.test_score is None or now.test_score.is_good)


def is_failing(now: Snapshot) -> bool:
    """Has it still to learn its training rows? Sequences are judged on unseen ones."""
    if has_sequences(now) or now.table.tokens or now.divergence:
        return not has_learned(now)
    return not now.score.is_good


def is_stuck(now: Snapshot) -> bool:
    """Is it failing, with numbers that can still be read?"""
    return not now.divergence and is_failing(now)


def is_guessing(now: Snapshot) -> bool:
    """Are its outputs hardly better than the targets' mean?"""
    return now.score.explained < 0.1


def is_overfitted(now: Snapshot) -> bool:
    """Do the test rows score 10 points less, and more than so few of them could by luck?"""
    test = now.test_score
    if test is None or now.divergence or now.setup.is_judged_unseen:
        return False
    gap = now.score.value - test.value
    return gap >= max(0.1, 1 / sqrt(len(test.table))) and now.score.beats_guessing


def confused(now: Snapshot) -> Mask:
    """The rows that are wrong, or far from their targets."""
    low, high = now.table.span
    far = now.errors >= min(0.25 * (high - low), 0.5 * now.errors.max())
    return far if now.right is None else far | ~now.right


def constant_answer(now: Snapshot) -> float | None:
    """What a single layer answers on every row, once its weights have shrunk to nothing."""
    if len(now.layout.blocks) > 1 or not now.epoch or len(now.Y) > 1 or len(now.table) == 1:
        return None
    low, high = now.table.span
    if np.abs(now.params[~now.layout.is_bias]).max() < 0.05 and np.ptp(now.Y) < 0.01 * (high - low):
        return round(float(now.outputs.mean()), 2)
    return None


# How training is going


def has_trained(now: Snapshot) -> bool:
    return now.epoch > last_change(now)


def last_change(now: Snapshot) -> int:
    """The epoch of the last edit or change of settings."""
    return now.timeline.at(now.epoch).start.epoch


def since_change(now: Snapshot) -> Curve:
    """The loss curve since then."""
    return now.curve.where(now.curve.epochs >= min(last_change(now), now.curve.epochs[-1]))


def effort(now: Snapshot) -> float:
    """The updates since the last change, each counted by its η over the optimizer's usual η."""
    updates = (now.epoch - last_change(now)) * now.setup.updates
    return updates * now.settings.lr / now.setup.optimizer.usual_lr


def late_fall(now: Snapshot) -> float:
    """The share by which the least loss fell in the second half of the run."""
    epochs, low, _ = since_change(now)
    half = max(1, int(np.searchsorted(epochs, (epochs[0] + now.epoch) // 2)))
    return float(1 - low.min() / low[:half].min())


def steepness(now: Snapshot) -> float:
    """The share of the loss that one plain update would remove with η = 1."""
    return float((now.rates * now.gradient) @ now.gradient / np.float64(now.loss))


def has_levelled_off(now: Snapshot) -> bool:
    """Has the loss stopped falling? XOR's first few hundred epochs are flat too, so those do not count."""
    if now.stop == "converged" and now.settings.conv is None:
        return True
    return effort(now) >= FAIR_TRY and late_fall(now) < 0.02


def has_settled(now: Snapshot) -> bool:
    """Has the run stopped or levelled off? Some findings are usual in passing, and wait for this."""
    return bool(now.stop) or has_levelled_off(now)
