"""From an Excel or OpenDocument workbook to rows of cells."""

import io
import re
import warnings
from typing import TYPE_CHECKING

from gatelab.data.readers.cells import HEADING_ROWS, Cells, Row, cell_text, split
from gatelab.data.sheet import MOST_CELLS, check_size
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

if TYPE_CHECKING:
    from zipfile import ZipFile

_ZIP = b"PK\x03\x04"  # xlsx, xlsb and ods
_COMPOUND = b"\xd0\xcf\x11\xe0"  # xls
_MOST_UNPACKED = 500_000_000
_SIGNS_OF_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, OverflowError)


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND))


def workbook_cells(content: bytes) -> Cells:
    """The first visible sheet with a table on it. A row's line is its number in the spreadsheet."""
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(_ZIP):
            _check_extent(zipfile.ZipFile(io.BytesIO(content)))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # about merged cells, which are not used
            sheets = map(book.get_sheet_by_name, names)
            sheet = next((sheet for sheet in sheets if sheet.width > 1), None) or book.get_sheet_by_index(0)
        check_size(sheet.height - HEADING_ROWS, sheet.width)
        values = sheet.to_python()
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, *_SIGNS_OF_DAMAGE) as error:
        raise InputError(f"it is not a workbook that can be read ({plain(error)[:80]})") from None
    top, _ = sheet.start or (0, 0)
    if sheet.width == 1:  # a spreadsheet that expects another separator puts each line into one cell
        return split("\n" * top + "\n".join(cell_text(cell) for (cell,) in values))
    rows = [Row(line, list(map(cell_text, cells))) for line, cells in enumerate(values, top + 1)]
    note = f"Read the sheet {quoted(sheet.name)}, one of {len(names)}."
    return Cells([row for row in rows if any(row.cells)], notes=(note,) if len(names) > 1 else ())


def _check_extent(archive: "ZipFile") -> None:
    """A sheet is read as one rectangle, so a stray value in a far corner would take all memory."""
    if sum(part.file_size for part in archive.infolist()) > _MOST_UNPACKED:
        raise InputError(f"it unpacks to more than the limit of {_MOST_UNPACKED // 10**6} MB")
    for name in archive.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
            with archive.open(name) as part:
                corners = re.findall(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', part.read(4000))
            # The stated corner may be that of formatting alone, so only the values can tell for sure.
            if corners and _area(corners) <= MOST_CELLS:
                continue
            if _area(re.findall(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>', archive.read(name))) > MOST_CELLS:
                raise InputError(f"its values are spread over more than the limit of {MOST_CELLS:,} cells")


def _area(cells: list[tuple[bytes, bytes]]) -> int:
    """Of the rectangle from A1 that holds these cells, each given by its letters and its number."""
    columns = 0
    for letter in max((letters for letters, _ in cells), key=lambda text: (len(text), text), default=b""):
        columns = 26 * columns + letter - ord("A") + 1
    return columns * max((int(row) for _, row in cells), default=0)
