"""What a team needs to leave the checks on: severities, suppressions, SARIF, live reports and shuffling."""

import json
import re
import subprocess

import pytest

from checks.programs import CASES, FOLDER, OPTIMISED, WITHOUT_LINES
from esimd_lower._findings.kernel_names import shortened
from esimd_lower._findings.kinds import KINDS
from esimd_lower._ir.source import is_library
from esimd_lower._tools import toolchain
from support.building import ROOT, build_program, command, run

slow = pytest.mark.slow


def checked(*words, status, cases=("UnguardedStore", "SameBytes"), **options):
    program = OPTIMISED.executable()
    return run(
        command("esimd-run"), "--check=all", *words, program, "faulty", *cases, status=status, **options
    )


def ending(*words, **options):
    return run(
        command("esimd-run"),
        *words[:-1],
        build_program(FOLDER / "ending.cpp", "-g", "-O2"),
        words[-1],
        **options,
    )


def line_of(name):
    lines = enumerate((FOLDER / "ending.cpp").read_text().splitlines(), 1)
    return next(f"ending.cpp:{number}" for number, line in lines if line.endswith(f"LINE {name}"))


@slow
def test_only_errors_fail_the_run():
    assert "1 error and 1 warning" in checked(status=1).stderr
    checked(status=0, cases=["SameBytes"])
    checked("--warnings-as-errors", status=1, cases=["SameBytes"])


@slow
def test_the_summary_counts_both_kinds_of_kernel():
    assert checked(status=0, cases=["WrittenByOrdinary"]).stderr.splitlines() == [
        "esimd-run: checked 2 kernels in 2 launches (memory, races, uninit, nan)"
    ]


@slow
def test_written_suppressions_hide_just_those_findings(tmp_path):
    file = tmp_path / "known.toml"
    file.write_text("# ours\n")
    checked(f"--write-suppressions={file}", status=1)
    first = file.read_text()
    checked(f"--write-suppressions={file}", status=1)
    assert file.read_text() == first and first.startswith("# ours\n")
    file.write_bytes(first.replace("\n", "\r\n").encode("utf-16"))
    assert "2 findings suppressed" in checked(f"--suppress={file}", "--warnings-as-errors", status=0).stderr
    checked(f"--suppress={file}", status=1, cases=["OneBadLane"])


LINE = int(next(iter(CASES["UnguardedStore"].expected))[-1].partition(":")[2])


@slow
@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ('kind = "out-of-*"', 0),
        ('kind = "misaligned"', 1),
        ('kernel = "Unguarded*"', 0),
        ('kernel = "Unguarded"', 1),
        (f'file = "cases/pointers.hpp"\nline = {LINE}', 0),
        (f'file = "pointers.hpp"\nline = {LINE + 1}', 1),
        ('file = "ters.hpp"', 1),
    ],
)
def test_what_a_suppression_matches(tmp_path, entry, status):
    (tmp_path / "s.toml").write_text(f"[[suppress]]\n{entry}")
    checked(f"--suppress={tmp_path / 's.toml'}", status=status)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[[suppress]]\nkind =", "not valid TOML"),
        ("version = 2", "version 2"),
        ('kind = "nan"', "unknown key 'kind'"),
        ('[[suppress]]\nkind = "overrun"', "'overrun' is none of"),
        ('[[suppress]]\nline = "7"', "must be of type int"),
        ('[[suppress]]\nreason = "all"', "would hide every finding"),
    ],
)
def test_a_bad_suppression_file_stops_the_run_before_it_starts(tmp_path, text, problem):
    (tmp_path / "s.toml").write_text(text)
    done = run(command("esimd-run"), "--suppress", tmp_path / "s.toml", "echo", "ran", status=1)
    assert problem in done.stderr and "s.toml" in done.stderr and not done.stdout


@slow
def test_sarif(tmp_path):
    checked(f"--check-sarif={tmp_path / 'out.sarif'}", status=1, cwd=ROOT)
    ((error, warning),) = (
        item["results"] for item in json.loads((tmp_path / "out.sarif").read_text())["runs"]
    )
    assert [(item["ruleId"], item["level"]) for item in (error, warning)] == [
        ("out-of-bounds", "error"),
        ("data-race", "warning"),
    ]
    place = error["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (
        "test/checks/cases/pointers.hpp",
        LINE,
    )
    assert warning["relatedLocations"][0]["message"]["text"].startswith("the other access")


