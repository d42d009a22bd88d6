"""Expectations in closed form: E g(θ) is one normaliser over another when g times the kernel keeps its family."""

from __future__ import annotations

import sympy

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench
from symbayes.algebra.kernel import kernel_of
from symbayes.algebra.recognition import Recogniser
from symbayes.families.family import When
from symbayes.families.forms import Compound, Form, Mixture, Named, Points, Transformed, Truncated, at
from symbayes.notation.arrange import shortest
from symbayes.notation.symbols import Expr, Gamma
from symbayes.notation.terms import cancel_gammas, separate
from symbayes.notation.tree import (
    ONE,
    ZERO,
    Call,
    Compare,
    Frac,
    Node,
    Pow,
    Sym,
    call,
    names,
    plus,
    power,
    rebuilt,
    size,
    spaced,
    walk,
)

MOST_TERMS = 6


def expectation(bench: Bench, g: Node, x: Node, form: Form) -> When | None:
    if not names(g) & names(x):
        return When(g)
    match form:
        case Points(values, masses):
            return When(plus(*(spaced(at(g, x, value), mass) for value, mass in zip(values, masses, strict=True))))
        case Mixture(weights, components):
            parts = [expectation(bench, g, x, component) for component in components]
            known = [part for part in parts if part]
            formula = plus(
                *(
                    spaced(weight, part.formula)
                    for weight, part in zip(weights, known, strict=False)
                    if part.formula != ZERO
                )
            )
            return When(formula, sum((part.conditions for part in known), ())) if len(known) == len(parts) else None
        case Transformed():
            return expectation(bench, at(g, x, form.back), form.placeholder, form.source)
        case Compound(conditional, parameter, mixing):
            inner = expectation(bench, g, x, conditional)
            if inner is None or any(names(condition) & names(parameter) for condition in inner.conditions):
                return None
            outer = expectation(bench, inner.formula, parameter, mixing)
            return outer and When(outer.formula, inner.conditions + outer.conditions)
        case Truncated(Named() as whole, domain) if g == x and whole.family.truncated_mean:
            return whole.fact("truncated_mean", domain.low, domain.high, form.kept)
        case Named() if g == x:
            return _unnested(bench, form.fact("mean"))
        case Named() | Truncated(Named(), _):
            return _term_by_term(bench, g, x, form)
    return None


def variance(bench: Bench, g: Node, x: Node, form: Form) -> When | None:
    if isinstance(form, Named) and g == x:
        return _unnested(bench, form.fact("variance"))
    if isinstance(form, Truncated):
        return None
    first, second = expectation(bench, g, x, form), expectation(bench, power(g, 2), x, form)
    if not (first and second):
        return None
    formula = second.formula - power(first.formula, 2)
    if isinstance(form, (Named, Transformed)) and size(formula) < 150:
        formula = min(formula, shortest(bench.symbols(formula), bench.symbols, _factored), key=size)
    return When(formula, second.conditions)


def _unnested(bench: Bench, fact: When | None) -> When | None:
    """A family's formula with fractions for arguments is worth simplifying."""
    if fact is None:
        return None
    if sum(isinstance(part, Frac) for part in walk(fact.formula)) < 2:
        plain = bench.written(bench.symbols(fact.formula)) if bench.members else fact.formula
        return When(plain, fact.conditions) if size(plain) < size(fact.formula) - 2 else fact
    return When(
        min(fact.formula, shortest(bench.symbols(fact.formula), bench.symbols, _factored), key=size), fact.conditions
    )


def _factored(expression: Expr) -> Expr:
    return sympy.factor(expression) if expression.is_rational_function() else sympy.expand_mul(expression)


def _term_by_term(bench: Bench, g: Node, x: Node, form: Form) -> When | None:
    symbols = bench.symbols
    symbol, function = symbols(x), symbols(g)
    if any(names(symbols.nodes[s]) & names(x) for s in function.free_symbols - {symbol}):
        return None
    terms = separate(_logs_opened(function, symbol), {symbol})
    total = sympy.S.Zero
    conditions: list[Compare] = []
    for term, coefficient in terms.items():
        found = When(ONE) if term == 1 else _of_term(bench, term, x, form) if len(terms) <= MOST_TERMS else None
        if found is None:
            return None
        total += coefficient * symbols(found.formula)
        conditions += found.conditions
    return When(shortest(total, symbols, _factored), tuple(dict.fromkeys(conditions)))


