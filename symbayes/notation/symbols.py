"""From written formulas to SymPy, which does the algebra.

Anything that the algebra treats as one quantity (yᵢ, Σyᵢ, ȳ, an unknown σ²) becomes a plain symbol that
remembers how it is written.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from enum import IntEnum
from fractions import Fraction
from functools import cache
from typing import Any, TypeAlias

import sympy

from symbayes.notation.arithmetic import LARGEST_EXACT_BITS
from symbayes.notation.evaluate import root_of
from symbayes.notation.tree import (
    Add,
    Big,
    Call,
    Const,
    Dot,
    Frac,
    Group,
    Index,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Rounded,
    Sym,
    names,
    walk,
)

Expr: TypeAlias = Any  # SymPy ships no types


class Role(IntEnum):
    """What a name is to the model. Sums are written in this order."""

    PRIOR = 0
    SIZE = 1
    CONSTANT = 2
    DATA = 3
    UNKNOWN = 4


# SymPy's own versions of these would expand Γ(10⁹) or spend milliseconds ordering a maximum.
class Gamma(sympy.Function):  # type: ignore[misc]
    is_positive = True

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * digamma(self.args[0])


class digamma(sympy.Function):  # type: ignore[misc]
    is_real = True

    def fdiff(self, argindex: int = 1) -> Expr:
        return inert("trigamma")(self.args[0])


class besseli(sympy.Function):  # type: ignore[misc]
    is_positive = True

    def fdiff(self, argindex: int = 2) -> Expr:
        order, x = self.args
        return besseli(1, x) if order == 0 else (besseli(order - 1, x) + besseli(order + 1, x)) / 2


class Phi(sympy.Function):  # type: ignore[misc]
    is_real = True

    def fdiff(self, argindex: int = 1) -> Expr:
        return phi(self.args[0])


class phi(sympy.Function):  # type: ignore[misc]
    is_positive = True

    def fdiff(self, argindex: int = 1) -> Expr:
        return -self.args[0] * self


@cache
def inert(name: str) -> Any:
    return sympy.Function(name, real=True)


FUNCTIONS: dict[str, Any] = {
    "exp": sympy.exp,
    "log": sympy.log,
    "sqrt": sympy.sqrt,
    "abs": sympy.Abs,
    "sign": sympy.sign,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "Gamma": Gamma,
    "digamma": digamma,
    "besseli": besseli,
    "Phi": Phi,
    "phi": phi,
}


class Symbols:
    """One model's symbols: what is assumed of each name, and what each symbol stands for."""

    def __init__(
        self, roles: Mapping[str, Role] | None = None, positive: Iterable[str] = (), units: Iterable[Node] = ()
    ) -> None:
        self.roles = dict(roles or {})
        self.positive = set(positive)
        # The names of matrices that are their own transposes.
        self.symmetric: set[str] = set()
        self.nodes: dict[Expr, Node] = {}
        self._symbols: dict[Node, Expr] = {}
        self._roots: dict[Node, Node] = {}
        for unit in units:
            self.declare(unit, positive=None)

    def declare(self, unit: Node, *, positive: bool | None, role: Role | None = None) -> Expr:
        """Treat a formula such as σₙ² as one quantity from now on."""
        if role is not None:
            self.roles.update(dict.fromkeys(names(unit.base if isinstance(unit, Index) else unit), role))
        if positive is None:
            positive = not isinstance(unit, Call) and (isinstance(unit, Pow) or names(unit) <= self.positive)
        if not isinstance(unit, (Sym, Index)):
            self._roots.update(root_of(unit))
        return self._symbol(unit, positive)

    def role(self, tree: Node) -> Role:
        if isinstance(tree, Big):
            return Role.DATA
        return max((self.roles.get(name, Role.CONSTANT) for name in names(tree)), default=Role.CONSTANT)

    def __call__(self, tree: Node) -> Expr:
        if (known := self._symbols.get(tree)) is not None:
            return known
        match tree:
            case Num(value):
                return sympy.Rational(value.numerator, value.denominator)
            case Sym() | Index() if tree in self._roots:
                return self(self._roots[tree])
            case Sym(name) | Index(Sym(name), _) | Call("mean", (Sym(name),)):
                return self._symbol(tree, name in self.positive)
            case Const("pi"):
                return sympy.pi
            case Const("inf"):
                return sympy.oo
            case Add(terms):
                return sympy.Add(*map(self, terms))
            case Neg(operand):
                return -self(operand)
            case Mul(factors):
                return sympy.Mul(*map(self, factors))
            case Frac(numerator, Mul(factors)):  # one by one, so that 2(a + b) is not multiplied out
                return sympy.Mul(self(numerator), *(1 / self(factor) for factor in factors))
            case Frac(numerator, denominator):
                return self(numerator) / self(denominator)
            case Group("()" | "[]", (inner,)):
                return self(inner)
            case Pow(base, exponent):
                lower, upper = self(base), self(exponent)
                if upper.is_Rational and abs(upper) > 200 and _would_be_huge(lower, upper):
                    return self._symbol(tree, True)
                return lower**upper
            case Call("det" | "tr" | "multigamma" | "indicator", _):
                return self._symbol(tree, tree.name != "indicator")
            case Dot((first, *_, last)):
                return self._symbol(tree, first == Call("transpose", (last,)))
            case Call(name, arguments):
                return (FUNCTIONS.get(name) or inert(name))(*map(self, arguments))
            case Big(_, body, _, _, _):
                return self._symbol(tree, bool(self(body).is_nonnegative))
        return self._symbol(tree, False)

    def involves(self, expression: Expr, name: str) -> bool:
        """Whether any symbol of the expression is written with this name, be it an index."""
        return any(name in names(self.nodes[symbol]) for symbol in expression.free_symbols)

    def _symbol(self, tree: Node, positive: bool) -> Expr:
        if tree not in self._symbols:
            leaves = [part for part in walk(tree) if isinstance(part, (Sym, Rounded))]
            label = "_".join(leaf.name if isinstance(leaf, Sym) else leaf.text for leaf in leaves)
            assumptions = {"positive": True} if positive else {"real": True}
            symbol = sympy.Symbol(f"{label}#{len(self.nodes)}", **assumptions)
            self._symbols[tree], self.nodes[symbol] = symbol, tree
        return self._symbols[tree]


def _would_be_huge(base: Expr, exponent: Expr) -> bool:
    coefficient = Fraction(*map(int, base.as_coeff_Mul(rational=True)[0].as_numer_denom()))
    bits = coefficient.numerator.bit_length() + coefficient.denominator.bit_length() - 2
    return bool(bits * abs(exponent) > LARGEST_EXACT_BITS // 100)
