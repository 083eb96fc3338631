"""A class's names: telling them apart, naming files after them, and the lecturer's key of their questions."""

import re
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import msgspec

from gatelab.text.errors import InputError, inside, quoted
from gatelab.text.reading import read_text
from gatelab.text.wording import plain

MOST_STUDENTS = 5_000
MOST_CHARACTERS = 200  # in a name

_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # no file on Windows is so named


def checked(names: Iterable[str]) -> list[str]:
    """The names, tidied. Refuses a repeat, an empty list, and what is past a limit."""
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
    """A name with single spaces, and without the invisible marks that come with pasted text."""
    seen = "".join(char for char in name if unicodedata.category(char) != "Cf")
    return " ".join(plain(unicodedata.normalize("NFC", seen)).split())


def identity(name: str) -> str:
    """A key that is the same however a name's case, spaces and apostrophes are typed."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold().replace("’", "'")


def letters(text: str) -> str:
    """Only its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", identity(text))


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
    return can_be_written and (unicodedata.category(char)[0] in "LMN" or char in " .,'-_@()")


class KeyEntry(msgspec.Struct, omit_defaults=True):
    name: str
    given: dict[str, str]
    listed: dict[str, str] = {}  # the class list's cells that identify the student


class AnswerKey(msgspec.Struct):
    format: Literal["gatelab homework"]
    version: Literal[1, 2]  # 2 has any question, and the class list
    seed: int
    students: list[KeyEntry]


def key_bytes(seed: int, students: list[KeyEntry]) -> bytes:
    key = AnswerKey("gatelab homework", 2, seed, students)
    return msgspec.json.format(msgspec.json.encode(key), indent=1) + b"\n"


def read_key(path: Path) -> dict[str, KeyEntry]:
    text = read_text(path)
    with inside(
        f"{plain(path)} is not a key that `homework set` wrote: ", msgspec.DecodeError, RecursionError
    ):
        students = msgspec.json.decode(text, type=AnswerKey).students
        names = checked(entry.name for entry in students)
        if len(names) < len(students):
            raise InputError("a student has no name")
    return dict(zip(names, students))
