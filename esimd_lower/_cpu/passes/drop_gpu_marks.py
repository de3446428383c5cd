from esimd_lower._cpu.translation import Translation

_OPENCL_CPP = "!{i32 4, i32 100000}"


def drop_gpu_marks(translation: Translation) -> None:
    """Make the module look like SYCL code, in which the runtime allows recursion and function pointers."""
    listing, metadata = translation.listing, translation.listing.metadata
    for function in translation.functions():
        function.header.attachments.pop("intel_reqd_sub_group_size", None)
        function.header.attachments.pop("spirv.ParameterDecorations", None)
    listing.remove_attributes(lambda key: key.startswith(("VC", "CM", "genx_")))
    metadata.set_list("!spirv.ExecutionMode", [])
    metadata.set_list("!spirv.Source", [metadata.add(_OPENCL_CPP)])
    metadata.set_list("!opencl.spir.version", [metadata.add("!{i32 1, i32 2}")])
    metadata.set_list("!opencl.ocl.version", [metadata.add("!{i32 2, i32 0}")])
