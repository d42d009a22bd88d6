"""The posteriors of several models, on common axes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.notation.source import source
from symbayes.plots.charts import Layer, chart
from symbayes.plots.figures import Figures
from symbayes.plots.outlines import window_for
from symbayes.steps.blocks import Figure, say


def overlays(models: Mapping[str, Figures]) -> dict[str, Figure]:
    """For each unknown that several models share, their posteriors together."""
    found = {}
    for x in dict.fromkeys(x for figures in models.values() for x in figures.numbers):
        layers = []
        for pen, (name, figures) in enumerate(models.items()):
            with suppress(SymbayesError):
                layers += [Layer(figures.posterior_of(x), name, pen)] if x in figures.numbers else []
        alike = _commonest_kind(layers)
        if len(alike) > 1:
            with mp.workdps(max(layer.outline.digits for layer in alike)), suppress(SymbayesError):
                plot = chart(x, window_for([layer.outline for layer in alike]), alike, peers=True)
                caption, has_spikes = say("figure.compared", x=x), any(layer.outline.has_spikes for layer in alike)
                found[source(x)] = Figure(
                    (plot,), say("figure.with_spikes", caption=caption) if has_spikes else caption
                )
    return found


def _commonest_kind(layers: Sequence[Layer]) -> list[Layer]:
    """Densities and probabilities do not share an axis."""
    kinds = [(layer.outline.whole, layer.outline.height is None) for layer in layers]
    return [layer for layer, kind in zip(layers, kinds, strict=True) if kind == max(kinds, key=kinds.count)]
