"""Each feature at its usual size and at ten times that, inside Python and through the command."""

import random
import tempfile
from pathlib import Path

from timing import command, row, seconds, shown, symbolic, times

import symbayes


def numbers(count, centre=0.0, seed=0):
    dice = random.Random(seed)
    return [round(dice.gauss(centre, 1), 4) for _ in range(count)]


def observations(size):
    values = f"mu_0 = 0; kappa_0 = 1; a = 2; b = 2; y = {numbers(size)}"
    return f"{symbolic('normal_inverse_gamma')}\n{values}\nask hpd(mu, 0.9)"


def quadrature(size):
    return f"{symbolic('cauchy_location')}\ny = {numbers(size)}\nask E(theta); ask interval(theta, 0.95)"


def unknowns(size):
    lines = [f"y_{k} ~ Poisson(r_{k}); r_{k} ~ Gamma(2, 1); y_{k} = {k}" for k in range(1, size + 1)]
    return "\n".join([*lines, "ask E(r_1)"])


def groups(size):
    spreads = [5 + k % 7 for k in range(size)]
    effects = [round(10 * y, 1) for y in numbers(size)]
    return f"{symbolic('eight_schools')}\ny = {effects}; sigma = {spreads}\nask E(theta[1]); ask median(tau)"


def components(size):
    prior = " + ".join(f"(1/{size})*Beta({k + 1}, {size - k + 1})" for k in range(size))
    return f"y ~ Binomial(20, p); p ~ {prior}; y = 6; ask E(p); ask hpd(p, 0.9)"


def points(size):
    prior = ", ".join(f"{k}/{size + 1}: {1 + k % 3}" for k in range(1, size + 1))
    return f"y ~ Binomial(20, p); p ~ Discrete({{{prior}}}); y = 6; ask E(p); ask hpd(p, 0.9)"


def categories(size):
    counts = [1 + k % 5 for k in range(size)]
    return f"{symbolic('multinomial_dirichlet')}\nalpha = {[1] * size}; y = {counts}; n = {sum(counts)}\nask E(theta)"


def dimensions(size):
    spread = [[2 if i == j else 0.5 for i in range(size)] for j in range(size)]
    sample = [numbers(size, seed=k) for k in range(50)]
    values = f"mu_0 = {[0] * size}; kappa_0 = 1; nu_0 = {size + 2}; S_0 = {spread}; y = {sample}"
    return f"{symbolic('normal_inverse_wishart')}\n{values}\nask E(mu); ask evidence"


def regression(rows, columns):
    design = [numbers(columns, seed=k) for k in range(rows)]
    response = [round(sum(line) + noise, 4) for line, noise in zip(design, numbers(rows, seed=-1), strict=True)]
    return f"{symbolic('regression_flat')}\nX = {design}\ny = {response}\nask interval(beta, 0.95)"


def deriving(model):
    """A job for Python, and the arguments of the command, for the same model."""
    return lambda: symbayes.derive(model).latex(), ["derive", Text(model)]


def comparing(size):
    models = [f"y ~ Binomial(20, p); p ~ Beta({k + 1}, 2); y = 6; ask E(p)" for k in range(size)]
    return lambda: symbayes.compare(models).latex(), ["compare", *map(Text, models)]


def checking(size):
    model = symbolic("normal_mean")
    working = symbayes.derive(model).latex() * size
    return lambda: symbayes.check(model, working), ["check", Text(model), Text(working)]


class Text(str):
    """An argument of the command that is the contents of a file."""


# For each feature: the two sizes, and from a size to a job for Python and the arguments of the command.
FEATURES = {
    "observations": ((1000, 10_000), lambda size: deriving(observations(size))),
    "observations under quadrature": ((10, 100), lambda size: deriving(quadrature(size))),
    "unknowns": ((3, 30), lambda size: deriving(unknowns(size))),
    "groups in a hierarchy": ((8, 80), lambda size: deriving(groups(size))),
    "mixture components": ((3, 30), lambda size: deriving(components(size))),
    "points of a discrete prior": ((100, 1000), lambda size: deriving(points(size))),
    "categories": ((10, 100), lambda size: deriving(categories(size))),
    "matrix dimension": ((3, 30), lambda size: deriving(dimensions(size))),
    "regression rows, by 10 columns": ((1000, 10_000), lambda size: deriving(regression(size, 10))),
    "regression columns, by 200 rows": ((4, 40), lambda size: deriving(regression(200, size))),
    "models compared": ((2, 12), comparing),
    "pages checked": ((1, 10), checking),
}


def command_seconds(arguments):
    with tempfile.TemporaryDirectory() as folder:
        paths = {text: Path(folder, f"{k}.txt") for k, text in enumerate(arguments) if isinstance(text, Text)}
        for text, path in paths.items():
            path.write_text(text, encoding="utf-8")
        return seconds(lambda: command(*(paths.get(argument, argument) for argument in arguments)), 2)


def run():
    row("", "Python", "larger", "growth", "command", "larger", "growth")
    for label, (sizes, feature) in FEATURES.items():
        jobs, arguments = zip(*map(feature, sizes), strict=True)
        cells = []
        for usual, larger in ([seconds(job, 2) for job in jobs], map(command_seconds, arguments)):
            cells += [shown(usual), shown(larger), times(larger / usual)]
        row(f"{label}: {sizes[0]:,} and {sizes[1]:,}", *cells)
