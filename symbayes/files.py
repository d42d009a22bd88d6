"""Reading and writing files, with errors that a user can act on."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from symbayes.errors import SymbayesError

LARGEST_TEXT_FILE = 4_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(LARGEST_TEXT_FILE + 1), str(path))
    except OSError as error:
        raise SymbayesError(f"cannot read {path}: {error.strerror}") from None


def text_and_origin(given: str | os.PathLike[str], label: str) -> tuple[str, str]:
    """A string is the text itself, which messages call `label`; a path is read."""
    return (given, label) if isinstance(given, str) else (read_text(Path(given)), os.fspath(given))


def decoded(content: bytes, origin: str) -> str:
    if len(content) > LARGEST_TEXT_FILE:
        raise SymbayesError(f"{origin} is past the limit of {LARGEST_TEXT_FILE:,} bytes")
    return as_text(content, origin)


def as_text(content: bytes, origin: str) -> str:
    from charset_normalizer import from_bytes

    # The library ranks readings by how much they look like prose, which formulas and numbers do not.
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    readings = [m for m in matches if "\0" not in str(m) and ("\n" in str(m) or b"\n" not in content)]
    if not readings:
        raise SymbayesError(f"{origin} is not plain text, or holds a null character; save it as UTF-8 text")
    return str(min(readings, key=lambda m: "utf_8" not in m.could_be_from_charset)).removeprefix("\ufeff")


def write_whole(path: Path, content: bytes) -> None:
    """Write beside the file and then rename, so that a failure cannot leave it half written."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        target = path.resolve()
        draft = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SymbayesError(f"cannot write {path}: {error.strerror}") from None


def make_folder(path: Path, *, parents: bool) -> None:
    try:
        path.mkdir(parents=parents, exist_ok=True)
    except OSError as error:
        raise SymbayesError(f"cannot make the folder {path}: {error.strerror}") from None


def refuse_to_overwrite(output: Path, sources: Iterable[Path]) -> None:
    if os.path.exists(output) and any(source.exists() and output.samefile(source) for source in sources):
        raise SymbayesError(f"{output} is the model itself, or its data; write to another file")
