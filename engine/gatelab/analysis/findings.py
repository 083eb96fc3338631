"""Why a run is stuck, worked out from its state. One that has learned its rows is not stuck."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gatelab.analysis import evidence
from gatelab.analysis.perceptron import cycle
from gatelab.analysis.proof import boundary
from gatelab.analysis.separability import Contradiction, separate
from gatelab.analysis.through_time.unrolled import Unrolled
from gatelab.graph.arrays import quietly
from gatelab.lab.snapshot import Snapshot
from gatelab.text.numerals import short
from gatelab.text.wording import counted, listed


class Finding(NamedTuple):
    code: str
    text: str

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "text": self.text}


def findings(now: Snapshot) -> list[Finding]:
    """The likeliest cause first."""
    if now.divergence:
        return [Finding("diverged", _diverged(now))]
    if now.settings.recurrent:
        return [] if now.solved else list(_recurrent(now))
    with quietly():
        if not evidence.unlearned(now).any() or (
            now.table.is_cloud and evidence.unlearned(now).mean() < 0.02
        ):
            return [Finding("overfitting", text) for text in _overfitting(now)]
        # Rosenblatt's rule is sure to end on rows that are separable, however its loss jumps about.
        for causes in (
            _HOPELESS,
            {} if now.setup.rosenblatt else _CAUSES,
            {"still-learning": _still_learning},
        ):
            if found := [Finding(code, text) for code, test in causes.items() for text in test(now)]:
                return found
    return []


def _recurrent(now: Snapshot) -> Iterator[Finding]:
    if now.accuracy == 1 and now.tested:
        unseen = f"{now.tested.accuracy:.0%} of unseen ones"
        yield Finding(
            "memorised", f"It has its own sequences by heart but gets {unseen}; try more sequences."
        )
    chain = Unrolled(now)
    if (kind := chain.trend.kind) != "stable":
        remedy = "an orthogonal Whh or a shorter length" if kind == "vanishing" else "clipping"
        yield Finding(
            kind,
            f"On the first sequence, the gradient reaches time 0 ×{chain.left[0].text(2)}; try {remedy}.",
        )
    else:
        with quietly():
            yield from (Finding("still-learning", text) for text in _still_learning(now))


def _diverged(now: Snapshot) -> str:
    assert now.divergence
    epoch, parameter = now.divergence.epoch, now.divergence.parameter
    if parameter is not None:
        what = f"{now.layout.name(parameter)} overflows at epoch {epoch}"
    else:
        largest = int(np.abs(now.params).argmax())
        weight = f"{now.layout.name(largest)} at {short(now.params[largest], 2)}"
        what = f"The loss overflows at epoch {epoch}, with {weight}"
    return f"{what}; try {'smaller weights' if epoch == 0 else 'a lower learning rate'}."


def _overfitting(now: Snapshot) -> Iterator[str]:
    if (
        now.tested
        and now.accuracy
        and now.accuracy - (now.tested.accuracy or 0) > 0.1
        and now.tested.loss > 2 * now.loss
    ):
        scores = f"{now.accuracy:.0%} of its own points but {now.tested.accuracy:.0%} of the others"
        yield f"It gets {scores}; try more points, fewer units or an L2 penalty."


def _contradictory(now: Snapshot) -> Iterator[str]:
    if now.table.conflict and now.table.classes and now.stop:
        yield f"In the data, {now.table.conflict}, so no network can get every row right; try correcting one."


def _not_separable(now: Snapshot) -> Iterator[str]:
    """Proved from the rows alone. Linear hidden layers add up to one layer."""
    if all(layer.f.name == "linear" for layer in now.trace.layers[:-1]):
        for output in range(len(now.table.target_names)):
            if isinstance(found := separate(now.table, now.setup.features, output), Contradiction):
                sides: tuple[list[str], list[str]] = [], []
                for row in found.rows:
                    sides[bool(now.table.targets[row, output] > now.table.midpoint)].append(
                        now.table.label(row)
                    )
                remedy = "a hidden layer" if len(now.trace.layers) == 1 else "a nonlinear activation"
                low, high = (listed(side, 3) for side in sides)
                yield f"No {boundary(now.setup)} separates {low} from {high}; try {remedy}."
                return


def _cycling(now: Snapshot) -> Iterator[str]:
    if updates := len(cycle(now)[1:]):
        remedy = "a hidden layer" if any(_not_separable(now)) else "releasing the frozen weights"
        yield f"Rosenblatt's rule is back at these weights every {counted(updates, 'update')}; try {remedy}."


def _no_gradient(now: Snapshot) -> Iterator[str]:
    if not now.setup.rosenblatt and any(layer.f.name == "step" for layer in now.trace.layers):
        yield "A step's slope is 0, so backprop has no gradient to follow; wire it by hand, or try sigmoid."


def _identical(now: Snapshot) -> Iterator[str]:
    """Units with the same weights in and out, and the same rates, get the same gradients for ever."""
    for block, following in zip(now.layout.blocks, now.layout.blocks[1:]):
        sides = [
            part
            for values in (now.params, now.rates)
            for part in (block.of(values), following.of(values)[:, :-1].T)
        ]
        twins: dict[bytes, list[str]] = {}
        for name, weights in zip(block.units, np.hstack(sides)):
            mantissas, exponents = np.frexp(weights)  # to compare all but the last few bits
            twins.setdefault((mantissas.round(9) + 0.0).tobytes() + exponents.tobytes(), []).append(name)
        if len(group := max(twins.values(), key=len)) > 1:
            yield f"{listed(group)} have equal weights, so they always act as one unit; try a random start."
            return


def _dead(now: Snapshot) -> Iterator[str]:
    layers = zip(now.layout.blocks, now.trace.layers)
    dead = [
        unit
        for block, layer in layers
        if layer.f.name == "relu"
        for unit, Y in zip(block.units, layer.Y)
        if not Y.any()
    ]
    hidden = len(now.layout.units) - len(now.table.target_names)
    # Wide ReLU layers always have a few, and learn well enough without them.
    if dead and (now.stop or evidence.flat(now)) and (hidden <= 8 or 4 * len(dead) >= hidden):
        verb, them = ("is", "it") if len(dead) == 1 else ("are", "them")
        cause = f"{listed(dead)} {verb} off on every row, so no gradient reaches {them}"
        yield f"{cause}; try a positive bias or a new start."


def _saturated(now: Snapshot) -> Iterator[str]:
    for block, layer in zip(now.layout.blocks, now.trace.layers):
        output = layer is now.trace.output
        if layer.f.saturates and not (
            output and now.model.loss.name != "squared"
        ):  # the log-loss cancels the slope
            slopes = layer.slope[:, evidence.unlearned(now) if output else slice(None)].max(axis=1)
            stuck = slopes < 0.01
            if 2 * stuck.sum() >= len(stuck) + (not output):
                units = [unit for unit, is_stuck in zip(block.units, stuck) if is_stuck]
                cause = f"{listed(units)} {'is' if len(units) == 1 else 'are'} saturated"
                slope = f"slope at most {short(slopes[stuck].max(), 1)}"
                yield f"{cause} ({slope}), so little gradient passes; try smaller weights or a lower η."
                return


def _oscillating(now: Snapshot) -> Iterator[str]:
    if evidence.swinging(now):
        recent = evidence.recent(now, 20)
        low, high = short(recent.low.min(), 3), short(recent.high.max(), 3)
        sign = f"The loss swings between {low} and {high}" if low != high else "Each step undoes the last"
        yield f"{sign}, since η = {short(now.settings.lr)} overshoots; try a lower learning rate."


def _plateau(now: Snapshot) -> Iterator[str]:
    if evidence.stuck(now) and not evidence.swinging(now):
        # A row that is barely on the right side is as confused as its twin on the wrong one.
        rows = np.flatnonzero(evidence.confused(now))
        worst = rows[np.argsort(-now.errors[rows].round(1), kind="stable")]
        names = listed([*map(now.table.label, worst[:4]), *[""] * (len(rows) - 4)])
        remedy = "releasing the frozen weights" if not now.rates.all() else "a new start or more hidden units"
        remedy = "a smaller penalty" if now.settings.l1 or now.settings.l2 else remedy
        subject = "row {} stays" if len(rows) == 1 else "rows {} stay"
        yield f"The loss is flat at {short(now.loss)} and {subject.format(names)} confused; try {remedy}."


def _still_learning(now: Snapshot) -> Iterator[str]:
    if now.epoch and now.setup.rosenblatt:
        yield f"It is still correcting {counted(int(evidence.unlearned(now).sum()), 'row')}; try more epochs."
    elif now.epoch:
        remedy = "a lower conv" if now.stop == "converged" else "more epochs"
        fall = now.curve.high[np.searchsorted(now.curve.epochs, now.epoch // 2)] - now.loss
        sign = (
            f"the loss fell by {short(fall, 2)} in the last {counted(now.epoch - now.epoch // 2, 'epoch')}"
            if fall > 0
            else f"the gradient's length is {short(float(np.linalg.norm(now.gradient)), 2)}"
        )
        yield f"It is still learning, as {sign}; try {remedy} or a higher learning rate."


_HOPELESS = {
    "contradictory-rows": _contradictory,
    "not-separable": _not_separable,
    "cycling": _cycling,
    "no-gradient": _no_gradient,
}
_CAUSES = {
    "identical-units": _identical,
    "dead-units": _dead,
    "oscillating": _oscillating,
    "saturated": _saturated,
    "plateau": _plateau,
}
