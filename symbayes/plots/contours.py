"""The joint density of two numbers, as contours."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from symbayes.algebra.layout import varying_part
from symbayes.errors import SymbayesError
from symbayes.families.forms import Custom, Named
from symbayes.laws.joint import JointLaws
from symbayes.laws.pairs import Pair
from symbayes.notation.evaluate import Scope
from symbayes.notation.floats import in_floats
from symbayes.notation.tree import Index, Mul, Node, Sym, names
from symbayes.numerics.plane import guarded
from symbayes.numerics.precision import real
from symbayes.plots.outlines import Window
from symbayes.plots.rulers import ruler
from symbayes.steps.plots import Plot, Point, Series

# As shares of the greatest height.
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
ROUGH_CELLS, CELLS = 16, 44
NARROWEST = 1e-6

LogDensity = Callable[[float, float], float]


def log_kernel(laws: JointLaws, numbers: Sequence[Node]) -> LogDensity:
    """Of two unknowns, or of the two entries of a vector."""
    scope, first = laws.bench.scope(), numbers[0]
    if isinstance(first, Index) and laws.is_array(first.base):
        member = laws.of_quantity(first.base).member
        if member and member.support.space == "vector":
            x, slots = Sym("x"), tuple(Sym(name) for name in member.family.parameters)
            plain = Named(member.family, slots, size=Sym("size"))
            own = Scope(dict(zip(plain.inputs, map(scope, member.inputs), strict=True)))
            kernel = varying_part(plain.density(x), x)
            return lambda s, t: math.log(own.changed({x: (real(s), real(t))}).real(kernel))
    variables = [laws.network.in_own_terms(x) for x in numbers]
    links = laws.network.links(*variables)
    if any(link.is_array for link in links) or set(Pair(laws.bench, links).variables) != set(variables):
        raise SymbayesError("the two unknowns have no joint density that can be drawn")
    own_names = names(Mul(tuple(variables)))
    # A normalising constant that needs an integral does not change the contours.
    factors = (
        link.form.formula
        if isinstance(link.form, Custom) and not names(laws.bench.expanded(link.form.total)) & own_names
        else link.factor()
        for link in links
    )
    return in_floats(Mul(tuple(factors)), variables, scope, logged=True)


def contours(kernel: LogDensity, numbers: Sequence[Node], windows: Sequence[Window]) -> Plot:
    """A rough grid over the marginals' ranges finds the contours, and a fine one around them draws them."""
    if any(window.width < NARROWEST * abs(window.low) for window in windows):
        raise SymbayesError("the joint posterior is too narrow to draw")
    points = [point for path in _traced(kernel, windows, ROUGH_CELLS) for point in path]
    if not points:
        raise SymbayesError("the joint posterior has no contours: it is flat, or nearly so")
    framed = [_around(shares, window) for shares, window in zip(zip(*points, strict=True), windows, strict=True)]
    across, up = (ruler(*window, x, most=6) for window, x in zip(framed, numbers, strict=True))
    return Plot(across, up, (Series("line", tuple(_traced(kernel, framed, CELLS))),))


def _around(shares: Sequence[float], window: Window) -> Window:
    margin = 0.15 * (max(shares) - min(shares)) + 0.5 / ROUGH_CELLS
    low, high = max(0, min(shares) - margin), min(1, max(shares) + margin)
    return Window(window.low + low * window.width, window.low + high * window.width)


def _traced(kernel: LogDensity, windows: Sequence[Window], cells: int) -> list[tuple[Point, ...]]:
    from contourpy import contour_generator

    height = guarded(kernel)
    # The frame's own edge may be an end of the range, where a formula has no value.
    shares = [min(max(k / cells, 1e-6), 1 - 1e-6) for k in range(cells + 1)]
    across, up = ([float(window.low + window.width * share) for share in shares] for window in windows)
    logs = [[height(s, t) for s in across] for t in up]
    peak = max(max(row[1:-1]) for row in logs[1:-1])
    if not math.isfinite(peak):
        raise SymbayesError("the joint posterior cannot be evaluated well enough to draw")
    tracer = contour_generator(shares, shares, [[max(value - peak, -50) for value in row] for row in logs])
    return [_thinned(line) for level in LEVELS for line in tracer.lines(math.log(level))]


def _thinned(line: Any) -> tuple[Point, ...]:
    points = [(float(x), float(y)) for x, y in line]
    kept = points[:1]
    for point in points[1:-1]:
        kept += [point] if math.dist(point, kept[-1]) > 0.01 else []
    return (*kept, points[-1])
