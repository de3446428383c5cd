from esimd_lower._ir import Module, types
from esimd_lower._options import Options


def widen_float_casts(module: Module, options: Options) -> None:
    """Convert float vectors to 8- and 16-bit lanes by way of 32-bit lanes, as the back end expects."""
    for function in module.listing.definitions():
        if not function.mentions("= fptoui <", "= fptosi <"):
            continue
        for cast in function.instructions():
            if (
                cast.opcode in ("fptoui", "fptosi")
                and types.is_vector(cast.type)
                and types.element_bits(cast.type) < 32
            ):
                wide, wide_type = function.fresh("wide"), types.with_element(cast.type, "i32")
                cast.replace(
                    f"{wide} = {cast.opcode} {cast.operands[0]} to {wide_type}",
                    f"{cast.result} = trunc {wide_type} {wide} to {cast.type}",
                )
