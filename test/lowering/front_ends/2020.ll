; sample.cpp in the form of November 2020. conda-forge has no front end that old, so no compiler made this file:
; typed pointers, i32 flags, ids by call, and the accessor handed straight to the intrinsic.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown-sycldevice"

define weak_odr spir_kernel void @_ZTS6Sample(i32 addrspace(1)* %data, i32 addrspace(1)* %table, i32 addrspace(1)* %counts)
    !kernel_arg_type !1 !kernel_arg_accessor_ptr !2 !sycl_explicit_simd !{} {
  call spir_func void @_ZN2cl4sycl5INTEL3gpu8slm_initEj(i32 256)
  %global = call spir_func i64 @_Z28__spirv_GlobalInvocationId_xv()
  %local = call spir_func i64 @_Z27__spirv_LocalInvocationId_xv()
  %id = trunc i64 %global to i32
  %lane = trunc i64 %local to i32
  %at = mul i32 %id, 64
  %row = call spir_func <16 x i32> @_Z18__esimd_block_readIiLi16EPU3AS1iEvv(i32 addrspace(1)* %data, i32 %at)
  %table.at = ptrtoint i32 addrspace(1)* %table to i64
  %weights.at = add i64 %table.at, 64
  %weights = call spir_func <16 x i32> @_Z33__esimd_flat_block_read_unalignedIiLi16EEvv(i64 %weights.at)
  %mirrored = call spir_func <16 x i32> @_Z17__esimd_surf_readIiLi16EPU3AS1iLi2EEvv(i16 0, i32 addrspace(1)* %data, i32 %at,
    <16 x i32> <i32 60, i32 56, i32 52, i32 48, i32 44, i32 40, i32 36, i32 32, i32 28, i32 24, i32 20, i32 16, i32 12, i32 8, i32 4, i32 0>)
  %odd = call spir_func <8 x i32> @_Z16__esimd_rdregionIiLi16ELi8ELi0ELi8ELi2ELi0EEvv(<16 x i32> %row, i16 4)
  %middle = call spir_func <8 x i32> @_Z16__esimd_rdregionIiLi16ELi8ELi0ELi8ELi1ELi0EEvv(<16 x i32> %mirrored, i16 16)
  %sum = add <8 x i32> %odd, %middle
  %updated = call spir_func <16 x i32> @_Z16__esimd_wrregionIiLi16ELi8ELi0ELi8ELi2ELi0EEvv(<16 x i32> %row, <8 x i32> %sum, i16 4, <8 x i16> splat (i16 1))
  %negative = icmp slt <16 x i32> %updated, zeroinitializer
  %merged = select <16 x i1> %negative, <16 x i32> %weights, <16 x i32> %updated
  %head = call spir_func <16 x i32> @_Z33__esimd_flat_block_read_unalignedIiLi16EEvv(i64 %table.at)
  %reversed = shufflevector <16 x i32> %head, <16 x i32> undef,
    <16 x i32> <i32 15, i32 14, i32 13, i32 12, i32 11, i32 10, i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  %shared = add <16 x i32> %merged, %reversed
  %mine = mul i32 %lane, 4
  call spir_func void @_Z23__esimd_slm_block_writeIiLi16EEvv(i32 %mine, <16 x i32> %shared)
  call spir_func void @_Z15__esimd_barrierv()
  %opposite = xor i32 %lane, 3
  %opposite.at = mul i32 %opposite, 64
  %neighbour = call spir_func <16 x i32> @_Z22__esimd_slm_block_readIiLi16EEvv(i32 %opposite.at)
  %next = xor i32 %lane, 1
  %next.at = mul i32 %next, 64
  %partner = call spir_func <16 x i32> @_Z22__esimd_slm_block_readIiLi16EEvv(i32 %next.at)
  %counters = getelementptr i32, i32 addrspace(1)* %counts,
    <16 x i64> <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11, i64 12, i64 13, i64 14, i64 15>
  %counters.at = ptrtoint <16 x i32 addrspace(1)*> %counters to <16 x i64>
  %before = call spir_func <16 x i32> @_Z20__esimd_flat_atomic1ILN2cl4sycl5INTEL3gpu17EsimdAtomicOpTypeE0EjLi16EEvv(<16 x i64> %counters.at,
    <16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 16, i32 20, i32 24, i32 28, i32 32, i32 36, i32 40, i32 44, i32 48, i32 52, i32 56, i32 60>,
    <16 x i16> splat (i16 1))
  %tripled = mul <16 x i32> %neighbour, splat (i32 3)
  %result = add <16 x i32> %tripled, %partner
  %owords = lshr i32 %at, 4
  call spir_func void @_Z19__esimd_block_writeIiLi16EPU3AS1iEvv(i32 addrspace(1)* %data, i32 %owords, <16 x i32> %result)
  ret void
}

declare spir_func void @_ZN2cl4sycl5INTEL3gpu8slm_initEj(i32)
declare spir_func i64 @_Z28__spirv_GlobalInvocationId_xv()
declare spir_func i64 @_Z27__spirv_LocalInvocationId_xv()
declare spir_func <16 x i32> @_Z18__esimd_block_readIiLi16EPU3AS1iEvv(i32 addrspace(1)*, i32)
declare spir_func <16 x i32> @_Z33__esimd_flat_block_read_unalignedIiLi16EEvv(i64)
declare spir_func <16 x i32> @_Z17__esimd_surf_readIiLi16EPU3AS1iLi2EEvv(i16, i32 addrspace(1)*, i32, <16 x i32>)
declare spir_func <8 x i32> @_Z16__esimd_rdregionIiLi16ELi8ELi0ELi8ELi2ELi0EEvv(<16 x i32>, i16)
declare spir_func <8 x i32> @_Z16__esimd_rdregionIiLi16ELi8ELi0ELi8ELi1ELi0EEvv(<16 x i32>, i16)
declare spir_func <16 x i32> @_Z16__esimd_wrregionIiLi16ELi8ELi0ELi8ELi2ELi0EEvv(<16 x i32>, <8 x i32>, i16, <8 x i16>)
declare spir_func void @_Z23__esimd_slm_block_writeIiLi16EEvv(i32, <16 x i32>)
declare spir_func <16 x i32> @_Z22__esimd_slm_block_readIiLi16EEvv(i32)
declare spir_func void @_Z15__esimd_barrierv()
declare spir_func <16 x i32> @_Z20__esimd_flat_atomic1ILN2cl4sycl5INTEL3gpu17EsimdAtomicOpTypeE0EjLi16EEvv(<16 x i64>, <16 x i32>, <16 x i16>)
declare spir_func void @_Z19__esimd_block_writeIiLi16EPU3AS1iEvv(i32 addrspace(1)*, i32, <16 x i32>)

!llvm.ident = !{!0}
!0 = !{!"clang version 12.0.0"}
!1 = !{!"int*", !"int*", !"uint*"}
!2 = !{i32 1, i32 0, i32 0}
