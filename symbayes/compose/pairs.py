"""A model as one row of a table of conjugate pairs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from symbayes.algebra.conclusions import distributed_as
from symbayes.algebra.detail import parents_of
from symbayes.algebra.posterior import Posterior
from symbayes.compose.detail import definitions_for
from symbayes.compose.statement import censoring
from symbayes.families.forms import Form, Named, Transformed, Truncated
from symbayes.model.model import Model
from symbayes.model.variable import Variable
from symbayes.notation.tree import Node, equals
from symbayes.questions.answers import Answerer


class ConjugatePair(NamedTuple):
    likelihood: Sequence[Node]
    prior: Sequence[Node]
    posterior: Sequence[Node]


def conjugate_pair(answerer: Answerer) -> ConjugatePair | None:
    """None unless each unknown's posterior, given any later ones, stays in the family of its prior."""
    bench, posterior = answerer.bench, answerer.posterior
    if isinstance(posterior, Posterior):
        found = [(posterior.unknown, posterior.unknown.node, posterior.form, bench.model.observed)]
    elif posterior.chain.tangles:
        return None
    else:
        found = [(link.unknown, link.node, link.shown, link.given) for link in posterior.chain.links]
    priors = {unknown.name: unknown.form for unknown in bench.model.unknowns}
    if not all(_family(form) and _family(form) == _family(priors[unknown.name]) for unknown, _, form, _ in found):
        return None
    updated = [statement for _, x, form, given in found for statement in distributed_as(x, given, form)]
    literals = [equals(name, value) for name, value in bench.model.literals.items()]
    return ConjugatePair(
        [statement for variable in bench.model.data for statement in _stated(variable, bench.model)],
        [*(statement for unknown in bench.model.unknowns for statement in _stated(unknown, bench.model)), *literals],
        [*updated, *definitions_for(updated, bench.definitions, set())],
    )


def _stated(variable: Variable, model: Model) -> list[Node]:
    given = () if variable.form.written() else parents_of(variable, model)
    statement = distributed_as(variable.node, given, variable.form)
    return [*statement, censoring(variable)] if variable.censored else statement


def _family(form: Form) -> str | None:
    form = form.source if isinstance(form, Transformed) else form
    form = form.whole if isinstance(form, Truncated) else form
    return form.family.name if isinstance(form, Named) else None
