"""The mistakes that have names. Each alters the engine's own formula for a term, so it fits any network.

To add one, write how it alters a formula, and add its record to the table at the end.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gatelab.analysis.worked.terms import Term, TermKind
from gatelab.analysis.worked.tidying import parts_of
from gatelab.course.marking.epochs import EpochExercise
from gatelab.course.marking.exercise import AnyTerm, Exercise, Step
from gatelab.graph import operations as op
from gatelab.graph.arithmetic import Apply, Expression, Operand, operands, rewritten
from gatelab.graph.nodes import ONE, Node, leaf
from gatelab.graph.worked import Worked
from gatelab.nn.activations import Activation, relu, sigmoid, tanh
from gatelab.nn.losses import ROSENBLATT, squared

UNKNOWN = "unknown"
BACKWARD: tuple[TermKind, ...] = ("delta", "dY")
_LOG_10 = op.Operation("log10", np.log10, notation=op.Syntax("log₁₀({})", r"\log_{{10}}({})"))

# From a term's formula to the mistaken one, or to None where this mistake cannot be made.
# Only epochs have losses, δs, gradients and new weights, so what alters only those takes an EpochExercise.
Alteration = Callable[..., Expression | None]
Slope = Callable[[Activation, Node, Node], Node | None]  # of an activation, its Z and its Y


@dataclass(frozen=True, eq=False)
class Mistake:
    code: str
    hint: str
    kinds: tuple[TermKind, ...]  # of the terms that it is made in
    alter: Alteration
    is_slope: bool = False  # a step has one slope, so two of these cannot be made together

    def can_be_made(self, exercise: Exercise, term: AnyTerm) -> bool:
        return mistaken(exercise, term, (self,)).formula is not exercise.formula(term)


Mistakes = tuple[Mistake, ...]  # made together, in the table's order


def go_together(mistakes: Mistakes) -> bool:
    return len({"slope" if mistake.is_slope else mistake.code for mistake in mistakes}) == len(mistakes)


def mistaken(exercise: Exercise, term: AnyTerm, mistakes: Mistakes) -> Step:
    """A term's formula, with those of the mistakes that can be made in it."""
    if (step := exercise.altered.get((term, mistakes))) is None:
        kind = exercise.kind(term)
        here = tuple(mistake for mistake in mistakes if kind in mistake.kinds)
        if here == mistakes:
            formula = exercise.formula(term)
            for mistake in here:
                formula = mistake.alter(exercise, term, formula) or formula
            step = Step(formula, [operand.term for operand in operands(formula) if operand.term])
        else:
            step = mistaken(exercise, term, here)
        exercise.altered[term, mistakes] = step
    return step


def _symbol(part: Expression) -> str:
    return part.name.text if isinstance(part, Operand) and part.name else ""


def _with_value(symbol: str, value: float) -> Alteration:
    """The mistake of taking another value for a symbol."""
    return lambda exercise, term, formula: rewritten(
        formula, lambda part: Operand(value) if _symbol(part) == symbol else None
    )


# Forward


def _without_bias(exercise: Exercise, term: AnyTerm, formula: Expression) -> Expression:
    def change(part: Expression) -> Expression | None:
        is_bias = isinstance(part, Operand) and part.row is None and _symbol(part).startswith("b(")
        return Operand(0.0) if is_bias else None

    return rewritten(formula, change)


def _in_base_10(exercise: Exercise, term: AnyTerm, formula: Expression) -> Expression:
    def change(part: Expression) -> Expression | None:
        return Apply(_LOG_10, part.operands) if isinstance(part, Apply) and part.operation is op.LN else None

    return rewritten(formula, change)


def _doubled(exercise: EpochExercise, term: Term, formula: Expression) -> Expression | None:
    model = exercise.now.model
    is_from_loss = term.kind == "row loss" or term.layer == len(model.hidden)
    has_half = model.loss in (squared, ROSENBLATT)
    return Apply(op.MULTIPLY, [Operand(2.0), formula]) if has_half and is_from_loss else None


# Backward


