"""A binary's constants and variables, as those of a module."""

from esimd_lower._errors import require
from esimd_lower._ir import Emitter, Listing, Value, types
from esimd_lower._ir.values import address_of, displaced, i64
from esimd_lower._xe.program import code_address, is_code, relocations_in
from esimd_lower._xe.zebin import WHOLE_ADDRESS, Relocation, Symbol, Zebin, patch

_HOST_ACCESS, _READ_AND_WRITE = 6147, 2  # a decoration of SPIR-V's, and its operand
_CONSTANTS = ".data.const"
_GLOBAL_BASE = 0xFFFF_8000_0000_0000  # no memory of a process lies there


def address_in(listing: Listing, binary: Zebin, relocation: Relocation) -> Value:
    """What the relocation stands for. Its variable is defined, unless the module has it."""
    symbol = relocation.symbol
    if is_code(symbol):
        return i64(code_address(binary, symbol) + relocation.addend)
    require(symbol.section, f"its data refers to '{symbol.name}', which the binary does not define")
    if symbol.name not in listing.variables:
        _define(listing, binary, symbol)
    return displaced(address_of(symbol.name, types.GLOBAL), relocation.addend)


def define_variables(listing: Listing, binary: Zebin) -> None:
    """All that kernels or the host may change."""
    for symbol in binary.symbols:
        if _is_variable(binary, symbol) and symbol.name not in listing.variables:
            _define(listing, binary, symbol)


def untraced(emit: Emitter, pointer: Value) -> Value:
    """Its address. Machine code takes addresses apart, so the checks must not try to follow it."""
    return emit.call_helper(_address, pointer)


def _address(emit: Emitter, pointer: Value) -> Value:
    return emit.resize(pointer, 64)


def base_address(emit: Emitter, binary: Zebin, kind: str) -> Value:
    """`const_base` or `global_base`. The driver puts the data that starts as zeros behind the rest."""
    if kind == "global_base":
        return i64(_GLOBAL_BASE)
    if _CONSTANTS not in emit.listing.variables:
        size = len(binary.content(_CONSTANTS)) + len(binary.content(".bss.const"))
        _define(emit.listing, binary, Symbol(_CONSTANTS, _CONSTANTS, 0, size or 1))
    return untraced(emit, address_of(_CONSTANTS, types.GLOBAL))


def in_variables(emit: Emitter, binary: Zebin, addresses: Value) -> Value:
    """Each variable has memory of its own here, so what counts from `global_base` is moved there."""
    found = addresses
    for symbol in (item for item in binary.symbols if item.size and item.section.endswith(".global")):
        start = symbol.offset + len(binary.content(".data.global")) * symbol.section.startswith(".bss")
        offsets = emit.sub(addresses, _GLOBAL_BASE + start)
        own = emit.splat(untraced(emit, address_of(symbol.name, types.GLOBAL)), addresses.lanes)
        found = emit.select(emit.compare(offsets, "<", symbol.size), emit.add(own, offsets), found)
    return found


def _host_name(binary: Zebin, symbol: Symbol) -> str | None:
    table = binary.ze_info.get("global_host_access_table") or ()
    return next((str(item["host_name"]) for item in table if item["device_name"] == symbol.name), None)


def _is_variable(binary: Zebin, symbol: Symbol) -> bool:
    return bool(symbol.size and (symbol.section.endswith(".global") or _host_name(binary, symbol)))


def _define(listing: Listing, binary: Zebin, symbol: Symbol) -> None:
    content = bytearray(binary.content(symbol.section)[symbol.offset :][: symbol.size or None])
    content = content.ljust(symbol.size, b"\0")
    listing.declare_constant(symbol.name, types.I8)  # for those that point back to it
    parts: list[bytes | Value] = []
    done = 0
    for item in sorted(relocations_in(binary, symbol)):
        if item.type != WHOLE_ADDRESS:
            require(is_code(item.symbol), f"the variable '{symbol.name}' holds half an address")
            patch(content, item, code_address(binary, item.symbol))
            continue
        stated = int.from_bytes(content[item.offset : item.offset + 8], "little", signed=True)
        pointer = address_in(listing, binary, item._replace(addend=item.addend + stated))
        parts += bytes(content[done : item.offset]), pointer
        done = item.offset + 8
    parts = [item for item in (*parts, bytes(content[done:])) if item]
    variable = listing.define_data(symbol.name, parts, not _is_variable(binary, symbol))
    if name := _host_name(binary, symbol):
        decoration = listing.metadata.add(_HOST_ACCESS, _READ_AND_WRITE, name)
        variable.set_attachment("spirv.Decorations", listing.metadata.add(decoration))
