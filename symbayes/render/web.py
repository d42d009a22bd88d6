"""Notes as one HTML file that needs nothing else."""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from typing import Any

from symbayes.errors import printable
from symbayes.notation.tree import Node
from symbayes.render.document import Document
from symbayes.render.images import data_address
from symbayes.render.mathml import font_for, mathml
from symbayes.render.page import Item, Page
from symbayes.render.rows import Row, Rows, is_broken
from symbayes.render.templates import Templates
from symbayes.render.text import TextPage
from symbayes.steps.blocks import Chain, Display, Figure

# The width of a phone in TeX's ems, which this font falls a little short of.
NARROW = 24.0


class WebPage(Page):
    """A display that would be too wide for a phone is set twice, and the style sheet shows one."""

    LAYOUT = "notes.html"

    def __init__(self, document: Document, templates: Templates | None = None) -> None:
        super().__init__(document, templates)
        self.wide, self.narrow = Rows(uses_e=document.uses_e), Rows(NARROW, uses_e=document.uses_e)
        self.plain = TextPage(document, templates).phrase

    def render(self, **options: Any) -> str:
        return whole_page(self.templates, self.plain(self.document.title), self.article(2))

    def article(self, level: int) -> str:
        """The body alone, with its sections' headings at this level."""
        return super().render(level=level)

    def text(self, words: str) -> str:
        return html.escape(printable(words))

    def inline(self, formula: Node) -> str:
        first, *rest = self.narrow.inline(formula)
        return self.as_digits(formula) or "<wbr>".join([mathml(first), *(mathml("{}" + piece) for piece in rest)])

    def phrase(self, phrase: Any) -> str:
        # A browser may break a line between a formula and the full stop after it.
        return re.sub(r"<math>(?:(?!<math>).)*?</math>[.,:;]?", _unbroken, super().phrase(phrase))

    def chains(self, chains: Sequence[Chain], stop: str) -> dict[str, list[Row]]:
        def cells(row: Row) -> Row:
            left, right = (side and mathml(side, display=True) for side in row[:2])
            return Row(left, right, self.phrase(row.reason or ""))

        versions = self._versions(*(rows.chains(chains, stop) for rows in (self.wide, self.narrow)))
        return {name: list(map(cells, rows)) for name, rows in versions.items()}

    def display(self, displays: Sequence[Display], stop: str) -> Item:
        versions = self._versions(*(rows.display(displays, stop) for rows in (self.wide, self.narrow)))
        typeset = {name: [mathml(row, display=True) for row in rows] for name, rows in versions.items()}
        return {"rows": typeset, "broken": [name for name, rows in versions.items() if is_broken(rows)]}

    def _versions(self, wide: Any, narrow: Any) -> dict[str, Any]:
        return {"any": wide} if wide == narrow else {"wide": wide, "narrow": narrow}

    def figure(self, figure: Figure) -> Item:
        address = data_address(figure, self.templates, "svg")
        return {"address": address, "description": html.escape(self.plain(figure.caption)), "square": figure.is_square}


def whole_page(templates: Templates, title: str, body: str) -> str:
    return templates.render("page.html", title=html.escape(title), body=body, font=font_for(body))


def _unbroken(found: re.Match[str]) -> str:
    return found[0] if found[0].endswith(">") else f'<span class="whole">{found[0]}</span>'
