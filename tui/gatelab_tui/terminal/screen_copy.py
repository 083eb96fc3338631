"""A copy of what the terminal shows, so that only the cells that differ are sent.

Textual repaints the whole screen for a change of focus, and several times over for a dialog. With the copy
that costs nothing, and a frame that cannot be sent yet is simply folded into the next.
"""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len

_CODE = re.compile(r"\x1b\[([\d;]*)([mH])")
_PARAMETER = re.compile(r"[34]8;5;\d+|[34]8;2;\d+;\d+;\d+|\d+")
_GAP = 4  # cells


class CellStyle(NamedTuple):
    styles: frozenset[str] = frozenset()
    colour: str = "39"
    background: str = "49"


Cell = tuple[str, CellStyle]  # the second half of a wide character is ""
_RESET = CellStyle()
_UNKNOWN: Cell = ("\0", _RESET)


class ScreenCopy:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size  # just after a resize, a frame may still be too large
        self._wanted: defaultdict[int, list[Cell]] = defaultdict(list)
        self._shown: dict[int, list[Cell]] = {}
        self._cursor = ""

    def paint(self, frame: str) -> None:
        """Take in one of Textual's frames, which are made of moves, colours and text."""
        parts = _CODE.split(frame.replace("\n", ""))
        pen = _RESET
        row: list[Cell] = []
        x = 0
        for code, kind, text in zip(parts[1::3], parts[2::3], parts[3::3]):
            if kind == "H":
                y, column = map(int, code.split(";"))
                row = self._wanted[y]
                x = column - 1
                self._cursor = f"\x1b[{code}H"
            else:
                pen = _after(pen, code)
            if text:
                cells = _cells(text, pen)
                row += [_UNKNOWN] * (x - len(row))
                row[x : x + len(cells)] = cells
                x += len(cells)

    def changes(self) -> str:
        """The text that brings the terminal up to date. Unlike a frame, it ends by resetting the style."""
        parts = []
        have = _RESET
        for y, row in sorted(self._wanted.items()):
            if y <= self.size[1] and (row := row[: self.size[0]]) != (shown := self._shown.get(y, [])):
                for start, stop in _spans(row, shown):
                    parts.append(f"\x1b[{y};{start + 1}H")
                    for char, pen in row[start:stop]:
                        pen = _for_a_space(have, pen) if char == " " else pen
                        if pen != have:
                            parts.append(_change(have, pen))
                            have = pen
                        parts.append(char)
                self._shown[y] = row
        return "".join([*parts, self._cursor, "\x1b[0m"]) if parts else ""


def _spans(row: list[Cell], shown: list[Cell]) -> list[list[int]]:
    """The start and stop of each part of a row that must be sent."""
    # Scripts read the status line from the raw output, so it is always sent whole.
    if " epoch " in "".join(char for char, _ in row[-40:]):
        shown = []
    spans: list[list[int]] = []
    for x, (cell, old) in enumerate(zip_longest(row, shown[: len(row)])):
        if cell is _UNKNOWN or cell == old:
            continue
        if spans and _is_cheap(row[spans[-1][1] : x], row[spans[-1][1] - 1][1]):
            spans[-1][1] = x + 1
        else:
            spans.append([x - (cell[0] == ""), x + 1])
    return spans


def _is_cheap(gap: list[Cell], pen: CellStyle) -> bool:
    """Do these unchanged cells take less to send again than to jump over? Not if they change the ground."""
    return len(gap) <= _GAP and all(
        cell is not _UNKNOWN and cell[1].background == pen.background for cell in gap
    )


@lru_cache(maxsize=2048)
def _cells(text: str, pen: CellStyle) -> list[Cell]:
    cells: list[Cell] = []
    for char in text:
        if (width := 1 if char < "\u0300" else cell_len(char)) or not cells:
            cells += [(char, _blank(pen) if char == " " else pen), ("", pen)][: max(width, 1)]
        else:  # an accent
            cells[-1] = cells[-1][0] + char, pen
    return cells


def _blank(pen: CellStyle) -> CellStyle:
    """A space's style, without bold, dim and the text's colour, which do not show on it."""
    return CellStyle(background=pen.background) if pen.styles <= {"1", "2"} else pen


@lru_cache(maxsize=1024)
def _for_a_space(have: CellStyle, want: CellStyle) -> CellStyle:
    """The style that looks like `want` on a space, with the least change from `have`."""
    kept = have._replace(background=want.background)
    return kept if _blank(kept) == want else want


@lru_cache(maxsize=1024)
def _after(pen: CellStyle, code: str) -> CellStyle:
    for parameter in _PARAMETER.findall(code or "0"):
        number = int(parameter.partition(";")[0])
        if number == 0:
            pen = _RESET
        elif 30 <= number <= 39 or 90 <= number <= 97:
            pen = pen._replace(colour=parameter)
        elif 40 <= number <= 49 or 100 <= number <= 107:
            pen = pen._replace(background=parameter)
        else:
            pen = pen._replace(styles=pen.styles | {parameter})
    return pen


@lru_cache(maxsize=1024)
def _change(have: CellStyle, want: CellStyle) -> str:
    start = have if have.styles <= want.styles and want != _RESET else _RESET
    codes = ["0"] * (start is not have) + sorted(want.styles - start.styles)
    if want.colour != start.colour:
        codes.append(want.colour)
    if want.background != start.background:
        codes.append(want.background)
    return f"\x1b[{';'.join(codes)}m"
