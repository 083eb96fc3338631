"""Watches: one number's value at each epoch of a run. A watch can be added after the run."""

from collections.abc import Sequence
from math import inf
from time import perf_counter
from typing import NamedTuple, Protocol

import numpy as np

from gatelab.experiments.debugging.conditions import Sided, at_once, split_at_sign, split_opening, tidied
from gatelab.experiments.debugging.conditions.facts import Now, Source, number_named, parameter_at
from gatelab.experiments.debugging.epochs import Epochs
from gatelab.graph.arrays import Array, Indices
from gatelab.lab.setup import Setup
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment, Timeline, sample_gap, sampled_epochs
from gatelab.text.errors import InputError, quoted

_MOST_CURVES = 64  # that a segment remembers
_MOST_VALUES = 8192  # in each of those curves
_LATEST_EDITS = 32  # which are always drawn
_MICROSECONDS_A_CURVE = 100_000  # about how long a costly value's points may take in all
_MICROSECONDS_A_SNAPSHOT = 300


class Followed(Protocol):
    """A watch, or a condition, which is 1 where it holds and 0 elsewhere."""

    text: str

    def source_in(self, setup: Setup) -> Source: ...

    def numbers(self, now: Now) -> Array: ...


class Watch:
    """Any number that a condition can compare, such as `h1.x2`, `accuracy` or `δ(h1)[01]`."""

    def __init__(self, text: str) -> None:
        self.text = tidied(text)
        self.side, is_negated, name = split_opening(self.text)
        if not name or is_negated or split_at_sign(name)[1]:
            raise InputError(f"a watch is one name, such as h1.x2 or accuracy, not {quoted(self.text)}")
        self._fact = number_named(name)
        if self._fact.source is Source.PAST:
            raise InputError(f"{name} can be a breakpoint, but not a watch")

    @classmethod
    def of_parameter(cls, now: Snapshot, index: int) -> "Watch":
        """A watch on a parameter, by its index, since a name from a data file may not parse."""
        watch = cls("loss")
        watch.text = now.table.by_class(now.layout.name(index))
        watch._fact = parameter_at(index)
        return watch

    def check_for_a_run(self, lab: Sided) -> None:
        if self.side is not None and len(lab.snapshots) == 1:
            raise InputError(f"in {quoted(self.text)}, sides A and B exist only on Compare")
        self._fact.check(lab.snapshots[self.side_in(lab)])

    def side_in(self, lab: Sided) -> int:
        return lab.active if self.side is None else self.side

    def source_in(self, setup: Setup) -> Source:
        return self._fact.source_in(setup)

    def numbers(self, now: Now) -> Array:
        """The watch's value in a snapshot, or at each of several epochs. NaN where it has none."""
        if isinstance(now, Snapshot):
            return self._fact.numbers(now)
        source = self.source_in(now.setup)
        size = at_once(source, now.setup)
        parts = [now]
        if source > Source.LOG and len(now) > size:
            places = np.arange(len(now))
            parts = [now.take(places[first : first + size]) for first in range(0, len(now), size)]
        return np.concatenate([np.broadcast_to(self._fact.numbers(part), len(part)) for part in parts])


class Recorder:
    """Notes a watch at every epoch that a run takes."""

    def __init__(self, watch: Watch, lab: Sided) -> None:
        self._watch = watch
        self._side = watch.side_in(lab)
        self.values = [watch.numbers(lab.snapshots[self._side])[None]]

    def epochs_to_take(self, sides: Sequence[Now], epoch: int, count: int) -> int:
        side = sides[self._side]
        has_diverged = isinstance(side, Snapshot)
        self.values.append(np.full(count, np.nan) if has_diverged else self._watch.numbers(side))
        return count


class Sampled(NamedTuple):
    epochs: Indices
    values: Array
    is_complete: bool  # or did the time run out?


