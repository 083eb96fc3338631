"""Users' own rows, from a file as they saved it."""

from os import PathLike
from pathlib import Path
from typing import Any

from gatelab.data.readers.cells import Row, split
from gatelab.data.readers.pla import is_pla, read_pla
from gatelab.data.readers.sheet import read_sheet
from gatelab.data.table import Table
from gatelab.text.errors import InputError
from gatelab.text.reading import read_text
from gatelab.text.wording import plain


def as_table(source: Any, outputs: int | None = None) -> Table:
    """A table from a file's path or from rows of numbers. Its last `outputs` columns are the targets."""
    if isinstance(source, Table):
        return source
    if isinstance(source, str | PathLike):
        return parse_table(plain(source), read_text(Path(source)), outputs)
    try:
        rows = [Row(line, [str(cell) for cell in cells]) for line, cells in enumerate(source, 1)]
    except TypeError:
        raise InputError("data must be a file's path or a list of rows") from None
    return read_sheet("data", rows, outputs)


def parse_table(name: str, text: str, outputs: int | None = None) -> Table:
    try:
        return read_pla(name, text) if is_pla(text) else read_sheet(name, split(text), outputs)
    except InputError as error:
        raise InputError(f"{name}: {error.reason}") from None
