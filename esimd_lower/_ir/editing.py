"""Edits that take more than replacing one line."""

import re
from collections.abc import Callable

from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, Value
from esimd_lower._ir.metadata import Metadata, tuple_text
from esimd_lower._ir.syntax import split, substitute

_LOOP = re.compile(r", !llvm\.loop (!\d+)")


def split_after(function: Function, instruction: Instruction) -> tuple[Block, Block]:
    """End the block behind `instruction` with a branch to a new one that holds the rest. Returns both."""
    head = next(block for block in function.blocks if instruction in block.instructions)
    instructions = head.instructions
    end = instructions.index(instruction) + 1
    tail = Block(function.fresh("after"), instructions=instructions[end:])
    head.instructions = [*instructions[:end], Instruction(f"br label {tail.label}")]
    function.blocks.insert(function.blocks.index(head) + 1, tail)
    successors = tail.successors
    for block in (block for block in function.blocks if block.label in successors):
        for phi in (item for item in block.instructions if item.opcode == "phi"):
            phi.set_text(substitute(phi.text, {head.label: tail.label}))
    return head, tail


def expand_constants(function: Function, is_wanted: Callable[[str], bool]) -> None:
    """Compute the constant expressions whose text is wanted by instructions at the function's start."""
    computed: list[str] = []

    def expand(user: Instruction) -> None:
        # The longest first, as one may be a part of another.
        for operand in sorted(set(user.operands), key=lambda operand: (-len(operand.text), operand.text)):
            if (expression := operand.expression) and is_wanted(operand.text):
                expand(expression)
                name = function.fresh("constant")
                computed.append(f"{name} = {expression.text}")
                user.set_text(user.text.replace(operand.text, name))

    for instruction in function.instructions():
        if is_wanted(instruction.text):
            expand(instruction)
    function.prepend(*computed)


def replace_operand(instruction: Instruction, index: int, value: str) -> None:
    """Replace one operand of a call, or of an instruction that spells a type for each."""
    text, old = instruction.text, instruction.operands[index].text
    start, end = _argument_list(text) if instruction.opcode == "call" else (0, len(text))
    parts = split(text[start:end])
    index += instruction.opcode == "load"  # its first part is the type that it loads
    if instruction.opcode == "addrspacecast":
        source = Value(instruction.operands[0].type, value)
        parts[index] = f"{instruction.result} = addrspacecast {source} to {instruction.type}"
    else:
        before, _, after = parts[index].rpartition(f" {old}")
        parts[index] = f"{before} {value}{after}"
    instruction.set_text(text[:start] + ", ".join(parts) + text[end:])


def append_argument(call: Instruction, argument: Value) -> None:
    """Unlike `replace_call`, this keeps attributes such as `byval`."""
    start, end = _argument_list(call.text)
    call.set_text(f"{call.text[:end]}{', ' if end > start else ''}{argument}{call.text[end:]}")


def _argument_list(call: str) -> tuple[int, int]:
    """Where a call's arguments start and end, inside their parentheses."""
    word = next(
        word for word in reversed(split(split(call)[0], " ")) if word.endswith(")") and word[0] in "%@"
    )
    start = call.index(word)
    name_end = word.index('"', 2) if word[1] == '"' else 0
    return start + word.index("(", name_end) + 1, start + len(word) - 1


def add_loop_property(metadata: Metadata, back_branches: list[Instruction], property: str) -> None:
    """Add a node such as `!{!"llvm.loop.unroll.disable"}` to those that the loop has."""
    known = next((found[1] for branch in back_branches if (found := _LOOP.search(branch.text))), None)
    loop = metadata.add("")
    metadata.nodes[loop] = "distinct " + tuple_text([loop, *metadata.elements(known)[1:], property])
    for branch in back_branches:
        branch.set_text(f"{_LOOP.sub('', branch.text)}, !llvm.loop {loop}")
