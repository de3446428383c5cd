"""What `esimd-c++` tells its stand-ins. `icpx` lies between them, so it travels in the environment."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_VARIABLE = "ESIMD_CXX_SETTINGS"
EXPORT_VARIABLE = "ESIMD_CXX_EXPORT"
"""Gives `esimd-c++` its `export`."""


class Settings(NamedTuple):
    kernels: str | None = None
    """The folder of saved kernels."""
    backend_device: str | None = None
    """The device named among the back end's options, for `-fsycl-targets=spir64_gen`."""
    export: str | None = None
    """A folder that gets a copy of the device code, before and after lowering."""
    widen_messages: bool = True
    verbose: bool = False
    device: str | None = None
    """The one for which SPIR-V is lowered that is not compiled ahead of time."""
    no_workarounds: Sequence[str] = ()
    no_tunings: Sequence[str] = ()
    header_cache: bool = True

    def as_environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(self), "ESIMD_CXX_PYTHON": sys.executable}

    @classmethod
    def from_environment(cls) -> "Settings":
        return cls(*json.loads(os.environ.get(_VARIABLE, "[]")))

    def trace(self, step: str, names: Iterable[str]) -> None:
        """Say that a step is taken for these kernels or files."""
        if self.verbose:
            from esimd_lower._ir.names import readable

            line = f"esimd-c++: {step} {'; '.join(map(readable, names))}\n"
            sys.stderr.write(line)  # in one piece, as images are lowered side by side
