"""Which figures a model's notes have, and what each shows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from mpmath import mp

from symbayes.algebra.posterior import Posterior
from symbayes.errors import SymbayesError
from symbayes.families.family import Support
from symbayes.families.forms import Compound, Custom, Form, Rule
from symbayes.laws.joint import JointLaws
from symbayes.laws.law import Law
from symbayes.laws.numeric import distribution
from symbayes.model.assumptions import allowed_range
from symbayes.model.variable import Variable
from symbayes.notation.curves import Bound
from symbayes.notation.evaluate import Scope
from symbayes.notation.source import source
from symbayes.notation.tree import Call, Index, Node, Num, Sym, walk
from symbayes.numerics.precision import Real
from symbayes.plots.charts import Layer, Shade, chart
from symbayes.plots.contours import LEVELS, contours, log_kernel
from symbayes.plots.outlines import Outline, Window, outline_of, peak_of, window_for
from symbayes.questions.answers import Answerer, Worked
from symbayes.questions.asking import Shading
from symbayes.steps.blocks import Figure, say

MOST_PANELS = 9
MOST_STAGES = 5
FULLER = ("hpd", "hypotheses")
POSTERIOR, PRIOR, LIKELIHOOD = range(3)


class Offer(NamedTuple):
    """A figure that an answer could have. Two of a kind for one law are much alike; the fuller has the higher rank."""

    law: int
    kind: str
    draw: Callable[[], Figure]
    rank: int
    # Whether it shows anything that the posterior's own figure does not.
    is_news: bool = True


class Figures:
    """Each figure is traced once. One that cannot be drawn, as where values are missing, raises SymbayesError."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer, self._bench = answerer, answerer.bench
        self._outlines: dict[int, tuple[Law, Outline]] = {}
        self._drawn: dict[object, Figure] = {}

    def named(self) -> dict[str, Callable[[], Figure]]:
        """The figures of the posterior itself, the main one first."""
        if isinstance(self._answerer.posterior, Posterior):
            makers = {
                "posterior": self._update,
                **({"stages": self._stages} if self._bench.model.values.stages else {}),
            }
        else:
            makers = {"posterior": self._marginals, **({"joint": self._joint} if len(self.numbers) == 2 else {})}
        return {name: partial(self._once, name, make) for name, make in makers.items()}

    def of_answer(self, worked: Worked) -> Offer | None:
        solution, once = worked.solution, partial(self._once, worked.question.text)
        shading = solution.shading(worked.result) if solution.shading and worked.result is not None else None
        law = shading.law if shading else solution.laws[0] if len(solution.laws) == 1 else None
        if law is None or (law.form is None and law.build is None) or (law.form and law.form.support.space):
            return None
        if shading:
            kind = "region" if shading.kind in ("hpd", "interval") else "event"
            rank = 2 + (shading.kind in FULLER)
            return Offer(id(law), kind, partial(once, partial(self._shaded, shading)), rank, _is_visible(shading))
        if solution.form is not None and solution.form is not law.form and solution.form.written():
            return Offer(id(law), "approximation", partial(once, partial(self._approximated, law, solution.form)), 1)
        is_news = self.is_future(law) or (solution.form is not None and law.variable not in self.numbers)
        return Offer(id(law), "plain", partial(once, partial(self._plain, law)), 0, is_news)

    def outline(self, law: Law) -> Outline:
        if id(law) not in self._outlines:
            self._outlines[id(law)] = law, outline_of(lambda: law.numeric)
        return self._outlines[id(law)][1]

    @cached_property
    def numbers(self) -> list[Node]:
        """The unknowns as single numbers: those that are, and then the entries of vectors and groups."""
        scope, values, entries = self._bench.scope(), self._bench.model.values, list[Node]()
        single: list[Node] = []
        for unknown in self._bench.model.unknowns:
            sizes = (*(count for _, count in unknown.ranges), *values.shapes.get(unknown.name, ()))
            if not sizes:
                single.append(unknown.node)
            elif len(sizes) < 3 and all(map(scope.has, sizes)):
                count = min(int(scope(sizes[0])), MOST_PANELS + 1)
                entries += [Index(unknown.whole, (Num(k + 1),) * len(sizes)) for k in range(count)]
        return entries + single if len(entries + single) <= MOST_PANELS else single or entries[:MOST_PANELS]

    def posterior_of(self, x: Node) -> Outline:
        return self.outline(self._answerer.after.law(x))

    def _once(self, key: object, make: Callable[[], Figure]) -> Figure:
        if key not in self._drawn:
            try:
                self._drawn[key] = make()
            except (ZeroDivisionError, OverflowError):
                raise SymbayesError("the distribution is too extreme to draw") from None
        return self._drawn[key]

    def _prior_of(self, x: Node) -> Outline | None:
        with suppress(SymbayesError):
            law = self._answerer.before.law(x)
            return self.outline(law) if self._bench.model.is_scalar or law.member else None
        return None

    def _update(self) -> Figure:
        posterior = self._answerer.posterior
        assert isinstance(posterior, Posterior)
        unknown, x = posterior.unknown, posterior.unknown.node
        after, before = self.posterior_of(x), self._prior_of(x)
        likelihood = self._likelihood(posterior, after)
        with mp.workdps(after.digits):
            window = window_for([after], [outline for outline in (likelihood, before) if outline])
            scaled = likelihood or self._scaled(posterior.likelihood.reduced, x, after, window, is_prior=False)
            prior = before or self._scaled(unknown.form.density_anywhere(x), x, after, window, is_prior=True)
            layers = [
                Layer(prior, say("legend.prior", improper=before is None), PRIOR),
                Layer(scaled, say("legend.likelihood"), LIKELIHOOD),
                Layer(after, say("legend.posterior"), POSTERIOR),
            ]
            plot = chart(x, window, layers)
        scale = "height" if likelihood is None else "sum" if after.whole or after.height is None else "area"
        caption = say(
            "figure.update",
            x=x,
            scale=scale,
            improper=before is None,
            spikes=_has_spikes(after),
            same=_coincide(scaled, after),
        )
        return Figure((plot,), caption)

    def _likelihood(self, posterior: Posterior, after: Outline) -> Outline | None:
        """Scaled to a total of one over the values that the model allows, if it has a finite total."""
        unknown, formula, model = posterior.unknown, posterior.likelihood.reduced, self._bench.model
        if after.height is None and posterior.prior is not None:
            with mp.workdps(30):
                values = [at for at, _ in self.outline(self._answerer.before.unknown).atoms]
                heights = list(map(Bound(formula, unknown.node, self._bench.scope()).at, values))
                outline = Outline(None, after.support, after.digits)
                outline.atoms = [(at, y / mp.fsum(heights)) for at, y in zip(values, heights, strict=True)]
            return outline
        if after.atoms or after.whole != unknown.form.support.discrete:
            return None
        stated, allowed = unknown.form.support, allowed_range(_unconfined(unknown), model.data, self._bench.symbols)
        is_periodic = any(isinstance(part, Call) and part.name in ("sin", "cos") for part in walk(formula))
        for support in (posterior.form.support,) if is_periodic else (allowed, stated):
            form = Custom(formula, unknown.node, support, total=Sym("Z"))  # any total but 1 is found by quadrature
            with suppress(SymbayesError):
                with mp.workdps(after.digits):
                    total = getattr(distribution(form, self._bench.scope()), "total", mp.inf)
                if not 0 < total < mp.inf:
                    return None
                outline = _outline_at(form, self._bench.scope)
                # A formula may be large far outside the prior's range, where it means nothing.
                if outline.bulk.low < after.support.high and outline.bulk.high > after.support.low:
                    return outline
        return None

    def _scaled(self, formula: Node, x: Node, after: Outline, window: Window, *, is_prior: bool) -> Outline:
        """A function with no finite total: as high as the posterior or, if it is a prior, low under its peak."""
        digits = after.digits + 20
        with mp.workdps(digits):
            at = Bound(formula, x, self._bench.scope()).at
        own, goal = Outline(at, after.support, digits, whole=after.whole), peak_of(after.curve(window), window)
        assert own.height is not None
        height = own.height
        if is_prior:
            factor = goal / 5 / height(after.marks[0])
        else:
            factor = goal / peak_of(own.curve(window, after.marks), window)
        return Outline(lambda point: factor * height(point), after.support, digits, whole=after.whole)

    def _stages(self) -> Figure:
        posterior, values = self._answerer.posterior, self._bench.model.values
        assert isinstance(posterior, Posterior)
        x, count = posterior.unknown.node, len(values.stages)
        shown = sorted({max(1, round(count * k / MOST_STAGES)) for k in range(1, MOST_STAGES + 1)})

        def after(stage: int) -> Outline:
            scope = partial(values.up_to(stage).scope, self._bench.definitions)
            return _outline_at(posterior.form, scope)

        layers = []
        for pen, stage in enumerate(reversed(shown)):
            # With an improper prior, an early stage may have no posterior.
            with suppress(*(() if stage == count else (SymbayesError,))):
                layers.append(Layer(after(stage), say("legend.stage", stage=stage), pen + bool(pen)))
        before = self._prior_of(x)
        layers += [Layer(before, say("legend.prior", improper=False), PRIOR)] if before else []
        with mp.workdps(layers[0].outline.digits):
            window = window_for([layers[0].outline], [layer.outline for layer in layers[1:]])
            return Figure((chart(x, window, layers[::-1]),), say("figure.stages", x=x))

    def _marginals(self) -> Figure:
        plots, failure = [], SymbayesError("the unknowns have no entries that are known to exist; give the data")
        for x in self.numbers:
            try:
                law = self._answerer.after.law(x)
                # Each height of such a member costs an integral, or two, and there may be many members.
                if isinstance(x, Index) and (law.form is None or isinstance(law.form, Compound)):
                    raise SymbayesError(f"{source(x)} has no closed form; ask for its interval to see its posterior")
                after = self.outline(law)
            except SymbayesError as error:
                failure = error
                continue
            before = self._prior_of(x)
            layers = [Layer(before, say("legend.prior", improper=False), PRIOR)] if before else []
            layers.append(Layer(after, say("legend.posterior"), POSTERIOR))
            with mp.workdps(after.digits):
                window = window_for([after], [before] if before else [])
                plots.append(chart(x, window, layers, small=len(self.numbers) > 1))
        if not plots:
            raise failure
        return Figure(tuple(plots), say("figure.marginals", several=len(plots) > 1))

    def _joint(self) -> Figure:
        laws = self._answerer.after
        assert isinstance(laws, JointLaws)
        outlines = list(map(self.posterior_of, self.numbers))
        with mp.workdps(15):
            plot = contours(log_kernel(laws, self.numbers), self.numbers, [window_for([o]) for o in outlines])
        return Figure(
            (plot,), say("figure.joint", x=self.numbers, levels=[f"{level:.0%}" for level in LEVELS]), is_square=True
        )

    def _shaded(self, shading: Shading) -> Figure:
        law, outline = shading.law, self.outline(shading.law)
        before = self._prior_of(law.variable) if shading.kind == "hypotheses" and law.given else None
        with mp.workdps(outline.digits):
            shades = [Shade(label, spans()) for label, spans in shading.parts]
            ends = [end for shade in shades for span in shade.spans for end in span[:2] if _is_inside(end, outline)]
            window = window_for([outline], [before] if before else [], ends)
            layers = [Layer(before, say("legend.prior", improper=False), PRIOR)] if before else []
            layers.append(Layer(outline, self._legend(law), POSTERIOR))
            threshold = (
                None if shading.threshold is None else (say("legend.threshold", k=Sym("k_alpha")), shading.threshold)
            )
            plot = chart(law.variable, window, layers, shades, threshold)
        is_mass = outline.whole or outline.height is None
        caption = say(f"figure.{shading.kind}", what=self._described(law), part=shades[0].label, discrete=is_mass)
        return Figure((plot,), say("figure.with_spikes", caption=caption) if _has_spikes(outline) else caption)

    def _plain(self, law: Law) -> Figure:
        outline = self.outline(law)
        with mp.workdps(outline.digits):
            plot = chart(law.variable, window_for([outline]), [Layer(outline, None, POSTERIOR)])
        caption = say("figure.plain", what=self._described(law))
        return Figure((plot,), say("figure.with_spikes", caption=caption) if _has_spikes(outline) else caption)

    def _approximated(self, law: Law, normal: Form) -> Figure:
        outline, near = self.outline(law), _outline_at(normal, self._bench.scope)
        layers = [Layer(near, say("legend.approximation"), PRIOR), Layer(outline, self._legend(law), POSTERIOR)]
        with mp.workdps(outline.digits):
            plot = chart(law.variable, window_for([outline], [near]), layers)
        return Figure((plot,), say("figure.approximation", what=self._described(law)))

    def is_future(self, law: Law) -> bool:
        return source(law.variable).endswith("_new")

    def _legend(self, law: Law) -> object:
        return say("legend.law", prior=not law.given, future=self.is_future(law))

    def _described(self, law: Law) -> object:
        return say("figure.law", x=law.variable, prior=not law.given, future=self.is_future(law))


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
                found[source(x)] = Figure((plot,), say("figure.compared", x=x))
    return found


