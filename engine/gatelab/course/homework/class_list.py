"""A file of students' names, as people keep it: a plain list or a table, with or without a title."""

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gatelab.course.homework.roster import checked
from gatelab.text.errors import InputError, quoted

# Headings, in lower case and with nothing but their letters.
_WHOLE = ("name", "names", "fullname", "studentname", "studentsname", "student", "students")
_FIRST = ("firstname", "givenname", "forename")
_LAST = ("lastname", "surname", "familyname")
_STAND_IN = re.compile(  # heads a list of one column, which may name students by something else
    r"(student)?(id|no|number|email|emailaddress|login|user|username)s?|(pupil|participant|learner)s?"
    r"|last(name)?first(name)?|nom|nome|nombre|naam|namen"
)
_HEADER_WITHIN = 10  # lines
_MOST_TITLES = 3
_TITLE = re.compile(
    r":$|\b(assignment|attendance|backprop\w*|class|cohort|course|enrol\w+|exercises?|group|homework"
    r"|intelligence|intro(duction)?|lab|learning|lecture|list of|names|networks|participants|roster|section"
    r"|semester|seminar|sheet|students|(student|name) list|term|tutorial|week \d+|year"
    r"|20\d\d|(?-i:[A-Z]{2,4}) ?\d{3,4})\b",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_*~|: ]{3,}|```\w*")
_BULLET = re.compile(r"(?:[-*•]|\d{1,4}[.)])\s+")
# What a whole list may keep to: bullets, addresses, surnames first, or numbers.
_FORMS = (_BULLET, re.compile("[^@]+@"), re.compile("[^,]+,"), re.compile(r"[^\s\d]*\d\S*$"))


class ClassList(NamedTuple):
    names: list[str]
    titles: Sequence[str] = ()  # lines at the top that were taken for no one's name


def read_names(text: str) -> ClassList:
    """One to a line, or the column of a table that is headed name, or first name and last name."""
    try:
        return _class_list([line for line in text.split("\n") if not _is_comment(line)])
    except csv.Error as error:
        raise InputError(f"it is not a list of names: {error}") from None


def _class_list(lines: list[str]) -> ClassList:
    filled = [line for line in lines if _is_filled(line)]
    if len(filled) > 2 and _RULE.fullmatch(filled[1].strip()) and not _name_columns(_cells(filled[0])):
        filled = filled[2:]  # an underlined title
    filled = [line for line in filled if not _RULE.fullmatch(line.strip())]
    for number, line in enumerate(filled[:_HEADER_WITHIN]):
        header = _cells(line)
        columns = _name_columns(header)
        if columns and (sum(bool(cell.strip()) for cell in header) > 1 or "|" in line):
            return ClassList(checked(_name_in(row, columns) for row in _rows(filled[number + 1 :], line)))

    names = list(map(_unquoted, filled))
    titles = _titles(names)
    heading = next(
        (number for number, name in enumerate(names[:_HEADER_WITHIN]) if _name_columns([name])), None
    )
    if heading is not None:
        titles = names[:heading]
        names = names[heading + 1 :]
    elif titles:
        names = names[len(titles) :]
    else:
        _check_first(names, lines)
    if table_row := next((name for name in names if _is_table_row(name)), None):
        raise InputError(f"{quoted(table_row)} looks like a row of a table; head the names' column `name`")
    if all(map(_BULLET.match, names)):
        names = [_BULLET.sub("", name, count=1) for name in names]
    return ClassList(checked(names), titles)


def _is_comment(line: str) -> bool:
    """A table's first column may be headed #."""
    return line.lstrip().startswith("#") and not re.match(r"#[,;\t]", line)


def _is_filled(line: str) -> bool:
    return bool(line.strip(' \t,;"\xa0'))


# A plain list


def _titles(lines: list[str]) -> list[str]:
    """The lines on top that read like a title, where those after them do not."""
    found = [n for n, line in enumerate(lines) if _TITLE.search(line) or _STAND_IN.fullmatch(_letters(line))]
    are_on_top = found == list(range(len(found))) and len(found) <= _MOST_TITLES
    return lines[: len(found)] if are_on_top and len(found) < len(lines) else []


def _check_first(names: list[str], lines: list[str]) -> None:
    """A first line that is unlike the rest could be a title or a student, and a guess could cost a sheet."""
    rest = names[1:]
    layout = "".join("x" if _is_filled(line) else " " for line in lines).split()
    stands_apart = layout == ["x", "x" * len(rest)]
    is_unlike = any(all(map(form.match, rest)) and not form.match(names[0]) for form in _FORMS if rest)
    if len(rest) >= 3 and (stands_apart or is_unlike):
        raise InputError(
            f"{quoted(names[0])} is unlike the names below it; put # before it if it is a title, "
            "or a line `name` above it if it is a student"
        )


def _is_table_row(line: str) -> bool:
    """`Lee, Ann` is a name. With a number or an address beside it, it is not."""
    cells = [cell.strip(' "') for cell in re.split(r"[,;\t|]", line)]
    return len(cells) > 1 and any(cell.isdecimal() or "@" in cell for cell in cells)


def _unquoted(line: str) -> str:
    """A spreadsheet puts quotes round a name with a comma, and separators after it for empty cells."""
    name = line.strip().strip(",;\t ")
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', name)
    return name[1:-1].replace('""', '"') if is_quoted else name


# A table


def _rows(lines: list[str], header: str) -> Iterator[list[str]]:
    separator = max(",;\t|", key=header.count)
    return csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)


def _cells(line: str) -> list[str]:
    return next(_rows([line], line))


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _name_columns(header: list[str]) -> list[int]:
    words = list(map(_letters, header))

    def place(choices: Sequence[str]) -> list[int]:
        return [words.index(word) for word in choices if word in words][:1]

    if place(_FIRST) and place(_LAST + _WHOLE):
        return place(_FIRST) + place(_LAST + _WHOLE)
    return place(_WHOLE)


def _name_in(row: list[str], columns: list[int]) -> str:
    name = " ".join(row[column] for column in columns if column < len(row))
    if not name.strip():
        raise InputError(f"the row {quoted(','.join(row))} has no name")
    return name
