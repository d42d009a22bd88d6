"""Evaluation for numbers that will be printed: no digit is lost to cancellation, and no peak is missed."""

from __future__ import annotations

from typing import Any

from mpmath import mp

from symbayes.notation.arithmetic import add
from symbayes.notation.curves import Bound
from symbayes.notation.evaluate import RULES, Scope
from symbayes.notation.tree import Add, Big, Call, Integral, Neg, Node, Num, Pow, walk
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.precision import Number, Unconverged, is_exact, real, tolerance

MOST_DOUBLINGS = 3
LONGEST_PLAIN_SUM = 2000
LONGEST_CHEAP_SUM = 12


class CarefulScope(Scope):
    def __call__(self, tree: Node) -> Any:
        if type(tree) is not Add:
            return RULES[type(tree)](self, tree)
        return self.costly(tree, lambda: self._sum(tree)) if len(tree.terms) > LONGEST_CHEAP_SUM else self._sum(tree)

    def _sum(self, tree: Add, doublings: int = 0) -> Any:
        terms = [self(term) for term in tree.terms]
        total = add(terms)
        if not isinstance(total, mp.mpf) or abs(total) * tolerance() >= mp.eps * max(abs(real(x)) for x in terms):
            return total
        if not mp.isfinite(total):
            return total
        if not doublings and (other_tails := _by_other_tails(tree)) is not None and abs(terms[0]) > 0.5:
            return self(other_tails)
        if doublings < MOST_DOUBLINGS:
            with mp.extraprec(mp.prec):
                return self.changed({})._sum(tree, doublings + 1)
        if any(is_exact(term) and term for term in terms) and any(map(_is_function, tree.terms)):
            raise Unconverged("two terms of a formula cancel too closely")
        return total if abs(total) > mp.eps * 2**20 * max(abs(real(x)) for x in terms) else mp.zero

    def integral(self, tree: Integral) -> Number:
        bound, low, high = Bound(tree.body, tree.variable, self), self.real(tree.low), self.real(tree.high)
        return Continuous(bound.curve(low, high), low, high, hints=bound.hints()).total if low < high else 0

    def reduce(self, tree: Big) -> Number:
        low, high = self.real(tree.low), self.real(tree.high)
        if tree.operator != "sum" or high - low < LONGEST_PLAIN_SUM or self.is_sample_index(tree):
            return super().reduce(tree)
        bound = Bound(tree.body, tree.index, self)
        return Lattice(bound.curve(low, high), low, high, hints=bound.hints()).total

    def is_sample_index(self, tree: Big) -> bool:
        return any(tree.index in getattr(part, "indices", ()) for part in walk(tree.body))


def _is_function(term: Node) -> bool:
    inner = term.operand if isinstance(term, Neg) else term
    return isinstance(inner, (Call, Pow))


def _by_other_tails(difference: Add) -> Node | None:
    """F(b) - F(a) as S(a) - S(b)."""
    match difference.terms:
        case first, Neg(second) if (a := _complement(first)) and (b := _complement(second)):
            return Add((b, Neg(a)))
    return None


def _complement(probability: Node) -> Node | None:
    match probability:
        case Num(1):
            return Num(0)
        case Call("Phi" | "student_below" as name, (*rest, z)):
            return Call(name, (*rest, Neg(z)))
        case Call("gamma_below" | "beta_below" | "gamma_above" | "beta_above" as name, arguments):
            return Call(name[:-5] + ("above" if name.endswith("below") else "below"), arguments)
    return None
