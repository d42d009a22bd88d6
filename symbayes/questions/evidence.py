"""evidence and log_evidence: the marginal density of the data, with every constant."""

from __future__ import annotations

from collections.abc import Sequence

from mpmath import mp

from symbayes.algebra import layout
from symbayes.algebra.bench import Claim
from symbayes.errors import SymbayesError
from symbayes.families.forms import Custom, Mixture, Points, Rule, total_of
from symbayes.joint.pieces import NOBODY, gathered, piece, together
from symbayes.laws.joint import JointLaws
from symbayes.laws.pairs import Pair
from symbayes.model.model import raw_density
from symbayes.notation.functions import density_of, log
from symbayes.notation.tree import ONE, Apply, Mul, Node, Sym, names, spaced
from symbayes.numerics.plane import Diverges
from symbayes.numerics.precision import Number
from symbayes.questions.asking import Asking, Solution
from symbayes.steps.blocks import Section, Step, say
from symbayes.steps.worlds import Reference


def evidence(ask: Asking) -> Solution:
    return _evidence(ask, logged=False)


def log_evidence(ask: Asking) -> Solution:
    return _evidence(ask, logged=True)


def _evidence(ask: Asking, *, logged: bool) -> Solution:
    if isinstance(ask.after, JointLaws):
        return _of_several(ask, logged=logged)
    bench, posterior = ask.bench, ask.posterior
    if posterior.weight is None or posterior.prior is None:
        raise SymbayesError(f"the prior of {posterior.unknown.key} is improper, so the evidence is undefined")
    closed = spaced(posterior.likelihood.constant, *_groups(posterior.weight))
    formula = log(closed) if logged else closed
    steps = _steps(ask, closed)

    def explain(section: Section, value: Number | None) -> None:
        section.say(
            "evidence.method",
            summed=isinstance(posterior.prior, (Points, Mixture)),
            L=Apply(Sym("L"), (posterior.unknown.node,)),
            constant=posterior.likelihood.constant != ONE,
        )
        _conclude(ask, section, closed, value, steps, logged=logged)

    return Solution(
        say("heading.evidence", logged=logged),
        lambda: bench.scope()(formula),
        explain,
        formula,
        numerical=isinstance(posterior.form, Custom),
    )


def _conclude(
    ask: Asking, section: Section, closed: Node | None, value: Number | None, steps: Sequence[Step], *, logged: bool
) -> None:
    model = ask.bench.model
    marginal = density_of(*model.observed)
    plain = (
        value
        if not logged
        else None
        if value is None
        else mp.exp(value)
        if closed is None
        else ask.arithmetic.value(closed)
    )
    section.add(ask.arithmetic.worked(marginal, closed, plain, *steps))
    if logged and value is not None:
        section.add(ask.arithmetic.worked(log(marginal), None, value))
    section.say("evidence.meaning", discrete=all(v.form.support.discrete or v.censored for v in model.data))


def _of_several(ask: Asking, *, logged: bool) -> Solution:
    """The constants that were set aside as each unknown was integrated out, over the prior's own."""
    if ask.bench.fixed:
        ask.after_the_data()
    assert isinstance(ask.after, JointLaws) and isinstance(ask.before, JointLaws)
    bench, unknowns = ask.bench, together(ask.bench.model.unknowns)
    after, before = (laws.network.chain_for(names(unknowns)) for laws in (ask.after, ask.before))
    inverted = [piece(1 / variable.factor(), variable.ranges) for variable in before.constants]
    constant = gathered(bench, [*after.constants, *inverted], NOBODY, unknowns)[1]
    pairs = [
        (Pair(bench, [ask.after.network.pair(t)]), sign)
        for chain, sign in ((after, 1), (before, -1))
        for t in chain.tangles
    ]
    closed = None if pairs else constant

    def compute() -> Number:
        scope = bench.scope()
        if not pairs:
            return scope(log(constant) if logged else constant)
        try:
            total = scope(log(constant)) + sum(sign * mp.mpf(pair.plane.log_total) for pair, sign in pairs)
        except Diverges:
            raise SymbayesError("the joint prior is improper, so the evidence is undefined") from None
        return total if logged else mp.exp(total)

    def explain(section: Section, value: Number | None) -> None:
        section.say("evidence.several", numerical=closed is None)
        _conclude(ask, section, closed, value, (), logged=logged)

    is_numerical = closed is None or any(isinstance(link.form, Custom) for link in after.links)
    return Solution(
        say("heading.evidence", logged=logged),
        compute,
        explain,
        closed and (log(closed) if logged else closed),
        numerical=is_numerical,
    )


def _groups(formula: Node) -> tuple[Node, ...]:
    return formula.factors if isinstance(formula, Mul) and formula.spaced else (formula,)


def _steps(ask: Asking, closed: Node) -> tuple[Step, ...]:
    """From the integral of likelihood times prior to the closed form, each step tested."""
    bench, posterior = ask.bench, ask.posterior
    model, x, prior, likelihood = bench.model, posterior.unknown.node, posterior.prior, posterior.likelihood
    assert prior is not None
    marginal = density_of(*model.observed)
    if isinstance(prior, (Points, Mixture)):
        # The weights have been tested with the posterior; what is new is the likelihood's constant.
        bench.confirmed(
            raw_density(model.data),
            [Step("=", spaced(likelihood.constant, likelihood.reduced))],
            Claim(x, prior.support),
        )
        return (Step("=", closed),)
    (update,) = posterior.updates
    stated, support = posterior.unknown.form, update.fit.form.support
    density = prior.density(x) if isinstance(stated, (Custom, Rule)) else stated.density(x)
    full = total_of(spaced(*(source.full for source in likelihood.sources), density), x, prior.support)
    constant = layout.constant_of(update.prior_kernel) / update.prior_total
    kernel = total_of(layout.written(update.kernel, discrete=support.discrete), x, support)
    member = update.fit.member
    steps = [
        Step("=", total_of(Mul((density_of(*model.observed, given=(x,)), density_of(x))), x, prior.support)),
        Step("=", full),
        Step("=", spaced(layout.constant_of(likelihood.kernel), constant, kernel), say("rule.constants_out", x=x)),
        Step("=", closed, say("rule.kernel_integral", called=member.family.called) if member else None),
    ]
    references = [
        Reference(x, update.fit.form),
        *(
            [Reference(x, Custom(layout.written(update.prior_kernel), x, prior.support))]
            if isinstance(prior, Custom)
            else []
        ),
    ]
    return bench.confirmed(marginal, steps, Claim(references=references)).steps
