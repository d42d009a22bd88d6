"""Questions about a whole vector, matrix or group of unknowns."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

from symbayes.algebra.conclusions import distributed_as
from symbayes.errors import SymbayesError
from symbayes.families.forms import Named
from symbayes.laws.joint import JointLaws
from symbayes.laws.law import Law
from symbayes.model.validity import within
from symbayes.notation.arrays import as_vector
from symbayes.notation.matrices import is_array, shape_of
from symbayes.notation.source import source
from symbayes.notation.tree import ONE, Compare, Group, Index, Node, Num, equals
from symbayes.questions import hypotheses, intervals, moments, regions, shape
from symbayes.questions.asking import Asking, Solution
from symbayes.steps.blocks import Section, Table, say

Solve = Callable[[Asking], Solution]
MOST_ENTRIES = 400
ENTRY_BY_ENTRY = (moments.mean, moments.standard_deviation, intervals.median, intervals.quantile, intervals.interval)


def solved_for_arrays(solve: Solve, ask: Asking) -> Solution | None:
    """None unless the question's subject is an array or a tuple of unknowns."""
    laws, subject = ask.laws, ask.arguments[0] if ask.arguments else None
    if isinstance(subject, Compare) and subject.operators == ("=",) and solve is hypotheses.probability:
        subject, point = subject.operands
    else:
        point = ask.arguments[-1] if subject is not None else ONE
    is_tuple = isinstance(subject, Group) and subject.brackets == "()"
    if subject is None or not isinstance(laws, JointLaws) or not (is_tuple or laws.is_array(subject)):
        return None
    member, law = None, None
    with suppress(SymbayesError):
        law = None if is_tuple else laws.of_quantity(subject)
        member = law.member if law else None
    if solve is intervals.hpd:
        return regions.joint_region(ask, laws, subject, law, lambda: _entries(ask, laws, subject)[0])
    if law and member and solve is shape.distribution:
        return _distribution(ask, law, member)
    if law and member and (solve is shape.density or (solve is hypotheses.probability and member.support.discrete)):
        return _at_point(ask, law, member, point)
    name = "mean" if solve is moments.mean else "mode" if solve is shape.mode else None
    fact = member.fact(name) if member and name else None
    if law and name and fact and False not in map(ask.bench.decides, fact.conditions):
        return _by_formula(ask, law, name, fact.formula)
    entries, width = _entries(ask, laws, subject)
    if solve is moments.variance and width == 1:
        parts = [moments.covariance(replace(ask, arguments=pair)) for pair in product(entries, repeat=2)]
        return _tabled(
            ask, parts, entries, len(entries), say("heading.covariance_matrix", g=subject, prior=ask.about_prior)
        )
    if solve not in (*ENTRY_BY_ENTRY, moments.variance):
        raise SymbayesError(f"this question is about one number, such as {source(entries[0])}")
    parts = [solve(replace(ask, arguments=(entry, *ask.arguments[1:]))) for entry in entries]
    heading = replace(parts[0].heading, slots={**parts[0].heading.slots, "g": subject})
    return _tabled(ask, parts, entries, width, heading)


def _entries(ask: Asking, laws: JointLaws, subject: Node) -> tuple[list[Node], int]:
    """Each entry, row by row, and how many make a row."""
    if isinstance(subject, Group):
        return list(subject.items), 1
    sizes, scope = laws.network.sizes_of(source(subject)), ask.bench.scope()
    if not all(map(scope.has, sizes)) or len(sizes) > 2:
        raise SymbayesError(f"the size of {source(subject)} is not known; ask about one entry, or give the data")
    counts = [int(scope(size)) for size in sizes]
    positions = list(product(*(range(1, count + 1) for count in counts)))
    if len(positions) > MOST_ENTRIES:
        raise SymbayesError(
            f"{source(subject)} is past the limit of {MOST_ENTRIES} entries for this question; ask about one"
        )
    return [Index(subject, tuple(map(Num, position))) for position in positions], counts[-1] if len(counts) == 2 else 1


def _by_formula(ask: Asking, law: Law, kind: str, formula: Node) -> Solution:
    def explain(section: Section, value: Any) -> None:
        assert law.member is not None
        section.say("moment.family", called=law.member.family.called, conditions=[])
        section.add(ask.arithmetic.worked(law.of("E" if kind == "mean" else kind, law.variable), formula, value))

    heading = say(f"heading.{kind}", g=law.variable, prior=ask.about_prior, future=ask.is_about_the_future)
    return Solution(heading, lambda: ask.bench.scope()(formula), explain, formula, (law,))


def _at_point(ask: Asking, law: Law, member: Named, typed: Node) -> Solution:
    point, name = as_vector(typed), ask.bench.fresh(["z", "u", "x"])
    ask.bench.definitions[name], formula = point, member.density(name)
    rank = 2 if member.support.space == "definite" else 1

    def compute() -> Any:
        scope = ask.bench.scope()
        if shape_of(scope(point)) != (scope(member.size),) * rank:
            raise SymbayesError(f"{source(typed)} does not have the size of {source(law.variable)}")
        return scope(formula) if within(scope(point), member.support, scope) else 0

    def explain(section: Section, value: Any) -> None:
        section.say("density.at", point=equals(name, point), numerical=False)
        section.add(
            ask.arithmetic.worked(
                law.density_symbol(equals(law.variable, name)), formula if value != 0 else None, value
            )
        )

    heading = say("heading.density", g=law.variable, point=point, prior=ask.about_prior, future=ask.is_about_the_future)
    return Solution(heading, compute, explain, formula, (law,))


def _distribution(ask: Asking, law: Law, member: Named) -> Solution:
    def explain(section: Section, _: object) -> None:
        section.say("distribution.result", values=bool(ask.bench.model.values))
        section.show([ask.arithmetic.with_values(distributed_as(law.variable, law.given, member)[0])])

    heading = say("heading.distribution", g=law.variable, prior=ask.about_prior)
    return Solution(heading, lambda: None, explain, laws=(law,), form=member)


def _tabled(ask: Asking, parts: list[Solution], entries: list[Node], width: int, heading: Any) -> Solution:
    def compute() -> list[Any]:
        values = [part.answer(part.compute()) for part in parts]
        return values if width == 1 else [values[k : k + width] for k in range(0, len(values), width)]

    def explain(section: Section, values: list[Any] | None) -> None:
        if values is None:
            section.say("entries.needs_values")
        elif width > 1:
            section.say("entries.matrix")
            section.show([ask.arithmetic.number(values)])
        else:
            section.say("entries.each")
            cells = [
                Group("[]", tuple(ask.arithmetic.numbers(v))) if is_array(v) else ask.arithmetic.number(v)
                for v in values
            ]
            section.add(Table((say("table.entry"), say("table.value")), tuple(zip(entries, cells, strict=True))))

    return Solution(heading, compute, explain, laws=parts[0].laws, numerical=any(part.numerical for part in parts))
