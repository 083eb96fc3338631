"""Every step of a circuit written out, as text or as Markdown with LaTeX."""

from collections.abc import Iterator

import numpy as np

from gatelab.analysis.circuit.steps import CircuitStep, Steps
from gatelab.analysis.worked.tidying import aligned_latex, rate_name, sides
from gatelab.graph.arithmetic import numeral
from gatelab.graph.arrays import Array


def document(steps: Steps, digits: int, markdown: bool = False) -> Iterator[str]:
    circuit = steps.circuit
    result = circuit.result
    turn = next(number for number, step in enumerate(steps.all) if step.kind == "start")
    inputs = circuit.inputs.values()
    given = [_array(point.symbol[markdown], point.value, digits, markdown) for point in inputs]
    ends = [(result.symbol, result.value)]
    ends += [(rate_name(result.symbol, point.symbol), point.gradient) for point in inputs]
    results = [_array(name[markdown], array, digits, markdown) for name, array in ends]
    sections = {
        "Inputs": given,
        "Forward": [line for step in steps.all[:turn] for line in _step(steps, step, digits, markdown)],
        "Backward": [line for step in steps.all[turn:] for line in _step(steps, step, digits, markdown)],
    }
    if markdown:
        yield f"# Backpropagation through `{circuit.formula}`\n"
    if result.shape:
        yield f"The result, {result.name}, is an array, so the gradients are those of its sum.\n"
    for title, lines in sections.items():
        if lines and markdown:
            yield f"## {title}\n\n{aligned_latex(lines)}\n"
        elif lines:
            yield "\n  ".join([title, *"\n".join(lines).split("\n")]) + "\n"
    yield f"## Result\n\n{aligned_latex(results)}" if markdown else "\n".join(results)


def _step(steps: Steps, step: CircuitStep, digits: int, latex: bool) -> Iterator[str]:
    equals = " &= " if latex else " = "
    for calculation in steps.working(step):
        name, middle, result = sides(calculation, digits, latex)
        yield f"{name}{equals}{' = '.join(middle)} {result}" if middle else f"{name} {'&' * latex}{result}"
    for rule, array in steps.rules(step):
        if latex:
            shapes = rule.shapes.replace("×", r"$\times$")
            note = rf" && \text{{shapes: {shapes}}}" if set(rule.shapes) <= set("0123456789×=()·+ ") else ""
            yield f"{rule.name.latex} &= {rule.formula.latex} = {_matrix(array, digits)}{note}"
        else:
            yield f"{rule.text}     shapes: {rule.shapes}"
            yield _array(" " * len(rule.name.text), array, digits, latex=False)


def _array(name: str, array: Array, digits: int, latex: bool) -> str:
    if latex:
        return f"{name} &= {_matrix(array, digits)}"
    return f"{name} = " + f"\n{' ' * len(name)}   ".join(array_lines(array, digits))


def array_lines(array: Array, digits: int) -> list[str]:
    """A line for each row, in brackets, with the columns in line."""
    rows = [[numeral(value, digits, False) for value in row] for row in np.atleast_2d(array).tolist()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [f"[{'  '.join(map(str.rjust, row, widths))}]" for row in rows] if array.ndim else rows[0]


def _matrix(array: Array, digits: int) -> str:
    """A vector is a column."""
    rows = array.reshape(len(array) if array.ndim else 1, -1).tolist()
    body = r" \\ ".join(" & ".join(numeral(value, digits, True) for value in row) for row in rows)
    return rf"\begin{{bmatrix}} {body} \end{{bmatrix}}" if array.ndim else body
