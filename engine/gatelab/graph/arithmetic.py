"""Arithmetic on single numbers that can be written out, in symbols or in numbers, as text or LaTeX."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gatelab.graph import operations as op
from gatelab.graph.arrays import quietly
from gatelab.graph.nodes import Name
from gatelab.graph.operations import PRODUCT, SUM, Operation, Syntax
from gatelab.text.numerals import short


class Operand(NamedTuple):
    """A number, which formulas show by its name if it has one. `term` says where it was computed."""

    value: float
    name: Name | None = None
    term: Hashable = None
    row: int | None = None  # of the batch, if it belongs to one


class Apply(NamedTuple):
    operation: Operation
    operands: Sequence["Expression"]
    meaning: "Expression | None" = None  # what a symbol such as σ(Z) stands for


Expression = Operand | Apply

SUM_OF_ROWS = Operation("add", notation=Syntax(" + ", " + ", SUM, later=SUM))  # in symbols, Σ and one term


def operands(expression: Expression) -> Iterator[Operand]:
    """From left to right."""
    if isinstance(expression, Apply):
        for part in expression.operands:
            yield from operands(part)
    else:
        yield expression


def rewritten(expression: Expression, change: Callable[[Expression], Expression | None]) -> Expression:
    """With the outermost parts that `change` has something for. Whatever is not changed is shared."""
    if changed := change(expression):
        return changed
    if isinstance(expression, Operand):
        return expression
    parts = [rewritten(part, change) for part in expression.operands]
    if all(new is old for new, old in zip(parts, expression.operands)):
        return expression
    return Apply(expression.operation, parts, expression.meaning and rewritten(expression.meaning, change))


def evaluate(
    expression: Expression,
    value: Callable[[Operand], float] = lambda operand: operand.value,
    product: Callable[[float], float] = float,
) -> float:
    """With each operand's `value`, and each product in a sum passed through `product`. NaN if undefined."""
    with quietly():
        return _result(expression, value, product)


def _result(part: Expression, value: Callable[[Operand], float], product: Callable[[float], float]) -> float:
    if isinstance(part, Operand):
        return value(part)
    if part.meaning:
        return _result(part.meaning, value, float)
    operation = part.operation
    numbers = [value(x) if isinstance(x, Operand) else _result(x, value, product) for x in part.operands]
    if operation is op.MULTIPLY:  # most are, and numpy is slow on single numbers
        return numbers[0] * numbers[1]
    if product is not float and _notation(part).binding == SUM:
        numbers = [product(x) if isinstance(of, Apply) else x for x, of in zip(numbers, part.operands)]
    if operation is op.ADD or operation is SUM_OF_ROWS:
        return sum(numbers)
    if operation is op.SUBTRACT:
        return numbers[0] - numbers[1]
    assert operation.compute
    return float(operation.compute(*numbers))


def _notation(expression: Apply) -> Syntax:
    assert expression.operation.notation
    return expression.operation.notation


@lru_cache(maxsize=32768)  # the same numbers come up in line after line
def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


@lru_cache(maxsize=32768)
def numeral(value: float, digits: int, latex: bool) -> str:
    if value == -math.inf:  # as in attention's mask
        return r"-\infty" if latex else "−∞"
    text = short(value, digits) if math.isfinite(value) else "?"
    if latex:
        mantissa, _, exponent = text.partition("e")
        return rf"{mantissa}{{\cdot}}10^{{{exponent}}}" if exponent else text
    return "−" + text[1:] if text[0] == "-" else text


def written(expression: Expression, digits: int | None, latex: bool = False, needs: int = 0) -> str:
    """In numbers of so many digits, or with None in symbols. In brackets if it binds less than `needs`."""
    if isinstance(expression, Operand):
        if digits is None and expression.name:
            return expression.name[latex]
        text = numeral(expression.value, digits or 17, latex)
        is_compound = expression.value < 0 or (needs > PRODUCT and "cdot" in text)
        return f"({text})" if needs and is_compound else text
    notation = _notation(expression)
    first, *later = expression.operands
    if digits is None and expression.operation is SUM_OF_ROWS:
        sigma = r"\sum_{\text{rows}} " if latex else "Σ_rows "
        text = sigma + written(first, None, latex, PRODUCT)
        return f"({text})" if needs > PRODUCT else text
    pattern = notation.latex if latex else notation.text
    if digits is None and expression.operation is op.MULTIPLY:
        pattern = r" \cdot " if latex else "·"
    text = written(first, digits, latex, notation.first)
    if "{}" in pattern:
        text = pattern.format(text, *[written(part, digits, latex, notation.later) for part in later])
    else:
        for part in later:
            # Adding a negated term is written as subtracting it.
            if pattern == " + " and isinstance(part, Apply) and part.operation is op.NEGATE:
                text += (" - " if latex else " − ") + written(part.operands[0], digits, latex, PRODUCT)
            else:
                text += pattern + written(part, digits, latex, notation.later)
    return f"({text})" if notation.binding < needs else text


class Calculation(NamedTuple):
    """A result, and the arithmetic that gives it."""

    result: Operand
    expression: Expression

    def parts(self, digits: int, latex: bool = False) -> tuple[str, str, str, str]:
        """Its name, its formula, the formula with the numbers put in, and `= result`.

        The numbers get more digits where fewer would not give the result shown. Where none would, because
        terms cancel down to rounding error, the result follows ≈.
        """
        needed = self._digits_needed(digits)
        sign = "=" if needed else r"\approx" if latex else "≈"
        return (
            written(self.result, None, latex),
            written(self.expression, None, latex),
            written(self.expression, needed or digits, latex),
            f"{sign} {numeral(self.result.value, digits, latex)}",
        )

    def _digits_needed(self, digits: int) -> int | None:
        def redone(kept: int) -> float:
            return evaluate(self.expression, lambda operand: significant(operand.value, kept))

        shown = significant(self.result.value, digits)
        return next((kept for kept in range(digits, 18) if significant(redone(kept), digits) == shown), None)
