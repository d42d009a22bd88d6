"""Derivations of every gallery model, without values or questions, and the checking of one, inside Python."""

import statistics

from timing import GALLERY, row, seconds, shown, symbolic

import symbayes
from symbayes.language.reader import read_model


def run():
    models = [symbolic(path.stem) for path in sorted(GALLERY.glob("*.bayes"))]
    row("", "median", "slowest")
    for label, is_scalar in (("one unknown", True), ("several unknowns or an array", False)):
        chosen = [model for model in models if read_model(model).is_scalar == is_scalar]
        taken = [seconds(lambda model=model: symbayes.derive(model).latex(), 2) for model in chosen]
        row(f"derive().latex(), {label}: {len(taken)}", shown(statistics.median(taken)), shown(max(taken)))
    model = symbolic("normal_mean")
    page = symbayes.derive(model).latex()
    for label, working in (("a page", page), ("a page with a slip", page.replace(r"2 \sigma_n^2", r"\sigma_n^2", 1))):
        row(f"check(), {label}", shown(seconds(lambda working=working: symbayes.check(model, working))))
