"""Values that are given in Python, as the assignments that would have been typed."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from symbayes.data.in_memory import as_array, listed_at_once, not_a_number
from symbayes.errors import SymbayesError
from symbayes.language.assignments import NO_ENTRIES, Assignment, assignment
from symbayes.language.parser import DEEPEST_NESTING, parse
from symbayes.language.trees import exact_number
from symbayes.notation.tree import Group, Index, Node, Sym, node

LARGEST_DENOMINATOR = 10**6


def from_python(key: str, value: Any) -> Assignment:
    """A key is whatever could stand left of =; lambda_ will do for lambda."""
    (statement,) = parse(f"{key.removesuffix('_')} = 0", "a value from Python")
    statement, left = replace(statement, place=None, places={}), statement.clauses[0].operands[0]
    if isinstance(left, (Sym, Index)) and (listed := listed_at_once(value, key)) is not None:
        return replace(assignment(left, NO_ENTRIES, statement, 0), listed=listed)
    return assignment(left, _as_typed(_as_fraction(value), key), statement, 0)


def _as_fraction(value: Any) -> Any:
    """A computed 7/3 is meant, not 2.3333333333333335, which no three counts could have as their mean."""
    if not isinstance(value, float) or not math.isfinite(value) or float(f"{value:.14g}") == value:
        return value
    fraction = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return fraction if float(fraction) == value else value


def _as_typed(value: Any, key: str) -> Node:
    """A float is read as the decimal that it prints as, so 0.1 is 1/10."""
    if key.count("[") > DEEPEST_NESTING:
        raise SymbayesError(f"{key.partition('[')[0]} is nested past the limit of {DEEPEST_NESTING}")
    value = as_array(value, key)
    if hasattr(value, "tolist") and not isinstance(value, numbers.Number):
        value = list(value) if getattr(value, "ndim", 0) else value.tolist()
    if isinstance(value, numbers.Rational):
        return node(Fraction(int(value.numerator), int(value.denominator)))
    if isinstance(value, (numbers.Real, Decimal)) and value == value and abs(value) != float("inf"):
        return exact_number(str(value))
    if isinstance(value, str):
        statements = parse(value, f"the value of {key}")
        if [len(statement.clauses) for statement in statements] == [1] and isinstance(statements[0].clauses[0], Node):
            return statements[0].clauses[0]
    elif isinstance(value, Iterable) and not isinstance(value, (Mapping, set, bytes)):
        return Group("[]", tuple(_as_typed(item, f"{key}[{k}]") for k, item in enumerate(value, 1)))
    raise not_a_number(value, key)
