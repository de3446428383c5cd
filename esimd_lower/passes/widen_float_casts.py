from esimd_lower._ir import Emitter, Module, types
from esimd_lower.passes.options import Options


def widen_float_casts(module: Module, options: Options) -> None:
    """Convert float vectors to 8- and 16-bit lanes by way of 32-bit lanes, as the back end expects."""
    for function in module.listing.definitions():
        for cast in function.having("fptoui", "fptosi"):
            if types.is_vector(cast.type) and cast.value.bits < 32:
                emit = Emitter(before=cast)
                cast.replace_with(
                    emit.resize(emit.cast(cast.opcode, cast.operands[0], types.I32), cast.value.bits)
                )
