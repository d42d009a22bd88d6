"""A formula in identifiers as SymPy code. A sum over a sample is vectorised where it can be, and a loop otherwise."""

from __future__ import annotations

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce

import sympy

from symbayes.notation.evaluate import Scope
from symbayes.notation.printer import without_sign
from symbayes.notation.tree import (
    IDENTITY,
    INF,
    ONE,
    PI,
    ZERO,
    Add,
    Big,
    Call,
    Compare,
    Dot,
    Frac,
    Group,
    Index,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Rounded,
    Sym,
    names,
    power,
)
from symbayes.programs import values
from symbayes.programs.printers import IDIOMS, Language, Unexportable, idiom
from symbayes.programs.values import NeedsLoop, Value, applied, combined, number, scalar

ELEMENTARY = {
    **{name: getattr(sympy, name) for name in ("exp", "log", "sqrt", "sin", "cos", "tan", "atan2", "sign", "floor")},
    "abs": sympy.Abs,
    "arctan": sympy.atan,
}
SPECIAL = ("indicator", "Gamma", "log_gamma", "log_beta", "log_choose", "log_Phi", "log_power", "log_add")


def _either_way(name: str, left: Value, right: Value) -> Value:
    """An operation that is written in one way for numbers and in another for vectors of them."""
    return applied(f"{name} each" if left.varies or right.varies else name, left, right)


