"""What the slots that a name fills say about it: its sign, its wholeness and its range."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from symbayes.families.family import Domain, Support
from symbayes.families.forms import Custom, Form, Mixture, Slot, Truncated, at
from symbayes.model.inequalities import Limit, limit_on, narrowed, over_sample
from symbayes.model.variable import Variable
from symbayes.notation.arrays import listed_entries, scale_and_array
from symbayes.notation.evaluate import Missing, Scope
from symbayes.notation.symbols import Symbols
from symbayes.notation.tree import (
    INF,
    NEG_INF,
    ZERO,
    Add,
    Call,
    Compare,
    Frac,
    Index,
    Mul,
    Neg,
    Node,
    Num,
    Pow,
    Sym,
    names,
    walk,
)

NEVER_NEGATIVE = {
    Domain.NONNEGATIVE,
    Domain.POSITIVE,
    Domain.PROBABILITY,
    Domain.COUNT,
    Domain.FRACTION,
    Domain.POSITIVE_VECTOR,
    Domain.SIMPLEX,
}


def domains_of(variables: Sequence[Variable], negative: set[str]) -> dict[str, Domain]:
    """The narrowest domain that any slot gives each name. `negative` names were given negative values."""
    found: dict[str, Domain] = {}
    order, drawn = list(Domain), {variable.name for variable in variables}

    def note(pairs: Iterable[tuple[str, Domain]]) -> None:
        for name, domain in pairs:
            known = found.get(name, Domain.REAL)
            whole_and_signed = Domain.INTEGER in (known, domain) and {known, domain} & NEVER_NEGATIVE
            found[name] = Domain.COUNT if whole_and_signed else max(known, domain, key=order.index)

    for variable in variables:
        note((name, Domain.REAL) for name in variable.mentions)
        indices = {index.name for index, _ in variable.ranges}
        note((name, Domain.COUNT) for _, count in variable.ranges for name in names(count) - indices)
        for slot in variable.form.slots():
            note(_implied(slot.argument, slot.domain))
            if slot.domain is Domain.NONNEGATIVE and isinstance(slot.argument, Add):  # a background rate
                terms = (term for term in slot.argument.terms if isinstance(term, Sym))
                note((term.name, Domain.NONNEGATIVE) for term in terms if term.name not in negative | drawn)
        needs = (c for c in variable.form.requirements() if c.operators == ("<",) and c.operands[0] == ZERO)
        for base in (*_positive_parts(variable.form), *(condition.operands[1] for condition in needs)):
            note(pair for pair in _implied(base, Domain.POSITIVE) if pair[0] not in negative)
        limits = variable.censored or variable.form.support
        for bound in (limits.low, limits.high):
            if limits.discrete:
                note(_implied(bound, Domain.INTEGER))
            if variable.censored and starts_at_zero_or_above(variable.form.support, set()):
                note(_implied(bound, Domain.NONNEGATIVE))
    return found


def _implied(argument: Node, domain: Domain) -> Iterator[tuple[str, Domain]]:
    """Every factor of a positive product is taken to be positive, and σ in σ² is the positive root."""
    signed = Domain.NONNEGATIVE if domain in (Domain.NONNEGATIVE, Domain.PROBABILITY) else Domain.POSITIVE
    match argument:
        case Sym(name) | Index(Sym(name), _):
            yield name, domain
        case Call("vector", entries) if domain in NEVER_NEGATIVE:
            for part in entries:
                yield from _implied(part, Domain.PROBABILITY if domain is Domain.SIMPLEX else Domain.POSITIVE)
        case Add(parts) | Call("inv", parts) if domain is Domain.DEFINITE:
            for part in parts:
                yield from _implied(part, domain)
        case Mul() | Frac() if domain.value.space and domain is not Domain.VECTOR:
            scale, array = scale_and_array(argument)
            yield from (*_implied(scale, Domain.POSITIVE), *_implied(array, domain))
        case Add((Num(1), Neg(inner))) if domain is Domain.PROBABILITY:
            yield from _implied(inner, domain)
        case Frac(top, Add(parts)) if domain is Domain.PROBABILITY and top in parts:
            for part in parts:
                yield from _implied(part, Domain.POSITIVE)
        case Mul(parts) if domain in NEVER_NEGATIVE:
            for part in parts:
                yield from _implied(part, signed)
        case Frac(top, bottom) if domain in NEVER_NEGATIVE:
            yield from (*_implied(top, signed), *_implied(bottom, Domain.POSITIVE))
        case Pow(base, _) | Call("sqrt", (base,)) if domain in NEVER_NEGATIVE:
            yield from _implied(base, signed)


def _positive_parts(form: Form) -> Iterator[Node]:
    """The factors of a typed density, and whatever it takes a root, log or fractional power of."""
    for custom in customs_in(form):
        yield from (base for base in _factors(custom.formula) if not names(base) & names(custom.variable))
        for part in walk(custom.formula):
            match part:
                case Call("log" | "sqrt" | "Gamma" | "Beta", arguments):
                    yield from arguments
                case Pow(base, exponent) if not (isinstance(exponent, Num) and exponent.value.denominator == 1):
                    yield from _factors(base)


def customs_in(form: Form) -> Iterator[Custom]:
    match form:
        case Custom():
            yield form
        case Truncated(whole, _):
            yield from customs_in(whole)
        case Mixture(_, components):
            for component in components:
                yield from customs_in(component)


def _factors(formula: Node) -> Iterator[Node]:
    match formula:
        case Mul(parts):
            for part in parts:
                yield from _factors(part)
        case Frac(top, bottom):
            yield from (*_factors(top), *_factors(bottom))
        case Pow(base, _) | Call("sqrt", (base,)):
            yield from _factors(base)
        case Call("Gamma" | "Beta", arguments):
            yield from arguments
        case Sym() | Index() | Add():
            yield formula


def starts_at_zero_or_above(support: Support, positive: set[str]) -> bool:
    low = support.low
    if isinstance(low, Call) and low.name == "max":
        return any(starts_at_zero_or_above(Support(bound), positive) for bound in low.arguments)
    if low == NEG_INF:
        return False
    try:
        return bool(Scope({})(low) >= 0)
    except Missing:
        return bool(Symbols(positive=positive)(low).is_nonnegative)


def conditions_on(unknown: Variable, others: Sequence[Variable]) -> Iterator[tuple[Variable, Compare]]:
    """What the other variables' distributions need of the unknown, whatever the data."""
    for variable in others:
        conditions = [*variable.form.requirements()]
        conditions += [c for slot in variable.form.slots() for c in _conditions_of(slot)]
        yield from ((variable, c) for c in conditions if unknown.name in names(c))


