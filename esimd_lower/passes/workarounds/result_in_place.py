"""Defect: from mtl to pvc, a message's result must not lie on its operands. If it would, the back end
receives it elsewhere and copies it back (`fixSendInst` in HWConformity.cpp). But it copies a response that is
padded to the GPU's width of 8 or 16 lanes, over whatever follows.

Trigger: a gather or an atomic that does not fill that width, with an operand that may share a variable with
the result. The back end also reuses a vector for another of its size (GenXUnbaling.cpp), so sizes are
compared. A mask is no protection, as it may turn out to be all on when a loop is unrolled.

Why the rewrite is right: it adds zero to the operand. The sum has a variable of its own.
"""

from collections.abc import Iterator

from esimd_lower._genx.devices import Feature
from esimd_lower._genx.operations import Effect, MemoryOp
from esimd_lower._ir import Emitter, Instruction, Value, editing, flow
from esimd_lower._ir.detours import Proceed, Rewrite
from esimd_lower.passes.workarounds.opaque import opaque_copy
from esimd_lower.passes.workarounds.workaround import Body, Cures, Devices, workaround

_LEAST_REGISTER_BYTES = 32
_MERGES = ("wrregioni", "wrregionf", "shufflevector", "insertelement", "phi")
_VIEWS = ("bitcast", "rdregioni", "rdregionf", "shufflevector", "extractelement", "freeze")


@workaround(lambda device: {Feature.LEGACY_PORTS, Feature.DOUBLE} <= device.features)
def result_in_place(body: Body, devices: Devices) -> Cures:
    width = max(device.register_bytes for device in devices) // 4
    for message, op in body.accesses.items():
        is_block = op.block or (op.place.lanes == 1 and op.elements > 1)
        answers = op.effect in (Effect.READ, Effect.ATOMIC) and message.result in body.users
        if op.is_message and op.mask and answers and not is_block and op.place.lanes % width:
            targets = _sizes_of_targets(body, message.value)
            shared = {item for item in (op.place, *op.data) if targets & {*_sizes_of_sources(body, item, op)}}
            # An old value is the last operand, and belongs in the result's variable.
            sources = message.operands[: -1 if op.old else None]
            if positions := tuple(place for place, item in enumerate(sources) if item in shared):
                yield message, Rewrite(_from_copy, (positions,))


def _sizes_of_targets(body: Body, result: Value) -> set[int]:
    """In bytes: of the result and the vectors that it goes into. Less than a register is copied rightly."""
    reached, pending = {result}, [result]
    for value in pending:
        users = (user for user in body.users.get(value.text, ()) if user.operation in (*_MERGES, *_VIEWS))
        new = {user.value for user in users} - reached
        reached |= new
        pending += new
    return {value.size for value in reached if value.size >= _LEAST_REGISTER_BYTES}


def _sizes_of_sources(body: Body, operand: Value, op: MemoryOp) -> Iterator[int]:
    """Of the vectors that it is a part of, and its own if its variable may also hold other values."""
    source = body.definitions.get(operand.text)
    terms = source.operands if source and source.opcode == "add" else []  # one may become zero
    is_split = op.place.lanes.bit_count() > 1
    for value in (operand, *terms):
        while value.is_local and not flow.splatted(value, body.definitions):
            source = body.definitions.get(value.text)
            neighbours = (source, *body.users[value.text])
            if is_split or value == op.old or any(item and item.operation in _MERGES for item in neighbours):
                yield value.size
            if not source or source.operation not in _VIEWS:
                break
            value = source.operands[0]
            yield from [value.size] * (source.opcode != "bitcast")


def _from_copy(emit: Emitter, message: Instruction, proceed: Proceed, positions: tuple[int, ...]) -> Value:
    for position in positions:
        editing.replace_operand(message, position, opaque_copy(emit, message.operands[position]))
    return proceed(message)
