"""The line or two that say what was read from a file."""

from gatelab.data.choices import Choices
from gatelab.data.encoding import Code
from gatelab.data.selection import Selection
from gatelab.data.sheet import Sheet
from gatelab.data.table import Table
from gatelab.text.wording import counted, listed


def summary(table: Table, test: Table | None, choices: Choices) -> str:
    rows = counted(len(table), "row")
    if test:
        rows += f" to train on and {len(test):,} to test on"
    parts = [f"Read {table.name}: {rows}", _targets(table, choices), _inputs(table, choices)]
    return "; ".join(parts) + "."


def _targets(table: Table, choices: Choices) -> str:
    codes = table.encoding.targets
    names = listed([code.name for code in codes])
    if classes := table.class_names:
        return f"the target is {names}, with the classes {listed(classes, 6)}"
    about = "two-valued" if table.classes else "numbers" if codes[1:] else "a number"
    subject = "the targets are" if codes[1:] else "the target is"
    return f"{subject} {names}, {about}" + (f", {_scaled(choices)}" if codes[0].is_scaled else "")


def _inputs(table: Table, choices: Choices) -> str:
    codes = table.encoding.inputs
    scaled = [code for code in codes if code.is_scaled]
    worded = [code for code in codes if code.words]
    names = listed([code.name for code in codes])
    subject = f"the inputs are {names}" if codes[1:] else f"the input is {names}"
    if len(scaled) == len(codes):
        return f"{subject}, {_scaled(choices)}"
    if len(worded) == len(codes):
        return f"{subject}, with a 0/1 input for each word"
    parts = [f"{_some(scaled)} {_scaled(choices)}"] if scaled else []
    parts += [f"a 0/1 input for each word of {_some(worded)}"] if worded else []
    return f"{subject}, with {' and '.join(parts)}" if parts else f"{subject}, as written"


def _some(codes: list[Code]) -> str:
    return listed([code.name for code in codes]) if len(codes) <= 3 else f"{len(codes):,} of them"


def _scaled(choices: Choices) -> str:
    if choices.encoding and choices.encoding.is_scaled:
        return "scaled as the weights file says"
    return "scaled from 0 to 1" if choices.scale == "minmax" else "standardised"


def on_rows(used: Sheet, selection: Selection, gappy: list[int]) -> tuple[str, ...]:
    """What was left out, filled in or added, as one line. `gappy` are the lines left out for their gaps."""
    left = [f"{used.label(place)} ({why})" for place, why in sorted(selection.left_out.items())]
    parts = [listed(left, 6)] if left else []
    if gappy:
        parts.append(f"{counted(len(gappy), 'row')} with gaps ({_lines(gappy)})")
    if used.skipped:
        parts.append(f"the footer ({_lines(list(used.skipped))})")
    sentences = [f"Left out {'; '.join(parts)}."] if parts else []
    gaps = {place: int(used.columns[place].gaps.sum()) for place in selection.inputs}
    if filled := [used.label(place) for place, count in gaps.items() if count]:
        sentences.append(f"Filled {counted(sum(gaps.values()), 'gap')} in {listed(filled)}.")
    sentences += used.notes
    return (" ".join(sentences),) if sentences else ()


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {listed([str(line) for line in lines], 7)}"
