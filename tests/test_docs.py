"""Run the examples in the README and the manual, each page from top to bottom in one folder.

- A `python` block is executed, as a doctest if it has prompts.
- In a `sh` or `bash` block, each `graphplan` line must succeed.
- In a `console` block, each `$ graphplan` line must print the lines under it.
- A block with `title="name"` on its fence is saved as that file.
"""

import doctest
import io
import re
import runpy
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from textwrap import dedent
from types import ModuleType

import pytest

import graphplan
from graphplan.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
INDEX = ROOT / "docs" / "index.md"
BLOCK = re.compile(r"^( *```+)(\w*)([^\n]*)\n(.*?)^\1 *$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:\.venv/bin/|python3? -m )?graphplan (.*)")
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page(page, namespace):
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        language, code = block[2], dedent(block[4])
        line = text.count("\n", 0, block.start(4))
        if title := re.search(r'title="([^"]+)"', block[3]):
            Path(title[1]).write_text(code, encoding="utf-8")
        if language in ("python", "pycon"):
            run_python(code, namespace, page, line)
        elif language in ("sh", "bash", "shell"):
            run_script(code)
        elif language == "console":
            run_transcript(code)


def run_python(code, namespace, page, line):
    if not re.search(r"^>>> ", code, re.MULTILINE):
        exec(compile("\n" * line + code, page, "exec"), namespace)
        return
    code = re.sub(r"\n\n(?!>>> )", "\n<BLANKLINE>\n", code)  # So that pages need not show this.
    examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
    examples.globs, report = namespace, []
    runner = doctest.DocTestRunner(optionflags=LOOSELY, verbose=False)
    assert not runner.run(examples, out=report.append, clear_globs=False).failed, "".join(report)


def run_script(code):
    for line in code.replace("\\\n", " ").splitlines():
        if command := COMMAND.fullmatch(line.strip()):
            status, printed = run_command(command[1])
            assert status == 0, f"{line}\n{printed}"


def run_transcript(code):
    for entry in re.split(r"^\$ ", code.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, _, shown = entry.partition("\n")
        if command := COMMAND.fullmatch(line):
            status, printed = run_command(command[1])
            printed = re.sub(r"graphplan: compiling.*\n", "", printed)
            is_right = doctest.OutputChecker().check_output(shown, printed, LOOSELY)
            assert is_right, f"{line} printed:\n{printed}"
            assert status in (0, 3) or "error" in shown, f"{line}\n{printed}"


def run_command(line):
    """The exit status of a command line, and all that it prints."""
    words = shlex.split(line, comments=True)
    out, err = io.StringIO(), io.StringIO()
    is_redirected = words[-2:-1] == [">"]
    with redirect_stdout(out), redirect_stderr(err):
        status = main(words[:-2] if is_redirected else words)
    if is_redirected:
        Path(words[-1]).write_text(out.getvalue(), encoding="utf-8")
        return status, err.getvalue()
    return status, out.getvalue() + err.getvalue()


@pytest.fixture
def namespace(tmp_path, monkeypatch):
    """An empty folder to work in, and a module, as dataclasses and pickle need one."""
    module = ModuleType("manual")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    yield vars(module)
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page, namespace):
    run_page(page, namespace)


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert 1 == 2",
        "python\n>>> 1 + 1\n3",
        "python\n>>> print(1)\n1\n\n2",
        "sh\ngraphplan solve no-such-model",
        "console\n$ graphplan --version\ngraphplan none",
        "console\n$ graphplan solve no-such-model\ngraphplan...",
    ],
)
def test_a_wrong_example_is_caught(block, namespace, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```{block}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page, namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_local_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    links = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_index_lists_every_page():
    listed = re.findall(r"^\| \[[^]]+\]\(([\w-]+\.md)\)", INDEX.read_text(), re.MULTILINE)
    assert sorted([*listed, INDEX.name]) == sorted(page.name for page in ROOT.glob("docs/*.md"))


@pytest.fixture(scope="module")
def listings():
    """The code that the site shows under each figure."""
    return runpy.run_path(str(ROOT / "docs" / "extensions" / "figure_code.py"))["listings"]()


def test_the_manual_shows_every_figure_that_the_script_makes(listings):
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    shown = set(re.findall(r"\]\(images/([^)]+)\)", manual))
    images = ROOT / "docs" / "images"
    assert shown == {file.relative_to(images).as_posix() for file in images.rglob("*.*")}
    assert {name for name in shown if "/" not in name} == set(listings)  # Pages make the rest.


@pytest.mark.parametrize("name", ["tram.svg", "isle-cycle.svg", "5x5.svg"])
def test_the_code_under_a_figure_makes_that_figure(name, listings, namespace):
    exec(listings[name], namespace)
    make = runpy.run_path(str(ROOT / "scripts" / "make_figures.py"))["FIGURES"][name]
    graphplan.save_figure(make(), "by_the_script.svg")
    assert Path(name).read_bytes() == Path("by_the_script.svg").read_bytes()


def test_the_api_page_lists_every_public_name():
    listed = set(re.findall(r"`(\w+)[`(]", (ROOT / "docs" / "api.md").read_text()))
    assert set(graphplan.__all__) - listed == set()
