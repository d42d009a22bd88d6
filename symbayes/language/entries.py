"""Coefficients that are numbered as in JAGS, beta[1] and beta[2], as the separate unknowns beta_1 and beta_2."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace as changed
from typing import Any

from symbayes.language.parser import Statement
from symbayes.language.trees import Draw, IndexRange
from symbayes.notation.tree import ONE, Compare, Index, Node, Num, Sym, children, replace

MOST_ENTRIES = 20


def entry_name(tree: Node) -> Sym | None:
    match tree:
        case Index(Sym(name), (Num(int(position)),)) if position >= 0:
            return Sym(f"{name}_{position}")
    return None


def with_entries_named(statements: Sequence[Statement]) -> list[Statement]:
    """Only for a name that the distributions never use whole, nor with a letter for its index."""
    found = list(statements)
    targets = [s.clauses[0].target for s in statements if isinstance(s.clauses[0], Draw)]
    for stem in dict.fromkeys(target.base for target in targets if isinstance(target, Index)):
        unrolled = [each for statement in found for each in _one_for_each_entry(statement, stem)]
        uses = {use for s in unrolled if "ask" not in s.keywords for tree in _trees(s) for use in _uses(tree, stem)}
        renamed = {use: name for use in uses if (name := entry_name(use))}
        is_used = any(any(_uses(s.clauses[0].distribution, stem)) for s in found if isinstance(s.clauses[0], Draw))
        if is_used and len(renamed) == len(uses):
            found = [_rewritten(statement, renamed) for statement in unrolled]
    return found


def _one_for_each_entry(statement: Statement, stem: Node) -> list[Statement]:
    """beta[j] ~ Flat, j = 1..2 as two statements."""
    match statement.clauses:
        case (Draw(Index(base, (index,))) as draw, IndexRange(start, Num(int(count))), *conditions) if (
            base == stem and start == Compare(("=",), (index, ONE)) and 0 < count <= MOST_ENTRIES
        ):
            single = changed(statement, clauses=(draw, *conditions))
            return [_rewritten(single, {index: Num(k + 1)}) for k in range(count)]
    return [statement]


def _trees(statement: Statement) -> Iterator[Node]:
    for clause in statement.clauses:
        yield from clause if isinstance(clause, (Draw, IndexRange)) else (clause,)


def _uses(tree: Node, stem: Node) -> Iterator[Node]:
    if tree == stem or (isinstance(tree, Index) and tree.base == stem):
        yield tree
    else:
        yield from (use for child in children(tree) for use in _uses(child, stem))


def _rewritten(statement: Statement, changes: Mapping[Node, Node]) -> Statement:
    def one(clause: Any) -> Any:
        if isinstance(clause, (Draw, IndexRange)):
            return type(clause)(*(replace(part, changes) for part in clause))
        return replace(clause, changes)

    stems = {new.name: new.name.rpartition("_")[0] for new in changes.values() if isinstance(new, Sym)}
    places = {name: statement.places[stem] for name, stem in stems.items() if stem in statement.places}
    return changed(statement, clauses=tuple(map(one, statement.clauses)), places=statement.places | places)
