"""ocloc is no judge of most of this: it builds DPAS of the wrong width, for one, without a word."""

import warnings
from collections.abc import Iterator

from esimd_lower._errors import LoweringWarning
from esimd_lower._genx import dpas
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import blaming, decode_if_sound
from esimd_lower._genx.devices import DEVICES, REGISTERS_PER_BLOCK, Device, Feature, device_named
from esimd_lower._genx.operations import Barrier, Effect, MemoryOp, Space
from esimd_lower._genx.sends import restating
from esimd_lower._ir import Function, Instruction, Listing, Module, debug_info, types
from esimd_lower._ir.source import error_at
from esimd_lower.metadata import Kernel, read_kernels
from esimd_lower.passes.analysis import pinned_registers, private_variables
from esimd_lower.passes.options import Options

_REMEDIES = {
    Feature.LSC: "leave out cache hints and the lsc_ functions",
    Feature.LSC_32_LANES: "send two messages of 16 lanes",
    Feature.RAW_SENDS: "use block_load, gather, load_2d and their kin",
    Feature.LEGACY_PORTS: "send an LSC message, or use block_load, gather and their kin",
    Feature.DPAS: "multiply with dp4a or plain arithmetic",
    Feature.DPASW: "use dpas",
    Feature.SHORT_SUMS: "sum in float, and convert the result",
    Feature.MIXED_INTEGERS: "widen both matrices to 4 or 8 bits",
    Feature.BLOCK_2D: "move each row with block_load or block_store",
    Feature.NAMED_BARRIERS: "use barrier()",
    Feature.DOUBLE: "use float, also in constants",
    Feature.LEGACY_FLOAT_ADD: "use atomic_update with cache hints",
    Feature.SLM_ATOMICS_64: "use 32-bit atomics, or global memory",
    Feature.TF32: "use half or bfloat16",
    Feature.STOCHASTIC_ROUNDING: "round to nearest",
    Feature.ROTATE_64: "combine two shifts",
    Feature.FP8: "convert with shifts",
    Feature.MICROSCALING: "convert to half first",
}
_LSC_MOVES = ("lsc.load", "lsc.store")
_LANDMARKS = ("tgllp", "dg2", "pvc", "mtl", "arl-h", "bmg", "lnl", "ptl", "nvl-p", "cri")


def check_device(module: Module, options: Options) -> None:
    """Refuse what the stated device cannot do, before the back end aborts on it."""
    if options.device:
        check_features(module, options.device)
    elif module.has_private_variable():
        _warn_of_variables(module.listing)


def _warn_of_variables(listing: Listing) -> None:
    """They may suit the GPU that the program is meant for, or it may be meant for the CPU alone."""
    for kernel in listing.kernels():
        errors = [error for name in _LANDMARKS for error in pinned_registers.overlaps(kernel, DEVICES[name])]
        if errors:
            errors[0].note = f"for any GPU, {errors[-1].note}"  # the last has the most in its registers
        for error in (*errors[:1], *private_variables.unshared(kernel)):
            warnings.warn(str(error).removeprefix("error: "), LoweringWarning, stacklevel=2)


def check_features(module: Module, device_name: str) -> None:
    """Takes GenX IR, before or after `adapt-for-spirv`."""
    listing, device = module.listing, device_named(device_name)
    for function in listing.definitions():
        for instruction in function.instructions():
            for problem, note in _problems(instruction, device):
                raise error_at(listing, function, instruction, problem, note)
    described = read_kernels(listing)
    for kernel in listing.kernels():
        _check_limits(listing, kernel, described.get(kernel.name), device)
        for error in (*pinned_registers.overlaps(kernel, device), *private_variables.unshared(kernel)):
            raise error


def check_sub_groups(listing: Listing, device_name: str) -> None:
    """Of the ordinary kernels. One whose dwords need more than two registers runs as two halves."""
    most = device_named(device_name).register_bytes // 2
    for kernel in listing.kernels():
        stated = listing.metadata.integers(kernel.attachment("intel_reqd_sub_group_size"))
        for call in _reached(kernel) if any(size and size > most for size in stated) else ():
            if genx.INVOKE_SIMD in (call.callee or ""):
                message = f"on {device_name}, the back end calls this function twice, with wrong arguments"
                note = f"use invoke_simd in sub-groups of at most {most}"
                raise error_at(listing, kernel, call, message, note)


