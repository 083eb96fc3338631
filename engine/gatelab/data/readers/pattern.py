"""Telling a row of data from a heading, by how it compares with the rows below."""

import re
from collections import Counter
from itertools import zip_longest

from gatelab.data.readers.cells import BAR, Row, bus_names, reach
from gatelab.data.sheet import check_size
from gatelab.data.spellings import DONT_CARES, GAPS_AMONG_NUMBERS, TRUTHS, is_number, is_value
from gatelab.data.units import number_and_unit


class Pattern:
    """What the rows of data look like, going by the last of them."""

    def __init__(self, rows: list[Row]) -> None:
        sample = rows[len(rows) // 2 :][-40:]
        self.width = Counter(len(row.filled) for row in reversed(sample)).most_common(1)[0][0]
        self.length = Counter(reach(row.cells) for row in reversed(sample)).most_common(1)[0][0]
        check_size(1, self.length - 1)
        table = [row.cells for row in sample if len(row.cells) >= self.length]
        self.columns = [[cell for cell in column if cell] for column in zip(*table)]
        self.numeric = [_is_numeric(column, rows[-1].cells) for column in self.columns]
        self.has_truths = any(cell.lower() in TRUTHS for cell in rows[-1].cells)
        self.is_logic = all(numeric or not column for numeric, column in zip(self.numeric, self.columns))
        self._rows = rows[:1000]
        self._copies = Counter(tuple(row.cells) for row in self._rows)
        cut = (row.cells[: len(self.numeric)] for row in self._rows)
        self._counts = [Counter(column) for column in zip_longest(*cut)]

    def _recurs(self, row: Row, place: int) -> bool:
        """Does another row have the same in this column? A copy of the whole row shows nothing."""
        return self._counts[place][row.cells[place]] > self._copies[tuple(row.cells)]

    def tally(self, row: Row) -> Counter[str]:
        """How many cells are values, truth values, don't-cares, names in a number's place, and new words."""
        tally = Counter[str]()
        for place, (cell, numeric) in enumerate(zip(row.cells, self.numeric)):
            spelling = cell.lower()
            if spelling in GAPS_AMONG_NUMBERS or cell == BAR:
                continue
            if spelling in DONT_CARES and self.is_logic:
                tally["free"] += 1
            elif numeric and spelling in TRUTHS and (self.has_truths or len(cell) > 1):
                tally["truths"] += 1
            elif (numeric and is_number(number_and_unit(cell)[0])) or (
                spelling not in TRUTHS and self._recurs(row, place)
            ):
                tally["values"] += 1
            else:
                tally["names" if numeric else "words"] += 1
        return tally

    def is_heading(self, row: Row) -> bool:
        """A row with a typing slip is not one, so that it is refused and not passed over."""
        tally = self.tally(row)
        if not any(self.numeric):
            return tally["words"] > tally["values"]
        if self._is_numbering(row):
            return True
        return tally["names"] > tally["values"] and tally["names"] >= tally["truths"]

    def is_data(self, row: Row) -> bool:
        tally = self.tally(row)
        has_values = tally["values"] or tally["truths"] or tally["free"]
        is_full = len(row.cells) >= self.length and 2 * len(row.filled) > self.width
        return bool(has_values) and is_full and not tally["names"] and not self.is_heading(row)

    def is_wide(self, row: Row) -> bool:
        """Has it about a name for each column?"""
        names = sum(len(bus_names(cell)) for cell in row.filled[: self.width])
        return names >= max(self.width - 1 - self.width // 4, min(2, self.width))

    def _is_numbering(self, row: Row) -> bool:
        """Columns may be named `0,1,2`, as pandas does it, or `0,1,target` or `town,2020,2021`."""
        numbers = [cell for cell in row.filled if is_number(cell)]
        others = [cell for cell in row.filled if not is_number(cell)]
        if len(numbers) < 2 or not counts_up(numbers) or row is self._rows[-1]:
            return False
        if others and 1900 <= int(numbers[0]) <= 2100:
            return not counts_up([cell for cell in self._rows[-1].filled if is_number(cell)])
        if others:
            return bool(self.tally(row)["names"]) and all(len(cell) > 1 or cell in "yY" for cell in others)
        below = self._rows[self._rows.index(row) + 1]
        if numbers[0] != "0" or counts_up(below.filled):
            return False
        return len(numbers) >= 5 or not row.cells[0] or self._stands_out(row)

    def _stands_out(self, row: Row) -> bool:
        """Could `0,1,2` not be a row like the others? `0,1` could be, unless it stands over words."""
        columns = zip_longest(*(other.cells for other in self._rows if other.line > row.line), fillvalue="")
        for cell, column, numeric in zip(row.cells, columns, self.numeric):
            decimals = all("." in other for other in column if other)
            bits = set(column) <= {"0", "1"} and cell not in ("0", "1")
            if not numeric or (len(row.filled) > 2 and (decimals or bits)):
                return True
        return False


def _is_numeric(column: list[str], last_row: list[str]) -> bool:
    """Mostly values. F alone may be a word, as beside M, unless the table is all truth values."""
    values = sum(is_value(number_and_unit(cell)[0]) for cell in column)
    is_mostly_values = 2 * values >= len(column) > 0
    letters = {cell.lower() for cell in column}
    is_all_truths = all(cell.lower() in (*TRUTHS, *DONT_CARES, "0", "1", "", BAR) for cell in last_row)
    return is_mostly_values and (is_all_truths or not letters <= {"f", "x", "-", "?"})


def counts_up(cells: list[str]) -> bool:
    if not all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + step for step, cell in enumerate(cells))
