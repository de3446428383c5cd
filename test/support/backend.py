"""Our lowering beside Intel's, through the same back end."""

import inspect

from esimd_lower._gpu import ocloc
from esimd_lower._tools import toolchain
from support.building import stored

_BOUND_BY = ("arg_type", "arg_index", "addrmode", "addrspace")


def compile_spirv(spirv, device, vector_kernels=True):
    """The kernels that ocloc builds from SPIR-V, by name."""
    key = [spirv, device, str(vector_kernels), inspect.getsource(ocloc), toolchain.back_end_identity()]
    binary = stored(
        "kernels.bin", key, lambda path: path.write_bytes(ocloc.build(spirv, device, vector_kernels))
    )
    return ocloc.disassemble(binary.read_bytes(), device)


def compile_images(images, device):
    """The kernels of those SPIR-V files that hold vector code."""
    kernels = {}
    for image in images:
        spirv = image.read_bytes()
        if b"SPV_INTEL_vector_compute" in spirv:
            kernels |= compile_spirv(spirv, device, vector_kernels=b"invoke_simd" not in spirv)
    return kernels


def interface(kernel):
    """What the host relies on: how each argument is bound, and the SLM and barriers to set aside."""
    arguments = [item for item in kernel.ze_info.get("payload_arguments", []) if "arg_index" in item]
    environment = kernel.ze_info["execution_env"]
    return {
        "arguments": sorted({tuple(str(item.get(key)) for key in _BOUND_BY) for item in arguments}),
        "slm_size": environment.get("slm_size", 0),
        "barrier_count": environment.get("barrier_count", 0),
    }


def _corrected(name, theirs, ours):
    """Intel's lowering binds the surfaces of a range-rounded kernel as pointers. Nothing else may differ."""
    if "RoundedRangeKernel" not in name:
        return theirs
    surfaces = {index for _, index, mode, _ in ours["arguments"] if mode == "stateful"}
    arguments = {
        (kind, index, "stateful" if index in surfaces and mode == "stateless" else mode, space)
        for kind, index, mode, space in theirs["arguments"]
    }
    return theirs | {"arguments": sorted(arguments)}


def compare(ours, theirs, worst=1.03):
    """Assert the same kernels and interfaces, no new spills and no larger code; return the size ratios."""
    assert theirs, "the reference holds no kernel"
    assert sorted(ours) == sorted(theirs)
    ratios = {name: ours[name].instructions / theirs[name].instructions for name in theirs}
    for name in theirs:
        assert interface(ours[name]) == _corrected(name, interface(theirs[name]), interface(ours[name])), name
        assert ours[name].spill_bytes <= theirs[name].spill_bytes, name
        assert ratios[name] <= worst, (name, ours[name].instructions, theirs[name].instructions)
    return ratios
