"""esimd-run: runs a SYCL program with its ESIMD kernels on the CPU."""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from esimd_lower._commands.entry import run_command
from esimd_lower._cpu.activation import environment
from esimd_lower._cpu.library import write_layer
from esimd_lower._cpu.request import Check
from esimd_lower._errors import LoweringError
from esimd_lower._tools import supervision
from esimd_lower._version import __version__


def _device(name: str) -> str:
    from esimd_lower._devices import DEVICES

    if name not in DEVICES:
        raise argparse.ArgumentTypeError(f"'{name}' is none of {', '.join(DEVICES)}")
    return name


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="esimd-run",
        usage="%(prog)s [--check[=races]] [--check-json=FILE] [--device=D] PROGRAM [ARGS...]",
        description="Run a SYCL program, built by icpx or esimd-c++, with its ESIMD kernels on the CPU.",
        epilog="The exit status is 1 after a finding, 2 for bad usage, and otherwise the program's.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--check", action="store_const", const="memory", help="report bad accesses, with their source lines")
    # Spelled out, because an optional value would swallow PROGRAM.
    add("--check=races", dest="check", action="store_const", const="races", help="report data races too")
    add("--check-json", metavar="FILE", help="write the findings to FILE as JSON too; implies --check")
    add(
        "--device",
        type=_device,
        metavar="D",
        help="answer as tgllp, dg2, pvc or bmg, and refuse what it lacks (default: as dg2, refusing nothing)",
    )
    add("--version", action="version", version=f"%(prog)s {__version__}")
    add("command", nargs=argparse.REMAINDER, metavar="PROGRAM [ARGS...]", help="what to run")
    return parser


def _run(command: list[str], options: argparse.Namespace) -> int:
    """The exit status, or the negative number of the signal to end with."""
    with tempfile.TemporaryDirectory(prefix="esimd-run-", ignore_cleanup_errors=True) as folder:
        findings = Path(folder, "findings")
        findings.mkdir()
        variables = environment(write_layer(folder), findings, Check.named(options.check), options.device)
        status, _ = supervision.supervise(command, variables)
        if status == -signal.SIGABRT and _explain_abort(command[0], options.device or "dg2"):
            status = 1
        has_news = options.check_json is not None or os.listdir(findings)
        return _report(findings, status, options) if has_news else status


def _explain_abort(program: str, device: str) -> bool:
    from esimd_lower._cpu.ahead_of_time import explain_failure

    if refusal := explain_failure(program, device):
        print(f"esimd-run: {refusal}", file=sys.stderr)
    return bool(refusal)


def _report(folder: Path, status: int, options: argparse.Namespace) -> int:
    from esimd_lower._checks import report
    from esimd_lower._cpu.crashes import read_crashes
    from esimd_lower._cpu.findings import read_outcome
    from esimd_lower._tools.files import write_atomically

    outcome = read_outcome(folder)
    for finding in outcome.findings:
        print(finding, file=sys.stderr)
    if outcome.findings:
        print(f"esimd-run: {report.total(outcome.findings)}", file=sys.stderr)
    crashes = read_crashes(folder, was_checked=bool(options.check))
    for crash in crashes:
        print(f"esimd-run: {crash}", file=sys.stderr)
    if options.check_json is not None:
        write_atomically(options.check_json, report.as_json(outcome.findings))
    # A refusal reaches the program as an exception. One that it does not catch ends in `abort`.
    return 1 if outcome.findings or crashes or (outcome.was_refused and status == -signal.SIGABRT) else status


def main(arguments: Sequence[str] | None = None) -> int:
    return run_command(lambda: _main(arguments))


def _main(arguments: Sequence[str] | None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        parser.error("name the program to run")
    if options.check_json is not None:
        options.check = options.check or "memory"
    try:
        return _run(command, options)
    except LoweringError as error:
        print(f"esimd-run: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
