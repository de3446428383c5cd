"""The `icpx` command line and environment for one run of `esimd-c++`."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from esimd_lower._driver import response_files, targets
from esimd_lower._driver.implied_sycl import with_implied_sycl
from esimd_lower._driver.settings import EXPORT_VARIABLE, Settings
from esimd_lower._errors import LoweringError
from esimd_lower._tools import slots, toolchain
from esimd_lower.passes.options import tunings_named, workarounds_named

_STAND_INS = Path(__file__).absolute().with_name("stand_ins")
_NEW_DRIVER, _OLD_DRIVER = "--offload-new-driver", "--no-offload-new-driver"


class UsageError(LoweringError):
    """A command line that `esimd-c++` does not accept."""


class Invocation(NamedTuple):
    program: Path
    arguments: list[str]
    environment: dict[str, str]
    settings: Settings


def prepare(arguments: Sequence[str]) -> Invocation:
    if "--rsp-quoting=windows" not in arguments:  # files in that dialect are left to icpx
        arguments = response_files.expand(arguments)
    settings, passed_on = _take_own_options(arguments)
    settings = settings._replace(
        export=os.environ.get(EXPORT_VARIABLE), backend_device=targets.backend_device(passed_on)
    )
    _refuse_new_driver(passed_on)
    _check_stand_ins()
    icpx = toolchain.icpx()
    own = ["-B", str(_STAND_INS)]  # the first -B wins
    jobs = f"-fsycl-max-parallel-link-jobs={slots.cores()}"  # for the tools that run once for each image
    own += (
        "--start-no-unused-arguments",
        jobs,
        f"-idirafter{toolchain.include_folder()}",
        "--end-no-unused-arguments",
    )
    environment = _environment(icpx, settings)
    if any(word.startswith("-fsycl-host-compiler=") for word in passed_on):  # which gets none of those
        folders = environment.get("CPLUS_INCLUDE_PATH"), str(toolchain.include_folder())
        environment["CPLUS_INCLUDE_PATH"] = os.pathsep.join(filter(None, folders))
    return Invocation(icpx, [*own, *with_implied_sycl(passed_on)], environment, settings)


def _take_own_options(arguments: Sequence[str]) -> tuple[Settings, list[str]]:
    settings, passed_on = Settings(header_cache=not os.environ.get("ESIMD_NO_HEADER_CACHE")), []
    for argument in arguments:
        option, _, value = argument.partition("=")
        if option == "--esimd-kernels" and value:
            settings = settings._replace(kernels=value)
        elif option == "--esimd-device":
            if not (device := targets.device_of(value)):
                raise UsageError(f"unknown device '{value}'", note="esimd-lower --list-devices lists them")
            settings = settings._replace(device=device)
        elif argument == "--esimd-no-widen-messages":
            settings = settings._replace(widen_messages=False)
        elif option == "--esimd-no-workaround":
            settings = settings._replace(
                no_workarounds=_with(workarounds_named, settings.no_workarounds, value)
            )
        elif option == "--esimd-no-tuning":
            settings = settings._replace(no_tunings=_with(tunings_named, settings.no_tunings, value or "all"))
        elif argument == "--esimd-no-header-cache":
            settings = settings._replace(header_cache=False)
        elif argument == "--esimd-verbose":
            settings = settings._replace(verbose=True)
        elif argument.startswith("--esimd-"):
            raise UsageError(f"unknown option '{argument}'", note="esimd-c++ --help lists its own options")
        else:
            passed_on.append(argument)
    return settings, passed_on


def _with(
    named: Callable[[Sequence[str]], Sequence[str]], earlier: Sequence[str], listed: str
) -> Sequence[str]:
    try:
        return named([*earlier, *listed.split(",")])
    except ValueError as error:
        raise UsageError(str(error)) from None


def _refuse_new_driver(arguments: Sequence[str]) -> None:
    choices = [argument for argument in arguments if argument in (_NEW_DRIVER, _OLD_DRIVER)]
    if choices[-1:] == [_NEW_DRIVER]:
        raise UsageError(
            f"{_NEW_DRIVER} is not supported: its linker would use Intel's ESIMD lowering",
            note="leave the option out, both when compiling and when linking",
        )


def _check_stand_ins() -> None:
    """icpx passes over a tool that it cannot execute, and would then lower ESIMD code itself."""
    for name in ("sycl-post-link", "clang-linker-wrapper", "ocloc"):
        if not os.access(_STAND_INS / name, os.X_OK):
            note = "reinstall esimd-lower, on a file system that allows programs to run"
            raise LoweringError(f"cannot execute {_STAND_INS / name}", note=note)


def _environment(icpx: Path, settings: Settings) -> dict[str, str]:
    environment = {**os.environ, **settings.as_environment()}
    installed = toolchain.install_folder()
    # Ahead-of-time builds look for ocloc on PATH.
    environment["PATH"] = os.pathsep.join([*os.get_exec_path(), str(installed / "bin")])
    if icpx.is_relative_to(installed):
        # Nothing puts this install's libraries on the search path, so programs record where they are.
        environment.setdefault("LD_RUN_PATH", str(installed / "dpcpp/lib"))
    return environment
