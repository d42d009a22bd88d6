"""Expectations over several unknowns, taken one link at a time: E g = E[E(g | the rest)]."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mpmath import mp

from symbayes.algebra import moments
from symbayes.errors import SymbayesError
from symbayes.families.family import When
from symbayes.families.forms import Named
from symbayes.joint.averaging import is_normal
from symbayes.laws.law import Law
from symbayes.laws.network import Network, too_many
from symbayes.laws.pairs import Pair
from symbayes.laws.projections import projected
from symbayes.model.variable import Variable
from symbayes.notation.arrange import shortest
from symbayes.notation.arrays import entry
from symbayes.notation.functions import operator, sqrt
from symbayes.notation.source import source
from symbayes.notation.terms import reduced, separate
from symbayes.notation.tree import ZERO, Compare, Group, Index, Mul, Node, names, plus, spaced
from symbayes.numerics.precision import Real


class Reduced(NamedTuple):
    """What is left to average, over these links. Each of `spreads` must have a finite mean for the whole to exist."""

    formula: Node
    conditions: tuple[Compare, ...]
    links: Sequence[Variable]
    spreads: list[tuple[Node, Sequence[Variable]]]


@dataclass(kw_only=True)
class JointLaw(Law):
    network: Network
    links: Sequence[Variable]

    def _own(self, g: Node, link: Variable) -> list[Node]:
        return [atom for atom in self.network.atoms(g) if names(self.network.owner(atom)) & names(link.node)]

    def _needed(self, g: Node, links: Sequence[Variable]) -> list[Variable]:
        needed, trees = [], [g]
        for link in links:
            if self._own(Group("", tuple(trees)), link):
                needed.append(link)
                trees += link.form.formulas()
        return needed

    def _is_usable(self, found: When | None) -> bool:
        """A condition on another unknown may hold for only some of its values."""
        conditions = found.conditions if found else ()
        return bool(found) and not self.network.atoms(*conditions) and False not in map(self.bench.decides, conditions)

    def _given_the_rest(self, g: Node, link: Variable) -> When | None:
        own, symbols = self._own(g, link), self.bench.symbols
        if isinstance(link.node, Group):
            return None
        if not link.is_array or not isinstance(link.form, Named):
            return moments.expectation(self.bench, g, link.node, link.form)
        if link.node in own:
            return None
        parts: list[Node] = []
        conditions: list[Compare] = []
        for term, coefficient in separate(symbols(g), set(map(symbols, own))).items():
            found = (
                When(self.bench.written(term))
                if term == 1
                else self._of_entries(self.bench.written(term), link, link.form)
            )
            if found is None:
                return None
            parts.append(self.bench.written(coefficient * symbols(found.formula)))
            conditions += found.conditions
        return When(plus(*parts), tuple(conditions))

    def _of_entries(self, term: Node, link: Variable, form: Named) -> When | None:
        """The mean of one entry, of a product of two, or of any function of an entry whose own family is known."""
        own, symbols = self._own(term, link), self.bench.symbols
        mean = form.fact("mean")
        at = [self._position(atom) for atom in own]
        if mean and term == own[0]:
            return When(entry(mean.formula, *at[0]), mean.conditions)
        if (
            mean
            and symbols(term) == symbols(own[0]) * symbols(own[-1])
            and (spread := form.fact("covariance", at[0], at[-1]))
        ):
            return When(spread.formula + entry(mean.formula, *at[0]) * entry(mean.formula, *at[-1]), spread.conditions)
        marginal = projected(self.network, own[0], link) if len(own) == 1 else None
        return moments.expectation(self.bench, term, own[0], marginal) if marginal else None

    def _position(self, atom: Node) -> tuple[Node, ...]:
        found = self.bench.members[atom]
        assert isinstance(found, Index)
        return found.indices

    def _reduced(self, g: Node, links: Sequence[Variable]) -> Reduced:
        conditions: tuple[Compare, ...] = ()
        spreads: list[tuple[Node, Sequence[Variable]]] = []
        stuck: list[Variable] = []
        for position, link in enumerate(links):
            is_pinned = any(self._own(Group("", tuple(other.form.formulas())), link) for other in stuck)
            if not self._own(g, link) and not is_pinned:
                continue
            found = None if is_pinned else self._given_the_rest(g, link)
            if found is None or not self._is_usable(found):
                stuck.append(link)
                continue
            if (
                is_normal(link.form)
                and isinstance(link.form, Named)
                and not link.is_array
                and self.network.atoms(link.form.parameters[1])
            ):
                spreads.append((sqrt(link.form.parameters[1]), links[position + 1 :]))
            g, conditions = self.network.aliased(found.formula), conditions + found.conditions
        return Reduced(g, conditions, self._needed(g, stuck), spreads)

    def expectation(self, g: Node, links: Sequence[Variable] | None = None) -> When | None:
        found = self._reduced(g, self.links if links is None else links)
        spreads = [self.expectation(*spread) for spread in found.spreads]
        if found.links or None in spreads:
            return None
        conditions = (*found.conditions, *(c for spread in spreads if spread for c in spread.conditions))
        return When(found.formula, tuple(dict.fromkeys(conditions)))

    def expect(self, g: Node, links: Sequence[Variable] | None = None) -> Real:
        found = self._reduced(g, self.links if links is None else links)
        if not found.links:
            value = self.bench.scope().real(found.formula)
        elif len(found.links) > 1 or isinstance(found.links[0].node, Group):
            value = Pair(self.bench, found.links).expect(found.formula)
        elif found.links[0].is_array:
            value = self._over_an_array(found.formula, found.links[0])
        else:
            value = self._law_of(found.links[0]).expect(found.formula)
        return (
            value if mp.isinf(value) or all(mp.isfinite(self.expect(*spread)) for spread in found.spreads) else mp.nan
        )

    def _law_of(self, link: Variable) -> Law:
        """One for each link, so that its quadrature points are shared."""
        key = f"law {link.node!r} {link.form!r} {id(self.bench.model.values)}"
        return self.bench.remembered.setdefault(key, Law(self.bench, link.node, link.form, self.given))

    def _over_an_array(self, g: Node, link: Variable) -> Real:
        own = self._own(g, link)
        marginal = projected(self.network, own[0], link) if len(own) == 1 and own[0] != link.node else None
        if marginal is not None:
            return Law(self.bench, own[0], marginal, self.given).expect(g)
        if (closed := self._given_the_rest(g, link)) is not None:
            needs = " and ".join(map(source, closed.conditions))
            raise SymbayesError(f"this moment does not exist: it needs {needs}, which fails here")
        raise too_many([link.node])

    def variance(self, g: Node) -> When | None:
        return self.covariance(g, g)

    def covariance(self, g: Node, h: Node) -> When | None:
        """Cov(g, h) = E Cov(g, h | rest) + Cov(E(g | rest), E(h | rest))."""
        parts: list[When | None] = []
        for position, link in enumerate(self.links):
            if self._own(g, link) and self._own(h, link):
                within = self._within(g, h, link)
                parts += [
                    within and When(ZERO, within.conditions),
                    within and self.expectation(self.network.aliased(within.formula), self.links[position + 1 :]),
                ]
            means = [self._given_the_rest(f, link) if self._own(f, link) else When(f) for f in (g, h)]
            if None in parts or means[0] is None or means[1] is None or not all(map(self._is_usable, (*means, *parts))):
                return None
            g, h = (self.network.aliased(mean.formula) for mean in (means[0], means[1]))
            parts += [When(ZERO, means[0].conditions + means[1].conditions)]
        known = [part for part in parts if part]
        return When(
            plus(*(part.formula for part in known)), tuple(dict.fromkeys(c for part in known for c in part.conditions))
        )

    def _within(self, g: Node, h: Node, link: Variable) -> When | None:
        symbols, own = self.bench.symbols, self._own(Mul((g, h)), link)
        first, second = (separate(symbols(f), set(map(symbols, own))) for f in (g, h))
        if (
            isinstance(link.form, Named)
            and link.node not in own * link.is_array
            and {*first, *second} <= {1, *map(symbols, own)}
        ):
            facts = {
                (a, b): link.form.fact("covariance", self._position(a), self._position(b))
                if link.is_array
                else link.form.fact("variance")
                for a in own
                for b in own
                if symbols(a) in first and symbols(b) in second
            }
            if known := [(pair, fact) for pair, fact in facts.items() if fact]:
                terms = (
                    self.bench.written(first[symbols(a)] * second[symbols(b)]) * fact.formula for (a, b), fact in known
                )
                return When(plus(*terms), known[0][1].conditions)
        product, left, right = (self._given_the_rest(f, link) for f in (Mul((g, h)), g, h))
        if not (product and left and right):
            return None
        gap = symbols(product.formula - spaced(left.formula, right.formula))
        return When(shortest(gap, symbols, reduced), product.conditions + left.conditions + right.conditions)

    def meaning_of_mean(self, g: Node) -> Node | None:
        """The mean given the other unknowns, and then the mean of that."""
        first, *rest = self._needed(g, self.links)
        parents = self.network.atoms(*first.form.formulas()) if not isinstance(first.node, Group) else []
        parents = [parent for parent in parents if parent != first.node]
        return self.of("E", operator("E", g, given=(*parents, *self.given))) if parents and rest else None
