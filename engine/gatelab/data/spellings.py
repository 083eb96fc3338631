"""How cells spell numbers, truth values, don't-cares and gaps."""

import re
import unicodedata
from collections.abc import Iterable
from math import isfinite

TRUTHS = {"f": 0.0, "false": 0.0, "t": 1.0, "true": 1.0}
DONT_CARES = {"x", "-"}
GAPS = {"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null"}
# Among words, `none` and `-` are words too.
GAPS_AMONG_NUMBERS = GAPS | {"none", "missing", "n.a.", ".", "-", "--", "–", "—", "#div/0!"}

CURRENCIES = "$€£¥₹"
_NUMBER = re.compile(
    rf"(?P<sign>[-+−–]?)[{CURRENCIES}]?\s?(?P<digits>-?[\d.,][\d.,'’\s]*)(?P<power>[eE][-+−]?\d+)?"
    rf"\s?(?P<unit>[%{CURRENCIES}]?)"
)
_GROUPED = {  # in threes, or as in India's 1,20,000
    ".": re.compile(r"-?(?:[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d*)?"),
    ",": re.compile(r"-?(?:[1-9]\d{0,2}(?:[.'’\s]\d{3})+|\d*)(?:,\d*)?"),
}


def number_in(cell: str, mark: str) -> float | None:
    """The number that a cell spells, if `mark` is the decimal mark. `$1,200.50` and `12%` are numbers."""
    parts = _NUMBER.fullmatch(cell)
    if not parts or not _GROUPED[mark].fullmatch(parts["digits"]):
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
    """`Yes`, `yes` and `yes.` are one word. `A` and `a`, or `Aa` and `AA`, are two."""
    key = unicodedata.normalize("NFKC", word).removesuffix(".")
    return key.casefold() if len(key) > 2 or key.casefold() in ("no", "on") else key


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
