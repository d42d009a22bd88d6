"""A function's assignments: the derivation's own names, in an order in which each can be computed."""

from __future__ import annotations

from collections.abc import Mapping

from symbayes.algebra.bench import Bench
from symbayes.notation.source import source
from symbayes.notation.tree import (
    INF,
    ONE,
    TWO,
    Apply,
    Big,
    Call,
    Derivative,
    Index,
    Integral,
    Node,
    Num,
    Pow,
    Sym,
    Text,
    names,
    node,
    power,
    rebuilt,
)
from symbayes.programs.inputs import Inputs
from symbayes.programs.printers import Unexportable

# Each index in force, with its identifier and its count.
Bound = Mapping[Node, tuple[Sym, Node]]


class Ledger:
    """Calling a ledger rewrites a formula in identifiers, and notes the assignments that it needs.

    A name that varies with an index becomes an array, so that every dependence on an index shows.
    """

    def __init__(self, bench: Bench, inputs: Inputs) -> None:
        self.bench, self.inputs, self.members = bench, inputs, bench.members
        self.definitions = {**inputs.formulas, **bench.definitions}
        self.assignments: dict[str, Node] = {}
        self._uses: dict[Node, Node] = {}

    def define(self, name: str, formula: Node) -> Node:
        """A name that the code needs and the derivation did not."""
        while self.definitions.setdefault(Text(name), formula) != formula:
            name += "_"
        return Text(name)

    def __call__(self, tree: Node, bound: Bound | None = None) -> Node:
        bound = bound or {}
        if tree in bound:
            return bound[tree][0]
        if tree in self.members:
            return self(self.members[tree], bound)
        if tree in self.inputs.by_unit:
            return Sym(self.inputs.by_unit[tree].name)
        if tree in self.definitions:
            return self._assigned(tree, bound)
        match tree:
            case Sym() if self._is_known(Pow(tree, TWO)):
                return Call("sqrt", (self(Pow(tree, TWO), bound),))
            case Pow(Sym() as base, Num(exponent)) if exponent % 2 == 0 and self._is_known(Pow(base, TWO)):
                return power(self(Pow(base, TWO), bound), node(exponent // 2))
            case Big(operator, body, index, low, high) if low == ONE and high != INF:
                own, count = Sym(self.inputs.identifiers(index)), self(high, bound)
                if own.name in self.inputs.by_name or index in self.definitions:
                    own = Sym(self.inputs.identifiers(("index", index), index.name))
                return Big(operator, self(body, {**bound, index: (own, count)}), own, ONE, count)
            case Integral() | Big():
                raise Unexportable("it needs an integral or a series that has no closed form")
            case Sym() | Apply() | Text() | Derivative():
                raise Unexportable(f"{source(tree)} does not follow from the data and the constants")
        return rebuilt(tree, lambda part: self(part, bound))

    def _is_known(self, unit: Node) -> bool:
        return unit in self.inputs.by_unit or unit in self.definitions

    def _assigned(self, key: Node, bound: Bound) -> Node:
        if key not in self._uses:
            formula, name = self(self.definitions[key], bound), self.inputs.identifiers(key)
            free = [(index, count) for index, count in bound.values() if index.name in names(formula)]
            for index, count in reversed(free):
                formula = Big("list", formula, index, ONE, count)
            self.assignments[name] = formula
            self._uses[key] = Index(Sym(name), tuple(index for index, _ in free)) if free else Sym(name)
        return self._uses[key]
