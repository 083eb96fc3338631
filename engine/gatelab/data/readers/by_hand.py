"""Rows as they are written on a blackboard or in a program, such as `(0, 1) -> 1`, made plain."""

import re

_ARROW = re.compile(r"--?>|=>|→|\s[:=]\s")
_NUMBERS = r"[-+−.,\d\seE]+"
_BRACKETED = re.compile(rf"\({_NUMBERS}\)|\[{_NUMBERS}]")
_SPACED = re.compile(r"[-+−.\deE]+(?: +[-+−.\deE]+)+ ?;")  # a row of a MATLAB matrix
_NO_BRACKETS = str.maketrans("", "", "()[]")
_SAMPLE = 20  # lines


def plain_lines(lines: list[str]) -> list[str]:
    """With no brackets around a row, and a bar for an arrow. Other tables are left as they are."""
    last = [line.strip() for line in lines[-5 * _SAMPLE :] if line.strip()][1:][-_SAMPLE:]
    if not last or not all(map(_is_by_hand, last)):
        return lines
    return [_ARROW.sub(" | ", line.translate(_NO_BRACKETS), count=1).rstrip(",; ") for line in lines]


def _is_by_hand(line: str) -> bool:
    sides = [side.strip() for side in _ARROW.split(line.rstrip(",;"))]
    if len(sides) == 2:
        return all(re.fullmatch(r"[-+−.,\d\sxXTF]+", side) or _BRACKETED.fullmatch(side) for side in sides)
    return len(sides) == 1 and bool(_BRACKETED.fullmatch(sides[0]) or _SPACED.fullmatch(line))
