"""The author's own notation: the letter for densities, other names for symbols, and LaTeX spellings."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from symbayes.algebra.bench import written_out
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.model.model import Model
from symbayes.notation.latex import latex
from symbayes.notation.spelling import ACCENTS, GREEK, GREEK_NAMES
from symbayes.notation.tree import PI, TWO, Apply, Call, Index, Node, Pow, Spelled, Sym, names, rebuilt, walk
from symbayes.render.respelling import formulas_in, mapped, respelling
from symbayes.render.style import Style

DENSITY = "density"
LONGEST_SPELLING = 200
# A spelling goes into documents as it stands, so it may hold nothing but the mathematics of one symbol.
COMMANDS = {
    *GREEK,
    *("varepsilon vartheta varpi varrho varsigma varphi ell hbar imath jmath aleph partial nabla infty".split()),
    *("ast star dagger ddagger circ bullet prime top perp mid cdot sharp flat".split()),
    *("hat bar tilde dot ddot vec check breve widehat widetilde overline underline".split()),
    *("mathrm mathbf mathit mathsf mathtt mathcal mathbb mathfrak boldsymbol text".split()),
}
_TAKES_ARGUMENT = r"(?:[_^]|\\(?:hat|bar|tilde|d?dot|vec|check|breve|wide\w+|\w+line|math\w+|boldsymbol|text)\b)"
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
    choices: Mapping[str, str], formulas: Iterable[Node], entries: Mapping[Node, Node]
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
        new = _named(value) or _spelled(root.name, value)
        if isinstance(old, Pow) and isinstance(new, Pow):
            old, new = old.base, new.base
        (squares if isinstance(old, Pow) else changes)[old] = new
    for name in used:
        stem, _, accent = name.rpartition("_")
        if accent in ACCENTS and isinstance(plain := changes.get(Sym(stem)), Sym):
            changes.setdefault(Sym(name), _accented(plain, name, accent))
    _refuse_clashes({**changes, **squares}, used | ({"pi"} if PI in parts else set()) | _heads(parts))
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


def _spelled(name: str, text: str) -> Spelled:
    text = "".join(f"\\{GREEK_NAMES[c]} " if c in GREEK_NAMES else c for c in text).strip().strip("$")
    if fault := _fault_in(text):
        raise SymbayesError(f"notation: {text[:LONGEST_SPELLING]} cannot be the spelling of {name}: {fault}")
    return Spelled(name, text)


def _fault_in(text: str) -> str | None:
    if not 0 < len(text) <= LONGEST_SPELLING:
        return f"it must have from 1 to {LONGEST_SPELLING} characters"
    if strange := [command for command in re.findall(r"\\([A-Za-z]+|.?)", text) if command not in COMMANDS]:
        return f"\\{strange[0]} is not a letter, an accent or a font{did_you_mean(strange[0], COMMANDS)}"
    if stray := re.search(r"[^A-Za-z0-9\\{}_^'*+,.()\- ]", text):
        return f"it may not hold {stray[0]}"
    if re.search(rf"{_TAKES_ARGUMENT}\s*(?:[}}_^']|$)|^\s*[_^']|\\text\s*(?!\{{[A-Za-z0-9 .,\-]*\}})", text):
        return "a subscript, accent or font lacks its argument"
    # Innermost groups first, each reduced to one letter.
    flat = re.sub(r"\\[A-Za-z]+", "x", text).replace(" ", "")
    while True:
        if re.search(r"_[^{}](?:\^[^{}]|'*)_|(?:\^[^{}]|')(?:_[^{}])?\^|\^[^{}](?:_[^{}])?'", flat):
            return "it has two subscripts or two superscripts"
        if (shorter := re.sub(r"\{[^{}]*\}", "x", flat)) == flat:
            break
        flat = shorter
    if set(flat) & set("{}"):
        return "its braces do not match"
    return None if _is_one_symbol(text) else "it must be one symbol, as a sum or product would change the formulas"


def _is_one_symbol(text: str) -> bool:
    """Whether a single letter or word is left when the scripts, accents and fonts are taken off."""
    text = re.sub(r"\\(?:text|mathrm)\s*\{[A-Za-z][A-Za-z0-9 ]*\}", "x", text)
    group = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
    bare = re.sub(rf"[_^]\s*(?:{group}|\\[A-Za-z]+(?:{group})?|.)|'", "", text)
    return bool(re.fullmatch(r"\\[A-Za-z]+|[A-Za-z]", re.sub(rf"{_TAKES_ARGUMENT}|[{{}}\s]", "", bare)))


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
