"""More or less of the working than the standard notes show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from symbayes.compose.respelling import formulas_in
from symbayes.notation.tree import TWO, Apply, Compare, Index, Node, Pow, Sym, equals, walk
from symbayes.steps.blocks import Block, Chain, Display, Figure, Listing, Say, Section, Step, Table, say

# Sentences that bring in symbols of their own, without which the section's result could not be read.
INTRODUCTIONS = (
    "posterior.points",
    "p_value.method",
    "approximation.method",
    "odds.method",
    "factor.by_densities",
    "gibbs.at_values",
)
# Sentences that are part of a result, rather than of the way to it.
CONDITIONS = ("provided", "improper_prior", "predictive.unnamed")
CONCLUSIONS = (*CONDITIONS, "meaning", "tied", "flat", "needs_values", "result", "above", "conditioned")


def with_every_step(section: Section) -> Section:
    blocks: list[Block] = []
    for block in section.blocks:
        blocks.append(Chain(block.left, block.finer()) if isinstance(block, Chain) and block.finer else block)
        if isinstance(block, Display) and block.density:
            blocks += [say("detail.density"), Display((block.density(),))]
    return Section(section.heading, blocks)


def result_of_derivation(section: Section) -> Section | None:
    """What is boxed, and the conditions on it; or, where nothing is, the last thing shown."""
    blocks = section.blocks
    boxed = [block for block in blocks if isinstance(block, Display) and block.boxed]
    last = boxed or [_shortened(block) for block in blocks if isinstance(block, (Chain, Display))][-1:]
    conditions = [block for block in blocks if isinstance(block, Say) and block.key.endswith(CONDITIONS)]
    if _is_indivisible(section):
        return section
    sentences = [block for block in blocks if isinstance(block, Say)]
    introductions = [
        sentence if sentence.key == "predictive.total" else say("detail.put", definition=sentence.slots["definition"])
        for sentence in sentences
        if sentence.key == "predictive.total" or sentence.slots.get("definition")
    ]
    return Section(section.heading, [*introductions, *last, *conditions]) if last or introductions else None


def result_of_answer(section: Section) -> Section:
    """The last thing shown, without its middle steps, and what is said of it."""
    shown = [k for k, block in enumerate(section.blocks) if not isinstance(block, (Say, Figure))]
    if not shown or _is_indivisible(section):
        return section
    kept = [block for block in section.blocks[shown[-1] + 1 :] if _concludes(block)]
    if needed := [c for block in section.blocks if isinstance(block, Say) for c in block.slots.get("conditions") or ()]:
        kept.insert(0, say("provided", conditions=needed))
    if not isinstance(section.blocks[shown[-1]], (Chain, Table)) or any(map(_needs_values, kept)):
        return section
    return Section(section.heading, [_shortened(section.blocks[shown[-1]]), *kept])


def result_with_values(section: Section) -> Section:
    """Each name goes straight to its value."""

    def direct(statement: Node) -> Node:
        if isinstance(statement, Compare) and set(statement.operators) <= {"=", "approx"}:
            sign = "approx" if "approx" in statement.operators else "="
            return Compare((sign,), (statement.operands[0], statement.operands[-1]))
        return statement

    blocks = (Display(tuple(map(direct, b.statements))) if isinstance(b, Display) else b for b in section.blocks)
    return Section(section.heading, list(blocks))


def with_definitions(sections: Sequence[Section], definitions: Mapping[Node, Node]) -> Iterator[Section]:
    """Each section, followed by the definition of any name that it uses and the working left out would have given."""
    given: set[Node] = set()
    for section in sections:
        formulas = formulas_in(section.blocks)
        given |= {f.operands[0] for f in formulas if isinstance(f, Compare) and f.operators[0] == "="}
        given |= {block.left for block in section.blocks if isinstance(block, Chain)}
        added = definitions_for(formulas, definitions, given)
        ending: list[Block] = [say("detail.here"), Display(tuple(added))] if added else []
        yield Section(section.heading, [*section.blocks, *ending])


def definitions_for(formulas: Sequence[Node], definitions: Mapping[Node, Node], given: set[Node]) -> list[Node]:
    """Those that the formulas need, directly or through others, and that are not given. They join `given`."""
    pending, found = list(formulas), list[Node]()
    for formula in pending:
        for part in walk(formula):
            name = part if part in definitions else Pow(part, TWO)
            if name in definitions and name not in given and isinstance(part, (Sym, Pow, Index, Apply)):
                given.add(name)
                found.append(equals(name, definitions[name]))
                pending.append(definitions[name])
    return found


def _is_indivisible(section: Section) -> bool:
    return any(isinstance(b, Listing) or (isinstance(b, Say) and b.key in INTRODUCTIONS) for b in section.blocks)


def _concludes(block: Block) -> bool:
    return isinstance(block, Figure) or (isinstance(block, Say) and any(word in block.key for word in CONCLUSIONS))


def _needs_values(block: Block) -> bool:
    return isinstance(block, Say) and "needs_values" in block.key


def _shortened(block: Block) -> Block:
    if not isinstance(block, Chain) or not block.steps:
        return block
    relations = {step.relation for step in block.steps}
    weakest = next(sign for sign in ("propto", "approx", "=") if sign in relations)
    return Chain(block.left, (Step(weakest, block.steps[-1].formula),))
