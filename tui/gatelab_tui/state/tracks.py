"""Gathering the curves of a run: the loss, its ghost, the selected weight and the watches."""

from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np

from gatelab import Experiment, Race, Snapshot
from gatelab.analysis.pictures.answers import has_given_up
from gatelab.experiments.debugging.watches import Watch, sampled
from gatelab.experiments.marks import Mark, marks
from gatelab.experiments.session import Session
from gatelab.experiments.what_if import last_fork
from gatelab.lab.timeline import Timeline
from gatelab.lab.timeline.loss_curve import Curve, joined
from gatelab.text.numerals import Notation, numeral
from gatelab_tui import labels
from gatelab_tui.state import debugging

Role = Literal["main", "second", "ghost", "weight", "watch"]
_TEST_LOSS = Watch("test_loss")


class Plotted(NamedTuple):
    name: str
    reading: str  # its value now
    curve: Curve
    role: Role


Track = list[Plotted]  # the curves that share a scale


class Tracks(NamedTuple):
    loss: Track
    others: list[Track]  # the most wanted first
    marks: list[Mark]
    breakpoints: list[str]
    epoch: int
    end: int  # the last epoch on show
    is_complete: bool  # or did the time run out?

    @property
    def is_race(self) -> bool:
        return self.loss[0].role == "second"

    def is_loss(self, plotted: Plotted) -> bool:
        """Is it one of the losses? It is told by its curve, since it may have been renamed."""
        return any(plotted.curve is loss.curve for loss in self.loss)


class Gatherer:
    """Collects the curves within a time limit. What it works out is kept, so the next call gets further."""

    def __init__(self) -> None:
        self._ghost: Experiment | None = None
        self._ghost_of: Timeline | None = None
        self._edited_at = 0
        self._deadline = 0.0
        self._digits = 4
        self._is_complete = True

    def tracks(
        self, session: Session, lab: Experiment | Race, parameter: int, digits: int, seconds: float
    ) -> Tracks:
        pinned = debugging.watches(session, lab)
        breakpoints = debugging.breakpoints(session, lab)
        self._deadline = perf_counter() + seconds
        self._digits = digits
        self._is_complete = True
        now = lab.snapshot
        if isinstance(lab, Race):
            a, b = lab.snapshots
            loss = [self._loss("A", a, "second"), self._loss("B", b, "main")]
        else:
            loss = [self._loss("", now, "main"), *self._unedited(lab)]
            if now.tested:
                test = self._watched(_TEST_LOSS, now, "second")
                loss.append(test._replace(name="", reading=labels.unseen(now)))
        selected = Watch.of_parameter(now, parameter)
        others = [self._pinned(watch, lab) for watch in reversed(pinned)]
        if selected.text not in [watch.text for watch in pinned]:
            side = f"{'AB'[lab.active]} " if isinstance(lab, Race) else ""
            others.append([self._watched(selected, now, "weight", side)])
        found = marks(lab, breakpoints, self._deadline, patient=False)
        end = max(max(side.timeline.end, side.epoch) for side in lab.snapshots)
        # Stepping back shows just what was there before, unless there is something to see ahead.
        is_marked = any(mark.kind != "solved" or mark.epoch >= lab.epoch for mark in found.marks)
        if end > lab.epoch and not (is_marked or pinned):
            end = lab.epoch
            loss = _up_to(loss, end)
            others = [_up_to(track, end) for track in others]
        texts = [condition.text for condition in breakpoints]
        is_complete = self._is_complete and found.is_complete
        return Tracks(loss, others, found.marks, texts, lab.epoch, end, is_complete)

    def _loss(self, name: str, now: Snapshot, role: Role) -> Plotted:
        """A side's loss: the past, the present, and any future that was trained before going back."""
        known = now.timeline.losses()
        segment = now.timeline.at(now.epoch)
        loss = np.array([now.loss])
        parts = [
            known.where(known.epochs < segment.start.epoch),
            segment.history.before(now.epoch),
            Curve(np.array([now.epoch]), loss, loss),
            known.where(known.epochs > now.epoch),
        ]
        return Plotted(name, numeral(now.loss, self._digits), joined(parts), role)

    def _unedited(self, lab: Experiment) -> list[Plotted]:
        """The loss of the run without the last edit, which is trained to keep up with the real one."""
        timeline = lab.moment.timeline
        if timeline is not self._ghost_of:
            fork = last_fork(lab)
            self._ghost_of = timeline
            self._ghost = Experiment.at(fork.without) if fork else None
            self._edited_at = self._ghost.epoch if self._ghost else 0
        if self._ghost is None or max(timeline.end, lab.epoch) <= self._edited_at:
            return []
        ghost = self._ghost.seek(lab.epoch, max(self._deadline - perf_counter(), 1e-4))
        is_level = ghost.epoch == lab.epoch
        self._is_complete &= is_level or bool(ghost.divergence)
        known = ghost.timeline.losses()
        curve = known.where((known.epochs >= self._edited_at) & (known.epochs <= timeline.end))
        reading = numeral(ghost.loss, self._digits) if is_level else "diverged" if ghost.divergence else "…"
        return [Plotted("unedited", reading, curve, "ghost")]

    def _pinned(self, watch: Watch, lab: Experiment | Race) -> Track:
        if isinstance(lab, Race) and watch.side is None:
            a, b = lab.snapshots
            both = [self._watched(watch, a, "second", "A "), self._watched(watch, b, "main", "B ")]
            return [plotted for plotted in both if not np.isnan(plotted.curve.high).all()] or both
        return [self._watched(watch, lab.snapshots[watch.side_in(lab)], "watch")]

    def _watched(self, watch: Watch, now: Snapshot, role: Role, side: str = "") -> Plotted:
        epochs, values, is_complete = sampled(watch, now, self._deadline)
        self._is_complete &= is_complete
        value = values[epochs.searchsorted(now.epoch)]
        reading = numeral(value, self._digits)
        if role == "weight" and abs(value) < 1e-3 and has_given_up(now):  # as the weights' grid has it
            reading = Notation.of([value], self._digits, scale=0.1)(value).strip()
        return Plotted(side + watch.text, reading, Curve(epochs, values, values), role)


def _up_to(track: Track, end: int) -> Track:
    return [plotted._replace(curve=plotted.curve.where(plotted.curve.epochs <= end)) for plotted in track]
