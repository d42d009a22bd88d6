"""Chains and displays as rows of LaTeX that fit a line, for every format that typesets mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from symbayes.notation.latex import LatexPrinter
from symbayes.notation.tree import Node
from symbayes.render.breaking import broken, width
from symbayes.steps.blocks import Chain, Display

# The text of a page is 42 ems wide; the rest allows for the estimate's error.
LINE = 40.0
NARROWEST_RIGHT = 29.0


class Row(NamedTuple):
    left: str
    right: str
    reason: Any = None

    @property
    def continues(self) -> bool:
        """Whether it is the rest of a formula that began on the row above."""
        return self.right.startswith(r"\qquad")


def is_broken(rows: Sequence[str]) -> bool:
    return any(Row("", row).continues for row in rows)


class Rows:
    def __init__(self, line: float = LINE, *, uses_e: bool) -> None:
        self.line, self.printer = line, LatexPrinter(uses_e=uses_e)
        self._compact = LatexPrinter(compact=True, uses_e=uses_e)

    def inline(self, formula: Node) -> list[str]:
        """In pieces, between which a line of text may break."""
        return broken(formula, self._compact, min(self.line - 2, LINE / 2))

    def chains(self, chains: Sequence[Chain], stop: str) -> list[Row]:
        lefts = [self.printer(chain.left) for chain in chains]
        widest = max((width(self.printer(step.formula)) for chain in chains for step in chain.steps), default=0)
        margin = max(map(width, lefts))
        # A wide left side takes a row of its own, unless everything fits beside it.
        hanging = margin > max(self.line - NARROWEST_RIGHT, 2) and margin + widest + 2 > self.line
        room = self.line - 2 - (1 if hanging else margin)
        rows: list[Row] = []
        for chain, left in zip(chains, lefts, strict=True):
            own = [Row("", line) for line in broken(chain.left, self.printer, room)] if hanging else []
            start = len(own)
            for step in chain.steps:
                first, *rest = broken(step.formula, self.printer, room)
                side = f"{self.printer.RELATIONS[step.relation]} {first}"
                if (
                    len(own) > start
                    and not (step.rule or own[-1].reason or rest)
                    and width(own[-1].right + side) < room
                ):
                    own[-1] = own[-1]._replace(right=f"{own[-1].right} {side}")
                    continue
                own += [
                    Row("", (r"\quad " if hanging else "") + side),
                    *(Row("", rf"\qquad {{}}{line}") for line in rest),
                ]
                own[-1] = own[-1]._replace(reason=step.rule)
            own = own or [Row("", "")]
            own[0] = own[0]._replace(left="" if hanging else left)
            last = chain is chains[-1]
            own[-1] = own[-1]._replace(right=own[-1].right + (stop if last else ","))
            rows += own
        return rows

    def display(self, displays: Sequence[Display], stop: str) -> list[str]:
        rows: list[str] = []
        for display in displays:
            start = len(rows)
            for statement in display.statements:
                first, *rest = broken(statement, self.printer, self.line - 2)
                if len(rows) > start and not rest and width(rows[-1]) + width(first) + 2 < self.line - 2:
                    rows[-1] += rf" \qquad {first}"
                else:
                    rows += [first, *(rf"\qquad {{}}{line}" for line in rest)]
                rows[-1] += ","
        rows[-1] = rows[-1][:-1] + stop
        return rows
