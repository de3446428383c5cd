"""When the back end crashes it names nothing. So we build parts of the module, to find the kernel."""

import contextlib
from collections.abc import Callable

from esimd_lower._errors import LoweringError
from esimd_lower._gpu.spirv_input import read_spirv
from esimd_lower._ir import Listing, parts
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import opening_frame
from esimd_lower._tools import spirv
from esimd_lower._tools.process import CrashError

_INTERNAL_ERRORS = ("internal compiler error", "LLVM ERROR", "Internal Compiler Error")
_MOST_NAMED = 5


def is_crash(error: LoweringError) -> bool:
    """The driver turns some into a failed build that gives no reason."""
    is_mute = "Build failed with error code" in error.message and "error:" not in error.message.lower()
    return (
        isinstance(error, CrashError) or is_mute or any(words in error.message for words in _INTERNAL_ERRORS)
    )


def explain(error: LoweringError, image: bytes, build: Callable[[bytes], object]) -> None:
    """Give the error of a crash a kernel and a note. `build` runs the back end in the same way again."""
    has_debug_info = b"NonSemantic.Shader.DebugInfo" in image or b"OpenCL.DebugInfo" in image
    remedies = [
        *["compile with -O2"] * (b"_optnone" in image),
        *["leave out -g"] * has_debug_info,
        "link with esimd-c++ and all its workarounds, if you have not",
        "or move code out of the kernel until it builds",
    ]
    error.note = f"this is a defect of Intel's back end; {'; '.join(remedies)}"
    with contextlib.suppress(LoweringError):  # the SPIR-V may be what is wrong
        listing = read_spirv(image).listing
        suspects = _narrowed(listing, [kernel.name for kernel in listing.kernels()], build)
        if len(suspects) == 1:
            frame = opening_frame(listing.functions[suspects[0]])
            error.kernel, error.location = readable(suspects[0]), frame and str(frame)
        elif suspects:
            named = ", ".join(f"'{readable(name)}'" for name in suspects[:_MOST_NAMED])
            others = f" and {len(suspects) - _MOST_NAMED} more" * (len(suspects) > _MOST_NAMED)
            error.message = f"in one of the kernels {named}{others}: {error.message}"
            error.note += "; -fsycl-device-code-split=per_kernel tells which"


def _narrowed(listing: Listing, kernels: list[str], build: Callable[[bytes], object]) -> list[str]:
    middle = len(kernels) // 2
    for half in (kernels[:middle], kernels[middle:]) if middle else ():
        try:
            build(spirv.translate(spirv.assemble(llvm21_text(parts.extract(listing, *half)))))
        except LoweringError as error:
            if error.message.startswith("ocloc") and is_crash(error):
                return _narrowed(listing, half, build)
    return kernels
