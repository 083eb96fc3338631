"""A worked epoch as text, or as Markdown with LaTeX."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import NamedTuple

from gatelab.analysis.worked.chain import Chain, most_telling
from gatelab.analysis.worked.epoch import Phase, Update, WorkedEpoch
from gatelab.analysis.worked.tidying import sides
from gatelab.analysis.worked.working import Term, Working
from gatelab.graph.arithmetic import Calculation
from gatelab.nn.layout import Layout, Place
from gatelab.text.errors import InputError, quoted

MOST_TERMS = 200_000  # rows × parameters
_MOST_PATHS = 12  # of a sum in the chain rule; the rest are gathered into one


def check_size(worked: WorkedEpoch) -> None:
    if (size := len(worked.now.table) * worked.now.layout.size) > MOST_TERMS:
        raise InputError(
            f"{size:,} rows × parameters are more than the {MOST_TERMS:,} that can be written out"
        )


def title(phase: Phase, layout: Layout) -> str:
    last = len(layout.blocks) - 1
    layer = "output" if phase.layer == last else "hidden" if last == 1 else f"hidden {(phase.layer or 0) + 1}"
    return {
        "forward": f"Forward: {layer}",
        "loss": "Loss",
        "delta": f"δ: {layer}",
        "gradient": "Gradients",
        "update": "Update",
    }[phase.kind]


def row_of(term: Term, update: Update) -> str | None:
    """The row that a term belongs to, if it belongs to one."""
    by_row = term.kind in ("Z", "Y", "row loss", "delta")
    return update.now.table.label(int(update.rows[term.at])) if by_row else None


def document(worked: WorkedEpoch, about: str, digits: int, markdown: bool = False) -> Iterator[str]:
    check_size(worked)
    page = _Page(digits, markdown)
    yield page.heading(1, f"From epoch {worked.now.epoch} to {worked.now.epoch + 1}: {about}")
    first = worked[0]
    for update in worked:
        working = Working(update)
        lead = f"Update {update.number + 1} of {len(worked)}. " if len(worked) > 1 else ""
        for phase in worked.phases:
            yield page.heading(2, lead + title(phase, worked.now.layout))
            for row, terms in groupby(working.all_terms(phase), partial(row_of, update=update)):
                if row:
                    yield page.heading(3, f"Row {row}")
                yield from page.equations(map(working.step, terms))
    place, telling_row = most_telling(first.trace)
    yield from _chain_rule(page, first, place, [telling_row])


def chain_document(
    worked: WorkedEpoch, about: str, weight: str, digits: int, markdown: bool = False
) -> Iterator[str]:
    """Only the chain rule, for one weight, on each row of the first update."""
    check_size(worked)
    parameter, *others = worked.now.layout.select(weight)
    if others:
        example = worked.now.layout.name(parameter)
        raise InputError(f"{quoted(weight)} is {len(others) + 1} weights; name one, as in {example}")
    page = _Page(digits, markdown)
    update = worked[0]
    place = worked.now.layout.place(parameter)
    yield page.heading(1, f"At epoch {worked.now.epoch}: {about}")
    yield from _chain_rule(page, update, place, range(len(update.rows)))
    yield page.heading(3, "Over the rows")
    yield from page.equations([Working(update).step(Term(0, "gradient", *place))])


def _chain_rule(page: "_Page", update: Update, place: Place, rows: Iterable[int]) -> Iterator[str]:
    """From the loss back to a weight. In each layer between, one unit stands for the rest."""
    working = Working(update, _MOST_PATHS)
    weight = working.weight(*place)
    lead = "Update 1. " if update.now.setup.updates > 1 else ""
    yield page.heading(2, f"{lead}The chain rule, link by link")
    for row in rows:
        chain = Chain(working, row)
        yield page.heading(3, f"On row {update.now.table.label(int(update.rows[row]))}, whose loss is C here")
        steps = [Calculation(weight._replace(name=chain.symbol(place)), weight)]
        for layer in reversed(range(place.block, len(working.blocks))):
            unit = place.unit if layer == place.block else 0
            steps += chain.working_for_delta(layer, unit)
            steps += chain.cancelled(layer, unit)
        yield from page.equations([*steps, chain.by_weight(place), chain.gradient(place)])


class _Page(NamedTuple):
    digits: int
    markdown: bool

    def heading(self, level: int, text: str) -> str:
        if self.markdown:
            return f"{'#' * level} " + re.sub(r"([\\`*_\[\]<>$&#|~!])", r"\\\1", text) + "\n"
        return f"{text}\n{'=-'[level - 1] * len(text)}\n" if level < 3 else f"  {text}"

    def equations(self, steps: Iterable[Calculation]) -> Iterator[str]:
        lines = [self._equation(step) for step in steps]
        if self.markdown:
            yield "$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$"
        else:
            yield from lines
        yield ""

    def _equation(self, step: Calculation) -> str:
        name, middle, result = sides(step, self.digits, self.markdown)
        if self.markdown:
            return " ".join([name, r" \\ ".join(f"&= {side}" for side in middle) or "&", result])
        joined = f"\n    {'':{len(name)}} ".join(f"= {side}" for side in middle)
        return "    " + " ".join(filter(None, [name, joined, result]))
