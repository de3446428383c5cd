"""The size of sub-groups, where a kernel requires none. The GPU's compiler chooses it, so that is asked."""

from esimd_lower._errors import LoweringError
from esimd_lower._gpu import ocloc
from esimd_lower._ir import Module
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._tools import spirv

LARGEST, COMMON = 32, 16
"""Every GPU has both."""


def chosen_for(image: bytes | str, symbol: str, device: str, flags: str) -> int:
    """`image` is SPIR-V, or the IR of that kernel alone."""
    from esimd_lower._xe.zebin import Zebin  # whose libraries take long to load

    try:
        if isinstance(image, str):
            module = Module.parse(image)
            module.run("strip_dead_debug_info")
            image = spirv.translate(spirv.assemble(llvm21_text(module)))
        return Zebin(ocloc.build_with(image, device, flags)).kernels[symbol].setting("simd_size")
    except LoweringError:  # such as a kernel with doubles, which runs if no device is named
        return COMMON
