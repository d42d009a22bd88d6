"""A data file to exact numbers."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from symbayes.data.delimited import delimited_grid
from symbayes.data.grid import Grid, Request, listing
from symbayes.data.header import Header, NoSuchColumn, find_header
from symbayes.data.table import Table
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.notation.columns import Columns, Listed, stored

LARGEST_FILE = 200_000_000
ZIP, OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_columns(path: Path, request: Request) -> tuple[Listed, tuple[str, ...], str | None]:
    """The values, the columns' names as the file has them, and the sheet that they were on."""
    grid, header = _located(_content(path, request.file), request)
    columns = Table(grid, header, request).columns()
    names = tuple(header.name(k) for k in header.wanted if header.number)
    return stored(Columns(columns) if request.as_matrix else columns[0]), names, grid.sheet


def _content(path: Path, file: str) -> bytes:
    try:
        if not path.exists():
            others = [other.name for other in path.parent.glob("*.*")]
            advice = did_you_mean(path.name, others) or f"; looked in {path.parent.resolve()}"
            raise SymbayesError(f"cannot find {file}{advice}")
        if not path.is_file():
            raise SymbayesError(f"{file} is a {'folder' if path.is_dir() else 'device or a pipe'}, not a data file")
        if (size := path.stat().st_size) > LARGEST_FILE:
            raise SymbayesError(f"{file} is past the limit of {LARGEST_FILE:,} bytes")
        with path.open("rb") as stream:
            return stream.read(size)
    except OSError as error:
        raise SymbayesError(f"cannot read {file}: {error.strerror}") from None


def _located(content: bytes, request: Request) -> tuple[Grid, Header]:
    if content.startswith(OLD_OFFICE):
        raise SymbayesError(f"{request.file} is an old xls file, or has a password; save it as plain xlsx or CSV")
    return _in_workbook(content, request) if content.startswith(ZIP) else _in_text(content, request)


def _in_text(content: bytes, request: Request) -> tuple[Grid, Header]:
    grid = delimited_grid(content, request)
    if grid.separator != "," or request.sep:
        return grid, find_header(grid, request)
    # In a file of one column, commas are within the numbers and separate nothing.
    try:
        header = find_header(grid, request)
        if len(header.cells) > 1:
            return grid, header
    except SymbayesError:
        if request.decimal != "," and not any("," in name for name in request.columns):
            raise
    grid = delimited_grid(content, replace(request, sep=";"))
    header = find_header(grid, request)
    if len(header.cells) == 1 and not header.number and request.decimal is None:
        # With no header, 1,5 below 3 could as well be two cells.
        grid = delimited_grid(content, request)
    return grid, header


def _in_workbook(content: bytes, request: Request) -> tuple[Grid, Header]:
    from symbayes.data.workbook import workbook_grids  # only a workbook needs its library

    found, failures = [], []
    for grid in workbook_grids(content, request):
        try:
            found.append((grid, find_header(grid, request)))
        except NoSuchColumn as error:
            failures.append(error)
        if len(found) > 1:
            sheets = listing([grid.sheet for grid, _ in found])
            raise SymbayesError(
                f"more than one sheet of {request.file} has such a column ({sheets}): "
                f'name one, as in sheet="{found[0][0].sheet}"'
            )
    if not found:
        raise SymbayesError(". ".join(error.message for error in failures[:3]) or f"{request.file} is empty")
    return found[0]
