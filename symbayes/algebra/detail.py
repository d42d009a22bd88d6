"""The smaller steps that standard notes pass over. They are worked out, and tested, only when they are asked for."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra import layout, rules
from symbayes.algebra.bench import Bench, Claim, FalseStep
from symbayes.algebra.likelihood import Source, restricted
from symbayes.model.model import Model
from symbayes.model.variable import Variable
from symbayes.notation.functions import density_of, exp
from symbayes.notation.tree import (
    ONE,
    TWO,
    Add,
    Big,
    Frac,
    Group,
    Index,
    Mul,
    Neg,
    Node,
    Pow,
    names,
    plus,
    rebuilt,
    spaced,
    times,
    walk,
)
from symbayes.steps.blocks import Chain, Step, say


def parents_of(variable: Variable, model: Model) -> tuple[Node, ...]:
    """The unknowns in its distribution, each with the index that it has there."""
    parts = [part for formula in variable.form.formulas() for part in walk(formula) if isinstance(part, Index)]
    used = [u for u in model.unknowns if u.name in variable.mentions]
    return tuple(next((p for p in parts if p.base == u.whole), u.node) if u.ranges else u.node for u in used)


def from_bayes_theorem(model: Model, variables: Sequence[Variable], steps: Sequence[Step]) -> tuple[Step, ...]:
    """p(θ | y) ∝ p(y | θ) p(θ) = Π p(yᵢ | θ) p(θ), before the step that writes the densities out."""
    if not steps or steps[0].rule != say("rule.multiply"):
        return tuple(steps)
    data, unknowns = ([v for v in variables if (v.name in {d.name for d in model.data}) == k] for k in (True, False))
    given = tuple(unknown.whole for unknown in unknowns)
    whole = spaced(density_of(*(v.whole for v in data), given=given) if data else ONE, density_of(*given))
    opening = [Step("propto", whole, say("rule.bayes"))]
    if not any(variable.censored or variable.jointly for variable in variables):
        factors = spaced(*(v.over_sample("prod", density_of(v.node, given=parents_of(v, model))) for v in variables))
        opening += [Step("=", factors, say("rule.factor"))] if factors != whole else []
    return (*opening, steps[0]._replace(rule=say("rule.densities")), *steps[1:])


def in_smaller_steps(bench: Bench, product: rules.Product, chain: Chain, claim: Claim) -> tuple[Step, ...]:
    """The chain, with whichever of the moves between its steps apply."""
    moves = [
        rules.multiply,
        _take_products,
        rules.drop_constants,
        _multiply_out_squares,
        rules.expand,
        rules.collect,
        _factor_out_precision,
        _add_and_subtract,
        rules.name_parameters,
    ]
    steps = chain.steps
    # Where a smaller step cannot be confirmed, the standard ones still hold.
    with suppress(FalseStep):
        steps = bench.confirmed(chain.left, (move(product) for move in moves), claim).steps
    if any(step.rule == say("rule.add_and_subtract") for step in steps):
        steps = (*steps[:-1], steps[-1]._replace(rule=say("rule.drop", x=product.x)))
    if any(step.rule == say("rule.multiply_out") for step in steps):
        summed = say("rule.sum_and_drop" if any(s.variable.ranges for s in product.sources) else "rule.drop_all")
        steps = tuple(step._replace(rule=summed) if step.rule == say("rule.expand_squares") else step for step in steps)
    return steps if bench.model.parent else from_bayes_theorem(bench.model, bench.model.variables, steps)


def _take_products(product: rules.Product) -> Step | None:
    """Π c a^yᵢ = cⁿ a^Σyᵢ."""

    def taken(source: Source) -> Node:
        if not isinstance(source.full, Big):
            return source.full
        kernel = source.kernel if source.kernel.unopened is None else replace(source.kernel, offset=sympy.S.Zero)
        return times(layout.constant_of(kernel), source.plain)

    if any(source.kernel.loose or source.limits for source in product.sources):
        return None
    return Step("propto", spaced(*map(taken, product.sources)), say("rule.take_product"))


def _multiply_out_squares(product: rules.Product) -> Step | None:
    """(a - b)² = a² - 2ab + b²."""

    def opened(tree: Node) -> Node:
        match tree:
            case Pow(Add((a, Neg(b))), exponent) if exponent == TWO and names(tree) & names(product.x):
                return Group("()", (Add((Pow(a, TWO), Neg(times(2, a, b)), Pow(b, TWO))),))
        return rebuilt(tree, opened)

    before = spaced(*(source.plain for source in product.sources))
    if opened(before) == before or rules.expand(product) is None:
        return None
    return Step("propto", opened(before), say("rule.multiply_out"))


def _square_step(product: rules.Product, rule: str, *, completed: bool) -> Step | None:
    member, x = product.fit.member, product.x
    if member is None or rules.name_parameters(product) is None or not layout.has_square_to_complete(product.kernel):
        return None
    mean, variance = member.fact("mean"), member.fact("variance")
    if mean is None or variance is None:
        return None
    centre = mean.formula
    inside = (Pow(x - centre, TWO), Neg(Pow(centre, TWO))) if completed else (Pow(x, TWO), Neg(times(2, centre, x)))
    formula = exp(Neg(Mul((Frac(ONE, times(2, variance.formula)), Group("[]", (plus(*inside),))))))
    return Step("propto", restricted(formula, product.inside), say(rule))


def _factor_out_precision(product: rules.Product) -> Step | None:
    """Aθ² - 2Bθ = (θ² - 2mθ)/v, with v = 1/A and m = B/A."""
    return _square_step(product, "rule.name_parameters", completed=False)


def _add_and_subtract(product: rules.Product) -> Step | None:
    """θ² - 2mθ = (θ - m)² - m²."""
    return _square_step(product, "rule.add_and_subtract", completed=True)
