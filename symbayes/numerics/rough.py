"""A first guess at the shortest interval about a single peak, in machine floats. No digit of it is relied on."""

from __future__ import annotations

import math
from statistics import NormalDist

from symbayes.numerics.newton import End, level_ends
from symbayes.numerics.plane import LogDensity, Scale, legendre, peak_of
from symbayes.numerics.precision import Unconverged

# Few nodes bring the ends near, and more then finish: the degree of each rule, and the root of its tolerance.
STAGES = ((3, 0.1), (4, 1e-5))


def shortest_interval(log_density: LogDensity, scale: Scale, mode: float, level: float) -> list[float] | None:
    def height(u: float) -> float:
        return log_density(scale.point(u)[0])

    def end_at(u: float) -> End:
        x, stretch = scale.point(u)
        here, step = log_density(x), width * 1e-4
        return End(here, (height(u + step) - height(u - step)) / (2 * step), math.exp(here + stretch))

    def excess(left: float, right: float) -> tuple[float, float]:
        points = ((scale.point(left + share * (right - left)), weight) for share, weight in rule)
        held = (right - left) * math.fsum([w * math.exp(log_density(x) + stretch) for (x, stretch), w in points])
        return (held - level) / min(level, 1 - level), min(level, 1 - level)

    try:
        peak = peak_of(height, scale.position(mode), 1.0, scale.reach)
        if peak is None:
            return None
        centre, width = peak
        half = width * NormalDist().inv_cdf((1 + level) / 2)
        ends = centre - half, centre + half
        for degree, root_tolerance in STAGES:
            rule = legendre(degree)
            if (found := level_ends(end_at, excess, ends, root_tolerance)) is None:
                return None
            ends = found[0]
        return [scale.point(u)[0] for u in ends]
    except (ArithmeticError, ValueError, Unconverged):
        return None
