"""Arithmetic on arrays of exact or mpmath numbers: a vector is a sequence, and a matrix a sequence of rows.

A plain number beside a square matrix stands for that multiple of the identity.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import Any, TypeAlias

from mpmath import mp
from sympy import QQ
from sympy.polys.matrices import DomainMatrix

from symbayes.errors import SymbayesError
from symbayes.notation.columns import Column, Columns, Long, added, ratio
from symbayes.numerics.precision import Number, Real, is_exact, real

Array: TypeAlias = Any
LARGEST_EXACT_INVERSE = 16


class Mismatch(SymbayesError):
    """The sizes of two arrays do not fit together."""


class Row(tuple[Number, ...]):
    """A transposed vector."""


class LongRow(Column):
    """A transposed column."""


class Groups(tuple[Any, ...]):
    """The values of y[i,j] as one list for each j, since their lengths may differ."""


def is_array(value: Any) -> bool:
    return isinstance(value, (tuple, list, Long))


def _is_row(value: Any) -> bool:
    return isinstance(value, (Row, LongRow))


def shape_of(value: Array) -> tuple[int, ...]:
    if _is_row(value):
        return 1, len(value)
    return (len(value), *(shape_of(value[0]) if value else ())) if is_array(value) else ()


def leaves(value: Array) -> Iterator[Number]:
    if is_array(value):
        for item in value:
            yield from leaves(item) if is_array(item) else (item,)
    else:
        yield value


def least(value: Array) -> Number:
    if isinstance(value, Column):
        return ratio(min(value.numerators), value.denominator)
    if not is_array(value):
        return value
    return min(map(least, value.columns if isinstance(value, Columns) else value), default=math.inf)


def _each(change: Callable[..., Number], *arrays: Array) -> Array:
    if not is_array(arrays[0]):
        return change(*(arrays if all(map(is_exact, arrays)) else map(real, arrays)))
    entries = (_each(change, *items) for items in zip(*arrays, strict=True))
    return Row(entries) if _is_row(arrays[0]) else tuple(entries)


def _mismatch(verb: str, *arrays: Array) -> Mismatch:
    sizes = ("×".join(map(str, (*shape_of(array), 1, 1)[:2])) for array in arrays)
    return Mismatch(f"the sizes do not fit: cannot {verb} {' and '.join(sizes)}")


def total(terms: Sequence[Array]) -> Array:
    shape = next(shape_of(term) for term in terms if is_array(term))
    arrays = [term for term in terms if is_array(term) or term]
    if len(shape) == 2 and shape[0] == shape[1]:
        indices = range(shape[0])
        arrays = [a if is_array(a) else [[a * (i == j) for j in indices] for i in indices] for a in arrays]
    if other := [array for array in arrays if shape_of(array) != shape]:
        raise _mismatch("add", next(filter(is_array, terms)), other[0])
    if all(isinstance(array, Column) for array in arrays):
        return transpose(added(arrays)) if _is_row(arrays[0]) else added(arrays)
    return _each(lambda *entries: sum(entries), *arrays)


def product(factors: Sequence[Array]) -> Array:
    """With a long v, ABv is taken as A(Bv), which makes no long matrix on the way."""
    if factors and isinstance(factors[-1], Column) and _are_matrices_then_a_vector(factors):
        return reduce(lambda right, left: _times(left, right), factors[::-1])
    return reduce(_times, factors)


def _are_matrices_then_a_vector(factors: Sequence[Array]) -> bool:
    return len(shape_of(factors[-1])) == 1 and all(len(shape_of(f)) != 1 and not _is_row(f) for f in factors[:-1])


def _times(left: Array, right: Array) -> Array:
    if not (is_array(left) and is_array(right)):
        scale, array = (right, left) if is_array(left) else (left, right)
        if is_exact(scale) and isinstance(array, Column):
            scaled = array.scaled(scale)
            return transpose(scaled) if _is_row(array) else scaled
        if is_exact(scale) and isinstance(array, Columns):
            return Columns(column.scaled(scale) for column in array.columns)
        if is_exact(scale) and type(array) is tuple and array and isinstance(array[0], Column):
            return tuple(_times(scale, row) for row in array)
        return _each(lambda x: x * (scale if is_exact(x) and is_exact(scale) else real(scale)), _like(array, scale))
    is_column = len(shape_of(right)) == 1
    if len(shape_of(left)) == 1:
        if not _is_row(right):
            raise _mismatch("multiply", left, right)
        return _dots([(x,) for x in left], [(x,) for x in right])
    if shape_of(left)[1] != shape_of(right)[0] or _is_row(right):
        raise _mismatch("multiply", left, right)
    if isinstance(left, Columns) and is_column and all(map(is_exact, right)):
        return added([column.scaled(x) for column, x in zip(left.columns, right, strict=True)])
    rows = _dots([left] if _is_row(left) else left, [right] if is_column else transpose(right))
    if _is_row(left):
        return rows[0][0] if is_column else Row(rows[0])
    return tuple(row[0] for row in rows) if is_column else rows


def _like(array: Array, scale: Number) -> Array:
    return array if is_exact(scale) else _each(real, array)


def _dots(rows: Sequence[Sequence[Number]], columns: Sequence[Sequence[Number]]) -> Array:
    """Exact lines go over one denominator each, as whole numbers multiply far faster than fractions."""
    if not all(is_exact(x) for line in (*rows, *columns) if not isinstance(line, Column) for x in line):
        rows, columns = _each(real, rows), _each(real, columns)
        return tuple(tuple(mp.fdot(row, column) for column in columns) for row in rows)
    whole = [_over_one_denominator(column) for column in columns]
    return tuple(
        tuple(ratio(sum(map(mul, row, column)), a * b) for column, b in whole)
        for row, a in map(_over_one_denominator, rows)
    )


def _over_one_denominator(line: Sequence[Number]) -> tuple[list[int], int]:
    if isinstance(line, Column):
        return line.numerators, line.denominator
    denominator = math.lcm(*{x.denominator for x in line})
    return [x.numerator * (denominator // x.denominator) for x in line], denominator


def transpose(value: Array) -> Array:
    if _is_row(value):
        return Column(value.numerators, value.denominator) if isinstance(value, LongRow) else tuple(value)
    if isinstance(value, Column):
        return LongRow(value.numerators, value.denominator)
    if isinstance(value, Columns):
        return value.columns
    rank = len(shape_of(value))
    return tuple(zip(*value, strict=True)) if rank == 2 else Row(value) if rank else value


def _square(value: Array, verb: str) -> Array:
    shape = shape_of(value)
    if len(shape) != 2 or shape[0] != shape[1] or _is_row(value):
        raise _mismatch(verb, value)
    return value


def _exactly(matrix: Array) -> DomainMatrix | None:
    if len(matrix) > LARGEST_EXACT_INVERSE or not all(map(is_exact, leaves(matrix))):
        return None
    return DomainMatrix([[QQ(x.numerator, x.denominator) for x in row] for row in matrix], (len(matrix),) * 2, QQ)


def inverse(value: Array) -> Array:
    """A singular matrix gives nan."""
    if not is_array(value):
        return (Fraction(1, value) if is_exact(value) else 1 / value) if value else mp.nan
    exact = _exactly(_square(value, "invert"))
    if exact is not None and exact.det():
        return tuple(tuple(ratio(int(x.numerator), int(x.denominator)) for x in row) for row in exact.inv().to_list())
    try:
        return tuple(map(tuple, mp.inverse(mp.matrix(_each(real, value))).tolist()))
    except (ZeroDivisionError, TypeError):  # mpmath raises the second on a column of zeros
        return _each(lambda _: mp.nan, value)


def determinant(value: Array) -> Number:
    if not is_array(value):
        return value
    if (exact := _exactly(_square(value, "take the determinant of"))) is not None:
        found = exact.det()
        return ratio(int(found.numerator), int(found.denominator))
    try:
        return real(mp.det(mp.matrix(_each(real, value))))
    except TypeError:
        return mp.zero


def trace(value: Array) -> Number:
    if not is_array(value):
        return value
    return total([(row[k],) for k, row in enumerate(_square(value, "take the trace of"))])[0]


def power(matrix: Array, exponent: Number) -> Array:
    if is_array(exponent) or not is_array(matrix) or not mp.isint(real(exponent)) or abs(exponent) > 16:
        raise Mismatch("only a square matrix has powers, and only whole ones")
    base = inverse(matrix) if exponent < 0 else _square(matrix, "raise to a power")
    return product([1, *[base] * int(abs(exponent))])


def is_positive_definite(value: Array) -> bool:
    if not is_array(value):
        return bool(value > 0)
    matrix = mp.matrix(_each(real, _square(value, "use as a covariance")))
    if not mp.norm(matrix - matrix.T, 1) <= mp.sqrt(mp.eps) * mp.norm(matrix, 1):
        return False
    try:
        mp.cholesky(matrix, tol=0)
    except (ValueError, ZeroDivisionError):
        return False
    return bool(determinant(value) > 0)


def fingerprint(value: Array) -> Real:
    """One number that tells arrays apart: a sum of the entries with irregular weights."""
    if not is_array(value):
        return real(value)
    return mp.fsum(real(x) * mp.sqrt(k * k + k + 1) for k, x in enumerate(leaves(value), _is_row(value)))
