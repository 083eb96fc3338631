"""Truth tables: don't-cares, contradictory rows, and the marks that set the outputs apart."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gatelab.data.sheet import DONT_CARE, MOST_CELLS, MOST_ROWS, Column, Sheet, check_size
from gatelab.graph.arrays import Array, Indices
from gatelab.text.errors import InputError


class Terms(NamedTuple):
    """Rows of a truth table, with the lines that they came from. NaN is a don't-care."""

    lines: Array
    inputs: Array
    targets: Array

    @classmethod
    def of(cls, sheet: Sheet, inputs: list[int], targets: list[int]) -> "Terms":
        def block(places: list[int]) -> Array:
            values = np.column_stack([sheet.columns[place].values for place in places])
            return np.where(values == DONT_CARE, np.nan, values)

        return cls(sheet.lines, block(inputs), block(targets))

    def columns(self, names: list[str]) -> tuple[Column, ...]:
        values = np.nan_to_num(np.hstack([self.inputs, self.targets]), nan=DONT_CARE, posinf=DONT_CARE)
        return tuple(map(Column, names, values.T))

    def take(self, rows: Indices) -> "Terms":
        return Terms(self.lines[rows], self.inputs[rows], self.targets[rows])

    def expanded(self) -> tuple["Terms", Indices]:
        """Each don't-care input replaced by its two values, low first; and the term that each row is from."""
        free = np.isnan(self.inputs)
        counts = 2.0 ** np.minimum(free.sum(axis=1), 40)
        width = self.inputs.shape[1] + self.targets.shape[1]
        if counts.sum() > min(4 * MOST_ROWS, MOST_CELLS / width):
            raise InputError(f"it stands for {counts.sum():,.0f} rows or more, which is past the limit")
        source = np.repeat(np.arange(len(counts)), counts.astype(int))
        # A term's rows count up in binary, with one digit for each of its don't-cares.
        count = np.arange(len(source)) - (counts.cumsum() - counts).astype(int)[source]
        digit = free[:, ::-1].cumsum(axis=1)[:, ::-1] - free
        bits = (count[:, None] >> digit[source]) & 1
        low = -1 if (self.inputs == -1).any() else 0
        rows = self.take(source)
        return rows._replace(inputs=np.where(free[source], np.where(bits, 1, low), rows.inputs)), source

    def groups(self) -> tuple[Indices, Indices]:
        """The first row with each set of inputs, and for every row which set it has."""
        row_bytes = f"V{8 * self.inputs.shape[1]}"
        rows = np.ascontiguousarray(self.inputs + 0.0).view(row_bytes).ravel()  # adding 0 turns −0 into 0
        _, firsts, group = np.unique(rows, return_index=True, return_inverse=True)
        return firsts, group

    def _extreme(self, pick: np.ufunc, firsts: Indices, group: Indices) -> Array:
        targets = self.targets[firsts]
        pick.at(targets, group, self.targets)
        return targets

    def conflict(self) -> str:
        """The first two lines that ask different targets of the same inputs, if any do."""
        firsts, group = self.groups()
        if len(firsts) == len(group):
            return ""
        lowest = self._extreme(np.fmin, firsts, group)
        highest = self._extreme(np.fmax, firsts, group)
        differing = np.argwhere((lowest < highest)[group])
        if not len(differing):
            return ""
        row, output = differing[0]
        rows = np.flatnonzero((group == group[row]) & ~np.isnan(self.targets[:, output]))
        other = rows[self.targets[rows, output] != self.targets[rows[0], output]][0]
        first, second = sorted(self.lines[[rows[0], other]])
        return f"line {first:.0f} and line {second:.0f} give different targets for the same inputs"

    def merged(self) -> tuple["Terms", Indices]:
        """One row for each set of inputs, with the highest target that any gives; and which rows stay."""
        firsts, group = self.groups()
        order = np.argsort(firsts)
        rows = self.take(firsts)._replace(targets=self._extreme(np.fmax, firsts, group))
        return rows.take(order), firsts[order]

    def completed(self, rest: float) -> tuple["Terms", tuple[str, ...]]:
        """Every combination of 0/1 inputs, in order, and a note of how many were added.

        A target that no row gives is `rest`.
        """
        anything = Terms(
            np.zeros(1),
            np.full((1, self.inputs.shape[1]), np.nan),
            np.full((1, self.targets.shape[1]), np.nan),
        )
        everything, _ = anything.expanded()
        both = Terms(*(np.concatenate(pair) for pair in zip(everything, self)))
        whole, _ = both.merged()
        added = len(whole.lines) - len(self.groups()[0])
        rows = "1 row that is" if added == 1 else f"{added:,} rows that are"
        note = f"Added {rows} not listed, with outputs of {rest:g}, as the format says."
        return whole._replace(targets=np.nan_to_num(whole.targets, nan=rest)), (note,) if added else ()


def with_marked_outputs(sheet: Sheet, bars: list[int], spacers: list[int]) -> Sheet:
    """The sheet with the outputs that a bar marks, or an empty column as in Digital and Logic Friday.

    `bars` and `spacers` say how many columns stand before each bar and each empty column.
    """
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
    """Is the empty column only spacing? In `a,,b,y` most values of a come twice, so b is not an output."""
    firsts, _ = terms.groups()
    return 2 * len(firsts) <= len(terms.lines) and bool(terms.conflict())


def _lists_only_ones(terms: Terms) -> bool:
    """Are only the terms listed that make some output 1? Every other output is then 0."""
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
