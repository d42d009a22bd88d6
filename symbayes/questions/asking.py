"""What every kind of question is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from symbayes.algebra.bench import Bench
from symbayes.algebra.posterior import Posterior
from symbayes.errors import SymbayesError
from symbayes.families.forms import Form
from symbayes.laws.law import Law
from symbayes.laws.quantities import Laws
from symbayes.notation.source import source
from symbayes.notation.tree import ONE, ZERO, Compare, Group, Logic, Node, Text, names
from symbayes.numerics.distribution import Span
from symbayes.numerics.precision import Real
from symbayes.questions.arithmetic import Arithmetic
from symbayes.steps.blocks import Say, Section


@dataclass(frozen=True)
class Asking:
    arguments: tuple[Node, ...]
    # The laws that the question is about, and the prior's and posterior's in any case.
    laws: Laws
    before: Laws
    after: Laws
    arithmetic: Arithmetic

    @property
    def bench(self) -> Bench:
        return self.laws.bench

    @property
    def posterior(self) -> Posterior:
        return self.laws.posterior

    @property
    def about_prior(self) -> bool:
        return self.laws.about_prior

    @property
    def is_about_the_future(self) -> bool:
        return any(f"{variable.name}_new" in names(self.arguments[0]) for variable in self.bench.model.data)

    def quantity(self, position: int = 0) -> Node:
        argument = self.arguments[position]
        if isinstance(argument, (Compare, Logic, Group, Text)):
            raise SymbayesError(
                f"expected a quantity, such as {self.bench.model.unknowns[0].key}, not {source(argument)}"
            )
        return argument

    def constant(self, position: int) -> Node:
        argument = self.quantity(position)
        if names(argument) & {name for v in self.bench.model.variables for name in (v.name, f"{v.name}_new")} - {
            v.name for v in self.bench.model.data
        }:
            raise SymbayesError(f"expected a number, not {source(argument)}")
        return argument

    def level(self, position: int, *, ends_allowed: bool = False) -> Node:
        level = self.constant(position)
        operators = ("<=", "<=") if ends_allowed else ("<", "<")
        if self.bench.decides(Compare(operators, (ZERO, level, ONE))) is False:
            raise SymbayesError(f"a level lies between 0 and 1, as in 0.95 or 95%, but this is {source(level)}")
        return level

    def shares(self, level: Node) -> tuple[Real, Real]:
        """The level and one minus it, each to full precision."""
        scope = self.bench.scope()
        return scope.real(level), scope.real(1 - level)

    def the_unknown(self) -> Law:
        if self.quantity() != self.posterior.unknown.node:
            raise SymbayesError(f"this question is about the unknown itself: write {self.posterior.unknown.key}")
        return self.laws.unknown

    def after_the_data(self) -> None:
        if self.bench.fixed:
            raise SymbayesError("this question is about the whole model, so leave out the values after the bar")
        if self.about_prior:
            raise SymbayesError("this question compares the prior with the data, so leave out the word prior")


@dataclass(frozen=True)
class Shading:
    """What a figure of an answer marks on a law. Each part is a label, and its spans at the working precision."""

    kind: Literal["hpd", "interval", "hypotheses", "event"]
    law: Law
    parts: Sequence[tuple[Node | Say, Callable[[], Sequence[Span]]]]
    threshold: Real | None = None


@dataclass(frozen=True)
class Solution:
    """`compute` runs at the working precision. `explain` gets its result, or None where values are missing."""

    heading: Say
    compute: Callable[[], Any]
    explain: Callable[[Section, Any], None]
    formula: Node | None = None
    laws: tuple[Law, ...] = ()
    # The part of the result that is the answer, if there is more to it.
    answer: Callable[[Any], Any] = lambda result: result
    # For a question whose answer is a distribution.
    form: Form | None = None
    extras: Callable[[Any], dict[str, Any]] = field(default=lambda _: {})
    numerical: bool = False
    shading: Callable[[Any], Shading] | None = None
