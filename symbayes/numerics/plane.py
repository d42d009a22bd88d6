"""A smooth density of two variables, in machine floats, by nested trapezoid rules. Good to about 13 digits."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, cached_property
from itertools import accumulate
from typing import NamedTuple

from mpmath import mp
from mpmath.calculus.quadrature import GaussLegendre

from symbayes.numerics.precision import ROUGH_PRECISIONS, NeedsFloats, Unconverged
from symbayes.numerics.roots import solve_increasing

LogDensity = Callable[[float], float]
NEGLIGIBLE = 40.0
FARTHEST = 600.0
MOST_HALVINGS = 6


class Diverges(Unconverged):
    """The integrand does not die away."""


class Scale(NamedTuple):
    """A range, mapped onto the whole line by a log or a logit."""

    low: float
    high: float

    def point(self, u: float) -> tuple[float, float]:
        """x, and the log of dx/du."""
        low, high = self
        if math.isinf(low) and math.isinf(high):
            return u, 0.0
        if math.isinf(low) or math.isinf(high):
            return (high - math.exp(u) if math.isinf(low) else low + math.exp(u)), u
        gap = (high - low) / (1 + math.exp(abs(u)))
        return (high - gap if u > 0 else low + gap), math.log(high - low) - abs(u) - 2 * math.log1p(math.exp(-abs(u)))

    def position(self, x: float) -> float:
        above, below = (math.log(gap) if 0 < gap < math.inf else 0.0 for gap in (x - self.low, self.high - x))
        if math.isinf(self.low):
            return x if math.isinf(self.high) else below
        return above - below

    @property
    def reach(self) -> float:
        return 1e100 if math.isinf(self.low) and math.isinf(self.high) else FARTHEST


def guarded(f: Callable[..., float]) -> Callable[..., float]:
    """A log density that is -inf wherever floats cannot evaluate it."""

    def value(*point: float) -> float:
        try:
            found = f(*point)
        except (OverflowError, ValueError, ZeroDivisionError):
            return -math.inf
        return found if found < math.inf else -math.inf

    return value


def peak_of(f: LogDensity, start: float, width: float, reach: float) -> tuple[float, float] | None:
    """Roughly where a log density is greatest, and its width there; None if it is zero wherever it was tried."""
    tries = (start, *(sign * 4.0**k for k in range(-1, 5) for sign in (1, -1)))
    u = next((u for u in tries if f(u) > -math.inf), None)
    if u is None:
        return None
    for _ in range(300):
        left, top, right = f(u - width), f(u), f(u + width)
        drop = 2 * top - left - right
        if max(left, right) > top:
            u, width = u + (width if right > left else -width), width * 2
        elif drop > 4:
            width /= 3
        elif drop < 0.25:
            width *= 1.9
        else:
            return u + width * (right - left) / (2 * drop), width / math.sqrt(drop)
        if abs(u) + width > reach:
            raise Diverges("the density does not fall away")
    return u, width


def line(f: LogDensity, centre: float, width: float, reach: float) -> list[tuple[float, float]]:
    """Points and log weights that integrate exp f. The grid depends on the precision, so two runs check each other."""
    width *= 1.5 + mp.prec % 7 / 7
    points: dict[float, tuple[float, float]] = {}
    step, top, previous = 0.5, f(centre) + math.log(width), math.nan
    for _ in range(MOST_HALVINGS):
        for direction in (1, -1):
            t = 0.0
            while True:
                if t not in points:
                    u = centre + width * math.sinh(t)
                    points[t] = u, f(u) + math.log(width * math.cosh(t)) if abs(u) < reach else -math.inf
                    if abs(u) >= reach and points[t - direction * step][1] > top - NEGLIGIBLE / 2:
                        raise Diverges("the density does not fall away")
                top = max(top, points[t][1])
                if points[t][1] < top - NEGLIGIBLE:
                    break
                t += direction * step
        total = math.log(step * math.fsum(math.exp(w - top) for _, w in points.values())) + top
        if abs(total - previous) < 1e-9 + abs(top) * 1e-14:
            break
        step, previous = step / 2, total
    else:
        step *= 2
    return [(u, w + math.log(step)) for u, w in points.values() if w > top - NEGLIGIBLE]


def log_sum(weights: list[float]) -> float:
    top = max(weights, default=-math.inf)
    return top + math.log(math.fsum(math.exp(w - top) for w in weights)) if top > -math.inf else top


class Plane:
    """The density of (s, t), from its log up to a constant. The inner integral is over t."""

    def __init__(self, log_kernel: Callable[[float, float], float], outer: Scale, inner: Scale) -> None:
        if mp.dps > max(ROUGH_PRECISIONS):
            raise NeedsFloats
        self.log_kernel, self.outer, self.inner = log_kernel, outer, inner
        self._hint = (0.0, 1.0)
        self._slice = cache(self._nodes_at)

    def _nodes_at(self, s: float) -> list[tuple[float, float]]:
        def height(v: float) -> float:
            t, stretch = self.inner.point(v)
            return self.log_kernel(s, t) + stretch

        f = cache(guarded(height))
        hint = max(self._hint, (0.0, 1.0), key=lambda start: f(start[0]))
        try:
            peak = peak_of(f, *hint, self.inner.reach)
            if peak is None:
                return []
            self._hint = peak
            return [(self.inner.point(v)[0], w) for v, w in line(f, *peak, self.inner.reach)]
        except Diverges:
            if abs(math.log(abs(s) or 1)) > NEGLIGIBLE:  # too far out for floats to say anything
                return []
            raise

    def log_marginal(self, s: float) -> float:
        return log_sum([w for _, w in self._slice(s)])

    @cached_property
    def _outer_nodes(self) -> list[tuple[float, float]]:
        def height(u: float) -> float:
            s, stretch = self.outer.point(u)
            return self.log_marginal(s) + stretch

        f = guarded(height)
        peak = peak_of(f, 0.0, 1.0, self.outer.reach)
        if peak is None:
            raise Unconverged("the density is zero wherever it was tried")
        self.centre = self.outer.point(peak[0])[0]
        nodes = line(f, *peak, self.outer.reach)
        far = [w for u, w in nodes if abs(u) > FARTHEST / 3 and self.outer.reach == FARTHEST]
        if far and max(far) > max(w for _, w in nodes) - NEGLIGIBLE / 2:
            raise Diverges("the density does not fall away")
        return [(self.outer.point(u)[0], w) for u, w in nodes]

    @cached_property
    def log_total(self) -> float:
        return log_sum([w for _, w in self._outer_nodes])

    @cached_property
    def nodes(self) -> list[tuple[float, float, float]]:
        """(s, t, probability), which average any smooth function that grows slowly."""
        found = []
        for s, weight in self._outer_nodes:
            shift = weight - self.log_total - self.log_marginal(s)
            found += [(s, t, math.exp(w + shift)) for t, w in self._slice(s) if w + shift > -NEGLIGIBLE]
        return found

    def expect(self, g: Callable[[float, float], float]) -> float:
        try:
            terms = [(w, w * g(s, t)) for s, t, w in self.nodes]
        except (OverflowError, ValueError, ZeroDivisionError):
            raise Unconverged("the quantity is too large, or undefined, in places") from None
        size = math.fsum(abs(term) for _, term in terms)
        if not math.fsum(abs(term) for w, term in terms if w < 1e-16) <= 1e-7 * size:
            raise Unconverged("the expectation rests on the far tails, and may be infinite")
        return math.fsum(term for _, term in terms)

    def threshold(self, level: float) -> float:
        """The log density at the edge of the highest-density region, found along rays from the one mode."""
        density = guarded(lambda s, t: self.log_kernel(s, t) - self.log_total)
        ranked = sorted(((density(s, t), s, t, w) for s, t, w in self.nodes), reverse=True)
        masses = accumulate(w for *_, w in ranked)
        rough = next((node[0] for node, mass in zip(ranked, masses, strict=True) if mass >= level), ranked[-1][0])
        core = [
            (self.outer.position(s), self.inner.position(t), w) for height, s, t, w in ranked if height >= rough - 1
        ]
        frame = _frame(core)
        edge = float(
            solve_increasing(
                lambda k: level - self._mass_above(float(k), frame, density), mp.mpf(rough), mp.mpf(0.05), doublings=5
            )
        )
        if abs(edge - rough) > 0.5:
            raise Unconverged("the region is not in one piece about one mode")
        return edge

    def _mass_above(self, edge: float, frame: tuple[float, ...], density: Callable[[float, float], float]) -> float:
        u, v, a, b, c = frame
        rays, rule = 3 * mp.dps + 40, legendre(4)

        def along(angle: float, r: float) -> tuple[float, float]:
            x, y = r * math.cos(angle), r * math.sin(angle)
            (s, first), (t, second) = self.outer.point(u + a * x), self.inner.point(v + b * x + c * y)
            return density(s, t), first + second

        shares = []
        for angle in (2 * math.pi * k / rays for k in range(rays)):
            low, high = 0.0, 1.0
            while along(angle, high)[0] > edge:
                low, high = high, high * 1.5
                if high > 60:
                    raise Unconverged("the region reaches an end of the range")
            for _ in range(52):
                middle = (low + high) / 2
                low, high = (middle, high) if along(angle, middle)[0] > edge else (low, middle)
            shares += [w * x * low**2 * math.exp(sum(along(angle, x * low))) for x, w in rule]
        return math.fsum(shares) * a * c * 2 * math.pi / rays


def _frame(points: list[tuple[float, float, float]]) -> tuple[float, ...]:
    """The first point, and the Cholesky factor of the spread about it."""
    u, v, _ = points[0]
    uu, uv, vv = (math.fsum(w * (s - u) ** (2 - k) * (t - v) ** k for s, t, w in points) for k in range(3))
    return u, v, math.sqrt(uu), uv / math.sqrt(uu), math.sqrt(vv - uv**2 / uu)


@cache
def legendre(degree: int) -> list[tuple[float, float]]:
    """Nodes and weights on [0, 1]: 3·2^(degree - 1) of them."""
    return [(float(x + 1) / 2, float(w) / 2) for x, w in GaussLegendre(mp).calc_nodes(degree, 70)]
