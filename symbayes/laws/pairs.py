"""Laws that need a double integral, over two unknowns that no algebra removes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache

from mpmath import mp

from symbayes.algebra.bench import Bench
from symbayes.algebra.substitution import substitution
from symbayes.errors import SymbayesError
from symbayes.families.family import Support
from symbayes.families.forms import Custom, Form, Named, Rule, Transformed, Truncated, at
from symbayes.joint.elimination import Factorisation
from symbayes.joint.pieces import together
from symbayes.laws.network import too_many
from symbayes.model.variable import Variable
from symbayes.notation.evaluate import Missing
from symbayes.notation.floats import in_floats
from symbayes.notation.source import source
from symbayes.notation.terms import polynomial
from symbayes.notation.tree import ZERO, Group, Mul, Node, Sym, call, names
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Curve, Distribution, Tails
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.plane import Diverges, Plane, Scale, guarded
from symbayes.numerics.precision import ROUGH_PRECISIONS, Real, Unconverged

X = Sym("_x")


class Pair:
    """Two unknowns with a joint kernel."""

    def __init__(self, bench: Bench, links: Sequence[Variable]) -> None:
        self.bench = bench
        unknowns = {unknown.whole: unknown.form.support for unknown in bench.model.unknowns}
        self.supports: dict[Node, Support] = {}
        for link in links:
            own = link.node.items if isinstance(link.node, Group) else (link.node,)
            self.supports |= {x: unknowns[x] if len(own) > 1 else link.form.support for x in own}
        self.variables, self.kernel = tuple(self.supports), Mul(tuple(link.factor() for link in links))
        ends = Mul(tuple(end for support in self.supports.values() for end in (support.low, support.high)))
        is_smooth = all(isinstance(link.form, (Named, Custom, Transformed, Truncated)) for link in links)
        if (
            len(self.variables) != 2
            or not is_smooth
            or names(ends) & names(Mul(self.variables))
            or any(s.space or s.discrete for s in self.supports.values())
        ):
            raise too_many(self.variables)

    def _scale(self, support: Support) -> Scale:
        return Scale(*(float(self.bench.scope().real(end)) for end in (support.low, support.high)))

    def _plane_of(self, kernel: Node, supports: dict[Node, Support]) -> Plane:
        key = f"{kernel!r} {supports!r} {mp.prec} {sorted(self.bench.fixed)} {id(self.bench.model.values)}"
        if key not in self.bench.remembered:
            function = in_floats(kernel, list(supports), self.bench.scope(), logged=True)
            self.bench.remembered[key] = Plane(function, *map(self._scale, supports.values()))
        return self.bench.remembered[key]

    @property
    def plane(self) -> Plane:
        return self._plane_of(self.kernel, self.supports)

    def expect(self, g: Node) -> Real:
        return mp.mpf(self.plane.expect(in_floats(g, self.variables, self.bench.scope())))

    def law_of(self, g: Node) -> Distribution:
        """g takes the place of an unknown that it is one-to-one in, and the other is integrated out."""
        for x, other in (self.variables, self.variables[::-1]):
            if g == x:
                return _marginal(self._plane_of(self.kernel, {v: self.supports[v] for v in (x, other)}))
        for x, other in (self.variables, self.variables[::-1]):
            change = substitution(self.bench, x, self.supports[x], g) if names(g) & names(x) else None
            if change and not names(Mul((change.support.low, change.support.high))) & names(other):
                return _marginal(
                    self._plane_of(change.density(self.kernel), {change.u: change.support, other: self.supports[other]})
                )
        for x, other in (self.variables, self.variables[::-1]):
            line = polynomial(self.bench.symbols(g), self.bench.symbols(x), 1)
            if line and line[1] != 0 and self.supports[x] == Support():
                # Where the slope can change sign, the Jacobian has a corner, so each side is a plane of its own.
                intercept, slope = map(self.bench.written, line)
                kernel = at(self.kernel, x, (X - intercept) / slope) / call("abs", slope)
                sides = (
                    [Support(high=ZERO), Support(ZERO)]
                    if self.supports[other] == Support() and line[1].has(self.bench.symbols(other))
                    else [self.supports[other]]
                )
                planes = [self._plane_of(kernel, {X: Support(), other: side}) for side in sides]
                return _marginal(
                    *planes,
                    total=self.plane.log_total,
                    hint=in_floats(g, self.variables, self.bench.scope())(
                        *max(self.plane.nodes, key=lambda node: node[2])[:2]
                    ),
                )
        raise SymbayesError(
            f"the distribution of {source(g)} cannot be had from a double integral; ask for its mean or variance"
        )

    def averaged(self, form: Form) -> Distribution:
        """The distribution of a quantity that follows the form given the two unknowns."""
        support, scope = form.support, self.bench.scope()
        if names(Mul((support.low, support.high))) & names(Mul(self.variables)) or not isinstance(form, Named):
            raise too_many(self.variables)
        nodes = [node for node in self.plane.nodes if node[2] > 1e-16]

        def average(formula: Node, *, logged: bool = False) -> Callable[[Real], Real]:
            f = in_floats(formula, (*self.variables, X), scope, logged=logged)

            height = guarded(f)

            def value(x: Real) -> Real:
                z = float(x)
                return mp.mpf(math.fsum(w * (math.exp(height(s, t, z)) if logged else f(s, t, z)) for s, t, w in nodes))

            return cache(value)

        has_tails = form.family.cdf or form.family.survival
        above = X + 1 if support.discrete else X
        tails = (
            Tails(average(form.probability(support.low, X)), average(form.probability(above, support.high)))
            if has_tails
            else None
        )
        centre = form.fact("mean") or form.fact("mode")
        top = max(nodes, key=lambda node: node[2])
        hints = [mp.mpf(in_floats(centre.formula, self.variables, scope)(*top[:2]))] if centre else []
        kind = Lattice if support.discrete else Continuous
        low, high = scope.real(support.low), scope.real(support.high)
        return kind(Curve(average(form.density(X), logged=True)), low, high, total=mp.one, tails=tails, hints=hints)


def _marginal(*planes: Plane, total: float | None = None, hint: float | None = None) -> Distribution:
    first = planes[0]
    log_total, heights = first.log_total if total is None else total, [guarded(plane.log_marginal) for plane in planes]
    density = Curve(lambda x: mp.fsum(mp.exp(f(float(x)) - log_total) for f in heights) if mp.mag(x) < 900 else mp.zero)
    centre = mp.mpf(first.centre if hint is None else hint)
    return Continuous(density, mp.mpf(first.outer.low), mp.mpf(first.outer.high), total=mp.one, hints=[centre])


def refuse_if_improper(bench: Bench, chain: Factorisation) -> None:
    """Two tangled unknowns with an improper prior must have a finite double integral, where the values settle it."""
    if all(not isinstance(unknown.form, (Custom, Rule)) for unknown in bench.model.unknowns):
        return
    for tangle in (tangle for tangle in chain.tangles if tangle.is_plane):
        group = together(tangle.unknowns)
        with mp.workdps(ROUGH_PRECISIONS[0]):
            try:
                _ = Pair(bench, [Variable("", group, Custom(tangle.kernel, group))]).plane.log_total
            except Diverges:
                listed = " and ".join(unknown.key for unknown in tangle.unknowns)
                raise SymbayesError(
                    f"the posterior of {listed} is improper: likelihood times prior does not die "
                    "away; use a proper prior",
                    tangle.unknowns[0].place,
                ) from None
            except (Missing, Unconverged):
                continue
