"""Notation that depends on the whole model: the letter for densities, and names such as sigma2."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

from symbayes.model.model import Model
from symbayes.notation.tree import TWO, Apply, Index, Node, Pow, Sym, rebuilt, walk
from symbayes.steps.plots import Ruler, Series

DENSITY_LETTERS = ("p", "f", "pi", "g")


def respelling(model: Model, letter: str | None = None, taken: set[str] | None = None) -> Callable[[Node], Node]:
    """p(p | y) would confuse, so there densities are f; and a lone sigma2 that is never squared is σ²."""
    taken = taken or model.names
    letter = letter or next((letter for letter in DENSITY_LETTERS if letter not in taken), "p")
    parts = [part for variable in model.variables for formula in variable.form.formulas() for part in walk(formula)]
    raised = {part.base for part in parts if isinstance(part, Pow)}
    variances = {
        slot.argument for v in model.variables for slot in v.form.slots() if slot.keyword in ("variance", "var", "s2")
    }
    squares: dict[Node, Node] = {}
    for name in model.names:
        found = re.fullmatch(r"(sigma|tau|s)_?(?:2|sq)(?:_?(\w+))?", name) or re.fullmatch(
            r"(sigma|tau|s)_?(\d)_?(?:sq|2)", name
        )
        if found and Sym(name) not in raised and any(Sym(name) in walk(variance) for variance in variances):
            root = found[1] + (f"_{found[2]}" if found[2] else "")
            if not {root, f"{root}1", f"{root}_1"} & taken:
                squares[Sym(name)] = Pow(Sym(root), TWO)

    def spelled(tree: Node) -> Node:
        match tree:
            case Apply(Sym(head), arguments, given) if head.partition("_")[0] == "p":
                return Apply(Sym(letter + head[1:]), tuple(map(spelled, arguments)), tuple(map(spelled, given)))
            case Index(base, indices) if isinstance(square := squares.get(base), Pow):
                return Pow(Index(square.base, indices), TWO)
        return squares.get(tree) or rebuilt(tree, spelled)

    return spelled if squares or letter != "p" else unchanged


def unchanged(tree: Node) -> Node:
    return tree


def mapped(item: Any, change: Callable[[Node], Node]) -> Any:
    """A section, or any part of one, with each of its formulas changed."""
    if change is unchanged:
        return item
    if isinstance(item, Node):
        return change(item)
    if isinstance(item, tuple) and hasattr(item, "_fields"):
        return type(item)(*(mapped(part, change) for part in item))
    if isinstance(item, (list, tuple)):
        return type(item)(mapped(part, change) for part in item)
    if isinstance(item, dict):
        return {key: mapped(value, change) for key, value in item.items()}
    if isinstance(item, (Ruler, Series)):
        return replace(item, label=mapped(item.label, change))
    if is_dataclass(item) and not isinstance(item, type):
        return replace(item, **{field.name: mapped(getattr(item, field.name), change) for field in fields(item)})
    return item


def formulas_in(item: Any) -> list[Node]:
    found: list[Node] = []

    def kept(formula: Node) -> Node:
        found.append(formula)
        return formula

    mapped(item, kept)
    return found