def _problems(instruction: Instruction, device: Device) -> Iterator[tuple[str, str]]:
    for feature in _features(instruction):
        if feature not in device.features:
            having = ", ".join(name for name in _LANDMARKS if feature in DEVICES[name].features)
            message = f"'{instruction.operation}' needs {feature.value}, which {device.name} lacks"
            yield message, f"{_REMEDIES[feature]}; available on: {having}"
    if instruction.stem in dpas.STEMS:
        columns = types.lanes(instruction.type) // _shape(instruction).rows
        if columns != device.dpas_columns:
            message = f"this DPAS has {columns} columns, but that of {device.name} has {device.dpas_columns}"
            yield message, f"give B and the result {device.dpas_columns} columns"
    op = decode_if_sound(MemoryOp, instruction) if instruction.stem.startswith(_LSC_MOVES) else None
    if op and not op.block and op.lane_bytes > (most := REGISTERS_PER_BLOCK * device.register_bytes):
        message = f"this block has {op.lane_bytes} bytes, but a message of {device.name} carries {most}"
        yield message, "split the block"


def _shape(call: Instruction) -> dpas.Shape:
    with blaming(call):
        return dpas.Shape.of_call(call)


def _features(instruction: Instruction) -> Iterator[Feature]:
    if intrinsic := genx.identify(instruction.callee or ""):
        if intrinsic.needs:
            yield intrinsic.needs
        if intrinsic.stem in ("rol", "ror") and types.element(instruction.type) == "i64":
            yield Feature.ROTATE_64
        elif intrinsic.stem in dpas.STEMS:
            yield from _dpas_features(
                instruction, intrinsic.arguments(instruction).get("c", instruction.value).bits
            )
        elif intrinsic.stem in restating.STEMS:
            with blaming(instruction):
                yield from list(restating.features_of(instruction))
        elif intrinsic.purity is genx.MAY_WAIT:
            op = decode_if_sound(MemoryOp, instruction)
            if op and (op.effect, op.space, op.element_bytes) == (Effect.ATOMIC, Space.SLM, 8):
                yield Feature.SLM_ATOMICS_64
    if "double" in instruction.text:
        used = [instruction.type, *(operand.type for operand in instruction.operands)]
        if any(types.element(type) == "double" for type in used):
            yield Feature.DOUBLE


def _dpas_features(call: Instruction, bits_of_c: int) -> Iterator[Feature]:
    a, b, *_ = _shape(call)
    if a.name == "tf32":
        yield Feature.TF32
    if a.is_float and a.bits <= 8:
        yield Feature.MICROSCALING
    if 16 in (bits_of_c, call.value.bits):
        yield Feature.SHORT_SUMS
    if a.bits != b.bits or a.bits == 2:
        yield Feature.MIXED_INTEGERS


def _check_limits(listing: Listing, kernel: Function, described: Kernel | None, device: Device) -> None:
    slm = described.slm_bytes if described else _number(kernel, "VCSLMSize")
    barriers = described.named_barriers if described else _number(kernel, "VCNamedBarrierCount")
    if problem := device.slm_problem(slm):
        raise error_at(listing, kernel, _reservation(kernel, "slm_init"), problem)
    if barriers and barriers >= device.named_barriers:
        plain = next(filter(_is_plain_barrier, _reached(kernel)), None)
        if plain or barriers > device.named_barriers:
            asked = f"{barriers} named barriers{' and a plain one' if plain else ''} are requested"
            remedy = (
                f"reserve at most {device.named_barriers - bool(plain)}" if device.named_barriers else None
            )
            message = f"{asked}, but {device.name} has {device.named_barriers}"
            raise error_at(listing, kernel, _reservation(kernel, "nbarrier_init") or plain, message, remedy)


def _reached(kernel: Function) -> Iterator[Instruction]:
    functions = map(kernel.listing.functions.get, kernel.listing.reachable([kernel.name]))
    return (item for function in functions if function for item in function.instructions())


def _reservation(kernel: Function, name: str) -> Instruction | None:
    return next((item for item in _reached(kernel) if debug_info.is_bookmark(item, name)), None)


def _is_plain_barrier(instruction: Instruction) -> bool:
    half = decode_if_sound(Barrier, instruction)
    return half is not None and half.id is None


def _number(function: Function, attribute: str) -> int:
    text = function.attribute(attribute) or ""
    return int(text) if text.isdecimal() else 0
