"""A formula as a function in machine floats, for double integrals, where mpmath is too slow."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

from symbayes.notation.arithmetic import COMPARISONS
from symbayes.notation.curves import Bound
from symbayes.notation.evaluate import Scope
from symbayes.notation.functions import VALUES
from symbayes.notation.matrices import is_array
from symbayes.notation.program import Known, Shared
from symbayes.notation.tree import Add, Call, Compare, Frac, Group, Mul, Neg, Node, Num, Pow, Sym
from symbayes.numerics.precision import Unconverged

Point = Sequence[float]
Compiled = Callable[[Point], float]
Counts = dict[tuple[str, Node, object], float]
FUNCTIONS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ("exp", "log", "sqrt", "sin", "cos")},
    "abs": abs,
    "indicator": float,
    "Phi": lambda z: math.erfc(-z / math.sqrt(2)) / 2,
}
STIRLING_FROM = 200.0


def in_floats(formula: Node, variables: Sequence[Node], scope: Scope, *, logged: bool = False) -> Callable[..., float]:
    tree = Bound(formula, Group("", tuple(variables)), scope).tree
    function = logarithm_in_floats(tree) if logged else _value(tree)
    return lambda *point: function(point)


def _value(tree: Node) -> Compiled:
    match tree:
        case Known() | Num() if not is_array(tree.value):
            constant = float(tree.value)
            return lambda _: constant
        case Sym(name):
            position = int(name)
            return lambda point: point[position]
        case Group(_, (inner,)):
            return _value(inner)
        case Shared():
            return _shared(tree)
        case Add((first, second)):
            f, g = _value(first), _value(second)
            return lambda point: f(point) + g(point)
        case Add(terms):
            parts = list(map(_value, terms))
            return lambda point: math.fsum([part(point) for part in parts])
        case Mul(factors):
            parts = list(map(_value, factors))
            return lambda point: math.prod([part(point) for part in parts])
        case Neg(inner):
            f = _value(inner)
            return lambda point: -f(point)
        case Frac(top, bottom):
            f, g = _value(top), _value(bottom)
            return lambda point: f(point) / g(point)
        case Pow(base, exponent):
            f, g = _value(base), _value(exponent)
            return lambda point: math.pow(f(point), g(point))
        case Compare(operators, operands):
            parts = list(map(_value, operands))
            return lambda point: all(
                COMPARISONS[op](f(point), g(point)) for op, f, g in zip(operators, parts, parts[1:], strict=False)
            )
        case Call(name, arguments) if name in VALUES or name in FUNCTIONS:
            function, parts = FUNCTIONS.get(name) or VALUES[name], list(map(_value, arguments))
            return lambda point: float(function(*[part(point) for part in parts]))
    raise Unconverged("a double integral cannot be taken of a formula with matrices or integrals in it")


@lru_cache(maxsize=64)
def _shared(tree: Shared) -> Compiled:
    return lru_cache(maxsize=1)(_value(tree.formula))


def logarithm_in_floats(tree: Node) -> Compiled:
    """A sum with one term for each distinct factor, so that Γ(a + y)/Γ(a) keeps its digits however large a is."""
    counts: Counts = defaultdict(float)
    _collect(tree, 1, counts)
    terms = [(float(count), _term(*key)) for key, count in counts.items() if count]
    return lambda point: math.fsum([count * term(point) for count, term in terms])


def _collect(tree: Node, power: float, counts: Counts) -> None:
    match tree:
        case Mul(factors):
            for factor in factors:
                _collect(factor, power, counts)
        case Frac(top, bottom):
            _collect(top, power, counts)
            _collect(bottom, -power, counts)
        case Pow(base, Known() | Num() as exponent):
            _collect(base, power * float(exponent.value), counts)
        case Call("sqrt", (inner,)):
            _collect(inner, power / 2, counts)
        case Call("Beta", (a, b)):
            for argument, sign in ((a, 1), (b, 1), (Add((a, b)), -1)):
                _collect(Call("Gamma", (argument,)), sign * power, counts)
        case Call("Gamma", (argument,)):
            varying, shift = _shifted(argument)
            base = Add(tuple(sorted(varying, key=repr)))
            counts["gamma", base, None] += power
            counts["rising", base, shift] += power if shift else 0
        case Pow(base, exponent):
            counts["power", base, exponent] += power
        case _:
            counts["log", tree, None] += power


def _shifted(tree: Node) -> tuple[list[Node], float]:
    """A sum's varying terms, and the total of the others."""
    if isinstance(tree, Add):
        parts = [_shifted(term) for term in tree.terms]
        return [term for varying, _ in parts for term in varying], sum(shift for _, shift in parts)
    return ([], float(tree.value)) if isinstance(tree, (Known, Num)) else ([tree], 0.0)


def _term(kind: str, tree: Node, extra: object) -> Compiled:
    if kind == "log" and isinstance(tree, Known):
        constant = float(VALUES["log"](tree.value))
        return lambda _: constant
    if kind == "log" and isinstance(tree, Call) and tree.name == "exp":
        return _value(tree.arguments[0])
    if kind == "power":
        assert isinstance(extra, Node)
        base, exponent = logarithm_in_floats(tree), _value(extra)
        return lambda point: exponent(point) * base(point)
    f = _value(tree)
    if kind == "rising":
        assert isinstance(extra, float)
        return lambda point: _log_rising(f(point), extra)
    return (lambda point: math.lgamma(f(point))) if kind == "gamma" else lambda point: math.log(f(point))


def _log_rising(x: float, shift: float) -> float:
    """log Γ(x + shift) - log Γ(x)."""
    if min(x, x + shift) < STIRLING_FROM:
        return math.lgamma(x + shift) - math.lgamma(x)
    corrections = [1 / (12 * z) - 1 / (360 * z * z * z) + (1 / z) ** 5 / 1260 for z in (x + shift, x)]
    return (x - 0.5) * math.log1p(shift / x) + shift * (math.log(x + shift) - 1) + corrections[0] - corrections[1]
