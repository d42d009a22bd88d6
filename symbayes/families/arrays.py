"""Families whose values or parameters are vectors or matrices. Each formula takes the dimension last."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TypeAlias

from symbayes.families.family import Convention, Domain, Family, Keyword, Support, When, when, whole
from symbayes.notation.arrays import (
    determinant_to,
    dot,
    entry,
    free_index,
    inverse,
    listed_entries,
    quadratic,
    scale_and_array,
    scaled,
)
from symbayes.notation.functions import Gamma, exp, factorial, indicator, sqrt
from symbayes.notation.tree import HALF, ONE, PI, TWO, Big, Frac, Mul, Neg, Node, Num, Pow, call, equals, plus, times

POSITIVE, COUNT, VECTOR, DEFINITE = Domain.POSITIVE, Domain.COUNT, Domain.VECTOR, Domain.DEFINITE
Position: TypeAlias = tuple[Node, ...]
Weights: TypeAlias = Mapping[Position, Node]
Member: TypeAlias = tuple[str, tuple[Node, ...]]


def _over(operator: str, term: Callable[..., Node], size: Node, *vectors: Node) -> Node:
    """A sum or product over the entries, written out where a vector is."""
    if written := next(filter(None, map(listed_entries, vectors)), None):
        terms = [term(Num(k)) for k in range(1, len(written) + 1)]
        return plus(*terms) if operator == "sum" else Mul(tuple(terms))
    k = free_index(size, *vectors)
    return Big(operator, term(k), k, ONE, size)


def _sum(vector: Node, size: Node) -> Node:
    return _over("sum", lambda k: entry(vector, k), size, vector)


def _distance(x: Node, centre: Node, spread: Node) -> tuple[Node, Node]:
    """(x - m)′S⁻¹(x - m), as the scalar that divides it and the rest."""
    scale, matrix = scale_and_array(spread)
    return scale, quadratic(x - centre, inverse(matrix))


def _normal(x: Node, mean: Node, covariance: Node, d: Node) -> Node:
    scale, distance = _distance(x, mean, covariance)
    height = times(Pow(2 * PI * scale, -(d / 2)), determinant_to(scale_and_array(covariance)[1], -HALF, d))
    return height * exp(Neg(Mul((1 / (2 * scale), distance))))


def _student(x: Node, df: Node, location: Node, spread: Node, d: Node) -> Node:
    scale, distance = _distance(x, location, spread)
    height = Frac(Gamma((df + d) / 2), Gamma(df / 2) * Pow(df * PI, d / 2))
    return height * determinant_to(spread, -HALF, d) * (1 + Frac(distance, df * scale)) ** -((df + d) / 2)


def _trace_exponential(left: Node, right: Node) -> Node:
    (a, first), (b, second) = scale_and_array(left), scale_and_array(right)
    return exp(Neg(Mul((a * b / 2, call("tr", dot(first, second))))))


def _wishart_height(df: Node, d: Node) -> Node:
    return 1 / (Pow(TWO, df * d / 2) * call("multigamma", d, df / 2))


def _combined(weights: Weights, vector: Node) -> Node:
    return plus(*(weight * entry(vector, *position) for position, weight in weights.items()))


def _spread(weights: Weights, matrix: Node) -> Node:
    """c′Sc for a symmetric S."""
    scale, array = scale_and_array(matrix)
    items = list(weights.items())
    own = [a**2 * entry(array, *i, *i) if a != Num(-1) else entry(array, *i, *i) for i, a in items]
    mixed = [times(2, a, b, entry(array, *i, *j)) for k, (i, a) in enumerate(items) for j, b in items[k + 1 :]]
    return scale * plus(*own, *mixed)


def _if_total(weights: Weights, member: Member) -> Member | None:
    return member if set(weights.values()) == {ONE} else None


def _on_diagonal(weights: Weights, member: Callable[[Position], Member]) -> Member | None:
    (position, weight), *others = weights.items()
    return member(position) if not others and weight == ONE and position[0] == position[1] else None


def _crossed(i: Position, j: Position, s: Node) -> Node:
    return entry(s, i[0], j[0]) * entry(s, i[1], j[1]) + entry(s, i[0], j[1]) * entry(s, i[1], j[0])


def _shared(i: Position, j: Position, p: Node, total: Node = ONE) -> Node:
    """The covariance of two categories' indicators in one draw, times total²."""
    first, second = entry(p, *i), entry(p, *j)
    return first * (total - first) if i == j else -(first * second)


