"""The rows below a header, checked and turned into columns of numbers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from symbayes.data.grid import MOST_VALUES, OPENING_ROWS, Grid, Request, Row, filled, quoted, text_of
from symbayes.data.header import Header, same_name
from symbayes.data.numerals import BadCell, NotANumber, is_missing, marks_that_fit, numbers_in
from symbayes.data.totals import Labels, closing_summary
from symbayes.errors import SymbayesError
from symbayes.notation.columns import Column
from symbayes.progress import tracked

ROWS_AT_ONCE = 2000


class Table:
    """A position counts the rows that hold something, from 0; a row's number is the one a spreadsheet shows."""

    def __init__(self, grid: Grid, header: Header, request: Request) -> None:
        self.grid, self.header, self.request = grid, header, request
        self._width = max(*header.wanted, *filled(header.cells), 0) + 1
        self._cells: dict[int, list[Any]] = {k: [] for k in header.wanted}
        self._count = 0
        # For each empty row, the position of the next that is not.
        self._gaps: list[int] = []
        self._last_two: list[Row] = []
        # The first position at which a row has each number of cells.
        self._lengths: dict[int, int] = {}
        self._labels = Labels()

    def columns(self) -> list[Column]:
        steps = self.grid.height // ROWS_AT_ONCE + 1
        for rows in tracked(self._batches(), f"reading {self.grid.file}", steps):
            self._take(rows)
        if not self._count:
            raise SymbayesError(f"{self.grid.name} has no rows of data below its header")
        self._refuse_stray_comma()
        self._refuse_labelled_total()
        columns = {k: self._numbers(k) for k in tracked(list(self._cells), "converting", len(self._cells))}
        self._refuse_unlabelled_total(columns)
        self._refuse_gap_in_only_column()
        return [columns[k] for k in self.header.wanted]

    def _batches(self) -> Iterator[list[Row]]:
        rows = islice(self.grid.rows(), self.header.number, self.request.last)
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            yield batch

    def _take(self, rows: list[Row]) -> None:
        firsts = map(str, map(itemgetter(self.header.wanted[0]), rows))
        if set(map(len, rows)) != {self._width} or not all(map(str.strip, firsts)):
            rows = list(self._regular(rows))
        else:
            self._lengths.setdefault(self._width, self._count)
        for k, cells in enumerate(zip(*rows, strict=True)):
            if k in self._cells:
                self._cells[k] += cells
            else:
                self._labels.watch(cells, self._count, in_a_sheet=self.grid.sheet is not None)
        self._count += len(rows)
        self._last_two = [*self._last_two, *rows[-2:]][-2:]
        if self._count * len(self._cells) > MOST_VALUES:
            raise SymbayesError(f"{self.grid.name} is past the limit of {MOST_VALUES:,} values in one read(...)")

    def _regular(self, rows: list[Row]) -> Iterator[Row]:
        """Without empty rows. In text, a row with too many cells or too few may have had its columns shifted."""
        position = self._count
        for row in rows:
            # In a file of one column, pandas writes a missing value as "".
            used = [0] if row == [""] and self._width == 1 and self.grid.sheet is None else filled(row)
            if not used:
                self._gaps.append(position)
                continue
            if self.grid.sheet is None and (used[-1] >= self._width or len(row) < self._width):
                raise self._error(position, self._misshapen(position, row, used))
            self._lengths.setdefault(len(row), position)
            position += 1
            yield row if self.grid.sheet else row[: self._width]

    def _misshapen(self, position: int, row: Row, used: list[int]) -> str:
        if len(used) == 1 and not marks_that_fit(row[used[0]]):
            return f"{quoted(row[used[0]])} looks like a note, not a row of data: {self._to_leave_out(position)}"
        count = len(row) if len(row) < self._width else used[-1] + 1
        found = f"this row has {count} cell{'s' * (count > 1)}, but the header has {self._width}"
        if count < self._width:
            return f"{found}; fill in what is missing, or {self._to_leave_out(position)}"
        if not position and count == self._width + 1 and text_of(row[0]) == "1":
            return f"{found}; if the first is R's row name, save the file with write.csv or with row.names=FALSE"
        return f"{found}; put quotation marks around any cell that holds a {quoted(self.grid.separator)}"

    def _number_of(self, position: int) -> int:
        return self.header.number + 1 + position + bisect_right(self._gaps, position)

    def _error(self, position: int, message: str) -> SymbayesError:
        return self.grid.error(self._number_of(position), message)

    def _to_leave_out(self, position: int) -> str:
        if not position:
            return "delete the row"
        return f"delete the row, or add last={self._number_of(position - 1)} to read(...) if the data end above it"

    def _numbers(self, k: int) -> Column:
        cells, name = self._cells.pop(k), self.header.name(k)
        where = f" in column {quoted(name)}" if name else ""
        try:
            return numbers_in(cells, self.request.decimal, self._expects_point())
        except NotANumber as error:
            cell, advice = cells[error.position], self._to_leave_out(error.position)
            if is_missing(cell):
                shown = f" ({quoted(cell)})" if cell.strip() else ""
                message = f"a value is missing{where}{shown}: fill it in, or {advice}"
            elif name and same_name(name, [cell]):
                message = f"the header {quoted(name)} appears again: {advice}"
            else:
                message = f"{quoted(cell)}{where} {error.cause}: leave only the number; if it is a note, {advice}"
            raise self._error(error.position, message) from None
        except BadCell as error:
            raise self._error(error.position, f"{quoted(cells[error.position])}{where} {error.cause}") from None

    def _expects_point(self) -> bool:
        """Commas between the cells go with decimal points, unless some cell shows otherwise."""
        rows = islice(self.grid.rows(), self.header.number, min(self.request.last or OPENING_ROWS, OPENING_ROWS))
        cells = (cell for row in rows for cell in row)
        return self.grid.separator == "," and not any("," in cell and marks_that_fit(cell) == {","} for cell in cells)

    def _refuse_stray_comma(self) -> None:
        """The comma of 1,234 pushes the cells after it along, which shows only in the count if the last is empty."""
        longest = max(self._lengths)
        if self.grid.separator == "," and len(self._lengths) > 1 and longest > len(self.header.cells):
            raise self._error(
                self._lengths[longest],
                "this row has more commas than the others; put quotation marks around any cell that holds one",
            )

    def _refuse_labelled_total(self) -> None:
        if self.request.totals is None and (found := self._labels.first(self._count)):
            raise self._total(found[0], f"the label {quoted(found[1])} marks a summary of other rows")

    def _refuse_unlabelled_total(self, columns: dict[int, Column]) -> None:
        if self.request.totals is not None or self._count < 3:
            return
        last = self._count - 1
        before, final = (set(filled(row)) for row in self._last_two)
        is_set_apart = (last in self._gaps and last - 1 not in self._gaps) or min(before) < min(final)
        for k, column in columns.items():
            if summary := closing_summary(column, is_set_apart):
                value = quoted(self._last_two[-1][k])
                raise self._total(last, f"{value} is the {summary} of the values above it, so it looks like a total")

    def _total(self, position: int, cause: str) -> SymbayesError:
        return self._error(position, f'{cause}: {self._to_leave_out(position)}. If it is data, add totals="none"')

    def _refuse_gap_in_only_column(self) -> None:
        """This is how a spreadsheet saves a missing value, unless every row has a gap after it."""
        inner = {position for position in self._gaps if position < self._count and (position or self.header.number)}
        is_double_spaced = len(inner - {0}) == self._count - 1 > 1
        if inner and not is_double_spaced and len(filled(self._last_two[-1])) == 1 >= len(filled(self.header.cells)):
            raise self.grid.error(
                self._number_of(min(inner)) - 1,
                "in a table of one column an empty row may be a missing value: fill it in, or delete the row",
            )
