"""Averaging a distribution over one more unknown, where either is normal or an array."""

from __future__ import annotations

from dataclasses import replace

import sympy

from symbayes.algebra.bench import Bench, Claim
from symbayes.algebra.conclusions import described, distributed_as
from symbayes.algebra.kernel import factors
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.forms import Custom, Named
from symbayes.joint.pieces import gathered
from symbayes.joint.solving import solve
from symbayes.joint.squares import Squares
from symbayes.joint.words import UNIT, MatrixAlgebra, added, multiplied, scaled
from symbayes.model.variable import Variable
from symbayes.notation import arrays
from symbayes.notation.arrange import shortest
from symbayes.notation.functions import density_of, operator
from symbayes.notation.terms import reduced, separate
from symbayes.notation.tree import (
    ONE,
    Big,
    Call,
    Dot,
    Frac,
    Index,
    Mul,
    Node,
    Pow,
    Sym,
    call,
    names,
    plus,
    spaced,
    walk,
)
from symbayes.steps.blocks import Chain, Section, Step, say
from symbayes.steps.worlds import Worlds


def is_normal(form: object) -> bool:
    return isinstance(form, Named) and form.family.gaussian


def by_adding_variances(bench: Bench, own: Variable, mixing: Variable) -> Named | None:
    """If y | x ~ N(c + Dx, S) and x ~ N(m, V), then y ~ N(c + Dm, S + DVD′)."""
    form, other = own.form, mixing.form
    if not (isinstance(form, Named) and isinstance(other, Named) and is_normal(form) and is_normal(other)):
        return None
    squares = Squares(bench.part(mixing, (), ()))
    algebra, symbols = squares.algebra, bench.symbols
    words = algebra.read(form.parameters[0]) if own.is_array else squares.words_of(symbols(form.parameters[0]))
    line = None if words is None else squares.linear(words)
    if line is None or mixing.name in names(form.parameters[1]):
        return None
    centre, spread = (algebra.read(p) if mixing.is_array else scaled(UNIT, symbols(p)) for p in other.parameters)
    mean, extra = added(line[0], multiplied(line[1], centre)), multiplied(line[1], spread, algebra.transposed(line[1]))
    if own.is_array:
        return replace(
            form,
            keywords=(),
            arguments=(algebra.written(mean), algebra.factored(added(algebra.read(form.parameters[1]), extra))),
        )
    variance = symbols(form.parameters[1]) + algebra.scalar(extra)
    return Named(form.family, (bench.written(algebra.scalar(mean)), shortest(sympy.factor_terms(variance), symbols)))


def by_integrating(
    bench: Bench,
    own: Variable,
    mixing: Variable,
    given: tuple[Node, ...],
    also: tuple[Node, ...],
    section: Section,
    worlds: Worlds,
) -> Named | None:
    """The integrand is a known kernel in x, and what that leaves is recognised as a density in y."""
    y, x = own.node, mixing.node
    inner = bench.part(mixing, (own,), (y, *given))
    inner = inner.scratch(worlds, y)
    stage = solve(inner)
    if isinstance(stage.form, Custom) or not isinstance(own.form, Named):
        return None
    own_names = {key: formula for key, formula in inner.definitions.items() if key not in bench.definitions}
    left = [replace(v, form=v.form.replaced(own_names)) for v in stage.remainder()]
    kernel = gathered(bench, left, y)[0]
    member = _recognised(bench, kernel, y, own.form, mixing.form)
    if member is None:
        return None
    integrand = spaced(own.form.density(y), mixing.form.density(x))
    # The integrand over a density in x is the integral.
    integral = Frac(integrand, inner.expanded(stage.form.density(x)))
    claim = Claim(y, own.form.support, worlds=worlds)
    bench.confirmed(integral, [Step("=", member.density(y))], claim)
    closing = [
        Step("propto", kernel, say("rule.kernel_integral", called=getattr(stage.form, "family", member.family).called))
    ]
    if member.support.space == "vector":
        (base, exponent), *_ = factors(gathered(bench, [replace(own, form=member)], y)[0], y)
        closing.append(
            Step(
                "propto",
                Pow(bench.written(bench.symbols(base)), exponent),
                say("rule.determinant" if mixing.is_array else "rule.drop", x=y),
            )
        )
    elif not own.is_array:
        closing = [
            Step("=", operator("E", Index(x, (y,)), given=given)),
            Step("=", arrays.entry(member.parameters[0], y)),
        ]
    abstract = call("over", x, Mul((density_of(y, given=(x, *also)), density_of(x, given=given))))
    section.say("predictive.integrate", y=y, x=x, prior=not given)
    section.add(
        Chain(density_of(y, given=given), (Step("=", abstract), *bench.confirmed(integral, closing, claim).steps))
    )
    section.say("predictive.named", called=member.family.called, convention=described(member), shifted=False)
    section.show(distributed_as(y, given, member), boxed=True)
    return member


