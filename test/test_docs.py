"""The commands and examples that the manual shows, and its links."""

import re

import pytest

from support.building import ROOT, command, run

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def test_the_readmes_commands():
    first, usage = blocks(README, "sh")
    example, tests = (line.partition("#")[0].strip() for line in first.splitlines())
    assert tests in (ROOT / ".ci/run").read_text().splitlines()  # running it here would recurse
    done = run("bash", "-ec", f"{example}\n{usage}", cwd=ROOT, timeout=1200)
    for line in blocks(README, "text")[0].splitlines():
        assert line.partition(" (")[0].removesuffix("...") in done.stdout
    assert done.stdout.count("PASS") == 2


def test_the_python_example():
    (example,) = blocks((ROOT / "docs/python-api.md").read_text(), "python")
    assert "assert" in example
    exec(example, {})


def test_the_list_of_intrinsics_is_current():
    generated = run(command("python"), ROOT / "scripts/list_intrinsics.py").stdout
    assert generated == (ROOT / "docs/intrinsics.md").read_text()


def test_every_option_is_documented():
    manual = (ROOT / "docs/esimd-lower.md").read_text()
    options = set(re.findall(r"--[a-z-]+", run(command("esimd-lower"), "--help").stdout)) - {"--help"}
    assert [option for option in options if f"`{option}" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert page.name == "README.md" or f"docs/{page.name}" in README
