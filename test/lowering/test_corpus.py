"""Whole programs, through our lowering and Intel's and then the same back end."""

import functools
from statistics import geometric_mean

import pytest

from esimd_lower import LoweringWarning, lower
from esimd_lower._gpu import ocloc
from esimd_lower._ir.source import frames, user_frame
from esimd_lower._tools import toolchain
from lowering.snippets import esimd_lower, function_text
from support.backend import compare, compile_images, compile_spirv
from support.building import CORPUS, run
from support.images import listing_of

pytestmark = pytest.mark.slow

# Its ESIMD code is a function, not a kernel; the driver's tests compare that image.
PROGRAMS = [name for name in CORPUS if name != "invoke_simd_scan"]


def intels(name):
    return compile_images(CORPUS[name].link().images, CORPUS[name].device)


@functools.cache
def size_ratios(name, states_device):
    """Tuning adds code in order to execute less, so its own tests count what is executed."""
    program = CORPUS[name]
    lowered = lower(program.device_ir(), device=program.device if states_device else None, no_tunings="all")
    return compare(compile_spirv(lowered.spirv(), program.device), intels(name))


@pytest.mark.parametrize("states_device", [False, True])
@pytest.mark.parametrize("name", PROGRAMS)
def test_same_interface_and_no_larger_code(name, states_device):
    assert max(size_ratios(name, states_device).values()) <= 1.03


@pytest.mark.parametrize(("states_device", "limit"), [(False, 1), (True, 0.96)])
def test_smaller_code_on_average(states_device, limit):
    assert geometric_mean(r for name in PROGRAMS for r in size_ratios(name, states_device).values()) <= limit


@pytest.mark.parametrize("name", PROGRAMS)
def test_tuning_keeps_the_interface_and_adds_no_spills(name):
    program = CORPUS[name]
    tuned = compile_spirv(lower(program.device_ir()).spirv(), program.device)
    assert compare(tuned, intels(name), worst=float("inf"))


@pytest.mark.parametrize("name", CORPUS)
def test_lowering_again_changes_nothing(name):
    lowered = lower(CORPUS[name].device_ir(), device=CORPUS[name].device)
    assert "__esimd_" not in "".join(line for line in lowered.text.splitlines() if line.startswith("declare"))
    assert lower(lowered.text).text == lowered.text


def test_an_image_from_sycl_post_link(tmp_path):
    tool, program = toolchain.dpcpp_tool("sycl-post-link"), CORPUS["histogram"]
    run(tool, "-split=auto", "-split-esimd", "-properties", "-o", tmp_path / "x.table", program.device_ir())
    esimd_lower(tmp_path / "x_esimd_0.bc", "-o", tmp_path / "genx.bc")
    esimd_lower(tmp_path / "genx.bc", "--device=dg2", "--no-tuning=all", "-o", tmp_path / "out.bin")
    compare(ocloc.disassemble((tmp_path / "out.bin").read_bytes(), "dg2"), intels("histogram"))


def test_a_binary_says_which_kernels_it_lacks():
    with pytest.warns(LoweringWarning, match="lacks 3 ordinary kernel"):
        binary = lower(CORPUS["prefix_sum_mixed"].device_ir()).binary("dg2")
    compare(ocloc.disassemble(binary, "dg2"), intels("prefix_sum_mixed"))


def test_ordinary_kernels_keep_their_instructions():
    source = CORPUS["prefix_sum_mixed"].device_ir()
    before, after = lower(source, passes=[]), lower(source)
    ordinary = {k.name for k in after._module.listing.kernels()} - {k.name for k in after.kernels}
    assert len(ordinary) == 3

    def code(module, name):
        """Without the numbers of attribute groups and metadata, which a module's other half shifts."""
        return [line.split(" #")[0].split(", !")[0] for line in function_text(module.text, name).splitlines()]

    for name in ordinary:
        assert code(after, name) == code(before, name)


def test_raw_invoke_simd_builds():
    kernels = ocloc.disassemble(lower(CORPUS["invoke_simd_scan"].device_ir()).binary("dg2"), "dg2")
    assert any(name.startswith("_ZTSZ4main") for name in kernels)


def test_source_lines_survive_to_the_spirv():
    program = CORPUS["bitonic_sort"]
    listing = listing_of(lower(program.device_ir()).spirv())
    calls = [
        call
        for kernel in listing.kernels()
        for call in kernel.instructions()
        if "smin" in (call.callee or "")
    ]
    places = {user_frame(frames(listing.metadata, call.debug)) for call in calls}
    source = program.source.read_text().splitlines()
    assert places and all(
        place.file.endswith("bitonic_sort.cpp") and "min(" in source[place.line - 1] for place in places
    )
