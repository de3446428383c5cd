"""esimd-inspect and --profile, with the real back end and a real browser."""

import functools
import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from esimd_lower import lower
from esimd_lower._inspect import page
from esimd_lower._inspect.figures import Kernel, Line, Place, Step
from esimd_lower._tools import toolchain
from support.backend import compile_images
from support.building import CORPUS, command, compile_object, device_ir_of, link, run

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("costly.cpp")
FLAGS = ("-g", "-O2")


def line_of(comment):
    return next(
        n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if text.endswith(f"// {comment}")
    )


def built():
    return link(compile_object(SOURCE, *FLAGS), *FLAGS)


def inspect(*arguments, status=0):
    return run(command("esimd-inspect"), *arguments, status=status)


@functools.cache
def kernels(*arguments):
    report = json.loads(inspect(*arguments, "--json").stdout)
    assert report["version"] == 1
    return {kernel["name"]: kernel for kernel in report["kernels"]}


def test_counts_are_those_of_the_back_ends_own_binary():
    found = kernels(built().executable).values()
    real = compile_images(built().images, "dg2")
    assert {item["symbol"]: (item["instructions"], item["spill_bytes"]) for item in found} == {
        symbol: (kernel.instructions, kernel.spill_bytes) for symbol, kernel in real.items()
    }
    for item in found:
        assert {line["file"] for line in item["lines"]} == {str(SOURCE)}
        assert sum(line["instructions"] for line in item["lines"]) == item["instructions"]
        assert (item["peak_pressure"] > item["register_file"]) == bool(item["spill_bytes"])
    assert kernels(built().executable)["Picks<1>"]["slm_bytes"] == 2048


def test_advice_names_its_line_and_spares_the_twins():
    found = {name: item["advice"] for name, item in kernels(built().executable).items() if item["advice"]}
    kinds = {
        "Sums<256>": "large-registers",
        "Picks<1>": "could-be-block",
        "Squares<long>": "emulated-arithmetic",
        "Keeps<512>": "private-memory",
    }
    assert {name: (own[0]["kind"], own[0]["line"]) for name, own in found.items()} == {
        name: (kind, line_of(kind)) for name, kind in kinds.items()
    }


@pytest.mark.parametrize("kind", ["object", "archive", "IR", "SPIR-V", "source"])
def test_every_kind_of_input(kind, tmp_path):
    path = object_file = compile_object(SOURCE, *FLAGS)
    if kind == "archive":
        run("ar", "rc", path := tmp_path / "lib.a", object_file)
    elif kind == "IR":
        path = device_ir_of(object_file)
    elif kind == "SPIR-V":
        (path := tmp_path / "in.spv").write_bytes(lower(device_ir_of(object_file)).spirv())
    elif kind == "source":
        path = SOURCE
    (found,) = kernels(path, "--kernel=Squares<l*", "--device=B580").values()
    assert (found["name"], found["device"]) == ("Squares<long>", "bmg")
    assert line_of("emulated-arithmetic") in [line["line"] for line in found["lines"]]


@pytest.mark.parametrize("target", ["spir64_gen", "intel_gpu_pvc,intel_gpu_bmg_g21"])
def test_objects_for_an_ahead_of_time_target(target, tmp_path):
    object_file = compile_object(SOURCE, *FLAGS, f"-fsycl-targets={target}")
    run("ar", "rc", archive := tmp_path / "lib,1.a", object_file)
    options = "--kernel=Squares<l*", "--device=B580"
    (portable,) = kernels(compile_object(SOURCE, *FLAGS), *options).values()
    for path in (object_file, archive):
        assert kernels(path, *options)["Squares<long>"]["messages"] == portable["messages"]


def test_any_temporary_folder(tmp_path):
    (folder := tmp_path / "señor, " / ("long" * 60)).mkdir(parents=True)
    given = built().executable, "--kernel=Sums", "--json"
    done = run(command("esimd-inspect"), *given, env=os.environ | {"TMPDIR": str(folder)})
    assert done.stdout == inspect(*given).stdout
    assert list(tmp_path.rglob("*")) == [folder.parent, folder]


def test_limits_and_differences():
    given = built().executable, "--kernel=Sums"
    assert "'Sums<256>', spill_bytes is " in inspect(*given, "--no-spills", status=1).stderr
    assert inspect(*given, "--no-spills", "--large-registers", "--limit=dpas=0").stderr == ""
    assert inspect(*given, "--diff", given[0]).stdout.count(" is the same\n") == 2
    assert " -> 0\n" in inspect(*given, "--device=bmg", "--diff=dg2").stdout


