"""A worked epoch as text, or as Markdown with LaTeX."""

import re
from collections.abc import Iterator
from itertools import groupby

from gatelab.analysis.worked.epoch import Phase, Update, WorkedEpoch
from gatelab.analysis.worked.working import Term, Working
from gatelab.nn.layout import Layout
from gatelab.text.errors import InputError

MOST_TERMS = 200_000  # rows × parameters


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

    def heading(level: int, text: str) -> str:
        if markdown:
            return f"{'#' * level} " + re.sub(r"([\\`*_\[\]<>$&#|~!])", r"\\\1", text) + "\n"
        return f"{text}\n{'=-'[level - 1] * len(text)}\n" if level < 3 else f"  {text}"

    yield heading(1, f"From epoch {worked.now.epoch} to {worked.now.epoch + 1}: {about}")
    for update in worked:
        working = Working(update)
        lead = f"Update {update.number + 1} of {len(worked)}. " if len(worked) > 1 else ""
        for phase in worked.phases:
            yield heading(2, lead + title(phase, worked.now.layout))
            for row, terms in groupby(working.all_terms(phase), lambda term, u=update: row_of(term, u)):  # type: ignore[misc]
                if row:
                    yield heading(3, f"Row {row}")
                steps = [working.step(term).parts(digits, markdown) for term in terms]
                if markdown:
                    lines = (
                        rf"{name} &= {formula} \\ &= {numbers} {result}"
                        for name, formula, numbers, result in steps
                    )
                    yield "$$\n\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n$$"
                else:
                    for name, formula, numbers, result in steps:
                        yield f"    {name} = {formula}\n    {'':{len(name)}} = {numbers} {result}"
                yield ""
