"""A file's typed columns, before any of them is chosen as an input or a target."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from math import inf

import numpy as np

from gatelab.graph.arrays import Array, Indices, Mask
from gatelab.nn.layout import BIAS
from gatelab.text.errors import InputError, check_limit
from gatelab.text.numerals import exact

EDITION = 3  # of the rules in selection.py, for a file that is read now
MOST_ROWS = 250_000
MOST_COLUMNS = 4096
MOST_CELLS = 60_000_000
MOST_TEXT_CELLS = 25_000_000  # in a file that has more than plain numbers
DONT_CARE = inf  # `x` in a truth table. A missing value is NaN.
DATE = "date"  # the unit of a column of dates, which are held as days since DAY_0
DAY_0 = datetime(1970, 1, 1)


def check_size(rows: int, columns: int = 1) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
    check_limit(columns, MOST_COLUMNS, "columns")
    if rows * columns > MOST_CELLS:
        raise InputError(f"it has more than the limit of {MOST_CELLS:,} cells")


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or words. A word is held as its place in `words`."""

    name: str  # empty if the file gives none
    values: Array
    words: tuple[str, ...] = ()
    truths: tuple[str, ...] = ()  # how the file spells 0 and 1, if it says false and true
    slip: str = ""  # the bad cell that keeps these from being numbers, with its line
    unit: str = ""  # of its numbers, if the file gives one

    def __post_init__(self) -> None:
        places = self.values[~self.gaps]
        if self.values.ndim != 1 or (self.words and not np.isin(places, range(len(self.words))).all()):
            raise InputError("a column must hold a number, or one of its words, for each row")

    @property
    def gaps(self) -> Mask:
        return np.isnan(self.values)

    @property
    def known(self) -> Array:
        """The values that are neither missing nor don't-cares."""
        return self.values[np.isfinite(self.values)]

    @cached_property
    def distinct(self) -> Array:
        return np.unique(self.known)

    @property
    def is_whole(self) -> bool:
        return not self.words and bool((self.distinct == self.distinct.round()).all())

    @property
    def is_binary(self) -> bool:
        """All 0 or 1, or all −1 or 1."""
        values = set(self.distinct[:3].tolist())
        return not self.words and (values <= {0, 1} or values <= {-1, 1})

    def text(self, value: float) -> str:
        """A value as a cell that reads back as it."""
        if np.isnan(value):
            return "?"
        if value == DONT_CARE:
            return "x"
        if self.unit == DATE:
            return date_text(value)
        spellings = self.words or self.truths
        return spellings[int(value)] if spellings else exact(value)


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's columns, and what its layout says about them."""

    name: str
    columns: tuple[Column, ...]
    lines: Array  # where in the file each row is; 0 for a row that the format implies
    marked: int = 0  # how many of the last columns the file itself marks as outputs
    indexed: bool = False  # is the first column row labels, which pandas and R write with no name?
    skipped: tuple[int, ...] = ()  # lines below the header that are no rows, such as a total
    notes: tuple[str, ...] = ()
    # Which rules choose among the columns. A saved experiment keeps those that its weights were trained by.
    edition: int = 1

    def __post_init__(self) -> None:
        lengths = {len(column.values) for column in self.columns}
        if lengths != {len(self.lines)} or not 0 <= self.marked <= len(self.columns):
            raise InputError("a sheet needs columns of one length, with a line for each row")

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def has_header(self) -> bool:
        return any(column.name for column in self.columns)

    @property
    def names(self) -> list[str]:
        """A column with no name is called after its number: x3, or `column 3` if the file has its own x3."""
        taken = {column.name.casefold() for column in self.columns} if self.edition > 2 else set()
        return distinct(
            self.label(place) if column.name or f"x{place + 1}" in taken else f"x{place + 1}"
            for place, column in enumerate(self.columns)
        )

    def label(self, place: int) -> str:
        """A column, for a message."""
        return self.columns[place].name or f"column {place + 1}"

    def line(self, row: int) -> int:
        return int(self.lines[row])

    def gaps(self, places: Iterable[int]) -> Mask:
        """Which rows have a gap in any of these columns."""
        gaps = np.zeros(len(self), bool)
        for place in places:
            gaps |= self.columns[place].gaps
        return gaps

    def take(self, rows: Indices | Mask) -> "Sheet":
        if rows.dtype == bool and rows.all():
            return self
        columns = tuple(replace(column, values=column.values[rows]) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[rows])


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a prime added to each repeat. A weight is found by its input's name."""
    taken = {BIAS: None, "*": None}
    for name in names:
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)[2:]


def days_of(date: datetime) -> float:
    """A date as a number of days. One with a time zone is taken in UTC."""
    return (date.replace(tzinfo=None) - DAY_0 - (date.utcoffset() or timedelta())) / timedelta(days=1)


def date_text(days: float) -> str:
    """A number of days as a date such as 2024-01-31, with the time if it is not midnight."""
    try:
        return str(DAY_0 + timedelta(seconds=round(days * 86_400, 3))).removesuffix(" 00:00:00")
    except OverflowError:
        return exact(days)


def where(line: int, place: int, name: str) -> str:
    """A cell, for a message."""
    return f"line {line}, column {place + 1}" + (f" ({name})" if name else "")
