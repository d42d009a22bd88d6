"""Finding the header row, below any title, and the columns that are wanted in it."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from typing import Any

from symbayes.data.grid import OPENING_ROWS, Grid, Request, Row, filled, listing, quoted, text_of
from symbayes.data.numerals import TRUTHS, is_missing, marks_that_fit, respelled
from symbayes.errors import SymbayesError, did_you_mean

# A value, if perhaps a faulty one such as <0.5 or 3 kg.
LIKE_A_VALUE = re.compile(r"[-+<>≤≥~($€£ ]*[.,]?\d|[-+]?inf$|#[A-Z/0]+[!?]$", re.IGNORECASE)


class NoSuchColumn(SymbayesError):
    """Another sheet may have it."""


@dataclass(frozen=True)
class Header:
    """`number` is its row in the file, or 0 if there is none; `wanted` are positions among its `cells`."""

    number: int
    cells: Row
    wanted: tuple[int, ...]

    def name(self, position: int) -> str:
        return text_of(self.cells[position])


def _folded(name: str) -> str:
    return " ".join(
        unicodedata.normalize("NFKC", respelled(name)).casefold().replace("_", " ").removeprefix("# ").split()
    )


def same_name(name: str, cells: Row) -> list[int]:
    """Letter case and spacing count only where they tell two cells apart."""
    folded = _folded(name)
    close = [k for k, cell in enumerate(cells) if _folded(text_of(cell)) == folded]
    return [k for k in close if text_of(cells[k]) == name.strip()] or close


def _is_number(cell: Any) -> bool:
    return type(cell) is not str or bool(marks_that_fit(cell)) or cell.strip().lower() in TRUTHS


def find_header(grid: Grid, request: Request) -> Header:
    rows = [(number, row) for number, row in enumerate(islice(grid.rows(), OPENING_ROWS), 1) if filled(row)]
    if not rows:
        raise NoSuchColumn(f"{grid.name} is empty")
    return _named(grid, rows, request.columns) if request.columns else _only_column(grid, rows)


def _named(grid: Grid, rows: list[tuple[int, Row]], names: tuple[str, ...]) -> Header:
    """A title may repeat a column's name, so the header is the fullest row with the names above the first number."""
    found: Header | None = None
    for number, row in rows:
        if found and any(k < len(row) and _is_number(row[k]) for k in found.wanted):
            break
        matches = [same_name(name, row) for name in names]
        if all(matches) and (found is None or len(filled(row)) > len(filled(found.cells))):
            found = Header(number, row, tuple(match[0] for match in matches))
    if found is None:
        raise _not_found(grid, rows, names)
    for name in names:
        if len(twins := same_name(name, found.cells)) > 1:
            raise grid.error(
                found.number, f"columns {twins[0] + 1} and {twins[1] + 1} are both called {quoted(name)}; rename one"
            )
    above = [(number, row) for number, row in rows if number < found.number]
    if above and all(_is_number(cell) for cell in above[-1][1]) and len(above[-1][1]) == len(found.cells) > 1:
        raise grid.error(above[-1][0], f"there are numbers above the header in row {found.number}; move or delete them")
    return found


def _likely_header(rows: list[tuple[int, Row]]) -> Row:
    widest = max(len(filled(row)) for _, row in rows)
    return next(row for _, row in rows if len(filled(row)) >= max(widest - 1, min(widest, 2)))


def _not_found(grid: Grid, rows: list[tuple[int, Row]], names: tuple[str, ...]) -> NoSuchColumn:
    row = _likely_header(rows)
    present = [text_of(row[k]) for k in filled(row)]
    name = next((name for name in names if not same_name(name, row)), names[0])
    if all(map(_is_number, present)):
        return NoSuchColumn(f"{grid.name} has no header row with {quoted(name)}; add one above the numbers")
    advice = did_you_mean(name, (cell for cell in present if cell.isprintable()))
    advice = advice or f"; its columns are {listing(present)}"
    if len(present) == 1 and grid.separator and re.search(rf"\b{re.escape(name)}\b", present[0]):
        advice = f' in {quoted(present[0])}; if that is several names, give their separator, as in sep=" "'
    if grid.separator and not name.isascii() and not advice.endswith("?"):
        advice += "; if those are garbled, save the file as UTF-8"
    return NoSuchColumn(f"{grid.name} has no column {quoted(name)}{advice}")


def _only_column(grid: Grid, rows: list[tuple[int, Row]]) -> Header:
    def is_value(cell: Any) -> bool:
        return _is_number(cell) or is_missing(cell) or bool(LIKE_A_VALUE.match(respelled(cell)))

    first = next((k for k, (_, row) in enumerate(rows) if any(is_value(row[c]) for c in filled(row))), None)
    if first is None:
        raise NoSuchColumn(f"{grid.name} has no numbers in its first {OPENING_ROWS} rows")
    number, row = rows[first - 1] if first else (0, rows[0][1])
    if len(wanted := filled(row)) > 1:
        if not first:
            advice = '; if the commas are decimal marks, add decimal=","' * (grid.separator == ",")
            raise SymbayesError(f"{grid.name} has several columns and no header: add one, and name a column{advice}")
        below = rows[first][1]
        example = next((k for k in wanted if k < len(below) and _is_number(below[k])), wanted[0])
        raise SymbayesError(
            f"{grid.name} has the columns {listing([row[k] for k in wanted])}: "
            f'name one, as in read("{grid.file}", {quoted(row[example])})'
        )
    if first > 1 and rows[first - 2][0] == number - 1 and not text_of(rows[first - 2][1][0]).startswith("#"):
        raise grid.error(
            number,
            f"{quoted(row[wanted[0]])} may be the header below a title, or a faulty value below the header; "
            f'name the column, as in read("{grid.file}", "...")',
        )
    return Header(number, row if first else [""] * len(row), tuple(wanted))
