"""Arithmetic that stays exact while it can, and goes on in mpmath when it cannot."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction

from mpmath import mp

from symbayes.notation import matrices
from symbayes.notation.matrices import is_array
from symbayes.numerics.precision import LARGEST_EXPONENT_BITS, Number, is_exact, real, safe_exp

LARGEST_EXACT_BITS = 100_000
COMPARISONS: dict[str, Callable[[Number, Number], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}


def whole_if_possible(x: Number) -> Number:
    return x.numerator if type(x) is Fraction and x.denominator == 1 else x


def add(terms: Sequence[Number]) -> Number:
    exact: Number = 0
    inexact = []
    for term in terms:
        if is_exact(term):
            exact += term
        elif is_array(term):
            return matrices.total(terms)
        else:
            inexact.append(term)
    return mp.fsum([real(exact), *inexact] if exact else inexact) if inexact else whole_if_possible(exact)


def multiply(factors: Sequence[Number]) -> Number:
    exact: Number = 1
    inexact = None
    for factor in factors:
        if is_exact(factor):
            exact *= factor
            if _bits(exact) > LARGEST_EXACT_BITS:
                exact, inexact = 1, real(exact) * (1 if inexact is None else inexact)
        elif is_array(factor):
            return matrices.product(factors)
        else:
            inexact = factor if inexact is None else inexact * factor
    if inexact is None:
        return whole_if_possible(exact)
    if not exact:
        return 0  # 0·log 0 is 0 here, as it is in a likelihood
    return inexact if exact == 1 else inexact * real(exact)


def negate(x: Number) -> Number:
    return multiply((-1, x)) if is_array(x) else -x


def divide(top: Number, bottom: Number) -> Number:
    if is_array(top) or is_array(bottom):
        return multiply((top, raise_to(bottom, -1)))
    if not bottom:
        return mp.sign(real(top)) * mp.inf if top else mp.nan
    if is_exact(top) and is_exact(bottom):
        return whole_if_possible(Fraction(top, bottom))
    return real(top) / real(bottom)


def raise_to(base: Number, exponent: Number) -> Number:
    if is_array(base) or is_array(exponent):
        return matrices.power(base, exponent)
    if type(exponent) is int and 0 < abs(exponent) < 1000 and isinstance(base, mp.mpf) and base:
        return base**exponent
    if not exponent or base == 1:
        return 1
    if not base:
        return 0 if exponent > 0 else mp.inf if exponent < 0 else mp.nan
    if is_exact(base) and is_exact(exponent) and _bits(base) * abs(exponent) < LARGEST_EXACT_BITS:
        if exponent.denominator == 2 and base > 0:
            root = Fraction(math.isqrt(base.numerator), math.isqrt(base.denominator))
            base, exponent = (root, exponent.numerator) if root * root == base else (base, exponent)
        if exponent.denominator == 1:
            return whole_if_possible(Fraction(base) ** int(exponent))
    x, y = real(base), real(exponent)
    if mp.isfinite(x) and mp.mag(y) > LARGEST_EXPONENT_BITS // 100:
        return safe_exp(y * mp.log(x)) if x > 0 else mp.nan
    return real_or_nan(x**y)


def compare(relation: str, left: Number, right: Number) -> bool:
    if not (is_exact(left) and is_exact(right)):
        left, right = real(left), real(right)
    return COMPARISONS[relation](left, right)


def real_or_nan(x: Number) -> Number:
    return mp.nan if isinstance(x, mp.mpc) else x


def _bits(x: int | Fraction) -> int:
    return x.numerator.bit_length() + x.denominator.bit_length()
