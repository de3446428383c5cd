"""The OpenCL extensions that Intel's GPU driver lists."""

from esimd_lower._genx.devices import Device, Feature

FOR_SYCL = ("cl_khr_command_buffer", "cl_khr_command_buffer_mutable_dispatch", "cl_intel_devicelib_assert")
"""The CPU's own, by which SYCL runs graphs and `assert` on it."""

_OF_ALL = """ext_float_atomics intel_accelerator intel_command_queue_families intel_device_attribute_query
intel_driver_diagnostics intel_kernel_allocations_info intel_mem_force_host_memory
intel_required_subgroup_size intel_spirv_subgroups intel_split_work_group_barrier
intel_subgroup_local_block_io intel_subgroups intel_subgroups_char intel_subgroups_long intel_subgroups_short
intel_unified_shared_memory khr_byte_addressable_store khr_create_command_queue khr_device_uuid
khr_expect_assume khr_extended_bit_ops khr_external_memory khr_fp16 khr_global_int32_base_atomics
khr_global_int32_extended_atomics khr_icd khr_icd_unloadable khr_il_program khr_int64_base_atomics
khr_int64_extended_atomics khr_integer_dot_product khr_local_int32_base_atomics
khr_local_int32_extended_atomics khr_priority_hints khr_spirv_linkonce_odr
khr_spirv_no_integer_wrap_decoration khr_spirv_queries khr_subgroup_ballot khr_subgroup_clustered_reduce
khr_subgroup_extended_types khr_subgroup_non_uniform_arithmetic khr_subgroup_non_uniform_vote
khr_subgroup_shuffle khr_subgroup_shuffle_relative khr_suggested_local_work_size khr_throttle_hints"""
_FOR_IMAGES = """intel_packed_yuv intel_planar_yuv intel_sharing_format_query khr_3d_image_writes
khr_depth_images khr_gl_depth_images khr_gl_event khr_gl_msaa_sharing khr_gl_sharing khr_image2d_from_buffer
khr_mipmap_image khr_mipmap_image_writes"""
_BY_FEATURE = {
    Feature.LSC: "intel_create_buffer_with_properties",
    Feature.DOUBLE: "khr_fp64",
    Feature.DPAS: "intel_bfloat16_conversions intel_subgroup_matrix_multiply_accumulate",
    Feature.NAMED_BARRIERS: "khr_subgroup_named_barrier khr_subgroups",
    Feature.BLOCK_2D: "intel_subgroup_2d_block_io intel_subgroup_buffer_prefetch "
    "intel_subgroup_extended_block_read",
}


def extensions_of(gpu: Device) -> list[str]:
    has = gpu.features
    lists = [_OF_ALL, *(names for feature, names in _BY_FEATURE.items() if feature in has)]
    lists += [_FOR_IMAGES] * gpu.has_images
    lists += ["intel_media_block_io intel_spirv_media_block_io"] * (gpu.register_bytes == 32)
    lists += ["intel_subgroup_matrix_multiply_accumulate_tf32"] * ({Feature.DPAS, Feature.TF32} <= has)
    lists += ["intel_subgroup_split_matrix_multiply_accumulate"] * gpu.ip.startswith("12.5")
    return [*(f"cl_{name}" for names in lists for name in names.split()), *FOR_SYCL]
