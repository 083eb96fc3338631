"""Two experiments on the same rows, kept at the same epoch."""

from math import inf
from time import perf_counter
from typing import Any

import numpy as np

from gatelab.lab.changes import Change, Changeable
from gatelab.lab.experiment import Experiment
from gatelab.lab.settings import Settings
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Moment
from gatelab.lab.undo import Undoable
from gatelab.text.errors import InputError


class Race(Undoable[tuple[Moment, Moment]], Changeable):
    """It has an experiment's verbs. Time and the rows are shared; other changes go to the active side."""

    def __init__(self, left: Experiment, right: Experiment) -> None:
        super().__init__()
        self.sides = (left, right)
        self.active = 0

    @classmethod
    def against(cls, lab: Experiment, **changes: Any) -> "Race":
        """A copy of `lab` from its start, against one with some changes: by default, no hidden layer."""
        right = lab.fork()
        right.reset()
        left = right.fork()
        left.configure(**changes or {"nnum": 0 if lab.settings.nnum else 4})
        ours = left.snapshot.table
        theirs = right.snapshot.table
        if not (
            np.array_equal(ours.inputs, theirs.inputs) and np.array_equal(ours.targets, theirs.targets, True)
        ):
            raise InputError("both sides of a race learn the same rows")
        return cls(left, right)

    @property
    def moment(self) -> tuple[Moment, Moment]:
        return self.sides[0].moment, self.sides[1].moment

    @moment.setter
    def moment(self, moment: tuple[Moment, Moment]) -> None:
        for side, its in zip(self.sides, moment):
            side.moment = its

    @property
    def epoch(self) -> int:
        """A side that has diverged stays behind."""
        return max(side.epoch for side in self.sides)

    @property
    def snapshot(self) -> Snapshot:
        return self.sides[self.active].snapshot

    @property
    def settings(self) -> Settings:
        return self.sides[self.active].settings

    def apply(self, change: Change) -> Snapshot:
        changes = [change if side is self.sides[self.active] else change.for_rival() for side in self.sides]
        results = [its.made_to(side.snapshot) if its else None for its, side in zip(changes, self.sides)]
        made = [result for result in results if result]
        if not made:
            return self.snapshot
        moments = [result.moment if result else side.moment for result, side in zip(results, self.sides)]
        if any(moment.state.epoch < side.epoch for moment, side in zip(moments, self.sides)):
            moments = [Moment(timeline, timeline.start) for timeline, _ in moments]  # one has restarted
        self.change(made[0].what, (moments[0], moments[1]))
        return self.seek(self.epoch)

    def step(self, epochs: int = 1) -> Snapshot:
        return self.seek(max(self.epoch + epochs, 0))

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        leader, follower = self._costliest_first()
        leader.seek(epoch, seconds / 2)
        if leader.snapshot.divergence:
            follower.seek(epoch, seconds / 2)
        else:
            follower.seek(leader.epoch)
        return self.snapshot

    def run(self, epochs: float = inf, seconds: float = inf) -> Stop | None:
        """Train until both sides have converged or diverged, or one reaches its maxit."""
        goal = self.epoch + epochs
        deadline = perf_counter() + seconds
        while all(side.get_ready(deadline) for side in self.sides if not side.snapshot.divergence):
            # A side that has converged keeps step, and leaves the stopping to the other.
            leader, follower = sorted(
                self._costliest_first(),
                key=lambda side: (side.snapshot.stop == "diverged", side.snapshot.stop == "converged"),
            )
            stride = min(side.moment.segment.setup.stride for side in self.sides)
            stop = leader.run(min(goal - self.epoch, stride))
            follower.seek(max(leader.epoch, follower.epoch))
            if stop == "max-epochs" or (stop and follower.snapshot.stop):
                return stop
            if self.epoch >= goal or perf_counter() >= deadline:
                break
        return None

    def _costliest_first(self) -> list[Experiment]:
        return sorted(self.sides, key=lambda side: -side.moment.segment.setup.epoch_microseconds)
