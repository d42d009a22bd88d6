"""A whole derivation, against SymPy's integration of the same posterior from its sufficient statistics."""

import signal
from contextlib import contextmanager

import sympy
from sympy import exp, gamma, integrate, oo, pi, simplify
from timing import geometric_mean, row, seconds, shown, symbolic, times, verdict

import symbayes

PATIENCE = 20
a, b, k, m, n, v, S, T = sympy.symbols("a b k m n v S T", positive=True)
t, u, c, M = sympy.Symbol("t", positive=True), *sympy.symbols("u c M", real=True)
GAMMA = b**a / gamma(a) * t ** (a - 1) * exp(-b * t)
INVERSE_GAMMA = b**a / gamma(a) * t ** (-a - 1) * exp(-b / t)
POSITIVE, LINE, UNIT = (t, 0, oo), (u, -oo, oo), (t, 0, 1)


def normal(squares, variance, count=1):
    return (2 * pi * variance) ** (-sympy.S(count) / 2) * exp(-squares / (2 * variance))


# None of these is in the gallery, which is what the engine is profiled on. SymPy gets likelihood times prior, with
# S, T and M for the statistics, and without the factors that hold only data.
MODELS = {
    "Poisson, exponential prior": (
        "y[i] ~ Poisson(r); r ~ Exponential(b)",
        t**S * exp(-n * t) * b * exp(-b * t),
        POSITIVE,
    ),
    "Poisson, chi-squared prior": (
        "y[i] ~ Poisson(k*r); r ~ ChiSquared(v)",
        (k * t) ** S * exp(-n * k * t) * GAMMA.subs({a: v / 2, b: sympy.S.Half}),
        POSITIVE,
    ),
    "Exponential with covariates": (
        "y[i] ~ Exponential(r*x[i]); r ~ Gamma(a, b)",
        t**n * exp(-S * t) * GAMMA,
        POSITIVE,
    ),
    "Exponential mean, prior 1/t": (
        "y[i] ~ Exponential(mean=t); t ~ pdf(1/t, t > 0)",
        t**-n * exp(-S / t) / t,
        POSITIVE,
    ),
    "Gamma with unequal shapes": (
        "y[i] ~ Gamma(k[i], r); r ~ Gamma(a, scale=m)",
        t**T * exp(-S * t) * GAMMA.subs(b, 1 / m),
        POSITIVE,
    ),
    "Weighted normal precision": (
        "y[i] ~ Normal(m, precision=t*w[i]); t ~ Gamma(a, b)",
        normal(S, 1 / t, n) * GAMMA,
        POSITIVE,
    ),
    "Variance about a known line": (
        "y[i] ~ Normal(c*x[i], v); v ~ InverseGamma(a, b)",
        normal(S, t, n) * INVERSE_GAMMA,
        POSITIVE,
    ),
    "Lévy scale": ("y[i] ~ InverseGamma(1/2, t/2); t ~ Gamma(a, b)", normal(S, 1 / t, n) * GAMMA, POSITIVE),
    "Normal mean with offsets": (
        "y[i] ~ Normal(u + x[i], v); u ~ Normal(c, k)",
        normal(S + n * (M - u) ** 2, v, n) * normal((u - c) ** 2, k),
        LINE,
    ),
    "One scaled normal reading": (
        "y ~ Normal(k*u, v); u ~ Normal(0, m)",
        normal((M - k * u) ** 2, v) * normal(u**2, m),
        LINE,
    ),
    "Log-normal location, flat prior": ("y[i] ~ LogNormal(u, v); u ~ Flat", normal(S + n * (M - u) ** 2, v, n), LINE),
    "Uniform bound, prior 1/t": ("y[i] ~ Uniform(0, t); t ~ pdf(1/t, t > 0)", t**-n / t, (t, m, oo)),
    "Shifted exponential, flat prior": (
        "y[i] ~ pdf(k*exp(-k*(y - u)), y > u); u ~ Flat",
        k**n * exp(-k * (S - n * u)),
        (u, -oo, M),
    ),
    "Binomials of unequal sizes": (
        "y[i] ~ Binomial(m[i], p); p ~ Beta(a, b)",
        t**S * (1 - t) ** T * t ** (a - 1) * (1 - t) ** (b - 1) / sympy.beta(a, b),
        UNIT,
    ),
    "Geometric, uniform prior": ("y[i] ~ Geometric(p); p ~ Uniform(0, 1)", t**n * (1 - t) ** S, UNIT),
}


class OutOfPatience(BaseException):
    """Not an Exception, which SymPy would catch in places."""


@contextmanager
def patience():
    def give_up(*_):
        raise OutOfPatience

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(PATIENCE)
    try:
        yield
    finally:
        signal.alarm(0)


def by_sympy(joint, limits):
    posterior = simplify(joint / integrate(joint, limits))
    return posterior, simplify(integrate(limits[0] * posterior, limits))


def sympy_seconds(joint, limits):
    """None where SymPy runs out of time, or leaves an integral undone in every case."""
    results = []
    try:
        with patience():
            first = seconds(lambda: results.extend(by_sympy(joint, limits)), 1)
    except OutOfPatience:
        return None
    # A Piecewise whose first case is closed counts as finished.
    if any(result.replace(sympy.Piecewise, lambda *cases: cases[0][0]).has(sympy.Integral) for result in results):
        return None
    return min(first, seconds(lambda: by_sympy(joint, limits), 2))


def run():
    # Each side first does another model, so that neither is charged for its imports.
    by_sympy(t**k * GAMMA, POSITIVE)
    symbayes.derive(symbolic("poisson_gamma")).latex()
    row("", "SymPy", "symbayes", "ratio")
    ratios = []
    for label, (model, joint, limits) in MODELS.items():
        ours = seconds(lambda model=model: symbayes.derive(model).latex())
        if (theirs := sympy_seconds(joint, limits)) is None:
            row(label, "unfinished", shown(ours))
        else:
            ratios.append(theirs / ours)
            row(label, shown(theirs), shown(ours), times(ratios[-1]))
    verdict(f"Geometric mean of {len(ratios)}", geometric_mean(ratios), 20)
