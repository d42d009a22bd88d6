"""The list of families, read from their declarations."""

from __future__ import annotations

from symbayes.algebra.conclusions import with_range
from symbayes.families.catalogue import CATALOGUE
from symbayes.families.forms import Named
from symbayes.notation.tree import TWO, Pow, Sym
from symbayes.notation.unicode import unicode
from symbayes.render.templates import layouts


def catalogue_text() -> str:
    entries = []
    for family in (f for listed in CATALOGUE.values() for f in (listed, listed.counting_trials) if f):
        letters = tuple(Pow(Sym(letter[:-2]), TWO) if "^" in letter else Sym(letter) for letter in family.letters)
        member, x = Named(family, letters, size=Sym("d")), Sym("x")
        entries.append(
            {
                "name": family.name,
                "parameters": list(family.parameters),
                "letters": [unicode(letter) for letter in letters],
                "counts": family.counts,
                "density": unicode(with_range(member.density(x), member, x)),
                "aliases": family.aliases,
                "keywords": [*family.keywords, *(["mean= with sd"] if family.from_moments else [])],
            }
        )
    return layouts().get_template("families.txt").render(families=sorted(entries, key=lambda entry: str(entry["name"])))
