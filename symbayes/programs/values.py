"""Code with the shape of what it computes, and arithmetic that respects those shapes."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import sympy

from symbayes.notation.printer import decimal_of
from symbayes.notation.symbols import Expr
from symbayes.notation.tree import Node
from symbayes.numerics.precision import Number
from symbayes.programs.printers import Idiom, Unexportable, idiom

LARGEST_EXACT_INTEGER = 2**53


class NeedsLoop(Exception):
    """A formula cannot be computed for all values of its index at once."""


class Value(NamedTuple):
    code: Expr
    shape: tuple[Node, ...] = ()
    # A vector that stands for a row.
    is_row: bool = False
    # A number for each value of the index that is being vectorised.
    varies: bool = False


def refuse_if_out_of_range(value: Number) -> None:
    if value and not sys.float_info.min <= abs(value) <= sys.float_info.max:
        raise Unexportable("one of its numbers is beyond the range of floating point")


def number(value: int | Fraction) -> Expr:
    if value < 0:
        return idiom("negate", number(-value))
    refuse_if_out_of_range(value)
    if value.denominator == 1 and value < LARGEST_EXACT_INTEGER:
        return sympy.Integer(int(value))
    if max(value.numerator, value.denominator) >= LARGEST_EXACT_INTEGER:
        return idiom("literal", repr(float(value)))
    if (decimal := decimal_of(value)) is not None:
        return idiom("literal", decimal)
    return idiom("divide", number(value.numerator), number(value.denominator))


def scalar(code: Expr, *operands: Value) -> Value:
    """The result of an operation on numbers."""
    if any(operand.shape for operand in operands):
        raise Unexportable("it applies a function of numbers to a vector or a matrix")
    return Value(code, varies=any(operand.varies for operand in operands))


def applied(name: str, *operands: Value) -> Value:
    return scalar(idiom(name, *(operand.code for operand in operands)), *operands)


def combined(name: str, left: Value, right: Value) -> Value:
    """Arithmetic entry by entry."""
    shaped = left if left.shape else right
    if shaped.shape and (left.varies or right.varies):
        raise NeedsLoop
    return Value(idiom(name, left.code, right.code), shaped.shape, shaped.is_row, left.varies or right.varies)


def total(terms: Sequence[Value]) -> Value:
    if len({(len(term.shape), term.is_row) for term in terms}) > 1:
        raise Unexportable("it adds arrays of different shapes")
    result = terms[0]
    for term in terms[1:]:
        is_negative = isinstance(term.code, Idiom) and term.code.name == "negate"
        size = term._replace(code=term.code.args[1]) if is_negative else term
        result = combined("subtract" if is_negative else "add", result, size)
    return result


def product(factors: Sequence[Value]) -> Value:
    """Numbers first, and then the arrays in their order."""
    numbers = [factor for factor in factors if not factor.shape]
    chain: Value | None = None
    for array in (factor for factor in factors if factor.shape):
        chain = array if chain is None else _matrix_product(chain, array)
        if not chain.shape:
            numbers, chain = [*numbers, chain], None
    return reduce(lambda left, right: combined("multiply", left, right), [*numbers, *([chain] if chain else [])])


def _matrix_product(left: Value, right: Value) -> Value:
    if len(left.shape) == 1 and not left.is_row and right.is_row:
        return Value(idiom("outer", left.code, right.code), left.shape + right.shape)
    if right.is_row or (len(left.shape) == 1 and not left.is_row):
        raise Unexportable("it multiplies arrays whose shapes do not fit")
    if left.is_row and isinstance(left.code, Idiom) and left.code.name == "flat" and _starts_as_row(left.code):
        start = left.code.args[1]
    else:
        start = idiom("as row", left.code) if left.is_row else left.code
    code, shape = idiom("matmul", start, right.code), left.shape[:-1] + right.shape[1:]
    return Value(code if len(shape) == 2 else idiom("flat", code), shape, left.is_row and bool(shape))


def _starts_as_row(code: Expr) -> bool:
    """Whether a chain of products is a row already, so that it can simply be continued."""
    while isinstance(code, Idiom) and code.name in ("flat", "matmul"):
        code = code.args[1]
    return isinstance(code, Idiom) and code.name == "as row"


def transposed(array: Value) -> Value:
    if len(array.shape) == 2:
        return Value(idiom("transpose", array.code), array.shape[::-1])
    return array._replace(is_row=bool(array.shape) and not array.is_row)
