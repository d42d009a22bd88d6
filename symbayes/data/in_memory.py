"""Whole lists, NumPy arrays and pandas columns as exact numbers, without importing either library."""

from __future__ import annotations

import math
from typing import Any

from symbayes.data.grid import MOST_VALUES
from symbayes.data.numerals import CELLS_AT_ONCE, column_from
from symbayes.errors import SymbayesError
from symbayes.notation.columns import Column, Columns, Listed, stored

ROUNDING = 1e-13


def not_a_number(value: Any, key: str) -> SymbayesError:
    if repr(value) in ("None", "<NA>", "NaT", "masked") or (isinstance(value, float) and math.isnan(value)):
        return SymbayesError(f"{key} is missing ({value!r}), counting from 1: fill it in, or leave out that row")
    return SymbayesError(f"{key} must be a finite number or a list of them, not {repr(value)[:60]}")


def listed_at_once(value: Any, key: str) -> Listed | None:
    """A vector or a matrix of plain numbers; None for anything that must be taken entry by entry."""
    rank = 1 if isinstance(value, (list, tuple, range)) else getattr(value, "ndim", 0)
    if rank not in (1, 2) or not (size := getattr(value, "size", len(value))):
        return None
    if size > MOST_VALUES:
        raise SymbayesError(f"{key} is past the limit of {MOST_VALUES:,} values")
    if rank == 1:
        column = _column(value, f"{key}[{{}}]")
        return column and stored(column)
    # A data frame is taken by columns, so that whole numbers are not turned into floats beside others.
    table = getattr(value, "iloc", value)
    if value.shape[0] == value.shape[1] and _is_symmetric_but_for_rounding(array := as_array(value, key)):
        table = (array + array.T) / 2
    found = [_column(table[:, k], f"{key}[{{}}, {k + 1}]") for k in range(value.shape[1])]
    return stored(Columns(column for column in found if column)) if all(found) else None


def _is_symmetric_but_for_rounding(array: Any) -> bool:
    """As a computed inverse or correlation matrix is."""
    if array.dtype.kind != "f":
        return False
    return bool(0 < abs(array - array.T).max() <= ROUNDING * abs(array).max())


def as_array(value: Any, key: str) -> Any:
    array = value.to_numpy() if hasattr(value, "to_numpy") else value
    # Dates and durations would otherwise pass for counts of nanoseconds.
    if getattr(getattr(array, "dtype", None), "kind", "") in ("M", "m"):
        raise SymbayesError(f"{key} holds dates or durations; turn them into numbers in a unit of your choice")
    return array


def _column(value: Any, entry: str) -> Column | None:
    array = as_array(value, entry.partition("[")[0])
    if getattr(array, "ndim", 1) != 1:
        array = array.A1  # a column of a numpy.matrix is itself a matrix
    items = array.tolist() if hasattr(array, "tolist") else array
    kinds = set(map(type, items))
    if kinds <= {int, bool}:
        return Column(list(map(int, items)))
    if not kinds <= {int, float}:
        return None
    if not all(type(item) is int or math.isfinite(item) for item in items):
        position = next(k for k, item in enumerate(items) if type(item) is float and not math.isfinite(item))
        raise not_a_number(items[position], entry.replace("{}", str(position + 1)))
    if getattr(array, "itemsize", 8) >= 8:
        return column_from(map(repr, items), len(items))
    # A float32 is the decimal that it prints as, which is shorter than that of the float64 that holds it.
    starts = range(0, len(array), CELLS_AT_ONCE)
    return column_from((text for k in starts for text in array[k : k + CELLS_AT_ONCE].astype(str).tolist()), len(items))
