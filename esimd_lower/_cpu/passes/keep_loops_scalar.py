from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import flow
from esimd_lower._ir.editing import add_loop_property


def keep_loops_scalar(translation: Translation) -> None:
    """The runtime's loop vectorizer loses updates in loops such as `sums[i % 8] += x[i]` on private arrays.

    ESIMD code has said by its types what is to be a vector, so little is lost by turning it off.
    """
    metadata = translation.listing.metadata
    scalar = metadata.add('!{!"llvm.loop.vectorize.enable", i1 false}')
    for function in translation.functions():
        for branches in flow.back_branches(function).values():
            add_loop_property(metadata, branches, scalar)
