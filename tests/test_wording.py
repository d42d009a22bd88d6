"""What the notes say, where a true number could sit in a misleading sentence."""

import pytest

import symbayes

TWO_RATES = "x ~ Poisson(a*10); y ~ Poisson(b*12); a ~ Gamma(2, 1); b ~ Gamma(2, 1); x = 14; y = 30"
TWO_CHANCES = "x ~ Binomial(40, p); y ~ Binomial(35, q); p ~ Beta(1, 1); q ~ Beta(1, 1); x = 12; y = 19"
NORMAL = "y[i] ~ Normal(mu, sigma^2); (mu, sigma^2) ~ pdf(1/sigma^2); y = [4, 6, 5, 9]"
GRID = "y ~ Poisson(2*l); l ~ Discrete({1: 0.6, 2: 0.3, 4: 0.1}); y = 5"
CENSORED = "y[i] ~ Exponential(r); z[j] ~ Exponential(r), j = 1..m; observe z[j] > c[j]; r ~ pdf(1/r)"
MIXTURE = "y[i] ~ Bernoulli(t); t ~ 0.7*Beta(10, 20) + 0.3*Beta(20, 10); y = [1, 0, 1]"


def words(text, **options):
    return " ".join(symbayes.derive(text, digits=4).text(**options).split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("y[i] ~ Poisson(l); l ~ Gamma(2, 1), l < 3; y = [4, 2, 5]; then y = [3, 6]", "11 Gamma(13, 4) truncated to"),
        ("y ~ Binomial(10, p); p ~ Discrete([0.1, 0.3, 0.6, 0.7, 0.9]); y = 6; ask hpd(p, 0.8)", "C = {0.6, 0.7}"),
        ("y ~ Binomial(10, p); p ~ Discrete([0.1, 0.3, 0.6, 0.7, 0.9]); y = 6; ask interval(p, 0.7)", "= [0.6, 0.7]"),
        ("y ~ Binomial(40, p); p ~ 0.5*Point(0.5) + 0.5*Beta(2, 2); y = 27; ask hpd(p, 0.9)", "least density"),
        ("y[i] ~ Uniform(0, t); t ~ Pareto(k, b); ask hpd(t, 0.95)", "C = [bₙ, "),
        ("y ~ MultivariateNormal(X*b, v*Identity(n)); b ~ Flat", "X is n by k"),
        ("y ~ Binomial(n, p); p ~ Jeffreys", "(1 − wₙ) (1/2),"),
        ("w[i] ~ Normal(mu, 4); mu ~ Normal(0, 1)", "qₙw̄"),
        ("y ~ Binomial(3, p); p ~ Discrete([0.1, 0.5, 0.55, 0.7]); y = 2; ask hpd(p, 0.9)", "C = {0.5, 0.55, 0.7}"),
        (CENSORED, "at least one uncensored observation"),
        # The densities of p/q at 1, by SciPy's quadrature of x·f(x)·g(x).
        (f"{TWO_CHANCES}; ask bayes_factor(p/q = 1)", "≈ 0.16130/0.5"),
        (f"{TWO_RATES}; ask bayes_factor(a = b)", "depends on how the hypothesis is written"),
        (f"{TWO_CHANCES}; ask bayes_factor(p = q)", "f(δ = 0 | x, y)/f(δ = 0)"),
        ("y[i] ~ Normal(t, 4); t ~ Normal(0, 9); n = 9; ask p_value(t = 0)", "twice the smaller"),
        (f"{GRID}; ask estimate(l, abs(d - l))", "falls until P(l ≤ d | y) ≥ 1/2"),
        (f"{MIXTURE}; ask P(y_new = 1)", "ỹ | y, component 1 ~ Bernoulli"),
    ],
)
def test_notes_say(text, expected):
    assert expected in words(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{NORMAL}; ask P(mu > 7 | sigma^2 = 1)", "Suppose that σ² = 1. Find the posterior probability that μ > 7."),
        (f"{TWO_RATES}; ask bayes_factor(a = b)", "H₀ : a = b against H₁ : a ≠ b"),
    ],
)
def test_a_task_is_the_question_that_was_asked(text, expected):
    assert expected in words(text, exercise=True)


def test_a_level_may_follow_a_condition():
    ends = symbayes.derive(NORMAL).ask("interval(mu | sigma^2 = 1, 0.95)").value
    assert list(map(float, ends)) == pytest.approx([6 - 1.959964 / 2, 6 + 1.959964 / 2])