def sampled(followed: Followed, now: Snapshot, deadline: float = inf) -> Sampled:
    """A watch's values now and at a few hundred epochs of the run, from stored parameters alone."""
    timeline = now.timeline
    values: dict[int, float] = {}
    is_complete = True
    gaps: dict[Setup, int] = {}
    for segment, end in _spans_to_draw(timeline):
        known = _known(segment, followed)
        setup = segment.setup
        if setup not in gaps:
            gaps[setup] = _gap(followed.source_in(setup), setup, timeline.end)
        points = _points(segment, end, gaps[setup])
        if missing := {epoch: params for epoch, params in points.items() if epoch not in known}:
            is_complete &= _work_out(followed, timeline, segment, missing, deadline)
        values |= {epoch: known[epoch] for epoch in points if epoch in known}
    known = _known(timeline.at(now.epoch), followed)
    if now.epoch not in known:
        known[now.epoch] = float(followed.numbers(now))
    values[now.epoch] = known[now.epoch]
    epochs = sorted(values)
    return Sampled(np.array(epochs), np.array([values[epoch] for epoch in epochs]), is_complete)


def _spans_to_draw(timeline: Timeline) -> list[tuple[Segment, int]]:
    """The segments to draw, each with its end. Of very many, some of the earlier are left out."""
    segments = timeline.segments
    if len(segments) <= 2 * _LATEST_EDITS:
        return timeline.spans(timeline.end + 1)
    starts = np.array([*(segment.start.epoch for segment in segments), timeline.end + 1])
    spaced = starts.searchsorted(np.arange(0, timeline.end, sample_gap(timeline.end)), "right") - 1
    drawn = {*spaced.tolist(), *range(len(segments) - _LATEST_EDITS, len(segments))}
    return [(segments[place], int(starts[place + 1])) for place in sorted(drawn)]


def _known(segment: Segment, followed: Followed) -> dict[int, float]:
    """The values that have been worked out before. Now and then they are forgotten, to bound the memory."""
    if len(segment.watched) > _MOST_CURVES or len(segment.watched.get(followed.text, ())) > _MOST_VALUES:
        segment.watched.clear()
    return segment.watched.setdefault(followed.text, {})


def _gap(source: Source, setup: Setup, end: int) -> int:
    """The epochs between a curve's points. A value that is costly to compute gets fewer points."""
    if source <= Source.LOG and setup.stride > 1:
        return sample_gap(end)
    each = setup.epoch_microseconds + _MICROSECONDS_A_SNAPSHOT * (source >= Source.SNAPSHOT)
    points = max(4, int(_MICROSECONDS_A_CURVE / each / 2))
    return max(sample_gap(end), 1 << (end // points).bit_length() >> 1)


def _points(segment: Segment, end: int, gap: int) -> dict[int, Array]:
    """Parameters by epoch. Where there is no sample, as in a run that was opened, a checkpoint stands in."""
    points = {segment.start.epoch: segment.start.params}
    for epoch in sampled_epochs(segment.start.epoch, end, gap):
        if epoch in segment.samples:
            points[epoch] = segment.samples[epoch]
        else:
            checkpoint = segment.checkpoint_before(epoch)
            points[checkpoint.epoch] = checkpoint.params
    if segment.furthest.epoch < end:
        points[segment.furthest.epoch] = segment.furthest.params
    return points


def _work_out(
    followed: Followed, timeline: Timeline, segment: Segment, points: dict[int, Array], deadline: float
) -> bool:
    """Compute the values at `points`, and keep them in the segment. False if the time runs out."""
    epochs = list(points)
    size = at_once(followed.source_in(segment.setup), segment.setup)
    for first in range(0, len(epochs), size):
        if perf_counter() >= deadline:
            return False
        some = epochs[first : first + size]
        rows = [points[epoch] for epoch in some]
        params = np.array(rows).T if len(rows) > 1 else rows[0][:, None]  # a large network's are not copied
        numbers = followed.numbers(Epochs(timeline, segment, np.array(some), params))
        segment.watched[followed.text].update(zip(some, numbers.tolist()))
    return True
