"""Users' own rows, from a file as they saved it.

The steps are: bytes to text (text/reading.py); text to cells (cells.py), or a workbook to cells; cells to a
header and a body (header.py); and the body to a sheet (body.py) of typed columns (columns.py). ARFF and PLA
files declare their own columns. What to learn from the columns is then up to data/problem.py.
"""

import gc
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gatelab.data.readers.arff import is_arff, read_arff
from gatelab.data.readers.body import typed_sheet
from gatelab.data.readers.cells import Cells, Row, cell_text, split
from gatelab.data.readers.header import Body, header_and_body
from gatelab.data.readers.pla import is_pla, read_pla
from gatelab.data.readers.workbook import is_workbook, workbook_cells
from gatelab.data.sheet import MOST_ROWS, Column, Sheet, check_size, naming
from gatelab.graph.arrays import Array, frozen
from gatelab.text.errors import InputError
from gatelab.text.reading import decoded, read_bytes
from gatelab.text.wording import plain


def as_sheet(source: Any, words: Collection[str] = ()) -> Sheet:
    """Typed columns from a file's path, a list of rows, a dict of columns or a pandas DataFrame.

    A first row of nothing but `words`, which the columns are known to hold, is no header.
    """
    if isinstance(source, Sheet):
        return source
    if isinstance(source, str | PathLike):
        return sheet_from_bytes(plain(source), read_bytes(Path(source)), words)
    with naming("data"):
        if (
            isinstance(source, np.ndarray)
            and source.ndim == 2
            and source.size
            and source.dtype.kind in "biuf"
        ):
            return _from_array(source)
        return typed_sheet("data", _python_body(source, words))


def sheet_from_bytes(name: str, content: bytes, words: Collection[str] = ()) -> Sheet:
    if not is_workbook(content):
        return sheet_from_text(name, decoded(content, name), words)
    with naming(name):
        return typed_sheet(name, header_and_body(workbook_cells(content), words))


def sheet_from_text(name: str, text: str, words: Collection[str] = ()) -> Sheet:
    with naming(name), _collector_paused():
        if is_pla(text):
            return read_pla(name, text)
        if is_arff(text):
            return read_arff(name, text)
        if re.match(r'\s*(\{\s*"|\[\s*[\[{])', text):
            raise InputError("it is JSON, not a table; save the rows as CSV")
        if re.match(r"[-+.\d]+ 1:[-+.\deE]+ \d+:[-+.\d]", text):
            raise InputError("it is in LIBSVM's format of number:value; save the rows as CSV")
        return typed_sheet(name, header_and_body(split(text), words))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Rows of cells hold no cycles, and searching them for some would take a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _from_array(rows: Array) -> Sheet:
    check_size(*rows.shape)
    if np.isinf(rows).any():
        raise InputError("its numbers must be finite")
    columns = tuple(Column("", frozen(values)) for values in rows.T)
    return Sheet("data", columns, np.arange(1.0, len(rows) + 1))


def _python_body(source: Any, words: Collection[str]) -> Body:
    """A list's first row can be a header only if it has text in it."""
    names = None
    try:
        if isinstance(source, Mapping) or hasattr(source, "columns"):
            names = [cell_text(name) for name in source]
            source = zip(*(source[name] for name in source), strict=True)
        given = [list(cells) for cells in islice(source, MOST_ROWS + 2)]
    except (TypeError, ValueError):
        raise InputError("it must be a file's path, a list of rows, or named columns of one length") from None
    cells = Cells([Row(line, list(map(cell_text, row))) for line, row in enumerate(given, 1)])
    if names is None and given and any(isinstance(cell, str) for cell in given[0]):
        return header_and_body(cells, words)
    return Body.of(names or [], cells.rows)
