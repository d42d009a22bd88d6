"""The exported Python and R, run on data and compared with the engine's numbers and with values worked by hand."""

import ast
import inspect
import json
import math
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np
import pytest
from scipy import special, stats
from support import GALLERY

import symbayes
from symbayes.errors import SymbayesError
from symbayes.notation.matrices import Groups
from symbayes.notation.tree import ONE, Big, Sym
from symbayes.programs import program

# The tests share their derivations and one run of R.
pytestmark = pytest.mark.xdist_group("programs")

SUMMARY = re.compile(r"(?:n = \d+; )?(?:sum|mean)\((\w)[^)]*\) = [\d.]+")
MADE_UP = {"bernoulli_beta": "[1, 0, 1, 1, 0]", "normal_mean_bounded": "[12.5, 14.8, 11.9]"}

# Where the unknown is a shift or a multiple of something named: y, or the least of M and the data.
PLACED = {
    "binomial_trials": {"offset": 12},
    "binomial_trials_negative_binomial": {"offset": 12},
    "hypergeometric_beta_binomial": {"offset": 3},
    "pareto_minimum": {"multiplier": 10.5},
    "a reflection": {"offset": 2, "multiplier": -1},
}

# Models that reach rules which the gallery does not.
BEYOND = {
    "points at the ends": "y ~ Binomial(n, p); p ~ Discrete([0, 0.5, 1]); n = 4; y = 0",
    "points ruled out": "y[i] ~ Uniform(0, N); N ~ Discrete([4, 6, 8, 12]); y = [5, 3, 6]",
    "points and a product": "y[i] ~ Cauchy(m, 1); m ~ Discrete({-1: 1, 0: 2, 3: 1}); y = [0.5, 2, -0.3]",
    "points and factorials": "y[i] ~ Gamma(k, 1); k ~ Discrete([1, 2, 5]); y = [2, 3]",
    "points and a coefficient": "y ~ NegativeBinomial(r, 0.4); r ~ Discrete([1, 2, 5]); y = 2",
    "points in a mixture": "y ~ Binomial(9, p); p ~ 0.5*Discrete([0.1, 0.2]) + 0.5*Beta(1, 1); y = 3",
    "a slab far from the data": "y ~ Normal(m, 1); m ~ 0.5*Point(0) + 0.5*pdf(exp(-m^2/2), m > 0); y = -90",
    "unequal precisions": "y[i] ~ MultivariateNormal(m, S/w[i]); m ~ Flat; S = [[2, 1], [1, 3]]; w = [1, 4];"
    "y = [[1, 2], [5, 3]]",
    "scaled scatter": "y[i] ~ MultivariateNormal(0, S/w[i]); S ~ InverseWishart(4, Identity); w = [1, 4];"
    "y = [[1, 2], [5, 3]]",
    "points for a variance": "y[i] ~ Normal(0, s^2); s^2 ~ Discrete([1, 4]); y = [1.5, -2]",
    "points with names": "y[i] ~ Poisson(r); r ~ Discrete({u: w, v: 1 - w}); u = 1; v = 3; w = 0.3; y = [2, 4]",
    "mixed gammas": "y[i] ~ Poisson(r*t[i]); r ~ w*Gamma(a, b) + (1 - w)*Gamma(9, 2); w = 0.2; a = 1; b = 3;"
    "y = [4, 1]; t = [2, 0.5]",
    "a one-sided slab": "y[i] ~ Normal(m, 1); m ~ 0.5*Point(0) + 0.5*pdf(exp(-m^2/2), m > 0); y = [0.3, -1, 2]",
    "mixed in groups": "y[j] ~ Poisson(r[j]), j = 1..J; r[j] ~ 0.3*Gamma(1, 2) + 0.7*Gamma(8, 1), j = 1..J;"
    "y = [0, 7, 3]",
    "truncated prior": "y ~ Binomial(20, p); p ~ Beta(2, 2), p > 0.5; y = 12",
    "a reflection": "y[i] ~ pdf(exp(m - y), y > m); m ~ Flat; y = [2, 5]",
    "censored once": "y ~ Exponential(r); observe y > 100; r ~ Gamma(2, 50)",
    "censored at one time": "y[i] ~ Exponential(r); z[j] ~ Exponential(r), j = 1..m; observe z[j] > T;"
    "r ~ Gamma(1, 2); T = 4; m = 3; y = [1, 2]",
    "prior on the precision": "y[i] ~ Normal(mu, sigma^2); mu ~ Normal(0, 9); 1/sigma^2 ~ Gamma(2, 3); y = [1, 2, 4]",
    "prior on a log": "y[i] ~ Normal(mu, sigma^2); mu ~ Flat; log(sigma) ~ Flat; y = [1, 2, 4, 8]",
    "from quantiles": "y ~ Binomial(9, p); p ~ Beta(quantiles={0.5: 0.3, 0.9: 0.5}); y = 4",
    "a constant from another": "y[i] ~ Poisson(r); r ~ Gamma(a, b); a = 1/3; b = sqrt(2)*a; y = [1, 2]",
    "the index as a number": "y[i] ~ Poisson(r*i); r ~ Gamma(1, 1); y = [1, 2, 5]",
    "a fixed size": "y[i] ~ Poisson(r*Phi(x[i])), i = 1..2; r ~ Gamma(1, 1); y = [1, 2]; x = [0, -1]",
    "a table": "y[i,j] ~ Poisson(r[j]), i = 1..n, j = 1..J; r[j] ~ Gamma(a, b), j = 1..J; b ~ Gamma(1, 1); a = 2;"
    "y = [[1, 2, 3], [4, 0, 6]]",
    "a sample of counts": "y[i] ~ Multinomial(5, p); p ~ Dirichlet([1, 2, 3]); y = [[1, 1, 3], [0, 5, 0]]",
    "a ridge": "y ~ MultivariateNormal(X*w, s^2*Identity); w ~ MultivariateNormal(0, c*Identity); s = 2; c = 3;"
    "X = [[1, 2], [1, 3], [1, 5]]; y = [1, 2, 2]",
    "one column": "y ~ MultivariateNormal(X*w, s^2*Identity); w ~ Flat; s^2 ~ pdf(1/s^2); X = [[2], [3], [5]];"
    "y = [1, 2, 2]",
    "rows of covariates": "y[i] ~ Normal(x[i]'*w, 4); w ~ MultivariateNormal(c, V); c = [0, 1];"
    "V = [[2, 1], [1, 3]]; x = [[1, 2], [1, 3], [1, 5]]; y = [1, 2, 2]",
}

