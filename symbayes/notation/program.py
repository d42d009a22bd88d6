"""A formula as a flat list of operations on mpmath's raw numbers, for one that is evaluated at many points.

It does the ordinary case only, several times faster than a scope. Wherever an infinity, a pole or an array turns up,
the scope decides.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

from mpmath import libmp, mp

from symbayes.notation import evaluate
from symbayes.notation.evaluate import Scope
from symbayes.notation.functions import VALUES
from symbayes.notation.matrices import is_array
from symbayes.notation.tree import Add, Call, Frac, Group, Mul, Neg, Node, Num, Pow, Sym, children
from symbayes.numerics.precision import Function, Real, real

Raw: TypeAlias = tuple[int, int, int, int]  # sign, mantissa, exponent and the mantissa's length
# Takes two operands, the precision and the rounding.
Operation: TypeAlias = Callable[[Raw, Raw, int, str], Raw]
LARGEST_PLAIN_BITS = 90
X = Sym("")


@dataclass(frozen=True, slots=True)
class Known(Node):
    """A part that is free of the variable, already evaluated."""

    value: Any

    __match_args__ = ()


@dataclass(frozen=True, slots=True)
class Deferred(Node):
    """An integral that must be done afresh at each value of the variable."""

    at: Function

    __match_args__ = ()


@dataclass(frozen=True, slots=True, eq=False)
class Shared(Node):
    """A named function of the variable, evaluated once however often it is used."""

    formula: Node
    __match_args__ = ()


def _shared(scope: Scope, tree: Shared) -> Any:
    if tree not in scope.values:
        scope.values[tree] = scope(tree.formula)
    return scope.values[tree]


evaluate.RULES[Known] = lambda scope, tree: tree.value
evaluate.RULES[Deferred] = lambda scope, tree: tree.at(scope(X))
evaluate.RULES[Shared] = _shared


class _Unusual(ArithmeticError):
    pass


def _raw(value: Any) -> Raw:
    if is_array(value):
        raise _Unusual
    return real(value)._mpf_


def _power(base: Raw, exponent: Raw, bits: int, rounding: str) -> Raw:
    if not (base[1] and exponent[1]) or exponent[2] + exponent[3] > LARGEST_PLAIN_BITS:
        raise _Unusual
    return libmp.mpf_pow(base, exponent, bits, rounding)


def _exp(x: Raw, _: Raw, bits: int, rounding: str) -> Raw:
    if x[2] + x[3] > LARGEST_PLAIN_BITS:
        return _raw(VALUES["exp"](mp.make_mpf(x)))
    return libmp.mpf_exp(x, bits, rounding)


UNARY: dict[str, Operation] = {
    "exp": _exp,
    "log": lambda x, _, bits, rounding: libmp.mpf_log(x, bits, rounding),
    "sqrt": lambda x, _, bits, rounding: libmp.mpf_sqrt(x, bits, rounding),
    "abs": lambda x, _, bits, rounding: libmp.mpf_abs(x, bits, rounding),
}


def _negate(x: Raw, _: Raw, bits: int, rounding: str) -> Raw:
    return libmp.mpf_neg(x)


def _total(*terms: Raw) -> Raw:
    return libmp.mpf_sum(terms, mp.prec, "n")


def _call(name: str, *arguments: Raw) -> Raw:
    return _raw(VALUES[name](*map(mp.make_mpf, arguments)))


class Program:
    """Each distinct part is computed once, and those free of the variable only once for all its values.

    Apart from the variable, which is `X`, the formula holds only numbers and names without definitions.
    """

    def __init__(self, tree: Node) -> None:
        self._tree = tree
        self._varies: dict[int, bool] = {}
        self._shared: dict[Shared, int] = {}
        # Register 0 holds the variable. A step has two operands, or a tuple of them, or is a part left to the scope.
        self._registers: dict[Any, int] = {X: 0}
        self._constants: list[tuple[int, Node]] = []
        self._steps: list[tuple[int, Any, Any, int | None]] = []
        self._result = self._register(tree)

    def function(self, scope: Scope) -> Function:
        """The formula as a function of the variable, with the other names at their values in the scope."""

        def in_general(x: Real) -> Real:
            return real(scope.changed({X: x})(self._tree))

        start: list[Any] = [None] * len(self._registers)
        try:
            for register, part in self._constants:
                start[register] = _raw(scope(part))
        except _Unusual:
            return in_general
        steps, result = self._steps, self._result

        def at(x: Real) -> Real:
            registers, bits = start.copy(), mp.prec
            try:
                registers[0] = x._mpf_
                for register, operation, first, second in steps:
                    if second is not None:
                        registers[register] = operation(registers[first], registers[second], bits, "n")
                    elif first:
                        registers[register] = operation(*[registers[k] for k in first])
                    else:
                        registers[register] = _raw(scope.changed({X: x})(operation))
            except (ArithmeticError, ValueError, AttributeError):
                return in_general(x)
            value = registers[result]
            return mp.make_mpf(value) if value[1] or value == libmp.fzero else in_general(x)

        return at

    def _register(self, tree: Node) -> int:
        if not self._involves_variable(tree):
            if tree not in self._registers:
                self._constants.append((self._registers.setdefault(tree, len(self._registers)), tree))
            return self._registers[tree]
        match tree:
            case Sym():
                return 0
            case Shared():
                if tree not in self._shared:
                    self._shared[tree] = self._register(tree.formula)
                return self._shared[tree]
            case Group("()" | "[]", (inner,)) | Add((inner,)):
                return self._register(inner)
            case Add((first, Neg(second))):
                return self._binary(libmp.mpf_sub, first, second)
            case Add((first, second)):
                return self._binary(libmp.mpf_add, first, second)
            case Add(terms):
                return self._step(_total, tuple(map(self._register, terms)), None)
            case Neg(inner):
                return self._binary(_negate, inner, inner)
            case Mul((first, *rest)):
                product = self._register(first)
                for factor in rest:
                    product = self._step(libmp.mpf_mul, product, self._register(factor))
                return product
            case Frac(top, bottom):
                return self._binary(libmp.mpf_div, top, bottom)
            case Pow(base, Known() | Num() as exponent) if exponent.value == 2:
                return self._binary(libmp.mpf_mul, base, base)
            case Pow(base, exponent):
                return self._binary(_power, base, exponent)
            case Call(name, (argument,)) if name in UNARY:
                return self._binary(UNARY[name], argument, argument)
            case Call(name, arguments) if name in VALUES and name != "vector":
                return self._step(partial(_call, name), tuple(map(self._register, arguments)), None, name)
        return self._step(tree, (), None)

    def _binary(self, operation: Operation, first: Node, second: Node) -> int:
        left = self._register(first)
        return self._step(operation, left, left if second is first else self._register(second))

    def _step(self, operation: Any, first: Any, second: int | None, name: str | None = None) -> int:
        key = name or operation, first, second
        if key not in self._registers:
            self._steps.append((self._registers.setdefault(key, len(self._registers)), operation, first, second))
        return self._registers[key]

    def _involves_variable(self, tree: Node) -> bool:
        if id(tree) not in self._varies:
            is_own = isinstance(tree, (Shared, Deferred)) or tree == X
            self._varies[id(tree)] = is_own or any(map(self._involves_variable, children(tree)))
        return self._varies[id(tree)]
