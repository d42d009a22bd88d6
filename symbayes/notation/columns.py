"""Long lists of exact numbers, kept as whole numbers over one denominator.

A million fractions take seconds to add and 100 MB to hold; their numerators take a hundredth of a second.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, repeat
from operator import add, eq, mul
from typing import Any, TypeAlias

from symbayes.numerics.precision import Number, is_exact

Listed: TypeAlias = Any  # a tuple, a Column or Columns

# Shorter lists stay tuples, on which every sum and product is exact.
SHORTEST_COLUMN = 500
LARGEST_DENOMINATOR_BITS = 4000


def ratio(top: int, bottom: int) -> Number:
    return Fraction(top, bottom) if top % bottom else top // bottom


class Long:
    """Stands wherever a tuple of the same entries could. It is no Sequence, against which isinstance is slow."""

    def __eq__(self: Any, other: Any) -> bool:
        return isinstance(other, (Column, Columns, tuple)) and len(self) == len(other) and all(map(eq, self, other))

    def __hash__(self: Any) -> int:
        return hash(tuple(self))


class Column(Long):
    def __init__(self, numerators: list[int], denominator: int = 1) -> None:
        self.numerators, self.denominator = numerators, denominator

    def __len__(self) -> int:
        return len(self.numerators)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return Column(self.numerators[position], self.denominator)
        return ratio(self.numerators[position], self.denominator)

    def __iter__(self) -> Iterator[Number]:
        return iter(self.numerators) if self.denominator == 1 else map(ratio, self.numerators, repeat(self.denominator))

    def __contains__(self, value: Number) -> bool:
        return value * self.denominator in self.numerators

    def over(self, denominator: int) -> Iterable[int]:
        """The numerators over a multiple of the denominator."""
        factor = denominator // self.denominator
        return self.numerators if factor == 1 else map(mul, self.numerators, repeat(factor))

    def scaled(self, factor: Number) -> Column:
        top, bottom = Fraction(factor, self.denominator).as_integer_ratio()
        return Column(self.numerators if top == 1 else list(map(mul, self.numerators, repeat(top))), bottom)

    def telling_positions(self) -> set[int]:
        """The least, the greatest and the first that is not whole: if these lie in a range of numbers, all do."""
        tops, bottom = self.numerators, self.denominator
        broken = next((k for k, top in enumerate(tops) if top % bottom), 0) if bottom > 1 else 0
        return {tops.index(min(tops)), tops.index(max(tops)), broken}


class Columns(Long):
    """A long matrix, which is a sequence of rows but is kept by columns."""

    def __init__(self, columns: Iterable[Column]) -> None:
        self.columns = tuple(columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, position: Any) -> Any:
        entries = (column[position] for column in self.columns)
        return Columns(entries) if isinstance(position, slice) else tuple(entries)

    def __iter__(self) -> Iterator[tuple[Number, ...]]:
        return zip(*self.columns, strict=True)


def added(columns: Sequence[Column], constant: Number = 0) -> Column:
    denominator = math.lcm(constant.denominator, *(column.denominator for column in columns))
    totals = columns[0].over(denominator)
    for column in columns[1:]:
        totals = map(add, totals, column.over(denominator))
    return Column(list(map(add, totals, repeat(int(constant * denominator))) if constant else totals), denominator)


def end_to_end(columns: Sequence[Column]) -> Column:
    denominator = math.lcm(*(column.denominator for column in columns))
    return Column(list(chain.from_iterable(column.over(denominator) for column in columns)), denominator)


def column_of(values: Listed) -> Column | None:
    """None unless they are exact numbers with a common denominator of modest size."""
    if isinstance(values, Column):
        return values
    if not all(map(is_exact, values)):
        return None
    denominator = 1
    for other in {value.denominator for value in values}:
        if (denominator := math.lcm(denominator, other)).bit_length() > LARGEST_DENOMINATOR_BITS:
            return None
    return Column([value.numerator * (denominator // value.denominator) for value in values], denominator)


def stored(listed: Listed) -> Listed:
    """A list or a matrix in the form that suits its length."""
    if len(listed) < SHORTEST_COLUMN:
        return tuple(listed) if isinstance(listed, (Column, Columns)) else listed
    if type(listed) is not tuple:
        return listed
    if all(type(row) is tuple and len(row) == len(listed[0]) > 0 for row in listed):
        columns = [column for entries in zip(*listed, strict=True) if (column := column_of(entries))]
        return Columns(columns) if len(columns) == len(listed[0]) else listed
    return column_of(listed) or listed


def joined(lists: Sequence[Listed]) -> Listed:
    columns = [column for listed in lists if (column := column_of(listed)) is not None]
    return stored(end_to_end(columns) if len(columns) == len(lists) else tuple(chain.from_iterable(lists)))


def telling_values(listed: Listed) -> Listed:
    """Enough of a list to test it against any range of real or whole numbers."""
    return [listed[k] for k in sorted(listed.telling_positions())] if isinstance(listed, Column) else listed
