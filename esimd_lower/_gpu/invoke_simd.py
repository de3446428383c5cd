"""Has `sycl-post-link` resolve `invoke_simd`, which makes each call's helper an ESIMD function of its own."""

import tempfile
import warnings
from pathlib import Path

from esimd_lower._errors import LoweringWarning
from esimd_lower._genx.intrinsics import INVOKE_SIMD
from esimd_lower._ir import Emitter, Instruction, Listing, Module, editing, types
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._tools import spirv, toolchain
from esimd_lower._tools.process import run


def _unresolved_calls(listing: Listing) -> list[Instruction]:
    calls = (call for _, call in listing.calls({name for name in listing.functions if INVOKE_SIMD in name}))
    helpers = {call: listing.functions.get(call.operands[0].symbol or "") for call in calls}
    return [call for call, helper in helpers.items() if helper and helper.attribute("VCStackCall") is None]


def hide_pointers(listing: Listing) -> None:
    """Keep the tool from seeing where a uniform pointer comes from.

    Where it can, it changes the pointer's address space in the callee but not in all that is computed from
    it, and writes a module that cannot be read. `uniform_pointers.py` does that job instead.
    """
    for call in _unresolved_calls(listing):
        for position, operand in enumerate(call.operands):
            if types.address_space(operand.type) == types.GENERIC and operand.is_local:
                editing.replace_operand(call, position, Emitter(before=call).freeze(operand))


def post_link(module: Module, *flags: str) -> Module:
    """Without `-lower-esimd`. As no split is asked for, it writes one image."""
    hide_pointers(module.listing)
    with tempfile.TemporaryDirectory(prefix="esimd-") as folder:
        Path(folder, "in.bc").write_bytes(spirv.assemble(llvm21_text(module)))
        run(
            [toolchain.dpcpp_tool("sycl-post-link"), *flags, "-properties", "-o", "out.table", "in.bc"],
            cwd=folder,
        )
        (image,) = Path(folder).glob("out*.bc")
        return Module.parse(image.read_bytes())


def resolved(module: Module) -> Module:
    if not _unresolved_calls(module.listing):
        return module
    if toolchain.found(toolchain.icpx):
        return post_link(module)
    warnings.warn("invoke_simd is left unresolved, as that needs DPC++", LoweringWarning, stacklevel=3)
    return module
