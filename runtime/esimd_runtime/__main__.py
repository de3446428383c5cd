"""`python -m esimd_runtime HEADER`: the arguments that the runtime sets for each kernel, as JSON."""

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from esimd_lower import LoweringError
from esimd_lower._for_runtime import Properties, run_command
from esimd_runtime._binder import bind
from esimd_runtime._header import KernelInfo, read_header


def _describe(kernel: KernelInfo, images: list[Properties]) -> dict[str, object]:
    dead = next((mask for image in images if (mask := image.dead_arguments(kernel.name))), ())
    arguments = [dataclasses.asdict(argument) for argument in bind(kernel, dead)]
    return {"name": kernel.name, "is_esimd": kernel.is_esimd, "arguments": arguments}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python -m esimd_runtime",
        description="Print the arguments that the runtime sets for each kernel of an integration header.",
    )
    parser.add_argument(
        "header", metavar="HEADER", help="as written by icpx -Xclang -fsycl-int-header=HEADER"
    )
    parser.add_argument(
        "--properties",
        metavar="FILE",
        type=Path,
        action="append",
        default=[],
        help="a device image's .prop file, which says which arguments are dead; may be repeated",
    )
    options = parser.parse_args()
    try:
        images = [Properties.read(path) for path in options.properties]
        kernels = [_describe(kernel, images) for kernel in read_header(options.header)]
    except LoweringError as error:
        error.file = error.file or options.header
        raise
    print(json.dumps(kernels, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main))
