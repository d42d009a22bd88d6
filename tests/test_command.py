import json
import subprocess
import sys

import pytest
from support import ROOT, overfull_lines, run

import symbayes
from symbayes.families.catalogue import CATALOGUE

EXAMPLE = ROOT / "derivations" / "normal_mean.bayes"


def test_the_worked_example_reaches_its_published_figures():
    output = run("derive", EXAMPLE).output
    assert [figure for figure in ("N(22.5, 7.5)", "0.8193", "0.7274", "0.2635") if figure not in output] == []


def test_a_model_may_be_a_file_standard_input_or_the_text_itself():
    text = EXAMPLE.read_text()
    assert run("derive", EXAMPLE).output == run("derive", "-", input=text).output == run("derive", text).output


def test_ask_and_digits():
    result = json.loads(run("derive", EXAMPLE, "--ask", "prior sd(theta)", "--digits", 6, "--format", "json").output)
    assert result["answers"][-1]["value"] == "5.47723"


def test_latex_is_a_fragment_on_the_terminal_and_a_document_in_a_file(tmp_path):
    assert "documentclass" not in run("derive", EXAMPLE, "--format", "latex").output
    run("derive", EXAMPLE, "-o", tmp_path / "notes.tex")
    assert (tmp_path / "notes.tex").read_text().startswith(r"\documentclass")


@pytest.mark.parametrize("model", ["y ~ Poison(l); l ~ Flat", "missing.bayes", "."])
def test_bad_input_exits_2_and_leaves_the_output_file_alone(tmp_path, model):
    (tmp_path / "notes.tex").write_text("mine")
    result = run("derive", model, "-o", tmp_path / "notes.tex")
    assert (result.exit_code, (tmp_path / "notes.tex").read_text()) == (2, "mine")
    assert result.output.startswith("error: ")


def test_families_lists_the_whole_catalogue():
    output = run("families").output
    assert [name for name in CATALOGUE if f"{name}(" not in output] == []


def test_help_does_not_import_sympy():
    code = "import sys, symbayes.cli; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_users_text_stays_text_in_latex(pdflatex, tmp_path):
    model = r"""title "50% of $x_1 & {b} \input{x} ~^ <é> α 中"
    birth_count[i] ~ Poisson(mean_rate*größe[i]); mean_rate ~ Gamma(a_prior, b1); ask E(mean_rate)"""
    source = symbayes.derive(model).latex(standalone=True)
    assert r"\input" not in source
    assert overfull_lines(pdflatex, source, tmp_path) == []


def test_very_long_formulas_and_numbers_are_broken(pdflatex, tmp_path):
    samples = "; ".join(f"y_{k}[i] ~ Normal(theta*x_{k}[i] + c_{k}, s_{k}^2)" for k in range(1, 6))
    wide = symbayes.derive(f"{samples}; theta ~ Normal(m, v^2); ask evidence")
    precise = symbayes.derive(EXAMPLE, digits=120)
    assert [overfull_lines(pdflatex, notes.latex(standalone=True), tmp_path) for notes in (wide, precise)] == [[], []]
