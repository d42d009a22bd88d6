"""A likelihood or an improper prior, which has no scale of its own, at one that suits the posterior's plot."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from mpmath import mp

from symbayes.algebra.bench import Bench
from symbayes.algebra.posterior import Posterior
from symbayes.errors import SymbayesError
from symbayes.families.family import Support
from symbayes.families.forms import Custom, Rule
from symbayes.laws.numeric import distribution
from symbayes.model.assumptions import allowed_range
from symbayes.model.variable import Variable
from symbayes.notation.curves import Bound
from symbayes.notation.tree import Call, Node, Sym, walk
from symbayes.plots.outlines import Outline, Window, outline_at, peak_of


def normalised_likelihood(bench: Bench, posterior: Posterior, before: Outline | None, after: Outline) -> Outline | None:
    """Scaled to a total of one over the values that the model allows, if it has a finite total."""
    unknown, formula, model = posterior.unknown, posterior.likelihood.reduced, bench.model
    if after.height is None and before:
        with mp.workdps(30):
            values = [at for at, _ in before.atoms]
            heights = list(map(Bound(formula, unknown.node, bench.scope()).at, values))
            outline = Outline(None, after.support, after.digits)
            outline.atoms = [(at, y / mp.fsum(heights)) for at, y in zip(values, heights, strict=True)]
        return outline
    if after.atoms or after.whole != unknown.form.support.discrete:
        return None
    stated, allowed = unknown.form.support, allowed_range(_unconfined(unknown), model.data, bench.symbols)
    is_periodic = any(isinstance(part, Call) and part.name in ("sin", "cos") for part in walk(formula))
    for support in (posterior.form.support,) if is_periodic else (allowed, stated):
        form = Custom(formula, unknown.node, support, total=Sym("Z"))  # any total but 1 is found by quadrature
        with suppress(SymbayesError):
            with mp.workdps(after.digits):
                total = getattr(distribution(form, bench.scope()), "total", mp.inf)
            if not 0 < total < mp.inf:
                return None
            outline = outline_at(form, bench.scope)
            # A formula may be large far outside the prior's range, where it means nothing.
            if outline.bulk.low < after.support.high and outline.bulk.high > after.support.low:
                return outline
    return None


def scaled(bench: Bench, formula: Node, x: Node, after: Outline, window: Window, *, is_prior: bool) -> Outline:
    """A function with no finite total: as high as the posterior or, if it is a prior, low under its peak."""
    digits = after.digits + 20
    with mp.workdps(digits):
        at = Bound(formula, x, bench.scope()).at
    own, goal = Outline(at, after.support, digits, whole=after.whole), peak_of(after.curve(window), window)
    assert own.height is not None
    height = own.height
    factor = goal / 5 / height(after.marks[0]) if is_prior else goal / peak_of(own.curve(window, after.marks), window)
    return Outline(lambda point: factor * height(point), after.support, digits, whole=after.whole)


def _unconfined(unknown: Variable) -> Variable:
    return replace(unknown, form=Rule("Flat", Support(discrete=unknown.form.support.discrete)))
