"""The model's names as identifiers: legal in the language, distinct, and as near to the user's as they can be."""

from __future__ import annotations

import keyword
import unicodedata
from collections.abc import Hashable, Iterable

from symbayes.notation.spelling import GREEK_NAMES
from symbayes.notation.tree import Apply, Call, Frac, Index, Node, Num, Pow, Sym, Text
from symbayes.programs.printers import Language, printer_for

_HELPERS = "normalised log_power log_add log_gamma log_beta log_choose log_normal_cdf abs max min sum "
# R looks past a number when it needs a function, so the everyday c, t, beta and gamma can stay.
RESERVED = {
    "python": [*(_HELPERS + "np math len range float ValueError").split(), *keyword.kwlist],
    "r": (_HELPERS + "in pi exp log sqrt mean prod all length list solve drop diag outer rbind rep").split(),
}
ACCENTS = {"\u0302": "_hat", "\u0303": "_tilde", "\u0304": "_bar"}


def plain_name(unit: Node) -> str:
    """sigma2 for σ², sigma_0_sq for σ₀², log_sigma for log σ, and m for mⱼ or m(σ²)."""
    match unit:
        case Sym(name) | Text(name):
            return name.lstrip("_")
        case Pow(base, Num(int(exponent))) if exponent < 0:
            return f"inverse_{plain_name(base**-exponent)}"
        case Pow(base, Num(int(exponent))):
            stem = plain_name(base)
            return f"{stem}_sq" if stem[-1].isdigit() and exponent == 2 else f"{stem}{exponent}"
        case Index(base, _) | Apply(Node() as base, _, _) | Pow(base, _):
            return plain_name(base) + "_power" * isinstance(unit, Pow)
        case Frac(_, bottom):
            return f"inverse_{plain_name(bottom)}"
        case Call(name, (argument, *_)):
            return f"{name}_{plain_name(argument)}"
    return "value"


class Identifiers:
    """`own` are the user's names, which get first choice."""

    def __init__(self, language: Language, own: Iterable[str]) -> None:
        self.language = language
        self._taken = {*RESERVED[language], *printer_for(language).reserved_words}
        self._given: dict[Hashable, str] = {}
        for name in sorted(own, key=lambda name: (self.legal(name) != name or name in self._taken, name)):
            self(Sym(name))

    def __call__(self, key: Hashable, wanted: str | None = None) -> str:
        if key not in self._given:
            name = self.legal(plain_name(key) if wanted is None and isinstance(key, Node) else wanted or "")
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._given[key] = name
        return self._given[key]

    def legal(self, name: str) -> str:
        """Python merges names that normalise alike, and what R takes for a letter depends on the locale."""
        if self.language == "python" and name.isidentifier() and unicodedata.normalize("NFKC", name) == name:
            return name
        spelled = "".join(map(_in_ascii, unicodedata.normalize("NFKD", name)))
        return spelled if spelled[:1].isalpha() else f"x{spelled}"


def _in_ascii(letter: str) -> str:
    if letter.isascii():
        return letter if letter.isalnum() else "_"
    if unicodedata.combining(letter):
        return ACCENTS.get(letter, "")
    return GREEK_NAMES.get(letter) or {"ß": "ss"}.get(letter) or f"u{ord(letter):04x}"
