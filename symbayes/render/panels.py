"""How a figure's plots and legend are arranged, whatever draws them."""

from __future__ import annotations

from symbayes.steps.blocks import Figure
from symbayes.steps.plots import Series


def columns_for(figure: Figure) -> int:
    count = len(figure.plots)
    return 2 if count == 4 else min(count, 3)


def legend_of(figure: Figure) -> list[Series]:
    """One series for each label, with the curves before what marks them."""
    entries: list[Series] = []
    for series in (series for plot in figure.plots for series in plot.series):
        if series.label is not None and all(series.label != entry.label for entry in entries):
            entries.append(series)
    entries.sort(key=lambda series: series.kind not in ("line", "stems", "marks"))
    return entries if len(entries) > 1 else []
