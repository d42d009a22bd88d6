"""The opening of the notes: the model, with its densities and conventions."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.algebra.conclusions import described, with_range
from symbayes.algebra.detail import parents_of
from symbayes.families.family import Support
from symbayes.families.forms import Custom, Form, Mixture, Named, Points, Rule, Truncated
from symbayes.model.model import Model
from symbayes.model.variable import Variable
from symbayes.notation.functions import density_of, operator
from symbayes.notation.tree import (
    DOTS,
    INF,
    NEG_INF,
    ONE,
    TWO,
    Apply,
    Call,
    Group,
    Index,
    Node,
    Pow,
    Sym,
    equals,
    names,
    relation,
    walk,
)
from symbayes.steps.blocks import Block, Display, Say, Section, say

MOST_INLINE_POINTS = 8


def statement_of(model: Model) -> Section:
    section = Section(None)
    unknowns = [unknown.whole for unknown in model.unknowns]
    densities: list[Node] = []
    for position, variable in enumerate(model.data):
        given = parents_of(variable, model)
        subject = Apply(None, (variable.node,), given)
        section.say(
            "model.data",
            listed=_listed(variable),
            first=not position,
            given=[u.whole for u in model.unknowns if u.name in variable.mentions] or unknowns,
            ranges=_ranges(variable),
            **_described(subject, variable.form),
        )
        densities += _density(variable, variable.form, given, "=")
        if variable.censored:
            event = censoring(variable)
            section.say("model.censored", event=event, sample=bool(variable.ranges))
            densities.append(equals(operator("P", event, given=given), variable.factor()))
    for unknown in model.unknowns:
        form = unknown.form
        x, several = unknown.node, len(model.unknowns) > 1
        if unknown.jointly and x != unknown.jointly[0]:
            continue
        if isinstance(form, Rule):
            section.say(
                f"model.{form.name.lower()}",
                x=list(unknown.jointly) or x,
                range=None if unknown.jointly else form.support.written(x),
                several=several,
            )
        elif isinstance(form, Points):
            shown = form.values if len(form.values) <= MOST_INLINE_POINTS else (*form.values[:2], DOTS, form.values[-1])
            section.say("model.points", x=x, values=Group("{}", shown))
        elif unknown.jointly:
            section.say("model.joint", x=list(unknown.jointly))
            ranges = [inside for u in model.unknowns if u.node in unknown.jointly and (inside := u.inside())]
            statement = relation(density_of(*unknown.jointly), "propto", unknown.factor())
            densities.append(Call("where", (statement, Group("", tuple(ranges)))) if ranges else statement)
        else:
            given = parents_of(unknown, model)
            subject_given = Apply(None, (x,), given) if given else x
            section.say(
                "model.prior_of" if several or unknown.ranges else "model.prior",
                x=x,
                given=list(given),
                ranges=_ranges(unknown),
                **_described(subject_given, form),
            )
            densities += _density(unknown, form, given, "propto" if isinstance(form, Custom) else "=")
    if shapes := _shapes(model):
        section.say("model.shapes", shapes=shapes)
    if known := _known(model):
        section.say("model.known", known=known)
    if model.literals:
        section.say("model.literals", values=[equals(name, value) for name, value in model.literals.items()])
    section.say("model.densities", count=len(densities))
    section.add(*(Display((density,)) for density in densities))
    for belief in model.beliefs:
        solved = [equals(name, formula) for name, formula in belief.parameters.items() if formula is not None]
        section.say(
            "model.beliefs", statements=list(belief.statements), solved=bool(solved), names=list(belief.parameters)
        )
        section.show(solved)
    return section


def without_working(blocks: Sequence[Block]) -> list[Block]:
    """The statement for a page that does not go on to derive the prior, or that asks the reader to."""
    kept: list[Block] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        if isinstance(block, Say) and block.key == "model.jeffreys":
            block = say("model.jeffreys_alone", **block.slots)
        if isinstance(block, Say) and block.key == "model.beliefs":
            block = say("model.beliefs", **{**block.slots, "solved": False})
        if not (isinstance(before, Say) and before.key == "model.beliefs" and isinstance(block, Display)):
            kept.append(block)
    return kept


def _ranges(variable: Variable) -> list[Node]:
    return [equals(index, Group("", (ONE, DOTS, count))) for index, count in variable.ranges]


def _shapes(model: Model) -> list[Say]:
    """The size of each array that is data, an unknown or a design."""
    shapes, drawn = model.values.shapes, {variable.name: variable.node for variable in model.variables}
    return [
        say("model.shape", x=drawn.get(name, Sym(name)), shape=list(shape))
        for name, shape in shapes.items()
        if name in drawn or len(set(shape)) == 2
    ]


def _listed(variable: Variable) -> Node | None:
    if len(variable.ranges) != 1:
        return variable.node if variable.ranges else None
    return Group("", (Index(variable.whole, (ONE,)), DOTS, Index(variable.whole, (variable.ranges[0].count,))))


def censoring(variable: Variable) -> Node:
    assert variable.censored is not None
    whole, seen = variable.form.support, variable.censored
    own = Support(
        NEG_INF if seen.low == whole.low else seen.low,
        INF if seen.high == whole.high else seen.high,
        False,
        seen.low_closed,
        seen.high_closed,
    )
    return own.written(variable.node) or variable.node


def _described(subject: Node, form: Form) -> dict[str, object]:
    written, whole = form.written(), form.whole if isinstance(form, Truncated) else form
    x = subject.arguments[0] if isinstance(subject, Apply) else subject
    members = [c for c in form.components if isinstance(c, Named)] if isinstance(form, Mixture) else []
    return {
        "statement": written and relation(subject, "~", written),
        "subject": x,
        "called": whole.family.called if isinstance(whole, Named) else None,
        "convention": described(whole) if isinstance(whole, Named) else None,
        "components": list(
            {
                m.family: say("model.component", member=m.written(), called=m.family.called, convention=described(m))
                for m in reversed(members)
            }.values()
        ),
        "point": isinstance(form, Mixture) and any(isinstance(c, Points) for c in form.components),
        "truncated": form.support.written(x) if isinstance(form, Truncated) else None,
    }


def _density(variable: Variable, form: Form, given: tuple[Node, ...], sign: str) -> list[Node]:
    x = variable.node
    if isinstance(form, Mixture):
        parts = [(k, c) for k, c in enumerate(form.components, 1) if not isinstance(c, Points)]
        return [
            with_range(
                relation(Apply(Sym(f"p_{k}"), (x,), given), "propto" if isinstance(c, Custom) else "=", c.density(x)),
                c,
                x,
            )
            for k, c in parts
        ]
    if isinstance(form, Points):
        return [equals(density_of(x, given=given), form.density(x))]
    return [with_range(relation(density_of(x, given=given), sign, form.density(x)), form, x)]


def _known(model: Model) -> list[Node]:
    """The likelihood's constants, as they are written there."""
    found: dict[str, Node] = {}
    for variable in model.data:
        for part in (part for formula in variable.form.formulas() for part in walk(formula)):
            base = part.base if isinstance(part, Pow) and part.exponent == TWO else part
            name = base.base if isinstance(base, Index) else base
            if (
                isinstance(name, Sym)
                and name.name in model.domains
                and not any(names(k) == {name.name} for k in model.literals)
            ):
                found.setdefault(name.name, part)
    return list(found.values())
