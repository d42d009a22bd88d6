"""Saying which distribution a kernel turned out to be."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench, Claim
from symbayes.algebra.recognition import Fit
from symbayes.families.family import Domain
from symbayes.families.forms import Compound, Form, Named, Transformed, Truncated, at
from symbayes.notation.functions import density_of
from symbayes.notation.tree import (
    DOTS,
    INF,
    NEG_INF,
    ONE,
    ZERO,
    Apply,
    Big,
    Call,
    Frac,
    Group,
    Index,
    Mul,
    Node,
    Sym,
    equals,
    relation,
    replace,
    walk,
)
from symbayes.steps.blocks import Chain, Display, Say, Section, Step, say

VECTORS: dict[Domain | None, str] = {
    Domain.POSITIVE_VECTOR: "concentration_vector",
    Domain.SIMPLEX: "probability_vector",
}


def statistics_used(bench: Bench, chain: Chain) -> list[Node]:
    """The definition of each sample mean that the chain writes with a bar."""
    means = dict.fromkeys(
        p for step in chain.steps for p in walk(step.formula) if isinstance(p, Call) and p.name == "mean"
    )
    definitions: list[Node] = []
    for mean in means:
        (sample,) = mean.arguments
        if isinstance(sample, Sym) and sample.name in bench.model.values.samples:
            index, count = bench.model.values.samples[sample.name]
            definitions.append(
                equals(mean, Mul((Frac(ONE, count), Big("sum", Index(sample, (index,)), index, ONE, count))))
            )
    return definitions


def described(member: Named) -> Say:
    """The family and its convention in words: "gamma, with shape a and rate b"."""
    family = member.family
    roles = [
        say(f"parameter.{VECTORS.get(family.parameters.get(keyword), keyword)}", keyword=keyword, value=argument)
        for keyword, argument in zip(member.keywords, member.arguments, strict=True)
    ]
    return say("convention", roles=roles, counts=family.counts, called=family.called)


def distributed_as(subject: Node, given: Sequence[Node], form: Form) -> list[Node]:
    """θ | y ~ N(μₙ, σₙ²), followed by the range if it is truncated."""
    if isinstance(form, Transformed):
        inner = distributed_as(form.forward, given, form.source)
        return [replace(statement, {form.placeholder: form.forward}) for statement in inner]
    written = form.written()
    if written is None and isinstance(form, Compound):
        return []
    if written is None:
        return [equals(density_of(subject, given=tuple(given)), form.density(subject))]
    statement = relation(Apply(None, (subject,), tuple(given)) if given else subject, "~", written)
    inside = form.support.written(subject) if isinstance(form, Truncated) else None
    return [Call("truncated", (statement, inside))] if inside else [statement]


def with_range(statement: Node, form: Form, x: Node) -> Node:
    support = form.support
    if support.discrete and support.low != NEG_INF:
        following = [] if (support.low, support.high) == (ZERO, ONE) else [support.low + 1, DOTS]
        values = (support.low, *following, *([support.high] if support.high != INF else []))
        inside: Node | None = equals(x, Group("", values)) if not isinstance(support.low, Call) else support.written(x)
    else:
        inside = support.written(x)
    return statement if inside is None else Call("where", (statement, inside))


def conclude(
    bench: Bench,
    fit: Fit,
    x: Node,
    given: Sequence[Node],
    section: Section,
    *,
    component: bool = False,
    brief: bool = False,
) -> None:
    member, form = fit.member, fit.form
    if member is None and bench.is_conditional:
        section.say("conclusion.unnamed_conditional")
        return
    if member is None:
        section.say("conclusion.unnamed", discrete=form.support.discrete)
        statements = [equals(density_of(x, given=tuple(given)), Mul((1 / fit.normaliser, form.formula), spaced=True))]  # type: ignore[attr-defined]
        inside = form.support.written(x)
        section.show([*statements, *([inside] if inside else [])], boxed=not component)
        section.say("conclusion.normaliser")
        section.show(bench.stated(fit.defined))
        return
    if fit.change:
        _show_change(bench, fit, x, given, section)
    inner = form.source if isinstance(form, Transformed) else form
    if not brief:
        section.say(
            "conclusion.named",
            called=member.family.called,
            discrete=member.support.discrete,
            truncated=isinstance(inner, Truncated),
            convention=described(member),
        )
    section.add(result_of(bench, x, given, form, fit.defined, boxed=not component))


def result_of(
    bench: Bench, x: Node, given: Sequence[Node], form: Form, defined: Sequence[Node], *, boxed: bool = True
) -> Display:
    """The distribution, with the definitions of its parameters."""

    def density() -> Node:
        return with_range(equals(density_of(x, given=tuple(given)), form.density(x)), form, x)

    return Display((*distributed_as(x, given, form), *bench.stated(defined)), boxed, density if boxed else None)


def _show_change(bench: Bench, fit: Fit, x: Node, given: Sequence[Node], section: Section) -> None:
    assert fit.change is not None and isinstance(fit.form, Transformed)
    change, kernel = fit.change
    u = bench.fresh(["u", "v", "phi", "psi"])
    rename = {change.u: u}
    formula = replace(layout.written(kernel, discrete=change.support.discrete), rename)
    back, jacobian = replace(change.back, rename), replace(change.jacobian, rename)
    section.say(
        "conclusion.change",
        x=x,
        definition=equals(u, change.forward),
        back=equals(x, back),
        jacobian=None if jacobian == ONE else jacobian,
        range=change.support.written(u),
    )
    left = density_of(u, given=tuple(given))
    meaning = Mul((at(fit.form.density(x), x, back), jacobian))
    section.add(bench.confirmed(left, [Step("propto", formula)], Claim(u, change.support, {left: meaning})))
