"""Causes that lie in the state of the units: how they started, and where they have got stuck."""

from functools import lru_cache
from itertools import pairwise
from math import log10

import numpy as np

from gatelab.analysis.findings import fit, progress
from gatelab.analysis.findings.advice import advised
from gatelab.analysis.findings.alternatives import new_start, spare_units, usual_output
from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.flaws import (
    LARGE_START,
    SMALL_START,
    TOO_DEEP,
    can_die,
    has_poor_start,
    start_size,
)
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment

FLAT_SLOPE = 0.01


def identical_units(now: Snapshot) -> Finding | None:
    """Units with the same weights in and out, and the same rates, get the same gradients for ever."""
    if not (twins := _twins(now.timeline.at(now.epoch))):
        return None
    return Finding("identical-units", {"units": twins}, advised(now, **new_start(now.setup)))


@lru_cache(maxsize=2)  # training never parts them, so only the last edit need be looked at
def _twins(segment: Segment) -> list[str]:
    blocks = segment.setup.model.layout.blocks
    for block, following in pairwise(blocks):
        sides = []
        for values in (segment.start.params, segment.rates):
            sides.append(block.of(values))
            sides.append(following.of(values)[:, : len(block.units)].T)
        groups: dict[bytes, list[str]] = {}
        for name, weights in zip(block.units, np.hstack(sides)):
            # Compare all but the last few bits. Adding 0 makes −0 into 0.
            mantissas, exponents = np.frexp(weights)
            key = (mantissas.round(9) + 0.0).tobytes() + exponents.tobytes()
            groups.setdefault(key, []).append(name)
        largest = max(groups.values(), key=len)
        if len(largest) > 1:
            return largest
    return []


def _start_size(now: Snapshot) -> float:
    return start_size(now.layout, progress.start_of(now).params)


def is_drawn_well(now: Snapshot) -> bool:
    """A usual draw of a few weights can come out small by chance."""
    return not now.settings.weights and not has_poor_start(now.setup)


def small_start(now: Snapshot) -> Finding | None:
    """A hidden unit's gradient is multiplied by the weights after it, so near 0 nothing moves."""
    if not now.settings.nnum or not now.epoch or is_drawn_well(now):
        return None
    size = _start_size(now)
    if size > SMALL_START or not fit.is_guessing(now):
        return None
    return Finding("small-start", {"size": size}, advised(now, **new_start(now.setup)))


def large_start(now: Snapshot) -> Finding | None:
    if is_drawn_well(now) or not (now.divergence or now.stop or progress.has_stalled(now)):
        return None
    size = _start_size(now)
    if size < LARGE_START or not (now.epoch or now.divergence):
        return None
    return Finding("large-start", {"size": size}, advised(now, **new_start(now.setup)))


def dead_units(now: Snapshot) -> Finding | None:
    dead: list[str] = []
    for block, layer in zip(now.layout.blocks, now.trace.layers):
        if can_die(layer.f):
            is_off = np.abs(layer.slope).max(axis=1) < 1e-4
            # Wide layers always have a few, and learn well enough without them.
            if len(block.units) <= 8 or is_off.mean() >= 0.5:
                dead += [unit for unit, off in zip(block.units, is_off) if off]
    if not dead or not (now.stop or progress.is_flat(now)):
        return None
    if dead[-1] in now.layout.blocks[-1].units:
        remedy = advised(now, **usual_output(now.setup))
    else:
        start = {} if is_drawn_well(now) else new_start(now.setup)
        remedy = advised(now, **{"activation": "tanh"} | (spare_units(now.setup) or start))
    return Finding("dead-units", {"units": dead}, remedy)


def saturated(now: Snapshot) -> Finding | None:
    """Most of a layer lies on the flat ends of its activation."""
    for block, layer in zip(now.layout.blocks, now.trace.layers):
        is_output = block is now.layout.blocks[-1]
        if not layer.f.saturates or (is_output and now.model.loss.cancels_slope):
            continue
        # An output that is right is meant to saturate, so only the confused rows count.
        rows = fit.confused(now) if is_output else slice(None)
        slopes = layer.slope[:, rows].max(axis=1)
        is_stuck = slopes < FLAT_SLOPE
        if is_stuck.mean() > 0.5 or (is_output and is_stuck.any()):
            evidence = {
                "units": [unit for unit, stuck in zip(block.units, is_stuck) if stuck],
                "slope": float(slopes[is_stuck].max()),
            }
            wider = spare_units(now.setup) if is_drawn_well(now) and not progress.last_change(now) else {}
            return Finding("saturated", evidence, advised(now, **wider or new_start(now.setup)))
    return None


def vanishing(now: Snapshot) -> Finding | None:
    """Each layer multiplies δ by its weights and its slope, and a sigmoid's slope is at most ¼."""
    *hidden, output = now.trace.layers
    if len(hidden) < 2 or not now.epoch or not fit.is_guessing(now):
        return None
    if len(hidden) < TOO_DEEP and progress.effort(now) < progress.FAIR_TRY / 2:
        return None  # a few layers only make for a slow start
    left = float(np.linalg.norm(hidden[0].delta) / np.linalg.norm(output.delta))
    if not 0 < left < 0.02:
        return None
    start = {} if is_drawn_well(now) else new_start(now.setup)
    evidence = {"log10_left": log10(left), "layers": len(hidden)}
    return Finding("vanishing", evidence, advised(now, activation="tanh", **start))


def plateau(now: Snapshot) -> Finding | None:
    """A local minimum: the network could do better, but not from here."""
    if not progress.has_stalled(now) or progress.is_on_the_opening(now):
        return None
    # A row that is barely on the right side is as confused as its twin on the wrong one.
    rows = np.flatnonzero(fit.confused(now))
    worst = rows[np.argsort(-now.errors[rows].round(1), kind="stable")]
    evidence = {"loss": now.loss, "rows": [now.table.label(row) for row in worst[:4]], "count": len(rows)}
    # Small batches, always in one order, can undo each other for ever.
    is_cycling = now.setup.updates > 1 and not now.settings.shuffle
    changes = spare_units(now.setup) | ({"batch": None} if is_cycling else {})
    if fit.is_sample(now.table):
        changes = {} if now.setup.optimizer.adaptive else {"optimizer": "adam"}
    return Finding("plateau", evidence, advised(now, **changes or new_start(now.setup)))
