"""An unrolled sequence, in words."""

import numpy as np

from gatelab.analysis.through_time.unrolled import Trend, Unrolled
from gatelab.analysis.through_time.wide import Wide, power_text
from gatelab.text.numerals import MINUS, short

_LSTM_GATES = {"i": "input", "f": "forget", "g": "candidate", "o": "output"}
_GRU_GATES = {"r": "reset", "z": "keep", "n": "candidate"}
GATE_NAMES = _LSTM_GATES | _GRU_GATES


def gradient_verdict(chain: Unrolled) -> str:
    """Whether the gradient vanishes or explodes, how fast, and how much of it gets back to time 0."""
    trend = chain.trend
    text = f"{trend.kind.capitalize()}: ×{power_text(trend.log_rate, 3)} a step"
    if chain.cell.gated:
        ungated = chain.ungated.left[0].text(3)
        return f"{text}; {chain.left[0].text(3)} is left, and {ungated} without the gates."
    if trend.half_life and trend.kind != "stable":
        change = "halving" if trend.kind == "vanishing" else "doubling"
        steps = short(trend.half_life, 2)
        text += f", {change} every " + ("step" if steps == "1" else f"{steps} steps")
    text += f"; {share(chain.left[0])} is left."
    if Trend.of(chain.predicted).kind != trend.kind:
        text += f" The linear prediction, {chain.predicted[0].text()}, is wrong: it leaves out tanh′."
    return text


def share(size: Wide, digits: int = 4) -> str:
    """A size as text, written as a fraction where it is exactly one such as 1/1024."""
    parts = 10**-size.log10 if -6 < size.log10 < 0 else 0.5
    is_fraction = parts > 1.5 and abs(parts - round(parts)) < 1e-12 * parts
    return f"1/{round(parts)}" if is_fraction else size.text(digits)


def signed(value: Wide, digits: int) -> str:
    text = value.text(digits)
    return MINUS + text[1:] if text.startswith("-") else text


def _term(value: Wide, digits: int) -> str:
    """After a plus, a negative number is in brackets."""
    text = signed(value, digits)
    return f"({text})" if text.startswith(MINUS) else text


def step_back(chain: Unrolled, t: int, digits: int = 4) -> str:
    """The step from time t + 1 back to time t, with its numbers, and what it leaves.

    With several units the step is a matrix. Norms neither multiply nor add exactly, so they give bounds.
    """
    if t == chain.T:
        difference = f"{signed(chain.Y, digits)} − {short(chain.target)}"
        sign = "=" if chain.output != chain.target or not chain.error.mantissa else "≈"
        return f"The error starts here: output − target = {difference} {sign} {signed(chain.error, digits)}."
    whole, direct, rest = (part[0] for part in chain.split(slice(t, t + 1)))
    left = f"{share(chain.left[t], digits)} is left"
    is_single = chain.units == 1
    if chain.cell.gated:
        memory = chain.cell.states[-1]
        jacobian = f"∂{memory}[{t + 1}]/∂{memory}[{t}]"
        parts = f"{chain.cell.keeps} {signed(direct, digits)} + rest {_term(rest, digits)}"
        if is_single:
            return f"{jacobian} = gate {parts} ≈ {signed(whole, digits)}; {left}."
        return f"‖{jacobian}‖ {whole.text(digits)} ≤ most open {parts}; {left}."
    is_linear = chain.model.activations[0].is_linear
    slope = chain.slope(t + 1)[:, 0]
    if not is_single:
        factor = f"Factor {chain.ratios[t].text(digits)}"
        norm = chain.singular.text(digits)
        if is_linear:
            return f"{factor} ≤ ‖Whh‖ = {norm}; {left}."
        steepest = slope[int(np.argmax(slope.logs))].text(digits)
        return f"{factor} ≤ ‖Whh‖ × largest tanh′ = {norm} × {steepest}; {left}."
    if is_linear:
        return f"The step multiplies by Whh = {signed(whole, digits)}; {left}."
    product = f"{signed(chain.Whh, digits)} × {signed(slope, digits)}"
    return f"Whh × tanh′ = {product} ≈ {signed(whole, digits)}; {left}."
