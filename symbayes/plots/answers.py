"""The figure that goes with an answer: a region, an event, hypotheses, an approximation, or a bare density."""

from __future__ import annotations

from contextlib import suppress

from mpmath import mp

from symbayes.errors import SymbayesError
from symbayes.laws.law import Law
from symbayes.notation.source import source
from symbayes.notation.tree import Compare, Sym
from symbayes.plots.charts import Layer, Shade, chart
from symbayes.plots.figures import POSTERIOR, PRIOR, Figures
from symbayes.plots.outlines import outline_at, window_for
from symbayes.questions.answers import Worked
from symbayes.questions.asking import Shading
from symbayes.steps.blocks import Figure, say

FULLER = ("hpd", "hypotheses")


class AnswerFigure:
    """Figures of one `kind` for one `law` are much alike, and the fuller has the higher `rank`."""

    def __init__(self, figures: Figures, worked: Worked, law: Law, shading: Shading | None) -> None:
        self.law, self._figures, self._worked, self._shading = law, figures, worked, shading
        form = worked.solution.form
        self._normal = form if form is not None and form is not law.form and form.written() else None
        self._is_future = source(law.variable).endswith("_new")
        if shading:
            self.kind = "region" if shading.kind in ("hpd", "interval") else "event"
            self.rank = 2 + (shading.kind in FULLER)
        else:
            self.kind, self.rank = ("approximation", 1) if self._normal else ("plain", 0)

    @property
    def is_news(self) -> bool:
        """Whether it shows anything that the posterior's own figure does not. A far tail shows as nothing."""
        if self.kind == "plain":
            is_asked_for = self._worked.solution.form is not None and self.law.variable not in self._figures.numbers
            return self._is_future or is_asked_for
        if self.kind != "event" or self._shading is None:
            return True
        with suppress(SymbayesError), mp.workdps(18):
            spans = self._shading.parts[0][1]()
            is_point = len(spans) == 1 and spans[0].low == spans[0].high
            return is_point or 0.001 < mp.fsum(map(self.law.numeric.mass, spans)) < 0.999
        return False

    def draw(self) -> Figure:
        return self._figures.once(self._worked.question.text, self._drawn)

    def _drawn(self) -> Figure:
        law, shading, outline = self.law, self._shading, self._figures.outline(self.law)
        about = {"prior": self._worked.question.about_prior, "future": self._is_future}
        conditions = [part for part in getattr(self._worked.question.tree, "given", ()) if isinstance(part, Compare)]
        layers = [*self._companions(), Layer(outline, say("legend.law", **about), POSTERIOR)]
        with mp.workdps(outline.digits):
            shades = [Shade(label, spans()) for label, spans in shading.parts] if shading else []
            ends = (end for shade in shades for span in shade.spans for end in (span.low, span.high))
            inner = [end for end in ends if outline.support.low < end < outline.support.high]
            window = window_for([outline], [layer.outline for layer in layers[:-1]], inner)
            level = shading and shading.threshold
            threshold = (say("legend.threshold", k=Sym("k_alpha")), level) if level else None
            plot = chart(law.variable, window, layers, shades, threshold)
        caption = say(
            f"figure.{shading.kind if shading else self.kind}",
            what=say("figure.law", x=law.variable, given=conditions, **about),
            part=shades[0].label if shades else None,
            spikes=outline.has_spikes,
            discrete=outline.whole or outline.height is None,
        )
        return Figure((plot,), say("figure.with_spikes", caption=caption) if outline.has_spikes else caption)

    def _companions(self) -> list[Layer]:
        if self._normal:
            return [Layer(outline_at(self._normal, self.law.bench.scope), say("legend.approximation"), PRIOR)]
        is_test = self._shading and self._shading.kind == "hypotheses" and not self._worked.question.about_prior
        return self._figures.prior_layer(self.law.variable) if is_test and not self.law.bench.fixed else []


def figure_for(figures: Figures, worked: Worked) -> AnswerFigure | None:
    """None unless the answer is about the distribution of one number."""
    solution = worked.solution
    shading = solution.shading(worked.result) if solution.shading and worked.result is not None else None
    law = shading.law if shading else solution.laws[0] if len(solution.laws) == 1 else None
    if law is None or (law.form is None and law.build is None) or (law.form and law.form.support.space):
        return None
    return AnswerFigure(figures, worked, law, shading)
