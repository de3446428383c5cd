"""Print bitcode, as DPC++ has no llvm-dis; with --signatures, only its kernels' parameters."""

import sys
from pathlib import Path

from esimd_lower._ir import Module, types

module = Module.parse(Path(sys.argv[-1]).read_bytes())
if "--signatures" not in sys.argv:
    print(module)
    sys.exit()

listing = module.listing
for kernel in listing.kernels():
    print(kernel.name, "accessors", listing.metadata.integers(kernel.attachment("kernel_arg_accessor_ptr")))
    for parameter in kernel.parameters:
        text = " ".join([parameter.type, *parameter.attributes])
        if parameter.byval:  # LLVM numbers struct types in the order that it meets them
            text = text.replace(parameter.byval, f"{types.store_size(parameter.byval, listing.types)} bytes")
        print(" ", text)
