"""A class list: a table such as Moodle or Canvas exports, or plain names with or without a title."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gatelab.course.homework.roster import checked, identity, letters
from gatelab.data.readers import read_body
from gatelab.data.readers.workbook import is_workbook, workbook_cells
from gatelab.text.errors import InputError, prefixed, quoted
from gatelab.text.reading import decoded, read_bytes
from gatelab.text.wording import listed, plain

MOST_BYTES = 5_000_000
# Headings, in lower case and with nothing but their letters.
_FIRST = re.compile("firstname|givenname|forename|vorname|prénom|nombre|nome|voornaam|imię|имя|名|이름")
_LAST = re.compile(
    "lastname|surname|familyname|nachname|nomdefamille|apellidos?|cognome|sobrenome|achternaam|nazwisko"
    "|фамилия|姓氏?|성"
)
_WHOLE = re.compile(
    "(full|students?)?names?|students?|vollständigername|nom(complet)?|nombre(completo)?|nome(completo)?"
    "|naam|namen|фио|姓名|氏名|名前|이름"
)
_IDENTIFIER = re.compile(
    r"(student|sis|user|integration)*(id|no|number|idnumber|identifier|e?mail(address)?|login(id)?|username)s?"
    r"|section|rootaccount|lastmodifiedgrade"  # Canvas and Moodle want these back
)
_STAND_IN = re.compile(  # heads a list of one column, which may name students by something else
    rf"{_IDENTIFIER.pattern}|(pupil|participant|learner|user)s?|last(name)?first(name)?"
)
_NO_STUDENT = re.compile("pointspossible|(grand)?totals?|(overall)?average")
_CODE = re.compile(r"\S+@\S+|(?=.*\d)[\w-]{4,}")  # an address or a student's number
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
    students: dict[str, dict[str, str]]  # for each name, the cells that identify its student, by heading
    titles: Sequence[str] = ()  # lines at the top that were taken for no one's name


def read_class_list(path: Path, name_column: str | None = None) -> ClassList:
    """`name_column` is the heading or the number of the names' column, or several with commas between."""
    content = read_bytes(path, MOST_BYTES)
    if is_workbook(content):
        with prefixed(f"{plain(path)}: "):
            lines = ["\t".join(row.cells) for row in workbook_cells(content, splits_lines=False).rows]
    else:
        lines = decoded(content, plain(path)).split("\n")
    lines = [line for line in lines if not _is_comment(line)]
    is_one_column = not name_column or name_column in map(_unquoted, lines)
    is_table = not is_one_column or any(map(_is_table_row, lines))
    body = read_body(path) if is_table else None
    with prefixed(f"{plain(path)}: "):
        if body:
            return _table([body.names, *zip(*body.columns)], name_column)
        return _plain_list(lines, name_column)


def _is_comment(line: str) -> bool:
    """A table's first column may be headed #."""
    return line.lstrip().startswith("#") and not re.match(r"#[,;\t]", line)


def _is_table_row(line: str) -> bool:
    """`Lee, Ann` is a name, and `CS 229, 2026` a title. `Lee,Ann` and `Ann Lee, 1234` are rows."""
    cells = [cell.strip(' "') for cell in re.split(r"[,;\t|]", line) if cell.strip()]
    if len(cells) + line.count("|") < 2:
        return False
    is_numbered = any(cell.isdecimal() or "@" in cell for cell in cells)
    is_row = is_numbered or re.search(r"\w[,;\t]\w", line)
    return bool(_headed_as_names(cells) or (is_row and not _TITLE.match(line)))


# A table


def _table(rows: list[Sequence[str]], name_column: str | None) -> ClassList:
    """The students of a table. Its header is the first row with a heading for names, or else the first."""
    if len(rows[0]) == 1:
        return _plain_list([row[0] for row in rows], name_column)
    if any("@" in cell for cell in rows[0]):
        rows = [[""] * len(rows[0]), *rows]
    top = next((n for n, row in enumerate(rows[:_HEADER_WITHIN]) if _headed_as_names(row)), 0)
    header = list(rows[top])
    rows = [row for row in rows[top + 1 :] if not _is_aside(row)]
    named = _chosen(header, name_column) if name_column else _headed_as_names(header)
    named = named or _only_words(header, rows)
    kept = [
        k
        for k, cells in enumerate(zip(*rows))
        if k in named or _IDENTIFIER.fullmatch(letters(header[k])) or _are_codes(cells)
    ]
    names = [" ".join(row[k] for k in named) for row in rows]
    if nameless := next((row for row, name in zip(rows, names) if not name.strip()), None):
        raise InputError(f"the row {quoted(','.join(nameless))} has no name")

    # Students who share a name are told apart by the first column in which no two students agree.
    counts = Counter(map(identity, names))
    own = next(
        (k for k in kept if k not in named and len({row[k] for row in rows} - {""}) == len(rows)), None
    )
    if own is not None:
        names = [
            f"{name} ({row[own]})" if counts[identity(name)] > 1 else name for name, row in zip(names, rows)
        ]
    cells = [{header[k] or f"column {k + 1}": plain(row[k]) for k in kept} for row in rows]
    # A top row that is not headed as names may have been a student's, so the lecturer is told.
    is_doubtful = name_column and name_column[0].isdecimal() and any(header) and not _headed_as_names(header)
    return ClassList(dict(zip(checked(names), cells)), [",".join(header)] if is_doubtful else [])


