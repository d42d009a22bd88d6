"""Several unknowns, against SciPy's densities, NumPy's least squares, brute force and published figures."""

import json
import random
import re

import numpy as np
import pytest
from mpmath import mp
from scipy import integrate, optimize, stats
from support import GALLERY, SCALAR_GALLERY, SCIPY, name_of

import symbayes
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.family import Domain
from symbayes.families.forms import Custom, Named
from symbayes.joint import completing
from symbayes.notation.arrays import entry, written_array
from symbayes.notation.evaluate import Scope
from symbayes.notation.tree import ONE, Num, Rounded, Sym
from symbayes.steps.draws import draw, draw_array

JOINT_GALLERY = [path for path in GALLERY if path not in SCALAR_GALLERY]
LINE = "x = [1, 2, 3, 4, 5, 7]; y = [2.1, 3.9, 6.2, 7.8, 10.1, 13.5]"
DESIGN = "X = [[1, 1], [1, 2], [1, 3], [1, 4], [1, 5], [1, 7]]; y = [2.1, 3.9, 6.2, 7.8, 10.1, 13.5]"
REGRESSION = "y ~ MVN(X*beta, sigma^2*Identity); beta ~ Flat; sigma^2 ~ pdf(1/sigma^2); "


def floats(value):
    return np.array(value, dtype=float)[()]


def value(model, question, **given):
    return floats(symbayes.derive(model, **given).ask(question).value)


def scipy_of(form, scope):
    parameters = [floats(scope(parameter)) for parameter in form.parameters]
    if form.family.name == "MultivariateNormal":
        parameters[0] = parameters[0] * np.ones(scope(form.size))
    return SCIPY[form.family.name](*parameters)


def log_density(form, x, scope):
    if not isinstance(form, Named):
        return float(mp.log(scope.real(form.formula if isinstance(form, Custom) else form.density(x))))
    theirs = scipy_of(form, scope)
    return float((theirs.logpmf if form.support.discrete else theirs.logpdf)(floats(scope(x))))


def log_joint(variables, scope):
    return sum(log_density(v.form, v.node, row) for v in variables for row in scope.rows(v.ranges))


def at_random(bench, scope, unknowns, seed):
    dice = random.Random(seed)
    for unknown in unknowns:
        drawn = [draw(unknown.form.support, row, dice) for row in scope.rows(unknown.ranges)]
        scope = scope.changed({unknown.whole: drawn}) if unknown.ranges else scope.at(unknown.node, drawn[0])
    return scope


