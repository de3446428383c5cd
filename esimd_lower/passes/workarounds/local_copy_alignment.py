"""Defect, of the headers: `copy_from` and `copy_to` on a local accessor claim 16-byte alignment if their
caller states none. The back end believes that, and moves units of up to 16 bytes at an address that does not
suit them. On every device.

Trigger: an access to SLM with that claim, where there may be a local accessor, unless the claim can be
proven. After inlining, `block_load` and `block_store` look the same, and are treated alike.

Why the rewrite is right: a weaker claim changes the messages but not the bytes. Where it would take more
messages, the address is tested, and the claim is kept if it holds.
"""

from esimd_lower._genx.operations import DWORD, OWORD
from esimd_lower._ir import Emitter, Instruction, Value, expression_of, types
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.workarounds.opaque import keep_alive
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_QWORD = 8
_MOST_IN_DWORDS = 64 * DWORD  # the bytes of one message


@workaround()
def local_copy_alignment(body: Body, devices: Devices) -> Cures:
    function = body.function
    if function.is_kernel and not any(_is_local(item.value) for item in function.parameters):
        return
    claims = [item for item in body.having("load", "store") if item.alignment == OWORD]
    # The driver aligns an accessor as far as the GPU's messages can need.
    offsets = Offsets(function, local_alignment=OWORD)
    for access in (item for item in claims if _is_local(item.operands[-1]) and item in body.accesses):
        op = body.accesses[access]
        cast = body.definitions.get(op.place.text) or expression_of(op.place)
        offset = cast.operands[0] if cast and cast.opcode == "inttoptr" else op.place
        known = max(op.element_bytes, OWORD if offset.is_zero else offsets.integers.of(offset).alignment)
        if known < OWORD:
            is_free = known == _QWORD or op.lane_bytes <= (_MOST_IN_DWORDS if known == DWORD else known)
            yield access, Rewrite(_claiming if is_free else _testing, (known,))


def _is_local(pointer: Value) -> bool:
    return types.address_space(pointer.type) == types.LOCAL


def _claiming(emit: Emitter, access: Instruction, proceed: Proceed, alignment: int) -> Value:
    access.set_alignment(alignment)
    return proceed(access)


def _testing(emit: Emitter, access: Instruction, proceed: Proceed, alignment: int) -> Value:
    holds = emit.compare(emit.and_(emit.resize(access.operands[-1], 32), OWORD - 1), "==", 0)

    def as_claimed() -> Value:
        return proceed(access)

    def as_known() -> Value:
        # With an effect on either side of the access, LLVM cannot merge it with the other one.
        keep_alive(emit, holds)
        result = _claiming(emit, access, proceed, alignment)
        keep_alive(emit, holds)
        return result

    return emit.choose(holds, as_claimed, as_known)
