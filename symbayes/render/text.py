"""Notes for a terminal."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

from symbayes.errors import printable
from symbayes.notation.tree import Node
from symbayes.notation.unicode import unicode
from symbayes.render.page import Item, Page
from symbayes.steps.blocks import Chain, Display

WIDTH = 96
NO_BREAK = "\u00a0"
SHORT_BRACKET = re.compile(r"(?:[ΣΠ]\S* )?\([^()]{1,24}\)")


def columns(text: str) -> int:
    return sum(not unicodedata.combining(c) for c in text)


def _wrapped(text: str, width: int = WIDTH, indent: str = "") -> list[str]:
    text = SHORT_BRACKET.sub(lambda found: found[0].replace(" ", NO_BREAK), text)
    lines = textwrap.wrap(text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
    return [line.replace(NO_BREAK, " ") for line in lines]


class TextPage(Page):
    LAYOUT = "notes.txt"

    def render(self, **options: Any) -> str:
        return super().render(wrapped=_wrapped, columns=columns, aligned=_aligned).replace(NO_BREAK, " ")

    def text(self, words: str) -> str:
        return printable(words)

    def inline(self, formula: Node) -> str:
        shown = unicode(formula)
        return shown.replace(" ", NO_BREAK) if len(shown) < WIDTH // 2 else shown

    def chains(self, chains: Sequence[Chain], stop: str) -> list[str]:
        lines: list[str] = []
        for chain in chains:
            left = unicode(chain.left)
            rows: list[list[str]] = []
            for step in chain.steps:
                side, reason = (
                    f"{unicode.RELATIONS[step.relation]} {unicode(step.formula)}",
                    self.phrase(step.rule or ""),
                )
                if rows and not (reason or rows[-1][1]) and columns(left + rows[-1][0] + side) < WIDTH - 8:
                    rows[-1][0] += " " + side
                else:
                    rows.append([side, reason])
            if columns(left) > 24 or not rows:
                lines, left = [*lines, left], "   "
            for position, (side, reason) in enumerate(rows):
                start = left if not position else " " * columns(left)
                lines += _wrapped(f"{start} {side}", WIDTH - 4, " " * (columns(left) + 5))
                gap = WIDTH - 6 - columns(lines[-1]) - columns(reason)
                if reason and gap < 2:
                    lines.append(" " * (WIDTH - 6 - columns(reason)) + f"[{reason}]")
                elif reason:
                    lines[-1] += " " * gap + f"[{reason}]"
        return lines

    def display(self, displays: Sequence[Display], stop: str) -> Item:
        lines: list[str] = []
        for display in displays:
            start = len(lines)
            for statement in display.statements:
                shown = unicode(statement) + ("," if statement is not display.statements[-1] else "")
                if (
                    len(lines) > start
                    and not display.boxed
                    and columns(lines[-1] + shown) < WIDTH - 10
                    and lines[-1][0] != " "
                ):
                    lines[-1] += "   " + shown
                else:
                    lines += _wrapped(shown, WIDTH - 6, "    ")
        return {"rows": lines}


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(columns, column)) for column in zip(*rows, strict=True)]
    return [
        "   ".join(" " * (width - columns(cell)) + cell for cell, width in zip(row, widths, strict=True))
        for row in rows
    ]
