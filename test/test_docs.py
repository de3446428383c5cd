"""The commands and examples that the manual shows, and its links."""

import os
import re

import pytest

from support.building import ROOT, command, run

README = (ROOT / "README.md").read_text()
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.mark.slow
def test_the_readmes_commands():
    first, usage = blocks(README, "sh")
    example, tests = (line.partition("#")[0].strip() for line in first.splitlines())
    assert tests in (ROOT / ".ci/run").read_text().splitlines()  # running it here would recurse
    done = run("bash", "-ec", f"{example}\n{usage}", cwd=ROOT, timeout=1200)
    for line in blocks(README, "text")[0].splitlines():
        assert line.partition(" (")[0].removesuffix("...") in done.stdout
    assert done.stdout.count("PASS") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "example", "edited"),
    [("tutorial", "brighten", "brighten"), ("tuning-tutorial", "column_sums", "after")],
)
def test_a_tutorial(tmp_path, name, example, edited):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    source = tmp_path / f"build/{edited}.cpp"
    environment = os.environ | {"PATH": f"{command('esimd-run').parent}:{os.environ['PATH']}"}
    page = (ROOT / f"docs/{name}.md").read_text()
    steps = re.findall(r"^```(\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert {language for language, _ in steps} == {"c++", "console", "diff"}
    for language, text in steps:
        if language == "c++":
            assert text in (ROOT / f"examples/{example}.cpp").read_text()
        elif language == "diff":
            old, new = ("".join(re.findall(rf"^[ {sign}](.*\n)", text, re.MULTILINE)) for sign in "-+")
            assert old in source.read_text()
            source.write_text(source.read_text().replace(old, new))
        else:
            for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                line, _, shown = step.partition("\n")
                printed = run("bash", "-c", f"exec 2>&1; {line}", cwd=tmp_path, env=environment).stdout
                pattern = re.escape(re.sub(r"0x\w+", "0x", shown)).replace(re.escape("...\n"), "(.*\n)+")
                assert re.fullmatch(pattern, re.sub(r"0x\w+", "0x", printed)), printed


def test_the_python_example():
    (example,) = blocks((ROOT / "docs/python-api.md").read_text(), "python")
    assert "assert" in example
    exec(example, {})


def test_the_list_of_intrinsics_is_current():
    generated = run(command("python"), ROOT / "scripts/list_intrinsics.py").stdout
    assert generated == (ROOT / "docs/intrinsics.md").read_text()


@pytest.mark.parametrize(
    ("name", "page"), [("esimd-lower", "esimd-lower"), ("esimd-run", "running"), ("esimd-inspect", "inspect")]
)
def test_every_option_is_documented(name, page):
    manual = (ROOT / f"docs/{page}.md").read_text()
    options = set(re.findall(r"--[a-z-]+", run(command(name), "--help").stdout)) - {"--help", "--version"}
    assert [option for option in options if f"`{option}" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert anchor in ["", *(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)]
    assert page.name == "README.md" or f"({page.relative_to(ROOT)})" in README
