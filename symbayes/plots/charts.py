"""Several distributions of one quantity on common axes, with shaded parts and a threshold."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.notation.tree import Node
from symbayes.numerics.distribution import Span
from symbayes.numerics.precision import Real
from symbayes.plots.outlines import Outline, Samples, Window, peak_of
from symbayes.plots.rulers import position, ruler
from symbayes.steps.blocks import say
from symbayes.steps.plots import Plot, Point, Series

HEADROOM = 1.08
# How far apart the stems of several distributions stand at one value.
STAGGER = 0.014
# A lesser curve may leave the top of the frame rather than flatten the main one.
MOST_OVERSHOOT = 3
MOST_SIDE_BY_SIDE = 18


class Layer(NamedTuple):
    outline: Outline
    label: Any
    pen: int


class Shade(NamedTuple):
    label: Any
    spans: Sequence[Span]


def chart(
    x: Node,
    window: Window,
    layers: Sequence[Layer],
    shades: Sequence[Shade] = (),
    threshold: tuple[Any, Real] | None = None,
    *,
    small: bool = False,
    peers: bool = False,
) -> Plot:
    """The layer with the lowest pen has the shading under it, and sets the height unless all are `peers`."""
    main = min(layers, key=lambda layer: layer.pen).outline
    is_stems = main.is_stems(window)
    cuts = [end for shade in shades for span in shade.spans for end in (span.low, span.high)]
    samples = {
        layer.outline: layer.outline.stems(window) if is_stems else layer.outline.curve(window, [*cuts, *main.marks])
        for layer in layers
    }
    tallest = max(
        peak_of(points, window) for outline, points in samples.items() if outline is main or _counts(outline, points)
    )
    top = HEADROOM * (tallest if peers else min(tallest, MOST_OVERSHOOT * peak_of(samples[main], window)))
    if not top > 0:
        raise SymbayesError("the distribution has no height to draw")
    is_mass = is_stems or main.whole
    is_whole = main.whole or (is_stems and all(mp.isint(at) for at, _ in main.atoms))
    values = {at for layer in layers for at, _ in layer.outline.atoms} if main.height is None else set()
    across = ruler(*window, x, most=5 if small else 10 if is_stems else 8, whole=is_whole, at=sorted(values))
    up = ruler(mp.zero, top, say("axis.probability" if is_mass else "axis.density"), most=4 if small else 5)

    def placed(points: Samples, shift: float = 0) -> tuple[Point, ...]:
        return tuple((position(across, at) + shift, float(min(y / top, 2))) for at, y in points)

    series = []
    for pen, shade in enumerate(shades):
        spans = [span for span in shade.spans if span.low <= window.high and span.high >= window.low]
        if is_stems:
            inside = [point for point in samples[main] if any(_holds(span, point[0], window) for span in spans)]
            gaps = (b[0] - a[0] for a, b in pairwise(placed(samples[main])))
            series.append(Series("bars", (placed(inside),), shade.label, pen, min([0.06, *gaps])))
            continue
        areas = [placed(_under(samples[main], span)) for span in spans if span.low < span.high]
        # A point mass that belongs to the part gets a bar of its shade, and any other lone point a dot.
        spikes = [(at, mass * top) for at, mass in main.atoms if any(_holds(span, at, window) for span in spans)]
        points = [(span.low, main.height(span.low)) for span in spans if span.low == span.high and main.height]
        if any(areas) or not (spikes or points):
            series.append(Series("area", tuple(filter(None, areas)), shade.label, pen))
        if spikes:
            series.append(Series("bars", (placed(spikes),), shade.label, pen, 3 * STAGGER))
        elif points:
            series.append(Series("dots", (placed(points),), None if any(areas) else shade.label, pen))
    for k, layer in enumerate(layers):
        shift = (k - (len(layers) - 1) / 2) * STAGGER
        if is_stems and len(layers) > 1 and len(samples[main]) > MOST_SIDE_BY_SIDE:
            series.append(Series("marks" if layer.pen else "stems", (placed(samples[layer.outline]),), *layer[1:]))
            continue
        if is_stems:
            series.append(Series("stems", (placed(samples[layer.outline], shift),), layer.label, layer.pen))
            continue
        series.append(Series("line", (placed(samples[layer.outline]),), layer.label, layer.pen))
        if spikes := [(at, mass * top) for at, mass in layer.outline.atoms if window.low <= at <= window.high]:
            series.append(Series("stems", (placed(spikes, shift / 2),), None, layer.pen))
    if threshold and 0 < threshold[1] < top:
        level = float(threshold[1] / top)
        series.append(Series("rule", (((0, level), (1, level)),), threshold[0]))
    return Plot(across, up, tuple(series))


def _holds(span: Span, x: Real, window: Window) -> bool:
    """An end and a value such as 0.1 may have been rounded at different precisions."""
    return span.holds(next((end for end in (span.low, span.high) if abs(x - end) < window.width * 1e-9), x))


def _counts(outline: Outline, points: Samples) -> bool:
    """Whether it has a say in the frame's height: not if its scale is arbitrary, or it has a pole."""
    return bool(outline.marks or outline.atoms) and all(mp.isfinite(y) for _, y in points)


def _under(curve: Samples, span: Span) -> Samples:
    inside = [(x, y) for x, y in curve if span.low <= x <= span.high]
    return [(inside[0][0], mp.zero), *inside, (inside[-1][0], mp.zero)] if inside else []
