"""The primitive operations. Each is one record: how to compute it, its derivative, and how it is written.

A derivative is `back(d, out, *inputs)`. Given d = ∂C/∂out, it gives ∂C/∂ each input. It need not mind
broadcasting: the chain rule adds up the shares of an entry that was repeated.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gatelab.graph.arrays import Array
from gatelab.graph.hashing import hashed

# How tightly a piece of notation holds together
SUM = 1
PRODUCT = 2
POWERED = 3
ATOM = 4


class Syntax(NamedTuple):
    text: str  # a pattern with a {} for each operand, or what stands between any number of them
    latex: str
    binding: int = ATOM
    first: int = 0  # its first operand needs brackets if it binds less tightly than this
    later: int = 0


@dataclass(frozen=True, eq=False)
class Operation:
    """A primitive that nodes are made with."""

    name: str
    compute: Callable[..., Any] | None = None  # takes its inputs, and then the array to write into
    back: Callable[..., Sequence[Any]] | None = None  # the chain rule refuses to go through one that has none
    notation: Syntax | None = None  # only operations that work entry by entry have one
    torch: str = ""  # in PyTorch, with a {} for each input


def _function(name: str) -> Syntax:
    return Syntax(name + "({})", "\\" + name + "({})")


def _flat(d: Any, out: Any, *inputs: Any) -> tuple[()]:
    """The derivative of a function that only jumps: its slope is 0 wherever it has one."""
    return ()


def _share_of_larger(a: Any, b: Any) -> Any:
    """1 if a is the larger and 0 if b is. A tie splits the gradient, as in PyTorch."""
    return ((a > b) + (a >= b)) / 2


# Entry by entry

ADD = Operation("add", np.add, lambda d, out, a, b: (d, d), Syntax(" + ", " + ", SUM, later=SUM), "{} + {}")
SUBTRACT = Operation(
    "subtract", np.subtract, lambda d, out, a, b: (d, -d), Syntax(" − ", " - ", SUM, later=PRODUCT), "{} - {}"
)
MULTIPLY = Operation(
    "multiply",
    np.multiply,
    lambda d, out, a, b: (d * b, d * a),
    Syntax(" × ", r" \times ", PRODUCT, first=PRODUCT, later=PRODUCT),
    "{} * {}",
)
DIVIDE = Operation(
    "divide",
    np.divide,
    lambda d, out, a, b: (d / b, -d * out / b),
    Syntax("{} / {}", r"{} \,/\, {}", PRODUCT, first=PRODUCT, later=POWERED),
    "{} / {}",
)
NEGATE = Operation(
    "negate", np.negative, lambda d, out, a: (-d,), Syntax("−{}", "-{}", SUM, first=PRODUCT), "-{}"
)
SQUARE = Operation(
    "square", np.square, lambda d, out, a: (d * 2 * a,), Syntax("{}²", "{}^2", POWERED, first=ATOM), "{}**2"
)
POWER: Operation = Operation(
    "power",
    np.power,
    lambda d, out, a, b: (d * b * a ** (b - 1), d * out * a.apply(LN)),
    Syntax("{}^{}", "{}^{{{}}}", POWERED, first=ATOM, later=ATOM),
    "{} ** {}",
)
ROOT = Operation(
    "sqrt", np.sqrt, lambda d, out, a: (d / (2 * out),), Syntax("√({})", r"\sqrt{{{}}}"), "torch.sqrt({})"
)
EXP = Operation("exp", np.exp, lambda d, out, a: (d * out,), _function("exp"), "torch.exp({})")
LN: Operation = Operation("ln", np.log, lambda d, out, a: (d / a,), _function("ln"), "torch.log({})")
SIN: Operation = Operation(
    "sin", np.sin, lambda d, out, a: (d * a.apply(COS),), _function("sin"), "torch.sin({})"
)
COS: Operation = Operation(
    "cos", np.cos, lambda d, out, a: (-d * a.apply(SIN),), _function("cos"), "torch.cos({})"
)
TANH = Operation(
    "tanh",
    np.tanh,
    lambda d, out, a: (d * 4 / (a.apply(EXP) + (-a).apply(EXP)) ** 2,),
    _function("tanh"),
    "torch.tanh({})",
)
LOG_ADD_EXP = Operation(
    "logaddexp",
    np.logaddexp,
    lambda d, out, a, b: (d * (a - out).apply(EXP), d * (b - out).apply(EXP)),
    Syntax("ln(exp({}) + exp({}))", r"\ln(\exp({}) + \exp({}))"),
    "torch.logaddexp({}, {})",
)
MAXIMUM = Operation(
    "max",
    lambda a, b, out=None: np.maximum(a, b, out=out),
    lambda d, out, a, b: (d * _share_of_larger(a, b), d * _share_of_larger(b, a)),
    Syntax("max({}, {})", r"\max({}, {})"),
    "torch.maximum({}, {})",
)
MINIMUM = Operation(
    "min",
    lambda a, b, out=None: np.minimum(a, b, out=out),
    lambda d, out, a, b: (d * _share_of_larger(b, a), d * _share_of_larger(a, b)),
    Syntax("min({}, {})", r"\min({}, {})"),
    "torch.minimum({}, {})",
)
COPY = Operation("copy", np.positive, lambda d, out, a: (d,), Syntax("{}", "{}"), "torch.clone({})")
SIGN = Operation("sign", np.sign, _flat, Syntax("sign({})", r"\operatorname{{sign}}({})"), "torch.sign({})")
ABOVE = Operation("above", np.greater, _flat, Syntax("[{} > {}]", "[{} > {}]"), "torch.gt({}, {}).double()")
AT_LEAST = Operation(
    "at least", np.greater_equal, _flat, Syntax("[{} ≥ {}]", r"[{} \ge {}]"), "torch.ge({}, {}).double()"
)
EQUAL = Operation("equal", np.equal, _flat, Syntax("[{} = {}]", "[{} = {}]"), "torch.eq({}, {}).double()")
HASH = Operation(
    "hash", hashed, _flat, Syntax("hash({}, {})", r"\operatorname{{hash}}({}, {})"), "hashed({}, {})"
)

# Matrix products, over the last two axes

DOT = Operation("dot", np.matmul, lambda d, out, W, Y: (d.over_rows(Y), W.T @ d), torch="{} @ {}")
OVER_ROWS = Operation(
    "dot", np.matmul, DOT.back, torch="{} @ {}"
)  # the same product, which is written Σ_rows

# Reductions, along each axis on which the result has the length 1


def _reduce(by: np.ufunc, a: Array, out: Array) -> None:
    axes = tuple(axis for axis in range(a.ndim) if a.shape[axis] > out.shape[axis])
    by.reduce(a, axes, out=out, keepdims=True)


def _sum_of_products(a: Array, b: Array, out: Array) -> None:
    axes = list(range(out.ndim))
    kept = [axis for axis in axes if out.shape[axis] > 1]
    operands: list[Any] = [a, axes[out.ndim - a.ndim :], b, axes[out.ndim - b.ndim :], kept]
    np.einsum(*operands, out=out.squeeze())


TOTAL = Operation(
    "sum", partial(_reduce, np.add), lambda d, out, a: (d,), torch="torch.sum({}, {reduced}, True)"
)
SUM_OF_PRODUCTS = Operation(
    "sum of products", _sum_of_products, MULTIPLY.back, torch="torch.sum(torch.mul({}, {}), {reduced}, True)"
)
LARGEST = Operation(
    "largest",
    partial(_reduce, np.maximum),
    lambda d, out, a: (d * a.is_first_at(out),),
    torch="largest({}, {reduced})",
)
LENGTH = Operation(
    "length",
    partial(_reduce, np.hypot),
    lambda d, out, a: (d * a / out,),
    torch="torch.linalg.vector_norm({}, 2, {reduced}, True)",
)

# These only arrange numbers. Each one's derivative arranges the gradient the other way.

SLICE = Operation("slice", back=lambda d, out, a: (d.padded(a.shape, out.regions[0]),), torch="{}[{region}]")
PERMUTE = Operation(
    "permute",
    back=lambda d, out, a: (d.permuted(*np.argsort(out.axes).tolist()),),
    torch="{}.permute({axes})",
)
REPEAT = Operation("repeat", back=lambda d, out, a: (d,), torch="torch.broadcast_to({}, {shape})")
RESHAPE = Operation("reshape", back=lambda d, out, a: (d.reshaped(*a.shape),), torch="{}.reshape({shape})")
PLACE = Operation(
    "place",
    back=lambda d, out, *parts: [d[region] for region in out.regions],
    torch="torch.cat([{parts}], {axis})",
)

VIEWS = (SLICE, PERMUTE, REPEAT)  # a view lies in the memory of its input
HOLDERS = (RESHAPE, PLACE)  # and a holder's inputs can lie in its memory
