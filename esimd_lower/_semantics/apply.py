"""Replaces the instructions of a function by their semantics. Those that have none are left as they are."""

import importlib
import itertools
from collections.abc import Mapping, Sequence

from esimd_lower._errors import require
from esimd_lower._genx.decode import blaming, decode_all, decode_as
from esimd_lower._genx.decoders.call import Call
from esimd_lower._genx.operations import Effect, GroupOperation, MemoryOp, Region, Space
from esimd_lower._ir import Emitter, Function, Instruction, Value, editing, flow, types
from esimd_lower._ir.emitter import NOTHING
from esimd_lower._ir.values import TRUE
from esimd_lower._semantics import regions
from esimd_lower._semantics.messages import carry_out
from esimd_lower._semantics.rules import RULES as RULES
from esimd_lower._semantics.rules import Rule

for _family in ("integers", "bitwise", "floats", "conversions", "dpas", "work_items", "builtins", "geometry"):
    importlib.import_module(f"{__package__}.{_family}")  # which adds its rules to the table

Admitted = Mapping[Instruction, Sequence[Value | None]]
"""For each operation of an instruction, the lanes that may go ahead. None, or no entry, stands for all."""


def lower_memory(function: Function, admitted: Admitted, is_vector_code: bool = True) -> None:
    definitions, conditions = function.definitions(), {}
    for instruction, ops in decode_all(MemoryOp, function).items():
        emit, masks = Emitter(before=instruction), admitted.get(instruction, [None] * len(ops))
        if is_vector_code and _is_slm_message(instruction, ops[0], definitions):
            ops = [ops[0]._replace(space=Space.SLM, is_message=True)]
        if ops[0].is_message:
            result = NOTHING
            for op, mask in zip(ops, masks, strict=True):
                if op.effect is not Effect.PREFETCH:
                    with blaming(instruction):
                        op = _simplified(op._replace(old=result) if result.text else op)
                        op = _with_base(op, definitions)
                        result = emit.call_helper(carry_out, op, instruction.type, mask)
            instruction.replace_with(result)
        elif any(masks):
            conditions[instruction] = TRUE
            for mask in filter(None, masks):
                conditions[instruction] = emit.and_(conditions[instruction], emit.lane(mask, 0))
    editing.run_only_if(function, conditions)


def _is_slm_message(instruction: Instruction, op: MemoryOp, definitions: Mapping[str, Instruction]) -> bool:
    """A plain load or store in SLM is a message on the GPU, and so ends where SLM does."""
    if instruction.opcode not in ("load", "store") or op.atomic or "volatile" in instruction.flags:
        return False
    root, steps = flow.path_to(op.place, definitions)
    spaces = map(types.address_space, [root.type, *(step.type for step in steps)])
    return types.is_numeric(instruction.stated_type) and types.LOCAL in spaces


def _simplified(op: MemoryOp) -> MemoryOp:
    """Without the operands that change nothing, so that less code is emitted."""
    return op._replace(
        mask=None if op.mask and all(op.mask.integers or [0]) else op.mask,
        old=None if op.old and op.old.is_undefined else op.old,
        base=None if op.base and op.base.is_zero else op.base,
    )


def _with_base(op: MemoryOp, definitions: Mapping[str, Instruction]) -> MemoryOp:
    """The headers add a pointer to unsigned 32-bit offsets. Apart, they give the same addresses faster."""
    total = definitions.get(op.place.text)
    if total and total.opcode == "inttoptr":
        total = definitions.get(total.operands[0].text)
    if (
        op.space is not Space.GLOBAL
        or op.base
        or op.block
        or op.scale != 1
        or not total
        or total.opcode != "add"
    ):
        return op
    for start, offsets in itertools.permutations(total.operands):
        base, widening = flow.splatted(start, definitions), definitions.get(offsets.text)
        if (
            base
            and base.bits == 64
            and widening
            and widening.opcode == "zext"
            and widening.operands[0].bits == 32
        ):
            return op._replace(base=base, place=widening.operands[0])
    return op


def lower_regions(function: Function) -> None:
    for instruction, (region,) in decode_all(Region, function).items():
        with blaming(instruction):
            emit, known = Emitter(before=instruction), region.known_indices()
            if known is None:
                result = emit.call_helper(regions.in_memory, region, None)
            else:
                result = regions.in_registers(emit, region, known)
            instruction.replace_with(emit.bitcast(result, instruction.type))


def lower_arithmetic(function: Function) -> None:
    for call in function.instructions():
        if rule := RULES.get(call.stem):
            apply_rule(Emitter(before=call), call, rule)


def apply_rule(emit: Emitter, call: Instruction, rule: Rule, *extra: Value) -> None:
    """`extra` comes before the operands."""
    with blaming(call):
        named = Call(call)
        numbers = {name: named.number(name) for name in rule.constants}
        operands = [numbers.get(name, value) for name, value in named.named.items()] or [*call.operands]
        shared = decode_as(GroupOperation, call)
        for position, value in enumerate(shared[0].constants if shared else ()):
            require(value.integer is not None, "its scope and its operation must be constants")
            operands[position] = value.integer or 0
        call.replace_with(emit.call_helper(_compute, rule, call.type, *extra, *operands))


def _compute(emit: Emitter, rule: Rule, result: str, *operands: Value | int) -> Value | None:
    value = rule.build(emit, result, *operands)
    if result == types.VOID:
        return None
    assert value
    require(value.size == types.store_size(result), f"its result cannot be {result}")
    return emit.bitcast(value, result)
