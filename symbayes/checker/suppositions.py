"""A step that is false in general may be meant for a case that the words around it set up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from symbayes.checker.chains import Statement
from symbayes.checker.examiner import Examiner
from symbayes.checker.findings import CORRECT
from symbayes.checker.named import other_keywords
from symbayes.checker.naming import SOME_TERM
from symbayes.checker.oracle import SOME_CONSTANT
from symbayes.checker.products import UNSTATED
from symbayes.checker.scope import Let, close_to, derivative
from symbayes.checker.sides import Outcome, Side, Step
from symbayes.checker.tokens import Unreadable
from symbayes.families.forms import Named
from symbayes.notation.evaluate import root_of
from symbayes.notation.tree import INF, ONE, ZERO, Add, Integral, Mul, Node, Sym, equals, names, walk
from symbayes.notation.tree import replace as substitute
from symbayes.steps.blocks import say
from symbayes.steps.verdict import Verdict

# How many statements before a step, and after it, may set up its case.
BEFORE, AFTER = 8, 3
UP_TO_A_CONSTANT = re.compile(
    r"(ignor|omit|dropp|discard|neglect|leav|remov|disregard)\w*\b[^.]{0,60}\b(constant|terms?\b|factors?\b)"
    r"|up to (an? |the |some )?([\w-]+ ){0,2}(constant|proportionality|factor)",
    re.I,
)


class Suppositions:
    """Each rule takes a step that did not hold, and tests what else it may have meant."""

    def __init__(self, examiner: Examiner) -> None:
        self.examiner, self.oracle = examiner, examiner.oracle

    def explain(self, step: Step) -> Outcome | None:
        rules = (
            self._other_left_side,
            self._up_to_a_constant,
            self._antiderivative,
            self._own_convention,
            self._special_case,
        )
        return next(filter(None, (rule(step) for rule in rules)), None)

    def _holds(self, step: Step, before: Side, side: Side) -> bool:
        return self.examiner.test(before, step.relation, side, step.chain.about).verdict is Verdict.HOLDS

    def _other_left_side(self, step: Step) -> Outcome | None:
        """In "and this is ∝ …", it may be any of the model's densities."""
        if step.position - 1 not in step.statement.guessed or step.relation != "propto":
            return None
        about = [tuple(unknown.whole for unknown in self.oracle.model.unknowns)]
        for role in ("posterior", "likelihood", "prior"):
            with suppress(Unreadable):
                left = self.examiner.side([step.sign._replace(kind="word", text=role)], None)
                if self.examiner.test(left, "propto", step.side, about).verdict is Verdict.HOLDS:
                    return Outcome(CORRECT, say("check.holds", model=True, remarks=[f"it: the {role}"]))
        return None

    def _up_to_a_constant(self, step: Step) -> Outcome | None:
        """The words before it say that constants are being dropped."""
        paragraph = re.split(r"\$\$|\\\]|\\end\{", step.statement.context)[-1][-250:]
        if step.relation != "=" or not UP_TO_A_CONSTANT.search(paragraph):
            return None
        if not names(step.right.tree) & names(Mul(step.chain.about[0])):
            return None
        as_term = replace(step.side, readings=[replace(r, tree=Add((r.tree, SOME_TERM))) for r in step.side.readings])
        if self._holds(replace(step, relation="propto"), step.before, step.side) or self._holds(
            step, step.before, as_term
        ):
            return Outcome(CORRECT, say("check.up_to_constant"))
        return None

    def _antiderivative(self, step: Step) -> Outcome | None:
        """An integral with no limits, whose variable is still there afterwards."""
        raw, whole = step.left.raw, step.left.tree
        if not (isinstance(raw, Integral) and raw.low == UNSTATED and isinstance(whole, Integral)):
            return None
        is_open = names(whole.variable) & names(step.right.tree)
        if is_open and self._holds(
            step,
            Side.of(whole.body),
            Side.of(derivative(substitute(step.right.tree, {SOME_TERM: ZERO}), whole.variable)),
        ):
            return Outcome(CORRECT, say("check.holds", model=False, remarks=["it: an antiderivative"]))
        return None

    def _own_convention(self, step: Step) -> Outcome | None:
        """A working that restates the model with a scale for its rate has shown which it means from then on."""
        left, conventions = step.left, self.examiner.vocabulary.conventions
        variable = next((v for v in self.oracle.model.variables if left.subject in (v.node, v.whole)), None)
        if (
            not (variable and isinstance(variable.form, Named) and step.right.is_distribution)
            or left.given & self.oracle.data
        ):
            return None
        family = variable.form.family
        for parameter in family.parameters:
            for keyword in (
                (parameter, *other_keywords(family, parameter)) if (family.name, parameter) not in conventions else ()
            ):
                conventions[family.name, parameter] = keyword
                if self._holds(step, step.before, self.examiner.reread(step.side)):
                    return Outcome(
                        CORRECT,
                        say(
                            "check.holds", model=True, remarks=[f"the parameter: the {keyword} of the {family.called}"]
                        ),
                    )
                del conventions[family.name, parameter]
        return None

    def _special_case(self, step: Step) -> Outcome | None:
        """As in "when τ = σ", "as a → 0" or "at θ = ½"."""
        examiner, both = self.examiner, Mul((step.left.tree, step.right.tree))
        # Any two functions are proportional at one point.
        is_loose = (
            step.relation in ("propto", "~")
            or step.right.is_distribution
            or SOME_CONSTANT in walk(both)
            or SOME_TERM in walk(both)
        )
        near = examiner.statements[max(0, examiner.position - BEFORE) : examiner.position]
        near += [s for s in examiner.statements[examiner.position + 1 :][:AFTER] if s.style == "inline"]
        cases = [
            (x, value)
            for statement in near
            for x, value in self._settings(statement)
            if names(x) <= names(both) and not (names(x) & self.oracle.unknowns and (is_loose or names(value)))
        ]
        for case in dict.fromkeys([tuple(dict(cases).items()), *((each,) for each in cases)] if cases else ()):
            if self._holds(step, *(_given(side, case) for side in (step.before, step.side))):
                return Outcome(
                    CORRECT, say("check.special_case", values=[equals(x, _shown(value)) for x, value in case])
                )
        return None

    def _settings(self, statement: Statement) -> Iterator[tuple[Node, Node]]:
        """The constants or unknowns that it sets, each with its value."""
        relations = {sign.text for sign in statement.relations}
        if relations not in ({"="}, {"to"}) or any(len(side) > 8 for side in statement.sides[:-1]):
            return
        with suppress(Unreadable):
            *lefts, last = (self.examiner.side(tokens, None).reading for tokens in statement.sides)
            for left in lefts:
                roots = root_of(left.tree)
                is_own = names(left.tree) <= {*self.oracle.model.domains, *self.oracle.unknowns}
                if (
                    roots
                    and is_own
                    and isinstance(next(iter(roots)), Sym)
                    and not left.definitions
                    and not names(left.tree) & names(last.tree)
                ):
                    yield (
                        left.tree,
                        close_to(last.tree) if relations == {"to"} or last.tree in (ZERO, INF) else last.tree,
                    )


def _shown(value: Node) -> Node:
    return next((end for end in (ZERO, ONE, INF) if close_to(end) == value), value)


def _given(side: Side, case: tuple[tuple[Node, Node], ...]) -> Side:
    def at(tree: Node) -> Node:
        for x, value in case:
            tree = Let(x, value, tree)
        return tree

    return replace(side, readings=[replace(reading, tree=at(reading.tree)) for reading in side.readings])
