"""A model's posterior from SciPy's densities on a fine grid. Nothing here uses the engine."""

import math
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy import special
from support import SCIPY

FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt, "abs": np.abs, "Phi": special.ndtr}
CONVERSIONS = {"sd": np.square, "precision": np.reciprocal, "scale": np.reciprocal, "mean": np.reciprocal}
LARGEST_COUNT = 3000


class Unsure(Exception):
    """The grid cannot settle this number."""


def evaluate(formula, scope):
    """The tests' own formulas are Python, but for the sign of a power."""
    return eval(str(formula).replace("^", "**").replace("[i]", "").replace("[j]", ""), FUNCTIONS, scope)


@dataclass(frozen=True)
class Law:
    """A named distribution. The last argument may be given by a keyword, such as sd."""

    family: str
    arguments: tuple
    keyword: str = ""

    def __str__(self):
        name, _, counts = self.family.partition(" ")
        *first, last = map(str, self.arguments)
        last = f"{self.keyword}={last}" if self.keyword else last
        return f"{name}({', '.join([*first, last, *(['counts=trials'] if counts else [])])})"

    def at(self, scope):
        values = [np.asarray(evaluate(argument, scope), float) for argument in self.arguments]
        if self.keyword:
            values[-1] = CONVERSIONS[self.keyword](values[-1])
        return SCIPY[self.family](*values)

    def log_density(self, x, scope):
        law = self.at(scope)
        return law.logpmf(x) if hasattr(law, "logpmf") else law.logpdf(x)


@dataclass(frozen=True)
class Part:
    """One part of a prior: a density between two bounds, masses on the whole numbers there, or masses at `points`."""

    log_density: object
    low: float = -math.inf
    high: float = math.inf
    discrete: bool = False
    points: tuple = ()


@dataclass
class Sample:
    """`censored` is > or <, where the values are only bounds."""

    law: Law
    values: list
    covariates: dict = field(default_factory=dict)
    censored: str = ""

    def log_likelihood(self, scope):
        scope = {name: np.asarray(x, float)[..., None] for name, x in scope.items()}
        scope |= {name: np.asarray(x, float) for name, x in self.covariates.items()}
        y = np.asarray(self.values, float)
        if not self.censored:
            return self.law.log_density(y, scope).sum(-1)
        law = self.law.at(scope)
        return (law.logsf(y) if self.censored == ">" else law.logcdf(y - hasattr(law, "pmf"))).sum(-1)


def _rule(low, high, step):
    """Tanh-sinh nodes and weights, which bear a singularity or a long tail at an end."""
    t = np.arange(-4, 4 + step / 2, step)
    u, du = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t) * step
    if math.isinf(low) or math.isinf(high):
        return (low + np.exp(u) if math.isinf(high) else high - np.exp(u)), np.exp(u) * du
    width = high - low
    x = np.where(t < 0, low + width * special.expit(2 * u), high - width * special.expit(-2 * u))
    inside = (low < x) & (x < high)
    return x[inside], (width * du / (2 * np.cosh(u) ** 2))[inside]


def _nodes(part, cuts, step):
    if part.points or part.discrete:
        x = np.array(part.points, float) if part.points else np.arange(part.low, min(part.high, LARGEST_COUNT) + 1)
        return x, np.ones(len(x))
    ends = sorted({part.low, part.high, *(cut for cut in cuts if part.low < cut < part.high)})
    return tuple(map(np.concatenate, zip(*(_rule(a, b, step) for a, b in pairwise(ends)), strict=True)))


@dataclass
class BruteForce:
    """`kinks` are where the likelihood may jump or bend, for each unknown."""

    priors: dict
    samples: list
    constants: dict
    kinks: dict

    def log_likelihood(self, scope):
        return sum(sample.log_likelihood(self.constants | scope) for sample in self.samples)

    def height(self, name, x):
        """Likelihood × prior, for a model with one unknown."""
        x = np.asarray(x, float)
        parts = (
            np.where((part.low <= x) & (x <= part.high), np.exp(part.log_density(x, self.constants)), 0)
            for part in self.priors[name]
        )
        return np.nan_to_num(sum(parts) * np.exp(self.log_likelihood({name: x})), posinf=np.inf)

    def grid(self, cuts, step, with_data=True):
        """Each unknown's value at the nodes, and the mass at each."""
        scope, placed = dict(self.constants), []
        for axis, (name, parts) in enumerate(self.priors.items()):
            shape = [-1 if k == axis else 1 for k in range(len(self.priors))]
            pieces = [_nodes(part, [*self.kinks[name], *cuts.get(name, ())], step) for part in parts]
            scope[name] = np.concatenate([x for x, _ in pieces]).reshape(shape)
            placed.append(
                (axis, [(p, x.reshape(shape), w.reshape(shape)) for p, (x, w) in zip(parts, pieces, strict=True)])
            )
        logs = [
            np.concatenate([part.log_density(x, scope) + np.log(w) for part, x, w in pieces], axis)
            for axis, pieces in placed
        ]
        if with_data:
            logs.append(self.log_likelihood({name: scope[name] for name in self.priors}))
        return scope, np.nan_to_num(np.exp(reduce(np.add, logs)), posinf=0)

    def integral(self, g, cuts=None, with_data=True):
        """∫ g × likelihood × prior. It is trusted if a coarser grid agrees, and the far tails add nothing."""
        found = []
        for step in (1 / 16, 1 / 24) if len(self.priors) == 1 else (1 / 10, 1 / 14):
            scope, mass = self.grid(cuts or {}, step, with_data)
            terms = np.where(mass > 0, mass * g(scope), 0)
            found.append(terms.sum())
        size = np.abs(terms).sum()
        far = np.zeros(terms.shape, bool)
        for name, parts in self.priors.items():
            x = scope[name]
            far |= np.abs(x) > (LARGEST_COUNT / 2 if any(part.discrete for part in parts) else 1e13)
            for part in (part for part in parts if not (part.points or part.discrete)):
                far |= (np.abs(x - part.low) < 1e-28 + abs(part.low) * 1e-13) & (x != part.low)
                far |= (np.abs(x - part.high) < 1e-28 + abs(part.high) * 1e-13) & (x != part.high)
        if not (abs(found[0] - found[1]) <= 1e-7 * size < math.inf and np.abs(terms[far]).sum() <= 1e-7 * size):
            raise Unsure
        return found[1]

    def mean(self, g, cuts=None, with_data=True):
        total = self.integral(lambda _: 1, cuts, with_data)
        if not total:
            raise Unsure
        return self.integral(g, cuts, with_data) / total
