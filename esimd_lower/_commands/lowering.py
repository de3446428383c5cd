"""The work of `esimd-lower`: read, merge, lower, write."""

import argparse
import sys

from esimd_lower._api import Module, blaming
from esimd_lower._commands.own_passes import chosen_passes, pass_name
from esimd_lower._gpu.invoke_simd import resolved
from esimd_lower._gpu.spirv_input import read_input
from esimd_lower._ir import Module as IRModule
from esimd_lower._ir import parts
from esimd_lower._ir.names import readable
from esimd_lower._ir.passes import Runner
from esimd_lower._tools.files import MAX_FILE_BYTES, encode_text, read_bytes, write_atomically
from esimd_lower._tools.streams import read_in, write_out
from esimd_lower.passes.options import Options
from esimd_lower.passes.order import BY_NAME
from esimd_lower.passes.pipeline import run_pipeline


def lower_files(arguments: argparse.Namespace) -> IRModule:
    options = Options(
        arguments.accessors,
        arguments.device,
        arguments.honor_noinline,
        not arguments.no_widen_messages,
        no_workarounds=tuple(arguments.no_workaround),
        no_tunings=tuple(arguments.no_tuning),
    )
    steps = chosen_passes(arguments)
    every = {*BY_NAME, *map(pass_name, arguments.load_pass)}
    runner = Runner(
        every if arguments.print_after_all else arguments.print_after,
        every if arguments.print_before_all else arguments.print_before,
        arguments.print_changed,
    )
    module = _merge(arguments.inputs)
    module = resolved(module) if arguments.passes is None else module
    run_pipeline(module, options, steps, runner)
    report = _report(module, options, arguments.report) if arguments.report else ""
    if arguments.split:
        _split(module, arguments.output)
    elif arguments.output not in (None, "-"):
        write_atomically(arguments.output, _encode(module, options, arguments.emit))
    elif arguments.output or not arguments.report:
        write_out(_encode(module, options, arguments.emit))
    if arguments.output == "-":
        print(report, end="", file=sys.stderr, flush=True)
    else:
        write_out(report)
    if arguments.time_passes:
        runner.print_times()
    return module


def _merge(names: list[str]) -> IRModule:
    merged, *others = map(_read, names)
    for name, module in zip(names[1:], others, strict=True):
        with blaming(_shown(name)):
            merged.link(module)
    return merged


def _shown(name: str) -> str:
    return "<stdin>" if name == "-" else name


def _read(name: str) -> IRModule:
    with blaming(_shown(name)):
        return read_input(read_in(MAX_FILE_BYTES + 1) if name == "-" else read_bytes(name, MAX_FILE_BYTES))


def _encode(module: IRModule, options: Options, format: str) -> bytes:
    result = Module(module, options, None)
    if format == "bin":
        return result.binary(options.device or "")
    return (
        result.spirv()
        if format == "spv"
        else result.bitcode()
        if format == "bc"
        else encode_text(result.text)
    )


def _report(module: IRModule, options: Options, style: str) -> str:
    from esimd_lower._gpu.report import as_json, as_text, survey

    return (as_json if style == "json" else as_text)(survey(module, options))


def _split(module: IRModule, folder: str) -> None:
    from pathlib import Path

    from esimd_lower._driver.saved import Kernel, save_kernels

    listing = module.listing
    files = [Kernel(k.name, readable(k.name), str(parts.extract(listing, k.name))) for k in listing.kernels()]
    save_kernels(Path(folder), files, complete=True)
