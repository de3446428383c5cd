"""Which of this project's devices an ahead-of-time target is."""

import itertools
from collections.abc import Sequence

from esimd_lower._genx.devices import find_device

_BACKEND_FLAGS = ("-Xs", "-Xsycl-target-backend", "-Xsycl-target-backend=spir64_gen")


def device_of(target: str) -> str | None:
    """`intel_gpu_acm_g10` and `acm-g10` give `dg2`. An unknown GPU, or a list of several, gives None."""
    device = find_device(target)
    return device.name if device else None


def backend_device(arguments: Sequence[str]) -> str | None:
    """The one device in `-Xs "-device pvc"` and its longer spellings."""
    options = [
        word
        for flag, value in itertools.pairwise(arguments)
        if flag.removesuffix("-unknown-unknown") in _BACKEND_FLAGS
        for word in value.split()
    ]
    devices = {device_of(value) for option, value in itertools.pairwise(options) if option == "-device"}
    return devices.pop() if len(devices) == 1 else None
