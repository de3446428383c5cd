"""The command line of `esimd-lower`."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence

from esimd_lower._commands.devices import device_argument
from esimd_lower._commands.entry import run_command
from esimd_lower._commands.guard import run_guarded
from esimd_lower._version import __version__
from esimd_lower.passes.options import tunings_named, workarounds_named

_FORMATS = ("ll", "bc", "spv", "bin")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _chosen_by(named: Callable[[list[str]], tuple[str, ...]]) -> Callable[[str], tuple[str, ...]]:
    def read(text: str) -> tuple[str, ...]:
        try:
            return named(_names(text))
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return read


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="esimd-lower",
        description="Lower the ESIMD code in DPC++'s LLVM IR for Intel's vector back end.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="a .ll, .bc or .spv file, or -; several are merged")
    add("-o", dest="output", metavar="OUTPUT", help="a .ll, .bc, .spv or .bin file, or - (the default)")
    add("--emit", choices=_FORMATS, help="the output's format, where its name does not tell")
    add(
        "--split",
        action="store_true",
        help="write one .ll file per kernel, and an index, into the folder OUTPUT",
    )
    add("--accessors", choices=("auto", "surface", "pointer"), default="auto", help="how buffers are bound")
    add(
        "--device",
        type=device_argument,
        metavar="D",
        help="the GPU to check the code against and to build .bin for",
    )
    add(
        "--report", action="store_const", const="text", help="print each kernel's arguments, SLM and messages"
    )
    add("--report=json", "--json", dest="report", action="store_const", const="json", help="the same as JSON")
    add("--honor-noinline", action="store_true", help="keep the calls to your own noinline functions")
    add("--no-widen-messages", action="store_true", help="keep each memory message as the source wrote it")
    add(
        "--no-workaround",
        type=_chosen_by(workarounds_named),
        action="extend",
        default=[],
        metavar="A,B",
        help="leave out these ways round the back end's defects, or 'all'",
    )
    add(
        "--no-tuning",
        type=_chosen_by(tunings_named),
        action="extend",
        default=[],
        metavar="A,B",
        help="leave out these rewrites for faster GPU code, or 'all'",
    )
    add("--version", action="version", version=f"esimd-lower {__version__}")

    add = parser.add_argument_group("passes").add_argument
    add("--passes", type=_names, metavar="A,B", help="run these in place of the default pipeline")
    add("--load-pass", action="append", default=[], metavar="FILE.py", help="add a pass of your own")
    add("--stop-after", metavar="PASS", help="run no pass after this one")
    for when in ("before", "after"):
        purpose = f"print the IR {when}"
        add(
            f"--print-{when}",
            type=_names,
            action="extend",
            default=[],
            metavar="A,B",
            help=f"{purpose} these",
        )
        add(f"--print-{when}-all", action="store_true", help=f"{purpose} each pass")
    add(
        "--print-changed", action="store_const", const="full", help="print the IR after passes that change it"
    )
    add(
        "--print-changed=diff",
        dest="print_changed",
        action="store_const",
        const="diff",
        help="only the changes",
    )
    add("--time-passes", action="store_true", help="print the time that each pass took")

    tasks = parser.add_argument_group("other tasks").add_mutually_exclusive_group()
    for flag, purpose in {
        "--list-passes": "list the passes",
        "--list-devices": "list the GPUs, with their limits and their other names",
        "--install-toolchain": "fetch DPC++, ocloc and the GPU driver, unless they are found",
        "--show-toolchain": "say which tools were found, and how to get the others",
        "--print-include-dir": "print the folder of the C++ headers",
        "--clear-cache": "delete all cached results",
    }.items():
        tasks.add_argument(
            flag, dest="task", action="store_const", const=flag[2:].replace("-", "_"), help=purpose
        )
    return parser


def _check_usage(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if not arguments.inputs:
        parser.error("no input file")
    if arguments.inputs.count("-") > 1:
        parser.error("standard input can be read only once")
    output = arguments.output
    if arguments.split:
        if output in (None, "-") or arguments.emit not in (None, "ll"):
            parser.error("--split writes .ll files, and needs -o FOLDER")
    elif arguments.emit is None:
        is_stream = output in (None, "-") or output.startswith("/dev/")
        suffix = os.path.splitext(output or "")[1][1:].lower()
        if suffix not in _FORMATS and not is_stream:
            parser.error(
                f"cannot tell the format of '{output}': name it .ll, .bc, .spv or .bin, or use --emit"
            )
        arguments.emit = suffix if suffix in _FORMATS else "ll"
    if arguments.emit == "bin" and not arguments.device:
        parser.error("a .bin file needs --device")
    named = {*(arguments.passes or ()), *arguments.print_after, *arguments.print_before, arguments.stop_after}
    if named := named - {None}:
        from esimd_lower._commands.own_passes import pass_name
        from esimd_lower.passes.order import BY_NAME

        for name in sorted(named - {*BY_NAME, *map(pass_name, arguments.load_pass)}):
            parser.error(f"unknown pass '{name}'; --list-passes shows them all")


def main(argv: Sequence[str] | None = None) -> int:
    return run_command(lambda: _main(argv))


def _main(argv: Sequence[str] | None) -> int:
    gc.disable()  # the process is short-lived, and collecting would walk every instruction again and again
    parser = _parser()
    arguments = parser.parse_intermixed_args(sys.argv[1:] if argv is None else argv)
    if arguments.task:
        from esimd_lower._commands import tasks

        return run_guarded(getattr(tasks, arguments.task), parser.prog)
    _check_usage(parser, arguments)

    results = []  # kept until the process ends, as freeing a large module takes time

    def work() -> None:
        from esimd_lower._commands.lowering import lower_files

        results.append(lower_files(arguments))

    return run_guarded(work, ", ".join("<stdin>" if name == "-" else name for name in arguments.inputs))
