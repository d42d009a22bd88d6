"""From a form and values to a numerical distribution."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property, partial

from mpmath import mp

from symbayes.families.family import Family, Support
from symbayes.families.forms import Compound, Custom, Form, Mixture, Named, Points, Transformed, Truncated
from symbayes.notation.curves import Bound
from symbayes.notation.evaluate import Scope
from symbayes.notation.floats import in_floats
from symbayes.notation.program import Program, X
from symbayes.notation.tree import ONE, Call, Sym, names, walk
from symbayes.numerics.atoms import Atoms
from symbayes.numerics.combinations import compound, mix, truncate
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Curve, Distribution, Span, Tails
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.precision import Function, Real, real

POINT = Sym("_x")


def distribution(form: Form, scope: Scope) -> Distribution:
    match form:
        case Named():
            return _member(form, scope)
        case Points(values, masses):
            return Atoms(zip(map(scope.real, values), map(scope.real, masses), strict=True))
        case Mixture(weights, components):
            shares = map(scope.real, weights)
            return mix([(share, distribution(c, scope)) for share, c in zip(shares, components, strict=True) if share])
        case Truncated(whole, domain):
            return truncate(distribution(whole, scope), *_ends(domain, scope))
        case Transformed():
            return _transformed(form, scope, distribution(form.source, scope))
        case Compound():
            return _compound(form, scope)
    assert isinstance(form, Custom)
    bound, (low, high) = Bound(form.formula, form.variable, scope), _ends(form.support, scope)
    kind = Lattice if form.support.discrete else Continuous
    return kind(bound.curve(low, high), low, high, total=mp.one if form.total == ONE else None, hints=bound.hints())


def _ends(support: Support, scope: Scope) -> tuple[Real, Real]:
    return scope.real(support.low), scope.real(support.high)


class _Pattern:
    """A family's formulas in placeholders, made ready once for all its members, as a compound has hundreds."""

    def __init__(self, family: Family) -> None:
        self.plain = plain = Named(family, tuple(map(Sym, family.parameters)), size=Sym("size"))
        density = plain.density(X)
        self.density = Program(density)
        self.cdf, self.survival = (f and Program(f(X, *plain.inputs)) for f in (family.cdf, family.survival))
        self.mean, self.mode = plain.fact("mean"), None if family.periodic else plain.fact("mode")
        self.has_corner = any(isinstance(part, Call) and part.name == "abs" for part in walk(density))

    @cached_property
    def rough_log_density(self) -> Callable[..., float]:
        return in_floats(self.plain.density(X), (X, *self.plain.inputs), Scope({}), logged=True)


_pattern = cache(_Pattern)


def _when_first_used(make: Callable[[], Function]) -> Function:
    """Its constants get the present precision, even if it is first used in a survey at less."""
    bits = mp.prec
    made: list[Function] = []

    def function(x: Real) -> Real:
        if not made:
            with mp.workprec(max(bits, mp.prec)):
                made.append(make())
        return made[0](x)

    return function


def _member(form: Named, scope: Scope) -> Distribution:
    pattern, inputs = _pattern(form.family), list(map(scope, form.inputs))
    own = Scope(dict(zip(pattern.plain.inputs, inputs, strict=True)))
    density = _when_first_used(partial(pattern.density.function, own))
    below, above = (_when_first_used(partial(p.function, own)) if p else None for p in (pattern.cdf, pattern.survival))
    tails = Tails(below, above) if below or above else None
    low, high = _ends(pattern.plain.support, own)
    hints = [own.real(pattern.mean.formula)] if pattern.mean else []
    if pattern.plain.support.discrete:
        return Lattice(Curve(density), low, high, total=mp.one, tails=tails, hints=[x for x in hints if mp.isfinite(x)])
    turns = [own.real(pattern.mode.formula)] if pattern.mode else None
    kernel = Curve(density, turns or () if pattern.has_corner else ())
    floats = cache(lambda: [float(real(value)) for value in inputs])
    rough = lambda x: pattern.rough_log_density(x, *floats())  # noqa: E731
    return Continuous(kernel, low, high, total=mp.one, tails=tails, turns=turns, hints=hints, rough=rough)


def _transformed(form: Transformed, scope: Scope, source: Distribution) -> Distribution:
    low, high = _ends(form.support, scope)
    u, x = Bound(form.forward, form.variable, scope).at, Bound(form.back, form.placeholder, scope).at

    def up_to(point: Real) -> Real:
        return source.mass(Span(mp.ninf, u(point)) if form.rising else Span(u(point), mp.inf))

    def beyond(point: Real) -> Real:
        return source.mass(Span(u(point), mp.inf, False) if form.rising else Span(mp.ninf, u(point), high_closed=False))

    kind = Lattice if form.support.discrete else Continuous
    density = Curve(_when_first_used(lambda: Bound(form.density(form.variable), form.variable, scope).at))
    hints = [x(point) for point in (isinstance(source, Continuous) and source.known_turns) or source.landmarks()]
    return kind(density, low, high, total=mp.one, tails=Tails(up_to, beyond), hints=hints)


def _compound(form: Compound, scope: Scope) -> Distribution:
    mixing, support = distribution(form.mixing, scope), form.conditional.support
    moving = [end for end in (support.low, support.high) if names(end) & names(form.parameter)]

    def crossings(x: Real) -> list[Real]:
        gaps = (Bound(end - POINT, form.parameter, scope.changed({POINT: x})) for end in moving)
        return [t for gap in gaps for t in gap.zeros(mixing.low, mixing.high, [])]

    inner = form.conditional
    if isinstance(inner, Transformed) and not any(names(f) & names(form.parameter) for f in inner.source.formulas()):
        source = distribution(inner.source, scope)
        return compound(mixing, lambda t: _transformed(inner, scope.at(form.parameter, t), source), crossings)
    return compound(mixing, lambda t: distribution(inner, scope.at(form.parameter, t)), crossings)
