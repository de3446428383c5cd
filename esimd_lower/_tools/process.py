"""The one place that starts outside programs. Arguments never pass through a shell."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO, Any

from esimd_lower._errors import LoweringError
from esimd_lower._tools import streams

Command = Sequence[str | os.PathLike[str]]

_SHOWN_LINES = 20


class CrashError(LoweringError):
    """A tool died of a signal."""


def run(
    command: Command,
    *,
    stdin: bytes | IO[bytes] = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    with_errors: bool = False,
    name: str = "",
) -> bytes:
    """Run a tool and return its standard output. A failure becomes an error that quotes the tool."""
    name = name or os.path.basename(command[0])
    source: dict[str, Any] = {"input" if isinstance(stdin, bytes) else "stdin": stdin}
    try:
        done = subprocess.run(command, capture_output=True, cwd=cwd, env=env, check=False, **source)
    except OSError as error:
        raise LoweringError(f"cannot start {name}: {error.strerror}") from None
    if done.returncode != 0:
        kind = CrashError if done.returncode < 0 else LoweringError
        raise kind(f"{name} {_ending(done.returncode)}{_quote(done.stderr + done.stdout)}")
    output: bytes = done.stdout + done.stderr if with_errors else done.stdout
    return output


def _ending(status: int) -> str:
    return f"failed with status {status}" if status > 0 else f"crashed ({signal.strsignal(-status)})"


def _quote(output: bytes) -> str:
    """The tool's own words, without the stack dump that LLVM's tools add to a crash."""
    text = output.decode(errors="replace").partition("PLEASE ")[0].partition("Stack dump:")[0]
    lines = [line for line in text.splitlines() if line.strip()][:_SHOWN_LINES]
    return "".join([":" if lines else "", *(f"\n  {line}" for line in lines)])


def run_showing_failure(command: Command) -> bytes:
    """Gives all that the tool has printed, or passes it on if it fails."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    except OSError as error:
        raise LoweringError(f"cannot start {name}: {error.strerror}") from None
    if done.returncode != 0:
        streams.write_errors(done.stdout)
        raise LoweringError(f"{name} {_ending(done.returncode)}")
    return done.stdout


def run_attached(command: Command) -> None:
    """Run a tool on this process's own streams, so that the user sees its warnings."""
    name = os.path.basename(command[0])
    try:
        status = subprocess.call(command)
    except OSError as error:
        raise LoweringError(f"cannot start {name}: {error.strerror}") from None
    if status != 0:
        raise LoweringError(f"{name} {_ending(status)}")
