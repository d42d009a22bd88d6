"""The author's own notation: the letter for densities, other names for symbols, and LaTeX spellings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from symbayes.algebra.bench import written_out
from symbayes.compose.respelling import formulas_in, mapped, respelling
from symbayes.compose.spellings import spelled
from symbayes.compose.style import Style
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.model import Model
from symbayes.notation.latex import latex
from symbayes.notation.spelling import ACCENTS, GREEK, GREEK_NAMES
from symbayes.notation.tree import PI, TWO, Apply, Call, Index, Node, Pow, Spelled, Sym, names, rebuilt, walk

DENSITY = "density"
LETTERS = {"Beta": "B", "Gamma": "Gamma", "Phi": "Phi", "phi": "phi", "digamma": "psi", "gamma_below": "G"}
_NAME = re.compile(r"([A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)*)(\^2)?")


def in_notation(
    item: Any, model: Model, style: Style, entries: Mapping[Node, Node] | None = None, also: Any = ()
) -> Any:
    """A document, or any part of one, in the symbols that suit the model and the author.

    `also` is the rest of the notes, whose symbols may be named too, and must not be clashed with.
    """
    choices = {key: value for key, value in style.notation.items() if key != DENSITY}
    if choices:
        item = mapped(item, notation_for(choices, formulas_in((item, also)), entries or {}))
    renamed = {key: new for key, value in choices.items() if (new := _named(value))}
    taken = (model.names - set(map(_ascii, renamed))).union(*map(names, renamed.values()))
    letter = (
        density_letter(style.notation, taken | _heads(formulas_in((item, also)))) if DENSITY in style.notation else None
    )
    return mapped(item, respelling(model, letter, taken))


def _heads(formulas: Iterable[Node]) -> set[str]:
    """The letters that stand before a bracket, as in L(θ) and B(a, b)."""
    parts = {part for formula in formulas for part in walk(formula)}
    own = {part.head.name for part in parts if isinstance(part, Apply) and isinstance(part.head, Sym)}
    return own | {LETTERS[part.name] for part in parts if isinstance(part, Call) and part.name in LETTERS}


def notation_for(
    choices: Mapping[str, str], formulas: Sequence[Node], entries: Mapping[Node, Node]
) -> Callable[[Node], Node]:
    """`formulas` are all those of the document. `entries` are the names, such as θ₁, that stand for part of another."""
    parts = {part for formula in formulas for part in walk(formula)}
    used = {part.name for part in parts if isinstance(part, Sym)}
    squares: dict[Node, Node] = {}
    changes: dict[Node, Node] = {}
    for key, value in choices.items():
        old = _named(key)
        root = old.base if isinstance(old, Pow) else old
        if old is None or not isinstance(root, Sym) or root.name not in used:
            advice = did_you_mean(key, used) or f"; the symbols are {', '.join(sorted(used))}"
            raise SymbayesError(f"notation: there is no symbol {key} in these notes{advice}")
        new = _named(value) or spelled(root.name, value)
        if isinstance(old, Pow) and isinstance(new, Pow):
            old, new = old.base, new.base
        (squares if isinstance(old, Pow) else changes)[old] = new
    for name in used:
        stem, _, accent = name.rpartition("_")
        if accent in ACCENTS and isinstance(plain := changes.get(Sym(stem)), Sym):
            changes.setdefault(Sym(name), _accented(plain, name, accent))
    # Densities give up the letter p to any name that wants it.
    letters = (used | _heads(parts)) - ({"p"} - set().union(*map(names, formulas)))
    _refuse_clashes({**changes, **squares}, letters | ({"pi"} if PI in parts else set()))
    # A square's new name stands apart until the end, so that two symbols can be swapped.
    stand_ins: dict[Node, Node] = {old: Sym(f" {k}") for k, old in enumerate(squares)}
    changes |= {stand_ins[old]: new for old, new in squares.items()}

    def renamed(tree: Node) -> Node:
        match tree:
            case Apply(head, arguments, given):
                return Apply(head and _head(head), tuple(map(renamed, arguments)), tuple(map(renamed, given)))
            case Index(base, indices) if isinstance(square := changes.get(base), Pow):
                return Pow(Index(square.base, tuple(map(renamed, indices))), TWO)
            case Sym() if tree not in changes and any(part in changes for part in walk(entries.get(tree, tree))):
                return renamed(entries[tree])
        return changes.get(tree) or rebuilt(tree, renamed)

    def _head(head: Node) -> Node:
        """In p(p | y), only the second p is the user's."""
        return head if isinstance(head, Sym) and head.name in ("p", "P", "E") else renamed(head)

    return lambda tree: renamed(written_out(tree, stand_ins) if stand_ins else tree)


def applicable(choices: Mapping[str, str], item: Any) -> dict[str, str]:
    """The choices whose symbols these notes use, where one set of choices serves many models."""
    parts = {part for formula in formulas_in(item) for part in walk(formula)}
    return {key: value for key, value in choices.items() if key == DENSITY or _named(key) in parts}


def density_letter(choices: Mapping[str, str], taken: set[str]) -> str:
    letter = _ascii(choices[DENSITY]).removeprefix("\\")
    if letter not in GREEK and not re.fullmatch("[A-Za-z]", letter):
        raise SymbayesError(f"notation: a density is written with one letter, such as p, f or pi, not {letter}")
    if letter in taken and letter != "p":
        raise SymbayesError(
            f"notation: {letter} already means something in these notes, so densities need another letter"
        )
    return letter


def _ascii(text: str) -> str:
    return "".join(GREEK_NAMES.get(c, "^2" if c == "²" else c) for c in text.strip())


def _named(text: str) -> Node | None:
    plain = _ascii(text)
    found = _NAME.fullmatch(plain[1:] if plain[:1] == "\\" and plain[1:] in GREEK else plain)
    return found and (Pow(Sym(found[1]), TWO) if found[2] else Sym(found[1]))


def _accented(new: Sym, name: str, accent: str) -> Node:
    if isinstance(new, Spelled):
        return Spelled(name, rf"\{ACCENTS[accent]}{{{new.latex}}}")
    return Sym(f"{new.name}_{accent}")


def _refuse_clashes(changes: Mapping[Node, Node], used: set[str]) -> None:
    """Two things that are printed alike would make the formulas wrong."""
    roots = {(old.base if isinstance(old, Pow) else old): new for old, new in changes.items()}
    seen = {_look(Sym(name)): name for name in sorted(used) if Sym(name) not in roots}
    for old, new in roots.items():
        assert isinstance(old, Sym)
        look = _look(new.base if isinstance(new, Pow) else new)
        if seen.setdefault(look, old.name) != old.name:
            raise SymbayesError(f"notation: {old.name} would be written just like {seen[look]}; choose another name")


def _look(symbol: Node) -> str:
    return re.sub(r"[{}\s]", "", latex(symbol))
