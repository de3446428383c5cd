"""Making instructions conditional."""

from collections.abc import Mapping

from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, Value
from esimd_lower._ir.syntax import substitute


def run_only_if(function: Function, conditions: Mapping[Instruction, Value]) -> None:
    """Skip each instruction unless its condition holds. The result of one that is skipped is zero."""
    blocks: list[Block] = []
    last_parts: dict[str, str] = {}
    for block in function.blocks:
        parts = _split(function, block, conditions)
        blocks += parts
        if len(parts) > 1:
            last_parts[block.label] = parts[-1].label
    for block in function.blocks:
        for phi in (item for item in block.instructions if item.opcode == "phi"):
            phi.set_text(substitute(phi.text, last_parts))
    function.blocks[:] = blocks


def _split(function: Function, block: Block, conditions: Mapping[Instruction, Value]) -> list[Block]:
    """The first part is `block` itself."""
    parts: list[Block] = [block]
    current: list[Instruction] = []
    for instruction in block.instructions:
        if instruction not in conditions:
            current.append(instruction)
            continue
        before, then, after = parts[-1], function.fresh("then"), function.fresh("after")
        branch = Instruction(f"br {conditions[instruction]}, label {then}, label {after}")
        before.instructions, current = [*current, branch], []
        if result := instruction.result:
            own = function.fresh("result")
            incoming = f"[ {own}, {then} ], [ zeroinitializer, {before.label} ]"
            current.append(Instruction(f"{result} = phi {instruction.type} {incoming}"))
            instruction.set_text(own + instruction.text.removeprefix(result))
        parts += [Block(then, None, [instruction, Instruction(f"br label {after}")]), Block(after)]
    parts[-1].instructions = current
    return parts
