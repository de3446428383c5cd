"""Whether buffer accessors are surfaces or pointers. The IR does not record it, but their uses show it."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from esimd_lower._genx import intrinsics as genx
from esimd_lower._ir import Function, Instruction, Listing, types
from esimd_lower._ir.names import base_name, readable
from esimd_lower._ir.source import error_at
from esimd_lower.metadata import Kernel, buffer_accessors
from esimd_lower.passes.options import Accessors
from esimd_lower.passes.rules.rule import SURFACE_INDEX

_FORWARDING = ("bitcast", "addrspacecast", "getelementptr", "phi", "select", "freeze")
_FLAGS = {"surface": "-fno-sycl-esimd-force-stateless-mem", "pointer": "-fsycl-esimd-force-stateless-mem"}
_Users = Mapping[str, list[Instruction]]


class _Use(NamedTuple):
    kind: Literal["surface", "pointer", "unknown"]
    kernel: Function
    function: Function
    instruction: Instruction | None


def uses_surfaces(
    listing: Listing, kernels: list[Function], described: Mapping[str, Kernel], stated: Accessors
) -> dict[str, bool]:
    """The answer for each kernel. Kernels from one source file share it; merged sources may differ."""
    sources: dict[str | None, list[Function]] = {}
    for kernel in kernels:
        sources.setdefault(kernel.attribute("sycl-module-id"), []).append(kernel)
    answers: dict[str, bool] = {}
    for group in sources.values():
        uses = [use for kernel in group for use in _kernel_uses(listing, kernel, described.get(kernel.name))]
        answers |= dict.fromkeys((kernel.name for kernel in group), _decide(listing, uses, stated))
    return answers


def _decide(listing: Listing, uses: list[_Use], stated: Accessors) -> bool:
    first = {use.kind: use for use in reversed(uses)}
    if stated != "auto":
        if other := first.get("pointer" if stated == "surface" else "surface"):
            message = f"accessors were stated to be {stated}s, but one is used as a {other.kind}"
            note = f"pass --accessors={other.kind}, or compile with {_FLAGS[stated]}"
            raise error_at(listing, other.function, other.instruction, message, note)
        return stated == "surface"
    if "surface" in first and "pointer" in first:
        other, surface = first["pointer"], readable(first["surface"].kernel.name)
        message = f"an accessor is used as a pointer, but kernel '{surface}' uses one as a surface"
        raise error_at(listing, other.function, other.instruction, message, "compile in one memory mode")
    # An accessor that vanishes into memory is a pointer: as a surface it would have left a conversion.
    return "surface" in first or not first


def _kernel_uses(listing: Listing, kernel: Function, description: Kernel | None) -> Iterator[_Use]:
    accessors = buffer_accessors(listing, kernel)
    if description:
        for index in accessors:
            is_surface = description.arguments[index].descriptor == "buffer_t"
            yield _Use("surface" if is_surface else "pointer", kernel, kernel, None)
        return
    yield from _uses(listing, kernel, accessors)


def is_used_as_surface(listing: Listing, kernel: Function, position: int) -> bool:
    is_global = types.address_space(kernel.parameters[position].type) not in (None, types.LOCAL)
    return is_global and any(use.kind == "surface" for use in _uses(listing, kernel, [position]))


def _uses(listing: Listing, kernel: Function, accessors: list[int]) -> Iterator[_Use]:
    uses = list(_follow(kernel, [kernel.parameters[index].name for index in accessors]))
    yield from uses
    if any(use.kind == "unknown" for use in uses):
        for name in listing.reachable([kernel.name]):
            if function := listing.functions.get(name):
                conversions = (item for item in function.instructions() if _makes_surface_index(item))
                yield from (_Use("surface", kernel, function, item) for item in conversions)


def _follow(kernel: Function, names: list[str]) -> Iterator[_Use]:
    seen, users = set(names), kernel.users() if names else {}
    for name in names:
        for user in users.get(name, ()):
            if user.opcode in _FORWARDING or _only_holds(user):
                if user.result and user.result not in seen:
                    seen.add(user.result)
                    names.append(user.result)
            elif user.opcode != "icmp":
                yield _Use(_kind_of_use(users, user, name), kernel, kernel, user)


def _only_holds(user: Instruction) -> bool:
    return user.opcode == "call" and (user.callee or "").startswith(("llvm.ptr.annotation", "llvm.ptrmask"))


def _kind_of_use(users: _Users, user: Instruction, name: str) -> Literal["surface", "pointer", "unknown"]:
    if _makes_surface_index(user) or (user.opcode == "ptrtoint" and _is_only_a_surface(users, user)):
        return "surface"
    if user.opcode == "store":
        return "pointer" if user.operands[1].text == name else "unknown"
    is_builtin = (user.callee or "").startswith("llvm.") or base_name(user.callee or "").startswith(
        "__spirv_"
    )
    return (
        "pointer" if is_builtin or user.opcode in ("load", "atomicrmw", "cmpxchg", "ptrtoint") else "unknown"
    )


def _makes_surface_index(call: Instruction) -> bool:
    if base_name(call.callee or "") != SURFACE_INDEX or call.type != "i32" or not call.operands:
        return False
    return types.address_space(call.operands[0].type) not in (None, types.LOCAL)


def _is_only_a_surface(users: _Users, cast: Instruction) -> bool:
    """Older front ends make the index with `ptrtoint`, to which InstCombine adds a `trunc`."""
    if cast.type == "i32":
        return True
    return all(
        user.opcode == "trunc" and _names_a_surface(users, user) for user in users.get(cast.value.text, ())
    )


def _names_a_surface(users: _Users, index: Instruction) -> bool:
    messages = ((genx.identify(user.callee or ""), user) for user in users.get(index.value.text, ()))
    return any(
        intrinsic and intrinsic.arguments(user).get("surface") == index.value for intrinsic, user in messages
    )
