"""Which of this project's devices an ahead-of-time target is."""

import itertools
from collections.abc import Sequence

# The names that icpx and ocloc give to the members of each device's family.
_FAMILIES = {
    "tgllp": "tgllp tgl rkl adl_s adl_p adl_n rpl_s dg1",
    "dg2": "dg2 dg2_g10 dg2_g11 dg2_g12 acm_g10 acm_g11 acm_g12 ats_m150 ats_m75",
    "pvc": "pvc",
    "bmg": "bmg bmg_g21 bmg_g31",
}
_DEVICES = {name: device for device, names in _FAMILIES.items() for name in names.split()}
_BACKEND_FLAGS = ("-Xs", "-Xsycl-target-backend", "-Xsycl-target-backend=spir64_gen")


def device_of(target: str) -> str | None:
    """`intel_gpu_acm_g10` and `acm-g10` give `dg2`. Any other GPU, or a list of several, gives None."""
    return _DEVICES.get(target.removeprefix("intel_gpu_").lower().replace("-", "_"))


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
