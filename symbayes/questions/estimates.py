"""estimate(θ, loss): the decision with the least expected loss."""

from __future__ import annotations

from dataclasses import replace as changed

import sympy
from mpmath import mp

from symbayes.algebra.bench import Claim
from symbayes.algebra.conditions import stated
from symbayes.errors import SymbayesError
from symbayes.laws.law import Law
from symbayes.model.model import Question
from symbayes.notation.arrange import shortest
from symbayes.notation.curves import Bound
from symbayes.notation.symbols import Expr, Role
from symbayes.notation.terms import isolate, reduced, separate
from symbayes.notation.tree import Call, Derivative, Node, Sym, call, equals, names, rebuilt, replace, spaced, tidy
from symbayes.numerics.distribution import Curve
from symbayes.numerics.precision import Number, Real, Unconverged
from symbayes.numerics.roots import solve_increasing
from symbayes.questions.asking import Asking, Solution
from symbayes.questions.intervals import is_discrete, quantile
from symbayes.steps.blocks import Section, Step, say
from symbayes.steps.worlds import Worlds

SCANNED_LEVELS = (0.001, 0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95, 0.999)


def estimate(ask: Asking) -> Solution:
    bench = ask.bench
    taken = {*bench.model.domains, *(variable.name for variable in bench.model.variables)}
    d = Sym("decision" if "d" in taken or "decision" in names(ask.quantity(1)) else "d")
    law, (_, loss) = ask.laws.base(ask.quantity(0), ask.quantity(1))
    if d.name not in names(loss) or not names(loss) & names(law.variable):
        raise SymbayesError(f"write the loss in the unknown and the decision {d.name}, as in ({d.name} - theta)^2")
    bench.symbols.declare(d, positive=False, role=Role.SIZE)
    heading = say("heading.estimate", loss=ask.quantity(1), g=ask.quantity(0))
    solution = _by_quantile(ask, law, loss, d) or _by_moments(ask, law, loss, d) or _numerically(ask, law, loss, d)
    return changed(solution, heading=heading)


def _with_abs(loss: Node) -> Node:
    match loss := rebuilt(loss, _with_abs):
        case Call("max" | "min" as name, (a, b)):
            gap = call("abs", a - b)
            return (a + b + (gap if name == "max" else -gap)) / 2
    return loss


def _by_quantile(ask: Asking, law: Law, loss: Node, d: Node) -> Solution | None:
    """A loss of k₀ for each unit too low and k₁ for each unit too high is least at the k₀/(k₀ + k₁) quantile."""
    symbols, t = ask.bench.symbols, sympy.Dummy(positive=True)
    function, g = symbols(_with_abs(loss)), symbols(ask.laws.base(ask.quantity())[1][0])
    positive = {
        s: sympy.Dummy(positive=True)
        for s in function.free_symbols
        if ask.bench.decides(symbols.nodes[s] > 0)
        or symbols.nodes[s] != d
        and not names(symbols.nodes[s]) & names(law.variable)
        and ask.bench.decides(symbols.nodes[s] > 0) is None
    }
    back = {dummy: s for s, dummy in positive.items()}
    if not function.has(sympy.Abs):
        return None
    under, over = (
        sympy.expand(function.xreplace(positive).xreplace({symbols(d): g + sign * t}) / t).xreplace(back)
        for sign in (-1, 1)
    )
    if any(cost.has(t, symbols(law.variable)) for cost in (under, over)):
        return None
    low, high = ask.bench.written(under), ask.bench.written(over)
    if ask.bench.decides(low > 0) is False or ask.bench.decides(high > 0) is False:
        raise SymbayesError("this loss has no least expected value: it must rise on both sides of the true value")
    level = shortest(under / (under + over), symbols, reduced)
    inner = quantile(changed(ask, arguments=(ask.quantity(), level)))

    def explain(section: Section, value: Number | None) -> None:
        below = law.of("P", ask.quantity() <= d)
        section.say("estimate.linear", under=low, over=high, d=d)
        section.show([equals(Derivative(_risk(law, loss), d), spaced(high, below) - spaced(low, 1 - below))])
        jumps = is_discrete(law)
        section.say("estimate.quantile", equation=below >= level if jumps else equals(below, level), discrete=jumps)
        inner.explain(section, value)

    return changed(inner, explain=explain)


def _risk(law: Law, loss: Node) -> Node:
    return law.of("E", loss)


