"""Everything that a function might take as an argument: data, constants, and the other unknowns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from mpmath import mp

from symbayes.families.family import Domain
from symbayes.model.model import Model
from symbayes.notation.evaluate import root_of
from symbayes.notation.matrices import leaves
from symbayes.notation.tree import TWO, Index, Node, Pow, Sym, names, walk
from symbayes.programs.identifiers import Identifiers

MOST_DEFAULT_ENTRIES = 25


@dataclass(frozen=True)
class Input:
    """`unit` is the model's own writing, such as σ². `sizes` has a count for each index and each dimension."""

    name: str
    unit: Node
    role: Literal["data", "unknown", "constant"]
    sizes: tuple[Node, ...] = ()
    # How many of the sizes belong to indices, as n does in y[i], i = 1..n.
    indices: int = 0
    # Groups of different lengths, for which the sizes are the vector n and J.
    ragged: bool = False
    default: Any = None
    domain: Domain | None = None


class Inputs:
    """`formulas` define what follows from the inputs: σ from log σ, or a constant given in terms of others."""

    def __init__(self, model: Model, identifiers: Identifiers) -> None:
        self.model, self.identifiers = model, identifiers
        self.by_unit: dict[Node, Input] = {}
        self.formulas: dict[Node, Node] = {}
        for variable in model.data:
            if not variable.censored:
                self._add(variable.name, variable.whole, "data")
        for unknown in model.unknowns:
            self._add(unknown.name, unknown.whole, "unknown")
            if not isinstance(unknown.node, (Sym, Index)) and unknown.node != Pow(Sym(unknown.name), TWO):
                self.formulas |= root_of(unknown.node)
        mentioned = [p.name for v in model.variables for f in v.form.formulas() for p in walk(f) if isinstance(p, Sym)]
        valued = {name for key in model.values.scalars for name in names(key)}
        constants = {*model.domains, *valued} - {variable.name for variable in model.variables}
        for name in dict.fromkeys([*filter(constants.__contains__, mentioned), *sorted(constants)]):
            self._add_constant(name)
        self.by_name = {found.name: found for found in self.by_unit.values()}

    def _add_constant(self, name: str) -> None:
        values, square = self.model.values, Pow(Sym(name), TWO)
        is_square = square in values.scalars or square in values.computed or self._is_only_squared(name)
        unit = square if is_square else Sym(name)
        is_size = any(unit == count for variable in self.model.variables for _, count in variable.ranges)
        if unit in values.scalars and names(values.scalars[unit]) and not is_size:
            self.formulas[unit] = values.scalars[unit]
        else:
            self._add(name, unit, "constant", self._default(name, unit))

    def _is_only_squared(self, name: str) -> bool:
        """Whether the model has σ² with no value, and never σ alone."""
        model, root = self.model, Sym(name)
        parts = [part for variable in model.variables for f in variable.form.formulas() for part in walk(f)]
        is_open = root not in model.values.scalars and model.domains.get(name) is Domain.POSITIVE
        return is_open and 0 < parts.count(root) == parts.count(Pow(root, TWO))

    def _default(self, name: str, unit: Node) -> Any:
        """A number, or a small array such as a prior mean. Covariates and designs come with the data."""
        values = self.model.values
        if name in values.lists:
            is_design = values.ranges_of(name) or len(set(values.shapes.get(name, ()))) > 1
            is_small = len(list(leaves(values.lists[name]))) <= MOST_DEFAULT_ENTRIES
            return values.lists[name] if is_small and not is_design else None
        # A multinomial's number of trials was read off the counts, and would not suit other counts.
        if any(unit == variable.form.support.total for variable in self.model.data):
            return None
        with mp.workdps(20):
            return values.scope()(unit) if unit in values.scalars or unit in values.computed else None

    def _add(self, name: str, unit: Node, role: Literal["data", "unknown", "constant"], default: Any = None) -> None:
        values = self.model.values
        ranges = values.ranges_of(name)
        sizes = [*(count for _, count in ranges), *values.shapes.get(name, ())]
        ragged = len(ranges) == 2 and ranges[1].index.name in names(ranges[0].count)
        if ragged and isinstance(sizes[0], Index):
            sizes[0] = sizes[0].base
        domain = self.model.domains.get(name)
        self.by_unit[unit] = Input(
            self.identifiers(unit), unit, role, tuple(sizes), len(ranges), ragged, default, domain
        )
