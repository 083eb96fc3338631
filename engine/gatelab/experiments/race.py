"""Two experiments on the same rows, kept at the same epoch."""

from collections.abc import Iterable, Mapping
from math import inf
from typing import Any

import numpy as np

from gatelab.data.table import Table
from gatelab.experiments.debugging.breakpoints import Lookout
from gatelab.experiments.experiment import Experiment, length_of
from gatelab.experiments.runnable import Runnable
from gatelab.graph.arrays import Array
from gatelab.lab.changes import Change, Changeable, Configure, Restart
from gatelab.lab.settings import Settings, setting_named
from gatelab.lab.settings.sequences import GATED_DEFAULTS
from gatelab.lab.setup.usual import ONE_LAYER, TWO_LAYERS, image_networks, with_picks
from gatelab.lab.snapshot import Snapshot, Stop
from gatelab.lab.timeline import Moment
from gatelab.text.errors import InputError


class Race(Changeable[tuple[Moment, Moment]], Runnable):
    """Two experiments that share their epoch and their rows. Other changes go to the active side."""

    def __init__(self, left: Experiment, right: Experiment) -> None:
        super().__init__()
        self.sides = (left, right)
        self.active = 0

    @classmethod
    def against(cls, lab: Experiment, /, **changes: Any) -> "Race":
        """A copy of `lab` from its start, against one with some changes: by default, the usual rival."""
        changes = {setting_named(name): value for name, value in changes.items()} or _rival(lab.snapshot)
        right = lab.fork()
        right.reset()
        right.configure(**common_ground(right.settings, {name: [value] for name, value in changes.items()}))
        left = right.fork()
        left.configure(**_held(right.settings, changes) | changes)
        _check_rows(left.snapshot.table, right.snapshot.table)
        return cls(left, right)

    def fork(self) -> "Race":
        copy = Race(self.sides[0].fork(), self.sides[1].fork())
        copy.active = self.active
        return copy

    @property
    def moment(self) -> tuple[Moment, Moment]:
        return self.sides[0].moment, self.sides[1].moment

    @moment.setter
    def moment(self, moment: tuple[Moment, Moment]) -> None:
        for side, its in zip(self.sides, moment):
            side.moment = its

    @property
    def epoch(self) -> int:
        """The later of the sides' epochs, since one that has diverged stays behind."""
        return max(side.epoch for side in self.sides)

    @property
    def snapshots(self) -> tuple[Snapshot, Snapshot]:
        return self.sides[0].snapshot, self.sides[1].snapshot

    @property
    def moments(self) -> tuple[Moment, Moment]:
        return self.moment

    @property
    def settings(self) -> Settings:
        return self.sides[self.active].settings

    def apply(self, change: Change) -> Snapshot:
        if isinstance(change, Configure):
            change = Configure({**_held(self.settings, change.changes), **change.changes})
        changes = [change if side is self.sides[self.active] else change.for_rival() for side in self.sides]
        results = [its.made_to(side.snapshot) if its else None for its, side in zip(changes, self.sides)]
        made = [result for result in results if result]
        if not made:
            return self.snapshot
        moments = [result.moment if result else side.moment for result, side in zip(results, self.sides)]
        if any(moment.state.epoch < side.epoch for moment, side in zip(moments, self.sides)):
            # One has restarted. So must the other, with its present settings.
            moments = [_restarted(moment) for moment in moments]
        if "data" in self.settings.names:  # sequences may follow each side's own seed
            _check_rows(*(moment.segment.setup.table for moment in moments))
        self.change(made[0].what, (moments[0], moments[1]))
        return self.seek(self.epoch)

    def seek(self, epoch: int, seconds: float = inf) -> Snapshot:
        leader, follower = self._costliest_first()
        leader.seek(epoch, seconds / 2)
        if leader.snapshot.divergence:
            follower.seek(epoch, seconds / 2)
        else:
            follower.seek(leader.epoch)
        return self.snapshot

    def get_ready(self, deadline: float) -> bool:
        return all(side.get_ready(deadline) for side in self.sides if not side.snapshot.divergence)

    def advance(self, goal: int, may_converge: bool, lookout: Lookout | None = None) -> Stop | None:
        """Train both sides by the same epochs. The race stops when both have converged or diverged."""
        moving = [side for side in self._costliest_first() if not side.snapshot.divergence]
        if not moving:
            return "diverged"
        # A side that has converged keeps step, and leaves the stopping to the other.
        moving.sort(key=lambda side: side.snapshot.stop == "converged")
        epoch = self.epoch
        for side in moving:
            side.seek(epoch)  # a seek that ran out of time may have left it behind
        if any(side.epoch < epoch for side in moving):
            return None
        count = min(goal, *(side.reach for side in moving)) - epoch
        logs = {}
        for side in moving:
            if count:
                logs[side] = side.ahead(epoch + count, may_converge and side is moving[0])
                count = length_of(logs[side])
        if lookout and count:
            sides = [
                side.epochs_of(logs[side], count) if side in logs else side.snapshot for side in self.sides
            ]
            count = lookout.epochs_to_take(sides, epoch, count)
        stops = [side.take(ahead, count) for side, ahead in logs.items()]
        if not may_converge:
            return "diverged" if all(now.divergence for now in self.snapshots) else None
        return stops[0] if all(now.stop for now in self.snapshots) else None

    def _costliest_first(self) -> list[Experiment]:
        return sorted(self.sides, key=lambda side: -side.moment.segment.setup.epoch_microseconds)


