"""The selected unit's or weight's arithmetic in the present phase, under its path to the loss."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from gatelab.analysis.gradient_check import Checked, checked
from gatelab.analysis.worked.chain import Chain
from gatelab.analysis.worked.epoch import Update
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.matrices import Matrices
from gatelab.analysis.worked.terms import Term
from gatelab.analysis.worked.tidying import by_place, by_row
from gatelab.graph.arithmetic import Calculation
from gatelab.nn.layout import Place
from gatelab.text.numerals import short
from gatelab_tui.drawing.canvas import Line, span
from gatelab_tui.drawing.equations import Equation, with_shapes
from gatelab_tui.drawing.palette import DIM
from gatelab_tui.panels.explain.path import MOST_PATHS, ChainPath
from gatelab_tui.panels.panel import ScrollingText
from gatelab_tui.state.view import View

_ROOM_FOR_A_PATH = 6  # lines; with fewer, as under images, the arithmetic comes first
_ATTENTION = {
    "qk": "The better a key matches the query, the larger their dot product.",
    "score": "Dividing by √d keeps the scores from growing with the head's d units.",
    "masked": "The mask adds −∞ to each later place, so that it gets no share.",
    "share": "Softmax turns the scores into shares that add up to 1.",
    "mix": "Each place's value counts by its share.",
}


class _Page(NamedTuple):
    title: str
    equations: list[Equation]
    caption: str
    links: int = 0  # how many of the first equations the path shows too

    def renamed(self, rename: Callable[[str], str]) -> "_Page":
        equations = [
            one._replace(name=rename(one.name), middle=[*map(rename, one.middle)]) for one in self.equations
        ]
        return self._replace(title=rename(self.title), equations=equations)


class Arithmetic(ScrollingText):
    in_matrices = False  # is the rule in matrix form shown in place of the path?
    name_in_help = "Working"
    LEGEND = {
        "━━▶": "one path from the selected weight to the loss",
        "w(h1,x1)": "the weight into h1 from x1; b(h1) is its bias",
        "Z(h1) σ": "h1's weighted sum; the sigmoid, 1/(1 + e^−Z)",
        "Y y C": "the output, or with Y(4) class 4's; its target; the loss",
        "δ": "∂C/∂Z: how fast the loss rises with the unit's sum Z",
        "slope grad": "one arrow's derivative; their product back from C",
        "?": "not worked out yet",
    }

    def __init__(self, source: Callable[[], View], followed: Callable[[], int]) -> None:
        """`followed` is the weight that the user chose, which stays while the phases move through layers."""
        super().__init__(source)
        self._followed = followed

    def content(self, width: int) -> tuple[str, list[Line]]:
        view = self.view
        assert view.phase and view.update
        height = self.size.height
        most_terms = (
            8 if height >= 12 else MOST_PATHS if view.phase.kind == "delta" else min(max(height, 3), 5)
        )
        chain = Chain(Explanation(view.update, most_terms))
        page = _PAGES[view.phase.kind](view, chain).renamed(view.now.table.by_class)
        if self.in_matrices:
            rules = _matrix_lines(view, chain, width)
            options = _arrangements(page, lambda roomy: rules, width, needs_path=True)
        else:
            path = ChainPath(Chain(Explanation(view.update, MOST_PATHS)), view.phase, view.digits, width)
            weights = (view.now.layout.place(self._followed()), view.place)
            is_by_weight = view.phase.kind in ("gradient", "update")
            through = _Z(view, chain, view.place) if is_by_weight else view.term
            path.follow(*((_Z(view, chain, place), place.column) for place in weights), through=through)
            needs_path = view.phase.kind in ("delta", "gradient") and height >= _ROOM_FOR_A_PATH
            options = _arrangements(page, path.lines, width, needs_path)
        lines: list[Line] = []
        for lines in options:
            if len(lines) <= height:
                break
        has_room = len(lines) + 2 <= height and len(page.caption) <= width
        self.tip = "" if has_room else page.caption
        return page.title, [*lines, [], [span(page.caption, DIM)]] if has_room else lines


def _arrangements(
    page: _Page, above: Callable[[bool], list[Line]], width: int, needs_path: bool
) -> Iterator[list[Line]]:
    """Ways to lay a page out, from the most spacious to the tightest. `above` draws the path."""
    stacked = [line for equation in page.equations for line in equation.lines(width, equation.is_main)]
    whole = [line for equation in page.equations for line in equation.lines(width)]
    spaced = [line for equation in page.equations for line in [[], *equation.lines(width, equation.is_main)]]
    ladder = above(True)
    yield [[], *ladder, *spaced]
    yield [*ladder, [], *stacked]
    ladder = above(False)
    yield [*ladder, [], *stacked]
    yield [*ladder, *stacked]
    yield [*ladder, *whole]
    if not needs_path:
        yield whole
        numbers = [equation._replace(middle=equation.middle[-1:]) for equation in page.equations]
        for kept in (page.equations[page.links :], numbers, numbers[page.links :]):
            yield [line for equation in kept for line in equation.lines(width)]
    elif any(equation.is_main for equation in page.equations):  # the others may lose their numbers
        for kept in (page.equations, page.equations[page.links :]):
            yield [*ladder, *(line for equation in kept for line in equation.brief(width).lines(width))]


def _matrix_lines(view: View, chain: Chain, width: int) -> list[Line]:
    assert view.phase
    lines: list[Line] = []
    for rule in Matrices(chain.explanation.terms).equations(view.phase, view.place.block):
        equation = Equation(rule.name.text, [rule.formula.text], "", is_main=True)
        lines += with_shapes(equation.lines(width), rule.shapes, width)
    return lines


def _Z(view: View, chain: Chain, weight: Place) -> Term:
    """The sum that a weight goes into, at the selected place and row."""
    Z = view.term._replace(kind="Z", layer=weight.block, unit=weight.unit, at=view.batch_row)
    return chain.explanation.terms.nearest(Z)


def _unit_on_row(view: View, chain: Chain) -> str:
    value = chain.explanation.terms.quantities[view.term.key].name(view.term.unit, view.term.place)
    return f"{value.text} on {view.row_name}"


def _over_rows(view: View, chain: Chain, term: Term) -> Equation:
    """A sum with one number for each row, or for a filter's weight one for each place."""
    step = chain.explanation.step(term)
    if term.kind == "gradient" and term.layer in view.now.model.convolutions and len(view.rows) > 1:
        total = Equation.of(step._replace(expression=by_place(step.expression)), view.digits)
        return total._replace(name=f"{total.name}, place by place", middle=total.middle[-1:])
    return Equation.of(step._replace(expression=by_row(step.expression)), view.digits)


