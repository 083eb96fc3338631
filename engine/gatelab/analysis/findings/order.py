"""Which causes count, and which comes first."""

from collections.abc import Callable
from dataclasses import replace

from gatelab.analysis.findings import fit, in_the_steps, in_the_task, in_the_units, in_time, progress
from gatelab.analysis.findings.finding import Finding
from gatelab.lab.snapshot import Snapshot

Check = Callable[[Snapshot], Finding | None]

_TOO_STRAIGHT = (in_the_task.not_separable, in_the_task.not_linear, in_the_task.one_unit)


def in_order(now: Snapshot, counts_slowness: bool) -> list[Finding]:
    found = _CAUSES[now.settings.family](now)
    if counts_slowness and not found:
        found = _all(now, _only_slow)
    return [in_time.for_the_task(now, finding) for finding in found]


def _all(now: Snapshot, *checks: Check) -> list[Finding]:
    return [finding for check in checks if (finding := check(now))]


def _first(now: Snapshot, *checks: Check) -> list[Finding]:
    """For causes of which the earlier would also show as the later."""
    for check in checks:
        if finding := check(now):
            return [finding]
    return []


def _has(found: list[Finding], code: str) -> bool:
    return any(finding.code == code for finding in found)


def _only_slow(now: Snapshot) -> Finding | None:
    if now.solved or (fit.is_learned(now) and not now.setup.is_judged_unseen):
        return None
    if fit.is_mended(now) and not progress.is_gaining(now):
        return None
    return in_the_steps.still_learning(now)


def _of_divergence(now: Snapshot, *deeper_causes: Check) -> list[Finding]:
    deeper = _first(now, *deeper_causes)
    diverged = in_the_steps.diverged(now, deeper[0].remedy if deeper else None)
    return [diverged, *deeper] if _has(deeper, "large-start") else [*deeper, diverged]


def _of_layered(now: Snapshot) -> list[Finding]:
    if now.divergence:
        diverged = _of_divergence(now, in_the_task.unscaled, in_the_units.large_start)
        return [*diverged, *_all(now, in_the_task.no_gradient)]
    if overfitting := _all(now, in_the_task.overfitting):
        return overfitting
    if fit.is_learned(now):
        return [] if now.table.classes else _all(now, in_the_task.out_of_range)
    if fit.is_within_noise(now):
        return _first(now, in_the_task.out_of_range, in_the_task.unscaled, _wild_steps)

    # Inputs that are too large make every step overshoot, so they come before η.
    steps = _first(now, in_the_task.unscaled, in_the_steps.oscillating)
    held_back = _all(now, in_the_steps.frozen, in_the_steps.penalty)
    if _has(held_back, "penalty") and _has(steps, "oscillating") and not in_the_steps.is_far_too_high(now):
        steps = []  # an L1 penalty makes the weights chatter about 0 at any η
    contradiction = _all(now, in_the_task.contradictory_rows)
    if contradiction and in_the_task.only_contradictions_remain(now):
        return [*_all(now, _wild_steps), *contradiction]

    limits = _all(now, in_the_task.out_of_range, in_the_task.no_gradient)
    limits = limits or _all(now, *_TOO_STRAIGHT, in_the_task.cycling)
    if limits:
        # A limit of the network cannot explain a loss that is worse than guessing's.
        is_worse = fit.unexplained(now.table, now.Y) > 1.1 and not _all(now, in_the_task.out_of_range)
        ordered = [*steps, *limits] if is_worse else [*limits, *steps]
        return [*ordered, *held_back, *contradiction]
    if now.setup.rosenblatt:
        return [*held_back, *contradiction]

    found = _with_the_units(now, steps, held_back)
    found = found or _first(now, in_the_task.underfitting, in_the_units.plateau)
    if contradiction and not found:
        found = _all(now, in_the_steps.still_learning)
    return [*found, *contradiction]


def _with_the_units(now: Snapshot, steps: list[Finding], held_back: list[Finding]) -> list[Finding]:
    """The causes in the updates and those in the units, with each cause before what follows from it."""
    start = _first(now, in_the_units.identical_units, in_the_units.small_start)
    stuck = _first(now, in_the_units.dead_units, in_the_units.saturated)
    if _has(steps, "unscaled") or (steps and _has(stuck, "saturated")):
        # The steps drove the units there, so the same remedy serves.
        stuck = [replace(finding, remedy=steps[0].remedy) for finding in stuck]
    large = _all(now, in_the_units.large_start)
    # Units that were driven or started into saturation starve the layers before them, however few.
    is_starved = steps or held_back or (stuck and not in_the_units.is_drawn_well(now))
    vanishing = [] if is_starved or _has(stuck, "dead-units") else _all(now, in_the_units.vanishing)
    return [*start, *steps, *held_back, *vanishing, *stuck, *large]


def _wild_steps(now: Snapshot) -> Finding | None:
    """Once the rows are as well learned as they can be, small swings do no harm."""
    _, low, high = progress.since_change(now, most=20)
    is_wild = high.max() > 1.5 * low.min() or now.loss > now.curve.low[0]
    return in_the_steps.oscillating(now) if is_wild else None


def _of_recurrent(now: Snapshot) -> list[Finding]:
    if now.divergence:
        return _of_divergence(now, in_time.exploding)
    if fit.is_mended(now):
        return []
    held_back = _all(now, in_the_steps.frozen, in_the_steps.penalty)
    if held_back:
        steps = _all(now, in_the_steps.oscillating) if in_the_steps.is_far_too_high(now) else []
        return [*steps, *held_back]
    found = _first(now, in_time.memorised, in_the_steps.oscillating, in_time.exploding, in_time.vanishing)
    if _has(found, "oscillating") and not in_the_steps.is_far_too_high(now):
        # With no gradient from the start of the sequence it fits noise, and a lower η would not mend that.
        return _all(now, in_time.vanishing) or found
    return found


_CAUSES = {"layered": _of_layered, "recurrent": _of_recurrent}
