"""One update of all the parameters: clip the gradient, add any penalty, and take the optimizer's step."""

from dataclasses import dataclass
from functools import lru_cache

from gatelab.graph.functions import length, minimum, sign
from gatelab.graph.nodes import Node, constant, leaf, unwritten
from gatelab.nn.layout import Layout
from gatelab.nn.optimizers import Optimizer, Tuning


@dataclass(frozen=True)
class UpdateRule:
    """An optimizer with its learning rate, penalties and clipping."""

    optimizer: Optimizer
    lr: float
    momentum: float = 0.9
    l1: float = 0
    l2: float = 0
    clip: float = 0  # 0 never clips


class UpdateGraph:
    """Each node is one column, with an entry for each parameter."""

    def __init__(self, rule: UpdateRule, layout: Layout) -> None:
        column = (layout.size, 1)
        self.w = leaf(column)
        self.gradient = leaf(column)
        self.rate = unwritten(leaf(column)).named("rate", r"\text{rate}")
        self.is_weight = unwritten(leaf(column))  # 0 for a bias, which has no penalty
        self.memory = [leaf(column) for _ in rule.optimizer.memory]
        self.updates = leaf((1, 1))  # made so far
        self.t = (self.updates + 1).named("t")

        η = constant(rule.lr).named("η", r"\eta")
        μ = constant(rule.momentum).named("μ", r"\mu")
        self.g = self._penalised(rule, _clipped(self.gradient, rule.clip))
        direction, *self.new_memory = rule.optimizer.direction(self.g, *self.memory, Tuning(μ, self.t))
        self.new_w = self.w - η * self.rate * direction
        self.drift = leaf(column)  # how a running statistic moves, since it has no gradient
        if layout.is_statistic.any():
            self.new_w = self.new_w + self.rate * self.drift

    def _penalised(self, rule: UpdateRule, g: Node) -> Node:
        λ1 = constant(rule.l1).named("λ1", r"\lambda_1")
        λ2 = constant(rule.l2).named("λ2", r"\lambda_2")
        if rule.l1:
            g = g + self.is_weight * λ1 * sign(self.w)
        if rule.l2:
            g = g + self.is_weight * λ2 * self.w
        return g


def _clipped(g: Node, clip: float) -> Node:
    """In the same direction, and no longer than `clip`."""
    return g * minimum(1, clip / length(g).named("‖g‖", r"\lVert g\rVert")) if clip else g


update_graph = lru_cache(maxsize=16)(UpdateGraph)
