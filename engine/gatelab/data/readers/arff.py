"""Weka's ARFF format: declared attributes, and then rows that are full or sparse. Nothing is guessed."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from math import isfinite
from typing import NamedTuple

import numpy as np

from gatelab.data.readers.cells import Row
from gatelab.data.readers.columns import word_column
from gatelab.data.readers.header import Body
from gatelab.data.sheet import DATE, Column, Sheet, check_size, days_of, where
from gatelab.data.spellings import TRUTHS, days_in
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed, plain

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*({_QUOTED}|[^\s%]*)", re.I)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*")
_WEIGHT = re.compile(r"\{\s*([\d.]{1,9})\s*\}$")
_BITS = ({"0", "1"}, {"-1", "1"}, {"f", "t"}, {"false", "true"})
# The fields of Java's date formats, as strptime writes them.
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "a": "%p"}
_DATE_FIELDS |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "Z": "%z", "X": "%z"}


class _Attribute(NamedTuple):
    name: str
    kind: str  # nominal, string, date, or a kind of number
    words: list[str]  # of a nominal one
    date_format: str


def is_arff(text: str) -> bool:
    return bool(re.search(r"^[ \t]*@attribute\s", text[:1_000_000], re.MULTILINE | re.IGNORECASE))


def read_arff(name: str, text: str) -> Sheet:
    attributes: list[_Attribute] = []
    rows: list[Row] = []
    notes: tuple[str, ...] = ()
    in_data = False
    for number, written in enumerate(text.split("\n"), 1):
        line = (_BEFORE_COMMENT.findall(written)[0] if "%" in written else written).strip()
        if line and in_data:
            values, *weight = _WEIGHT.split(line)[:2]
            copies = _copies(number, *weight)
            check_size(len(rows) + copies, len(attributes))
            rows += [_row(number, values.rstrip(", \t") if weight else line, attributes)] * copies
            if copies != 1:
                notes = ("Each row with a weight counts as that many rows.",)
        elif line.lower().startswith("@attribute"):
            attributes.append(_attribute(number, line))
        elif line.lower().startswith("@data"):
            in_data = True
    if not in_data:
        raise InputError("it declares attributes, but has no line @data")
    body = Body.of([attribute.name for attribute in attributes], rows)
    columns = (_column(body, place, attribute) for place, attribute in enumerate(attributes))
    return Sheet(name, tuple(columns), np.array(body.lines, float), notes=notes)


def _attribute(number: int, line: str) -> _Attribute:
    if not (parts := _ATTRIBUTE.match(line)):
        raise InputError(f"line {number}: an attribute needs a name and a type")
    name, kind, date_format = map(_unquoted, parts.groups())
    if kind.lower() == "relational":
        raise InputError(f"line {number}: relational attributes cannot be read")
    if kind[0] == "{":
        return _Attribute(plain(name), "nominal", _values(kind[1:-1], "," if "," in kind else r"\s"), "")
    fields = re.sub(r"'(.*?)'|([a-zA-Z])\2*", _date_field, date_format)
    return _Attribute(plain(name), kind.lower(), [], fields)


def _date_field(part: re.Match[str]) -> str:
    return part[1] or _DATE_FIELDS.get(part[0]) or _DATE_FIELDS.get(part[0][0], part[0])


def _copies(number: int, weight: str = "1") -> int:
    if not re.fullmatch(r"\d+\.?0*", weight):
        raise InputError(f"line {number} has the weight {weight}; weights must be whole numbers")
    return int(float(weight))


def _row(number: int, line: str, attributes: list[_Attribute]) -> Row:
    if line.startswith("{") and line.endswith("}"):
        return Row(number, _sparse(number, line, attributes))
    # Commas, tabs and spaces all separate values. But some files leave a value with a space unquoted.
    cells = line.split(",") if not re.search("['\"]", line) else _values(line, ",")
    if len(cells) != len(attributes):
        cells = _values(line, r",\s")
    if len(cells) != len(attributes):
        raise InputError(f"line {number} has {len(cells)} values, not {len(attributes)}")
    return Row(number, list(map(str.strip, cells)))


def _values(text: str, separators: str) -> list[str]:
    return list(map(_unquoted, re.findall(rf"{_QUOTED}|[^\s{separators}][^{separators}]*", text)))


def _unquoted(token: str) -> str:
    return (re.sub(r"\\(.)", r"\1", token[1:-1]) if re.fullmatch(_QUOTED, token) else token).strip()


def _sparse(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """The cells of a row such as `{1 5, 3 red}`. Those not given are 0, or the first word declared."""
    cells = [attribute.words[0] if attribute.words else "0" for attribute in attributes]
    for place, value in re.findall(rf"([^\s,]+)\s*({_QUOTED}|[^,]*)", line[1:-1]):
        if not re.fullmatch("[0-9]{1,9}", place) or int(place) >= len(cells):
            raise InputError(f"line {number}: {quoted(place)} is not the place of an attribute")
        cells[int(place)] = _unquoted(value)
    return cells


def _column(body: Body, place: int, attribute: _Attribute) -> Column:
    """A column of the declared type. Only `?` is a gap."""
    cells = body.columns[place]
    filled = [cell for cell in dict.fromkeys(cells) if cell not in ("", "?")]

    def at(cell: str) -> str:
        return f"{where(body.lines[cells.index(cell)], place, attribute.name)}: {quoted(cell)}"

    if attribute.kind in ("nominal", "string"):
        declared = {key(word): plain(word) for key in (str.lower, str) for word in attribute.words or filled}
        words = {cell: declared.get(cell) or declared.get(cell.lower(), "") for cell in filled}
        if bad := [cell for cell in filled if not words[cell]]:
            raise InputError(f"{at(bad[0])} is not among {listed(list(map(plain, attribute.words)), 6)}")
        if set(map(str.lower, attribute.words)) not in _BITS:
            return replace(word_column(cells, words), name=attribute.name)
    values = {cell: _number(cell, attribute) for cell in filled}
    numbers = np.array([values.get(cell) for cell in cells], float)
    truths = tuple(sorted(filter(str.isalpha, attribute.words), key=str.lower)[:: len(attribute.words) - 1])
    unit = DATE if attribute.kind == DATE else ""
    slips = (f"{at(cell)} is not a {unit or 'number'}" for cell in filled if values[cell] is None)
    return Column(attribute.name, numbers, truths=truths, unit=unit, slip=next(slips, ""))


def _number(cell: str, attribute: _Attribute) -> float | None:
    if attribute.kind == DATE and not attribute.date_format:
        return days_in(cell, "%Y-%m-%d")
    with suppress(ValueError, re.error):
        if attribute.kind == DATE:
            return days_of(datetime.strptime(cell, attribute.date_format))
        value = TRUTHS[cell.lower()] if attribute.words and cell.isalpha() else float(cell)
        return value if isfinite(value) else None
    return None
