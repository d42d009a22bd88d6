"""The immutable tree that holds how a formula is written. It has no algebra of its own.

The classes keep exactly the form they are given. The operators and `plus`, `times`, `over` and
`power` also leave out what nobody writes: a factor 1, a term 0, a fraction within a fraction.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias


class Node:
    # A node never changes, so these are found at most once.
    __slots__ = ("_hash", "_names", "_children")
    __match_args__: tuple[str, ...] = ()

    def __add__(self, other: Operand) -> Node:
        return plus(self, other)

    def __radd__(self, other: Operand) -> Node:
        return plus(other, self)

    def __sub__(self, other: Operand) -> Node:
        return plus(self, -node(other))

    def __rsub__(self, other: Operand) -> Node:
        return plus(other, -self)

    def __mul__(self, other: Operand) -> Node:
        return times(self, other)

    def __rmul__(self, other: Operand) -> Node:
        return times(other, self)

    def __truediv__(self, other: Operand) -> Node:
        return over(self, other)

    def __rtruediv__(self, other: Operand) -> Node:
        return over(other, self)

    def __pow__(self, other: Operand) -> Node:
        return power(self, other)

    def __rpow__(self, other: Operand) -> Node:
        return power(other, self)

    def __neg__(self) -> Node:
        if isinstance(self, Num):
            return Num(-self.value)
        return self.operand if isinstance(self, Neg) else Neg(self)

    def __lt__(self, other: Operand) -> Compare:
        return Compare(("<",), (self, node(other)))

    def __le__(self, other: Operand) -> Compare:
        return Compare(("<=",), (self, node(other)))

    def __gt__(self, other: Operand) -> Compare:
        return Compare((">",), (self, node(other)))

    def __ge__(self, other: Operand) -> Compare:
        return Compare((">=",), (self, node(other)))


Operand: TypeAlias = "Node | int | Fraction"


@dataclass(frozen=True, slots=True)
class Num(Node):
    value: int | Fraction


@dataclass(frozen=True, slots=True)
class Rounded(Node):
    """A decimal that stands for a longer number, such as "2.891e-18"."""

    text: str


@dataclass(frozen=True, slots=True)
class Sym(Node):
    name: str


@dataclass(frozen=True, slots=True)
class Spelled(Sym):
    """A name that the author has given a LaTeX spelling."""

    latex: str


@dataclass(frozen=True, slots=True)
class Const(Node):
    """pi, inf, dots or Identity."""

    name: str


@dataclass(frozen=True, slots=True)
class Text(Node):
    words: str


@dataclass(frozen=True, slots=True)
class Index(Node):
    base: Node
    indices: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Add(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Neg(Node):
    operand: Node


@dataclass(frozen=True, slots=True)
class Mul(Node):
    """A spaced product shows a dot between its factors, which are groups such as likelihood and prior."""

    factors: tuple[Node, ...]
    spaced: bool = False


@dataclass(frozen=True, slots=True)
class Dot(Node):
    """A product of vectors and matrices, in order. Where a Mul is an array, the array is its last factor."""

    factors: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Frac(Node):
    numerator: Node
    denominator: Node


@dataclass(frozen=True, slots=True)
class Pow(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True, slots=True)
class Call(Node):
    name: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Big(Node):
    """A sum, prod, max or min over an index; or a list, which is the vector of its terms."""

    operator: str
    body: Node
    index: Sym
    low: Node
    high: Node


@dataclass(frozen=True, slots=True)
class Integral(Node):
    body: Node
    variable: Node
    low: Node
    high: Node


@dataclass(frozen=True, slots=True)
class Derivative(Node):
    body: Node
    variable: Node
    order: int = 1


@dataclass(frozen=True, slots=True)
class Compare(Node):
    """A chain such as 0 < y <= 1. Operators are < <= > >= = != ~ approx propto in to."""

    operators: tuple[str, ...]
    operands: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Logic(Node):
    operator: str
    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Apply(Node):
    """p(θ | y), E(θ | y) or N(μ, σ²): a head that only a model gives meaning to. No head is θ | y."""

    head: Node | None
    arguments: tuple[Node, ...]
    given: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Group(Node):
    """Items between two brackets, such as "[]", "()", "{}" or "[)", or between none."""

    brackets: str
    items: tuple[Node, ...]


ZERO, ONE, TWO = Num(0), Num(1), Num(2)
HALF = Frac(ONE, TWO)
PI, INF, DOTS = Const("pi"), Const("inf"), Const("dots")
NEG_INF, IDENTITY = Neg(INF), Const("Identity")
_LEAVES = (Num, Rounded, Sym, Const, Text)


def _remembering(field_hash: Callable[[Any], int]) -> Callable[[Any], int]:
    def remembered(tree: Any) -> int:
        if (found := getattr(tree, "_hash", None)) is None:
            object.__setattr__(tree, "_hash", found := field_hash(tree))
        return found

    return remembered


# Scopes look up whole formulas at every level, which a dataclass would hash from the leaves each time.
for _kind in (Index, Add, Neg, Mul, Dot, Frac, Pow, Call, Big, Integral, Compare, Apply, Group):
    _kind.__hash__ = _remembering(_kind.__hash__)  # type: ignore[method-assign, assignment]


def node(value: Operand) -> Node:
    if isinstance(value, Node):
        return value
    return Num(int(value) if value.denominator == 1 else value)


def call(name: str, *arguments: Operand) -> Call:
    return Call(name, tuple(map(node, arguments)))


def equals(*sides: Operand) -> Compare:
    return Compare(("=",) * (len(sides) - 1), tuple(map(node, sides)))


def relation(left: Operand, operator: str, right: Operand) -> Compare:
    return Compare((operator,), (node(left), node(right)))


def plus(*terms: Operand) -> Node:
    flat = [part for term in map(node, terms) for part in (term.terms if isinstance(term, Add) else (term,))]
    numbers = [term.value for term in flat if isinstance(term, Num)]
    if len(numbers) > 1:
        flat = [*(term for term in flat if not isinstance(term, Num)), node(sum(numbers))]
    flat = [term for term in flat if term != ZERO]
    return Add(tuple(flat)) if len(flat) > 1 else flat[0] if flat else ZERO


def times(*operands: Operand) -> Node:
    coefficient: int | Fraction = 1
    factors: list[Node] = []
    pending = [node(operand) for operand in reversed(operands)]
    while pending:
        factor = pending.pop()
        if isinstance(factor, Mul) and not factor.spaced:
            pending.extend(reversed(factor.factors))
        elif isinstance(factor, Neg):
            coefficient = -coefficient
            pending.append(factor.operand)
        elif isinstance(factor, Num):
            coefficient *= factor.value
        else:
            factors.append(factor)
    if coefficient <= 0 or not factors:
        return -times(-coefficient, *factors) if coefficient and factors else node(coefficient)
    factors = ([] if coefficient == 1 else [node(coefficient)]) + factors
    fractions = [factor for factor in factors if isinstance(factor, Frac)]
    if fractions and len(factors) > 1 and all(map(_is_small, factors)):
        numerators = (factor.numerator if isinstance(factor, Frac) else factor for factor in factors)
        return over(times(*numerators), times(*(fraction.denominator for fraction in fractions)))
    return Mul(tuple(factors)) if len(factors) > 1 else factors[0]


def _is_small(factor: Node) -> bool:
    match factor:
        case Frac(top, bottom):
            return _is_small(top) and _is_small(bottom)
        case Mul(parts):
            return all(map(_is_small, parts))
        case Pow(base, Num()):
            return _is_small(base)
    return isinstance(factor, (*_LEAVES, Index))


def over(numerator: Operand, denominator: Operand) -> Node:
    top, bottom = node(numerator), node(denominator)
    match top, bottom:
        case (_, Num(1)) | (Num(0), _):
            return top
        case Neg(inner), _:
            return -over(inner, bottom)
        case Num(a), Num(b) if b:
            ratio = Fraction(a) / b
            if ratio.denominator == 1 or ratio < 0:
                return node(ratio) if ratio.denominator == 1 else -over(-ratio, 1)
            return (
                Frac(Num(ratio.numerator), Num(ratio.denominator)) if type(a) is type(b) is int else Frac(top, bottom)
            )
        case _, Frac(inner_top, inner_bottom):
            return over(times(inner_bottom, top), inner_top)
        case Frac(inner_top, inner_bottom), _:
            return over(inner_top, times(bottom, inner_bottom))
        case Num(1), Call("sqrt", (Frac(inner_top, inner_bottom),)):
            return call("sqrt", over(inner_bottom, inner_top))
    return ONE if top == bottom else Frac(top, bottom)


def power(base: Operand, exponent: Operand) -> Node:
    lower, upper = node(base), node(exponent)
    match lower, upper:
        case (_, Num(1)) | (Num(1), _):
            return lower
        case _, Num(0):
            return ONE
        case Num(a), Num(2):
            return Pow(lower, upper) if a else lower
        case Frac(Num(1), bottom), _:
            return Frac(ONE, power(bottom, upper))
        case Call("sqrt", (inner,)), Num(2):
            return inner
        case Pow(inner, Num(int(a))), Num(2):
            return power(inner, 2 * a)
    return Pow(lower, upper)


def spaced(*groups: Node) -> Node:
    kept = [group for group in groups if group != ONE]
    return Mul(tuple(kept), spaced=True) if len(kept) > 1 else kept[0] if kept else ONE


def children(tree: Node) -> tuple[Node, ...]:
    if isinstance(tree, _LEAVES):
        return ()
    if (found := getattr(tree, "_children", None)) is None:
        parts: list[Node] = []
        for field in tree.__match_args__:
            value = getattr(tree, field)
            if isinstance(value, Node):
                parts.append(value)
            elif isinstance(value, tuple):
                parts += [item for item in value if isinstance(item, Node)]
        object.__setattr__(tree, "_children", found := tuple(parts))
    return found


def walk(tree: Node) -> Iterator[Node]:
    """The tree and all its parts, each before its own parts, from left to right."""
    pending = [tree]
    while pending:
        part = pending.pop()
        yield part
        if not isinstance(part, _LEAVES):
            pending.extend(children(part)[::-1])


def rebuilt(tree: Node, change: Callable[[Node], Node]) -> Node:
    """The same node with each child changed."""
    if isinstance(tree, _LEAVES):
        return tree

    def changed(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(changed, value))
        return change(value) if isinstance(value, Node) else value

    return type(tree)(*(changed(getattr(tree, field)) for field in tree.__match_args__))


def replace(tree: Node, replacements: Mapping[Node, Node]) -> Node:
    """Put the replacements in, and change nothing else."""
    found = replacements.get(tree)
    return found if found is not None else rebuilt(tree, lambda child: replace(child, replacements))


def tidy(tree: Node) -> Node:
    """Leave out what nobody writes, at every level."""
    match tree := rebuilt(tree, tidy):
        case Add(terms):
            return plus(*terms)
        case Neg(operand):
            return -operand
        case Mul(factors, is_spaced):
            return spaced(*factors) if is_spaced else times(*factors)
        case Frac(numerator, denominator):
            return over(numerator, denominator)
        case Pow(base, exponent):
            return power(base, exponent)
    return tree


def names(tree: Node) -> set[str]:
    """Every name in the tree, apart from those that its sums and integrals bind and the heads of p(...) or E(...)."""
    return {tree.name} if type(tree) is Sym else set(_free_names(tree))


def _free_names(tree: Node) -> frozenset[str]:
    if (found := getattr(tree, "_names", None)) is not None:
        return found
    match tree:
        case Sym(name):
            found = frozenset((name,))
        case Big(_, body, index, low, high) | Integral(body, index, low, high):
            found = (_free_names(body) - _free_names(index)) | _free_names(low) | _free_names(high)
        case _:
            parts = tree.arguments + tree.given if isinstance(tree, Apply) else children(tree)
            found = frozenset().union(*map(_free_names, parts))
    object.__setattr__(tree, "_names", found)
    return found


def size(tree: Node) -> int:
    return sum(1 for _ in walk(tree))
