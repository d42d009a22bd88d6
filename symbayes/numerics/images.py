"""The distribution of g(X), for any g that is monotone in stretches."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.numerics.atoms import Atoms
from symbayes.numerics.axis import Axis
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Curve, Distribution, Region, Span
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.peaks import turning_points
from symbayes.numerics.precision import Function, Real, Unconverged, tolerance
from symbayes.numerics.roots import first_integer, slope, solve_increasing

MOST_LISTED_VALUES = 5000
MOST_BRANCHES = 20


class Branch(NamedTuple):
    """An interval of x on which g moves one way, from `first` to `last`."""

    axis: Axis
    first: Real
    last: Real

    def inverse(self, g: Function, y: Real) -> Real:
        """The x at which g is y, or the end of the branch that comes nearest."""
        sign = 1 if self.last > self.first else -1
        if sign * y <= sign * self.first or sign * y >= sign * self.last:
            return self.axis.low if sign * y <= sign * self.first else self.axis.high
        return self.axis.point(solve_increasing(lambda u: sign * (self.axis.sample(g, u)[1] - y), mp.zero, mp.one))


def branches(g: Curve, low: Real, high: Real, hints: Sequence[Real]) -> list[Branch]:
    found = []
    for a, b in pairwise([low, *sorted({x for x in (*g.kinks, *g.poles) if low < x < high}), high]):
        axis = Axis(a, b)
        grid = [u for u in axis.fine_grid(hints) if abs(u) <= 40 or a < axis.point(u) in hints]
        samples = [axis.sample(g.at, u)[:2] for u in grid]
        if any(mp.isnan(y) for _, y in samples):
            raise SymbayesError("this quantity is not defined for every value that the distribution allows")
        turns = turning_points(g.at, samples)
        if len(turns) > MOST_BRANCHES:
            raise SymbayesError("this quantity rises and falls too often to be followed")
        for start, end in pairwise([a, *turns, b]):
            part = Axis(start, end)
            found.append(Branch(part, _limit(g.at, part, -1), _limit(g.at, part, 1)))
    return found


def _limit(g: Function, axis: Axis, side: int) -> Real:
    end = axis.high if side > 0 else axis.low
    far, farther = (axis.sample(g, mp.mpf(side * u))[1] for u in (mp.prec, 2 * mp.prec))
    if abs(farther) > abs(far) * (1 + mp.sqrt(tolerance())):
        return mp.sign(farther) * mp.inf
    value = g(end)
    return value if mp.isfinite(value) else (mp.zero if abs(farther) < abs(far) / 2 else farther)


def image(law: Distribution, g: Curve) -> Distribution:
    if isinstance(law, Atoms):
        slab = image(law.slab, g) if law.slab else None
        assert slab is None or isinstance(slab, Continuous)
        return Atoms([(g.at(value), mass) for value, mass in law.masses.items() if mass], slab, law.weight)
    if isinstance(law, Lattice) and law.high - law.low < MOST_LISTED_VALUES:
        values = [mp.mpf(k) for k in range(int(law.low), int(law.high) + 1)]
        return Atoms((g.at(value), law.density(value)) for value in values)
    parts = branches(g, law.low, law.high, law.landmarks())
    if isinstance(law, Continuous):
        if any(part.first == part.last for part in parts):
            raise SymbayesError("this quantity is constant over a range, so it has no density; ask for E or P")
        return _Image(law, g, parts)
    if len(parts) > 1 or parts[0].last < parts[0].first or not isinstance(law, Lattice):
        raise SymbayesError("for a whole number with so many values, this needs an increasing function; ask for E or P")
    return _Relabelled(law, g.at)


class _Image(Continuous):
    def __init__(self, source: Continuous, g: Curve, parts: list[Branch]) -> None:
        self.source, self.g, self.parts = source, g, parts
        ends = [end for part in parts for end in (part.first, part.last)]
        corners = [*ends, *map(g.at, source.kernel.kinks)]
        hints = [g.at(x) for x in source.landmarks()]
        super().__init__(Curve(self._density, corners), min(ends), max(ends), total=1, hints=hints)

    def _density(self, y: Real) -> Real:
        total = mp.zero
        for part in self.parts:
            if min(part.first, part.last) < y < max(part.first, part.last):
                x = part.inverse(self.g.at, y)
                total += self._height(x, part)
        return total

    def _height(self, x: Real, part: Branch) -> Real:
        steepness = abs(slope(self.g.at, x, min(x - part.axis.low, part.axis.high - x, 1 + abs(x))))
        return self.source.density(x) / steepness if steepness else mp.inf

    def between(self, low: Real, high: Real) -> Real:
        spans = (sorted(part.inverse(self.g.at, y) for y in (low, high)) for part in self.parts)
        return mp.fsum(self.source.mass(Span(*span)) for span in spans)

    def quantile(self, below: Real, above: Real) -> Real:
        if len(self.parts) > 1 or not below or not above:
            return super().quantile(below, above)
        rising = self.parts[0].last > self.parts[0].first
        return self.g.at(self.source.quantile(*((below, above) if rising else (above, below))))

    def expect(self, g: Curve) -> Real:
        return self.source.expect(Curve(lambda x: g.at(self.g.at(x)), self.g.kinks, self.g.poles))

    def landmarks(self) -> list[Real]:
        return self.hints

    def survey(self) -> list[tuple[Real, Real]]:
        marks = [self.axis.position(y) for y in self.hints]
        inner = [a + (b - a) * k / 4 for a, b in pairwise(marks) for k in (1, 2, 3)]
        grid = [u for u in self.axis.grid() if abs(u) <= 24]
        samples = []
        for u in sorted({*marks, *inner, *grid}):
            with suppress(Unconverged):  # far out on a logit scale, x cannot be told from its own limit
                samples.append(self.axis.sample(self._density, u)[:2])
        return samples


class _Relabelled(Distribution):
    """Whole numbers under an increasing g: the same masses at new values."""

    def __init__(self, source: Lattice, g: Function) -> None:
        self.source, self.g = source, g
        self.low, self.high = g(source.low), g(source.high)

    def _first_from(self, y: Real, closed: bool) -> Real:
        if mp.isinf(y):
            return y
        edge = y + (-1 if closed else 1) * tolerance() * abs(y)
        start = int(self.source.landmarks()[0])
        beyond = self.source.high + 1
        return first_integer(
            lambda k: self.g(mp.mpf(k)) > edge or (closed and self.g(mp.mpf(k)) == y), self.source.low, beyond, start
        )

    def density(self, x: Real) -> Real:
        return self.mass(Span(x, x))

    def mass(self, span: Span) -> Real:
        low, high = self._first_from(span.low, span.low_closed), self._first_from(span.high, not span.high_closed)
        return self.source.mass(Span(low, high - 1))

    def expect(self, g: Curve) -> Real:
        return self.source.expect(Curve(lambda x: g.at(self.g(x))))

    def quantile(self, below: Real, above: Real) -> Real:
        return self.g(mp.mpf(self.source.quantile(below, above)))

    def modes(self) -> list[Real]:
        return [self.g(mp.mpf(k)) for k in self.source.modes()]

    def region(self, level: Real, outside: Real) -> Region:
        region = self.source.region(level, outside)
        return region._replace(pieces=[[self.g(mp.mpf(k)) for k in piece] for piece in region.pieces])

    def landmarks(self) -> list[Real]:
        return [self.g(x) for x in self.source.landmarks()]
