"""Between LLVM IR and SPIR-V, with DPC++'s own tools."""

from collections.abc import Iterable

from esimd_lower._tools.files import encode_text
from esimd_lower._tools.process import run
from esimd_lower._tools.toolchain import dpcpp_tool

# What `icpx -fsycl -###` enables for a GPU, less the extensions for FPGAs, and with a kernel's own
# number of registers.
_EXTENSIONS = {
    "EXT": "shader_atomic_float_add shader_atomic_float_min_max shader_atomic_float16_add",
    "KHR": "no_integer_wrap_decoration float_controls bit_instructions expect_assume linkonce_odr "
    "shader_clock uniform_group_instructions non_semantic_info cooperative_matrix",
    "INTEL": "subgroups media_block_io device_side_avc_motion_estimation unstructured_loop_controls "
    "function_pointers kernel_attributes inline_assembly arbitrary_precision_integers float_controls2 "
    "vector_compute fast_composite variable_length_array fp_fast_math_mode long_composites "
    "arithmetic_fence global_variable_decorations cache_controls bindless_images int4 optnone "
    "bfloat16_conversion joint_matrix hw_thread_queries memory_access_aliasing masked_gather_scatter "
    "tensor_float32_conversion maximum_registers",
}

TRANSLATOR_FLAGS = (
    "-spirv-max-version=1.5",
    "-spirv-debug-info-version=nonsemantic-shader-200",
    "-spirv-allow-unknown-intrinsics=llvm.genx.",
    "-spirv-ext=-all,"
    + ",".join(f"+SPV_{vendor}_{name}" for vendor, names in _EXTENSIONS.items() for name in names.split()),
)


def assemble(llvm21_text: str) -> bytes:
    """DPC++'s bitcode for the text that `_ir.downgrade` writes."""
    return run(
        [dpcpp_tool("llvm-link"), "--suppress-warnings", "-", "-o", "-"], stdin=encode_text(llvm21_text)
    )


def translate(bitcode: bytes, flags: Iterable[str] = TRANSLATOR_FLAGS) -> bytes:
    """SPIR-V for DPC++'s bitcode."""
    return run([dpcpp_tool("llvm-spirv"), *flags, "-", "-o", "-"], stdin=bitcode)