# A model, the arguments of its one function in Python, and the result worked by hand.
COUNTS = np.tile([3, 4], 50_000)
ODDS = math.exp(special.betaln(60_008, 40_016) - special.betaln(60_016, 40_008))
BY_HAND = {
    "other values": (
        "y[i] ~ Poisson(lambda*t[i]); lambda ~ Gamma(a, scale=s); a = 2; s = 1",
        {"y": [4, 9], "t": [1.5, 4], "a": 3, "s": 0.5},
        {"shape": 16, "rate": 7.5},
    ),
    "no values": (
        "y[i] ~ Normal(theta, sigma^2); theta ~ Normal(mu_0, sd=tau)",
        {"y": [1, 2, 6], "sigma2": 3, "mu_0": 1, "tau": 2},
        {"mean": 2.6, "variance": 0.8},
    ),
    "reserved names": (
        "sum[i] ~ Gamma(np*T, lambda*t[i]); lambda ~ Gamma(if + c, if_ + a_n + list)",
        {"sum_": [1, 2], "np_": 2, "T": 3, "t": [5, 7], "if__": 1, "c": 10, "if_": 100, "a_n": 200, "list": 400},
        {"shape": 23, "rate": 719},
    ),
    "names that clash": (
        "größe[i] ~ Normal(θ, sigma^2); θ ~ Normal(sigma2, grosse); sigma^2 = 2",
        {"größe": [3, 5], "sigma2": 10, "grosse": 1},
        {"mean": 7, "variance": 0.5},
    ),
    "a large sample, with a mixture": (
        "y ~ Binomial(n, p); p ~ 0.5*Beta(8, 16) + 0.5*Beta(16, 8)",
        {"y": 60_000, "n": 100_000},
        {
            "weights": [ODDS / (1 + ODDS), 1 / (1 + ODDS)],
            "components": [{"a": 60_008, "b": 40_016}, {"a": 60_016, "b": 40_008}],
        },
    ),
    "a large sample, with points": (
        "y[i] ~ Poisson(r); r ~ Discrete([3.49, 3.5, 9])",
        {"y": COUNTS},
        {
            "values": [3.49, 3.5, 9],
            "probabilities": special.softmax([stats.poisson.logpmf(COUNTS, r).sum() for r in (3.49, 3.5, 9)]),
        },
    ),
}
IN_R = {"np_": "np", "list": "list_", "größe": "grosse_"}


