"""What each rule of the grammar builds: a formula exactly as it was typed."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from lark import Token, Transformer, v_args

from symbayes.errors import SymbayesError
from symbayes.notation.spelling import GREEK_NAMES
from symbayes.notation.tree import (
    Add,
    Apply,
    Call,
    Compare,
    Frac,
    Group,
    Index,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    Text,
    node,
)

MOST_DIGITS = 2000
LARGEST_EXPONENT = 100_000
RELATIONS = {"==": "=", "≤": "<=", "≥": ">=", "⩽": "<=", "⩾": ">=", "≠": "!="}
ACCENT_SUFFIXES = {"\u0303": "_new", "\u0302": "_hat"}


class Draw(NamedTuple):
    target: Node
    distribution: Node


class IndexRange(NamedTuple):
    start: Node
    end: Node


def plain_name(typed: str) -> str:
    """θ is theta, μ₀ is mu_0 and ỹ is y_new."""
    text = unicodedata.normalize("NFKC", re.sub("(?<!_)([₀-ₜᵢ-ᵥⱼ]+)", r"_\1", typed))
    marked = unicodedata.normalize("NFD", text)
    if len(marked) == 2 and marked[1] in ACCENT_SUFFIXES:
        text = marked[0] + ACCENT_SUFFIXES[marked[1]]
    return "".join(GREEK_NAMES.get(letter, letter) for letter in text)


def exact_number(text: str) -> Node:
    text = text.replace("−", "-")
    if (
        len(text) > MOST_DIGITS
        or len(text.lower().partition("e")[2]) > 8
        or abs(Decimal(text).adjusted()) > LARGEST_EXPONENT
    ):
        raise SymbayesError(
            f"this number is past the limit of {MOST_DIGITS} digits and exponents of ±{LARGEST_EXPONENT}"
        )
    return node(Fraction(Decimal(text)))


@v_args(inline=True)
class Trees(Transformer[Token, object]):
    def start(self, *clauses: object) -> tuple[object, ...]:
        return clauses

    def draw(self, *parts: Node) -> Draw:
        return Draw(parts[0], parts[-1])

    def index_range(self, start: Node, end: Node) -> IndexRange:
        return IndexRange(start, end)

    def test(self, *parts: Node) -> Node:
        return Logic("or", parts)

    def conjunction(self, *parts: Node) -> Node:
        return Logic("and", parts)

    def comparison(self, *parts: Node) -> Node:
        return Compare(tuple(RELATIONS.get(str(op), str(op)) for op in parts[1::2]), parts[::2])

    def sum(self, first: Node, *rest: Node) -> Node:
        signed = zip(rest[::2], rest[1::2], strict=True)
        return Add((first, *(term if str(sign) == "+" else Neg(term) for sign, term in signed)))

    def product(self, first: Node, *rest: Node) -> Node:
        """a*b/c*d is the fraction ab/c, times d. A leading minus belongs to the whole."""
        if isinstance(first, Num) and first.value < 0:
            first = Neg(Num(-first.value))
        if isinstance(first, Neg):
            return Neg(self.product(first.operand, *rest))
        factors = [first]
        for sign, factor in zip(rest[::2], rest[1::2], strict=True):
            if str(sign) not in "/÷":
                factors.append(factor)
            elif len(factors) == 1 and isinstance(factors[0], Frac):
                factors = [Frac(factors[0].numerator, Mul((factors[0].denominator, factor)))]
            else:
                factors = [Frac(Mul(tuple(factors)) if len(factors) > 1 else factors[0], factor)]
        return Mul(tuple(factors)) if len(factors) > 1 else factors[0]

    def negative(self, _: Token, operand: Node) -> Node:
        return Num(-operand.value) if isinstance(operand, Num) else Neg(operand)

    def positive(self, _: Token, operand: Node) -> Node:
        return operand

    def power(self, base: Node, exponent: Node) -> Node:
        return Pow(base, exponent)

    def index(self, base: Node, indices: tuple[Node, ...]) -> Node:
        return Index(base.base, base.indices + indices) if isinstance(base, Index) else Index(base, indices)

    def raised(self, base: Node, digits: Token) -> Node:
        return Pow(base, exact_number(unicodedata.normalize("NFKC", digits)))

    def transpose(self, operand: Node) -> Node:
        return Call("transpose", (operand,))

    def factorial(self, operand: Node) -> Node:
        return Call("factorial", (operand,))

    def number(self, digits: Token) -> Node:
        return exact_number(digits)

    def percentage(self, digits: Token) -> Node:
        return node(Fraction(Decimal(digits)) / 100) if exact_number(digits) else Num(0)

    def name(self, typed: Token) -> Node:
        letters = unicodedata.normalize("NFD", typed)
        if len(letters) == 2 and letters[1] == "\u0304":
            return Call("mean", (Sym(plain_name(letters[0])),))
        return Sym(plain_name(typed))

    def string(self, quoted: Token) -> Node:
        return Text(quoted[1:-1])

    def call(self, name: Token, arguments: tuple[Node, ...] | None, given: tuple[Node, ...] | None) -> Node:
        if given:
            return Apply(Sym(plain_name(name)), arguments or (), given)
        return Call(plain_name(name), arguments or ())

    def brackets(self, items: tuple[Node, ...]) -> Node:
        return items[0] if len(items) == 1 else Group("()", items)

    def listed(self, items: tuple[Node, ...] | None) -> Node:
        return Group("[]", items or ())

    def table(self, *entries: Node) -> Node:
        return Group("{}", entries)

    def entry(self, *parts: Node) -> Node:
        return Group("", parts) if len(parts) == 2 else parts[0]

    def arguments(self, *items: Node) -> tuple[Node, ...]:
        return items
