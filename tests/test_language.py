"""What users may type, and what they are told when it is wrong."""

import json

import numpy as np
import pytest

import symbayes

COUNTS = "y[i] ~ Poisson(lambda); lambda ~ Gamma(a, b)"
MEAN = "y[i] ~ Normal(mu, 1); mu ~ Normal(0, 1)"


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("y[i] ~ Poison(lambda); lambda ~ Gamma(1, 1)", "Poison: did you mean Poisson"),
        ("y[i] ~ Poisson(lambda)\nlambda ~ Gamma(1, 1\ny = [1]", r"line 2: this \( is never closed"),
        ("y[i] ~ Poisson(2 lambda); lambda ~ Gamma(1, 1)", r"a \* to multiply"),
        ("y[i] ~ Poisson(lamda); lambda ~ Gamma(1, 1)", "did you mean lamda"),
        ("y[i] ~ Normal(0, sigma^2); sigma2 ~ IG(1, 1)", r"did you mean sigma\^2"),
        ("y[i] ~ Normal(mu, sigma/sqrt(k)); mu ~ Flat", "sd=sigma/sqrt"),
        ("y[i] ~ LogNormal(mean=mu, sd=1); mu ~ Flat", "ambiguous"),
        ("y[i] ~ dnorm(mu, tau); mu ~ Flat", "precision= or sd="),
        ("for (i in 1:n) { y[i] ~ dpois(lambda) }", "no loop"),
        ("y[i] ~ pdf(theta*e^(-theta*y), y > 0); theta ~ Flat", "write exp"),
        ("y[i] ~ Normal(theta(1 - theta), 1); theta ~ Beta(1, 1)", r"theta\*\(1 - theta\)"),
        ('y[i] ~ Normal(__import__("os"), 1); theta ~ Flat', "unexpected character"),
        (f"{COUNTS}; a = 0", "shape of Gamma must be positive, but a is 0"),
        (f"{COUNTS}; alpha = 3", "used nowhere"),
        (f"{COUNTS}; y = [1, 2.5]", r"y\[2\] = 2.5 is outside the support"),
        (f"{COUNTS}; y = [1, NA]", "missing value"),
        (f"{COUNTS}; y = [1, 2]; n = 3", "contradicts"),
        (f"{COUNTS}; n = 3; sum(y) = 6; mean(y) = 3", "contradicts"),
        (f"{COUNTS}; n = 3; mean(y) = 2.33", r"give sum\(y\)"),
        (f"{COUNTS}; a = 1; b = 1; n = 3; sum(y) = 6; ask evidence", r"needs prod\(factorial\(y\)\)"),
        (f"{MEAN}; n = 5; mean(y) = 2; sum(y^2) = 3", "contradict each other"),
        (f"{MEAN}; y = [987, 1,250]", "looks like part of a number"),
        (f"{MEAN}; y = [1,5, 2,5]", "looks like part of a number"),
        (f"{MEAN}; y = c(1,000,2,000)", "looks like part of a number"),
        (f'{MEAN}; y <- read.csv("a.csv")$y', r'write y = read\("file.csv"'),
        (f"{MEAN}; y <- 1:5", "square brackets"),
        (f"{MEAN}; y <- rep(1, 5)", "square brackets"),
        (f"{MEAN} T(0, )", "to truncate"),
        ("y[i] ~ dlnorm(mu, tau); mu ~ Flat", "write LogNormal"),
        (f"{MEAN}; n = Gamma(10^99999)", "past the limit"),
        (f"{MEAN}; n = {'1+' * 20000}1", "past the limit"),
        (f"{MEAN}; y = [{'1e99999, ' * 2000}1]", "past the limit"),
        ("y[j] ~ Normal(0, sigma[j]^2); sigma[j]^2 ~ IG(1, 1)", r"name of its own, such as v\[j\]"),
        (f"{MEAN}; ybar = 3", r"write mean\(y\)"),
        (f"{MEAN}; mu = 3", "both a prior and a value"),
        (f"{MEAN}; n = 9^9^9^9", "past the limit"),
        (f"{MEAN}; n = factorial(10^12)", "past the limit"),
        (f"{MEAN}; n = {'(' * 5000}1{')' * 5000}", "nested past the limit"),
        (f"{MEAN}; n = {'-' * 5000}k", "nested past the limit"),
        (f"{MEAN}; y = [1]; ask hdp(mu, 0.9)", "did you mean hpd"),
        (f"{MEAN}; y = [1]; ask hpd(mu, 95)", "between 0 and 1"),
        (f"{MEAN}; y = [1]; ask E(log(mu))", "not defined for every value"),
        (f"{MEAN}; y = [1]; ask estimate(mu, -(d - mu)^2)", "no least expected value"),
        ("y[i] ~ Poisson(lambda); lambda ~ Normal(0, 1)", "needs lambda >= 0"),
        ("y[i] ~ Poisson(l*t[i]); l ~ Gamma(1, 1); t = [1, 0]; y = [1, 2]", "impossible"),
        ("y[i] ~ Poisson(l); l ~ pdf(1/l); y = [0, 0]", r"improper.*sum\(y\) > 0"),
        ("y[i] ~ Cauchy(0, s); s ~ Flat; y = [1]", "improper"),
        ("y[i] ~ pdf(theta*y, 0 < y < 1); theta ~ Gamma(1, 1)", "does not integrate to one"),
        ("y[i] ~ Normal(theta, 1); theta ~ pdf(sin(theta), 0 < theta < 6)", "negative"),
        ("y[i] ~ Uniform(0, theta); theta ~ Jeffreys", "support of y depends on theta"),
        ("y ~ Binomial(10, p); p ~ 0.5*Beta(1, 1) + 0.6*Beta(2, 2)", "add to 1"),
        ("y ~ Binomial(10, p); p ~ Beta(mean=0.3, sd=0.6)", "no distribution of this family"),
        ("y ~ Binomial(N, 0.5); N ~ Gamma(2, 1)", "whole numbers"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_input_is_refused_with_its_cause(model, message):
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(model)


def test_an_error_points_at_the_spot():
    with pytest.raises(symbayes.SymbayesError) as caught:
        symbayes.derive("# counts\ny[i] ~ Poison(lambda)\nlambda ~ Gamma(1, 1)")
    assert str(caught.value).splitlines()[1:] == ["    y[i] ~ Poison(lambda)", "           ^"]


@pytest.mark.parametrize(
    "model",
    [
        "y[i] ~ Poisson(lambda*t[i]); lambda ~ Gamma(2, 1); y = [3, 4]; t = [1, 2]",
        "\ufeffy_i ∼ Pois(λ·t_i)\r\nλ ∼ GAMMA(shape=2, scale=1)\r\nt = c(1, 2)\r\ny <- c(3, 4)\r\n",
        "title „A“\u2028y[i] ～ Poisson(lambda*t[i]) # note\u2028lambda\u00a0~ Gamma(3 ‐ 1, 1)\u200e; y=[3,4]; t=[1,2]",
        "y = [3,\n 4,]; t = [1, 2]; lambda ~ Ga(2, 1); y[i] | lambda ~ poisson(lambda*t[i]), i = 1, ..., 2",
        "y[i] ~ Poisson(m[i]); m[i] = lambda*t[i]; lambda ~ Gamma(mean=2, var=2); n = 2; mean(y) = 3.5; sum(t) = 3",
        "y[i] ~ Poisson(lambda*t[i]); lambda ~ Gamma(2, 1); y = [3]; t = [1]; then y = [4]; t = [2]",
        "y[k] ~ pmf((lambda*t[k])**y*exp(−lambda*t[k])/y!, y ≥ 0); lambda ~ pdf(lambda*exp(-lambda)); "
        "y = [3, 4]; t = [1, 2]",
    ],
)
def test_ways_to_type_one_model(model):
    posterior = symbayes.derive(model).posterior["lambda"]
    assert (posterior.family, [p.value for p in posterior.parameters.values()]) == ("Gamma", [9, 4])


@pytest.mark.parametrize(
    "summaries",
    [
        "y = [1, 2, 6]",
        "n = 3; mean(y) = 3; var(y) = 7",
        "n = 3; sum(y) = 9; sum(y^2) = 41",
        "n = 3; sum((y - 1)^2) = 26",
    ],
)
def test_any_sufficient_summaries_will_do(summaries):
    notes = symbayes.derive(f"y[i] ~ Normal(1, sigma^2); sigma^2 ~ InverseGamma(1, 1); {summaries}")
    assert notes.posterior["sigma^2"].parameters["scale"].value == 14


def test_a_range_may_end_at_a_formula_of_any_size():
    notes = symbayes.derive("y[i] ~ Poisson(l), i = 1..10^12; l ~ Gamma(1, 1); mean(y) = 1")
    assert notes.posterior["l"].parameters["rate"].value == 10**12 + 1


def test_values_from_python_are_exact():
    notes = symbayes.derive(MEAN, y=np.array([0.1, 0.2]), digits=40, ask="E(mu)")
    assert json.loads(notes.json())["answers"][0]["value"] == "0.1"
    assert symbayes.derive(MEAN, {"mean(y)": "1/3"}, n=3).ask("E(mu)").value == 0.25


def test_formulas_are_in_the_models_own_names():
    posterior = json.loads(symbayes.derive("y[i] ~ Uniform(0, theta); theta ~ Pareto(alpha, m)").json())["posterior"]
    assert {name: p["formula"] for name, p in posterior["theta"]["parameters"].items()} == {
        "shape": "alpha + n",
        "minimum": "max(m, max(y))",
    }
