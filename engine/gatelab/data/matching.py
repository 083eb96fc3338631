"""Finding the columns of one file in another: a test file, or new rows to predict."""

import re

import numpy as np

from gatelab.data.encoding import Code, Encoding
from gatelab.data.selection import Selection, named
from gatelab.data.sheet import Sheet
from gatelab.text.errors import InputError
from gatelab.text.wording import counted, listed


def matching(sheet: Sheet, encoding: Encoding, with_targets: bool) -> Selection:
    """Where another file has the columns of an encoding: by name, or else by place."""
    codes = encoding.inputs + encoding.targets if with_targets else encoding.inputs
    names = sheet.names
    places = [named(names, code.name) if sheet.has_header else None for code in codes]
    if None in places and not (sheet.has_header and _are_named(encoding.inputs)):
        places = list(_by_place(sheet, encoding, codes))
    if absent := [code.name for code, place in zip(codes, places) if place is None]:
        raise InputError(f"it has no column {listed(absent, 8)}; its columns are {listed(names, 12)}")
    found = [place for place in places if place is not None]
    return Selection(found[: len(encoding.inputs)], found[len(encoding.inputs) :], {})


def _are_named(codes: tuple[Code, ...]) -> bool:
    return not all(re.fullmatch(r"x\d+", code.name) for code in codes)


def _by_place(sheet: Sheet, encoding: Encoding, codes: tuple[Code, ...]) -> list[int]:
    """The columns are the wanted ones alone, or else they stand as they did in the first file."""
    columns = [place for place in range(len(sheet.columns)) if not (sheet.indexed and place == 0)]
    first_places = [code.place for code in codes]
    if len(columns) == len(codes) == len(encoding.inputs):
        return columns
    if len(columns) == len(codes):
        order = np.argsort(np.argsort(first_places, kind="stable"))
        return [columns[rank] for rank in order]
    if not any(first_places) and len(columns) == len(encoding.inputs + encoding.targets):
        return columns[: len(codes)]
    widest = max(code.place for code in encoding.inputs + encoding.targets)
    if all(first_places) and len(sheet.columns) >= widest:
        return [place - 1 for place in first_places]
    names = listed([code.name for code in codes], 8)
    raise InputError(f"it has {counted(len(columns), 'column')}, and needs {len(codes)}: {names}")
