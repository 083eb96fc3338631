"""The one owner of a run's state."""

from math import inf
from time import perf_counter
from typing import Any

from gatelab.graph.arrays import Array
from gatelab.lab.advancing import Advancer
from gatelab.lab.builder import build
from gatelab.lab.changes import Change, Changeable
from gatelab.lab.settings import DEFAULTS, Settings
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Moment, beginning
from gatelab.lab.undo import Undoable
from gatelab.text.values import Whole


class Experiment(Undoable[Moment], Changeable):
    """A network, its settings and its timeline: `Experiment(gate="XOR", nnum=4, seed=7)`."""

    _advancer: Advancer | None = None
    _snapshot: tuple[Moment, Snapshot] | None = None

    def __init__(self, settings: Settings = DEFAULTS, **changes: Any) -> None:
        super().__init__()
        setup = build(settings.but(**changes))
        self.moment = beginning(setup, setup.start(setup.seed), setup.rates())

    @classmethod
    def at(cls, moment: Moment) -> "Experiment":
        lab = cls.__new__(cls)
        Undoable.__init__(lab)
        lab.moment = moment
        return lab

    @classmethod
    def starting(cls, setup: Setup, rates: Array) -> "Experiment":
        return cls.at(beginning(setup, setup.start(setup.seed), rates))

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
        return Snapshot(self.moment.timeline, self.moment.timeline.start)

    def apply(self, change: Change) -> Snapshot:
        if changed := change.made_to(self.snapshot):
            self.change(*changed)
        return self.snapshot

    # Moving along the timeline

    def step(self, epochs: int = 1) -> Snapshot:
        """Go on, or back, by some epochs, whatever the stopping rule says."""
        return self.seek(max(self.epoch + epochs, 0))

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        """Go to an epoch, or as near as divergence and the time allow. A past one is just as it was."""
        epoch = Whole()(epoch)
        timeline = self.moment.timeline
        nearest = timeline.at(epoch).nearest(epoch)
        if not nearest.epoch <= self.epoch <= epoch:
            self.moment = Moment(timeline, nearest)
        deadline = perf_counter() + seconds
        while self.epoch < epoch and self.get_ready(deadline):
            if self._advance(epoch, may_converge=False) == "diverged" or perf_counter() >= deadline:
                break
        return self.snapshot

    def run(self, epochs: float = inf, seconds: float = inf) -> Stop | None:
        """Train until the stopping rule says why to stop, or None if the epochs or seconds run out first.

        Running again after a stop goes on, to the next multiple of maxit at most.
        """
        goal = self.epoch + epochs
        deadline = perf_counter() + seconds
        while self.epoch < goal:
            maxit = self.settings.maxit
            if maxit == 0:
                return self.snapshot.stop
            if not self.get_ready(deadline):
                break
            limit = (self.epoch // maxit + 1) * maxit
            if stop := self._advance(int(min(goal, limit)), may_converge=True):
                return stop
            if self.epoch == limit:
                return "max-epochs"
            if perf_counter() >= deadline:
                break
        return None

    def get_ready(self, deadline: float) -> bool:
        """Work on a long epoch until the deadline, without moving. True once moving on will be quick."""
        return deadline == inf or self._present_advancer().get_ready(self.moment.state, deadline)

    def _advance(self, goal: int, may_converge: bool) -> Stop | None:
        """Train towards `goal` for a few milliseconds at most, and never past an edit."""
        timeline, state = self.moment
        edited = timeline.after(state.epoch)
        goal = min(goal, edited.start.epoch) if edited else goal
        state, stop = self._present_advancer().advance(state, goal, may_converge)
        if edited and state.epoch == edited.start.epoch:
            self.moment = Moment(timeline, edited.start)
            return None
        self.moment = Moment(timeline, state)
        return stop

    def _present_advancer(self) -> Advancer:
        if self._advancer is None or self._advancer.segment is not self.moment.segment:
            self._advancer = Advancer(self.moment.segment)
        return self._advancer
