"""esimd-run: runs a SYCL program with its ESIMD kernels on the CPU."""

import argparse
import functools
import gc
import os
import signal
import stat
import sys
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from esimd_lower._commands.devices import device_argument, device_table
from esimd_lower._commands.entry import run_command
from esimd_lower._cpu import activation, server, verdict
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.options import RACE_SHORTCUTS, SPEED_UPS, Options
from esimd_lower._errors import LoweringError
from esimd_lower._genx.devices import DEFAULT_DEVICE
from esimd_lower._native.abi import Check, Mode
from esimd_lower._native.library import write_layer
from esimd_lower._tools import supervision
from esimd_lower._tools.streams import write_out
from esimd_lower._version import __version__

if TYPE_CHECKING:
    from esimd_lower._commands.reporting import Reporter


def _names(text: str, known: Collection[str]) -> tuple[str, ...]:
    for name in text.split(","):
        if name not in known:
            raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(known)}")
    return tuple(text.split(","))


def _all_passes() -> Collection[str]:
    from esimd_lower._cpu.pipeline import BY_NAME  # which loads LLVM

    return BY_NAME


def _passes(text: str) -> tuple[str, ...]:
    return _names(text, _all_passes())


def _speed_ups(text: str) -> tuple[str, ...]:
    return _names(text, (*SPEED_UPS, *RACE_SHORTCUTS))


def _checks(text: str) -> Check:
    try:
        return Check.named(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _seed(text: str) -> int:
    if text and not (text.isdecimal() and int(text) < 2**64):
        raise argparse.ArgumentTypeError(f"'{text}' is no whole number below 2**64")
    return int(text) if text else int.from_bytes(os.urandom(3))


def _translation_options(options: argparse.Namespace) -> Options:
    printed = tuple(_all_passes()) if options.print_after_all else options.print_after
    skipped = (*options.skip_passes, *["suspend-at-barriers"] * (options.shuffle is not None))
    skipped = SPEED_UPS if options.debug else skipped
    return Options(
        options.check,
        options.device,
        skipped,
        printed,
        options.time_passes,
        options.debug,
        options.profile is not None,
        options.mode,
    ).completed()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="esimd-run",
        usage="%(prog)s [OPTIONS] PROGRAM [ARGS...]",
        description="Run a SYCL program, built by icpx or esimd-c++, with its ESIMD kernels on the CPU.",
        epilog="The exit status is 1 after an error, 2 for bad usage, and otherwise the program's.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--device",
        type=device_argument,
        metavar="D",
        help=f"answer as this GPU, and refuse what it lacks (default: as {DEFAULT_DEVICE}, refusing nothing)",
    )
    add("--list-devices", action="store_true", help="list the GPUs, and run nothing")
    add(
        "--debug",
        action="store_true",
        help="keep lines and variables for a debugger: esimd-run --debug gdb ./app",
    )
    add(
        "--profile",
        metavar="[=FILE]",
        help="count what each line moves, and print that or write it; implies --check",
    )
    add(
        "--binary",
        action="store_true",
        help="build each kernel for the GPU with ocloc, and run that machine code",
    )
    add(
        "--compare",
        action="store_true",
        help="run each launch as IR and as machine code, and report differences; implies --check",
    )
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add = parser.add_argument_group("checking").add_argument
    more = "races, uninit, nan or all"
    add("--check", type=_checks, default=Check.NOTHING, metavar="[=LIST]", help=f"memory, and also {more}")
    add("--check-json", metavar="FILE", help="write the findings to FILE as JSON too; implies --check")
    add("--check-sarif", metavar="FILE", help="the same as SARIF")
    add(
        "--suppress", action="append", default=[], metavar="FILE", help="leave out the findings that it lists"
    )
    add("--write-suppressions", metavar="FILE", help="add this run's findings to FILE; implies --check")
    add("--warnings-as-errors", action="store_true", help="let a warning fail the run too")
    add("--shuffle", type=_seed, metavar="[=SEED]", help="run groups and work-items in another legal order")
    add = parser.add_argument_group("looking at the translation").add_argument
    add("--list-passes", action="store_true", help="list the passes, and run nothing")
    add("--print-after", type=_passes, default=(), metavar="A,B", help="print the IR after these passes")
    add("--print-after-all", action="store_true", help="print the IR after each pass")
    add("--time-passes", action="store_true", help="print the time that each pass took")
    add(
        "--skip-passes",
        type=_speed_ups,
        default=(),
        metavar="A,B",
        help=f"any of {', '.join((*SPEED_UPS, *RACE_SHORTCUTS))}",
    )
    add("--passes", type=_passes, metavar="A,B", help="run only these on a file of GenX IR, and print it")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="PROGRAM [ARGS...]", help="what to run")
    return parser


