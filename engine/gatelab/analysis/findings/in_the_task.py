"""Causes that lie between the rows and the network: no amount of training removes them."""

import numpy as np

from gatelab.analysis.findings import fit, progress
from gatelab.analysis.findings.advice import (
    advised,
    ample_network,
    larger_network,
    rounded_down,
    spare_units,
    usual_output,
)
from gatelab.analysis.findings.finding import Finding
from gatelab.analysis.findings.remedy import Remedy
from gatelab.analysis.perceptron import cycle
from gatelab.analysis.proof import boundary
from gatelab.analysis.separability import Contradiction, separate
from gatelab.data.sheet import Sheet
from gatelab.lab.snapshot import Snapshot


def is_linear(now: Snapshot) -> bool:
    """Linear hidden layers add up to one layer."""
    return all(layer.f.is_linear for layer in now.trace.layers[:-1])


def _bent(now: Snapshot) -> Remedy:
    """A network that can bend, in place of a linear one."""
    if now.settings.nnum and not fit.is_sample(now.table):
        return advised(now, **spare_units(now) | {"activation": "tanh"})
    output = {"output_activation": usual_output(now)} if now.setup.rosenblatt else {}
    network = ample_network(now)
    network["nnum"] = max(network["nnum"], now.settings.nnum)
    return advised(now, **network, **output)


def unscaled(now: Snapshot) -> Finding | None:
    table = now.table
    if not isinstance(now.settings.data, Sheet) or table.encoding.is_scaled:
        return None
    columns = list(zip(table.input_names, table.inputs.T))
    if not table.classes and not now.trace.output.f.saturates:
        columns += zip(table.target_names, table.targets.T)
    ranges = [(name, float(np.nanmin(values)), float(np.nanmax(values))) for name, values in columns]
    name, low, high = max(ranges, key=lambda column: max(-column[1], column[2]))
    if max(-low, high) <= 20:
        # Nothing is too large, but the inputs may all be too close together.
        name, low, high = max(ranges[: len(table.input_names)], key=lambda column: column[2] - column[1])
        if not 0 < high - low < 0.05:
            return None
    return Finding("unscaled", {"column": name, "low": low, "high": high}, advised(now, scale="standard"))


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
    return Finding("out-of-range", evidence, advised(now, output_activation=usual_output(now)))


def _beyond_span(now: Snapshot) -> Finding | None:
    f = now.trace.output.f
    target = now.table.span[0]
    limit = f.span[0]
    if now.table.span[1] - f.span[1] > limit - target:
        target = now.table.span[1]
        limit = f.span[1]
    is_reached = f.span[0] <= target <= f.span[1]
    if is_reached or abs(target - limit) < 0.05 * fit.spread(now.table):
        return None
    evidence = {"activation": f.name, "target": target, "limit": float(limit)}
    return Finding("out-of-range", evidence, advised(now, output_activation=usual_output(now)))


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
    table = now.table
    # Where the largest of several outputs wins, no class needs a line of its own.
    if not is_linear(now) or len(table.class_names) > 2:
        return None
    for output, targets in enumerate(table.targets.T):
        found = separate(table, now.setup.features, output)
        if isinstance(found, Contradiction):
            evidence = {
                "boundary": boundary(now.setup),
                "low": [table.label(row) for row in found.rows if targets[row] < table.midpoint],
                "high": [table.label(row) for row in found.rows if targets[row] > table.midpoint],
                "answer": fit.constant_answer(now),
            }
            return Finding("not-separable", evidence, _bent(now))
    return None


def not_linear(now: Snapshot) -> Finding | None:
    """What `not_separable` is for classes, this is for a quantity. It holds however training has gone."""
    r2 = fit.poor_plane(now.table, now.setup.features) if is_linear(now) else None
    if r2 is None:
        return None
    return Finding("underfitting", {"loss": now.loss, "units": 0, "r2": r2}, _bent(now))


def cycling(now: Snapshot) -> Finding | None:
    updates = len(cycle(now)) - 1
    if updates <= 0 or not now.settings.lr:
        return None
    remedy = _bent(now) if not_separable(now) else advised(now, thaw=True)
    return Finding("cycling", {"updates": updates}, remedy)


def no_gradient(now: Snapshot) -> Finding | None:
    *hidden, output = (layer.f for layer in now.trace.layers)
    slopeless = [f for f in (*hidden, output) if f.steepest == 0]
    if now.setup.rosenblatt or not slopeless:
        return None
    changes: dict[str, object] = {}
    if any(f.steepest == 0 for f in hidden):
        changes = {"activation": "sigmoid", **spare_units(now)}
    if output.steepest == 0:
        changes["output_activation"] = usual_output(now)
    return Finding("no-gradient", {"activation": slopeless[0].name}, advised(now, **changes))


def underfitting(now: Snapshot) -> Finding | None:
    """It is at a minimum, or creeping towards one, and the network is too small for a better one."""
    if is_linear(now):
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
        remedy = advised(now, **spare_units(now))
    else:
        # A network of a fair size that has learned much is more likely stuck than too small.
        is_far_off = fit.unexplained(now.table, now.Y) > 0.5
        is_small = min(sizes) <= 4 or (is_far_off and (len(sizes) == 1 or min(sizes) < 16))
        if not is_small or not progress.has_stalled(now, fall=0.2):
            return None
        remedy = advised(now, **larger_network(now))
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
    return Finding("overfitting", evidence, advised(now, l2=rounded_down(max(l2, 3.4 * now.settings.l2))))
