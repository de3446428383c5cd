from esimd_lower._intrinsics.genx import GENX
from esimd_lower._ir import Instruction, Listing, Module, Value, flow
from esimd_lower._options import Options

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
                    _rewrite(listing, access, base)


def _rewrite(listing: Listing, access: Instruction, register: Value) -> None:
    intrinsic = GENX[f"v{access.opcode}"]
    arguments = [*access.operands[:-1], register]
    parameters = [argument.type for argument in arguments]
    name = intrinsic.name(access.type, parameters)
    listing.declare(name, access.type, parameters, " ".join(intrinsic.effect.value))
    access.replace_call(name, arguments, convention="")