def _scaling(view: View, steps: list[Calculation]) -> list[Equation]:
    """How a file's values were scaled, in numbers only, since the unscaled values have no symbols."""
    equations = [Equation.of(step, view.digits) for step in steps]
    return [Equation(f"scaled {name}", middle[-1:], result) for name, middle, result, _ in equations]


def _forward(view: View, chain: Chain) -> _Page:
    assert view.phase
    terms = chain.explanation.terms.beside(view.term, view.phase)
    is_one_layer = {term.layer for term in terms} == {view.place.block}
    scaled = chain.scaled_source(_Z(view, chain, view.place), view.place.column) if is_one_layer else []
    equations = [Equation.of(chain.explanation.step(term), view.digits) for term in terms]
    symbol = chain.explanation.terms.quantities[view.term.key].symbol
    caption = _ATTENTION.get(symbol, "Each value is made from those before it.")
    if is_one_layer and len(terms) == 2:
        caption = "A unit weighs its sources, adds its bias, and applies its activation."
    return _Page(f"Forward: {_unit_on_row(view, chain)}", _scaling(view, scaled) + equations, caption)


def _loss(view: View, chain: Chain) -> _Page:
    assert view.phase
    of_row, of_all = chain.explanation.terms.beside(view.term, view.phase)
    equations = _scaling(view, chain.scaled_target(view.term))
    equations += [Equation.of(chain.explanation.step(of_row), view.digits), _over_rows(view, chain, of_all)]
    title = f"Loss on {view.row_name}, then over the rows"
    return _Page(title, equations, "The loss measures how far the outputs are from their targets.")


