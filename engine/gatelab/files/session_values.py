"""Values as plain JSON data, and back by their declared types.

This is why a new setting, or a new field of a table or a state, needs no change to the saved format.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cache, partial
from math import isfinite
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from gatelab.files.session_arrays import AnyArray, ArrayWriter
from gatelab.files.session_format import Packed, require
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

_DEEPEST = 30  # lists and records inside each other
_CONTAINERS: dict[type, Any] = {list: list[Any], dict: dict[str, Any]}


@cache
def field_types(record: type) -> dict[str, Any]:
    """The fields of a dataclass or a named tuple, with their types. Other types have none."""
    if dataclasses.is_dataclass(record):
        names = [field.name for field in dataclasses.fields(record) if field.init]
    else:
        names = getattr(record, "_fields", [])
    hints = get_type_hints(record) if names else {}
    return {name: hints[name] for name in names}


def is_record(kind: object) -> bool:
    return isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"))


def packed(value: Any, arrays: ArrayWriter, role: str = "") -> Packed:
    """A value as JSON data. Its arrays go to `arrays`, and only their positions stay here."""
    if isinstance(value, np.ndarray):
        return {"array": arrays.add(value, role)}
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if isfinite(value) else str(value)  # JSON has no number for inf or nan
    if value is None or isinstance(value, int | str):
        return value
    kind: type = type(value)
    if is_record(kind):
        parts = {name: packed(getattr(value, name), arrays, name) for name in field_types(kind)}
        return {"type": kind.__name__} | parts
    if isinstance(value, frozenset):
        return sorted(value)
    if isinstance(value, Mapping):
        return {name: packed(part, arrays) for name, part in value.items()}
    if set(map(type, value)) <= {str, int}:  # a column can have a word for every row
        return list(value)
    return [packed(part, arrays, f"{role}{place}") for place, part in enumerate(value)]


def unpacked(data: Packed, wanted: Any, arrays: Sequence[AnyArray], depth: int = 0) -> Any:
    """A value of type `wanted`, from JSON data. No other type is built, and text is made safe to show."""
    require(depth <= _DEEPEST, "its values are nested too deeply")
    part_of = partial(unpacked, arrays=arrays, depth=depth + 1)
    if wanted is Any or wanted is object:
        wanted = _CONTAINERS.get(type(data), type(data))
    for option in get_args(wanted) if get_origin(wanted) in (Union, UnionType) else (wanted,):
        kind = get_origin(option) or option
        inner = get_args(option)
        match data:
            case _ if kind is Literal and data in inner:
                return data
            case int() | float() | "inf" | "-inf" | "nan" if kind is float and not isinstance(data, bool):
                return float(data)
            case None | int() | str() if type(data) is kind:
                return plain(data) if kind is str else data
            case list() if kind in (list, tuple, frozenset, Sequence):
                each = inner if kind is tuple and inner[-1] is not ... else [inner[0]] * len(data)
                require(len(each) == len(data), f"{quoted(data)} has the wrong length")
                are_words = set(each) == set(map(type, data)) == {str}  # a column can have one for every row
                parts = map(plain, data) if are_words else map(part_of, data, each)
                return kind(parts) if kind in (list, frozenset) else tuple(parts)
            case dict() if kind in (dict, Mapping):
                return {plain(name): part_of(part, inner[1]) for name, part in data.items()}
            case {"type": name} if is_record(kind) and name == kind.__name__:
                fields = field_types(kind).items()
                return kind(**{key: part_of(data[key], its) for key, its in fields if key in data})
            case {"array": int(position)} if kind is get_origin(AnyArray):
                return arrays[position]
    raise InputError(f"{quoted(data)} is out of place")
