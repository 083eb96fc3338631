"""A run's history, kept so that any epoch can be visited again.

Training is deterministic, so only some epochs are stored, as checkpoints, and the rest are trained again.
- A `State` is the weights and the optimizer's memory at one epoch.
- A `Segment` is the epochs from one edit to the next. Nothing but training happens in it.
- A `Timeline` is a run's segments, in order.
- A `Moment` is a timeline and the state at one of its epochs. It is all that undo has to keep.
"""

from bisect import bisect_right, insort
from collections import deque
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gatelab.graph.arrays import Array, Mask, frozen
from gatelab.lab.setup import Setup, Tested
from gatelab.lab.timeline.loss_curve import Curve, History, joined
from gatelab.train.log import Divergence, Log, State

_MOST_CHECKPOINTS = 8192
_CHECKPOINT_BYTES = 24_000_000
_MOST_SAMPLED = 500  # parameters. A larger network is slow enough that its checkpoints lie close together.


class Segment:
    """The epochs from one edit to the next: a starting state, and the checkpoints and losses since.

    An edit never changes a segment; it starts a new one. So timelines can share segments, and values that
    have been computed for one can be kept.
    """

    def __init__(self, setup: Setup, rates: Array, start: State) -> None:
        self.setup = setup
        self.rates = frozen(rates)
        self.start = start
        self.checkpoints = [start]
        self.history = History(start.epoch)
        self.divergence: Divergence | None = None
        self.spacing = setup.stride  # the epochs between checkpoints
        # A big network's checkpoints lie far apart, so the latest states are kept too, for stepping back.
        self._recent: deque[State] = deque(maxlen=min(32, _CHECKPOINT_BYTES // (16 * start.params.nbytes)))
        self.tests: dict[int, Tested | None] = {}  # scores on the test rows, by epoch
        self.furthest = start  # the latest state that training has reached
        self.samples: dict[int, Array] = {}  # parameters by epoch, for the curves of watches
        self.watched: dict[str, dict[int, float]] = {}  # each watch's values, by epoch
        # For each breakpoint and epoch at which a run paused, the segment that each side of a race was in.
        self.hits: dict[tuple[str, int], tuple[Segment, ...]] = {}

    def stride(self, epoch: int) -> int:
        """How far to train in one go."""
        return min(self.setup.training.pace.stride(epoch), self._early_gap(epoch))

    def _early_gap(self, epoch: int) -> int:
        """The most epochs between checkpoints. It starts at 1, since early epochs change the most."""
        return 1 + (epoch - self.start.epoch) // 8

    def tested(self, state: State) -> Tested | None:
        if state.epoch not in self.tests:
            self.tests[state.epoch] = self.setup.tested(state.params)
        tested = self.tests[state.epoch]
        if len(self.tests) > _MOST_CHECKPOINTS:
            self.tests.clear()
        return tested

    def checkpoint_before(self, epoch: int) -> State:
        return self.checkpoints[bisect_right(self.checkpoints, epoch, key=lambda state: state.epoch) - 1]

    def nearest(self, epoch: int) -> State:
        """The known state from which an epoch is soonest reached."""
        recent = (state for state in self._recent if state.epoch <= epoch)
        return max([self.checkpoint_before(epoch), *recent], key=lambda state: state.epoch)

    def has_converged(self, state: State, Y: Array) -> bool:
        """Whether the epoch that led to `state`, whose outputs are Y, met the stopping rule."""

        def solved(_: Mask) -> Mask:
            setup = self.setup.at(state.epoch)
            right = setup.table.right(Y) if setup.table.classes else None
            tested = self.tested(state) if setup.is_judged_unseen else None
            return np.array(bool(setup.is_solved(right, tested)))

        def is_still() -> Mask:
            return np.array(not state.change.any())

        return bool(self.setup.stopping.met(np.array(state.loss_change), is_still, solved))

    def record(self, state: State, log: Log) -> None:
        """Note a state that was reached, and the epochs that led up to it."""
        self.history.record(log.first, log.losses)
        if len(state.params) <= _MOST_SAMPLED:
            epochs = sampled_epochs(log.first + 1, log.first + log.epochs + 1, sample_gap(log.first))
            self.samples.update(zip(epochs, log.params[np.array(epochs, int) - log.first]))
        if state.epoch > self.furthest.epoch:
            self.furthest = state
        self._recent.append(state)
        last = self.checkpoint_before(state.epoch).epoch
        if state.epoch - last >= min(self.spacing, self._early_gap(last)):
            insort(self.checkpoints, state, key=lambda state: state.epoch)
            room = _CHECKPOINT_BYTES // ((2 + len(state.memory)) * state.params.nbytes)
            if len(self.checkpoints) > min(max(8, room), _MOST_CHECKPOINTS):
                self.checkpoints = self.checkpoints[::2]
                self.spacing *= 2


def sample_gap(epoch: int) -> int:
    """A power of two that cuts a run of this length into 64 to 128 parts."""
    return 1 << max(epoch.bit_length() - 7, 0)


def sampled_epochs(start: int, stop: int, gap: int) -> list[int]:
    """Each multiple of `gap`, and the epoch after it, so that a value that swings to and fro shows it."""
    if gap <= 2:
        return list(range(start, stop))
    multiples = range(start - start % gap, stop, gap)
    return [epoch for first in multiples for epoch in (first, first + 1) if start <= epoch < stop]


@dataclass(frozen=True)
class Timeline:
    """A run's segments, in order. Each lasts until the next one starts."""

    segments: tuple[Segment, ...]

    @property
    def start(self) -> State:
        """The state at epoch 0."""
        return self.segments[0].start

    @property
    def end(self) -> int:
        """The furthest epoch that the run has been to."""
        last = self.segments[-1]
        return max(last.start.epoch, last.history.next_epoch - 1)

    def losses(self) -> Curve:
        """The loss curve, as far as the run has been."""
        last = self.segments[-1]
        earlier = _losses_until(last.start.epoch, self.segments[:-1])
        return joined([*earlier, last.history.before(self.end + 1)])

    def _started_by(self, epoch: int) -> int:
        return bisect_right(self.segments, epoch, key=lambda segment: segment.start.epoch)

    def at(self, epoch: int) -> Segment:
        return self.segments[self._started_by(epoch) - 1]

    def after(self, epoch: int) -> Segment | None:
        count = self._started_by(epoch)
        return self.segments[count] if count < len(self.segments) else None

    def branch(self, segment: Segment) -> "Timeline":
        """This timeline up to where `segment` starts, and then that."""
        return Timeline((*self.segments[: self._started_by(segment.start.epoch - 1)], segment))

    def detached(self) -> "Timeline":
        """A copy to train on, so that this one does not grow."""
        *earlier, last = self.segments
        twin = Segment(last.setup, last.rates, last.start)
        twin.checkpoints = list(last.checkpoints)
        twin.history = copy(last.history)
        return Timeline((*earlier, twin))

    def path(self, epoch: int, points: int) -> list[tuple[Segment, State]]:
        """Up to twice `points` checkpoints before `epoch`. Most stay the same as the epoch grows."""
        stride = 1 << (epoch // (2 * points)).bit_length()
        marks = sorted({*range(0, epoch, stride), *(1 << n for n in range(stride.bit_length() - 1))})
        found = {state.epoch: state for state in (self.at(mark).checkpoint_before(mark) for mark in marks)}
        return [(self.at(at), state) for at, state in found.items()]

    def spans(self, end: int) -> list[tuple[Segment, int]]:
        """Each segment that starts before `end`, with the first epoch that is not in it."""
        segments = self.segments[: self._started_by(end - 1)]
        return list(zip(segments, [segment.start.epoch for segment in segments[1:]] + [end]))


@lru_cache(maxsize=4)
def _losses_until(end: int, segments: tuple[Segment, ...]) -> list[Curve]:
    """The curve before the last edit. Joining thousands of segments for every frame would slow the keys."""
    curves = [segment.history.before(its_end) for segment, its_end in Timeline(segments).spans(end)]
    return [joined(curves)] if curves else []


class Moment(NamedTuple):
    """A timeline, and the state at one of its epochs."""

    timeline: Timeline
    state: State

    @property
    def segment(self) -> Segment:
        return self.timeline.at(self.state.epoch)


def beginning(setup: Setup, params: Array, rates: Array) -> Moment:
    state = State(0, frozen(params), frozen(np.zeros_like(params)))
    return Moment(Timeline((Segment(setup, rates, state),)), state)
