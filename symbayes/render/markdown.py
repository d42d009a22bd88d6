"""Notes as Markdown whose mathematics survives GitHub, Quarto and Jupyter alike."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from symbayes.errors import printable
from symbayes.notation.tex_text import escape
from symbayes.notation.tree import Node
from symbayes.render.breaking import width
from symbayes.render.document import Document
from symbayes.render.page import Item, Page
from symbayes.render.rows import LINE, Row, Rows, is_broken
from symbayes.render.templates import Templates
from symbayes.steps.blocks import Chain, Display, Figure

# GitHub reads Markdown's escapes and emphasis inside mathematics too, so formulas do without them.
SAFE = {
    r"\,": r"\hspace{2pt}",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "|": r"\vert ",
    "*": r"\ast ",
    r"\operatorname": r"\mathrm",
}


def safe(formula: str, *, is_inline: bool = False) -> str:
    # A thin space is long to write here, and matters only between words or before a differential.
    if not re.search(r"\\text|\\int|\\mathrm\{[a-z]", formula):
        formula = formula.replace(r"\,", " ")
    formula = re.sub(r"\\text\{(?:[^{}])*\}", lambda text: text[0].replace(r"\_", " "), formula)
    formula = re.sub("|".join(map(re.escape, SAFE)), lambda found: SAFE[found[0]], formula)
    # Two backslashes survive at the end of a line, and nowhere else.
    formula = re.sub(r"\\\\ *", lambda _: r"\cr " if is_inline else "\\\\\n", formula)
    return re.sub(r"(?<![A-Za-z0-9])_", " _ ", formula).replace("](", "] (").strip()


class MarkdownPage(Page):
    """`address` gives the place of a figure's picture."""

    LAYOUT = "notes.md"

    def __init__(self, document: Document, templates: Templates, address: Callable[[Figure], str]) -> None:
        super().__init__(document, templates)
        self.rows, self.address = Rows(uses_e=document.uses_e), address

    def phrase(self, phrase: Any) -> str:
        # A dollar sign followed by a digit or by another formula would not close the mathematics.
        return super().phrase(phrase).replace("\0\0", " ").replace("\0", "$")

    def text(self, words: str) -> str:
        # GitHub would still take \$ for the start of a formula.
        return re.sub(r"[\\`*_\[\]<>#|&~^@{}]", r"\\\g<0>", printable(words)).replace("$", "<span>\\$</span>")

    def inline(self, formula: Node) -> str:
        return self.as_digits(formula) or "\0" + safe("".join(self.rows.inline(formula)), is_inline=True) + "\0"

    def chains(self, chains: Sequence[Chain], stop: str) -> list[Row]:
        rows = self.rows.chains(chains, stop)
        widest = max(width(row.left) for row in rows) + max(width(row.right) for row in rows)
        reasons = [self._reason(row.reason) if row.reason else "" for row in rows]
        # A column of reasons stands beside the widest row, so where that is too wide each follows its own.
        in_column = widest + 0.8 * max(map(width, reasons)) < LINE + 4
        shown = []
        for row, reason in zip(rows, reasons, strict=True):
            left, right = safe(row.left), safe(row.right)
            if in_column or not reason:
                shown.append(Row(left, right, safe(reason)))
            elif width(rows[0].left + row.right) + 0.8 * width(reason) < LINE:
                shown.append(Row(left, rf"{right} \qquad {safe(reason)}"))
            else:
                shown += [Row(left, right), Row("", rf"\qquad\qquad {safe(reason)}")]
        return shown

    def _reason(self, reason: Any) -> str:
        parts = []
        for is_formula, run in groupby(["(", *self.templates.spans(reason), ")"], lambda span: isinstance(span, Node)):
            spans: list[Any] = list(run)
            parts += [*map(self.rows.printer.small, spans)] if is_formula else [rf"\text{{{escape(''.join(spans))}}}"]
        return "".join(parts)

    def display(self, displays: Sequence[Display], stop: str) -> Item:
        rows = self.rows.display(displays, stop)
        return {"rows": list(map(safe, rows)), "broken": is_broken(rows)}

    def figure(self, figure: Figure) -> Item:
        return {"address": self.address(figure)}
