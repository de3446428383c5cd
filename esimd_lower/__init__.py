"""Lower ESIMD kernels for Intel GPUs. The names in `__all__` are the public API; all else is private."""

from typing import TYPE_CHECKING

from esimd_lower._errors import LoweringError, LoweringWarning
from esimd_lower._version import __version__

if TYPE_CHECKING:
    from esimd_lower._api import Call, Module, default_passes, lower
    from esimd_lower.metadata import Argument, Kernel

__all__ = [
    "Argument",
    "Call",
    "Kernel",
    "LoweringError",
    "LoweringWarning",
    "Module",
    "__version__",
    "default_passes",
    "lower",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Loading LLVM takes a tenth of a second, which `esimd-run` and `esimd-c++` should not pay."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        home = "metadata" if name in ("Argument", "Kernel") else "_api"
        return getattr(importlib.import_module(f"{__name__}.{home}"), name)
