"""The kernels that the OpenCL runtime runs in place of ours, so that its queues, events and graphs work.

A stub calls the layer by a pointer, with a command and the addresses of the buffers. OpenCL C cannot do that.
"""

from esimd_lower._cpu.image import name_language
from esimd_lower._ir import Emitter, types
from esimd_lower._ir.downgrade import llvm21_text
from esimd_lower._ir.reader import empty_module
from esimd_lower._native import abi
from esimd_lower._tools import spirv


def stub_bitcode() -> bytes:
    module = empty_module()
    listing, metadata = module.listing, module.listing.metadata
    for buffers in (abi.FEW_BUFFERS, abi.SURFACES):
        parameters = [types.I64, types.I64, *[types.pointer(types.GLOBAL)] * buffers]
        stub = listing.define(f"stub{buffers}", types.VOID, parameters, qualifiers="spir_kernel")
        function, command, *pointers = (item.value for item in stub.parameters)
        emit = Emitter(at_end=stub.blocks[0])
        addresses = emit.scratch(8 * buffers)
        for number, pointer in enumerate(pointers):
            emit.write(emit.offset(addresses, 8 * number), pointer)
        emit.call_pointer(emit.as_pointer(function, types.PRIVATE), types.VOID, command, addresses)
        emit.ret()
        # The runtime reads each parameter's OpenCL C type from metadata, and crashes where there is none.
        names = ["long", "long", *["char*"] * buffers]
        described = {
            "kernel_arg_addr_space": metadata.add(0, 0, *[types.GLOBAL] * buffers),
            "kernel_arg_access_qual": metadata.add(*["none"] * len(names)),
            "kernel_arg_type": metadata.add(*names),
            "kernel_arg_base_type": metadata.add(*names),
            "kernel_arg_type_qual": metadata.add(*[""] * len(names)),
            "intel_vec_len_hint": metadata.add(1),
        }
        stub.header.attachments.update(described)
    name_language(listing)
    metadata.set_list("!opencl.spir.version", [metadata.add(1, 2)])
    metadata.set_list("!opencl.ocl.version", [metadata.add(2, 0)])
    return spirv.assemble(llvm21_text(module))


def stub_machine_code(bitcode: bytes) -> bytes:
    """Which the runtime loads much faster than it builds the bitcode."""
    import warnings

    import pyopencl

    from esimd_lower._cpu.device import cpu_device

    warnings.simplefilter("ignore", pyopencl.CompilerWarning)  # it logs every successful build
    program = pyopencl.Program(pyopencl.Context([cpu_device()]), [cpu_device()], [bitcode])
    return bytes(program.build().binaries[0])