@dataclass
class Case:
    """One call of one exported function."""

    label: str
    python: str
    r: str
    function: str
    arguments: dict
    expected: dict


def exported(model, language="python"):
    return program(symbayes.derive(model)._answerer, language)


def functions_in(source):
    namespace = {}
    exec(source, namespace)
    return {name: item for name, item in namespace.items() if name.startswith(("posterior_", "conditional_"))}


def only_function(model):
    (function,) = functions_in(exported(model)).values()
    return function


def floats(value):
    return [floats(item) for item in value] if isinstance(value, (list, tuple, np.ndarray)) else float(value)


def somewhere(unknown, scope, values):
    """A value that the unknown can take, with no two entries alike."""
    sizes = [
        int(scope(size)) for size in (*(count for _, count in unknown.ranges), *values.shapes.get(unknown.name, ()))
    ]
    if len(sizes) == 2:
        return tuple(tuple(Fraction(1, 3) + (i + 2) * (i == j) for j in range(sizes[1])) for i in range(sizes[0]))
    return tuple(Fraction(k + 2, 9) for k in range(sizes[0])) if sizes else Fraction(3 + len(unknown.name), 17)


def expected_from(distribution, scope):
    """The engine's own numbers, laid out as a function returns them; None if there is no named form."""

    def value(quantity):
        formula = quantity._written
        for index, count in quantity._ranges:
            formula = Big("list", formula, index, ONE, count)
        return np.array(floats(scope(formula)))

    details = distribution.details
    if "transformed" in details:
        return expected_from(details["transformed"]["distribution"], scope)
    if "points" in details:
        values, masses = ([value(point[key]) for point in details["points"]] for key in ("value", "probability"))
        return {"values": np.transpose(values), "probabilities": np.transpose(masses)}
    if "components" in details:
        return {
            "weights": np.transpose([value(part["weight"]) for part in details["components"]]),
            "components": [expected_from(part["distribution"], scope) for part in details["components"]],
        }
    quantities = {**distribution.parameters, **details.get("support", {})}
    return {key: value(quantity) for key, quantity in quantities.items()} if distribution.family else None


def cases_of(label, model):
    notes = symbayes.derive(model)
    unknowns, values, scope = notes.model.unknowns, notes.model.values, notes._answerer.bench.scope
    kinds = {"posterior": notes.posterior, "conditional": notes.conditionals if len(unknowns) > 1 else {}}
    at, current = scope(), {}
    for unknown in unknowns if len(unknowns) > 1 else ():
        name = re.sub(r"\W", "", unknown.key.replace("1/", "inverse_").replace("(", "_"))
        current[name] = somewhere(unknown, at, values)
        at = at.at(unknown.whole, current[name])
    wanted = {
        f"{kind}_" + re.sub(r"\W", "", key.replace("1/", "inverse_").replace("(", "_")): expected
        for kind, distributions in kinds.items()
        for key, distribution in distributions.items()
        if (expected := expected_from(distribution, at))
    }
    if not wanted:
        with pytest.raises(SymbayesError, match="no function can be written .* no named form"):
            program(notes._answerer, "python")
        return []
    python, r = program(notes._answerer, "python"), program(notes._answerer, "r")
    functions, cases = functions_in(python), []
    assert functions.keys() == wanted.keys(), label
    for name, function in functions.items():
        required = [p.name for p in inspect.signature(function).parameters.values() if p.default is p.empty]
        given = {p: current.get(p.rstrip("_")) or at(Sym(p.rstrip("_"))) for p in required}
        arguments = {p: Groups(floats(v)) if isinstance(v, Groups) else floats(v) for p, v in given.items()}
        cases.append(Case(f"{label}: {name}", python, r, name, arguments, wanted[name] | PLACED.get(label, {})))
    return cases


