"""The examples of the manual and of `lr --help`, run as written in a copy of `samples/`."""

import doctest
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The example of scale.md needs a cluster, so test_dask.py runs it.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/scale.md"})]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
BUILD_AND_RUN = "cargo run --release -- "
# Lines that build or install, which a test cannot do in reasonable time.
SETUP = ("cargo xtask ", "cargo bench ", "pip install ")
DOCTESTED = (ROOT / "xtask/manual/src/lib.rs").read_text()


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(ROOT / "samples", tmp_path / "samples")


@pytest.fixture
def shell(python):
    """Runs lines of `lr` and `cd`, starting in the current folder."""

    def run(lines):
        for line in lines:
            program, *words = shlex.split(line.replace(BUILD_AND_RUN, "lr "), comments=True)
            if program == "lr":
                python("-m", "lrkit", *words, folder=Path.cwd())
            elif program == "cd":
                os.chdir(*words)
            else:
                assert line.startswith(SETUP), f"no test runs `{line}`"

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, samples, shell, monkeypatch):
    monkeypatch.chdir(samples.parent if page.parent == ROOT else samples)
    names = {}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "sh":
            shell(code.splitlines())
        elif language == "python":
            exec(code, names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, names, page.name, None, None)
            assert not doctest.DocTestRunner().run(session, clear_globs=False).failed
            names = session.globs
        elif language == "rust":
            assert f"/{page.name}" in DOCTESTED, "add the page to xtask/manual"
        else:
            assert language == "text"


def test_every_command_has_examples_that_run(samples, shell, lr, monkeypatch):
    listing = lr("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = [line.split()[0] for line in listing.splitlines()]
    assert "complete" in commands
    for command in set(commands) - {"help"}:
        # A folder of its own, so that no example leans on another command's.
        monkeypatch.chdir(shutil.copytree(samples, samples.with_name(command)))
        examples = re.findall(r"^  (lr .*)", lr(f"{command} --help").stdout, re.MULTILINE)
        assert any(line.startswith(f"lr {command} ") for line in examples)
        shell(examples)
