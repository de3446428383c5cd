"""`esimd-lower --report`: what each kernel takes and does."""

import collections
import dataclasses
import json
import warnings
from dataclasses import dataclass

from esimd_lower._errors import LoweringWarning
from esimd_lower._genx import intrinsics as genx
from esimd_lower._genx.decode import decode_as
from esimd_lower._genx.operations import Barrier, MemoryOp
from esimd_lower._gpu import ocloc
from esimd_lower._gpu.output import to_binary
from esimd_lower._ir import Instruction, Listing, Module, Parameter, types
from esimd_lower.metadata import Argument, Kernel, read_kernels
from esimd_lower.passes.options import Options

_FORMAT_VERSION = 1
_SPACES = {types.GLOBAL: "pointer", types.GENERIC: "pointer", types.CONSTANT: "constant", types.LOCAL: "SLM"}


@dataclass
class _KernelReport:
    name: str
    readable_name: str
    arguments: list[dict[str, str]]
    slm_bytes: int
    barriers: int
    """The places at which the whole work-group meets."""
    named_barriers: int
    messages: dict[str, int]
    instructions: int | None = None
    spill_bytes: int | None = None


def survey(module: Module, options: Options) -> list[_KernelReport]:
    reports = [_survey_kernel(module.listing, kernel) for kernel in read_kernels(module.listing).values()]
    if options.device and reports:
        # ocloc names a file after each kernel, which fails for a long name or one with a slash.
        renamed, names = module.copy(), [f"esimd_report_{index}" for index in range(len(reports))]
        for report, name in zip(reports, names, strict=True):
            renamed.rename_function(report.name, name)
        with warnings.catch_warnings(action="ignore", category=LoweringWarning):  # of ordinary kernels
            binary = to_binary(renamed, options, options.device)
        compiled = ocloc.disassemble(binary, options.device)
        for report, name in zip(reports, names, strict=True):
            report.instructions, report.spill_bytes = compiled[name].instructions, compiled[name].spill_bytes
    return reports


def _survey_kernel(listing: Listing, kernel: Kernel) -> _KernelReport:
    functions = (listing.functions.get(name) for name in listing.reachable([kernel.name]))
    instructions = [item for function in functions if function for item in function.instructions()]
    arguments = [
        {
            "type": parameter.byval or parameter.type,
            "binding": _binding(parameter, argument),
            "descriptor": argument.descriptor,
        }
        for parameter, argument in zip(
            listing.functions[kernel.name].parameters, kernel.arguments, strict=True
        )
    ]
    messages = collections.Counter(filter(None, map(_message, instructions)))
    return _KernelReport(
        kernel.name,
        kernel.readable_name,
        arguments,
        kernel.slm_bytes,
        sum(map(_is_barrier, instructions)),
        kernel.named_barriers,
        dict(sorted(messages.items())),
    )


def _binding(parameter: Parameter, argument: Argument) -> str:
    if "image" in argument.descriptor or "spirv.Image" in parameter.type:
        return "image"
    if argument.kind:
        return "surface"
    space = None if parameter.byval else types.address_space(parameter.type)
    return "value" if space is None else "local" if space == types.LOCAL else "pointer"


def _is_barrier(call: Instruction) -> bool:
    return any(half.is_wait and half.id is None for half in decode_as(Barrier, call))


def _message(instruction: Instruction) -> str | None:
    if intrinsic := genx.identify(instruction.callee or ""):
        return intrinsic.stem if intrinsic in genx.MESSAGES else None
    for access in decode_as(MemoryOp, instruction):
        if access.is_message:
            return instruction.stem.removeprefix("llvm.")
        space = _SPACES.get(types.address_space(access.place.type) or types.PRIVATE)
        if space and instruction.opcode in ("load", "store") and "@__spirv_BuiltIn" not in instruction.text:
            shape = "block" if types.lanes(instruction.stated_type) > 1 else "scalar"
            return f"{space} {shape} {instruction.opcode}"
    return None


def as_json(reports: list[_KernelReport]) -> str:
    return (
        json.dumps({"version": _FORMAT_VERSION, "kernels": list(map(dataclasses.asdict, reports))}, indent=2)
        + "\n"
    )


def as_text(reports: list[_KernelReport]) -> str:
    return "\n".join(map(_table, reports)) or "no ESIMD kernels\n"


def _table(report: _KernelReport) -> str:
    rows = [
        (f"argument {index}", f"{item['binding']:8} {item['descriptor']:9} {item['type']}")
        for index, item in enumerate(report.arguments)
    ]
    rows += [
        ("SLM", f"{report.slm_bytes} bytes"),
        ("barriers", f"{report.barriers} work-group, {report.named_barriers} named"),
        ("messages", ", ".join(f"{count} x {name}" for name, count in report.messages.items()) or "none"),
    ]
    if report.instructions is not None:
        rows += [("instructions", str(report.instructions)), ("spills", f"{report.spill_bytes} bytes")]
    return "".join([f"kernel {report.readable_name}\n", *(f"  {label:13} {text}\n" for label, text in rows)])
