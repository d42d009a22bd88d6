"""Damped Newton for a quantile, and for the two ends of a shortest interval, in machine floats or in mpmath.

Both work along an axis, on the logs of heights and masses. Both give None unless they plainly converge, and the
bracketing solvers then take over.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from symbayes.numerics.precision import Real

MOST_STEPS = 14
# The last step is so much smaller than the root of the tolerance, as the error left is about its square.
MARGIN = 16
Ends = tuple[Real, Real]


class End(NamedTuple):
    """At one position: the log density, its slope along the axis, and the probability per unit of the axis."""

    log_height: Real
    slope: Real
    flow: Real


def root(excess: Callable[[Real], tuple[Real, Real]], u: Real, width: Real, root_tolerance: Real) -> Real | None:
    """Where an increasing function, which gives its slope too, is zero. `width` is the scale on which it bends."""
    for count in range(MOST_STEPS):
        value, slope = excess(u)
        if not 0 < slope < math.inf or not abs(value) < math.inf:
            return None
        step, reach = value / slope, width * 2 ** (count + 1)
        u -= max(-reach, min(step, reach))
        if max(abs(step) / width, abs(value)) * MARGIN < root_tolerance:
            return u if abs(u) > width * root_tolerance**2 else 0 * u
    return None


def level_ends(
    end_at: Callable[[Real], End], excess: Callable[[Real, Real], tuple[Real, Real]], start: Ends, root_tolerance: Real
) -> tuple[Ends, Real] | None:
    """Two positions of equal height that hold the right mass between them, and the log of that height.

    `excess` gives the log of how much too much they hold, and the mass to which that log is relative.
    """
    left, right = start
    for _ in range(MOST_STEPS):
        first, last = end_at(left), end_at(right)
        if not first.slope > 0 > last.slope:
            return None
        value, mass = excess(left, right)
        tilt, surplus = first.log_height - last.log_height, value * mass
        determinant = first.slope * last.flow - last.slope * first.flow
        if not 0 < determinant < math.inf or not abs(surplus + tilt) < math.inf:
            return None
        left_step = -(tilt * last.flow + surplus * last.slope) / determinant
        right_step = -(tilt * first.flow + surplus * first.slope) / determinant
        rises = first.slope * left_step, last.slope * right_step
        size = max(abs(left_step), abs(right_step)) / (right - left)
        if max(size, abs(value), *map(abs, rises)) * MARGIN < root_tolerance:
            return (left + left_step, right + right_step), first.log_height + rises[0]
        # Near its top a log density falls as a square, so a step inwards must stop short of the top.
        inward = max(left_step, -right_step) / (right - left)
        damping = max(1, inward * 4, size / 2)
        left, right = left + left_step / damping, right + right_step / damping
    return None
