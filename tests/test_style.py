"""The author's control: detail, exercises, notation, templates, and formulas for other documents."""

import re
import subprocess

import pytest
from support import model, overfull_lines, run

import symbayes
from symbayes import SymbayesError

SYMBOLIC = "y[i] ~ Normal(theta, sigma^2); theta ~ Normal(mu_0, sigma_0^2)"


@pytest.fixture(scope="module")
def notes():
    return symbayes.derive(model("normal_mean"))


def reasons(text):
    return re.findall(r"  \[(.*)\]$", text, re.MULTILINE)


def test_each_level_of_detail(notes):
    assert reasons(notes.text(detail="result")) == []
    assert all(part in notes.text(detail="result") for part in ("μₙ = σₙ²", "N(22.5, 7.5)", "0.8193", "0.7274"))
    assert reasons(notes.text(detail="full")) == [
        "Bayes' theorem",
        "factor the joint density",
        "write out the densities",
        "multiply over the sample",
        "drop factors free of θ",
        "multiply out the squares",
        "sum, and drop constants",
        "collect powers of θ",
        "name the parameters",
        "complete the square",
        "drop factors free of θ",
    ]


@pytest.mark.parametrize("text", [SYMBOLIC, "y[i] ~ Poisson(lambda*t[i]); lambda ~ Gamma(a, b)"])
def test_the_checker_accepts_every_step(text):
    assert symbayes.check(text, symbayes.derive(text).latex(detail="full")).verdict == "correct"


def test_a_result_defines_every_name_that_it_uses():
    text = symbayes.derive(model("binomial_mixture")).text(detail="result")
    assert [name for name in ("a₁", "b₂", "m₁", "w₂") if not re.search(f"{name} = [^,]*[a-zB]", text)] == []
    assert "Put φ = θ/(1 − θ)" in symbayes.derive(model("binomial_odds")).text(detail="result")


def test_an_exercise_gives_nothing_away_and_its_solutions_follow_its_numbers(notes):
    sheet, solved = notes.text(exercise=True), notes.text(solutions=True)
    assert "3. Find the 95% HPD region for θ." in sheet and "ȳ = 22" in sheet
    assert [answer for answer in ("μₙ", "22.5", "0.8193", "∝") if answer in sheet] == []
    assert "3. 95% HPD region for θ" in solved and "[17.13, 27.87]" in solved
    assert "tikz" not in notes.latex(standalone=True, exercise=True)


def test_notation(notes):
    choices = {"density": "π", "mu_n": "m", "sigma_n^2": "v", "y": "x", "theta": r"\vartheta^*"}
    text = notes.latex(notation=choices)
    assert r"\pi({\vartheta^*} \mid x)" in text and r"\mathrm{N}(m, v)" in text and r"\bar{x}" in text
    assert r"\frac{m - 20}{\sqrt{v}}" in text
    assert not re.search(r"\\theta|mu_n|sigma_n|\bp\(|y_i", text)


def test_two_names_can_be_swapped_and_members_follow_their_vector():
    text = symbayes.derive("y ~ Binomial(n, p); p ~ Beta(a, b)").text(notation={"a": "b", "b": "a", "p": "θ"})
    assert "aₙ = b + y" in text and "p(θ | y)" in text
    assert "f(p | y)" in symbayes.derive(SYMBOLIC).text(notation={"theta": "p"})
    renamed = symbayes.derive(model("regression_known_variance")).text(notation={"beta": "gamma"})
    assert "β" not in renamed and "γ₂" in renamed


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"mu_n": "mu0"}, "just like mu_0"),
        ({"mu_n": r"\mu_{0}"}, "just like mu_0"),
        ({"mu_n": "m", "w_n": "m"}, "just like"),
        ({"mu_m": "m"}, "did you mean mu_n"),
        ({"density": "theta"}, "already means something"),
        ({"theta": r"\input{x}"}, "not a letter"),
        ({"theta": r"\text{<b>}"}, "may not hold <"),
        ({"theta": r"\hat{x"}, "braces"),
        ({"theta": r"\theta_1_2"}, "two subscripts"),
        ({"theta": r"\theta^"}, "lacks its argument"),
    ],
)
def test_notation_that_would_mislead_or_not_compile_is_refused(notes, choices, message):
    with pytest.raises(SymbayesError, match=message):
        notes.latex(notation=choices)


def test_spellings_compile_and_reach_the_plots(notes, pdflatex, tmp_path):
    choices = {"theta": r"\boldsymbol{\vartheta}", "y": r"\mathcal{X}", "mu_n": r"m_{\text{post}}", "sigma_n": "s'"}
    source = notes.latex(standalone=True, notation=choices)
    assert r"xlabel={${\boldsymbol{\vartheta}}$}" in source and overfull_lines(pdflatex, source, tmp_path) == []
    assert "vartheta" in notes.plot(notation=choices).axes[0].get_xlabel()


