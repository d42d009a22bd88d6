"""Axes with round ticks, for a range of any width and size."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor
from typing import Any

from mpmath import libmp, mp

from symbayes.errors import SymbayesError
from symbayes.notation.printer import decimal_of
from symbayes.notation.tree import Frac, Node, Num, Pow, node
from symbayes.numerics.precision import Real, real
from symbayes.steps.blocks import say
from symbayes.steps.plots import Ruler, Tick

LONGEST_TICK = 11
LARGEST_BITS = 20_000


def exact(x: Real) -> Fraction:
    if not mp.isfinite(x) or (x and abs(mp.mag(x)) > LARGEST_BITS):
        raise SymbayesError("the distribution lies too far out to draw")
    return Fraction(*libmp.to_rational(mp.convert(x)._mpf_))


def position(ruler: Ruler, x: Real) -> float:
    return float((x - real(ruler.low)) / real(ruler.high - ruler.low))


def ruler(low: Real, high: Real, label: Any, *, most: int = 7, whole: bool = False, at: Sequence[Real] = ()) -> Ruler:
    """Ticks stand `at` given values if those are few, short and apart.

    Where ticks would be long, the axis is of the label less a round number, or over a power of ten.
    """
    start, end = exact(low), exact(high)
    if not start < end:
        raise SymbayesError("the distribution is too narrow to draw")
    values = _round_values(start, end, most, whole)
    if _longest(values) > 6:
        values = _round_values(start, end, min(most, 5), whole)
    wanted = [Fraction(mp.nstr(x, 10)) for x in at]
    if wanted and _longest(wanted) < 6 and all(b - a > (end - start) / (2 * most) for a, b in pairwise(wanted)):
        values = wanted
    shown = values
    if isinstance(label, Node) and _longest(values) > LONGEST_TICK and len(values) > 1:
        origin = min(values, key=lambda value: len(decimal_of(value) or ""))
        if abs(origin) > 1000 * (end - start):
            label, shown = label - node(origin), [value - origin for value in values]
    largest = max(map(abs, shown), default=1)
    if largest and not Fraction(1, 5000) < largest < 10**7 and _longest(shown) > 3:
        power = _exponent(largest)
        scaled = [value / Fraction(10) ** power for value in shown]
        if _longest(scaled) < 6:
            unit = Pow(Num(10), Num(power))
            label = Frac(label, unit) if isinstance(label, Node) else say("axis.scaled", label=label, unit=unit)
            shown = scaled
    ticks = (Tick(float((x - start) / (end - start)), node(text)) for x, text in zip(values, shown, strict=True))
    return Ruler(start, end, tuple(ticks), label)


def _exponent(x: Fraction | int) -> int:
    with mp.workdps(30):
        return int(mp.floor(mp.log10(real(x)) + mp.mpf("1e-20")))


def _round_values(start: Fraction, end: Fraction, most: int, whole: bool) -> list[Fraction]:
    unit = Fraction(10) ** _exponent((end - start) / most)
    step = next(unit * k for k in (1, 2, 5, 10) if (end - start) / (unit * k) <= most)
    step = max(step, Fraction(1)) if whole else step
    # An end such as 0.3 is a binary number a hair away from its tick.
    slack = Fraction(1, 10**6)
    return [k * step for k in range(ceil(start / step - slack), floor(end / step + slack) + 1)]


def _longest(values: list[Fraction]) -> int:
    return max((len(decimal_of(value) or "") for value in values), default=0)
