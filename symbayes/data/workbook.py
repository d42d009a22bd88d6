"""The sheets of an xlsx file as grids."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from symbayes.data.grid import MOST_VALUES, Grid, Request, Row, listing, quoted
from symbayes.data.header import same_name
from symbayes.errors import SymbayesError

LARGEST_UNPACKED = 400_000_000
BYTES_AT_ONCE = 4_000_000
FILLED_CELL = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,12})["'][^>/]*>""")
# A program that writes a formula does not work it out. A saved empty text has a type, and is not meant here.
UNWORKED_FORMULA = re.compile(rb"""<c r="(\w+)"(?: s="\d+")?><f[ >][^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>""")
DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, NotImplementedError, OSError)


def workbook_grids(content: bytes, request: Request) -> Iterator[Grid]:
    """The sheet that is named, or else each one that is visible and not empty."""
    try:
        _refuse_if_too_large(content, request.file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if request.sheet is None:
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        elif not (names := [sheets[k].name for k in same_name(request.sheet, [sheet.name for sheet in sheets])]):
            others = listing([sheet.name for sheet in sheets])
            raise SymbayesError(f"{request.file} has no sheet {quoted(request.sheet)}; its sheets are {others}")
        for name in names:
            if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).end:
                yield _grid(sheet, request.file)
    except DAMAGE:
        raise SymbayesError(f"{request.file} is damaged, or is not an xlsx file; save it as xlsx or CSV") from None


def _grid(sheet: Any, file: str) -> Grid:
    def rows() -> Iterator[Row]:
        for row in sheet.iter_rows(preserve_errors=True):
            yield [cell if type(cell) in (float, str, bool, int) else _as_text(cell) for cell in row]

    return Grid(file, rows, sheet.end[0] + 1, sheet.name)


def _as_text(cell: Any) -> str:
    """Dates and errors become text, so that neither can pass for a number or for an empty cell."""
    return cell.value if isinstance(cell, CellError) else str(cell)


def _refuse_if_too_large(content: bytes, file: str) -> None:
    """The library holds a whole sheet, as a full rectangle, and would abort the process if that did not fit."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise SymbayesError(f"{file} unpacks to more than the limit of {LARGEST_UNPACKED:,} bytes; save it as CSV")
        for member in archive.infolist():
            # Reading a member to its end also shows whether its stated size is true.
            with archive.open(member) as stream:
                height, width = _extent(stream, file)
            if height * width > MOST_VALUES and "worksheets" in member.filename:
                raise SymbayesError(
                    f"{file} has a sheet of {height:,} rows by {width:,} columns, past the limit of "
                    f"{MOST_VALUES:,} cells; clear any stray cell far from the data, or save it as CSV"
                )


def _extent(stream: IO[bytes], file: str) -> tuple[int, int]:
    height, width, overlap = 0, 0, b""
    while part := stream.read(BYTES_AT_ONCE):
        if b"<f" in part and (formula := UNWORKED_FORMULA.search(overlap + part)):
            raise SymbayesError(
                f"{file}, cell {formula[1].decode()}: this formula has no saved value; "
                "open the file in a spreadsheet and save it again"
            )
        if cells := FILLED_CELL.findall(overlap + part):
            letters, rows = zip(*cells, strict=True)
            height, width = max(height, *map(int, set(rows))), max(width, *map(_column_number, set(letters)))
        overlap = part[-200:]
    return height, width


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters.upper()[::-1][:8]))
