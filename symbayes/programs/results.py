"""Which distributions get a function, and what each function returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import sympy

from symbayes.algebra.bench import Bench
from symbayes.algebra.posterior import Posterior
from symbayes.compose.several import marginal_of
from symbayes.families.forms import Form, Mixture, Named, Points, Transformed, Truncated
from symbayes.laws.joint import JointLaws
from symbayes.model.variable import Variable
from symbayes.notation.tree import Call, Node
from symbayes.programs.ledger import Ledger
from symbayes.programs.printers import Unexportable
from symbayes.programs.weights import Weights
from symbayes.questions.answers import Answerer


@dataclass(frozen=True)
class Result:
    """`kind` is posterior or conditional. `form` is None where the derivation found none."""

    kind: str
    unknown: Variable
    form: Form | None


class Parameter(NamedTuple):
    """`shape` is None where the formula's own is right."""

    formula: Node
    shape: tuple[Node, ...] | None = ()


Returned: TypeAlias = "dict[str, Parameter | list[Returned]]"


def results_of(answerer: Answerer) -> list[Result]:
    posterior, laws, unknowns = answerer.posterior, answerer.after, answerer.bench.model.unknowns
    if isinstance(posterior, Posterior):
        return [Result("posterior", posterior.unknown, posterior.form)]
    assert isinstance(laws, JointLaws)
    marginals = ((unknown, marginal_of(unknown, posterior, laws)) for unknown in unknowns)
    links = [conditional.link for conditional in posterior.conditionals] if len(unknowns) > 1 else []
    return [
        *(Result("posterior", unknown, law.form if law else None) for unknown, law in marginals),
        *(Result("conditional", link.unknown, link.shown) for link in links),
    ]


def returned(form: Form | None, ledger: Ledger, suffix: str = "") -> Returned:
    match form:
        case Named(family):
            spaces = (domain.value.space for domain in family.parameters.values())
            shapes = ((form.size,) * (0 if space is None else 2 if space == "definite" else 1) for space in spaces)
            return dict(zip(family.parameters, map(Parameter, form.parameters, shapes), strict=True))
        case Truncated(Named() as whole, support):
            return {**returned(whole, ledger), "low": Parameter(support.low), "high": Parameter(support.high)}
        case Transformed():
            placement = placement_of(form, ledger.bench)
            return returned(form.source, ledger, suffix) | {key: Parameter(f) for key, f in placement.items()}
        case Points(values, masses):
            weights = Weights(ledger, suffix)
            points = weights.column("values", values) if len(values) > 1 else Call("vector", values)
            return {"values": Parameter(points, None), "probabilities": Parameter(weights(masses, values), None)}
        case Mixture(shares, components):
            parts = [returned(part, ledger, f"{suffix}_{k}") for k, part in enumerate(components, 1)]
            return {"weights": Parameter(Weights(ledger, suffix)(shares), None), "components": [*parts]}
    raise Unexportable("it has no named form")


def placement_of(form: Transformed, bench: Bench) -> dict[str, Node]:
    """The unknown as offset + multiplier·u, less an offset of 0 or a multiplier of 1; empty if it is not linear."""
    u, back = bench.symbols(form.placeholder), bench.symbols(form.back)
    slope = back.diff(u)
    if slope == 0 or slope.has(u):
        return {}
    parts = {"offset": (back.xreplace({u: sympy.S.Zero}), 0), "multiplier": (slope, 1)}
    return {key: bench.written(part) for key, (part, neutral) in parts.items() if part != neutral}


def members_of(form: Form | None) -> Iterator[Form]:
    """The form, and each form within it."""
    if form is not None:
        yield form
    match form:
        case Truncated(inner, _) | Transformed(inner):
            yield from members_of(inner)
        case Mixture(_, components):
            for component in components:
                yield from members_of(component)
