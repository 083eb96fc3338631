"""From rows of cells to the columns' names and the rows of data. Titles, units and footers are set aside."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import compress, zip_longest
from typing import NamedTuple

from gatelab.data.readers.cells import BAR, HEADING_ROWS, Cells, Row, bus_names, reach
from gatelab.data.sheet import check_size
from gatelab.data.spellings import (
    DONT_CARES,
    GAPS_AMONG_NUMBERS,
    TRUTHS,
    is_number,
    is_unit,
    is_value,
    number_and_unit,
    word_key,
)
from gatelab.text.errors import InputError
from gatelab.text.wording import counted, plain

_MARKED_UNIT = re.compile(r"[(\[].*|.*[%$€£].*|[-–]")
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|avg\.?|median):?", re.IGNORECASE)
_MOST_FOOTERS = 5


class Body(NamedTuple):
    """The cells of the data, column by column."""

    names: list[str]
    columns: list[tuple[str, ...]]
    lines: list[int]
    indexed: bool = False
    skipped: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  # the cells of a row of units
    is_typed: bool = False  # as in Cells

    @classmethod
    def of(cls, names: list[str], rows: list[Row]) -> "Body":
        """From rows, each of which must have a cell for each column, and no more."""
        if not rows:
            raise InputError("it has no rows of data")
        width = _width(names, rows)
        check_size(len(rows), width)
        for row in rows:
            if len(row.cells) < width or (len(row.cells) > width and any(row.cells[width:])):
                count = max(reach(row.cells), min(len(row.cells), width))
                bars = row.cells.count(BAR)
                raise InputError(f"line {row.line} has {counted(count - bars, 'value')}, not {width - bars}")
        columns = list(zip(*(row.cells for row in rows)))[:width]
        return cls((names + [""] * width)[:width], columns, [row.line for row in rows])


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
        self.has_truths = any(cell.lower() in TRUTHS for cell in compress(rows[-1].cells, self.numeric))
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
            elif numeric and spelling in TRUTHS:  # a column of numbers may well be called T
                tally["names"] += 1
            elif (numeric and is_number(number_and_unit(cell)[0])) or self._recurs(row, place):
                tally["values"] += 1
            else:
                tally["names" if numeric else "words"] += 1
        return tally

    def is_heading(self, row: Row) -> bool:
        """Is it mostly names? A row of data with one typing slip is not, so that the slip is refused."""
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
        """Has it roughly one cell for each column?"""
        names = sum(len(bus_names(cell)) for cell in row.filled[: self.width])
        return names >= max(self.width - 1 - self.width // 4, min(2, self.width))

    def _is_numbering(self, row: Row) -> bool:
        """Is it a header of numbers, such as pandas's `0,1,2`, `0,1,target` or `town,2020,2021`?"""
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
        """Is `0,1,2` unlike the rows below it, which hold words, decimals or bits?"""
        columns = zip_longest(*(other.cells for other in self._rows if other.line > row.line), fillvalue="")
        for cell, column, numeric in zip(row.cells, columns, self.numeric):
            decimals = all("." in other for other in column if other)
            bits = set(column) <= {"0", "1"} and cell not in ("0", "1")
            if not numeric or (len(row.filled) > 2 and (decimals or bits)):
                return True
        return False


