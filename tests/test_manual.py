"""The README and every page of the docs must run as written."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

import bnet
from bnet import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def need_dot_for(text):
    if re.search(r"draw\b|explore\(", text) and not shutil.which("dot"):
        pytest.skip("Graphviz's dot is not installed")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_on_a_page_runs_and_prints_what_it_shows(page, capsys):
    blocks = BLOCK.findall(page.read_text("utf-8"))
    need_dot_for("".join(code for _, code in blocks))
    namespace = {"__name__": "__main__"}
    for language, code in blocks:
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(code, namespace, page.name, page.name, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(test, clear_globs=False).failed == 0
            namespace = test.globs
        elif language == "console":
            for command, shown in re.findall(
                r"^\$ (?:uv run )?bnet (.*)\n((?:[^$\n].*\n|\n)*)", code, re.M
            ):
                capsys.readouterr()
                cli.main(shlex.split(command, comments=True))
                printed = capsys.readouterr()
                assert (printed.out + printed.err).split() == shown.split()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_on_a_page_lead_somewhere(page):
    text = BLOCK.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_reference_lists_every_public_name_and_no_other():
    listed = re.findall(r"`(\w+)`", (ROOT / "docs" / "reference.md").read_text("utf-8"))
    assert set(listed) - {"bnet"} == set(bnet.__all__)
