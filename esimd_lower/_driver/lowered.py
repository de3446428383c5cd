"""What the driver keeps of a lowered image, in memory and in the cache."""

import json
from typing import NamedTuple


class Lowered(NamedTuple):
    bitcode: bytes
    """For DPC++'s `llvm-spirv`."""
    text: str
    """GenX IR, if kernels are being saved."""
    functions: list[str]
    """Those that are still defined or declared."""
    names: dict[str, str]
    """The readable name of each kernel."""
    interfaces: dict[str, list[str]]
    """How the host must set each kernel's arguments."""
    has_esimd_kernel: bool
    warnings: list[str]

    def pack(self) -> bytes:
        return json.dumps(self[1:]).encode() + b"\n" + self.bitcode

    @classmethod
    def unpack(cls, data: bytes) -> "Lowered":
        fields, _, bitcode = data.partition(b"\n")
        return cls(bitcode, *json.loads(fields))
