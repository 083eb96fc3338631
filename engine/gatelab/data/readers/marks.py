"""How a truth table marks its outputs: with a bar, or with an empty column as Digital and Logic Friday do."""

from dataclasses import replace

import numpy as np

from gatelab.data.dont_cares import Terms
from gatelab.data.sheet import DONT_CARE, Sheet, check_size


def with_marked_outputs(sheet: Sheet, bars: list[int], spacers: list[int]) -> Sheet:
    """`bars` and `spacers` say how many columns stand before each bar and each empty column."""
    count = len(sheet.columns)
    inner_bars = {before for before in bars if 0 < before < count}
    if len(inner_bars) == 1:
        return replace(sheet, marked=count - inner_bars.pop())
    inner = {before for before in spacers if 0 < before < count}
    is_logic = all(column.is_binary and not column.gaps.any() for column in sheet.columns)
    if len(inner) != 1 or not is_logic:
        return sheet
    inputs = inner.pop()
    terms = Terms.of(sheet, list(range(inputs)), list(range(inputs, count)))
    if count - inputs > 1 and _is_only_a_spacer(terms):
        return sheet
    marked = replace(sheet, marked=count - inputs)
    return _completed(marked, terms) if _lists_only_ones(terms) else marked


def _is_only_a_spacer(terms: Terms) -> bool:
    """In `a,,b,y` most values of a come twice, so b is no output."""
    firsts, _ = terms.groups()
    return 2 * len(firsts) <= len(terms.lines) and bool(terms.conflict())


def _lists_only_ones(terms: Terms) -> bool:
    """These programs may list only the terms that make some output 1. Every other output is 0."""
    if (terms.inputs == -1).any() or (terms.targets == -1).any():
        return False
    has_overlaps = np.isnan(terms.inputs).any()
    return bool((terms.targets != 0).any(axis=1).all() and (has_overlaps or not terms.conflict()))


def _completed(sheet: Sheet, terms: Terms) -> Sheet:
    # Where terms overlap, 1 outranks a don't-care, which outranks 0.
    between = 0.5
    rows, _ = terms._replace(targets=np.nan_to_num(terms.targets, nan=between)).expanded()
    rows, notes = rows.completed(0)
    check_size(len(rows.lines))
    rows = rows._replace(targets=np.where(rows.targets == between, DONT_CARE, rows.targets))
    columns = rows.columns([column.name for column in sheet.columns])
    return replace(sheet, columns=columns, lines=rows.lines, notes=sheet.notes + notes)
