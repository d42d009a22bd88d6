"""Root finding that keeps a bracket. mpmath's findroot has an absolute tolerance and misleads in tails."""

from __future__ import annotations

from collections.abc import Callable

from mpmath import mp

from symbayes.numerics.precision import ROUGH_PRECISIONS, Function, Real, Unconverged, tolerance

MOST_DOUBLINGS = 200


def solve(f: Function, a: Real, b: Real, fa: Real | None = None, fb: Real | None = None) -> Real:
    """The root of f between a and b, where its signs differ, by Chandrupatla's method."""
    fa = f(a) if fa is None else fa
    fb = f(b) if fb is None else fb
    if not fa or not fb:
        return b if fa else a
    relative = tolerance()
    floor = relative * min(abs(b - a), 1)
    share = fa / (fa - fb) if mp.isfinite(fa - fb) else mp.mpf(0.5)
    share = min(max(share, mp.mpf(0.01)), mp.mpf(0.99))
    for _ in range(4 * mp.prec + 200):
        x = a + share * (b - a)
        fx = f(x)
        if mp.isnan(fx):
            break
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        best = a if abs(fa) < abs(fb) else b
        least = (relative * abs(best) + floor) / abs(b - a)
        if not fa or least > 0.5:
            return mp.zero if abs(best) <= 4 * floor else best
        share = min(max(_next_share(a, b, c, fa, fb, fc), least), 1 - least)
    raise Unconverged("an equation could not be solved")


def _next_share(a: Real, b: Real, c: Real, fa: Real, fb: Real, fc: Real) -> Real:
    """Inverse quadratic interpolation where it is safe, otherwise bisection."""
    if mp.isfinite(fa + fb + fc) and fc != fa:
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        if phi * phi < xi and (1 - phi) ** 2 < 1 - xi:
            return fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return mp.mpf(0.5)


def solve_increasing(f: Function, start: Real, step: Real, doublings: int = MOST_DOUBLINGS) -> Real:
    """The root of an increasing f, bracketed by doubling steps from the start."""
    a, fa = start, f(start)
    if not fa:
        return a
    step = step if fa < 0 else -step
    for _ in range(doublings):
        b = a + step
        fb = f(b)
        if not fb or (fb > 0) != (fa > 0):
            return solve(f, a, b, fa, fb)
        a, fa, step = b, fb, 2 * step
    raise Unconverged("an equation has no root within reach")


def first_integer(holds: Callable[[int], bool], low: Real, high: Real, start: int) -> int:
    """The least integer in [low, high] for which a monotone test holds; high where none does."""
    step, direction = 1, -1 if holds(start) else 1
    known = start
    for _ in range(20_000):
        probe = known + direction * step
        if not low <= probe <= high:
            probe = int(low) - 1 if direction < 0 else int(high)
            break
        if holds(probe) == (direction > 0):
            break
        known, step = probe, 2 * step
    else:
        raise Unconverged("a whole number is out of reach")
    fails, passes = sorted((known, probe))
    while passes - fails > 1:
        middle = (fails + passes) // 2
        fails, passes = (fails, middle) if holds(middle) else (middle, passes)
    return passes


def slope(f: Function, x: Real, scale: Real) -> Real:
    """f'(x) by a central difference, with the extra precision that it needs."""
    # At a rough precision f may be computed in floats, which no extra precision improves.
    step = scale * mp.ldexp(1, -17 if mp.dps in ROUGH_PRECISIONS else -mp.prec // 2 - 10)
    with mp.extraprec(mp.prec // 2 + 30 + max(0, mp.mag(x / scale) if x else 0)):
        return (f(x + step) - f(x - step)) / (2 * step)