def test_a_template_folder_overrides_single_blocks_and_sentences(notes, tmp_path):
    (tmp_path / "notes.tex").write_text(r"<% block title %>\section{Week 3: << title >>}<% endblock %>")
    (tmp_path / "wording.toml").write_text('[rule]\ndrop = "only {{ x }} matters"\n')
    own, plain = notes.latex(templates=tmp_path), notes.latex()
    changed = plain.replace(r"drop factors free of $\theta$", r"only $\theta$ matters").partition("\n")[2]
    assert own == r"\section{Week 3: A normal mean, variance known}" + changed


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.tex", "<% block titel %>x<% endblock %>", "line 1: there is no block titel: did you mean title"),
        ("notes.tex", "My notes", "must stand between"),
        ("notes.tex", "\n<% block title %><< titel >><% endblock %>", "line 2: 'titel' is undefined"),
        ("notes.tex", "<% block title %><< title.__class__ >><% endblock %>", "unsafe"),
        ("notes.tex", "<% block title %>", "notes.tex, line 1"),
        ("wording.toml", "[rule]\ndorp = 'x'", "did you mean rule.drop"),
        ("wording.toml", "[rule]\ndrop = '{{ y }}'", "rule.drop: 'y' is undefined"),
        ("wording.toml", "[rule", "wording.toml"),
        ("note.tex", "", "holds no template"),
    ],
)
def test_a_faulty_template_is_named(notes, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(SymbayesError, match=message):
        notes.latex(templates=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["σ_n²"], r"\left(\frac{1}{\sigma_0^2} + \frac{n}{\sigma^2}\right)^{-1}"),
        (["theta.mean", "--value"], "22.5"),
        (["sum(y)", "--value"], "2200"),
        (["w_n", "--value"], "0.75"),
        (["theta", "--value"], r"\theta \mid y \sim \mathrm{N}(22.5, 7.5)"),
        (["P(theta >= 20)"], r"\Phi\left(\frac{\mu_n - 20}{\sigma_n}\right)"),
        (["hpd(theta, 95%)", "--value", "--digits", 6], "[17.1324, 27.8676]"),
        (["P(theta > 50)", "--value"], r"5.003 \times 10^{-24}"),
        (["theta", "--notation", "mu_n=m"], r"\theta \mid y \sim \mathrm{N}(m, \sigma_n^2)"),
    ],
)
def test_one_formula_or_number(arguments, expected):
    assert run("formula", model("normal_mean"), *arguments).output == expected + "\n"


def test_a_paper_quotes_results_from_two_files_of_macros(tmp_path, pdflatex, words_of):
    run("derive", model("normal_mean"), "--ask", "interval(theta, 50%)", "-o", tmp_path / "results.sty")
    run("derive", model("poisson_gamma"), "--format", "macros", "--macro", "counts", "-o", tmp_path / "more.tex")
    paper = r"""\documentclass{article}\usepackage{amsmath,amssymb,results}\input{more}\begin{document}
        \section{Mean \bayes{mu_n}} Chance $\bayes{P(theta>= 20)}$, range \bayes{interval(theta, 0.5)}.
        Shape \counts{lambda.shape}, from \countsformula{b_n}. MORE\end{document}"""

    def compiles(text):
        (tmp_path / "paper.tex").write_text(text)
        return not subprocess.run(
            [pdflatex, "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True, input=b""
        ).returncode

    assert compiles(paper)
    assert "Mean 22.5 Chance 0.8193, range [20.65, 24.35]. Shape 10, from b + n." in words_of(tmp_path / "paper.pdf")
    assert not compiles(paper.replace("MORE", r"\bayes{mu_m}"))


def test_the_model_and_its_data_are_never_written_over(tmp_path):
    (tmp_path / "y.txt").write_text("y\n1\n2\n")
    (tmp_path / "m.txt").write_text('y[i] ~ Poisson(l); l ~ Gamma(1, 1); y = read("y.txt")')
    for name in ("y.txt", "m.txt"):
        before = (tmp_path / name).read_text()
        assert run("derive", tmp_path / "m.txt", "-o", tmp_path / name).exit_code == 2
        assert (tmp_path / name).read_text() == before


COIN = "y ~ Binomial(n, p); p ~ Beta(a, b); a = 2; b = 3; n = 10; y = 7"


@pytest.mark.parametrize("spelling", ["k+1", r"2\tau", r"\alpha\beta", r"\hat{a+b}", "-k"])
def test_a_spelling_is_one_symbol(notes, spelling):
    with pytest.raises(SymbayesError, match="one symbol"):
        notes.latex(notation={"mu_n": spelling})


@pytest.mark.parametrize("choices", [{"theta": "pi"}, {"density": "Phi"}, {"theta": "\theta"}, "density=pi"])
def test_notation_cannot_borrow_a_constant_or_a_function_or_be_malformed(notes, choices):
    with pytest.raises(SymbayesError, match="notation"):
        notes.latex(notation=choices)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (COIN + "; trials_new = 5; ask P(y_new = 0)", ["a further observation like y", "m̃ = 5 trials"]),
        (COIN + "; ask density(p, 0.5)", ["density of p at 0.5"]),
        (f"y[i] ~ Poisson(l); l ~ Gamma(2, 1); y = {[*range(40)]}", ["19, 20, 21"]),
        (f"y[i] ~ Poisson(l); l ~ Gamma(2, 1); y = {[*range(400)]}", ["Σᵢ yᵢ = 79800"]),
        (
            "y[i] ~ Poisson(l*t[i]); l ~ Gamma(2, 1); y = [3]; t = [1]; t_new = 2; n_new = 4; ask P(sum(y_new) > 3)",
            ["t̃ = 2", "ñ = 4 further"],
        ),
    ],
)
def test_an_exercise_tells_the_student_all_that_is_needed(text, told):
    sheet = " ".join(symbayes.derive(text).text(exercise=True).split())
    assert [part for part in told if part not in sheet] == []


def test_a_handbook_of_exercises_has_no_table_of_answers(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "coin.bayes").write_text(COIN)
    symbayes.build(tmp_path, tmp_path, exercise=True)
    assert "a_n" not in (tmp_path / "handbook.tex").read_text()


@pytest.mark.parametrize(("form", "name"), [("slides", "x.html"), ("html", "x.tex"), ("markdown", "x.pdf")])
def test_a_file_never_holds_another_format_than_its_name_says(tmp_path, form, name):
    assert "cannot hold" in run("derive", COIN, "--format", form, "-o", tmp_path / name).output
