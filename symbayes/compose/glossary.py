"""Explaining each special function where the notes first use it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.notation.tree import Call, Node, walk
from symbayes.steps.blocks import Block, Chain, Display, Figure, Say, Section, say

# Special functions that the notes explain where they first appear.
EXPLAINED = {
    **{
        name: name
        for name in ("Phi", "phi", "besseli", "digamma", "trigamma", "normal_point", "student_point", "atan2")
    },
    **dict.fromkeys(("gamma_below", "gamma_above"), "gamma"),
    **dict.fromkeys(("beta_below", "beta_above"), "beta"),
    "student_below": "student",
    "multigamma": "multigamma",
}


def with_glossary(sections: Sequence[Section]) -> Iterator[Section]:
    seen: set[str] = set()
    for section in sections:
        blocks: list[Block] = []
        pending: list[str] = []
        for block in [*section.blocks, None]:
            # A gloss waits for the end of a sentence that runs on into another display.
            runs_on = not isinstance(block, Say | Figure | None) or getattr(block, "key", "") in (
                "gives",
                "needs_values",
            )
            if pending and not runs_on:
                blocks += [say(f"gloss.{key}") for key in pending]
                pending = []
            if block is not None:
                blocks.append(block)
                used = (
                    EXPLAINED.get(part.name)
                    for formula in _formulas(block)
                    for part in walk(formula)
                    if isinstance(part, Call)
                )
                pending += [key for key in dict.fromkeys(used) if key and key not in seen]
                seen.update(pending)
        yield replace(section, blocks=blocks)


def _formulas(block: object) -> list[Node]:
    match block:
        case Chain(left, steps):
            return [left, *(step.formula for step in steps)]
        case Display(statements, _):
            return list(statements)
        case Say(_, slots):
            return [value for value in slots.values() if isinstance(value, Node)]
    return []