def _commonest_kind(layers: Sequence[Layer]) -> list[Layer]:
    """Densities and probabilities do not share an axis."""
    kinds = [(layer.outline.whole, layer.outline.height is None) for layer in layers]
    return [layer for layer, kind in zip(layers, kinds, strict=True) if kind == max(kinds, key=kinds.count)]


def _outline_at(form: Form, scope: Callable[[], Scope]) -> Outline:
    return outline_of(lambda: distribution(form, scope()))


def _unconfined(unknown: Variable) -> Variable:
    return replace(unknown, form=Rule("Flat", Support(discrete=unknown.form.support.discrete)))


def _is_visible(shading: Shading) -> bool:
    """A far tail, or all but one, shows as nothing."""
    if shading.kind not in ("event", "hypotheses"):
        return True
    with suppress(SymbayesError), mp.workdps(18):
        spans = shading.parts[0][1]()
        is_point = len(spans) == 1 and spans[0].low == spans[0].high
        return is_point or 0.001 < mp.fsum(map(shading.law.numeric.mass, spans)) < 0.999
    return False


def _coincide(first: Outline, second: Outline) -> bool:
    if first.height is None or second.height is None:
        return False
    return all(mp.almosteq(first.height(x), second.height(x), 1e-6, 0) for x in second.marks[:9])


def _has_spikes(outline: Outline) -> bool:
    return bool(outline.atoms and outline.height)


def _is_inside(x: Real, outline: Outline) -> bool:
    return bool(outline.support.low < x < outline.support.high)
