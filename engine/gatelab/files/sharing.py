"""The file through which a class follows a lecturer: a saved experiment, with a first line for its status.

The lecturer replaces it whole at each change, and touches it every few seconds to show that they are there.
Whoever can write it may be hostile, so a follower reads it under limits, and takes only what is shown.
"""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec

from gatelab.data.table import Table
from gatelab.experiments.session import Session
from gatelab.files.disk import replacing, reporting_failure
from gatelab.files.session_format import VERSION, require
from gatelab.files.session_reader import Limits, decoded, reporting_damage
from gatelab.files.session_writer import Piece, pieces
from gatelab.lab.settings import Settings
from gatelab.lab.setup import Setup
from gatelab.text.errors import InputError
from gatelab.text.reading import expanded
from gatelab.text.wording import plain

HEARTBEAT = 2.0  # seconds between touches
SILENCE = 4 * HEARTBEAT  # after which the lecturer is taken to have gone

LIMITS = Limits(size=100_000_000, numbers=20_000_000, seconds=3)
_MOST_VALUES = 1_000_000  # outside base64. Each takes far more room in memory than in the file.
_MOST_TEXT = 10_000_000  # bytes outside the arrays
_CHECKPOINT_NUMBERS = 4_000

_FIRST_LINE = re.compile(rb'\{"sharing": (\{[^\n]{0,200}\}),\n')


class Status(msgspec.Struct, frozen=True):
    """The file's first line."""

    serial: str = ""  # differs in each version of the file
    live: bool = False  # is the lecturer still sharing?
    running: bool = False
    speed: str = ""


class Shared(NamedTuple):
    status: Status
    session: Session


# The lecturer's side


def shared_pieces(session: Session, live: bool, running: bool, speed: str) -> Iterator[Piece]:
    status = Status(os.urandom(8).hex(), live, running, speed)
    yield [b'{"sharing": %s,\n' % msgspec.json.encode(status)]
    summary = session.screen  # the usual one names the table's file
    rest = pieces(session, _CHECKPOINT_NUMBERS, partial(_public_settings, cache(_without_path)), summary)
    yield [b"".join(next(rest)).removeprefix(b"{\n")]
    yield from rest


def _public_settings(without_path: Callable[[Any], Any], setup: Setup) -> Settings:
    """The settings with each data file replaced by the rows that are used: it may hold people's names."""
    settings = setup.settings
    if settings.data is not None or settings.test is not None:
        tables = {"data": without_path(setup.table), "test": without_path(setup.test)}
        settings = settings.changed(**tables).settled()
    return replace(settings, weights=without_path(settings.weights), corpus=without_path(settings.corpus))


def _without_path(source: Any) -> Any:
    """A table or weights, named without the folders. A table's notes tell of its file, so they go too."""
    if source is None:
        return None
    name = Path(source.name).name
    if isinstance(source, Table) and source.notes:
        return replace(source, name=name, notes=(f"Read {name}.",))
    return replace(source, name=name)


def check_shareable(path: Path) -> None:
    """Refuse to replace any file but one that the same user has shared before."""
    if not os.path.lexists(expanded(path)):
        return
    with _opened(path) as file:
        about = os.fstat(file.fileno())
        is_ours = about.st_size == 0 or _FIRST_LINE.match(file.readline(300))
    require(is_ours, f"{plain(path)} exists and is not a shared screen; choose another name")
    is_mine = not hasattr(os, "geteuid") or about.st_uid == os.geteuid()
    require(is_mine, f"{plain(path)} belongs to another user; choose another name")


def publish(path: Path, content: Iterable[Piece]) -> None:
    """Replace the file with one that all may read and no one else may write. A link there is not followed."""
    with reporting_failure("write", path), replacing(expanded(path), 0o600) as file:
        values = 0
        for chunk in chain.from_iterable(content):
            file.write(chunk)
            values += _values_in(chunk)
            require(file.tell() <= LIMITS.size and values <= _MOST_VALUES, "this is too large to share")
        Path(file.name).chmod(0o644)


def touch(path: Path) -> bool:
    """Update the file's time, to show that the lecturer is there. False if the file has gone."""
    try:
        os.utime(expanded(path))
    except OSError:
        return False
    return True


def closed_folder(path: Path) -> Path | None:
    """A folder on the way to the file that only its owner may enter."""
    folders = expanded(path).resolve().parents
    return next((folder for folder in folders if not folder.stat().st_mode & 0o011), None)


# A follower's side


def read_shared(path: Path, known: str | None = None) -> Shared | None:
    """The shared session, or None if the file's serial is still the `known` one."""
    name = plain(path)
    with _opened(path) as file:
        first_line = _FIRST_LINE.match(file.readline(300))
        if not first_line:
            raise InputError(f"{name} is not a shared screen; `gatelab --share FILE` makes one")
        with reporting_damage(name):
            status = msgspec.json.decode(first_line[1], type=Status)
        if status.serial == known:
            return None
        size = os.fstat(file.fileno()).st_size
        require(size <= LIMITS.size, f"{name} is larger than the limit of {LIMITS.size // 10**6} MB")
        file.seek(0)
        content = file.read(size)

    if _values_in(content) > _MOST_VALUES:
        raise InputError(f"{name} holds more than the limit of {_MOST_VALUES:,} values")
    with reporting_damage(name):
        outline = msgspec.json.decode(content, type=_Outline)
    require(outline.version == VERSION, f"{name} is shared by another version of gatelab")
    require(len(content) - sum(map(len, outline.arrays)) <= _MOST_TEXT, f"{name} holds too much text")
    session = decoded(content, name, LIMITS)

    session.lesson = None  # it would name a file
    return Shared(msgspec.structs.replace(status, speed=plain(status.speed)[:7]), session)


class _Outline(msgspec.Struct):
    version: int
    arrays: list[msgspec.Raw] = []


def _values_in(content: bytes) -> int:
    return content.count(b",") + content.count(b"[") + content.count(b"{")


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    """Open a plain file only. A link could lead to a private file, and a pipe could block for ever."""
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    not_plain = f"{plain(path)} is a link, a folder or a device, and not a plain file"
    with reporting_failure("read", path):
        require(stat.S_ISREG(expanded(path).lstat().st_mode), not_plain)
        with open(expanded(path), "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
            require(stat.S_ISREG(os.fstat(file.fileno()).st_mode), not_plain)  # it may just have been swapped
            yield file
