"""Formulas as a person would write them. The chain rule leaves in every −(−1) and × 1 that it meets."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from gatelab.graph import operations as op
from gatelab.graph.arithmetic import (
    SUM_OF_ROWS,
    Apply,
    Calculation,
    Expression,
    Operand,
    evaluate,
    operands,
    written,
)
from gatelab.graph.nodes import ONE, Name, Node, leaf
from gatelab.graph.worked import Worked


def tidied(expression: Expression) -> Expression:
    """The same value, with the minus signs of each product gathered at its front."""
    return with_sign(*without_sign(expression))


def with_sign(is_negated: bool, size: Expression) -> Expression:
    return Apply(op.NEGATE, [size]) if is_negated else size


def without_sign(expression: Expression) -> tuple[bool, Expression]:
    """Whether it has a minus in front, and what follows that."""
    if isinstance(expression, Operand) or expression.meaning:
        return False, expression
    operation = expression.operation
    first = expression.operands[0]
    last = expression.operands[-1]
    if operation is op.NEGATE or (operation is op.SUBTRACT and _is_just(first, 0)):
        is_negated, size = without_sign(last)
        return not is_negated, size
    if operation in (op.MULTIPLY, op.DIVIDE):
        signs, sizes = zip(*map(without_sign, expression.operands))
        is_negated = sum(signs) % 2 == 1
        return is_negated, product(*sizes) if operation is op.MULTIPLY else Apply(operation, sizes)
    parts = [tidied(operand) for operand in expression.operands]
    if operation is op.SUBTRACT and all(map(_is_just, parts)):
        return False, Operand(evaluate(expression))
    if operation is op.POWER and _is_just(parts[1], 1):
        return False, parts[0]
    return False, Apply(operation, parts)


def product(*factors: Expression) -> Expression:
    """With no factor of 1."""
    kept = [factor for factor in factors if not _is_just(factor, 1)] or [Operand(1.0)]
    return reduce(_times, kept)


def _times(left: Expression, right: Expression) -> Expression:
    """a / b·c could be read in two ways, so it is written a·c / b."""
    if isinstance(left, Apply) and left.operation is op.DIVIDE:
        top, bottom = left.operands
        return Apply(op.DIVIDE, [product(top, right), bottom])
    return Apply(op.MULTIPLY, [left, right])


def parts_of(expression: Expression, operation: op.Operation) -> list[Expression]:
    """The terms of a sum, or the factors of a product, however they were bracketed."""
    if isinstance(expression, Apply) and expression.operation is operation:
        return [part for operand in expression.operands for part in parts_of(operand, operation)]
    return [expression]


def _is_just(expression: Expression, value: float | None = None) -> bool:
    """Is it a number with no name, or this very number?"""
    return isinstance(expression, Operand) and not expression.name and value in (None, expression.value)


def sides(step: Calculation, digits: int, latex: bool = False) -> tuple[str, list[str], str]:
    """An equation's name, its formula in symbols and in numbers, and `= result`, with nothing repeated."""
    name, formula, numbers, result = step.parts(digits, latex)
    formula = formula.replace("·∂", " · ∂")  # so that each link of a chain stands apart
    value = result.partition(" ")[2]
    if isinstance(step.expression, Operand) and not step.expression.name:  # a bare number
        return name, [], result
    return name, [side for side in dict.fromkeys([formula, numbers]) if side != value], result


def aligned_latex(lines: Iterable[str]) -> str:
    """A Markdown block of equations, aligned at their &."""
    return "$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$"


def rate_name(top: Name, bottom: Name) -> Name:
    return Name(f"∂{top.text}/∂{bottom.text}", rf"\frac{{\partial {top.latex}}}{{\partial {bottom.latex}}}")


def cancel(fraction: Expression, slope: Expression) -> Expression:
    """Their product, with the fraction's denominator struck out from among the slope's factors."""
    is_negated, size = without_sign(Apply(op.MULTIPLY, [fraction, slope]))
    if isinstance(size, Apply) and size.operation is op.DIVIDE:
        top, bottom = size.operands
        factors = parts_of(top, op.MULTIPLY)
        symbols = [written(factor, None) for factor in factors]
        if written(bottom, None) in symbols:
            del factors[symbols.index(written(bottom, None))]
            size = product(*factors)
    return with_sign(is_negated, size)


def derivative(expression: Expression, by: Operand) -> Expression:
    """An expression's derivative with respect to one of its operands, by the operations' own rules."""
    if isinstance(expression, Operand):
        return Operand(float(expression == by))
    if expression.meaning:
        return derivative(expression.meaning, by)
    parts = expression.operands
    slopes: list[Expression] = [Operand(1.0)] * len(parts)
    if expression.operation.back and expression.operation is not op.ADD:
        inputs = {leaf(()): part for part in parts}
        result = Node(expression.operation, tuple(inputs), ())
        worked = Worked(inputs.get, lambda node: np.zeros(()))
        slopes = [worked.entry(slope) for slope in expression.operation.back(ONE, result, *inputs)]
    paths = [
        product(slope, derivative(part, by)) for slope, part in zip(slopes, parts) if by in operands(part)
    ]
    return Apply(op.ADD, paths) if len(paths) > 1 else paths[0] if paths else Operand(0.0)


def by_row(expression: Expression) -> Expression:
    """With each sum over the rows written as one number for each row."""
    if isinstance(expression, Operand):
        return expression
    each = _rows_share if expression.operation is SUM_OF_ROWS else by_row
    return expression._replace(operands=[each(operand) for operand in expression.operands])


def by_place(expression: Expression) -> Expression:
    """With each sum over the rows added up, which leaves a shared weight one number for each place."""
    if isinstance(expression, Operand):
        is_gathered = expression.name and expression.name.text.endswith("more)")
        return _rows_share(expression) if is_gathered else expression
    if expression.operation is SUM_OF_ROWS:
        return Operand(evaluate(expression) + 0.0)
    return expression._replace(operands=[*map(by_place, expression.operands)])


def _rows_share(term: Expression) -> Expression:
    """One row's term as a single number. A gathered term keeps its label, such as (12 more), beside it."""
    if isinstance(term, Apply):
        return Operand(evaluate(term) + 0.0, Name(written(term, None), written(term, None, latex=True)))
    if term.name and not term.term and term.row is None:
        notation = op.Syntax(f"{{}} {term.name.text}", "{}", first=op.PRODUCT)
        return Apply(op.Operation("gathered", op.COPY.compute, notation=notation), [term])
    return term
