"""CSV and its relatives as a grid."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from symbayes.data.grid import MOST_ROWS, OPENING_ROWS, Grid, Request, Row, filled, lines_of
from symbayes.errors import SymbayesError
from symbayes.files import as_text

# A comma comes last, since it may also be a decimal mark.
SEPARATORS = "\t;|,"
SHARE_OF_ROWS = 0.6
STATED = re.compile(r'"?sep=(.)"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)


def delimited_grid(content: bytes, request: Request) -> Grid:
    if request.sheet is not None:
        raise SymbayesError(f"{request.file} is a text file, which has no sheets: leave out sheet=")
    text = as_text(content, request.file).removesuffix("\x1a")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if (height := text.count("\n")) > MOST_ROWS + OPENING_ROWS:
        raise SymbayesError(f"{request.file} is past the limit of {MOST_ROWS:,} rows")
    separator = request.sep
    if stated := STATED.match(text):
        separator, text = separator or stated[1], text[stated.end() :]
    separator = separator or _separator(text, request)
    return Grid(request.file, lambda: _rows(text, separator, request.file), height, separator=separator)


def _rows(text: str, separator: str, file: str) -> Iterator[Row]:
    number = 0
    try:
        for row in csv.reader(lines_of(text), delimiter=separator, skipinitialspace=True, strict=True):
            number += 1
            yield row
    except csv.Error as error:
        cause = "a cell is too long, or " * ("limit" in str(error))
        raise SymbayesError(
            f"{file}, row {number + 1}: {cause}a quotation mark is not closed, or text follows the closing one"
        ) from None


def _separator(text: str, request: Request) -> str:
    """The first that cuts most of the opening rows into the same number of cells."""
    openings: dict[str, list[Row]] = {separator: [] for separator in SEPARATORS}
    for separator, rows in openings.items():
        with suppress(SymbayesError):  # under the wrong separator, quotation marks fall out of place
            rows.extend(islice(_rows(text, separator, request.file), OPENING_ROWS))
    scores = {
        separator: max(Counter(len(row) for row in rows if any(filled(row))).values(), default=0)
        for separator, rows in openings.items()
    }
    if not any(scores.values()):
        return max(",;\t", key=lambda separator: sum(map(len, openings[separator])))
    return next(separator for separator in SEPARATORS if scores[separator] >= SHARE_OF_ROWS * max(scores.values()))
