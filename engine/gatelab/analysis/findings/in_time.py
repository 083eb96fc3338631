"""Causes that only a recurrent network has."""

from dataclasses import replace
from functools import lru_cache

from gatelab.analysis.findings import progress
from gatelab.analysis.findings.advice import advised
from gatelab.analysis.findings.alternatives import Changes, gates, steady_start
from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.flaws import is_gated, is_too_long
from gatelab.analysis.through_time.unrolled import unrolled
from gatelab.data.sequences import PASS_MARK
from gatelab.lab.sequence_settings import GATED_DEFAULTS
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment, Timeline

FAIR_TRY = 25  # half the effort of a default run
# The tasks that a plain cell seldom learns at any length, and the epochs that a gated one takes for them.
EPOCHS_WITH_GATES = {"count": 1000, "adding": 1000, "parity": 5000}
HARD_TASKS = ("parity",)  # no settings are known that learn these at every length


def _log10_left(now: Snapshot) -> float:
    """How much of the gradient gets back to time 0, on the first sequence."""
    return max(unrolled(now, 0).left[0].log10, -1e9)


@lru_cache(maxsize=4)  # the app asks again for every frame
def _log10_left_at_start(first: Segment) -> float:
    return _log10_left(Snapshot(Timeline((first,)), first.start))


def for_the_task(now: Snapshot, finding: Finding) -> Finding:
    """With what the task itself needs, whatever the cause."""
    task = now.settings.task
    if task not in EPOCHS_WITH_GATES or now.settings.sequence:
        return finding
    changes = dict(finding.remedy.changes)
    if not is_gated(now.setup):
        kept = {name: value for name, value in changes.items() if name in ("l1", "l2", "radius")}
        lr = {"lr": GATED_DEFAULTS["lr"]} if "lr" in changes else {}
        changes = gates(now.setup) | lr | kept
    if now.settings.changed(**changes).maxit < EPOCHS_WITH_GATES[task]:
        changes["maxit"] = EPOCHS_WITH_GATES[task]
        changes.pop("seed", None)
    remedy = replace(finding.remedy, changes=changes)
    return replace(finding, remedy=remedy, is_doubtful=task in HARD_TASKS)


def _wants_gates(now: Snapshot) -> bool:
    return is_gated(now.setup) or is_too_long(now.setup)


def _lasting_memory(now: Snapshot) -> Changes:
    if _wants_gates(now):
        return gates(now.setup) | {"radius": None}
    return steady_start(now.setup) | {"optimizer": "adam"}


def exploding(now: Snapshot) -> Finding | None:
    # After an overflow, only the start has numbers to look at.
    log10_left = _log10_left_at_start(now.timeline.segments[0]) if now.divergence else _log10_left(now)
    if not log10_left > 1.5:
        return None
    evidence = {"log10_left": log10_left, "steps": now.model.steps}
    return Finding("exploding", evidence, advised(now, **_lasting_memory(now)))


def vanishing(now: Snapshot) -> Finding | None:
    """Some shrinking is usual, and only slows training. This is too much for it to find the pattern."""
    if now.tested and (now.tested.accuracy or 0) > 0.75:
        return None
    # A run that has had little time may be merely slow, so there it takes stronger evidence.
    too_little = -5 if progress.effort(now) >= FAIR_TRY else -6.5
    log10_left = _log10_left(now)
    at_start = log10_left > too_little
    if at_start:
        log10_left = _log10_left_at_start(now.timeline.segments[0])
    if not log10_left <= too_little:
        return None
    evidence = {"log10_left": log10_left, "steps": now.model.steps, "at_start": at_start}
    return Finding("vanishing", evidence, advised(now, **_lasting_memory(now)))


def memorised(now: Snapshot) -> Finding | None:
    if now.accuracy is None or now.tested is None or now.tested.accuracy is None or now.settings.fresh:
        return None
    # A few sequences can all be right by luck, before anything is learned.
    if now.accuracy < PASS_MARK or now.errors.mean() > 0.25:
        return None
    evidence = {"score": now.accuracy, "test_score": now.tested.accuracy}
    if _wants_gates(now):
        return Finding("memorised", evidence, advised(now, **gates(now.setup)))
    sequences = max(now.settings.defaults.sequences, 4 * now.settings.sequences)
    return Finding("memorised", evidence, advised(now, sequences=min(sequences, 100_000)))
