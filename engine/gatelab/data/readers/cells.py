"""From a table file's text to rows of cells: delimited, spaced, Markdown, Logisim, or as on a blackboard."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from math import inf
from typing import NamedTuple

import numpy as np

from gatelab.data.sheet import MOST_TEXT_CELLS, check_size
from gatelab.data.spellings import is_value
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import listed

BAR = "|"  # as a cell, it separates the inputs from the outputs
BUS = re.compile(r"(\w+)\[(\d{1,3})\.\.0]")  # Logisim's name for several bits, such as B[3..0]
HEADING_ROWS = 100  # the most rows of titles and headers above the data
_MOST_LINES = 1_100_000  # a spreadsheet may write out all its empty rows
_LONGEST_LINE = 1_000_000

_INVISIBLE = "\0\u200b\u200e\u200f\ufeff"  # padding, and marks that come with text pasted from a page
_COLOUR = re.compile("\x1b\\[[0-9;]*m")  # in a terminal's output
_COMMENT = re.compile(r"#+(?: |$)|```")
_RULE = re.compile(r"[-~_=|+:\s]*")
_RULE_CELL = re.compile(r":?-+:?")
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"[-+−]?[\d.]+,\d+(?:[eE][-+]?\d+)?%?")
_BIT_PAIR = re.compile("[01],[01]")
_SPACED_NUMBERS = re.compile(r"\d\.? +[-+.\d]+ +[-+.\d]|\.\d+ +[-+.\d]")

_ARROW = re.compile(r"--?>|=>|→|\s[:=]\s")
_NUMBERS = r"[-+−.,\d\seE]+"
_BRACKETED = re.compile(rf"\({_NUMBERS}\)|\[\[?{_NUMBERS}]]?")
_SPACED = re.compile(r"[-+−.\deE]+(?: +[-+−.\deE]+)+ ?;")  # a row of a MATLAB matrix
_NO_BRACKETS = str.maketrans("", "", "()[]")


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


class Cells(NamedTuple):
    rows: list[Row]  # without the empty ones
    comment: tuple[str, ...] = ()  # the cells of the comment just above them, where numpy puts a header
    notes: tuple[str, ...] = ()
    is_spaced: bool = False  # do spaces separate the cells? Then a title's words look like cells
    has_header: bool = False  # does the format say that the first row is one?
    is_typed: bool = False  # does it tell text from numbers? Then `NA` among words is a word


class Number(str):
    """The text of a cell that a workbook or a program holds as a number. Its spelling is never in doubt."""


def cell_text(value: object) -> str:
    """A workbook's or Python's value as a cell."""
    if (
        isinstance(value, int | float | np.integer | np.floating)
        and not isinstance(value, bool)
        and -inf < value < inf
    ):
        return Number(str(value).removesuffix(".0"))
    return "" if value is None or str(value) in ("nan", "NaT") else str(value).strip()


def reach(cells: list[str]) -> int:
    """How many cells there are, up to the last that is filled."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def bus_names(name: str) -> list[str]:
    """`B[1..0]` is B1 and B0."""
    bus = BUS.fullmatch(name)
    return [f"{bus[1]}{bit}" for bit in range(int(bus[2]), -1, -1)] if bus else [name]


def split(text: str) -> Cells:
    """The cells of a table that is written as text."""
    if text.count("\n") > _MOST_LINES:
        raise InputError(f"it has more than the limit of {_MOST_LINES:,} lines")
    for mark in _INVISIBLE:
        text = text.replace(mark, "")
    lines = _plain_lines(_COLOUR.sub("", text).split("\n"))
    # Spreadsheets pad with empty rows, so only those with content count towards the limit.
    filled = [line for line in lines if line.strip(" \t,;|")]
    content = [line for line in filled if not _COMMENT.match(line)]
    check_size(len(content) - HEADING_ROWS)
    if max(map(len, lines)) > _LONGEST_LINE:
        raise InputError(f"it has a line of more than the limit of {_LONGEST_LINE:,} characters")
    if max(text.count(separator) for separator in ",;\t") > MOST_TEXT_CELLS:
        raise InputError(f"it has more than the limit of {MOST_TEXT_CELLS:,} cells")
    if markdown := _first_markdown_table(lines):
        return Cells([row for row in markdown if any(row.cells)], has_header=any(markdown[0].cells))
    separator = _separator((content or filled)[-50:])
    if separator in ",;\t":
        return _without_comments(*_delimited(lines, separator))
    # numpy writes its header as the last comment above the rows.
    above = [line.lstrip("# ") for line in takewhile(_COMMENT.match, filled)]
    names = [cell for row in _undelimited(above[-1:], separator) for cell in row.cells]
    rows = _undelimited(["" if _COMMENT.match(line) else line for line in lines], separator)
    return Cells([row for row in rows if any(row.cells)], tuple(names), is_spaced=separator == " ")


