"""Rows that sum up the others, and so are not observations."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

from symbayes.notation.columns import Column

_TOTAL = r"(?:grand |sub-? ?)?totals?|totale|totaal|totalt|sum|summe|somme|suma|gesamt|insgesamt|итого|合计|合計|σ|∑"
_AVERAGE = r"mean|average|avg|median|sd|stdev|std\.? dev\.?|overall|all|mittelwert|moyenne|media"
_LETTER = re.compile(r"[^-\n0-9.,+e :/]")
_ANY_WORD = re.compile(rf"\b(?:{_TOTAL}|{_AVERAGE})\b|∑")
# Total, Total:, Total (all sites), Sum of counts and North total.
TOTAL = re.compile(rf"\W*(?:(?:{_TOTAL})(?:\W.*)?|.* (?:sub)?total\W*)")
AVERAGE = re.compile(rf"\W*(?:{_AVERAGE})(?:\W.*)?")
CLOSING_ROWS = 10
FEWEST_PARTS = 3


class Labels:
    """Watches the cells beside the data. A word such as average can be a category, unless it is alone at the end."""

    def __init__(self) -> None:
        self.total: tuple[int, str] | None = None
        self._averages: dict[str, int] = {}
        self._counts: Counter[str] = Counter()

    def watch(self, cells: Sequence[Any], first_position: int, *, in_a_sheet: bool) -> None:
        text = "\n".join([cell for cell in cells if type(cell) is str] if in_a_sheet else cells)
        if not _LETTER.search(text) or not _ANY_WORD.search("\n".join(set(text.lower().split("\n")))):
            return
        for position, cell in enumerate(cells, first_position):
            label = cell.strip() if type(cell) is str else ""
            if TOTAL.fullmatch(label.lower()):
                self.total = min(self.total or (position, label), (position, label))
            elif AVERAGE.fullmatch(label.lower()):
                self._averages[label] = position
                self._counts[label] += 1

    def first(self, count: int) -> tuple[int, str] | None:
        """The position and the label of the first such row among `count`."""
        closing = [
            (position, label)
            for label, position in self._averages.items()
            if self._counts[label] == 1 and position >= count - CLOSING_ROWS
        ]
        return min([*closing, *([self.total] if self.total else [])], default=None)


def closing_summary(column: Column, is_set_apart: bool) -> str | None:
    """Whether the last value is evidently the sum, or the mean, of the others.

    In a row like any other it takes more to rule out chance than in one that a gap or an empty label sets apart.
    """
    last, count = column.numerators[-1], len(column) - 1
    total, parts = sum(column.numerators) - last, count - column.numerators[:-1].count(0)
    if parts < 2:
        return None
    # Decimals may have been rounded one by one, and a spreadsheet adds in floats.
    rounding = 0 if column.denominator == 1 else min(math.isqrt(count), abs(total) // 500) + abs(total) // 10**10
    if abs(last - total) <= rounding:
        stands_out = abs(last) > max(map(abs, column.numerators[:-1])) or abs(last) >= 1000
        return "sum" if is_set_apart or (parts >= FEWEST_PARTS and stands_out) else None
    if is_set_apart and 2 * abs(last * count - total) <= count + abs(total) // 10**10:
        return "mean"
    return None
