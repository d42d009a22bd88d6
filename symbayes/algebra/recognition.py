"""Naming the distribution that a kernel belongs to, and its integral."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import sympy

from symbayes.algebra import layout
from symbayes.algebra.bench import Bench
from symbayes.algebra.kernel import Kernel, kernel_of
from symbayes.algebra.matching import Solution, Template, parts_of, solutions, template
from symbayes.algebra.substitution import Substitution, substitution
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.family import Family, Support
from symbayes.families.forms import Custom, Form, Named, Transformed, Truncated, total_of
from symbayes.notation.arrange import shortest
from symbayes.notation.spelling import spelling
from symbayes.notation.symbols import Expr, Role
from symbayes.notation.terms import distributed, reduced, separate
from symbayes.notation.tree import ZERO, Compare, Node, Num, Pow, Sym, names, relation, size, spaced, tidy
from symbayes.notation.tree import replace as substitute
from symbayes.steps.worlds import Worlds


@dataclass(frozen=True)
class Fit:
    """kernel = normaliser · density of `form`, provided that the conditions hold."""

    form: Form
    normaliser: Node
    defined: tuple[Node, ...] = ()
    conditions: tuple[Compare, ...] = ()
    # The change of variable that revealed the family, with the kernel that it gave.
    change: tuple[Substitution, Kernel] | None = None

    @property
    def member(self) -> Named | None:
        """The family's member, within any truncation or transformation."""
        form = self.form.source if isinstance(self.form, Transformed) else self.form
        form = form.whole if isinstance(form, Truncated) else form
        return form if isinstance(form, Named) else None


