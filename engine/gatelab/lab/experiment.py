"""The one owner of a run's state."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isfinite, nan
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from gatelab.data.gates import column_of
from gatelab.graph.arrays import Array, frozen
from gatelab.lab.settings import ABOUT, DEFAULTS, Effect, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Segment, Timeline
from gatelab.lab.undo import Undoable
from gatelab.text.errors import InputError
from gatelab.text.values import Number, Whole, number
from gatelab.train.trainer import State, Trainer

Which = str | int | Sequence[int]


class Moment(NamedTuple):
    timeline: Timeline
    state: State

    @property
    def segment(self) -> Segment:
        return self.timeline.at(self.state.epoch)


class Experiment(Undoable[Moment]):
    """A network, its settings and its timeline: `Experiment(gate="XOR", nnum=4, seed=7)`."""

    _trainer: tuple[Segment, Trainer] | None = None
    _snapshot: tuple[Moment, Snapshot] | None = None

    def __init__(self, settings: Settings = DEFAULTS, **changes: Any) -> None:
        super().__init__()
        setup = Setup.of(settings.but(**changes))
        self.moment = _beginning(setup, setup.start(setup.seed), setup.rates())

    @classmethod
    def at(cls, moment: Moment) -> "Experiment":
        lab = cls.__new__(cls)
        Undoable.__init__(lab)
        lab.moment = moment
        return lab

    @classmethod
    def starting(cls, setup: Setup, rates: Array) -> "Experiment":
        return cls.at(_beginning(setup, setup.start(setup.seed), rates))

    def fork(self) -> "Experiment":
        """An independent copy, with nothing to undo."""
        return self.at(self.moment)

    @property
    def epoch(self) -> int:
        return self.moment.state.epoch

    @property
    def settings(self) -> Settings:
        return self.moment.segment.setup.settings

    @property
    def snapshot(self) -> Snapshot:
        if self._snapshot is None or self._snapshot[0] is not self.moment:
            self._snapshot = self.moment, Snapshot(*self.moment)
        return self._snapshot[1]

    @property
    def initial(self) -> Snapshot:
        """Epoch 0."""
        return Snapshot(self.moment.timeline, self.moment.timeline.segments[0].start)

    # Moving along the timeline

    def step(self, epochs: int = 1) -> Snapshot:
        """Go on, or back, by some epochs, whatever the stopping rule says."""
        return self.seek(max(self.epoch + epochs, 0))

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        """Go to an epoch, or as near as divergence and the time allow. A past one is just as it was."""
        epoch, timeline = Whole()(epoch), self.moment.timeline
        nearest = timeline.at(epoch).nearest(epoch)
        if not nearest.epoch <= self.epoch <= epoch:
            self.moment = Moment(timeline, nearest)
        deadline = perf_counter() + seconds
        while self.epoch < epoch and self._advance(epoch, conv=0) != "diverged" and perf_counter() < deadline:
            pass
        return self.snapshot

    def run(self, epochs: float = inf, seconds: float = inf) -> Stop | None:
        """Train until the stopping rule says why to stop, or None if the epochs or seconds run out first.

        Running again after a stop goes on, to the next multiple of maxit at most.
        """
        goal, deadline = self.epoch + epochs, perf_counter() + seconds
        while self.epoch < goal:
            maxit = self.settings.maxit
            if maxit == 0:
                return self.snapshot.stop
            limit = (self.epoch // maxit + 1) * maxit
            if stop := self._advance(int(min(goal, limit)), self.settings.conv):
                return stop
            if self.epoch == limit:
                return "max-epochs"
            if perf_counter() >= deadline:
                break
        return None

    def _advance(self, goal: int, conv: float) -> Stop | None:
        """Train towards `goal` for a few milliseconds at most, and never past an edit."""
        timeline, state = self.moment
        segment, edited = timeline.at(state.epoch), timeline.after(state.epoch)
        if self._trainer is None or self._trainer[0] is not segment:
            self._trainer = segment, Trainer(segment.setup, segment.rates, state.params)
        goal = min(goal, state.epoch + segment.stride(state.epoch), edited.start.epoch if edited else goal)
        stretch = self._trainer[1].train(state, goal - state.epoch, conv)
        segment.record(stretch)
        if edited and stretch.state.epoch == edited.start.epoch:
            self.moment = Moment(timeline, edited.start)
            return None
        self.moment = Moment(timeline, stretch.state)
        return "diverged" if stretch.divergence else "converged" if stretch.converged else None

    # Changes, each of which can be undone

    def edit(self, which: Which, value: float | str) -> Snapshot:
        """Set a parameter, such as `h1.x2`, or several, such as `*.bias`, at this epoch."""
        now = self.snapshot
        params, what = _with(now, now.params, which, number(value))
        moment = self._branch(now.setup, params, now.rates)
        # In a recurrent model, overflow is there to be looked at.
        if not now.settings.recurrent and isfinite(now.loss) and not isfinite(Snapshot(*moment).loss):
            raise InputError(f"with {what} at {number(value):g} the loss overflows")
        return self._change(f"the edit of {what}", moment)

    def set_rate(self, which: Which, rate: float | str) -> Snapshot:
        """Set the multiplier on some parameters' updates from this epoch on. 0 freezes them."""
        now = self.snapshot
        rates, what = _with(now, now.rates, which, Number()(rate))
        return self._change(f"the rate of {what}", self._branch(now.setup, now.params, rates))

    def configure(self, **changes: Any) -> Snapshot:
        """Change settings. The learning rate and its like apply from this epoch on; others restart."""
        now = self.snapshot
        settings = now.settings.but(**changes)
        changed = [name for name in ABOUT if getattr(settings, name) != getattr(now.settings, name)]
        if not changed:
            return now
        if settings.weights and "weights" not in changes and not _fits(settings):
            settings = replace(settings, weights=None)  # new rows or features need another shape
        setup, effect = Setup.of(settings), max(ABOUT[name].effect for name in changed)
        if effect == Effect.LIVE:
            moment = self._branch(setup, now.params, now.rates)
        elif effect == Effect.RESTART and setup.model.layout.shapes == now.layout.shapes:
            moment = _beginning(setup, self.initial.params, now.rates)
        else:
            moment = _beginning(setup, setup.start(setup.seed), carried(now, setup))
        return self._change(f"the change of {', '.join(ABOUT[n].label.lower() for n in changed)}", moment)

    def flip(self, row: int, output: int = 0) -> Snapshot:
        """Turn one target into the other class, and go on from the present weights."""
        now = self.snapshot
        table = now.table.flipped(
            Whole(0, len(now.table) - 1)(row), Whole(0, len(now.table.target_names) - 1)(output)
        )
        is_column = not (now.settings.data or now.settings.dataset) and set(table.input_names) == {
            f"x{k + 1}" for k in range(len(table.input_names))
        }
        settings = now.settings.but(gate=column_of(table)) if is_column else now.settings.but(data=table)
        return self._change(
            f"the flip of row {table.label(row)}", self._branch(Setup.of(settings), now.params, now.rates)
        )

    def reset(self, new: bool = False, seed: int | None = None) -> Snapshot:
        """Start again with the present settings and rates: from epoch 0's weights, or from new ones."""
        now = self.snapshot
        if not new:
            return self._change("the restart", _beginning(now.setup, self.initial.params, now.rates))
        random = now.settings.init not in ("zeros", "suggested")
        init = now.settings.init if random else DEFAULTS.init
        setup = Setup.of(replace(now.settings, init=init).but(seed=seed, weights=None))
        return self._change("the new start", _beginning(setup, setup.start(setup.seed), now.rates))

    def _branch(self, setup: Setup, params: Array, rates: Array) -> Moment:
        state = replace(self.moment.state, params=frozen(params), loss_change=nan)
        if setup.optimizer is not self.moment.segment.setup.optimizer:
            state = replace(state, memory=(), updates=0)
        return Moment(self.moment.timeline.branch(Segment(setup, rates, state)), state)

    def _change(self, what: str, moment: Moment) -> Snapshot:
        self.change(what, moment)
        return self.snapshot


def carried(now: Snapshot, setup: Setup) -> Array:
    """The rates for a new set-up: the present ones if they still fit, or else frozen biases alone."""
    layout = setup.model.layout
    if setup.settings.weights and setup.settings.weights is not now.settings.weights:
        return setup.rates()
    if layout.shapes == now.layout.shapes:
        return now.rates
    return np.where(layout.is_bias & ~now.rates[now.layout.is_bias].any(), 0.0, 1.0)


def _beginning(setup: Setup, params: Array, rates: Array) -> Moment:
    state = State(0, frozen(params), frozen(np.zeros_like(params)))
    return Moment(Timeline((Segment(setup, rates, state),)), state)


def _with(now: Snapshot, values: Array, which: Which, value: float) -> tuple[Array, str]:
    """A copy of `values` with some set, and those parameters in words."""
    indices, copy = now.layout.select(which), values.copy()
    copy[indices] = value
    return copy, now.layout.name(indices[0]) if len(indices) == 1 else f"{len(indices)} parameters"


def _fits(settings: Settings) -> bool:
    try:
        Setup.of(settings)
    except InputError as error:
        return error.setting != "weights"
    return True
