"""A program's images as the GPU would get them: built by ocloc, unless they are binaries already."""

import functools

from esimd_lower._cpu import image
from esimd_lower._cpu.options import Options
from esimd_lower._cpu.reading import Build, read_images
from esimd_lower._cpu.translation import Translation
from esimd_lower._errors import BackEndError, LoweringError, require
from esimd_lower._genx.devices import DEFAULT_DEVICE, Device, device_named, find_device
from esimd_lower._gpu import ocloc
from esimd_lower._gpu.spirv_lines import with_user_lines
from esimd_lower._ir import Listing, Module
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._ir.names import readable
from esimd_lower._ir.reader import empty_module
from esimd_lower._native.abi import ArgumentKind, Trait, Way
from esimd_lower._tools import cache, spirv, toolchain
from esimd_lower._xe import interface
from esimd_lower._xe.data import define_variables
from esimd_lower._xe.instructions import platform_of
from esimd_lower._xe.lifting import lift
from esimd_lower._xe.zebin import Kernel, Zebin, binaries_in


@functools.lru_cache(maxsize=8)
def _binary(build: Build, named: str | None) -> tuple[Zebin, Device]:
    """As the driver does, this builds a binary again from its SPIR-V if it is for another GPU."""
    device = device_named(named or DEFAULT_DEVICE)
    if build.has_binary and len(build.images) == 1:
        given = [(item, _device_of(item, device)) for item in binaries_in(build.images[0])]
        suited = [pair for pair in given if pair[1].ip.split(".")[:2] == device.ip.split(".")[:2]]
        if suited or not named:
            return (suited or given)[0]
        others = ", ".join(gpu.name for _, gpu in given)
        require(build.sources, f"this GPU binary is for {others}, and cannot run on {named}")
    require(build.sources, "GPU binaries without their SPIR-V cannot be linked")
    platform_of(device)
    return Zebin(_built(build, device, named)), device


def _device_of(binary: Zebin, stated: Device) -> Device:
    if device := find_device(binary.ip_version or stated.ip):
        return device
    raise LoweringError(f"this GPU binary is for the unknown device {binary.ip_version}")


def _built(build: Build, device: Device, named: str | None) -> bytes:
    sources, flags = build.sources, build.flags.split()
    if len(sources) > 1:
        module = read_images(sources)
        if not all(map(image.is_esimd, module.listing.kernels())):
            flags = [word for word in flags if word not in ocloc.VECTOR_OPTIONS.split()]
        sources = (spirv.translate(spirv.assemble(llvm21_text(module))),)
    code, options = with_user_lines(sources[0]), " ".join(flags)
    try:
        entry = cache.key(toolchain.back_end_identity(), device.ip, options, code)
        return cache.cached("binaries", entry, lambda: ocloc.build_with(code, device.ip, options))
    except LoweringError as error:
        raise BackEndError(
            f"the GPU's compiler cannot build it for {device.name}: {error.message}",
            kernel=error.kernel,
            location=error.location,
            note=error.note
            or (None if named else "name the GPU that the program is meant for, with --device"),
        ) from None


def outline(build: Build, options: Options) -> tuple[list[image.KernelInfo], Module, Device]:
    """With a module of its variables."""
    binary, device = _binary(build, options.device)
    platform_of(device)
    module = empty_module()
    define_variables(module.listing, binary)
    return list(map(_outline, binary.kernels.values())), module, device


def _outline(kernel: Kernel) -> image.KernelInfo:
    return image.KernelInfo(
        kernel.name,
        readable(kernel.name),
        interface.parameters_of(kernel),
        interface.required_size(kernel),
        kernel.setting("simd_size"),
        kernel.setting("slm_size"),
    )


def lifted(build: Build, symbol: str, options: Options, source: Listing | None = None) -> Translation:
    """With its `source`, the host sets its arguments and holds its variables as that has them."""
    binary, device = _binary(build, options.device)
    require(symbol in binary.kernels, "the GPU's compiler has left it out of the binary")
    kernel = binary.kernels[symbol]
    parameters = (
        image.outline(source.functions[symbol]).parameters if source else interface.parameters_of(kernel)
    )
    for position, (given, bound) in enumerate(zip(parameters, interface.parameters_of(kernel), strict=False)):
        if given[0] is ArgumentKind.LOCAL and bound[0] is ArgumentKind.VALUE and bound[1]:
            raise BackEndError(
                f"its binary takes argument {position} for a value, so that this local accessor gets no SLM"
            )
    module = lift(binary, kernel, device, parameters, options.profile)
    if source:  # the scalar back end puts constants among the variables
        for name in module.listing.variables.keys() - set(image.shared_variables(source)):
            module.listing.variables[name].make_constant()
    traits = Trait.IS_BINARY | Trait.HAS_LANES * interface.is_simt(kernel)
    traits |= Trait.IS_HANDWRITTEN * (not build.sources)
    return Translation(
        module, symbol, options._replace(device=device.ip, debug=False), Trait(traits), way=Way.BINARY
    )
