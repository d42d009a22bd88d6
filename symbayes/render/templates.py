"""Finding the templates, and turning a sentence's key into words and formulas."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, Environment, FileSystemLoader, StrictUndefined, Template, Undefined, pass_context
from jinja2.runtime import Context

from symbayes.language.parser import parse
from symbayes.notation.tree import Call, Node, Sym
from symbayes.steps.blocks import Say

# In a wheel the templates are inside the package; in a checkout they are beside it.
_PACKAGE = Path(__file__).resolve().parent.parent
FOLDER = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"
MARK = "\0"
Span = str | Node


class Templates:
    """The layouts and the wording that come with symbayes."""

    ENVIRONMENT: type[Environment] = Environment

    def __init__(self) -> None:
        self._compiled: dict[str, Template] = {}

    def loader(self) -> BaseLoader:
        return FileSystemLoader(FOLDER)

    @cached_property
    def layouts(self) -> Environment:
        """Layouts use << >> and <% %>, which leave LaTeX's braces alone."""
        return self.ENVIRONMENT(
            loader=self.loader(),
            variable_start_string="<<",
            variable_end_string=">>",
            block_start_string="<%",
            block_end_string="%>",
            comment_start_string="<#",
            comment_end_string="#>",
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            undefined=StrictUndefined,
        )

    @cached_property
    def wording(self) -> dict[str, str]:
        return flattened(tomllib.loads((FOLDER / "wording.toml").read_text(encoding="utf-8")))

    def render(self, layout: str, /, **context: Any) -> str:
        return self.layouts.get_template(layout).render(**context)

    def spans(self, phrase: Any) -> Iterator[Span]:
        """A sentence as plain text and formulas. A list reads "a, b and c"."""
        match phrase:
            case Say(key, slots):
                values: list[Any] = []
                first, *rest = re.sub(r" +(?=[ ,.:;]|$)", "", self.filled(key, slots, values)).lstrip().split(MARK)
                yield first
                for value, text in zip(values, rest, strict=True):
                    yield from self.spans(value)
                    yield text
            case _Midsentence(heading):
                first_span, *others = self.spans(heading)
                opening = str(first_span).removeprefix("The ")
                yield from (opening[:1].lower() + opening[1:], *others)
            case list() | tuple():
                for position, item in enumerate(phrase):
                    yield "" if not position else self.wording["and"] if position == len(phrase) - 1 else ", "
                    yield from self.spans(item)
            case Node():
                yield phrase
            case _:
                yield str(phrase)

    def filled(self, key: str, slots: Mapping[str, Any], values: list[Any]) -> str:
        """The sentence with a mark for each slot that it shows, whose value is added to `values`."""
        text = " ".join(self.wording[key if key in self.wording else key.rpartition(".")[0] + ".other"].split())
        if "{" not in text:
            return text
        if text not in self._compiled:
            self._compiled[text] = self._sentences.from_string(text)
        return self._compiled[text].render(**slots, _slots=values)

    @cached_property
    def _sentences(self) -> Environment:
        environment = self.ENVIRONMENT(undefined=StrictUndefined, finalize=_set_aside)
        environment.globals["math"] = lambda text: parse(text)[0].clauses[0]
        environment.globals["special"] = lambda name, *letters: Call(name, tuple(map(Sym, letters)))
        environment.globals["midsentence"] = _Midsentence
        return environment


class _Midsentence:
    """A heading, without its capital or its article."""

    __match_args__ = ("heading",)

    def __init__(self, heading: Say) -> None:
        self.heading = heading


def flattened(tables: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tables.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


@pass_context
def _set_aside(context: Context, value: Any) -> str:
    """A slot's value is replaced by a mark, so that a formula is never escaped as text."""
    context["_slots"].append(str(value) if isinstance(value, Undefined) else value)  # which raises, and names it
    return MARK


@cache
def standard() -> Templates:
    return Templates()


def layouts() -> Environment:
    return standard().layouts


def spans(phrase: Any) -> Iterator[Span]:
    return standard().spans(phrase)
