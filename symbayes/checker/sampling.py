"""Expectations over the data, with the unknowns held fixed."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from mpmath import mp

from symbayes.checker.integrals import integrate
from symbayes.checker.scope import Computed, moved
from symbayes.families.forms import Named
from symbayes.model.variable import Variable
from symbayes.notation.evaluate import Scope
from symbayes.notation.tree import Index, Mul, Node, Num, Sym
from symbayes.numerics.precision import Real, Unconverged
from symbayes.steps.verdict import agree


def sampling_mean(body: Node, data: Sequence[Variable]) -> Node:
    """E over the data, for a formula that is a sum of one term for each observation."""

    def mean(scope: Scope) -> Real:
        base = scope.real(body)
        cells = [(variable, row.changed({})) for variable in data for row in scope.rows(variable.ranges)]
        total, shifted, jointly = base, [], scope
        for variable, row in cells:
            own = (
                Index(variable.whole, tuple(Num(row(k)) for k in variable.node.indices))
                if isinstance(variable.node, Index)
                else variable.node
            )

            def at(y: Real, own: Node = own) -> Real:
                return moved(scope, own, y).real(body)

            now = row(variable.node)
            total += _one_mean(at, now, variable, row) - base
            shifted.append(at(now * 1.01) - base)
            jointly = moved(jointly, own, now * 1.01)
        if not agree(jointly.real(body) - base + 1, mp.fsum(shifted) + 1, 1e-9):
            raise Unconverged("an expectation over several observations at once")
        return total

    return Computed(Mul((body, *(variable.factor() for variable in data))), mean)


def _one_mean(f: Callable[[Real], Real], now: Real, variable: Variable, row: Scope) -> Real:
    form, support = variable.form, variable.form.support
    if isinstance(form, Named) and (centre := form.fact("mean")) and (spread := form.fact("variance")):
        step = mp.mpf(0.01) * (now or 1)
        a, b, c, d = (f(now + k * step) for k in range(4))
        if abs(a - 3 * b + 3 * c - d) < 1e-13 * max(abs(a), abs(d)):  # a quadratic needs only two moments
            t, bend = (row.real(centre.formula) - now) / step, a - 2 * b + c
            return a + t * (b - a) + bend * (t * (t - 1) + row.real(spread.formula) / step**2) / 2
    x = Sym("_y")
    density = form.density(x)

    def weighted(y: Real) -> Real:
        return f(y) * row.at(x, y).real(density)

    low, high = row.real(support.low), row.real(support.high)
    return (
        mp.fsum(map(weighted, range(int(low), int(min(high, 300)) + 1)))
        if support.discrete
        else integrate(weighted, low, high)
    )
