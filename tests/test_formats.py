"""PDF, web pages, Markdown, slides, notebooks and the handbook, as their readers get them."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, model, run

import symbayes

TITLE = r"50% of $x_1 & <b>é α</b> #1 *a* \input{x}"
AWKWARD = f"""title "{TITLE}"
birth_weight[i] ~ Normal(mean_weight, 1); mean_weight ~ Normal(0, 10)
birth_weight = read("d_a&t#a%.csv", "Größe <1>")
ask hpd(mean_weight, 95%)"""
VARIED = ["normal_mean", "binomial_discrete", "normal_point_null", "regression_flat", "tank_count"]


@pytest.fixture
def awkward(tmp_path):
    (tmp_path / "d_a&t#a%.csv").write_text("Größe <1>\n1.5\n2.5\n", encoding="utf-8")
    (tmp_path / "a_b&c.bayes").write_text(AWKWARD, encoding="utf-8")
    return tmp_path / "a_b&c.bayes"


@pytest.mark.parametrize("options", [[], ["--format", "slides"]], ids=["notes", "slides"])
def test_users_text_stays_text_in_a_pdf(awkward, words_of, options):
    output = awkward.with_name("100% $&#é.pdf")
    assert run("derive", awkward, "-o", output, *options).exit_code == 0
    words = words_of(output)
    assert all(part in words for part in ("50% of $x_1 & <b>é", r"#1 *a* \input{x}", "d_a&t#a%.csv", "Threshold"))


@pytest.mark.parametrize("extension", ["pdf", "html", "svg", "png", "md"])
def test_the_same_input_gives_the_same_bytes(tmp_path, extension, request):
    if extension == "pdf":
        request.getfixturevalue("pdflatex")
    outputs = [tmp_path / seed / f"notes.{extension}" for seed in "12"]
    for output in outputs:
        output.parent.mkdir()
    command = [sys.executable, "-m", "symbayes", "derive", model("gamma_rate"), "-o", outputs[0]]
    subprocess.run(command, check=True)
    run("derive", model("gamma_rate"), "-o", outputs[1])
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


def test_without_tex_the_message_points_to_html_and_the_old_file_stays(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "notes.pdf").write_text("mine")
    result = run("derive", model("gamma_rate"), "-o", tmp_path / "notes.pdf", "--no-plots")
    assert (result.exit_code, (tmp_path / "notes.pdf").read_text()) == (2, "mine")
    assert "pdflatex" in result.output and ".html" in result.output


@pytest.mark.parametrize(
    ("addition", "message"), [(r"\usepackage{absent}", "your TeX has no absent.sty"), (r"\oops", "Undefined control")]
)
def test_a_tex_error_is_named(tmp_path, pdflatex, addition, message):
    (tmp_path / "notes.tex").write_text(f"<% block additions %>{addition}<% endblock %>")
    with pytest.raises(symbayes.SymbayesError, match=message):
        symbayes.derive(model("gamma_rate")).pdf(templates=tmp_path, plots=False)


def test_tex_runs_no_commands(tmp_path, pdflatex, words_of):
    (tmp_path / "notes.tex").write_text(r"<% block ending %>escape=\the\pdfshellescape<% endblock %>")
    symbayes.derive(model("gamma_rate")).save(tmp_path / "notes.pdf", templates=tmp_path, plots=False)
    assert "escape=0" in words_of(tmp_path / "notes.pdf")


def test_a_fragment_needs_no_plotting_package_and_a_document_has_its_plots():
    notes = symbayes.derive(model("poisson_gamma"))
    assert "tikz" not in notes.latex() and r"\begin{axis}" in notes.latex(standalone=True)
    assert "pgfplots" not in symbayes.derive("y ~ Poisson(l); l ~ Gamma(a, b)").latex(standalone=True)


def test_slides_reveal_each_step_in_turn():
    frame = symbayes.derive(model("poisson_gamma")).slides(plots=False).split(r"\frametitle{Posterior}")[1]
    rows = frame[frame.index("align*") : frame.index(r"\end{align*}")].split("\n")[1:-1]
    assert [set(re.findall(r"uncover<(\d)->", row)) for row in rows] == [{"1"}, {"2"}, {"3"}, {"4"}]


@pytest.mark.parametrize("name", VARIED)
def test_markdown_has_nothing_in_its_formulas_that_github_would_eat(name):
    text = symbayes.derive(model(name), digits=4).markdown()
    formulas = re.findall(r"\$\$(.*?)\$\$", text, re.DOTALL) + re.findall(
        r"\$(.+?)\$", re.sub(r"(?s)\$\$.*?\$\$", "", text)
    )
    assert len(formulas) > 15
    eaten = r"\\[^A-Za-z]|[*|]|[^\w\s]_|\\operatorname|\n[-+] |\n[#>=]|\n\n"
    assert [f for f in formulas if re.search(eaten, f.replace("\\\\\n", "\n"))] == []


def test_markdown_keeps_its_pictures_beside_it(awkward):
    output = awkward.with_name("week 1.md")
    run("derive", awkward, "-o", output)
    text = output.read_text(encoding="utf-8")
    assert re.findall(r"!\[\]\((.*)\)", text) == [f"week%201-figures/figure-{k}.png" for k in (1, 2)]
    assert awkward.with_name("week 1-figures").joinpath("figure-2.png").read_bytes().startswith(b"\x89PNG")
    assert r"x\_1 \& \<b\>é α\</b\> \#1 \*a\*" in text


def faults_in(browser, path, width):
    """What went wrong on loading the page, and the page."""
    page, faults = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on(
        "request",
        lambda request: request.url.startswith("data:") or request.url == path.as_uri() or faults.append(request.url),
    )
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.goto(path.as_uri())
    faults += page.evaluate(
        """async () => {
            await document.fonts.ready;
            const faults = [...document.images].filter(image => !image.naturalWidth).map(() => "a broken picture");
            if (![...document.fonts].every(font => font.status == "loaded")) faults.push("no font");
            if (document.documentElement.scrollWidth > innerWidth) faults.push("the page is too wide");
            for (const math of document.querySelectorAll("math"))
                if (math.textContent.includes("\\\\")) faults.push("raw LaTeX: " + math.textContent);
            return faults;
        }"""
    )
    return faults, page


@pytest.mark.xdist_group("browser")
@pytest.mark.parametrize("width", [390, 1100])
def test_a_page_loads_alone_and_users_text_stays_text(browser, awkward, width):
    run("derive", awkward, "-o", awkward.with_name("notes.html"))
    faults, page = faults_in(browser, awkward.with_name("notes.html"), width)
    assert (faults, page.title(), page.inner_text("h1"), page.locator("img").count()) == ([], TITLE, TITLE, 2)


@pytest.mark.xdist_group("browser")
def test_the_handbook_keeps_the_good_models_and_opens_with_the_pairs(browser, awkward, words_of):
    folder, output = awkward.parent, awkward.parent / "out" / "book"
    for name in VARIED:
        shutil.copy(model(name), folder)
    (folder / "bad_1%.bayes").write_text("y ~ Poison(l); l ~ Flat")
    result = run("build", folder, "-o", output, "--notation", "mu_n=m_1")
    assert result.exit_code == 2 and "[7/7]" in result.output and "bad_1%.bayes, line 1" in result.output
    for width in (390, 1100):
        faults, page = faults_in(browser, output / "index.html", width)
        assert faults == []
    assert page.locator(".pairs a").all_inner_texts() == [TITLE, "A normal mean, variance known"]
    links = page.locator("nav a").evaluate_all("links => links.map(link => link.hash.slice(1))")
    assert links == page.locator("article").evaluate_all("all => all.map(one => one.id)") and len(links) == 6
    words = words_of(output / "handbook.pdf")
    assert words.index("Conjugate pairs") < words.index("Contents") < words.index("bad_1%.bayes")
    assert "??" not in words and "Which of three coins?" in words


def test_a_handbook_without_tex_is_still_a_web_page(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    shutil.copy(model("gamma_rate"), tmp_path)
    made = symbayes.build(tmp_path, tmp_path / "out", plots=False)
    assert [path.name for path in made.files] == ["index.html", "handbook.tex"] and "pdflatex" in made.no_pdf


def test_the_example_notebook_shows_typeset_notes_and_plots(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "example.ipynb", 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ())]
    kinds = [next(kind for kind in data if kind != "text/plain") for data in shown]
    assert kinds == ["text/markdown", "text/latex", "text/markdown", "image/png", "text/markdown", "text/html"]
    assert r"\mathrm{Gamma}(10, 4)" in shown[0]["text/markdown"] and "data:image/png" in shown[0]["text/markdown"]