def header_and_body(cells: Cells, words: Collection[str] = ()) -> Body:
    """Find the header. A first row of nothing but known `words` is data."""
    rows = cells.rows
    starts_with_values = bool(rows) and set(map(word_key, rows[0].cells)) <= set(map(word_key, words))
    header, first = (None, 0) if starts_with_values and not cells.has_header else _heading(cells)
    names = header.cells if header else []
    below = rows[rows.index(header) + 1 : first] if header else []
    notes = [f"Took line {row.line} for the units." for row in below]
    if not header and rows[1:] and _might_be_numbering(rows):
        notes.append(f"Took line {rows[0].line} for a row, and not for the columns' numbers.")
    rows, skipped = _without_asides(rows[first:], names)
    if not header and rows and len(cells.comment) == reach(rows[0].cells):
        names = list(cells.comment)
    names = _spread_buses([plain(name) for name in names])
    if names and re.match(r"#\w", names[0]):
        names[0] = names[0][1:]
    if _has_row_names(names, rows):
        names = ["", *names]
    elif cells.is_spaced and rows and len(names) < len(rows[-1].cells) == len(rows[0].cells):
        names = []
    body = Body.of(names, rows)
    units = tuple(plain(cell).strip("()[]") for row in below for cell in row.cells)
    body = body._replace(indexed=_is_indexed(body), skipped=skipped, units=units)
    return body._replace(notes=(*cells.notes, *notes), is_typed=cells.is_typed)


def _width(names: list[str], rows: list[Row]) -> int:
    """The usual length of a row. A separator at the end of a line adds no column."""
    lengths = Counter(len(row.cells) for row in reversed(rows))
    named = reach(names)
    usual = max(lengths, key=lambda length: (lengths[length], length == named))
    if lengths[named] and len(rows) <= 3:
        usual = named
    while usual > named and not any(row.cells[usual - 1] for row in rows if len(row.cells) >= usual):
        usual -= 1
    return max(usual, named)


def _heading(cells: Cells) -> tuple[Row | None, int]:
    """The header, if there is one, and where the data starts."""
    rows = cells.rows
    if len(rows) < 2:
        is_data = any(is_value(cell) for row in rows for cell in row.filled) and not cells.has_header
        return None, 0 if is_data else 1
    pattern = Pattern(rows)
    top = rows[: min(HEADING_ROWS, len(rows) - 1)]
    has_header = cells.has_header or (_is_over_an_index(rows) and pattern.is_data(rows[1]))
    header = 0 if has_header else None
    for place, row in enumerate([] if has_header else top):
        if pattern.is_data(row):
            break
        if pattern.is_wide(row) and pattern.is_heading(row):
            if header == place - 1 and not _is_under_a_title(pattern, row, rows[header], cells.is_spaced):
                break
            header = place
    if header is None:
        return None, next((place for place, row in enumerate(top) if not _is_title(pattern, row)), len(top))
    has_units = header + 2 < len(rows) and _is_units(pattern, rows[header + 1], rows[header])
    return rows[header], header + (2 if has_units else 1)


def _is_over_an_index(rows: list[Row]) -> bool:
    """Does the first row name every column but the first, which labels the rows? pandas and R write that."""
    corner, *names = rows[0].cells
    labels = [row.cells[0] for row in rows[1:1000]]
    return not corner and all(names) and not any(map(is_number, names)) and _are_labels([corner, *labels])


def _is_under_a_title(pattern: Pattern, row: Row, above: Row, is_spaced: bool) -> bool:
    """Is this row the header, and the one above a title? Otherwise this one is units, or data."""
    names = above.filled
    if any(is_number(name) or name.endswith(":") for name in names) or len(set(names)) < len(row.filled):
        return len(names) < len(row.filled) or not _looks_like_units(row, above)
    is_apart = is_spaced or above.line < row.line - 1
    has_values = bool(pattern.tally(row)["values"])
    return is_apart and any(pattern.numeric) and not has_values and not _looks_like_units(row, above)


def _might_be_numbering(rows: list[Row]) -> bool:
    first = rows[0].cells
    is_measured = any("." in cell for cell in rows[1].cells)
    return is_measured and len(first) > 1 and first[0] == "0" and counts_up(first)


def _is_title(pattern: Pattern, row: Row) -> bool:
    if len(row.filled) == 1 < pattern.width:
        return True
    is_odd = len(row.filled) != pattern.width and bool(pattern.tally(row)["names"])
    return is_odd or pattern.is_heading(row)


