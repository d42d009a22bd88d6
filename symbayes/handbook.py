"""What `build` makes: a folder of models as one indexed handbook."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from symbayes.compose.notation import applicable
from symbayes.compose.style import Style
from symbayes.errors import SymbayesError
from symbayes.files import make_folder, write_whole
from symbayes.notes import notes_for
from symbayes.render.document import Document
from symbayes.render.latex import LatexPage
from symbayes.render.page import Page
from symbayes.render.pdf import NoTeX, compiled
from symbayes.render.web import WebPage, whole_page
from symbayes.steps.blocks import say

MOST_MODELS = 2000
WORDS = ("pairs", "about_pairs", "likelihood", "prior", "posterior", "page", "contents", "left_out")


class Chapter(NamedTuple):
    """One model, set in each format."""

    latex: dict[str, Any]
    html: dict[str, Any]
    # The author's symbols that it uses.
    symbols: set[str]


@dataclass
class Handbook:
    """`failures` gives the reason for each model that was left out, and `no_pdf` the reason if there is no PDF."""

    files: list[Path] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)
    no_pdf: str | None = None


def models_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise SymbayesError(f"{folder} is not a folder")
    paths = [p for p in folder.rglob("*") if p.suffix.lower() == ".bayes" and not _is_hidden(p.relative_to(folder))]
    if not 0 < len(paths) <= MOST_MODELS:
        raise SymbayesError(f"{folder} must hold from 1 to {MOST_MODELS:,} files that end in .bayes, not {len(paths)}")
    return sorted(paths, key=lambda path: path.relative_to(folder).as_posix().casefold())


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def chapter_of(path: Path, style: Style, digits: int | None) -> Chapter | str:
    """The chapter, or the reason that there is none."""
    templates = style.loaded_templates()
    try:
        notes = notes_for(path, {}, (), digits, for_reading=True)
        if style.notation:
            style = replace(style, notation=applicable(style.notation, notes.document(replace(style, notation={}))))
        document = notes.document(style)
        pair = None if style.exercise or style.solutions else notes.conjugate_pair(style)
        # The handbook numbers the titles itself.
        untitled = replace(document, title="")
        latex, web = LatexPage(untitled, templates), WebPage(untitled, templates)

        def parts(page: Page, body: str) -> dict[str, Any]:
            cells = pair and [list(map(page.inline, cell)) for cell in pair]
            return {"title": page.phrase(document.title), "body": body, "pair": cells}

        bookmark = {"plain_title": latex.text(web.plain(document.title)), "has_plots": document.has_plots}
        return Chapter(
            parts(latex, latex.render(standalone=False)) | bookmark, parts(web, web.article(3)), set(style.notation)
        )
    except SymbayesError as error:
        return str(error) if error.place else f"{path}: {error}"
    except Exception as error:  # whatever goes wrong with one model, the others are kept
        return f"{path}: symbayes itself failed here ({type(error).__name__}: {error})"


def build(
    folder: Path,
    output: Path,
    options: Mapping[str, Any],
    *,
    title: str | None = None,
    digits: int | None = None,
    mapper: Callable[[Callable[[Path], Chapter | str], Sequence[Path]], Iterable[Chapter | str]] = map,
    before_pdf: Callable[[], None] = lambda: None,
) -> Handbook:
    """`mapper` may share the models among processes, and show how far it has got."""
    style, paths = Style().changed(options).plotting(True), models_in(folder)
    templates, result, chapters = style.loaded_templates(), Handbook(), []
    make_folder(output, parents=True)
    for path, chapter in zip(paths, mapper(partial(chapter_of, style=style, digits=digits), paths), strict=True):
        if isinstance(chapter, str):
            result.failures[path] = chapter
        else:
            chapters.append(chapter)
    if not chapters:
        raise SymbayesError("no model could be derived\n" + "\n".join(result.failures.values()))
    if unused := set(style.notation).difference(*(chapter.symbols for chapter in chapters)):
        raise SymbayesError(f"notation: no model that could be derived has a symbol {min(unused)}")
    cover = Document(title or say("handbook.title"), [])
    left_out = [path.relative_to(folder).as_posix() for path in result.failures]

    def front(page: LatexPage | WebPage, own: Sequence[Mapping[str, Any]], layout: str) -> str:
        words = {key: page.phrase(say(f"handbook.{key}", models=left_out)) for key in WORDS}
        return templates.render(layout, title=page.phrase(cover.title), chapters=own, words=words, left_out=left_out)

    web = WebPage(cover, templates)
    page = whole_page(templates, web.plain(cover.title), front(web, [c.html for c in chapters], "handbook.html"))
    source = front(LatexPage(cover, templates), [c.latex for c in chapters], "handbook.tex")
    for name, text in (("index.html", page), ("handbook.tex", source)):
        write_whole(output / name, text.encode())
        result.files.append(output / name)
    before_pdf()
    try:
        inputs = Path(style.templates) if style.templates else None
        write_whole(output / "handbook.pdf", compiled(source, passes=2, inputs=inputs))
        result.files.append(output / "handbook.pdf")
    except NoTeX as error:
        result.no_pdf = error.cause
    except SymbayesError as error:
        raise SymbayesError(f"{error}. The web page, {output / 'index.html'}, is complete") from None
    return result
