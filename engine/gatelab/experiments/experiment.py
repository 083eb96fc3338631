"""An experiment: one run, which can be trained, rewound and changed."""

from math import inf
from time import perf_counter
from typing import Any

import numpy as np

from gatelab.experiments.debugging.breakpoints import Lookout
from gatelab.experiments.debugging.epochs import Epochs, LoggedEpochs
from gatelab.experiments.runnable import Runnable
from gatelab.graph.arrays import Array
from gatelab.lab.changes import Change, Changeable
from gatelab.lab.settings import DEFAULTS, Settings, blaming
from gatelab.lab.setup import Setup
from gatelab.lab.setup.builder import build
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Moment, Segment, beginning
from gatelab.lab.timeline.advancing import Advancer
from gatelab.text.errors import InputError
from gatelab.text.values import Whole
from gatelab.train.log import Log


class Experiment(Changeable[Moment], Runnable):
    """A network, its settings and its timeline: `Experiment(gate="XOR", nnum=4, seed=7)`."""

    _advancer: Advancer | None = None
    _snapshot: tuple[Moment, Snapshot] | None = None

    def __init__(self, settings: Settings = DEFAULTS, model: Any = None, **changes: Any) -> None:
        """`model` is a torch.nn.Sequential, which gives the network and its weights."""
        super().__init__()
        if not isinstance(settings, Settings):
            raise TypeError('settings are given by name, as in Experiment(gate="XOR")')
        if model is not None:
            from gatelab.lab.weights.sequential import from_sequential

            with blaming("model"):
                if changes.keys() & {"weights", "network"}:
                    raise InputError("it gives the network and the weights, so leave those out")
                changes["weights"] = from_sequential(model)
        setup = build(settings.changed(**changes))
        self.moment = beginning(setup, setup.start(setup.seed), setup.rates())

    @classmethod
    def at(cls, moment: Moment) -> "Experiment":
        lab = cls.__new__(cls)
        Changeable.__init__(lab)
        lab.moment = moment
        return lab

    @classmethod
    def starting(cls, setup: Setup, rates: Array) -> "Experiment":
        return cls.at(beginning(setup, setup.start(setup.seed), rates))

    def fork(self) -> "Experiment":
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
    def snapshots(self) -> tuple[Snapshot]:
        return (self.snapshot,)

    @property
    def moments(self) -> tuple[Moment]:
        return (self.moment,)

    @property
    def initial(self) -> Snapshot:
        """The snapshot of epoch 0."""
        return Snapshot(self.moment.timeline, self.moment.timeline.start)

    def apply(self, change: Change) -> Snapshot:
        if changed := change.made_to(self.snapshot):
            self.change(changed.what, changed.moment)
            self._snapshot = (changed.moment, changed.seen) if changed.seen else None
        return self.snapshot

    # Moving along the timeline

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        with blaming("epoch"):
            epoch = Whole()(epoch)
        timeline = self.moment.timeline
        nearest = timeline.at(epoch).nearest(epoch)
        if not nearest.epoch <= self.epoch <= epoch:
            self.moment = Moment(timeline, nearest)
        deadline = perf_counter() + seconds
        while self.epoch < epoch and self.get_ready(deadline):
            if self.advance(epoch, may_converge=False) == "diverged" or perf_counter() >= deadline:
                break
        return self.snapshot

    def get_ready(self, deadline: float) -> bool:
        return deadline == inf or self._present_advancer().get_ready(self.moment.state, deadline)

    def advance(self, goal: int, may_converge: bool, lookout: Lookout | None = None) -> Stop | None:
        ahead = self.ahead(goal, may_converge)
        count = length_of(ahead)
        if lookout and count:
            count = lookout.epochs_to_take([self.epochs_of(ahead, count)], self.epoch, count)
        return self.take(ahead, count)

    @property
    def reach(self) -> int:
        """The last epoch that one advance may train. The step onto an edit is always made alone."""
        timeline, state = self.moment
        reach = state.epoch + self.moment.segment.stride(state.epoch)
        edited = timeline.after(state.epoch)
        return max(min(reach, edited.start.epoch - 1), state.epoch + 1) if edited else reach

    def ahead(self, goal: int, may_converge: bool) -> Log | Segment:
        """What comes next, without going there: some trained epochs, or the segment that an edit starts."""
        timeline, state = self.moment
        edited = timeline.after(state.epoch)
        if edited and edited.start.epoch == state.epoch + 1:
            return edited
        advancer = self._present_advancer()
        advancer.foresee(state, goal)
        return advancer.ahead(state, min(goal, self.reach), may_converge)

    def epochs_of(self, ahead: Log | Segment, count: int) -> Epochs:
        """The first `count` epochs of what `ahead` gave, for checking breakpoints."""
        timeline = self.moment.timeline
        if isinstance(ahead, Segment):
            return Epochs(timeline, ahead, np.array([ahead.start.epoch]), ahead.start.params[:, None])
        return LoggedEpochs(timeline, self.moment.segment, ahead.shortened(count))

    def take(self, ahead: Log | Segment, count: int) -> Stop | None:
        """Move on by the first `count` epochs of what `ahead` gave."""
        timeline, state = self.moment
        if isinstance(ahead, Segment):
            self.moment = Moment(timeline, ahead.start if count else state)
            return None
        ahead = ahead.shortened(count)
        self.moment = Moment(timeline, self._present_advancer().take(state, ahead))
        return ahead.stop

    def _present_advancer(self) -> Advancer:
        if self._advancer is None or self._advancer.segment is not self.moment.segment:
            self._advancer = Advancer(self.moment.segment)
        return self._advancer


def length_of(ahead: Log | Segment) -> int:
    return 1 if isinstance(ahead, Segment) else ahead.epochs