def _is_units(pattern: Pattern, row: Row, header: Row) -> bool:
    """Is it a row of units, such as `cm,cm,` under `length,width,kind`?"""
    tally = pattern.tally(row)
    if tally["values"] or tally["truths"] or not tally["names"]:
        return False
    return tally["names"] > 1 or _looks_like_units(row, header)


def _looks_like_units(row: Row, above: Row) -> bool:
    repeats = len(set(row.filled)) < len(row.filled)
    units = sum(is_unit(cell) or bool(_MARKED_UNIT.fullmatch(cell)) for cell in row.filled)
    has_blanks = len(row.cells) == len(above.cells) and len(row.filled) < len(above.filled)
    return repeats or has_blanks or 2 * units > len(row.filled)


def _without_asides(rows: list[Row], names: list[str]) -> tuple[list[Row], tuple[int, ...]]:
    """The rows without any footer or repeats of the header, and the numbers of the footer's lines."""
    end = len(rows)
    # In a column of words, `total` may be a value like any other.
    above = {row.cells[0].lower() for row in rows[-1000:-_MOST_FOOTERS] or rows[:1]}
    while end > max(1, len(rows) - _MOST_FOOTERS) and _is_footer(rows[end - 1], rows[0], above):
        end -= 1
    has_names = not all(map(is_value, names))
    kept = [row for row in rows[:end] if row.cells != names] if has_names else rows[:end]
    return kept, tuple(row.line for row in rows[end:])


def _is_footer(row: Row, first: Row, above: set[str]) -> bool:
    start, *rest = row.filled
    if start.lower() in above:
        return False
    if _TOTAL.fullmatch(start):
        return bool(rest) and all(map(is_number, rest)) and start == row.cells[0]
    is_remark = not rest and len(first.filled) > 1 and start == row.cells[0]
    return is_remark and bool(re.search(r"[^\W\d]{2}", start) and re.search(r"[\s:]", start))


def _spread_buses(names: list[str]) -> list[str]:
    """A name for each bit of a bus. Logisim's CSV names it once, and leaves the other cells empty."""
    check_size(1, reach(names) - 1)
    spread = list(names)
    for place, name in enumerate(names):
        bits = bus_names(name)
        if len(bits) > 1 and not any(names[place + 1 : place + len(bits)]):
            spread[place : place + len(bits)] = bits
    return spread


def _has_row_names(names: list[str], rows: list[Row]) -> bool:
    """Does each row start with a name that has no place in the header, as R writes them?"""
    if not (names and names[0] and rows) or max(reach(row.cells) for row in rows[:50]) != reach(names) + 1:
        return False
    is_longer = all(len(row.cells) > len(names) for row in rows)
    return is_longer and _are_labels([row.cells[0] for row in rows])


def _are_labels(cells: list[str]) -> bool:
    is_measured = any(is_number(cell) and not cell.isdigit() for cell in cells[:50])
    return len(set(cells)) == len(cells) and not is_measured


def _is_indexed(body: Body) -> bool:
    """Has the first column no name, where the next has one?"""
    names = [name for name, cells in zip(body.names, body.columns) if any(cells)]
    return len(names) > 1 and not names[0] and bool(names[1])


def _is_numeric(column: list[str], last_row: list[str]) -> bool:
    """Is the column mostly values? Beside other letters, T, F and x are words, as F is beside M."""
    cells = [number_and_unit(cell)[0].lower() for cell in column]
    if any(map(is_number, cells)):
        return 2 * sum(map(is_value, cells)) >= len(cells)
    is_all_truths = all(cell.lower() in (*TRUTHS, *DONT_CARES, "0", "1", "", BAR) for cell in last_row)
    is_doubtful = set(cells) <= {"f", "x", "-", "?"} and not is_all_truths
    return bool(cells) and all(map(is_value, cells)) and not is_doubtful


def counts_up(cells: list[str]) -> bool:
    if not all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        return False
    return all(int(cell) == int(cells[0]) + step for step, cell in enumerate(cells))
