"""The arithmetic of one parameter's update, for each optimizer and penalty."""

from collections.abc import Sequence

from gatelab.graph.arithmetic import ONE, POWER, ROOT, SIGN, SQUARE, Expression, Name, Number, call
from gatelab.nn.optimizers import ADAM_DECAYS, EPSILON, MOMENTUM, RMSPROP_DECAY

_EPSILON = Number(EPSILON, Name("ε", r"\varepsilon"))
_DECAYS = {
    "rmsprop": [Number(RMSPROP_DECAY, Name("α", r"\alpha"))],
    "adam": [Number(decay, Name(f"β{n}", rf"\beta_{n}")) for n, decay in enumerate(ADAM_DECAYS, 1)],
}


def with_penalty(gradient: Number, weight: Number, l1: float, l2: float) -> Expression:
    total: Expression = gradient
    if l1:
        total += Number(l1, Name("λ1", r"\lambda_1")) * call(SIGN, weight)
    if l2:
        total += Number(l2, Name("λ2", r"\lambda_2")) * weight
    return total


def remembered(optimizer: str, slot: int, old: Number, g: Number) -> Expression:
    if optimizer == "momentum":
        return Number(MOMENTUM, Name("μ", r"\mu")) * old + g
    decay = _DECAYS[optimizer][slot]
    return decay * old + (ONE - decay) * (g if (optimizer, slot) == ("adam", 0) else call(SQUARE, g))


def step(optimizer: str, size: Expression, g: Number, memory: Sequence[Number], t: int) -> Expression:
    """What is taken from the parameter."""
    if optimizer == "adam":
        m, s = (
            mean / (ONE - call(POWER, decay, Number(t, Name("t", "t"))))
            for mean, decay in zip(memory, _DECAYS["adam"])
        )
        return size * m / (call(ROOT, s) + _EPSILON)
    if optimizer == "rmsprop":
        return size * g / (call(ROOT, memory[0]) + _EPSILON)
    return size * (memory[0] if memory else g)
