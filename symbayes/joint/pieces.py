"""The factors of a joint density. Each is a Variable, so that whatever integration leaves can serve as a likelihood."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace as changed

import sympy

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench
from symbayes.algebra.kernel import Kernel, factors
from symbayes.families.forms import Custom, Form, support_replaced
from symbayes.model.variable import Range, Variable
from symbayes.notation.arrange import arrange
from symbayes.notation.products import E, Factor, written_product
from symbayes.notation.symbols import Expr, Role, Symbols
from symbayes.notation.terms import summed
from symbayes.notation.tree import (
    ONE,
    Add,
    Big,
    Call,
    Frac,
    Group,
    Index,
    Mul,
    Neg,
    Node,
    Sym,
    names,
    plus,
    replace,
    spaced,
    walk,
)

NOBODY = Sym("")


def piece(formula: Node, ranges: Sequence[Range] = ()) -> Variable:
    """A factor that is no variable's distribution."""
    return Variable("", NOBODY, Custom(formula, NOBODY), tuple(ranges))


def together(variables: Iterable[Variable]) -> Group:
    return Group("", tuple(variable.whole for variable in variables))


def with_indices(form: Form, indices: Mapping[Node, Node]) -> Form:
    """The form at these values of its free indices; a sum over one of them stays as it is."""
    parts = (part for formula in form.formulas() for part in walk(formula))
    return form.replaced(
        {**{part: part for part in parts if isinstance(part, Big) and part.index in indices}, **indices}
    )


def for_one_member(bench: Bench, unknown: Variable, variables: Sequence[Variable]) -> list[Variable] | None:
    """The factors that involve θⱼ, for one j; None if some factor ties the members together."""
    if not isinstance(unknown.node, Index):
        return list(variables)
    own, member, found = unknown.node.indices, bench.member(unknown.node), []
    for variable in variables:
        parts = list(walk(Mul((variable.factor_anywhere(), variable.node))))
        uses = {part for part in parts if isinstance(part, Index) and part.base == unknown.whole}
        is_tied = any(
            isinstance(p, Big) and unknown.name in names(p) and any(p.index in u.indices for u in uses) for p in parts
        )
        if len(uses) != 1 or is_tied or Call("mean", (unknown.whole,)) in parts:
            return None
        used = uses.pop()
        changes: dict[Node, Node] = dict(zip(own, used.indices, strict=True)) | dict(
            zip(used.indices, own, strict=True)
        )
        changes[used] = member
        ranges = [changed_range for r in variable.ranges if (changed_range := _renamed(r, changes)).index not in own]
        censored = variable.censored and support_replaced(variable.censored, changes)
        name = member.name if variable.name == unknown.name else variable.name
        node, form = replace(variable.node, changes), variable.form.replaced(changes)
        found.append(changed(variable, name=name, node=node, form=form, ranges=tuple(ranges), censored=censored))
    return found


def _renamed(over: Range, changes: Mapping[Node, Node]) -> Range:
    index = replace(over.index, changes)
    assert isinstance(index, Sym)
    return Range(index, replace(over.count, changes))


def split(variable: Variable, x: Node) -> tuple[list[Factor], list[Variable]]:
    """A variable's factors that involve x, and what is left of it."""
    every = list(factors(variable.factor(), x))
    varying = [factor for factor in every if names(Group("", factor)) & names(x)]
    rest = [piece(written_product([factor]), variable.ranges) for factor in every if factor not in varying]
    return varying, rest


def total(expression: Expr, ranges: Sequence[Range], symbols: Symbols) -> Expr:
    for index, count in ranges:
        expression = summed(expression, index, count, symbols)
    return expression