@slow
def test_a_finding_appears_while_the_program_hangs():
    words = [command("esimd-run"), "--check", build_program(FOLDER / "ending.cpp", "-g", "-O2"), "hang"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        first = process.stderr.readline()
        assert process.poll() is None
        process.terminate()
        assert f"{line_of('hang')}: error: out-of-bounds" in first
        assert "1 error" in process.stderr.read()


@slow
@pytest.mark.parametrize("options", [[], ["--check"]], ids=["plain", "checked"])
def test_a_spin_that_cannot_end_is_a_deadlock(options):
    assert f"{line_of('spin')}: error: deadlock" in ending(*options, "spin", status=1).stderr


@slow
def test_a_new_nan_beside_a_given_one_is_found_in_any_file():
    assert "max.cpp:7: error: nan" in ending("--check=nan", "roots", status=1).stderr


def test_a_folder_that_is_only_named_like_a_library_is_the_users(tmp_path):
    (tmp_path / "include/sycl").mkdir(parents=True)
    assert not is_library(str(tmp_path), "include/sycl/kernels.hpp")
    assert is_library(str(toolchain.dpcpp_root()), "include/sycl/handler.hpp")
    assert is_library("/on/another/machine", "include/sycl/handler.hpp")


@slow
def test_a_spin_that_something_ends_is_no_deadlock():
    ending("--check=all", "meet")
    assert "error" not in ending("helped").stderr


@slow
def test_shuffling_changes_the_order_as_its_seed_says():
    done = ending("--shuffle", "order")
    assert ending(re.search(r"--shuffle=\d+", done.stderr)[0], "order").stdout == done.stdout
    orders = [list(map(int, ending(f"--shuffle={seed}", "order").stdout.split())) for seed in range(4)]
    assert all(sorted(order) == list(range(16)) for order in orders)
    assert len({order[0] // 4 for order in orders}) > 1 < len({order[0] % 4 for order in orders})
    ending("--shuffle=1", "meet")


@slow
def test_memory_grows_only_with_what_is_touched():
    assert int(ending("--check=all", "large").stdout) < 1024  # MiB, beside 3 GiB


def test_the_list_of_checks():
    assert (
        "'leaks' is none of memory, races"
        in run(command("esimd-run"), "--check=nan,leaks", "true", status=2).stderr
    )
    done = run(command("esimd-run"), "--check=nan,races", "echo", "--check")
    assert (done.stdout, done.stderr) == (
        "--check\n",
        "esimd-run: checked 0 kernels in 0 launches (memory, races, nan)\n",
    )


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("main::'lambda'()", "main::'lambda'()"),
        (
            "void ns::gemv<sycl::detail::half_impl::half, 128>(sycl::queue&, int)::'lambda'(sycl::handler&)"
            "::operator()(sycl::handler&) const::'lambda'(sycl::nd_item<1>)",
            "ns::gemv<half, 128>::lambda",
        ),
        (f"Gemm<Tile<{', '.join(['1024'] * 20)}>, float>", "Gemm<Tile<...>, float>"),
    ],
)
def test_short_names(name, short):
    assert shortened(name) == short


def test_the_manual_has_an_entry_for_each_kind():
    headings = " ".join(re.findall(r"^##.*", (ROOT / "docs/findings.md").read_text(), re.MULTILINE))
    assert [kind for kind in KINDS if f"`{kind}`" not in headings] == []


@slow
def test_sarif_is_as_github_wants_it(tmp_path):
    def results(*options, program=OPTIMISED, status=1):
        words = [
            f"--check-sarif={tmp_path / 'out'}",
            *options,
            program.executable(),
            "faulty",
            "RoundedInPlace",
        ]
        run(command("esimd-run"), *words, next(iter(CASES)), status=status, cwd=ROOT / "test/checks")
        return json.loads((tmp_path / "out").read_text())["runs"][0]["results"]

    artifact = results()[0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact == {"uri": "test/checks/cases/buffers.hpp", "uriBaseId": "%SRCROOT%"}
    without_line = results(program=WITHOUT_LINES)[0]["locations"][0]["physicalLocation"]
    assert without_line["artifactLocation"]["uri"].endswith("/cases")
    (tmp_path / "known").write_text('[[suppress]]\nkernel = "*"\n')
    assert results(f"--suppress={tmp_path / 'known'}", status=0) == []
