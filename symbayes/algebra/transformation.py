"""The distribution of a one-to-one function of a continuous quantity, with its Jacobian."""

from __future__ import annotations

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench, Claim
from symbayes.algebra.conclusions import described, distributed_as
from symbayes.algebra.kernel import kernel_of
from symbayes.algebra.recognition import Recogniser
from symbayes.algebra.substitution import substitution
from symbayes.families.forms import Compound, Custom, Form, Mixture, Points, Transformed, at
from symbayes.notation.functions import absolute, density_of
from symbayes.notation.tree import Derivative, Mul, Node, equals, spaced
from symbayes.steps.blocks import Section, Step, say
from symbayes.steps.worlds import Reference, Worlds


def transformed(
    bench: Bench, g: Node, x: Node, form: Form, given: tuple[Node, ...], section: Section, worlds: Worlds
) -> tuple[Node, Form] | None:
    """p(u) = p(x(u)) |dx/du|. Gives the name u for g and its form, or None if g is not one-to-one."""
    if form.support.discrete or isinstance(form, (Points, Mixture, Compound)):
        return None
    if substitution(bench, x, form.support, g) is None:
        return None
    u = bench.name_for(g, ["phi", "psi", "u", "v"])
    change = substitution(bench, x, form.support, g, u)
    assert change is not None
    derivative = absolute(Derivative(x, u))
    section.say(
        "transform.invert", definition=equals(u, g), back=equals(x, change.back), range=change.support.written(u)
    )
    claim = Claim(u, change.support, references=[Reference(x, form)] if isinstance(form, Custom) else [], worlds=worlds)
    bench.confirmed(absolute(Derivative(change.back, u)), [Step("=", change.jacobian)], claim)
    bench.confirmed(at(g, x, change.back), [Step("=", u)], claim)
    section.show([equals(derivative, change.jacobian)])
    density = change.density(form.density(x))
    kernel = kernel_of(density, u, bench.symbols, support=change.support)
    fit = Recogniser(bench, worlds=worlds).named(kernel, change.support)
    named = fit if fit and fit.member and not isinstance(fit.form, Transformed) else None
    steps = [
        Step("=", Mul((density_of(x, given=given), derivative))),
        Step("=", density),
        Step(
            "propto" if named else "=",
            layout.written(kernel) if named else spaced(layout.constant_of(kernel), layout.written(kernel)),
            say("rule.tidy"),
        ),
    ]
    section.say("transform.density")
    section.add(bench.confirmed(density_of(u, given=given), steps, claim))
    if named is None or named.member is None:
        section.say("transform.unnamed")
        return u, Custom(steps[-1].formula, u, change.support)
    bench.confirmed(density, [Step("=", named.form.density(u))], claim)
    section.say(
        "predictive.named", called=named.member.family.called, convention=described(named.member), shifted=False
    )
    section.show(distributed_as(u, given, named.form), boxed=True)
    return u, named.form
