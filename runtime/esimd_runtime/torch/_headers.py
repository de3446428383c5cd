"""A copy of PyTorch's `TensorBase.h` whose accessors call `tensor_watch.hpp`."""

import re
from pathlib import Path

import torch

from esimd_lower import LoweringError, _for_runtime

_HEADER = "ATen/core/TensorBase.h"
_EDITS = {
    r"\b(const_data_ptr|mutable_data_ptr|storage)\(\) const \{": r"\g<0> esimd_torch::watch(impl_.get());",
    r"((?:const )?T\*) (const_data_ptr|mutable_data_ptr|data_ptr)\(\) const;": (
        r"\1 \2() const { esimd_torch::require_type<T>(scalar_type()); return static_cast<\1>(\2()); }"
    ),
}
_PLACES = 3  # that each edit must find


def write_watching_header(includes: Path, folder: Path) -> None:
    """From PyTorch's folder of `includes` into a `folder` that is searched before it."""
    original = includes / _HEADER
    text = original.read_text(encoding="utf-8")
    for pattern, replacement in _EDITS.items():
        text, count = re.subn(pattern, replacement, text)
        if count != _PLACES:
            message = f"cannot watch the tensors of PyTorch {torch.__version__}: their accessors have changed"
            raise LoweringError(message, file=str(original), note="PyTorch 2.13 is tested")
    (folder / _HEADER).parent.mkdir(parents=True, exist_ok=True)
    _for_runtime.write_if_changed(folder / _HEADER, f"#include <tensor_watch.hpp>\n{text}".encode())
