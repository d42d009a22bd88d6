"""Products and logarithms of very many fractions with one denominator, in whole-number arithmetic."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from mpmath import mp

from symbayes.numerics.precision import Number

# Enough to absorb one rounding for each of 2^32 terms, twice over.
GUARD_BITS = 64
FACTORS_AT_ONCE = 32
LEADING_BITS = 14


def long_product(numerators: Sequence[int], denominator: int) -> Number:
    if 0 in numerators:
        return 0
    with mp.extraprec(GUARD_BITS):
        starts = range(0, len(numerators), FACTORS_AT_ONCE)
        top = mp.fprod(math.prod(numerators[k : k + FACTORS_AT_ONCE]) for k in starts)
        return top / mp.mpf(denominator) ** len(numerators)


def fixed_logs(numerators: Sequence[int], denominator: int) -> tuple[list[int], int]:
    """The logarithms of positive fractions, as numerators and their denominator.

    log x = log a + 2 artanh((x - a)/(x + a)), where a is x cut to its leading bits, so the series is short.
    """
    # A fraction can be as near to 1 as its denominator allows, and its logarithm as small.
    bits = mp.prec + denominator.bit_length() + 8
    coefficients = [(2 << bits) // k for k in range(1, bits // LEADING_BITS + 2, 2)][::-1]

    @cache
    def anchored(anchor: int) -> int:
        with mp.workprec(bits + GUARD_BITS):
            return int(mp.ldexp(mp.log(mp.mpf(anchor) / denominator), bits))

    def logarithm(x: int) -> int:
        spare = max(x.bit_length() - LEADING_BITS, 0)
        anchor = x >> spare << spare
        if anchor == x or x == denominator:
            return anchored(x)
        z = ((x - anchor) << bits) // (x + anchor)
        square, series = z * z >> bits, 0
        for coefficient in coefficients:
            series = (series * square >> bits) + coefficient
        return anchored(anchor) + (series * z >> bits)

    return list(map(logarithm, numerators)), 1 << bits
