"""How to translate. The C passes this on as text, and it is part of each key in the cache."""

import json
import os
from typing import NamedTuple

from esimd_lower._genx.devices import DEFAULT_DEVICE, EMULATING_DOUBLE, Feature, device_named
from esimd_lower._native.abi import Check, Mode

SPEED_UPS = ("keep-vectors-in-memory", "suspend-at-barriers", "interleave-work-items", "pad-odd-vectors")
"""The passes that can be skipped."""
RACE_SHORTCUTS = ("read-only-memory", "divided-memory", "settled-reads", "plain-blocks")
"""And those of the race detector."""
_FOR_DOUBLES = ("OverrideDefaultFP64Settings", "IGC_EnableDPEmulation")
"""With both, Intel's driver emulates them."""


class Options(NamedTuple):
    check: Check = Check.NOTHING
    device: str | None = None
    """Kernels that need what this GPU lacks are refused."""
    skipped: tuple[str, ...] = ()
    printed: tuple[str, ...] = ()
    is_timed: bool = False
    debug: bool = False
    """Lines and variables are kept, and nothing is optimised."""
    profile: bool = False
    mode: Mode = Mode.IR

    @property
    def is_watched(self) -> bool:
        """Then the cache is bypassed."""
        return bool(self.printed or self.is_timed)

    def completed(self) -> "Options":
        """A comparison needs the memory check, and a device whose features the IR is held to."""
        check, device = self.check, self.device
        if self.mode is Mode.COMPARE:
            check, device = check | Check.MEMORY, device or DEFAULT_DEVICE
        is_emulating = all(os.environ.get(name) == "1" for name in _FOR_DOUBLES)
        if device and is_emulating and Feature.DOUBLE not in device_named(device).features:
            device += EMULATING_DOUBLE
        return self._replace(check=check, device=device)

    def encode(self) -> str:
        return json.dumps(self)

    @classmethod
    def decode(cls, text: bytes) -> "Options":
        check, device, skipped, printed, *switches, mode = json.loads(text)
        return cls(Check(check), device, tuple(skipped), tuple(printed), *switches)._replace(mode=Mode(mode))
