"""What must hold for a function's result to be the posterior, whatever numbers it is called with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from symbayes.algebra.bench import Bench
from symbayes.algebra.conditions import is_evident
from symbayes.families.forms import Form, Named, Truncated
from symbayes.notation.tree import ZERO, Call, Compare, Frac, Mul, Node, Num, call, names, walk
from symbayes.programs.results import Result, members_of


def side_conditions(result: Result, bench: Bench) -> list[Compare]:
    assert result.form is not None
    needed: list[Compare] = []
    for condition in (*_inherited(result.form, result.kind, bench), *_own(result)):
        needed += [c for c in _essence(condition, needed, bench) if c not in needed]
    return needed


def _own(result: Result) -> Iterator[Compare]:
    """That the parameters are in range, which goes without saying if they only update a proper prior's."""
    prior = result.unknown.form
    for member in members_of(result.form):
        if isinstance(member, Named) and not (
            member is result.form and isinstance(prior, Named) and prior.family is member.family
        ):
            for domain, parameter in zip(member.family.parameters.values(), member.parameters, strict=True):
                yield from () if domain.value.space else domain.value.conditions(parameter)
        if isinstance(member, (Named, Truncated)):
            yield from member.requirements()


def _inherited(form: Form, kind: str, bench: Bench) -> Iterator[Compare]:
    """The derivation's conditions on what the form uses. A full conditional needs only its own inverses."""
    formulas = [bench.expanded(formula) for formula in form.formulas()]
    used = set().union(*map(names, formulas)) - {unknown.name for unknown in bench.model.unknowns}
    counts = (count for variable in bench.model.variables for _, count in variable.ranges)
    sizes = set().union(*map(names, (*counts, *(d for shape in bench.model.values.shapes.values() for d in shape))))
    parts = {part for formula in formulas for part in walk(formula)}
    for condition in bench.conditions:
        if not isinstance(condition, Compare):
            continue
        mentioned, left = names(bench.expanded(condition)), bench.expanded(condition.operands[0])
        is_inverted = isinstance(left, Call) and left.name == "det" and call("inv", *left.arguments) in parts
        if is_inverted or (kind == "posterior" and mentioned & used and mentioned <= used | sizes):
            yield condition


def _essence(condition: Compare, known: Sequence[Compare], bench: Bench) -> list[Compare]:
    """√(bₙ/(n aₙ)) > 0 as bₙ > 0, once aₙ > 0 is known; nothing if it is evident."""
    if not names(condition) or is_evident(bench, condition):
        return []
    if condition.operators != (">",) or condition.operands[1] != ZERO:
        return [condition]
    signs = (factor > 0 for factor in _factors(condition.operands[0]))
    open_signs = [sign for sign in signs if sign not in known and not is_evident(bench, sign)]
    return open_signs if len(open_signs) < 2 and all(map(names, open_signs)) else [condition]


def _factors(tree: Node) -> list[Node]:
    match tree:
        case Mul(parts) | Call("sqrt", parts):
            return [factor for part in parts for factor in _factors(part)]
        case Frac(top, bottom):
            return _factors(top) + _factors(bottom)
        case Num(value) if value > 0:
            return []
    return [tree]