def _run(command: list[str], options: argparse.Namespace) -> int:
    """The exit status, or the negative number of the signal to end with."""
    translating = _translation_options(options)
    with (
        tempfile.TemporaryDirectory(prefix="esimd-run-", ignore_cleanup_errors=True) as folder,
        server.forked(folder),
    ):
        findings = Path(folder, "findings")
        findings.mkdir()

        @functools.cache
        def reporter() -> "Reporter":
            from esimd_lower._commands.reporting import Reporter  # which can load while the program starts

            return Reporter(findings, command[0], options)

        suppressions = reporter().suppressions if options.suppress else ()  # a bad file is refused here
        if options.check and options.write_suppressions is None:
            verdict.write_rules(folder, suppressions, options.warnings_as_errors)
        layer = write_layer(folder)
        variables = environment(command, layer, folder, findings, translating, options.shuffle)
        if options.shuffle is not None:
            print(
                f"esimd-run: to repeat this order, give --shuffle={options.shuffle}",
                file=sys.stderr,
                flush=True,
            )
        status, _ = supervision.supervise(command, variables, lambda: reporter().look())
        if status == -signal.SIGABRT and _explain_abort(command[0], options.device or DEFAULT_DEVICE):
            status = 1
        if findings.stat().st_mode & stat.S_ISVTX:  # `die` in failures.c has ended one of the processes
            status = 1
        gc.freeze()  # or Python's exit would take a hundredth of a second to collect its modules
        return reporter().conclude(status)


def _explain_abort(program: str, device: str) -> bool:
    from esimd_lower._cpu.aborts import explain_failure

    if refusal := explain_failure(program, device):
        print(f"esimd-run: {refusal}", file=sys.stderr)
    return bool(refusal)


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(lambda: _main(arguments))


def _main(arguments: Sequence[str] | None) -> int:
    parser = _parser()
    given = list(sys.argv[1:] if arguments is None else arguments)
    # An optional value would swallow PROGRAM, so these options are given an empty one.
    options = parser.parse_args(
        [f"{word}=" if word in ("--check", "--shuffle", "--profile") else word for word in given]
    )
    command = given[len(given) - len(options.command) :]
    command = command[1:] if command[:1] == ["--"] else command
    if options.list_passes:
        from esimd_lower._commands.cpu_passes import list_passes

        return list_passes()
    if options.list_devices:
        write_out(device_table())
        return 0
    if not command:
        parser.error("name the program to run")
    options.mode = Mode.named(options.binary, options.compare)
    if options.debug and options.mode:
        parser.error("--debug needs the variables of the source, which machine code has lost")
    if {options.check_json, options.check_sarif, options.write_suppressions, options.profile} != {
        None
    } or options.compare:
        options.check |= Check.MEMORY
    try:
        if options.passes:
            from esimd_lower._commands.cpu_passes import run_passes

            return run_passes(options.passes, command, _translation_options(options))
        if options.debug and "gdb" in os.path.basename(command[0]).split("-"):
            command[1:1] = "-ix", os.fspath(Path(activation.__file__).with_name("in_gdb.py"))
        return _run(command, options)
    except LoweringError as error:
        print(f"esimd-run: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
