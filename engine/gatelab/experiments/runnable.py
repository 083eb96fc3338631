"""Stepping, rewinding and running, for both an experiment and a race."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Sequence
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Literal

import numpy as np

from gatelab.experiments.debugging.breakpoints import FirstHit, Hit, LastHit, Lookout
from gatelab.experiments.debugging.conditions import Condition
from gatelab.experiments.debugging.watches import Recorder, Watch
from gatelab.graph.arrays import Array
from gatelab.lab.settings import blaming
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Moment, Segment
from gatelab.text.values import Whole

Conditions = str | Condition | Iterable[str | Condition]
Pause = Stop | Literal["until"]
SLICE = 0.004  # seconds between two chances to give up a search


class Runnable(ABC):
    active = 0  # the side that a condition means, unless it names one
    hit: Hit | None = None  # the last condition that paused a run

    @property
    @abstractmethod
    def snapshots(self) -> Sequence[Snapshot]:
        """One for each side."""

    @property
    @abstractmethod
    def moments(self) -> Sequence[Moment]:
        """One for each side."""

    @property
    @abstractmethod
    def epoch(self) -> int: ...

    @abstractmethod
    def fork(self) -> "Runnable":
        """An independent copy, with nothing to undo."""

    @abstractmethod
    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        """Go to an epoch, or as near as divergence and the time allow. A past one is just as it was."""

    @abstractmethod
    def get_ready(self, deadline: float) -> bool:
        """Work on a long epoch until the deadline, without moving. True once moving on will be quick."""

    @abstractmethod
    def advance(self, goal: int, may_converge: bool, lookout: Lookout | None = None) -> Stop | None:
        """Train towards `goal` for a few milliseconds at most."""

    @property
    def snapshot(self) -> Snapshot:
        return self.snapshots[self.active]

    def __repr__(self) -> str:
        models = " against ".join(str(now.model) for now in self.snapshots)
        return f"<{type(self).__name__} {self.snapshot.table.name} {models}, epoch {self.epoch}>"

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> object:
            """Give a helpful message for the slips `lab.loss` and `findings(lab)`."""
            if not name.startswith("_") and name in {*vars(Snapshot), *Snapshot.__annotations__}:
                raise AttributeError(f"{name} belongs to one epoch: use lab.snapshot in place of lab")
            return object.__getattribute__(self, name)

    def step(self, epochs: int = 1) -> Snapshot:
        """Go on, or back, by some epochs, whatever the stopping rule says."""
        return self.seek(max(self.epoch + epochs, 0))

    def holds(self, condition: str | Condition) -> bool:
        return self._checked(condition).holds(self)

    def value(self, name: str) -> float:
        """Any number that a condition can compare, such as `δ(h1)[01]`, at this epoch."""
        watch = self._watched(name)
        return float(watch.numbers(self.snapshots[watch.side_in(self)]))

    def watch(self, name: str) -> Array:
        """Such a number at every epoch from 0 to this one, by replaying the run."""
        watch = self._watched(name)
        replay = self.fork()
        replay.seek(0)
        recorder = Recorder(watch, replay)
        while replay.epoch < self.epoch:
            if replay.advance(self.epoch, may_converge=False, lookout=recorder):
                break
        return np.concatenate(recorder.values)

    def run(
        self,
        epochs: float = inf,
        seconds: float = inf,
        until: str | Condition | None = None,
        breakpoints: Iterable[str | Condition] = (),
    ) -> Pause | None:
        """Train until there is a reason to stop, and give it; or None if the epochs or seconds run out first.

        Running again after a stop goes on, to the next multiple of maxit at most. The reason is "until" at
        the first epoch where `until` holds, which may be this one, or where a breakpoint comes true anew.
        """
        with blaming("epochs"):
            goal = inf if epochs == inf else self.epoch + Whole()(epochs)
        conditions = self._all_checked(breakpoints)
        if until is not None:
            conditions.append(self._checked(until))
            if conditions[-1].holds(self):
                return self._pause_at(Hit(conditions[-1], self.epoch))
        lookout = FirstHit(conditions, self) if conditions else None
        deadline = perf_counter() + seconds
        while self.epoch < goal:
            maxits = [moment.segment.setup.settings.maxit for moment in self.moments]
            if 0 in maxits:
                return self.snapshots[maxits.index(0)].stop
            if not self.get_ready(deadline):
                break
            limit = min((self.epoch // maxit + 1) * maxit for maxit in maxits)
            stop = self.advance(int(min(goal, limit)), may_converge=True, lookout=lookout)
            if lookout and lookout.hit:
                return self._pause_at(lookout.hit)
            if stop or self.epoch == limit:
                return stop or "max-epochs"
            if perf_counter() >= deadline:
                break
        return None

    def run_back(self, until: Conditions) -> Pause | None:
        """Go back to the last epoch where a condition held, or if it holds here, to where it began to.

        If there is none, stay here and give None.
        """
        here = self.epoch
        for _ in self.running_back(until):
            pass
        return "until" if self.epoch < here else None

    def running_back(self, until: Conditions) -> Generator[int, None, None]:
        """`run_back` in pieces. It yields how far back it has looked, and moves only at the end.

        The past is replayed in windows that double in length, so the work grows with the distance.
        """
        conditions = self._all_checked(until)
        replay = self.fork()
        end = self.epoch
        width = self.snapshot.setup.stride
        while conditions and end > 0:
            start = max(0, end - width)
            while not has_reached(replay, start):
                yield end
            lookout = LastHit(conditions, replay, before=self.epoch)
            while replay.epoch < end:
                is_ready = replay.get_ready(perf_counter() + SLICE)
                if is_ready and replay.advance(end, may_converge=False, lookout=lookout):
                    break
                yield end
            if lookout.hit:
                while not has_reached(replay, lookout.hit.epoch):
                    yield end
                self.seek(lookout.hit.epoch)
                self.hit = lookout.hit
                return
            end = start
            width *= 2

    def _checked(self, condition: str | Condition) -> Condition:
        """A condition that is given as text is checked against this experiment."""
        if not isinstance(condition, Condition):
            condition = Condition(condition)
            condition.check_for_a_run(self)
        return condition

    def _all_checked(self, conditions: Conditions) -> list[Condition]:
        several = [conditions] if isinstance(conditions, str | Condition) else conditions
        return [self._checked(condition) for condition in several]

    def _watched(self, name: str) -> Watch:
        watch = Watch(name)
        watch.check_for_a_run(self)
        return watch

    def _pause_at(self, hit: Hit) -> Pause:
        self.hit = hit
        segments = self.segments_at(hit.epoch)
        segments[self.active].hits[hit.condition.text, hit.epoch] = segments
        return "until"

    def segments_at(self, epoch: int) -> tuple[Segment, ...]:
        return tuple(moment.timeline.at(epoch) for moment in self.moments)


def has_reached(lab: Runnable, epoch: int) -> bool:
    """Go towards an epoch for a moment. True once it is there, or can go no further."""
    lab.seek(epoch, SLICE)
    return all(now.epoch == epoch or now.divergence for now in lab.snapshots)
