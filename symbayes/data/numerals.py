"""The cells of one column as exact numbers. Where their spelling leaves a doubt, nothing is guessed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import MAX_PREC, Context, Decimal, localcontext
from itertools import islice, repeat
from typing import Any

from symbayes.data.grid import lines_of
from symbayes.errors import SymbayesError
from symbayes.notation.columns import Column, end_to_end

CELLS_AT_ONCE = 20_000
LONGEST_CELL = 400
# Rows times the digits from the largest value down to the last place of the smallest.
MOST_DIGITS_IN_A_COLUMN = 400_000_000
MISSING = {"", "-", "--", "—", ".", "..", "...", "?", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none"}
TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
RESPELLINGS = {"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'", "\u200b": "", "\ufeff": ""}
RESPELLINGS |= dict(zip("０１２３４５６７８９．，－", "0123456789.,-", strict=True))
OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:[{gap}]\d{{3}})+" for gap in (OTHER_MARK[mark], " ", "'"))
    return rf"[-+]?(?:(?:\d+|{grouped})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?"


NUMBER = {mark: re.compile(_pattern(mark), re.ASCII) for mark in OTHER_MARK}
MISFIT = {mark: re.compile(rf"^(?!{_pattern(mark)}$)", re.ASCII | re.MULTILINE) for mark in OTHER_MARK}
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}$"


class BadCell(Exception):
    """`cause` completes a sentence that begins with the cell."""

    def __init__(self, position: int, cause: str) -> None:
        self.position, self.cause = position, cause


class NotANumber(BadCell):
    """The cell may be a missing value, a note or a header."""


def respelled(text: str) -> str:
    for typed, plain in () if text.isascii() else RESPELLINGS.items():
        text = text.replace(typed, plain)
    return text


def marks_that_fit(cell: str) -> set[str]:
    """The decimal marks with which the text is a number."""
    text = respelled(cell).strip().removesuffix("%").rstrip()
    return {mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text)}


def is_missing(cell: Any) -> bool:
    return isinstance(cell, str) and respelled(cell).strip().lower() in MISSING


def numbers_in(cells: Sequence[Any], decimal: str | None, expects_point: bool) -> Column:
    """A cell is text, or a spreadsheet's own number. With `expects_point`, 1.234 needs no proof of its point."""
    if set(map(type, cells)) == {str}:
        return column_from(_plain(cells, decimal, expects_point), len(cells))
    written = [k for k, cell in enumerate(cells) if type(cell) is str]
    try:
        plain = _plain([cells[k] for k in written], decimal, expects_point) if written else iter(())
    except BadCell as error:
        error.position = written[error.position]
        raise
    texts = (next(plain) if type(cell) is str else str(+cell) for cell in cells)  # +True is 1
    return column_from(texts, len(cells))


def _plain(cells: Sequence[str], decimal: str | None, expects_point: bool) -> Iterator[str]:
    """Each cell as Python spells numbers. The column is searched as one text, which is far faster than by cell."""
    text = "\n".join(map(str.strip, cells))
    if text.count("\n") >= len(cells) or max(map(len, cells)) > LONGEST_CELL:
        for position, cell in enumerate(map(str.strip, cells)):
            if "\n" in cell or len(cell) > LONGEST_CELL:
                raise NotANumber(position, "is not a number")
    text = respelled(text)
    if cells[0].strip().lower() in TRUTHS:
        return iter(_truths(text.lower().split("\n")))
    is_percentage = text.count("%\n") == len(cells) - 1 and text.endswith("%") and "e" not in text.lower()
    if is_percentage:
        text = re.sub(" ?%$", "", text, flags=re.MULTILINE)
    mark = _decimal_mark(text, decimal, expects_point)
    text = text.replace(OTHER_MARK[mark], "").replace(" ", "").replace("'", "").replace(",", ".")
    return lines_of(f"{text}\n".replace("\n", "e-2\n") if is_percentage else text)


def _truths(words: list[str]) -> list[str]:
    for position, word in enumerate(words):
        if word not in TRUTHS:
            raise NotANumber(position, "is neither TRUE nor FALSE, unlike the rows above it")
    return [TRUTHS[word] for word in words]


def _decimal_mark(text: str, stated: str | None, expects_point: bool) -> str:
    def position(match: re.Match[str]) -> int:
        return text.count("\n", 0, match.start())

    misfits = {}
    for mark in stated or ".,":
        if misfit := MISFIT[mark].search(text):
            misfits[mark] = misfit
            continue
        # The mark that groups thousands, or else the decimal mark, must be shown for what it is by some cell.
        doubtful = OTHER_MARK[mark] if OTHER_MARK[mark] in text else mark
        if stated or doubtful not in text or (expects_point and doubtful == mark == "."):
            return mark
        holding = rf"[^\n{doubtful}]*[{doubtful}]"
        if re.search(rf"^(?!{EITHER_WAY}){holding}", text, re.MULTILINE):
            return mark
        example = re.search(rf"^{holding}.*", text, re.MULTILINE)
        assert example
        raise BadCell(
            position(example),
            f"may mean {example[0].replace(doubtful, '')} or {example[0].replace(',', '.')} with a decimal point: "
            f'add decimal="{OTHER_MARK[doubtful]}" to read(...) for the first, or decimal="{doubtful}" for the second',
        )
    misfit = max(misfits.values(), key=re.Match.start)
    cell = text[misfit.start() : misfit.start() + LONGEST_CELL].partition("\n")[0]
    if "%" in cell:
        raise BadCell(position(misfit), "is a percentage, but not every cell of the column is a plain percentage")
    if not marks_that_fit(cell):
        raise NotANumber(position(misfit), "is not a number")
    other = f'decimal="{stated}"' if stated else "the rows above it"
    raise BadCell(position(misfit), f"has a different decimal mark from {other}; use one mark throughout")


def column_from(texts: Iterator[str], count: int) -> Column:
    """From finite numbers as Python spells them."""
    parts = []
    highest = lowest = 0
    with localcontext(Context(prec=MAX_PREC)):
        while decimals := list(map(Decimal, islice(texts, CELLS_AT_ONCE))):
            # An exact sum ends at the last decimal place of any of its terms.
            total = sum(map(abs, decimals), Decimal(0))
            places = -int(total.as_tuple().exponent)
            highest, lowest = max(highest, total.adjusted()), max(lowest, places)
            if (highest + lowest) * count > MOST_DIGITS_IN_A_COLUMN:
                raise SymbayesError(
                    f"{count:,} values that span {highest + lowest} decimal places are past the limit of "
                    f"{MOST_DIGITS_IN_A_COLUMN:,} digits in a column"
                )
            parts.append(Column(list(map(int, map(Decimal.scaleb, decimals, repeat(places)))), 10**places))
    return end_to_end(parts)
