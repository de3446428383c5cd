"""The code of ordinary kernels, with the functions that they call by `invoke_simd`."""

import itertools
import re
from collections.abc import Iterator, Sequence

from esimd_lower._findings.kernel_names import shortened
from esimd_lower._genx.devices import device_named
from esimd_lower._gpu import ocloc
from esimd_lower._gpu.spirv_words import INVOKE_SIMD_NAME
from esimd_lower._inspect import back_end
from esimd_lower._inspect.assembly import give_lines, read_steps
from esimd_lower._inspect.figures import Kernel, Place, Step
from esimd_lower._inspect.kernels import kernel_of
from esimd_lower._ir.names import readable
from esimd_lower._ir.source import user_frame
from esimd_lower._xe.instructions import disassembly
from esimd_lower._xe.lines import frames_at
from esimd_lower._xe.program import code_addresses
from esimd_lower._xe.zebin import Zebin

_ADDRESS = re.compile(r"^/\* \[(\w+)\] +\*/(?! *illegal)", re.MULTILINE)
_REGISTER = re.compile(r"\br(\d+)")


def _steps(binary: Zebin, section: str, device: str) -> list[Step]:
    text = disassembly(binary.content(section), device_named(device), "-Xprint-pc").decode()
    steps = read_steps(re.sub(r"(?m)^/\*.*?\*/", "", text))
    addresses = [code_addresses(binary)[section] + int(digits, 16) for digits in _ADDRESS.findall(text)]
    for step, chain in zip(steps, frames_at(binary, addresses), strict=True):
        frame = user_frame(chain)
        step.place = Place(frame.file, frame.line) if frame and not frame.in_library else None
    return steps


def _place_invoked(steps: list[Step], dumped: list[Step]) -> None:
    """Functions of `invoke_simd` follow the kernel's end. Only the dump has their lines."""
    end = max(number for number, step in enumerate(steps) if "EOT" in step.text)
    pairs = list(zip(steps[:end:-1], reversed(dumped), strict=False))[::-1]
    last = next((twin.place for _, twin in pairs if twin.place), None)
    for step, twin in pairs:
        step.place = last = step.place or twin.place or last


def is_sycls_own(symbol: str) -> bool:
    """As its fills and copies are, which the user did not write."""
    return shortened(readable(symbol)).startswith("sycl::")


def ordinary_kernels(spirv: bytes, symbols: Sequence[str], device: str, options: str) -> Iterator[Kernel]:
    binary = Zebin(ocloc.build_with(spirv, device, f"-g {options}"))
    dumped = back_end.scalar_steps(spirv, device, f"-g {options}") if INVOKE_SIMD_NAME in spirv else {}
    shared = set(code_addresses(binary)) - {kernel.section for kernel in binary.kernels.values()}
    for symbol in symbols:
        described = binary.kernels[symbol]
        steps = _steps(binary, described.section, device)
        calls = described.setting("has_stack_calls")
        places = [step.place for step in steps if step.place]
        if is_invoking := calls and symbol in dumped:
            _place_invoked(steps, dumped[symbol])
        for section in sorted(shared) if calls else ():
            steps += _steps(binary, section, device)
        give_lines(steps, places[0] if places else None, has_own_code=True)
        touched = set(itertools.chain.from_iterable(_REGISTER.findall(step.text) for step in steps))
        kernel = kernel_of(symbol, device, described, steps, len(touched), None)
        kernel.kind = "invoke_simd" if is_invoking else "ordinary"
        kernel.local_accessors = sum(
            item.get("addrspace") == "local" for item in described.entries("payload_arguments")
        )
        if kernel.lines or not is_sycls_own(symbol):
            yield kernel
