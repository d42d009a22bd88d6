"""Posterior weights through their logs, since the products that define them overflow in a large sample."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from symbayes.notation.evaluate import Scope
from symbayes.notation.printer import without_sign
from symbayes.notation.tree import (
    HALF,
    ONE,
    ZERO,
    Add,
    Big,
    Call,
    Frac,
    Index,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    Text,
    call,
    children,
    names,
    over,
    plus,
    rebuilt,
    replace,
    times,
    walk,
)
from symbayes.programs.identifiers import plain_name
from symbayes.programs.ledger import Ledger
from symbayes.programs.printers import Unexportable

LARGEST_MILD_POWER = 8
MILD_FUNCTIONS = ("sqrt", "abs", "max", "min", "sin", "cos", "transpose", "inv", "vector")
LOGS = {"Gamma": "log_gamma", "Beta": "log_beta", "binomial": "log_choose", "Phi": "log_Phi"}
# No name in a model starts with an underscore.
POINT = Sym("_k")


class Unlike(Exception):
    """The weights are not one formula at different points."""


class Weights:
    """`suffix` tells apart the names of several sets of weights in one function."""

    def __init__(self, ledger: Ledger, suffix: str = "") -> None:
        self.ledger, self.suffix = ledger, suffix
        self._columns: dict[Node, tuple[Node, ...]] = {}

    def column(self, name: str, entries: tuple[Node, ...]) -> Node:
        key = self.ledger.define(name + self.suffix, Call("vector", entries))
        self._columns[Index(key, (POINT,))] = entries
        return key

    def __call__(self, weights: Sequence[Node], points: tuple[Node, ...] = ()) -> Node:
        """The vector of these weights, which add to one. Those of a discrete prior belong to `points`."""
        shares = [self.ledger.definitions.get(weight, weight) for weight in weights]
        if not any(map(self._is_steep, shares)):
            return Call("vector", tuple(weights))
        if len({share.denominator if isinstance(share, Frac) else k for k, share in enumerate(shares)}) == 1:
            shares = [share.numerator if isinstance(share, Frac) else share for share in shares]
        priors = tuple(share.factors[0] if isinstance(share, Mul) else ONE for share in shares)
        columns = {} if any(map(self._is_steep, priors)) else {priors: "prior"}
        try:
            common = self._common(tuple(shares), columns | {points: "values"}) if points else None
        except Unlike:
            common = None
        if common is None:
            logs: Node = Call("vector", tuple(map(self._log, shares)))
        else:
            logs = Big("list", self._log(common), POINT, ONE, Num(len(shares)))
        return call("normalised", self.ledger.define(f"log_w{self.suffix}", logs))

    def _common(self, trees: tuple[Node, ...], columns: Mapping[tuple[Node, ...], str]) -> Node:
        """The one formula of which each tree is an instance, with one of the columns wherever they differ."""
        first = trees[0]
        if len(set(trees)) == 1:
            return first
        if trees in columns:
            return Index(self.column(columns[trees], trees), (POINT,))
        if len({rebuilt(tree, lambda _: ZERO) for tree in trees}) > 1 or first in self.ledger.definitions:
            raise Unlike
        parts = zip(*map(children, trees), strict=True)
        return rebuilt(first, lambda _: self._common(next(parts), columns))

    def _is_steep(self, tree: Node) -> bool:
        """Whether the formula can be too large or too small for floating point, or zero for some points only."""
        match tree:
            case _ if tree in self.ledger.definitions:
                return self._is_steep(self.ledger.definitions[tree])
            case Big(operator, body, index, _, _) if any(
                isinstance(p, Index) and index in p.indices for p in walk(body)
            ):
                return operator == "prod"  # A sum over a sample is only a statistic.
            case Big("prod"):
                return True
            case Call("log" | "mean", _):
                return False
            case Call(name, _) if name not in MILD_FUNCTIONS:
                return True
            case Pow(_, exponent) if names(exponent) or abs(Scope({})(exponent)) > LARGEST_MILD_POWER:
                return True
        return any(map(self._is_steep, children(tree)))

    def _log(self, tree: Node) -> Node:
        if not self._is_steep(tree):
            return ZERO if tree == ONE else call("log", tree)
        if tree in self.ledger.definitions:
            return self.ledger.define(f"log_{plain_name(tree)}", self._log(self.ledger.definitions[tree]))
        match tree:
            case Mul() | Frac() | Call("indicator", _):
                return self._log_of_product(list(self._factors(tree)))
            case Pow(base, exponent) if self._is_steep(base) or self._is_positive(base):
                return times(exponent, self._log(base))
            case Pow(base, exponent):
                return call("log_power", base, exponent)
            case Call("exp", (exponent,)):
                return exponent
            case Call("sqrt", (inner,)):
                return times(HALF, self._log(inner))
            case Call("factorial", (count,)):
                return call("log_gamma", count + 1)
            case Call(name, arguments) if name in LOGS:
                return Call(LOGS[name], arguments)
            case Big("prod", body, index, low, high):
                return Big("sum", self._log(body), index, low, high)
            case Big():
                raise Unexportable("its weights need a sum of probabilities that floating point cannot keep")
            case Add((Num(1), Neg(Call("Phi", (z,))))):
                return call("log_Phi", -z)
            case Add(terms) if all(self._is_steep(term) and without_sign(term) is None for term in terms):
                return reduce(lambda left, right: call("log_add", left, right), map(self._log, terms))
            case Add(terms) if sum(map(self._is_steep, terms)) > 1:
                raise Unexportable("its weights need a difference of probabilities that floating point cannot keep")
        return call("log", tree)

    def _factors(self, tree: Node, is_above: bool = True) -> Iterator[tuple[Node, bool]]:
        match tree:
            case Mul(factors) if self._is_steep(tree):
                for factor in factors:
                    yield from self._factors(factor, is_above)
            case Frac(top, bottom) if self._is_steep(tree):
                yield from (*self._factors(top, is_above), *self._factors(bottom, not is_above))
            case _:
                yield tree, is_above

    def _log_of_product(self, factors: list[tuple[Node, bool]]) -> Node:
        """The mild factors share one log, since only their product is known not to be negative."""
        mild: dict[bool, list[Node]] = {True: [], False: []}
        conditions, logs = [], []
        for factor, is_above in factors:
            if isinstance(factor, Call) and factor.name == "indicator" and is_above:
                conditions.append(factor.arguments[0])
            elif self._is_steep(factor):
                logs.append(self._log(factor) if is_above else -self._log(factor))
            else:
                mild[is_above].append(factor)
        total = plus(self._log(over(times(*mild[True]), times(*mild[False]))), *logs)
        return call("log_if", Logic("and", tuple(conditions)), total) if conditions else total

    def _is_positive(self, base: Node) -> bool:
        """Whether the base is a positive number at every point, so that 0⁰ cannot arise."""
        count = max(map(len, self._columns.values()), default=1)
        instances = [replace(base, {key: column[k] for key, column in self._columns.items()}) for k in range(count)]
        is_plain = not any(isinstance(part, (Sym, Text)) for instance in instances for part in walk(instance))
        return is_plain and all(Scope({})(instance) > 0 for instance in instances)
