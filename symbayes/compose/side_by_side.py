"""The document that compares several models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from symbayes.algebra.conclusions import distributed_as
from symbayes.algebra.posterior import Posterior
from symbayes.compose.respelling import mapped, respelling
from symbayes.compose.several import marginal_of
from symbayes.compose.statement import statement_of, without_working
from symbayes.compose.values import given_values
from symbayes.laws.joint import JointLaws
from symbayes.laws.law import Law
from symbayes.model.model import Model
from symbayes.notation.matrices import is_array
from symbayes.notation.tree import Group, Node, Rounded, names
from symbayes.notation.unicode import unicode
from symbayes.numerics.precision import Real, decimal_string
from symbayes.questions.answers import Answerer, Worked
from symbayes.questions.intervals import pieces_of
from symbayes.render.document import Document
from symbayes.render.templates import spans
from symbayes.steps.blocks import Block, Figure, Say, Section, Table, say

# In characters.
WIDEST_TABLE = 85


class Column(NamedTuple):
    """One model. In place of an answer there may be the reason that it has none."""

    name: str
    title: str | None
    summary: Sequence[Block]
    answers: Mapping[str, Worked | str]
    evidence: Worked | str


def side_by_side(
    columns: Sequence[Column], factors: Sequence[tuple[str, str, Real, int]], figures: Sequence[Figure]
) -> Document:
    sections = [
        Section(say("compare.model", name=column.name, title=column.title), list(column.summary)) for column in columns
    ]
    sections += [Section(say("compare.posteriors"), list(figures))] if figures else []
    answers = Section(say("compare.answers"))
    answers.add(*_tables_of_answers(columns))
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


def _tables_of_answers(columns: Sequence[Column]) -> list[Table]:
    """One table, with a column for each model, where that fits across a page; otherwise one for each question."""
    titled = []
    for question in columns[0].answers:
        worked = next((w for column in columns if isinstance(w := column.answers[question], Worked)), None)
        if worked and worked.solution.form is None:
            titled.append((worked.solution.heading, [_cell(column.answers[question]) for column in columns]))
    labels = [say("compare.name", name=column.name) for column in columns]
    cells = [cell for _, own in titled for cell in own]
    widest = max([*(len(unicode(cell)) for cell in cells if isinstance(cell, Node)), *(len(c.name) for c in columns)])
    longest = max((sum(len(unicode(s) if isinstance(s, Node) else s) for s in spans(h)) for h, _ in titled), default=0)
    if len(titled) > 1 and longest + len(columns) * (widest + 3) <= WIDEST_TABLE:
        return [Table((say("compare.question"), *labels), tuple((heading, *own) for heading, own in titled))]
    return [Table((say("compare.which"), heading), tuple(zip(labels, own, strict=True))) for heading, own in titled]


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
        return pieces_of(arithmetic, *((value, shading.law) if shading.kind == "hpd" else ([value], None)))
    return arithmetic.number(value)


def summary_of(stated: Model, answerer: Answerer) -> list[Block]:
    posterior, arithmetic, statement = answerer.posterior, answerer.arithmetic, statement_of(stated)
    if isinstance(posterior, Posterior):
        laws: list[Law | None] = [answerer.after.unknown]
    else:
        assert isinstance(answerer.after, JointLaws)
        laws = [marginal_of(unknown, posterior, answerer.after) for unknown in stated.unknowns]
    sentences = (block for block in without_working(statement.blocks) if isinstance(block, Say))
    section = Section(None, [sentence for sentence in sentences if sentence.key != "model.densities"])
    given = [
        value for value in given_values(answerer.bench) if not names(value) & names(Group("", tuple(stated.literals)))
    ]
    section.add(say("compare.values", values=given) if given else None)
    named = [law for law in laws if law and law.form and law.form.written()]
    if named:
        section.say("compare.posterior")
        section.show(
            [arithmetic.with_values(distributed_as(law.variable, law.given, law.symbolic)[0]) for law in named]
        )
    if unnamed := [u.whole for u, law in zip(stated.unknowns, laws, strict=True) if not any(law is n for n in named)]:
        section.say("compare.unnamed", x=unnamed)
    return list(mapped(section, respelling(stated)).blocks)
