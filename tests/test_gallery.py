"""Every model in the gallery, against brute force: likelihood × prior, integrated by SciPy."""

import re

import pytest
import sympy
from mpmath import mp
from scipy import integrate
from support import GALLERY, SCALAR_GALLERY, as_one_document, name_of, overfull_lines

import symbayes
from symbayes.families.forms import Custom, Mixture, Points, Rule
from symbayes.model.model import raw_density

SHELVES = 8


def brute_force(notes, g):
    """∫ g(θ) × likelihood × prior, from the densities as they were stated."""
    model = notes._bench.model
    (unknown,) = model.unknowns
    scope, joint, support = model.values.scope(), raw_density(model.variables), unknown.form.support

    def height(x):
        value = float(scope.at(unknown.node, x).real(joint))
        return g(float(x)) * value if value > 0 else 0.0

    def over(form):
        if isinstance(form, Points):
            return sum(height(scope(value)) for value in form.values)
        if support.discrete:
            return sum(map(height, range(int(scope(support.low)), int(min(scope.real(support.high), 1500)) + 1)))
        inner = [float(notes.ask(f"quantile({unknown.key}, {q})").value) for q in (0, 0.01, 0.5, 0.99, 1)]
        cuts = sorted({float(scope.real(form.support.low)), *inner, float(scope.real(form.support.high))})
        pieces = zip(cuts, cuts[1:], strict=False)
        return sum(integrate.quad(lambda x: height(mp.mpf(x)), a, b, epsabs=0, epsrel=1e-8)[0] for a, b in pieces)

    if isinstance(unknown.form, Mixture) and isinstance(unknown.form.components[0], Points):
        pytest.skip("a point mass beside a density is covered by the cases")
    return over(unknown.form)


@pytest.mark.parametrize("path", SCALAR_GALLERY, ids=name_of)
def test_posterior_is_likelihood_times_prior(path):
    # Brute force needs the observations themselves.
    notes = symbayes.derive(re.sub(r"n = \d+; \w+\((\w)[^)]*\) = [\d.]+", r"\1 = [1, 0, 1]", path.read_text()))
    (key,) = notes.posterior
    total = brute_force(notes, lambda x: 1)
    expected = brute_force(notes, lambda x: 1 / (1 + x * x)) / total
    assert float(notes.ask(f"E(1/(1 + ({key})^2))").value) == pytest.approx(expected, rel=1e-4 if key == "N" else 1e-6)
    if not isinstance(notes._bench.model.unknowns[0].form, (Custom, Rule)):
        assert float(notes.ask("evidence").value) == pytest.approx(total, rel=1e-6)


@pytest.mark.parametrize("start", range(SHELVES))
def test_notes_and_slides_compile_with_nothing_overfull(start, pdflatex, tmp_path):
    shelf = [symbayes.derive(path, digits=4) for path in GALLERY[start::SHELVES]]
    # Plots are slow to set, so one model on each shelf has them.
    pages = [notes.latex(standalone=True, plots=notes is shelf[0]) for notes in shelf]
    pages += [notes.latex(standalone=True, plots=False, detail="full") for notes in shelf[::2]]
    pages += [notes.latex(standalone=True, plots=False, detail="result", solutions=True) for notes in shelf[1::2]]
    assert overfull_lines(pdflatex, as_one_document(pages), tmp_path) == []
    slides = as_one_document(notes.slides(plots=notes is shelf[0]) for notes in shelf)
    assert overfull_lines(pdflatex, slides.replace("[10pt", "[handout,10pt"), tmp_path) == []


def test_no_model_reaches_integrate_or_simplify(monkeypatch):
    def forbidden(*arguments, **options):
        raise AssertionError("a slow general routine was called")

    for owner, name in ((sympy.Integral, "doit"), (sympy, "simplify"), (sympy, "integrate"), (sympy.Expr, "simplify")):
        monkeypatch.setattr(owner, name, forbidden)
    assert all("osterior" in symbayes.derive(path).text() for path in GALLERY[::3])
