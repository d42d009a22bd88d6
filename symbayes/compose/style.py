"""The author's choices about a document."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.render.templates import Templates, standard

DETAILS = ("result", "standard", "full")


@dataclass(frozen=True)
class Style:
    """Where `plots` is None, the format decides."""

    detail: str = "standard"
    notation: Mapping[str, str] = field(default_factory=dict)
    templates: str | os.PathLike[str] | None = None
    exercise: bool = False
    solutions: bool = False
    plots: bool | None = None

    def changed(self, choices: Mapping[str, Any]) -> Style:
        known = [own.name for own in fields(self)]
        for name in set(choices) - set(known):
            advice = (
                "; give it to derive" * (name == "digits")
                or did_you_mean(name, known)
                or f"; the options are {', '.join(known)}"
            )
            raise SymbayesError(f"there is no option {name}{advice}")
        style = replace(self, **choices)
        if style.detail not in DETAILS:
            raise SymbayesError(f"detail is one of {', '.join(DETAILS)}, not {style.detail}")
        if not isinstance(style.notation, Mapping) or not all(
            isinstance(text, str) for pair in style.notation.items() for text in pair
        ):
            raise SymbayesError('notation is a dictionary of text, such as {"density": "pi"}')
        if not all(text.isprintable() for text in style.notation.values()):
            raise SymbayesError(r'notation holds a control character; write LaTeX in a raw string, as in r"\theta"')
        return style

    def plotting(self, by_default: bool) -> Style:
        return self if self.plots is not None else replace(self, plots=by_default)

    def loaded_templates(self) -> Templates:
        """An author's folder is read afresh each time, so that an edit shows at once in a notebook."""
        if self.templates is None:
            return standard()
        from symbayes.render.overrides import OwnTemplates

        return OwnTemplates(Path(self.templates))
