"""What a kernel's author decides by: executed counts, loops, the model, advice and differences."""

import json
import re
from pathlib import Path

import pytest

from esimd_lower._gpu import ocloc
from esimd_lower._gpu.spirv_lines import with_user_lines
from esimd_lower._xe.zebin import Zebin
from inspecting.programs import (
    FLAGS,
    MIXED,
    STUBBORN,
    costly,
    inspect,
    kernels,
    line_of,
    profile_of,
    stubborn,
)
from support.building import build_program, compile_object, link

pytestmark = pytest.mark.slow

NESTED = Path(__file__).with_name("nested.cpp")


def test_executed_counts_add_up_to_those_of_the_run():
    profile = profile_of(stubborn())
    rows = json.loads(profile.read_text())["lines"]
    for name, kernel in kernels(stubborn(), "--device=bmg", "--profile", profile).items():
        for key in ("instructions", "messages"):
            ran = sum(row[key] for row in rows if row["kernel"] == name)
            by_line = sum(line["traffic"][key] for line in kernel["lines"] if line["traffic"])
            assert kernel[f"executed_{key}"] == by_line == ran > 0


def test_deeply_inlined_code_runs_at_its_own_line():
    program = build_program(NESTED, *FLAGS, driver="esimd-c++")
    (kernel,) = kernels(program, "--device=bmg", "--profile", profile_of(program)).values()
    assert {line["file"] for line in kernel["lines"]} == {str(NESTED)}
    hottest = max(kernel["lines"], key=lambda line: (line["traffic"] or {}).get("instructions", 0))
    assert hottest["line"] == line_of(NESTED, "hottest")


def test_the_users_lines_leave_the_machine_code_alone():
    (spirv,) = (path.read_bytes() for path in link(compile_object(NESTED, *FLAGS), *FLAGS).images)
    plain, changed = (
        Zebin(ocloc.build_with(code, "bmg", f"{ocloc.VECTOR_OPTIONS} -g"))
        for code in (spirv, with_user_lines(spirv))
    )
    (kernel,) = plain.kernels.values()
    assert plain.content(kernel.section) == changed.content(kernel.section) != b""
    assert plain.content(".debug_line") != changed.content(".debug_line")


def test_the_opening_line_has_only_the_threads_start_and_end():
    for listing in inspect(costly(), "--device=bmg", "--asm").stdout.split("// kernel ")[1:]:
        headings = re.findall(r"^// \S+:\d+: (.*)", listing, re.MULTILINE)
        assert "operator()" in headings[0] and headings[0] not in headings[1:-1]


def test_the_peak_pressure_is_on_a_line():
    for kernel in (*kernels(costly()).values(), *kernels(stubborn(), "--device=bmg").values()):
        assert kernel["peak_pressure"] == max(line["pressure"] or 0 for line in kernel["lines"])


def test_what_the_tuning_cannot_cure_gets_advice_and_its_twin_none():
    found = kernels(stubborn(), "--device=bmg")
    kinds = {"Lanes<true>": "lane-by-lane", "Scalars<true>": "scalar-loads", "Bytes<true>": "narrow-message"}
    assert {
        name: [(item["kind"], item["line"]) for item in own["advice"]] for name, own in found.items()
    } == {
        **{name.replace("true", "false"): [] for name in kinds},
        **{name: [(kind, line_of(STUBBORN, kind))] for name, kind in kinds.items()},
    }
    assert "a store between them" in found["Scalars<true>"]["advice"][0]["text"]


def test_a_loop_has_the_cost_of_a_trip_and_a_kernel_its_model():
    found = kernels(stubborn(), "--device=bmg")
    assert [loop["messages"] for loop in found["Lanes<true>"]["loops"]] == [0]
    model = found["Lanes<false>"]["model"]  # 128 bytes in and out, on a B580
    assert (model["bound"], model["threads"]) == ("memory", 8 * 160)
    assert model["nanoseconds"]["memory"] == pytest.approx(256 / 456)


def test_a_limit_on_executed_counts():
    given = stubborn(), "--device=bmg", "--kernel=Scalars", "--limit=executed_messages=5"
    printed = inspect(*given, "--profile", profile_of(stubborn()), status=1).stderr
    assert re.findall(r"in kernel '(.*)', executed_messages is (\d+)", printed) == [("Scalars<true>", "12")]
    assert "needs a run of the machine code" in inspect(*given, status=1).stderr


def test_a_diff_by_line_by_message_and_of_the_assembly():
    given = stubborn(), "--device=bmg", "--kernel=Bytes<false>", "--diff=dg2"
    printed = inspect(*given).stdout
    assert printed.startswith("dg2 -> bmg\n") and re.search(r"message +0 -> 1 of load.ugm", printed)
    assert re.search(r"stubborn.cpp:\d+ +\d+ -> \d+", printed)
    assembly = inspect(*given, "--asm").stdout
    assert assembly.startswith("--- dg2: Bytes<false>\n+++ bmg: Bytes<false>\n@@") and "\n+" in assembly


def test_compressed_images():
    packed = kernels(stubborn("--offload-compress"), "--device=bmg")
    assert packed == kernels(stubborn(), "--device=bmg")


def test_ordinary_kernels_and_functions_of_invoke_simd():
    flags = "-fno-sycl-device-code-split-esimd", "-Xclang", "-fsycl-allow-func-ptr"
    found = kernels(build_program(MIXED, *FLAGS, *flags, driver="esimd-c++"), "--device=bmg")
    for name, kind, comment in [("Plain", "ordinary", "ordinary"), ("Invoking", "invoke_simd", "invoked")]:
        (kernel,) = (own for shown, own in found.items() if shown.endswith(name))
        assert kernel["kind"] == kind and line_of(MIXED, comment) in [
            line["line"] for line in kernel["lines"]
        ]
        assert sum(line["instructions"] for line in kernel["lines"]) == kernel["instructions"]


def test_the_profile_of_another_build_is_refused(tmp_path):
    moved = profile_of(stubborn()).read_text().replace("stubborn.cpp", "other.cpp")
    (tmp_path / "other.json").write_text(moved)
    given = stubborn(), "--device=bmg", "--kernel=Lanes<true>", "--profile", tmp_path / "other.json"
    assert "for which this build has no code" in inspect(*given, status=1).stderr
