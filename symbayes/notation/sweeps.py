"""Sums, products and extremes over a long sample, taken a column at a time instead of a term at a time.

Sums of polynomials stay exact. Quotients and functions are rounded well below the working precision.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import repeat
from operator import floordiv, lshift, mul
from typing import Any

from mpmath import libmp, mp

from symbayes.notation import columns
from symbayes.notation.arithmetic import add, divide, multiply, negate, raise_to
from symbayes.notation.columns import Column, Columns, added, column_of, ratio
from symbayes.notation.evaluate import Scope
from symbayes.notation.matrices import is_array, shape_of, trace
from symbayes.notation.tree import (
    ONE,
    Add,
    Big,
    Call,
    Dot,
    Frac,
    Index,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    children,
    names,
    walk,
)
from symbayes.numerics.long_sums import GUARD_BITS, fixed_logs, long_product
from symbayes.numerics.precision import Number, is_exact, real, safe_exp
from symbayes.progress import tracked

LARGEST_BITS = 4000
LARGEST_POWER = 16


class Unswept(Exception):
    """A formula has to be taken term by term."""


def is_long(scope: Scope, tree: Big) -> bool:
    return tree.low == ONE and type(count := scope(tree.high)) is int and count >= columns.SHORTEST_COLUMN


class Sweep:
    """Formulas at every value of an index from 1 to `count`."""

    def __init__(self, scope: Scope, index: Node, count: int) -> None:
        self.scope, self.index, self.count = scope, index, count
        self.rounded = False

    def reduced(self, operator: str, body: Node) -> Number:
        if operator in ("sum", "prod"):
            value = self._sum(body) if operator == "sum" else self._product(body)
        elif operator in ("max", "min"):
            column = self.column(body)
            value = ratio((max if operator == "max" else min)(column.numerators), column.denominator)
        else:
            value = tuple(self.column(body))
        return _inexact(value) if self.rounded else value

    def column(self, tree: Node) -> Column:
        if not self._varies(tree):
            value = self._constant(tree)
            return Column([value.numerator] * self.count, value.denominator)
        match tree := self._defined(tree):
            case Index():
                return self._listed(tree)
            case Neg(inner):
                return self.column(inner).scaled(-1)
            case Add(terms):
                varying, fixed = self._split(terms)
                return added([self.column(term) for term in varying], sum(map(self._constant, fixed)))
            case Mul(factors):
                varying, fixed = self._split(factors)
                return reduce(_times, map(self.column, varying)).scaled(math.prod(map(self._constant, fixed)))
            case Frac(top, bottom) if not self._varies(bottom) and (divisor := self._constant(bottom)):
                return self.column(top).scaled(1 / Fraction(divisor))
            case Frac(top, bottom):
                return self._quotient(self.column(top), self.column(bottom))
            case Pow(base, Num(int(power))) if 0 < abs(power) <= LARGEST_POWER:
                raised = reduce(_times, [self.column(base)] * abs(power))
                return raised if power > 0 else self._quotient(self.column(ONE), raised)
            case Call("floor", (inner,)) if (column := self.column(inner)) and not self.rounded:
                return Column(list(map(floordiv, column.numerators, repeat(column.denominator))))
            case Call("log", (inner,)) if min((column := self.column(inner)).numerators) > 0:
                self.rounded = True
                return Column(*fixed_logs(column.numerators, column.denominator))
        return self._row_by_row(tree)

    def distinct(self, tree: Node) -> list[tuple[int, int]]:
        """One position for each different row of the lists that the formula uses, with how often that row occurs."""
        rows = self._rows(tree)
        positions = dict(zip(rows, range(1, self.count + 1), strict=True))
        return [(positions[row], count) for row, count in Counter(rows).items()]

    def _sum(self, tree: Node) -> Number:
        if not self._varies(tree):
            return multiply((self.count, self.scope(tree)))
        match tree := self._defined(tree):
            case Add(terms):
                return add([self._sum(term) for term in terms])
            case Neg(inner):
                return negate(self._sum(inner))
            case Mul(factors) if len((parts := self._split(factors))[0]) == 1:
                return multiply([*map(self._constant, parts[1]), self._sum(parts[0][0])])
            case Dot((left, Call("transpose", (right,)))):
                return self._outer_sum(left, right)
            case Dot((Call("transpose", (left,)), metric, right)) if not self._varies(metric):
                return trace(multiply((self.scope(metric), self._outer_sum(right, left))))
            case Dot((Call("transpose", (left,)), right)):
                return trace(self._outer_sum(right, left))
            case Index(base, _) if not self._varies(base) and isinstance(self.scope(base), Columns):
                return tuple(map(_total, self._components(tree)))
            case Call("log", (inner,)) if not isinstance(inner, Call) and self._is_positive(inner):
                with mp.extraprec(mp.prec):  # the product may be close to 1
                    return mp.log(real(self._product(inner)))
        with suppress(Unswept):
            return _total(self.column(tree))
        return add([multiply((count, value)) for value, count in self._counted(tree)])

    def _product(self, tree: Node) -> Number:
        if not self._varies(tree):
            return raise_to(self._scalar(self.scope(tree)), self.count)
        match tree := self._defined(tree):
            case Mul(factors):
                return multiply([self._product(factor) for factor in factors])
            case Frac(top, bottom) if divisor := self._product(bottom):
                return divide(self._product(top), divisor)
            case Call("exp", (inner,)):
                return safe_exp(real(self._sum(inner)))
            case Call("sqrt", (inner,)) if self._is_positive(inner):
                return mp.sqrt(real(self._product(inner)))
            case Pow(base, exponent) if not self._varies(exponent) and self._is_positive(base):
                return raise_to(self._product(base), self.scope(exponent))
            case Pow(base, exponent) if not self._varies(base) and self._is_positive(base):
                return raise_to(self.scope(base), self._sum(exponent))
            case Pow(base, exponent) if (powers := self.column(exponent)).denominator == 1:
                bases, by_power = self.column(base), defaultdict(list)
                for power, numerator in zip(powers.numerators, bases.numerators, strict=True):
                    by_power[power].append(numerator)
                return multiply([raise_to(long_product(tops, bases.denominator), k) for k, tops in by_power.items()])
            case Index() | Add() | Neg():
                column = self.column(tree)
                return long_product(column.numerators, column.denominator)
        return multiply([raise_to(value, count) for value, count in self._counted(tree)])

    def _outer_sum(self, left: Node, right: Node) -> Any:
        """Σ uᵢvᵢ′."""
        rows = self._components(left)
        others = rows if right == left else self._components(right)
        return tuple(tuple(_total(_times(row, other)) for other in others) for row in rows)

    def _components(self, tree: Node) -> Sequence[Column]:
        """A vector that varies with the index, as one column for each of its entries."""
        if not self._varies(tree):
            if len(shape_of(vector := self.scope(tree))) != 1:
                raise Unswept
            return [Column([x.numerator] * self.count, x.denominator) for x in map(self._as_fraction, vector)]
        match self._defined(tree):
            case Index(base, (self.index,)) if isinstance(rows := self.scope(base), Columns):
                if len(rows) == self.count:
                    return rows.columns
            case Neg(inner):
                return [column.scaled(-1) for column in self._components(inner)]
            case Add(terms) if len(set(map(len, parts := [self._components(term) for term in terms]))) == 1:
                return [added(entries) for entries in zip(*parts, strict=True)]
        raise Unswept

    def _is_positive(self, tree: Node) -> bool:
        return min(self.column(tree).numerators) > 0

    def _varies(self, tree: Node) -> bool:
        definitions = self.scope.definitions
        return bool(names(tree) & names(self.index)) or any(
            self._varies(definitions[part]) for part in walk(tree) if definitions.get(part, tree) != tree
        )

    def _split(self, parts: Sequence[Node]) -> tuple[list[Node], list[Node]]:
        return [part for part in parts if self._varies(part)], [part for part in parts if not self._varies(part)]

    def _defined(self, tree: Node) -> Node:
        if tree in self.scope.values:
            raise Unswept
        return self._defined(self.scope.definitions[tree]) if tree in self.scope.definitions else tree

    def _listed(self, tree: Index) -> Column:
        if tree.indices != (self.index,) or self._varies(tree.base):
            raise Unswept
        listed = self.scope(tree.base)
        column = column_of(listed) if is_array(listed) and len(listed) == self.count else None
        if column is None:
            raise Unswept
        return column

    def _constant(self, tree: Node) -> Number:
        return self._as_fraction(self.scope(tree))

    def _scalar(self, value: Any) -> Number:
        if is_array(value):
            raise Unswept
        return value

    def _as_fraction(self, value: Any) -> Number:
        if is_exact(self._scalar(value)):
            return value
        if not isinstance(value, mp.mpf) or not mp.isfinite(value) or (value and abs(mp.mag(value)) > LARGEST_BITS):
            raise Unswept
        self.rounded = True
        return Fraction(*map(int, libmp.to_rational(value._mpf_)))

    def _quotient(self, top: Column, bottom: Column) -> Column:
        """Rounded, since the exact sum of a million quotients has millions of digits."""
        if 0 in bottom.numerators:
            raise Unswept
        self.rounded = True
        bits = mp.prec + GUARD_BITS + max(map(int.bit_length, bottom.numerators))
        quotients = map(floordiv, map(lshift, top.numerators, repeat(bits)), bottom.numerators)
        return Column(list(quotients), top.denominator << bits).scaled(bottom.denominator)

    def _entries(self, tree: Node) -> Iterator[Index]:
        if not self._varies(tree):
            return
        if isinstance(tree := self._defined(tree), Index):
            yield tree
        elif tree == self.index or isinstance(tree, Big):
            raise Unswept
        else:
            yield from (entry for child in children(tree) for entry in self._entries(child))

    def _rows(self, tree: Node) -> Sequence[Any]:
        entries = dict.fromkeys(self._entries(tree))
        if not all(entry.base in self.scope.values for entry in entries):
            raise Unswept  # the rows of a computed list may be alike only at the present values
        lists = [self._listed(entry).numerators for entry in entries]
        return lists[0] if len(lists) == 1 else list(zip(*lists, strict=True)) or [()] * self.count

    def _at_positions(self, tree: Node) -> Callable[[int], Number]:
        return lambda position: self._scalar(self.scope.changed({self.index: position})(tree))

    def _counted(self, tree: Node) -> Iterator[tuple[Number, int]]:
        value_at, rows = self._at_positions(tree), self.distinct(tree)
        return ((value_at(position), count) for position, count in tracked(rows, "computing", len(rows)))

    def _row_by_row(self, tree: Node) -> Column:
        rows, value_at = self._rows(tree), self._at_positions(tree)
        positions = dict(zip(rows, range(1, self.count + 1), strict=True))
        values = column_of(
            [self._as_fraction(value_at(k)) for k in tracked(positions.values(), "computing", len(positions))]
        )
        if values is None or max(map(int.bit_length, values.numerators)) > LARGEST_BITS:
            raise Unswept
        numerators = dict(zip(positions, values.numerators, strict=True))
        return Column([numerators[row] for row in rows], values.denominator)


def _inexact(value: Any) -> Any:
    return tuple(map(_inexact, value)) if is_array(value) else real(value)


def _total(column: Column) -> Number:
    return ratio(sum(column.numerators), column.denominator)


def _times(left: Column, right: Column) -> Column:
    return Column(list(map(mul, left.numerators, right.numerators)), left.denominator * right.denominator)
