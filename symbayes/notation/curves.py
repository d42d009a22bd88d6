"""A formula as a fast function of one variable, with the places where it has a corner or is unbounded."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, pairwise

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.notation.evaluate import Scope, root_of
from symbayes.notation.program import Deferred, Known, Program, Shared, X
from symbayes.notation.sweeps import Sweep, Unswept, is_long
from symbayes.notation.tree import (
    Add,
    Apply,
    Big,
    Call,
    Compare,
    Frac,
    Group,
    Integral,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    names,
    rebuilt,
    walk,
)
from symbayes.numerics.axis import Axis
from symbayes.numerics.distribution import Curve
from symbayes.numerics.precision import Function, Real, is_exact, real

MOST_HINTS = 40
MOST_TERMS = 10_000


class Bound:
    """A formula with everything but one variable put in, and its sums and products written out."""

    def __init__(self, tree: Node, variable: Node, scope: Scope) -> None:
        self._variable = variable
        # A group of variables is for `floats`, which takes each by its position.
        several = variable.items if isinstance(variable, Group) else ()
        self._slots: dict[Node, Node] = {x: Sym(str(k)) for k, x in enumerate(several)} or {variable: X}
        self._roots = {name: formula for x in self._slots for name, formula in root_of(x).items()}
        self._shared: dict[Node, Node] = {}
        self._names = names(variable)
        self.tree = self._bind(tree, scope)

    @cached_property
    def at(self) -> Function:
        return _function(self.tree)

    def curve(self, low: Real, high: Real) -> Curve:
        axis, hints = Axis(low, high), self.hints()
        kinks = {x for part in set(_corner_arguments(self.tree)) for x in _zeros(part, axis, hints)}
        poles = {x for part in set(_pole_arguments(self.tree)) for x in _zeros(part, axis, hints)}
        return Curve(self.at, sorted(kinks), sorted(poles))

    def zeros(self, low: Real, high: Real, hints: list[Real]) -> list[Real]:
        return _zeros(self.tree, Axis(low, high), [*hints, *self.hints()])

    def hints(self) -> list[Real]:
        """Where the formula's linear parts, such as y - θ, vanish: a narrow peak may lie at any of them."""
        parts = {part for part in _parts(self.tree) if isinstance(part, Add) and _is_linear(part)}
        found = sorted({x for part in parts for x in _linear_zero(part)})
        return found[:: 1 + len(found) // MOST_HINTS]

    def _bind(self, tree: Node, scope: Scope) -> Node:
        if tree in self._slots:
            return self._slots[tree]
        if tree in self._roots:
            return self._bind(self._roots[tree], scope)
        if tree in scope.definitions and tree not in scope.values:
            if not isinstance(tree, Apply) or not self._involves_variable(tree, scope):
                return self._bind(scope.definitions[tree], scope)
            if tree not in self._shared:
                self._shared[tree] = Shared(self._bind(scope.definitions[tree], scope))
            return self._shared[tree]
        if not self._involves_variable(tree, scope):
            value = scope(tree)
            return Known(value if type(value) in (int, bool) or not is_exact(value) else real(value))
        match tree:
            case Add((Num(1), Neg(Call("Phi", (z,))))):  # the difference is lost in the upper tail
                return Call("Phi", (Neg(self._bind(z, scope)),))
        if isinstance(tree, Big) and tree.operator == "list":
            return Call("vector", tuple(self._bind(tree.body, inner) for inner in scope.terms(tree)))
        is_fixed = isinstance(tree, Big) and not self._involves_variable(Add((tree.low, tree.high)), scope)
        if isinstance(tree, Big) and is_fixed and mp.isfinite(scope.real(tree.high)):
            counts: Counter[Node] = Counter()
            for inner, count in _different_terms(tree, scope):
                counts[self._bind(tree.body, inner)] += count
            if tree.operator == "prod":
                return Mul(tuple(part if k == 1 else Pow(part, Num(k)) for part, k in counts.items()))
            if tree.operator == "sum":
                return Add(tuple(part if k == 1 else Mul((Num(k), part)) for part, k in counts.items()))
            return Call(tree.operator, tuple(counts))
        if isinstance(tree, (Big, Integral)):
            own = scope.changed({})  # a sample's terms share one scope, whose index moves on
            return Deferred(lambda x: own.at(self._variable, x)(tree))
        return rebuilt(tree, lambda child: self._bind(child, scope))

    def _involves_variable(self, tree: Node, scope: Scope) -> bool:
        if names(tree) & self._names:
            return True
        defined = (scope.definitions[part] for part in walk(tree) if part in scope.definitions)
        return any(self._involves_variable(formula, scope) for formula in defined if formula != tree)


def _different_terms(tree: Big, scope: Scope) -> Iterator[tuple[Scope, int]]:
    """A scope for each term, and how many terms it stands for."""
    is_sample = any(tree.index in getattr(part, "indices", ()) for part in walk(tree.body))
    if not (is_sample and is_long(scope, tree)):
        return ((inner, 1) for inner in scope.terms(tree))
    try:
        rows = Sweep(scope, tree.index, scope(tree.high)).distinct(tree.body)
    except Unswept:
        rows = [(k, 1) for k in range(1, min(scope(tree.high), MOST_TERMS + 1) + 1)]
    if len(rows) > MOST_TERMS:
        raise SymbayesError(
            "this needs a numerical method that goes through the data at every step, and they are past its limit of "
            f"{MOST_TERMS:,} different observations; round them, or use a model with sufficient statistics"
        )
    return ((scope.changed({tree.index: k}), count) for k, count in rows)


def _function(tree: Node) -> Function:
    return Program(tree).function(Scope({}))


def _parts(tree: Node) -> Iterator[Node]:
    return (part for part in walk(tree) if not isinstance(part, Known))


def _corner_arguments(tree: Node) -> Iterator[Node]:
    for part in _parts(tree):
        match part:
            case Call("abs" | "sign", (argument,)):
                yield argument
            case Call("max" | "min", arguments):
                yield from (Add((a, Neg(b))) for a, b in combinations(arguments, 2))
            case Compare(_, operands):
                yield from (Add((a, Neg(b))) for a, b in pairwise(operands))


def _pole_arguments(tree: Node) -> Iterator[Node]:
    for part in _parts(tree):
        match part:
            case Frac(_, argument) | Call("log" | "sqrt", (argument,)):
                yield from _vanishing_factors(argument)
            case Pow(base, exponent) if not _is_natural(exponent):
                yield from _vanishing_factors(base)


def _is_natural(exponent: Node) -> bool:
    return isinstance(exponent, (Num, Known)) and type(exponent.value) is int and exponent.value >= 0


def _vanishing_factors(tree: Node) -> Iterator[Node]:
    match tree:
        case Mul(factors):
            for factor in factors:
                yield from _vanishing_factors(factor)
        case Pow(inner, _) | Call("abs" | "sqrt", (inner,)) | Frac(inner, _) | Neg(inner):
            yield from _vanishing_factors(inner)
        case Add(terms) if all(map(_is_never_negative, terms)) and any(isinstance(t, Known) for t in terms):
            pass
        case Call("exp" | "Gamma" | "factorial" | "Beta" | "besseli", _) | Known():
            pass
        case _:
            yield tree


def _is_never_negative(tree: Node) -> bool:
    match tree:
        case Known():
            return bool(tree.value > 0)
        case Pow(_, Known() as exponent):
            return bool(exponent.value == 2)
        case Mul(parts):
            return all(map(_is_never_negative, parts))
        case Frac(top, bottom):
            return _is_never_negative(top) and _is_never_negative(bottom)
    return isinstance(tree, Call) and tree.name in ("exp", "abs")


def _is_linear(tree: Node) -> bool:
    match tree:
        case Add(terms):
            return all(map(_is_linear, terms))
        case Neg(inner) | Frac(inner, Known()):
            return _is_linear(inner)
        case Mul(factors):
            varying = [factor for factor in factors if not isinstance(factor, Known)]
            return len(varying) == 1 and _is_linear(varying[0])
    return tree == X or isinstance(tree, Known)


def _linear_zero(tree: Node) -> list[Real]:
    # Exact sums keep the root identical to the datum that it came from.
    with mp.extraprec(4 * mp.prec):
        intercept = Scope({X: mp.zero}).real(tree)
        gradient = Scope({X: mp.one}).real(tree) - intercept
        return [-intercept / gradient] if gradient and mp.isfinite(gradient) else []


def _zeros(tree: Node, axis: Axis, hints: list[Real]) -> list[Real]:
    found = _linear_zero(tree) if _is_linear(tree) else axis.zeros(_function(tree), hints)
    ends = [end for end in (axis.low, axis.high) if mp.isfinite(end)]
    inside = [x for x in found if axis.low < x < axis.high]
    return [x for x in inside if all(abs(x - end) > mp.eps * 64 * abs(end) or _is_linear(tree) for end in ends)]
