"""A highest-density interval, against SciPy's bounded optimiser over the quantile function."""

import math

from scipy import optimize, stats
from timing import geometric_mean, row, seconds, shown, times, verdict

import symbayes

LEVEL = 0.95
POSTERIORS = {
    "Beta(6, 19.5)": ("y ~ Binomial(22, t); t ~ Beta(2, 1.5); y = 4", stats.beta(6, 19.5)),
    "Beta(1.5, 28.5)": ("y ~ Binomial(29, t); t ~ Beta(0.5, 0.5); y = 1", stats.beta(1.5, 28.5)),
    "Beta(613, 390)": ("y ~ Binomial(1001, t); t ~ Beta(1, 1); y = 612", stats.beta(613, 390)),
    "Beta(120001, 680001)": ("y ~ Binomial(800000, t); t ~ Beta(1, 1); y = 120000", stats.beta(120001, 680001)),
    "Gamma(2.5, 5)": ("y ~ Poisson(t); t ~ Gamma(0.5, 4); y = 2", stats.gamma(2.5, scale=1 / 5)),
    "Gamma(44, 1.1)": ("y ~ Poisson(t); t ~ Gamma(3, 0.1); y = 41", stats.gamma(44, scale=1 / 1.1)),
    "Gamma(2000002, 4)": ("y ~ Poisson(t); t ~ Gamma(2, 3); y = 2000000", stats.gamma(2000002, scale=1 / 4)),
    "InverseGamma(3, 11)": ("y ~ Exponential(mean=t); t ~ InverseGamma(2, 5); y = 6", stats.invgamma(3, scale=11)),
    "InverseGamma(8002, 450)": (
        "y ~ Gamma(8000, scale=t); t ~ InverseGamma(2, 10); y = 440",
        stats.invgamma(8002, scale=450),
    ),
    "LogNormal(2, 0.25)": (
        "y ~ Normal(log(t), 0.5); t ~ LogNormal(1, 0.5); y = 3",
        stats.lognorm(0.5, scale=math.exp(2)),
    ),
    "BetaPrime(11, 8, 1)": ("y ~ Binomial(14, t/(1 + t)); t ~ BetaPrime(3, 2, 1); y = 8", stats.betaprime(11, 8)),
}


def by_scipy(law):
    def width(below):
        return law.ppf(below + LEVEL) - law.ppf(below)

    below = optimize.minimize_scalar(width, bounds=(0, 1 - LEVEL), method="bounded", options={"xatol": 1e-14}).x
    return law.ppf(below), law.ppf(below + LEVEL)


def by_symbayes(notes):
    return notes.ask(f"hpd(t, {LEVEL})").value[0]


def run():
    row("", "SciPy", "symbayes", "ratio", "its digits")
    ratios = []
    for label, (model, law) in POSTERIORS.items():
        theirs = seconds(lambda law=law: by_scipy(law), 5)
        # Notes remember their answers, so each run gets new ones.
        ours = seconds(by_symbayes, 5, lambda model=model: [symbayes.derive(model)])
        error = max(abs(x / y - 1) for x, y in zip(by_scipy(law), by_symbayes(symbayes.derive(model)), strict=True))
        assert error < 1e-4, f"the two sides disagree on {label}"
        ratios.append(theirs / ours)
        row(label, shown(theirs), shown(ours), times(ratios[-1]), int(-math.log10(error + 1e-16)))
    verdict(f"Geometric mean of {len(ratios)}", geometric_mean(ratios), 2)
