"""Gives PyTorch its XPU when it is imported, and does not import it for a project that has no use for it."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


def _install() -> None:
    if not sys.modules["torch"].version.xpu and "esimd_runtime.torch" not in sys.modules:
        importlib.import_module("esimd_runtime.torch")


class _Finder:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != "torch" or self not in sys.meta_path:
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)  # it may only have been asked whether there is one
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                execute(module)
                _install()

            spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def give_torch_an_xpu() -> None:
    if "torch" not in sys.modules:
        sys.meta_path.insert(0, _Finder())
    elif not sys.modules["torch"].version.xpu:
        importlib.import_module("esimd_runtime.torch._xpu_module").install()
