"""Reads the sides of a working's steps, and tests one against another in each situation that applies."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import product

from symbayes.checker import givens
from symbayes.checker.aliases import adopt_aliases
from symbayes.checker.chains import Statement
from symbayes.checker.comparing import TOLERANCE, Comparison, compared
from symbayes.checker.definitions import Definition, collect
from symbayes.checker.findings import Finding
from symbayes.checker.landmarks import landmarks
from symbayes.checker.left_sides import complete_left_sides
from symbayes.checker.naming import Reading
from symbayes.checker.oracle import SOME_CONSTANT, Oracle
from symbayes.checker.parser import parse
from symbayes.checker.reading import Reader
from symbayes.checker.rows import depths
from symbayes.checker.scope import Computed, Let
from symbayes.checker.sides import Side, Step
from symbayes.checker.situations import Situation
from symbayes.checker.tokens import Token, Unreadable
from symbayes.checker.vocabulary import Vocabulary
from symbayes.errors import SymbayesError
from symbayes.model.model import Model
from symbayes.notation.tree import (
    ONE,
    Apply,
    Big,
    Call,
    Derivative,
    Frac,
    Index,
    Mul,
    Node,
    Num,
    Pow,
    Rounded,
    Sym,
    call,
    names,
    node,
    walk,
)
from symbayes.steps.blocks import Say
from symbayes.steps.verdict import Verdict

MOST_EXAMPLES = 4
MOST_PAIRS = 60
LONGEST_WORLD = 12


def _objective(tokens: list[Token]) -> list[Token]:
    """What follows arg max or arg min and its subscript; nothing if the side is not of that kind."""
    starts = ("".join(token.text for token in tokens[:k]) for k in range(7))
    k = next((k for k, text in enumerate(starts) if text in ("argmax", "argmin")), None)
    if k is None or k == len(tokens):
        return []
    rest = tokens[k:]
    if rest[0].is_("_"):
        return rest[
            next(
                (j + 2 for j, (_, depth) in enumerate(depths(rest[1:])) if not depth and (j or not rest[1].is_("{"))),
                len(rest),
            ) :
        ]
    return rest


class Examiner:
    def __init__(self, model: Model, vocabulary: Vocabulary, statements: Sequence[Statement]) -> None:
        self.model, self.vocabulary, self.oracle = model, vocabulary, Oracle(model)
        self.reader = Reader(self.oracle, vocabulary)
        self._hypotheses = givens.hypotheses_in(statements)
        self.statements = [s for s in statements if not givens.is_range(s, vocabulary.names) and s.style != "aside"]
        complete_left_sides(self.statements, vocabulary)
        asides = [s for s in statements if s.style == "aside" and len(s.relations) == 1]
        self._collect_definitions(asides)
        # Letters that are only guessed to be the model's variables, until a step bears the guess out.
        self.doubted = adopt_aliases(self.statements, self.reader)
        if self.doubted:
            self._collect_definitions(asides)
        self.reader.inferred |= givens.values_named(self.statements, self.reader)
        self.findings: list[Finding] = []
        self.mentions = Counter(token.text for s in self.statements for side in s.sides for token in side)
        self.everything = tuple(
            variable.whole for variable in self.oracle.extended.variables if variable.name not in self.oracle.data
        )
        self.position = 0

    def _collect_definitions(self, asides: Sequence[Statement]) -> None:
        labels = {
            k: d for k, d in collect(asides, self.raw, self.reader.is_open).items() if not d.named and "(" not in k
        }
        self.reader.definitions = labels | collect(self.statements, self.raw, self.reader.is_open)

    def raw(self, statement: Statement, side: int) -> Node | None:
        try:
            return parse(statement.sides[side], self.vocabulary, lambda *_: 0).tree
        except Unreadable:
            return None

    def move_to(self, position: int) -> None:
        """H₀, and a name for a figure such as l or B₀₁, may be given a new meaning for each question."""
        self.position, statement = position, self.statements[position]
        line = statement.relations[0].line if statement.relations else 0
        self.reader.hypotheses = {name: event for name, event in self._hypotheses if event[0].line <= line}
        for name, options in self._restated.items():
            self.reader.definitions[name] = min(options, key=lambda d: abs(d.statement.relations[0].line - line))

    @cached_property
    def _restated(self) -> dict[str, list[Definition]]:
        def is_passing(name: str, definition: Definition) -> bool:
            raw = self.raw(definition.statement, definition.side)
            return bool(re.fullmatch(r"BF?_\d\d", name)) or (raw is not None and not names(raw))

        found: dict[str, list[Definition]] = {
            name: [] for name, definition in self.reader.definitions.items() if is_passing(name, definition)
        }
        for statement in self.statements if found else ():
            for name, definition in collect([statement], self.raw, self.reader.is_open).items():
                if name in found and is_passing(name, definition):
                    found[name].append(definition)
        return {name: options for name, options in found.items() if len(options) > 1}

    @cached_property
    def landmarks(self) -> list[Node]:
        return landmarks(self.oracle)

    @cached_property
    def _raws(self) -> list[Node]:
        return [raw for s in self.statements for k in range(len(s.sides)) if (raw := self.raw(s, k))]

    @cached_property
    def written(self) -> set[str]:
        """Every name in the working, in the model's spelling if it has one."""
        return {self.vocabulary.own(name) or name for raw in self._raws for name in names(raw)}

    @cached_property
    def _longest(self) -> int:
        entries = (
            i.value
            for raw in self._raws
            for p in walk(raw)
            if isinstance(p, Index)
            for i in p.indices
            if isinstance(i, Num)
        )
        return int(max((k for k in entries if k <= LONGEST_WORLD), default=0))

    @cached_property
    def general(self) -> Situation:
        values, believed = (
            self.model.values.empty(),
            [name for belief in self.model.beliefs for name in belief.parameters],
        )
        values.scalars = {k: f for k, f in self.model.values.scalars.items() if k in (*self.model.literals, *believed)}
        return Situation(self.oracle, values, self._longest, is_general=True)

    @cached_property
    def _examples(self) -> list[tuple[int, Situation]]:
        """The model's own values, and then the values after each run of assignments in the working."""
        stated = replace(self.model.values, scalars=self.oracle.model.values.scalars | self.model.values.scalars)
        found = [(-1, Situation(self.oracle, stated, self._longest))] if self.model.values else []
        assigned: list[tuple[Node, Node]] = []
        runs = [(k, pairs) for k, statement in enumerate(self.statements) if (pairs := self.assignments(statement))]
        for (k, pairs), following in zip(runs, [*runs[1:], None], strict=False):
            assigned += pairs
            is_last = (
                following is None
                or any(s.relations and s.style != "inline" for s in self.statements[k + 1 : following[0]])
                or any(key in dict(assigned) for key, _ in following[1])
            )
            if is_last and (values := givens.with_values(stated, assigned, self.oracle)) is not None:
                found.append((k, Situation(self.oracle, values, self._longest)))
        return found

    def situations(self) -> Iterator[Situation]:
        yield self.general
        nearest = sorted(self._examples, key=lambda e: (e[0] >= 0, e[0] > self.position, abs(e[0] - self.position)))
        yield from (situation for _, situation in nearest[:MOST_EXAMPLES])

    def assignments(self, statement: Statement) -> list[tuple[Node, Node]]:
        """n = 10, ȳ = 2.5 or a = b = 1: numbers for the model's constants and data."""
        if not statement.relations or any(relation.text not in ("=", "approx") for relation in statement.relations):
            return []
        raws = [self.raw(statement, k) for k in range(len(statement.sides))]
        if (
            raws[-1] is None
            or names(raws[-1])
            or any(isinstance(p, Apply) or getattr(p, "name", "") == "dots" for p in walk(raws[-1]))
        ):
            return []
        found = []
        for tokens, raw in zip(statement.sides[:-1], raws, strict=False):
            with suppress(Unreadable):
                tree = (
                    Sym(own)
                    if isinstance(raw, Sym) and (own := self.vocabulary.indexed(raw.name))
                    else next(self.reader.readings(tokens, None)).tree
                )
                inner = tree.base if isinstance(tree, Pow) and tree.exponent == Num(2) else tree
                is_statistic = (
                    isinstance(tree, Big)
                    and any(isinstance(p, Index) and tree.index in p.indices for p in walk(tree.body))
                ) or (isinstance(tree, Call) and tree.name == "mean")
                if (
                    (isinstance(inner, Sym) or is_statistic)
                    and names(tree)
                    and names(tree) <= {*self.oracle.model.domains, *self.oracle.data}
                ):
                    found.append((tree, next(self.reader.readings(statement.sides[-1], None)).tree))
        return found

    @cached_property
    def valued(self) -> set[str]:
        found = set()
        for _, situation in self._examples:
            values = situation.values
            found |= {*values.lists, *values.summarised}.union(*map(names, values.scalars))
        return found | {"i", "j", "k"} - set(self.oracle.model.domains)

    def is_valued(self, reading: Reading) -> bool:
        return names(reading.tree) <= self.valued

    def side(
        self, tokens: list[Token], subject: Node | None, *, conditional: bool = False, as_distribution: bool = False
    ) -> Side:
        if not tokens:
            raise Unreadable("one side of it is missing")
        if (objective := _objective(tokens)) and self.oracle.peaks:
            return Side(tokens, self._optima(self.side(objective, subject)))
        readings = list(self.reader.readings(tokens, subject, conditional=conditional, as_distribution=as_distribution))
        if len(tokens) == 1 and (sample := self.vocabulary.indexed(tokens[0].text)) and not conditional:
            readings.append(replace(readings[0], tree=Sym(sample)))
        return Side(tokens, readings, subject, as_distribution, conditional)

    def _optima(self, objective: Side) -> list[Reading]:
        """Whichever of the posterior mode and the maximum likelihood estimate is a turning point of the objective."""
        x, t = self.oracle.model.unknowns[0].node, Sym("_t")

        def is_flat(f: Node, peak: Node) -> bool:
            there, beside = (
                Let(t, at, Derivative(Let(x, Mul((t, peak)), f), t)) for at in (ONE, node(Fraction(9, 10)))
            )
            # In some worlds the peak is at the end of the range, where the slope need not vanish.
            with suppress(SymbayesError, ArithmeticError, TypeError, ValueError):
                return any(abs(world.real(Frac(there, beside))) < TOLERANCE for world in self.general.worlds)
            return False

        found = [peak for peak in self.oracle.peaks if any(is_flat(r.tree, peak) for r in objective.readings[:4])]
        if not found:
            raise Unreadable("this optimum is neither the posterior mode nor the maximum likelihood estimate")
        return [Reading(peak, is_abstract=True) for peak in found]

    def reread(self, side: Side, inferred: Mapping[str, Node] = {}, believed: Mapping[Node, Node] = {}) -> Side:
        """The side as it reads with other meanings for some names or densities."""
        reader = self.reader
        self.reader = replace(
            reader, inferred={**reader.inferred, **inferred}, believed={**reader.believed, **believed}
        )
        try:
            return self.side(
                side.tokens, side.subject, conditional=side.conditional, as_distribution=side.as_distribution
            )
        finally:
            self.reader = reader

    def note(self, tokens: Sequence[Token], relation: Token, verdict: str, reason: Say) -> Finding:
        lines = [token.line for token in tokens] or [relation.line]
        self.findings.append(
            Finding(lines[0], min(lines[0], relation.line), lines[-1], verdict, reason, relation=relation.text)
        )
        return self.findings[-1]

    def test(
        self, before: Side, relation: str, side: Side, about: Sequence[tuple[Node, ...]], *, narrow: bool = False
    ) -> Comparison:
        """Holds if any reading of the two does, in any situation. Otherwise, the likeliest reading's outcome."""
        pairs = sorted(product(enumerate(before.readings), enumerate(side.readings)), key=lambda p: p[0][0] + p[1][0])
        failures: list[Comparison] = []
        for situation in self._situations_for(before.reading, side.reading):
            for position, ((_, a), (_, b)) in enumerate(pairs[:MOST_PAIRS]):
                is_loose = (
                    relation != "="
                    or a.is_distribution
                    or b.is_distribution
                    or SOME_CONSTANT in walk(Mul((a.tree, b.tree)))
                )
                for varied in about if is_loose else about[:1]:
                    try:
                        found = self.compared(a, relation, b, varied, situation)
                    except Unreadable as error:
                        found = Comparison(Verdict.UNDECIDED, str(error))
                    if found.verdict is Verdict.HOLDS:
                        if narrow:
                            side.settle_on(b, before, relation)
                        return found
                    failures += [found] if not position and varied == about[0] else []
        return failures[0]

    def _situations_for(self, a: Reading, b: Reading) -> list[Situation]:
        """Figures are judged first at the values given, and formulas at any values."""
        general, *examples = self.situations()
        parts = list(walk(Mul((a.tree, b.tree))))
        if examples and any(isinstance(part, Computed) for part in parts):
            return examples  # at random values, the engine's numerical methods can take very long
        is_numerical = not names(b.tree) or any(isinstance(part, Rounded) for part in parts)
        return [*examples, general] if is_numerical else [general, *examples]

    def holds_otherwise(self, step: Step) -> bool:
        """Whether the side before has another reading that both follows from its own predecessor and leads here."""
        before, about = step.before, step.chain.about
        for reading in (r for r in before.set_aside if not any(r is kept for kept in before.readings)):
            other = replace(before, readings=[reading])
            if before.source and self.test(other, step.relation, step.side, about).verdict is Verdict.HOLDS:
                earlier, relation = before.source
                earlier = replace(earlier, readings=earlier.set_aside or earlier.readings)
                if self.test(earlier, relation, other, about).verdict is Verdict.HOLDS:
                    return True
        return False

    def compared(
        self,
        a: Reading,
        relation: str,
        b: Reading,
        varied: tuple[Node, ...],
        situation: Situation,
        *,
        quickly: bool = False,
    ) -> Comparison:
        found = compared(a, relation, b, varied, self.everything, situation, quickly=quickly)
        is_logged = relation == "propto" and isinstance(a.tree, Call) and a.tree.name == "log"
        if found.verdict is not Verdict.HOLDS and (
            is_logged or (relation == "~" and a.subject is not None and names(a.subject) & self.oracle.unknowns)
        ):
            # People write ∝ between logs that differ by a constant, and ~ for a truncated distribution.
            loose = [replace(r, tree=call("exp", r.tree)) if is_logged else r for r in (a, b)]
            other = compared(loose[0], "propto", loose[1], varied, self.everything, situation, quickly=quickly)
            return other if other.verdict is Verdict.HOLDS or is_logged else found
        return found

    def holds(
        self, a: Reading, relation: str, b: Reading, varied: tuple[Node, ...] = (), situation: Situation | None = None
    ) -> bool:
        """In the situation, or else for any values. One quick trial comes first, since most guesses fail it."""
        return all(
            self.compared(a, relation, b, varied, situation or self.general, quickly=quickly).verdict is Verdict.HOLDS
            for quickly in (True, False)
        )
