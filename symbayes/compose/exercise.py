"""A model set as a problem: what is given, and what is asked."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.compose.statement import without_working
from symbayes.compose.values import about_the_future, given_values, origins, statistics_in
from symbayes.families.forms import Points
from symbayes.notation.tree import DOTS, Node, walk
from symbayes.questions.arithmetic import Arithmetic
from symbayes.steps.blocks import Listing, Say, Section, Table, say

# A student needs every value, so lists run longer than in notes.
ROOM = 5


def task_for(heading: Say, **slots: object) -> Say:
    if heading.key == "heading.conditional_on":
        return say("exercise.suppose", values=heading.slots["values"], task=task_for(heading.slots["heading"]))
    return say(heading.key.replace("heading.", "task."), **{"heading": heading, **slots, **heading.slots})


def problem_of(
    statement: Section, arithmetic: Arithmetic, tasks: Sequence[Say], working: Sequence[Node]
) -> list[Section]:
    """`working` holds the formulas of the solutions, which show what the student must be told."""
    bench, problem = arithmetic.bench, Section(None, without_working(statement.blocks))
    stages, stated = bench.model.values.stages, list[Node]()
    problem.add(*origins(bench))
    for stage, values in enumerate(stages or [bench.model.values], 1):
        if given := given_values(bench, values, ROOM):
            problem.say("exercise.values", stage=stage if stages else None)
            problem.show(given)
            stated += given
    if any(DOTS in walk(formula) for formula in stated):
        statistics = statistics_in(working, bench)
        if known := [arithmetic.stated(s, x, 4) for s in statistics if (x := arithmetic.value(s)) is not None]:
            problem.say("data.statistics")
            problem.show(known)
    for unknown in bench.model.unknowns:
        if isinstance(form := unknown.form, Points):
            problem.say("data.prior_table")
            problem.add(Table((unknown.node, say("table.prior")), tuple(zip(form.values, form.masses, strict=True))))
    problem.add(*about_the_future(bench, working, set()))
    return [problem, Section(say("exercise.tasks"), [Listing(tuple(tasks))])]
