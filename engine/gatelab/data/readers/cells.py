"""From a table file's text to rows of cells: delimited, Markdown or Logisim."""

import csv
import re
from itertools import takewhile
from typing import NamedTuple

from gatelab.text.errors import InputError, quoted

MOST_ROWS, MOST_COLUMNS = 250_000, 1024
_MARKDOWN_RULE = re.compile(r"\s*\|?(\s*:?-+:?\s*\|)+(\s*:?-+:?)?\s*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


def split(text: str) -> list[Row]:
    """The rows that hold something. An empty column among them marks where the outputs start."""
    lines = ["" if line.startswith(("# ", "```")) else line for line in text.split("\n")]
    # Spreadsheets pad with empty rows, so only those with content count towards the limit.
    content = [line for line in lines if line.strip(" \t,;|")]
    if len(content) > MOST_ROWS + 100:
        raise InputError(f"it has more than the limit of {MOST_ROWS:,} rows")
    sample = content[-50:]
    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample)]
    rule = next(
        (n for n, line in enumerate(lines[:1000]) if n and "--" in line and _MARKDOWN_RULE.fullmatch(line)), 0
    )
    barred = "|" in common and not re.search(r'[,;\t]"?\|"?[,;\t]', sample[-1])
    if (
        rule
        and "|" in lines[rule - 1]
        and not re.search(r"\[\d+\.\.0]", lines[rule - 1])
        and _agrees(lines, rule)
    ):
        rows = _piped(rule, [lines[rule - 1], "", *takewhile(lambda line: "|" in line, lines[rule + 1 :])])
    elif barred:
        rows = _logisim(lines) if sample[-1].count("|") == 1 else _piped(1, lines)
    elif common:
        rows = _delimited(lines, next(mark for mark in common if mark != "|"))
    else:
        rows = [Row(number, line.split()) for number, line in enumerate(lines, 1)]
    return [row for row in rows if any(row.cells)]


def _agrees(lines: list[str], rule: int) -> bool:
    """Under a Markdown rule each cell is one value. `0 1 | 1` is Logisim's, which may have a rule too."""
    return not any(len(cell.split()) > 1 for line in lines[rule + 1 : rule + 2] for cell in line.split("|"))


def _delimited(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [
            Row(reader.line_num, ["" if cell == "|" else cell.strip() for cell in cells]) for cells in reader
        ]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None


def _piped(first: int, lines: list[str]) -> list[Row]:
    return [
        Row(number, [cell.strip(" \t*`$") for cell in line.strip().removeprefix("|").split("|")])
        for number, line in enumerate(lines, first)
    ]


def _logisim(lines: list[str]) -> list[Row]:
    """`A B[1..0] | Q` over rows such as `0 1x | 1`. A bus is split into a column for each bit."""
    rows: list[Row] = []
    widths: list[int] = []
    for number, line in enumerate(lines, 1):
        if "|" not in (line := line.partition("#")[0]) and not rows:
            continue  # a title
        if re.fullmatch(r"[-~_=|+\s]*", line):
            continue
        cells = ["" if cell == "|" else cell for cell in line.replace("|", " | ").split()]
        if not rows:
            buses = [re.fullmatch(r"(\w+)\[(\d{1,3})\.\.0]", cell) for cell in cells]
            widths = [int(bus[2]) + 1 if bus else 1 for bus in buses]
            bits = [
                [f"{bus[1]}{n}" for n in reversed(range(w))] if bus else [cell]
                for cell, bus, w in zip(cells, buses, widths)
            ]
        else:
            bits = [_bits(number, cell, width) for cell, width in zip(cells, widths + [1] * len(cells))]
        rows.append(Row(number, [bit for group in bits for bit in group]))
    return rows


def _bits(line: int, cell: str, width: int) -> list[str]:
    """A bus's value is binary if it has a character for each bit, and otherwise hexadecimal."""
    if width == 1:
        return [cell]
    if len(cell) == width and re.fullmatch("[01xX-]+", cell):
        return list(cell)
    if len(cell) == -(-width // 4) and re.fullmatch("[0-9a-fA-FxX-]+", cell):
        bits = "".join("xxxx" if digit in "xX-" else f"{int(digit, 16):04b}" for digit in cell)
        if "1" not in bits[:-width]:
            return list(bits[-width:])
    raise InputError(f"line {line}: {quoted(cell)} is not a value of {width} bits, in binary or hexadecimal")
