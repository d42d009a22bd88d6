"""What a program's comments say, in the model language: the model, and the distribution that a function returns."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import Any

from symbayes.algebra.bench import Bench
from symbayes.families.forms import Custom, Form, Mixture, Named, Points, Rule, Transformed, Truncated
from symbayes.model.model import Model
from symbayes.model.variable import Variable
from symbayes.notation.source import source
from symbayes.notation.tree import DOTS, Node, Sym, names
from symbayes.programs.results import Result, members_of, placement_of

MOST_LISTED_POINTS = 8


def model_lines(model: Model) -> Iterator[str]:
    """Every parameter is given with its keyword, so that no convention is left to guess."""
    for variable in model.variables:
        if variable.jointly and variable.node != variable.jointly[0]:
            continue
        subject = f"({', '.join(map(source, variable.jointly))})" if variable.jointly else source(variable.node)
        yield ", ".join([f"{subject} ~ {_written(variable.form, variable.node)}", *ranges_of(variable)])
        if variable.censored:
            yield f"observe {source(variable.censored.written(variable.node) or variable.node)}"
    for belief in model.beliefs:
        yield "; ".join(map(source, belief.statements))


def ranges_of(variable: Variable) -> list[str]:
    return [f"{index.name} = 1..{source(last)}" for index, last in variable.ranges]


def _written(form: Form, x: Node) -> str:
    inside = form.support.written(x)
    within = f", {source(inside)}" if inside else ""
    match form:
        case Named(family, arguments, keywords):
            given = [f"{keyword}={source(argument)}" for keyword, argument in zip(keywords, arguments, strict=True)]
            return f"{family.name}({', '.join([*given, *([f'counts={family.counts}'] if family.counts else [])])})"
        case Truncated(whole, _):
            return _written(whole, x) + within
        case Mixture(weights, components):
            return " + ".join(f"{source(w)}*{_written(c, x)}" for w, c in zip(weights, components, strict=True))
        case Points((value,), _):
            return f"Point({source(value)})"
        case Points(values, masses):
            pairs = [f"{source(value)}: {source(mass)}" for value, mass in zip(values, masses, strict=True)]
            shown = pairs if len(pairs) <= MOST_LISTED_POINTS else [*pairs[:2], source(DOTS), pairs[-1]]
            return f"Discrete({{{', '.join(shown)}}})"
        case Rule(name, _):
            return name + within
    formula = form.formula if isinstance(form, Custom) else form.density(x)
    return f"{'pmf' if form.support.discrete else 'pdf'}({source(formula)}{within})"


def described(result: Result, bench: Bench) -> dict[str, Any]:
    """The facts that the templates put into words."""
    assert result.form is not None
    families = dict.fromkeys(m.family for m in members_of(result.form) if isinstance(m, Named))
    sizes = {m.family: m.size for m in members_of(result.form) if isinstance(m, Named)}
    conventions = []
    for family in families:
        general, x = Named(family, tuple(map(Sym, family.parameters)), size=sizes[family]), Sym("x")
        inside = general.support.written(x)
        others = {
            parameter: [
                word
                for word, keyword in family.keywords.items()
                if keyword.parameter == parameter and names(other := keyword.convert(x)) and other != x
            ]
            for parameter in family.parameters
        }
        conventions.append(
            {
                "family": family.name,
                "discrete": family.is_discrete,
                "counts": family.counts,
                "density": source(general.density(x)),
                "range": inside and source(inside),
                "others": {parameter: words for parameter, words in others.items() if words},
            }
        )
    return {
        "kind": result.kind,
        "unknown": result.unknown.key,
        "ranges": ranges_of(result.unknown),
        "law": _law(result.form, source(result.unknown.node), bench),
        "conventions": conventions,
    }


def _law(form: Form, subject: str, bench: Bench) -> dict[str, Any]:
    match form:
        case Transformed() if placement := placement_of(form, bench):
            u = next(name for k in count() if (name := "u" + "_" * k) not in bench.model.names)
            return _law(form.source, u, bench) | {"placed": {"subject": subject, "by": list(placement)}}
        case Transformed():
            return _law(form.source, source(bench.in_own_names(form.forward)), bench) | {"transformed": True}
        case Truncated(whole, support):
            ends = {"low_closed": support.low_closed, "high_closed": support.high_closed}
            return _law(whole, subject, bench) | {"truncated": ends}
    return {
        "subject": subject,
        "family": form.family.name if isinstance(form, Named) else None,
        "parameters": list(form.family.parameters) if isinstance(form, Named) else [],
        "components": [_law(part, subject, bench) for part in form.components] if isinstance(form, Mixture) else [],
        "transformed": False,
        "placed": None,
        "truncated": None,
    }
