"""The mistakes that have names. Each alters the engine's own formula for a term, so it fits any network.

To add one, write how it alters a formula, and add its record to the table at the end.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from gatelab.analysis.worked.working import Term, TermKind
from gatelab.course.marking.exercise import Exercise, operands
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Expression, Operand
from gatelab.graph.nodes import ONE, Node
from gatelab.nn.losses import ROSENBLATT, squared

UNKNOWN = "unknown"

# From a term's formula to the mistaken one, or to None where this mistake cannot be made.
Alteration = Callable[[Exercise, Term, Expression], Expression | None]


@dataclass(frozen=True, eq=False)
class Mistake:
    code: str
    hint: str
    kinds: tuple[TermKind, ...]  # of the terms that it is made in
    alter: Alteration
    by_layer: bool = False  # do people make it in the output layer alone, or in the hidden layers alone?


class Slip(NamedTuple):
    """A mistake, and the layers in which it is made."""

    mistake: Mistake
    layers: Literal["all", "output", "hidden"] = "all"

    def made_in(self, exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
        layer = "output" if term.layer == exercise.last_layer else "hidden"
        if term.kind not in self.mistake.kinds or self.layers not in ("all", layer):
            return None
        return self.mistake.alter(exercise, term, formula)


Slips = frozenset[Slip]


def _swapped(expression: Expression, swaps: Mapping[Operand, Operand]) -> Expression:
    if isinstance(expression, Operand):
        return swaps.get(expression, expression)
    parts = [_swapped(part, swaps) for part in expression.operands]
    meaning = expression.meaning and _swapped(expression.meaning, swaps)
    return Apply(expression.operation, parts, meaning)


def _bias_column(exercise: Exercise, term: Term) -> int:
    return len(exercise.now.layout.blocks[term.layer].sources)


def _without_bias(exercise: Exercise, term: Term, formula: Expression) -> Expression:
    bias = exercise.old_weight(term._replace(at=_bias_column(exercise, term)))
    return _swapped(formula, {bias: Operand(0.0)})


def _with_slope(exercise: Exercise, term: Term, slope: Callable[[Node, Node], Node]) -> Expression | None:
    """δ as the activation's record gives it, once its slope has been replaced."""
    working = exercise.workings[term.update]
    layer = working.graph.layers[term.layer]
    dY = working.graph.gradients.get(layer.Y)
    if dY is None or layer.f.is_linear:  # there is no slope in this δ
        return None
    mistaken = replace(layer.f, slope=slope, competes=False)
    return working.worked.formula(mistaken.delta(dY, layer.Z, layer.Y), term.unit, term.at)


def _without_slope(exercise: Exercise, term: Term, _: Expression) -> Expression | None:
    return _with_slope(exercise, term, lambda Z, Y: ONE)


def _with_slope_of_z(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    f = exercise.now.model.activations[term.layer]
    if f.cornered:  # its slope is a function of Z anyway
        return None
    return _with_slope(exercise, term, lambda Z, Y: f.slope(Z, Z))


def _through_new_weights(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    if term.layer == exercise.last_layer:
        return None
    working = exercise.workings[term.update]
    above = exercise.now.layout.blocks[term.layer + 1]
    new = [Term(term.update, "after", term.layer + 1, k, term.unit) for k in range(len(above.units))]
    return _swapped(formula, {exercise.old_weight(weight): working.number(weight) for weight in new})


def _times_own_output(exercise: Exercise, term: Term, formula: Expression) -> Expression:
    working = exercise.workings[term.update]
    layer = working.graph.layers[term.layer]
    δ = working.graph.gradients[layer.Z]
    total = working.worked.formula(δ.over_rows(layer.Y), term.unit, term.unit)
    if _is_mean(exercise, term):
        return Apply(op.DIVIDE, [total, Operand(len(working.update.rows))])
    return total


def _weights_times_own_output(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    return None if term.at == _bias_column(exercise, term) else _times_own_output(exercise, term, formula)


def _is_mean(exercise: Exercise, term: Term) -> bool:
    graph = exercise.workings[term.update].graph
    return graph.dW[0] is not graph.row_sums[0]


def _not_divided(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    if not _is_mean(exercise, term):
        return None
    return Apply(op.MULTIPLY, [formula, Operand(len(exercise.workings[term.update].update.rows))])


def _doubled(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    has_half = exercise.now.model.loss in (squared, ROSENBLATT)
    if not has_half or (term.kind == "delta" and term.layer != exercise.last_layer):
        return None
    return Apply(op.MULTIPLY, [Operand(2.0), formula])


def _step_added(exercise: Exercise, term: Term, formula: Expression) -> Expression:
    assert isinstance(formula, Apply)
    return Apply(op.ADD, formula.operands)


def _without_rate(exercise: Exercise, term: Term, formula: Expression) -> Expression | None:
    η = [operand for operand in operands(formula) if operand.name and operand.name.text == "η"]
    return _swapped(formula, dict.fromkeys(η, Operand(1.0))) if η else None


_OWN_OUTPUT = "This is δ times the unit's own output, and not times the weight's source."
_NO_HALF = "This is what you get without the ½ in the loss."

# Those that make a formula anew come first, since several may be made in one term.
# Where a code comes twice, people make that mistake in two ways.
MISTAKES = (
    Mistake("no-bias", "This is what you get without the bias b.", ("Z",), _without_bias, by_layer=True),
    Mistake(
        "no-slope",
        "This is what you get without the activation's slope f′.",
        ("delta",),
        _without_slope,
        by_layer=True,
    ),
    Mistake(
        "slope-of-z",
        "This is what you get with Z in the slope, where the unit's output belongs.",
        ("delta",),
        _with_slope_of_z,
        by_layer=True,
    ),
    Mistake(
        "updated-weight",
        "This is what you get by sending δ back through the updated weights.",
        ("delta",),
        _through_new_weights,
    ),
    Mistake("wrong-source", _OWN_OUTPUT, ("gradient",), _weights_times_own_output),
    Mistake("wrong-source", _OWN_OUTPUT, ("gradient",), _times_own_output),
    Mistake(
        "update-sign",
        "This is what you get by adding the step. Going downhill subtracts it.",
        ("after",),
        _step_added,
    ),
    Mistake(
        "no-learning-rate", "This is what you get without the learning rate η.", ("after",), _without_rate
    ),
    Mistake(
        "sum-not-mean",
        "This is the sum over the rows. The mean divides it by their number N.",
        ("loss", "gradient"),
        _not_divided,
    ),
    Mistake("no-half", _NO_HALF, ("row loss",), _doubled),
    Mistake("no-half", _NO_HALF, ("row loss", "delta"), _doubled),
)
HINTS = {mistake.code: mistake.hint for mistake in MISTAKES}
SLIPS = (
    *(Slip(mistake) for mistake in MISTAKES),
    *(Slip(mistake, "output") for mistake in MISTAKES if mistake.by_layer),
    *(Slip(mistake, "hidden") for mistake in MISTAKES if mistake.by_layer),
)
