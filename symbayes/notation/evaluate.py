"""The value of a written formula: exact where it can be, and nan where it has none."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.notation import arithmetic
from symbayes.notation.arithmetic import add, compare, divide, multiply, negate, raise_to
from symbayes.notation.functions import VALUES
from symbayes.notation.matrices import Groups
from symbayes.notation.tree import (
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
)
from symbayes.numerics.precision import Number, Real, Unconverged, real
from symbayes.numerics.roots import slope

REDUCTIONS: dict[str, Callable[[list[Number]], Number]] = {
    "sum": add,
    "prod": multiply,
    "list": tuple,
    "max": lambda values: max(values, key=real, default=mp.ninf),
    "min": lambda values: min(values, key=real, default=mp.inf),
}


class Missing(SymbayesError):
    """A formula needs a value that it has not been given."""

    def __init__(self, part: Node) -> None:
        super().__init__("a value is missing")
        self.part = part


class Scope:
    """Values for names, and definitions for names and for heads such as p(θ | y).

    Calling a scope evaluates a formula. A value may stand for a whole unit, such as σ² or Σyᵢ.
    """

    def __init__(self, values: Mapping[Node, Any], definitions: Mapping[Node, Node] | None = None) -> None:
        self.values = dict(values)
        self.definitions = definitions or {}
        self._derived: dict[Node, Any] = {}

    def __call__(self, tree: Node) -> Any:
        return RULES[type(tree)](self, tree)

    def changed(self, values: Mapping[Node, Any]) -> Self:
        """A scope like this one, with these values put in."""
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, values={**self.values, **values}, _derived={})
        return other

    def defining(self, definitions: Mapping[Node, Node]) -> Self:
        other = self.changed({})
        other.definitions = {**self.definitions, **definitions}
        return other

    def at(self, variable: Node, value: Number) -> Self:
        """This scope with a variable set, be it θ or a unit such as σ², whose σ then follows from it."""
        if isinstance(member := self.definitions.get(variable), Index):  # θⱼ stands for one entry of θ
            positions = [int(self(index)) - 1 for index in member.indices]
            return self.changed({member.base: _with_entry(self(member.base), positions, value)})
        other = self.changed({variable: value})
        if not isinstance(variable, (Sym, Index)):
            for name, formula in root_of(variable, Sym("")).items():
                other.values[name] = Scope({Sym(""): value})(formula)
        return other

    def real(self, tree: Node) -> Real:
        return real(self(tree))

    def lookup(self, tree: Node) -> Any:
        """The value given to, or defined for, exactly this formula; otherwise None."""
        value = self.values.get(tree)
        if value is None and tree in self.definitions:
            if tree not in self._derived:
                self._derived[tree] = self(self.definitions[tree])
            return self._derived[tree]
        return value

    def terms(self, tree: Big) -> Iterator[Self]:
        """One scope, reused, with the index at each of its values in turn."""
        inner = self.changed({})
        for k in range(int(self(tree.low)), int(self(tree.high)) + 1):
            inner.values[tree.index] = k
            inner._derived.clear()
            yield inner

    def rows(self, ranges: Sequence[tuple[Sym, Node]]) -> Iterator[Self]:
        """The same over several ranges, of which the last is the outermost."""
        if not ranges:
            yield self
            return
        index, count = ranges[-1]
        for outer in self.terms(Big("list", index, index, Num(1), count)):
            yield from outer.rows(ranges[:-1])

    def reduce(self, tree: Big) -> Number:
        return REDUCTIONS[tree.operator]([inner(tree.body) for inner in self.terms(tree)])

    def product(self, tree: Dot) -> Any:
        return multiply([self(factor) for factor in tree.factors])

    def costly(self, tree: Node, compute: Callable[[], Number]) -> Number:
        """The value of a part that is worth remembering, for a scope that can."""
        return compute()

    def integral(self, tree: Integral) -> Number:
        raise Missing(tree)

    def mean(self, tree: Call) -> Number:
        values = self(tree.arguments[0])
        return divide(add(list(values)), len(values))


def _with_entry(array: Any, positions: list[int], value: Any) -> Any:
    if not positions:
        return value
    first, *rest = positions[::-1] if isinstance(array, Groups) else positions
    return type(array)([*array[:first], _with_entry(array[first], rest, value), *array[first + 1 :]])


def root_of(unit: Node, value: Node | None = None) -> dict[Node, Node]:
    """The name inside σ², 1/σ² or log σ, as a formula in that unit or its value. Empty for any other shape."""
    inner, formula = unit, value or unit
    while True:
        match inner:
            case Sym() | Index():
                return {inner: formula}
            case Pow(base, Num(exponent)) if exponent:
                inner, formula = base, Call("sqrt", (formula,)) if exponent == 2 else Pow(formula, 1 / Num(exponent))
            case Frac(Num(1), bottom):
                inner, formula = bottom, Frac(Num(1), formula)
            case Call("log", (argument,)):
                inner, formula = argument, _antilog(formula) if value and value != unit else Call("exp", (formula,))
            case Call("sqrt", (argument,)):
                inner, formula = argument, Pow(formula, Num(2))
            case _:
                return {}


def _antilog(formula: Node) -> Node:
    match formula:
        case Call("log", (argument,)):
            return argument
        case Frac(Call("log", arguments), Num(2)):
            return Call("sqrt", arguments)
    return Call("exp", (formula,))


def _symbol(scope: Scope, tree: Node) -> Any:
    value = scope.lookup(tree)
    if value is None:
        square = scope.lookup(Pow(tree, Num(2)))
        if square is None:
            raise Missing(tree)
        return arithmetic.real_or_nan(VALUES["sqrt"](square))
    return value


def _index(scope: Scope, tree: Index) -> Any:
    if (value := scope.lookup(tree)) is not None:
        return value
    value = scope(tree.base)
    for index in tree.indices[::-1] if type(value) is Groups else tree.indices:
        position = int(scope(index))
        if not hasattr(value, "__len__") or not 1 <= position <= len(value):
            raise Missing(tree)
        value = value[position - 1]
    return value


def _power(scope: Scope, tree: Pow) -> Number:
    if type(tree.base) is Sym and type(tree.exponent) is Num and tree.exponent.value % 2 == 0:
        square = scope.lookup(Pow(tree.base, Num(2)))
        if square is not None:
            return raise_to(square, tree.exponent.value // 2)
    return raise_to(scope(tree.base), scope(tree.exponent))


def _call(scope: Scope, tree: Call) -> Number:
    if tree.name == "indicator":
        return int(scope(tree.arguments[0]))
    if tree.name in ("mean", "log") and (value := scope.lookup(tree)) is not None:
        return value
    if tree.name == "mean":
        return scope.mean(tree)
    if tree.name not in VALUES:
        raise Missing(tree)
    if tree.name in ("inv", "det"):
        return scope.costly(tree, lambda: _function_value(scope, tree))
    return _function_value(scope, tree)


def _function_value(scope: Scope, tree: Call) -> Number:
    try:
        return arithmetic.real_or_nan(VALUES[tree.name](*map(scope, tree.arguments)))
    except (ValueError, ZeroDivisionError):
        return mp.nan
    except mp.NoConvergence:
        raise Unconverged(f"{tree.name} cannot be computed at arguments this large") from None


def _derivative(scope: Scope, tree: Derivative) -> Real:
    body = tree.body if tree.order == 1 else Derivative(tree.body, tree.variable, tree.order - 1)
    x = scope.real(tree.variable)
    return slope(lambda t: scope.at(tree.variable, t).real(body), x, abs(x) or mp.one)


def _comparison(scope: Scope, tree: Compare) -> bool:
    values = [scope(operand) for operand in tree.operands]
    return all(compare(op, a, b) for op, a, b in zip(tree.operators, values, values[1:], strict=False))


def _constant(scope: Scope, tree: Const) -> Any:
    if tree.name == "Identity":
        return 1
    if tree.name not in ("pi", "inf"):
        raise Missing(tree)
    return +mp.pi if tree.name == "pi" else mp.inf


def _group(scope: Scope, tree: Group) -> Any:
    values = [scope(item) for item in tree.items]
    return values[0] if len(values) == 1 and tree.brackets in ("()", "[]") else values


def _application(scope: Scope, tree: Apply) -> Number:
    value = scope.lookup(tree)
    if value is None:
        raise Missing(tree)
    return value


RULES: dict[type, Callable[[Scope, Any], Any]] = {
    Num: lambda scope, tree: tree.value,
    Rounded: lambda scope, tree: mp.mpf(tree.text),
    Sym: _symbol,
    Const: _constant,
    Index: _index,
    Add: lambda scope, tree: add([scope(term) for term in tree.terms]),
    Neg: lambda scope, tree: negate(scope(tree.operand)),
    Mul: lambda scope, tree: multiply([scope(factor) for factor in tree.factors]),
    Dot: lambda scope, tree: scope.product(tree),
    Frac: lambda scope, tree: divide(scope(tree.numerator), scope(tree.denominator)),
    Pow: _power,
    Call: _call,
    Big: lambda scope, tree: scope.reduce(tree),
    Integral: lambda scope, tree: scope.integral(tree),
    Derivative: _derivative,
    Compare: _comparison,
    Logic: lambda scope, tree: (all if tree.operator == "and" else any)(map(scope, tree.parts)),
    Group: _group,
    Apply: _application,
}
