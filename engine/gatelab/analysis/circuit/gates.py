"""The gates that an expression is made of. Their derivatives are not here: the engine's graph has them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arrays import Array
from gatelab.graph.functions import copy, exp, sign
from gatelab.graph.nodes import Node, Shape, ShapeError, shape_text
from gatelab.graph.windows import unrolled
from gatelab.nn.activations import relu, sigmoid, softmax, tanh
from gatelab.text.errors import InputError
from gatelab.text.values import Whole

MOST_IN_A_WINDOW = 121


class Gate(NamedTuple):
    symbol: str
    f: Callable[..., Node]
    habit: str  # what it does to a gradient
    takes: int = 1
    needs: str = ""  # of its inputs, for it to have a value and a slope
    options: Mapping[str, Whole] = {}  # the whole numbers that may follow its inputs


def _applying(operation: op.Operation) -> Callable[..., Node]:
    return lambda first, *others: first.apply(operation, *others)


def _where(share: Array, matters: Array, out: Array) -> None:
    out[...] = np.where(matters, share, 0)


_WHERE = op.Operation("where", _where)


def _sparing(f: Callable[..., Node], matter: Callable[..., Sequence[Node]]) -> Callable[..., Node]:
    """A gate that sends 0 back to each entry that does not `matter`, even where its rule gives ∞ × 0.

    That is PyTorch's way. So sqrt(relu(x)) has the slope 0 for a negative x.
    """

    def gate(*inputs: Node) -> Node:
        out: Any = f(*inputs)
        usual = out.rule or (lambda d: zip(inputs, out.operation.back(d, out, *inputs)))
        out.rule = lambda d: [
            (source, share.apply(_WHERE, matters).written_as(share, always=True))
            for (source, share), matters in zip(usual(d), matter(*inputs))
        ]
        return out  # type: ignore[no-any-return]

    return gate


def _is_not_zero(a: Node) -> Node:
    return 1 - a.apply(op.EQUAL, 0)


def _product(A: Node, B: Node) -> Node:
    """A @ B, as in numpy. Vectors are columns here, so x @ W is Wᵀ·x, and x @ y is xᵀ·y."""
    if not (A.ndim and B.ndim):
        raise InputError("@ multiplies vectors and matrices; for a single number, use *")
    if A.shape[-1] != B.shape[0]:
        raise ShapeError(A.shape, B.shape)
    if A.ndim == B.ndim:
        return A @ B if A.ndim == 2 else (A[:, None].T @ B[:, None])[0, 0]
    return (A @ B[:, None] if A.ndim == 2 else B.T @ A[:, None])[:, 0]


def _sum(a: Node, axis: int | None = None) -> Node:
    if axis is None:
        return a.sum(*range(a.ndim))[(0,) * a.ndim] if a.ndim else copy(a)
    if not -a.ndim <= axis < a.ndim:
        what = f"the shape {shape_text(a.shape)}" if a.ndim else "a single number"
        raise InputError(f"{what} has no axis {axis}; axes count from 0")
    return a.sum(axis)


def _mean(a: Node, axis: int | None = None) -> Node:
    total = _sum(a, axis)
    return total / (a.size // total.size)


def _softmax(Z: Node) -> Node:
    """Along the last axis, as in numpy. A network's softmax goes along its units instead."""

    def total(a: Node) -> Node:
        return a.sum(-1)

    if not Z.ndim:
        raise InputError("softmax needs a vector or a matrix")
    E = exp(Z - Z.largest(-1))  # the same ratios as exp(Z), with no overflow
    Y = (E / total(E)).written_as(exp(Z) / total(exp(Z)))
    Y.rule = lambda dY: [(Z, softmax.delta(dY, Z, Y, total))]
    return Y


def _windows(X: Node, size: Shape, stride: int, pad: int = 0) -> tuple[Node, Shape]:
    if X.ndim != 2 or len(size) != 2:
        raise InputError("an image and a kernel must be matrices, such as [[1, 2], [3, 4]]")
    if size[0] * size[1] > MOST_IN_A_WINDOW:
        raise InputError(f"a window of {shape_text(size)} is past the limit of {MOST_IN_A_WINDOW} entries")
    return unrolled(X, (size[0], size[1]), stride, pad)


