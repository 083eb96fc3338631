"""Each finding in words. A sentence takes the finding's evidence as its arguments."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gatelab.analysis.through_time.wide import power_text
from gatelab.text.numerals import short
from gatelab.text.wording import counted, listed


def _are(names: Sequence[str]) -> str:
    return f"{listed(names)} {'is' if len(names) == 1 else 'are'}"


def _diverged(epoch: int, parameter: str, value: float | None = None) -> str:
    if value is None:
        return f"{parameter} overflows at epoch {epoch}"
    return f"The loss overflows at epoch {epoch}, with {parameter} at {short(value, 2)}"


def _oscillating(lr: float, low: float, high: float, swinging: bool) -> str:
    if not swinging:
        sign = f"The loss leapt from {short(low, 3)} to {short(high, 3)}"
    elif short(low, 3) == short(high, 3):
        sign = "Each step undoes the last"
    else:
        sign = f"The loss swings between {short(low, 3)} and {short(high, 3)}"
    return f"{sign}, since η = {short(lr)} overshoots"


def _frozen(lr: float, frozen: int, parameters: int) -> str:
    if lr == 0:
        return "η is 0, so no weight ever moves"
    if frozen == parameters:
        return "Every weight is frozen, so none ever moves"
    return f"The gradient is in the frozen weights, which are {frozen:,} of {parameters:,}"


def _penalty(shrunk_to: float, loss: float, penalty: float) -> str:
    if shrunk_to < 0.01:
        return "The penalty has pulled the weights to 0"
    if shrunk_to < 0.5:
        return f"The penalty has pulled the weights to {shrunk_to:.0%} of their starting size"
    return f"The penalty, {short(penalty, 2)} beside a loss of {short(loss, 2)}, keeps the weights too small"


def _unscaled(column: str, low: float, high: float) -> str:
    return f"{column} runs from {short(low)} to {short(high)}, where the network expects about −1 to 1"


def _out_of_range(activation: str, target: float = 0, limit: float = 0, total: float | None = None) -> str:
    if total is not None:
        return f"The {activation} outputs add up to 1, but a row's targets add up to {short(total)}"
    side = "above" if target > limit else "below"
    return f"A {activation} output never goes {side} {short(limit)}, but a target is {short(target)}"


def _contradictory(conflict: str) -> str:
    return f"In the data, {conflict}, so no network can get every row right"


def _not_separable(boundary: str, low: Sequence[str], high: Sequence[str], answer: float | None) -> str:
    proved = f"No {boundary} separates {listed(low, 3)} from {listed(high, 3)}"
    return proved if answer is None else f"{proved}, so {given_up(answer)}"


def given_up(answer: float) -> str:
    return f"it has given up and answers {short(answer, 2)} everywhere"


def _cycling(updates: int) -> str:
    return f"Rosenblatt's rule is back at these weights every {counted(updates, 'update')}"


def _no_gradient(activation: str) -> str:
    return f"A {activation}'s slope is 0, so backprop has no gradient to follow"


def _identical(units: Sequence[str]) -> str:
    return f"{listed(units)} have equal weights, so they always act as one unit"


def _small_start(size: float) -> str:
    if size == 0:
        return "The weights start at 0, so no gradient gets back through them"
    return f"The weights start at {short(size, 2)} of the usual size, so little gradient gets through them"


def _large_start(size: float) -> str:
    return f"The weights start at {short(size, 2)} times the usual size, so every sum is far from 0"


def _dead(units: Sequence[str]) -> str:
    return f"{_are(units)} off on every row, so no gradient reaches {'it' if len(units) == 1 else 'them'}"


def _saturated(units: Sequence[str], slope: float) -> str:
    return f"{_are(units)} saturated (slope at most {short(slope, 1)}), so little gradient passes"


def _vanishing(log10_left: float, layers: int = 0, steps: int = 0, at_start: bool = False) -> str:
    way = counted(layers, "hidden layer") if layers else counted(steps, "time step")
    subject = "At the start the gradient shrank" if at_start else "The gradient shrinks"
    return f"{subject} to ×{power_text(log10_left, 2)} on its way back through {way}"


def _exploding(log10_left: float, steps: int) -> str:
    way = counted(steps, "time step")
    return f"The gradient grows to ×{power_text(log10_left, 2)} on its way back through {way}"


def _underfitting(loss: float, units: int, r2: float | None = None, boundary: str = "") -> str:
    if boundary:
        return f"One hidden unit draws one {boundary}, and no {boundary} separates these rows"
    if r2 is not None:
        return f"The best linear fit to these rows has an R² of only {r2:.2f}"
    if not units:
        return f"The loss stops at {short(loss)}, since a linear model can fit these rows no better"
    few = "1 hidden unit is" if units == 1 else f"{units} hidden units are"
    return f"The loss levels off at {short(loss)}, and {few} few for these rows"


def _plateau(loss: float, rows: Sequence[str], count: int) -> str:
    names = listed(rows) if count == len(rows) else f"{', '.join(rows[:3])} and {count - 3:,} more"
    subject = f"row {names} stays" if count == 1 else f"rows {names} stay"
    return f"The loss is flat at {short(loss)} and {subject} confused"


def _overfitting(score: float, test_score: float, measure: str) -> str:
    if measure == "r2":
        return f"R² is {score:.2f} on its own rows but {short(test_score, 2)} on the test rows"
    return f"It gets {score:.0%} of its own rows but {test_score:.0%} of the test rows"


def _memorised(score: float, test_score: float) -> str:
    return f"It gets {score:.0%} of its own sequences but {test_score:.0%} of unseen ones"


def _still_learning(fall: float, epochs: int, gradient: float, correcting: int = 0) -> str:
    if correcting:
        return f"It is still correcting {counted(correcting, 'row')}"
    if fall > 0:
        return f"It is still learning, as the loss fell by {short(fall, 2)} in {counted(epochs, 'epoch')}"
    return f"It is still learning, as the gradient's length is {short(gradient, 2)}"


class Wording(NamedTuple):
    gist: str
    sentence: Callable[..., str]


WORDING = {
    "diverged": Wording("the numbers overflow", _diverged),
    "oscillating": Wording("each step overshoots", _oscillating),
    "frozen": Wording("the weights cannot move", _frozen),
    "penalty": Wording("the penalty is too strong", _penalty),
    "unscaled": Wording("the data is not scaled", _unscaled),
    "out-of-range": Wording("a target is out of reach", _out_of_range),
    "contradictory-rows": Wording("two rows contradict each other", _contradictory),
    "not-separable": Wording("no line separates the rows", _not_separable),
    "cycling": Wording("the weights go round in a cycle", _cycling),
    "no-gradient": Wording("there is no slope to follow", _no_gradient),
    "identical-units": Wording("equal units act as one", _identical),
    "small-start": Wording("the start is too small", _small_start),
    "large-start": Wording("the start is too large", _large_start),
    "dead-units": Wording("some units are dead", _dead),
    "saturated": Wording("units are saturated", _saturated),
    "vanishing": Wording("the gradient vanishes", _vanishing),
    "exploding": Wording("the gradient explodes", _exploding),
    "underfitting": Wording("the network is too small", _underfitting),
    "plateau": Wording("it is stuck on a plateau", _plateau),
    "overfitting": Wording("it fails on the test rows", _overfitting),
    "memorised": Wording("it fails on unseen sequences", _memorised),
    "still-learning": Wording("it is still learning", _still_learning),
}
