"""median, quantile, interval and hpd."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from fractions import Fraction

from mpmath import mp

from symbayes.families.forms import Mixture, Points
from symbayes.laws.law import OUTLINE_DIGITS, Law
from symbayes.notation.tree import (
    DOTS,
    HALF,
    INF,
    NEG_INF,
    Compare,
    Group,
    Index,
    Node,
    Rounded,
    Sym,
    call,
    equals,
    names,
    node,
    relation,
    walk,
)
from symbayes.numerics.atoms import Atoms
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Region, Span
from symbayes.numerics.precision import Number, is_exact, real, working_digits
from symbayes.questions.arithmetic import MOST_EXTRA_DIGITS, Arithmetic
from symbayes.questions.asking import Asking, Shading, Solution
from symbayes.steps.blocks import Chain, Section, Step, say

MOST_BETWEEN = 2


def _folded(ask: Asking, formula: Node) -> Node:
    """(1 - 0.95)/2 as 0.025."""
    value: Number = None if names(formula) else ask.arithmetic.value(formula)
    return node(value) if is_exact(value) and value.denominator < 10**12 else formula


def _quantile_formula(ask: Asking, law: Law, level: Node) -> Node | None:
    member = law.member
    if member is None:
        return None
    if (
        member.family.half_width
        and (centre := member.fact("mode"))
        and (upper := ask.bench.decides(level > HALF)) is not None
    ):
        if ask.bench.decides(equals(level, HALF)):
            return centre.formula
        width = member.fact("half_width", _folded(ask, 1 - level) if upper else level)
        assert width is not None
        return centre.formula + width.formula if upper else centre.formula - width.formula
    closed = member.fact("quantile", level)
    return closed and closed.formula


def is_discrete(law: Law) -> bool:
    form = law.form
    parts = form.components if isinstance(form, Mixture) else (form,)
    return any(part is not None and (isinstance(part, Points) or part.support.discrete) for part in parts)


def _is_by_masses(law: Law, region: Region) -> bool:
    """Whether the threshold is a probability. Beside point masses, a stretch of the range makes it a density."""
    has_counts = law.form is not None and (law.form.support.discrete or isinstance(law.form, Points))
    return has_counts or (is_discrete(law) and all(low == high for low, high in region.pieces))


def _cdf(law: Law, at: Node) -> list[Node]:
    """P(x <= q | y), and its formula if it has a short one."""
    sides = [law.of("P", law.variable <= at)]
    if law.member and (law.member.family.cdf or law.member.family.survival) and not is_discrete(law):
        sides.append(law.member.probability(law.member.support.low, at))
    return sides


def median(ask: Asking) -> Solution:
    return _quantile(ask, node(Fraction(1, 2)), "median")


def quantile(ask: Asking) -> Solution:
    return _quantile(ask, ask.level(1, ends_allowed=True), "quantile")


def _quantile(ask: Asking, level: Node, kind: str) -> Solution:
    law = ask.laws.law(ask.quantity())
    formula = _quantile_formula(ask, law, level)

    def explain(section: Section, value: Number | None) -> None:
        q = Index(Sym("q" if "q" not in ask.bench.model.names else "Q"), (level,))
        left = law.of("median", ask.quantity()) if kind == "median" else q
        unknown = q.base
        equation = (
            relation(_cdf(law, unknown)[0], ">=", level) if is_discrete(law) else equals(*_cdf(law, unknown), level)
        )
        section.say(
            "quantile.method",
            kind=kind,
            q=unknown,
            equation=equation,
            discrete=is_discrete(law),
            numerical=formula is None and value is not None,
        )
        if formula is not None or value is not None:
            exact = ask.arithmetic.value(formula) if formula is not None and value is not None else None
            section.add(
                ask.arithmetic.worked(left, formula, exact if is_exact(exact) else ask.arithmetic.snapped(value))
            )

    heading = say(f"heading.{kind}", g=ask.quantity(), level=level, prior=ask.about_prior)
    return Solution(
        heading, lambda: law.numeric.quantile(*ask.shares(level)), explain, formula, (law,), numerical=formula is None
    )


def percent(ask: Asking, level: Node) -> Node:
    return _folded(ask, 100 * level)


def _symmetric(ask: Asking, law: Law, level: Node) -> tuple[Node, Node] | None:
    """The centre and half-width of a symmetric family's central interval."""
    member = law.member
    if (
        member
        and (centre := member.fact("mode"))
        and (width := member.fact("half_width", _folded(ask, (1 - level) / 2)))
    ):
        return centre.formula, width.formula
    return None


