"""The document as paragraphs, displays, tables and figures, ready for any format's layout."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from symbayes.notation.printer import spelled_out
from symbayes.notation.tree import Node, Rounded
from symbayes.render.document import Document
from symbayes.render.templates import Templates, standard
from symbayes.steps.blocks import Chain, Display, Figure, Listing, Say, Section, Table

Item = dict[str, Any]


class Page(ABC):
    """A format says how text and formulas are printed, and how wide displays are broken; its layout does the rest."""

    LAYOUT: str

    def __init__(self, document: Document, templates: Templates | None = None) -> None:
        self.document, self.templates = document, templates or standard()

    def render(self, **options: Any) -> str:
        return self.templates.render(self.LAYOUT, **self.context(), **options)

    def context(self) -> Item:
        sections = [
            {"heading": s.heading and self.phrase(s.heading), "blocks": list(self.blocks(s))}
            for s in self.document.sections
        ]
        return {"title": self.phrase(self.document.title), "sections": sections}

    def phrase(self, phrase: Any) -> str:
        spans = self.templates.spans(phrase)
        return "".join(self.inline(span) if isinstance(span, Node) else self.text(span) for span in spans)

    @staticmethod
    def as_digits(formula: Node) -> str | None:
        """A plain number, which running text can hold as it is."""
        number = spelled_out(formula)
        return number.text if isinstance(number, Rounded) and re.fullmatch(r"[\d.]{1,20}", number.text) else None

    def blocks(self, section: Section) -> Iterator[Item]:
        runs: list[list[Any]] = [
            list(run) for _, run in groupby(section.blocks, lambda b: (type(b), isinstance(b, Display) and b.boxed))
        ]
        texts = [" ".join(filter(None, map(self.phrase, run))) if isinstance(run[0], Say) else "" for run in runs]
        for run, text, following in zip(runs, texts, [*texts[1:], ""], strict=False):
            stop = "," if following[:1].islower() else "."
            if isinstance(run[0], Say):
                yield from [{"kind": "paragraph", "text": text}] if text else []
            elif isinstance(run[0], Chain):
                yield {"kind": "chains", "rows": self.chains([chain for chain in run if chain.steps] or run, stop)}
            elif isinstance(run[0], Display):
                yield {"kind": "display", "boxed": run[0].boxed, **self.display(run, stop)}
            elif isinstance(run[0], Listing):
                yield {"kind": "listing", "rows": [self.phrase(item) for listing in run for item in listing.items]}
            elif isinstance(run[0], Figure):
                yield from ({"kind": "figure", "caption": self.phrase(f.caption), **self.figure(f)} for f in run)
            else:
                yield from map(self._table, run)

    def _table(self, table: Table) -> Item:
        header, *rows = (
            [("" if cell is None else self.phrase(cell)) for cell in row] for row in (table.header, *table.rows)
        )
        return {"kind": "table", "header": header, "rows": rows, "total": table.total}

    @abstractmethod
    def text(self, words: str) -> str: ...

    @abstractmethod
    def inline(self, formula: Node) -> str: ...

    @abstractmethod
    def chains(self, chains: Sequence[Chain], stop: str) -> Any: ...

    @abstractmethod
    def display(self, displays: Sequence[Display], stop: str) -> Item: ...

    def figure(self, figure: Figure) -> Item:
        return {}