def _by_moments(ask: Asking, law: Law, loss: Node, d: Node) -> Solution | None:
    """∂L/∂d = Σ c(d)·T(θ), so the expected loss is stationary where Σ c(d)·E T(θ) = 0."""
    bench, symbols = ask.bench, ask.bench.symbols
    x, decision = symbols(law.variable), symbols(d)
    gradient = sympy.expand_log(symbols(loss).diff(decision), force=True)
    terms = separate(gradient, {x})
    if gradient.has(sympy.sign, sympy.Derivative, sympy.Subs) or any(term.has(decision) for term in terms):
        return None
    means = {term: law.of("E", bench.written(term)) for term in terms if term != 1}
    averaged = sympy.Add(*(c * (symbols(means[t]) if t != 1 else 1) for t, c in terms.items()))
    root = _only_root(averaged, decision)
    if root is None:
        return None
    in_means = shortest(root, symbols, reduced)
    closed = {mean: law.expectation(bench.written(term)) for term, mean in means.items()}
    conditions = [c for found in closed.values() if found for c in found.conditions]
    usable = all(closed.values()) and False not in map(bench.decides, conditions)
    formulas = {mean: found.formula for mean, found in closed.items() if found}
    formula = (
        shortest(symbols(replace(in_means, formulas)), symbols, reduced, sympy.factor, _logs_out) if usable else None
    )

    def moments() -> dict[Node, Number]:
        scope = bench.scope()
        if usable and all(map(scope, conditions)):
            return {mean: scope(known) for mean, known in formulas.items()}
        return {mean: law.expect(bench.written(term)) for term, mean in means.items()}

    def compute() -> Number:
        scope = bench.scope().changed(moments())
        if not all(mp.isfinite(scope.real(mean)) for mean in means.values()):
            raise SymbayesError("the expected loss is infinite for every decision, so there is no Bayes estimate")
        value = scope(in_means)
        if not scope.changed({d: value}).real(bench.written(averaged.diff(decision))) > 0:
            raise SymbayesError("this loss has no least expected value")
        return value

    def explain(section: Section, value: Number | None) -> None:
        worlds = Worlds(changed(bench.model.parent or bench.model, questions=(Question("", loss),)))
        pointwise = replace(bench.written(averaged), {mean: bench.written(term) for term, mean in means.items()})
        if law.variable in [unknown.node for unknown in bench.model.unknowns]:
            bench.confirmed(Derivative(loss, d), [Step("=", pointwise)], Claim(worlds=worlds))
        section.say("estimate.differentiate", d=d)
        section.show([equals(Derivative(_risk(law, loss), d), bench.written(averaged))])
        section.say("estimate.solve", numerical=formula is None, conditions=stated(bench, conditions))
        steps = [Step("=", in_means), *([Step("=", tidy(replace(in_means, formulas)))] if usable else [])]
        if formula is not None and law.variable not in bench.members:
            bench.confirmed(steps[-1].formula, [Step("=", formula)], Claim(conditions=conditions, worlds=worlds))
        section.add(ask.arithmetic.worked(_best(d), formula, value, *steps))

    return Solution(say(""), compute, explain, formula, (law,), numerical=formula is None)


def _logs_out(expression: Expr) -> Expr:
    return sympy.factor_terms(sympy.expand_log(sympy.logcombine(expression, force=True), deep=False))


def _best(d: Node) -> Node:
    return Sym(f"{min(names(d))}_hat") if d == Sym("d") else d


def _only_root(equation: Expr, d: Expr) -> Expr | None:
    """Factors that cannot vanish, such as 1/d, are set aside first."""
    top = sympy.together(equation).as_numer_denom()[0]
    for form in (equation, sympy.factor_terms(top).as_independent(d, as_Add=False)[1]):
        terms = separate(form, {d})
        if len(set(terms) - {1}) == 1:
            (term,) = set(terms) - {1}
            if term == d or isinstance(term, (sympy.exp, sympy.log)) or term == 1 / d:
                root = isolate(term, d, -terms.get(1, sympy.S.Zero) / terms[term])
                return None if root is None or root.has(sympy.zoo, sympy.I) else root
    return None


def _numerically(ask: Asking, law: Law, loss: Node, d: Node) -> Solution:
    def compute() -> Real:
        target, numeric = ask.laws.law(ask.quantity()).numeric, law.numeric
        scope = ask.bench.scope()

        def bound(decision: Real) -> Bound:
            return Bound(loss, law.variable, scope.changed({d: decision}))

        def risk(decision: Real) -> Real:
            return numeric.expect(bound(decision).curve(numeric.low, numeric.high))

        def gradient(decision: Real) -> Real:
            step = width * mp.ldexp(1, -mp.prec // 2 - 10)
            with mp.extraprec(mp.prec):
                higher, lower = bound(decision + step).at, bound(decision - step).at

            def difference(x: Real) -> Real:
                with mp.extraprec(mp.prec):
                    return (higher(x) - lower(x)) / (2 * step)

            corners = bound(decision).curve(numeric.low, numeric.high)
            return numeric.expect(Curve(difference, corners.kinks, corners.poles))

        with mp.workdps(15):
            grid = sorted({mp.mpf(target.quantile(mp.mpf(q), 1 - mp.mpf(q))) for q in SCANNED_LEVELS})
        width = grid[-1] - grid[0] or mp.one
        finite = [(value, decision) for decision in grid if mp.isfinite(value := risk(decision))]
        if not finite:
            raise SymbayesError("the expected loss is infinite for every decision, so there is no Bayes estimate")
        try:
            return solve_increasing(gradient, min(finite)[1], width / 64, doublings=12)
        except Unconverged:
            raise SymbayesError("this loss has no least expected value that could be found") from None

    def explain(section: Section, value: Number | None) -> None:
        section.say("estimate.numerical", risk=_risk(law, loss), d=d, values=value is not None)
        if value is not None:
            section.add(ask.arithmetic.worked(_best(d), None, value))

    return Solution(say(""), compute, explain, laws=(law,), numerical=True)
