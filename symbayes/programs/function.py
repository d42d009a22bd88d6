"""One function of a program: its arguments, checks, assignments and result, each as a line of code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy

from symbayes.algebra.bench import Bench
from symbayes.model.variable import Range
from symbayes.notation.source import source
from symbayes.notation.symbols import Expr
from symbayes.notation.tree import ONE, Big, Call, Compare, Node, Num, Sym, call, names, relation
from symbayes.programs.conditions import side_conditions
from symbayes.programs.describing import described
from symbayes.programs.identifiers import plain_name
from symbayes.programs.inputs import Inputs
from symbayes.programs.ledger import Ledger
from symbayes.programs.printers import Unexportable, idiom, printer_for
from symbayes.programs.results import Parameter, Result, Returned, returned
from symbayes.programs.signature import Argument, arguments_for
from symbayes.programs.values import Value
from symbayes.programs.vectorising import Vectoriser


class Line(NamedTuple):
    """An assignment to `name`, or else a check that `says` what it needs."""

    code: str
    name: str = ""
    says: str = ""


@dataclass(frozen=True)
class Function:
    name: str
    arguments: list[Argument]
    lines: list[Line]
    returned: dict[str, Any]
    # What the derivation took for granted of the constants, such as a > 0.
    assumed: list[str]
    about: dict[str, Any]

    def code(self) -> list[str]:
        """Every formula in it, from which a template can tell what to import and define."""
        defaults = (argument.default or "" for argument in self.arguments)
        return [*defaults, *(line.code for line in self.lines), str(self.returned)]


class Writer:
    """`used` gathers the identifiers that the result and its checks need; nothing else is written."""

    def __init__(self, result: Result, bench: Bench, inputs: Inputs) -> None:
        self.result, self.bench, self.inputs = result, bench, inputs
        self.ledger, self.printer = Ledger(self.bench, inputs), printer_for(inputs.identifiers.language)
        self.known = {
            name: Value(sympy.Symbol(name), tuple(map(self.ledger, found.sizes)))
            for name, found in inputs.by_name.items()
        }
        ragged = {name for name, found in inputs.by_name.items() if found.ragged}
        self.vectoriser = Vectoriser(inputs.identifiers.language, self.known, ragged)
        self.assigned: dict[str, Expr] = {}
        self.used: set[str] = set()

    def function(self) -> Function:
        result = self.result
        values = self._returned(returned(result.form, self.ledger))
        self._refuse_other_unknowns()
        conditions = side_conditions(result, self.bench)
        checks = {source(condition): self._check(condition, result.unknown.ranges) for condition in conditions}
        available = {name for argument in self._arguments() for name in (argument.name, *argument.sizes)}
        checks = dict(self._data_checks(available)) | checks
        arguments = self._arguments()
        name = self.inputs.identifiers(
            (result.kind, result.unknown), f"{result.kind}_{plain_name(result.unknown.whole)}"
        )
        return Function(name, arguments, self._lines(checks), values, self._assumed(), described(result, self.bench))

    def _arguments(self) -> list[Argument]:
        return arguments_for(self.used, self.ledger, lambda size: self.printer.doprint(self.vectoriser(size).code))

    def _value(self, formula: Node) -> Value:
        tree = self.ledger(formula)
        for name, definition in self.ledger.assignments.items():
            if name not in self.known:
                value = self.vectoriser(definition)
                self.assigned[name], self.known[name] = value.code, value._replace(code=sympy.Symbol(name))
        return self.vectoriser(tree)

    def _use(self, code: Expr) -> Expr:
        for name in {symbol.name for symbol in code.free_symbols} - self.used:
            self.used.add(name)
            if name in self.assigned:
                self._use(self.assigned[name])
        return code

    def _returned(self, entries: Returned) -> dict[str, Any]:
        return {
            key: self._parameter(entry) if isinstance(entry, Parameter) else list(map(self._returned, entry))
            for key, entry in entries.items()
        }

    def _parameter(self, parameter: Parameter) -> str:
        """For a group of unknowns, an array with an entry or a row for each member."""
        formula, ranges = parameter.formula, self.result.unknown.ranges
        for index, count in reversed(ranges):
            formula = Big("list", formula, index, ONE, count)
        value = self._value(formula)
        if parameter.shape is not None:
            shape = (*value.shape[: len(ranges)], *map(self.ledger, parameter.shape))
            if ranges and len(shape) != len(value.shape):
                raise Unexportable("its vectors and matrices do not fit together")
            value = self.vectoriser.shaped(value, shape)
        return self.printer.doprint(self._use(value.code))

    def _refuse_other_unknowns(self) -> None:
        for name in sorted(self.used & self.inputs.by_name.keys()):
            found = self.inputs.by_name[name]
            is_given = self.result.kind == "conditional" and found.unit != self.result.unknown.whole
            if found.role == "unknown" and not is_given:
                raise Unexportable(f"its parameters depend on {source(found.unit)}")

    def _check(self, condition: Compare, ranges: tuple[Range, ...]) -> Expr:
        test: Node = condition
        match condition:
            case Compare((">",), (Call("det", (matrix,)), Num(0))):
                # In floating point, a singular matrix seldom has a determinant of exactly 0.
                test = call("regular", matrix)
        for index, count in ranges:
            test = Big("all", test, index, ONE, count)
        return self._use(self._value(test).code)

    def _data_checks(self, available: set[str]) -> Iterator[tuple[str, Expr]]:
        """That the data lie where the model says, as far as the arguments can tell."""
        unknowns = {unknown.name for unknown in self.bench.model.unknowns}
        for variable in self.bench.model.data:
            inside = None if variable.censored or variable.is_array else variable.inside()
            periodic = getattr(getattr(variable.form, "family", None), "periodic", False)
            if inside is None or periodic:
                continue
            indices = {index.name for index, _ in variable.ranges}
            for condition in [inside] if not names(inside) & unknowns else variable.conditions():
                units = [self.inputs.by_unit.get(Sym(name)) for name in names(condition) - indices]
                if all(found and found.name in available and found.role != "unknown" for found in units):
                    yield source(condition), self._check(condition, variable.ranges)

    def _lines(self, checks: dict[str, Expr]) -> list[Line]:
        """Each check comes as soon as it can be made."""
        lines: list[Line] = []
        pending = [name for name in self.assigned if name in self.used]
        while checks or pending:
            ready = [says for says, code in checks.items() if not {s.name for s in code.free_symbols} & set(pending)]
            lines += [Line(self.printer.doprint(idiom("check", checks.pop(says))), says=says) for says in ready]
            if pending:
                name = pending.pop(0)
                lines.append(Line(self.printer.doprint(self.assigned[name]), name))
        return lines

    def _assumed(self) -> list[str]:
        sizes = {size for found in self.inputs.by_unit.values() for size in found.sizes}
        assumed = []
        for name, found in self.inputs.by_name.items():
            if name in self.used and found.role == "constant" and found.domain and found.unit not in sizes:
                support = found.domain.value
                is_positive = names(found.unit) <= self.bench.symbols.positive and not support.space
                inside = support.written(Sym(name)) or (relation(Sym(name), ">", 0) if is_positive else None)
                assumed += [source(inside)] if inside else []
        return assumed
