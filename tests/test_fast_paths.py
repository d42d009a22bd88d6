"""The quick numerical routes, against mpmath's own integration and the general routes that they stand in for."""

from fractions import Fraction

import pytest
import sympy
from mpmath import mp

import symbayes
from symbayes.language.parser import parse
from symbayes.notation.evaluate import Scope
from symbayes.notation.program import Program, X
from symbayes.notation.rational import cancelled
from symbayes.notation.tree import Sym, replace
from symbayes.numerics import continuous, special

DIGITS = 30
LOG_DENSITIES = {
    "Beta": lambda x, a, b: (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x) - mp.log(mp.beta(a, b)),
    "Gamma": lambda x, a, b: a * mp.log(b) + (a - 1) * mp.log(x) - b * x - mp.loggamma(a),
    "InverseGamma": lambda x, a, b: a * mp.log(b) - (a + 1) * mp.log(x) - b / x - mp.loggamma(a),
}
PRIORS = [
    ("Beta", "4.5", "13"),
    ("Beta", "1.25", "41"),
    ("Beta", "300", "1.5"),
    ("Beta", "241946", "251528"),
    ("Gamma", "1.5", "3"),
    ("Gamma", "10000000", "0.002"),
    ("InverseGamma", "2.5", "7"),
    ("InverseGamma", "5001", "903"),
]


def prior_answer(prior, question, digits=DIGITS):
    return symbayes.derive(f"y ~ Normal(t, 1); t ~ {prior}", digits=digits).ask(f"prior {question}").exact


def mass(log_density, low, high):
    """On the log scale, where an end near zero is no trouble."""
    return mp.quad(lambda u: mp.exp(log_density(mp.exp(u)) + u), mp.linspace(mp.log(low), mp.log(high), 9))


@pytest.mark.parametrize("level", ["0.2", "0.95"])
@pytest.mark.parametrize(("family", "a", "b"), PRIORS)
def test_newton_alone_finds_a_shortest_interval(family, a, b, level, monkeypatch):
    monkeypatch.delattr(continuous, "highest_region")
    ((low, high),) = prior_answer(f"{family}({a}, {b})", f"hpd(t, {level})")
    with mp.workdps(DIGITS + 20):

        def log_density(x):
            return LOG_DENSITIES[family](x, mp.mpf(a), mp.mpf(b))

        assert abs(log_density(low) - log_density(high)) < 10**-DIGITS
        assert abs(mass(log_density, low, high) - mp.mpf(level)) < 10**-DIGITS


@pytest.mark.parametrize(("family", "a", "b"), PRIORS)
def test_an_equal_tailed_interval_holds_its_mass(family, a, b):
    low, high = prior_answer(f"{family}({a}, {b})", "interval(t, 0.9)")
    with mp.workdps(DIGITS + 20):
        held = mass(lambda x: LOG_DENSITIES[family](x, mp.mpf(a), mp.mpf(b)), low, high)
        assert abs(held - mp.mpf("0.9")) < 10**-DIGITS


@pytest.mark.parametrize(
    ("prior", "level"),
    [
        ("0.5*Normal(0, 1) + 0.5*Normal(6, 1)", 0.4),
        ("0.9*Normal(0, 1) + 0.1*Normal(6, 1)", 0.5),
        ("0.5*Gamma(3, 1) + 0.5*Gamma(4, 1)", 0.9),
        ("pdf(t^2*exp(-t), 0 < t < 3)", 0.9),
        ("pdf(t^2*exp(-t), 0 < t < 30)", 0.9),
        ("pdf(exp(-abs(t) - t/3))", 0.9),
        ("Beta(0.5, 0.7)", 0.9),
        ("Beta(1.001, 3)", 0.9),
        ("Gamma(3, 1)", "1e-20"),
        ("Gamma(3, 1)", "1 - 1e-40"),
    ],
)
def test_newton_changes_no_region(prior, level, monkeypatch):
    quick = prior_answer(prior, f"hpd(t, {level})", 15)
    monkeypatch.setattr(continuous.Continuous, "_shortest_interval", lambda *_: None)
    general = prior_answer(prior, f"hpd(t, {level})", 15)
    for ours, theirs in zip(sum(quick, []), sum(general, []), strict=True):
        assert mp.almosteq(ours, theirs, 1e-15, 0)