@dataclass
class Recogniser:
    """`like` is tried first and lends its letters. With `subscripts`, parameters get names such as aₙ."""

    bench: Bench
    like: Named | None = None
    subscripts: Sequence[str] = ()
    worlds: Worlds | None = None
    # Whether conditions are judged at the model's values, rather than for data in general.
    decided: bool = True
    # Conditions of a family that had the right terms and support but failed at the model's values.
    failed: list[Compare] = field(default_factory=list)

    def __call__(self, kernel: Kernel, support: Support) -> Fit:
        return self.named(kernel, support) or self.unnamed(kernel, support)

    def named(self, kernel: Kernel, support: Support) -> Fit | None:
        if kernel.loose:
            return None
        changes: list[tuple[Substitution, Kernel]] = []
        for truncating in (False, True):
            if fit := self._direct(kernel, support, truncating):
                return fit
            changes = changes or list(self._changed_kernels(kernel, support))
            for change, changed in changes:
                if fit := self._direct(changed, change.support, truncating):
                    form = change.undone(fit.form, support)
                    normaliser = spaced(layout.constant_of(changed), fit.normaliser)
                    return replace(fit, form=form, normaliser=normaliser, change=(change, changed))
        return None

    def unnamed(self, kernel: Kernel, support: Support) -> Fit:
        formula = layout.written(kernel, discrete=support.discrete)
        total = total_of(formula, kernel.variable, support)
        if not self.subscripts:
            return Fit(Custom(formula, kernel.variable, support, total), total)
        name = self.bench.define(self.bench.fresh("ZC", [s for s in self.subscripts[:1] if s.isdigit()] or [""]), total)
        return Fit(Custom(formula, kernel.variable, support, name), name, (name,))

    def _direct(self, kernel: Kernel, support: Support, truncating: bool) -> Fit | None:
        parts, symbols = parts_of(kernel), kernel.symbols
        ends = symbols(support.low), symbols(support.high)
        for family, keywords in self._candidates(support.discrete):
            pattern = template(family, keywords)
            own = pattern.symbolic(pattern.member.support)
            bounds = [(a, b) for a, b in zip(own, ends, strict=True) if a.free_symbols]
            fixed = [
                (a, b, op) for a, b, op in zip(own, ends, (">=", "<="), strict=True) if not a.free_symbols and a != b
            ]
            if (
                bool(fixed) != truncating
                or any(b.is_infinite for _, b in bounds)
                or any(b.is_infinite for _, b, _ in fixed)
            ):
                continue
            within = [relation(self.bench.written(b), op, self.bench.written(a)) for a, b, op in fixed if a.is_finite]
            for solution in sorted(
                solutions(pattern, parts, bounds), key=lambda s: self._bulk(s.values[pattern.placeholders[0]])
            ):
                full = solution.expanded()
                plain = Named(family, tuple(self.bench.written(full[p]) for p in pattern.placeholders), keywords)
                if self.bench.allows([*_conditions(plain), *within], self.worlds, at_values=self.decided):
                    return self._fit(pattern, solution, kernel, support if truncating else None, within)
                if not truncating:
                    self.failed += [c for c in _conditions(plain) if self.bench.decides(c) is False]
        return None

    def _bulk(self, value: Expr) -> tuple[bool, int]:
        """Where two parameters are interchangeable, the first is the one that the likelihood supplied."""
        symbols = self.bench.symbols
        roles = [symbols.role(symbols.nodes[s]) for s in value.free_symbols if s in symbols.nodes]
        return Role.PRIOR in roles, len(roles)

    def _candidates(self, discrete: bool) -> Iterator[tuple[Family, tuple[str, ...]]]:
        if self.like and self.like.support.discrete == discrete:
            family = self.like.family
            kept = [
                keyword if keyword in family.keywords and family.keywords[keyword].letter else parameter
                for keyword, parameter in zip(self.like.keywords, family.parameters, strict=True)
            ]
            yield family, tuple(kept)
        for family in CATALOGUE.values():
            if family.recognised and family.is_discrete == discrete:
                yield family, tuple(family.parameters)

    def _fit(
        self, pattern: Template, solution: Solution, kernel: Kernel, narrower: Support | None, within: list[Compare]
    ) -> Fit:
        bench, member = self.bench, pattern.member
        full, defined = solution.expanded(), []
        chosen: dict[Expr, Node] = {}
        for placeholder, value in solution.values.items():
            forms = (value.xreplace({p: bench.symbols(tree) for p, tree in chosen.items()}), full[placeholder])
            written = {form: shortest(form, bench.symbols, distributed, reduced) for form in dict.fromkeys(forms)}
            chained, direct = (written[form] for form in forms)
            formula = direct if size(direct) <= size(chained) + 2 else chained
            if self.subscripts and not isinstance(formula, (Sym, Num)) and names(formula):
                position = pattern.placeholders.index(placeholder)
                domain = list(member.family.parameters.values())[position]
                name = bench.fresh(self._letters(member, position), self.subscripts)
                formula = bench.define(name, formula, positive=domain.value.low == ZERO)
                defined.append(name)
            chosen[placeholder] = formula
        form: Form = Named(member.family, tuple(chosen[p] for p in pattern.placeholders), member.keywords)
        conditions = (*_conditions(form), *within)
        if not any(names(bench.definitions[name]) & names(other) for name in defined for other in defined):
            defined.sort(key=list(form.formulas()).index)
        normaliser = self._normaliser(pattern, solution, form, kernel)
        if narrower:
            if bench.symbols(bench.expanded(form.support.low)) == bench.symbols(narrower.low):
                narrower = replace(narrower, low=form.support.low)
            form = Truncated(form, narrower)
            normaliser = spaced(normaliser, form.kept)
        return Fit(form, normaliser, tuple(defined), conditions)

    def _normaliser(self, pattern: Template, solution: Solution, member: Form, kernel: Kernel) -> Node:
        """One over the family's own constant, times whatever the kernel's bases were scaled by."""
        assert isinstance(member, Named)
        symbols = self.bench.symbols
        arguments = dict(zip(pattern.member.arguments, member.arguments, strict=True))
        values = {p: symbols(arguments[a]) for p, a in zip(pattern.placeholders, pattern.member.arguments, strict=True)}
        constants = [
            (tidy(substitute(base, arguments)), -substitute(power, arguments))
            for base, power in pattern.kernel.constants
        ]
        for slot, part in solution.pairs:
            if (ratio := part.scale / slot.scale.xreplace(values)) != 1:
                constants.append((self.bench.written(ratio), self.bench.written(part.coefficient)))
        offset = -pattern.kernel.offset.xreplace(values)
        return layout.constant_of(Kernel(kernel.variable, symbols, constants=constants, offset=offset))

    def _letters(self, member: Named, position: int) -> list[str]:
        """The prior's own letter for this parameter, then the family's."""
        family, keyword = member.family, member.keywords[position]
        usual = (family.keywords[keyword].letter if keyword in family.keywords else None) or family.letters[position]
        if not self.like or len(self.like.arguments) != len(member.arguments):
            return [usual]
        own = self.like.parameters[position] if keyword in family.parameters else self.like.arguments[position]
        base = own.base if isinstance(own, Pow) and own.exponent == Num(2) else own
        if not isinstance(base, Sym) or not spelling(base.name).is_letter or self.like.family is not family:
            return [usual]
        return [spelling(base.name).stem + ("^2" if base != own else ""), usual]

    def _changed_kernels(self, kernel: Kernel, support: Support) -> Iterator[tuple[Substitution, Kernel]]:
        """The kernel of a shift, reflection, scale or power of the variable."""
        x, symbols = kernel.x, kernel.symbols
        low, high = symbols(support.low), symbols(support.high)
        forwards: list[Expr] = []
        for term in () if support.discrete else kernel.terms:
            if term.is_Pow and term.base == x and x.is_positive:
                power = -term.exp if term.exp.could_extract_minus_sign() else term.exp
                forwards += [x**power] if power != 1 else []
            elif isinstance(term, sympy.exp):
                forwards.append(1 / term if term.args[0].could_extract_minus_sign() else term)
        for base in kernel.powers if x.is_positive and not support.discrete else ():
            inner = set(separate(base, {x})) - {1}
            forwards += [term for term in inner if base.is_Add and len(inner) == 1 and term.is_Pow and term.base == x]
        if x.is_positive and not support.discrete and any(base.has(sympy.log(x)) for base in kernel.powers):
            forwards.append(sympy.log(x))
        if low.is_finite and high.is_finite and not support.discrete and not kernel.terms:
            forwards.append((x - low) / (high - low))
        forwards += [x - low] if low.is_finite else []
        forwards += [high - x] if high.is_finite else []
        forwards += [] if support.discrete else _to_the_roots(kernel)
        formula = layout.written(kernel)
        for forward in dict.fromkeys(forwards):
            if forward != x and (
                change := substitution(self.bench, kernel.variable, support, self.bench.written(forward))
            ):
                yield change, kernel_of(change.density(formula), change.u, symbols, support=change.support)


def _to_the_roots(kernel: Kernel) -> list[Expr]:
    """The line that takes the roots of the kernel's linear factors to 0 and 1, as s + b does for (s + b)^y."""
    parts = [part for part in parts_of(kernel) if part.inside]
    roots = {part.kind: part.inside[0] for part in parts}
    if len(parts) != len(kernel.powers) or len(roots) != len(parts):
        return []
    if set(roots) == {("line", True)} and kernel.terms:
        return [kernel.x - roots["line", True]]
    if set(roots) == {("line", True), ("line", False)} and not kernel.terms:
        return [sympy.expand_mul((kernel.x - roots["line", True]) / (roots["line", False] - roots["line", True]))]
    return []


def _conditions(member: Form) -> list[Compare]:
    own = [c for slot in member.slots() for c in slot.domain.value.conditions(slot.argument)]
    return [*own, *member.requirements()]
