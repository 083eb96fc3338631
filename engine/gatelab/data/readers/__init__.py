"""Users' own rows, from a file as they saved it.

The steps are: bytes to text (text/reading.py); text to cells (cells.py), or a workbook to cells; cells to a
header and a body (header.py); and the body to a sheet of typed columns (columns.py). ARFF and PLA
files declare their own columns. What to learn from the columns is then up to data/problem.py.
"""

import gc
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from gatelab.data.readers.arff import is_arff, read_arff
from gatelab.data.readers.arrays import read_npz
from gatelab.data.readers.cells import Cells, Row, cell_text, split
from gatelab.data.readers.columns import typed_sheet
from gatelab.data.readers.header import Body, header_and_body
from gatelab.data.readers.pla import is_pla, read_pla
from gatelab.data.readers.workbook import is_workbook, workbook_cells
from gatelab.data.sheet import EDITION, MOST_CELLS, MOST_ROWS, Column, Sheet, check_size
from gatelab.graph.arrays import Array, frozen
from gatelab.text.errors import InputError, prefixed
from gatelab.text.reading import binary_format, decoded, read_bytes
from gatelab.text.wording import plain

MOST_BYTES = 200_000_000
_LONG_TEXT = 10_000_000  # characters
_HEAD = 300  # lines


def as_sheet(source: Any, words: Collection[str] = (), part: str = "train") -> Sheet:
    """Typed columns from a file's path, a list of rows, a dict of columns or a pandas DataFrame.

    A first row of nothing but `words`, which the columns are known to hold, is no header. `part` chooses
    among the arrays of an .npz file.
    """
    if isinstance(source, Sheet):
        return source
    if isinstance(source, str | PathLike) and str(source).lower().endswith(".npz"):
        content = read_bytes(Path(source), 9 * MOST_CELLS)
        with prefixed(f"{plain(source)}: "):
            return replace(read_npz(plain(source), content, part), edition=EDITION)
    if isinstance(source, str | PathLike):
        return sheet_from_text(plain(source), _content(source), words)
    if isinstance(source, np.ndarray) and source.ndim == 2 and source.dtype.kind in "biuf" and source.size:
        return replace(_from_array(source), edition=EDITION)
    return replace(typed_sheet("data", _python(source, words)), edition=EDITION)


def read_body(path: str | PathLike[str]) -> Body:
    """A table file's header and cells, as text. No column is typed, chosen or left out."""
    content = _content(path)
    with prefixed(f"{plain(path)}: "):
        return header_and_body(_cells(content))


def sheet_from_text(name: str, content: str | bytes, words: Collection[str] = ()) -> Sheet:
    """Typed columns from a file's text, or from a workbook's bytes."""
    with prefixed(f"{name}: "), _collector_paused():
        if isinstance(content, str) and is_pla(content):
            sheet = read_pla(name, content)
        elif isinstance(content, str) and is_arff(content):
            sheet = read_arff(name, content)
        else:
            sheet = _many_numbers(name, content) or typed_sheet(name, header_and_body(_cells(content), words))
    return replace(sheet, edition=EDITION)


def _many_numbers(name: str, content: str | bytes) -> Sheet | None:
    """A long file of nothing but plain numbers and commas below its header, at numpy's speed."""
    if isinstance(content, bytes) or len(content) < _LONG_TEXT:
        return None
    if content.count("\n") > MOST_ROWS + _HEAD or content.count(",") > MOST_CELLS:
        return None  # the usual way gives the message
    lines = content.rstrip().split("\n")
    try:
        head = typed_sheet(name, header_and_body(split("\n".join(lines[:_HEAD]))))
        rows = lines[head.line(0) - 1 :]
        numbers = np.loadtxt(rows, delimiter=",", comments=None, ndmin=2)
    except (InputError, ValueError):
        return None
    if numbers.shape != (len(rows), len(head.columns)) or np.isinf(numbers).any():
        return None
    if not all(np.array_equal(c.values, x[: len(head)], True) for c, x in zip(head.columns, numbers.T)):
        return None
    check_size(*numbers.shape)
    columns = tuple(replace(column, values=values.copy()) for column, values in zip(head.columns, numbers.T))
    return replace(head, columns=columns, lines=np.arange(float(len(rows))) + head.line(0))


def _content(path: str | PathLike[str]) -> str | bytes:
    """A file's text, or a workbook's bytes."""
    name = plain(path)
    content = read_bytes(Path(path), MOST_BYTES)
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MOST_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{name} is a gzip file that is damaged") from None
        if len(content) > MOST_BYTES:
            raise InputError(f"{name} unpacks to more than the limit of {MOST_BYTES // 10**6} MB")
    return content if is_workbook(content) and not binary_format(content, name) else decoded(content, name)


def _cells(content: str | bytes) -> Cells:
    if isinstance(content, bytes):
        return workbook_cells(content)
    if re.match(r'\s*(\{\s*"|\[\s*\{|\[\s*\[(.*\[|\s*\n))', content):
        raise InputError("it is JSON, not a table; save the rows as CSV")
    if re.match(r"[-+.\d]+ 1:[-+.\deE]+ \d+:[-+.\d]", content):
        raise InputError("it is in LIBSVM's format of number:value; save the rows as CSV")
    return split(content)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would spend a third of the time searching the rows for cycles."""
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


def _python(source: Any, words: Collection[str]) -> Body:
    """The cells of a list of rows, or of named columns. A list's first row can be a header if it has text."""
    names = None
    try:
        if isinstance(source, list) and source and isinstance(source[0], Mapping):  # as csv.DictReader gives
            source = {name: [row.get(name) for row in source] for name in source[0]}
        if isinstance(source, Mapping) or hasattr(source, "columns"):
            names = [cell_text(name) for name in source]
            source = zip(*(source[name] for name in source), strict=True)
        given = [list(cells) for cells in islice(source, MOST_ROWS + 2)]
    except (TypeError, ValueError, AttributeError):
        raise InputError("it must be a file's path, a list of rows, or named columns of one length") from None
    if given and any(isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) for cell in given[0]):
        raise InputError("a cell holds several values; give one table, such as np.column_stack([X, y])")
    cells = Cells([Row(line, list(map(cell_text, row))) for line, row in enumerate(given, 1)])
    if names is None and given and any(isinstance(cell, str) for cell in given[0]):
        return header_and_body(cells, words)
    return Body.of(names or [], cells.rows)
