"""The part of the notes in which the model's values go into the posterior."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.algebra.bench import Bench
from symbayes.algebra.conclusions import distributed_as
from symbayes.algebra.posterior import Posterior
from symbayes.families.forms import Form, Mixture, Points, Truncated, at
from symbayes.laws.quantities import COUNT
from symbayes.model.values import Values
from symbayes.notation.matrices import Groups, is_array
from symbayes.notation.tree import (
    DOTS,
    Apply,
    Big,
    Call,
    Compare,
    Const,
    Index,
    Mul,
    Node,
    Num,
    Sym,
    equals,
    names,
    node,
    size,
    walk,
)
from symbayes.questions.arithmetic import MOST_ROWS, Arithmetic, abridged
from symbayes.steps.blocks import Block, Display, Say, Section, Table, say


def with_the_data(bench: Bench, posterior: Posterior, arithmetic: Arithmetic, also: list[Node]) -> Section | None:
    values, x = bench.model.values, posterior.unknown.node
    section = Section(say("heading.data"))
    given = given_values(bench)
    if not given and not isinstance(posterior.form, Points):
        return None
    if given:
        section.add(*origins(bench))
        section.say("data.given", stages=len(values.stages))
        section.show(given)
    section.add(*prior_parameters(arithmetic))
    formulas = [bench.definitions[name] for name in posterior.defined] or [posterior.likelihood.reduced]
    statistics = statistics_in([*formulas, *posterior.form.formulas()], bench)
    known = [arithmetic.stated(s, value, 1) for s in statistics if (value := arithmetic.value(s)) is not None]
    if isinstance(posterior.form, Points):
        section.add(*((say("data.statistics"), Display(tuple(known))) if known else ()))
        _table_of_points(bench, posterior, arithmetic, section)
        return section
    known += worked_names([*posterior.defined, *also], arithmetic)
    if known:
        section.say("data.statistics")
        section.show(known)
    statement = distributed_as(x, bench.model.observed, posterior.form)[0]
    if any(isinstance(part, Compare) and part.operators == ("~",) for part in walk(statement)):
        section.say("data.posterior")
        section.show([arithmetic.with_values(statement)])
        if values.stages:
            _table_of_stages(bench, posterior, arithmetic, statistics, section)
    return section


def prior_parameters(arithmetic: Arithmetic) -> list[Block]:
    """Those of a prior that was given by its moments or quantiles."""
    model = arithmetic.bench.model
    believed = (name for belief in model.beliefs for name in belief.parameters)
    chains = [arithmetic.worked(name, model.values.scalars.get(name), arithmetic.value(name)) for name in believed]
    return [say("data.prior"), *chains] if any(chain.steps for chain in chains) else []


def about_the_future(bench: Bench, formulas: Sequence[Node], told: set[Node]) -> list[Say]:
    """What each further observation in the formulas is, and the values that go with it. Each joins `told`."""
    model, sentences = bench.model, list[Say]()
    for part in dict.fromkeys(part for formula in formulas for part in walk(formula)):
        if part in told or not isinstance(part, Sym) or not part.name.endswith("_new"):
            continue
        told.add(part)
        if like := next((v for v in model.data if f"{v.name}_new" == part.name), None):
            sentences.insert(0, say("future.observation", new=part, old=like.node))
        elif part in model.values.scalars:
            kind = (
                "trials"
                if part in bench.typed_as or _counts_trials(part, bench)
                else "count"
                if part == COUNT
                else "value"
            )
            sentences.append(say(f"future.{kind}", value=equals(part, model.values.scalars[part])))
    return sentences


def _counts_trials(new: Sym, bench: Bench) -> bool:
    slots = (slot for variable in bench.model.data for slot in variable.form.slots() if slot.keyword == "trials")
    return any(new.name.removesuffix("_new") in names(slot.argument) for slot in slots)


def worked_names(defined: Sequence[Node], arithmetic: Arithmetic) -> list[Node]:
    """The formula has been shown already, so here each name goes straight to its figures."""
    chains = (arithmetic.worked(name, arithmetic.bench.definitions[name], arithmetic.value(name)) for name in defined)
    return [
        Compare(tuple(step.relation for step in steps), (chain.left, *(step.formula for step in steps)))
        for chain in chains
        if (steps := chain.steps[1:])
    ]


def origins(bench: Bench) -> list[Say]:
    """Where the data were read from, by the file's name alone: its folder means nothing to a reader."""
    return [
        say(
            "data.read",
            x=s.name and Sym(s.name),
            file=s.path.name,
            columns=[f"“{c}”" for c in s.columns],
            rows=f"{s.rows:,}",
        )
        for s in dict.fromkeys(bench.model.sources)
    ]


