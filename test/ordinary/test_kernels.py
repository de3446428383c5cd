"""Under the checks, ordinary kernels give the right answers, and right ones are clean."""

from pathlib import Path

import pytest

from cpu.running import Cases, esimd_run
from support.building import build_program

pytestmark = pytest.mark.slow

_FLAGS = ("-std=c++20", "-w", "-fp-model=precise", "-fsycl-device-code-split=per_kernel")
_FOLDER = Path(__file__).parent
FEATURES = Cases("features", ("-O2", *_FLAGS), _FOLDER)
UNOPTIMISED = Cases("features", ("-O0", *_FLAGS), _FOLDER)
MATRICES = Cases("matrices", ("-O2", *_FLAGS), _FOLDER)
LIMITS = Cases("limits", ("-O2", *_FLAGS), _FOLDER)


@pytest.mark.parametrize(
    ("program", "case"),
    [(program, case) for program in (FEATURES, UNOPTIMISED, MATRICES) for case in program.names()],
    ids=lambda item: item if isinstance(item, str) else item.flags[0],
)
def test_right_and_clean(program, case):
    done = esimd_run("--check=all", "--device=bmg", program.executable(), case)
    (summary,) = done.stderr.splitlines()
    assert (done.stdout, summary.startswith("esimd-run: checked 0 ")) == ("PASS\n", False)


@pytest.mark.parametrize("case", ["math", "atomics", "group_algorithms", "reductions"])
def test_ir_and_machine_code_agree(case):
    done = esimd_run("--compare", "--device=bmg", FEATURES.executable(), case)
    assert "compared 0 " not in done.stderr


@pytest.mark.parametrize("case", ["shuffles_and_votes", "parts_of_sub_groups", "reductions"])
def test_any_order_will_do(case):
    assert esimd_run("--check=races", "--shuffle=5", FEATURES.executable(), case).stdout == "PASS\n"


@pytest.mark.parametrize("device", ["dg2", "bmg"])
def test_sub_groups_have_the_size_of_the_machine_code(device):
    checked, built = (
        esimd_run(how, f"--device={device}", LIMITS.executable(), "sizes").stdout
        for how in ("--check", "--binary")
    )
    assert checked == built
    assert len(set(checked.splitlines()[0].split())) == 2


def test_what_cannot_be_checked_runs_on_the_runtime_and_is_named():
    done = esimd_run("--check=all", LIMITS.executable(), "unknown")
    assert done.stdout == "PASS\n"
    assert done.stderr.splitlines() == [
        "esimd-run: checked 1 kernel in 1 launch (memory, races, uninit, nan)",
        "esimd-run: not checked, as the CPU cannot run the unknown intrinsic "
        "__spirv_ocl_shuffle: 'unknown(sycl::queue&, int*)::Shuffle'",
    ]


def test_a_build_with_a_device_sanitizer_is_refused_by_name(tmp_path):
    source = tmp_path / "sanitized.cpp"
    source.write_text(
        "#include <sycl/sycl.hpp>\n"
        "int main() { sycl::queue q; int *p = sycl::malloc_device<int>(1, q);\n"
        "q.single_task([=] { *p = 1; }).wait(); }\n"
    )
    program = build_program(source, "-O2", "-Xarch_device", "-fsanitize=address")
    assert "was built with a device sanitizer" in esimd_run("--check", program, status=1).stderr
