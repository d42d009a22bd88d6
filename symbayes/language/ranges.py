"""What each index runs over, whether or not the model says so."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.language.assignments import Assignment
from symbayes.language.formulas import Vocabulary
from symbayes.language.statements import Drawn, Script
from symbayes.model.variable import Range
from symbayes.notation.source import source
from symbayes.notation.tree import Add, Index, Node, Sym, names, walk

SIZE_LETTERS = ("n", "m", "k", "N", "M", "n_0")


def _indices(draw: Drawn) -> tuple[Node, ...]:
    return draw.target.indices if isinstance(draw.target, Index) else ()


class Ranges:
    """Notes the ranges of every indexed name in the vocabulary, as it goes."""

    def __init__(self, script: Script, vocabulary: Vocabulary) -> None:
        self.script, self.vocabulary = script, vocabulary
        self._stated = {index: count for draw in script.draws for index, count in draw.ranges}
        self._sizes: dict[Node, Sym] = {}

    def of_each_draw(self) -> dict[str, tuple[Range, ...]]:
        """Data come first, as their ranges settle those of the unknowns that they use."""
        used = set().union(*(names(draw.distribution) - {draw.name} for draw in self.script.draws))
        return {
            d.name: self._ranges(d)
            for d in sorted(self.script.draws, key=lambda d: (d.name in used, -len(_indices(d))))
        }

    def _ranges(self, draw: Drawn) -> tuple[Range, ...]:
        """The stated range of each index, or else 1..n. A range that depends on another comes before it."""
        stated, indices, vocabulary = self._stated | dict(draw.ranges), _indices(draw), self.vocabulary
        implied = vocabulary.nested.get(draw.name) or (vocabulary.samples.get(draw.name),)
        ranges: dict[Node, Range] = {}
        for position, index in enumerate(indices):
            assert isinstance(index, Sym)
            if index.name in vocabulary.drawn:
                raise draw.statement.error(f"{index.name} has a distribution, so it cannot be an index", index.name)
            known = implied[position] if len(implied) == len(indices) else None
            count = (
                stated.get(index)
                or (known and known.count)
                or self._default_size(draw, [r.count for r in ranges.values()])
            )
            if drawn := sorted(names(count) & vocabulary.drawn):
                raise draw.statement.error(f"{drawn[0]} has a distribution, so it cannot be a sample's size", drawn[0])
            if not names(count):
                count = self._named_size(draw, count)
            ranges[index] = Range(index, vocabulary.formula(count, draw.statement))
        uses = [draw.distribution, *self.script.observed.get(draw.name, ((),))[0], *(r.count for r in ranges.values())]
        uses += [
            a.right for a in self.script.assignments if isinstance(a.left, Index) and a.name in names(draw.distribution)
        ]
        for part in (part for tree in (draw.target, *uses) for part in walk(tree)):
            if isinstance(part, Index) and isinstance(part.base, Sym):
                self._note(part, part.base.name, ranges, draw)
        return tuple(sorted(ranges.values(), key=lambda r: not isinstance(r.count, Index)))

    def _note(self, part: Index, name: str, ranges: dict[Node, Range], draw: Drawn) -> None:
        if not names(Add(part.indices)):
            raise draw.statement.error(
                f"a distribution can use the single entry {source(part)} only if each entry has a prior of its own, "
                f"as in {name}[j] ~ Flat, j = 1..2; otherwise give it a name, or use the whole vector, as in X*{name}",
                name,
            )
        if any(isinstance(index, Index) for index in part.indices):
            raise draw.statement.error(
                f"an index cannot be looked up, as in {source(part)}; give the data one list for each group, as in "
                f"y[i,j] ~ Normal({name}[j], 1), i = 1..n[j], j = 1..J",
                name,
            )
        if not set(part.indices) <= set(ranges):
            raise draw.statement.error(f"{source(part)} uses an index that {source(draw.target)} does not have", name)
        own, vocabulary = tuple(ranges[index] for index in part.indices), self.vocabulary
        earlier = vocabulary.nested.get(name) or (vocabulary.samples.get(name, own[0]),)
        if name in vocabulary.samples and len(earlier) != len(own):
            raise draw.statement.error(f"{name} is used with different numbers of indices", name)
        if (
            name in vocabulary.drawn
            and name in vocabulary.samples
            and len(own) == 1
            and earlier[0].count != own[0].count
        ):
            sizes = " and ".join(source(r.count) for r in (earlier[0], own[0]))
            raise draw.statement.error(f"{name} is used with two different sizes, {sizes}", name)
        vocabulary.samples.setdefault(name, own[0])
        if len(own) > 1:
            vocabulary.nested.setdefault(name, own)

    def _named_size(self, draw: Drawn, count: Node) -> Node:
        """The derivation is in symbols, so the 10 of i = 1..10 becomes n = 10."""
        if count not in self._sizes:
            given = {a.name for a in self.script.assignments if a.right == count}
            taken = (self.script.names() - given) | {size.name for size in self._sizes.values()}
            self._sizes[count] = Sym(next(name for name in (*SIZE_LETTERS, f"n_{draw.name}") if name not in taken))
            self.script.assignments.append(Assignment(self._sizes[count], count, draw.statement))
        return self._sizes[count]

    def _default_size(self, draw: Drawn, used: Sequence[Node]) -> Node:
        lengths = {a.name: len(a.listed) for a in self.script.assignments if a.listed is not None and not a.stage}
        unranged = [d for d in self.script.draws if isinstance(d.target, Index) and not d.ranges]
        if len({lengths[d.name] for d in unranged if d.name in lengths}) > 1 and not used:
            return Sym(f"n_{draw.name}")
        taken = self.vocabulary.drawn.union(*(names(d.distribution) | names(d.target) for d in unranged))
        return next(Sym(name) for name in SIZE_LETTERS if name not in taken and Sym(name) not in used)
