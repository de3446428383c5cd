"""Why SYCL has aborted a program before the layer saw any of its code."""

import mmap
import re
import shutil

from esimd_lower._genx.devices import DEVICES, device_named

_SECTION = b"__CLANG_OFFLOAD_BUNDLE__sycl-spir64"
_SANITIZED = b"sanUsed\0"  # a property of its images
_TARGET = re.compile(rb"intel_gpu_\w+")


def explain_failure(program: str, device: str) -> str | None:
    """A refusal, if the program needs a real GPU, or has no code that `device` would be given."""
    try:
        with (
            open(shutil.which(program) or program, "rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            if content.find(_SANITIZED) >= 0:
                return (
                    f"error: '{program}' was built with a device sanitizer, which esimd-run cannot run\n"
                    "note: build it without -fsanitize for the device; --check=all needs no build of its own"
                )
            if content.find(_SECTION + b"_gen\0") < 0 or content.find(_SECTION + b"\0") >= 0:
                return None
            targets = {name.decode() for name in _TARGET.findall(content)}
    except (OSError, ValueError):  # ValueError: an empty file cannot be mapped
        return None
    if not targets or device_named(device).target in targets:
        return None
    suited = [f"pass --device={name}, or " for name, gpu in DEVICES.items() if gpu.target in targets]
    listed = ", ".join(sorted(targets))
    return (
        f"error: '{program}' holds only ahead-of-time GPU code, for {listed} and not for {device}\n"
        f"note: {''.join(suited[:1])}add spir64 to -fsycl-targets"
    )