def _is_aside(row: Sequence[str]) -> bool:
    """Is it no student's row? Canvas has rows about the assignments, and people add a total."""
    first, *others = list(filter(None, map(letters, row))) or [""]
    if first in ("sum", "mean"):  # these are surnames too, but a student has another name or an address
        return all(map(str.isdecimal, others))
    return not first or bool(_NO_STUDENT.fullmatch(first)) or first.startswith(("manualposting", "muted"))


def _headed_as_names(header: Sequence[str]) -> list[int]:
    def found(pattern: re.Pattern[str]) -> list[int]:
        return [k for k, heading in enumerate(header) if pattern.fullmatch(letters(heading))]

    first = found(_FIRST)[:1]
    rest = [k for k in found(_LAST) + found(_WHOLE) if k not in first]
    if first and rest:
        return [*first, rest[0]]
    return sorted(found(_WHOLE), key=lambda k: letters(header[k]).startswith("student"))[:1]


def _chosen(header: list[str], name_column: str) -> list[int]:
    places = {identity(heading): k for k, heading in enumerate(header) if heading}
    places = {str(k + 1): k for k in range(len(header))} | places
    words = [name_column] if identity(name_column) in places else name_column.split(",")
    if unknown := next((word for word in words if identity(word) not in places), None):
        raise InputError(f"there is no column {quoted(unknown)}; {_choices(header)}", "name_column")
    return [places[identity(word)] for word in words if word]


def _only_words(header: list[str], rows: Sequence[Sequence[str]]) -> list[int]:
    """Under headings in any language, the names are the one column that has only words."""
    found = [k for k, cells in enumerate(zip(*rows)) if all(re.fullmatch(r"[^\d@]+", cell) for cell in cells)]
    if len(found) != 1 and rows:
        raise InputError(f"say which column has the names; {_choices(header)}", "name_column")
    return found


def _choices(header: list[str]) -> str:
    return f"there are {listed([heading or str(k + 1) for k, heading in enumerate(header)], 12)}"


def _are_codes(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(map(_CODE.fullmatch, cells))


# A plain list


def _plain_list(lines: list[str], name_column: str | None) -> ClassList:
    filled = [line for line in lines if _is_filled(line)]
    if len(filled) > 2 and _RULE.fullmatch(filled[1].strip()):
        filled = filled[2:]  # an underlined title
    names = [_unquoted(line) for line in filled if not _RULE.fullmatch(line.strip())]
    titles = _titles(names)
    top = enumerate(names[:_HEADER_WITHIN])
    heading = next((n for n, name in top if _headed_as_names([name]) or name == name_column), None)
    if heading is not None:
        titles = names[:heading]
        names = names[heading + 1 :]
    elif titles:
        names = names[len(titles) :]
    else:
        _check_first(names, lines)
    if len(names) == 1 and len(re.findall("[,;]", names[0])) > 1:
        raise InputError("it seems to have several names on one line; give one to a line")
    if all(map(_BULLET.match, names)):
        names = [_BULLET.sub("", name, count=1) for name in names]
    return ClassList({name: {} for name in checked(names) if letters(name) != "total"}, titles)


def _is_filled(line: str) -> bool:
    return bool(line.strip(' \t,;"\xa0'))


def _titles(lines: list[str]) -> list[str]:
    """The lines on top that read like a title, where those after them do not."""
    found = [n for n, line in enumerate(lines) if _TITLE.search(line) or _STAND_IN.fullmatch(letters(line))]
    are_on_top = found == list(range(len(found))) and len(found) <= _MOST_TITLES
    return lines[: len(found)] if are_on_top and len(found) < len(lines) else []


def _check_first(names: list[str], lines: list[str]) -> None:
    """Refuse a first line that is unlike the rest, since it could be a title or a student."""
    rest = names[1:]
    layout = "".join("x" if _is_filled(line) else " " for line in lines).split()
    stands_apart = layout == ["x", "x" * len(rest)]
    is_unlike = any(all(map(form.match, rest)) and not form.match(names[0]) for form in _FORMS if rest)
    if len(rest) >= 3 and (stands_apart or is_unlike):
        raise InputError(
            f"{quoted(names[0])} is unlike the names below it; put # before it if it is a title, "
            "or a line `name` above it if it is a student"
        )


def _unquoted(line: str) -> str:
    """A line's name, without the quotes and the empty cells that a spreadsheet adds."""
    name = line.strip().strip(",;\t ")
    is_quoted = re.fullmatch(r'"(?:[^"]|"")*"', name)
    return name[1:-1].replace('""', '"') if is_quoted else name
