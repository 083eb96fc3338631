"""A worked epoch as text, or as Markdown with LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

from gatelab.analysis.worked.chain import Chain, most_telling
from gatelab.analysis.worked.epoch import Update, WorkedEpoch
from gatelab.analysis.worked.explanation import Explanation
from gatelab.analysis.worked.terms import Term, escaped
from gatelab.analysis.worked.tidying import aligned_latex, sides
from gatelab.data.table import Table
from gatelab.graph.arithmetic import Calculation
from gatelab.nn.layout import Place
from gatelab.text.errors import InputError, check_limit, quoted

MOST_TERMS = 200_000  # rows × parameters, with a shared one counted at each of its places
_MOST_PATHS = 12  # of a sum in the chain rule; the rest are gathered into one


def check_size(worked: WorkedEpoch) -> None:
    _check_terms(len(worked.now.table) * worked.now.model.uses, "rows × parameters")


def _check_terms(count: int, what: str) -> None:
    if count > MOST_TERMS:
        raise InputError(
            f"{count:,} {what} are more than the {MOST_TERMS:,} that can be written out; use fewer rows or "
            "units, or follow one weight with `explain --chain` or on the app's Explain screen"
        )


def document(worked: WorkedEpoch, about: str, digits: int, markdown: bool = False) -> Iterator[str]:
    """Every term of the epoch, and then the chain rule for one weight."""
    check_size(worked)
    # Each output of a softmax is written with all the others in its denominator.
    softmaxes = [node for node in worked.now.model.sample.values if node.usual_form]
    in_denominators = sum(prod(node.shape[:-1]) * node.shape[-2] for node in softmaxes)
    terms_of_a_row = worked.now.model.uses + in_denominators
    _check_terms(len(worked.now.table) * terms_of_a_row, "terms of weights and of softmaxes")
    page = _Page(worked.now.table, digits, markdown)
    yield page.heading(1, f"From epoch {worked.now.epoch} to {worked.now.epoch + 1}: {about}")
    first = worked[0]
    for update in worked:
        explanation = Explanation(update)
        lead = f"Update {update.number + 1} of {len(worked)}. " if len(worked) > 1 else ""
        for phase in worked.phases:
            yield page.heading(2, lead + worked.terms.title(phase))
            for row, terms in groupby(explanation.of_phase(phase), explanation.row_of):
                if row:
                    yield page.heading(3, f"Row {row}")
                yield page.equations(map(explanation.step, terms))
    place, telling_row = most_telling(first.trace)
    yield from _chain_rule(page, first, place, [telling_row])


def chain_document(
    worked: WorkedEpoch, about: str, weight: str, digits: int, markdown: bool = False
) -> Iterator[str]:
    """Only the chain rule, for one weight, on each row of the first update."""
    parameter, *others = worked.now.layout.select(weight)
    if others:
        example = worked.now.layout.name(parameter)
        raise InputError(f"{quoted(weight)} is {len(others) + 1} weights; name one, as in {example}")
    if worked.now.layout.is_statistic[parameter]:
        raise InputError(f"{quoted(weight)} is a running statistic, and has no gradient")
    page = _Page(worked.now.table, digits, markdown)
    update = worked[0]
    place = worked.now.layout.place(parameter)
    yield page.heading(1, f"At epoch {worked.now.epoch}: {about}")
    yield from _chain_rule(page, update, place, range(len(update.rows)))
    yield page.heading(3, "Over the rows")
    yield page.equations([Explanation(update).step(Term(0, "gradient", *place))])


def _chain_rule(page: "_Page", update: Update, place: Place, rows: Sequence[int]) -> Iterator[str]:
    """From the loss back to a weight. Only one entry of each value on the way is shown."""
    explanation = Explanation(update, _MOST_PATHS)
    terms = explanation.terms
    chain = Chain(explanation)
    weight = explanation.weight(*place)
    back = [key for phase, keys in terms.steps.items() if phase.kind == "delta" for key in keys]
    check_limit(len(rows) * len(back), MOST_TERMS, "rows × links of the chain")
    lead = "Update 1. " if update.now.setup.updates > 1 else ""
    loss = "with C as the sum of all the rows' losses" if terms.ties_rows else "whose loss is C here"
    yield page.heading(2, f"{lead}The chain rule, link by link")
    for row in rows:
        Z = terms.nearest(Term(update.number, "Z", place.block, place.unit, row))
        yield page.heading(3, f"On row {explanation.row_of(Z)}, {loss}")
        steps = [Calculation(weight._replace(name=chain.symbol(Z, place.column)), weight)]
        for key in back[: back.index(("delta", place.block))]:
            steps += chain.back(terms.nearest(Term(update.number, *key, 0, row)))
        steps += chain.back(Z._replace(kind="delta"))
        yield page.equations([*steps, chain.by_weight(Z, place.column), chain.gradient(Z, place.column)])


class _Page(NamedTuple):
    table: Table
    digits: int
    markdown: bool

    def heading(self, level: int, text: str) -> str:
        if self.markdown:
            return f"{'#' * level} " + re.sub(r"([\\`*_\[\]<>$&#|~!])", r"\\\1", text) + "\n"
        return f"{text}\n{'=-'[level - 1] * len(text)}\n" if level < 3 else f"  {text}"

    def equations(self, steps: Iterable[Calculation]) -> str:
        """One block of text, which ends with an empty line."""
        lines = (self._equation(step) for step in steps)
        return (aligned_latex(lines) if self.markdown else "\n".join(lines)) + "\n"

    def _equation(self, step: Calculation) -> str:
        name, middle, result = sides(step, self.digits, self.markdown)
        name, *middle = (self.table.by_class(x, escaped if self.markdown else str) for x in (name, *middle))
        if self.markdown:
            return " ".join([name, r" \\ ".join(f"&= {side}" for side in middle) or "&", result])
        joined = f"\n    {'':{len(name)}} ".join(f"= {side}" for side in middle)
        return "    " + " ".join(filter(None, [name, joined, result]))
