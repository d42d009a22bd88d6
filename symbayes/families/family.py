"""What a family's declaration holds. Every formula takes the parameters in their declared order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from symbayes.notation.tree import INF, NEG_INF, ONE, ZERO, Call, Compare, Node, Operand, Sym, node, relation


@dataclass(frozen=True)
class Support:
    """An interval of real or whole numbers, whose bounds may be the max or min of several; or a space of arrays."""

    low: Node = NEG_INF
    high: Node = INF
    discrete: bool = False
    low_closed: bool = False
    high_closed: bool = False
    # vector, positive, simplex, counts (which add up to `total`), or definite for a matrix.
    space: str | None = None
    size: Node = ONE
    total: Node = ONE

    def conditions(self, x: Node) -> list[Compare]:
        """One inequality for each finite bound."""
        lows = [relation(x, ">=" if self.low_closed else ">", low) for low in bounds_in(self.low, "max")]
        return lows + [relation(x, "<=" if self.high_closed else "<", high) for high in bounds_in(self.high, "min")]

    def lying_within(self, whole: Support) -> list[Compare]:
        """What makes this a part of the whole, and not an empty one."""
        lows, highs = bounds_in(self.low, "max"), bounds_in(self.high, "min")
        conditions = [low <= high if self.discrete else low < high for low in lows for high in highs]
        conditions += [self.low >= whole.low] if whole.low not in (NEG_INF, *lows) else []
        return conditions + ([self.high <= whole.high] if whole.high not in (INF, *highs) else [])

    def written(self, x: Node) -> Compare | None:
        """The whole range as one chain, or None for the real line."""
        if self.low == NEG_INF or self.high == INF:
            if self.low != NEG_INF:
                return relation(x, ">=" if self.low_closed else ">", self.low)
            return None if self.high == INF else relation(x, "<=" if self.high_closed else "<", self.high)
        return Compare(tuple("<=" if c else "<" for c in (self.low_closed, self.high_closed)), (self.low, x, self.high))


def bounds_in(bound: Node, extreme: str) -> tuple[Node, ...]:
    if bound in (INF, NEG_INF):
        return ()
    return bound.arguments if isinstance(bound, Call) and bound.name == extreme else (bound,)


def closed(low: Operand, high: Operand = INF) -> Support:
    return Support(node(low), node(high), low_closed=True, high_closed=high != INF)


def whole(low: Operand, high: Operand = INF) -> Support:
    return Support(node(low), node(high), True, low_closed=True, high_closed=high != INF)


class Domain(Enum):
    """The values that a parameter may take, from the widest to the narrowest."""

    REAL = Support()
    NONNEGATIVE = closed(0)
    POSITIVE = Support(ZERO)
    PROBABILITY = closed(0, 1)
    INTEGER = Support(discrete=True)
    COUNT = whole(0)
    FRACTION = Support(ZERO, ONE)
    VECTOR = Support(space="vector")
    POSITIVE_VECTOR = Support(space="positive")
    SIMPLEX = Support(space="simplex")
    DEFINITE = Support(space="definite")


class When(NamedTuple):
    """A formula, and the conditions under which it holds."""

    formula: Node
    conditions: tuple[Compare, ...] = ()


def when(formula: Node, *conditions: Compare) -> When:
    return When(formula, conditions)


class Keyword(NamedTuple):
    """Another way to give one parameter, such as a scale in place of a rate."""

    parameter: str
    convert: Callable[[Node], Node] = lambda value: value
    # The letter for the posterior's parameter, where the posterior keeps this keyword.
    letter: str | None = None


class Convention(NamedTuple):
    """Another meaning that books give to a family's arguments. `convert` gives the family's own, if it applies."""

    called: str
    convert: Callable[..., tuple[Node, ...] | None]
    # If not, it is accepted only where the model does not use the family, and so has not settled the matter.
    is_always_accepted: bool = True


Formula = Callable[..., Node]


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    # How the family is named in a sentence ("a gamma density"), and in a formula if not by its name.
    called: str
    parameters: Mapping[str, Domain]
    # The usual symbol for each parameter; "sigma^2" is a square.
    letters: tuple[str, ...]
    support: Callable[..., Support]
    density: Formula
    label: str | None = None
    aliases: tuple[str, ...] = ()
    keywords: Mapping[str, Keyword] = field(default_factory=dict)
    # What `check` also accepts in a working.
    conventions: tuple[Convention, ...] = ()
    # The family that goes by the same name when its variable is a vector.
    of_vectors: str | None = None
    # Keywords that are refused, with the reason.
    ambiguous: Mapping[str, str] = field(default_factory=dict)
    requires: Callable[..., tuple[Compare, ...]] | None = None
    mean: Callable[..., Node | When] | None = None
    variance: Callable[..., Node | When] | None = None
    # The density's one turning point; the conditions say when it is the mode.
    mode: Callable[..., Node | When] | None = None
    cdf: Formula | None = None
    survival: Formula | None = None
    quantile: Formula | None = None
    # For a family that is symmetric about its mode: half the width that leaves this much in one tail.
    half_width: Formula | None = None
    # The mean between two bounds that keep so much probability, where it has a familiar form.
    truncated_mean: Formula | None = None
    # The family and parameters of a sum of so many independent members.
    total: Callable[..., tuple[str, tuple[Node, ...]]] | None = None
    # The parameters with this mean and variance.
    from_moments: Callable[[Node, Node], tuple[Node, ...]] | None = None
    # The limits of the parameters in which a prior becomes vague.
    vague: Mapping[str, Node] = field(default_factory=dict)
    # The same family counting trials rather than failures.
    counting_trials: Family | None = None
    counts: str | None = None
    # For an angle, which may be given in any turn of the circle.
    periodic: bool = False
    # Whether a kernel is tried against this family, when it is not the prior's own.
    recognised: bool = False
    # Whether it is declared by a mean and a variance or covariance, which add when one member is the mean of another.
    gaussian: bool = False
    # For an entry of an elliptical vector, `of_vectors`: the diagonal of that one's matrix, from the last parameter.
    diagonal: Callable[[Node], Node] | None = None
    # For an elliptical vector: the family and parameters of (x - centre)′ spread⁻¹ (x - centre).
    squared_radius: Callable[..., tuple[str, tuple[Node, ...]]] | None = None
    # For a family of arrays: the covariance of two entries, each given by its indices.
    covariance: Callable[..., Node | When] | None = None
    # The family and parameters of a weighted sum of entries, where it has one.
    projection: Callable[..., tuple[str, tuple[Node, ...]] | None] | None = None

    @property
    def is_sized(self) -> bool:
        """Whether a parameter is an array, in which case every formula takes the dimension last."""
        return any(domain.value.space for domain in self.parameters.values())

    @property
    def is_discrete(self) -> bool:
        return self.support(*map(Sym, self.parameters), *[ONE] * self.is_sized).discrete