def _inverse_wishart_covariance(i: Position, j: Position, df: Node, s: Node, d: Node) -> When:
    top = 2 * entry(s, *i) * entry(s, *j) + (df - d - 1) * _crossed(i, j, s)
    return when(Frac(top, (df - d) * (df - d - 1) ** 2 * (df - d - 3)), df > d + 3)


def _arrangements(x: Node, trials: Node, size: Node, like: Node) -> Node:
    return Frac(factorial(trials), _over("prod", lambda k: factorial(entry(x, k)), size, x, like))


def _categorical(x: Node, p: Node, size: Node) -> Node:
    if isinstance(x, Num):
        return entry(p, x)
    return _over("prod", lambda k: Pow(entry(p, k), indicator(equals(x, k))), size, x, p)


def _counts(trials: Node, _: Node, size: Node) -> Support:
    return Support(discrete=True, space="counts", size=size, total=trials)


def _uninverted(df: Node, scale: Node) -> tuple[Node, ...] | None:
    """Some books write S⁻¹ for the scale S."""
    return (df, scale.base) if isinstance(scale, Pow) and scale.exponent in (Num(-1), Neg(ONE)) else None


SCALE_FIRST = Convention("scale matrix before the degrees of freedom", lambda scale, df: (df, scale))

FAMILIES = (
    Family(
        "MultivariateNormal",
        called="multivariate normal",
        label="N",
        aliases=("MVN", "MVNormal", "MultiNormal", "MNorm", "MVNorm"),
        parameters={"mean": VECTOR, "covariance": DEFINITE},
        letters=("mu", "Sigma"),
        keywords={
            "precision": Keyword("covariance", inverse),
            "cov": Keyword("covariance"),
            "var": Keyword("covariance"),
        },
        support=lambda mean, covariance, d: Support(space="vector", size=d),
        density=_normal,
        mean=lambda mean, covariance, d: mean,
        mode=lambda mean, covariance, d: mean,
        covariance=lambda i, j, mean, covariance, d: entry(covariance, *i, *j),
        projection=lambda w, mean, covariance, d: ("Normal", (_combined(w, mean), _spread(w, covariance))),
        squared_radius=lambda mean, covariance, d: ("Gamma", (d / 2, HALF)),
        gaussian=True,
    ),
    Family(
        "MultivariateStudentT",
        called="multivariate t",
        label="t",
        aliases=("MVT", "MultivariateT"),
        parameters={"df": POSITIVE, "location": VECTOR, "scale": DEFINITE},
        letters=("nu", "mu", "S"),
        support=lambda df, location, scale, d: Support(space="vector", size=d),
        density=_student,
        mean=lambda df, location, scale, d: when(location, df > 1),
        mode=lambda df, location, scale, d: location,
        covariance=lambda i, j, df, location, scale, d: when(df / (df - 2) * entry(scale, *i, *j), df > 2),
        projection=lambda w, df, location, scale, d: (
            "StudentT",
            (df, _combined(w, location), sqrt(_spread(w, scale))),
        ),
        squared_radius=lambda df, location, scale, d: ("BetaPrime", (d / 2, df / 2, df)),
    ),
    Family(
        "Wishart",
        called="Wishart",
        aliases=("W", "Wish"),
        conventions=(SCALE_FIRST,),
        parameters={"df": POSITIVE, "scale": DEFINITE},
        letters=("nu", "S"),
        requires=lambda df, scale, d: (df > d - 1,),
        support=lambda df, scale, d: Support(space="definite", size=d),
        density=lambda x, df, scale, d: times(
            _wishart_height(df, d),
            determinant_to(scale, -(df / 2), d),
            determinant_to(x, (df - d - 1) / 2, d),
            _trace_exponential(inverse(scale), x),
        ),
        mean=lambda df, scale, d: scaled(df, scale),
        mode=lambda df, scale, d: when(scaled(df - d - 1, scale), df > d + 1),
        covariance=lambda i, j, df, scale, d: df * _crossed(i, j, scale),
        projection=lambda w, df, scale, d: _on_diagonal(w, lambda i: ("Gamma", (df / 2, 1 / (2 * entry(scale, *i))))),
    ),
    Family(
        "InverseWishart",
        called="inverse Wishart",
        label="Inv-Wishart",
        aliases=("IW", "InvWishart"),
        conventions=(SCALE_FIRST, Convention("inverse of the scale matrix", _uninverted)),
        parameters={"df": POSITIVE, "scale": DEFINITE},
        letters=("nu", "S"),
        requires=lambda df, scale, d: (df > d - 1,),
        support=lambda df, scale, d: Support(space="definite", size=d),
        density=lambda x, df, scale, d: times(
            _wishart_height(df, d),
            determinant_to(scale, df / 2, d),
            determinant_to(x, -((df + d + 1) / 2), d),
            _trace_exponential(scale, inverse(x)),
        ),
        mean=lambda df, scale, d: when(Frac(scale, df - d - 1), df > d + 1),
        mode=lambda df, scale, d: Frac(scale, df + d + 1),
        covariance=_inverse_wishart_covariance,
        projection=lambda w, df, scale, d: _on_diagonal(
            w, lambda i: ("InverseGamma", ((df - d + 1) / 2, entry(scale, *i) / 2))
        ),
    ),
    Family(
        "Dirichlet",
        called="Dirichlet",
        aliases=("Dir", "Dirich"),
        parameters={"a": Domain.POSITIVE_VECTOR},
        letters=("a",),
        keywords={"alpha": Keyword("a")},
        support=lambda a, size: Support(space="simplex", size=size),
        density=lambda x, a, size: Mul(
            (
                Frac(Gamma(_sum(a, size)), _over("prod", lambda k: Gamma(entry(a, k)), size, a)),
                _over("prod", lambda k: Pow(entry(x, k), entry(a, k) - 1), size, x, a),
            )
        ),
        mean=lambda a, size: Frac(a, _sum(a, size)),
        mode=lambda a, size: when(
            Frac(_over("list", lambda k: entry(a, k) - 1, size, a), _sum(a, size) - size),
            _over("min", lambda k: entry(a, k), size, a) > 1,
        ),
        covariance=lambda i, j, a, size: _shared(i, j, a, _sum(a, size)) / (_sum(a, size) ** 2 * (_sum(a, size) + 1)),
        projection=lambda w, a, size: _if_total(w, ("Beta", (_combined(w, a), _sum(a, size) - _combined(w, a)))),
    ),
    Family(
        "Categorical",
        called="categorical",
        aliases=("Cat",),
        parameters={"p": Domain.SIMPLEX},
        letters=("p",),
        keywords={"prob": Keyword("p")},
        support=lambda p, size: whole(1, size),
        density=_categorical,
    ),
    Family(
        "Multinomial",
        called="multinomial",
        aliases=("Multinom", "Mult", "Multi"),
        parameters={"trials": COUNT, "p": Domain.SIMPLEX},
        letters=("m", "p"),
        keywords={"prob": Keyword("p"), "n": Keyword("trials"), "size": Keyword("trials")},
        support=_counts,
        density=lambda x, trials, p, size: Mul(
            (_arrangements(x, trials, size, p), _over("prod", lambda k: Pow(entry(p, k), entry(x, k)), size, x, p))
        ),
        mean=lambda trials, p, size: scaled(trials, p),
        covariance=lambda i, j, trials, p, size: trials * _shared(i, j, p),
        projection=lambda w, trials, p, size: _if_total(w, ("Binomial", (trials, _combined(w, p)))),
    ),
    Family(
        "DirichletMultinomial",
        called="Dirichlet-multinomial",
        label="DirMult",
        aliases=("DirMult",),
        parameters={"trials": COUNT, "a": Domain.POSITIVE_VECTOR},
        letters=("m", "a"),
        support=_counts,
        density=lambda x, trials, a, size: Mul(
            (
                _arrangements(x, trials, size, a),
                Frac(Gamma(_sum(a, size)), Gamma(trials + _sum(a, size))),
                _over("prod", lambda k: Frac(Gamma(entry(a, k) + entry(x, k)), Gamma(entry(a, k))), size, x, a),
            )
        ),
        mean=lambda trials, a, size: scaled(trials / _sum(a, size), a),
        covariance=lambda i, j, trials, a, size: (
            trials
            * (trials + _sum(a, size))
            * _shared(i, j, a, _sum(a, size))
            / (_sum(a, size) ** 2 * (_sum(a, size) + 1))
        ),
        projection=lambda w, trials, a, size: _if_total(
            w, ("BetaBinomial", (trials, _combined(w, a), _sum(a, size) - _combined(w, a)))
        ),
    ),
)