def _separator(sample: list[str]) -> str:
    """The separator in most of these lines: a tab, `;`, `,`, `|`, a space, or ` | ` for Logisim."""
    lines = [_QUOTED.sub('"text"', line) for line in sample]
    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]
    if "|" in common and not re.search(r"[,;\t]\|[,;\t]", lines[-1]):
        barred = [line for line in lines if "|" in line and not _RULE.fullmatch(line)]
        return " | " if all(line.partition("#")[0].count("|") <= 1 for line in barred) else "|"
    separator = next((mark for mark in common if mark != "|"), " ")
    if separator == "\t" and _SPACED_NUMBERS.search(lines[-1].partition("\t")[0]):
        return " "
    return " " if separator == "," and _has_decimal_commas(lines) else separator


def _has_decimal_commas(lines: list[str]) -> bool:
    """Are the commas decimal marks, as in `0,5 1,5 0`, where spaces separate the cells?"""
    last = lines[-1].split()
    if len(last) < 2 or any(word.endswith(",") for word in last):
        return False
    with_commas = [word for line in lines for word in line.split() if "," in word.strip(",")]
    if {"0,1", "1,1"} & set(with_commas) and "|" in lines[-1] and all(map(_BIT_PAIR.fullmatch, with_commas)):
        return False  # `0,1 | 1` is a row of a truth table
    return bool(with_commas) and all(map(_DECIMAL_COMMA.fullmatch, with_commas))


def _undelimited(lines: list[str], separator: str) -> Iterator[Row]:
    """The rows of a table whose cells are separated by spaces or by bars."""
    if separator == " | ":
        yield from _logisim(lines)
        return
    for number, line in enumerate(lines, 1):
        if not _is_rule(line):
            yield Row(number, _piped(line) if separator == "|" else _spaced(line))


def _is_rule(line: str) -> bool:
    """Is it a line drawn under a header? `- - | -` is not one, but a row of don't-cares."""
    return bool(_RULE.fullmatch(line)) and any(stroke * 2 in line for stroke in "-~_=")


def _delimited(lines: list[str], separator: str) -> tuple[list[Row], list[Row]]:
    """The rows of a CSV file, and the lines that start with `# `, unless that is inside a quoted cell."""
    rows: list[Row] = []
    comments: list[Row] = []
    quote = _quote_in(lines)
    start = 1  # the line where the next row starts

    def fed() -> Iterator[str]:
        for number, line in enumerate(lines, 1):
            if number == start and _COMMENT.match(line):
                (cells,) = csv.reader([line], delimiter=separator, quotechar=quote, skipinitialspace=True)
                comments.append(Row(number, list(map(str.strip, cells))))
                line = ""
            yield line + "\n"
        if start <= len(lines):
            raise InputError(f"line {start} opens a quote that is never closed")

    reader = csv.reader(fed(), delimiter=separator, quotechar=quote, skipinitialspace=True)
    try:
        for cells in reader:
            row = Row(start, list(map(str.strip, cells)))
            if any(row.cells) and (len(cells) > 1 or not _is_rule(cells[0])):
                rows.append(row)
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start} has a cell that is too long, or a quote that is not closed") from None
    return _without_padding(rows) if separator == "\t" else rows, comments


def _without_comments(rows: list[Row], comments: list[Row]) -> Cells:
    """Decide on the lines that start with `# `. One with a cell for each column may be a header or a row."""
    if not rows:
        return Cells([row for row in comments if len(row.cells) > 1])
    above = [row.cells for row in comments if row.line < rows[0].line]
    first, *others = above[-1] if above else [""]
    names = (first if first.startswith("# of ") else first.lstrip("# "), *others) if above else ()
    like_rows = [row for row in comments[len(above) :] if len(row.cells) == len(rows[-1].cells)]
    if not like_rows:
        return Cells(rows, names)
    lines = listed([f"line {row.line}" for row in like_rows])
    if is_value(rows[-1].cells[0]):
        return Cells(rows, names, (f"Passed over {lines}, where # starts a comment.",))
    return Cells(sorted(rows + like_rows), names, (f"Took the # on {lines} for text, not for a comment.",))


def _quote_in(lines: list[str]) -> str:
    """The quote character. Python and SQL write `'1.5'`, which would otherwise be a word."""
    sample = "\n".join(lines[-50:])
    has_single = re.search(r"(?m)(^|[,;\t]) *'-?[\d.]+'($|[,;\t])", sample)
    return "'" if has_single and '"' not in sample else '"'


