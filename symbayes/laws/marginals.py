"""The law of one quantity in a model with several unknowns, by passing it down the chain of links."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace as changed
from functools import partial

import sympy

from symbayes.algebra.bench import Bench
from symbayes.algebra.conclusions import described, distributed_as
from symbayes.algebra.predictive import Predictor
from symbayes.errors import SymbayesError
from symbayes.families.family import Support
from symbayes.families.forms import Compound, Custom, Form, Mixture, Named, Points, Rule, Transformed, setting
from symbayes.joint.averaging import by_adding_variances, by_integrating
from symbayes.joint.pieces import unknown_scale
from symbayes.laws.law import Law
from symbayes.laws.network import Network, too_many
from symbayes.laws.pairs import Pair
from symbayes.laws.projections import changed_variable, projected
from symbayes.model.variable import Variable
from symbayes.notation.source import source
from symbayes.notation.tree import ONE, ZERO, Big, Group, Mul, Node, equals, names, replace, size, walk
from symbayes.numerics.combinations import mix
from symbayes.numerics.distribution import Distribution
from symbayes.numerics.images import image
from symbayes.steps.blocks import Section

LONGEST_UNNAMED = 10


class Passage:
    """Finds the law of g, which is called `name`, and writes the working into the section."""

    def __init__(self, network: Network, g: Node, name: Node, section: Section) -> None:
        self.network, self.bench = network, network.bench
        self.g, self.name, self.section = g, name, section

    def law(self, links: Sequence[Variable], earlier: Sequence[Section] = ()) -> Law:
        pending = list(links)
        if isinstance(pending[0].node, Group):
            return self._numerical(partial(Pair(self.bench, pending).law_of, self.g), pending, earlier)
        if split := next((link for link in pending if self._is_split(link)), None):
            self.section.say("marginal.numerical", x=split.node)
            build = partial(_mixed, self.bench, list(self._cases(split, pending)))
            return Law(self.bench, self.name, None, self.network.given, self._workings(earlier), build)
        if pending[0].form.support.discrete and not pending[0].is_array and not self._is_whole(pending):
            pending = self._with_a_density_first(pending)
        form = self._start(pending)
        if form is None:
            pair = Pair(self.bench, pending)
            return self._numerical(partial(pair.law_of, self.g), pending, earlier)
        while pending := self._needed(form, pending):
            link, shown = pending[0], len(self.section.blocks)
            closed = None if isinstance(link.node, Group) else self._averaged(form, link, pending[1:])
            if closed is not None and not (isinstance(closed, Compound) and pending[1:]):
                form, pending = closed, pending[1:]
                continue
            del self.section.blocks[shown:]
            if form.support.space:
                return self._numerical(None, pending, earlier)
            return self._numerical(partial(Pair(self.bench, pending).averaged, form), pending, earlier)
        return Law(self.bench, self.name, form, self.network.given, self._workings(earlier))

    def _is_whole(self, links: Sequence[Variable]) -> bool:
        """Whether g is sure to be a whole number."""
        symbols = self.bench.symbols
        counts = {symbols(link.node): sympy.Dummy(integer=True) for link in links if link.form.support.discrete}
        return bool(symbols(self.g).xreplace(counts).is_integer)

    def _with_a_density_first(self, links: list[Variable]) -> list[Variable]:
        """A count plus a continuous quantity has the density of the latter, averaged over the count."""
        for link in links:
            is_used = any(names(link.node) & _mentioned(other.form) for other in links if other is not link)
            if names(link.node) & names(self.g) and not (is_used or link.form.support.discrete or link.is_array):
                return [link, *(other for other in links if other is not link)]
        raise too_many(link.node for link in links)

    def _is_split(self, link: Variable) -> bool:
        """Point masses are taken one at a time, as a change of variable would smear them."""
        return bool(link.form.atoms) and link.node != self.g and bool(names(link.node) & names(self.g))

    def _cases(self, link: Variable, links: Sequence[Variable]) -> Iterator[tuple[Node, Law]]:
        """The law of g at each point of the link, and under each of its densities, with the probability of that."""
        form, bench = link.form, self.bench
        if set(self.network.atoms(*form.formulas())) - {link.node}:
            raise too_many(other.node for other in links)
        parts = zip(form.weights, form.components, strict=True) if isinstance(form, Mixture) else [(ONE, form)]
        for weight, part in parts:
            if not isinstance(part, Points):
                yield weight, self._quietly(self.g, [changed(v, form=part) if v is link else v for v in links])
                continue
            for value, mass in zip(part.values, part.masses, strict=True):
                fixed = setting(link.node, value)
                rest = [changed(v, form=v.form.replaced(fixed)) for v in links if v is not link]
                yield weight * mass, self._quietly(bench.written(bench.symbols(replace(self.g, fixed))), rest)

    def _quietly(self, g: Node, links: Sequence[Variable]) -> Law:
        point = Points((g,), (ONE,))
        if not (needed := self._needed(point, links)):
            return Law(self.bench, self.name, point, self.network.given)
        if len(needed) == 1 and g != needed[0].node and not (needed[0].is_array or needed[0].form.atoms):
            base = Law(self.bench, needed[0].node, needed[0].form, self.network.given)
            return Law(self.bench, self.name, None, base.given, (), lambda: image(base.numeric, base.curve(g)))
        return Passage(self.network, g, g if g == needed[0].node else self.name, Section(None)).law(needed)

    def _workings(self, earlier: Sequence[Section]) -> tuple[Section, ...]:
        return (*earlier, *([self.section] if self.section.blocks else []))

    def _numerical(
        self, build: Callable[[], Distribution] | None, links: Sequence[Variable], earlier: Sequence[Section]
    ) -> Law:
        over = [x for link in links for x in (link.node.items if isinstance(link.node, Group) else (link.node,))]
        if build is None:
            raise too_many(over)
        self.section.say("marginal.double", g=self.g, x=over)
        return Law(self.bench, self.name, None, self.network.given, self._workings(earlier), build)

    def _needed(self, form: Form, links: Sequence[Variable]) -> list[Variable]:
        used, needed = _mentioned(form), []
        for link in links:
            if used & names(link.node):
                needed.append(link)
                used |= _mentioned(link.form)
        return needed

    def _given(self, links: Sequence[Variable]) -> tuple[Node, ...]:
        return (*(link.node for link in links), *self.network.given)

    def _start(self, pending: list[Variable]) -> Form | None:
        """g given all the links but its first, which is taken off the list."""
        link = pending[0]
        if self.g == link.node:
            is_introduced = link.name in self.network.introductions
            if (link.name in self.network.extra and not is_introduced) or (
                link.node in self.bench.members and not pending[1:]
            ):
                self.section.say("marginal.own", new=link.name in self.network.extra)
                self.section.show(
                    distributed_as(
                        self.name,
                        self._given(self._needed(link.form, pending[1:]))
                        if link.name not in self.network.extra
                        else self.network.atoms(*link.form.formulas()),
                        link.form,
                    )
                )
            return pending.pop(0).form
        form: Form | None = projected(self.network, self.g, link)
        if isinstance(form, Named):
            form, definitions = self._with_names(form)
            given = self._given(self._needed(form, pending[1:]))
            self.section.say(
                "marginal.linear",
                definition=equals(self.name, self.g) if self.name != self.g else None,
                x=link.node,
                array=link.is_array,
                called=form.family.called,
                convention=described(form),
                given=list(given[: len(given) - len(self.network.given)]),
            )
            self.section.show(
                [*distributed_as(self.name, given, form), *definitions], boxed=given == self.network.given
            )
        elif self._can_collapse(link, pending[1:]):
            raise too_many(other.node for other in pending)
        elif form := changed_variable(self.network, self.g, self.name, link):
            self.section.say(
                "marginal.change",
                definition=equals(self.name, self.g),
                x=link.node,
                others=[other.node for other in pending[1:]],
            )
            if isinstance(form, Named):
                self.section.say("marginal.changed")
                self.section.show(distributed_as(self.name, self._given(self._needed(form, pending[1:])), form))
        elif link.is_array or len(pending) != 2:
            raise SymbayesError(
                f"the distribution of {source(self.g)} has no closed form, and is beyond quadrature; "
                "its mean and variance may have one"
            )
        else:
            return None
        pending.pop(0)
        return form

    def _can_collapse(self, link: Variable, rest: Sequence[Variable]) -> bool:
        """Whether g ceases to vary with the link where a count is zero, which makes a point mass."""
        symbols = self.bench.symbols
        counts = [v for v in rest if v.form.support.discrete and not v.is_array and v.form.support.low == ZERO]
        slopes = (symbols(self.g).diff(symbols(link.node)).xreplace({symbols(v.node): sympy.S.Zero}) for v in counts)
        return not link.is_array and any(slope == 0 or slope.has(sympy.zoo, sympy.nan) for slope in slopes)

    def _with_names(self, member: Named) -> tuple[Named, list[Node]]:
        """Bulky parts that are free of the unknowns get names, whose definitions come too."""
        bench, defined = self.bench, list[Node]()

        def named(formula: Node, letters: str, positive: bool) -> Node:
            if (
                bench.is_open(formula)
                or self.network.atoms(formula)
                or (size(formula) <= LONGEST_UNNAMED and not isinstance(formula, Big))
            ):
                return formula
            known = next((name for name, other in bench.definitions.items() if other == formula), None)
            defined.append(known or bench.define(bench.fresh(letters), formula, positive=positive))
            return defined[-1]

        if member.family.gaussian and member.support.space is None:
            mean, variance = member.parameters
            scale = unknown_scale(bench.symbols(variance), bench.symbols)
            rest = bench.written(sympy.factor_terms(bench.symbols(variance) / scale)) if scale != 1 else variance
            centre, spread = named(mean, "mcu", False), named(rest, "vwh", True)
            member = Named(member.family, (centre, variance if spread == rest else spread * bench.written(scale)))
        elif member.support.space is None:
            totals = {p for f in member.arguments for p in walk(f) if isinstance(p, Big) and p.operator == "sum"}
            member = member.replaced({total: named(total, "ATM", True) for total in totals if len(totals) == 1})
        return member, bench.stated(defined)

    def _averaged(self, form: Form, link: Variable, rest: Sequence[Variable]) -> Form | None:
        own = Variable(min(names(self.name)), self.name, form)
        given = self._given(self._needed(Mixture((), (form, link.form)), rest))
        if member := by_adding_variances(self.bench, own, link):
            member, definitions = self._with_names(member)
            self.section.say("marginal.normal", y=self.name, x=link.node)
            self.section.show(
                [*distributed_as(self.name, given, member), *definitions], boxed=given == self.network.given
            )
            return member
        is_new = own.name in self.network.extra
        also = given[: len(given) - len(self.network.given)] if is_new and len(self.section.blocks) <= 2 else given
        ranging = form.support if not any(names(end) for end in (form.support.low, form.support.high)) else Support()
        worlds = self.network.worlds(changed(own, form=Rule("Flat", ranging)))
        if own.is_array or link.is_array:
            return (
                by_integrating(self.bench, own, link, given, also, self.section, worlds)
                if isinstance(form, Named) and isinstance(link.form, (Named, Transformed)) and form.family.is_sized
                else None
            )
        if isinstance(form, Compound) or isinstance(link.form, Compound):
            return None
        if isinstance(link.form, Custom) or isinstance(form, (Transformed, Mixture, Points)):
            self.section.say("marginal.numerical", x=link.node)
            return Compound(form, link.node, link.form)
        return Predictor(self.bench, own, link.node, given, self.section, worlds, also).predictive(link.form)


def _mixed(bench: Bench, cases: Sequence[tuple[Node, Law]]) -> Distribution:
    scope = bench.scope()
    return mix([(share, law.numeric) for weight, law in cases if (share := scope.real(weight))])


def _mentioned(form: Form) -> set[str]:
    return names(Mul(tuple(form.formulas())))
