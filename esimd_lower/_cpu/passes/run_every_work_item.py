from esimd_lower._cpu.abi import builtin_call
from esimd_lower._cpu.translation import Translation


def run_every_work_item(translation: Translation) -> None:
    """The runtime takes work-items that differ only in ids which the kernel never reads for one, and runs
    that one. Their atomics and findings must all count, so each kernel reads its id of the last dimension."""
    for kernel in translation.kernels():
        slot, last = kernel.fresh("slot"), kernel.fresh("last")
        kernel.prepend(
            f"{slot} = alloca i64",
            builtin_call(translation.listing, last, "LocalInvocationId", 2),
            f"store volatile i64 {last}, ptr {slot}",
        )
