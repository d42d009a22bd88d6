"""All the families, and the names that they answer to."""

from __future__ import annotations

from symbayes.families import arrays, continuous, discrete
from symbayes.families.family import Family

CATALOGUE: dict[str, Family] = {
    family.name: family for family in (*continuous.FAMILIES, *discrete.FAMILIES, *arrays.FAMILIES)
}
_BY_SPELLING = {name.lower(): family for family in CATALOGUE.values() for name in (family.name, *family.aliases)}


def entry_family(vector: Family) -> Family:
    """The family of one entry of an elliptical vector."""
    return next(f for f in CATALOGUE.values() if f.of_vectors == vector.name)


def find_family(name: str) -> Family | None:
    return _BY_SPELLING.get(name.lower().replace("_", ""))
