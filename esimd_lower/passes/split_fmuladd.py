from esimd_lower._ir import Module
from esimd_lower._options import Options

_FAST_MATH = {"fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"}


def split_fmuladd(module: Module, options: Options) -> None:
    """Turn `llvm.fmuladd` into `fmul` and `fadd`, which the back end fuses where that pays."""
    listing = module.listing
    for function, call in listing.calls(
        {name for name in listing.functions if name.startswith("llvm.fmuladd.")}
    ):
        a, b, c = call.operands
        flags = "".join(f"{flag} " for flag in call.flags if flag in _FAST_MATH)
        product = function.fresh("product")
        call.replace(
            f"{product} = fmul {flags}{a}, {b.text}",
            f"{call.result} = fadd {flags}{a.type} {product}, {c.text}",
        )
