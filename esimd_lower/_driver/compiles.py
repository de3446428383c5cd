"""The two compiles of a source, side by side and with their leading headers precompiled.

The host needs the integration header, which the device compile writes early. The host starts at once, on the
leading headers, and then reads that header from a named pipe.
"""

import contextlib
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path

from esimd_lower._driver.dependencies import with_source_first
from esimd_lower._driver.headers.prefix import Prefix, prefix_of
from esimd_lower._driver.headers.store import Precompiled
from esimd_lower._driver.jobs import Job
from esimd_lower._driver.plan import Command
from esimd_lower._tools.bitcode import symbol_names

HEADER, FOOTER = "-fsycl-int-header=", "-fsycl-int-footer="
INCLUDED_HEADER = "-include-internal-header"

_SETTLING_SECONDS = 0.005
# What a kernel may not do is not refused inside a precompiled function. It leaves these in the device code.
_OF_THE_HOST = re.compile(
    rb"__cxa_|__gxx_|_ZT[IV]|_Zn[wa]m|_Zd[la]Pv|__throw_|torch(Check|InternalAssert)Fail|_ZSt4c(out|err)"
)


def is_compile(command: Command) -> bool:
    return (
        command[1:2] == ("-cc1",) and command[-3:-1] == ("-x", "c++") and not command.values("-include-pch")
    )


class Compile(Job):
    def __init__(self, command: Command, environment: Mapping[str, str], uses_cache: bool) -> None:
        super().__init__(command, environment)
        self.planned, self.prefix = command, prefix_of(command) if uses_cache else Prefix()
        self.precompiled = Precompiled(command, self.prefix) if self.prefix.is_worth_keeping else None
        self.is_precompiled = bool(self.precompiled and self.precompiled.is_current())
        self.prefix_file = ""

    def _with_precompiled(self, command: Command) -> Command:
        assert self.precompiled
        self.prefix_file = self.precompiled.prefix_file
        return command.plus(*self.precompiled.options)

    def printed(self) -> list[bytes]:
        output, errors = super().printed()
        return [output, self.prefix.in_source(errors, self.prefix_file) if self.prefix_file else errors]


class DeviceCompile(Compile):
    def __init__(self, command: Command, environment: Mapping[str, str], uses_cache: bool) -> None:
        super().__init__(command, environment, uses_cache)
        self.command = self._with_precompiled(command) if self.is_precompiled else command

    def integration(self) -> tuple[bytes, bytes]:
        header, footer = (Path(self.planned.value(option)).read_bytes() for option in (HEADER, FOOTER))
        return header, footer

    def is_right(self) -> bool:
        return not (
            self.is_precompiled
            and _OF_THE_HOST.search(symbol_names(Path(self.planned.value("-o")).read_bytes()))
        )


class HostCompile(Compile):
    def __init__(
        self, command: Command, environment: Mapping[str, str], uses_cache: bool, device: DeviceCompile
    ) -> None:
        super().__init__(command, environment, uses_cache)
        self._device, self._pipe = device, f"{command.value(INCLUDED_HEADER)}.pipe"
        self._seen: tuple[tuple[bytes, bytes], float] | None = None
        self._given: tuple[bytes, bytes] | None = None
        if command.value("-dependency-file") == device.planned.value("-dependency-file") != "":
            device.command = (
                Command(device.command).without(["-dependency-file"]).plus("-dependency-file", os.devnull)
            )
            device.planned = device.planned.without(["-dependency-file"])  # the host's is the one that stays
        os.mkfifo(self._pipe)
        rest = command.without([INCLUDED_HEADER]).plus("-dependency-filter", self._pipe)
        if self.is_precompiled:  # which would make clang ignore an internal header
            self.command = self._with_precompiled(rest.plus("-include", self._pipe))
        elif self.prefix.is_worth_keeping:
            self.prefix_file = f"{self._pipe}.prefix.h"
            Path(self.prefix_file).write_bytes(self.prefix.text(command))
            self.command = rest.plus(
                "-dependency-filter", self.prefix_file, "-include", self.prefix_file, "-include", self._pipe
            )
        else:
            self.command = rest.plus(INCLUDED_HEADER, self._pipe)

    def is_ready(self) -> bool:
        return self._device.is_started

    def attend(self) -> None:
        """The header and the footer are taken for complete once they stand still. `is_right` makes sure."""
        if self._given:
            return
        now = self._device.integration()
        if not self._seen or self._seen[0] != now:
            self._seen = now, time.monotonic()
        is_settled = (
            b"} // namespace sycl\n" in now[0] and time.monotonic() > self._seen[1] + _SETTLING_SECONDS
        )
        if is_settled or self._device.is_done:
            with (
                contextlib.suppress(OSError),
                open(os.open(self._pipe, os.O_WRONLY | os.O_NONBLOCK), "wb") as pipe,
            ):
                os.set_blocking(pipe.fileno(), True)  # opening has failed unless clang is waiting
                self._given = now
                pipe.write(now[0])

    def order_dependencies(self) -> None:
        if self.is_precompiled and (file := Path(self.planned.value("-dependency-file"))).is_file():
            file.write_bytes(with_source_first(file.read_bytes(), self.planned[-1], "-MP" in self.planned))

    def has_whole_header(self) -> bool:
        return self._given == self._device.integration()