def common_ground(settings: Settings, varied: Mapping[str, Iterable[Any]]) -> dict[str, Any]:
    """The changes to make before some settings are varied, so that nothing else varies with them.

    If any of the cells has gates, all of them get the gated cells' defaults.
    """
    others = (settings.changed(**{name: to}) for name in ("cell", "network") for to in varied.get(name, ()))
    if gated := next((other for other in others if other.has_gates), None):
        return _held(with_picks(gated), varied) | ({} if settings.network else {"activation": "tanh"})
    return _held(settings, varied.keys() & {"seed"})


def _held(settings: Settings, changing: Iterable[str]) -> dict[str, Any]:
    """The present values of what would otherwise follow a recurrent network's cell or seed."""
    held: dict[str, Any] = {}
    if settings.rows == "sequences" and {"cell", "network", "weights"}.intersection(changing):
        held |= {name: getattr(settings, name) for name in GATED_DEFAULTS}
    if settings.rows == "sequences" and "seed" in changing and settings.data_seed is None:
        held["data_seed"] = settings.seed
    return held


def _rival(now: Snapshot) -> dict[str, Any]:
    """What the other side of a race changes, if nobody says."""
    if now.settings.rows == "sequences":
        return {"cell": "rnn" if now.settings.has_gates or not now.model.cell else "gru"}
    if now.setup.is_lookup:
        return {"network": TWO_LAYERS if now.model.text == ONE_LAYER else ONE_LAYER}
    if now.model.convolutions:
        return {"nnum": 16, "activation": "relu"}
    if networks := image_networks(now.table):
        return {"network": networks[0]}
    if now.settings.cell:
        return {"cell": None, "nnum": now.settings.nnum}
    return {"nnum": 0 if now.settings.nnum else 4}


def _check_rows(ours: Table, theirs: Table) -> None:
    """Refuse sides that learn different rows. Each may scale them in its own way."""
    if ours is theirs:
        return
    if bool(ours.classes) != bool(theirs.classes) and len(ours) == len(theirs):
        raise InputError("one side would learn classes and the other numbers; choose the task for both")
    for one, other in zip(_in_units(ours), _in_units(theirs)):
        rounding = 1e-9 * np.nanmax(np.abs(one), axis=0, initial=0)
        if one.shape != other.shape or not np.isclose(one, other, 0, rounding, equal_nan=True).all():
            raise InputError("both sides of a race learn the same rows")


def _in_units(table: Table) -> tuple[Array, Array]:
    return table.file_inputs, table.file_targets


def _restarted(moment: Moment) -> Moment:
    is_fresh = moment.state.epoch == 0 and len(moment.timeline.segments) == 1
    return moment if is_fresh else Restart().made_to(Snapshot(*moment)).moment
