"""Side conditions: which ones go without saying, and how the rest are written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, product

import sympy

from symbayes.algebra.bench import Bench
from symbayes.families.family import Support, bounds_in
from symbayes.notation.symbols import Expr
from symbayes.notation.terms import summed
from symbayes.notation.tree import Call, Compare, Node, call, names, relation


def is_evident(bench: Bench, condition: Compare) -> bool:
    """Whether the condition holds for every sample of at least one observation."""
    if isinstance(left_side := condition.operands[0], Call) and left_side.name == "det":
        return False
    symbols = bench.symbols
    left, right = (symbols(bench.expanded(side)) for side in condition.operands)
    slack = left - right if condition.operators[0][0] == ">" else right - left
    counted = {variable.name for variable in bench.model.data if variable.form.support.discrete}
    every = (bench.model.parent or bench.model).variables
    counts = dict.fromkeys(count for v in every for _, count in v.ranges)
    sizes = {symbols(count): 1 + _slack(-k) for k, count in enumerate(counts, 1)}
    for extreme in islice(_at_extremes(bench, slack), 16):
        # A count's symbol is taken to be positive for the algebra's sake, but it may be zero.
        may_vanish = (
            [s for s in extreme.free_symbols if s.is_positive and names(symbols.nodes[s]) & counted] if counted else []
        )
        weakest = extreme.xreplace({s: _slack(k) for k, s in enumerate(may_vanish, 1)} | sizes)
        if weakest.is_positive or ("=" in condition.operators[0] and weakest.is_nonnegative):
            return True
    return False


def _at_extremes(bench: Bench, slack: Expr) -> Iterator[Expr]:
    """The slack as it is, and with each total of counts written as its distance from a bound."""
    symbols, unknowns = bench.symbols, {unknown.name for unknown in bench.model.unknowns}
    choices = []
    for variable in bench.model.data:
        total, support = symbols(variable.over_sample("sum", variable.node)), variable.form.support
        if support.discrete and slack.has(total):
            options = [(total, total)]
            for bounds, sign in ((bounds_in(support.low, "max"), 1), (bounds_in(support.high, "min"), -1)):
                for bound in (symbols(bound) for bound in bounds if not names(bound) & unknowns):
                    for index, count in variable.ranges:
                        bound = summed(bound, index, count, symbols)
                    options.append((total, bound + sign * _slack(0)))
            choices.append(options)
    return (slack.xreplace(dict(choice)) for choice in product(*choices))


@cache
def _slack(number: int) -> Expr:
    """An unknown amount, zero or more. Each is made once, so that SymPy can reuse what it has deduced about it."""
    return sympy.Dummy(nonnegative=True)


def without_idle_bounds(bench: Bench, support: Support) -> Support:
    """min(50, 45 + y) is 45 + y, if y is at most 5."""

    def kept(bound: Node, extreme: str, operator: str) -> Node:
        parts = list(bounds_in(bound, extreme))
        for part in parts[:] if len(parts) > 1 else ():
            if any(is_evident(bench, relation(other, operator, part)) for other in parts if other is not part):
                parts.remove(part)
        return call(extreme, *parts) if len(parts) > 1 else parts[0] if parts else bound

    return replace(support, low=kept(support.low, "max", ">="), high=kept(support.high, "min", "<="))


def stated(bench: Bench, conditions: Iterable[Node]) -> list[Node]:
    """a - 1 > 0 and a - 2 > 0 as a > 2. Conditions on numbers alone are left out."""
    strongest: dict[Expr, tuple[Expr, bool]] = {}
    others: list[Node] = []
    for condition in filter(names, conditions):
        if not isinstance(condition, Compare) or condition.operators[0][0] != ">" or names(condition.operands[1]):
            others.append(condition)
            continue
        shift, rest = (bench.symbols(condition.operands[0]) - bench.symbols(condition.operands[1])).as_coeff_Add()
        scale, rest = rest.as_coeff_Mul() if rest.as_coeff_Mul()[0] > 0 else (1, rest)
        bound = (-shift / scale, condition.operators[0] == ">")
        strongest[rest] = max(strongest.get(rest, bound), bound)
    bounds = []
    for expression, (low, strict) in strongest.items():
        sign, operator = (-1, "<") if expression.as_coeff_Mul()[0] < 0 else (1, ">")
        bounds.append(
            relation(bench.written(sign * expression), operator + "=" * (not strict), bench.written(sign * low))
        )
    return [*bounds, *dict.fromkeys(others)]
