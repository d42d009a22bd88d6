"""A highest-density interval, against SciPy's bounded optimiser over the quantile function."""

import math

from scipy import optimize, stats
from timing import geometric_mean, row, seconds, shown, times, verdict

import symbayes

LEVEL = 0.95
POSTERIORS = {
    "Beta(4.5, 13)": ("y ~ Binomial(15, t); t ~ Beta(1.5, 1); y = 3", stats.beta(4.5, 13)),
    "Beta(1.25, 41)": ("y ~ Binomial(41, t); t ~ Beta(0.25, 1); y = 1", stats.beta(1.25, 41)),
    "Beta(438, 544)": ("y ~ Binomial(980, t); t ~ Beta(1, 1); y = 437", stats.beta(438, 544)),
    "Beta(241946, 251528)": ("y ~ Binomial(493472, t); t ~ Beta(1, 1); y = 241945", stats.beta(241946, 251528)),
    "Gamma(1.5, 3)": ("y ~ Poisson(t); t ~ Gamma(0.5, 2); y = 1", stats.gamma(1.5, scale=1 / 3)),
    "Gamma(29, 1.2)": ("y ~ Poisson(t); t ~ Gamma(2, 0.2); y = 27", stats.gamma(29, scale=1 / 1.2)),
    "Gamma(1000003, 2)": ("y ~ Poisson(t); t ~ Gamma(3, 1); y = 1000000", stats.gamma(1000003, scale=1 / 2)),
    "InverseGamma(2.5, 7)": ("y ~ Exponential(mean=t); t ~ InverseGamma(1.5, 3); y = 4", stats.invgamma(2.5, scale=7)),
    "InverseGamma(5001, 903)": (
        "y ~ Gamma(5000, scale=t); t ~ InverseGamma(1, 3); y = 900",
        stats.invgamma(5001, scale=903),
    ),
    "LogNormal(1, 0.5)": (
        "y ~ Normal(log(t), 1); t ~ LogNormal(0, 1); y = 2",
        stats.lognorm(math.sqrt(0.5), scale=math.e),
    ),
    "BetaPrime(7, 9, 1)": ("y ~ Binomial(11, t/(1 + t)); t ~ BetaPrime(2, 3, 1); y = 5", stats.betaprime(7, 9)),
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
