"""Questions that give values to some unknowns, as in E(mu | sigma^2 = 0.02)."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from mpmath import mp

from symbayes.algebra.bench import Bench
from symbayes.algebra.conclusions import distributed_as
from symbayes.errors import SymbayesError
from symbayes.families.forms import Custom
from symbayes.joint.elimination import factorised
from symbayes.language.sizes import set_sizes
from symbayes.laws.joint import JointLaws
from symbayes.model.validity import shown, within
from symbayes.model.variable import Variable
from symbayes.notation.arrays import as_vector
from symbayes.notation.evaluate import Missing, Scope, root_of
from symbayes.notation.source import source
from symbayes.notation.tree import TWO, Compare, Logic, Node, Pow, Sym, children, names
from symbayes.questions.arithmetic import Arithmetic
from symbayes.steps.blocks import Section, say


def conditioned(bench: Bench, conditions: Sequence[Node], digits: int, *, about_prior: bool) -> JointLaws:
    model = bench.model
    values = replace(model.values, scalars=dict(model.values.scalars), lists=dict(model.values.lists), statistics={})
    fixed: list[Variable] = []
    for condition in (
        part for c in conditions for part in (c.parts if isinstance(c, Logic) and c.operator == "and" else (c,))
    ):
        unknown, (left, right) = _unknown_in(condition, model.unknowns), children(condition)
        if unknown in fixed or names(right) & {variable.name for variable in model.unknowns}:
            raise SymbayesError(f"give {unknown.key} one value, which no other unknown enters")
        fixed.append(unknown)
        if unknown.ranges or unknown.is_array:
            try:
                values.lists[unknown.name] = _as_tuples(model.values.scope()(as_vector(right)))
            except Missing:
                raise SymbayesError(f"{unknown.name} needs a list of numbers") from None
            continue
        (root, formula), *_ = root_of(left, right).items()
        if left == unknown.node == Pow(root, TWO):
            values.scalars[left] = right
        else:
            values.scalars[root] = formula
    set_sizes(values)
    for unknown in fixed:
        _check(unknown, values.scope())
    rest = tuple(unknown for unknown in model.unknowns if unknown not in fixed)
    given = (*(unknown.whole for unknown in fixed), *(() if about_prior else model.observed))
    own = bench.fixing(
        replace(model, unknowns=rest, values=values, parent=model, given=given), {unknown.name for unknown in fixed}
    )
    chain = factorised(own, rest, [*(() if about_prior else model.data), *fixed], given)
    section = Section(say("heading.given_values", values=list(conditions)), [say("gibbs.at_values")])
    if chain.tangles or any(link.given != given or isinstance(link.form, Custom) for link in chain.links):
        return JointLaws(own, lambda _: chain, about_prior, given, chain.sections)
    for link in chain.links:
        section.show(distributed_as(link.node, given, link.shown))
    arithmetic = Arithmetic(own, digits)
    for name in chain.defined:
        formula = own.definitions[name]
        section.add(arithmetic.worked(name, formula, arithmetic.value(name)))
    return JointLaws(own, lambda _: chain, about_prior, given, [section] if chain.links else [])


def _unknown_in(condition: Node, unknowns: Sequence[Variable]) -> Variable:
    if isinstance(condition, Compare) and condition.operators == ("=",):
        roots = list(root_of(condition.operands[0]))
        for unknown in unknowns:
            if roots == [Sym(unknown.name)]:
                return unknown
    example = next((u.key for u in reversed(unknowns) if not u.ranges and not u.is_array), "sigma^2")
    raise SymbayesError(
        f"after the bar, give a whole unknown its value, as in {example} = 2 or theta = [1, 2]; not {source(condition)}"
    )


def _as_tuples(value: object) -> object:
    return tuple(map(_as_tuples, value)) if isinstance(value, (list, tuple)) else value


def _check(unknown: Variable, scope: Scope) -> None:
    with mp.workdps(40):
        for row in scope.rows(unknown.ranges):
            with suppress(Missing):
                if not within(value := row(unknown.node), unknown.form.support, row):
                    raise SymbayesError(f"{unknown.key} cannot be {shown(value)}: that is outside its prior's support")
