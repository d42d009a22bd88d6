"""Each format, and a handbook, inside Python and through the command."""

import shutil
import tempfile
from pathlib import Path

from timing import GALLERY, command, python, row, seconds, shown, times

import symbayes

FORMATS = {
    "text": ("notes.txt", None),
    "LaTeX with plots": ("notes.tex", None),
    "PDF": ("notes.pdf", None),
    "slides as PDF": ("slides.pdf", "slides"),
    "HTML": ("notes.html", None),
    "Markdown with pictures": ("notes.md", None),
    "one plot": ("plot.png", None),
    "macros": ("results.sty", None),
    "Python": ("update.py", None),
}
MODEL = """
y[i] ~ Exponential(r*x[i]); r ~ Gamma(a, b)
a = 3; b = 2; y = [0.4, 1.9, 0.7, 2.6]; x = [1, 0.5, 2, 1]
ask E(r); ask hpd(r, 0.9); ask bayes_factor(r < 1)
"""


def with_questions(count):
    """Each pair of questions is about a quantity of its own, and so has its own working and figure."""
    return MODEL + "".join(f"ask E(r^{k}); ask interval(r^{k}, 0.9)\n" for k in range(2, count + 1))


def run():
    baseline = seconds(lambda: python("-c", "import sympy"), 5)
    row("", "Python", "10× as long", "growth", "command", "ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for label, (file, format) in FORMATS.items():
            if file.endswith(".pdf") and not shutil.which("pdflatex"):
                continue
            path, options = folder / file, ["--format", format] if format else []
            short, long = (
                seconds(lambda m=model, p=path, f=format: symbayes.derive(m, digits=4).save(p, f), 2)
                for model in (MODEL, with_questions(14))
            )
            whole = seconds(lambda p=path, o=options: command("derive", MODEL, "-o", p, *o), 2)
            row(label, shown(short), shown(long), times(long / short), shown(whole), times(whole / baseline))
        row("", "8 models", "80 models", "growth")
        taken = []
        for models in (sorted(GALLERY.glob("*.bayes"))[:80][::step] for step in (10, 1)):
            (source := folder / f"models-{len(models)}").mkdir()
            for model in models:
                shutil.copy(model, source)
            taken.append(seconds(lambda s=source: command("build", s, "-o", folder / "book"), 1))
        row("build, through the command", *map(shown, taken), times(taken[1] / taken[0]))
