"""The selected unit's or weight's arithmetic in the present phase."""

import re
from functools import lru_cache

from rich.cells import cell_len

from gatelab.analysis.gradient_check import Checked, checked
from gatelab.analysis.worked.epoch import Update
from gatelab.analysis.worked.working import Working
from gatelab.graph.arithmetic import Calculation, Operand, evaluate
from gatelab.graph.nodes import Name
from gatelab.text.numerals import short
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.palette import BOLD, DIM, PLAIN
from gatelab_tui.panels.scrolling_text import ScrollingText

_MOST_TERMS = 8
_CAPTIONS = {
    "forward": "A unit weighs its sources, adds its bias, and applies its activation.",
    "loss": "The loss measures how far the outputs are from their targets.",
    "delta": "δ = ∂C_row/∂Z: how this row's loss would change with the unit's sum Z.",
    "update": "Each weight moves against its gradient. All use the same old weights.",
}


def step_lines(step: Calculation, digits: int, width: int) -> list[Line]:
    """On one line if it fits, and otherwise broken before its operators."""
    name, formula, numbers, result = step.parts(digits)
    head, indent = span(f"{name} ", BOLD), span(" " * min(cell_len(name) + 1, 8))
    pieces = [
        [span(piece, style) for piece in re.split(r"(?= [+−] )", f"= {text} ")]
        for text, style in ((formula, DIM), (numbers, PLAIN))
    ]
    pieces[1].append(span(result, BOLD))
    if sum(cell_len(part.text) for part in [head, *pieces[0], *pieces[1]]) <= width:
        return [[head, *pieces[0], *pieces[1]]]
    lines = []
    for lead, parts in zip((head, indent), pieces):
        lines.append([lead])
        for part in parts:
            if len(lines[-1]) > 1 and sum(cell_len(piece.text) for piece in [*lines[-1], part]) > width:
                lines.append([indent])
            lines[-1].append(part)
    return lines


@lru_cache(maxsize=1)
def _checked(update: Update, index: int) -> Checked:
    return checked(update.now.model, update.before, update.batch, update.trace.gradient, index)


class Arithmetic(ScrollingText):
    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        assert view.phase and view.update
        now, (layer, unit, column) = view.now, view.place
        working = Working(view.update, _MOST_TERMS)
        steps = [
            working.step(term) for term in working.terms(view.phase, layer, unit, view.batch_row, column)
        ]
        row = now.table.label(view.row)
        title = {
            "loss": f"Loss on row {row}, then over the rows",
            "update": now.layout.name(view.parameter),
        }.get(view.phase.kind, f"{now.layout.blocks[layer].units[unit]} on row {row}")
        note = _CAPTIONS.get(view.phase.kind, "")
        if view.phase.kind == "gradient":
            title = f"{now.layout.name(view.parameter)} on row {row}, then over the rows"
            share = working.row_gradient(layer, unit, column, view.batch_row)
            steps.insert(0, Calculation(Operand(evaluate(share), Name("this row", "")), share))
            check = _checked(view.update, view.parameter)
            note = f"Central differences give {short(check.differences, view.digits)}: {check.outcome}."
        lines = [line for step in steps for line in step_lines(step, view.digits, width)]
        return f"Working: {title}", [*lines, [span(note, DIM)]]
