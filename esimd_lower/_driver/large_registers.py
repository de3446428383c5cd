"""Takes `grf_size<256>` to ocloc in an ahead-of-time build.

icpx puts it only in an image's properties, which the runtime reads when the code is compiled already.
So the stand-in for `sycl-post-link` lists those kernels, and the one for ocloc looks for them in its input.
"""

import os
from collections.abc import Iterable
from pathlib import Path

from esimd_lower._gpu import registers
from esimd_lower._tools.files import encode_text

LIST_VARIABLE = "ESIMD_CXX_LARGE_KERNELS"
"""Names a file that lasts for one run of `esimd-c++`."""


def request(kernels: Iterable[str]) -> None:
    if path := os.environ.get(LIST_VARIABLE):
        with open(path, "ab") as stream:
            stream.writelines(encode_text(name) + b"\0" for name in kernels)


def options_for(image: str | None) -> list[str]:
    """What ocloc must also be told, if this file of SPIR-V has a listed kernel."""
    listed = Path(os.environ.get(LIST_VARIABLE, ""))
    if not (image and listed.is_file()):
        return []
    spirv = Path(image).read_bytes()
    if not any(name + b"\0" in spirv for name in listed.read_bytes().split(b"\0")[:-1]):
        return []
    return ["-options", registers.LARGE]  # which adds to any earlier `-options`
