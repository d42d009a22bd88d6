import os
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def installed(program):
    found = shutil.which(program)
    if found is None:
        assert not os.environ.get("CI"), f"CI must install {program}"
        pytest.skip(f"needs {program}")
    return found


@pytest.fixture
def pdflatex():
    return installed("pdflatex")


@pytest.fixture
def rscript():
    return installed("Rscript")


@pytest.fixture
def words_of(pdflatex):
    """The text of a PDF, as a reader's search would see it."""
    program = installed("pdftotext")
    return lambda path: " ".join(subprocess.check_output([program, path, "-"], encoding="utf-8").split())


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    program = installed("chromium")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)
