"""From a gradient g to the direction of a step, by PyTorch's formulas.

Each optimizer takes g, its memory from the update before, and its `Tuning`. It gives the direction, and then
its new memory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from gatelab.graph.functions import sqrt
from gatelab.graph.nodes import Node, constant

α = constant(0.99).named("α", r"\alpha")
β1 = constant(0.9).named("β1", r"\beta_1")
β2 = constant(0.999).named("β2", r"\beta_2")
ε = constant(1e-8).named("ε", r"\varepsilon")


class Tuning(NamedTuple):
    μ: Node  # momentum's coefficient
    t: Node  # counts the updates, from 1


def _sgd(g: Node, tuning: Tuning) -> tuple[Node]:
    return (g,)


def _momentum(g: Node, v: Node, tuning: Tuning) -> tuple[Node, Node]:
    v = tuning.μ * v + g
    return v, v


def _rmsprop(g: Node, s: Node, tuning: Tuning) -> tuple[Node, Node]:
    s = α * s + (1 - α) * g**2
    return g / (sqrt(s) + ε), s


def _adam(g: Node, m: Node, s: Node, tuning: Tuning) -> tuple[Node, Node, Node]:
    """Running means of g and of g², each corrected for having started at 0."""
    m = β1 * m + (1 - β1) * g
    s = β2 * s + (1 - β2) * g**2
    m_corrected = m / (1 - β1**tuning.t)
    s_corrected = s / (1 - β2**tuning.t)
    return m_corrected / (sqrt(s_corrected) + ε), m, s


@dataclass(frozen=True, eq=False)
class Optimizer:
    """A rule that turns gradients into steps."""

    name: str
    memory: tuple[str, ...]  # the symbols of what it remembers
    direction: Callable[..., tuple[Node, ...]]
    torch: str  # the same in PyTorch, of weights and stage
    usual_lr: float
    adaptive: bool = False  # is the size of its step independent of the gradient's?


OPTIMIZERS = {
    optimizer.name: optimizer
    for optimizer in (
        Optimizer("sgd", (), _sgd, "torch.optim.SGD(weights)", 1),
        Optimizer("momentum", ("v",), _momentum, 'torch.optim.SGD(weights, momentum=stage["momentum"])', 0.3),
        Optimizer("rmsprop", ("s",), _rmsprop, "torch.optim.RMSprop(weights)", 0.03, True),
        Optimizer("adam", ("m", "s"), _adam, "torch.optim.Adam(weights)", 0.03, True),
    )
}