def test_files_that_cannot_be_inspected(tmp_path):
    whole = built().executable.read_bytes()
    for content, problem in [
        (Path(shutil.which("ls")).read_bytes(), "it has no ESIMD kernel"),
        (whole[: len(whole) // 2], "cut off"),
        (b"\x89PNG\r\n\x1a\n", "error: "),
    ]:
        (tmp_path / "file").write_bytes(content)
        printed = inspect(tmp_path / "file", status=1).stderr
        assert printed.startswith(str(tmp_path / "file")) and problem in printed and "internal" not in printed
    assert "no ESIMD kernel matches 'X'" in inspect(built().executable, "--kernel=X", status=1).stderr
    assert "build it with -g" in inspect(CORPUS["gemv_int4"].link("icpx").executable).stderr


def test_a_profile_counts_what_each_line_moved(tmp_path):
    run(command("esimd-run"), f"--profile={tmp_path / 'profile.json'}", built().executable)
    found = kernels(built().executable, "--profile", tmp_path / "profile.json")

    def moved(kernel, line, *keys):
        (counts,) = (item["traffic"] for item in found[kernel]["lines"] if item["line"] == line)
        return [counts[key] for key in keys]

    assert moved("Sums<16>", line_of("large-registers") - 1, "executions", "bytes", "cache_lines") == [
        3,
        192,
        3,
    ]
    for kernel, lines, conflicts in [("Picks<1>", 1, 0), ("Picks<16>", 16, 15)]:
        assert moved(kernel, line_of("could-be-block"), "bytes", "cache_lines") == [64, lines]
        assert moved(kernel, line_of("to SLM"), "slm_bytes", "bank_conflicts") == [64, conflicts]
    assert "  6%  " in run(command("esimd-run"), "--profile", built().executable).stderr


@pytest.fixture
def tab():
    """It may load nothing but its own file, and must have no error."""
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium") or "chromium").new_page()
        problems = []
        tab.on("pageerror", lambda error: problems.append(error))
        tab.on("request", lambda request: request.url.endswith(".html") or problems.append(request.url))
        yield tab
        assert problems == []


def test_the_page(tab, tmp_path):
    inspect(built().executable, "--html", tmp_path / "out.html", "--diff=bmg")
    tab.goto((tmp_path / "out.html").as_uri())
    tab.get_by_role("button", name="spilled bytes").press("Enter")
    tab.locator("tbody").press("Home")
    assert tab.inner_text("#name") == "Sums<256> on dg2" and "0 → " in tab.inner_text("tbody tr")
    assert '</script><img src=x onerror="document' in tab.inner_text("#source") and tab.title() != "run"
    tab.click("#advice button")
    lines = {item["line"]: item for item in kernels(built().executable)["Sums<256>"]["lines"]}
    lit = tab.locator('#assembly [aria-selected="true"]')
    assert lit.count() == lines[line_of("large-registers")]["instructions"]
    tab.locator("#source").press("ArrowUp")
    assert lit.count() == lines[line_of("large-registers") - 1]["instructions"]
    tab.locator("#assembly").press("Home")
    assert "operator()" in tab.inner_text('#source [aria-selected="true"]')
    colour = "getComputedStyle(document.body).backgroundColor"
    light = tab.evaluate(colour)
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(colour) != light


def test_the_page_draws_only_one_of_many_kernels(tab, tmp_path):
    steps, lines = [Step("nop", Place("gone.cpp", 1))] * 500, [Line("gone.cpp", 1, 500, 0, 0, None)]
    many = [
        Kernel(f"k{n}", f"<b>{n}", "bmg", 500, 1, 128, None, *[0] * 6, {}, lines, steps) for n in range(200)
    ]
    (tmp_path / "out.html").write_text(page.as_html("<i>", many, None))
    tab.goto((tmp_path / "out.html").as_uri())
    assert (tab.locator("tbody tr").count(), tab.locator("#assembly > div").count()) == (200, 500)
    tab.fill("#filter", ">199")
    assert tab.locator("tbody tr:visible td").first.inner_text() == "<b>199" and tab.inner_text("h1") == "<i>"


def test_members_of_one_name(tmp_path):
    for number, object_file in enumerate((compile_object(SOURCE, *FLAGS), tmp_path / "plain.o")):
        if number:
            run(toolchain.icpx(), "-c", "-x", "c", "/dev/null", "-o", object_file)
        (tmp_path / str(number)).mkdir()
        run("ar", "q", tmp_path / "lib.a", shutil.copy(object_file, tmp_path / str(number) / "same.o"))
    assert list(kernels(tmp_path / "lib.a", "--kernel=Squares<l*")) == ["Squares<long>"]
