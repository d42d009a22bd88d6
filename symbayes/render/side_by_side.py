"""The document that compares several models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from symbayes.notation.matrices import is_array
from symbayes.notation.tree import Node, Rounded
from symbayes.numerics.precision import Real, decimal_string
from symbayes.questions.answers import Worked
from symbayes.questions.intervals import pieces_of
from symbayes.render.document import Document
from symbayes.steps.blocks import Block, Figure, Say, Section, Table, say


class Column(NamedTuple):
    """One model. In place of an answer there may be the reason that it has none."""

    name: str
    summary: Sequence[Block]
    answers: Mapping[str, Worked | str]
    evidence: Worked | str


def side_by_side(
    columns: Sequence[Column], factors: Sequence[tuple[str, str, Real, int]], figures: Sequence[Figure]
) -> Document:
    sections = [Section(say("compare.model", name=column.name), list(column.summary)) for column in columns]
    sections += [Section(say("compare.posteriors"), list(figures))] if figures else []
    answers = Section(say("compare.answers"))
    for question, first in columns[0].answers.items():
        worked = next((w for c in columns if isinstance(w := c.answers[question], Worked)), first)
        if isinstance(worked, Worked) and worked.solution.form is None:
            rows = tuple((say("compare.name", name=column.name), _cell(column.answers[question])) for column in columns)
            answers.add(Table((say("compare.which"), worked.solution.heading), rows))
    evidence = Section(say("compare.factors"), [say("compare.method")])
    evidence.add(
        Table(
            (say("compare.which"), say("heading.evidence", logged=True)),
            tuple((say("compare.name", name=c.name), _cell(c.evidence)) for c in columns),
        )
    )
    shown = next((c.evidence.arithmetic.digits for c in columns if isinstance(c.evidence, Worked)), 4)
    for first, second, value, digits in factors:
        figure = Rounded(decimal_string(value, min(digits, shown), padded=True))
        evidence.say(
            "compare.factor",
            first=first,
            second=second,
            value=figure,
            favoured=first if value > 1 else second,
            even=figure.text.rstrip("0.") == "1" and value < 2,
        )
    for column in columns:
        if isinstance(column.evidence, str):
            evidence.say("compare.none", name=column.name, reason=column.evidence)
    return Document(say("compare.title"), [*sections, *([answers] if answers.blocks else []), evidence], uses_e=False)


def _cell(worked: Worked | str) -> Node | Say:
    if isinstance(worked, str) or worked.result is None:
        return say("compare.no_answer" if isinstance(worked, str) else "compare.no_value")
    return figure_of(worked, brief=True)


def figure_of(worked: Worked, *, brief: bool = False) -> Node:
    """An answer's value alone: a number, an interval, or the union of several."""
    arithmetic, value = worked.arithmetic, worked.solution.answer(worked.result)
    if not is_array(value):
        return (arithmetic.brief if brief else arithmetic.number)(arithmetic.snapped(value))
    shading = worked.solution.shading and worked.solution.shading(worked.result)
    if shading:
        return pieces_of(arithmetic, value if shading.kind == "hpd" else [value], shading.law)
    return arithmetic.number(value)
