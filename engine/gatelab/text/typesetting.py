"""Users' text in documents: CSV for spreadsheets, and Markdown that plain `pandoc -o page.pdf` can set.

That runs pdflatex, which knows only Latin letters.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable

from gatelab.text.wording import plain

_LATIN = re.compile("(?![ĦħĸĿŀŉŦŧſ])[À-ÖØ-öø-ſ]")
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_SYMBOLS = {
    "∂": r"\partial",
    "−": "-",
    "–": "-",
    "·": r"\cdot",
    "×": r"\times",
    "²": "{}^2",
    "½": r"\frac12",
    "‖": r"\Vert",
    "√": r"\surd",
    "∞": r"\infty",
    "≈": r"\approx",
    "≥": r"\ge",
    "′": "{}'",
    "…": r"\ldots",
} | {
    letter: "\\" + (str.title if letter.isupper() else str.lower)(unicodedata.name(letter).split()[-1])
    for letter in _GREEK
}
_SYMBOLS |= {"λ": r"\lambda", "Λ": r"\Lambda"}  # Unicode spells them without the b
_ANY_SYMBOL = f"[{''.join(_SYMBOLS)}]"
# An escaped character, maths, or symbols in prose. Pandoc ends no maths before a digit, so it takes them in.
_PIECE = re.compile(rf"\\.|(?P<maths>\$\$[^$]+\$\$|\$[^$]+\$)|(?P<symbols>(?:{_ANY_SYMBOL}\d*)+)")


def escaped(text: str) -> str:
    """Text that stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>$&#|~!^@{}]", r"\\\g<0>", plain(text))


def typeset(markdown: str) -> str:
    """Symbols become maths. For pdflatex alone, letters that it lacks are declared as their code points."""
    text = _PIECE.sub(_in_latex, markdown)
    declared = [
        rf"  \ifPDFTeX\DeclareUnicodeCharacter{{{ord(char):04X}}}{{{_stand_in(char)}}}\fi"
        for char in lacking(text)
    ]
    if not declared:
        return text
    return "\n".join(["---", "header-includes: |", "  ```{=latex}", *declared, "  ```", "---", "", text])


def lacking(text: str) -> list[str]:
    """The characters that pdflatex cannot set, even as maths."""
    return [
        char for char in sorted(set(text)) if not (char.isascii() or char in _SYMBOLS or _LATIN.match(char))
    ]


def _stand_in(char: str) -> str:
    """The letter without its accents, where that is a Latin one."""
    base = unicodedata.normalize("NFD", char.replace("’", "'"))[0]
    return base if re.match("[A-Za-z']", base) else rf"\mbox{{[U+{ord(char):04X}]}}"


def _in_latex(piece: re.Match[str]) -> str:
    if piece["symbols"]:
        return f"${' '.join(_SYMBOLS.get(char, char) for char in piece[0])}$"
    if piece["maths"]:
        return re.sub(r"[^\0-\x7f]", _within_maths, piece[0])
    return piece[0]


def _within_maths(char: re.Match[str]) -> str:
    """A character in maths, in a form that works both inside \\text{} and outside it."""
    return rf"\ensuremath{{{_SYMBOLS[char[0]]}}}" if char[0] in _SYMBOLS else rf"\text{{{char[0]}}}"


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Rows as CSV. Every text is quoted, so that it is one cell whatever separator is expected."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode()


def _as_text(cell: object) -> object:
    """The cell, with a ' before it if a spreadsheet would run it as a formula."""
    is_like_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    is_like_formula &= cell != "-"  # Moodle's "none"
    return f"'{cell}" if is_like_formula else cell
