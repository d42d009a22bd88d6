"""The law of whatever a question is about, in a model with several unknowns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from symbayes.algebra.bench import Bench
from symbayes.errors import SymbayesError
from symbayes.families.forms import Compound, Form, Named
from symbayes.joint.elimination import Factorisation
from symbayes.laws.events import Event, comparisons
from symbayes.laws.joint_events import JointEvent
from symbayes.laws.joint_moments import JointLaw
from symbayes.laws.law import Law
from symbayes.laws.marginals import Passage
from symbayes.laws.network import Network
from symbayes.laws.projections import projected
from symbayes.laws.quantities import Laws
from symbayes.laws.simplex import as_total_and_share
from symbayes.model.variable import Variable
from symbayes.notation.source import source
from symbayes.notation.symbols import Role
from symbayes.notation.terms import separate
from symbayes.notation.tree import (
    INF,
    ONE,
    ZERO,
    Compare,
    Group,
    Logic,
    Node,
    Sym,
    rebuilt,
    relation,
    replace,
    size,
    walk,
)
from symbayes.steps.blocks import Section, say
from symbayes.steps.worlds import Worlds


class JointLaws(Laws):
    """`workings` come before any answer, if the notes do not already derive the chain."""

    def __init__(
        self,
        bench: Bench,
        chain_for: Callable[[set[str]], Factorisation],
        about_prior: bool,
        given: tuple[Node, ...],
        workings: Sequence[Section] = (),
    ) -> None:
        super().__init__(bench, about_prior)
        self.network, self.workings = Network(bench, chain_for, given), tuple(workings)

    def worlds_of(self, law: Law) -> Worlds:
        return self.network.worlds()

    def _own(self, trees: Sequence[Node]) -> list[Node]:
        own = [self.network.in_own_terms(tree) for tree in trees]
        self.network.refuse_if_not_random(*own)
        for atom in self.network.atoms(*own):
            if self.is_array(atom):
                raise SymbayesError(
                    f"{source(atom)} is not a single number: ask about an entry, such as "
                    f"{source(atom)}[{','.join('1' * len(self.network.sizes_of(source(atom))))}]"
                )
        return own

    def is_array(self, tree: Node) -> bool:
        return (
            isinstance(tree, Sym) and tree.name in self.network.random_names and bool(self.network.sizes_of(tree.name))
        )

    def base(self, *trees: Node) -> tuple[Law, list[Node]]:
        own = self._own(trees)
        carrier, carried = self._carrier(own)
        link = self.network.links(*own)[0]
        if link.form.support.space == "simplex" and (carrier is None or not projected(self.network, carrier, link)):
            carrier, carried = self._carrier(as_total_and_share(self.network, own))
        if carrier is None:
            listed = " and ".join(map(source, self.network.atoms(*own)))
            raise SymbayesError(
                f"this question ties {listed} together in a way that cannot be answered; ask about "
                "one expression in them"
            )
        law = self.of_quantity(carrier)
        return law, [replace(tree, {carrier: law.variable}) for tree in carried]

    def _carrier(self, trees: list[Node]) -> tuple[Node | None, list[Node]]:
        """The one expression through which the formulas depend on chance, and the formulas as they show it."""
        atoms = self.network.atoms(*trees)
        if len(atoms) == 1:
            return atoms[0], trees
        trees = [self._as_differences(tree) for tree in trees]
        parts = (
            p
            for tree in trees
            for p in walk(tree)
            if not isinstance(p, (Compare, Logic, Group)) and len(self.network.atoms(p)) == len(atoms)
        )
        whole = [
            p for p in dict.fromkeys(parts) if not self.network.atoms(*(replace(tree, {p: ZERO}) for tree in trees))
        ]
        return min(whole, key=size, default=None), trees

    def _as_differences(self, tree: Node) -> Node:
        """a > b as a - b > 0; or as a/b > 1, whose distribution more often has a name."""
        if isinstance(tree, Logic):
            return rebuilt(tree, self._as_differences)
        if isinstance(tree, Compare) and len(tree.operators) == 1 and all(map(self.network.atoms, tree.operands)):
            left, right = tree.operands
            if self._are_scales(left, right):
                return relation(left / right, tree.operators[0], ONE)
            fixed, varying = (self.bench.symbols(left) - self.bench.symbols(right)).as_coeff_Add()
            return relation(
                left - right if not fixed else self.bench.written(varying),
                tree.operators[0],
                self.bench.written(-fixed),
            )
        return tree

    def _are_scales(self, *sides: Node) -> bool:
        unknowns = self.network.unknowns
        supports = {link.node: link.form.support for link in self.network.links(*sides)} | {
            u.node: u.form.support for u in unknowns.values()
        }
        return not any(link.form.atoms for link in self.network.links(*sides)) and all(
            side in supports
            and (supports[side].low, supports[side].high, supports[side].discrete) == (ZERO, INF, False)
            for side in sides
        )

    def of_quantity(self, g: Node) -> Law:
        """The law of an unknown, an entry or an expression, given nothing but the data."""
        if g not in self._laws:
            network, atoms = self.network, self.network.atoms(g)
            name = g if g in atoms else self._name_for(g)
            is_future = (
                g in atoms
                and source(g) not in network.unknowns
                and network.owner(g) == g
                and any(source(g) == key for key in (*network.extra, *network.random_names))
            )
            heading = (
                say("heading.predictive", prior=self.about_prior, several=False)
                if is_future
                else say("heading.marginal_of" if g in atoms else "heading.transformed", g=g, prior=self.about_prior)
            )
            section = network.introductions.get(source(g)) or Section(heading)
            links, earlier = self._links(g)
            earlier += [s for s in self._introductions(atoms) if s is not section]
            self._laws[g] = Passage(network, g, name, section).law(links, (*self.workings, *earlier))
        return self._laws[g]

    def _introductions(self, atoms: Sequence[Node]) -> list[Section]:
        return [section for atom in atoms if (section := self.network.introductions.get(source(atom)))]

    def _name_for(self, g: Node) -> Node:
        own = (
            name
            for name, formula in self.bench.model.abbreviations.items()
            if isinstance(name, Sym) and self._means(formula, g)
        )
        name = next(own, None) or self.bench.name_for(g, ["delta", "eta", "phi", "psi"])
        self.bench.symbols.roles[source(name)] = Role.UNKNOWN
        return name

    def _means(self, formula: Node, g: Node) -> bool:
        with suppress(SymbayesError):
            return self.network.in_own_terms(formula) == g
        return False

    def _links(self, g: Node) -> tuple[list[Variable], list[Section]]:
        """A quantity that is independent of the others in g is replaced by its own marginal, if that has a name."""
        network = self.network
        owners = list(dict.fromkeys(map(network.owner, network.atoms(g))))
        links, earlier = network.links(g), list[Section]()
        for owner in owners if g not in owners else ():
            own = network.links(owner)
            others = network.links(*(other for other in owners if other != owner)) if len(owners) > 1 else []
            if len(own) > 1 and not {link.node for link in own} & {link.node for link in others}:
                with suppress(SymbayesError):
                    law = self.of_quantity(owner)
                    if law.form is not None and not isinstance(law.form, Compound):
                        marginal = Variable(own[0].name, owner, law.form)
                        links = [
                            marginal if link.node == owner else link
                            for link in links
                            if link.node == owner or link.node not in {o.node for o in own}
                        ]
                        earlier += law.workings[len(self.workings) :]
        return links, earlier

    def averaging(self, *trees: Node) -> tuple[Law, list[Node]]:
        own = self._own(trees)
        atoms, symbols = self.network.atoms(*own), self.bench.symbols
        is_linear = len(own) == 1 and set(separate(symbols(own[0]), set(map(symbols, atoms)))) <= {
            1,
            *map(symbols, atoms),
        }
        links = self.network.links(*own)
        if (len(atoms) == 1 or (is_linear and self._is_symmetric(links[0].form))) and not isinstance(
            links[-1].node, Group
        ):
            with suppress(SymbayesError):
                law, carried = self.base(*trees)
                if law.form is not None and not isinstance(law.form, Compound):
                    return law, carried
        if links[0].form.support.space == "simplex" and not all(
            symbols(tree).is_polynomial(*map(symbols, atoms)) for tree in own
        ):
            own = as_total_and_share(self.network, own)
            atoms, links = self.network.atoms(*own), self.network.links(*own)
        joint = JointLaw(
            self.bench,
            Group("", tuple(atoms)),
            None,
            self.network.given,
            (*self.workings, *self._introductions(atoms)),
            network=self.network,
            links=links,
        )
        return joint, own

    def _is_symmetric(self, form: Form) -> bool:
        return isinstance(form, Named) and (form.support.space == "vector" or form.family.half_width is not None)

    def event(self, tree: Node) -> Event:
        (own,) = self._own([tree])
        list(comparisons(own))
        if self._carrier([own])[0] is not None:
            return super().event(tree)
        law = Law(self.bench, Group("", tuple(self.network.atoms(own))), None, self.network.given, self.workings)
        return JointEvent(own, law, self.network)
