"""How a figure looks, whatever draws it: its pens, its columns and its legend."""

from __future__ import annotations

from typing import NamedTuple

from symbayes.steps.blocks import Figure
from symbayes.steps.plots import Plot, Series


class Pen(NamedTuple):
    """Lengths are in points. `dashes` alternate between ink and space."""

    colour: tuple[int, int, int]
    weight: float
    dashes: tuple[float, ...] = ()
    marker: str = "circle"


# Each differs from the others in more than colour, so that it survives a greyscale printer.
_THIN = (
    Pen((18, 53, 91), 1.3),
    Pen((181, 80, 15), 0.9, (4.5, 2.2), "square"),
    Pen((42, 127, 98), 1.6, (1.5, 2), "triangle"),
    Pen((142, 59, 142), 0.9, (5, 2, 1, 2), "diamond"),
    Pen((90, 90, 90), 0.9, (10, 3), "pentagon"),
    Pen((150, 120, 0), 0.9, (4, 2, 1, 2, 1, 2), "star"),
)
PENS = (*_THIN, *(pen._replace(weight=0.5 if pen.weight > 1 else 2.2) for pen in _THIN))
SHADES = ((159, 186, 214), (233, 228, 218))
BLACK = Pen((0, 0, 0), 0.45)


def pen_of(series: Series) -> Pen:
    if series.kind in ("area", "bars"):
        return Pen(SHADES[series.pen], 0)
    if series.kind in ("rule", "dots"):
        return BLACK
    pen = PENS[series.pen]
    is_light = series.kind != "line" or len(series.paths) > 1
    return pen._replace(weight=0.7) if is_light else pen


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


def in_drawing_order(plot: Plot) -> list[Series]:
    """Shading first, and then the main curve, which shows through the gaps of the others."""
    return sorted(
        plot.series, key=lambda series: (series.kind not in ("area", "bars"), series.kind != "line" or series.pen > 0)
    )
