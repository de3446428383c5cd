from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, flow
from esimd_lower._ir.editing import add_loop_property


def keep_loops_scalar(translation: Translation) -> None:
    """The runtime's loop vectorizer loses updates in loops such as `sums[i % 8] += x[i]` on private arrays.

    ESIMD code has said by its types what is to be a vector, so little is lost by turning it off.
    """
    metadata = translation.listing.metadata
    scalar = metadata.add('!{!"llvm.loop.vectorize.enable", i1 false}')
    for function in translation.functions():
        for branches in _back_branches(function):
            add_loop_property(metadata, branches, scalar)


def _back_branches(function: Function) -> list[list[Instruction]]:
    """For each loop, the branches that lead back to its start."""
    seen: set[str] = set()
    loops: dict[str, list[Instruction]] = {}
    for block in flow.blocks_in_order(function):
        seen.add(block.label)
        for header in seen.intersection(block.successors):
            loops.setdefault(header, []).append(block.instructions[-1])
    return [loops[header] for header in sorted(loops)]
