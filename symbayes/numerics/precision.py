"""Working precision, and the check that every digit handed out is right."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

from mpmath import libmp, mp

from symbayes.errors import SymbayesError

Real: TypeAlias = Any  # mpmath's mpf, which ships no types
Number: TypeAlias = Any  # an int or Fraction while exact, otherwise a Real
Function: TypeAlias = Callable[[Real], Real]
Result = TypeVar("Result")

# Solvers aim at this share of the working digits; the rest absorbs rounding in densities.
TRUSTED_SHARE = 0.7
EXTRA_DIGITS = (5, 11, 30, 70, 160)
# Working digits at which solvers aim no higher than machine floats can reach.
ROUGH_PRECISIONS = (18, 19)
MOST_ROUGH_DIGITS = 13
# exp of anything larger would cost more than any answer is worth.
LARGEST_EXPONENT_BITS = 10_000
_MPF = mp.mpf


class Unconverged(SymbayesError):
    """A number could not be had at the working precision."""


class NeedsFloats(Exception):
    """A computation runs in machine floats, so it must be certified by `roughly`."""


def is_exact(value: Number) -> bool:
    return type(value) in (int, Fraction)


def real(value: Number) -> Real:
    """The value as an mpf, with enough bits that 1 - 10^-50 stays apart from 1."""
    if type(value) is _MPF:
        return value
    if type(value) is Fraction:
        bits = mp.prec + min(value.numerator.bit_length(), 40_000)
        return mp.make_mpf(libmp.from_rational(value.numerator, value.denominator, bits, "n"))
    return mp.convert(value)


def tolerance() -> Real:
    """The relative error at which solvers and quadrature stop."""
    return mp.ldexp(1, -int(TRUSTED_SHARE * mp.prec))


def working_digits(trusted: int) -> int:
    return int(trusted / TRUSTED_SHARE) + 1


def safe_exp(x: Real) -> Real:
    if mp.isfinite(x) and x and mp.mag(x) > LARGEST_EXPONENT_BITS:
        return mp.inf if x > 0 else mp.zero
    return mp.exp(x)


def certified(compute: Callable[[], Result], digits: int) -> Result:
    """Repeat a computation at rising precision until two runs agree beyond the digits asked for.

    The result may be a number or nested lists and tuples of them.
    """
    runs: list[Any] = []
    failure = Unconverged(f"this number cannot be had to {digits} digits")
    failures = 0
    for extra in EXTRA_DIGITS:
        with mp.workdps(working_digits(digits + extra)):
            try:
                result = _unpacked(compute())
            except Unconverged as error:
                failures += 1
                failure = Unconverged(f"this number cannot be had to {digits} digits: {error.message}")
                if failures == 3:
                    break
                continue
            if _is_all_exact(result) or (runs and _agree(runs[-1], result, mp.mpf(10) ** -(digits + 2))):
                return result
            runs.append(result)
    if len(runs) == len(EXTRA_DIGITS) and all(map(_is_rounding_noise, runs, EXTRA_DIGITS)):
        return mp.zero
    raise failure


def roughly(compute: Callable[[], Result], least: int) -> tuple[Result, int]:
    """The result of two runs on different grids, with the number of digits on which they agree."""
    runs = []
    for precision in ROUGH_PRECISIONS:
        with mp.workdps(precision):
            runs.append(compute())
    digits = next((k for k in range(MOST_ROUGH_DIGITS, 0, -1) if _agree(runs[0], runs[1], mp.mpf(10) ** -(k + 0.5))), 0)
    if digits < least:
        raise Unconverged(f"this number needs a double integral, which gives {digits} digits here, not {least}")
    return runs[-1], digits


def _unpacked(value: Any) -> Any:
    """Long lists have a compact form of their own, but a result holds only lists and tuples."""
    if type(value) in (list, tuple):
        return type(value)(map(_unpacked, value))
    return tuple(value) if isinstance(value, Iterable) and not isinstance(value, (tuple, str)) else value


def _is_all_exact(value: Any) -> bool:
    return all(map(_is_all_exact, value)) and bool(value) if type(value) is tuple else is_exact(value)


def _is_rounding_noise(value: Any, extra: int) -> bool:
    return isinstance(value, mp.mpf) and bool(abs(value) < mp.mpf(10) ** -extra)


def _agree(first: Any, second: Any, error: Real) -> bool:
    if isinstance(first, (list, tuple)):
        return len(first) == len(second) and all(_agree(a, b, error) for a, b in zip(first, second, strict=True))
    if first is None or second is None or isinstance(first, bool):
        return first is second
    a, b = real(first), real(second)
    if not (mp.isfinite(a) and mp.isfinite(b)):
        return bool(a == b or (mp.isnan(a) and mp.isnan(b)))
    return bool(abs(a - b) <= error * abs(b))


def decimal_string(value: Number, digits: int, *, padded: bool = False) -> str:
    """The value to so many significant digits; zeros at the end are dropped unless padded."""
    with mp.workdps(digits + 20):
        x = +real(value)
        if not mp.isfinite(x):
            return "undefined" if mp.isnan(x) else ("inf" if x > 0 else "-inf")
        if not x:
            return "0"
        if type(value) is Fraction:
            x *= 1 + mp.mpf(10) ** -(digits + 15)  # an exact half rounds away from zero, as on paper
        text: str = mp.nstr(x, digits, strip_zeros=not padded, min_fixed=-5, max_fixed=digits + 1)
    mantissa, _, exponent = text.partition("e")
    mantissa = mantissa.removesuffix("." if padded else ".0")
    return f"{mantissa}e{exponent.lstrip('+')}" if exponent else mantissa
