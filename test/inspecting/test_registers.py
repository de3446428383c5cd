"""A kernel gets the registers that its program asks for, and esimd-inspect shows it with them."""

import json
from pathlib import Path

import pytest

from esimd_lower._gpu import ocloc
from support.building import command, compile_object, link, run
from support.images import embedded_images

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("registers.cpp")


def inspected(path, device):
    report = json.loads(run(command("esimd-inspect"), path, f"--device={device}", "--json").stdout)
    return {kernel["name"]: kernel for kernel in report["kernels"]}


def registers(kernels):
    return kernels["Plain"]["register_file"], kernels["Roomy"]["register_file"]


@pytest.mark.parametrize(
    ("driver", "flags", "expected"),
    [
        ("icpx", "-no-pie -s", (128, 256)),
        ("icpx", "-shared", (128, 256)),
        ("esimd-c++", "-fPIC -pie", (128, 256)),
        ("esimd-c++", "-fsycl-link", (128, 256)),
        ("icpx", "-Xs -doubleGRF", (256, 256)),
    ],
)
def test_a_linked_program_states_its_registers_outside_its_spirv(driver, flags, expected):
    kernels = inspected(
        link(compile_object(SOURCE, "-fPIC"), *flags.split(), driver=driver).executable, "pvc"
    )
    assert registers(kernels) == expected
    for kernel in kernels.values():
        spills = kernel["register_file"] == 128
        assert bool(kernel["spill_bytes"]) == spills
        assert [item["kind"] for item in kernel["advice"]] == ["large-registers"] * spills


@pytest.mark.parametrize(
    ("driver", "device", "options", "expected"),
    [
        ("esimd-c++", "bmg-g21", "", (128, 256)),
        ("esimd-c++", "bmg-g21", "-options -cl-fast-relaxed-math", (128, 256)),
        ("icpx", "bmg-g21", "", (128, 128)),
        ("icpx", "bmg-g21", "-options -doubleGRF", (256, 256)),
        ("icpx", "pvc", "", (256, 256)),
    ],
)
def test_a_program_compiled_ahead_of_time(driver, device, options, expected):
    target = "-fsycl-targets=spir64_gen"
    flags = target, "-Xs", f"-device {device} {options}"
    program = link(compile_object(SOURCE, target), *flags, driver=driver).executable
    built = {}
    for image in embedded_images(program):
        assert options.removeprefix("-options ").encode() in image
        built |= ocloc.disassemble(image, device)
    kernels = inspected(program, device)
    assert registers(kernels) == expected
    assert {item["symbol"]: (item["register_file"], item["spill_bytes"]) for item in kernels.values()} == {
        symbol: (item.ze_info["execution_env"]["grf_count"], item.spill_bytes)
        for symbol, item in built.items()
    }
    run(command("esimd-run"), program)


def test_a_program_with_damaged_section_headers(tmp_path):
    whole = link(compile_object(SOURCE, "-fPIC"), "-shared").executable.read_bytes()
    table = int.from_bytes(whole[40:48], "little")
    (tmp_path / "file").write_bytes(whole[:table].ljust(len(whole), b"\xff"))
    assert "this ELF file is damaged" in run(command("esimd-inspect"), tmp_path / "file", status=1).stderr
