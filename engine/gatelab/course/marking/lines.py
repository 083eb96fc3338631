"""Lines of `name = value` as people type them, and the spellings of their names and numbers."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import NamedTuple

from gatelab.text.errors import InputError, quoted

MOST_CHARACTERS = 2_000  # in a line

_SIGN = re.compile(r"[=≈＝]|:(?!=)|\t")
_BULLET = re.compile(r"^(?:[-*•>]|\d{1,4}[.)]|\(?[a-z]\))\s+")
# The gap between two answers on one line, as in `h1 = 0.5, h2 = 0.3`. Group 1 is the end of the first.
_NEXT_ANSWER = re.compile(
    r"([=≈] *[-+−–]?[\d.,/eE+-]{0,40}\d)"
    r"(?:[,;]? +(?:and|so|then) +|[,;] *| *(?:[-=]>|[→⇒]) *| {2,})"
    r"(?=(?:new )?[^\s\d=≈+*/·×−-](?:, |[^\s=≈])* *[=≈])"
)
_HEADING = re.compile(r"(row|update|batch)\s*#?(\d{1,10})\b\s*(?:$|[:.]|of\b)", re.IGNORECASE)
_WITHOUT_SIGN = re.compile(  # as in a row of a table, or in `Y is 0.5`
    r'(.{0,200}?[\w)\]"*`$])(?: +is +| *(?:->|→) *|[\s,;|]{1,80})'
    r'(["(]?[-+−–]?[.,]?\d[\d.,eE+-]{0,40}[")]?)[\s,;|]*'
)
_REMARK = re.compile(r"(?<=\d) +(//.*|\((\d ?)?[a-zA-Z][a-zA-Z. ]+\))$")  # such as `(4 dp)`
_NUMBER = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+))(?:(?:e|[x×*·]10(?:\^|\*\*)?)\(?([-+]?\d{1,3})\)?)?")
_PRINTED = re.compile(r"(?:tensor|array|np\.float\d\d)\(([^()]*)\)")  # as Python shows a number
_FRACTION = re.compile(r"([-+]?\d{1,9})/([1-9]\d{0,8})")
_PLAIN_SIGNS = str.maketrans({"−": "-", "–": "-", "—": "-", "‐": "-", ",": ".", "⁄": "/"})
_ENTRY = re.compile(r"(.+?) ?\[([\d, ]{1,30})\]")  # a step of a sequence, or a place in an image
_PLACE = re.compile(r"(.+)\[ ?(row|update|batch|#)? ?#?(\d{1,10}) ?\]", re.IGNORECASE)
_SPELLED = str.maketrans({"δ": "delta", "∂": "d", "η": "eta", "′": "'"})


class AnswerLine(NamedTuple):
    number: int
    name: str
    value: str  # what follows the last =, so that working may be shown. Empty for a blank.
    row: str = ""  # from the heading above it, if any
    update: str = ""
    is_sure: bool = True  # without an =, it may be only a title or a remark
    parts: tuple["AnswerLine", ...] = ()  # its statements, if it may be several answers and not working


def read_lines(text: str, most: float = inf) -> list[AnswerLine]:
    """The statements in a text. A heading such as `Row 2` holds for those below it."""
    if text.count("\n") > most:
        raise InputError(f"it has more than {most:,} lines, which is far more than this exercise needs")
    lines: list[AnswerLine] = []
    row = ""
    update = ""
    for number, whole in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if not whole:
            continue
        if heading := _HEADING.match(whole.strip()):
            is_row = heading[1].lower() == "row"
            row = ("row " if "#" in heading[0] else "") + heading[2] if is_row else ""
            update = update if is_row else heading[2]
            continue
        # Explain labels rows #1, #2 and so on, so a # just inside a bracket starts no comment.
        typed = re.split(r"(?<!\[)#", whole, maxsplit=1)[0].strip()
        if len(typed) > MOST_CHARACTERS:
            raise InputError(f"line {number} is longer than the limit of {MOST_CHARACTERS:,} characters")
        typed = _BULLET.sub("", typed)
        name, value = _name_and_value(typed)
        if name:
            line = AnswerLine(number, name, value, row, update, is_sure="=" in typed or "≈" in typed)
            if len(statements := _NEXT_ANSWER.sub("\\1\n", typed).split("\n")) > 1:
                parts = (AnswerLine(number, *_name_and_value(each), row, update) for each in statements)
                line = line._replace(parts=tuple(parts))
            lines.append(line)
        elif value and lines:  # it goes on from the line above, as Explain's do
            lines[-1] = lines[-1]._replace(value=value, parts=())
        elif lines and not lines[-1].value and re.fullmatch(r"[-+−]?\d*[.,]\d+", typed):
            lines[-1] = lines[-1]._replace(value=typed)  # a blank was filled in on the line below
    return lines


def _name_and_value(statement: str) -> tuple[str, str]:
    """Both are empty for a line that states nothing. A remark after the number is left out."""
    name, *values = _SIGN.split(statement)
    if not values and (bare := _WITHOUT_SIGN.fullmatch(statement)):
        name, *values = bare.groups()
    if not values:
        return "", ""
    return name.strip(), _REMARK.sub("", values[-1].strip(" _?…"))


@lru_cache(maxsize=256)  # several readers ask about each line
def spelled(name: str) -> str:
    """A name in ASCII's letters, whatever its case, spacing and brackets."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(_SPELLED)
    return re.sub(r"[^\w']|_", "", folded)