def _with_slope(
    slope: Slope, is_extra: bool, exercise: Exercise, term: AnyTerm, _: Expression
) -> Expression | None:
    """What arrives at an activation, times another slope than its own."""
    link = exercise.link(term)
    if not link or link.is_cancelled != is_extra:
        return None
    arriving, Z, Y = leaf(()), leaf(()), leaf(())
    if not (factor := slope(link.f, Z, Y)):
        return None
    known = {arriving: link.arriving, Z: link.Z, Y: link.Y}
    return Worked(known.get, lambda node: np.zeros(())).entry(arriving * factor)


def _slope_mistake(code: str, hint: str, slope: Slope, is_extra: bool = False) -> Mistake:
    return Mistake(code, hint, BACKWARD, partial(_with_slope, slope, is_extra), is_slope=True)


def _no_slope(f: Activation, Z: Node, Y: Node) -> Node | None:
    return None if f.is_linear else ONE


def _slope_of_z(f: Activation, Z: Node, Y: Node) -> Node | None:
    return f.slope(Z, Z) if f.saturates and not f.cornered else None


def _slope_twice(f: Activation, Z: Node, Y: Node) -> Node | None:
    return f.slope(Y, f(Y)) if not (f.cornered or f.is_linear or f.competes) else None


def _own_slope(f: Activation, Z: Node, Y: Node) -> Node | None:
    return None if f.cornered else f.slope(Z, Y)


def _own_output_only(f: Activation, Z: Node, Y: Node) -> Node | None:
    return f.slope(Z, Y) if f.competes else None


def _slope_of(other: Activation, from_output: bool) -> Mistake:
    """Another activation's slope, at the unit's own output or at the output that the other would give."""

    def slope(f: Activation, Z: Node, Y: Node) -> Node | None:
        return None if f.slope is other.slope else other.slope(Z, Y if from_output else other(Z))

    return _slope_mistake("wrong-slope", "This is what you get with another activation's slope.", slope)


def _only_path(number: int, exercise: Exercise, term: AnyTerm, formula: Expression) -> Expression | None:
    """One path alone, out of the outermost sum whose terms each bring back a later gradient."""

    def change(part: Expression) -> Expression | None:
        paths = parts_of(part, op.ADD)
        if number < 0 and isinstance(part, Apply) and paths[1:]:  # a residual's other way is a whole layer
            paths = list(part.operands)
        if len(paths) > max(1, number + 1) and all(
            any(exercise.is_gradient(operand.term) for operand in operands(path)) for path in paths
        ):
            return paths[number]
        return None

    return rewritten(formula, change)


def _only_last(axis: str, exercise: EpochExercise, term: Term, formula: Expression) -> Expression:
    """A weight's gradient from the last row alone, or from the last step or place alone."""
    deltas = [
        part.term for part in operands(formula) if isinstance(part.term, Term) and part.term.kind == "delta"
    ]
    last = max((getattr(delta, axis) for delta in deltas), default=None)
    dropped = {delta for delta in deltas if getattr(delta, axis) != last}
    return rewritten(
        formula, lambda part: Operand(0.0) if isinstance(part, Operand) and part.term in dropped else None
    )


def _through_new_weights(exercise: Exercise, term: AnyTerm, formula: Expression) -> Expression | None:
    if not isinstance(exercise, EpochExercise):
        return None
    return rewritten(
        formula, lambda part: exercise.updated(part, term) if isinstance(part, Operand) else None
    )


def _times_own_output(exercise: EpochExercise, term: Term, formula: Expression) -> Expression:
    """Each δ·source, and each δ of a bias, becomes δ·output."""

    def change(part: Expression) -> Expression | None:
        for factor in parts_of(part, op.MULTIPLY):
            if isinstance(factor, Operand) and isinstance(factor.term, Term) and factor.term.kind == "delta":
                return Apply(op.MULTIPLY, [factor, exercise.output(factor.term)])
        return None

    return rewritten(formula, change)


def _weights_times_own_output(exercise: EpochExercise, term: Term, formula: Expression) -> Expression | None:
    is_bias = term.at == len(exercise.now.layout.blocks[term.layer].sources)
    return None if is_bias else _times_own_output(exercise, term, formula)


def _not_divided(exercise: EpochExercise, term: Term, formula: Expression) -> Expression | None:
    if isinstance(formula, Apply) and _symbol(formula.operands[-1]) == "N":
        return formula.operands[0]
    return None