def without_questions(path):
    return symbayes.derive(re.sub(r"(?m)^ask.*", "", path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("path", JOINT_GALLERY, ids=name_of)
def test_the_chain_and_each_conditional_are_proportional_to_likelihood_times_prior(path):
    notes = without_questions(path)
    bench, posterior = notes._bench, notes._posterior
    model, start = bench.model, bench.scope().defining(bench.members)

    def log_links(links, scope):
        return sum(log_density(link.shown, link.node, row) for link in links for row in scope.rows(link.unknown.ranges))

    gaps = []
    for seed in range(3):
        scope = at_random(bench, start, model.unknowns, seed)
        tangled = sum(float(mp.log(scope.real(tangle.kernel))) for tangle in posterior.chain.tangles)
        gaps.append(log_joint(model.variables, scope) - log_links(posterior.chain.links, scope) - tangled)
    assert gaps == pytest.approx([gaps[0]] * 3, abs=1e-6)
    if (
        all(isinstance(part.form, Named) for part in (*model.unknowns, *posterior.chain.links))
        and not posterior.chain.tangles
    ):
        assert float(notes.ask("log_evidence").value) == pytest.approx(gaps[0])
    for link in [conditional.link for conditional in posterior.conditionals]:
        others = at_random(bench, bench.scope().defining(bench.members), model.unknowns, 7)
        scopes = [at_random(bench, others, [link.unknown], seed) for seed in (1, 2)]
        first, second = (log_joint(model.variables, scope) - log_links([link], scope) for scope in scopes)
        assert first == pytest.approx(second, abs=1e-6)


@pytest.mark.parametrize("family", [f for f in CATALOGUE.values() if f.is_sized], ids=lambda f: f.name)
def test_array_family_agrees_with_scipy(family):
    dice = random.Random(5)

    def argument(domain):
        if domain.value.space:
            return written_array(draw_array(domain.value.space, (3,), dice), lambda x: Rounded(mp.nstr(x, 17)))
        return Num(7 if domain is Domain.COUNT else 19)

    member, scope = Named(family, tuple(map(argument, family.parameters.values())), size=Num(3)), Scope({})
    at_x = scope.changed({Sym("x"): draw(member.support, scope, dice)})
    assert float(mp.log(at_x.real(member.density(Sym("x"))))) == pytest.approx(log_density(member, Sym("x"), at_x))
    if not family.covariance:
        return
    theirs, rng = scipy_of(member, scope), np.random.default_rng(1)
    if family.name == "DirichletMultinomial":
        sample = rng.multinomial(7, rng.dirichlet(floats(scope(member.parameters[1])), 40_000))
    else:
        sample = theirs.rvs(40_000, random_state=rng)
    first, second = ((0, 0), (0, 1)) if sample.ndim == 3 else ((0,), (1,))
    i, j = (tuple(Num(k + 1) for k in position) for position in (first, second))
    a, b = sample[:, *first], sample[:, *second]
    assert float(scope(entry(member.fact("mean").formula, *i))) == pytest.approx(a.mean(), abs=a.std() / 40)
    for pair, (u, v) in (((i, i), (a, a)), ((i, j), (a, b)), ((j, j), (b, b))):
        ours = float(scope(member.fact("covariance", *pair).formula))
        assert ours == pytest.approx(np.cov(u, v)[0, 1], abs=u.std() * v.std() / 20)
    name, parameters = family.projection({i: ONE}, *member.inputs)
    marginal = SCIPY[name](*(floats(scope(parameter)) for parameter in parameters))
    assert marginal.cdf(np.median(a)) == pytest.approx(np.mean(a <= np.median(a)), abs=0.01)


def test_flat_regression_gives_the_classical_intervals_in_either_form():
    x, y = np.array([1, 2, 3, 4, 5, 7]), np.array([2.1, 3.9, 6.2, 7.8, 10.1, 13.5])
    fit = stats.linregress(x, y)
    slope = stats.t(4, fit.slope, fit.stderr).interval(0.95)
    line = f"y[i] ~ Normal(a + b*x[i], sigma^2); a ~ Flat; b ~ Flat; sigma^2 ~ pdf(1/sigma^2); {LINE}; x_new = 6"
    matrix = f"{REGRESSION}{DESIGN}; X_new = [1, 6]"
    assert value(line, "interval(b, 0.95)") == pytest.approx(slope)
    assert value(matrix, "interval(beta[2], 0.95)") == pytest.approx(slope)
    assert value(line, "interval(a, 0.95)") == pytest.approx(
        stats.t(4, fit.intercept, fit.intercept_stderr).interval(0.95)
    )
    assert value(line, "interval(y_new, 0.9)") == pytest.approx(value(matrix, "interval(y_new, 0.9)"))
    assert value(line, "hpd((a, b), 0.95)") == pytest.approx(2 * stats.f(2, 4).ppf(0.95))
    assert value(matrix, "Var(beta)")[0, 1] == pytest.approx(value(line, "Cov(a, b)"))


def test_three_named_coefficients_agree_with_the_matrix_formula():
    columns = np.array([[1, 1, 1, 1, 1], [1, 2, 3, 4, 5], [2, 1, 4, 3, 7]])
    y, covariance = np.array([3, 4, 8, 8, 13]), np.linalg.inv(columns @ columns.T + np.eye(3) / 100)
    model = "y[i] ~ N(a + b*x[i] + c*z[i], 1); a ~ N(0, 100); b ~ N(0, 100); c ~ N(0, 100)"
    notes = symbayes.derive(model, x=columns[1], z=columns[2], y=y)
    assert floats(notes.ask("E((a, b, c))").value) == pytest.approx(covariance @ columns @ y)
    assert floats(notes.ask("Cov((a, b, c))").value) == pytest.approx(covariance)


def test_a_line_can_be_fitted_from_summaries():
    model = "y[i] ~ Normal(a + b*x[i], sigma^2); a ~ Flat; b ~ Flat; sigma^2 ~ pdf(1/sigma^2); "
    summaries = "n = 6; sum(x) = 22; sum(x^2) = 104; sum(y) = 43.6; sum(y^2) = 403.16; sum(x*y) = 204.7"
    assert value(model + summaries, "sd(b)") == pytest.approx(value(model + LINE, "sd(b)"))


@pytest.mark.parametrize(
    ("model", "log_kernel", "box"),
    [
        (
            "y[i] ~ Weibull(a, b); a ~ Gamma(2, 1); b ~ Gamma(2, 0.5)",
            lambda a, b, y: np.sum(np.log(a / b) + (a - 1) * np.log(y / b) - (y / b) ** a) + np.log(a * b) - a - b / 2,
            (0, 20, 0, 60),
        ),
        (
            "y[i] ~ Normal(a, b); a ~ Normal(1, 4); b ~ InverseGamma(3, 2)",
            lambda a, b, y: -np.sum((y - a) ** 2) / (2 * b) - 6.5 * np.log(b) - 2 / b - (a - 1) ** 2 / 8,
            (-12, 14, 0, 300),
        ),
    ],
)
def test_numerical_marginals_agree_with_brute_force(model, log_kernel, box):
    y = np.array([1.2, 3.1, 0.7, 2.2, 1.9])

    def mass(g, low=box[0]):
        return integrate.dblquad(
            lambda b, a: g(a, b) * np.exp(log_kernel(a, b, y)), low, *box[1:], epsabs=1e-11, epsrel=1e-8
        )[0]

    notes, total = symbayes.derive(model, y=y), mass(lambda a, b: 1)
    assert float(notes.ask("E(a*b)").value) == pytest.approx(mass(lambda a, b: a * b) / total, rel=1e-5)
    assert float(notes.ask("P(a > 2)").value) == pytest.approx(mass(lambda a, b: 1, 2) / total, rel=1e-5)


def test_eight_schools_agree_with_a_grid():
    y, s = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])

    def weighted(tau, power):
        w = 1 / (s**2 + tau**2)
        mu = w @ y / w.sum()
        first = (y[0] * tau**2 + mu * s[0] ** 2) * w[0]
        return first**power * np.sqrt(w.prod() / w.sum()) * np.exp(-w @ (y - mu) ** 2 / 2) * 1e9

    expected = np.divide(*(integrate.quad(weighted, 0, np.inf, (power,))[0] for power in (1, 0)))
    notes = without_questions(next(path for path in GALLERY if path.stem == "eight_schools"))
    assert float(notes.ask("E(theta[1])").value) == pytest.approx(expected)


