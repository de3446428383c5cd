"""Importing llvmlite a third faster, in a process that is the command's own."""

import contextlib
import importlib
import os
import sys
import types

_RESOURCES = "importlib.resources"


class _Folder(str):
    def __truediv__(self, name: str) -> str:
        return os.path.join(self, name)


def import_llvmlite() -> None:
    """It asks `importlib.resources` for one path, which would load zipfile, tempfile, pathlib and shutil."""
    if _RESOURCES in sys.modules:
        return
    stand_in = types.ModuleType(_RESOURCES)
    vars(stand_in).update(
        files=lambda package: _Folder(sys.modules[package].__path__[0]), as_file=contextlib.nullcontext
    )
    sys.modules[_RESOURCES] = stand_in
    try:
        importlib.import_module("llvmlite.binding")
    except AttributeError:  # it wants more than the path; the next import gets the real module
        for name in [name for name in sys.modules if name.startswith("llvmlite")]:
            del sys.modules[name]
    finally:
        del sys.modules[_RESOURCES]
