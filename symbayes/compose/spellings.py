"""Whether an author's LaTeX spelling is safe to print: one symbol, in commands that every format knows."""

from __future__ import annotations

import re

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.notation.spelling import GREEK, GREEK_NAMES
from symbayes.notation.tree import Spelled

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


def spelled(name: str, text: str) -> Spelled:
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