@cache
def every_case():
    cases = []
    for path in GALLERY:
        model = re.sub(r"(?m)^ask .*", "", path.read_text(encoding="utf-8"))
        cases += cases_of(path.stem, SUMMARY.sub(rf"\1 = {MADE_UP.get(path.stem, '[2, 1, 4]')}", model))
    for label, model in BEYOND.items():
        cases += cases_of(label, model) or pytest.fail(f"{label} has no function")
    for label, (model, arguments, expected) in BY_HAND.items():
        python, r = exported(model), exported(model, "r")
        cases.append(Case(label, python, r, *functions_in(python), arguments, expected))
    return cases


def assert_agrees(found, expected, label):
    assert found.keys() == expected.keys(), label
    for key, value in expected.items():
        if key == "components":
            for pair in zip(found[key], value, strict=True):
                assert_agrees(*pair, label)
        else:
            assert np.shape(found[key]) == np.shape(value), f"{label}: {key}"
            np.testing.assert_allclose(found[key], value, rtol=1e-8, atol=1e-300, err_msg=f"{label}: {key}")


def in_r(value):
    if isinstance(value, Groups):
        return f"list({', '.join(map(in_r, value))})"
    if np.ndim(value) == 0:
        return repr(float(value))
    return f"{'rbind' if np.ndim(value) == 2 else 'c'}({', '.join(map(in_r, value))})"


@pytest.fixture
def run_r(rscript, tmp_path):
    def run(script):
        (tmp_path / "all.R").write_text(script, encoding="utf-8")
        command = [rscript, "--vanilla", "--default-packages=stats", "all.R"]
        # R's compiler would cost more than it saves on code that runs once.
        environment = {**os.environ, "R_ENABLE_JIT": "0"}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr[-1500:]
        return done.stdout.splitlines()

    return run


AS_JSON = """
listed <- function(items) paste0("[", paste(items, collapse = ","), "]")
json <- function(x) {
  if (is.list(x) && is.null(names(x))) return(listed(sapply(x, json)))
  if (is.list(x)) return(paste0("{", paste0('"', names(x), '":', sapply(x, json), collapse = ","), "}"))
  if (is.matrix(x)) listed(apply(x, 1, json)) else listed(sub("Inf", "Infinity", sprintf("%.17g", x)))
}
"""


def as_r_has_it(expected):
    """R has no numbers, only vectors of one."""
    return {k: list(map(as_r_has_it, v)) if k == "components" else np.atleast_1d(v) for k, v in expected.items()}


def test_python_agrees_with_the_engine_and_with_values_worked_by_hand():
    for case in every_case():
        assert_agrees(functions_in(case.python)[case.function](**case.arguments), case.expected, case.label)


def test_r_agrees_with_the_engine_and_with_values_worked_by_hand(run_r):
    calls = []
    for case in every_case():
        names = IN_R if case.label in BY_HAND else {"lambda_": "lambda"}
        arguments = ", ".join(f"{names.get(name, name)} = {in_r(value)}" for name, value in case.arguments.items())
        calls.append(f"writeLines(json(local({{\n{case.r}\n{case.function}({arguments})\n}})))")
    for case, line in zip(every_case(), run_r("\n".join([AS_JSON, *calls])), strict=True):
        assert_agrees(json.loads(line), as_r_has_it(case.expected), case.label)


def test_python_imports_only_math_and_numpy_and_only_if_it_uses_them():
    for case in every_case():
        parts = list(ast.walk(ast.parse(case.python)))
        imported = {alias.asname or alias.name for p in parts if isinstance(p, ast.Import) for alias in p.names}
        assert imported == {p.id for p in parts if isinstance(p, ast.Name)} & {"math", "np"}, case.label


