"""What the host must give a kernel, as far as its binary tells."""

from esimd_lower._native.abi import ArgumentKind
from esimd_lower._xe.zebin import Kernel

Parameters = list[tuple[ArgumentKind, int]]
"""With the size of each value."""


def is_simt(kernel: Kernel) -> bool:
    """Whether the lanes of a thread are work-items. In ESIMD, the thread is one."""
    return kernel.setting("simd_size") > 1


def parameters_of(kernel: Kernel) -> Parameters:
    """A binary leaves out what it does not use: whole arguments, and the end of a struct."""
    entries = [item for item in kernel.entries("payload_arguments") if "arg_index" in item]
    count = max([kernel.declared_arguments, *(item["arg_index"] + 1 for item in entries)])
    found = [(ArgumentKind.VALUE, 0)] * count
    for item in entries:
        kind, size = found[item["arg_index"]]
        if item["arg_type"] == "arg_byvalue" and kind is ArgumentKind.VALUE:
            found[item["arg_index"]] = kind, max(size, max(item.get("source_offset", 0), 0) + item["size"])
        elif item["arg_type"] in ("arg_bypointer", "buffer_address") and kind is not ArgumentKind.POINTER:
            found[item["arg_index"]] = _pointer_kind(kernel, item.get("addrspace"), item.get("addrmode")), 0
    return found


def _pointer_kind(kernel: Kernel, space: str | None, mode: str | None) -> ArgumentKind:
    """An ordinary kernel may reach any pointer through a surface, but never counts on that surface's end."""
    if space == "image":
        return ArgumentKind.IMAGE
    if mode == "slm":
        return ArgumentKind.LOCAL
    return (
        ArgumentKind.SURFACE
        if mode in ("stateful", "bindless") and not is_simt(kernel)
        else ArgumentKind.POINTER
    )


def required_size(kernel: Kernel) -> tuple[int, ...]:
    """Of its work-groups; zeros if any will do."""
    return tuple(kernel.description["execution_env"].get("required_work_group_size", (0, 0, 0)))
