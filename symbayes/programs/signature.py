"""A function's arguments, and the sizes that it reads from them or checks them against."""

from __future__ import annotations

from collections.abc import Callable, Set
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from symbayes.notation.matrices import is_array
from symbayes.notation.source import source
from symbayes.notation.tree import Node, Sym, names
from symbayes.numerics.precision import is_exact
from symbayes.programs.inputs import Input
from symbayes.programs.ledger import Ledger
from symbayes.programs.printers import Unexportable, printer_for
from symbayes.programs.values import number


@dataclass
class Argument:
    """`measures` gives the dimension from which each size is read. A `checked` shape must match earlier sizes."""

    name: str
    written: str
    role: str
    indices: int
    ragged: bool
    default: str | None
    sizes: list[str]
    measures: dict[str, int] = field(default_factory=dict)
    checked: bool = False


def arguments_for(used: Set[str], ledger: Ledger, code: Callable[[Node], str]) -> list[Argument]:
    """Data first, then unknowns, then constants; those with defaults last."""
    inputs = ledger.inputs.by_name
    sizes = {name: [ledger(size) for size in found.sizes] for name, found in inputs.items()}
    taken = set(used & inputs.keys())
    # A size such as n is read from the data, even where the formulas need nothing else of them.
    for name, found in inputs.items():
        unmeasured = {Sym(other) for other in taken} - {size for other in taken for size in sizes[other]}
        if found.role == "data" and unmeasured & set(sizes[name]):
            taken.add(name)
    taken |= {n for name in taken for size in sizes[name] if not isinstance(size, Sym) for n in names(size)}
    if not taken <= inputs.keys():
        raise Unexportable("one of its sizes is given by a formula")
    every = [size for name in taken for size in sizes[name]]
    measurable = {
        s.name for s in every if isinstance(s, Sym) and s.name in inputs and inputs[s.name].role == "constant"
    }
    taken |= {size.name for size in every if isinstance(size, Sym) and size.name in inputs}
    measured: set[str] = set()
    arguments = []
    for name in (name for name in inputs if name in taken - measurable):
        argument = _argument(inputs[name], [code(size) for size in sizes[name]], ledger)
        for dimension, size in enumerate(argument.sizes):
            if size in measurable - measured:
                argument.measures[size] = dimension
                measured.add(size)
            else:
                argument.checked = True
        if not argument.ragged and not any(s in used or every.count(Sym(s)) > 1 for s in argument.measures):
            argument.measures = argument.measures if argument.checked else {}
        arguments.append(argument)
    return arguments


def _argument(found: Input, sizes: list[str], ledger: Ledger) -> Argument:
    if len(sizes) > 2:
        raise Unexportable(f"{source(found.unit)} is an array of more than two dimensions")
    default = None if found.default is None else _literal(found.default, ledger)
    return Argument(found.name, source(found.unit), found.role, found.indices, found.ragged, default, sizes)


def _literal(value: Any, ledger: Ledger) -> str:
    language = ledger.inputs.identifiers.language
    if is_array(value):
        items = ", ".join(_literal(item, ledger) for item in value)
        if language == "python":
            return f"({items}{',' * (len(value) == 1)})"
        # A default for an argument called c cannot itself call c.
        return f"{'rbind' if is_array(value[0]) else 'base::c' if 'c' in ledger.inputs.by_name else 'c'}({items})"
    if abs(value) == float("inf"):
        return "-" * (value < 0) + ("np.inf" if language == "python" else "Inf")
    exact = value if is_exact(value) else Fraction(repr(float(value)))
    return printer_for(language).doprint(number(exact))