def _without_padding(rows: list[Row]) -> list[Row]:
    """The rows without the extra tabs that people type to line up columns."""
    shapes = Counter((len(row.cells), len(row.filled)) for row in rows[-1000:] if row.cells and row.cells[-1])
    if not shapes:
        return rows
    (_, usual), _ = shapes.most_common(1)[0]
    if len({length for length, filled in shapes if filled == usual}) == 1:
        return rows
    if len({length for length, _ in shapes}) == 1 or sum(filled < usual for _, filled in shapes) > 1:
        return rows
    return [Row(row.line, row.filled) for row in rows]


def _spaced(line: str) -> list[str]:
    return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] if '"' in line else line.split()


def _piped(line: str) -> list[str]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    return [cell.replace("\\|", "|").strip(" \t*`$") for cell in re.split(r"(?<!\\)\|", inner)]


def _first_markdown_table(lines: list[str]) -> list[Row]:
    for rule, line in enumerate(lines[1:1000], 1):
        if "|" not in line or not all(map(_RULE_CELL.fullmatch, _piped(line))):
            continue
        header = _piped(lines[rule - 1])
        # Logisim's `a b | y` may have a rule too, and `- | -` under a row of values is don't-cares.
        is_logisim = len(header) == 2 and any(_has_several_bits(line) for line in lines[rule + 1 : rule + 2])
        is_values = all(re.fullmatch("[-01]", cell) for cell in header)
        if "|" in lines[rule - 1] and not (is_logisim or is_values or BUS.search(lines[rule - 1])):
            body = takewhile(lambda line: "|" in line, lines[rule + 1 :])
            rows = [Row(number, _piped(line)) for number, line in enumerate(body, rule + 2)]
            return [Row(rule, header), *rows]
    return []


def _has_several_bits(line: str) -> bool:
    return any(re.fullmatch(r"[-\dxXTF.]+(\s+[-\dxXTF.]+)+", cell) for cell in _piped(line))


def _logisim(lines: list[str]) -> Iterator[Row]:
    """`A B[1..0] | Q` over rows such as `0 1x | 1`. A bus is split into a column for each bit."""
    spaced = [line.partition("#")[0].replace("|", " | ") for line in lines]
    barred = [line for line in spaced if "|" in line]
    has_commas = bool(barred) and not _has_decimal_commas(barred[:50])
    widths: list[int] = []
    for number, line in enumerate(spaced, 1):
        if _is_rule(line) or ("|" not in line and not widths):
            continue
        cells = (line.replace(",", " ") if has_commas else line).split()
        if widths:
            groups = [_bits(number, cell, width) for cell, width in zip(cells, widths + [1] * len(cells))]
        else:
            check_size(1, len(cells) - 1)
            groups = [bus_names(cell) for cell in cells]
            widths = list(map(len, groups))
            check_size(len(barred) - HEADING_ROWS, sum(widths) - 1)
        yield Row(number, [cell for group in groups for cell in group])


def _bits(line: int, cell: str, width: int) -> list[str]:
    """A bus's bits. Its value is binary if it has a character for each bit, and otherwise hexadecimal."""
    if width == 1:
        return [cell]
    if len(cell) == width and re.fullmatch("[01xX-]+", cell):
        return list(cell)
    if len(cell) == -(-width // 4) and re.fullmatch("[0-9a-fA-FxX-]+", cell):
        bits = "".join("xxxx" if digit in "xX-" else f"{int(digit, 16):04b}" for digit in cell)
        if "1" not in bits[:-width]:
            return list(bits[-width:])
    raise InputError(f"line {line}: {quoted(cell)} is not a value of {width} bits, in binary or hexadecimal")


def _plain_lines(lines: list[str]) -> list[str]:
    """Rows such as `(0, 1) -> 1` without their brackets, and with a bar for the arrow."""
    last = [line.strip() for line in lines[-100:] if line.strip()][1:][-20:]
    if not last or not all(map(_is_by_hand, last)):
        return lines
    return [_ARROW.sub(" | ", line.translate(_NO_BRACKETS), count=1).rstrip(",; ") for line in lines]


def _is_by_hand(line: str) -> bool:
    sides = [side.strip() for side in _ARROW.split(line.rstrip(",;"))]
    if len(sides) == 2:
        return all(re.fullmatch(r"[-+−.,\d\sxXTF]+", side) or _BRACKETED.fullmatch(side) for side in sides)
    return len(sides) == 1 and bool(_BRACKETED.fullmatch(sides[0]) or _SPACED.fullmatch(line))
