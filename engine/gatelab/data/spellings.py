"""How cells spell numbers, units, dates, truth values, don't-cares and gaps."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from math import isfinite

from gatelab.data.sheet import days_of

TRUTHS = {"f": 0.0, "false": 0.0, "t": 1.0, "true": 1.0}
DONT_CARES = {"x", "-"}
GAPS = {"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null"}
# Among words, `none` and `-` are words too.
GAPS_AMONG_NUMBERS = GAPS | {"none", "missing", "n.a.", ".", "-", "--", "–", "—", "#div/0!"}

CURRENCIES = "$€£¥₹"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％", "0123456789.,-%")
_NUMBER = re.compile(
    rf"(?P<sign>[-+−–]?)[{CURRENCIES}]?\s?(?P<digits>-?[\d.,][\d.,'’\s]*)(?P<power>[eE][-+−]?\d+)?"
    rf"\s?(?P<unit>[%{CURRENCIES}]?)"
)
_GROUPED = {  # in threes, or as in India's 1,20,000
    ".": re.compile(r"-?(?:[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"-?(?:[1-9]\d{0,2}(?:[.'’\s]\d{3})+|\d*)(?:,\d*)?"),
}

PERCENT = "%"

# Dates, once their parts are joined by single dashes, in strptime's notation.
_DATE_ORDERS = (
    *("%Y-%m-%d", "%Y-%m", "%m-%Y", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y"),
    *("%d-%b-%Y", "%d-%b-%y", "%b-%d-%Y", "%b-%Y", "%b-%y", "%Y-%b", "%Y-%b-%d"),
)
_DATE = re.compile(
    r"(?P<day>\w{1,9}(?:[-/., ]{1,2}\w{1,9}){1,2}?)"
    r"(?P<time>[T ]\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?(?: ?[AP]M|Z|[-+]\d\d:?\d\d)?)?"
)
_MONTH_NAME = re.compile(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*")

_KNOWN = re.compile(
    r"[kcmµn]?(m[23]?|g|s|l|hz|pa|w|v|j)|in|ft|lbs?|oz|mph|mpg|hp|usd|eur|min|h|years?|months?|days?|.*[°/²³].*",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"([-+−]?[{CURRENCIES}]?[\d.,]*\d)\s?((?:[^\W\d]|°)\D*(?:(?<=m)[23])?)")


def number_in(cell: str, mark: str) -> float | None:
    """The number that a cell spells, if `mark` is the decimal mark. `$1,200.50` and `12%` are numbers."""
    parts = _NUMBER.fullmatch(cell.translate(_FULL_WIDTH))
    if not parts or not _GROUPED[mark].fullmatch(parts["digits"].rstrip()):  # `12 €` ends them in a space
        return None
    digits = re.sub(rf"[^-\d{mark}]", "", parts["digits"]).replace(mark, ".")
    sign = "" if parts["sign"] in "+" else "-"
    try:
        value = float(sign + digits + (parts["power"] or "").replace("−", "-"))
    except ValueError:
        return None
    if not isfinite(value):
        return None
    return value / 100 if parts["unit"] == "%" else value


def word_key(word: str) -> str:
    """What spellings of one word share. `Yes`, `YES` and `yes.` are one.

    Case tells short codes apart, such as `A` and `a`. So does a capital inside a word: `hId` is not `hid`.
    """
    key = unicodedata.normalize("NFKC", word).removesuffix(".")
    is_code = len(key) <= 2 and key.casefold() not in ("no", "on")
    has_inner_capital = any(a.islower() and b.isupper() for a, b in pairwise(key))
    return key if is_code or has_inner_capital else key.casefold()


def is_number(cell: str) -> bool:
    return number_in(cell, ".") is not None or number_in(cell, ",") is not None


def is_value(cell: str) -> bool:
    """Could it stand in a column of numbers?"""
    spelling = cell.lower()
    return is_number(cell) or spelling in TRUTHS or spelling in DONT_CARES or spelling in GAPS_AMONG_NUMBERS


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if these cells show it. `0,5` and `$1,234` do, and `1,234` does not."""
    for cell in cells:
        if "," in cell or "." in cell:
            marks = [mark for mark in ".," if number_in(cell, mark) is not None]
            if len(marks) == 1 or (marks and cell[0] in "$£"):
                return marks[0]
    return None


def is_unit(text: str) -> bool:
    return bool(_KNOWN.fullmatch(text))


def number_and_word(cell: str) -> tuple[str, str]:
    """`12 apples` is `12` and `apples`. Any other cell has no such word."""
    parts = _AMOUNT.fullmatch(cell)
    return (parts[1], parts[2]) if parts else (cell, "")


def number_and_unit(cell: str) -> tuple[str, str]:
    """`12 kg` is `12` and `kg`. A word that is not a known unit stays part of the cell."""
    number, word = number_and_word(cell)
    return (number, word) if is_unit(word) else (cell, "")


def symbols_in(text: str) -> list[str]:
    """The percent and currency signs in some text."""
    return [symbol for symbol in PERCENT + CURRENCIES if symbol in text]


def unit_key(unit: str) -> str:
    """What spellings of one unit share. `Kg` is `kg` and `lbs` is `lb`, but `mW` is not `MW`."""
    key = unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit
    return key[0] + key[1:].lower() if key[:1] in ("m", "M") and len(key) <= 2 else key.lower()


def date_orders(cell: str) -> list[str]:
    """The orders of year, month and day in which a cell is a date. `01/02/2024` has two."""
    if not _DATE.fullmatch(cell) or is_number(cell):
        return []
    return [order for order in _DATE_ORDERS if days_in(cell, order) is not None]


def days_in(cell: str, order: str) -> float | None:
    """The date that a cell spells in that order, as a number of days."""
    if not (parts := _DATE.fullmatch(cell)):
        return None
    day = _MONTH_NAME.sub(r"\1", re.sub("[-/., ]+", "-", parts["day"]))
    time = (parts["time"] or "")[1:].replace(" ", "")
    clock = "%I:%M" if time.endswith("M") else "%H:%M"
    clock += ":%S" * bool(re.match(r"\d+:\d+:", time)) + ".%f" * ("." in time)
    clock += "%p" if time.endswith("M") else "%z" * bool(re.search("[-+Z]", time))
    with suppress(ValueError):
        return days_of(datetime.strptime(f"{day} {time or '0:00'}", f"{order} {clock}"))
    return None
