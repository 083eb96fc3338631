"""From an Excel or OpenDocument workbook to rows of cells."""

import io

from gatelab.data.readers.cells import HEADING_ROWS, Cells, Row, cell_text
from gatelab.data.sheet import check_size
from gatelab.text.errors import InputError, quoted
from gatelab.text.wording import plain

_ZIP = b"PK\x03\x04"  # xlsx, xlsb and ods
_COMPOUND = b"\xd0\xcf\x11\xe0"  # xls
_MOST_UNPACKED = 500_000_000


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _COMPOUND))


def workbook_cells(content: bytes) -> Cells:
    """The first visible sheet with a table on it. A row's line is its number in the spreadsheet."""
    import zipfile

    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if content.startswith(_ZIP):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(part.file_size for part in parts) > _MOST_UNPACKED:
                raise InputError(f"it unpacks to more than the limit of {_MOST_UNPACKED // 10**6} MB")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = [about.name for about in book.sheets_metadata if about.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = next((sheet for sheet in sheets if sheet.width > 1), None)
        sheet = sheet or book.get_sheet_by_index(0, load_merged_cells=False)
        check_size(sheet.height - HEADING_ROWS, sheet.width)
        values = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeDecodeError, OSError) as error:
        raise InputError(f"it is not a workbook that can be read ({plain(error)[:80]})") from None
    top, _ = sheet.start or (0, 0)
    rows = [Row(line, list(map(cell_text, cells))) for line, cells in enumerate(values, top + 1)]
    note = f"Read the sheet {quoted(sheet.name)}, one of {len(names)}."
    return Cells([row for row in rows if any(row.cells)], notes=(note,) if len(names) > 1 else ())
