"""Each activation Y = f(Z), beside its slope f′(Z). To add one, add a record to the table at the end."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

from gatelab.graph import operations as op
from gatelab.graph.functions import UNITS, copy, exp, maximum, sum_over_units
from gatelab.graph.nodes import ONE, Name, Node, constant


@dataclass(frozen=True, eq=False)
class Activation:
    """A function Y = f(Z), and its slope."""

    name: str
    f: Callable[[Node], Node]  # of Z
    slope: Callable[[Node, Node], Node]  # of Z and Y
    torch: str  # the same f, in PyTorch, of z
    symbol: Name | None = None  # to write in place of the formula
    span: tuple[float, float] = (-inf, inf)  # the outputs that it can reach
    steepest: float = 1  # its largest slope
    cornered: bool = False  # at Z = 0
    is_linear: bool = False
    competes: bool = False  # do a layer's outputs add up to 1?

    def __call__(self, Z: Node) -> Node:
        Y = self.f(Z)
        Y.rule = lambda dY: [(Z, self.delta(dY, Z, Y))]
        Y.slope = lambda: self.slope(Z, Y)
        Y.symbol = (self.symbol, Z) if self.symbol else None
        Y.torch = (self.torch, Z)
        return Y

    def delta(self, dY: Node, Z: Node, Y: Node, total: Callable[[Node], Node] = sum_over_units) -> Node:
        """δ = ∂C/∂Z = ∂C/∂Y · f′(Z). Where outputs compete, raising one Z also lowers all the others."""
        if self.competes:
            return Y * (dY - total(dY * Y))
        return dY * self.slope(Z, Y)

    @property
    def saturates(self) -> bool:
        return self.span[1] < inf


def _softmax(Z: Node) -> Node:
    E = exp(Z - Z.largest(UNITS).named("max Z", r"\max Z"))  # the same ratios as exp(Z), with no overflow
    return (E / sum_over_units(E)).written_as(exp(Z) / sum_over_units(exp(Z)))


sigmoid = Activation(
    "sigmoid",
    f=lambda Z: 1 / (1 + exp(-Z)),
    slope=lambda Z, Y: Y * (1 - Y),
    torch="torch.sigmoid(z)",
    symbol=Name("σ", r"\sigma"),
    span=(0, 1),
    steepest=0.25,
)
tanh = Activation(
    "tanh", f=lambda Z: Z.apply(op.TANH), slope=lambda Z, Y: 1 - Y**2, torch="torch.tanh(z)", span=(-1, 1)
)
relu = Activation(
    "relu",
    f=lambda Z: maximum(0, Z),
    slope=lambda Z, Y: Z > 0,
    torch="torch.relu(z)",
    span=(0, inf),
    cornered=True,
)
leaky_relu = Activation(
    "leaky-relu",
    f=lambda Z: maximum(0.01 * Z, Z),
    slope=lambda Z, Y: maximum(0.01, Z > 0),
    torch="functional.leaky_relu(z)",
    cornered=True,
)
silu = Activation(
    "silu",
    f=lambda Z: Z * sigmoid(Z),
    slope=lambda Z, Y: Y + sigmoid(Z) * (1 - Y),
    torch="functional.silu(z)",
    span=(-0.2785, inf),
    steepest=1.1,
)
linear = Activation("linear", f=copy, slope=lambda Z, Y: ONE, torch="z", is_linear=True)
step = Activation(
    "step",
    f=lambda Z: Z >= 0,
    slope=lambda Z, Y: constant(0).named("Θ′", r"\Theta'"),
    torch="(z >= 0) + 0 * z",
    span=(0, 1),
    steepest=0,
    cornered=True,
)
softmax = Activation(
    "softmax",
    f=_softmax,
    slope=sigmoid.slope,  # of each output with its own Z
    torch="torch.softmax(z, -2)",
    span=(0, 1),
    steepest=0.25,
    competes=True,
)

ACTIVATIONS = {f.name: f for f in (sigmoid, tanh, relu, leaky_relu, silu, linear, step, softmax)}
