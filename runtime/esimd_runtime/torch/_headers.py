"""Copies of two of PyTorch's headers. Accessors call `tensor_watch.hpp`, and the CPU can pass for the XPU."""

import re
from pathlib import Path

import torch

from esimd_lower import LoweringError, _for_runtime

_PASSING = r"\g<0> if (is_cpu()) return esimd_cpu_passes_for_xpu();"
_OF_TENSORS = {
    r"\b(const_data_ptr|mutable_data_ptr|storage)\(\) const \{": (
        3,
        r"\g<0> esimd_torch::watch(impl_.get());",
    ),
    r"((?:const )?T\*) (const_data_ptr|mutable_data_ptr|data_ptr)\(\) const;": (
        3,
        r"\1 \2() const { esimd_torch::require_type<T>(scalar_type()); return static_cast<\1>(\2()); }",
    ),
    r"bool is_xpu\(\) const \{": (1, _PASSING),
}
_COPIES = {
    "ATen/core/TensorBase.h": ("#include <tensor_watch.hpp>", _OF_TENSORS),
    "c10/core/Device.h": (
        'extern "C" bool esimd_cpu_passes_for_xpu();',
        {r"bool is_xpu\(\) const noexcept \{": (1, _PASSING)},
    ),
}
"""For each, its new first line, and its edits with the number of places that each must find."""


def write_edited_headers(includes: Path, folder: Path) -> None:
    """From PyTorch's folder of `includes` into a `folder` that is searched before it."""
    for name, (first_line, edits) in _COPIES.items():
        text = (includes / name).read_text(encoding="utf-8")
        for pattern, (places, replacement) in edits.items():
            text, count = re.subn(pattern, replacement, text)
            if count != places:
                message = f"cannot watch the tensors of PyTorch {torch.__version__}: its headers have changed"
                raise LoweringError(message, file=str(includes / name), note="PyTorch 2.13 is tested")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        _for_runtime.write_if_changed(folder / name, f"{first_line}\n{text}".encode())
