"""What `compare` returns: models or priors side by side on the same data."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import combinations
from pathlib import Path
from typing import Any

from mpmath import mp

from symbayes.compose.export import as_json, as_mpmath
from symbayes.compose.notation import in_notation
from symbayes.compose.side_by_side import Column, side_by_side
from symbayes.compose.style import Style
from symbayes.errors import SymbayesError
from symbayes.model.model import Model
from symbayes.notation.evaluate import Missing
from symbayes.notation.source import source
from symbayes.notation.tree import Group, Node, names
from symbayes.notes import Notes, notes_for
from symbayes.numerics.precision import Real, real
from symbayes.render.document import Document
from symbayes.shown import Shown, chosen
from symbayes.steps.blocks import Figure

MOST_MODELS = 12


class Comparison(Shown):
    """Every question that one model asks is put to all. `notes` holds each model's own, under its name."""

    def __init__(self, notes: Mapping[str, Notes], asked: Sequence[str] = ()) -> None:
        if not 2 <= len(notes) <= MOST_MODELS:
            raise SymbayesError(f"compare takes from 2 to {MOST_MODELS} models")
        self.notes = dict(notes)
        (first, own), *others = self.notes.items()
        for name, other in others:
            if fault := _difference(own.model, other.model):
                raise SymbayesError(
                    f"{first} and {name} have different data, so there is no Bayes factor between them: {fault}"
                )
        self._digits = min(each.digits for each in self.notes.values())
        typed = [*(answer.question for each in self.notes.values() for answer in each.answers), *asked]
        questions = list({"".join(question.split()): question for question in typed}.values())
        self._columns = [
            Column(
                name,
                each.model.title,
                each.summary(),
                {q: _attempt(each, q) for q in questions},
                _attempt(each, "log_evidence"),
            )
            for name, each in self.notes.items()
        ]

        for question in questions:
            if all(isinstance(column.answers[question], str) for column in self._columns):
                raise SymbayesError(f"no model can answer {question}: {self._columns[0].answers[question]}")

    def bayes_factor(self, first: str, second: str) -> Any:
        """p(y | first model)/p(y | second model)."""
        logs = []
        for name in (first, second):
            if name not in self.notes:
                raise SymbayesError(f"there is no model called {name}; the names are {', '.join(self.notes)}")
            logs.append(self.notes[name].ask("log_evidence").exact)
        if None in logs:
            raise SymbayesError("a Bayes factor needs every value")
        with mp.workdps(self._digits + 30):
            return as_mpmath(mp.exp(real(logs[0]) - real(logs[1])), self._digits)

    def _factors(self) -> list[tuple[str, str, Real, int]]:
        """Each pair that has one, with the digits that the two evidences leave certain."""
        known = {
            c.name: c.evidence
            for c in self._columns
            if not isinstance(c.evidence, str) and c.evidence.result is not None
        }
        found = []
        for a, b in combinations(known, 2):
            lost = max(int(mp.log10(max(1, abs(real(known[name].result))))) + 1 for name in (a, b))
            found.append(
                (
                    a,
                    b,
                    self.bayes_factor(a, b),
                    max(1, min(self._digits, min(known[a].digits, known[b].digits) + 2 - lost)),
                )
            )
        return found

    def json(self) -> str:
        models = [{"name": name, **json.loads(each.json())} for name, each in self.notes.items()]
        factors = [{"for": a, "against": b, "value": as_json(value, digits)} for a, b, value, digits in self._factors()]
        refusals = {c.name: c.evidence for c in self._columns if isinstance(c.evidence, str)}
        return json.dumps({"models": models, "bayes_factors": factors, "no_evidence": refusals}, indent=2) + "\n"

    def document(self, style: Style) -> Document:
        if style.exercise or style.solutions:
            raise SymbayesError("an exercise sheet is made from one model, with derive")
        figures = list(self._overlays.values()) if style.plots else []
        return in_notation(side_by_side(self._columns, self._factors(), figures), self._first.model, style)

    def sources(self) -> list[Path]:
        return [path for notes in self.notes.values() for path in notes.sources()]

    @property
    def _first(self) -> Notes:
        return next(iter(self.notes.values()))

    @cached_property
    def _overlays(self) -> dict[str, Figure]:
        from symbayes.plots.overlays import overlays

        return overlays({name: notes.figures for name, notes in self.notes.items() if notes.model.values})

    def _figure(self, name: str | None, style: Style) -> Figure:
        if not self._overlays:
            raise SymbayesError("a plot needs two models with values, and an unknown that they share")
        figure = chosen({key: partial(self._overlays.__getitem__, key) for key in self._overlays}, name)
        return in_notation(figure, self._first.model, style, also=self.document(Style()))


def _attempt(notes: Notes, question: str) -> Any:
    """The worked answer, or the reason that this model has none."""
    try:
        return notes.ask(question).worked
    except SymbayesError as error:
        return error.message


def _difference(first: Model, second: Model) -> str | None:
    ours, theirs = ({variable.name: variable for variable in model.data} for model in (first, second))
    if set(ours) != set(theirs):
        return f"one observes {' and '.join(sorted(ours))}, and the other {' and '.join(sorted(theirs))}"
    for name, variable in ours.items():
        if variable.form.support.discrete != theirs[name].form.support.discrete and not variable.censored:
            return f"one gives {name} a probability and the other a density, and these cannot be compared"
        if None not in (counts := (_trials(first, name), _trials(second, name))) and counts[0] != counts[1]:
            return f"{name} is out of a different number of trials in each"
        if _observed(first, name) != _observed(second, name):
            return f"{name} does not have the same values, or the same summaries, in both"
    return None


def _trials(model: Model, name: str) -> Any:
    """The known number of trials behind each observation, which is part of the data."""
    variable = next(variable for variable in model.data if variable.name == name)
    slot = next((slot for slot in variable.form.slots() if slot.keyword == "trials"), None)
    try:
        return slot and model.values.scope()(variable.over_sample("list", slot.argument))
    except Missing:
        return None


def _observed(model: Model, name: str) -> Any:
    variable = next(variable for variable in model.data if variable.name == name)
    scope = model.values.scope()

    def value(formula: Node) -> Any:
        try:
            with mp.workdps(40):
                return scope(formula)
        except Missing:
            return None

    if variable.censored:
        ends = Group("", (variable.censored.low, variable.censored.high))
        return value(variable.over_sample("list", ends))
    summaries = {source(key): value(formula) for key, formula in model.values.summaries.items() if name in names(key)}
    listed = value(variable.whole)
    return listed if listed is not None else (summaries, [value(count) for _, count in variable.ranges])


def comparison_of(
    models: Iterable[str | os.PathLike[str]] | Mapping[str, str | os.PathLike[str]],
    given: Mapping[str, Any],
    asked: Sequence[str],
    digits: int | None,
) -> Comparison:
    """A model is named by its key, or else by its file, or else by a letter."""
    if not isinstance(models, Mapping):
        listed = list(models)[: MOST_MODELS + 1]
        stems = [chr(ord("A") + k) if isinstance(model, str) else Path(model).stem for k, model in enumerate(listed)]
        models = {
            stem if stems.count(stem) == 1 else f"{stem} ({k})": model
            for k, (stem, model) in enumerate(zip(stems, listed, strict=True), 1)
        }
    notes = {name: notes_for(model, given, (), digits) for name, model in models.items()}
    return Comparison(notes, asked)
