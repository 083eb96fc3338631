"""Weka's ARFF format: declared attributes, and then rows that are full or sparse."""

import re
from typing import NamedTuple

import numpy as np

from gatelab.data.readers.cells import Row
from gatelab.data.readers.columns import typed_columns, word_column
from gatelab.data.readers.header import Body
from gatelab.data.sheet import Sheet, check_size, where
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed, plain

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|,|[^\s,%][^,%]*")


class _Attribute(NamedTuple):
    name: str
    allowed: list[str]  # empty unless it is nominal


def is_arff(text: str) -> bool:
    return bool(re.search(r"^[ \t]*@attribute\s", text[:1_000_000], re.MULTILINE | re.IGNORECASE))


def read_arff(name: str, text: str) -> Sheet:
    attributes: list[_Attribute] = []
    rows: list[Row] = []
    in_data = False
    for number, written in enumerate(text.split("\n"), 1):
        line = written.strip()
        if not line or line.startswith("%"):
            continue
        if in_data:
            check_size(len(rows) + 1, len(attributes))
            rows.append(Row(number, _sparse(number, line, attributes) if line[0] == "{" else _cells(line)))
        elif line.lower().startswith("@attribute"):
            attributes.append(_attribute(number, line))
        elif line.lower().startswith("@data"):
            in_data = True
    if not in_data:
        raise InputError("it declares attributes, but has no line @data")
    names = [attribute.name for attribute in attributes]
    for row in rows:
        if len(row.cells) != len(names):
            raise InputError(f"line {row.line} has {len(row.cells)} values, not {len(names)}")
    body = Body.of(names, rows)
    columns = list(typed_columns(names, body.columns, body.lines))
    for place, attribute in enumerate(attributes):
        if attribute.allowed:
            _check_nominal(body, place, attribute)
            if not columns[place].is_binary or np.isinf(columns[place].values).any():
                columns[place] = word_column(attribute.name, body.columns[place])
    return Sheet(name, tuple(columns), np.array(body.lines, float))


def _attribute(number: int, line: str) -> _Attribute:
    parts = _ATTRIBUTE.match(line)
    if not parts:
        raise InputError(f"line {number}: an attribute needs a name and a type")
    kind = parts[2]
    if kind.lower().startswith("relational"):
        raise InputError(f"line {number}: relational attributes cannot be read")
    allowed = _cells(kind[1:].rpartition("}")[0]) if kind[0] == "{" else []
    return _Attribute(plain(_unquoted(parts[1])), allowed)


def _cells(line: str) -> list[str]:
    if not re.search("['\"%]", line):
        return [cell.strip() for cell in line.split("," if "," in line else None)]
    cells = [""]
    for token in _TOKEN.findall(line):
        if token == ",":
            cells.append("")
        elif token[0] != "%":
            cells[-1] += _unquoted(token.strip())
    return cells


def _unquoted(token: str) -> str:
    return re.sub(r"\\(.)", r"\1", token[1:-1]).strip() if re.fullmatch(_QUOTED, token) else token


def _sparse(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    """`{1 5, 3 red}` gives two values, by places from 0. The others are 0, or the first word declared."""
    cells = [attribute.allowed[0] if attribute.allowed else "0" for attribute in attributes]
    for place, value in re.findall(rf"([^\s,]+)\s*({_QUOTED}|[^,]*)", line[1:].partition("}")[0]):
        if not re.fullmatch("[0-9]{1,9}", place) or int(place) >= len(cells):
            raise InputError(f"line {number}: {quoted(place)} is not the place of an attribute")
        cells[int(place)] = _unquoted(value.strip())
    return cells


def _check_nominal(body: Body, place: int, attribute: _Attribute) -> None:
    allowed = {"?", "", *(word.lower() for word in attribute.allowed)}
    for cell, line in zip(body.columns[place], body.lines):
        if cell.lower() not in allowed:
            words = listed([plain(word) for word in attribute.allowed], 6)
            raise InputError(f"{where(line, place, attribute.name)}: {quoted(cell)} is not among {words}")
