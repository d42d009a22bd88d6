"""The names of the output formats, and the extensions that stand for them."""

from __future__ import annotations

from pathlib import Path

from symbayes.errors import SymbayesError

PRINTABLE = ("text", "latex", "markdown", "html", "slides", "json", "macros", "python", "r")
EXTENSIONS = {
    ".pdf": "latex",
    ".tex": "latex",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".qmd": "markdown",
    ".rmd": "markdown",
    ".txt": "text",
    ".json": "json",
    ".svg": "svg",
    ".png": "png",
    ".sty": "macros",
    ".py": "python",
    ".r": "r",
}
ALSO_HOLDS = {".pdf": ("slides",), ".tex": ("slides", "macros"), ".txt": PRINTABLE}


def format_of(path: Path, chosen: str | None) -> str:
    """The format chosen, unless the file could not hold it; or else the one that its extension names."""
    extension = path.suffix.lower()
    named = EXTENSIONS.get(extension)
    if chosen is None or chosen == extension[1:] == "pdf":
        if named is None:
            raise SymbayesError(f"cannot tell the format from the name {path.name}: end it in {', '.join(EXTENSIONS)}")
        return named
    if chosen not in (*PRINTABLE, "svg", "png"):
        raise SymbayesError(f"there is no format {chosen}; the formats are {', '.join(PRINTABLE)}")
    if named and chosen != named and chosen not in ALSO_HOLDS.get(extension, ()):
        raise SymbayesError(f"{path.name} cannot hold the format {chosen}; give the file another extension")
    return chosen
