"""Bayesian posteriors, derived step by step."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from symbayes.errors import SymbayesError

if TYPE_CHECKING:
    from symbayes.comparison import Comparison
    from symbayes.handbook import Handbook
    from symbayes.notes import Notes
    from symbayes.report import Report
__all__ = ["SymbayesError", "build", "check", "compare", "derive"]


def derive(
    model: str | os.PathLike[str],
    values: Mapping[str, Any] | None = None,
    /,
    *,
    ask: str | Iterable[str] = (),
    digits: int | None = None,
    **named: Any,
) -> Notes:
    """Derive the posterior of a model, given as text or as the path of a file.

    Values go by keyword or, for the likes of "mean(y)" and "sigma^2", in a mapping.

    >>> notes = derive("y[i] ~ Poisson(lambda); lambda ~ Gamma(a, b)", a=2, b=1, y=[3, 0, 5])
    >>> notes.posterior["lambda"].parameters["shape"].value
    mpf('10.0')
    >>> notes.ask("E(lambda)").value
    mpf('2.5')
    """
    from symbayes.notes import notes_for  # SymPy is slow to import, and --help needs none of it

    return notes_for(model, {**(values or {}), **named}, [ask] if isinstance(ask, str) else ask, digits)


def compare(
    models: Iterable[str | os.PathLike[str]] | Mapping[str, str | os.PathLike[str]],
    values: Mapping[str, Any] | None = None,
    /,
    *,
    ask: str | Iterable[str] = (),
    digits: int | None = None,
    **named: Any,
) -> Comparison:
    """Set models side by side on the same data. Values given here go to every model.

    >>> priors = {"even": "Beta(1, 1)", "sceptical": "Beta(10, 10)"}
    >>> both = compare({name: f"y ~ Binomial(10, p); p ~ {prior}" for name, prior in priors.items()}, y=9)
    >>> round(float(both.bayes_factor("even", "sceptical")), 3)
    3.745
    """
    from symbayes.comparison import comparison_of

    if isinstance(models, (str, os.PathLike)):
        raise SymbayesError("compare takes a list of models, as in compare([first, second])")
    return comparison_of(models, {**(values or {}), **named}, [ask] if isinstance(ask, str) else list(ask), digits)


def check(
    model: str | os.PathLike[str],
    working: str | os.PathLike[str],
    values: Mapping[str, Any] | None = None,
    /,
    **named: Any,
) -> Report:
    """Test each step of a person's working against the step before it and against the model.

    A string is the text itself, and a path is a file.

    >>> check("y ~ Binomial(n, p); p ~ Beta(a, b)", "p | y ~ Beta(a + y, b + n)").verdict
    'wrong'
    """
    from symbayes.report import report_for

    return report_for(model, working, {**(values or {}), **named})


def build(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    title: str | None = None,
    digits: int | None = None,
    **options: Any,
) -> Handbook:
    """Make every model in a folder into one handbook, in HTML and PDF. A bad model is listed in `failures`."""
    from pathlib import Path

    from symbayes import handbook

    return handbook.build(Path(folder), Path(output), options, title=title, digits=digits)
