"""Single formulas and numbers as bare LaTeX, and a file of macros that quotes them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from symbayes.algebra.conclusions import distributed_as
from symbayes.algebra.meaning import weighted_average
from symbayes.algebra.posterior import Posterior
from symbayes.compose.several import marginal_of
from symbayes.compose.side_by_side import figure_of
from symbayes.errors import SymbayesError
from symbayes.families.forms import Form, Named, Points, Truncated
from symbayes.joint.posterior import JointPosterior
from symbayes.laws.joint import JointLaws
from symbayes.notation.functions import operator
from symbayes.notation.latex import LatexPrinter
from symbayes.notation.source import source
from symbayes.notation.tree import Group, Node, Pow, Sym, call, children, equals
from symbayes.questions.answers import Answerer, Worked
from symbayes.render.templates import Templates


class Quote(NamedTuple):
    """Either may be missing: a numerical answer has no formula, and a model without values no number."""

    formula: Node | None
    value: Node | None


def quotes_of(answerer: Answerer) -> dict[str, Quote]:
    """Each unknown's posterior, its parameters, each name that the derivation defines, and each value given."""
    posterior, arithmetic, bench = answerer.posterior, answerer.arithmetic, answerer.bench

    def quote(formula: Node) -> Quote:
        value = None if bench.is_open(formula) else arithmetic.value(formula)
        return Quote(bench.definitions.get(formula, formula), None if value is None else arithmetic.number(value))

    quotes: dict[str, Quote] = {}
    for key, marginal in posteriors_of(answerer).items():
        if marginal is None:
            continue
        x, form = marginal
        quotes[key] = _statement(answerer, x, form, bench.model.observed)
        member = form.whole if isinstance(form, Truncated) else form
        if isinstance(member, Named):
            quotes |= {f"{key}.{n}": quote(p) for n, p in zip(member.family.parameters, member.parameters, strict=True)}
    defined = posterior.defined if isinstance(posterior, Posterior) else posterior.chain.defined
    average = weighted_average(bench, posterior) if isinstance(posterior, Posterior) else None
    named = [name for name in (*defined, *([average.weight] if average else ())) if isinstance(name, (Sym, Pow))]
    return {**_given(answerer), **{source(name): quote(name) for name in named}, **quotes}


def _given(answerer: Answerer) -> dict[str, Quote]:
    """The model's own constants, and the plainest summaries of its samples, where they have values."""
    model, arithmetic = answerer.bench.model, answerer.arithmetic
    samples = [variable for variable in model.data if variable.is_plain_sample and not variable.censored]
    summaries = (s for v in samples for s in (v.over_sample("sum", v.node), call("mean", v.whole)))
    constants = (key for key in model.values.scalars if key not in model.literals)
    values = {given: arithmetic.value(given) for given in (*constants, *summaries)}
    return {source(given): Quote(given, arithmetic.number(x)) for given, x in values.items() if x is not None}


def quote_of_answer(answerer: Answerer, worked: Worked) -> Quote:
    solution = worked.solution
    if solution.form is not None:
        law = solution.laws[0]
        (subject, *_) = children(worked.question.tree)[1:]
        x = subject if solution.form.written() else law.variable
        return _statement(answerer, x, solution.form, law.given, is_exact=solution.form is law.form)
    return Quote(solution.formula, None if worked.result is None else figure_of(worked))


def _statement(answerer: Answerer, x: Node, form: Form, given: tuple[Node, ...], *, is_exact: bool = True) -> Quote:
    if isinstance(form, Points):
        arithmetic = answerer.arithmetic
        masses = [arithmetic.value(mass) for mass in form.masses]
        if any(mass is None for mass in masses):
            return Quote(None, None)
        chances = (operator("P", equals(x, value), given=given) for value in form.values)
        return Quote(None, Group("", tuple(map(arithmetic.stated, chances, masses))))
    statements = distributed_as(x, given, form) if is_exact else [form.written()]
    if not statements or statements[0] is None:
        return Quote(None, None)
    filled = answerer.arithmetic.with_values(statements[0])
    return Quote(statements[0], filled if filled != statements[0] and answerer.bench.model.values else None)


class Marginal(NamedTuple):
    variable: Node
    form: Form


def posteriors_of(answerer: Answerer) -> Mapping[str, Marginal | None]:
    """Each unknown's posterior in symbols, or None where it has no form."""
    posterior = answerer.posterior
    if not isinstance(posterior, JointPosterior):
        return {posterior.unknown.key: Marginal(posterior.unknown.node, posterior.form)}
    assert isinstance(answerer.after, JointLaws)
    laws = {unknown.key: marginal_of(unknown, posterior, answerer.after) for unknown in answerer.bench.model.unknowns}
    return {key: Marginal(law.variable, law.symbolic) if law else None for key, law in laws.items()}


def macros(quotes: Mapping[str, Quote], macro: str, templates: Templates) -> str:
    if not re.fullmatch("[A-Za-z]+", macro):
        raise SymbayesError(f"a macro's name is made of the letters a to z, and {macro} is not")
    printer = LatexPrinter(uses_e=False)
    entries = [
        {"key": _key(name), **{part: found and printer(found) for part, found in quote._asdict().items()}}
        for name, quote in quotes.items()
    ]
    return templates.render("macros.tex", macro=macro, entries=entries)


def _key(name: str) -> str:
    """As a paper types it. TeX would take a per cent sign for a comment, so 95% is 0.95."""
    plain = re.sub(r"([\d.]+)\s*%", lambda found: f"{Decimal(found[1]).scaleb(-2).normalize():f}", name)
    return re.sub(r"[\s%#{}\\]|\^(?=\^)", "", plain)