@dataclass(frozen=True)
class Vectoriser:
    """`along` is the sum whose terms are being computed all at once; `looped` indices have one value at a time."""

    language: Language
    known: Mapping[str, Value]
    ragged: Set[str]
    along: Big | None = None
    looped: frozenset[Node] = frozenset()

    def __call__(self, tree: Node) -> Value:
        match tree:
            case Num(value):
                return Value(number(value))
            case Rounded(text):
                return Value(number(Fraction(text)))
            case Sym(name) if tree in self.looped:
                return Value(idiom("position", sympy.Symbol(name)))
            case Sym() if self.along and tree == self.along.index:
                return Value(idiom("count to", self(self.along.high).code), varies=True)
            case Sym(name) if name in self.known and name not in self.ragged:
                return self.known[name]
            case Index():
                return self._entry(tree)
            case Add(terms):
                parts = [self(term) for term in terms if term != ZERO] or [self(ZERO)]
                shape = max((part.shape for part in parts), key=len)
                return values.total([self.shaped(part, shape) for part in parts])
            case Neg(operand):
                inner = self(operand)
                return inner._replace(code=idiom("negate", inner.code))
            case Mul(factors) | Dot(factors):
                return self._product([factor for factor in factors if factor != IDENTITY])
            case Frac(top, bottom):
                divisor = self(bottom)
                return combined("divide", self(top), scalar(divisor.code, divisor))
            case Pow(base, exponent):
                return self._power(base, exponent)
            case Compare(signs, sides) if set(signs) <= set(IDIOMS):
                pairs = (applied(s, self(a), self(b)) for s, a, b in zip(signs, sides, sides[1:], strict=False))
                return reduce(lambda left, right: _either_way("and", left, right), pairs)
            case Logic(operator, conditions):
                return reduce(lambda left, right: _either_way(operator, left, right), map(self, conditions))
            case Group("()", (inner_tree,)):
                return self(inner_tree)
            case Call(name, arguments):
                return self._call(name, [self(argument) for argument in arguments])
            case Big():
                return self._over_index(tree)
        if tree not in (PI, INF, IDENTITY):
            raise Unexportable("a part of its formula has no counterpart in code")
        return Value(sympy.pi if tree == PI else sympy.oo if tree == INF else number(1))

    def shaped(self, value: Value, shape: tuple[Node, ...]) -> Value:
        """A number where a square matrix belongs is that multiple of the identity, and 0 may be a vector."""
        if len(value.shape) == len(shape):
            return value
        if not value.shape and len(shape) == 2 and shape[0] == shape[1]:
            identity = Value(idiom("identity", self(shape[0]).code), shape)
            return identity if value.code == 1 else combined("multiply", value, identity)
        if value.code == 0 and len(shape) == 1:
            return Value(idiom("repeat", value.code, self(shape[0]).code), shape)
        raise Unexportable("its vectors and matrices do not fit together")

    def _product(self, factors: list[Node]) -> Value:
        """(1/n)Σyᵢ is coded as a division."""
        match factors:
            case [Frac(Num(1), bottom), *rest] if rest:
                return self(Frac(Mul(tuple(rest)), bottom))
        return values.product([self(factor) for factor in factors or [ONE]])

    def _power(self, base: Node, exponent: Node) -> Value:
        lower = self(base)
        if lower.shape and exponent == Num(-1):
            return self._call("inv", [lower])
        if isinstance(size := without_sign(exponent), Num):
            return self(Frac(ONE, power(base, size)))
        upper = self(exponent)
        if isinstance(base, Num) and isinstance(exponent, Num):
            values.refuse_if_out_of_range(Scope({})(Pow(base, exponent)))
        return scalar(sympy.Pow(lower.code, upper.code, evaluate=False), lower, upper)

    def _call(self, name: str, arguments: list[Value]) -> Value:
        first, codes = arguments[0], [argument.code for argument in arguments]
        rank, varies = len(first.shape), any(argument.varies for argument in arguments)
        match name:
            case "transpose":
                return values.transposed(first)
            case "inv" if not rank:
                return combined("divide", self(ONE), first)
            case "inv" | "normalised" if rank == 1 + (name == "inv"):
                return first._replace(code=idiom(name, first.code))
            case "det" | "tr" | "abs" | "regular" if rank == 2:
                return Value(idiom("det" if name == "abs" else name, first.code))
            case "mean" if rank in (1, 2):
                return Value(idiom("mean of" if rank == 1 else "mean of rows", first.code), first.shape[1:])
            case "vector" if rank < 2:
                if varies:
                    raise NeedsLoop
                return Value(idiom("matrix" if rank else "vector", *codes), (Num(len(codes)), *first.shape))
            case "max" | "min":
                each = (Value(idiom(f"{name} of", a.code)) if a.shape else a for a in arguments)
                return reduce(lambda left, right: _either_way(name, left, right), each)
            case "log_if":
                return applied(name + " each" * first.varies, *arguments)
            case "Phi":
                return self._call("exp", [applied("log_Phi", first)])
            case "factorial":
                return applied("Gamma", combined("add", first, self(ONE)))
            case _ if name in SPECIAL:
                return applied(name, *arguments)
            case _ if name in ELEMENTARY:
                return scalar(ELEMENTARY[name](*codes, evaluate=False), *arguments)
        raise Unexportable(f"it needs the function {name.removeprefix('log_')}, which has no exact counterpart here")

    def _entry(self, tree: Index) -> Value:
        base, indices = tree.base, tree.indices
        while isinstance(base, Index):
            indices = base.indices + indices
            base = base.base
        if isinstance(base, Sym) and base.name in self.ragged and len(indices) == 2:
            whole, (inner, outer) = self.known[base.name], indices
            array = Value(idiom("group", whole.code, self._position(outer)), (Index(whole.shape[0], (outer,)),))
            indices = (inner,)
        else:
            array = self(base)
        if not len(indices) <= len(array.shape) <= 2:
            raise Unexportable("it indexes an array of more than two dimensions")
        if self.along and self.along.index in indices:
            place = indices.index(self.along.index)
            others = [self._position(index) for k, index in enumerate(indices) if k != place]
            if len(indices) < len(array.shape) or array.shape[place] != self.along.high:
                raise NeedsLoop
            return Value(idiom(("column", "row")[place], array.code, *others) if others else array.code, varies=True)
        kind = "cell" if len(indices) == 2 else "row" if len(array.shape) == 2 else "entry"
        return Value(idiom(kind, array.code, *map(self._position, indices)), array.shape[len(indices) :])

    def _position(self, index: Node) -> sympy.Expr:
        if isinstance(index, Sym) and index in self.looped:
            return sympy.Symbol(index.name)
        if isinstance(index, Num) and index.value >= 1:
            return number(index.value - (self.language == "python"))
        if self.along and self.along.index.name in names(index):
            raise NeedsLoop
        raise Unexportable("one of its indices is itself a formula")

    def _over_index(self, tree: Big) -> Value:
        if self.along and self.along.index.name in names(tree):
            raise NeedsLoop
        outside = replace(self, along=None, looped=self.looped - {tree.index})
        count = self(tree.high).code
        if tree.operator == "sum" and (found := outside._sum_of_rows(tree)):
            return found
        is_count = tree.operator == "sum" and isinstance(tree.body, Call) and tree.body.name == "indicator"
        body = tree.body.arguments[0] if is_count and isinstance(tree.body, Call) else tree.body
        try:
            each = replace(outside, along=tree)(body)
            if each.shape:
                raise NeedsLoop
            terms = each.code if each.varies else idiom("repeat", each.code, count)
        except NeedsLoop:
            each = replace(outside, looped=self.looped | {tree.index})(body)
            loop = each.code, sympy.Symbol(tree.index.name), count
            if each.shape and tree.operator == "sum":
                return each._replace(code=idiom("loop adding", *loop))
            if len(each.shape) > (tree.operator == "list"):
                raise Unexportable("it needs an array of more than two dimensions") from None
            terms = idiom("loop of rows" if each.shape else "loop", *loop)
            terms = idiom("array", terms) if tree.operator == "list" and not each.shape else terms
        if tree.operator == "list":
            if any(tree.index.name in names(size) for size in each.shape):
                raise Unexportable("its parameters would come in groups of different lengths")
            return Value(terms, (tree.high, *each.shape))
        return Value(idiom(f"{tree.operator} of", terms))

    def _sum_of_rows(self, tree: Big) -> Value | None:
        """Σyᵢ, Σwᵢyᵢ and Σ(yᵢ - c)(yᵢ - c)′ for a sample of vectors, from the matrix that has them as its rows."""
        match tree.body:
            case Dot((left, Call("transpose", (right,)))) if left == right and (rows := self._rows(left, tree)):
                return Value(idiom("scatter", rows.code), rows.shape[1:] * 2)
            case Mul((*numbers, last)) if numbers and (rows := self._rows(last, tree)):
                with suppress(NeedsLoop):
                    if (weights := replace(self, along=tree)(Mul(tuple(numbers)))).varies:
                        return values.product([values.transposed(rows), Value(weights.code, (tree.high,))])
        rows = self._rows(tree.body, tree)
        return rows and Value(idiom("sum of rows", rows.code), rows.shape[1:])

    def _rows(self, term: Node, over: Big) -> Value | None:
        match term:
            case Index(Sym(name), (index,)) if index == over.index and name not in self.ragged:
                sample = self.known[name]
                return sample if len(sample.shape) == 2 and sample.shape[0] == over.high else None
            case Add((first, Neg(centre))) if over.index.name not in names(centre) and (
                rows := self._rows(first, over)
            ):
                return rows._replace(code=idiom("rows less", rows.code, self.shaped(self(centre), rows.shape[1:]).code))
        return None
