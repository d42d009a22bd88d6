"""The working itself: which rules fire, how the lines read, and that a false step never gets out."""

import pytest

import symbayes
from symbayes.algebra import rules
from symbayes.algebra.bench import FalseStep
from symbayes.notation.evaluate import Scope
from symbayes.notation.functions import indicator
from symbayes.notation.tree import Mul, Sym, rebuilt
from symbayes.steps.verdict import Trial, Verdict, step_holds

NORMAL = "y[i] ~ Normal(theta, sigma^2); theta ~ Normal(mu_0, sigma_0^2)"
POISSON = "y[i] ~ Poisson(lambda*t[i]); lambda ~ Gamma(a, b)"
UNIFORM = "y[i] ~ Uniform(0, theta); theta ~ Pareto(alpha, m)"
X = Sym("x")


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (NORMAL, "∝multiply ∝drop ∝expand_squares =collect_powers ∝complete_square"),
        (POISSON, "∝multiply ∝drop =add_exponents =name_parameters"),
        ("y[i] ~ Cauchy(theta, 1); theta ~ Normal(0, 1)", "∝multiply ∝drop"),
    ],
)
def test_rules_fire_in_the_order_of_the_lecture(model, expected):
    (update,) = symbayes.derive(model)._posterior.updates
    fired = [
        ("=" if step.relation == "=" else "∝") + step.rule.key.removeprefix("rule.") for step in update.chain.steps
    ]
    assert fired == expected.split()


@pytest.mark.parametrize(
    ("model", "lines"),
    [
        (
            NORMAL,
            [
                "exp(−(nθ² − 2nȳθ)/(2σ²) − (θ² − 2μ₀θ)/(2σ₀²))",
                "σₙ² = (1/σ₀² + n/σ²)⁻¹",
                "μₙ = σₙ²(μ₀/σ₀² + nȳ/σ²)",
                "wₙ = nσ₀²/(nσ₀² + σ²)",
                "N(ȳ, σ²/n)",
            ],
        ),
        (POISSON, ["λ^(a + Σᵢ yᵢ − 1) exp(−(b + Σᵢ tᵢ) λ)", "Σᵢ yᵢ = a and Σᵢ tᵢ = b"]),
        (UNIFORM, ["1{θ ≥ maxᵢ yᵢ}", "mₙ = max(m, maxᵢ yᵢ)"]),
        ("y[i] ~ Normal(theta, 1000), i = 1..100; theta ~ Normal(24, 30)", ["N(6 + 3ȳ/4, 7.5)"]),
        ("y ~ Binomial(n, theta); theta ~ Jeffreys", ["E(y | θ) = nθ", "n/(θ(1 − θ))"]),
        ("y[i] ~ Poisson(lambda); lambda ~ pdf(1/lambda)", ["proper provided that Σᵢ yᵢ > 0"]),
        (
            "y[i] ~ Geometric(p, counts=trials); p ~ Jeffreys",
            ["with at least one observation the posterior is proper", "f(p | y)"],
        ),
        ("y[i] ~ Normal(0, sigma2); sigma2 ~ IG(2, 3)", ["σ² | y ~ Inv-Gamma(aₙ, bₙ)"]),
        ("y[i] ~ Normal(mu, 1); mu ~ Normal(m, 4); m = -3; y = [-1, -2]", ["(−3)/4"]),
    ],
)
def test_formulas_read_as_a_lecturer_writes_them(model, lines):
    text = " ".join(symbayes.derive(model).text().split())
    assert [line for line in lines if line not in text] == []


@pytest.mark.parametrize("position", range(len(rules.RULES)))
def test_a_corrupted_rule_is_caught(monkeypatch, position):
    honest = rules.RULES[position]

    def corrupted(product):
        step = honest(product)
        return step._replace(formula=Mul((step.formula, 1 + product.x**2 / 10**6)))

    monkeypatch.setattr(rules, "RULES", [*rules.RULES[:position], corrupted, *rules.RULES[position + 1 :]])
    with pytest.raises(FalseStep, match="failed the numerical test"):
        symbayes.derive(NORMAL)


def test_a_lost_indicator_is_caught(monkeypatch):
    def careless(product):
        step = rules.collect(product)
        return step._replace(formula=rebuilt(step.formula, lambda part: X**0 if "indicator" in repr(part) else part))

    monkeypatch.setattr(rules, "RULES", [rules.multiply, careless])
    with pytest.raises(FalseStep):
        symbayes.derive(UNIFORM)


@pytest.mark.parametrize(
    ("left", "relation", "right", "verdict"),
    [
        ((X + 1) ** 2, "=", X**2 + 2 * X + 1, Verdict.HOLDS),
        (3 * X, "=", X, Verdict.FAILS),
        (3 * X, "propto", X, Verdict.HOLDS),
        (X**2, "propto", X, Verdict.FAILS),
        (X * indicator(X > 1), "propto", X, Verdict.FAILS),
        (X, "=", Sym("stranger"), Verdict.UNDECIDED),
    ],
)
def test_verdicts(left, relation, right, verdict):
    assert step_holds(left, relation, right, [Trial([Scope({X: k}) for k in (1, 2, 3)])]) is verdict


@pytest.mark.parametrize("likelihood", ["Binomial(n, t)", "Poisson(t)", "NegativeBinomial(r, t)"])
@pytest.mark.parametrize(
    "prior", ["0.5*Point(0.5) + 0.5*Beta(a, b)", "Discrete([0.2, 0.5])", "w*Point(c) + (1 - w)*Beta(a, b)"]
)
def test_dropping_a_factor_that_is_one_at_small_counts_is_no_equality(likelihood, prior):
    lines = symbayes.derive(f"x ~ {likelihood}; t ~ {prior}").text().split("\n")
    assert next(line for line in lines if "[drop factors" in line).split()[0] == "∝"
