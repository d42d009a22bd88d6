"""What all printers share: where brackets go, and how numbers are written."""

from __future__ import annotations

from abc import ABC, abstractmethod
from decimal import Decimal, localcontext
from fractions import Fraction

from symbayes.notation.tree import (
    DOTS,
    Add,
    Apply,
    Big,
    Call,
    Compare,
    Const,
    Derivative,
    Dot,
    Frac,
    Group,
    Index,
    Integral,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Rounded,
    Sym,
    Text,
    replace,
)

RELATION, SUM, PRODUCT, POWER, ATOM = range(5)
MOST_PLAIN_ZEROS = 9


def decimal_of(value: int | Fraction) -> str | None:
    """The exact decimal, if there is one, with an exponent where it would have many zeros."""
    if value.denominator == 1 and abs(value) < 10**MOST_PLAIN_ZEROS:
        return str(value.numerator)
    twos = (value.denominator & -value.denominator).bit_length() - 1
    places = max(twos, value.denominator.bit_length() * 10 // 23 + 1)
    if 10**places % value.denominator:
        return None
    with localcontext(prec=value.numerator.bit_length() + places + 10, Emax=10**9, Emin=-(10**9)):
        exact = (Decimal(value.numerator) / value.denominator).normalize()
        exponent = exact.as_tuple().exponent
        assert isinstance(exponent, int)
        if exponent > MOST_PLAIN_ZEROS or exact.adjusted() < -6:
            return f"{exact:e}".replace("e+", "e")
        return f"{exact:f}"


def spelled_out(tree: Node) -> Node:
    """A number as the decimal, or else the fraction, that prints it."""
    if not isinstance(tree, Num):
        return tree
    if (text := decimal_of(tree.value)) is not None:
        return Rounded(text)
    fraction = Frac(Num(abs(tree.value.numerator)), Num(tree.value.denominator))
    return Neg(fraction) if tree.value < 0 else fraction


def without_sign(tree: Node) -> Node | None:
    """What follows the minus sign, if the term starts with its own."""
    match tree:
        case Num(value) if value < 0:
            return Num(-value)
        case Neg(operand):
            return operand
        case Rounded(text) if text.startswith("-"):
            return Rounded(text[1:])
    return None


def starts_with_digit(tree: Node) -> bool:
    match tree:
        case Pow(base, _):
            return starts_with_digit(base)
        case Mul(factors, _):
            return starts_with_digit(factors[0])
        case Call("factorial", (argument,)):
            return starts_with_digit(argument)
    return isinstance(tree, (Num, Rounded))


def ends_of(vector: Big) -> tuple[Node, ...]:
    """a₁ + y₁, …, a_K + y_K."""
    first, last = (replace(vector.body, {vector.index: end}) for end in (vector.low, vector.high))
    return first, DOTS, last


class Printer(ABC):
    """Calling a printer prints a tree."""

    MINUS = "-"
    RELATIONS: dict[str, str]
    CONSTANTS: dict[str, str]

    def __call__(self, tree: Node) -> str:
        match tree := spelled_out(tree):
            case Rounded(text):
                mantissa, _, exponent = text.partition("e")
                return self.number(mantissa, exponent)
            case Sym():
                return self.name(tree, ())
            case Index(base, indices):
                return self.name(base, indices)
            case Const(name):
                return self.CONSTANTS[name]
            case Text(words):
                return self.words(words)
            case Add(terms):
                return self.sum(terms)
            case Neg(operand):
                return self.MINUS + self.operand(operand, PRODUCT)
            case Mul():
                return self.product(tree)
            case Dot(factors):
                return self.product(Mul(factors))
            case Frac(numerator, denominator):
                return self.fraction(numerator, denominator)
            case Pow(base, exponent):
                return self.power(base, exponent)
            case Call("where", (statement, inside)):
                return self(statement) + "," + self.infix(self.RELATIONS["gap"]) + self(inside)
            case Call("truncated", (statement, inside)):
                return self(statement) + self.words(" truncated to ") + self(inside)
            case Call("vector", items):
                return self.array(items)
            case Call("inv", (matrix,)):
                return self.inverse(matrix)
            case Call(name, arguments):
                return self.call(name, arguments)
            case Big("list"):
                return self.listing(tree)
            case Big():
                return self.big(tree)
            case Integral():
                return self.integral(tree)
            case Derivative():
                return self.derivative(tree)
            case Compare(operators, operands):
                rest = (self.infix(self.RELATIONS[op]) + self(x) for op, x in zip(operators, operands[1:], strict=True))
                return self(operands[0]) + "".join(rest)
            case Logic(operator, parts):
                printed = (self.bracket(self(p)) if isinstance(p, Logic) else self(p) for p in parts)
                return self.words(f" {operator} ").join(printed)
            case Apply(head, (Big("list") as vector,), ()) if head:
                return self(head) + self.listing(vector)
            case Apply(head, (Call("vector", items),), ()) if head:
                return self(head) + self.array(items)
            case Apply(head, arguments, given):
                listed = self.listed(arguments) + (
                    self.infix(self.RELATIONS["|"]) + self.listed(given) if given else ""
                )
                return listed if head is None else self(head) + self.bracket(listed)
            case Group(brackets, items):
                return self.bracket(self.listed(items), brackets) if brackets else self.listed(items)
        raise TypeError(tree)

    def level(self, tree: Node) -> int:
        match tree := spelled_out(tree):
            case Compare() | Logic():
                return RELATION
            case Add() | Neg() | Call("pm", _):
                return SUM
            case Rounded(text):
                return SUM if text.startswith("-") else PRODUCT if "e" in text else ATOM
            case Big("list"):
                return ATOM
            case Mul() | Dot() | Frac() | Big() | Integral() | Derivative():
                return PRODUCT
            case Pow() | Call("inv", _):
                return POWER
        return ATOM

    def operand(self, tree: Node, least: int) -> str:
        return self(tree) if self.level(tree) >= least else self.bracket(self(tree))

    def sum(self, terms: tuple[Node, ...]) -> str:
        text = self.operand(terms[0], SUM + isinstance(terms[0], Add))
        for term in terms[1:]:
            subtracted = without_sign(term)
            text += self.infix(self.MINUS if subtracted else "+") + self.operand(subtracted or term, PRODUCT)
        return text

    def factor(self, tree: Node, *, last: bool) -> str:
        """A sum or product sign would swallow the factors after it."""
        open_ended = isinstance(tree, (Big, Derivative)) or (
            isinstance(tree, Mul) and isinstance(tree.factors[-1], Big)
        )
        return self.bracket(self(tree)) if open_ended and not last else self.operand(tree, PRODUCT)

    def array(self, items: tuple[Node, ...]) -> str:
        return self.bracket(self.listed(items))

    def inverse(self, matrix: Node) -> str:
        return self.power(matrix, Num(-1))

    def listing(self, tree: Big) -> str:
        return self.array(ends_of(tree))

    def infix(self, sign: str) -> str:
        return f" {sign} "

    def listed(self, items: tuple[Node, ...]) -> str:
        return ", ".join(map(self, items))

    def bracket(self, text: str, brackets: str = "()") -> str:
        return brackets[0] + text + brackets[1]

    def words(self, words: str) -> str:
        return words

    def slash(self, numerator: Node, denominator: Node) -> str:
        top = self.bracket(self(numerator)) if isinstance(numerator, Frac) else self.factor(numerator, last=False)
        return f"{top}/{self.operand(denominator, POWER)}"

    def fraction(self, numerator: Node, denominator: Node) -> str:
        return self.slash(numerator, denominator)

    @abstractmethod
    def number(self, mantissa: str, exponent: str) -> str: ...

    @abstractmethod
    def name(self, base: Node, indices: tuple[Node, ...]) -> str: ...

    @abstractmethod
    def product(self, tree: Mul) -> str: ...

    @abstractmethod
    def power(self, base: Node, exponent: Node) -> str: ...

    @abstractmethod
    def call(self, name: str, arguments: tuple[Node, ...]) -> str: ...

    @abstractmethod
    def big(self, tree: Big) -> str: ...

    def integral(self, tree: Integral) -> str:
        return self.call("integral", (tree.body, tree.variable, tree.low, tree.high))

    def derivative(self, tree: Derivative) -> str:
        return self.call("derivative", (tree.body, *[tree.variable] * tree.order))
