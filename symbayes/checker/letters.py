"""Letters that nothing defines: other names for the model's own, customary names, or slips."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations

from symbayes.checker.examiner import Examiner
from symbayes.checker.findings import CORRECT, UNSURE, WRONG
from symbayes.checker.naming import Reading
from symbayes.checker.scope import FREE
from symbayes.checker.sides import Outcome, Step
from symbayes.checker.tokens import Unreadable
from symbayes.notation.tree import Node, Sym, call, equals, size
from symbayes.notation.tree import replace as substitute
from symbayes.steps.blocks import say

MOST_GUESSES = 700
MOST_LANDMARKS = 16


def _stem(name: str) -> str:
    return name.split("_")[0]


class StrangeLetters:
    def __init__(self, examiner: Examiner) -> None:
        self.examiner, self.oracle = examiner, examiner.oracle

    def explain(self, step: Step) -> Outcome | None:
        left, right = step.left, step.right
        is_identity = left.free == right.free and not left.is_abstract and min(size(left.tree), size(right.tree)) > 3
        if is_identity or not left.free | right.free:
            return None
        strange = [name.removeprefix(FREE) for name in sorted(left.free ^ right.free or left.free)]
        meanings = next((guess for guess in self._guesses(strange) if self._holds(step, guess)), None)
        if meanings is None:
            return Outcome(UNSURE, say("check.strange", names=[Sym(name) for name in strange]))
        if len(strange) == 1 and (intended := self._intended(step, strange[0], meanings[strange[0]])):
            return Outcome(WRONG, say("slip.letter", wrong=Sym(strange[0]), right=intended))
        self.examiner.reader.inferred |= meanings
        step.side.readings = self.examiner.reread(step.side).readings
        return Outcome(CORRECT, say("check.inferred", names=[equals(Sym(k), tree) for k, tree in meanings.items()]))

    def _guesses(self, strange: Sequence[str]) -> Iterator[dict[str, Node]]:
        examiner, landmarks = self.examiner, self.oracle.landmarks[:MOST_LANDMARKS]
        constants = sorted(examiner.vocabulary.names - set(examiner.model.values.samples))
        unused = [Sym(name) for name in constants if not examiner.mentions[_stem(name)] or len(strange) == 1]
        options = [*unused, *landmarks, *(call("sqrt", tree) for tree in landmarks)]
        for meanings in islice(permutations(options, len(strange)), MOST_GUESSES if len(strange) <= 2 else 0):
            yield dict(zip(strange, meanings, strict=True))

    def _holds(self, step: Step, meanings: Mapping[str, Node]) -> bool:
        changes: dict[Node, Node] = {Sym(FREE + name): tree for name, tree in meanings.items()}
        left, right = (replace(each, tree=substitute(each.tree, changes)) for each in (step.left, step.right))
        return self.examiner.holds(left, step.relation, right, step.chain.about[0])

    def _intended(self, step: Step, name: str, meaning: Node) -> Node | None:
        """The name that the working uses elsewhere for this quantity, if the letter looks like a slip for it."""
        examiner, sides = self.examiner, (side for s in self.examiner.statements for side in s.sides)
        is_once = sum(any(token.text == _stem(name) for token in side) for side in sides) == 1
        if (
            isinstance(meaning, Sym)
            and examiner.mentions[_stem(meaning.name)]
            and (is_once or _stem(name) == _stem(meaning.name))
            and FREE + name in step.right.free
        ):
            return meaning
        for defined in (key for key in examiner.reader.definitions if is_once and "(" not in key):
            with suppress(Unreadable):
                if examiner.holds(examiner.reader.reading_of(defined), "=", Reading(meaning)):
                    return Sym(defined)
        return None
