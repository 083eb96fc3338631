"""Two experiments on the same rows, kept at the same epoch."""

from collections.abc import Callable, Iterable
from math import inf
from time import perf_counter
from typing import Any

from gatelab.lab.experiment import Experiment, Moment, Which
from gatelab.lab.settings import ROWS, Settings
from gatelab.lab.setup import new_seed
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.undo import Undoable
from gatelab.text.errors import InputError


class Race(Undoable[tuple[Moment, Moment]]):
    """It has an experiment's verbs. Time and the rows are shared; other changes go to the active side."""

    def __init__(self, left: Experiment, right: Experiment) -> None:
        super().__init__()
        self.sides, self.active = (left, right), 0

    @classmethod
    def against(cls, lab: Experiment, **changes: Any) -> "Race":
        """A copy of `lab` from its start, against one with some changes: by default, no hidden layer."""
        left, right = lab.fork(), lab.fork()
        right.reset()
        left.moment = right.moment
        left.configure(**changes or {"nnum": 0 if lab.settings.nnum else 4})
        if left.snapshot.table is not right.snapshot.table:
            raise InputError("both sides of a race learn the same rows")
        return cls(left, right)

    @property
    def moment(self) -> tuple[Moment, Moment]:
        return self.sides[0].moment, self.sides[1].moment

    @moment.setter
    def moment(self, moment: tuple[Moment, Moment]) -> None:
        self.sides[0].moment, self.sides[1].moment = moment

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

    def step(self, epochs: int = 1) -> Snapshot:
        return self.seek(max(self.epoch + epochs, 0))

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        leader, follower = self._by_cost()
        leader.seek(epoch, seconds / 2)
        follower.seek(epoch, seconds / 2) if leader.snapshot.divergence else follower.seek(leader.epoch)
        return self.snapshot

    def run(self, epochs: float = inf, seconds: float = inf) -> Stop | None:
        """Train until both sides have converged or diverged, or one reaches its maxit."""
        goal, deadline = self.epoch + epochs, perf_counter() + seconds
        while True:
            # A side that has converged keeps step, and leaves the stopping to the other.
            leader, follower = sorted(
                self._by_cost(),
                key=lambda side: (side.snapshot.stop == "diverged", side.snapshot.stop == "converged"),
            )
            stop = leader.run(min(goal - self.epoch, min(side.snapshot.setup.brief for side in self.sides)))
            follower.seek(max(leader.epoch, follower.epoch))
            if stop == "max-epochs" or (stop and follower.snapshot.stop):
                return stop
            if self.epoch >= goal or perf_counter() >= deadline:
                return None

    def _by_cost(self) -> list[Experiment]:
        return sorted(self.sides, key=lambda side: side.moment.segment.setup.brief)

    def edit(self, which: Which, value: float | str) -> Snapshot:
        return self._apply([self.sides[self.active]], lambda side: side.edit(which, value))

    def set_rate(self, which: Which, rate: float | str) -> Snapshot:
        return self._apply([self.sides[self.active]], lambda side: side.set_rate(which, rate))

    def flip(self, row: int, output: int = 0) -> Snapshot:
        return self._apply(self.sides, lambda side: side.flip(row, output))

    def reset(self, new: bool = False) -> Snapshot:
        seed = new_seed()  # one for both, so that sides of the same shape start level
        return self._apply(self.sides, lambda side: side.reset(new, seed))

    def configure(self, **changes: Any) -> Snapshot:
        shared = {name: value for name, value in changes.items() if name in (*ROWS, "maxit")}
        return self._apply(
            self.sides, lambda side: side.configure(**changes if side is self.sides[self.active] else shared)
        )

    def _apply(self, sides: Iterable[Experiment], act: Callable[[Experiment], object]) -> Snapshot:
        before = self.moment
        for side in self.sides:
            side.done.clear()
        try:
            for side in sides:
                act(side)
            if any(side.epoch < moment.state.epoch for side, moment in zip(self.sides, before)):
                self.seek(0)
            after = self.moment
        finally:
            self.moment = before
        if changes := [what for side in self.sides for what, _ in side.done]:
            self.change(changes[0], after)
            self.seek(self.epoch)
        return self.snapshot
