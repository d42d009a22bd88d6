"""The model as it was stated."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from symbayes.errors import Place
from symbayes.families.family import Domain
from symbayes.families.forms import Form
from symbayes.model.values import Values
from symbayes.model.variable import Variable
from symbayes.notation.symbols import Symbols
from symbayes.notation.tree import Mul, Node, names


class Question(NamedTuple):
    text: str
    tree: Node
    about_prior: bool = False
    place: Place | None = None


class Belief(NamedTuple):
    """A prior given by its moments or quantiles: what was said, and the parameters that were given names for it."""

    unknown: str
    statements: tuple[Node, ...]
    parameters: Mapping[Node, Node | None]


class Source(NamedTuple):
    """One read(...). `file` is as it was typed; `name` is empty where the values were not given to a name."""

    name: str
    file: str
    path: Path
    columns: tuple[str, ...]
    sheet: str | None
    rows: int


@dataclass(frozen=True)
class Model:
    data: tuple[Variable, ...]
    unknowns: tuple[Variable, ...]
    values: Values
    symbols: Symbols
    # What is assumed of each known constant.
    domains: Mapping[str, Domain]
    title: str | None = None
    questions: tuple[Question, ...] = ()
    # Names for expressions, such as delta = mu_1 - mu_2.
    abbreviations: Mapping[Node, Node] = field(default_factory=dict)
    beliefs: tuple[Belief, ...] = ()
    # Numbers in the model's text that have been given names for the derivation.
    literals: Mapping[Node, Node] = field(default_factory=dict)
    # The data files that were read.
    sources: tuple[Source, ...] = ()
    # For a part of a larger model: that model, and all that the part's unknowns are conditioned on.
    parent: Model | None = None
    given: tuple[Node, ...] | None = None

    @property
    def variables(self) -> tuple[Variable, ...]:
        return self.data + self.unknowns

    @property
    def is_scalar(self) -> bool:
        """Whether there is just one unknown, and it is a number."""
        return len(self.unknowns) == 1 and not self.unknowns[0].ranges and not self.unknowns[0].is_array

    @property
    def observed(self) -> tuple[Node, ...]:
        return tuple(variable.whole for variable in self.data) if self.given is None else self.given

    @cached_property
    def names(self) -> set[str]:
        """Every name in use, which a name made up for the notes must avoid."""
        if self.parent:
            return self.parent.names
        trees = (*self.abbreviations, *self.values.scalars, *(question.tree for question in self.questions))
        indices = (index.name for variable in self.variables for index, _ in variable.ranges)
        return {*self.domains, *(v.name for v in self.variables), *indices, *self.values.lists}.union(
            *map(names, trees)
        )

    def with_prior(self, unknown: Variable, form: Form) -> Model:
        unknowns = tuple(replace(v, form=form) if v.name == unknown.name else v for v in self.unknowns)
        is_own = self.parent and any(v.name == unknown.name for v in self.parent.unknowns)
        return replace(
            self,
            unknowns=unknowns,
            parent=self.parent.with_prior(unknown, form) if self.parent and is_own else self.parent,
        )


def raw_density(variables: Iterable[Variable]) -> Node:
    """The product of the densities just as they were stated, zero outside their supports."""
    return Mul(tuple(variable.over_sample("prod", variable.factor_anywhere()) for variable in variables))
