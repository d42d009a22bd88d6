"""The figures of the posterior itself: the update, its stages, the marginals and the joint contours."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from mpmath import mp

from symbayes.algebra.posterior import Posterior
from symbayes.errors import SymbayesError
from symbayes.families.forms import Compound
from symbayes.laws.joint import JointLaws
from symbayes.laws.law import Law
from symbayes.notation.source import source
from symbayes.notation.tree import Index, Node, Num
from symbayes.plots.charts import Layer, chart
from symbayes.plots.contours import LEVELS, contours, log_kernel
from symbayes.plots.outlines import Outline, outline_at, outline_of, window_for
from symbayes.plots.scaling import normalised_likelihood, scaled
from symbayes.questions.answers import Answerer
from symbayes.steps.blocks import Figure, say

MOST_PANELS = 9
MOST_STAGES = 5
POSTERIOR, PRIOR, LIKELIHOOD = range(3)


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
            makers = {"posterior": self._marginals, **({"joint": self._joint} if self._pair else {})}
        return {name: partial(self.once, name, make) for name, make in makers.items()}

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

    @cached_property
    def _pair(self) -> list[Node]:
        """The two unknowns; or, beside others, the two entries of the only vector."""
        entries = [x for x in self.numbers if isinstance(x, Index)]
        chosen = self.numbers if len(self.numbers) == 2 else list[Node](entries)
        return chosen if len(chosen) == 2 else []

    def posterior_of(self, x: Node) -> Outline:
        return self.outline(self._answerer.after.law(x))

    def once(self, key: object, make: Callable[[], Figure]) -> Figure:
        if key not in self._drawn:
            try:
                self._drawn[key] = make()
            except (ZeroDivisionError, OverflowError):
                raise SymbayesError("the distribution is too extreme to draw") from None
        return self._drawn[key]

    def prior_layer(self, x: Node) -> list[Layer]:
        """Empty where the prior is improper, or has no form of its own."""
        before = self._prior_of(x)
        return [Layer(before, say("legend.prior", improper=False), PRIOR)] if before else []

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
        likelihood = normalised_likelihood(self._bench, posterior, before, after)
        with mp.workdps(after.digits):
            window = window_for([after], [outline for outline in (likelihood, before) if outline])
            drawn = likelihood or scaled(self._bench, posterior.likelihood.reduced, x, after, window, is_prior=False)
            prior = before or scaled(self._bench, unknown.form.density_anywhere(x), x, after, window, is_prior=True)
            layers = [
                Layer(prior, say("legend.prior", improper=before is None), PRIOR),
                Layer(drawn, say("legend.likelihood"), LIKELIHOOD),
                Layer(after, say("legend.posterior"), POSTERIOR),
            ]
            plot = chart(x, window, layers)
        scale = "height" if likelihood is None else "sum" if after.whole or after.height is None else "area"
        caption = say(
            "figure.update",
            x=x,
            scale=scale,
            improper=before is None,
            spikes=after.has_spikes,
            same=_coincide(drawn, after),
        )
        return Figure((plot,), caption)

    def _stages(self) -> Figure:
        posterior, values = self._answerer.posterior, self._bench.model.values
        assert isinstance(posterior, Posterior)
        x, count = posterior.unknown.node, len(values.stages)
        shown = sorted({max(1, round(count * k / MOST_STAGES)) for k in range(1, MOST_STAGES + 1)})

        def after(stage: int) -> Outline:
            scope = partial(values.up_to(stage).scope, self._bench.definitions)
            return outline_at(posterior.form, scope)

        layers = []
        for pen, stage in enumerate(reversed(shown)):
            # With an improper prior, an early stage may have no posterior.
            with suppress(*(() if stage == count else (SymbayesError,))):
                layers.append(Layer(after(stage), say("legend.stage", stage=stage), pen + bool(pen)))
        layers += self.prior_layer(x)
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
            before = self.prior_layer(x)
            layers = [*before, Layer(after, say("legend.posterior"), POSTERIOR)]
            with mp.workdps(after.digits):
                window = window_for([after], [layer.outline for layer in before])
                plots.append(chart(x, window, layers, small=len(self.numbers) > 1))
        if not plots:
            raise failure
        return Figure(tuple(plots), say("figure.marginals", several=len(plots) > 1))

    def _joint(self) -> Figure:
        laws = self._answerer.after
        assert isinstance(laws, JointLaws)
        outlines = list(map(self.posterior_of, self._pair))
        with mp.workdps(15):
            plot = contours(log_kernel(laws, self._pair), self._pair, [window_for([o]) for o in outlines])
        return Figure(
            (plot,), say("figure.joint", x=self._pair, levels=[f"{level:.0%}" for level in LEVELS]), is_square=True
        )


def _coincide(first: Outline, second: Outline) -> bool:
    if first.height is None or second.height is None:
        return False
    return all(mp.almosteq(first.height(x), second.height(x), 1e-6, 0) for x in second.marks[:9])