def test_joint_region_holds_its_level():
    notes = symbayes.derive("y[i] ~ N(mu, sigma^2); (mu, sigma^2) ~ pdf(1/sigma^2); y = [1, 3, 4, 8, 5]")
    rng, outer = np.random.default_rng(2), stats.invgamma(2, scale=13.4)
    variance = outer.rvs(200_000, random_state=rng)
    inner = stats.norm(4.2, np.sqrt(variance / 5))
    heights = outer.pdf(variance) * inner.pdf(inner.rvs(random_state=rng))
    assert np.mean(heights >= float(notes.ask("hpd((mu, sigma^2), 0.9)").value)) == pytest.approx(0.9, abs=0.003)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(p[1] > p[2])", stats.beta(9, 6).sf(0.5)),
        ("E(p[1]/p[2])", 9 / 5),
        ("median(p[1] + p[3])", stats.beta(12, 6).median()),
        ("P(y_new = [2, 1, 1])", stats.dirichlet_multinomial([9, 6, 3], 4).pmf([2, 1, 1])),
        ("Cov(p[1], p[3])", -27 / (18**2 * 19)),
        ("mode(p)", [8 / 15, 5 / 15, 2 / 15]),
    ],
)
def test_questions_about_a_dirichlet(question, expected):
    model = "y ~ Multinomial(N, p); p ~ Dirichlet(1, 1, 1); y = [8, 5, 2]; N_new = 4"
    assert value(model, question) == pytest.approx(expected)


def test_events_across_independent_unknowns():
    model = "; ".join(f"{y} ~ Bin(20, {p}); {p} ~ Beta(1, 1)" for y, p in ("ap", "bq", "cr"))
    p, q, r = stats.beta(13, 9), stats.beta(9, 13), stats.beta(11, 11)
    best = integrate.quad(lambda t: p.pdf(t) * q.cdf(t) * r.cdf(t), 0, 1)[0]
    assert value(model, "P(p > q and p > r)", a=12, b=8, c=10) == pytest.approx(best)