def _conditions_of(slot: Slot) -> list[Compare]:
    if slot.domain in (Domain.VECTOR, Domain.REAL) or not slot.domain.value.space:
        return slot.domain.value.conditions(slot.argument)
    scale, array = scale_and_array(slot.argument)
    entries = listed_entries(array) if slot.domain is not Domain.DEFINITE else None
    return [scale > 0, *(part >= 0 for part in entries or ())]


def allowed_range(
    unknown: Variable, others: Sequence[Variable], symbols: Symbols, later: Set[str] = frozenset()
) -> Support:
    """The part of an open-ended prior's range that the likelihood allows; the later unknown takes a shared bound."""
    limits = []
    x = symbols(unknown.node)
    conditions = [*conditions_on(unknown, others)]
    for variable in others:
        for slot in variable.form.slots():
            if isinstance(slot.argument, Frac) and slot.domain in NEVER_NEGATIVE:
                top, bottom = slot.argument.numerator, slot.argument.denominator
                conditions += [(variable, bottom > 0)] if symbols(top).is_positive and symbols(bottom).has(x) else []
        for custom in customs_in(variable.form):
            ends = [end for end in (custom.domain.low, custom.domain.high) if end not in (INF, NEG_INF)]
            for base in _factors(custom.formula):
                if unknown.name in names(base):
                    cases = [at(base, custom.variable, end) for end in ends] if variable.name in names(base) else [base]
                    conditions += [(variable, case > 0) for case in cases if symbols(case).has(x)]
    for variable, condition in conditions:
        if (limit := limit_on(unknown.node, condition, symbols)) and not names(limit.value) & later:
            own = [r for r in variable.ranges if r not in unknown.ranges]
            limits.append(over_sample(limit._replace(closed=False), own, symbols))
    if x.is_positive:
        limits.append(Limit(False, ZERO, False))
    slots = [slot for variable in others for slot in variable.form.slots() if slot.argument == unknown.node]
    support = unknown.form.support
    if not isinstance(unknown.form, Custom) and any(slot.domain.value.discrete for slot in slots):
        limits = [limit._replace(closed=True) for limit in limits]
        support = replace(support, discrete=True)
    return narrowed(support, limits, symbols)
