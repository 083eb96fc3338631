"""From columns of cells to typed columns: numbers or words, with their gaps."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import nan

import numpy as np

from gatelab.data.readers.cells import BAR
from gatelab.data.sheet import DONT_CARE, Column, where
from gatelab.data.spellings import (
    DONT_CARES,
    GAPS,
    GAPS_AMONG_NUMBERS,
    TRUTHS,
    decimal_mark,
    is_number,
    number_in,
    word_key,
)
from gatelab.data.units import PERCENT, number_and_unit, number_and_word, symbols_in, unit_key
from gatelab.graph.arrays import Array
from gatelab.text.errors import quoted
from gatelab.text.wording import plain

_FEW = 10  # values, where `5more` beside 2, 3 and 4 is a category and not a slip
_SAMPLE = 2000  # cells that are searched for a decimal mark
_PLAIN = re.compile(r"-?[0-9]{1,99}(\.[0-9]*)?")
_NEARLY_A_NUMBER = re.compile(r"-?[1-9]\d?/[1-9]\d?|-?[\d.,]+ ?(±|\+/-) ?[\d.,]+")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_MULTIPLES = {"k", "K", "M", "B", "bn"}  # as in $1.2M. But K may be kelvins, and B bytes.
_LETTER_PAIRS = ({"y", "n"}, {"m", "f"})  # which mean the same in either case
_NANS = {spelling: "nan" for gap in GAPS for spelling in (gap, gap.upper())}
_BITS = {"", "0", "1", "-1", "0.0", "1.0", BAR, *TRUTHS, *DONT_CARES}


def typed_columns(names: list[str], columns: list[tuple[str, ...]], lines: list[int]) -> tuple[Column, ...]:
    samples = [cells[:_SAMPLE] for cells in columns]
    # A column that does not show its own decimal mark goes by the others.
    marks = [decimal_mark(cells) for cells in samples]
    shown = {mark for mark in marks if mark}
    usual = shown.pop() if len(shown) == 1 else None
    has_bits = [all(cell.lower() in _BITS for cell in cells) for cells in samples]
    is_logic = all(has_bits[1:]) and (has_bits[0] or len(columns) > 2)
    return tuple(
        _Typist(name, cells, lines, place, is_logic and has_bits[place]).column(mark, usual)
        for place, (name, cells, mark) in enumerate(zip(names, columns, marks))
    )


def word_column(name: str, cells: Sequence[str]) -> Column:
    """Each word goes by its commonest spelling."""
    spellings: dict[str, str] = {}
    words: dict[str, str] = {}
    filled = [cell for cell, _ in Counter(cells).most_common() if cell.lower() not in GAPS]
    key = str.lower if set(map(str.lower, filled)) in _LETTER_PAIRS else word_key
    for cell in filled:
        word = plain(" ".join(cell.split()))
        words[cell] = spellings.setdefault(key(word), word)
    ordered = sorted(spellings.values())
    places = {word: place for place, word in enumerate(ordered)}
    values = [places[words[cell]] if cell in words else nan for cell in cells]
    return Column(name, np.array(values, float), tuple(ordered))


class _Typist:
    """Decides what one column holds."""

    def __init__(self, name: str, cells: Sequence[str], lines: list[int], place: int, is_logic: bool) -> None:
        self._name = name
        self._cells = cells
        self._lines = lines
        self._place = place
        self._is_logic = is_logic

    def column(self, own_mark: str | None, usual_mark: str | None) -> Column:
        if problem := self._packed_bits():
            return self._slipped(problem)
        mark = own_mark or usual_mark
        if not mark and (problem := self._thousands()):
            return self._slipped(problem)
        if (plain_numbers := self._plain_numbers(mark)) is not None:
            return Column(self._name, plain_numbers)
        counts = Counter(self._cells)
        values = {cell: self._value(cell, mark or ".") for cell in counts}
        odd = [cell for cell, value in values.items() if value is None]
        if _do_vary(counts, odd) and all(number_and_word(cell)[1] in _MULTIPLES for cell in odd):
            return self._slipped((odd[0], "is not a number; write it out in full"))
        if odd and (_are_measures(counts, odd) or _are_amounts(counts, odd)):
            return self._measures(counts, odd, usual_mark)
        if odd:
            return self._with_words(counts, odd, mark)
        symbols = symbols_in("".join(counts))
        if problem := self._doubt(counts, own_mark, usual_mark) or _other_symbol(values, symbols):
            return self._slipped(problem)
        numbers = np.array([values[cell] for cell in self._cells], float)
        return Column(self._name, numbers, truths=_truths(counts), unit="".join(symbols))

    def _plain_numbers(self, mark: str | None) -> Array | None:
        """The usual case, at numpy's speed."""
        text = "\n".join(self._cells)
        if "_" in text or (mark == "," and "." in text):
            return None
        cells = text.replace(",", ".").split("\n") if mark == "," else self._cells
        with suppress(ValueError):
            values = np.array(list(map(_NANS.get, cells, cells)), float)
            if len(values) == len(self._cells) and not np.isinf(values).any():
                return values
        return None

    def _value(self, cell: str, mark: str) -> float | None:
        if mark == "." and _PLAIN.fullmatch(cell):
            return float(cell)
        spelling = cell.lower()
        if spelling in DONT_CARES and (self._is_logic or spelling == "x"):
            return DONT_CARE
        if spelling in GAPS_AMONG_NUMBERS:
            return nan
        return TRUTHS[spelling] if spelling in TRUTHS else number_in(cell, mark)

    def _packed_bits(self) -> tuple[str, str] | None:
        """`00`, `01`, `10` and `11` are not the numbers zero, one, ten and eleven."""
        first = self._cells[0]
        bits = re.compile(f"[01]{{{len(first)}}}")
        if len(first) > 1 and all(map(bits.fullmatch, self._cells)):
            for cell in self._cells:
                if cell[0] == "0":
                    return cell, "looks like several bits; give each its own column"
        return None

    def _thousands(self) -> tuple[str, str] | None:
        """Beside 950, `1.200` may well be twelve hundred. A program that writes 950 would write 1.2."""
        pointed = [cell for cell in self._cells[:_SAMPLE] if "." in cell]
        if not all(map(_THOUSANDS.fullmatch, pointed)) or not any(cell[-1] == "0" for cell in pointed):
            return None
        whole = [int(cell) for cell in self._cells[:_SAMPLE] if re.fullmatch("[1-9][0-9]{2}", cell)]
        if whole and max(whole) > max(map(float, pointed)):
            return pointed[0], "has a point that could mark decimals or thousands; write thousands with none"
        return None

    def _doubt(self, counts: Counter[str], own: str | None, usual: str | None) -> tuple[str, str] | None:
        """A cell that reads as a value, but may not mean it."""
        is_measured = any(is_number(cell) and cell not in _BITS for cell in counts if cell[:1] not in "01")
        for cell in counts:
            if is_measured and cell.lower() in TRUTHS:
                return cell, "is not a number"
            if "," in cell and not (own or usual):
                return cell, "has a comma that could mark decimals or thousands; use a point or none"
            if (own or usual) == "," and re.fullmatch(r"-?\d+\.\d{3}", cell) and not _has_both_marks(counts):
                return cell, "has a point, but other numbers have decimal commas"
        return None

    def _measures(self, counts: Counter[str], odd: list[str], usual_mark: str | None) -> Column:
        """Cells such as `12 kg` are numbers, if every one of them has the same unit."""
        parts = {cell: number_and_word(cell) for cell in counts}
        keys = {cell: unit_key(parts[cell][1]) for cell in counts if cell.lower() not in GAPS_AMONG_NUMBERS}
        ((usual, _),) = Counter(keys[cell] for cell in self._cells if cell in keys).most_common(1)
        if not usual:
            return self._with_words(counts, odd, usual_mark)
        unit = plain(next(parts[cell][1] for cell in keys if keys[cell] == usual))
        if strays := [cell for cell in keys if keys[cell] != usual]:
            return self._slipped((strays[0], f"is not a number of {unit}, as other cells are"))
        numbers = [parts[cell][0] for cell in self._cells]
        typist = _Typist(self._name, numbers, self._lines, self._place, is_logic=False)
        column = typist.column(decimal_mark(numbers[:_SAMPLE]), usual_mark)
        return replace(column, unit=column.unit + unit)

    def _with_words(self, counts: Counter[str], odd: list[str], mark: str | None) -> Column:
        """Words, or numbers with a slip among them."""
        numbers = [cell for cell in counts.keys() - set(odd) if is_number(cell)]
        numbers += _truths_around_a_slip(counts, odd)
        odd_cells = sum(counts[cell] for cell in odd)
        number_cells = sum(counts[cell] for cell in numbers)
        is_categories = len(numbers) + len(odd) <= _FEW and all(counts[cell] > 1 for cell in odd)
        is_text = len(odd) > 2 * _FEW and 10 * odd_cells > number_cells
        if mixed := [cell for cell in odd[:_SAMPLE] if is_number(cell)]:
            has = "a point, but other numbers have decimal commas"
            if mark != ",":
                has = "a decimal comma, but other numbers have points"
            if 2 * len(mixed) > len(odd[:_SAMPLE]):
                return self._slipped((mixed[0], f"has {has}"))
        if all(map(_NEARLY_A_NUMBER.fullmatch, odd)):
            return self._slipped((odd[0], "is not a number; write one decimal"))
        if odd_cells > number_cells or is_text or (is_categories and all(map(str.isdigit, numbers))):
            return word_column(self._name, self._cells)
        return self._slipped((odd[0], "is not a number"))

    def _slipped(self, problem: tuple[str, str]) -> Column:
        cell, reason = problem
        line = self._lines[self._cells.index(cell)]
        slip = f"{where(line, self._place, self._name)}: {quoted(cell)} {reason}"
        return replace(word_column(self._name, self._cells), slip=slip)


