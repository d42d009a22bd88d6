"""Distributions made from others: truncated, mixed, and averaged over a parameter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import pairwise
from operator import methodcaller
from typing import Any

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.numerics.atoms import Atoms
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Curve, Distribution, Span
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.precision import Real

# Takes a question that any distribution can answer, and the point that it concerns, to the averaged answer.
Average = Callable[[Callable[[Distribution], Real], Sequence[Real]], Real]


# A survey only brackets the turns of a density, so an integral in it needs few digits.
SURVEY_DIGITS = 8
CROWDING = 8
MOST_WIDENINGS, NEGLIGIBLE_TAIL = 4, 1e-12


def truncate(whole: Distribution, low: Real, high: Real) -> Distribution:
    low, high = max(low, whole.low), min(high, whole.high)
    kept = whole.mass(Span(low, high))
    if not kept:
        raise SymbayesError("the restriction leaves the distribution no probability")
    if isinstance(whole, Lattice):
        return _LatticeSlice(whole, low, high, kept)
    assert isinstance(whole, Continuous)
    return _ContinuousSlice(whole, low, high, kept)


class _ContinuousSlice(Continuous):
    def __init__(self, whole: Continuous, low: Real, high: Real, kept: Real) -> None:
        super().__init__(whole.kernel, low, high, total=whole.total * kept, turns=whole.known_turns, hints=whole.hints)
        self.whole, self.kept = whole, kept

    def between(self, low: Real, high: Real) -> Real:
        return self.whole.mass(Span(low, high)) / self.kept


class _LatticeSlice(Lattice):
    def __init__(self, whole: Lattice, low: Real, high: Real, kept: Real) -> None:
        super().__init__(whole.kernel, low, high, total=whole.total * kept, hints=whole.hints)
        self.whole, self.kept = whole, kept

    def between(self, low: Real, high: Real) -> Real:
        return self.whole.mass(Span(low, high)) / self.kept


def mix(weighted: Sequence[tuple[Real, Distribution]]) -> Distribution:
    """The mixture of these components, whose weights add to one."""
    points: list[tuple[Real, Real]] = []
    parts: list[tuple[Real, Distribution]] = []
    for weight, component in weighted:
        if isinstance(component, Atoms):
            points += [(value, weight * mass) for value, mass in component.masses.items()]
            parts += [(weight * component.weight, component.slab)] if component.slab and weight else []
        elif weight:
            parts.append((weight, component))
    if not parts:
        return Atoms(points)
    if all(isinstance(part, Lattice) for _, part in parts) and all(mp.isint(value) for value, _ in points):
        spikes = [(mass, Lattice(Curve(lambda _: mp.one), value, value, total=1)) for value, mass in points]
        return _mixture([*parts, *spikes])
    if not all(isinstance(part, Continuous) for _, part in parts):
        raise SymbayesError("a mixture cannot join a distribution on whole numbers with other values")
    weight = mp.fsum(share for share, _ in parts)
    slab = _mixture([(share / weight, part) for share, part in parts])
    assert isinstance(slab, Continuous)
    return Atoms(points, slab, weight) if points else slab


def _mixture(parts: Sequence[tuple[Real, Distribution]]) -> Distribution:
    if len(parts) == 1:
        return parts[0][1]

    def average(question: Callable[[Distribution], Real], _: Sequence[Real]) -> Real:
        return mp.fsum(weight * question(part) for weight, part in parts)

    components = [part for _, part in parts]
    corners = [end for part in components for end in (part.low, part.high) if mp.isfinite(end)]
    corners += [x for part in components if isinstance(part, Continuous) for x in part.kernel.kinks]
    return averaged(average, components, min(c.low for c in components), max(c.high for c in components), corners)


def compound(
    parameter: Distribution, given: Callable[[Real], Distribution], crossings: Callable[[Real], Sequence[Real]]
) -> Distribution:
    """The distribution of X where X | t is `given(t)`. `crossings(x)` are the t at which x enters the support."""
    if isinstance(parameter, Atoms):
        parts = [(mass, given(value)) for value, mass in parameter.masses.items() if mass]
        return mix(parts + ([(parameter.weight, compound(parameter.slab, given, crossings))] if parameter.slab else []))
    conditional = cache(mp.workprec(mp.prec)(given))

    def average(question: Callable[[Distribution], Real], points: Sequence[Real]) -> Real:
        if not points and not mp.isfinite(probe := question(typical[1])):
            return probe  # a moment that no single member has
        kinks = [t for x in points if mp.isfinite(x) for t in crossings(x)]
        if points and isinstance(parameter, Continuous):
            is_smooth = not any(parameter.low < t < parameter.high for t in kinks)
            quick = parameter.trapezoid.average(lambda t: question(conditional(t)), is_smooth=is_smooth)
            if quick is not None:
                return quick
        return parameter.expect(Curve(lambda t: question(conditional(t)), kinks))

    typical = [conditional(_typical_value(parameter, share)) for share in (0.02, 0.3, 0.7, 0.98)]
    if isinstance(typical[0], Atoms):
        return _averaged_atoms(average, typical)
    low = _widest(parameter, lambda t: conditional(t).low, min)
    high = _widest(parameter, lambda t: conditional(t).high, max)
    moving = [(typical[0].low != typical[-1].low, "low"), (typical[0].high != typical[-1].high, "high")]
    ends = [t for t in (parameter.low, parameter.high) if mp.isfinite(t)]
    corners = [getattr(conditional(t), side) for moves, side in moving if moves for t in ends]
    if isinstance(parameter, Continuous) and isinstance(typical[0], Continuous):
        _ = parameter.trapezoid
        return _Nested(average, typical, low, high, corners)
    return averaged(average, typical, low, high, corners)


def _averaged_atoms(average: Average, typical: Sequence[Any]) -> Atoms:
    """Point masses stay point masses, and any density beside them is averaged with its own weight."""
    slabs = [part.slab for part in typical if part.slab]
    if len({(*sorted(part.masses), part.slab and (part.slab.low, part.slab.high)) for part in typical}) > 1:
        raise SymbayesError("this distribution has point masses, and its values move with the unknown")
    points = [(x, average(methodcaller("mass", Span(x, x)), [])) for x in typical[0].masses]
    if not slabs:
        return Atoms(points)
    weight = 1 - mp.fsum(mass for _, mass in points)

    def of_slabs(question: Callable[[Distribution], Real], at: Sequence[Real]) -> Real:
        def weighted(part: Any) -> Real:
            slab = part.slab if isinstance(part, Atoms) else part
            return getattr(part, "weight", 1) * question(slab) if slab else mp.zero

        return average(weighted, at) / weight

    return Atoms(points, _AveragedContinuous(of_slabs, slabs, slabs[0].low, slabs[0].high, []), weight)


def _typical_value(law: Distribution, share: float) -> Real:
    return mp.mpf(law.quantile(mp.mpf(share), 1 - mp.mpf(share)))


def _widest(parameter: Distribution, end: Callable[[Real], Real], extreme: Callable[..., Real]) -> Real:
    """An end of the support, which is constant or monotone in the parameter, at its most extreme."""
    inner = [end(_typical_value(parameter, share)) for share in (0.02, 0.98)]
    return inner[0] if inner[0] == inner[1] else extreme(end(parameter.low), end(parameter.high))


def averaged(
    average: Average, typical: Sequence[Distribution], low: Real, high: Real, corners: Sequence[Real]
) -> Distribution:
    """A distribution whose every answer is an average of its components' answers."""
    if isinstance(typical[0], Lattice):
        return _AveragedLattice(average, typical, low, high, corners)
    return _AveragedContinuous(average, typical, low, high, corners)


