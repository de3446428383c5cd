"""The result of a translation, which `layer/translation.c` reads."""

import enum
from dataclasses import dataclass, field

from esimd_lower._cpu.request import encode_list, encode_number, encode_string


class ParameterKind(enum.StrEnum):
    """`enum argument_kind` in layer.h."""

    VALUE = "v"
    SURFACE = "s"
    POINTER = "p"
    LOCAL = "l"


@dataclass
class KernelDescription:
    symbol: str
    name: str
    """As its author would write it."""
    parameters: list[ParameterKind] = field(default_factory=list)
    slm_bytes: int = 0
    """Without local accessors."""
    refusal: str = ""
    """The error to give when the kernel is asked for."""
    may_merge_groups: bool = False

    def encode(self) -> bytes:
        strings = (self.symbol, self.name, self.refusal, "".join(self.parameters))
        numbers = (self.slm_bytes, self.may_merge_groups)
        return b"".join([*map(encode_string, strings), *map(encode_number, numbers)])


@dataclass
class Description:
    kernels: dict[str, KernelDescription] = field(default_factory=dict)
    """By symbol. Ordinary kernels that can run are not listed."""
    sites: list[str] = field(default_factory=list)
    """A JSON object for each place that can have a finding."""
    host_functions: list[str] = field(default_factory=list)
    """The layer's functions that kernels call, in the order of `launch->host_functions`."""
    bitcode: bytes = b""
    error: str = ""
    """Set if nothing could be translated."""

    def encode(self) -> bytes:
        return b"".join(
            [
                encode_string(self.error),
                encode_list(kernel.encode() for kernel in self.kernels.values()),
                encode_list(map(encode_string, self.sites)),
                encode_list(map(encode_string, self.host_functions)),
                encode_string(self.bitcode),
            ]
        )
