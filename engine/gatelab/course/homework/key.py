"""The lecturer's key: each student's name, and what their sheet gave them."""

from pathlib import Path
from typing import Literal

import msgspec

from gatelab.course.homework import roster
from gatelab.text.errors import InputError, inside
from gatelab.text.reading import read_text
from gatelab.text.wording import plain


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
        names = roster.checked(entry.name for entry in students)
        if len(names) < len(students):
            raise InputError("a student has no name")
    return dict(zip(names, students))
