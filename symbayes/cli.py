"""The command line."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symbayes.errors import SymbayesError
from symbayes.files import LARGEST_TEXT_FILE, decoded
from symbayes.formats import PRINTABLE, format_of

if TYPE_CHECKING:
    from symbayes.shown import Shown

MOST_PROCESSES = 8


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


def _options(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def _pairs(_context: click.Context, _option: click.Parameter, typed: tuple[str, ...]) -> dict[str, str]:
    if faulty := [text for text in typed if "=" not in text.strip("=")]:
        raise click.BadParameter(f"write SYMBOL=SPELLING, as in density=pi or a_n=alpha, not {faulty[0]}")
    return {key.strip(): value.strip() for key, _, value in (text.partition("=") for text in typed)}


_digits = click.option("--digits", type=int, help="Significant digits: by default 4 in notes and 15 in JSON.")
_notation = click.option(
    "--notation",
    multiple=True,
    callback=_pairs,
    metavar="SYMBOL=SPELLING",
    help=r"Your own symbol, as in density=pi, a_n=alpha or 'theta=\vartheta'.",
)
_style_options = _options(
    _digits,
    click.option(
        "--detail",
        type=click.Choice(["result", "standard", "full"]),
        default="standard",
        help="How much working to show.",
    ),
    _notation,
    click.option(
        "--templates", type=click.Path(path_type=Path), metavar="FOLDER", help="Your own blocks and sentences."
    ),
    click.option("--plots/--no-plots", default=None, help="By default, whole documents with numbers have plots."),
)
_sheet_options = _options(
    click.option("--exercise", is_flag=True, help="Set the model as an exercise, without its answers."),
    click.option("--solutions", is_flag=True, help="The exercise, followed by its solutions."),
)
_output_options = _options(
    click.option(
        "--ask", "questions", multiple=True, metavar="QUESTION", help="A further question, such as 'hpd(p, 0.9)'."
    ),
    click.option(
        "--format",
        "form",
        type=click.Choice(PRINTABLE, case_sensitive=False),
        help="By default text, or what -o names.",
    ),
    click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        help="Write notes as .pdf, .tex, .html, .md, .txt or .json; a plot as .svg or .png; "
        "macros as .sty; or code as .py or .R.",
    ),
    click.option("--figure", metavar="NAME", help="Which plot to save: a question, or a name such as stages or joint."),
)


def _deliver(result: Shown, form: str | None, output: Path | None, figure: str | None, options: dict[str, Any]) -> None:
    if figure and (output is None or format_of(output, form) not in ("svg", "png")):
        raise SymbayesError("--figure chooses the plot for -o plot.svg or -o plot.png")
    if output:
        result.save(output, form, **options, **({"figure": figure} if figure else {}))
    else:
        click.echo(result.written(form or "text", **options), nl=False)


@main.command()
@click.argument("model")
@_output_options
@_style_options
@_sheet_options
@click.option("--macro", metavar="NAME", help=r"The command that a file of macros defines; by default \bayes.")
def derive(
    model: str,
    questions: tuple[str, ...],
    form: str | None,
    output: Path | None,
    figure: str | None,
    digits: int | None,
    macro: str | None,
    **options: Any,
) -> None:
    """Derive a model's posterior and answer its questions.

    MODEL is a file, - for standard input, or the statements themselves in quotes.
    """
    kind = format_of(output, form) if output else form
    if macro and kind != "macros":
        raise SymbayesError("--macro names the command in a file of macros, such as -o results.sty")
    from symbayes.notes import notes_for

    notes = notes_for(_model(model), {}, questions, digits, for_reading=kind != "json")
    if kind in ("svg", "png") and questions and not figure:
        figure = questions[-1]
    _deliver(notes, form, output, figure, options | ({"macro": macro.removeprefix("\\")} if macro else {}))


@main.command()
@click.argument("model")
@click.argument("name")
@click.option("--value", is_flag=True, help="Print the number, not the formula.")
@_digits
@_notation
def formula(model: str, name: str, value: bool, digits: int | None, notation: dict[str, str]) -> None:
    """Print one formula or number as bare LaTeX.

    NAME is an unknown (theta), a parameter (theta.mean), a name in the notes (mu_n) or a question ('E(theta)').
    """
    from symbayes.notes import notes_for

    notes = notes_for(_model(model), {}, (), digits, for_reading=True)
    click.echo((notes.latex_value if value else notes.latex_formula)(name, notation=notation))


@main.command()
@click.argument("models", nargs=-1, required=True)
@_output_options
@_style_options
def compare(
    models: tuple[str, ...],
    questions: tuple[str, ...],
    form: str | None,
    output: Path | None,
    figure: str | None,
    digits: int | None,
    **options: Any,
) -> None:
    """Set two or more models, or priors, side by side on the same data, with Bayes factors."""
    from symbayes.comparison import comparison_of

    _deliver(comparison_of(list(map(_model, models)), {}, questions, digits), form, output, figure, options)


@main.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The folder to write to.")
@click.option("--title", help="The handbook's title.")
@_style_options
@_sheet_options
def build(folder: Path, output: Path, title: str | None, digits: int | None, **options: Any) -> None:
    """Make every model in FOLDER into one handbook, as index.html and handbook.pdf.

    A model that cannot be derived is reported and left out, and the exit status is then 2.
    """
    from concurrent.futures import ProcessPoolExecutor

    from symbayes import handbook

    def in_parallel(job: Callable[[Path], Any], paths: Sequence[Path]) -> Iterator[Any]:
        with ProcessPoolExecutor(min(len(paths), os.cpu_count() or 1, MOST_PROCESSES)) as pool:
            for number, (path, chapter) in enumerate(zip(paths, pool.map(job, paths), strict=True), 1):
                click.echo(f"[{number}/{len(paths)}] {click.format_filename(path)}", err=True)
                yield chapter

    made = handbook.build(
        folder,
        output,
        options,
        title=title,
        digits=digits,
        mapper=in_parallel,
        before_pdf=lambda: click.echo("Typesetting the PDF", err=True),
    )
    click.echo(f"Wrote {', '.join(map(click.format_filename, made.files))}", err=True)
    if made.no_pdf:
        click.echo(f"There is no new PDF: {made.no_pdf}. index.html holds the whole handbook.", err=True)
    if made.failures:
        count = len(made.failures)
        raise SymbayesError(
            "\n".join([f"{count} model{'s were' if count > 1 else ' was'} left out", *made.failures.values()])
        )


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