def spelled_with_place(name: str) -> str:
    """Like `spelled`, but a last bracket of numbers is kept, so that h1[2] is not h12."""
    found = _ENTRY.fullmatch(name)
    return f"{spelled(found[1])}[{found[2].replace(' ', '')}]" if found else spelled(name)


def placed(symbol: str, place: str) -> str:
    return f"{symbol}[{place}]" if place else symbol


def row_place(row: int, rows: int) -> str:
    """Such as `row 2`, or nothing in a table of one row."""
    return f"row {row + 1}" if rows > 1 else ""


def split_place(name: str) -> tuple[str, str]:
    """The reverse of `placed`: `h1[row 2]` gives h1 and `row 2`, and `h1[01]` gives h1 and `01`."""
    found = _PLACE.fullmatch(" ".join(name.split()))
    if not found:
        return name, ""
    word = (found[2] or "").lower()
    word = {"#": "row", "batch": "update"}.get(word, word)
    return found[1].strip(), f"{word} {found[3]}".strip()


def key_of(name: str) -> str:
    """A key that is the same for every way of typing a name and its place."""
    symbol, place = split_place(name)
    return placed(spelled(symbol), place)


def entries(typed: str) -> list[str]:
    """The entries of an array such as [[1, 2], [3, 4]], row by row. A number is its own only entry."""
    return typed.translate(str.maketrans("[],;", "    ")).split() if typed.startswith("[") else [typed]


def decimal(typed: str) -> Decimal:
    """A typed number, with its digits as written: −0.25, -.25, 0,25, 1/4, 2.5e-1 or 2.5×10^-1."""
    text = "".join(unicodedata.normalize("NFKC", typed).lower().translate(_PLAIN_SIGNS).split())
    text = text.strip("\"'`*$").rstrip(".;✓").lstrip("~")
    if printed := _PRINTED.fullmatch(text):
        text = printed[1]
    if fraction := _FRACTION.fullmatch(text):
        return round(Decimal(fraction[1]) / Decimal(fraction[2]), 12)
    found = _NUMBER.fullmatch(text) if len(text) < 400 else None
    if not found:
        raise InputError(f"{quoted(typed)} is not a number")
    number = Decimal(f"{found[1]}e{found[2] or 0}")
    if number.adjusted() > 300:
        raise InputError(f"{quoted(typed)} is too large")
    return number
