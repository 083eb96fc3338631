"""A saved file's arrays: each stored once, exactly, and in the shortest of a few forms."""

import zlib
from binascii import b2a_base64
from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from gatelab.files.session_format import SavedArray, require
from gatelab.graph.arrays import Array, Mask

AnyArray = NDArray[Any]

_READABLE = 64  # up to so many numbers are written as text
_MOST_LISTED = 10_000  # changes, or runs of equal numbers, that are worth listing
_CHUNK = 3 * 2**13  # numbers that are turned into base64 at once; a multiple of 3 needs no padding
_KINDS: dict[str, Any] = {"f": "float", "i": "int", "u": "int", "b": "bool"}
_TYPES = {"float": np.float64, "int": np.int64, "bool": np.bool_}


class ArrayWriter:
    """Collects a file's arrays. `add` is quick, and the encoding waits until `entries` is read."""

    def __init__(self) -> None:
        self._arrays: list[tuple[AnyArray, str]] = []
        self._positions: dict[int, int] = {}  # by the array's identity

    def add(self, array: AnyArray, role: str) -> int:
        """An array's position in the file. It may be stored as changes to the last with the same role."""
        if id(array) not in self._positions:
            self._positions[id(array)] = len(self._arrays)
            self._arrays.append((array, role))
        return self._positions[id(array)]

    def entries(self) -> Iterator[Iterable[bytes]]:
        """Each array's JSON. A long one is made only as it is read, so it never lies in memory whole."""
        latest: dict[object, int] = {}  # by role and size
        by_checksum: dict[object, int] = {}
        for position, (array, role) in enumerate(self._arrays):
            numbers = _flat(array)
            entry = SavedArray(array.shape, _KINDS[array.dtype.kind])
            similar = latest.get((role, array.size))
            latest[role, array.size] = position
            if numbers.size <= _READABLE:
                brief = _as_list(entry, numbers)
            else:
                brief = self._as_patch(entry, numbers, similar) or _as_runs(entry, numbers)
            if numbers.size > _READABLE and not brief:
                same = by_checksum.setdefault((array.size, zlib.crc32(numbers.data)), position)
                brief = self._as_patch(entry, numbers, same) if same != position else None
            yield [msgspec.json.encode(brief)] if brief else _in_base64(entry, array)

    def _as_patch(self, entry: SavedArray, numbers: Array, like: int | None) -> SavedArray | None:
        """The entry as changes to the earlier array at position `like`, if they are few."""
        if like is None:
            return None
        differs = _bits(numbers) != _bits(_flat(self._arrays[like][0]))
        if not _are_few(differs, numbers):
            return None
        return _as_list(entry, numbers[differs], like=like, at=np.flatnonzero(differs).tolist())


def _as_runs(entry: SavedArray, numbers: Array) -> SavedArray | None:
    """The entry as runs of equal numbers, if they are few. Rates are mostly long runs of 0 or 1."""
    differs = _bits(numbers)[1:] != _bits(numbers)[:-1]
    if not _are_few(differs, numbers):
        return None
    starts = np.append(0, np.flatnonzero(differs) + 1)
    return _as_list(entry, numbers[starts], repeats=np.diff(starts, append=numbers.size).tolist())


def _as_list(entry: SavedArray, values: Array, **more: Any) -> SavedArray | None:
    """The entry with its values as JSON numbers, unless one is infinite."""
    return None if np.isinf(values).any() else msgspec.structs.replace(entry, values=values.tolist(), **more)


def _in_base64(entry: SavedArray, array: AnyArray) -> Iterator[bytes]:
    numbers = _flat(array)
    yield msgspec.json.encode(entry).removesuffix(b"}") + b',"base64":"'
    for first in range(0, numbers.size, _CHUNK):
        yield b2a_base64(numbers[first : first + _CHUNK].data, newline=False)
    yield b'"}'


def _are_few(differs: Mask, numbers: Array) -> bool:
    return bool(np.count_nonzero(differs) <= min(_MOST_LISTED, numbers.size // 4))


def _flat(array: AnyArray) -> Array:
    return np.ascontiguousarray(array, "<f8").reshape(-1)


def _bits(numbers: Array) -> NDArray[np.uint64]:
    """The numbers as bits, for comparing: NaN then equals itself, and −0 differs from 0."""
    return numbers.view(np.uint64)


def read_arrays(entries: Sequence[msgspec.Raw], most_numbers: int) -> list[AnyArray]:
    """A file's arrays, read-only. A few bytes can describe a long one, so their total has a limit."""
    arrays: list[AnyArray] = []
    total = 0
    for raw in entries:
        entry = msgspec.json.decode(raw, type=SavedArray)
        size = prod(entry.shape)
        total += size
        require(total <= most_numbers, f"it holds more than the limit of {most_numbers:,} numbers")
        numbers = _numbers(entry, size, arrays).reshape(entry.shape)
        require(entry.kind == "float" or (abs(numbers) <= 2**53).all(), "a whole number is out of range")
        array: AnyArray = numbers.astype(_TYPES[entry.kind])
        array.flags.writeable = False
        arrays.append(array)
    return arrays


def _numbers(entry: SavedArray, size: int, earlier: list[AnyArray]) -> Array:
    values = np.array(entry.values, float)
    if entry.base64:
        return np.frombuffer(entry.base64, "<f8")
    if entry.repeats:
        require(
            (sum(entry.repeats), len(entry.repeats)) == (size, len(values)), "an array has the wrong size"
        )
        return np.repeat(values, entry.repeats)
    if entry.like is not None:
        require(earlier[entry.like].size == size, "an array has the wrong size")
        numbers = _flat(earlier[entry.like]).copy()
        numbers[entry.at] = values
        return numbers
    return values
