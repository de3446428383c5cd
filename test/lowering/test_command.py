"""The `esimd-lower` command."""

import json
import os
import signal
import subprocess

import pytest

from esimd_lower import __version__, default_passes, lower
from lowering.snippets import esimd_lower, kernel, mangle
from support.building import CORPUS, command

BARRIER = mangle("barrier")
SOURCE = kernel(
    "ptr addrspace(1) %a", f"call void @{BARRIER}()", "i1 true", rest=f"declare void @{BARRIER}()"
)
NO_TOOLS = {"PATH": "", "ESIMD_TOOLCHAIN": "/nonexistent"}


def test_standard_streams_need_no_toolchain():
    bitcode = esimd_lower("-", "-o", "-", "--emit=bc", input=SOURCE.encode(), env=NO_TOOLS).stdout
    assert bitcode.startswith(b"BC")
    assert (
        b"call void @llvm.genx.barrier()" in esimd_lower("-", "-o", "-", input=bitcode, env=NO_TOOLS).stdout
    )


def test_a_missing_toolchain_is_named(tmp_path):
    done = esimd_lower("-", "-o", tmp_path / "out.spv", input=SOURCE, env=NO_TOOLS, status=1)
    assert "cannot find icpx" in done.stderr and "--install-toolchain" in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "a.ll -o a.txt",
        "a.ll -o a.bin",
        "a.ll --passes=nope",
        "a.ll --print-after=nope",
        "a.ll --split",
        "a.ll --device=x",
    ],
)
def test_bad_usage(arguments):
    assert "usage:" in esimd_lower(*arguments.split(), status=2).stderr


def test_version_and_list_of_passes():
    assert esimd_lower("--version").stdout == f"esimd-lower {__version__}\n"
    assert {line.split()[0] for line in esimd_lower("--list-passes").stdout.splitlines()} >= set(
        default_passes()
    )


def test_watching_the_passes_does_not_change_the_result():
    done = esimd_lower("-", "--print-after-all", "--time-passes", input=SOURCE)
    assert [line.split()[5] for line in done.stderr.splitlines() if "IR Dump" in line] == default_passes()
    assert [line.split()[2] for line in done.stderr.partition("share  pass\n")[2].splitlines()][
        :-2
    ] == default_passes()
    assert done.stdout == lower(SOURCE).text


def test_printing_after_one_pass():
    dump = esimd_lower("-", "--print-after=lower-intrinsics", input=SOURCE).stderr
    assert dump.count("IR Dump") == 1 and "@llvm.genx.barrier" in dump and "genx.kernels" not in dump


def test_merging_resolves_calls_between_inputs(tmp_path):
    (tmp_path / "a.ll").write_text(kernel("", "call void @reserve()", rest="declare void @reserve()"))
    init = mangle("slm_init")
    (tmp_path / "b.ll").write_text(
        f"declare void @{init}(i32)\ndefine void @reserve() {{\n call void @{init}(i32 96)\n ret void\n}}"
    )
    (tmp_path / "c.ll").write_text(lower(SOURCE.replace("4Blur", "4Done")).text)
    merged = lower(esimd_lower(*sorted(tmp_path.iterdir())).stdout)
    assert {entry.readable_name: entry.slm_bytes for entry in merged.kernels} == {"Blur": 96, "Done": 0}


def test_merging_names_the_input_that_clashes(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.ll").write_text(SOURCE)
    message = esimd_lower(tmp_path / "a.ll", tmp_path / "b.ll", status=1).stderr
    assert message.startswith(f"{tmp_path / 'b.ll'}: error: cannot link") and "_ZTS4Blur" in message


@pytest.mark.parametrize("name", ["bitonic_sort", "prefix_sum_mixed"])
@pytest.mark.slow
def test_split_files_stand_alone_and_are_not_rewritten(name, tmp_path):
    source = CORPUS[name].device_ir()
    esimd_lower(source, "--split", "-o", tmp_path)
    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.*")}
    parts = [lower(path) for path in tmp_path.glob("*.ll")]
    assert all(len(part._module.listing.kernels()) == 1 and part.spirv() for part in parts)
    assert {entry for part in parts for entry in part.kernels} == set(lower(source).kernels)
    esimd_lower(source, "--split", "-o", tmp_path)
    assert stamps == {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.*")}


@pytest.mark.slow
def test_report():
    source = CORPUS["histogram"].device_ir()
    (entry,) = json.loads(esimd_lower(source, "--report=json", "--device=dg2").stdout)["kernels"]
    (described,) = lower(source).kernels
    assert [item["descriptor"] for item in entry["arguments"]] == [
        item.descriptor for item in described.arguments
    ]
    assert "surface" in [item["binding"] for item in entry["arguments"]]
    assert entry["slm_bytes"] == described.slm_bytes > 0 and entry["barriers"] == 2
    assert any("atomic" in name for name in entry["messages"])
    assert entry["instructions"] > 20 and entry["spill_bytes"] == 0
    table = esimd_lower("--report", source).stdout
    assert table.startswith(f"kernel {described.readable_name}\n") and "instructions" not in table


def test_a_report_counts_spills():
    """12 KiB are live at once, and a thread has 4 KiB of registers."""
    body = "%v = load <3072 x i32>, ptr addrspace(1) %a, align 16\n"
    body += f"call void @{BARRIER}()\nstore <3072 x i32> %v, ptr addrspace(1) %b, align 16"
    source = kernel("ptr addrspace(1) %a, ptr addrspace(1) %b", body, rest=f"declare void @{BARRIER}()")
    (entry,) = json.loads(esimd_lower("-", "--json", "--device=dg2", input=source).stdout)["kernels"]
    assert entry["spill_bytes"] >= 8192


def test_a_report_on_a_kernel_whose_name_is_no_file_name():
    name = "../" + "k" * 300
    done = esimd_lower("-", "--json", "--device=dg2", input=SOURCE.replace("_ZTS4Blur", f'"{name}"'))
    (entry,) = json.loads(done.stdout)["kernels"]
    assert entry["name"] == name and entry["instructions"] > 5


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing(number, tmp_path):
    os.mkfifo(tmp_path / "in.ll")
    arguments = [command("esimd-lower"), tmp_path / "in.ll", "-o", tmp_path / "out.ll"]
    arguments = ["env", "--default-signal=INT", *arguments]  # a background job ignores it
    # Opening the pipe returns once the command is reading it.
    with subprocess.Popen(arguments, stderr=subprocess.PIPE) as process, open(tmp_path / "in.ll", "w"):
        process.send_signal(number)
        assert process.stderr.read() == b"" and process.wait() != 0
    assert [path.name for path in tmp_path.iterdir()] == ["in.ll"]
