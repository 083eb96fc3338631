"""The run as it would have gone without its last edit. The undo steps hold all that is needed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gatelab.experiments.experiment import Experiment
from gatelab.experiments.race import Race
from gatelab.lab.settings import ABOUT
from gatelab.lab.settings.about import Effect
from gatelab.lab.timeline import Moment, Segment, Timeline
from gatelab.text.errors import InputError

_ONLY_WHEN_TO_STOP = {"maxit", "conv"}


class Fork(NamedTuple):
    """Two moments at the epoch of an edit."""

    without: Moment
    edited: Moment


def last_fork(lab: Experiment | Race) -> Fork | None:
    """The moments without and with the last edit, unless it changed the task. One epoch's edits are one."""
    timeline = lab.snapshot.timeline
    earlier = [moment if isinstance(moment, Moment) else moment[lab.active] for _, moment in lab.done]
    for count in range(len(timeline.segments), 0, -1):
        edit = timeline.segments[count - 1]
        without = _before(Timeline(timeline.segments[:count]), earlier)
        if without is None:
            return None
        if _makes_a_difference(without, edit):
            return Fork(without, Moment(timeline, edit.start))
    return None


def what_if(lab: Experiment | Race) -> Race:
    """Side A is the run without its last edit, and side B the run with it. Both are at the edit's epoch."""
    fork = last_fork(lab)
    if fork is None:
        raise InputError("there is no edit to do without; first change a weight, a rate or η")
    race = Race(Experiment.at(fork.without), Experiment.at(fork.edited))
    race.active = 1
    return race


def _before(timeline: Timeline, earlier: Sequence[Moment]) -> Moment | None:
    """The moment before the first of the changes that led to a timeline's last segment."""
    edit = timeline.segments[-1]
    found = None
    for moment in reversed(earlier):
        if found is None and edit in moment.timeline.segments:
            continue  # a later change
        leads_here = moment.state.epoch == edit.start.epoch and moment.timeline.branch(edit) == timeline
        if not leads_here or any(ABOUT[name].effect != Effect.LIVE for name in _changed(moment, edit)):
            break
        if not _has_the_same_rows(moment, edit):
            break
        found = moment
    return found


def _changed(moment: Moment, edit: Segment) -> set[str]:
    before = moment.segment.setup.settings
    after = edit.setup.settings
    if before is after:
        return set()
    return {name for name in ABOUT if getattr(before, name) != getattr(after, name)}


def _has_the_same_rows(moment: Moment, edit: Segment) -> bool:
    before = moment.segment.setup.table
    after = edit.setup.table
    return before is after or np.array_equal(before.targets, after.targets, equal_nan=True)


def _makes_a_difference(moment: Moment, edit: Segment) -> bool:
    return bool(
        _changed(moment, edit) - _ONLY_WHEN_TO_STOP
        or not np.array_equal(moment.state.params, edit.start.params)
        or not np.array_equal(moment.segment.rates, edit.rates)
    )