def _delta(view: View, chain: Chain) -> _Page:
    assert view.phase
    terms = chain.explanation.terms
    first, *others = terms.beside(view.term, view.phase)
    title = f"Back: {'δ' if first.kind == 'delta' else 'gradient'} of {_unit_on_row(view, chain)}"
    caption = "δ = ∂C/∂Z: how this row's loss changes with the unit's sum Z."
    if terms.ties_rows:
        caption = "Each row moves the others, so here C is the sum of all the rows' losses."
    if others or first.kind != "delta":
        steps = map(chain.explanation.step, [first, *others])
        caption = caption if terms.ties_rows else "Each gradient is made from those nearer to the loss."
        return _Page(title, [Equation.of(step, view.digits) for step in steps], caption)

    Z = first._replace(kind="Z")
    *links, delta = chain.delta(Z)
    cancelled = [Equation.of(step, view.digits, is_main=True) for step in chain.cancelled(Z)]
    equations = [Equation.of(step, view.digits) for step in links]
    equations.append(Equation.of(delta, view.digits, is_main=not cancelled))
    if cancelled:
        formulas = [equation.middle[0] for equation in cancelled]
        equations.append(cancelled[-1]._replace(middle=[" = ".join(formulas), *cancelled[-1].middle[1:]]))
        caption = "The slope cancels the denominators, and leaves output − target."
    elif Z.layer < len(terms.graph.layers) - 1 and len(chain.branches(view.term)) > 1 and not terms.ties_rows:
        caption = "This unit feeds several, so what comes back along each path adds up."
    return _Page(title, equations, chain.why_straight(Z) or caption, max(len(equations) - 2, 0))


def _gradient(view: View, chain: Chain) -> _Page:
    assert view.update
    name = view.now.layout.name(view.parameter)
    if view.now.layout.is_statistic[view.parameter]:
        return _Page(name, [], "A running statistic is measured, not learned, so it has no gradient.")
    Z = _Z(view, chain, view.place)
    product = Equation.of(chain.gradient(Z, view.place.column), view.digits, is_main=True)
    total = _over_rows(view, chain, Term(view.update.number, "gradient", *view.place))
    title = f"Chain rule for {name}"
    if len(view.rows) > 1:
        title += f" on {view.row_name}, then over the rows"
        product = product._replace(name=f"this row {product.name}")
        total = total._replace(name=f"all rows {total.name}")
    check = _checked(view.update, view.parameter)
    caption = f"Central differences give {short(check.differences, view.digits)}: {check.outcome}."
    return _Page(title + " and places" * bool(Z.place), [product, total], caption.replace("give -", "give −"))


def _update(view: View, chain: Chain) -> _Page:
    assert view.phase
    *before, new = map(chain.explanation.step, chain.explanation.of_weight(view.phase, view.place))
    equations = [Equation.of(step, view.digits) for step in before]
    equations.append(Equation.of(new, view.digits, is_main=True))
    caption = "Each weight moves against its gradient. All use the same old weights."
    if before:
        caption = "The step is made from the gradient. All use the same old weights."
    if view.now.layout.is_statistic[view.parameter]:
        caption = "A running statistic moves a little towards that of the batch."
    if view.now.rates[view.parameter] == 0:
        caption = "This weight is frozen, so it stays. f releases it."
    return _Page(f"Update of {view.now.layout.name(view.parameter)}", equations, caption)


_PAGES = {"forward": _forward, "loss": _loss, "delta": _delta, "gradient": _gradient, "update": _update}


@lru_cache(maxsize=1)
def _checked(update: Update, index: int) -> Checked:
    return checked(update.trace, index)