class _AveragedLattice(Lattice):
    def __init__(
        self, average: Average, typical: Sequence[Distribution], low: Real, high: Real, corners: Sequence[Real]
    ) -> None:
        kernel = Curve(lambda x: average(lambda part: part.density(x), [x]), corners)
        super().__init__(kernel, low, high, total=1, hints=[x for part in typical for x in part.landmarks()])
        self.average = average

    def between(self, low: Real, high: Real) -> Real:
        return self.average(lambda part: part.mass(Span(low, high)), [low - 1, low, high, high + 1])

    def expect(self, g: Curve) -> Real:
        return self.average(lambda part: part.expect(g), [])

    def landmarks(self) -> list[Real]:
        return list(self.hints)

    def _survey(self) -> set[int]:
        """Each mass may cost an integral, so the survey stops where next to no probability is left."""
        grid, reach = super()._survey(), 4 * max(self.hints) + 16
        for _ in range(MOST_WIDENINGS if mp.isinf(self.high) else 0):
            if reach > self.low and self.between(reach, self.high) < NEGLIGIBLE_TAIL:
                return {k for k in grid if k < reach} | {int(reach)}
            reach *= 4
        return grid


class _AveragedContinuous(Continuous):
    def __init__(
        self, average: Average, typical: Sequence[Distribution], low: Real, high: Real, corners: Sequence[Real]
    ) -> None:
        super().__init__(Curve(lambda x: average(lambda part: part.density(x), [x]), corners), low, high, total=1)
        self.average, self.typical = average, typical

    def between(self, low: Real, high: Real) -> Real:
        return self.average(lambda part: part.mass(Span(low, high)), [low, high])

    def expect(self, g: Curve) -> Real:
        return self.average(lambda part: part.expect(g), [])

    def landmarks(self) -> list[Real]:
        return self._inside([x for part in self.typical for x in part.landmarks()])

    def survey(self) -> list[tuple[Real, Real]]:
        marks = sorted({*self._thinned_marks(), *map(self.axis.position, self._inside(self.kernel.kinks))})
        inner = [a + (b - a) * k / 3 for a, b in pairwise(marks) for k in (1, 2)]
        outer = [mark + step for mark in (marks[0], marks[-1]) for step in (-24, -8, -2, 2, 8, 24)]
        return [self.axis.sample(self.kernel.at, u)[:2] for u in sorted({*marks, *inner, *outer})]

    def _thinned_marks(self) -> list[Real]:
        """Where many components overlap, their marks crowd far closer than any one of them needs."""
        wanted = []
        for part in self.typical:
            own = list(map(self.axis.position, self._inside(part.landmarks())))
            closest = min((b - a for a, b in pairwise(own)), default=0)
            wanted += [(u, closest / CROWDING) for u in own]
        kept: list[Real] = []
        for u, gap in sorted(wanted):
            if not kept or u - kept[-1] >= gap:
                kept.append(u)
        return kept


class _Nested(_AveragedContinuous):
    """Each height costs an integral, so searches start from few points."""

    @cached_property
    def _marks(self) -> list[Real]:
        with mp.workdps(SURVEY_DIGITS):
            return [_typical_value(part, share) for part in self.typical for share in (0.05, 0.5, 0.95)]

    def landmarks(self) -> list[Real]:
        return self._inside(self._marks)

    def survey(self) -> list[tuple[Real, Real]]:
        first, *_, last = map(self.axis.position, self.landmarks())
        shares = (-2, -0.5, *(k / 20 for k in range(21)), 1.5, 3)
        height = mp.workdps(SURVEY_DIGITS)(self.kernel.at)
        return [self.axis.sample(height, first + share * (last - first))[:2] for share in shares]

    def _height_beside(self, x: Real, gap: Real) -> Real:
        return self.kernel.at(mp.fadd(x, gap, exact=True))

    @cached_property
    def _centre_and_step(self) -> tuple[Real, Real]:
        marks = list(map(self.axis.position, self.landmarks()))
        return marks[len(marks) // 2], min(mp.one, (marks[-1] - marks[0]) / 4)