def _piled_up(exercise: EpochExercise, term: Term, formula: Expression) -> Expression | None:
    if not term.update:
        return None
    return Apply(op.ADD, [formula, exercise.operand(term._replace(update=term.update - 1))])


# The update


def _step_added(exercise: EpochExercise, term: Term, formula: Expression) -> Expression | None:
    if isinstance(formula, Apply) and formula.operation is op.SUBTRACT:
        return Apply(op.ADD, formula.operands)
    return None


_OWN_OUTPUT = "This is δ times the unit's own output, and not times the weight's source."
_NO_HALF = "This is what you get without the ½ in the loss."
_ONE_PATH = "This is what you get from one path alone. Where there are several, their gradients add."
_ONE_ROW = "This is what you get from the last row alone. The gradients of all the rows add."

# Mistakes that build a new formula come first, since several may be made in one term.
# Of two that explain a paper equally well, the first is named.
# Where a code comes more than once, people make that mistake in more than one way.
MISTAKES = (
    Mistake("no-bias", "This is what you get without the bias b.", ("Z",), _without_bias),
    _slope_mistake("no-slope", "This is what you get without the activation's slope f′.", _no_slope),
    _slope_mistake(
        "slope-of-z",
        "This is what you get with Z in the slope, where the unit's output belongs.",
        _slope_of_z,
    ),
    _slope_mistake(
        "slope-twice",
        "This is what you get by applying f′ to the output, which has been through f already. It takes Z.",
        _slope_twice,
    ),
    _slope_mistake(
        "extra-slope",
        "This is what you get with the output's slope, which the log-loss cancels. A squared loss keeps it.",
        _own_slope,
        is_extra=True,
    ),
    _slope_of(sigmoid, from_output=True),
    _slope_of(tanh, from_output=True),
    _slope_of(sigmoid, from_output=False),
    _slope_of(tanh, from_output=False),
    _slope_of(relu, from_output=True),
    Mistake("one-path", _ONE_PATH, BACKWARD, partial(_only_path, 0)),
    Mistake("one-path", _ONE_PATH, BACKWARD, partial(_only_path, 1)),
    Mistake("one-path", _ONE_PATH, BACKWARD, partial(_only_path, -1)),
    Mistake("one-path", _ONE_PATH, ("gradient",), partial(_only_last, "place")),
    Mistake("one-path", _ONE_ROW, ("gradient",), partial(_only_last, "at")),
    _slope_mistake("one-path", _ONE_PATH, _own_output_only),
    Mistake(
        "updated-weight",
        "This is what you get by sending δ back through the updated weights.",
        BACKWARD,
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
        "no-learning-rate",
        "This is what you get without the learning rate η.",
        ("after",),
        _with_value("η", 1.0),
    ),
    Mistake(
        "no-correction",
        "This is what you get without Adam's bias correction, which divides m and s by 1 − β^t.",
        ("after",),
        _with_value("t", 1e9),  # then β^t is 0, and nothing is corrected
    ),
    Mistake("log-base", "This is what you get with log₁₀ in place of ln.", ("row loss", "Y"), _in_base_10),
    Mistake("no-half", _NO_HALF, ("row loss",), _doubled),
    Mistake("no-half", _NO_HALF, ("row loss", "delta"), _doubled),
    Mistake(
        "sum-not-mean",
        "This is the sum over the rows. The mean divides it by their number N.",
        ("loss", "gradient"),
        _not_divided,
    ),
    Mistake(
        "piled-up",
        "This is what you get by adding to the last gradient. It must be cleared to 0 first.",
        ("gradient",),
        _piled_up,
    ),
)
USUAL = {mistake.code: mistake for mistake in reversed(MISTAKES)}  # the first way of making each
USUAL_MISTAKES = tuple(mistake for mistake in MISTAKES if USUAL[mistake.code] is mistake)
HINTS = {mistake.code: mistake.hint for mistake in USUAL_MISTAKES}

# A function that returns only gradients has no update to make this mistake in.
DOWNHILL = Mistake(
    "update-sign",
    "This is the gradient with its sign turned, as from y − Y. Subtracting it would go uphill.",
    ("gradient",),
    lambda exercise, term, formula: Apply(op.NEGATE, [formula]),
)
