"""The manual's examples: its models derive, and its tables of answers, commands and Python sessions are true."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import ROOT, run

import symbayes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODEL = re.compile(r"^```bayes\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"`([\w/]+\.\w+)` holds[^\n]*:\n\n```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)
CONSOLE = re.compile(r"^```console\n(.*?)^```", re.MULTILINE | re.DOTALL)
ANSWER_ROW = re.compile(r"^\| `([^`]+)` \| ([-\d\[][-\d\[\]., ]*) \|", re.MULTILINE)


def examples():
    """Each model, with the rows of answers that stand between it and the next."""
    for page in PAGES:
        _, *parts = MODEL.split(page.read_text(encoding="utf-8"))
        for number, (model, after) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
            yield pytest.param(model, ANSWER_ROW.findall(after), id=f"{page.stem}-{number}")


def test_the_examples_are_found():
    found = [example.values for example in examples()]
    assert found and any(rows for _, rows in found)


@pytest.mark.parametrize(("model", "rows"), list(examples()))
def test_model_derives_and_gives_the_answers_shown(model, rows):
    notes = symbayes.derive(model, digits=4)
    assert notes.posterior
    assert "osterior" in notes.text()
    for question, answer in rows:
        assert repr(notes.ask(question.replace(r"\|", "|"))).rpartition(" = ")[2] == answer, question


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_python_sessions_print_what_is_shown(page):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8", verbose=False).failed


# That page's command needs the family that the reader has just added.
WITH_COMMANDS = [page for page in PAGES if CONSOLE.search(page.read_text("utf-8")) and page.stem != "adding-a-family"]


@pytest.mark.parametrize("page", WITH_COMMANDS, ids=lambda page: page.stem)
def test_commands_print_what_is_shown(page, tmp_path, monkeypatch, request):
    text = page.read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "derivations", "derivations")
    for name, content in FILE.findall(text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content, encoding="utf-8")
    for session in "".join(CONSOLE.findall(text)).split("$ symbayes ")[1:]:
        command, _, shown = session.partition("\n")
        if ".pdf" in command:
            request.getfixturevalue("pdflatex")
        printed = " ".join(run(*shlex.split(command)).output.split())
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in shown.split("…"))
        assert re.fullmatch(pattern, printed), f"{command}: {printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert path.exists() and (
            not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
        )
