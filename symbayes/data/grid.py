"""What the two kinds of data file have in common: rows of cells, and what is wanted from them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from typing import Any

from symbayes.errors import SymbayesError, printable

MOST_ROWS = 2_000_000
MOST_VALUES = 10_000_000
# The header must be among these.
OPENING_ROWS = 200
CHARACTERS_AT_ONCE = 200_000

Row = list[Any]


@dataclass(frozen=True)
class Request:
    """The arguments of read(...). No `columns` means the only one, and `last` is a row of the file."""

    file: str
    columns: tuple[str, ...] = ()
    as_matrix: bool = False
    sheet: str | None = None
    decimal: str | None = None
    sep: str | None = None
    last: int | None = None
    totals: str | None = None


@dataclass(frozen=True)
class Grid:
    """A text file or a sheet. `rows` starts afresh at each call, with empty rows kept so that they can be counted."""

    file: str
    rows: Callable[[], Iterator[Row]]
    height: int
    sheet: str | None = None
    separator: str | None = None

    @property
    def name(self) -> str:
        return self.file if self.sheet is None else f"{self.file}, sheet {quoted(self.sheet)}"

    def error(self, row: int, message: str) -> SymbayesError:
        return SymbayesError(f"{self.name}, row {row}: {message}")


def lines_of(text: str) -> Iterator[str]:
    """With their ends. A part at a time, since the whole as a stream would take four bytes a character."""

    def parts() -> Iterator[StringIO]:
        start = 0
        while start < len(text):
            end = text.find("\n", start + CHARACTERS_AT_ONCE) + 1 or len(text)
            yield StringIO(text[start:end])
            start = end

    return chain.from_iterable(parts())


def text_of(cell: Any) -> str:
    return str(cell).removesuffix(".0") if type(cell) is float else str(cell).strip()


def quoted(cell: Any) -> str:
    text = printable(text_of(cell)[:61])
    return f'"{text[:57]}..."' if len(text) > 60 else f'"{text}"'


def listing(cells: list[Any]) -> str:
    return ", ".join(map(quoted, cells[:12])) + ", ..." * (len(cells) > 12)


def filled(row: Row) -> list[int]:
    return [k for k, cell in enumerate(row) if type(cell) is not str or cell.strip()]
