"""A distribution as much of it as a plot needs: where its mass lies, and its heights."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.families.forms import Form
from symbayes.laws.numeric import distribution
from symbayes.notation.evaluate import Scope
from symbayes.numerics.atoms import Atoms
from symbayes.numerics.axis import Axis
from symbayes.numerics.continuous import Continuous
from symbayes.numerics.distribution import Distribution
from symbayes.numerics.lattice import Lattice
from symbayes.numerics.precision import Function, Real, Unconverged
from symbayes.plots.survey import Survey

# Each is checked against six digits more, since a density with huge parameters loses many.
PRECISIONS = (12, 30, 80, 250)
MOST_STEMS = 70
MOST_HINTS = 20
EVEN_POINTS = 12
# How far a chord may stray from the curve, as a share of the curve's height.
SAG = 0.002
MOST_HALVINGS = 6

Samples = list[tuple[Real, Real]]


class Window(NamedTuple):
    low: Real
    high: Real

    @property
    def width(self) -> Real:
        return self.high - self.low

    def joined(self, other: Window) -> Window:
        return Window(min(self.low, other.low), max(self.high, other.high))

    def reaching(self, other: Window, widest: Real) -> Window:
        """Widened to hold the other too, unless that makes it too wide."""
        both = self.joined(other)
        return both if both.width <= widest else self


class Outline:
    """`height` is the density, or the mass at a whole number; `atoms` are any other point masses."""

    def __init__(self, height: Function | None, support: Window, digits: int, *, whole: bool = False) -> None:
        self.height = height and cache(mp.workdps(digits)(height))
        self.support, self.digits, self.whole = support, digits, whole
        self.atoms: Samples = []
        self.marks: list[Real] = []
        # Nearly all of the mass, less any heavy tail; nine tenths of it; and the middle of that.
        self.bulk = self.core = self.middle = support

    @property
    def has_spikes(self) -> bool:
        """Whether there are point masses beside a density."""
        return bool(self.atoms and self.height)

    def is_stems(self, window: Window) -> bool:
        return self.height is None or (self.whole and window.width <= MOST_STEMS)

    def stems(self, window: Window) -> Samples:
        if self.height is None:
            return [(x, mass) for x, mass in self.atoms if window.low <= x <= window.high]
        low, high = max(window.low, self.support.low), min(window.high, self.support.high)
        return [(mp.mpf(k), self.height(mp.mpf(k))) for k in range(int(mp.ceil(low)), int(mp.floor(high)) + 1)]

    def curve(self, window: Window, also: Iterable[Real] = ()) -> Samples:
        """Denser where it bends, and with a drop to zero at each end of the support."""
        low, high = max(window.low, self.support.low), min(window.high, self.support.high)
        if not low < high or self.height is None:
            return [(window.low, mp.zero), (window.high, mp.zero)]
        height, snapped = self.height, mp.nint if self.whole else lambda x: x
        even = (low + (high - low) * k / EVEN_POINTS for k in range(1, EVEN_POINTS))
        inner = (snapped(x) for x in (*even, *self.marks, *also))
        start, end = (mp.ceil(low), mp.floor(high)) if self.whole else (low, high)
        points = [(x, height(x)) for x in sorted({start, end, *(x for x in inner if start < x < end)})]
        points = [(x, y) for x, y in points if not mp.isnan(y)]
        top = peak_of(points, window)
        allowed = SAG * top

        def between(a: tuple[Real, Real], b: tuple[Real, Real], halvings: int) -> Samples:
            x = snapped((a[0] + b[0]) / 2)
            if not halvings or not a[0] < x < b[0] or max(a[1], b[1]) < allowed or min(a[1], b[1]) > 3 * top:
                return []
            middle = x, height(x)
            if not abs(middle[1] - (a[1] + b[1]) / 2) > allowed:
                return []
            return [*between(a, middle, halvings - 1), middle, *between(middle, b, halvings - 1)]

        filled = points[:1] + [p for a, b in pairwise(points) for p in (*between(a, b, MOST_HALVINGS), b)]
        before = [(window.low, mp.zero), (start, mp.zero)] if window.low < low else []
        after = [(end, mp.zero), (window.high, mp.zero)] if high < window.high else []
        return before + filled + after


def peak_of(points: Samples, window: Window) -> Real:
    """The greatest height, leaving out the climb to any pole."""
    poles = [x for x, y in points if mp.isinf(y)]
    clear = [y for x, y in points if all(abs(x - pole) > window.width / 60 for pole in poles)]
    return max(clear, default=mp.zero)


def outline_of(build: Callable[[], Distribution]) -> Outline:
    """At the least precision at which the distribution's heights are sure, and its width is resolved."""
    for digits in PRECISIONS:
        try:
            with mp.workdps(digits):
                outline = _outline(build(), digits)
                probe = outline.marks[0] if outline.marks else None
                is_resolved = outline.whole or outline.core.width > abs(outline.core.low) * mp.mpf(10) ** (8 - digits)
            if outline.height is None or probe is None:
                return outline
            with mp.workdps(digits + 6):
                if is_resolved and mp.almosteq(_outline_height(build())(probe), outline.height(probe), 1e-4, 0):
                    return outline
        except (Unconverged, ZeroDivisionError):
            continue
    raise SymbayesError("the distribution cannot be evaluated well enough to draw")


