"""How a name is read: its letter, its accent and its subscript."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from typing import NamedTuple

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu "
_SMALL += "nu xi pi rho sigma tau upsilon phi chi psi omega"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    name: unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}")
    for case, listed in (("SMALL", _SMALL), ("CAPITAL", _CAPITAL))
    for name in listed.split()
}
GREEK_NAMES = {letter: name for name, letter in GREEK.items()}
ACCENTS = {"new": "tilde", "tilde": "tilde", "hat": "hat", "bar": "bar"}


class Spelling(NamedTuple):
    stem: str
    accent: str | None
    subscripts: tuple[str, ...]

    @property
    def is_letter(self) -> bool:
        return len(self.stem) == 1 or self.stem in GREEK


@cache
def spelling(name: str) -> Spelling:
    """mu_0 and mu0 are μ with subscript 0; y_new is y with a tilde; birth_rate is a word."""
    stem, *subscripts = name.split("_")
    if numbered := re.fullmatch(r"(\D+)(\d+)", stem):
        stem, subscripts = numbered[1], [numbered[2], *subscripts]
    if not (len(stem) == 1 or stem in GREEK) or "" in subscripts:
        base, _, last = name.rpartition("_")
        if base and last == "hat":
            return Spelling(base, "hat", ())
        return Spelling(base, None, (last,)) if len(last) == 1 or (base and last == "new") else Spelling(name, None, ())
    accent = ACCENTS.get(subscripts[-1]) if subscripts else None
    return Spelling(stem, accent, tuple(subscripts[:-1] if accent else subscripts))
