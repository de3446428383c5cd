"""The steps of a build. A result is kept while all that it was made from has the same content.

Time stamps would not do: a file that is moved into place, unpacked or restored is often older than the build.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from esimd_lower import LoweringError, _for_runtime

_DRIVER = (sys.executable, "-P", "-m", "esimd_lower._commands.cxx")
_PROBE = re.compile(rb'__has_include(?:_next)?\s*\(\s*["<]([^">\n]+)')
_SEARCH_OPTIONS = re.compile("-I|-iquote")


class Steps:
    def __init__(self, extension: str, start: Path, verbose: bool) -> None:
        self._extension, self._start, self._verbose = extension, start, verbose
        self._headers: dict[str, tuple[str, list[str]]] = {}
        self.are_all_kept = True

    def compile(self, flags: Sequence[str], objects: Mapping[Path, Path]) -> None:
        """`objects` has the source of each. Those that are out of date share the cores."""
        cores = _for_runtime.cores()
        commands = {
            made: [*flags, "-x", "c++", "-c", str(source), "-o", str(made)]
            for made, source in objects.items()
        }
        with ThreadPoolExecutor(cores) as pool:
            keys = dict(zip(commands, pool.map(self._key, commands.values(), commands), strict=True))
            stale = [made for made, key in keys.items() if not self._is_current(key, flags, made)]
            jobs = max(1, cores // max(1, len(stale)))
            list(pool.map(lambda made: self._compile(flags, commands[made], keys[made], made, jobs), stale))

    def _is_current(self, command: str | None, flags: Sequence[str], made: Path) -> bool:
        with contextlib.suppress(OSError, ValueError):
            headers, key = json.loads(Path(f"{made}.json").read_bytes())
            return bool(command and made.exists() and key == self._key_of_headers(command, flags, headers))
        return False

    def _compile(
        self, flags: Sequence[str], arguments: Sequence[str], command: str | None, made: Path, jobs: int
    ) -> None:
        record = Path(f"{made}.json")
        record.unlink(missing_ok=True)
        started = time.time_ns()
        headers = self._run_listing_headers(arguments, jobs)
        with contextlib.suppress(OSError):
            key = command and self._key_of_headers(command, flags, headers)
            # A file that was edited meanwhile may have been read before or after.
            if headers and all(os.stat(path).st_ctime_ns < started for path in headers):
                record.write_text(json.dumps([headers, key]))

    def _run_listing_headers(self, arguments: Sequence[str], jobs: int) -> list[str]:
        """The host and the device may include different ones, so each lists its own. Empty if one did not."""
        with tempfile.TemporaryFile() as host, tempfile.TemporaryFile() as device:
            # These paths have no space, at which `-Xarch_device` would split its value.
            first, second = (f"-MF/proc/{os.getpid()}/fd/{file.fileno()}" for file in (host, device))
            self._run(
                [*arguments, "-MD", "-MT", "object", first, "-Xarch_device", second], MAX_JOBS=str(jobs)
            )
            lists = [_for_runtime.read_rule(file.read()) for file in (host, device)]
        return sorted({str(self._start / name) for names in lists for name in names}) if all(lists) else []

    def link(self, flags: Sequence[str], made: Path, images: Path) -> None:
        """`images` is a folder that gets the SPIR-V."""
        arguments = [*flags, "-o", str(made)]
        key, record = self._key(arguments, made), Path(f"{made}.key")
        with contextlib.suppress(OSError):
            if key and made.exists() and images.exists() and record.read_bytes() == key.encode():
                return
        record.unlink(missing_ok=True)
        shutil.rmtree(images, ignore_errors=True)
        images.mkdir()
        self._run([*arguments, f"-save-offload-code={images}"])
        if key and key == self._key(arguments, made):
            record.write_text(key)

    def _key(self, arguments: Sequence[str], made: Path) -> str | None:
        try:
            return _for_runtime.command_key(arguments, self._start, made)
        except LoweringError:  # the real run says what is wrong
            return None

    def _key_of_headers(self, command: str, flags: Sequence[str], headers: list[str]) -> str:
        """With the files that could be found in place of one, were the source compiled now."""
        described = [self._describe(path) for path in headers]
        names = {name for _, probed in described for name in probed}
        for parts in (path.split("/") for path in headers):
            names.update("/".join(parts[first:]) for first in range(1, len(parts)))
        rivals: list[str] = []
        for folder in self._own_folders(flags, headers):
            present = {"..", *os.listdir(folder)}
            found = (f"{folder}/{name}" for name in names if name.partition("/")[0] in present)
            rivals += filter(os.path.isfile, found)
        return _for_runtime.key(command, *(key for key, _ in described), *sorted(rivals))

    def _describe(self, header: str) -> tuple[str, list[str]]:
        """A key of its content, and the headers for whose presence it asks."""
        if header not in self._headers:
            text = Path(header).read_bytes()
            self._headers[header] = _for_runtime.key(text), list(map(os.fsdecode, _PROBE.findall(text)))
        return self._headers[header]

    def _own_folders(self, flags: Sequence[str], headers: list[str]) -> list[str]:
        """Those that are searched before the libraries' own."""
        folders = {
            str(self._start / (flag[found.end() :] or after))
            for flag, after in zip(flags, [*flags[1:], ""], strict=True)
            if (found := _SEARCH_OPTIONS.match(flag))
        }
        libraries = [flag.removeprefix("-isystem") for flag in flags if flag.startswith("-isystem/")]
        libraries += str(_for_runtime.dpcpp_root()), "/usr/include", "/usr/lib"
        folders |= {os.path.dirname(path) for path in headers if not path.startswith(tuple(libraries))}
        return sorted(filter(os.path.isdir, folders))

    def _run(self, arguments: Sequence[str], **environment: str) -> None:
        self.are_all_kept = False
        self._headers = {}  # which may have been edited since they were read
        done = subprocess.run(
            [*_DRIVER, *arguments],
            cwd=self._start,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            errors="replace",
        )
        said = f"esimd-c++ {shlex.join(arguments)}\n{done.stdout}{done.stderr}"
        if done.returncode:
            raise LoweringError(f"cannot build the extension '{self._extension}':\n{said}")
        print(said * self._verbose, end="", file=sys.stderr)
