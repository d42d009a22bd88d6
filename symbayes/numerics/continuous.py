"""A distribution with a density: closed-form tails where there are any, and quadrature otherwise."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

from mpmath import mp

from symbayes.numerics import newton
from symbayes.numerics.axis import Axis
from symbayes.numerics.distribution import Curve, Distribution, Region, Span, Tails
from symbayes.numerics.level_sets import Stretch, equal_heights, highest_region, is_all_above
from symbayes.numerics.peaks import turning_points
from symbayes.numerics.plane import LogDensity, Scale
from symbayes.numerics.precision import Real, Unconverged, tolerance
from symbayes.numerics.quadrature import Quadrature
from symbayes.numerics.roots import solve_increasing
from symbayes.numerics.rough import shortest_interval
from symbayes.numerics.trapezoid import Trapezoid


class Continuous(Distribution):
    """`kernel` is the density up to the factor `total`, which quadrature finds if it is not given.

    `turns` are the density's interior turning points, where a formula gives them; `hints` are places
    near which a peak may hide. `rough` is the log density in floats, for first guesses.
    """

    def __init__(
        self,
        kernel: Curve,
        low: Real,
        high: Real,
        *,
        total: Real | None = None,
        tails: Tails | None = None,
        turns: Sequence[Real] | None = None,
        hints: Sequence[Real] = (),
        rough: LogDensity | None = None,
    ) -> None:
        self.kernel, self.low, self.high = kernel, low, high
        self.axis = Axis(low, high)
        self.tails, self.rough = tails, rough
        # Positions solved for so far, from which the same question starts at a higher precision.
        self.starts: dict[tuple[str, float, float], Any] = {}
        self.known_turns = None if turns is None else self._inside(turns)
        self.hints = self._inside([*(turns or ()), *hints])
        if total is not None:
            self.total = total

    @cached_property
    def total(self) -> Real:
        return mp.fsum(piece.integral(self.low, self.high) for piece in self._pieces)

    def density(self, x: Real) -> Real:
        if self.low < x < self.high:
            return self.kernel.at(x) / self.total
        return self._limit(x, 1 if x == self.low else -1) / self.total if x in (self.low, self.high) else mp.zero

    def mass(self, span: Span) -> Real:
        low, high = max(span.low, self.low), min(span.high, self.high)
        if low >= high or (low, high) == (self.low, self.high):
            return mp.mpf(low < high)
        return self.between(low, high)

    def between(self, low: Real, high: Real) -> Real:
        if self.tails:
            closed = self.tails.between(None if low == self.low else low, None if high == self.high else high)
            if closed is not None:
                return closed
        return mp.fsum(piece.integral(low, high) for piece in self._pieces) / self.total

    def expect(self, g: Curve) -> Real:
        poles = self._inside(g.poles)
        pieces = self._split_at([*self.kernel.poles, *poles], self.landmarks()) if poles else self._pieces
        return sum(piece.integral(self.low, self.high, g.at, g.kinks) for piece in pieces) / self.total

    def quantile(self, below: Real, above: Real) -> Real:
        if not below or not above:
            return self.high if below else self.low

        def excess(x: Real) -> tuple[Real, Real]:
            tail = self.mass(Span(self.low, x) if below <= 0.5 else Span(x, self.high))
            return mp.log(tail / below) if below <= 0.5 else -mp.log(tail / above), tail

        def excess_and_slope(u: Real) -> tuple[Real, Real]:
            x, stretch = self.axis.point_and_stretch(u)
            value, tail = excess(x)
            return value, tail and self.density(x) * stretch / tail

        centre, step = self._centre_and_step
        key, found = ("quantile", float(below), float(above)), None
        # Past a gap in the support, Newton could stop at a root that is not the least.
        if self.is_unbroken:
            with suppress(Unconverged):
                found = newton.root(excess_and_slope, self.starts.get(key, centre), step, mp.sqrt(tolerance()))
        if found is None:
            found = solve_increasing(lambda u: excess(self.axis.point(u))[0], centre, step)
        self.starts[key] = found
        return self.axis.point(found)

    def modes(self) -> list[Real]:
        top = max(max(s.first, s.last) for s in self.stretches) * (1 - 100 * tolerance())
        if any(s.flat and s.first >= top for s in self.stretches):
            return []
        return sorted({x for s in self.stretches for x, y in ((s.low, s.first), (s.high, s.last)) if y >= top})

    def region(self, level: Real, outside: Real) -> Region:
        with suppress(Unconverged):
            if interval := self._shortest_interval(level, outside):
                return interval
        return highest_region(self, self.stretches, self.axis, self._centre_and_step, level, outside)

    @property
    def is_unbroken(self) -> bool:
        """Whether the density is sure to have no jump, and no gap in its support."""
        return not (self.kernel.kinks or self.kernel.poles)

    def _shortest_interval(self, level: Real, outside: Real) -> Region | None:
        """The region, where it is one interval with ends of equal height and Newton's method finds them."""
        key = "region", float(level), float(outside)
        start = self.starts.get(key) or self._guess_at_ends(level, outside)
        found = start and equal_heights(self, self.axis, start, level, outside)
        if not found:
            return None
        self.starts[key], threshold = found
        low, high = map(self.axis.point, found[0])
        has_one_turn = self.known_turns is not None and len(self.known_turns) == 1 and self.is_unbroken
        if has_one_turn or is_all_above(self.stretches, low, high, threshold):
            return Region([[low, high]], threshold, level)
        return None

    def _guess_at_ends(self, level: Real, outside: Real) -> newton.Ends | None:
        if self.rough and self.known_turns:
            scale, mode = Scale(float(self.low), float(self.high)), float(self.known_turns[0])
            ends = shortest_interval(self.rough, scale, mode, float(level))
            if ends and self.low < ends[0] < ends[1] < self.high:
                return self.axis.position(mp.mpf(ends[0])), self.axis.position(mp.mpf(ends[1]))
        rises = [s.last > s.first for s in self.stretches]
        if not rises[0] or rises[-1] or rises != sorted(rises, reverse=True):
            return None
        peak = self.axis.position(self.stretches[rises.index(False)].low)
        height = self.stretches[rises.index(False)].first * self.axis.point_and_stretch(peak)[1]
        if not 0 < height < mp.inf:
            return None
        # As for a normal density of the same height, but no wider than the axis is straight.
        half = (level if level < 0.5 else mp.sqrt(-mp.log(outside * (1 + level)) * 2 / mp.pi)) / (2 * height)
        return peak - min(half, 2), peak + min(half, 2)

    def landmarks(self) -> list[Real]:
        return [piece.axis.point(u) for piece in self._pieces for u in piece.marks]

    @cached_property
    def stretches(self) -> list[Stretch]:
        """The support, cut wherever the density turns or has a corner."""
        corners = self._inside([*self.kernel.kinks, *self.kernel.poles])
        turns = self._find_turns(corners) if self.known_turns is None else self.known_turns
        knots = [self.low, *sorted({*corners, *turns}), self.high]

        def height(x: Real, side: int) -> Real:
            return (self.kernel.at(x) if x in turns and x not in corners else self._limit(x, side)) / self.total

        return [Stretch(a, b, height(a, 1), height(b, -1)) for a, b in pairwise(knots)]

    def survey(self) -> list[tuple[Real, Real]]:
        """The kernel at enough points, in order, to bracket each of its turns."""
        for piece in self._pieces:
            piece.integral(self.low, self.high)
        return [sample for piece in self._pieces for sample in piece.samples()]

    def _find_turns(self, corners: Sequence[Real]) -> list[Real]:
        samples = self.survey()
        turns = []
        for a, b in pairwise([self.low, *corners, self.high]):
            inside = [(x, y) for x, y in samples if a < x < b]
            for corner, at in ((a, 0), (b, -1)):
                if inside and corner in corners:
                    near = corner + (inside[at][0] - corner) * mp.cbrt(tolerance())
                    inside.insert(len(inside) if at else 0, (near, self.kernel.at(near)))
            turns += turning_points(self.kernel.at, inside)
        return turns

    def _limit(self, x: Real, side: int) -> Real:
        """The kernel's limit as x is approached from above (side 1) or below."""
        if mp.isinf(x):
            return mp.zero
        if x in (self.low, self.high) and x not in self.kernel.kinks:
            value = self.kernel.at(x)
            if not mp.isnan(value):
                return value
        scale = abs(x) or min([mp.one, *(abs(hint) for hint in self.hints if hint)])
        gap = side * scale * mp.eps * 2**12
        near, nearer = self._height_beside(x, gap), self._height_beside(x, gap / 256)
        if abs(nearer - near) <= mp.sqrt(tolerance()) * near:
            return nearer
        return mp.inf if nearer > near else mp.zero

    def _height_beside(self, x: Real, gap: Real) -> Real:
        with mp.extraprec(mp.prec):  # a formula may cancel so near to x
            return self.kernel.at(x + gap)

    @cached_property
    def trapezoid(self) -> Trapezoid:
        centre, step = self._centre_and_step
        return Trapezoid(self.density, self.axis, centre, 1.5 * step)

    @cached_property
    def _centre_and_step(self) -> tuple[Real, Real]:
        """Where searches along the axis start, and their first step."""
        candidates = self.known_turns or (self.hints[:1] if self.tails else self.landmarks())
        best = mp.zero, mp.zero
        for x in candidates:
            u = self.axis.position(x)
            best = max(best, (self.density(x) * self.axis.point_and_stretch(u)[1], u))
        height, u = best
        return u, min(mp.one, 1 / height) if height and mp.isfinite(height) else mp.one

    @cached_property
    def _pieces(self) -> list[Quadrature]:
        return self._split_at(self.kernel.poles, self.hints)

    def _split_at(self, poles: Sequence[Real], hints: Sequence[Real]) -> list[Quadrature]:
        ends = [self.low, *self._inside(poles), self.high]
        return [Quadrature(self.kernel.at, a, b, hints=hints, kinks=self.kernel.kinks) for a, b in pairwise(ends)]

    def _inside(self, points: Sequence[Real]) -> list[Real]:
        return sorted({x for x in points if self.low < x < self.high})
