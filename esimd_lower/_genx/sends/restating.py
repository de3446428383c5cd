"""Finds the messages that a raw send may be, and emits them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from esimd_lower._errors import LoweringError, require
from esimd_lower._genx.decoders.call import Call
from esimd_lower._genx.devices import Device, Feature
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.sends import legacy, lsc
from esimd_lower._genx.sends.send import (
    DATA_PORT_0,
    DATA_PORT_1,
    GATEWAY,
    GLOBAL_UNIT,
    SLM_UNIT,
    Descriptor,
    Plan,
    Send,
)
from esimd_lower._ir import Emitter, Instruction, Value
from esimd_lower._ir.integers import Integers
from esimd_lower._ir.values import FALSE, TRUE

STEMS = tuple(stem for stem in GENX if stem.startswith("raw.send"))

_UNITS: dict[int, tuple[Callable[[Descriptor], Plan], int]] = {
    GATEWAY: (lsc.recognise_gateway, 0xF),
    **dict.fromkeys((DATA_PORT_0, DATA_PORT_1), (legacy.recognise, legacy.RELEVANT_BITS)),
    **dict.fromkeys((SLM_UNIT, GLOBAL_UNIT), (lsc.recognise, lsc.RELEVANT_BITS)),
}
_LEGACY_UNITS = (0x4, 0x9, DATA_PORT_0, DATA_PORT_1)  # with data port 2 and the constant cache
_RETURNED = 0x1F << 20
_ENDS_THREAD = 2


class Restated(NamedTuple):
    result: Value | None
    conditions: dict[Instruction, Value]
    """For the messages that must not always run."""
    is_known: Value
    """False at run time if the descriptor turns out to be none that is known."""


def recognise(descriptor: Descriptor) -> Plan:
    return _UNITS[descriptor.unit][0](descriptor)


def _unit(call: Call) -> int:
    return call.number("sfid" if "sfid" in call.named else "extended_descriptor") % 16


def _lanes(call: Call) -> int:
    return 1 << call.number("exec_size") % 16 if "exec_size" in call.named else call["mask"].lanes


def features_of(instruction: Instruction) -> Iterator[Feature]:
    """What a device needs for this send, as far as its constant operands tell."""
    call = Call(instruction)
    unit, descriptor = _unit(call), call["descriptor"].unsigned
    yield Feature.RAW_SENDS
    if unit in _LEGACY_UNITS:
        yield Feature.LEGACY_PORTS
    if unit in (SLM_UNIT, GLOBAL_UNIT):
        yield Feature.LSC
        yield from lsc.features_of(Descriptor(unit, descriptor or 0, _lanes(call), 0))


def restate(
    emit: Emitter,
    instruction: Instruction,
    device: Device | None,
    definitions: Mapping[str, Instruction],
) -> Restated:
    """Without a device, registers have the first size with which the message and its operands fit them.

    For a descriptor that is known only at run time, each message that it may stand for is emitted.
    """
    call = Call(instruction)
    unit, lanes = _unit(call), _lanes(call)
    require(unit in _UNITS, f"unit {unit:#x} is none that holds memory or barriers")
    require(not (call["modifier"].integer or 0) & _ENDS_THREAD, "it ends its thread")
    require(lanes <= 32, f"it has {lanes} lanes")
    operand, relevant = call["descriptor"], _UNITS[unit][1]
    mask, (known, ones) = _mask(emit, call, lanes), Integers(definitions).of(operand).bits
    if known & _RETURNED != _RETURNED:
        ones = (
            ones & ~_RETURNED | min(call.number("result_registers"), 31) << 20
            if "old" in call.named
            else ones & ~_RETURNED
        )
    sizes = [device.register_bytes] if device else sorted((32, 64), key=lambda size: _overflows(call, size))
    has_offsets = not device or Feature.SEND_OFFSETS in device.features
    descriptors = [Descriptor(unit, ones, lanes, size, has_offsets) for size in sizes]
    is_fixed = not (relevant | _RETURNED) & ~known
    plans = [_fitting(call, descriptors)] if is_fixed else _candidates(call, descriptors, relevant & ~known)
    if is_fixed and not device:
        _require_one_layout(call, descriptors, *_fitting(call, descriptors))
    result, conditions, is_known = (
        call.named.get("old"),
        dict[Instruction, Value](),
        TRUE if is_fixed else FALSE,
    )
    for descriptor, plan in plans:
        send, is_meant = Send(emit, call, descriptor, mask), TRUE
        if not is_fixed:
            deciding = (relevant | _RETURNED) & ~plan.ignored
            is_meant = emit.compare(emit.and_(operand, deciding), "==", descriptor.number & deciding)
            is_known = emit.or_(is_known, is_meant)
        is_first_on = is_meant if mask.integers else emit.and_(is_meant, emit.lane(mask, 0))
        plan.restate(send)
        is_sent = is_meant if all(send.messages.values()) else is_first_on
        if is_sent != TRUE:
            conditions |= dict.fromkeys(send.messages, is_sent)
        if result and send.result:
            result = send.result if is_sent == TRUE else emit.select(is_sent, send.result, result)
    return Restated(result, conditions, is_known)


def _mask(emit: Emitter, call: Call, lanes: int) -> Value:
    """The headers give a mask the wrong width, which the back end overlooks if all its lanes are on."""
    mask = call["mask"]
    if all(mask.integers or [0]):
        return emit.splat(TRUE, lanes)
    is_from_first = "exec_size" not in call.named or call.number("exec_size") // 16 % 8 == 0
    require(is_from_first and mask.lanes >= lanes, f"its mask does not cover its {lanes} lanes")
    return emit.freeze(emit.padded(emit.as_vector(mask), lanes))


def _sent_registers(call: Call, descriptor: Descriptor) -> int:
    if "a_registers" not in call.named:
        return descriptor.registers(call["a"].size)
    return sum(call.number(name) for name in ("a_registers", "b_registers") if name in call.named)


def _fitting(call: Call, descriptors: list[Descriptor]) -> tuple[Descriptor, Plan]:
    for descriptor in descriptors:
        plan = recognise(descriptor)
        if "b" not in call.named and plan.sent > plan.addresses:  # The data follows the whole row.
            plan = plan._replace(sent=plan.sent + plan.address_padding, address_padding=0)
        if plan.sent <= _sent_registers(call, descriptor) and plan.returned <= descriptor.returned:
            return descriptor, plan
    raise LoweringError(
        f"it needs to send {plan.sent} and get back {plan.returned} registers of {descriptor.register_bytes} "
        f"bytes, and states {_sent_registers(call, descriptor)} and {descriptor.returned}"
    )


def _overflows(call: Call, register_bytes: int) -> bool:
    """Whether an operand is larger than the registers that are stated for it."""
    return any(count * register_bytes < size for size, count in _stated_sizes(call))


def _stated_sizes(call: Call) -> list[tuple[int, int]]:
    """The bytes of each operand, and the registers that are stated for it."""
    counts = {"a": "a_registers", "b": "b_registers", "old": "result_registers"}
    stated = ((call[name].size, call.number(count)) for name, count in counts.items() if count in call.named)
    return [(size, count) for size, count in stated if count]


def _require_one_layout(call: Call, descriptors: list[Descriptor], chosen: Descriptor, plan: Plan) -> None:
    """If the operands do not show the size of a register, it must not matter."""
    if all(chosen.registers(size) == count for size, count in _stated_sizes(call)):
        return
    try:
        other = _fitting(call, [one for one in descriptors if one.register_bytes != chosen.register_bytes])[1]
    except LoweringError:
        return
    narrow, wide = (plan, other) if chosen.register_bytes == 32 else (other, plan)
    sent = [max(one.sent - (one.addresses or 1), 0) for one in (narrow, wide)]
    is_unpadded = all(-(-small // 2) == large for small, large in (sent, (narrow.returned, wide.returned)))
    require(
        is_unpadded and ("b" in call.named or not sent[0]),
        "its layout depends on the size of a register, which its operands do not show; pass --device",
    )


def _candidates(call: Call, descriptors: list[Descriptor], unknown: int) -> Iterator[tuple[Descriptor, Plan]]:
    """Only those that fill the stated registers and lanes, or there would be thousands."""
    bits = unknown
    while True:
        with contextlib.suppress(LoweringError):
            descriptor, plan = _fitting(call, [one._replace(number=one.number | bits) for one in descriptors])
            padding = plan.address_padding + plan.data_padding
            fills = not plan.sent or _sent_registers(call, descriptor) <= plan.sent + padding
            if "b" in call.named and plan.addresses:
                fills &= 0 <= call.number("a_registers") - plan.addresses <= plan.address_padding
            is_result_filled = descriptor.returned <= plan.returned + plan.data_padding
            returns = plan.ignored or not plan.sent or is_result_filled
            if fills and returns and plan.is_likely and not bits & plan.ignored:
                yield descriptor, plan
        if not bits:
            return
        bits = bits - 1 & unknown
