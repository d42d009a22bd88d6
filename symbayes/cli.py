"""The command line."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symbayes.errors import SymbayesError
from symbayes.files import LARGEST_TEXT_FILE, decoded

if TYPE_CHECKING:
    from symbayes.notes import Shown


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        # Importing SymPy makes many objects and no garbage, and sweeping them on the way out takes a fifth of a run.
        gc.set_threshold(500_000)
        atexit.register(gc.freeze)
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="namereplace", encoding=None if stream.isatty() else "utf-8")
        try:
            return super().invoke(context)
        except SymbayesError as error:
            click.echo(f"error: {error}", err=True)
            context.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symbayes")
def main() -> None:
    """Bayesian posteriors, derived step by step."""


def _standard_input() -> str:
    return decoded(sys.stdin.buffer.read(LARGEST_TEXT_FILE + 1), "the input")


def _model(argument: str) -> str | Path:
    if argument == "-":
        return _standard_input()
    is_text = any(tilde in argument[1:] for tilde in "~∼") and not (len(argument) < 250 and Path(argument).is_file())
    return argument if is_text and not argument.endswith(".bayes") else Path(argument)


def _document_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option(
            "--ask", "questions", multiple=True, metavar="QUESTION", help="A further question, such as 'hpd(p, 0.9)'."
        ),
        click.option(
            "--format", "form", type=click.Choice(["text", "latex", "json"]), help="By default text, or what -o names."
        ),
        click.option("-o", "--output", type=click.Path(path_type=Path), help="Write to a file: .tex, .txt or .json."),
        click.option("--digits", type=int, help="Significant digits: by default 4 in notes and 15 in JSON."),
    ]
    return reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _refuse_to_overwrite(output: Path | None, sources: Iterable[str | Path]) -> None:
    if output and output.exists() and any(isinstance(s, Path) and s.exists() and output.samefile(s) for s in sources):
        raise SymbayesError(f"{output} is the model itself; write the notes to another file")


def _deliver(result: Shown, form: str | None, output: Path | None) -> None:
    if output:
        result.save(output, form)
    else:
        click.echo(getattr(result, form or "text")(), nl=False)


@main.command()
@click.argument("model")
@_document_options
def derive(model: str, questions: tuple[str, ...], form: str | None, output: Path | None, digits: int | None) -> None:
    """Derive a model's posterior and answer its questions.

    MODEL is a file, - for standard input, or the statements themselves in quotes.
    """
    from symbayes.notes import notes_for

    source = _model(model)
    _refuse_to_overwrite(output, [source])
    is_json = form == "json" or (output is not None and output.suffix.lower() == ".json")
    _deliver(notes_for(source, {}, questions, digits, for_reading=not is_json), form, output)


@main.command()
@click.argument("models", nargs=-1, required=True)
@_document_options
def compare(
    models: tuple[str, ...], questions: tuple[str, ...], form: str | None, output: Path | None, digits: int | None
) -> None:
    """Set two or more models, or priors, side by side on the same data, with Bayes factors."""
    from symbayes.comparison import comparison_of

    sources = list(map(_model, models))
    _refuse_to_overwrite(output, sources)
    _deliver(comparison_of(sources, {}, questions, digits), form, output)


@main.command()
@click.argument("model")
@click.argument("working")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="By default text.")
def check(model: str, working: str, form: str) -> None:
    """Find the first wrong line in a person's own algebra.

    WORKING is a .tex, Markdown or text file, - for standard input, or a formula in quotes.
    Exits with 0 if every step holds, 1 if one is wrong, and 3 if some could not be decided.
    """
    from symbayes.report import report_for

    is_text = any(
        sign in working[1:] for sign in ("=", "~", "∝", "≈", "∼", "propto", "\\sim", "approx")
    ) and not os.path.isfile(working)
    report = report_for(
        _model(model), working if is_text else _standard_input() if working == "-" else Path(working), {}
    )
    click.echo(getattr(report, form)(), nl=False)
    sys.exit({"correct": 0, "wrong": 1, "unsure": 3}[report.verdict])


@main.command()
def families() -> None:
    """List the distributions, with their parameters and densities."""
    from symbayes.render.catalogue import catalogue_text

    click.echo(catalogue_text(), nl=False)
