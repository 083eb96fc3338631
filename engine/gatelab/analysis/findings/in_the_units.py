"""Findings in the units: how they started, where they have got stuck, and how much gradient reaches them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import log10

import numpy as np

from gatelab.analysis.findings import signs
from gatelab.analysis.findings.signs import Seen
from gatelab.analysis.heads import ITS_VALUE, OTHER_VALUES, habits, heads
from gatelab.analysis.through_time.unrolled import unrolled
from gatelab.analysis.through_time.wide import power_text
from gatelab.graph.arrays import Array
from gatelab.graph.nodes import ordered
from gatelab.lab.snapshot import Snapshot
from gatelab.lab.timeline import Segment, Timeline
from gatelab.nn import starts
from gatelab.nn.activations import ACTIVATIONS, Activation
from gatelab.nn.builder import Value
from gatelab.nn.cells import CELLS
from gatelab.nn.language import spelled
from gatelab.text.numerals import short
from gatelab.text.wording import counted, listed, percent


def _named(units: Iterable[str], marks: Iterable[bool]) -> list[str]:
    return [unit for unit, is_marked in zip(units, marks) if is_marked]


def _activations(now: Snapshot) -> Iterator[tuple[Activation, Value]]:
    """Each activation outside a cell, on a layer or after a sum, with its outputs."""
    graph = now.trace.graph
    by_name = {spelled(f): f for f in ACTIVATIONS.values()}
    on_layers = {layer.Y: layer.f for layer in graph.layers}
    for part in graph.parts if not signs.is_one_cell(now) else ():
        for Y in part.values if part.function not in CELLS else ():
            if (f := on_layers.get(Y) or by_name.get(part.function)) and Y.torch:
                yield f, graph.values[Y]


def _by_unit(activity: Array) -> Array:
    """The activity as [unit][case], where a case is one row at one place."""
    return np.moveaxis(activity, -2, 0).reshape(activity.shape[-2], -1)


def _are(units: list[str]) -> str:
    return f"{listed(units)} {'is' if len(units) == 1 else 'are'}"


def identical(now: Snapshot) -> Seen:
    """Units with the same weights, Z, δ and rates get the same updates."""
    for block, layer in signs.layers(now)[:-1]:
        W = block.of(now.params)
        sums = np.sort(W.sum(axis=1))
        ties = sums[1:][np.isclose(sums[1:], sums[:-1], rtol=1e-9, atol=0)]
        if not len(ties):
            continue
        state = np.hstack([W, _by_unit(layer.Z), _by_unit(layer.delta), block.of(now.rates)])
        first = np.argmax(W.sum(axis=1) == ties[0])
        units = _named(block.units, np.isclose(state, state[first], rtol=1e-9, atol=0).all(axis=1))
        if len(units) > 1:
            return f"{listed(units)} have equal weights and act as one unit", {"units": units}
    return None


def _start_size(now: Snapshot) -> float:
    """The starting weights' size as a multiple of a glorot start's, in a typical layer."""
    sizes = []
    for block, _ in signs.layers(now):
        if block.restart:
            continue  # it has a start of its own, as a norm has
        W = block.of(now.timeline.start.params)[:, : len(block.sources)]
        # A uniform draw from ±L has a mean size of L/2.
        usual = starts.LIMITS["glorot"](len(block.sources), len(block.units)) / 2
        sizes.append(np.abs(W).mean() / usual)
    return float(np.exp(np.log(sizes).mean())) if sizes else 1.0


def small_start(now: Snapshot) -> Seen:
    size = _start_size(now)
    if not now.epoch or not size < 0.3:
        return None
    start = f"{short(size, 2)} of the usual size" if size else "0"
    return f"The weights started at {start}, and δ is multiplied by them on its way back", {"size": size}


def large_start(now: Snapshot) -> Seen:
    size = _start_size(now)
    if not (now.epoch or now.divergence) or not size > 4:
        return None
    return f"The weights started at {short(size, 2)} times the usual size", {"size": size}


def dead(now: Snapshot) -> Seen:
    """Units such as ReLU that are off on every row. A few are usual, so it takes a layer with few left on."""
    # With a tiny η the run would be as slow with every unit alive.
    is_crawling = now.settings.lr < now.setup.optimizer.usual_lr / 30 and not signs.has_levelled_off(now)
    units: list[str] = []
    for f, Y in _activations(now):
        if np.isfinite(f.span[0]) and not f.saturates:
            is_off = np.abs(_by_unit(now.trace.slope(Y.node))).max(axis=1) < 1e-4
            enough = 1 if is_crawling else max(4, len(is_off) / 4)
            if (~is_off).sum() < enough:
                units += _named(Y.units, is_off)
    if not units:
        return None
    them = "it" if len(units) == 1 else "them"
    rows = f"all {len(now.setup.traced_rows)} rows that were tried" if now.setup.is_large else "every row"
    return f"{_are(units)} off on {rows}, so no gradient passes through {them}", {"units": units}


def saturated(now: Snapshot) -> Seen:
    """Most of a layer lies on the flat ends of its activation."""
    for f, Y in _activations(now):
        is_output = Y.node is now.trace.graph.output.Y
        if not (f.saturates and f.steepest) or (is_output and now.model.loss.cancels_slope):
            continue
        # An output that is right is meant to saturate, so only the confused rows count.
        rows = signs.confused(now)[now.setup.traced_rows] if is_output else slice(None)
        slopes = now.trace.slope(Y.node)[..., rows]
        if not slopes.size:  # none of them is among the rows that were traced
            continue
        steepest = _by_unit(slopes).max(axis=1)
        is_flat = steepest < 0.01
        if is_flat.mean() > 0.5 or (is_output and is_flat.any()):
            units = _named(Y.units, is_flat)
            slope = float(steepest[is_flat].max())
            sentence = f"{_are(units)} saturated (slope at most {short(slope, 2)}), so little gradient passes"
            return sentence, {"units": units, "slope": slope}
    return None


def vanishing(now: Snapshot) -> Seen:
    """Each layer multiplies δ by its weights and its slope, and a sigmoid's slope is at most ¼."""
    layers = [layer for block, layer in signs.layers(now) if not block.restart]
    if len(layers) < 3:
        return None
    left = float(np.linalg.norm(layers[0].delta) / np.linalg.norm(layers[-1].delta))
    # A run can get over a slow start, so while it goes on it takes stronger evidence.
    if not 0 < left < (0.02 if signs.has_settled(now) else 0.001):
        return None
    hidden = sum(layers[0].nodes.Z in ordered(layer.nodes.Z) for layer in layers[:-1])  # not other branches
    if hidden < 2:
        return None
    way = counted(hidden, "hidden layer")
    sentence = f"The gradient shrinks to ×{power_text(log10(left), 2)} on its way back through {way}"
    return sentence, {"log10_left": log10(left), "layers": hidden}