def test_a_point_hypothesis_has_the_bayes_factor_of_the_two_models():
    data = "sigma^2 ~ InverseGamma(2, 2); y = [1, 2, 0.5]; "
    wide, null = f"{data}y[i] ~ N(mu, sigma^2); mu ~ N(0, 4)", f"{data}y[i] ~ N(0, sigma^2)"
    both = symbayes.compare([null, wide])
    assert float(both.bayes_factor("A", "B")) == pytest.approx(value(wide, "bayes_factor(mu = 0)"))
    assert json.loads(both.json())["bayes_factors"][0]["for"] == "A"
    assert "the data favour" in both.text()


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("y[i] ~ Poisson(a); a ~ Gamma(1, 1); y = [1, 3]", "same values"),
        ("z[i] ~ Poisson(a); a ~ Gamma(1, 1); z = [1, 2]", "observes"),
        ("y[i] ~ Exponential(a); a ~ Gamma(1, 1); y = [1, 2]", "a density"),
    ],
)
def test_compare_refuses_different_data(other, cause):
    with pytest.raises(symbayes.SymbayesError, match=cause):
        symbayes.compare(["y[i] ~ Geometric(p); p ~ Beta(1, 1); y = [1, 2]", other])


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (REGRESSION + "X = [[1, 2], [2, 4], [3, 6]]; y = [1, 2, 4]", "improper.*collinear"),
        (REGRESSION + "X = [[1, 2], [2, 5]]; y = [1, 2]", "improper"),
        (REGRESSION + "X = [[1, 2], [2, 5], [1, 1]]; y = [1, 2]", "y has 2 values.*X has 3 rows"),
        (REGRESSION + "X = [[1, 2], [2], [1, 1]]; y = [1, 2, 3]", "row 2 of X"),
        (REGRESSION + DESIGN + "; ask E(beta[3])", "from 1 to 2"),
        ("y ~ MVN(X*beta, sigma^2); beta ~ Flat", "Identity"),
        ("y[i] ~ MVN(mu, S); mu ~ Flat; S = [[1, 2], [2, 1]]", "positive definite"),
        ("y[i] ~ MVN(mu, S); mu ~ Flat; S = [[1, 0.2], [0.3, 1]]", "symmetric"),
        ("y[i] ~ MVN(m, S); S ~ InverseWishart(1, P); P = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]", "needs"),
        ("y ~ Multinomial(N, p); p ~ Dirichlet(1, 1); y = [3, 4]; N = 8", "add to 8"),
        ("y[i] ~ Categorical(p); p ~ Dirichlet(1, 1); y = [1, 0]", "at least 1"),
        ("y[j] ~ N(t[j], 1); t[j] ~ N(m, v); m ~ Flat; v ~ pdf(1/v); y = [1, 2, 4, 3]", "improper"),
        ("y[j] ~ Bin(9, t[j]); t[j] ~ Beta(a, b); a ~ Flat; b ~ Flat; y = [0, 1, 5, 3, 4, 2]", "improper"),
        ("y ~ N(a, 1); a ~ pdf(exp(-b*a^4 - a^2)); b ~ Gamma(1, 1)", "joint prior"),
        ("y[i] ~ StudentT(k, m, s); k ~ Exp(1); m ~ N(0, 9); s ~ Exp(1); y = [1, 2]; ask E(m)", "full conditionals"),
        ("y[i] ~ N(m, v); m ~ N(0, 1); v ~ IG(1, 1); y = [1, 2]; ask E(m | v = -1)", "outside"),
    ],
)
def test_refusals_name_the_cause(model, cause):
    with pytest.raises(symbayes.SymbayesError, match=cause):
        symbayes.derive(model)


def test_a_rule_that_swaps_two_matrices_is_caught(monkeypatch):
    right = completing.arrays.dot
    monkeypatch.setattr(
        completing.arrays, "dot", lambda *factors: right(*(factors[::-1] if len(factors) == 2 else factors))
    )
    with pytest.raises(symbayes.SymbayesError):
        symbayes.derive("y[i] ~ MVN(mu, Sigma); mu ~ MVN(m, V)")


def test_counts_out_of_different_numbers_of_trials_are_different_data():
    with pytest.raises(symbayes.SymbayesError, match="different number of trials"):
        symbayes.compare([f"y ~ Binomial({n}, p); p ~ Beta(1, 1); y = 9" for n in (10, 100)])


def test_the_mode_of_a_marginal_that_needs_a_double_integral():
    text = "y[i] ~ Bernoulli(1/(1 + exp(-a - b*x[i]))); a ~ Normal(0, 4); b ~ Normal(0, 4)"
    x, y = np.array([-1, -0.5, 0, 0.5, 1, 1.5]), np.array([0, 0, 1, 0, 1, 1])

    def depth(b):
        def height(a):
            return np.prod(stats.bernoulli.pmf(y, 1 / (1 + np.exp(-a - b * x)))) * np.exp(-(a * a + b * b) / 8)

        return -integrate.fixed_quad(np.vectorize(height), -12, 12, n=120)[0]

    expected = optimize.minimize_scalar(depth, (0, 2), tol=1e-7).x
    assert float(symbayes.derive(text, x=x, y=y).ask("mode(b)").value) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("prior", ["log(sigma) ~ Flat", "sigma ~ pdf(1/sigma)", "sigma^2 ~ pdf(1/sigma^2)"])
def test_the_reference_prior_gives_a_t_for_the_slope_however_it_is_written(prior):
    x, y = [1, 2, 3, 4, 5, 6], [2.3, 2.9, 4.2, 4.8, 6.1, 6.7]
    notes = symbayes.derive(f"y[i] ~ Normal(a + b*x[i], sigma^2); a ~ Flat; b ~ Flat; {prior}", x=x, y=y)
    fit, slope = stats.linregress(x, y), notes.posterior["b"]
    assert slope.family == "StudentT"
    assert [float(p.value) for p in slope.parameters.values()] == pytest.approx([4, fit.slope, fit.stderr])