def _between(arithmetic: Arithmetic, listed: Sequence[Number] | None, low: Number, high: Number) -> list[Node]:
    """The possible values strictly between two others, or dots if they are many. With none listed, they are whole."""
    if listed is None:
        inner = list(range(int(low) + 1, int(min(high, low + MOST_BETWEEN + 2))))
    else:
        margin = (real(high) - real(low)) * 1e-9
        first, last = (bisect(listed, end, key=real) for end in (real(low) + margin, real(high) - margin))
        inner = list(listed[first:last])
    return [DOTS] if len(inner) > MOST_BETWEEN else arithmetic.numbers(inner)


def pieces_of(arithmetic: Arithmetic, pieces: Sequence[Sequence[Number]], law: Law | None) -> Node:
    """As sets of the law's values if it is discrete, and otherwise, or with no law, as intervals."""
    ends = iter(arithmetic.numbers([end for piece in pieces for end in piece]))
    shown: list[Node] = []
    listed = None
    if law and isinstance(law.form, Points):
        with mp.workdps(working_digits(arithmetic.digits + MOST_EXTRA_DIGITS)):
            listed = sorted(map(arithmetic.bench.scope(), law.form.values), key=real)
    for piece, low, high in zip(pieces, ends, ends, strict=True):
        if low == high and law:
            shown.append(Group("{}", (low,)))
        elif law and law.form is not None and (law.form.support.discrete or isinstance(law.form, Points)):
            shown.append(Group("{}", (low, *_between(arithmetic, listed, *piece), high)))
        else:
            shown.append(Group(("(" if low == NEG_INF else "[") + (")" if high == INF else "]"), (low, high)))
    return Compare(("union",) * (len(shown) - 1), tuple(shown)) if len(shown) > 1 else shown[0]


def _closing(ask: Asking, pieces: Sequence[Sequence[Number]], law: Law | None = None) -> Step:
    shown = pieces_of(ask.arithmetic, pieces, law)
    return Step("approx" if any(isinstance(part, Rounded) for part in walk(shown)) else "=", shown)


def _plus_or_minus(ask: Asking, centre: Node, width: Node, ends: Sequence[Number] | None) -> Chain:
    arithmetic, formula = ask.arithmetic, call("pm", centre, width)
    if ends is None:
        filled = arithmetic.filled(formula)
        return Chain(formula, (Step("=", filled),) if filled != formula and ask.bench.model.values else ())
    # Working out each end tests the formula against the number.
    for end, value in zip((centre - width, centre + width), ends, strict=True):
        arithmetic.worked(end, end, value)
    extra = max(
        len(part.text) - arithmetic.digits - 1
        for part in (*arithmetic.numbers(ends), Rounded(""))
        if isinstance(part, Rounded)
    )
    substituted = call("pm", arithmetic.substituted(centre, max(extra, 1)), arithmetic.substituted(width))
    return Chain(formula, (Step("approx", substituted), _closing(ask, [ends])))


def interval(ask: Asking) -> Solution:
    law, level = ask.laws.law(ask.quantity()), ask.level(1)
    tail = _folded(ask, (1 - level) / 2)
    symmetric = _symmetric(ask, law, level)
    ends = [_quantile_formula(ask, law, share) for share in (tail, _folded(ask, 1 - tail))]
    formula = Group("[]", (ends[0], ends[1])) if ends[0] is not None and ends[1] is not None else None

    def compute() -> list[Number]:
        small, large = ask.shares(tail)
        return [law.numeric.quantile(small, large), law.numeric.quantile(large, small)]

    def explain(section: Section, value: list[Number] | None) -> None:
        section.say(
            "interval.method", tail=tail, discrete=is_discrete(law), numerical=formula is None and value is not None
        )
        if symmetric:
            section.add(_plus_or_minus(ask, *symmetric, value))
        else:
            low, high = _end_names(ask)
            if formula is None and not is_discrete(law):
                section.show([equals(*_cdf(law, low), tail), equals(*_cdf(law, high), _folded(ask, 1 - tail))])
                section.say("gives" if value else "needs_values")
            steps = [*([Step("=", formula)] if formula else []), *([_closing(ask, [value])] if value else [])]
            section.add(Chain(Group("[]", (low, high)), tuple(steps)) if steps else None)
        if value is not None:
            section.say(
                "interval.meaning", g=ask.quantity(), level=level, prior=ask.about_prior, at_least=is_discrete(law)
            )

    heading = say("heading.interval", percent=percent(ask, level), g=ask.quantity(), prior=ask.about_prior)

    def shading(ends: list[Number]) -> Shading:
        label = say("legend.interval", percent=percent(ask, level))
        return Shading("interval", law, [(label, lambda: [Span(*map(real, ends))])])

    return Solution(heading, compute, explain, formula, (law,), numerical=formula is None, shading=shading)


