from esimd_lower._ir import Emitter, Module
from esimd_lower.passes.options import Options

_FAST_MATH = {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}


def split_fmuladd(module: Module, options: Options) -> None:
    """Turn `llvm.fmuladd` into `fmul` and `fadd`, which the back end fuses where that pays."""
    for function in module.listing.definitions():
        for call in function.having("llvm.fmuladd"):
            emit, (a, b, c) = Emitter(before=call), call.operands
            flags = [flag for flag in call.flags if flag in _FAST_MATH]
            call.replace_with(emit.binary("fadd", emit.binary("fmul", a, b, flags), c, flags))