@pytest.mark.parametrize("shape", ["0.001", "0.5", "7", "250"])
@pytest.mark.parametrize("share", ["0.001", "0.4", "0.93"])
def test_both_tails_keep_their_digits(shape, share):
    with mp.workdps(DIGITS):
        a, x = mp.mpf(shape), mp.mpf(share)
        found = [*special.beta_tails(a, mp.mpf(3), x, 1 - x), *special.gamma_tails(a, 8 * x)]
    with mp.workdps(200):
        expected = [mp.betainc(a, 3, *ends, regularized=True) for ends in ((0, x), (x, 1))]
        expected += [mp.gammainc(a, *ends, regularized=True) for ends in ((0, 8 * x), (8 * x, mp.inf))]
        assert all(abs(ours / theirs - 1) < 10 ** (2 - DIGITS) for ours, theirs in zip(found, expected, strict=True))


@pytest.mark.parametrize("x", [0, 1, -1, 0.3, 2.5, 1e40, mp.inf, mp.ninf])
@pytest.mark.parametrize(
    "formula",
    [
        "x^(a - 1)*(1 - x)^2/Beta(a, 2)",
        "x^-a*exp(-a/x)",
        "0*log(x) + sqrt(x) - abs(x)",
        "(x + a)^x/Gamma(x) + (x + a) + 1",
        "exp(exp(x))",
        "max(x, a)/(x - 1)",
        "det([[x, 1], [1, a]]*x)",
    ],
)
def test_a_program_gives_what_a_scope_gives(formula, x):
    tree, scope = replace(parse(formula)[0].clauses[0], {Sym("x"): X}), Scope({Sym("a"): Fraction(5, 2)})
    found, expected = Program(tree).function(scope)(mp.mpf(x)), scope.at(X, mp.mpf(x)).real(tree)
    assert found == expected or mp.almosteq(found, expected, 1e-14, 0) or (mp.isnan(found) and mp.isnan(expected))


@pytest.mark.parametrize(
    ("top", "bottom"),
    [("(a + s)/(b + n) - a/b", "s/n - a/b"), ("1/(1/a + n/b)**2", "a/2 - b"), ("a - b", "3*(b - a)"), ("a**2", "a")],
)
def test_a_ratio_cancels_as_in_sympy(top, bottom):
    top, bottom = sympy.sympify(top), sympy.sympify(bottom)
    assert cancelled(top, bottom) == sympy.cancel(top / bottom)


@pytest.mark.parametrize(("top", "bottom"), [("sqrt(a)", "a"), ("pi*a", "a"), ("a", "(a + 1)**2 - a**2 - 2*a - 1")])
def test_only_a_ratio_of_polynomials_cancels(top, bottom):
    assert cancelled(sympy.sympify(top), sympy.sympify(bottom)) is None


@pytest.mark.parametrize("shape", [10**9, 10**15, 10**30])
def test_huge_shapes_meet_the_normal_limit_with_its_skew(shape):
    """Cornish-Fisher: a gamma's quantile is a + z√a + (z² - 1)/3, to within 1/√a. A symmetric beta's has no skew."""
    gamma = symbayes.derive(f"y ~ Poisson(t); t ~ Gamma(1, 1); y = {shape - 1}", digits=40).ask("quantile(2*t, 0.7)")
    beta = symbayes.derive(f"y ~ Binomial({2 * shape - 2}, t); t ~ Beta(1, 1); y = {shape - 1}", digits=40)
    with mp.workdps(50):
        z = mp.sqrt(2) * mp.erfinv(mp.mpf("0.4"))
        assert abs(gamma.value - (shape + z * mp.sqrt(shape) + (z * z - 1) / 3)) < 1e-4
        assert abs((beta.ask("quantile(t, 0.7)").value - 0.5) * mp.sqrt(8 * shape + 4) - z) < 1e-8
