"""A figure drawn by matplotlib, without pyplot, so that no backend is chosen and no window opens."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from math import ceil
from typing import Any

import matplotlib
import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.mathtext import MathTextParser

from symbayes.errors import printable
from symbayes.notation.latex import LatexPrinter
from symbayes.notation.tree import Node
from symbayes.notation.unicode import unicode
from symbayes.render.panels import columns_for, in_drawing_order, legend_of, pen_of
from symbayes.render.templates import Templates
from symbayes.steps.blocks import Figure
from symbayes.steps.plots import Plot, Ruler, Series

MARKERS = {"circle": "o", "square": "s", "triangle": "^", "diamond": "D", "pentagon": "p", "star": "*"}
# The picture is a little larger than its place on a page.
BOLDER = 1.3
SETTINGS = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 11,
    "mathtext.fontset": "stix",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.scale_dashes": False,
    "svg.hashsalt": "symbayes",
}


class Picture(matplotlib.figure.Figure):
    """A matplotlib figure that shows itself in a notebook."""

    def _repr_png_(self) -> bytes:
        return self.encoded("png", 110)

    def encoded(self, format: str, dots_per_inch: int) -> bytes:
        file = io.BytesIO()
        with _settings():
            unstamped = {"Date": None, "Creator": None, "Format": None, "Type": None}
            metadata = unstamped if format == "svg" else {"Software": None}
            self.savefig(file, format=format, dpi=dots_per_inch, metadata=metadata)
        return file.getvalue()


@contextmanager
def _settings() -> Iterator[None]:
    with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def picture_of(figure: Figure, templates: Templates) -> Picture:
    def label(phrase: Any) -> str:
        return "".join(map(_span, templates.spans(phrase)))

    columns, legend = columns_for(figure), legend_of(figure)
    rows = ceil(len(figure.plots) / columns)
    is_long = sum(len(label(series.label)) for series in legend) > 70 or len(legend) > 4
    legend_rows = ceil(len(legend) / (2 if is_long and len(legend) <= 4 else 3 if is_long else 4))
    size = (4.2, 3.6) if figure.is_square else (6, (2.6 if columns == 1 else 1.9) * rows + 0.28 * legend_rows)
    with _settings():
        picture = Picture(figsize=size, layout="constrained")
        handles: dict[int, Any] = {}
        for k, plot in enumerate(figure.plots):
            handles |= _draw(picture.add_subplot(rows, columns, k + 1), plot, label, is_first=k % columns == 0)
        if legend:
            picture.legend(
                [handles[id(series)] for series in legend],
                [label(series.label) for series in legend],
                loc="outside upper center",
                ncols=ceil(len(legend) / legend_rows),
                frameon=False,
                handlelength=2.4,
                columnspacing=1.3,
            )
    return picture


def _span(span: str | Node) -> str:
    if isinstance(span, Node):
        typeset = "$" + LatexPrinter(compact=True)(span).replace(r"\le ", r"\leq ").replace(r"\ge ", r"\geq ") + "$"
        # matplotlib reads only part of LaTeX.
        with suppress(ValueError):
            if (
                typeset.isascii()
                and r"\sum" not in typeset
                and not typeset[1:-1].lstrip("-").replace(".", "").isdigit()
            ):
                MathTextParser("path").parse(typeset)
                return typeset
        span = unicode(span)
    return printable(span).replace("$", r"\$")


def _draw(axes: Axes, plot: Plot, label: Callable[[Any], str], *, is_first: bool) -> dict[int, Any]:
    across, up = _scale(plot.x), _scale(plot.y)
    axes.set(xlim=(across(0), across(1)), ylim=(up(0), up(1)), xlabel=label(plot.x.label))
    axes.set_ylabel(label(plot.y.label) if is_first else "")
    for axis, ruler, scale in ((axes.xaxis, plot.x, across), (axes.yaxis, plot.y, up)):
        axis.set_ticks([scale(t.position) for t in ruler.ticks], [label(t.label) for t in ruler.ticks], size=10)
    handles = {}
    for series in in_drawing_order(plot):
        for path in series.paths or ((),):
            xs, ys = [across(x) for x, _ in path], [up(y) for _, y in path]
            handles[id(series)] = _mark(axes, series, xs, ys, across(series.spacing) - across(0))
    return handles


def _scale(ruler: Ruler) -> Callable[[float], float]:
    """The axis's own units wherever floats can hold them, so that a user can draw more on it."""
    low, width = ruler.low, ruler.high - ruler.low
    if not (10**-200 < width < 10**200 and abs(low) < width * 10**8):
        return lambda share: share
    return lambda share: float(low) + share * float(width)


def _mark(axes: Axes, series: Series, xs: list[float], ys: list[float], spacing: float) -> Any:
    pen = pen_of(series)
    colour = (pen.colour[0] / 255, pen.colour[1] / 255, pen.colour[2] / 255)
    dashes: Any = (0, [BOLDER * length for length in pen.dashes]) if pen.dashes else "-"
    match series.kind:
        case "area":
            return axes.fill(xs or [0], ys or [0], color=colour, linewidth=0)[0]
        case "bars":
            return axes.bar(xs or [0], ys or [0], spacing, color=colour, linewidth=0)
        case "stems" | "marks" | "dots":
            if series.kind == "stems":
                axes.vlines(xs, 0, ys, colour, dashes, linewidth=BOLDER * pen.weight)
            face = "white" if series.pen and series.kind != "dots" else colour
            return axes.plot(xs, ys, MARKERS[pen.marker], color=colour, markerfacecolor=face, markersize=4, zorder=4)[0]
    return axes.plot(xs, ys, color=colour, linestyle=dashes, linewidth=BOLDER * pen.weight)[0]