def given_values(bench: Bench, stage: Values | None = None, room: int = 1) -> list[Node]:
    """`room` is how many times longer than usual a list may be before it is cut short."""
    model, values = bench.model, stage or bench.model.values
    believed = [name for belief in model.beliefs for name in belief.parameters]
    used = set(model.domains).union(*({v.name} | names(v.over_sample("sum", v.node)) for v in model.variables))
    scalars = [
        equals(key, formula) for key, formula in values.scalars.items() if key not in believed and names(key) <= used
    ]
    lists: list[Node] = []
    for name, listed in values.lists.items():
        if name in values.samples and any(map(is_array, listed[:1])):
            # One observation, or one group, at a time.
            letter = (Const("any"),) if isinstance(listed, Groups) else ()
            rows = list(enumerate(listed, 1))
            kept = rows if len(rows) <= room * MOST_ROWS else [*rows[:3], rows[-1]]
            lists += [equals(Index(Sym(name), (*letter, Num(k))), abridged(row, node, room)) for k, row in kept]
            lists[-1:-1] = [DOTS] if len(kept) < len(rows) else []
        else:
            lists.append(equals(Sym(name), abridged(listed, node, room)))
    return [*scalars, *(equals(key, formula) for key, formula in values.summaries.items()), *lists]


def statistics_in(formulas: Sequence[Node], bench: Bench) -> list[Node]:
    """The means and sums over the data that the formulas use, other than those that were given."""
    parts, means = dict.fromkeys(part for formula in formulas for part in walk(formula)), _named_means(bench)
    return [
        p
        for p in parts
        if (
            (isinstance(p, Call) and p.name == "mean")
            or (isinstance(p, Big) and p.operator != "list" and any(isinstance(q, Index) for q in walk(p.body)))
            or p in means
        )
        and p not in bench.model.values.summaries
        and not bench.is_open(p)
    ]


def _named_means(bench: Bench) -> list[Node]:
    return [name for name in bench.definitions if isinstance(name, Sym) and name.name.endswith("_bar")]


def _table_of_points(bench: Bench, posterior: Posterior, arithmetic: Arithmetic, section: Section) -> None:
    """Prior, likelihood, product and posterior; with the likelihood's constant wherever the data settle it."""
    prior, form, x, likelihood = posterior.prior, posterior.form, posterior.unknown.node, posterior.likelihood
    assert isinstance(prior, Points) and isinstance(form, Points) and posterior.weight is not None
    is_full = arithmetic.value(likelihood.constant) is not None and arithmetic.value(posterior.weight) is not None
    scale = likelihood.constant if is_full else Num(1)

    def cell(formula: Node) -> Node:
        value = arithmetic.value(formula)
        return arithmetic.filled(formula) if value is None else arithmetic.brief(value)

    rows: list[tuple[Node | None, ...]] = []
    solved = arithmetic.value(posterior.weight) is not None
    for value, mass, share in zip(prior.values, prior.masses, form.masses, strict=True):
        height = Mul((scale, at(likelihood.reduced, x, value)))
        if solved:
            rows.append(
                (value, mass if size(mass) <= 3 else cell(mass), cell(height), cell(Mul((mass, height))), cell(share))
            )
        else:
            rows.append((value, mass))
    observed = bench.model.observed
    header = (x, say("table.prior"), say("table.likelihood"), say("table.product"), say("table.posterior"))
    if solved:
        rows.append((say("table.total"), Num(1), None, cell(Mul((scale, posterior.weight))), Num(1)))  # type: ignore[arg-type]
    section.say(
        "data.table" if solved else "data.prior_table",
        likelihood=Apply(Sym("p"), observed, (x,)) if is_full else Apply(Sym("L"), (x,)),
    )
    section.add(Table(header[: len(rows[0])], tuple(rows), total=solved))


def _table_of_stages(
    bench: Bench, posterior: Posterior, arithmetic: Arithmetic, statistics: list[Node], section: Section
) -> None:
    values, x = bench.model.values, posterior.unknown.node
    before, after = (_with_any_truncation(form, x) if form else None for form in (posterior.prior, posterior.form))
    if after is None or isinstance(posterior.form, Mixture):
        return
    columns = [*dict.fromkeys(count for _, count in values.samples.values()), *statistics[:2]]
    current = arithmetic.with_values(before, brief=True) if isinstance(before, Node) else None
    rows: list[tuple[Node | None, ...]] = []
    for k, stage in enumerate(values.stages, 1):
        figures = [arithmetic.value(column, stage.scope()) for column in columns]
        updated = arithmetic.with_values(after, brief=True, scope=values.up_to(k).scope(bench.definitions))
        rows.append((Num(k), current, *(None if f is None else arithmetic.brief(f) for f in figures), updated))
        current = updated
    section.say("data.stages")
    header: tuple[Node | Say, ...] = (say("table.stage"), say("table.prior"), *columns, say("table.posterior"))
    # With their ranges, two distributions do not fit in one row; each prior is in the row above.
    kept = [k for k in range(len(header)) if k != 1 or not isinstance(posterior.form, Truncated)]
    section.add(Table(tuple(header[k] for k in kept), tuple(tuple(row[k] for k in kept) for row in rows)))


def _with_any_truncation(form: Form, x: Node) -> Node | None:
    written, inside = form.written(), form.support.written(x)
    return Call("truncated", (written, inside)) if written and inside and isinstance(form, Truncated) else written
