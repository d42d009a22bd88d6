"""One document, from which every format is made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from symbayes.steps.blocks import Figure, Say, Section


@dataclass(frozen=True)
class Document:
    title: str | Say
    sections: Sequence[Section]
    # Whether e is free to be the base of natural logarithms.
    uses_e: bool = True

    @property
    def has_plots(self) -> bool:
        return any(isinstance(block, Figure) for section in self.sections for block in section.blocks)