def vanishing_in_time(now: Snapshot) -> Seen:
    """The gradient shrinks 100,000-fold on its way back. Less is usual, and only slows training."""
    if now.test_score and now.test_score.explained > 0.25:
        return None
    return _through_time(now, at_start=_log10_left(now) > -5, sign=-1, beyond=5)


def exploding_in_time(now: Snapshot) -> Seen:
    """After an overflow, only the start has numbers to look at."""
    return _through_time(now, at_start=bool(now.divergence), sign=1, beyond=1.5)


def _through_time(now: Snapshot, at_start: bool, sign: int, beyond: float) -> Seen:
    log10_left = _log10_left_at_start(now.timeline.segments[0]) if at_start else _log10_left(now)
    if not sign * log10_left > beyond:
        return None
    subject = "At the start, the gradient" if at_start else "The gradient"
    change = f"{'grows' if sign > 0 else 'shrinks'} to ×{power_text(log10_left, 2)}"
    steps = (now.timeline.segments[0].setup if at_start else now.setup).model.steps
    sentence = f"{subject} {change} on its way back through {counted(steps, 'time step')}"
    return sentence, {"log10_left": log10_left, "steps": steps, "at_start": at_start}


def _log10_left(now: Snapshot) -> float:
    """How much of the gradient gets back to time 0, on the first sequence."""
    return max(unrolled(now, 0).left[0].log10, -1e9)


@lru_cache(maxsize=4)  # the app asks again for every frame
def _log10_left_at_start(first: Segment) -> float:
    return _log10_left(Snapshot(Timeline((first,)), first.start))


def one_layer(now: Snapshot) -> Seen:
    """No head of the only layer of attention picks out the value that is asked for."""
    if not now.setup.is_lookup or len({head.nodes["share"] for head in heads(now.model.sample)}) != 1:
        return None
    shares = habits(now).shares
    best = max(shares[ITS_VALUE], key=shares[ITS_VALUE].__getitem__)
    right = shares[ITS_VALUE][best]
    others = shares[OTHER_VALUES][best]
    if not right < 0.5:
        return None
    sentence = f"In its one layer, {percent(right)} of the attention goes to the right value"
    return f"{sentence} and {percent(others)} to the others", {"right": right, "others": others}
