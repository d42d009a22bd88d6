"""Notes as LaTeX."""

from __future__ import annotations

from collections.abc import Sequence

from symbayes.notation.tex_text import escape
from symbayes.notation.tree import Node
from symbayes.render.document import Document
from symbayes.render.page import Item, Page
from symbayes.render.panels import columns_for, in_drawing_order, legend_of, pen_of
from symbayes.render.rows import LINE, Row, Rows, is_broken
from symbayes.render.templates import Templates
from symbayes.steps.blocks import Chain, Display, Figure
from symbayes.steps.plots import Ruler, Series


class LatexPage(Page):
    LAYOUT = "notes.tex"
    LINE = LINE

    def __init__(self, document: Document, templates: Templates | None = None) -> None:
        super().__init__(document, templates)
        self.rows = Rows(self.LINE, uses_e=document.uses_e)

    def context(self) -> Item:
        return super().context() | {"has_plots": self.document.has_plots}

    def text(self, words: str) -> str:
        return escape(words)

    def inline(self, formula: Node) -> str:
        return "$" + r"\allowbreak ".join(self.rows.inline(formula)) + "$"

    def chains(self, chains: Sequence[Chain], stop: str) -> list[Row]:
        return [row._replace(reason=self.phrase(row.reason or "")) for row in self.rows.chains(chains, stop)]

    def display(self, displays: Sequence[Display], stop: str) -> Item:
        rows = self.rows.display(displays, stop)
        return {"rows": rows, "broken": is_broken(rows)}

    def figure(self, figure: Figure) -> Item:
        plots = [
            {
                "x": self._ruler(plot.x),
                "y": self._ruler(plot.y),
                "series": list(map(self._series, in_drawing_order(plot))),
            }
            for plot in figure.plots
        ]
        legend = [self._series(series) | {"label": self.phrase(series.label)} for series in legend_of(figure)]
        return {"plots": plots, "legend": legend, "columns": columns_for(figure), "square": figure.is_square}

    def _ruler(self, ruler: Ruler) -> Item:
        ticks = [(f"{tick.position:.4f}", self.inline(tick.label)) for tick in ruler.ticks]
        return {"label": self.phrase(ruler.label), "ticks": ticks}

    def _series(self, series: Series) -> Item:
        paths = [" ".join(f"({x:.4f},{y:.3f})" for x, y in path) for path in series.paths if path]
        return {
            "kind": series.kind,
            "pen": pen_of(series),
            "hollow": series.pen and series.kind != "dots",
            "paths": paths,
            "width": f"{series.spacing:.4f}",
        }
