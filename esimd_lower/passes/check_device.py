from collections.abc import Iterator

from esimd_lower._devices import DEVICES, Device, Feature
from esimd_lower._intrinsics import genx
from esimd_lower._ir import Function, Instruction, Listing, Module, types
from esimd_lower._ir.source import error_at
from esimd_lower._options import Options
from esimd_lower.metadata import read_kernels

# The first prefix that matches a stem decides.
_STEM_FEATURES = {
    (
        "lsc.load2d",
        "lsc.store2d",
        "lsc.prefetch2d",
        "lsc.load.2d",
        "lsc.store.2d",
        "lsc.prefetch.2d",
    ): Feature.BLOCK_2D,
    ("lsc.",): Feature.LSC,
    ("dpasw",): Feature.DPASW,
    ("dpas",): Feature.DPAS,
    ("nbarrier",): Feature.NAMED_BARRIERS,
    ("dword.atomic.fadd", "dword.atomic.fsub"): Feature.LEGACY_FLOAT_ADD,
    ("tf32.cvt",): Feature.TF32,
    ("srnd",): Feature.STOCHASTIC_ROUNDING,
}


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
        matching = (
            feature for prefixes, feature in _STEM_FEATURES.items() if intrinsic.stem.startswith(prefixes)
        )
        if feature := next(matching, None):
            yield feature, f"'{intrinsic.stem}'"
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
