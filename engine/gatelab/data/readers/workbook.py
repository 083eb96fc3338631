"""From an Excel or OpenDocument workbook to rows of cells."""

import io
import re
import warnings
from typing import TYPE_CHECKING

from gatelab.data.readers.cells import HEADING_ROWS, Cells, Number, Row, cell_text, split
from gatelab.data.sheet import MOST_CELLS, check_size
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

if TYPE_CHECKING:
    from zipfile import ZipFile

_Place = tuple[int, int]  # a row and a column, from 0

_ZIP = b"PK\x03\x04"  # xlsx, xlsb and ods
_COMPOUND = b"\xd0\xcf\x11\xe0"  # xls
_MOST_UNPACKED = 500_000_000
_SIGNS_OF_DAMAGE = (EOFError, OSError, RuntimeError, ValueError, OverflowError, SyntaxError)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND))


def workbook_cells(content: bytes, splits_lines: bool = True) -> Cells:
    """The first visible sheet with a table on it. A row's line is its number in the spreadsheet."""
    import zipfile
    import zlib

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(_ZIP) else None
        if archive:
            _check_extent(archive)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        with warnings.catch_warnings():
            # It asks to be told whether to load merged cells, but refuses to be told so for ods.
            warnings.simplefilter("ignore", DeprecationWarning)
            sheets = map(book.get_sheet_by_name, names)
            sheet = next((sheet for sheet in sheets if sheet.width > 1), None) or book.get_sheet_by_index(0)
        check_size(sheet.height - HEADING_ROWS, sheet.width)
        grid = [list(map(cell_text, values)) for values in sheet.to_python()]
        top, left = sheet.start or (0, 0)
        if archive and "content.xml" in archive.namelist():
            _unmerge(grid, _merged_in_ods(archive, sheet.name), top, left)
        else:
            _unmerge(grid, sheet.merged_cell_ranges or [], top, left)
    except InputError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, *_SIGNS_OF_DAMAGE) as error:
        raise InputError(f"it is not a workbook that can be read ({plain(error)[:80]})") from None
    # A spreadsheet that expects another separator puts each line into one cell.
    if sheet.width == 1 and splits_lines:
        return split("\n" * top + "\n".join(cell for (cell,) in grid))
    rows = [Row(line, cells) for line, cells in enumerate(grid, top + 1) if any(cells)]
    note = f"Read the sheet {quoted(sheet.name)}, one of {len(names)}."
    return Cells(rows, notes=(note,) if len(names) > 1 else (), is_typed=True)


def _merged_in_ods(archive: "ZipFile", name: str) -> list[tuple[_Place, _Place]]:
    """The corners of each merged cell on a sheet. calamine gives them only for Excel's formats."""
    from xml.etree.ElementTree import Element, iterparse

    def count(element: Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    content = archive.read("content.xml")
    merged: list[tuple[_Place, _Place]] = []
    row = 0
    for _, element in iterparse(io.BytesIO(content)) if b"-spanned" in content else ():
        if element.tag == _ODS + "table-row":
            column = 0
            for cell in element:
                last = row + count(cell, "rows-spanned") - 1, column + count(cell, "columns-spanned") - 1
                if last != (row, column):
                    merged.append(((row, column), last))
                column += count(cell, "columns-repeated")
            row += count(element, "rows-repeated")
            element.clear()
        elif element.tag == _ODS + "table":
            if element.get(_ODS + "name") == name:
                break
            merged = []
            row = 0
    return merged


def _unmerge(grid: list[list[str]], ranges: list[tuple[_Place, _Place]], top: int, left: int) -> None:
    """Give a merged cell's value to every row that it covers. A number goes to every column too."""
    heading = next((at for at, cells in enumerate(grid) if sum(map(bool, cells)) > 1), None)
    if sum((end[0] - start[0] + 1) * (end[1] - start[1] + 1) for start, end in ranges) > MOST_CELLS:
        raise InputError(f"its merged cells cover more than the limit of {MOST_CELLS:,} cells")
    for (first_row, first_column), (last_row, last_column) in ranges:
        row = first_row - top
        column = first_column - left
        if not (0 <= row < len(grid) and 0 <= column < len(grid[0])):
            continue
        value = grid[row][column]
        covered = grid[row : last_row - top + 1]
        if row == heading and not any(isinstance(cell, Number) for cell in grid[row]):
            grid[row][column] = ""  # a name that spans two header rows belongs to the lower one
            covered = covered[-1:]
        width = min(last_column - left + 1, len(grid[0])) - column if isinstance(value, Number) else 1
        for cells in covered:
            cells[column : column + width] = [value] * width


def _check_extent(archive: "ZipFile") -> None:
    """Refuse a sheet with a stray value in a far corner, since the whole rectangle would be read."""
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
    """The area of the rectangle from A1 that holds these cells, each given by its letters and its number."""
    columns = 0
    for letter in max((letters for letters, _ in cells), key=lambda text: (len(text), text), default=b""):
        columns = 26 * columns + letter - ord("A") + 1
    return columns * max((int(row) for _, row in cells), default=0)
