"""Finds the operation that first makes an infinity or a NaN.

That is a warning, as in `1 / (1 + exp(x))` it does no harm. It becomes an error once the work-group stores
such a number in global memory.
"""

from typing import NamedTuple

from esimd_lower._checks.instrument import Admitted, Instrument
from esimd_lower._checks.subject import Subject
from esimd_lower._genx import dpas
from esimd_lower._genx.intrinsics import GENX
from esimd_lower._genx.operations import MemoryOp, Space
from esimd_lower._ir import Emitter, Instruction, Value, types
from esimd_lower._ir.values import TRUE
from esimd_lower._native import abi
from esimd_lower._native.abi import Format
from esimd_lower._semantics import state
from esimd_lower._semantics.apply import RULES

_OPCODES = ("fadd", "fsub", "fmul", "fdiv", "frem", "fptrunc", "sitofp", "uitofp")
_LEFT_TO_LLVM = ("llvm.sqrt", "llvm.exp2")
_MOVES = ("bitcast", "zext", "sext", "trunc", "shufflevector", "extractelement", "rdregioni", "rdregionf")
_BY_TYPE = {types.F16: Format.HALF, types.F32: Format.FLOAT, types.F64: Format.DOUBLE}
_OF_DPAS = {
    "fp16": Format.HALF,
    "bf16": Format.BF16,
    "tf32": Format.FLOAT,
    "bf8": Format.BF8,
    "hf8": Format.HF8,
}
# Each format's width, and the bits that are all set in an infinity or a NaN.
_LAYOUTS = {
    Format.HALF: (16, 0x7C00),
    Format.FLOAT: (32, 0xFF << 23),
    Format.DOUBLE: (64, 0x7FF << 52),
    Format.BF16: (16, 0xFF << 7),
    Format.BF8: (8, 0x7C),
    Format.HF8: (8, 0x7F),
}


class _Numbers(NamedTuple):
    value: Value
    format: Format


class Numbers(Instrument):
    def on_values(self, subject: Subject, admitted: Admitted) -> None:
        for item in (
            item for block in subject.blocks for item in block if item.result in subject.provenance.users
        ):
            if _may_overflow(item) and (result := _result_of(item)):
                site = subject.site(item, operation=item.operation.removeprefix("llvm.").rpartition("_")[2])
                Emitter(after=item).call_helper(_watch, result, _operands_of(item), _is_lanewise(item), site)
        for step in subject.steps:
            for op in step.operations:
                is_stored = isinstance(op, MemoryOp) and op.writes and op.data and op.space is not Space.SLM
                if is_stored and isinstance(op, MemoryOp) and not subject.provenance.is_private(op.place):
                    for numbers in _behind(subject, op.data[0]):
                        is_lanewise = op.mask and op.mask.lanes == numbers.value.lanes
                        step.emit.call_helper(_watch_store, numbers, op.mask if is_lanewise else None)


def _may_overflow(item: Instruction) -> bool:
    if item.opcode in ("sitofp", "uitofp"):
        return item.value.bits == 16
    if rule := RULES.get(item.stem):
        return rule.may_overflow
    return item.operation in (*_OPCODES, *_LEFT_TO_LLVM, *dpas.STEMS)


def _is_lanewise(item: Instruction) -> bool:
    return RULES[item.stem].is_lanewise if item.stem in RULES else item.stem not in dpas.STEMS


def _is_conversion(item: Instruction) -> bool:
    return item.stem in RULES and RULES[item.stem].converts is not None


def _converted(item: Instruction, value: Value) -> _Numbers | None:
    format = RULES[item.stem].converts
    if format is None or _LAYOUTS[format][0] != value.bits:
        format = _BY_TYPE.get(value.element)
    return None if format is None else _Numbers(value, format)


def _result_of(item: Instruction) -> _Numbers | None:
    value, format = item.value, _BY_TYPE.get(types.element(item.type))
    if _is_conversion(item):
        return _converted(item, value)
    if item.stem in dpas.STEMS and value.bits == 16 and dpas.Shape.of_call(item).a.name != "fp16":
        format = Format.BF16
    elif item.opcode == "call" and not _operands_of(item):
        format = None
    return None if format is None else _Numbers(value, format)


def _operands_of(item: Instruction) -> tuple[_Numbers, ...]:
    if _is_conversion(item):  # A second operand holds random bits.
        return tuple(filter(None, [_converted(item, item.operands[0])]))
    if item.stem not in dpas.STEMS:
        return tuple(_Numbers(v, _BY_TYPE[v.element]) for v in item.operands if v.element in _BY_TYPE)
    shape, has_sums = dpas.Shape.of_call(item), "c" in GENX[item.stem].operands
    sums = item.operands[0]
    of_sums = Format.BF16 if sums.bits == 16 and shape.a.name != "fp16" else _BY_TYPE.get(sums.element)
    formats = [of_sums] * has_sums + [_OF_DPAS.get(shape.b.name), _OF_DPAS.get(shape.a.name)]
    return tuple(
        _Numbers(v, format) for v, format in zip(item.operands, formats, strict=False) if format is not None
    )


def _behind(subject: Subject, stored: Value) -> list[_Numbers]:
    """The headers turn floats into integers before they store them."""
    step = subject.provenance.definitions.get(stored.text)
    if step and (_is_conversion(step) or step.stem in dpas.STEMS) and (result := _result_of(step)):
        return [result]
    if stored.element in _BY_TYPE:
        return [_Numbers(stored, _BY_TYPE[stored.element])] * stored.is_local
    if step and step.operation == "wrregioni":
        return _behind(subject, step.operands[1])
    return _behind(subject, step.operands[0]) if step and step.operation in _MOVES else []


def _is_special(emit: Emitter, numbers: _Numbers) -> Value:
    bits, exponent = _LAYOUTS[numbers.format]
    raw = emit.view(emit.freeze(numbers.value), types.integer(bits))
    return emit.compare(emit.and_(raw, exponent), "==", exponent)


def _watch(
    emit: Emitter, result: _Numbers, operands: tuple[_Numbers, ...], is_lanewise: bool, site: Value
) -> None:
    with emit.only_if(emit.any(_is_special(emit, result)), is_likely=False):
        emit.call_shared(_ask, (result, *operands), is_lanewise, site)


def _ask(emit: Emitter, listed: tuple[_Numbers, ...], is_lanewise: bool, site: Value) -> None:
    table = emit.scratch(len(listed) * abi.NUMBERS.type.size)
    for index, (value, format) in enumerate(listed):
        count, entry = (
            8 * value.size // _LAYOUTS[format][0],
            state.element(emit, table, abi.NUMBERS.type.size, index),
        )
        state.write(emit, abi.NUMBERS, entry, data=emit.spill(value), count=count, format=int(format))
    state.call_layer(emit, abi.JUDGE_NUMBERS, site, table, len(listed), int(is_lanewise))


def _watch_store(emit: Emitter, numbers: _Numbers, mask: Value | None) -> None:
    special = _is_special(emit, numbers)
    with emit.only_if(
        emit.any(emit.and_(special, emit.spread(mask or TRUE, special.lanes))), is_likely=False
    ):
        state.call_layer(emit, abi.NOTE_STORED_NUMBERS)
