"""Arithmetic that can be written out, in symbols or in numbers, as text or LaTeX, and evaluated."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gatelab.text.numerals import short


class Name(NamedTuple):
    text: str
    latex: str


class Expression:
    def __add__(self, other: "Expression") -> "Expression":
        return Apply(ADD, (self, other))

    def __sub__(self, other: "Expression") -> "Expression":
        return Apply(SUBTRACT, (self, other))

    def __mul__(self, other: "Expression") -> "Expression":
        return Apply(MULTIPLY, (self, other))

    def __truediv__(self, other: "Expression") -> "Expression":
        return Apply(DIVIDE, (self, other))


@dataclass(frozen=True)
class Number(Expression):
    """A value, which formulas show by its name if it has one. `term` says where it was computed."""

    value: float
    name: Name | None = None
    term: Hashable = None


class Operator(NamedTuple):
    text: str  # a pattern with a {} for each operand, or what stands between any number of them
    latex: str
    compute: Callable[..., float]
    binding: int = 3  # 1 for sums, 2 for products, 3 for what needs no brackets
    needs: tuple[int, int] = (0, 0)  # the binding that its first, and each later, operand must have


@dataclass(frozen=True)
class Apply(Expression):
    operator: Operator
    operands: Sequence[Expression]


def _sigmoid(z: float) -> float:
    return 1 / (1 + math.exp(-z)) if z > -709 else 0.0


def _softplus(z: float) -> float:
    return max(z, 0) + math.log1p(math.exp(-abs(z)))


ADD = Operator(" + ", " + ", lambda *terms: sum(terms), 1)
OVER_ROWS = ADD._replace(needs=(1, 1))  # in symbols, Σ and one term
SUBTRACT = Operator(" − ", " - ", lambda a, b: a - b, 1, (1, 2))
MULTIPLY = Operator(" × ", r" \times ", lambda a, b: a * b, 2, (2, 2))
DIVIDE = Operator("{} / {}", r"{} \,/\, {}", lambda a, b: a / b, 2, (2, 3))
NEGATE = Operator("−{}", "-{}", lambda a: -a, 1, (2, 2))
SQUARE = Operator("{}²", "{}^2", lambda a: a * a, 3, (3, 3))
LN = Operator("ln({})", r"\ln({})", math.log)
SOFTPLUS = Operator("ln(1 + exp({}))", r"\ln(1 + \exp({}))", _softplus)
ROOT = Operator("√({})", r"\sqrt{{{}}}", math.sqrt)
POWER = Operator("{}^{}", "{}^{{{}}}", math.pow, 3, (3, 3))
SIGN = Operator("sign({})", r"\operatorname{{sign}}({})", lambda w: float((w > 0) - (w < 0)))
POSITIVE = Operator("[{} > 0]", "[{} > 0]", lambda z: float(z > 0))
FUNCTIONS = {
    "sigmoid": Operator("σ({})", r"\sigma({})", _sigmoid),
    "tanh": Operator("tanh({})", r"\tanh({})", math.tanh),
    "relu": Operator("max(0, {})", r"\max(0, {})", lambda z: max(0, z)),
    "step": Operator("[{} ≥ 0]", r"[{} \ge 0]", lambda z: float(z >= 0)),
    "linear": Operator("{}", "{}", lambda z: z),
}
ONE = Number(1)


def call(operator: Operator, *operands: Expression) -> Expression:
    return operands[0] if len(operands) == 1 and operator is ADD else Apply(operator, operands)


def evaluate(
    expression: Expression,
    value: Callable[[Number], float] = lambda number: number.value,
    product: Callable[[float], float] = float,
) -> float:
    """With each number's `value`, and each product in a sum passed through `product`. NaN if undefined."""
    if isinstance(expression, Number):
        return value(expression)
    assert isinstance(expression, Apply)
    operands = [evaluate(operand, value, product) for operand in expression.operands]
    if expression.operator.binding == 1:
        operands = [
            product(x) if isinstance(part, Apply) else x for x, part in zip(operands, expression.operands)
        ]
    try:
        return expression.operator.compute(*operands)
    except (ValueError, ArithmeticError):
        return math.nan


def numeral(value: float, digits: int, latex: bool) -> str:
    text = short(value, digits) if math.isfinite(value) else "?"
    mantissa, _, exponent = text.partition("e")
    if latex:
        return rf"{mantissa}{{\cdot}}10^{{{exponent}}}" if exponent else text
    return "−" + text[1:] if text[0] == "-" else text


def written(expression: Expression, digits: int | None, latex: bool = False, needs: int = 0) -> str:
    """In numbers of so many digits, or with None in symbols."""
    if isinstance(expression, Number):
        if digits is None and expression.name:
            return expression.name[latex]
        text = numeral(expression.value, digits or 17, latex)
        return f"({text})" if needs and (expression.value < 0 or (needs == 3 and "cdot" in text)) else text
    assert isinstance(expression, Apply)
    operator, operands, binding = expression.operator, expression.operands, expression.operator.binding
    pattern = operator.latex if latex else operator.text
    if digits is None and operator is OVER_ROWS:
        text, binding = (
            (r"\sum_{\text{rows}} " if latex else "Σ_rows ") + written(operands[0], None, latex, 2),
            2,
        )
    else:
        first, later = (
            operator.needs[0] if binding > 1 or operator is NEGATE else 0,
            max(operator.needs[1], 1),
        )
        parts = [written(part, digits, latex, later if n else first) for n, part in enumerate(operands)]
        if digits is None and operator is MULTIPLY:
            pattern = r" \cdot " if latex else "·"
        text = pattern.format(*parts) if "{}" in pattern else pattern.join(parts)
    return f"({text})" if binding < needs else text


class Step(NamedTuple):
    """A result, and the arithmetic that gives it."""

    result: Number
    expression: Expression

    def parts(self, digits: int, latex: bool = False) -> tuple[str, str, str, str]:
        """Its name, its formula, the formula with the numbers put in, and `= result`.

        The numbers get more digits where fewer would not give the result shown. Where none would, because
        terms cancel down to rounding error, the result follows ≈.
        """
        shown, sign = short(self.result.value, digits), "="
        for needed in range(digits, 18):
            if short(evaluate(self.expression, lambda n, d=needed: significant(n.value, d)), digits) == shown:  # type: ignore[misc]
                break
        else:
            needed, sign = digits, r"\approx" if latex else "≈"
        formula, numbers = (written(self.expression, d, latex) for d in (None, needed))
        return (
            written(self.result, None, latex),
            formula,
            numbers,
            f"{sign} {numeral(self.result.value, digits, latex)}",
        )


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
