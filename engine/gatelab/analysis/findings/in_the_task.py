"""Causes that lie between the rows and the network: no amount of training removes them."""

import numpy as np

from gatelab.analysis.findings import fit, flaws, progress
from gatelab.analysis.findings.advice import advised, rounded_down, with_its_lr
from gatelab.analysis.findings.alternatives import (
    bent_network,
    larger_network,
    spare_units,
    usual_output,
    with_slopes,
)
from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.remedy import Remedy
from gatelab.analysis.perceptron import cycle
from gatelab.analysis.proof import boundary
from gatelab.lab.snapshot import Snapshot


def _bent(now: Snapshot) -> Remedy:
    return advised(now, **bent_network(now.setup))


def unscaled(now: Snapshot) -> Finding | None:
    if not (column := flaws.unscaled_column(now.setup)):
        return None
    return Finding("unscaled", dict(zip(("column", "low", "high"), column)), advised(now, scale="standard"))


def out_of_range(now: Snapshot) -> Finding | None:
    if now.trace.output.f.competes:
        return _not_summing_to_one(now)
    return _beyond_span(now)


def _not_summing_to_one(now: Snapshot) -> Finding | None:
    sums = now.table.targets.sum(axis=1)
    misses = np.nan_to_num(np.abs(sums - 1))
    if misses.max() < 0.05:
        return _beyond_span(now)
    evidence = {"activation": now.trace.output.f.name, "total": float(sums[misses.argmax()])}
    return Finding("out-of-range", evidence, advised(now, **usual_output(now.setup)))


def _beyond_span(now: Snapshot) -> Finding | None:
    if not (unreached := flaws.unreached_target(now.setup)):
        return None
    target, limit = unreached
    evidence = {"activation": now.trace.output.f.name, "target": target, "limit": limit}
    return Finding("out-of-range", evidence, advised(now, **usual_output(now.setup)))


def contradictory_rows(now: Snapshot) -> Finding | None:
    if not (now.table.conflict and now.table.classes and now.stop):
        return None
    return Finding("contradictory-rows", {"conflict": now.table.conflict}, Remedy(by_hand="correcting one"))


def only_contradictions_remain(now: Snapshot) -> bool:
    """Rows with the same inputs get the same outputs, and their mean target is the best that can be."""
    _, group = np.unique(now.table.inputs, axis=0, return_inverse=True)
    group = group.ravel()
    sums = [np.bincount(group, np.nan_to_num(column)) for column in now.table.targets.T]
    best = (np.array(sums) / np.bincount(group))[:, group]
    return fit.unexplained(now.table, now.Y) < fit.unexplained(now.table, best) + 0.05


def not_separable(now: Snapshot) -> Finding | None:
    """Proved from the rows alone."""
    if not flaws.is_linear(now.setup) or not (proof := flaws.contradiction(now.setup)):
        return None
    output, found = proof
    table = now.table
    targets = table.targets[:, output]
    evidence = {
        "boundary": boundary(now.setup),
        "low": [table.label(row) for row in found.rows if targets[row] < table.midpoint],
        "high": [table.label(row) for row in found.rows if targets[row] > table.midpoint],
        "answer": fit.constant_answer(now),
    }
    return Finding("not-separable", evidence, _bent(now))


def not_linear(now: Snapshot) -> Finding | None:
    """What `not_separable` is for classes, this is for a quantity. It holds however training has gone."""
    if now.table.classes or not flaws.is_linear(now.setup):
        return None
    r2 = fit.poor_plane(now.table, now.setup.features)
    if r2 is None:
        return None
    return Finding("underfitting", {"loss": now.loss, "units": 0, "r2": r2}, _bent(now))


def one_unit(now: Snapshot) -> Finding | None:
    """A single hidden unit is no better than none."""
    setup = now.setup
    if flaws.is_linear(setup) or not flaws.is_one_unit_wide(setup):
        return None
    if not (flaws.needs_a_bend(setup) and flaws.contradiction(setup)):
        return None
    return Finding("underfitting", {"loss": now.loss, "units": 1, "boundary": boundary(setup)}, _bent(now))


def cycling(now: Snapshot) -> Finding | None:
    updates = len(cycle(now)) - 1
    if updates <= 0 or not now.settings.lr or not now.rates.any():
        return None
    remedy = _bent(now) if not_separable(now) else advised(now, thaw=True)
    return Finding("cycling", {"updates": updates}, remedy)


def no_gradient(now: Snapshot) -> Finding | None:
    if not (changes := with_slopes(now.setup)):
        return None
    slopeless = next(f for f in now.model.activations if f.steepest == 0)
    return Finding("no-gradient", {"activation": slopeless.name}, advised(now, **changes))


def underfitting(now: Snapshot) -> Finding | None:
    """It is at a minimum, or creeping towards one, and the network is too small for a better one."""
    if flaws.is_linear(now.setup):
        # A linear model's loss has one minimum, so flat is the end.
        if progress.steepness(now) > 1e-4 and not progress.has_stalled(now):
            return None
        if len(now.table.class_names) == 2 or (now.table.classes and not now.table.class_names):
            return None  # the proof has found a line, so it is only slow
        return Finding("underfitting", {"loss": now.loss, "units": 0}, _bent(now))

    sizes = now.settings.nnum
    inputs = len(now.table.input_names)
    if min(sizes) > 1 and now.table.is_logic and progress.is_on_the_opening(now):
        return None
    if now.table.is_logic and not fit.is_sample(now.table):
        # Parity is the hardest gate to separate, and it takes a unit for each input.
        if min(sizes) + now.settings.skip >= inputs or not progress.has_stalled(now):
            return None
        remedy = advised(now, **spare_units(now.setup))
    else:
        # A network of a fair size that has learned much is more likely stuck than too small.
        is_far_off = fit.unexplained(now.table, now.Y) > 0.5
        is_small = min(sizes) <= 4 or (is_far_off and (len(sizes) == 1 or min(sizes) < 16))
        if not is_small or not progress.has_stalled(now, fall=0.2):
            return None
        remedy = advised(now, **larger_network(now.setup))
    return Finding("underfitting", {"loss": now.loss, "units": min(sizes)}, remedy)


def overfitting(now: Snapshot) -> Finding | None:
    scores = fit.overfitted_scores(now)
    if not scores:
        return None
    measure = "r2" if now.accuracy is None else "accuracy"
    evidence = {"score": scores[0], "test_score": scores[1], "measure": measure}
    if not fit.is_sample(now.table):
        return Finding("overfitting", evidence, Remedy(by_hand="training on more of the rows"))
    if now.settings.dataset and not now.settings.noise:
        # With no noise to ignore, a penalty has nothing to smooth away.
        return Finding("overfitting", evidence, Remedy({"size": min(4 * now.settings.size, 250_000)}))
    # A deeper network needs a stronger penalty, and a quantity's loss is the smaller one.
    l2 = 0.03 if len(now.settings.nnum) > 1 else 0.01
    if not now.table.classes:
        l2 /= 3
    return Finding("overfitting", evidence, with_its_lr(now, l2=rounded_down(max(l2, 3.4 * now.settings.l2))))
