"""esimd-inspect: shows what the GPU will run."""

import argparse
import os
import sys
from collections.abc import Sequence

from esimd_lower._commands.devices import device_argument
from esimd_lower._commands.entry import run_command
from esimd_lower._commands.guard import run_guarded
from esimd_lower._errors import LoweringError
from esimd_lower._genx.devices import find_device
from esimd_lower._inspect import text
from esimd_lower._inspect.differences import Comparison
from esimd_lower._inspect.figures import EXECUTED, MEASURES, Kernel
from esimd_lower._tools.files import write_atomically
from esimd_lower._tools.streams import write_out
from esimd_lower._version import __version__

_USUAL_DEVICES = ("dg2", "bmg", "pvc")


def _limit(given: str) -> tuple[str, int]:
    key, _, most = given.partition("=")
    if key not in MEASURES or not most.isdecimal():
        raise argparse.ArgumentTypeError(f"'{given}' is not NAME=NUMBER, with one of {', '.join(MEASURES)}")
    return key, int(most)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="esimd-inspect",
        usage="%(prog)s FILE [OPTIONS] [-- COMPILER OPTIONS]",
        description="Show the GPU code of SYCL kernels, and what each line of the source costs.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a program, library, object, archive, SPIR-V, IR or C++ source")
    usual = ", ".join(_USUAL_DEVICES)
    add("--device", type=device_argument, metavar="D", help=f"default: the first of {usual} that suits")
    add("--large-registers", action="store_true", help="give each kernel 256, as -Xs -doubleGRF does")
    add("--kernel", default="", metavar="PATTERN", help="only those whose name holds or matches this")
    add("--json", action="store_true", help="print JSON")
    add("--asm", action="store_true", help="print the assembly; with --diff, a unified diff of it")
    add("--html", metavar="OUT", help="write a page, with source beside assembly")
    add("--diff", metavar="OTHER", help="compare with an earlier build, or with another device")
    add("--profile", metavar="FILE", help="show the counts of esimd-run --profile=FILE too")
    add("--diff-profile", metavar="FILE", help="the same for the other side of --diff")
    add(
        "--limit",
        type=_limit,
        action="append",
        default=[],
        metavar="NAME=N",
        help="fail if a kernel has more",
    )
    add(
        "--no-spills",
        action="append_const",
        dest="limit",
        const=("spill_bytes", 0),
        help="--limit spill_bytes=0",
    )
    add("--version", action="version", version=f"%(prog)s {__version__}")
    return parser


def _kernels(path: str, devices: Sequence[str], options: argparse.Namespace) -> list[Kernel]:
    from esimd_lower._inspect.inputs import modules_in
    from esimd_lower._inspect.survey import Request, survey
    from esimd_lower._tools.parallel import map_in_processes

    errors = []
    try:
        modules = modules_in(path, options.flags, devices[0] if len(devices) == 1 else None)
        for device in devices:
            requests = [
                Request(module, device, options.kernel, options.large_registers) for module in modules
            ]
            try:
                found = map_in_processes(survey, requests)
            except LoweringError as error:
                errors.append(error)
                continue
            if kernels := {kernel.symbol: kernel for own in found for kernel in own}:
                return sorted(kernels.values(), key=lambda kernel: kernel.kind != "esimd")
            if options.kernel:
                raise LoweringError(
                    f"no kernel matches '{options.kernel}'", note="leave out --kernel to see all"
                )
            raise LoweringError(
                "it has no ESIMD kernel, nor any other", note="a kernel must be submitted somewhere"
            )
        raise errors[0]
    except LoweringError as error:
        error.file = path
        raise


def _completed(kernels: list[Kernel], profile: str | None) -> list[Kernel]:
    from esimd_lower._inspect.executed import add_profile
    from esimd_lower._inspect.model import model_of

    if profile:
        add_profile(kernels, profile)
    for kernel in kernels:
        kernel.model = model_of(kernel)
    return kernels


def _comparison(options: argparse.Namespace, device: str) -> Comparison:
    if os.path.exists(options.diff):
        others, sides = _kernels(options.diff, [device], options), (options.diff, options.file)
    elif other := find_device(options.diff):
        others, sides = _kernels(options.file, [other.name], options), (other.name, device)
    else:
        raise LoweringError("this is neither a file nor a device", file=options.diff)
    return Comparison(_completed(others, options.diff_profile), sides)


def _printed(kernels: list[Kernel], comparison: Comparison | None, options: argparse.Namespace) -> str:
    if options.json:
        return text.as_json(kernels, comparison)
    if options.asm:
        return text.diff_as_assembly(kernels, comparison) if comparison else text.as_assembly(kernels)
    if options.html:
        return ""
    return text.diff_as_text(kernels, comparison) if comparison else text.as_text(kernels)


def _inspect(options: argparse.Namespace) -> None:
    devices = [options.device] if options.device else _USUAL_DEVICES
    kernels = _completed(_kernels(options.file, devices, options), options.profile)
    if any(key in EXECUTED for key, _ in options.limit) and not any(k.executed_instructions for k in kernels):
        note = "give --profile a file from 'esimd-run --binary --profile=FILE'"
        raise LoweringError("a limit on executed counts needs a run of the machine code", note=note)
    comparison = _comparison(options, kernels[0].device) if options.diff else None
    if not any(kernel.lines for kernel in kernels):
        print(
            f"{options.file}: note: it has no debug lines; build it with -g to see each line's cost",
            file=sys.stderr,
        )
    if options.html:
        from esimd_lower._inspect.page import as_html

        write_atomically(options.html, as_html(options.file, kernels, comparison).encode(errors="replace"))
    write_out(_printed(kernels, comparison, options))
    if breaches := list(text.breaches(kernels, options.limit)):
        raise LoweringError("\n".join(["a limit is passed", *breaches]))


def main(arguments: Sequence[str] | None = None) -> int:
    given = list(sys.argv[1:] if arguments is None else arguments)
    own = given.index("--") if "--" in given else len(given)
    parser = _parser()
    options = parser.parse_args(given[:own], argparse.Namespace(flags=tuple(given[own + 1 :])))
    if options.diff_profile and not options.diff:
        parser.error("--diff-profile needs --diff")
    if options.asm and options.json:
        parser.error("--asm and --json exclude each other")
    return run_command(lambda: run_guarded(lambda: _inspect(options), options.file))


if __name__ == "__main__":
    sys.exit(main())
