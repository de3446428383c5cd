from collections.abc import Iterator

from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.devices import DEVICES, Device, Feature
from esimd_lower._ir import Function, Instruction, Listing, Module, types
from esimd_lower._ir.source import error_at
from esimd_lower.metadata import read_kernels
from esimd_lower.passes.options import Options


def check_device(module: Module, options: Options) -> None:
    """Refuse what the stated device cannot do, before the back end aborts on it."""
    if options.device:
        check_features(module, options.device)


def check_features(module: Module, device_name: str) -> None:
    """Takes GenX IR, before or after `adapt-for-spirv`."""
    listing, device = module.listing, DEVICES[device_name]
    for function in listing.definitions():
        for instruction in function.instructions():
            for feature, what in _features(instruction):
                if feature not in device.features:
                    having = ", ".join(name for name, other in DEVICES.items() if feature in other.features)
                    message = f"{what} needs {feature.value}, which {device.name} lacks"
                    raise error_at(listing, function, instruction, message, f"available on: {having}")
    _check_limits(listing, device)


def _features(instruction: Instruction) -> Iterator[tuple[Feature, str]]:
    intrinsic = genx.identify(instruction.callee or "")
    if intrinsic:
        if intrinsic.needs:
            yield intrinsic.needs, f"'{intrinsic.stem}'"
        if intrinsic.stem in ("rol", "ror") and types.element(instruction.type) == "i64":
            yield Feature.ROTATE_64, f"'{intrinsic.stem}'"
    if "double" in instruction.text:
        used = [instruction.type, *(operand.type for operand in instruction.operands)]
        if any(types.element(type) == "double" for type in used):
            yield Feature.DOUBLE, f"'{intrinsic.stem if intrinsic else instruction.opcode}'"


def _check_limits(listing: Listing, device: Device) -> None:
    described = read_kernels(listing)
    for function in listing.kernels():
        kernel = described.get(function.name)
        slm = kernel.slm_bytes if kernel else _number(function, "VCSLMSize")
        barriers = kernel.named_barriers if kernel else _number(function, "VCNamedBarrierCount")
        if problem := device.slm_problem(slm):
            raise error_at(listing, function, None, problem)
        if barriers > device.named_barriers:
            message = (
                f"{barriers} named barriers are requested, but {device.name} has {device.named_barriers}"
            )
            raise error_at(listing, function, None, message)


def _number(function: Function, attribute: str) -> int:
    text = function.attribute(attribute) or ""
    return int(text) if text.isdecimal() else 0
