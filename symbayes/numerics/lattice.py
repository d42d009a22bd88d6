"""A distribution on whole numbers. Long sums go through an integral, so heavy tails keep their digits."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise

from mpmath import mp

from symbayes.numerics.axis import Axis
from symbayes.numerics.distribution import Curve, Distribution, Region, Span, Tails
from symbayes.numerics.level_sets import merged
from symbayes.numerics.precision import Function, Real, Unconverged, real, tolerance
from symbayes.numerics.quadrature import integrate
from symbayes.numerics.roots import first_integer

SUMMED_DIRECTLY = 400
ADDED_ONE_BY_ONE = 3000


class Lattice(Distribution):
    """`kernel` is the mass up to the factor `total`, and is smooth in x apart from its kinks."""

    def __init__(
        self,
        kernel: Curve,
        low: Real,
        high: Real,
        *,
        total: Real | None = None,
        tails: Tails | None = None,
        hints: Sequence[Real] = (),
    ) -> None:
        self.kernel, self.low, self.high = kernel, mp.ceil(low), mp.floor(high)
        self.tails, self.hints = tails, hints
        self._term: Callable[[int], Real] = cache(lambda k: kernel.at(mp.mpf(k)))
        if total is not None:
            self.total = total

    @cached_property
    def total(self) -> Real:
        return self._sum(self.low, self.high)

    def density(self, x: Real) -> Real:
        return self._term(int(x)) / self.total if self.low <= x <= self.high and mp.isint(x) else mp.zero

    def mass(self, span: Span) -> Real:
        low = max(self.low, mp.ceil(span.low) if span.low_closed else mp.floor(span.low) + 1)
        high = min(self.high, mp.floor(span.high) if span.high_closed else mp.ceil(span.high) - 1)
        if low > high or (low, high) == (self.low, self.high):
            return mp.mpf(low <= high)
        return self.density(low) if low == high else self.between(low, high)

    def between(self, low: Real, high: Real) -> Real:
        if self.tails:
            closed = self.tails.between(None if low == self.low else low - 1, None if high == self.high else high)
            if closed is not None:
                return closed
        if mp.isinf(high) and self.low < low < self.low + SUMMED_DIRECTLY:
            rest = 1 - self._sum(self.low, low - 1) / self.total
            if rest > 0.001:
                return rest
        return self._sum(low, high) / self.total

    def expect(self, g: Curve) -> Real:
        return self._sum(self.low, self.high, g) / self.total

    def quantile(self, below: Real, above: Real) -> Real:
        if not below or not above:
            return self.high if below else self.low
        return first_integer(lambda k: self.reaches(mp.mpf(k), below, above), self.low, self.high, self._peaks[0])

    def modes(self) -> list[int]:
        near = {k + step for k in self._peaks for step in (-2, -1, 0, 1, 2) if self.low <= k + step <= self.high}
        top = max(map(self._term, near))
        tied = sorted(k for k in near if self._term(k) >= top * (1 - 100 * tolerance()))
        return [] if any(a + 2 == b for a, b in zip(tied, tied[2:], strict=False)) else tied

    def region(self, level: Real, outside: Real) -> Region:
        """Values are taken by falling mass, the smaller first in a tie, until the level is reached."""
        runs = self._head_start(level)
        attained = mp.fsum(self.mass(Span(a, b)) for a, b in runs)
        threshold, tied = mp.zero, False
        for _ in range(20 * ADDED_ONE_BY_ONE):
            edges = {*self._peaks, *(k for low, high in runs for k in (low - 1, high + 1))}
            free = [k for k in edges if self.low <= k <= self.high and not any(a <= k <= b for a, b in runs)]
            top = max(map(self._term, free), default=mp.zero) * (1 - 100 * tolerance())
            if not free or attained >= level - 100 * tolerance() * min(level, outside):
                tied = top / self.total >= threshold * (1 - 1000 * tolerance())
                return Region(runs, threshold, attained, unique=not tied)
            chosen = min(k for k in free if self._term(k) >= top)
            threshold = self._term(chosen) / self.total
            attained += threshold
            runs = [[a, b - 1] for a, b in merged([[a, b + 1] for a, b in [*runs, [chosen, chosen]]])]
        raise Unconverged("the region holds too many values of equal mass")

    def landmarks(self) -> list[Real]:
        return [mp.mpf(k) for k in self._peaks]

    def _head_start(self, level: Real) -> list[list[int]]:
        """A level set with a little less than the wanted mass, so that a wide region is not built one by one."""
        top = max(map(self._term, self._peaks))
        if top / self.total * 50 > level:
            return []
        best: list[list[int]] = []
        shallow, deep, depth = mp.zero, mp.inf, mp.one
        for _ in range(mp.prec):
            threshold = top * mp.exp(-depth)
            runs = merged([self._run_around(k, threshold) for k in self._peaks if self._term(k) > threshold])
            missing = level - mp.fsum(self.mass(Span(a, b)) for a, b in runs)
            if missing > 0:
                best, shallow = runs, depth
                if missing < 50 * threshold / self.total:
                    break
            else:
                deep = depth
            depth = (shallow + deep) / 2 if mp.isfinite(deep) else 2 * depth
        return best

    def _run_around(self, peak: int, threshold: Real) -> list[int]:
        left = max([self.low, *(k for k in self._knots if k < peak)])
        right = min([self.high, *(k for k in self._knots if k > peak)])
        low = first_integer(lambda k: self._term(k) > threshold, left, peak, peak)
        return [low, -first_integer(lambda k: self._term(-k) > threshold, -right, -peak, -peak)]

    @cached_property
    def _peaks(self) -> list[int]:
        """Local maxima, the highest first."""
        peaks = [k for k in self._knots if not self._rises(k) and (k == self.low or self._rises(k - 1))]
        return sorted(peaks or self._knots, key=lambda k: -self._term(k))

    def _rises(self, k: int) -> bool:
        with mp.extraprec(abs(k).bit_length()):
            return bool(k < self.high and self._term(k + 1) > self._term(k) * (1 + mp.eps * 2**20 * (1 + abs(k))))

    @cached_property
    def _knots(self) -> list[int]:
        """The finite ends, and every value at which the mass turns."""
        ends = {int(end) for end in (self.low, self.high) if mp.isfinite(end)}
        if self.high - self.low < SUMMED_DIRECTLY // 4:
            grid = set(range(int(self.low), int(self.high) + 1))
        else:
            grid = self._survey()
        knots = set(ends)
        for a, b in pairwise(sorted(grid | ends)):
            if self._rises(a) != self._rises(b):
                rising = self._rises(b)
                knots.add(first_integer(lambda k, rising=rising: self._rises(k) == rising, a, b, a))  # type: ignore[misc]
        return sorted(knots or {0})

    def _survey(self) -> set[int]:
        """Values that bracket every turn of the mass."""
        axis, marks = Axis(self.low, self.high), [*self.hints, *self.kernel.kinks]
        grid = {int(mp.nint(axis.point(u))) for u in axis.grid(marks) if abs(u) <= 40}
        return grid | {int(mp.nint(x)) for x in marks if self.low <= x <= self.high}

    def _sum(self, low: Real, high: Real, g: Curve | None = None) -> Real:
        def term(k: int) -> Real:
            mass = self._term(k)
            return mass * g.at(mp.mpf(k)) if g and mass else mass

        def smooth(x: Real) -> Real:
            return self.kernel.at(x) * g.at(x) if g else self.kernel.at(x)

        if high - low < SUMMED_DIRECTLY:
            return _cancelled(list(map(term, range(int(low), int(high) + 1))))
        corners = [*self.kernel.kinks, *((*g.kinks, *g.poles) if g else ())]
        cuts = {*self._knots, *(int(mp.floor(x)) for x in corners)}
        ends = [low - 1, *sorted(k for k in cuts if low <= k < high), high]
        return _cancelled([_long_sum(term, smooth, a + 1, b) for a, b in pairwise(ends)])


def _cancelled(terms: list[Real]) -> Real:
    total = mp.fsum(terms)
    return mp.zero if abs(total) < 100 * tolerance() * mp.fsum(terms, absolute=True) else total


def _long_sum(term: Callable[[int], Real], smooth: Function, low: Real, high: Real) -> Real:
    """Add terms from each finite end until they are negligible or change slowly; Gregory's formula does the rest."""
    if high - low < SUMMED_DIRECTLY:
        return mp.fsum(map(term, range(int(low), int(high) + 1)))
    total = mp.zero
    inner = [low, high]
    sides = [(side, step) for side, step in ((0, 1), (1, -1)) if mp.isfinite(inner[side])]
    order = min(mp.dps, SUMMED_DIRECTLY // 8)
    scale = max(abs(term(int(inner[side]))) for side, _ in sides)
    negligible = []
    for side, step in sides:
        k, previous = int(inner[side]), mp.zero
        for _ in range(3 * SUMMED_DIRECTLY // 8):
            value = term(k)
            total, k, scale = total + value, k + step, max(scale, abs(value))
            if abs(value) < min(previous, mp.eps * scale / min(high - low, 1e9)):
                negligible.append(side)
                break
            previous = abs(value)
        inner[side] = mp.mpf(k)
    if len(negligible) == len(sides) and _stays_negligible(term, inner, mp.eps * scale):
        return total
    for side, step in sides:
        total += _end_correction([term(int(inner[side]) + step * k) for k in range(order)])
    return total + integrate(smooth, inner[0], inner[1])


def _stays_negligible(term: Callable[[int], Real], ends: list[Real], size: Real) -> bool:
    start, step = (ends[0], 1) if mp.isfinite(ends[0]) else (ends[1], -1)
    distances = [4**k for k in range(1, 16) if 4**k < ends[1] - ends[0]]
    return all(abs(term(int(start) + step * distance)) * distance <= size for distance in distances)


def _end_correction(terms: list[Real]) -> Real:
    """What a sum that starts with these terms has beyond its integral."""
    correction = mp.zero
    for coefficient in _gregory_coefficients(len(terms)):
        correction += real(coefficient) * terms[0]
        terms = [b - a for a, b in pairwise(terms)]
    return correction


@cache
def _gregory_coefficients(count: int) -> list[Fraction]:
    """The series of x/log(1 + x), after its leading 1."""
    series = [Fraction(1)]
    for n in range(1, count + 1):
        series.append(sum((series[n - k] * Fraction((-1) ** (k + 1), k + 1) for k in range(1, n + 1)), Fraction(0)))
    return series[1:]
