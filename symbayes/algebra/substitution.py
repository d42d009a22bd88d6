"""A one-to-one change of variable u = g(x): its inverse, its Jacobian and its range."""

from __future__ import annotations

from dataclasses import dataclass

import sympy

from symbayes.algebra.bench import Bench
from symbayes.families.family import Support
from symbayes.families.forms import Form, Mixture, Points, Transformed, at
from symbayes.notation.arrange import shortest
from symbayes.notation.symbols import Expr, Role
from symbayes.notation.terms import isolate, reduced
from symbayes.notation.tree import Node, Sym, names, spaced


@dataclass(frozen=True)
class Substitution:
    x: Node
    u: Node
    forward: Node
    back: Node
    # |dx/du| in terms of u, and |du/dx| in terms of x.
    jacobian: Node
    stretch: Node
    rising: bool
    support: Support

    def density(self, of_x: Node) -> Node:
        return spaced(at(of_x, self.x, self.back), self.jacobian)

    def undone(self, of_u: Form, support: Support) -> Transformed:
        return Transformed(of_u, self.x, self.forward, self.stretch, self.u, self.back, self.rising, support)


def substitution(
    bench: Bench, variable: Node, support: Support, forward: Node, u: Node | None = None
) -> Substitution | None:
    """None unless g can be inverted and is known to be monotone on the support."""
    symbols = bench.symbols
    x, g = symbols(variable), symbols(forward)
    low, high = symbols(support.low), symbols(support.high)
    slope = reduced(g.diff(x))
    direction = _sign_on(slope, x, low, high) or _sign_on(_within_ranges(bench, slope, x), x, low, high)
    if direction is None or any(names(symbols.nodes[s]) & names(variable) for s in g.free_symbols - {x}):
        return None
    first, last = _limit(g, x, low, -direction), _limit(g, x, high, direction)
    start, end = (first, last) if direction > 0 else (last, first)
    closed = (support.low_closed, support.high_closed)[::direction]
    # A name that is never printed needs only to differ by sign, which SymPy fixes in the symbol.
    u = u or Sym("_u+" if start.is_nonnegative else "_u")
    back = isolate(g, x, symbols.declare(u, positive=bool(start.is_nonnegative), role=Role.UNKNOWN))
    if back is None or back.has(sympy.I):
        return None
    jacobian, stretch = direction * back.diff(symbols(u)), direction * g.diff(x)
    if support.discrete and jacobian != 1:
        return None

    def written(expression: Expr) -> Node:
        return shortest(expression, symbols, reduced, _simplest)

    image = Support(
        written(start), written(end), support.discrete, closed[0] and start.is_finite, closed[1] and end.is_finite
    )
    return Substitution(variable, u, forward, written(back), written(jacobian), written(stretch), direction > 0, image)


def _simplest(expression: Expr) -> Expr:
    return sympy.factor(expression) if expression.is_rational_function() else expression


def _within_ranges(bench: Bench, expression: Expr, x: Expr) -> Expr:
    """Each other unknown with a finite range as a function of a positive parameter, so that 1 - p has a sign."""
    for other in (bench.model.parent or bench.model).unknowns:
        symbol, support = bench.symbols(other.node), other.form.support
        low, high, t = bench.symbols(support.low), bench.symbols(support.high), sympy.Dummy(positive=True)
        if symbol != x and low.is_Rational and high.is_Rational and not isinstance(other.form, (Points, Mixture)):
            expression = expression if support.discrete else expression.xreplace({symbol: (low + high * t) / (1 + t)})
    return expression


def _sign_on(derivative: Expr, x: Expr, low: Expr, high: Expr) -> int | None:
    """The sign throughout (low, high), found by writing x with one positive parameter."""
    t = sympy.Dummy(positive=True)
    if low.is_finite and high.is_finite:
        point = (low + high * t) / (1 + t) if (high - low).is_number else x
    else:
        point = low + t if low.is_finite else high - t if high.is_finite else x
    for form in (derivative, derivative.xreplace({x: point})):
        for candidate in (form, sympy.factor(form) if form.has(t) else form):
            if candidate.is_positive or candidate.is_negative:
                return 1 if candidate.is_positive else -1
    return 1 if derivative == 1 / (high - low) else None


def _limit(g: Expr, x: Expr, end: Expr, growth: int) -> Expr:
    value = g.xreplace({x: end})
    if value.has(sympy.nan):
        value = sympy.limit(g, x, end)
    return growth * sympy.oo if value.has(sympy.zoo, sympy.oo, -sympy.oo) else value