def _logs_opened(function: Expr, x: Expr) -> Expr:
    """log(θ/(1 - θ)) as log θ - log(1 - θ), where one side is known to be positive."""

    def opened(logarithm: Expr) -> Expr:
        top, bottom = logarithm.args[0].as_numer_denom()
        return sympy.log(top) - sympy.log(bottom) if top.is_positive or bottom.is_positive else logarithm

    return function.xreplace({part: opened(part) for part in function.atoms(sympy.log) if part.has(x)})


def _of_term(bench: Bench, term: Expr, x: Node, form: Form) -> When | None:
    symbols, symbol = bench.symbols, bench.symbols(x)
    if isinstance(form, Named) and term in (symbol, symbol**2):
        mean, spread = form.fact("mean"), form.fact("variance")
        if mean and spread:
            return mean if term == symbol else When(spread.formula + power(mean.formula, 2), spread.conditions)
    if isinstance(term, (sympy.log, sympy.cos, sympy.sin)):
        return _of_logarithm(bench, term, x, form) if isinstance(term, sympy.log) else None
    member = form.whole if isinstance(form, Truncated) else form
    assert isinstance(member, Named)
    kernel = kernel_of(spaced(bench.written(term), member.density(x)), x, symbols, support=member.support)
    fit = Recogniser(bench, Named(member.family, member.parameters)).named(kernel, form.support)
    if fit is None or fit.member is None:
        return None
    ratio = spaced(layout.constant_of(kernel), fit.normaliser) / (form.kept if isinstance(form, Truncated) else ONE)
    simplified = simplified_ratio(bench, ratio)
    formula = (
        bench.written(simplified)
        if not simplified.has(Gamma)
        else shortest(symbols(ratio), symbols, lambda _: simplified)
    )
    return When(formula, tuple(c for c in fit.conditions if not _always(bench, c)))


def _of_logarithm(bench: Bench, term: Expr, x: Node, form: Form) -> When | None:
    """E log b(θ) is the slope at 0 of E b(θ)^t."""
    t = bench.symbols.declare(Sym("_t"), positive=True)
    if not isinstance(form, Named):
        return None
    kernel = kernel_of(form.density(x), x, bench.symbols, support=form.support)
    tilted = kernel * kernel_of(Pow(bench.written(term.args[0]), Sym("_t")), x, bench.symbols, support=form.support)
    bench.definitions[Sym("_t")] = ZERO
    fit = Recogniser(bench, Named(form.family, form.parameters)).named(tilted, form.support)
    if fit is None:
        return None
    generating = bench.symbols(_in_gammas(spaced(layout.constant_of(tilted), fit.normaliser)))
    slope = sympy.expand_log(sympy.log(generating), force=True).diff(t).xreplace({t: sympy.S.Zero})
    return None if slope.has(sympy.Derivative, sympy.Subs) else When(bench.written(slope))


def simplified_ratio(bench: Bench, ratio: Node) -> Expr:
    """A ratio of normalisers, with its gamma functions and powers cancelled."""
    joined = sympy.powsimp(cancel_gammas(bench.symbols(_in_gammas(ratio))), combine="exp")
    opened = {part: sympy.exp(sympy.expand(part.args[0]), evaluate=False) for part in joined.atoms(sympy.exp)}
    return min(joined, joined.xreplace(opened), key=sympy.count_ops) if opened else joined


def _in_gammas(formula: Node) -> Node:
    match formula := rebuilt(formula, _in_gammas):
        case Call("Beta", (a, b)):
            return call("Gamma", a) * call("Gamma", b) / call("Gamma", a + b)
    return formula


def _always(bench: Bench, condition: Compare) -> bool:
    left, right = map(bench.symbols, condition.operands)
    slack = left - right if condition.operators[0][0] == ">" else right - left
    return bool(slack.is_nonnegative)
