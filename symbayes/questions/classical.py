"""weight, fisher_information and p_value: where the posterior meets classical statistics."""

from __future__ import annotations

from mpmath import mp

from symbayes.algebra.conclusions import distributed_as
from symbayes.algebra.fisher import fisher_information
from symbayes.algebra.meaning import maximum_likelihood, weighted_average
from symbayes.algebra.sampling import sampling_distribution
from symbayes.errors import SymbayesError
from symbayes.families.family import Support
from symbayes.families.forms import at
from symbayes.laws.events import Event
from symbayes.laws.law import Law
from symbayes.model.assumptions import conditions_on
from symbayes.notation.source import source
from symbayes.notation.tree import INF, NEG_INF, TWO, Frac, Mul, call, equals, relation
from symbayes.numerics.precision import Number, Real
from symbayes.questions.asking import Asking, Solution
from symbayes.steps.blocks import Section, Step, say


def weight(ask: Asking) -> Solution:
    ask.after_the_data()
    law, bench = ask.the_unknown(), ask.bench
    if ask.posterior.prior is None:
        raise SymbayesError("an improper prior has no mean, so the posterior mean is not a weighted average")
    average = weighted_average(bench, ask.posterior)
    if average is not None:
        formula = bench.definitions[average.weight]

        def explain(section: Section, value: Number | None) -> None:
            section.say("weight.method", estimate=average.estimate)
            section.add(ask.arithmetic.worked(average.weight, formula, value))

        return Solution(say("heading.weight"), lambda: bench.scope()(formula), explain, formula)
    root = maximum_likelihood(ask.posterior.likelihood.kernel)
    if root is None or ask.posterior.likelihood.limits:
        raise SymbayesError(
            "the posterior mean of this model is not a weighted average of an estimate and the prior mean"
        )
    x, estimate, prior = law.variable, bench.written(root), ask.before.unknown
    ratio = Frac(law.of("E", x) - prior.of("E", x), estimate - prior.of("E", x))

    def compute() -> Real:
        before, top = prior.expect(x), bench.scope().real(estimate)
        if not mp.isfinite(before + top) or mp.almosteq(before, top, mp.sqrt(mp.eps), 0):
            raise SymbayesError("there is no weight: the prior mean and the estimate must be finite and differ")
        return (law.expect(x) - before) / (top - before)

    def explain_ratio(section: Section, value: Number | None) -> None:
        section.say("weight.ratio", estimate=estimate)
        section.add(ask.arithmetic.worked(bench.fresh("wq"), None, value, Step("=", ratio)))

    return Solution(say("heading.weight"), compute, explain_ratio, numerical=True)


def information(ask: Asking) -> Solution:
    bench = ask.bench
    unknown = next((unknown for unknown in bench.model.unknowns if unknown.whole == ask.quantity()), None)
    if unknown is None:
        raise SymbayesError(f"the Fisher information is about an unknown itself: write {bench.model.unknowns[0].key}")
    data = [variable for variable in bench.model.data if unknown.name in variable.mentions]
    if not data:
        raise SymbayesError(f"the likelihood does not involve {unknown.key}, so it has no information about it")
    found = fisher_information(bench if bench.model.is_scalar else bench.part(unknown, data, ()), unknown)

    def explain(section: Section, value: Number | None) -> None:
        section.add(*found.working.blocks)
        if ask.bench.model.values and (chain := ask.arithmetic.worked(found.symbol, found.formula, value)).steps[1:]:
            section.say("fisher.with_values")
            section.add(chain)

    return Solution(say("heading.fisher"), lambda: ask.bench.scope()(found.formula), explain, found.formula)


def p_value(ask: Asking) -> Solution:
    """The tail of the sufficient statistic's distribution at the boundary of H₀."""
    ask.after_the_data()
    bench, unknown = ask.bench, ask.posterior.unknown
    null = Event(ask.after.base(ask.arguments[0])[1][0], ask.after.unknown)
    side = null.interval(Support()) if null.point is None else None
    if null.point is None and (side is None or (side.low == NEG_INF) == (side.high == INF)):
        raise SymbayesError(
            f"a p-value needs a point or one side for H0, as in {unknown.key} = 0 or {unknown.key} <= 0"
        )
    boundary = null.point if side is None else side.high if side.low == NEG_INF else side.low
    assert boundary is not None
    for _, condition in conditions_on(unknown, bench.model.data):
        if bench.decides(at(condition, unknown.node, boundary)) is False:
            raise SymbayesError(f"{source(boundary)} is not a possible value: the model needs {source(condition)}")
    sampling = sampling_distribution(bench, ask.posterior.likelihood, unknown, boundary)
    symbol = bench.fresh("TS")
    law = Law(bench, symbol, sampling.form, (equals(unknown.node, boundary),))
    tails = [Event(relation(symbol, op, sampling.observed), law) for op in (">=", "<=")]
    if side is not None:
        tails = tails[:1] if (side.low == NEG_INF) == sampling.rises else tails[1:]

    def compute() -> list[Real]:
        masses = [tail.probability() for tail in tails]
        return [*masses, min(1, len(masses) * min(masses))]

    def explain(section: Section, values: list[Real] | None) -> None:
        section.say(
            "p_value.method",
            statistic=equals(symbol, sampling.statistic),
            boundary=law.given[0],
            both=side is None,
            named=sampling.form.written() is not None,
        )
        section.show(distributed_as(symbol, law.given, sampling.form))
        section.say("p_value.tail", both=side is None, known=bool(values))
        k = min(range(len(tails)), key=values.__getitem__) if values else 0
        for tail in tails[k : k + 1] if values else tails:
            section.add(ask.arithmetic.worked(law.of("P", tail.tree), tail.formula(), values[k] if values else None))
        if side is None:
            section.say("p_value.doubled", value=values and ask.arithmetic.brief(ask.arithmetic.snapped(values[-1])))
        section.say("p_value.meaning")

    formulas = [tail.formula() for tail in tails]
    known = [formula for formula in formulas if formula is not None]
    formula = None if len(known) < len(tails) else known[0] if side else call("min", 1, *(Mul((TWO, f)) for f in known))
    return Solution(
        say("heading.p_value", null=ask.arguments[0]), compute, explain, formula, answer=lambda values: values[-1]
    )
