"""Builds and runs many kernels at once, and gives each its own verdict."""

import collections
import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from esimd_lower._tools import toolchain
from fuzz.program import batch_source, source_flags

_SECONDS_TO_BUILD = 1800
_SECONDS_FOR_A_KERNEL = 120


@dataclass(frozen=True)
class Failure:
    kind: str
    detail: str
    wrong_byte: tuple | None = None
    """Its place in the program's output, and the value that belongs there."""


class _BuildError(Exception):
    pass


@dataclass(frozen=True)
class Runner:
    commands: Path
    """The folder of `esimd-c++` and `esimd-run`."""
    scratch: Path

    def run(self, cases, configurations):
        """For each configuration, a `Failure` or None for each case. The cases must suit one device."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as name:
            folder = Path(name)
            (folder / "kernels.cpp").write_text(batch_source([case.kernel for case in cases]))
            return {one: self._verdicts(cases, one, folder) for one in configurations}

    def _verdicts(self, cases, configuration, folder):
        try:
            program, verdicts = self._build(cases, configuration, folder), []
        except _BuildError as error:
            if len(cases) == 1:
                return [Failure(*error.args)]
            halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
            return [verdict for half in halves for verdict in self.run(half, [configuration])[configuration]]
        while len(verdicts) < len(cases):
            finished, ending = self._execute(cases, configuration, program, len(verdicts))
            verdicts += [*finished, ending][: len(cases) - len(verdicts)]
        return verdicts

    def _build(self, cases, configuration, folder):
        icpx = [toolchain.icpx(), "-fsycl"]
        flags = *configuration.flags, *source_flags(case.kernel for case in cases)
        object_file = folder / f"kernels{''.join(flags)}.o"
        own = configuration.link_options(cases[0].kernel.device)
        program = folder / f"{object_file.stem}-{configuration.ours}{configuration.binary}{''.join(own)}"
        linker = [self.commands / "esimd-c++", *own] if configuration.ours else icpx
        steps = {
            "compile error": (object_file, [*icpx, *flags, "-w", "-c", "kernels.cpp", "-Xarch_host", "-O0"]),
            "link error": (program, [*linker, *flags, *configuration.splitting, object_file]),
        }
        for kind, (output, command) in steps.items():
            if not output.exists():
                status, messages = self._call([*command, "-o", output], folder, _SECONDS_TO_BUILD)
                if status != 0:
                    raise _BuildError(kind, _essence(messages))
        return program

    def _execute(self, cases, configuration, program, first):
        """The verdicts from `first` on as far as the program gets, and what stopped it there."""
        options = configuration.run_options(cases[0].kernel.device)
        options += ["--check-json=findings.json"] * configuration.checked
        with tempfile.TemporaryDirectory(dir=program.parent) as name:
            folder = Path(name)
            command = [self.commands / "esimd-run", *options, program, first, _SECONDS_FOR_A_KERNEL]
            status, messages = self._call(command, folder, _SECONDS_FOR_A_KERNEL * len(cases))
            findings, verdicts = _findings(folder / "findings.json"), []
            refusals = [
                text[:1000] for text in re.findall(r"^esimd-run: (error: .*(?:\n  .*)*)", messages, re.M)
            ]
            for n, case in enumerate(cases[first:], first):
                if (folder / f"{n}.out").exists():
                    excused = ("nan", "float-overflow") if case.expected.has_non_finite else ()
                    false = next((item for item in findings[n] if item.kind not in excused), None)
                    verdicts.append(false or compare(case, (folder / f"{n}.out").read_bytes()))
                elif (folder / f"{n}.error").exists():
                    verdicts.append(
                        Failure(
                            "refusal",
                            refusals.pop(0) if refusals else (folder / f"{n}.error").read_text()[:1000],
                        )
                    )
                else:
                    break
        kind = "hang" if status in (None, -signal.SIGALRM) else "crash"
        ending = Failure(kind, f"status {status}: {_essence(messages)}")
        is_good_end = status == 0 or (status == 1 and any(findings.values()))
        if not is_good_end and first + len(verdicts) == len(cases) and not any(verdicts):
            verdicts.pop()  # a bad end must not pass, though no kernel is known to be its cause
        return verdicts, ending

    def _call(self, command, folder, seconds):
        """The exit status, or None if time ran out, and the output."""
        # A cache of its own keeps thousands of kernels from pushing everything else out of the user's.
        environment = os.environ | {"XDG_CACHE_HOME": str(self.scratch / "cache"), "TMPDIR": str(folder)}
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            options = {"cwd": folder, "env": environment, "stdout": log, "stderr": log, "process_group": 0}
            process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options)
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            log.seek(0)
            return status, log.read()


def _essence(messages):
    lines = messages.strip().splitlines()
    return "\n".join([line for line in lines if "error" in line.lower()][:3] or lines[-5:])[:1000]


def _findings(path):
    found = collections.defaultdict(list)
    for finding in json.loads(path.read_text())["findings"] if path.exists() else []:
        for kernel in (finding["kernel"], *finding["other_kernels"]):
            found[int(re.search(r"Kernel(\d+)", kernel)[1])].append(
                Failure(finding["kind"], finding["message"])
            )
    return found


def compare(case, actual):
    if not (difference := case.expected.difference(actual)):
        return None
    place, memory, offset = difference
    value = case.expected.memories[memory].content[offset]
    detail = f"byte {offset} of {memory} is {actual[place]:#x}, not {value:#x}"
    return Failure("wrong value", detail, (place, value))
