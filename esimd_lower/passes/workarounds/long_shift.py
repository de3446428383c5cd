"""Defect: where 64-bit integers are emulated, the back end forgets the intrinsics that shift left
(`Emu64Expander` in GenXEmulate.cpp). The kernel does not build. On dg2.

Trigger: `shl` with an operand or a result of 64 bits.

Why the rewrite is right: LLVM's own shift, which is emulated, does the same for the low bits of the count. It
has overflowed if shifting back does not give the source.
"""

from esimd_lower._genx.devices import Feature
from esimd_lower._genx.intrinsics import GENX, signed_variants
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower._ir.values import constant
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_SHIFTS = (*signed_variants("shl").split(), *signed_variants("shl.sat").split())


@workaround(lambda device: Feature.INTEGERS_64 not in device.features)
def long_shift(body: Body, devices: Devices) -> Cures:
    for call in body.having(*_SHIFTS):
        if 64 in (call.value.bits, call.operands[0].bits):
            yield call, Rewrite(_by_plain_shift)


def _by_plain_shift(emit: Emitter, call: Instruction, _: Proceed) -> Value:
    bits, is_signed = types.element_bits(call.type), call.stem[1] == "s"
    source = emit.resize(call.operands[0], 64, signed=is_signed)
    count = emit.and_(emit.resize(call.operands[1], 64), max(bits, 32) - 1)
    if not call.stem.endswith(".sat"):
        return emit.resize(emit.shl(source, count), bits)
    if is_signed and call.stem[0] == "u":
        source, is_signed = emit.extreme(">", source, 0, signed=True), False
    shifted = emit.shl(source, count)
    is_exact = emit.compare(emit.binary("ashr" if is_signed else "lshr", shifted, count), "==", source)
    nearest = emit.xor(emit.ashr(source, 63), 2**63 - 1) if is_signed else constant(source.type, -1)
    clamped = opaque_copy(emit, emit.select(is_exact, shifted, nearest))  # or it would be fused
    return GENX[f"{call.stem[0]}{'s' if is_signed else 'u'}trunc.sat"].call(emit, call.type, clamped)