def test_values_become_keyword_defaults_and_the_derivation_keeps_its_names():
    model = "y[i] ~ Normal(theta, sigma^2); theta ~ Normal(mu_0, tau_0^2); sigma^2 = 9/7; tau_0^2 = 0.5; n = 9"
    assert str(inspect.signature(only_function(model))) == f"(y, mu_0, *, sigma2={9 / 7}, tau_0_sq=0.5)"
    assert "  list(mean = mu_n, variance = tau_n2)\n" in exported(model, "r")


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("y[i] ~ Poisson(r); r ~ Gamma(a, scale=s)", ["r ~ Gamma(shape=a, scale=s)", "the rate, not the scale"]),
        ("y ~ Normal(m, 1); m ~ Uniform(a, b)", ["the variance, not the sd", "truncated to low"]),
        ("y ~ Binomial(N, p); N ~ Poisson(r)", ["N = offset + u, where u ~ Poisson(rate)"]),
        ("y[i] ~ Normal(0, s^2); s ~ Flat", ["s^2 ~ InverseGamma(shape, scale)", "not s itself"]),
        ("y[i] ~ Normal(m, v); m ~ Normal(0, 1); v ~ InverseGamma(a, b)", ["no function for the marginal posterior"]),
    ],
)
def test_comments_say_what_is_returned(model, words):
    for language in ("python", "r"):
        source = exported(model, language)
        assert [phrase for phrase in words if phrase not in source] == []


REJECTED = [
    ("y[i] ~ Poisson(r*t[i]); r ~ Gamma(1, 1)", {"y": [1, 2], "t": [1]}),
    ("y[i] ~ Categorical(p); p ~ Dirichlet([1, 1])", {"y": [0, 1]}),
    ("y ~ Binomial(n, p); p ~ pdf(1/(p*(1 - p)), 0 < p < 1); n = 5; y = 2", {"y": 0}),
    ("y[i] ~ Uniform(m - 1, m + 1); m ~ Uniform(0, 9)", {"y": [1, 5]}),
    ("y[i] ~ Uniform(0, N); N ~ Discrete([4, 6])", {"y": [7]}),
    ("y ~ MultivariateNormal(X*w, Identity); w ~ Flat", {"y": [1, 2, 3], "X": [[1, 0.1], [2, 0.2], [3, 0.3]]}),
]


def test_data_that_do_not_fit_or_leave_no_posterior_stop_both_languages(run_r):
    calls = []
    for model, arguments in REJECTED:
        function = only_function(model)
        with pytest.raises(ValueError, match="needs|must have|impossible"):
            function(**arguments)
        call = f"{function.__name__}({', '.join(f'{name} = {in_r(value)}' for name, value in arguments.items())})"
        calls.append(f"{exported(model, 'r')}\nwriteLines(tryCatch({{ {call}; 'ran' }}, error = conditionMessage))")
    messages = [line for line in run_r("\n".join(calls)) if re.search("TRUE|impossible", line)]
    assert len(messages) == len(REJECTED)


def test_a_title_stays_text():
    notes = symbayes.derive("y ~ Poisson(r); r ~ Gamma(1, 1)")
    title = 'Ends """ and \\N{x} << 1 >>\nstop()\rquit()\0 \\'
    object.__setattr__(notes._answerer.bench.model, "title", title)
    python, r = program(notes._answerer, "python"), program(notes._answerer, "r")
    said = 'Ends """ and \\N{x} << 1 >> stop() quit() \\'
    assert ast.get_docstring(ast.parse(python)).splitlines()[0] == said
    assert r.splitlines()[0] == f"# {said}"


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("y[i] ~ Cauchy(m, 1); m ~ Normal(0, 1)", "the posterior of m: it has no named form"),
        ("y ~ Poisson(r*besseli(0, t)); r ~ Gamma(1, 1)", "the function besseli"),
        ("y ~ Poisson(r); r ~ Gamma(1, b); b = 10^(-400)", "beyond the range of floating point"),
        ("y ~ Poisson(r); r ~ Gamma(10^400, 1)", "beyond the range of floating point"),
        ("y ~ Normal(m, 1); m ~ 0.5*Point(0) + 0.5*Uniform(-1, 1)", "a difference of probabilities"),
    ],
)
def test_what_cannot_be_exported_exactly_is_refused(model, reason):
    with pytest.raises(SymbayesError, match=reason):
        exported(model, "r")


def test_the_bytes_do_not_depend_on_the_order_of_sets():
    model = BEYOND["a table"]
    script = "import sys, symbayes, symbayes.programs as p\n"
    script += "print(p.program(symbayes.derive(sys.argv[1])._answerer, 'python'), end='')"
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    done = subprocess.run([sys.executable, "-c", script, model], env=environment, capture_output=True, text=True)
    assert done.stdout == exported(model)
