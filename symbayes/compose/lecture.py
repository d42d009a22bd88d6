"""The order of a model's notes, as a lecture or as an exercise."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from symbayes.algebra.meaning import vague_limit, weighted_average
from symbayes.algebra.posterior import Posterior
from symbayes.compose import detail
from symbayes.compose.exercise import problem_of, task_for
from symbayes.compose.glossary import with_glossary
from symbayes.compose.notation import in_notation
from symbayes.compose.respelling import formulas_in
from symbayes.compose.several import sections_of
from symbayes.compose.statement import statement_of
from symbayes.compose.style import Style
from symbayes.compose.values import about_the_future, with_the_data
from symbayes.errors import SymbayesError
from symbayes.laws.joint import JointLaws
from symbayes.model.model import Model
from symbayes.notation.tree import Node
from symbayes.questions.answers import Answerer, Worked
from symbayes.render.document import Document
from symbayes.steps.blocks import Figure, Say, Section, say

if TYPE_CHECKING:
    from symbayes.plots.answers import AnswerFigure
    from symbayes.plots.figures import Figures
DATA = say("heading.data")


@dataclass
class Part:
    """One task, and the sections that carry it out."""

    task: Say
    sections: list[Section]
    is_answer: bool = False


class Lecture:
    """`figures` is None for notes without plots."""

    def __init__(
        self, stated: Model, answerer: Answerer, answers: Sequence[Worked], style: Style, figures: Figures | None
    ) -> None:
        self.stated, self.answerer, self.answers, self.style, self.figures = stated, answerer, answers, style, figures

    def document(self) -> Document:
        stated, style, statement = self.stated, self.style, statement_of(self.stated)
        parts = self._parts()
        title = stated.title or say("title", unknowns=[unknown.whole for unknown in stated.unknowns])
        if style.exercise or style.solutions:
            title = say("exercise.title", title=stated.title, solutions=style.solutions)
            parts = [part for part in parts if part.sections[0].blocks[:1] != [say("gibbs.above")]]
            working = formulas_in([part.sections for part in parts])
            sections = problem_of(statement, self.answerer.arithmetic, [part.task for part in parts], working)
            sections += self._solutions(parts) if style.solutions else ()
        else:
            sections = [statement, *self._detailed(parts)]
        document = Document(title, list(with_glossary(sections)), "e" not in {*stated.names, *style.notation.values()})
        return in_notation(document, stated, style, self.answerer.bench.members, [part.sections for part in parts])

    def _parts(self) -> list[Part]:
        body = self._derivation()
        # The working comes first, so that it takes the same names with plots as without.
        explained = [answer.section for answer in self.answers]
        shown = list(body)
        parts = list(self._tasks(body))
        if figures := self._drawn(self.figures.named().values() if self.figures else ()):
            (last,) = parts[-1].sections
            parts[-1].sections = [Section(last.heading, [*last.blocks, *figures])]
        for answer, section, figures in zip(self.answers, explained, self._figures_of_answers(), strict=True):
            workings = []
            for working in (working for law in answer.solution.laws for working in law.workings):
                if not any(working is other for other in shown):
                    shown.append(working)
                    workings.append(working)
            own = Section(section.heading, [*section.blocks, *figures])
            parts.append(Part(task_for(answer.solution.heading), [*workings, own], is_answer=True))
        return parts

    def _derivation(self) -> list[Section]:
        posterior, arithmetic = self.answerer.posterior, self.answerer.arithmetic
        if not isinstance(posterior, Posterior):
            assert isinstance(self.answerer.after, JointLaws)
            return sections_of(posterior, self.answerer.after, arithmetic)
        bench = arithmetic.bench
        *earlier, derivation = posterior.sections
        average = weighted_average(bench, posterior) if self.style.detail != "result" else None
        derivation = Section(derivation.heading, [*derivation.blocks, *(average.working.blocks if average else ())])
        if self.style.detail != "result":
            vague_limit(bench, posterior, derivation)
        data = with_the_data(bench, posterior, arithmetic, [average.weight] if average else [])
        return [*earlier, derivation, *([data] if data else [])]

    def _tasks(self, body: Sequence[Section]) -> Iterator[Part]:
        unknowns = [unknown.whole for unknown in self.stated.unknowns]
        for section in body:
            assert section.heading is not None
            yield Part(task_for(section.heading, unknowns=unknowns), [section])

    def _figures_of_answers(self) -> list[list[Figure]]:
        """Of like figures, the notes keep one: the fullest, and else the first."""
        if self.figures is None:
            return [[] for _ in self.answers]
        from symbayes.plots.answers import figure_for

        offers = [figure_for(self.figures, answer) for answer in self.answers]
        kept: list[AnswerFigure] = []
        for offer in sorted(filter(None, offers), key=lambda offer: -offer.rank):
            is_repeat = any(other.law is offer.law and offer.kind in (other.kind, "plain") for other in kept)
            kept += [offer] if not is_repeat and offer.is_news else []
        return [self._drawn([offer.draw] if offer and offer in kept else []) for offer in offers]

    def _drawn(self, makers: Iterable[Callable[[], Figure]]) -> list[Figure]:
        figures = []
        for make in makers:
            with suppress(SymbayesError):
                figures.append(make())
        return figures

    def _detailed(self, parts: Sequence[Part]) -> list[Section]:
        """Each section says first what any new symbol for the future means."""
        bench, told = self.answerer.bench, set[Node]()
        sections = [section for sections in self._at_detail(parts) for section in sections]
        if not any(name.endswith("_new") for name in self.stated.names):
            return sections
        return [
            s if s.heading == DATA else Section(s.heading, [*about_the_future(bench, formulas_in(s), told), *s.blocks])
            for s in sections
        ]

    def _at_detail(self, parts: Sequence[Part]) -> list[list[Section]]:
        if self.style.detail == "standard":
            return [part.sections for part in parts]
        if self.style.detail == "full":
            return [list(map(detail.with_every_step, part.sections)) for part in parts]
        results = [[short for s in part.sections if (short := _result(s, part))] for part in parts]
        defined = detail.with_definitions([s for own in results for s in own], self.answerer.bench.definitions)
        return [[next(defined) for _ in own] for own in results]

    def _solutions(self, parts: Sequence[Part]) -> Iterator[Section]:
        yield Section(say("exercise.solutions"))
        for number, sections in enumerate(self._at_detail(parts), 1):
            for position, section in enumerate(sections):
                heading = say("exercise.solution", number=number, heading=section.heading)
                yield replace(section, heading=section.heading if position else heading)


def _result(section: Section, part: Part) -> Section | None:
    if section.heading == DATA:
        return detail.result_with_values(section)
    is_answer = part.is_answer and section is part.sections[-1]
    return detail.result_of_answer(section) if is_answer else detail.result_of_derivation(section)
