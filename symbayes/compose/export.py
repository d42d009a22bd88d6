"""Results for programs: distributions and answers as SymPy formulas and mpmath numbers, and as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import sympy
from mpmath import mp

from symbayes.algebra.bench import Bench
from symbayes.families.forms import Compound, Form, Mixture, Named, Points, Transformed, Truncated
from symbayes.joint.pieces import piece
from symbayes.model.variable import Range
from symbayes.notation.arrange import shortest
from symbayes.notation.evaluate import Missing
from symbayes.notation.exported import to_sympy
from symbayes.notation.latex import latex
from symbayes.notation.matrices import is_array
from symbayes.notation.source import source
from symbayes.notation.terms import reduced
from symbayes.notation.tree import Compare, Node, Num, Text, names, size, tidy
from symbayes.notation.unicode import unicode
from symbayes.numerics.precision import Number, certified, decimal_string, is_exact, real
from symbayes.questions.arithmetic import Arithmetic

LONGEST_SIMPLIFIED = 200


def as_mpmath(value: Any, digits: int) -> Any:
    if isinstance(value, (list, tuple)):
        return [as_mpmath(item, digits) for item in value]
    with mp.workdps(digits + 5):
        return value if value is None or isinstance(value, bool) else +real(value)


def as_json(value: Any, digits: int) -> Any:
    if isinstance(value, (list, tuple)):
        return [as_json(item, digits) for item in value]
    return value if value is None or isinstance(value, bool) else decimal_string(value, digits)


@dataclass(frozen=True)
class Quantity:
    """A formula in the model's own names, and its value if the model's values settle it."""

    _written: Node
    _bench: Bench
    _digits: int
    # For a member of a group, whose value is a list with an entry for each.
    _ranges: tuple[Range, ...] = ()

    @cached_property
    def _tree(self) -> Node:
        bench = self._bench
        tree = tidy(bench.in_own_names(self._written))
        if bench.model.is_scalar or names(tree) & set(bench.model.values.shapes) or size(tree) > LONGEST_SIMPLIFIED:
            return tree
        return min(tree, shortest(bench.symbols(tree), bench.symbols, reduced), key=size)

    @cached_property
    def _number(self) -> Number | None:
        try:
            each = piece(self._written, self._ranges).over_sample("list", self._written)
            return certified(lambda: self._bench.scope()(each), self._digits)
        except Missing:
            return None

    @property
    def formula(self) -> sympy.Expr:
        return to_sympy(self._tree)

    @property
    def value(self) -> Any:
        return as_mpmath(self._number, self._digits)

    @property
    def latex(self) -> str:
        return latex(self._tree)

    def json(self) -> dict[str, Any]:
        return {"formula": source(self._tree), "latex": self.latex, "value": as_json(self._number, self._digits)}

    def __repr__(self) -> str:
        if is_array(self._number):
            return f"{unicode(self._tree)} ≈ {as_json(self._number, 10)}".replace("'", "")
        sign = "=" if is_exact(self._number) and len(decimal_string(self._number, 30)) < 12 else "≈"
        formula, number = unicode(self._tree), "" if self._number is None else decimal_string(self._number, 10)
        is_bare = not number or formula.replace("−", "-").replace("∞", "inf") == number
        return formula if is_bare else f"{formula} {sign} {number}"

    @property
    def ending(self) -> str:
        """The value as it follows the formula, in LaTeX; nothing if there is none to add."""
        if self._number is None or isinstance(self._tree, Num):
            return ""
        stated = Arithmetic(self._bench, 6, 0).stated(Text(""), self._number)
        assert isinstance(stated, Compare)
        return f" {latex.RELATIONS[stated.operators[0]]} {latex(stated.operands[1])}"

    def _repr_latex_(self) -> str:
        return f"${self.latex}{self.ending}$"


@dataclass(frozen=True)
class Distribution:
    """`family` is None where there is no named form. `details` holds whatever else describes it, such as components."""

    family: str | None
    parameters: Mapping[str, Quantity] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)

    def json(self) -> dict[str, Any]:
        return {"family": self.family, "parameters": _json_of(self.parameters), **_json_of(self.details)}

    def _repr_latex_(self) -> str | None:
        if not self.parameters:
            return None
        rows = (rf"\text{{{name}}} &= {quantity.latex}{quantity.ending}" for name, quantity in self.parameters.items())
        return rf"$$\mathrm{{{self.family}}}\colon\quad\begin{{aligned}}" + r" \\ ".join(rows) + r"\end{aligned}$$"


def _json_of(item: Any) -> Any:
    if isinstance(item, Mapping):
        return {key: _json_of(value) for key, value in item.items()}
    if isinstance(item, list):
        return [_json_of(value) for value in item]
    return item.json() if isinstance(item, (Quantity, Distribution)) else item


def exported(form: Form, x: Node, bench: Bench, digits: int) -> Distribution:
    ranges = next((u.ranges for u in bench.model.unknowns if u.node == bench.members.get(x)), ())

    def quantity(formula: Node) -> Quantity:
        return Quantity(formula, bench, digits, ranges)

    def ends(form: Form) -> dict[str, Quantity]:
        return {"low": quantity(form.support.low), "high": quantity(form.support.high)}

    match form:
        case Named(family):
            parameters = dict(zip(family.parameters, map(quantity, form.parameters), strict=True))
            return Distribution(family.name, parameters, {"counts": family.counts} if family.counts else {})
        case Truncated(Named() as whole, _):
            inner = exported(whole, x, bench, digits)
            return Distribution(f"Truncated{inner.family}", inner.parameters, {**inner.details, "support": ends(form)})
        case Points(values, masses):
            points = [{"value": quantity(v), "probability": quantity(m)} for v, m in zip(values, masses, strict=True)]
            return Distribution("Discrete", {}, {"points": points})
        case Mixture(weights, components):
            parts = [
                {"weight": quantity(w), "distribution": exported(c, x, bench, digits)}
                for w, c in zip(weights, components, strict=True)
            ]
            return Distribution("Mixture", {}, {"components": parts})
        case Transformed():
            named = {
                "quantity": source(form.forward),
                "distribution": exported(form.source, form.placeholder, bench, digits),
            }
            return Distribution(None, {}, {"support": ends(form), "transformed": named})
        case Compound():
            return Distribution(None)
    kernel = bench.in_own_names(getattr(form, "formula", None) or form.density(x))
    return Distribution(
        None, {}, {"support": ends(form), "kernel": {"formula": source(kernel), "latex": latex(kernel)}}
    )
