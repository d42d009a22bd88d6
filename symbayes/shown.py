"""What notes and comparisons share: every format, and saving by a file's extension."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import quote

from symbayes.compose.style import Style
from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import make_folder, refuse_to_overwrite, write_whole
from symbayes.formats import format_of
from symbayes.notation.evaluate import Missing
from symbayes.notation.source import source
from symbayes.render.document import Document
from symbayes.render.images import data_address, image_of
from symbayes.render.latex import LatexPage
from symbayes.render.templates import Templates
from symbayes.render.text import TextPage
from symbayes.steps.blocks import Figure

if TYPE_CHECKING:
    from symbayes.render.pictures import Picture


class Shown(ABC):
    """Each format takes the options `detail`, `notation`, `templates`, `exercise`, `solutions` and `plots`."""

    _style = Style()

    @abstractmethod
    def document(self, style: Style) -> Document: ...

    @abstractmethod
    def json(self) -> str: ...

    @abstractmethod
    def sources(self) -> Iterable[Path]:
        """The files that were read, none of which may be written over."""

    @abstractmethod
    def _figure(self, name: str | None, style: Style) -> Figure: ...

    def styled(self, **options: Any) -> Self:
        """The same, with these options as its defaults, as for display in a notebook."""
        other = copy(self)
        other._style = self._style.changed(options)
        return other

    def text(self, **options: Any) -> str:
        style = self._style.changed(options | {"plots": False})
        return TextPage(self.document(style), style.loaded_templates()).render()

    def latex(self, *, standalone: bool = False, **options: Any) -> str:
        """A fragment that needs only amsmath and amssymb, or a whole document with its plots."""
        style = self._style.changed(options).plotting(standalone)
        return LatexPage(self.document(style), style.loaded_templates()).render(standalone=standalone)

    def slides(self, **options: Any) -> str:
        """A Beamer document."""
        from symbayes.render.slides import Slides

        style = self._style.changed(options).plotting(True)
        return Slides(self.document(style), style.loaded_templates()).render()

    def html(self, **options: Any) -> str:
        """A whole page, with its plots and its font inside it."""
        from symbayes.render.web import WebPage

        style = self._style.changed(options).plotting(True)
        return WebPage(self.document(style), style.loaded_templates()).render()

    def markdown(self, **options: Any) -> str:
        """Without plots, unless they are asked for; they are then inside the text, where GitHub does not show them."""
        style = self._style.changed(options).plotting(False)
        templates = style.loaded_templates()
        return self._markdown(style, templates, lambda figure: data_address(figure, templates, "png"))

    def pdf(self, *, slides: bool = False, **options: Any) -> bytes:
        from symbayes.render.pdf import compiled

        text = self.slides(**options) if slides else self.latex(standalone=True, **options)
        folder = self._style.changed(options).templates
        return compiled(text, inputs=Path(folder) if folder else None)

    def plot(self, figure: str | None = None, **options: Any) -> Picture:
        """The main plot, or the one named, as a matplotlib figure."""
        from symbayes.render.pictures import picture_of

        style = self._style.changed(options)
        return picture_of(self._figure(figure, style), style.loaded_templates())

    def save(self, path: str | os.PathLike[str], format: str | None = None, **options: Any) -> None:
        """Write the format that the extension names. A failure leaves an existing file as it was."""
        path = Path(path)
        refuse_to_overwrite(path, self.sources())
        format = format_of(path, format)
        if format == "markdown":
            self._save_markdown(path, self._style.changed(options).plotting(True))
        elif format in ("svg", "png"):
            name = options.pop("figure", None)
            style = self._style.changed(options)
            write_whole(path, image_of(self._figure(name, style), style.loaded_templates(), format))
        elif path.suffix.lower() == ".pdf":
            write_whole(path, self.pdf(**{"slides": format == "slides", **options}))
        else:
            whole = {"standalone": True} if format == "latex" else {}
            write_whole(path, self.written(format, **whole, **options).encode())

    def written(self, format: str, **options: Any) -> str:
        """Any format that is text, by its name."""
        if not hasattr(self, format):
            raise SymbayesError(f"the format {format} is for one model's notes")
        return getattr(self, format)(**({} if format in ("json", "python", "r") else options))

    def _markdown(self, style: Style, templates: Templates, address: Callable[[Figure], str]) -> str:
        from symbayes.render.markdown import MarkdownPage

        return MarkdownPage(self.document(style), templates, address).render()

    def _save_markdown(self, path: Path, style: Style) -> None:
        """Markdown cannot hold pictures, so they go in a folder beside it."""
        folder, pictures = path.with_name(f"{path.stem}-figures"), list[bytes]()
        templates = style.loaded_templates()

        def address(figure: Figure) -> str:
            pictures.append(image_of(figure, templates, "png", 150))
            return quote(f"{folder.name}/figure-{len(pictures)}.png")

        text = self._markdown(style, templates, address)
        for number, picture in enumerate(pictures, 1):
            make_folder(folder, parents=False)
            write_whole(folder / f"figure-{number}.png", picture)
        write_whole(path, text.encode())

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown(plots=self._style.plots is not False)


def chosen(figures: Mapping[str, Callable[[], Figure]], name: str | None) -> Figure:
    """The figure of that name, or the first."""
    if not figures:
        raise SymbayesError("there is nothing to plot")
    if name is not None and name not in figures:
        advice = did_you_mean(name, figures) or f"; the figures are {', '.join(figures)}"
        raise SymbayesError(f"there is no figure {name}{advice}")
    try:
        return figures[name or next(iter(figures))]()
    except Missing as missing:
        raise SymbayesError(f"a plot needs numbers, and there is no value for {source(missing.part)}") from None
