"""The units that cells may carry, as in `12 kg`, `$12` and `12%`."""

import re

from gatelab.data.spellings import CURRENCIES

PERCENT = "%"

_KNOWN = re.compile(
    r"[kcmµn]?(m[23]?|g|s|l|hz|pa|w|v|j)|in|ft|lbs?|oz|mph|mpg|hp|usd|eur|min|h|years?|months?|days?|.*[°/²³].*",
    re.IGNORECASE,
)
_AMOUNT = re.compile(rf"([-+−]?[{CURRENCIES}]?[\d.,]*\d)\s?((?:[^\W\d]|°)\D*(?:(?<=m)[23])?)")


def is_unit(text: str) -> bool:
    return bool(_KNOWN.fullmatch(text))


def number_and_word(cell: str) -> tuple[str, str]:
    """`12 apples` is `12` and `apples`. Any other cell has no such word."""
    parts = _AMOUNT.fullmatch(cell)
    return (parts[1], parts[2]) if parts else (cell, "")


def number_and_unit(cell: str) -> tuple[str, str]:
    """The same, but only for a word that is known to be a unit."""
    number, word = number_and_word(cell)
    return (number, word) if is_unit(word) else (cell, "")


def symbols_in(text: str) -> list[str]:
    """Its percent and currency signs."""
    return [symbol for symbol in PERCENT + CURRENCIES if symbol in text]


def unit_key(unit: str) -> str:
    """`Kg` is `kg`, and `lbs` is `lb`. But `mW` is not `MW`, nor `ms` `m`, nor `m/s` `m/`."""
    key = unit.removesuffix("s") if len(unit) > 2 and unit.isalpha() else unit
    return key[0] + key[1:].lower() if key[:1] in ("m", "M") and len(key) <= 2 else key.lower()
