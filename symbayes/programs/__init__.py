"""The update as a source file in Python or R, with one function for each named posterior and full conditional."""

from __future__ import annotations

import re
from functools import partial
from typing import Literal

from symbayes.errors import SymbayesError
from symbayes.programs.describing import model_lines
from symbayes.programs.function import Function, Writer
from symbayes.programs.identifiers import Identifiers
from symbayes.programs.inputs import Inputs
from symbayes.programs.layout import WIDTH, commented, folded, one_line
from symbayes.programs.printers import Unexportable
from symbayes.programs.results import results_of
from symbayes.questions.answers import Answerer
from symbayes.render.templates import layouts

TEMPLATES = {"python": "update.py.jinja", "r": "update.R.jinja"}


def program(answerer: Answerer, language: Literal["python", "r"]) -> str:
    """The file's text. It names any distribution that has no function, and is refused if none has one."""
    model = answerer.bench.model
    own = {*model.domains, *(variable.name for variable in model.variables)}
    inputs = Inputs(model, Identifiers(language, own))
    functions: list[Function] = []
    omitted: dict[tuple[str, str], list[str]] = {}
    for result in results_of(answerer):
        try:
            functions.append(Writer(result, answerer.bench, inputs).function())
        except Unexportable as error:
            omitted.setdefault((result.kind, error.message), []).append(result.unknown.key)
    if not functions:
        reasons = (f"the {kind} of {' or '.join(keys)}: {reason}" for (kind, reason), keys in omitted.items())
        raise SymbayesError(f"no function can be written for {'; nor for '.join(reasons)}")
    code = "\n".join(line for function in functions for line in function.code())
    return (
        layouts()
        .get_template(TEMPLATES[language])
        .render(
            title=one_line(model.title or ""),
            model=list(model_lines(model)),
            functions=functions,
            omitted=omitted,
            called=set(re.findall(r"([A-Za-z]\w*)[(.]", code)),
            arrays=any(argument.sizes for function in functions for argument in function.arguments),
            commented=partial(commented, language=language),
            folded=partial(folded, language=language),
            width=WIDTH,
        )
    )
