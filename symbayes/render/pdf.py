"""Compiling a document with the user's own TeX."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from symbayes.errors import SymbayesError

MOST_SECONDS = 900
# No date or random identifier, so that the same notes give the same bytes.
OPENING = r"\pdfinfoomitdate=1 \pdftrailerid{}\pdfsuppressptexinfo=-1 \input ./document.tex"


class NoTeX(SymbayesError):
    """There is no pdflatex, or it lacks a package."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}. Or write to a name that ends in .html, which needs no TeX and prints from a browser"
        )
        self.cause = cause


def compiled(source: str, *, passes: int = 1, inputs: Path | None = None) -> bytes:
    """`inputs` is a folder of the author's own files, such as a logo or a style."""
    program = shutil.which("pdflatex")
    if program is None:
        raise NoTeX("a PDF needs pdflatex, and there is none on the PATH; install TeX Live or MiKTeX")
    environment = os.environ | {"openout_any": "p", "max_print_line": "1000"}
    if inputs:
        environment["TEXINPUTS"] = f"{inputs.resolve()}{os.pathsep}{environment.get('TEXINPUTS', '')}"
    command = [program, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "-jobname=notes"]
    with tempfile.TemporaryDirectory(prefix="symbayes-") as folder:
        Path(folder, "document.tex").write_text(source, encoding="utf-8")
        for remaining in reversed(range(passes)):
            own = ["-draftmode", OPENING] if remaining else [OPENING]
            try:
                done = subprocess.run(
                    command + own, cwd=folder, env=environment, input=b"", capture_output=True, timeout=MOST_SECONDS
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                raise SymbayesError(f"pdflatex could not finish: {error}") from None
            if done.returncode:
                raise _complaint(done.stdout.decode(errors="replace"))
        return Path(folder, "notes.pdf").read_bytes()


def _complaint(log: str) -> SymbayesError:
    if missing := re.search(r"File `(.+?)' not found", log):
        without = ", or leave the plots out with --no-plots" if missing[1].startswith(("pgf", "tikz")) else ""
        return NoTeX(f"your TeX has no {missing[1]}; install its package{without}")
    error = re.search(r"^! (.*?)$(?:.*?^(l\.\d+.*?)$)?", log, re.MULTILINE | re.DOTALL)
    cause = ": ".join(filter(None, error.groups())) if error else "no reason given"
    return SymbayesError(f"pdflatex stopped: {cause}; write the .tex file to see the line")
