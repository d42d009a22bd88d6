"""Generated and damaged input gives a result that agrees with brute force, or a clear refusal.

The run is short and seeded. For a long one on fresh seeds, set SYMBAYES_CAMPAIGN to a multiple of its size.
"""

import os
import re

import pytest
from hypothesis import Phase, event, given, settings
from hypothesis import strategies as st
from strategies import damaged, one_unknown, two_unknowns
from support import GALLERY, ROOT
from verdicts import compare

import symbayes
from symbayes.algebra.bench import FalseStep

SCALE = int(os.environ.get("SYMBAYES_CAMPAIGN", "0"))
MODELS = [re.sub("#.*|title .*", "", path.read_text(encoding="utf-8")) for path in GALLERY]
WORKINGS = sorted((ROOT / "tests" / "workings").glob("*/correct.*"))
# A generated model is sound, so these are the only reasons for which it or a question may be refused.
FAIR_REFUSALS = re.compile(
    "is improper|needs 1 <= |not sufficient|not a weighted average|no p-value|Fisher information|"
    "normal approximation needs|no probability|no weight|"
    "quadrature is done only"
)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def campaign(examples):
    """Shrinking is left to the long run, as each attempt is a whole derivation."""
    phases = [Phase.generate, *([Phase.shrink] if SCALE else [])]
    return settings(max_examples=examples * max(SCALE, 1), derandomize=not SCALE, phases=phases)


def render(notes):
    assert all(
        [notes.text(), notes.json(), *(notes.latex(detail=detail) for detail in ("full", "result")), notes.latex()]
    )


def unless_fairly_refused(attempt):
    try:
        return attempt()
    except symbayes.SymbayesError as error:
        assert not isinstance(error, FalseStep) and FAIR_REFUSALS.search(error.message), error.message
        event("refused")
        return None


def agrees_with_brute_force(problem, digits):
    notes = unless_fairly_refused(lambda: symbayes.derive(problem.text, digits=digits))
    if notes is None:
        return
    for question in problem.questions:
        if answer := unless_fairly_refused(lambda question=question: notes.ask(question)):
            event("compared" if compare(problem, question, answer.value) else "answered")
    render(notes)


@campaign(20)
@given(one_unknown())
def test_one_unknown(problem):
    agrees_with_brute_force(problem, 8)


@campaign(10)
@given(one_unknown())
def test_in_symbols_alone(problem):
    if notes := unless_fairly_refused(lambda: symbayes.derive(problem.without_values)):
        for question in problem.questions:
            unless_fairly_refused(lambda question=question: notes.ask(question))
        render(notes)


@campaign(5)
@given(two_unknowns())
def test_two_unknowns(problem):
    agrees_with_brute_force(problem, None)


@campaign(100)
@given(damaged(MODELS))
def test_damaged_model(text):
    try:
        render(symbayes.derive(text, digits=6))
    except symbayes.SymbayesError as error:
        assert not isinstance(error, FalseStep) and error.message
        event("refused")


@campaign(8)
@given(st.sampled_from(WORKINGS), st.data())
def test_damaged_working(path, data):
    working = data.draw(damaged([path.read_text(encoding="utf-8")]))
    try:
        report = symbayes.check(path.parent / "model.bayes", working)
    except symbayes.SymbayesError as error:
        assert not isinstance(error, FalseStep) and error.message
    else:
        assert report.text() and report.json()
        event(report.verdict)
