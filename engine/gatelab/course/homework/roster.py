"""A class's names: reading them, telling them apart, and naming files after them."""

import csv
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

MOST_STUDENTS = 5_000
MOST_CHARACTERS = 200  # in a name

_WHOLE = ("name", "names", "fullname", "studentname", "student", "students")
_FIRST = ("firstname", "givenname", "forename")
_LAST = ("lastname", "surname", "familyname")
_HEADER_WITHIN = 10  # lines
_TITLE = re.compile(
    r":$|\b(class list|course|homework|roster|semester|students|week \d+|20\d\d|(?-i:[A-Z]{2,4}) ?\d{3,4})\b",
    re.IGNORECASE,
)
_UNDERLINE = re.compile(r"[-=_*~]{3,}")
_DEVICES = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE
)  # no file on Windows is so named


def read_names(text: str) -> list[str]:
    """One to a line, or the column of a table that is headed name, or first name and last name."""
    lines = [line for line in text.split("\n") if line.strip(' \t,;"\xa0') and line.lstrip()[:1] != "#"]
    try:
        for number, line in enumerate(lines[:_HEADER_WITHIN]):
            header = next(_rows([line], line))
            columns = _name_columns(header)
            if columns and sum(bool(cell.strip()) for cell in header) > 1:
                return checked(_name_in(row, columns) for row in _rows(lines[number + 1 :], line))
    except csv.Error as error:
        raise InputError(f"it is not a list of names: {error}") from None

    names = _without_title(list(map(_unquoted, lines)))
    if table_row := next((name for name in names if _is_table_row(name)), None):
        raise InputError(f"{quoted(table_row)} looks like a row of a table; head the names' column `name`")
    headings = [number for number, name in enumerate(names[:_HEADER_WITHIN]) if _name_columns([name])]
    return checked(names[headings[0] + 1 :] if headings else names)


def _without_title(lines: list[str]) -> list[str]:
    """A title is underlined, or reads like one where the lines after it do not."""
    if len(lines) > 2 and _UNDERLINE.fullmatch(lines[1]):
        return lines[2:]
    titles = [number for number, line in enumerate(lines) if _TITLE.search(line)]
    are_on_top = titles == list(range(len(titles))) and len(titles) <= 2
    return lines[len(titles) :] if are_on_top and len(titles) < len(lines) else lines


def _rows(lines: list[str], header: str) -> Iterator[list[str]]:
    separator = max(",;\t", key=header.count)
    return csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)


def _name_in(row: list[str], columns: list[int]) -> str:
    name = " ".join(row[column] for column in columns if column < len(row))
    if not name.strip():
        raise InputError(f"the row {quoted(','.join(row))} has no name")
    return name


def _is_table_row(line: str) -> bool:
    """`Lee, Ann` is a name. With a number or an address beside it, it is not."""
    cells = [cell.strip(' "') for cell in re.split(r"[,;\t]", line)]
    return len(cells) > 1 and any(cell.isdecimal() or "@" in cell for cell in cells)


def _name_columns(header: list[str]) -> list[int]:
    words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]

    def place(choices: Sequence[str]) -> list[int]:
        return [words.index(word) for word in choices if word in words][:1]

    if place(_FIRST) and place(_LAST + _WHOLE):
        return place(_FIRST) + place(_LAST + _WHOLE)
    return place(_WHOLE)


def _unquoted(line: str) -> str:
    """A spreadsheet puts quotes round a name with a comma, and separators after it for empty cells."""
    name = line.strip().strip(",;\t ")
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', name)
    return name[1:-1].replace('""', '"') if is_quoted else name


def checked(names: Iterable[str]) -> list[str]:
    found: dict[str, str] = {}
    for name in filter(None, map(tidy, names)):
        if len(name) > MOST_CHARACTERS:
            raise InputError(f"{quoted(name)} is longer than a name's limit of {MOST_CHARACTERS} characters")
        if identity(name) in found:
            raise InputError(f"{quoted(name)} comes twice; add an initial or a number to tell them apart")
        if len(found) == MOST_STUDENTS:
            raise InputError(f"there are more names than the limit of {MOST_STUDENTS:,}")
        found[identity(name)] = name
    if not found:
        raise InputError("there are no names; give one to a line")
    return list(found.values())


def tidy(name: str) -> str:
    """Without the marks of direction and joining that come unseen with pasted text."""
    seen = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(plain(unicodedata.normalize("NFC", seen)).split())


def identity(name: str) -> str:
    """The same however its case, spaces and apostrophes are typed."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("’", "'")


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """For each student, a file's name that is theirs alone and stays in its folder, on any system."""
    stems = {}
    taken = set()
    for name in names:
        safe = "".join(char if _is_safe(char) else "_" for char in name)
        safe = safe.encode()[:120].decode(errors="ignore").strip(" .-") or "student"
        safe = f"_{safe}" if _DEVICES.fullmatch(safe) else safe
        stem = safe
        count = 1
        while identity(stem) in taken:
            count += 1
            stem = f"{safe} ({count})"
        taken.add(identity(stem))
        stems[name] = stem
    return stems


def _is_safe(char: str) -> bool:
    can_be_written = bool(char.encode(sys.getfilesystemencoding(), "ignore"))
    return can_be_written and (unicodedata.category(char)[0] in "LMN" or char in " .,'-_@")
