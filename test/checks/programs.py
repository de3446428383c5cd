"""Builds cases.cpp, runs it under the checks, and reads what its comments expect."""

import functools
import json
import re
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from support.building import build_program, command, run

FOLDER = Path(__file__).parent
STATEFUL = ("-fno-sycl-esimd-force-stateless-mem", "-DONLY_BUFFERS")


@dataclass(frozen=True)
class Build:
    flags: tuple[str, ...]
    driver: str = "icpx"

    def __str__(self):
        return "".join([self.driver, *self.flags[:2], "-stateful" * (STATEFUL[0] in self.flags)])

    def has(self, case):
        return "-DONLY_BUFFERS" not in self.flags or CASES[case].file == "buffers.hpp"

    def executable(self):
        return build_program(FOLDER / "cases.cpp", *self.flags, driver=self.driver)


OPTIMISED = Build(("-O2", "-g"))
OPTIMISED_STATEFUL = Build(("-O2", "-g", *STATEFUL), "esimd-c++")
WITHOUT_LINES = Build(("-O2", *STATEFUL))
BUILDS = [OPTIMISED, Build(("-O0", "-g"), "esimd-c++"), OPTIMISED_STATEFUL, Build(("-O0", "-g", *STATEFUL))]
"""Each pair of compiler, optimisation level and memory mode occurs once."""


@dataclass
class Case:
    file: str
    first_line: int
    expected: set[tuple[str, str, str]]
    """Severities and kinds, with their `file:line`."""
    causes: set[str]
    """The lines that notes must name."""


def _read_cases():
    cases = {}
    for path in sorted(FOLDER.glob("cases/*.hpp")):
        for number, line in enumerate(path.read_text().splitlines(), start=1):
            if name := re.match(r"CASE\((\w+)\)", line):
                case = cases[name[1]] = Case(path.name, number, set(), set())
            elif kind := re.search(r"// (finds|warns): (\S+)", line):
                case.expected.add(
                    ("error" if kind[1] == "finds" else "warning", kind[2], f"{path.name}:{number}")
                )
            elif line.endswith("// comes from"):
                case.causes.add(f"{path.name}:{number}")
    return cases


CASES = _read_cases()


def _case_of(finding):
    if finding["kernel"]:
        return re.search(r"(\w+)<(true|false)>", finding["kernel"])[1]
    place = Path(finding["file"]).name, finding["line"]
    return [name for name, case in CASES.items() if case.file == place[0] and case.first_line < place[1]][-1]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    report: dict

    @functools.cached_property
    def by_case(self):
        found = defaultdict(list)
        for finding in self.report["findings"]:
            found[_case_of(finding)].append(finding)
        return found


def run_checked(program, *arguments, option="--check=all"):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        done = run(command("esimd-run"), option, f"--check-json={report}", program, *arguments, status=None)
        return Run(done.returncode, done.stdout, done.stderr, json.loads(report.read_text()))


@functools.cache
def run_cases(build, *arguments, option="--check=all"):
    return run_checked(build.executable(), *arguments, option=option)
