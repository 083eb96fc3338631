"""An unrolled sequence, in words."""

from gatelab.analysis.through_time.unrolled import Trend, Unrolled, norms
from gatelab.analysis.through_time.wide import Wide, power_text
from gatelab.text.numerals import short


def gradient_verdict(chain: Unrolled) -> str:
    trend, linear = chain.trend, Trend.of(chain.predicted)
    text = f"{trend.kind.capitalize()}: ×{power_text(trend.log_rate, 3)} a step"
    if trend.half_life and trend.kind != "stable":
        change = "halving" if trend.kind == "vanishing" else "doubling"
        text += f", {change} every {short(trend.half_life, 2)} steps"
    text += f"; {share(chain.left[0])} is left."
    if linear.kind != trend.kind:
        text += f" The linear prediction, {chain.predicted[0].text()}, is wrong: it leaves out tanh′."
    return text


def share(size: Wide) -> str:
    """With its fraction, where it is exactly one such as 1/1024."""
    parts = 10**-size.log10 if -6 < size.log10 < 0 else 0.5
    return f"1/{round(parts)}" if parts > 1.5 and abs(parts - round(parts)) < 1e-12 * parts else size.text()


def step_back(chain: Unrolled, t: int, digits: int = 4) -> str:
    """The factor between time t + 1 and time t, with its numbers, and what it leaves."""
    if t == chain.T:
        error = short(chain.output - chain.target, digits)
        return (
            f"The error starts here: Y − y = {short(chain.output, digits)} − {short(chain.target)} = {error}."
        )
    slope, factor = chain.slopes[t], chain.factors[t]
    left = f"{share(chain.left[t])} is left"
    if len(slope.mantissa) > 1:
        ends = (Wide(end, slope.power).text(2) for end in (slope.mantissa.min(), slope.mantissa.max()))
        slopes = f", tanh′ {' to '.join(ends)}" if chain.tanh else ""
        return f"‖Whh‖ {chain.singular.text(3)}{slopes}: at most ×{norms([factor])[0].text(3)}; {left}."
    if not chain.tanh:
        return f"The factor is Whh = {factor.text(digits)}; {left}."
    return f"Whh × tanh′ = {chain.Whh.text(digits)} × {slope.text(digits)} ≈ {factor.text(digits)}; {left}."
