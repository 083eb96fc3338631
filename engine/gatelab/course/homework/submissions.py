"""The files that a class handed in, from folders and zips. A zip is read in place, and never unpacked."""

import html
import io
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from gatelab.course.homework import roster
from gatelab.course.homework.handed_in import MOST_BYTES
from gatelab.text.errors import InputError
from gatelab.text.reading import decoded, expanded, read_bytes
from gatelab.text.wording import plain

MOST_FILES = 20_000
MOST_IN_ALL = 200_000_000  # bytes that are read
_MOST_INNER_BYTES = 20_000_000  # of a zip inside a zip
_MOST_NESTED = 3  # zips
_MOST_FOLDERS = 20  # inside each other
_DAMAGE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
# Moodle has `Ann Lee_17_assignsubmission_file`, and Canvas `leeann_LATE_17_2051_sheet.txt`.
_DOWNLOADED = re.compile(r"([^_]+)_(?:LATE_)?(\d+)_")


class Submission(NamedTuple):
    where: str  # only ever shown, and never opened
    names: tuple[str, ...]  # of the folders that it was found in, and then its own
    text: str = ""
    problem: str = ""  # why it has no text
    path: Path | None = None  # unless it is in a zip


class PastLimitError(Exception):
    """Unlike one bad file, this stops the grading."""


def submissions(places: Iterable[Path]) -> list[Submission]:
    """All the files in these places, each once."""
    search = _Search()
    try:
        return [found for place in map(expanded, places) for found in search.of_path(place, (place.name,))]
    except PastLimitError as error:
        raise InputError(str(error)) from None


class _Search:
    def __init__(self) -> None:
        self._seen: set[Path] = set()
        self._files = 0
        self._bytes = 0

    def _count(self, files: int = 0, size: int = 0) -> None:
        self._files += files
        self._bytes += size
        if self._files > MOST_FILES:
            raise PastLimitError(f"there are more files than the limit of {MOST_FILES:,}")
        if self._bytes > MOST_IN_ALL:
            raise PastLimitError(f"the files hold more than the limit of {MOST_IN_ALL // 10**6} MB")

    def of_path(self, path: Path, names: tuple[str, ...]) -> Iterator[Submission]:
        if path.absolute() in self._seen or _is_litter(names[1:]) or path.name.endswith(".feedback.txt"):
            return
        self._seen.add(path.absolute())
        self._count(files=1)
        file = Submission(plain(path), names, path=path)
        try:
            # A link among the folders could lead round in a circle, or to the solutions.
            if path.is_dir() and len(names) < _MOST_FOLDERS and not (path.is_symlink() and names[1:]):
                for inner in sorted(path.iterdir()):
                    yield from self.of_path(inner, (*names, inner.name))
            elif path.exists() and not path.is_file():  # a pipe would be waited on for ever
                yield file._replace(problem="it is not a plain file")
            elif path.suffix.lower() == ".zip" and path.exists():
                yield from self._of_zip(file, lambda: path, depth=1)
            else:
                yield self._read(file, partial(read_bytes, path, MOST_BYTES))
        except OSError as error:
            yield file._replace(problem=f"cannot read it: {error.strerror}")

    def _of_zip(
        self, file: Submission, source: Callable[[], Path | bytes], depth: int
    ) -> Iterator[Submission]:
        try:
            content = source()
            with ZipFile(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
                self._count(files=len(archive.infolist()))
                for entry in archive.infolist():
                    names = re.split(r"[/\\]", _name(entry))
                    inner = Submission(plain("/".join([file.where, *names])), (*file.names, *names))
                    if not names[-1] or _is_litter(names):
                        continue
                    if names[-1].lower().endswith(".zip") and depth < _MOST_NESTED:
                        unpack = partial(self._unpacked, archive, entry, _MOST_INNER_BYTES)
                        yield from self._of_zip(inner, unpack, depth + 1)
                    else:
                        yield self._read(inner, partial(self._unpacked, archive, entry, MOST_BYTES))
        except InputError as error:
            yield file._replace(problem=plain(error))
        except _DAMAGE:
            yield file._replace(problem="it is a damaged zip")

    def _unpacked(self, archive: ZipFile, entry: ZipInfo, most: int) -> bytes:
        if entry.file_size > most:
            raise InputError(f"it is larger than the limit of {most // 10**6} MB")
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # the others cannot be stopped at a size
            raise InputError("it is compressed in an unusual way; unpack the zip, and give the folder")
        self._count(size=entry.file_size)
        try:
            with archive.open(entry) as file:
                return file.read(entry.file_size)
        except _DAMAGE:
            raise InputError("it is damaged, or has a password") from None

    def _read(self, file: Submission, content: Callable[[], bytes]) -> Submission:
        try:
            text = decoded(content(), "it")
        except InputError as error:
            return file._replace(problem=plain(error))
        self._count(size=len(text) if file.path else 0)
        if file.names[-1].endswith(".html"):  # a sheet that was pasted into the page, and not uploaded
            text = re.sub(r"(?i)<(br|/?p|/?div|/?pre)\b[^<>]*>", "\n", text)
            text = html.unescape(re.sub(r"<[/!a-zA-Z][^<>]*>", "", text))
        return file._replace(text=text)


def _is_litter(names: Iterable[str]) -> bool:
    """Is it a hidden file, or one that a Mac adds to a zip?"""
    return any(name == "__MACOSX" or re.match(r"\.[^.]", name) for name in names)


def _name(entry: ZipInfo) -> str:
    """An entry's name. Many zips have names in UTF-8 and do not say so."""
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


class Senders:
    """Who handed a file in, going by its name and those of its folders."""

    def __init__(self, students: Mapping[str, Mapping[str, str]]) -> None:
        """Each student comes with the cells that the class list has for them."""
        self._by_stem = {roster.identity(stem): name for name, stem in roster.file_stems(students).items()}
        self._by_number: dict[str, list[str]] = {}
        self._by_letters: dict[str, list[str]] = defaultdict(list)
        for name, cells in students.items():
            self._by_letters[_in_any_order(name.partition(" (")[0])].append(name)
            # These are the columns in which Canvas and Moodle give the number that is in a file's name.
            number = cells.get("ID" if "Section" in cells else "Identifier", "")
            self._by_number[number.rpartition(" ")[2]] = [name]

    def of(self, file: Submission) -> list[str]:
        """Who sent a file, or all of that name. The outermost name counts, as students choose the rest."""
        for name in file.names:
            downloaded = _DOWNLOADED.match(name)
            if downloaded and (
                found := self._by_number.get(downloaded[2])
                or self._by_letters.get(_in_any_order(downloaded[1]))
            ):
                return found
            for stem in map(roster.identity, (name, name.rpartition(".")[0])):
                if stem in self._by_stem:
                    return [self._by_stem[stem]]
        return []


def _in_any_order(name: str) -> str:
    """The same for `Ann Lee` and for `leeann`."""
    return "".join(sorted(roster.letters(name)))
