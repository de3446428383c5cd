"""The programs that are inspected."""

import functools
import json
from pathlib import Path

from esimd_lower._tools import cache
from support.building import build_program, command, run, stored

COSTLY, STUBBORN, MIXED = (
    Path(__file__).with_name(f"{name}.cpp") for name in ("costly", "stubborn", "mixed")
)
FLAGS = ("-g", "-O2")


def line_of(source, comment):
    lines = source.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if text.endswith(f"// {comment}"))


def costly():
    return build_program(COSTLY, *FLAGS)


def stubborn(*flags):
    return build_program(STUBBORN, *FLAGS, *flags, driver="esimd-c++")


def profile_of(program):
    def write(path):
        run(command("esimd-run"), "--binary", "--device=bmg", f"--profile={path}", program)

    return stored("profile.json", [str(program), cache.source_identity()], write)


def inspect(*arguments, status=0):
    return run(command("esimd-inspect"), *arguments, status=status)


@functools.cache
def kernels(*arguments):
    report = json.loads(inspect(*arguments, "--json").stdout)
    assert report["version"] == 1
    return {kernel["name"]: kernel for kernel in report["kernels"]}
