"""The jobs that icpx would run, as `-###` lists them, with what each must wait for."""

import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from esimd_lower._driver.compiler import Invocation
from esimd_lower._tools import toolchain

# With these icpx does more than to run its jobs, or they share more than temporary files.
_LEFT_TO_ICPX = re.compile(
    r"-|-[vEMS]|-MM|-###|-MJ.*|--?(help|version|verbose|dump|print-|dryrun|save-temps|gen-|time|config).*"
    r"|-f(time-|proc-stat|syntax-only|modules|sycl-host-compiler|openmp|iopenmp|sanitize).*|-q.*|--rsp-.*|/dev/(stdin|fd/.*)"
)
_TOOLS = re.compile(
    r"clang(-offload-(bundler|wrapper|deps))?|llvm-(link|foreach)|sycl-post-link|file-table-tform"
    r"|spirv-to-ir-wrapper|(.*-)?ld(\.\w+)?"
)
_BANNER = ("Intel(R) oneAPI", "Target: ", "Thread model: ", "InstalledDir: ", "Configuration file: ", '"')
_WORD = re.compile(r'"((?:\\.|[^"\\])*)"')
_JOB = re.compile(r'(?: "(?:\\.|[^"\\])*")+')


class Command(tuple[str, ...]):
    __slots__ = ()

    @property
    def tool(self) -> str:
        return os.path.basename(self[0])

    def values(self, *options: str) -> list[str]:
        """Of options that are a word of their own, or that end in `=`."""
        pairs = zip(self, [*self[1:], ""], strict=True)
        joined = tuple(option for option in options if option.endswith("="))
        return [
            after if word in options else word.partition("=")[2]
            for word, after in pairs
            if word in options or word.startswith(joined)
        ]

    def value(self, option: str) -> str:
        """The last one counts."""
        return "".join(self.values(option)[-1:])

    def without(self, with_value: Iterable[str] = (), starting: tuple[str, ...] = ()) -> "Command":
        dropped = {place + step for place, word in enumerate(self) if word in with_value for step in (0, 1)}
        return Command(
            word for place, word in enumerate(self) if place not in dropped and not word.startswith(starting)
        )

    def plus(self, *words: str) -> "Command":
        """After the tool and `-cc1`, so that they come before the user's own."""
        return Command([*self[:2], *words, *self[2:]])


class Plan(NamedTuple):
    commands: list[Command]
    needs: list[set[int]]
    """For each, the earlier ones that last named one of its temporary files."""
    warnings: str


def read_plan(icpx: Invocation, folder: str) -> Plan | None:
    """None in any doubt. `folder` is where icpx puts its temporary files."""
    if any(map(_LEFT_TO_ICPX.fullmatch, icpx.arguments)):
        return None
    colors = ["-fcolor-diagnostics"] * (
        sys.stderr.isatty() and os.environ.get("TERM") != "dumb" and not os.environ.get("NO_COLOR")
    )
    command = [
        os.fspath(icpx.program),
        "-###",
        "--start-no-unused-arguments",
        *colors,
        "--end-no-unused-arguments",
    ]
    try:
        done = subprocess.run(
            [*command[: 5 if colors else 2], *icpx.arguments],
            env=icpx.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError:
        return None
    lines = os.fsdecode(done.stderr).split("\n")[:-1]
    is_tested = any(line.startswith(_BANNER[0]) and f" {toolchain.DPCPP_VERSION} " in line for line in lines)
    commands = [_command(line) for line in lines if _JOB.fullmatch(line)]
    said = [line for line in lines if not (_JOB.fullmatch(line) or line.startswith(_BANNER))]
    if (
        done.returncode
        or done.stdout
        or not is_tested
        or len(commands) < 2
        or not all("warning: " in line or "remark: " in line for line in said)
    ):
        return None
    if not all(_TOOLS.fullmatch(command.tool) for command in commands):
        return None
    return Plan(commands, _needs(commands, folder), "".join(f"{line}\n" for line in said))


def _command(line: str) -> Command:
    words = [re.sub(r"\\(.)", r"\1", word) if "\\" in word else word for word in _WORD.findall(line)]
    # Debug information records the command line.
    pairs = zip(["", *words], words, strict=False)
    return Command(
        word.replace(" -###", "", 1) if before == "-dwarf-debug-flags" else word for before, word in pairs
    )


def _needs(commands: Sequence[Command], folder: str) -> list[set[int]]:
    """icpx has removed the temporary files that it made for its plan, so they are made again."""
    needs, last_users = [], dict[str, int]()
    for place, command in enumerate(commands):
        paths = {
            path
            for word in command
            if folder in word
            for path in re.findall(rf"{re.escape(folder)}/[^/,]+/[^/]+", word)
        }
        needs.append({last_users[path] for path in paths & last_users.keys()})
        for path in paths - last_users.keys():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            open(path, "wb").close()
        last_users |= dict.fromkeys(paths, place)
    return needs
