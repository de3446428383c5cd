"""Reading a user's file into a verified module of device code."""

import re

from esimd_lower._errors import LoweringError
from esimd_lower._ir import Module
from esimd_lower._ir.limits import check_vector_lengths
from esimd_lower._tools.files import MAX_FILE_BYTES, decode_text

_TRIPLE = "spir64-unknown-unknown"
_DATA_LAYOUT = (
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64"
)
_BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_HOW_TO_COMPILE = "make device IR with 'icpx -fsycl -fsycl-device-only'"
_OTHER_FORMATS = {
    b"\x7fELF": "an object file or program",
    b"!<arch>": "a static library",
    b"\x03\x02\x23\x07": "SPIR-V",
    b"__CLANG_OFFLOAD_BUNDLE__": "an offload bundle",
}
_CXX = re.compile(
    r"^[ \t]*(#[ \t]*(include|pragma|define)|//|using |namespace |template\b|(int|void) \w+\()", re.M
)


def read_module(data: bytes) -> Module:
    if len(data) > MAX_FILE_BYTES:
        raise LoweringError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    for magic, what in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise LoweringError(f"this is {what}, not LLVM IR", note=_HOW_TO_COMPILE)
    module = Module.parse(data) if data.startswith(_BITCODE_MAGIC) else _parse_text(decode_text(data))
    module.verify()
    check_target(module)
    return module


def _parse_text(text: str) -> Module:
    if not text.strip():
        raise LoweringError("the input is empty")
    if "\0" in text:  # LLVM would silently stop reading there
        raise LoweringError("this is neither LLVM bitcode nor text: it holds a NUL byte")
    check_vector_lengths(text)
    try:
        return Module.parse(text)
    except LoweringError:
        if _CXX.search(text):
            raise LoweringError("this is C++ source, not LLVM IR", note=_HOW_TO_COMPILE) from None
        raise


def empty_module() -> Module:
    module = Module.parse("")
    check_target(module)
    return module


def check_target(module: Module) -> None:
    handle = module.handle
    triple = handle.triple
    if not triple or triple.startswith("genx64"):  # the lowering of 2020 used a triple of its own
        handle.triple = _TRIPLE
    elif not triple.startswith("spir"):
        raise LoweringError(
            f"this is host IR or IR for another device (target {triple})", note=_HOW_TO_COMPILE
        )
    elif not triple.startswith(("spir64", "spirv64")):
        raise LoweringError(f"only 64-bit device code is supported, not target {triple}")
    handle.data_layout = handle.data_layout or _DATA_LAYOUT