def outline_at(form: Form, scope: Callable[[], Scope]) -> Outline:
    return outline_of(lambda: distribution(form, scope()))


def _outline_height(law: Distribution) -> Function:
    if isinstance(law, Atoms) and (slab := law.slab):
        return lambda x: law.weight * slab.density(x)
    return law.density


def _outline(law: Distribution, digits: int) -> Outline:
    atoms = [(x, mass) for x, mass in law.masses.items() if mass] if isinstance(law, Atoms) else []
    body = law.slab if isinstance(law, Atoms) else law
    if body is None:
        assert isinstance(law, Atoms)
        outline = Outline(None, Window(min(law.masses), max(law.masses)), digits)
        outline.atoms = atoms
        return outline
    outline = Outline(_outline_height(law), Window(body.low, body.high), digits, whole=isinstance(body, Lattice))
    assert outline.height is not None
    survey = _survey(body, outline.height, law.weight if isinstance(law, Atoms) else 1)
    least, low, median, high, most = map(survey.quantile, (0.0005, 0.05, 0.5, 0.95, 0.9995))
    if not outline.whole:
        low, high = (_drawn_in(outline.height, end, median) for end in (low, high))
    tail = 0.7 * (high - low) + outline.whole
    outline.core, outline.bulk = Window(low, high), Window(max(least, low - tail), min(most, high + tail))
    outline.middle = Window(low + (high - low) / 5, high - (high - low) / 5)
    outline.atoms = atoms
    outline.marks = [median, *(x for x in survey.points() if outline.bulk.low < x < outline.bulk.high)]
    if isinstance(body, Continuous):
        gap = (high - low) / 10**6
        outline.marks += [*body.hints[:MOST_HINTS], *(x + side * gap for x in body.kernel.kinks for side in (-1, 1))]
    else:
        outline.marks = [min(max(mp.nint(x), body.low), body.high) for x in outline.marks]
    for x, _ in atoms:
        outline.bulk = outline.bulk.joined(Window(x, x))
    return outline


def _survey(law: Distribution, height: Function, weight: Real) -> Survey:
    """From the places that its formula suggests or, where those miss some mass, from a search for its peaks."""
    is_whole = isinstance(law, Lattice)
    # Each whole number's mass is spread over the unit about it.
    axis = Axis(law.low - is_whole / 2, law.high + is_whole / 2)

    def density(x: Real) -> Real:
        return height(mp.nint(x) if is_whole else x) / weight

    with suppress(Unconverged):
        if hints := getattr(law, "hints", None):
            return Survey(density, axis, hints[:MOST_HINTS])
    return Survey(density, axis, law.landmarks())


def _drawn_in(height: Function, end: Real, median: Real) -> Real:
    """The end of a heavy tail, moved towards the median for as long as the density there is too low to see."""
    nearer = (median + (end - median) / 2**k for k in range(60))
    return next((x for x in nearer if height(x) >= height(median) / 60), end)


def window_for(main: Sequence[Outline], others: Sequence[Outline] = (), points: Iterable[Real] = ()) -> Window:
    """All of the main distributions, and as much of the rest as can be shown without squeezing them."""
    window = main[0].bulk
    for outline in main:
        window = window.joined(outline.bulk)
    if main[0].height is None:
        pad = window.width / (2 * len(main[0].atoms) + 4) or mp.one
        return Window(window.low - pad, window.high + pad)
    own = window.width + main[0].whole
    window = Window(window.low - own / 12, window.high + own / 12)
    for x in points:
        window = window.reaching(Window(x - own / 8, x + own / 8), 4 * own)
    for part, times in (("middle", 3.5), ("core", 2.5), ("bulk", 1.8)):
        for outline in others:
            window = window.reaching(getattr(outline, part), times * own) if outline.marks else window
    support = main[0].support
    for outline in (*main, *others):
        support = support.joined(outline.support) if outline.marks else support
    # An end of the range that is near makes a natural edge.
    if support.width <= 3.5 * own:
        window = support
    low = support.low if window.low - window.width / 5 < support.low else window.low
    high = support.high if window.high + window.width / 8 > support.high else window.high
    return Window(mp.floor(low) - 0.6, mp.ceil(high) + 0.6) if main[0].whole else Window(low, high)
