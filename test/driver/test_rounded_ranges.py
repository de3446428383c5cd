"""The answer of a `parallel_for` does not depend on whether SYCL rounds its range up."""

import json
import os

import pytest

from driver.helpers import INPUTS, SURFACES, cxx
from esimd_lower import lower
from esimd_lower._ir.names import rounded_kernel
from lowering.snippets import HEADER
from support.backend import compile_spirv, interface
from support.building import ROOT, command, compile_object, link, run
from support.images import embedded_images

pytestmark = pytest.mark.slow

FLAGS = ("-O2", SURFACES)
ROUNDING = {**os.environ, "SYCL_PARALLEL_FOR_RANGE_ROUNDING_TRACE": "1"}


def compiled():
    return compile_object(INPUTS / "rounded.cpp", *FLAGS)


def answer(program, count, *options):
    lines = run(command("esimd-run"), *options, program, str(count), env=ROUNDING).stdout.splitlines()
    assert len(lines) == (4 if count % 2 else 1), lines  # The runtime names each range that it rounds.
    return lines[-1]


@pytest.mark.parametrize(("count", "options"), [(1024, []), (1031, []), (1031, ["--check"])])
def test_on_the_cpu(count, options):
    assert answer(link(compiled(), *FLAGS, driver="esimd-c++").executable, count, *options) == "6000"


def test_after_icpx_a_surface_that_is_chosen_at_run_time_is_refused():
    done = run(command("esimd-run"), link(compiled(), *FLAGS, driver="icpx").executable, "1031", status=1)
    assert "a buffer that Intel's lowering binds as a pointer" in done.stderr


def test_the_gpu_binary_binds_surfaces_in_both_kernels():
    kernels = {}
    for image in embedded_images(link(compiled(), *FLAGS, driver="esimd-c++").executable):
        kernels |= compile_spirv(image, "bmg") if b"SPV_INTEL_vector_compute" in image else {}
    modes = {
        name: [mode for kind, _, mode, _ in interface(kernel)["arguments"] if kind == "arg_bypointer"]
        for name, kernel in kernels.items()
    }
    for is_twin in (False, True):
        found = sorted(own for name, own in modes.items() if bool(rounded_kernel(name)) == is_twin)
        assert len(found) == 3
        assert {mode for own in found for mode in own} == {"stateful"}, modes


@pytest.mark.parametrize("addend", [1000, 2000, 3000])
def test_an_edit_must_be_made_in_both_kernels(tmp_path, addend):
    def build(**options):
        return cxx(compiled(), *FLAGS, "--esimd-kernels=saved", "-o", "program", folder=tmp_path, **options)

    build()
    index = json.loads((tmp_path / "saved/index.json").read_text())
    paths = [tmp_path / "saved" / kernel["file"] for kernel in index["kernels"]]
    pair = {path: text for path in paths if f", {addend}" in (text := path.read_text())}
    for edited, other in (pair, reversed(pair)):
        edited.write_text(pair[edited].replace(f", {addend}", f", {addend + 7}"))
        other.write_text(pair[other])
        error = build(status=1).stderr
        assert f"{edited.name}: error: " in error
        assert f"make the same edit in saved/{other.name}" in error
    other.write_text(pair[other].replace(f", {addend}", f", {addend + 7}"))
    build()
    assert answer(tmp_path / "program", 1024) == answer(tmp_path / "program", 1031) == "6007"


def test_a_twin_that_was_stored_with_pointers_gets_surfaces():
    source = HEADER + (ROOT / "test/SYCLLowerIR/mark-surfaces.ll").read_text()
    unmarked = lower(source.replace("_runtime_aligned", "_overlooked"))
    stored = lower(unmarked.text.replace("_overlooked", "_runtime_aligned"))
    before, after = ([item.descriptor for item in one.kernels[0].arguments] for one in (unmarked, stored))
    assert (before, after) == (["svmptr_t", "svmptr_t", ""], ["buffer_t", "svmptr_t", ""])
