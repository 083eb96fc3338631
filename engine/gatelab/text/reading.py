"""A file as bytes or as text, with failures as clear messages."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from gatelab.text.errors import InputError
from gatelab.text.wording import plain

MOST_BYTES = 100_000_000
_MOST_FROM_A_PIPE = 200_000_000
_MEGABYTE = 10**6
# What editors and spreadsheets save. With more to choose from, a short file is often guessed wrongly.
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp1254", "cp932", "cp949", "gb18030")
_SIGNS = "°£€µ²½·±–‘’“”".encode("cp1252")  # a word with only these among its letters shows no language
_WORD = re.compile(rb"[@-\xff]+")
_BINARY_FORMATS = {
    "MATLAB": (".mat",),
    "PyTorch": (".pt", ".pth"),
    "NumPy": (".npy", ".npz"),
    "HDF5": (".h5", ".hdf5"),
    "Keras": (".keras",),
    "pickle": (".pkl", ".pickle"),
    "Parquet": (".parquet",),
}


def read_text(path: Path, most: int = MOST_BYTES) -> str:
    return decoded(read_bytes(path, most), plain(path))


def read_bytes(path: Path, most: int = MOST_BYTES) -> bytes:
    with _reading(path) as file:
        size = os.fstat(file.fileno()).st_size
        if not size:  # a pipe or a device has no size to go by, and may never end
            most = min(most, _MOST_FROM_A_PIPE)
            megabytes = iter(lambda: file.read(_MEGABYTE), b"")
            content = b"".join(islice(megabytes, most // _MEGABYTE + 1))
        else:
            content = file.read(size) if size <= most else b""
    if max(size, len(content)) > most:
        raise InputError(f"{plain(path)} is larger than the limit of {most // _MEGABYTE:,} MB")
    return content


def first_bytes(path: Path, count: int) -> bytes:
    with _reading(path) as file:
        return file.read(count)


@contextmanager
def _reading(path: Path) -> Iterator[BinaryIO]:
    try:
        with expanded(path).open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot read {plain(path)}: {error.strerror}") from None
    except ValueError:
        raise InputError(f"cannot read {plain(path)}: no file can have that name") from None


def decoded(content: bytes, name: str) -> str:
    """The text of the file `name`, with every line ending in \\n."""
    if program := binary_format(content, name):
        raise InputError(f"{name} is a binary {program} file; gatelab reads rows as CSV, and weights as JSON")
    encoding = _encoding(content)
    try:
        text = content.decode(encoding or "utf-8")
    except UnicodeDecodeError:
        what = "text in an unknown encoding; save it as UTF-8" if encoding else "a binary file, not text"
        raise InputError(f"{name} is {what}") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str | None:
    """chardet's guess. It sees only the foreign words, since a table's digits would outvote its header."""
    words = dict.fromkeys(_WORD.findall(content))
    foreign = b" ".join(word for word in words if not word.translate(None, _SIGNS).isascii())
    shown = content if b"\0" in content else foreign  # UTF-16 cannot be cut into words byte by byte
    if not shown:
        return "cp1252"
    import chardet

    return chardet.detect(shown, max_bytes=len(shown), include_encodings=_UNICODE + _CODE_PAGES)["encoding"]


def binary_format(content: bytes, name: str) -> str:
    """The binary format that a file's name claims, or "". Some, such as Octave's .mat, may be text."""
    formats = (known for known, endings in _BINARY_FORMATS.items() if name.lower().endswith(endings))
    return next(formats, "") if b"\0" in content else ""


def expanded(path: Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (unlike Path's, it leaves an unknown ~name alone)
