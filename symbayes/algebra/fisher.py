"""The Fisher information, and the Jeffreys prior that is its square root."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench, Claim, FalseStep
from symbayes.algebra.kernel import factors, kernel_of
from symbayes.errors import SymbayesError
from symbayes.families.forms import Custom, Named, total_of
from symbayes.model.variable import Variable
from symbayes.notation.arrange import shortest
from symbayes.notation.functions import density_of, log, operator, sqrt
from symbayes.notation.printer import without_sign
from symbayes.notation.products import E
from symbayes.notation.symbols import Expr
from symbayes.notation.terms import is_zero, reduced, separate, summed
from symbayes.notation.tree import (
    HALF,
    ONE,
    Apply,
    Derivative,
    Frac,
    Index,
    Integral,
    Mul,
    Neg,
    Node,
    Sym,
    call,
    equals,
    names,
    plus,
    power,
    spaced,
    walk,
)
from symbayes.notation.tree import replace as substitute
from symbayes.steps.blocks import Section, Step, say


@dataclass(frozen=True)
class Information:
    symbol: Node
    formula: Node
    working: Section
    # Whether an expectation had no closed form and stays an integral.
    is_integral: bool


def fisher_information(bench: Bench, unknown: Variable) -> Information:
    """I(θ) = -E[∂² log p(y | θ)/∂θ²], added over the observations."""
    x, section = unknown.node, Section(say("heading.fisher"))
    symbol = Apply(Sym("I"), (x,))
    shares = [_share(bench, variable, unknown, section) for variable in bench.model.data]
    expected = plus(*(share[0] for share in shares))
    put_in = plus(*(share[1] for share in shares))
    is_integral = any(share[2] is None for share in shares)
    steps = [Step("=", expected), Step("=", put_in, say("rule.expectation"))]
    if not is_integral:
        total = sympy.Add(*(share[2] for share in shares))
        steps.append(Step("=", shortest(total, bench.symbols, reduced, sympy.factor)))
    section.say("fisher.total", several=any(variable.ranges for variable in bench.model.data) or len(shares) > 1)
    chain = bench.confirmed(symbol, steps, Claim(x, unknown.form.support))
    section.add(chain)
    return Information(symbol, chain.steps[-1].formula, section, is_integral)


def refuse_if_irregular(variable: Variable, unknown: Variable) -> None:
    support = variable.form.support
    if variable.is_array or unknown.is_array or unknown.ranges:
        raise SymbayesError(
            "the Fisher information and Jeffreys's prior are derived for single numbers, not for vectors, matrices or "
            "indexed unknowns; state the prior, as in Dirichlet([0.5, 0.5, 0.5]) or pdf(det(Sigma)^(-3/2))"
        )
    causes = {
        "the data are censored": variable.censored,
        f"the support of {variable.name} depends on {unknown.key}": unknown.name
        in names(support.low) | names(support.high),
        f"{unknown.key} is a whole number": unknown.form.support.discrete,
    }
    if cause := next((words for words, holds in causes.items() if holds), None):
        raise SymbayesError(
            f"there is no regular Fisher information, and so no Jeffreys prior, where {cause}; "
            f"state a prior, such as {unknown.key} ~ pdf(1/{unknown.key})"
        )


def _share(bench: Bench, variable: Variable, unknown: Variable, section: Section) -> tuple[Node, Node, Expr | None]:
    """One variable's information: as an expectation, with that worked out, and in SymPy."""
    x, symbols, support = unknown.node, bench.symbols, variable.form.support
    refuse_if_irregular(variable, unknown)
    density = variable.factor()
    abstract = density_of(variable.node, given=(x,))
    logged = log(abstract)
    written = log_of(density, x)
    score = symbols(written).diff(symbols(x))
    if score.has(sympy.Derivative, sympy.Subs):
        raise SymbayesError(
            f"the Fisher information of {variable.name} needs the derivative of a function with no closed form; "
            f"write the density out with pdf(...) or pmf(...), or state a prior for {unknown.key}"
        )
    curvature = score.diff(symbols(x))
    smooth = not score.has(sympy.sign)
    claim = Claim(x, unknown.form.support, {abstract: density, **{r.index: ONE for r in variable.ranges}})
    section.say("fisher.one", y=variable.node, sample=bool(variable.ranges))
    section.add(bench.confirmed(logged, [Step("=", written)], claim))
    for order, derivative in ((1, score), (2, curvature))[: 1 + smooth]:
        section.add(bench.confirmed(Derivative(logged, x, order), [Step("=", bench.written(derivative))], claim))
    expectations = _expectations(bench, variable, score, curvature) if smooth else None
    if expectations is None:
        integral = total_of(spaced(power(bench.written(score), 2), density), variable.node, support)
        integral = substitute(integral, {variable.node: bench.fresh("uvz")}) if variable.ranges else integral
        if support.discrete and isinstance(integral, Integral):
            integral = total_of(integral.body, integral.variable, support)
        expected = operator("E", power(Derivative(logged, x), 2), given=(x,))
        return _over_sample(variable, expected), _over_sample(variable, integral), None
    mean, used = expectations
    if used:
        section.say("fisher.using", facts=[equals(operator("E", t, given=(x,)), value) for t, value in used])
    total = -mean
    for index, count in variable.ranges:
        total = summed(sympy.factor_terms(reduced(total)), index, count, symbols)
    expected = operator("E", Derivative(logged, x, 2), given=(x,))
    return Neg(_over_sample(variable, expected)), _over_sample(variable, bench.written(-mean)), total


