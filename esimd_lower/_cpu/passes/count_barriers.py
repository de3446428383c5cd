"""Every kind of barrier becomes a signal, a wait, or both. `layer/barriers.c` counts them."""

from esimd_lower._cpu.abi import declared_call, host_call
from esimd_lower._cpu.translation import Translation
from esimd_lower._ir import Function, Instruction, Value
from esimd_lower._ir.names import intrinsic_stem

WAIT = "__esimd_wait"
"""Takes a site and a barrier's id. `build_state_machines` replaces it."""

_SPIRV_BARRIER = "__spirv_ControlBarrier"
_SPIRV_ARRIVE, _SPIRV_WAIT = f"{_SPIRV_BARRIER}ArriveINTEL", f"{_SPIRV_BARRIER}WaitINTEL"
_SPIRV_BARRIERS = (_SPIRV_BARRIER, _SPIRV_ARRIVE, _SPIRV_WAIT)
_WORK_GROUP_SCOPE = 2  # SPIR-V's scopes widen as their numbers fall
_GROUP_BARRIER = _BOTH_ROLES = Value("i32", "0")


def is_barrier(call: Instruction) -> bool:
    stem = intrinsic_stem(call.callee or "")
    return stem in ("barrier", "sbarrier", "nbarrier", "nbarrier.arrive", *_SPIRV_BARRIERS)


def _scope(call: Instruction) -> int:
    stated = call.operands[0].integer if intrinsic_stem(call.callee or "") in _SPIRV_BARRIERS else None
    return _WORK_GROUP_SCOPE if stated is None else stated


def spans_groups(call: Instruction) -> bool:
    return _scope(call) < _WORK_GROUP_SCOPE


def count_barriers(translation: Translation) -> None:
    for kernel in translation.kernels():
        for call in kernel.instructions() if kernel.mentions("barrier", "Barrier") else ():
            if not is_barrier(call):
                continue
            if _scope(call) == _WORK_GROUP_SCOPE:  # a narrower one has only this work-item to wait for
                call.insert_before(*_lower(translation, kernel, call))
                translation.state_machines.add(kernel.name)
            call.erase()


def _lower(translation: Translation, kernel: Function, call: Instruction) -> list[str]:
    listing, site = translation.listing, translation.add_site(call)

    def widened(operand: Value) -> Value:
        wide = kernel.fresh("wide")
        call.insert_before(f"{wide} = zext {operand} to i32")
        return Value("i32", wide)

    def signal(*operands: Value) -> str:
        return host_call(listing, "signal_named" if operands else "signal_group", [site, *operands])

    def wait(barrier: Value = _GROUP_BARRIER) -> str:
        return declared_call(listing, WAIT, [site, barrier])

    stem = intrinsic_stem(str(call.callee))
    if stem == "nbarrier.arrive":
        return [signal(*map(widened, call.operands))]
    if stem == "nbarrier":
        barrier, threads = map(widened, call.operands[1:])
        return [signal(barrier, _BOTH_ROLES, threads, threads) if call.operands[0].integer else wait(barrier)]
    if stem in ("sbarrier", _SPIRV_ARRIVE, _SPIRV_WAIT):
        is_signal = call.operands[0].integer if stem == "sbarrier" else stem == _SPIRV_ARRIVE
        return [signal() if is_signal else wait()]
    return [signal(), wait()]
