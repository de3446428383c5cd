"""The work of `esimd-lower`: read, merge, lower, write."""

import argparse
import sys
import time

from esimd_lower._api import Module, blaming
from esimd_lower._commands.inputs import Inputs
from esimd_lower._ir import Module as IRModule
from esimd_lower._ir import parts
from esimd_lower._ir.names import readable
from esimd_lower._options import Options
from esimd_lower._pipeline import run_pipeline
from esimd_lower._reader import read_module
from esimd_lower._sharding.lowering import lower_in_shards
from esimd_lower._sharding.shards import FEWEST_KERNELS, find_shards
from esimd_lower._tools.files import encode_text, write_atomically
from esimd_lower._tools.streams import write_out
from esimd_lower.passes import BY_NAME, Pass, name_of


class _Observer:
    """Prints and times passes, on standard error as LLVM's tools do."""

    def __init__(self, printed: list[str]) -> None:
        self._printed = printed
        self.seconds: list[tuple[str, float]] = []

    def run(self, step: Pass, module: IRModule, options: Options) -> None:
        start = time.perf_counter()
        step(module, options)
        self.seconds.append((name_of(step), time.perf_counter() - start))
        if name_of(step) in self._printed:
            print(f"; *** IR Dump After {name_of(step)} ***\n{module}", file=sys.stderr, flush=True)

    def print_times(self, total: float) -> None:
        rest = total - sum(seconds for _, seconds in self.seconds)
        lines = ["   seconds   share  pass"]
        for name, seconds in (*self.seconds, ("(reading, verifying, writing)", rest), ("total", total)):
            lines.append(f"{seconds:10.4f}  {seconds / total:6.1%}  {name}")
        print("\n".join(lines), file=sys.stderr, flush=True)


def lower_files(arguments: argparse.Namespace, inputs: Inputs, may_shard: bool) -> IRModule:
    start = time.perf_counter()
    options = Options(
        arguments.accessors, arguments.device, arguments.honor_noinline, not arguments.no_widen_messages
    )
    observer = _Observer(list(BY_NAME) if arguments.print_after_all else arguments.print_after)
    steps = None if arguments.passes is None else [BY_NAME[name] for name in arguments.passes]
    if may_shard:
        module = _lower_quickly(inputs, options)
    else:
        module = _merge(inputs.files)
        run_pipeline(module, options, steps, observer.run)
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
        observer.print_times(time.perf_counter() - start)
    return module


def _lower_quickly(inputs: Inputs, options: Options) -> IRModule:
    """In shards if it can be done. They read bitcode, which text and merged inputs must first become."""
    if inputs.shards and (lowered := lower_in_shards(inputs.shards, options)):
        return lowered
    module = _merge(inputs.files)
    is_worth_writing = not inputs.shards and len(module.function_names()) >= FEWEST_KERNELS
    shards = find_shards(module.bitcode()) if is_worth_writing else None
    if shards and (lowered := lower_in_shards(shards, options)):
        return lowered
    run_pipeline(module, options)
    return module


def _merge(inputs: list[tuple[str, bytes]]) -> IRModule:
    merged = None
    for name, data in inputs:
        with blaming(name):
            module = read_module(data)
            if merged is None:
                merged = module
            else:
                merged.link(module)
    assert merged is not None
    return merged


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
    from esimd_lower._report import as_json, as_text, survey

    return (as_json if style == "json" else as_text)(survey(module, options))


def _split(module: IRModule, folder: str) -> None:
    from pathlib import Path

    from esimd_lower._saved import Kernel, save_kernels

    listing = module.listing
    files = [Kernel(k.name, readable(k.name), str(parts.extract(listing, k.name))) for k in listing.kernels()]
    save_kernels(Path(folder), files, complete=True)
