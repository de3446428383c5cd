"""Reading the device code that a build produced."""

import tempfile
from pathlib import Path

from esimd_lower._ir import Module
from esimd_lower._tools import toolchain
from support.building import run


def listing_of(spirv):
    """SPIR-V, translated back to LLVM IR."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "image.spv").write_bytes(spirv)
        run(toolchain.dpcpp_tool("llvm-spirv"), "-r", "--spirv-target-env=SPV-IR", "image.spv", cwd=folder)
        return Module.parse(Path(folder, "image.bc").read_bytes()).listing


def embedded_images(program):
    """The device images inside an executable or a shared library."""
    with tempfile.TemporaryDirectory() as folder:
        run(toolchain.dpcpp_tool("clang-offload-extract"), "--stem=image", program, cwd=folder)
        return [path.read_bytes() for path in sorted(Path(folder).iterdir())]


def embedded_kernels(program):
    """The kernels in a program's SPIR-V, by symbol. No image may hold an unlowered intrinsic."""
    kernels = {}
    for listing in map(listing_of, embedded_images(program)):
        assert not [name for name in listing.functions if "__esimd_" in name]
        kernels |= {kernel.name: kernel for kernel in listing.kernels()}
    return kernels


def vector_kernels(program):
    """The symbols of those that the vector back end will compile."""
    kernels = embedded_kernels(program).values()
    return sorted(kernel.name for kernel in kernels if kernel.attribute("VCFunction") is not None)
