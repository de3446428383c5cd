"""The one place that starts outside programs. Arguments never pass through a shell."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from typing import NoReturn

from esimd_lower._errors import LoweringError

Command = Sequence[str | os.PathLike[str]]

_SHOWN_LINES = 20


def run(
    command: Command,
    *,
    stdin: bytes = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run a tool and return its standard output. A failure becomes an error that quotes the tool."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=env, check=False)
    except OSError as error:
        raise LoweringError(f"cannot start {name}: {error.strerror}") from None
    if done.returncode != 0:
        raise LoweringError(f"{name} {_ending(done.returncode)}{_quote(done.stderr + done.stdout)}")
    return done.stdout


def _ending(status: int) -> str:
    return f"failed with status {status}" if status > 0 else f"crashed ({signal.strsignal(-status)})"


def _quote(output: bytes) -> str:
    """The tool's own words, without the stack dump that LLVM's tools add to a crash."""
    text = output.decode(errors="replace").partition("PLEASE ")[0].partition("Stack dump:")[0]
    lines = [line for line in text.splitlines() if line.strip()][:_SHOWN_LINES]
    return "".join([":" if lines else "", *(f"\n  {line}" for line in lines)])


def become(command: Command, env: Mapping[str, str] | None = None) -> NoReturn:
    """Turn this process into the tool, so that its streams, signals and exit status are the user's."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execve(command[0], [os.fspath(part) for part in command], os.environ if env is None else env)
    except OSError as error:
        raise LoweringError(f"cannot start {os.path.basename(command[0])}: {error.strerror}") from None


def run_attached(command: Command) -> None:
    """Run a tool on this process's own streams, so that the user sees its warnings."""
    name = os.path.basename(command[0])
    try:
        status = subprocess.call(command)
    except OSError as error:
        raise LoweringError(f"cannot start {name}: {error.strerror}") from None
    if status != 0:
        raise LoweringError(f"{name} {_ending(status)}")
