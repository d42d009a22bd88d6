"""What `derive` returns."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symbayes.algebra.bench import Bench
from symbayes.algebra.posterior import derive_posterior
from symbayes.algebra.tails import with_closed_tails
from symbayes.compose.export import Distribution, as_json, as_mpmath, exported
from symbayes.compose.glossary import with_glossary
from symbayes.compose.lecture import Lecture
from symbayes.compose.notation import in_notation
from symbayes.compose.pairs import ConjugatePair, conjugate_pair
from symbayes.compose.quotes import macros, posteriors_of, quote_of_answer, quotes_of
from symbayes.compose.side_by_side import summary_of
from symbayes.compose.style import Style
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import text_and_origin
from symbayes.joint.posterior import JointPosterior
from symbayes.language.reader import question_for, read_model
from symbayes.laws.pairs import refuse_if_improper
from symbayes.model.model import Model
from symbayes.notation.exported import to_sympy
from symbayes.notation.latex import LatexPrinter, latex
from symbayes.notation.source import source
from symbayes.notation.spelling import GREEK_NAMES
from symbayes.questions.answers import Answerer, Worked
from symbayes.render.document import Document
from symbayes.render.templates import standard
from symbayes.shown import Shown, chosen
from symbayes.steps.blocks import Block, Figure
from symbayes.steps.totals import check_totals

if TYPE_CHECKING:
    from symbayes.plots.figures import Figures

COMPUTED_DIGITS, SHOWN_DIGITS, MOST_DIGITS = 15, 4, 200


class Answer:
    """The answer to one question. `value` is None, and `formula` is all there is, where values are missing."""

    def __init__(self, worked: Worked, digits: int) -> None:
        self.question = worked.question.text
        self.worked, self._digits = worked, min(digits, worked.digits)

    @cached_property
    def value(self) -> Any:
        """An mpmath number, a list of them, or a `Distribution`."""
        solution = self.worked.solution
        if solution.form is not None:
            return exported(solution.form, solution.laws[0].variable, self.worked.arithmetic.bench, self._digits)
        return as_mpmath(self.exact, self._digits)

    @property
    def formula(self) -> Any:
        """A SymPy formula with whatever values there are put in; None if the answer is only numerical."""
        return None if self._filled is None else to_sympy(self._filled)

    @property
    def exact(self) -> Any:
        """The value as it was computed, with its spare digits."""
        return None if self.worked.result is None else self.worked.solution.answer(self.worked.result)

    @cached_property
    def _filled(self) -> Any:
        formula, arithmetic = self.worked.solution.formula, self.worked.arithmetic
        if formula is None:
            return None
        return arithmetic.bench.in_own_names(arithmetic.filled(formula) if self.worked.result is None else formula)

    def json(self) -> dict[str, Any]:
        solution, result = self.worked.solution, self.worked.result
        entry = {
            "question": self.question,
            "value": self.value.json() if solution.form is not None else as_json(self.exact, self._digits),
            "formula": self._filled and source(self._filled),
            "latex": self._filled and latex(self._filled),
            "numerical": solution.numerical,
        }
        extras = {} if result is None else solution.extras(result)
        return entry | {key: as_json(value, self._digits) for key, value in extras.items()}

    def _repr_markdown_(self) -> str:
        from symbayes.render.markdown import MarkdownPage

        document = Document("", list(with_glossary([self.worked.section])), uses_e=False)
        return MarkdownPage(
            in_notation(document, self.worked.arithmetic.bench.model, Style()), standard(), str
        ).render()

    def __repr__(self) -> str:
        entry = self.json()
        return f"{self.question} = {json.dumps(entry['value'] or entry['formula'])}".replace('"', "")


class Notes(Shown):
    """A model's derivation, and the answers to its questions."""

    def __init__(
        self, model: Model, digits: int | None = None, *, for_reading: bool = False, path: Path | None = None
    ) -> None:
        """With `for_reading`, numbers are computed only as far as the notes print them."""
        if digits is not None and not (isinstance(digits, int) and 1 <= digits <= MOST_DIGITS):
            raise SymbayesError(f"digits must be a whole number from 1 to the limit of {MOST_DIGITS}")
        self.model, self.digits = model, digits or (SHOWN_DIGITS + 4 if for_reading else COMPUTED_DIGITS)
        self._bench, self._path = Bench(model), path
        check_totals(self._bench.worlds)
        self.model = self._bench.model = with_closed_tails(self._bench)
        self._posterior = derive_posterior(self._bench) if model.is_scalar else JointPosterior(self._bench)
        if isinstance(self._posterior, JointPosterior):
            refuse_if_improper(self._bench, self._posterior.chain)
        self._answerer = Answerer(self._bench, self._posterior, self.digits, digits or SHOWN_DIGITS)
        self.answers = [Answer(self._answerer(question), self.digits) for question in model.questions]

    @cached_property
    def posterior(self) -> Mapping[str, Distribution]:
        """Each unknown's posterior, under its name in the model language."""
        return {
            key: exported(found.form, found.variable, self._bench, self.digits) if found else Distribution(None)
            for key, found in posteriors_of(self._answerer).items()
        }

    @cached_property
    def conditionals(self) -> Mapping[str, Distribution]:
        """Each unknown's distribution given the data and all the other unknowns."""
        if not isinstance(self._posterior, JointPosterior):
            return self.posterior
        links = (conditional.link for conditional in self._posterior.conditionals)
        return {link.unknown.key: exported(link.shown, link.node, self._bench, self.digits) for link in links}

    def ask(self, question: str) -> Answer:
        """Answer a question, such as "hpd(theta, 0.95)" or "prior E(theta)", and add it to the notes."""
        answer = self._answer(question)
        self.answers += [] if answer in self.answers else [answer]
        return answer

    def _answer(self, question: str) -> Answer:
        asked = question_for(self.model, question)
        known = next((answer for answer in self.answers if _is_same(answer.question, asked.text)), None)
        return known or Answer(self._answerer(asked), self.digits)

    def json(self) -> str:
        result: dict[str, Any] = {"title": self.model.title}
        for key in ("posterior", *(() if self.model.is_scalar else ("conditionals",))):
            result[key] = {name: distribution.json() for name, distribution in getattr(self, key).items()}
        return json.dumps(result | {"answers": [answer.json() for answer in self.answers]}, indent=2) + "\n"

    def summary(self) -> list[Block]:
        """The model and its posterior, without the working."""
        return summary_of(self.model, self._answerer)

    def latex_formula(self, name: str, **options: Any) -> str:
        """One formula as bare LaTeX: of a name such as "mu_n", a parameter such as "theta.mean", or a question."""
        return self._quoted(name, "formula", options)

    def latex_value(self, name: str, **options: Any) -> str:
        """The same with the model's values put in, to the digits that the notes show."""
        return self._quoted(name, "value", options)

    def macros(self, *, macro: str = "bayes", **options: Any) -> str:
        r"""LaTeX that defines \bayes{name} as each result's value, and \bayesformula{name} as its formula."""
        style = self._style.changed(options)
        quotes = quotes_of(self._answerer) | {
            a.question: quote_of_answer(self._answerer, a.worked) for a in self.answers
        }
        return macros(self._in_notation(quotes, style), macro, style.loaded_templates())

    def python(self) -> str:
        """The update as Python functions of the data."""
        from symbayes.programs import program

        return program(self._answerer, "python")

    def r(self) -> str:
        """The update as R functions of the data."""
        from symbayes.programs import program

        return program(self._answerer, "r")

    def _quoted(self, name: str, part: str, options: Mapping[str, Any]) -> str:
        quotes = quotes_of(self._answerer)
        key = "".join(GREEK_NAMES.get(c, c) for c in name.replace("²", "^2").replace(" ", ""))
        if key not in quotes:
            if not _is_question(name):
                advice = did_you_mean(key, quotes) or f"; give a question, or one of {', '.join(quotes)}"
                raise SymbayesError(f"these notes have no formula called {name}{advice}")
            quotes[key] = quote_of_answer(self._answerer, self._answer(name).worked)
        found = getattr(self._in_notation(quotes, self._style.changed(options))[key], part)
        if found is None:
            has_other = any(quotes[key]) and ("ask for its value" if part == "formula" else "ask for its formula")
            other = has_other or "it is found numerically, and values are missing"
            raise SymbayesError(f"{name} has no {part}: {other}")
        return LatexPrinter(uses_e="e" not in self.model.names)(found)

    def _in_notation(self, item: Any, style: Style) -> Any:
        whole = self.document(Style()).sections if style.notation else ()
        return in_notation(item, self.model, style, self._bench.members, whole)

    def document(self, style: Style) -> Document:
        figures = self.figures if style.plots and self.model.values else None
        return Lecture(
            self.model, self._answerer, [answer.worked for answer in self.answers], style, figures
        ).document()

    def conjugate_pair(self, style: Style) -> ConjugatePair | None:
        pair = conjugate_pair(self._answerer)
        return pair and self._in_notation(pair, style)

    def sources(self) -> list[Path]:
        return [*([self._path] if self._path else []), *(source.path for source in self.model.sources)]

    @cached_property
    def figures(self) -> Figures:
        from symbayes.plots.figures import Figures

        return Figures(self._answerer)

    def _figure(self, name: str | None, style: Style) -> Figure:
        """A question's own figure, or one of the posterior."""
        from symbayes.plots.answers import figure_for

        figures = self.figures.named()
        if name and _is_question(name):
            worked = self._answer(name).worked
            if worked.result is None and worked.solution.form is None:
                raise SymbayesError(f"a plot needs numbers, and the model lacks values for {name}")
            if not (offer := figure_for(self.figures, worked)):
                raise SymbayesError(f"{name} has no plot: it is not about the distribution of one number")
            figures = {name: offer.draw}
        return self._in_notation(chosen(figures, name), style)


def _is_same(first: str, second: str) -> bool:
    return "".join(first.split()) == "".join(second.split())


def _is_question(name: str) -> bool:
    return "(" in name or name.endswith("evidence")


def notes_for(
    model: str | os.PathLike[str],
    given: Mapping[str, Any],
    asked: Iterable[str],
    digits: int | None,
    *,
    for_reading: bool = False,
) -> Notes:
    if isinstance(model, str) and model.strip().lower().endswith(".bayes") and "~" not in model[1:]:
        raise SymbayesError(f"a string is the model itself; for the file, pass pathlib.Path({model!r})")
    text, origin = text_and_origin(model, "model")
    if misplaced := [option.name for option in fields(Style) if option.name in given and option.name not in text]:
        raise SymbayesError(f"{misplaced[0]} is an option of the formats, as in notes.save(path, {misplaced[0]}=...)")
    return Notes(
        read_model(text, origin, given, asked),
        digits,
        for_reading=for_reading,
        path=None if isinstance(model, str) else Path(model),
    )
