"""The links of a joint distribution that a question needs, each as one random quantity given the later ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace as changed

from symbayes.algebra.bench import Bench
from symbayes.algebra.predictive import future_of, total_of_several
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.families.catalogue import entry_family
from symbayes.families.family import Domain
from symbayes.families.forms import Custom, Form, Named, Rule
from symbayes.joint.elimination import Factorisation, Tangle
from symbayes.joint.pieces import together, with_indices
from symbayes.model.model import Model
from symbayes.model.variable import Variable
from symbayes.notation import arrays
from symbayes.notation.matrices import shape_of
from symbayes.notation.source import source
from symbayes.notation.symbols import Role
from symbayes.notation.tree import (
    IDENTITY,
    Add,
    Big,
    Call,
    Dot,
    Index,
    Node,
    Num,
    Pow,
    Sym,
    names,
    rebuilt,
    replace,
    walk,
)
from symbayes.steps.blocks import Section, say
from symbayes.steps.worlds import Worlds

COUNT = Sym("n_new")


class Network:
    """`chain_for` gives the factorisation that covers some unknowns. Every link is a Variable, innermost first."""

    def __init__(self, bench: Bench, chain_for: Callable[[set[str]], Factorisation], given: tuple[Node, ...]) -> None:
        self.bench, self.chain_for, self.given = bench, chain_for, given
        self.unknowns = {unknown.name: unknown for unknown in bench.model.unknowns}
        whole = bench.model.parent or bench.model
        self._originals = {f"{v.name}_new": v for v in (*whole.data, *(u for u in whole.unknowns if u.ranges))}
        # Further observations, new groups, and quantities that a question has named.
        self.extra: dict[str, Variable] = {}
        self.introductions: dict[str, Section] = {}

    @property
    def random_names(self) -> set[str]:
        return {*self.unknowns, *self._originals}

    def in_own_terms(self, tree: Node) -> Node:
        """The formula with a plain name for each entry and each total that it uses."""
        match tree:
            case Index(Sym(name), indices) if name in self.random_names:
                return self._entry(name, indices, tree)
            case Call("sum" | "mean" as kind, (Sym(name),)) if name in self._originals:
                total = self._total(name)
                return total if kind == "sum" else total / COUNT
            case Call("sqrt", (Pow(Sym(name) as root, Num(2)) as square,)) if (
                name in self.unknowns and self.unknowns[name].node == square
            ):
                return root
            case Big("sum", body, index, _, count) if names(body) & set(self.unknowns) and self.bench.scope().has(
                count
            ):
                return Add(
                    tuple(
                        self.in_own_terms(replace(body, {index: Num(k + 1)})) for k in range(self.bench.scope()(count))
                    )
                )
            case Dot() | Call("transpose" | "inv" | "det" | "tr" | "mean", _) if names(tree) & self.random_names:
                raise SymbayesError(f"write {source(tree)} out in single entries, as in 2*beta[1] + beta[2]")
        return rebuilt(tree, self.in_own_terms)

    def sizes_of(self, name: str) -> tuple[Node, ...]:
        """The ranges of a random name's indices, and then its dimensions."""
        values = self.bench.model.values
        if name in self.unknowns:
            return (*(count for _, count in values.ranges_of(name)), *values.shapes.get(name, ()))
        if self._rows_of(name):
            return (COUNT,)
        support = self.future(name).form.support
        return (support.size,) * (2 if support.space == "definite" else bool(support.space))

    def _entry(self, name: str, indices: tuple[Node, ...], typed: Node) -> Node:
        sizes, scope = self.sizes_of(name), self.bench.scope()
        depth = len(self.unknowns[name].ranges) if name in self.unknowns else 0
        if not all(isinstance(k, Num) and type(k.value) is int and k.value >= 1 for k in indices) or len(
            indices
        ) not in {depth, len(sizes)}:
            example = f"{name}[{','.join('1' * len(sizes))}]" if sizes else name
            raise SymbayesError(f"{source(typed)} is not an entry of {name}; write it as in {example}")
        for k, size in zip(indices, sizes, strict=False):
            if scope.has(size) and scope(k) > scope(size):
                raise SymbayesError(f"{source(typed)} does not exist: the index runs from 1 to {scope(size)}")
        if name not in self.unknowns and self._rows_of(name):
            member = self.bench.member(Index(Sym(name), indices))
            del self.bench.members[member]
            self.extra[member.name] = changed(self.future(name, indices[0]), name=member.name, node=member)
            return member
        base = self.bench.member(Index(Sym(name), indices[:depth])) if depth else Sym(name)
        rest = tuple(sorted(indices[depth:], key=scope))
        return self.bench.member(Index(base, rest)) if rest else base

    def _design_of(self, name: str) -> str | None:
        shapes, original = self.bench.model.values.shapes, self._originals[name]
        return min(
            (n for n in original.mentions if len(shapes.get(n, ())) == 2 and len(shapes.get(f"{n}_new", ())) == 1),
            default=None,
        )

    def _rows_of(self, name: str) -> bool:
        """Whether the new covariates are for several observations."""
        listed = self.bench.model.values.lists.get(f"{self._design_of(name)}_new", ())
        return len(shape_of(listed)) == 2 and len(listed) > 1

    def future(self, name: str, row: Node | None = None) -> Variable:
        if name in self.extra:
            return self.extra[name]
        original, values = self._originals[name], self.bench.model.values
        future = future_of(self.bench, original)
        if design := self._design_of(name):
            covariates = Sym(f"{design}_new")
            if len(shape_of(listed := values.lists.get(f"{design}_new", ()))) == 2:
                covariates = Sym(f"x_{source(row or Num(1))}_new")
                values.lists[covariates.name] = listed[values.scope()(row or Num(1)) - 1]
                values.shapes[covariates.name] = values.shapes[f"{design}_new"]
            future = changed(future, form=_one_row(future.form, Sym(design), covariates))
        self.bench.symbols.roles[name] = Role.DATA if original.name not in self.unknowns else Role.UNKNOWN
        if row is None:
            self.extra[name] = future
        return future

    def _total(self, name: str) -> Node:
        key = f"sum({name})"
        if key not in self.introductions:
            section = Section(say("heading.predictive", prior=not self.given, several=True))
            future = self.future(name)
            if "n_new" in future.mentions:
                raise SymbayesError("n_new is the number of trials here, so it cannot also count observations")
            total = total_of_several(self.bench, future, COUNT, section)
            self.extra[total.name] = total
            self.introductions[key] = self.introductions[total.name] = section
        return next(v.node for v in self.extra.values() if self.introductions.get(v.name) is self.introductions[key])

    def atoms(self, *trees: Node) -> list[Node]:
        """The random quantities in formulas that are already in the network's own terms."""
        found: list[Node] = []
        for part in (part for tree in trees for part in walk(tree) if isinstance(part, Sym)):
            if part.name in self.unknowns:
                found.append(self.unknowns[part.name].whole)
            elif part in self.bench.members or part.name in {*self._originals, *self.extra}:
                found.append(part)
        return list(dict.fromkeys(found))

    def refuse_if_not_random(self, *trees: Node) -> None:
        if not self.atoms(*trees):
            used, model = set().union(*map(names, trees)), self.bench.model
            if observed := [variable.name for variable in (model.parent or model).data if variable.name in used]:
                raise SymbayesError(f"{observed[0]} is the data; a further observation is {observed[0]}_new")
            advice = did_you_mean(min(used - set(model.domains), default=""), self.random_names)
            raise SymbayesError(
                f"this question involves none of {', '.join(u.key for u in self.unknowns.values())}{advice}"
            )

    def owner(self, atom: Node) -> Node:
        """The array that an entry belongs to; otherwise the quantity itself."""
        entry = self.bench.members.get(atom)
        if not isinstance(entry, Index) or (
            isinstance(entry.base, Sym) and entry.base.name in self.unknowns and self.unknowns[entry.base.name].ranges
        ):
            return atom
        return entry.base

    def links(self, *trees: Node) -> list[Variable]:
        wanted = list(dict.fromkeys(map(self.owner, self.atoms(*trees))))
        found: list[Variable] = []

        def take(link: Variable) -> None:
            found.append(link)
            wanted.extend(atom for atom in map(self.owner, self.atoms(*link.form.formulas())) if atom not in wanted)

        for name in dict.fromkeys(sorted([*self.extra, *self._originals], key=lambda name: name[:-4] in self.unknowns)):
            if Sym(name) in wanted:
                take(self.future(name))
        chain = self.chain_for({name for atom in wanted for name in names(self.bench.members.get(atom, atom))})
        for link in chain.links:
            if link.unknown.ranges and link.unknown.whole in wanted:
                raise SymbayesError(
                    f"{link.unknown.name} has an index: ask about one of its members, such as {link.unknown.name}[1]"
                )
            for atom in list(wanted):
                entry = self.bench.members.get(atom)
                if isinstance(entry, Index) and isinstance(own := link.unknown.node, Index) and entry.base == own.base:
                    form = with_indices(link.form, dict(zip(own.indices, entry.indices, strict=True)))
                    take(Variable(min(names(atom)), atom, self._aliased(form.replaced({link.node: atom}))))
                elif atom == link.node:
                    take(Variable(link.unknown.name, atom, link.form))
        for tangle in chain.tangles:
            if any(names(self.bench.members.get(atom, atom)) & names(together(tangle.unknowns)) for atom in wanted):
                found.append(self.pair(tangle))
        return found

    def _aliased(self, form: Form) -> Form:
        return form.replaced(self._members_in(*form.formulas()))

    def aliased(self, formula: Node) -> Node:
        """A derived formula with a plain name for each member or entry of an unknown."""
        parts = (
            part
            for part in walk(formula)
            if isinstance(part, Index) and isinstance(part.base, Sym) and not names(Add(part.indices))
        )
        entries = {
            part: self.bench.member(part)
            for part in parts
            if part.base in self.bench.members or names(part.base) <= set(self.unknowns)
        }
        return replace(formula, entries)  # type: ignore[arg-type]

    def _members_in(self, *formulas: Node) -> dict[Node, Node]:
        parts = (part for formula in formulas for part in walk(formula))
        entries = (
            p
            for p in parts
            if isinstance(p, Index) and names(p.base) <= set(self.unknowns) and self.unknowns[min(names(p.base))].ranges
        )
        return {part: self.bench.member(part) for part in entries}

    def pair(self, tangle: Tangle) -> Variable:
        if not tangle.is_plane:
            raise too_many(unknown.whole for unknown in tangle.unknowns)
        group = together(tangle.unknowns)
        return Variable("", group, Custom(tangle.kernel, group))

    def extended(self, *more: Variable) -> Model:
        """The model with the further quantities as data."""
        model = self.bench.model.parent or self.bench.model
        defined = {name for key in self.bench.definitions if isinstance(key, Sym) for name in names(key)}
        extra = [
            *self.extra.values(),
            *(v for v in more if v.name not in {*self.extra, *self.unknowns} and v.node not in self.bench.members),
        ]
        # Only the range matters here, and a derived name has no value until a world is made.
        extra = [changed(v, form=Rule("Flat", v.form.support)) if v.mentions & defined else v for v in extra]
        known = {*model.domains, *(v.name for v in (*model.variables, *extra))}
        domains = {
            name: Domain.COUNT
            if name == "n_new" or any(name in names(s.argument) and s.domain is Domain.COUNT for s in v.form.slots())
            else model.domains.get(name[:-4], Domain.POSITIVE)
            for v in extra
            for name in v.mentions - known
        }
        return changed(model, data=(*model.data, *extra), domains={**model.domains, **domains})

    def worlds(self, *more: Variable) -> Worlds:
        entries = (k.value for entry in self.bench.members.values() for k in walk(entry) if isinstance(k, Num))
        return Worlds(self.extended(*more), int(max(entries, default=0)))


def too_many(unknowns: Iterable[Node]) -> SymbayesError:
    *first, last = map(source, unknowns)
    listed = f"{', '.join(first)} and {last}" if first else last
    return SymbayesError(
        f"this has no closed form: it needs an integral over {listed}, and quadrature is "
        "done only over one or two single numbers with densities on fixed ranges; use the full conditionals, by giving "
        "the other unknowns values after a bar, or run the Gibbs sampler in the notes"
    )


def _one_row(form: Form, design: Node, covariates: Node) -> Form:
    """One further observation of a regression."""
    if isinstance(form, Named) and form.family.gaussian:
        scale, matrix = arrays.scale_and_array(form.parameters[1])
        mean = form.parameters[0]
        if matrix == IDENTITY and isinstance(mean, Dot) and mean.factors[0] == design:
            return Named(
                entry_family(form.family), (arrays.dot(arrays.transpose(covariates), *mean.factors[1:]), scale)
            )
    raise SymbayesError(
        "a further observation of a regression needs the mean X*beta and a multiple of Identity as its covariance"
    )
