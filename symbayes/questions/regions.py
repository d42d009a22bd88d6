"""Joint HPD regions: an ellipsoid for a normal or t vector, and otherwise the threshold of the joint density."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.forms import Named
from symbayes.laws.joint import JointLaws
from symbayes.laws.law import Law
from symbayes.laws.pairs import Pair
from symbayes.notation import arrays
from symbayes.notation.functions import density_of
from symbayes.notation.source import source
from symbayes.notation.tree import Add, Call, Compare, Group, Node, Num, Sym, equals, relation
from symbayes.questions.asking import Asking, Solution
from symbayes.questions.intervals import percent
from symbayes.steps.blocks import Section, say


def joint_region(
    ask: Asking, laws: JointLaws, subject: Node, law: Law | None, entries: Callable[[], list[Node]]
) -> Solution:
    level = ask.level(1)
    heading = say("heading.hpd", percent=percent(ask, level), g=subject, prior=ask.about_prior)
    member = law.member if law and law.member and law.member.family.squared_radius else None
    if member is None and not (law and law.member):
        member = _elliptical(laws, entries())
    if member is not None:
        return _ellipsoid(ask, subject, member, level, heading, (law,) if law else ())
    own = [laws.network.in_own_terms(entry) for entry in entries()]
    links = laws.network.links(*own)
    if (
        len(own) != 2
        or any(link.is_array for link in links)
        or set((pair := Pair(ask.bench, links)).variables) != set(own)
    ):
        raise SymbayesError(
            f"a joint region is found for a normal or t vector, or for two numbers whose joint density is known; "
            f"ask about {source(entries()[0])} alone"
        )
    k = Sym("k_alpha")

    def explain(section: Section, threshold: Any) -> None:
        region = Group("{}", (Compare((":",), (subject, density_of(*own, given=laws.network.given) >= k)),))
        section.say("hpd.definition", set=equals(Sym("C"), region), k=k, level=level, discrete=False)
        if threshold is not None:
            section.say("region.threshold")
            section.show([relation(k, "approx", ask.arithmetic.number(threshold))])

    return Solution(
        heading,
        lambda: mp.exp(pair.plane.threshold(float(ask.shares(level)[0]))),
        explain,
        extras=lambda k: {"threshold": k},
        numerical=True,
    )


def _elliptical(laws: JointLaws, entries: list[Node]) -> Named | None:
    """The entries as one vector, if they and their sums are all normal, or all t on the same degrees of freedom."""

    def member_of(g: Node) -> Named | None:
        try:
            member = laws.law(g).member
        except SymbayesError:
            return None
        return member if member and member.family.diagonal else None

    def square(member: Named) -> Node:
        assert member.family.diagonal
        return member.family.diagonal(member.parameters[-1])

    singles = [member for entry in entries if (member := member_of(entry))]
    if len(singles) < len(entries) or not (vector := singles[0].family.of_vectors):
        return None
    rows = [[square(member)] * len(entries) for member in singles]
    for i, first in enumerate(singles):
        for j, second in enumerate(singles[:i]):
            both = member_of(Add((entries[j], entries[i])))
            if (
                both is None
                or not both.family is first.family is second.family
                or both.parameters[:-2] != first.parameters[:-2]
            ):
                return None
            rows[i][j] = rows[j][i] = (square(both) - square(first) - square(second)) / 2
    centre = Call("vector", tuple(member.parameters[-2] for member in singles))
    matrix = Call("vector", tuple(Call("vector", tuple(row)) for row in rows))
    return Named(
        CATALOGUE[vector],
        (*singles[0].parameters[:-2], centre, matrix),
        size=Num(len(entries)),
    )


def _ellipsoid(ask: Asking, subject: Node, member: Named, level: Node, heading: Any, laws: tuple[Law, ...]) -> Solution:
    """(x - m)′S⁻¹(x - m) is χ² on k degrees of freedom for a normal, and k times an F for a t."""
    bench, (*df, centre, matrix), size = ask.bench, member.parameters, member.size
    m, shape, radius = bench.fresh("mu"), bench.fresh(["S", "A", "M"]), bench.fresh("cr")
    assert member.family.squared_radius
    family, parameters = member.family.squared_radius(*member.inputs)
    law = Law(bench, radius, Named(CATALOGUE[family], parameters), ())

    def compute() -> list[Any]:
        scope, squared = bench.scope(), law.numeric.quantile(*ask.shares(level))
        return [scope(centre), scope(matrix), squared]

    def explain(section: Section, values: list[Any] | None) -> None:
        inside = arrays.quadratic(subject - m, arrays.inverse(shape)) <= radius
        section.say("region.ellipsoid", g=subject, called=member.family.called)
        section.show([equals(Sym("C"), Group("{}", (Compare((":",), (subject, inside)),)))])
        section.say("region.radius", c=radius, level=level, size=size, df=df[0] if df else None)
        if values is None:
            section.show([equals(m, centre), equals(shape, matrix)])
        else:
            section.show(
                [ask.arithmetic.stated(name, value) for name, value in zip((m, shape, radius), values, strict=True)]
            )

    def extras(values: list[Any]) -> dict[str, Any]:
        return dict(zip(("centre", "matrix", "squared_radius"), values, strict=True))

    return Solution(heading, compute, explain, laws=laws, answer=lambda values: values[2], extras=extras)
