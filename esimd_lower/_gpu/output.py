"""From GenX IR on to what DPC++'s tools and the back end take."""

import warnings

from esimd_lower._errors import LoweringError, LoweringWarning
from esimd_lower._gpu import ocloc, registers
from esimd_lower._gpu.invoke_simd import post_link, resolved
from esimd_lower._ir import Module
from esimd_lower._ir.downgrade import into_llvm21_text, llvm21_text
from esimd_lower._ir.names import base_name, readable
from esimd_lower._ir.source import error_at_call
from esimd_lower._tools import spirv, toolchain
from esimd_lower._tools.process import run
from esimd_lower.passes.adapt_for_spirv import adapt_for_spirv
from esimd_lower.passes.analysis.sides import esimd_kernels
from esimd_lower.passes.options import Options
from esimd_lower.passes.order import LOWERING
from esimd_lower.passes.pipeline import run_pipeline, unlowered_names
from esimd_lower.passes.tuning import tune_kernels
from esimd_lower.passes.workarounds import work_around_defects

_KNOWN_TO_BACK_END = ("llvm.", "__spirv_", "__builtin_")
# The libraries that `icpx -fsycl` links into device code, in its order.
_MATH_LIBRARIES = ("complex", "complex-fp64", "cmath", "cmath-fp64", "imf", "imf-fp64", "imf-bf16")
_LIBRARIES = (
    *("crt", *_MATH_LIBRARIES),
    *(f"fallback-{name}" for name in ("cassert", "cstring", *_MATH_LIBRARIES)),
    *("itt-user-wrappers", "itt-compiler-wrappers", "itt-stubs"),
)


def to_bitcode(module: Module) -> bytes:
    """An LLVM reads older bitcode but not newer, so DPC++'s writes it if it can."""
    if toolchain.found(toolchain.icpx):
        try:
            return spirv.assemble(llvm21_text(module))
        except LoweringError as error:
            message = f"the bitcode is LLVM 22's, which this DPC++ may not read: {error.message}"
            warnings.warn(message, LoweringWarning, stacklevel=3)
    return module.bitcode()


def into_backend_bitcode(module: Module, options: Options) -> bytes:
    """Adapted bitcode that DPC++'s `llvm-spirv` can read. The module is not to be used again."""
    _check_lowered(module)
    tune_kernels(module, options)
    work_around_defects(module, options)
    adapt_for_spirv(module, options)
    return spirv.assemble(into_llvm21_text(module.listing))


def to_spirv(module: Module, options: Options) -> bytes:
    """Also does what the driver would do between linking and translating."""
    _check_lowered(module)
    return _translated(_completed(module, options), options)


def to_binary(module: Module, options: Options, device: str) -> bytes:
    options = options._replace(device=device)
    _check_lowered(module)
    completed = _completed(module, options)
    run_pipeline(completed, options)
    listing = completed.listing
    for function in listing.functions.values():
        if _is_undefined(function.name, function.is_definition) and function.attribute("VCStackCall") is None:
            message = f"'{readable(function.name)}' is used but not defined"
            raise error_at_call(
                listing, function.name, message, "give the file that defines it as another input"
            )
    vector_kernels = len(esimd_kernels(listing))
    if vector_kernels and (left_out := len(listing.kernels()) - vector_kernels):
        message = (
            f"the binary lacks {left_out} ordinary kernel(s): ocloc builds them apart from ESIMD kernels"
        )
        warnings.warn(message, LoweringWarning, stacklevel=3)
    return ocloc.build(_translated(completed, options), device, bool(vector_kernels))


def _translated(module: Module, options: Options) -> bytes:
    """In a program, the SYCL runtime asks for `grf_size` by an option. Here each kernel must state it."""
    module = module.copy()
    for kernel in esimd_kernels(module.listing):
        count = registers.count_for(kernel.attribute)
        if count is not None:
            stated = count or "AutoINTEL"
            kernel.header.attachments["RegisterAllocMode"] = module.listing.metadata.add(stated)
    return spirv.translate(into_backend_bitcode(module, options))


def _is_undefined(name: str, is_definition: bool = False) -> bool:
    is_provided = (
        base_name(name).removeprefix("__regcall3__").startswith(_KNOWN_TO_BACK_END) or name == "printf"
    )
    return not is_definition and not is_provided


def _check_lowered(module: Module) -> None:
    """The back end builds unlowered code without complaint, and leaves the kernels out."""
    if raw := unlowered_names(module.listing):
        raise LoweringError(
            f"'{readable(base_name(raw[0]))}' has not been lowered", note="run all the passes first"
        )


def _completed(module: Module, options: Options) -> Module:
    """Link device libraries, resolve specialization constants and `invoke_simd`, and drop spare exports."""
    listing = module.listing
    declared = [name for name, function in listing.functions.items() if not function.is_definition]
    needs_post_link = any("SpecConstantValue" in name for name in declared)
    has_exports = bool(listing.kernels()) and len(listing.definitions()) > len(listing.kernels())
    if not (needs_post_link or has_exports or any(map(_is_undefined, declared))):
        return module
    lib = toolchain.dpcpp_root() / "lib"
    folders = [lib, *lib.glob("dpcpp-*/sycl")]  # the second from 2026 on
    libraries = [
        path for name in _LIBRARIES for folder in folders for path in folder.glob(f"libsycl-{name}.bc")
    ]
    link = [
        toolchain.dpcpp_tool("llvm-link"),
        "--suppress-warnings",
        "-only-needed",
        "-",
        *libraries,
        "-o",
        "-",
    ]
    bitcode = run(list(map(str, link)), stdin=spirv.assemble(llvm21_text(module)))
    completed = Module.parse(bitcode)
    completed = post_link(completed, "-spec-const=native") if needs_post_link else resolved(completed)
    run_pipeline(completed, options._replace(kernels_only=bool(listing.kernels())), LOWERING)
    return completed
