"""Highest-density regions of any shape, from the stretches on which a density is monotone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from mpmath import mp

from symbayes.numerics.axis import Axis
from symbayes.numerics.distribution import Distribution, Region, Span
from symbayes.numerics.newton import End, Ends, level_ends
from symbayes.numerics.precision import Real, safe_exp, tolerance
from symbayes.numerics.roots import solve, solve_increasing

Pieces = list[list[Real]]
# An end this far along the axis is running off to the edge of the support.
FARTHEST_NEWTON = 3000


class Stretch(NamedTuple):
    """An interval on which the density moves one way, from `first` to `last`."""

    low: Real
    high: Real
    first: Real
    last: Real

    @property
    def flat(self) -> bool:
        return bool(mp.isfinite(self.first) and abs(self.first - self.last) <= 100 * tolerance() * self.first)


def highest_region(
    law: Distribution, stretches: Sequence[Stretch], axis: Axis, start: tuple[Real, Real], level: Real, outside: Real
) -> Region:
    """{x: density >= k}, with k chosen so that the region's mass is the level."""
    if len(stretches) == 1 and not stretches[0].flat:
        falling = stretches[0].first > stretches[0].last
        end = law.quantile(level, outside) if falling else law.quantile(outside, level)
        return Region([[law.low, end] if falling else [end, law.high]], law.density(end), level)
    cuts = [_Cut(law, stretch, axis, start) for stretch in stretches]

    def above(threshold: Real) -> Pieces:
        return merged([piece for cut in cuts if (piece := cut.above(threshold))])

    for height in sorted({s.first for s in stretches if s.flat and s.first}, reverse=True):
        higher = above(height * (1 + 1000 * tolerance()))
        plateaus = [s for s in stretches if s.flat and abs(s.first - height) <= 100 * tolerance() * height]
        wanted = (level - _mass(law, higher)) / height
        if 0 <= wanted <= mp.fsum(s.high - s.low for s in plateaus):
            return Region(_with_part_of(plateaus, wanted, higher), height, level, unique=False)

    top = max(max(s.first, s.last) for s in stretches)

    def threshold_at(depth: Real) -> Real:
        # Measured from the top, so that a tiny level keeps its digits.
        return top * safe_exp(-safe_exp(depth)) if mp.isfinite(top) else safe_exp(-depth)

    def excess(depth: Real) -> Real:
        return _excess(law, above(threshold_at(depth)), level, outside)[0]

    threshold = threshold_at(solve_increasing(excess, mp.mpf(0.5), mp.mpf(0.5)))
    return Region(above(threshold), threshold, level)


def equal_heights(law: Distribution, axis: Axis, start: Ends, level: Real, outside: Real) -> tuple[Ends, Real] | None:
    """By Newton's method: two positions with the level between them, and the density that they share."""
    root_tolerance = mp.sqrt(tolerance())
    step = (start[1] - start[0]) * root_tolerance
    points: dict[Real, Real] = {}

    def end_at(u: Real) -> End:
        if abs(u) > FARTHEST_NEWTON:
            return End(0, 0, 0)
        points[u], height, stretch = axis.sample(law.density, u)
        if not 0 < height < mp.inf:
            return End(0, 0, 0)
        return End(mp.log(height), (axis.sample(law.density, u + step)[1] / height - 1) / step, height * stretch)

    def excess(left: Real, right: Real) -> tuple[Real, Real]:
        return _excess(law, [[points[left], points[right]]], level, outside)

    found = level_ends(end_at, excess, start, root_tolerance)
    return found and (found[0], mp.exp(found[1]))


def is_all_above(stretches: Sequence[Stretch], low: Real, high: Real, threshold: Real) -> bool:
    """Whether the density is clearly above the threshold between low and high, and clearly below it elsewhere."""
    margin = 1 + mp.sqrt(tolerance())
    knots = [knot for s in stretches for knot in ((s.low, s.first), (s.high, s.last))]
    return all(y > threshold * margin if low < x < high else y < threshold / margin for x, y in knots)


def _excess(law: Distribution, pieces: Pieces, level: Real, outside: Real) -> tuple[Real, Real]:
    """The log of how much too much the pieces hold, judged by the smaller of inside and outside; and that mass."""
    if level <= 0.5:
        inside = _mass(law, pieces)
        return mp.log(inside / level), inside
    ends = [law.low, *(end for piece in pieces for end in piece), law.high]
    rest = _mass(law, [ends[k : k + 2] for k in range(0, len(ends), 2)])
    return -mp.log(rest / outside), rest


def merged(pieces: Pieces) -> Pieces:
    joined: Pieces = []
    for low, high in sorted(pieces):
        if joined and low <= joined[-1][1]:
            joined[-1][1] = max(high, joined[-1][1])
        else:
            joined.append([low, high])
    return joined


def _mass(law: Distribution, pieces: Pieces) -> Real:
    return mp.fsum(law.mass(Span(*piece)) for piece in pieces)


def _with_part_of(plateaus: Sequence[Stretch], length: Real, higher: Pieces) -> Pieces:
    """Any part of a plateau would do: take the part that adjoins the rest, or else the middle."""
    share = length / mp.fsum(s.high - s.low for s in plateaus)
    parts = []
    for s in plateaus:
        spare = (1 - share) * (s.high - s.low)
        if any(piece[1] == s.low for piece in higher):
            parts.append([s.low, s.high - spare])
        elif any(piece[0] == s.high for piece in higher):
            parts.append([s.low + spare, s.high])
        else:
            parts.append([s.low + spare / 2, s.high - spare / 2])
    return merged(higher + parts)


class _Cut:
    """Where one stretch crosses a threshold. Earlier crossings bracket later ones."""

    def __init__(self, law: Distribution, stretch: Stretch, axis: Axis, start: tuple[Real, Real]) -> None:
        self.law, self.stretch, self.axis, self.start = law, stretch, axis, start
        self.sign = 1 if stretch.last > stretch.first else -1
        ends = ((axis.position(stretch.low), stretch.first), (axis.position(stretch.high), stretch.last))
        self.seen = [(u, mp.log(height)) for u, height in ends if mp.isfinite(u)]

    def above(self, threshold: Real) -> list[Real] | None:
        s = self.stretch
        if max(s.first, s.last) <= threshold:
            return None
        if min(s.first, s.last) >= threshold:
            return [s.low, s.high]
        x = self.axis.point(self._crossing(mp.log(threshold)))
        return [x, s.high] if self.sign > 0 else [s.low, x]

    def _crossing(self, target: Real) -> Real:
        def excess(u: Real) -> Real:
            height = mp.log(self.axis.sample(self.law.density, u)[1])
            self.seen.append((u, height))
            return self.sign * (height - target)

        gaps = [(u, self.sign * (height - target)) for u, height in self.seen]
        before = max((gap for gap in gaps if gap[1] <= 0), default=None)
        after = min((gap for gap in gaps if gap[1] > 0), default=None)
        if before and after:
            return solve(excess, before[0], after[0], before[1], after[1])
        known = before or after or self.start
        return solve_increasing(excess, known[0], self.start[1])
