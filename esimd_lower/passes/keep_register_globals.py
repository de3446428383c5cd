from esimd_lower._genx.intrinsics import GENX
from esimd_lower._ir import Emitter, Module, flow
from esimd_lower.passes.options import Options

_MARK = "genx_volatile"


def keep_register_globals(module: Module, options: Options) -> None:
    """Access `ESIMD_REGISTER` globals by `genx.vload` and `genx.vstore`, which no pass merges or drops."""
    if not module.has_variable_with(_MARK):
        return
    # SROA reveals the addresses that views hold, and unlike later passes leaves accesses to globals alone.
    module.run("sroa")
    listing = module.listing
    registers = {name: item for name, item in listing.variables.items() if item.attribute(_MARK) is not None}
    for function in listing.definitions():
        if registers.keys().isdisjoint(function.references()):
            continue
        definitions = function.definitions()
        for access in function.instructions():
            if access.opcode in ("load", "store"):
                base = flow.without_casts(access.operands[-1], definitions)
                if base.symbol in registers and registers[base.symbol].type == access.stated_type:
                    intrinsic, operands = GENX[f"v{access.opcode}"], [*access.operands[:-1], base]
                    access.replace_with(intrinsic.call(Emitter(before=access), access.type, *operands))
