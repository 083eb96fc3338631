"""Each loss C, for one output on one row, beside its derivative."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from gatelab.graph.functions import UNITS, exp, ln, log_add_exp, sum_over_units
from gatelab.graph.nodes import Node
from gatelab.nn.activations import Activation, sigmoid, softmax
from gatelab.nn.layer import Layer


@dataclass(frozen=True, eq=False)
class Loss:
    """A measure C of how far an output is from its target."""

    name: str
    of: Callable[[Layer, Node], Node]  # the output layer and the targets y
    torch: str  # the same in PyTorch, of z, output and y
    only_after: Activation | None = None  # the output that it is made for, whose slope it cancels
    over_outputs: bool = False  # is its mean also taken over the outputs?

    @property
    def cancels_slope(self) -> bool:
        return self.only_after is not None


def _log(output: Layer, y: Node) -> Node:
    Z = output.Z
    Y = output.Y
    C = log_add_exp((1 - y) * Z, -y * Z)  # from Z, so that it stays exact when Y saturates
    C.rule = lambda d: [(Z, d * (Y - y))]  # the sigmoid's slope cancels
    return C.written_as(-(y * ln(Y)) - (1 - y) * ln(1 - Y))


def _exact_log(output: Layer, y: Node) -> Node:
    """Y − y is 0 once Y rounds to 1. This δ keeps its digits, for where tiny gradients are the subject."""
    Z = output.Z
    Y = output.Y
    C = _log(output, y)
    C.rule = lambda d: [(Z, d * ((1 - y) * Y - y * sigmoid(-Z)).written_as(Y - y))]
    return C


def _cross_entropy(output: Layer, y: Node) -> Node:
    Z = output.Z
    Y = output.Y
    lowered = Z - Z.largest(UNITS).named("max Z", r"\max Z")
    C = y * (ln(sum_over_units(exp(lowered))) - lowered)
    # A row's targets usually add up to 1, and then δ is Y − y here too.
    C.rule = lambda d: [(Z, (Y * sum_over_units(d * y) - d * y).written_as(Y - y))]
    return C.written_as(-(y * ln(Y)))


def _half_squared(output: Layer, y: Node) -> Node:
    Y = output.Y
    C = (Y - y) ** 2 / 2
    C.rule = lambda d: [(Y, d * (Y - y))]
    return C


def _squared(output: Layer, y: Node) -> Node:
    return (output.Y - y) ** 2


def _rosenblatt(output: Layer, y: Node) -> Node:
    """Rosenblatt's rule, W ← W − η·(Y − y)·x, takes a step's slope to be 1. It is not a true gradient."""
    C = _half_squared(output, y)
    C.rule = lambda d: [(output.Z, d * (output.Y - y))]
    return C


log = Loss("log", _log, 'functional.binary_cross_entropy_with_logits(z, y, reduction="none")', sigmoid)
exact_log = replace(log, of=_exact_log)
cross_entropy = Loss("log", _cross_entropy, "-y * torch.log_softmax(z, 1)", softmax)
squared = Loss("squared", _half_squared, "(output - y) ** 2 / 2")
mse = Loss("mse", _squared, 'functional.mse_loss(output, y, reduction="none")', over_outputs=True)
ROSENBLATT = Loss("rosenblatt", _rosenblatt, "(output + (z - z.detach()) - y) ** 2 / 2")

LOSSES = (log, cross_entropy, squared, mse)


def losses_after(output: Activation) -> dict[str, Loss]:
    """Those that suit an output, by name, with the usual one first."""
    return {loss.name: loss for loss in LOSSES if loss.only_after in (output, None)}
