; The back end binds an argument by its type, so a surface or an old-style image changes type.
; RUN: esimd-lower %s --accessors=surface --passes=describe-kernels,adapt-for-spirv | FileCheck %s

; CHECK: @g = global <8 x i32> zeroinitializer #0
@g = global <8 x i32> zeroinitializer "genx_volatile" "genx_byte_offset"="192"
declare spir_func void @use(ptr addrspace(1), ptr addrspace(1), ptr addrspace(4), ptr)

; CHECK:      define spir_kernel void @k(target("spirv.BufferSurfaceINTEL", 2) noundef "VCArgumentIOKind"="0" %buffer,
; CHECK-SAME:   target("spirv.Image", void, 1, 0, 0, 0, 0, 0, 2) "VCArgumentIOKind"="0" %image,
; CHECK-SAME:   ptr addrspace(1) "VCArgumentIOKind"="0" %generic)
; CHECK-NEXT: [[GENERIC:%.+]] = addrspacecast ptr addrspace(1) %generic to ptr addrspace(4)
; CHECK-NEXT: [[IMAGE:%.+]] = call ptr addrspace(1) @llvm.genx.address.convert.p1.t_spirv.Image_isVoid_1_0_0_0_0_0_2({{.*}} %image)
; CHECK-NEXT: [[BUFFER:%.+]] = call ptr addrspace(1) @llvm.genx.address.convert.p1.t_spirv.BufferSurfaceINTEL_2({{.*}} %buffer)
; CHECK-NEXT: @use(ptr addrspace(1) [[BUFFER]], ptr addrspace(1) [[IMAGE]], ptr addrspace(4) [[GENERIC]], ptr @g)
define spir_kernel void @k(ptr addrspace(1) noundef readonly align 4 %buffer, ptr addrspace(1) %image, ptr addrspace(4) %generic)
    !sycl_explicit_simd !{} !kernel_arg_accessor_ptr !{i1 true, i1 false, i1 false}
    !kernel_arg_type !{!"int*", !"image2d_t", !"int*"} {
  call spir_func void @use(ptr addrspace(1) %buffer, ptr addrspace(1) %image, ptr addrspace(4) %generic, ptr @g)
  ret void
}

; CHECK:     attributes #0 = { "VCByteOffset"="192" "VCGlobalVariable" "VCVolatile" "genx_byte_offset"="192" "genx_volatile" }
; CHECK:     "VCFunction" "VCNamedBarrierCount"="0" "VCSLMSize"="0"
; CHECK-NOT: genx.kernels