def gathered(
    bench: Bench, variables: Sequence[Variable], unknowns: Node, every: Node | None = None
) -> tuple[Node, Node]:
    """The product of the factors, with equal bases brought together: the part that varies, and the constant."""
    symbols, own = bench.symbols, names(unknowns)
    powers: dict[tuple[tuple[Range, ...], Node], Expr] = {}
    terms: list[Expr] = []
    for variable in variables:
        indices = {index.name for index, _ in variable.ranges}
        for base, exponent in factors(variable.factor(), Group("", (*_items(every or unknowns), *_items(unknowns)))):
            if base == E:
                terms += [total(term, variable.ranges, symbols) for term in sympy.Add.make_args(symbols(exponent))]
                continue
            ranges = variable.ranges if names(base) & indices else ()
            power = symbols(exponent) if ranges else total(symbols(exponent), variable.ranges, symbols)
            powers[ranges, base] = powers.get((ranges, base), 0) + power
    groups: dict[tuple[bool, tuple[Range, ...]], list[Factor]] = {}
    for (ranges, base), power in powers.items():
        if power != 0 and base != ONE:
            factor = base, layout.signed(power, symbols)
            groups.setdefault((bool(names(Group("", factor)) & own), ranges), []).append(factor)
    varying = [term for term in terms if any(symbols.involves(term, name) for name in own)]
    exponential = [(E, _exponent(varying, symbols))] if varying else []
    products = {
        varies: [
            piece(ONE, r).over_sample("prod", written_product(f, slanted=unknowns))
            for (v, r), f in groups.items()
            if r and v == varies
        ]
        for varies in (True, False)
    }
    constants = [*groups.get((False, ()), []), *((product, ONE) for product in products[False])]
    offset = sympy.Add(*(term for term in terms if term not in varying))
    return (
        spaced(*products[True], written_product([*groups.get((True, ()), []), *exponential], slanted=unknowns)),
        layout.constant_of(Kernel(NOBODY, symbols, constants=constants, offset=offset)),
    )


def _items(tree: Node) -> tuple[Node, ...]:
    return tree.items if isinstance(tree, Group) else (tree,)


def unknown_scale(term: Expr, symbols: Symbols) -> Expr:
    """The factors of a product that are powers of one positive unknown, such as 1/σ²."""

    def is_scale(factor: Expr) -> bool:
        # Where log σ is the unknown, a power of σ is an exponential.
        is_logged = isinstance(factor, sympy.exp)
        base = factor.args[0].as_coeff_Mul()[1] if is_logged else factor.as_base_exp()[0]
        tree = symbols.nodes.get(base)
        is_positive = isinstance(tree, Call) and tree.name == "log" if is_logged else base.is_positive
        is_single = tree is not None and len(names(tree)) == 1 and not isinstance(tree, (Big, Index))
        return bool(tree and is_single and is_positive and symbols.role(tree) == Role.UNKNOWN and not _has_arrays(tree))

    return sympy.Mul(*(factor for factor in sympy.Mul.make_args(term) if is_scale(factor)))


def _has_arrays(tree: Node) -> bool:
    return any(isinstance(part, Call) and part.name in ("transpose", "det", "tr") for part in walk(tree))


def _exponent(terms: Sequence[Expr], symbols: Symbols) -> Node:
    """Terms with the same scale go in one bracket: -(1/2σ²)[2b + Σ(yᵢ - μ)²]."""
    groups: dict[Expr, list[Expr]] = {}
    for term in (part for whole in terms for part in sympy.Add.make_args(whole)):
        groups.setdefault(unknown_scale(term, symbols), []).append(term)
    parts: list[Node] = []
    for scale, members in groups.items():
        if len(members) == 1 or all((term / scale).is_number for term in members):
            parts.append(arrange(sympy.Add(*members), symbols))
        else:
            outside = scale / (2 if any(term.as_coeff_Mul()[0].q == 2 for term in members) else 1)
            parts.append(minus_bracket(outside, [arrange(-term / outside, symbols) for term in members], symbols))
    return plus(*parts)


def minus_bracket(scale: Expr, terms: Sequence[Node], symbols: Symbols) -> Node:
    inside = plus(*terms)
    outside = arrange(scale, symbols)
    if not isinstance(inside, Add):
        is_simple = isinstance(outside, Frac) and outside.numerator == ONE and isinstance(inside, Sym)
        return Neg(inside * outside if is_simple else Mul((outside, inside)) if outside != ONE else inside)
    return Neg(Mul((outside, Group("[]", (inside,)))) if outside != ONE else Group("[]", (inside,)))
