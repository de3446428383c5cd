from esimd_lower._cpu.abi import host_call
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Instruction
from esimd_lower._ir.editing import split_after

# A clone that serves the ESIMD side of a mixed image has the suffix.
_FAILURES = {"__assert_fail", "__assert_fail.esimd"}


def report_assertions(translation: Translation) -> None:
    """A failed `assert` is a finding, and its function returns. The runtime's own handler is silent."""
    for function in translation.functions():
        result = function.header.return_type
        for call in function.calls(_FAILURES):
            condition, file, line, _ = call.operands
            arguments = [translation.add_site(call), condition, file, line]
            call.replace(host_call(translation.listing, "assertion_failed", arguments))
            block, _ = split_after(function, call)
            leave = "ret void" if result == "void" else f"ret {result} zeroinitializer"
            block.instructions = [*block.instructions[:-1], Instruction(leave)]
