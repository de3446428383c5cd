"""With the real gdb."""

import re
from pathlib import Path

import pytest

from support.building import build_program, command, run

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("stepping.cpp")
LINES = {
    line.split()[-1]: number
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
    if "// LINE" in line
}


def debugged(program, commands, *options, status=0):
    script = [word for item in commands for word in ("-ex", item)]
    return run(
        command("esimd-run"), "--debug", *options, "gdb", "-batch", "-nx", *script, program, status=status
    ).stdout


def test_breakpoints_steps_lanes_and_backtraces():
    commands = [
        f"break stepping.cpp:{LINES['halve']} if $global_id() == 3",
        "run",
        "print ramp",
        "next",
        "print halved",
    ]
    commands += [
        f"tbreak stepping.cpp:{LINES['store']}",
        "continue",
        "print values",
        "backtrace",
        "work-item",
        "continue",
    ]
    printed = debugged(build_program(SOURCE, "-g", "-O0", driver="esimd-c++"), commands)
    expected = [
        r"\[work-item 3 \(number 1 of group 1\)\]",
        r"\$1 = \{30, 31, 32, 33, 34, 35, 36, 37\}",
        rf"\n{LINES['add']}\s+ramp \+=",
        r"\$2 = \{15, 15.5, 16, ",
        r"\$3 = \{45, 46, 48, ",
        rf"#0 .*put .*stepping.cpp:{LINES['store']}\n#1 .*stepping.cpp:{LINES['call']}",
        r"\nwork-item 3 ",
        "exited normally",
    ]
    assert re.search(r"[\s\S]*".join(expected), printed), printed


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_it_stops_at_a_faulting_access(level):
    printed = debugged(
        build_program(SOURCE, "-g", level), ["run short", "up", "print id"], "--check", status=1
    )
    stop = rf"out-of-bounds: write of 32 bytes.*\n.*put .*stepping.cpp:{LINES['store']}\n.*\n\[work-item 5 "
    assert re.search(stop, printed) and "$1 = 5" in printed, printed
