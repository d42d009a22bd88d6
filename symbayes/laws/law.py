"""The distribution of one quantity: in symbols where it has a form, and in numbers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

from mpmath import mp

from symbayes.algebra import moments
from symbayes.algebra.bench import Bench
from symbayes.algebra.moments import expectation
from symbayes.errors import SymbayesError
from symbayes.families.family import When
from symbayes.families.forms import Compound, Form, Mixture, Named, Points, total_of
from symbayes.laws.numeric import distribution
from symbayes.model.inequalities import limit_on
from symbayes.notation.curves import Bound
from symbayes.notation.functions import density_of, operator, over_values
from symbayes.notation.source import source
from symbayes.notation.tree import NEG_INF, Mul, Node, names, power, spaced
from symbayes.numerics.axis import Axis
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Curve, Distribution, Span
from symbayes.numerics.precision import NeedsFloats, Number, Real
from symbayes.steps.blocks import Section

# The precision at which the notes look at a distribution's shape, to choose their words.
OUTLINE_DIGITS = 25


@dataclass
class Law:
    """`given` is the data, or nothing for a prior. `workings` derive the form, if the notes do not already."""

    bench: Bench
    variable: Node
    form: Form | None
    given: tuple[Node, ...]
    workings: tuple[Section, ...] = ()
    build: Callable[[], Distribution] | None = None
    _numeric: dict[int, Distribution] = field(default_factory=dict)

    @property
    def numeric(self) -> Distribution:
        """At the model's values and the working precision."""
        if mp.prec not in self._numeric:
            try:
                made = self.build() if self.build else distribution(self.symbolic, self.bench.scope())
            except NeedsFloats:
                if not self._numeric or mp.dps != OUTLINE_DIGITS:
                    raise
                return self._numeric[max(self._numeric)]
            if isinstance(made, Continuous) and isinstance(
                first := next(iter(self._numeric.values()), None), Continuous
            ):
                made.starts = first.starts
            self._numeric[mp.prec] = made
        return self._numeric[mp.prec]

    @property
    def symbolic(self) -> Form:
        assert self.form is not None
        return self.form

    @property
    def member(self) -> Named | None:
        return self.form if isinstance(self.form, Named) else None

    def curve(self, g: Node) -> Curve:
        law = self.numeric
        curve = Bound(g, self.variable, self.bench.scope()).curve(law.low, law.high)
        ends = [law.low, *curve.poles, law.high]
        probes = (Axis(a, b).point(mp.mpf(0.37)) for a, b in pairwise(ends) if a < b)
        if any(
            mp.isnan(curve.at(x)) and law.mass(Span(a, b, False, False))
            for x, (a, b) in zip(probes, pairwise(ends), strict=False)
        ):
            raise SymbayesError(f"{source(g)} is not defined for every value that {source(self.variable)} can take")
        return curve

    def expect(self, g: Node) -> Real:
        """E g by quadrature or summation, with no integral nested in another where that can be helped."""
        match self.form:
            case Mixture(weights, components):
                shares = map(self.bench.scope().real, weights)
                parts = (Law(self.bench, self.variable, component, self.given) for component in components)
                return sum(share * part.expect(g) for share, part in zip(shares, parts, strict=True) if share)
            case Compound(conditional, parameter, mixing):
                inner = expectation(self.bench, g, self.variable, conditional)
                outer = Law(self.bench, parameter, mixing, self.given)
                verdicts = [outer._is_certain(condition) for condition in inner.conditions] if inner else [None]
                if inner and all(verdicts):
                    return outer.expect(inner.formula)
                if False in verdicts and g == self.variable and conditional.support.low != NEG_INF:
                    return mp.inf
        return self.numeric.expect(self.curve(g))

    def _is_certain(self, condition: Node) -> bool | None:
        """Whether the condition holds with probability one; None if that cannot be told."""
        if not names(condition) & names(self.variable):
            return self.bench.decides(condition)
        if (limit := limit_on(self.variable, condition, self.bench.symbols)) is None:
            return None
        end = self.bench.scope().real(limit.value)
        beyond = (
            Span(end, mp.inf, not limit.closed) if limit.upper else Span(mp.ninf, end, high_closed=not limit.closed)
        )
        return not self.numeric.mass(beyond)

    def covary(self, g: Node, h: Node) -> Number:
        """Cov(g, h) by quadrature or summation."""
        first, second = self.expect(g), self.expect(h)
        if not (mp.isfinite(first) and mp.isfinite(second)):
            return mp.inf if g == h and mp.isinf(first) else mp.nan
        if self.form is None or isinstance(self.form, (Compound, Mixture)):
            return self.expect(power(g, 2) if g == h else g * h) - first * second
        one, other = self.curve(g), self.curve(h)
        centred = Curve(
            lambda x: (one.at(x) - first) * (other.at(x) - second),
            [*one.kinks, *other.kinks],
            [*one.poles, *other.poles],
        )
        return self.numeric.expect(centred)

    def expectation(self, g: Node) -> When | None:
        """E g in closed form, if it has one."""
        return moments.expectation(self.bench, g, self.variable, self.form) if self.form else None

    def variance(self, g: Node) -> When | None:
        return moments.variance(self.bench, g, self.variable, self.form) if self.form else None

    def covariance(self, g: Node, h: Node) -> When | None:
        parts = [self.expectation(f) for f in (Mul((g, h)), g, h)]
        known = [part for part in parts if part]
        if len(known) < 3:
            return None
        return When(
            known[0].formula - spaced(known[1].formula, known[2].formula), sum((k.conditions for k in known), ())
        )

    def meaning_of_mean(self, g: Node) -> Node | None:
        """The integral or sum, unless the family's own formula is simply quoted."""
        form = self.form
        if isinstance(form, Points):
            return over_values(Mul((g, self.density_symbol())), self.variable)
        if (
            form is None
            or isinstance(form, Mixture)
            or (g == self.variable and self.member and self.member.family.mean)
        ):
            return None
        if isinstance(form, Compound):
            return self.of("E", operator("E", g, given=(form.parameter,)))
        return total_of(Mul((g, self.density_symbol())), self.variable, form.support)

    def of(self, name: str, *arguments: Node) -> Node:
        """E(g | y), P(H | y) and their like."""
        return operator(name, *arguments, given=self.given)

    def density_symbol(self, at: Node | None = None) -> Node:
        return density_of(at or self.variable, given=self.given)
