"""Rough quantiles from a few dozen heights. A plot needs no better, and exact ones may each cost many integrals."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

from mpmath import mp

from symbayes.numerics.axis import Axis
from symbayes.numerics.precision import Function, Real, Unconverged

MOST_DOUBT = 0.008
NEGLIGIBLE = 5e-5
GROWTH = 1.6
MOST_STEPS = 150


class Survey:
    """Of a density whose total is one. Unless the heights add up to that, some mass was missed, and it raises."""

    def __init__(self, density: Function, axis: Axis, seeds: Sequence[Real]) -> None:
        self._density, self._axis = density, axis
        # Probability per unit of the axis, at each position.
        self._flow: dict[Real, Real] = {}
        start = [axis.position(x) for x in seeds if axis.low < x < axis.high] or [mp.zero]
        for u in start:
            self._sample(u)
        for u in {max(start, key=self._sample), min(start), max(start)}:
            self._spread_from(u)
        for _ in range(MOST_STEPS):
            a, b = max(pairwise(sorted(self._flow)), key=lambda cell: self._doubt(*cell), default=(start[0],) * 2)
            if not self._doubt(a, b) > MOST_DOUBT:
                break
            self._sample((a + b) / 2)
        self._knots = sorted(self._flow)
        self._below = list(accumulate((self._mass(*cell) for cell in pairwise(self._knots)), initial=mp.zero))
        if not abs(self._below[-1] - 1) < 0.04:
            raise Unconverged("the mass was not all found")

    def quantile(self, share: float) -> Real:
        wanted = share * self._below[-1]
        k = bisect_left(self._below, wanted)
        a, b = self._knots[k - 1], self._knots[k]
        part, ratio = (wanted - self._below[k - 1]) / self._mass(a, b), self._ratio(a, b)
        return self._axis.point(a + (b - a) * (mp.log1p(part * (ratio - 1)) / mp.log(ratio) if ratio else part))

    def points(self) -> list[Real]:
        return list(map(self._axis.point, self._knots))

    def _sample(self, u: Real) -> Real:
        if u not in self._flow:
            x, stretch = self._axis.point_and_stretch(u)
            flow = self._density(x) * stretch
            self._flow[u] = flow if mp.isfinite(flow) else mp.zero
        return self._flow[u]

    def _spread_from(self, start: Real) -> None:
        first = 0.25 / max(self._sample(start), 0.5)
        for direction in (-1, 1):
            u, step = start, first
            for _ in range(MOST_STEPS):
                before, u = self._sample(u), u + direction * step
                if (flow := self._sample(u)) * step < NEGLIGIBLE and flow <= before:
                    break
                step *= GROWTH

    def _ratio(self, a: Real, b: Real) -> Real | None:
        """Across a cell the flow is taken as exponential, unless it is level or has a zero."""
        first, last = self._flow[a], self._flow[b]
        return last / first if first and last and abs(last / first - 1) > 1e-3 else None

    def _mass(self, a: Real, b: Real) -> Real:
        first, last, ratio = self._flow[a], self._flow[b], self._ratio(a, b)
        return (b - a) * ((last - first) / mp.log(ratio) if ratio else (first + last) / 2)

    def _doubt(self, a: Real, b: Real) -> Real:
        """How far out a cell's mass may be: if the flow jumps within it, or bends."""
        return (b - a) * abs(self._flow[b] - self._flow[a]) / 3 + self._mass(a, b) / 15
