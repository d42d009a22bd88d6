"""An author's own folder of templates, laid over the standard ones block by block and sentence by sentence."""

from __future__ import annotations

import tomllib
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, FunctionLoader, TemplateSyntaxError, nodes
from jinja2.sandbox import SandboxedEnvironment

from symbayes.errors import SymbayesError, did_you_mean
from symbayes.files import read_text
from symbayes.render.templates import FOLDER, Templates, flattened, standard

STANDARD = "standard/"


class OwnTemplates(Templates):
    ENVIRONMENT = SandboxedEnvironment

    def __init__(self, folder: Path) -> None:
        super().__init__()
        if not folder.is_dir():
            raise SymbayesError(f"{folder} is not a folder of templates")
        self.folder = folder
        known = sorted(path.name for path in FOLDER.iterdir())
        if not any((folder / name).is_file() for name in known):
            raise SymbayesError(f"{folder} holds no template; the names are {', '.join(known)}")

    def loader(self) -> BaseLoader:
        return FunctionLoader(self._source)

    def _source(self, name: str) -> tuple[str, str, None] | None:
        plain = name.removeprefix(STANDARD)
        if plain != Path(plain).name or not (FOLDER / plain).is_file():
            return None
        own = self.folder / name
        if name != plain or not own.is_file():
            return (FOLDER / plain).read_text(encoding="utf-8"), plain, None
        text = read_text(own)
        self._refuse_what_would_be_ignored(text, name)
        return f'<% extends "{STANDARD}{name}" %>{text}', str(own), None

    def _refuse_what_would_be_ignored(self, text: str, name: str) -> None:
        own = self.folder / name
        known = [block.name for block in self.layouts.parse((FOLDER / name).read_text("utf-8")).find_all(nodes.Block)]
        for part in self.layouts.parse(text, name, str(own)).body:
            if isinstance(part, nodes.Block) and part.name not in known:
                advice = did_you_mean(part.name, known) or f"; the blocks are {', '.join(known)}"
                raise SymbayesError(f"{own}, line {part.lineno}: there is no block {part.name}{advice}")
            if isinstance(part, nodes.Output) and any(getattr(piece, "data", "?").strip() for piece in part.nodes):
                raise SymbayesError(
                    f"{own}, line {part.lineno}: text must stand between <% block NAME %> and <% endblock %>; "
                    f"the blocks are {', '.join(known)}"
                )

    @cached_property
    def wording(self) -> dict[str, str]:
        path, known = self.folder / "wording.toml", standard().wording
        try:
            own = flattened(tomllib.loads(read_text(path))) if path.is_file() else {}
        except tomllib.TOMLDecodeError as error:
            raise SymbayesError(f"{path}: {error}") from None
        for key, text in own.items():
            if key not in known and key.rpartition(".")[0] + ".other" not in known:
                raise SymbayesError(f"{path}: there is no sentence {key}{did_you_mean(key, known)}")
            if not isinstance(text, str):
                raise SymbayesError(f"{path}: {key} must be text in quotes")
        return known | own

    def render(self, layout: str, /, **context: Any) -> str:
        with self._blaming(None):
            return super().render(layout, **context)

    def filled(self, key: str, slots: Mapping[str, Any], values: list[Any]) -> str:
        with self._blaming(f"{self.folder / 'wording.toml'}, {key}"):
            return super().filled(key, slots, values)

    @contextmanager
    def _blaming(self, place: str | None) -> Iterator[None]:
        try:
            yield
        except SymbayesError:
            raise
        except TemplateSyntaxError as error:
            raise SymbayesError(f"{place or f'{error.filename}, line {error.lineno}'}: {error.message}") from None
        except Exception as error:  # a template's own expression may raise anything
            frames = [f for f in traceback.extract_tb(error.__traceback__) if Path(f.filename).parent == self.folder]
            at = place or (f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else self.folder)
            raise SymbayesError(f"{at}: {error}") from None
