"""Edits that take more than emitting instructions in one place."""

import re
from collections.abc import Callable, Container, Mapping

from esimd_lower._ir.emitter import Emitter
from esimd_lower._ir.function import Block, Function
from esimd_lower._ir.instruction import Instruction, expression_of
from esimd_lower._ir.syntax import split, substitute, symbols_in
from esimd_lower._ir.values import BINARY, Value, zero
from esimd_lower._ir.variable import Variable


def split_after(function: Function, ends: Container[Instruction]) -> dict[Instruction, tuple[Block, Block]]:
    """Start a new block behind each of `ends`. Gives the block that it is then last in, and the new one.

    The caller ends the former with a branch.
    """
    blocks, last_parts, parts = [], {}, {}
    for block in function.blocks:
        blocks.append(block)
        instructions, block.instructions = block.instructions, []
        for instruction in instructions:
            blocks[-1].append(instruction)
            if instruction in ends:
                parts[instruction] = blocks[-1], Block(function, function.fresh("after"))
                blocks.append(parts[instruction][1])
                last_parts[block.label] = blocks[-1].label
    function.blocks[:] = blocks
    for phi in function.having("phi") if last_parts else ():
        phi.set_text(substitute(phi.text, last_parts))
    return parts


def run_only_if(function: Function, conditions: Mapping[Instruction, Value]) -> None:
    """Skip each instruction unless its condition holds. The result of one that is skipped is zero."""
    for instruction, (head, tail) in split_after(function, conditions).items():
        then = function.add_block("then", function.blocks.index(tail))
        head.instructions, then.instructions = head.instructions[:-1], [instruction]
        Emitter(at_end=head).branch_if(conditions[instruction], then.label, tail.label)
        Emitter(at_end=then).branch(tail.label)
        if result := instruction.result:
            instruction.set_text(function.fresh("result") + instruction.text.removeprefix(result))
            incoming = (
                f"[ {instruction.result}, {then.label} ], [ {zero(instruction.type).text}, {head.label} ]"
            )
            tail.prepend(Instruction(f"{result} = phi {instruction.type} {incoming}", function))


def expand_constants(function: Function, is_wanted: Callable[[str], bool]) -> None:
    """Compute the constant expressions whose text is wanted by instructions at the function's start."""
    instructions, emit = function.instructions(), Emitter.at_start(function)

    def expand(user: Instruction) -> None:
        # The longest first, as one may be a part of another.
        for operand in sorted(set(user.operands), key=lambda operand: (-len(operand.text), operand.text)):
            if (expression := expression_of(operand)) and is_wanted(operand.text):
                expand(expression)
                user.set_text(
                    user.text.replace(operand.text, emit.spelled(operand.type, expression.text).text)
                )

    for instruction in instructions:
        if is_wanted(instruction.text):
            expand(instruction)


def replace_variables(
    function: Function, names: Container[str], place_of: Callable[[Emitter, Variable], Value]
) -> None:
    """In place of these global variables, use pointers that are computed where the function starts."""
    used = [function.listing.variables[name] for name in function.references() if name in names]
    if used:
        expand_constants(function, lambda text: any(name in names for name in symbols_in(text)))
        emit = Emitter.at_start(function)
        places = {item.address: emit.as_pointer(place_of(emit, item), item.address_space) for item in used}
        function.replace_uses(places)


def replace_operand(instruction: Instruction, index: int, value: Value) -> None:
    """Replace one operand of a call, or of an instruction that spells a type for each."""
    text, old = instruction.text, instruction.operands[index].text
    start, end = _argument_list(text) if instruction.opcode == "call" else (0, len(text))
    parts = split(text[start:end])
    index += instruction.opcode == "load"  # its first part is the type that it loads
    if instruction.opcode == "addrspacecast":
        parts[index] = f"{instruction.result} = addrspacecast {value} to {instruction.type}"
    else:
        before, _, after = parts[index].rpartition(f" {old}")
        parts[index] = f"{before} {value.text}{after}"
    instruction.set_text(text[:start] + ", ".join(parts) + text[end:])


def replace_constant(instruction: Instruction, index: int, value: Value) -> None:
    """Replace an operand that is a constant. Where operands share their type, its equals go too."""
    if instruction.opcode not in (*BINARY, "phi", "icmp", "fcmp"):
        return replace_operand(instruction, index, value)
    pattern = rf"(?<= ){re.escape(instruction.operands[index].text)}(?=,|$)"
    instruction.set_text(re.sub(pattern, lambda _: value.text, instruction.text))


def replace_value(user: Instruction, old: Value, new: Value, coming_from: str | None = None) -> None:
    """In all operands of one instruction, or in those that a phi has for one block."""
    if coming_from:
        user.set_text(user.text.replace(f"[ {old.text}, {coming_from} ]", f"[ {new.text}, {coming_from} ]"))
    else:
        user.set_text(substitute(user.text, {old.text: new.text}))


def retarget_load(load: Instruction, pointer: Value) -> None:
    """The new pointer may be in another address space."""
    load.set_text(load.text.replace(f", {load.operands[0]}", f", {pointer}", 1))


def make_volatile(load: Instruction) -> None:
    words = "load atomic " if "atomic" in load.flags else "load "
    load.set_text(load.text.replace(words, f"{words}volatile ", 1))


def borrow_line(instruction: Instruction) -> None:
    """If it has no source location, give it that of the next instruction that has one."""
    instructions = instruction.function.instructions()
    located = (item for item in instructions[instructions.index(instruction) :] if item.debug)
    instruction.set_text(next(located, instruction).located(instruction.text))


def append_argument(call: Instruction, argument: Value) -> None:
    """The other arguments keep their attributes, such as `byval`."""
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