def _conv(X: Node, K: Node, stride: int = 1, pad: int = 0) -> Node:
    """The kernel is not flipped, as in PyTorch."""
    rows, places = _windows(X, K.shape, stride, pad)
    return (rows @ K.reshaped(K.size, 1)).reshaped(*places)


def _maxpool(X: Node, size: int = 2) -> Node:
    rows, places = _windows(X, (size, size), stride=size)
    return rows.largest(1).reshaped(*places)


ADD = Gate("+", _applying(op.ADD), "A sum hands its gradient to both inputs unchanged.", 2)
SUBTRACT = Gate("−", _applying(op.SUBTRACT), "A difference turns the sign for the input it subtracts.", 2)
MULTIPLY = Gate("×", _applying(op.MULTIPLY), "A product multiplies the gradient by the other input.", 2)
DIVIDE = Gate(
    "/", _applying(op.DIVIDE), "A quotient shrinks as its divisor grows.", 2, needs="a divisor that is not 0"
)
POWER = Gate(
    "^",
    _sparing(_applying(op.POWER), lambda a, b: [_is_not_zero(b), _is_not_zero(a) + (-b > 0)]),
    "The slope of a power brings its exponent down.",
    2,
    needs="a base above 0, or a constant exponent that suits the base",
)
NEGATE = Gate("neg", _applying(op.NEGATE), "A minus turns the gradient's sign.")
COPY = Gate("=", _applying(op.COPY), "A copy hands its gradient on unchanged.")
PRODUCT = Gate("@", _product, "A matrix product multiplies the gradient by the other input, transposed.", 2)
TRANSPOSE = Gate(".T", lambda a: a.T if a.ndim == 2 else copy(a), "A transpose transposes the gradient.")

_AXIS = {"axis": Whole(-2, 1)}

OPERATORS = {"+": ADD, "-": SUBTRACT, "*": MULTIPLY, "/": DIVIDE, "^": POWER, "neg": NEGATE, "=": COPY}
OPERATORS |= {"@": PRODUCT, ".T": TRANSPOSE}
FUNCTIONS = {
    "exp": Gate("exp", _applying(op.EXP), "The slope of exp is its own output."),
    "ln": Gate("ln", _applying(op.LN), "The slope of ln is 1 over its input.", needs="an input above 0"),
    "sqrt": Gate("√", _applying(op.ROOT), "A root is steepest near 0.", needs="an input above 0"),
    "sin": Gate("sin", _applying(op.SIN), "The slope of sin is cos."),
    "cos": Gate("cos", _applying(op.COS), "The slope of cos is −sin."),
    "sigmoid": Gate("σ", sigmoid, "A sigmoid passes back at most a quarter of its gradient."),
    "tanh": Gate("tanh", tanh, "tanh passes back little once its output is near 1 or −1."),
    "relu": Gate(
        "relu", _sparing(relu, lambda a: [a > 0]), "relu passes the gradient only if its input is above 0."
    ),
    "abs": Gate("abs", lambda a: a * sign(a), "abs turns the gradient's sign where its input is below 0."),
    "max": Gate(
        "max",
        _sparing(_applying(op.MAXIMUM), lambda a, b: [a >= b, b >= a]),
        "max routes the gradient to the larger input. A tie splits it.",
        2,
    ),
    "min": Gate(
        "min",
        _sparing(_applying(op.MINIMUM), lambda a, b: [b >= a, a >= b]),
        "min routes the gradient to the smaller input. A tie splits it.",
        2,
    ),
    "sum": Gate("sum", _sum, "A sum hands its gradient to every entry that it added.", options=_AXIS),
    "mean": Gate("mean", _mean, "A mean shares its gradient equally among its entries.", options=_AXIS),
    "softmax": Gate("softmax", _softmax, "Raising one input of a softmax lowers all the other outputs."),
    "conv": Gate(
        "conv",
        _conv,
        "windows(X) has a row for each place of the kernel, and overlay adds such rows back in place.",
        2,
        options={"stride": Whole(1, 100), "pad": Whole(0, 100)},
    ),
    "maxpool": Gate(
        "maxpool",
        _maxpool,
        "Each window's gradient goes to its largest entry, or to the first of equals.",
        options={"size": Whole(1, 100)},
    ),
}