def _recognised(bench: Bench, kernel: Node, y: Node, form: Named, mixing: object) -> Named | None:
    if form.support.space is None and isinstance(mixing, Named) and (mean := mixing.fact("mean")):
        # One category's probability is linear in p.
        return replace(form, arguments=(mean.formula,)) if isinstance(form.arguments[0], Sym) else None
    if form.support.space == "counts":
        return _of_gammas(bench, kernel, y, form)
    (base, exponent), *others = factors(kernel, y)
    return None if others else _of_power(bench, base, exponent, y, form.size)


def _of_gammas(bench: Bench, kernel: Node, y: Node, form: Named) -> Named | None:
    """Π Γ(aₖ + yₖ)/yₖ!."""
    for part in walk(kernel):
        match part:
            case Big("prod", Call("Gamma", (argument,)), k):
                shape = bench.written(bench.symbols(argument) - bench.symbols(Index(y, (k,))))
                vector = shape.base if isinstance(shape, Index) else Big("list", shape, k, ONE, form.size)
                return Named(CATALOGUE["DirichletMultinomial"], (form.support.total, vector), size=form.size)
    return None


def _of_power(bench: Bench, base: Node, exponent: Node, y: Node, size: Node) -> Named | None:
    """(c + e·r′Wr)^(-p) with r = y - m; and |S + e·rr′| is |S|(1 + e·r′S⁻¹r)."""
    symbols, algebra = bench.symbols, MatrixAlgebra(bench.symbols)
    match base:
        case Call("det", (Call("inv", inner),)):
            base, exponent = Call("det", inner), -exponent
    if isinstance(base, Call) and base.name == "det":
        terms = [arrays.scale_and_array(t) for t in getattr(base.arguments[0], "terms", ())]
        varying = [(scale, array) for scale, array in terms if names(array) & names(y)]
        if len(varying) != 1 or not isinstance(outer := varying[0][1], Dot):
            return None
        residual, ratio = outer.factors[0], 1 / symbols(varying[0][0])
        matrix = plus(*(arrays.scaled(*term) for term in terms if term not in varying))
    else:
        products = {s for s in symbols(base).free_symbols if names(symbols.nodes[s]) & names(y)}
        parts = separate(symbols(base), products)
        if (
            len(products) != 1
            or set(parts) != {1, *products}
            or not isinstance(square := symbols.nodes[next(iter(products))], Dot)
        ):
            return None
        residual, ratio = square.factors[-1], parts[1] / parts[products.pop()]
        matrix = arrays.inverse(arrays.dot(*square.factors[1:-1]))
    df = -2 * symbols(exponent) - symbols(size)
    location = algebra.written(added(algebra.read(y), scaled(algebra.read(residual), -1)))
    scale = arrays.scaled(shortest(ratio / df, symbols, reduced), matrix)
    return Named(CATALOGUE["MultivariateStudentT"], (bench.written(df), location, scale), size=size)
