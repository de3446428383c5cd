"""Why no result changes: the new messages cover exactly the bytes of the old ones, at proven alignments.

A load moves up only past other loads, and a store down only past what reaches no memory. Lanes wrap around
at offset 0 one by one and a block does not, so a block is either aligned to its size, or starts at an offset
that only adds up ids and small numbers. That assumes that this sum fits in 32 bits; `--check` reports one
that does not.
"""

from esimd_lower._genx.devices import Feature, device_named
from esimd_lower._ir import Instruction, Module
from esimd_lower.passes.analysis.offsets import Offsets
from esimd_lower.passes.options import Options
from esimd_lower.passes.widening.emit import Rewriter
from esimd_lower.passes.widening.plan import plan
from esimd_lower.passes.widening.runs import CANDIDATES, Access, runs_in


def widen_messages(module: Module, options: Options) -> None:
    """Turn gathers and scatters of consecutive elements into block messages, and join adjacent ones."""
    if not options.widen_messages:
        return
    listing = module.listing
    has_lsc = options.device is not None and Feature.LSC in device_named(options.device).features
    for function in listing.definitions():
        if not function.mentions(*CANDIDATES):
            continue
        offsets = Offsets(function)
        runs = [run for block in function.blocks for run in runs_in(block, listing, offsets)]
        if not runs:
            continue
        messages, users = {access.call for run in runs for access in run}, function.users()
        plans = [plan(run, offsets, has_lsc, _frees_offsets(users, run, messages)) for run in runs]
        for run, pieces in zip(runs, plans, strict=True):
            if pieces:
                Rewriter(run).rewrite(pieces)


def _frees_offsets(
    users: dict[str, list[Instruction]], run: list[Access], messages: set[Instruction]
) -> bool:
    """Whether nothing else needs the lanes' offsets, so that a block spares computing them."""
    lanes = (access.message.place for access in run)
    return all(messages.issuperset(users[value.text]) for value in lanes if value.is_local)
