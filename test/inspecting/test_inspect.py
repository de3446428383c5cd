"""esimd-inspect and --profile, with the real back end."""

import os
import shutil
from pathlib import Path

import pytest

from esimd_lower import lower
from esimd_lower._tools import toolchain
from inspecting.programs import COSTLY, FLAGS, inspect, kernels, line_of
from support.backend import compile_images
from support.building import CORPUS, command, compile_object, device_ir_of, link, run

pytestmark = pytest.mark.slow


def built():
    return link(compile_object(COSTLY, *FLAGS), *FLAGS)


def test_counts_are_those_of_the_back_ends_own_binary():
    found = kernels(built().executable).values()
    real = compile_images(built().images, "dg2")
    assert {item["symbol"]: (item["instructions"], item["spill_bytes"]) for item in found} == {
        symbol: (kernel.instructions, kernel.spill_bytes) for symbol, kernel in real.items()
    }
    for item in found:
        assert {line["file"] for line in item["lines"]} == {str(COSTLY)}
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
        name: (kind, line_of(COSTLY, kind)) for name, kind in kinds.items()
    }


@pytest.mark.parametrize("kind", ["object", "archive", "IR", "SPIR-V", "source"])
def test_every_kind_of_input(kind, tmp_path):
    path = object_file = compile_object(COSTLY, *FLAGS)
    if kind == "archive":
        run("ar", "rc", path := tmp_path / "lib.a", object_file)
    elif kind == "IR":
        path = device_ir_of(object_file)
    elif kind == "SPIR-V":
        (path := tmp_path / "in.spv").write_bytes(lower(device_ir_of(object_file)).spirv())
    elif kind == "source":
        path = COSTLY
    (found,) = kernels(path, "--kernel=Squares<l*", "--device=B580").values()
    assert (found["name"], found["device"]) == ("Squares<long>", "bmg")
    assert line_of(COSTLY, "emulated-arithmetic") in [line["line"] for line in found["lines"]]


@pytest.mark.parametrize("target", ["spir64_gen", "intel_gpu_pvc,intel_gpu_bmg_g21"])
def test_objects_for_an_ahead_of_time_target(target, tmp_path):
    object_file = compile_object(COSTLY, *FLAGS, f"-fsycl-targets={target}")
    run("ar", "rc", archive := tmp_path / "lib,1.a", object_file)
    options = "--kernel=Squares<l*", "--device=B580"
    (portable,) = kernels(compile_object(COSTLY, *FLAGS), *options).values()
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
    assert " -> 0 (better)\n" in inspect(*given, "--device=bmg", "--diff=dg2").stdout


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
    assert "no kernel matches 'X'" in inspect(built().executable, "--kernel=X", status=1).stderr
    assert "build it with -g" in inspect(CORPUS["gemv_int4"].link("icpx").executable).stderr


def test_a_profile_counts_what_each_line_moved(tmp_path):
    run(command("esimd-run"), f"--profile={tmp_path / 'profile.json'}", built().executable)
    found = kernels(built().executable, "--profile", tmp_path / "profile.json")

    def moved(kernel, line, *keys):
        (counts,) = (item["traffic"] for item in found[kernel]["lines"] if item["line"] == line)
        return [counts[key] for key in keys]

    assert moved(
        "Sums<16>", line_of(COSTLY, "large-registers") - 1, "executions", "bytes", "cache_lines"
    ) == [
        3,
        192,
        3,
    ]
    for kernel, lines, conflicts in [("Picks<1>", 1, 0), ("Picks<16>", 16, 15)]:
        assert moved(kernel, line_of(COSTLY, "could-be-block"), "bytes", "cache_lines") == [64, lines]
        assert moved(kernel, line_of(COSTLY, "to SLM"), "slm_bytes", "bank_conflicts") == [64, conflicts]
    assert "  6%  " in run(command("esimd-run"), "--profile", built().executable).stderr


def test_members_of_one_name(tmp_path):
    for number, object_file in enumerate((compile_object(COSTLY, *FLAGS), tmp_path / "plain.o")):
        if number:
            run(toolchain.icpx(), "-c", "-x", "c", "/dev/null", "-o", object_file)
        (tmp_path / str(number)).mkdir()
        run("ar", "q", tmp_path / "lib.a", shutil.copy(object_file, tmp_path / str(number) / "same.o"))
    assert list(kernels(tmp_path / "lib.a", "--kernel=Squares<l*")) == ["Squares<long>"]