def _end_names(ask: Asking) -> tuple[Node, Node]:
    taken = ask.bench.model.names | {name for key in ask.bench.definitions for name in names(key)}
    return next((Sym(a), Sym(b)) for a, b in (("l", "u"), ("c_1", "c_2"), ("q_l", "q_u")) if not {a, b} & taken)


def _from_the_lower_end(ask: Asking, law: Law, level: Node) -> Node | None:
    """The region of a family whose density always falls, if it has a formula for its quantiles."""
    member = law.member
    mode = member and not member.support.discrete and member.fact("mode")
    if not (member and mode) or mode.conditions or mode.formula != member.support.low:
        return None
    end = _quantile_formula(ask, law, level)
    return end and Group("[]", (mode.formula, end))


def hpd(ask: Asking) -> Solution:
    law, level = ask.laws.law(ask.quantity()), ask.level(1)
    symmetric = _symmetric(ask, law, level)
    central = Group("[]", (symmetric[0] - symmetric[1], symmetric[0] + symmetric[1])) if symmetric else None
    formula = central or _from_the_lower_end(ask, law, level)
    k, x = Sym("k_alpha"), law.variable

    def explain(section: Section, region: Region | None) -> None:
        if symmetric:
            section.say("hpd.symmetric")
            section.add(_plus_or_minus(ask, *symmetric, region.pieces[0] if region else None))
        elif formula:
            section.say("hpd.falling")
            section.add(Chain(Sym("C"), (Step("=", formula), *([_closing(ask, region.pieces)] if region else ()))))
        else:
            region_set = Group("{}", (Compare((":",), (x, law.density_symbol() >= k)),))
            section.say("hpd.definition", set=equals(Sym("C"), region_set), k=k, level=level, discrete=is_discrete(law))
            if region is None:
                return section.say("hpd.needs_values")
            with mp.workdps(OUTLINE_DIGITS):
                shape = _shape(law, region)
            section.say(
                f"hpd.{shape}",
                count=len(region.pieces),
                heights=equals(*(law.density_symbol(end) for end in _end_names(ask))),
                ends=list(_end_names(ask)),
            )
            name = Group("[]", _end_names(ask)) if shape == "inside" else Sym("C")
            section.add(Chain(name, (_closing(ask, region.pieces, law),)))
        if region is not None:
            mass = ask.arithmetic.brief(ask.arithmetic.snapped(region.mass))
            section.say(
                "hpd.meaning",
                g=ask.quantity(),
                mass=mass,
                prior=ask.about_prior,
                threshold=relation(k, "approx", ask.arithmetic.brief(region.threshold)),
                discrete=_is_by_masses(law, region),
                atoms=is_discrete(law),
                unique=region.unique,
            )
        return None

    def extras(region: Region) -> dict[str, object]:
        return {"threshold": region.threshold, "mass": region.mass, "unique": region.unique}

    def shading(region: Region) -> Shading:
        label = say("legend.hpd", percent=percent(ask, level))
        spans = [Span(*map(real, piece)) for piece in region.pieces]
        # A probability has no place on an axis of density.
        is_spike = isinstance(law.form, Mixture) and not law.form.support.discrete and _is_by_masses(law, region)
        return Shading("hpd", law, [(label, lambda: spans)], None if is_spike else region.threshold)

    heading = say("heading.hpd", percent=percent(ask, level), g=ask.quantity(), prior=ask.about_prior)
    compute = lambda: law.numeric.region(*ask.shares(level))  # noqa: E731
    return Solution(
        heading,
        compute,
        explain,
        formula,
        (law,),
        lambda region: region.pieces,
        extras=extras,
        shading=shading,
        numerical=formula is None,
    )


def _shape(law: Law, region: Region) -> str:
    numeric = law.numeric
    if not isinstance(numeric, Continuous):
        return "atoms" if isinstance(numeric, Atoms) and numeric.slab else "values"
    if not region.unique:
        return "flat"
    if len(region.pieces) > 1:
        return "pieces"
    ends = [end for end in (numeric.low, numeric.high) if mp.isfinite(end)]
    return "edge" if any(mp.almosteq(x, end, 1e-20, 0) for x in region.pieces[0] for end in ends) else "inside"