def _are_measures(counts: Counter[str], odd: list[str]) -> bool:
    """Most have a unit. A few labels that repeat, such as `6 months`, `1 year` and `never`, are words."""
    units = [number_and_unit(cell)[1] for cell in odd[:_SAMPLE]]
    are_few = len(odd) <= 2 * _FEW and all(counts[cell] > 1 for cell in odd)
    are_labels = are_few and len(set(units)) > 1
    return 2 * units.count("") < len(units) and not are_labels


def _are_amounts(counts: Counter[str], odd: list[str]) -> bool:
    """Numbers that vary, before one word that is no known unit, as in `12 apples`. `2 door` is a label."""
    word, *others = {unit_key(number_and_word(cell)[1]) for cell in odd[:_SAMPLE]}
    return not others and (len(word) > 2 or (bool(word) and " " in odd[0])) and _do_vary(counts, odd)


def _do_vary(counts: Counter[str], odd: list[str]) -> bool:
    return len(odd) > _FEW or (len(odd) > 2 and 2 * len(odd) > sum(counts.values()))


def _other_symbol(values: dict[str, float | None], symbols: list[str]) -> tuple[str, str] | None:
    """A cell in another currency, or one such as `15` beside `12%`. Only some cells need have the sign."""
    if len(symbols) > 1:
        stray = next(cell for cell in values if symbols[1] in cell)
        return stray, f"is not a number of {symbols[0]}, as other cells are"
    if symbols == [PERCENT]:
        for cell, value in values.items():
            if PERCENT not in cell and abs(value or 0) > 1:
                return cell, "has no %, as other cells have"
    return None


def _truths_around_a_slip(counts: Counter[str], odd: list[str]) -> list[str]:
    """F beside M is a word. Beside T and a single `R`, it is a truth value."""
    truths = [cell for cell in counts if cell.lower() in TRUTHS]
    return truths if len(truths) > 1 and len(odd) == 1 and counts[odd[0]] == 1 else []


def _has_both_marks(counts: Counter[str]) -> bool:
    return any("." in cell and ("," in cell or cell.count(".") > 1) for cell in counts)


def _truths(counts: Counter[str]) -> tuple[str, ...]:
    spellings = {TRUTHS[cell.lower()]: cell for cell in counts if cell.lower() in TRUTHS}
    return (spellings[0], spellings[1]) if len(spellings) == 2 and not any(map(is_number, counts)) else ()