def log_of(density: Node, x: Node) -> Node:
    terms: list[Node] = []
    for base, exponent in factors(density, x):
        size = without_sign(exponent) or exponent
        term = size if base == E else log(base) if size == ONE else Mul((size, log(base)))
        terms.append(term if size is exponent else -term)
    return plus(*terms)


def _over_sample(variable: Variable, each: Node) -> Node:
    """n times one observation's share, unless covariates make the shares differ."""
    parts = (part for formula in variable.form.formulas() for part in walk(formula))
    if not variable.ranges or any(isinstance(part, Index) and part != variable.node for part in parts):
        return variable.over_sample("sum", each)
    return Mul((variable.ranges[0].count, each), spaced=isinstance(each, Frac))


def _expectations(
    bench: Bench, variable: Variable, score: Expr, curvature: Expr
) -> tuple[Expr, list[tuple[Node, Node]]] | None:
    """E[curvature], with the expectations that it took. The score has mean zero, which settles any one statistic."""
    symbols, y = bench.symbols, bench.symbols(variable.node)
    terms = separate(curvature, {y})
    if set(terms) <= {1}:
        return curvature, []
    statistic = _statistic(score, y, symbols(bench.model.unknowns[0].node))
    if (
        statistic is not None
        and (first := _linear_in(score, statistic, y))
        and (second := _linear_in(curvature, statistic, y))
    ):
        mean = sympy.factor(-first[0] / first[1])
        direct = curvature.xreplace({statistic: mean})
        put_in = direct if not direct.has(y) else second[0] + second[1] * mean
        return put_in, [(bench.written(statistic), bench.written(mean))]
    form = variable.form
    if (
        set(terms) <= {1, y, y**2}
        and isinstance(form, Named)
        and (centre := form.fact("mean"))
        and (spread := form.fact("variance"))
    ):
        moments = {y: symbols(centre.formula), y**2: symbols(spread.formula) + symbols(centre.formula) ** 2}
        used = [(bench.written(t), bench.written(moments[t])) for t in moments if t in terms]
        return sympy.Add(*(c * moments.get(t, 1) for t, c in terms.items())), used
    return None


def _statistic(score: Expr, y: Expr, x: Expr) -> Expr | None:
    for coefficient in separate(score, {x}).values():
        if coefficient.has(y):
            varying = coefficient.as_independent(y, as_Add=True)[1]
            return varying.as_independent(y, as_Add=False)[1]
    return None


def _linear_in(expression: Expr, statistic: Expr, y: Expr) -> tuple[Expr, Expr] | None:
    """(B, A), if the expression is A·statistic + B."""
    terms, own = separate(expression, {y}), separate(statistic, {y})
    leading = next(term for term in own if term != 1)
    gradient = terms.get(leading, sympy.S.Zero) / own[leading]
    if gradient == 0 or not all(is_zero(terms.get(t, 0) - gradient * own.get(t, 0)) for t in {*terms, *own} - {1}):
        return None
    return terms.get(1, sympy.S.Zero) - gradient * own.get(1, 0), gradient


def jeffreys_prior(bench: Bench, unknown: Variable) -> tuple[Variable, Section]:
    """p(θ) ∝ √I(θ)."""
    x, support = unknown.node, unknown.form.support
    information = fisher_information(bench, unknown)
    section = Section(
        say("heading.jeffreys"),
        [say("jeffreys.rule", x=x, information=information.symbol), *information.working.blocks],
    )
    root = call("sqrt", information.formula)
    claim = Claim(x, support, {information.symbol: information.formula})
    if information.is_integral:
        # The information of a location, a scale or a power is a constant times a power of it.
        candidates: list[Node] = [ONE, 1 / x, x**-HALF]
    else:
        kernel = kernel_of(root, x, bench.symbols, support=support)
        candidates = [layout.written(kernel)]
    for formula in candidates:
        try:
            steps = [Step("propto", sqrt(information.symbol)), Step("propto", formula, say("rule.drop", x=x))]
            chain = bench.confirmed(density_of(x), steps, claim)
        except FalseStep:
            if not information.is_integral:
                raise
            continue
        section.say("jeffreys.therefore", range=support.written(x))
        section.add(chain)
        return replace(unknown, form=Custom(formula, x, support)), section
    raise SymbayesError(f"the Fisher information for {unknown.key} has no closed form; state the prior with pdf(...)")
