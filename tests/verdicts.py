"""Whether the engine's answer to a question is the one that brute force gives."""

import math
import re

import numpy as np
from brute_force import Unsure, evaluate

TOLERANCE = 2e-5


def _same(found, expected, scale=0):
    assert abs(float(found) - expected) <= TOLERANCE * abs(expected) + 1e-7 * scale + 1e-12, (
        f"{found} is not {expected}"
    )


def _event(text):
    """The indicator of an event, and the numbers at which it changes."""
    either = [re.sub(r"(\S+) < (\w+) < (\S+)", r"(\1 < \2) & (\2 < \3)", part) for part in text.split(" or ")]
    formula = " | ".join(f"({part})" for part in either)
    return (lambda scope: evaluate(formula, scope)), [float(x) for x in re.findall(r"-?\d[\d.]*", text)]


class Verdicts:
    """A method for each kind of question. It fails an assertion, or raises Unsure where it cannot tell."""

    def __init__(self, problem, about_prior):
        self.problem, self.force, self.with_data = problem, problem.brute_force, not about_prior
        parts = [part for parts in problem.priors.values() for part in parts]
        self.has_atoms = any(part.points or part.discrete for part in parts)
        self.has_density = not all(part.points or part.discrete for part in parts)

    def mean(self, g, cuts=()):
        function = (lambda scope: evaluate(g, scope)) if isinstance(g, str) else g
        return self.force.mean(function, dict.fromkeys(self.problem.priors, cuts), self.with_data)

    def new(self, scope):
        law = self.problem.samples[0].law
        if law.family == "VonMises":  # SciPy's range turns with the direction
            raise Unsure
        return law.at(scope)

    def E(self, value, g):
        expected = self.mean((lambda scope: self.new(scope).mean()) if g == "y_new" else g)
        _same(value, expected, 1)

    def Cov(self, value, g, h):
        _same(value, self.mean(f"({g} - {self.mean(g)})*({h} - {self.mean(h)})"), 1e-3)

    def Var(self, value, g):
        if g != "y_new":
            return self.Cov(value, g, g)
        centre = self.mean(lambda scope: self.new(scope).mean())
        return _same(value, self.mean(lambda scope: self.new(scope).var() + (self.new(scope).mean() - centre) ** 2))

    def sd(self, value, g):
        self.Var(value**2, g)

    def P(self, value, event):
        if event.startswith("y_new"):
            return _same(value, self.mean(lambda scope: self.new(scope).cdf(float(event.split()[-1]))))
        holds, cuts = _event(event)
        return _same(value, self.mean(holds, [*cuts, -1]))

    def _odds(self, event):
        holds, cuts = _event(event)
        return self.mean(holds, cuts) / self.mean(lambda scope: ~holds(scope), cuts)

    def odds(self, value, event):
        expected = self._odds(event)
        assert value == expected or _same(value, expected) is None

    def bayes_factor(self, value, null, other=None):
        if other:
            (name, first), (_, second) = null.split(" = "), other.split(" = ")
            logs = [self.force.log_likelihood({name: float(x)}) for x in (first, second)]
            expected = np.exp(logs[0] - logs[1])
        elif " = " in null:
            name, x = null.split(" = ")
            elsewhere = (lambda scope: scope[name] != float(x)) if self.has_atoms else lambda _: 1
            average = self.force.integral(elsewhere) / self.force.integral(elsewhere, with_data=False)
            expected = np.exp(self.force.log_likelihood({name: float(x)})) / average
        else:
            expected = self._odds(null) / Verdicts(self.problem, True)._odds(null)
        assert value == expected or _same(value, expected) is None

    def evidence(self, value):
        total = self.force.integral(lambda _: 1) / self.force.integral(lambda _: 1, with_data=False)
        _same(value / total, 1)

    def log_evidence(self, value):
        self.evidence(math.exp(value))

    def quantile(self, value, g, level):
        x = float(value)
        cuts, slack = [x, (x - 1) / 2, math.log(x) if x > 0 else 0], 1e-9 * abs(x) * self.has_atoms
        if g == "y_new":
            below, reached = (self.mean(lambda scope, y=y: self.new(scope).cdf(y)) for y in (x - 1e-9, x))
        else:
            below, reached = self.mean(f"{g} < {x - slack}", cuts), self.mean(f"{g} <= {x + slack}", cuts)
        margin = 1e-3 if len(self.problem.priors) > 1 else TOLERANCE
        assert below - margin <= float(level) <= reached + margin, f"{x} has {below} below it"

    def median(self, value, g):
        self.quantile(value, g, 0.5)

    def interval(self, value, g, level):
        self.quantile(value[0], g, (1 - float(level)) / 2)
        self.quantile(value[1], g, (1 + float(level)) / 2)

    def estimate(self, value, g, loss):
        (self.median if loss.startswith("abs") else self.E)(value, g)

    def _heights(self, g):
        """The nodes, and likelihood × prior at each."""
        if self.has_atoms and self.has_density:
            raise Unsure
        scope, mass = self.force.grid({}, 1 / 16)
        if not self.has_atoms:
            x = scope[g][np.abs(scope[g]) > 1e-9]
            return x, self.force.height(g, x)
        x, where = np.unique(scope[g], return_inverse=True)
        return x, np.bincount(where, mass)

    def mode(self, value, g):
        x, heights = self._heights(g)
        nearby = float(value) + np.array([-1e-12, 0, 1e-12])
        top = heights[np.isclose(x, float(value))].sum() if self.has_atoms else self.force.height(g, nearby).max()
        assert top >= heights.max() * (1 - TOLERANCE), f"{x[heights.argmax()]} is higher than {value}"

    def density(self, value, g, at):
        if g == "y_new":
            law = self.problem.samples[0].law
            return _same(value, self.mean(lambda scope: np.exp(law.log_density(float(at), scope))))
        x, heights = self._heights(g)
        height = heights[x == float(at)].sum() if self.has_atoms else self.force.height(g, float(at))
        return _same(value, height / self.force.integral(lambda _: 1))

    def hpd(self, value, g, level):
        pieces = [(float(low), float(high)) for low, high in value]

        def inside(x, slack=1e-12):
            return np.any([(low - slack <= x) & (x <= high + slack) for low, high in pieces], 0)

        mass = self.mean(lambda scope: inside(scope[g]), [end for piece in pieces for end in piece])
        assert mass > float(level) - TOLERANCE and (self.has_atoms or mass < float(level) + TOLERANCE), (
            f"it holds {mass}"
        )
        x, heights = self._heights(g)
        within = heights[inside(x, 1e-12 if self.has_atoms else -1e-9)]
        assert within.min() >= heights[~inside(x)].max(initial=0) * (1 - 1e-4), "a point outside is likelier"


def compare(problem, question, value):
    """Gives whether brute force could settle the question."""
    kind, _, rest = question.removeprefix("prior ").partition("(")
    verdicts = Verdicts(problem, question.startswith("prior "))
    if not hasattr(verdicts, kind):
        return False
    assert value is not None, "every value was given, but the answer has none"
    try:
        with np.errstate(all="ignore"):
            getattr(verdicts, kind)(value, *(rest[:-1].split(", ") if rest else ()))
    except Unsure:
        return False
    return True
