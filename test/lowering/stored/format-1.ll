source_filename = "sample.cpp"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64-G1"
target triple = "spir64-unknown-unknown"

$_ZTS6Sample = comdat any

@__spirv_BuiltInGlobalInvocationId = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32
@__spirv_BuiltInLocalInvocationId = external dso_local local_unnamed_addr addrspace(1) constant <3 x i64>, align 32

; Function Attrs: convergent norecurse nounwind
define weak_odr dso_local spir_kernel void @_ZTS6Sample(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(1) noundef align 4 %2) local_unnamed_addr #0 comdat !srcloc !11 !kernel_arg_addr_space !12 !kernel_arg_access_qual !13 !kernel_arg_type !14 !kernel_arg_base_type !14 !kernel_arg_type_qual !15 !kernel_arg_accessor_ptr !16 !sycl_explicit_simd !17 !intel_reqd_sub_group_size !10 !sycl_used_aspects !18 !sycl_fixed_targets !17 !sycl_kernel_omit_args !20 {
  %4 = addrspacecast ptr addrspace(1) %1 to ptr addrspace(4)
  %5 = addrspacecast ptr addrspace(1) %2 to ptr addrspace(4)
  %6 = load i64, ptr addrspace(1) @__spirv_BuiltInGlobalInvocationId, align 32, !noalias !21
  %7 = trunc nuw nsw i64 %6 to i32
  %8 = load i64, ptr addrspace(1) @__spirv_BuiltInLocalInvocationId, align 32, !noalias !28
  %9 = trunc nuw nsw i64 %8 to i32
  %10 = shl i32 %7, 6
  %11 = tail call spir_func noundef i32 @_Z21__spirv_ConvertPtrToUIPU3AS1ijENSt9enable_ifIXaasr3stdE13is_integral_vIT0_Esr3stdE13is_unsigned_vIS3_EES3_E4typeET_(ptr addrspace(1) noundef %0) #7, !noalias !35
  %.5.i = call noundef <16 x i32> @llvm.genx.oword.ld.unaligned.v16i32(i32 0, i32 %11, i32 %10), !noalias !35
  %12 = getelementptr inbounds nuw i8, ptr addrspace(1) %1, i64 64
  %13 = addrspacecast ptr addrspace(1) %12 to ptr addrspace(4)
  %.4.i26 = load <16 x i32>, ptr addrspace(4) %13, align 4, !noalias !38
  %14 = insertelement <16 x i32> poison, i32 %10, i64 0
  %15 = shufflevector <16 x i32> %14, <16 x i32> poison, <16 x i32> zeroinitializer
  %16 = or disjoint <16 x i32> %15, <i32 60, i32 56, i32 52, i32 48, i32 44, i32 40, i32 36, i32 32, i32 28, i32 24, i32 20, i32 16, i32 12, i32 8, i32 4, i32 0>
  %17 = call spir_func noundef i32 @_Z21__spirv_ConvertPtrToUIPU3AS1ijENSt9enable_ifIXaasr3stdE13is_integral_vIT0_Esr3stdE13is_unsigned_vIS3_EES3_E4typeET_(ptr addrspace(1) noundef %0) #7, !noalias !41
  %.8.i = call noundef <16 x i32> @llvm.genx.gather.masked.scaled2.v16i32.v16i32.v16i1(i32 2, i16 0, i32 %17, i32 0, <16 x i32> %16, <16 x i1> splat (i1 true)), !noalias !41
  %.5.i93 = call noundef <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32> %.8.i, i32 0, i32 8, i32 1, i16 16, i32 0)
  %.5.i103 = call noundef <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32> %.5.i, i32 0, i32 8, i32 2, i16 4, i32 0)
  %18 = add <8 x i32> %.5.i103, %.5.i93
  %.8.i104 = call noundef <16 x i32> @llvm.genx.wrregioni.v16i32.v8i32.i16.v8i1(<16 x i32> %.5.i, <8 x i32> %18, i32 0, i32 8, i32 2, i16 4, i32 0, <8 x i1> splat (i1 true))
  %.7.i105 = icmp slt <16 x i32> %.8.i104, zeroinitializer
  %.8.i106 = call noundef <16 x i32> @llvm.genx.wrregioni.v16i32.v16i32.i16.v16i1(<16 x i32> %.8.i104, <16 x i32> %.4.i26, i32 0, i32 16, i32 1, i16 0, i32 16, <16 x i1> %.7.i105)
  %19 = shl i32 %9, 6
  %20 = ptrtoint ptr addrspace(4) %4 to i64
  %21 = insertelement <16 x i64> poison, i64 %20, i64 0
  %22 = shufflevector <16 x i64> %21, <16 x i64> poison, <16 x i32> zeroinitializer
  %23 = add <16 x i64> %22, <i64 60, i64 56, i64 52, i64 48, i64 44, i64 40, i64 36, i64 32, i64 28, i64 24, i64 20, i64 16, i64 12, i64 8, i64 4, i64 0>
  %.6.i = call noundef <16 x i32> @llvm.genx.svm.gather.v16i32.v16i1.v16i64(<16 x i1> splat (i1 true), i32 0, <16 x i64> %23, <16 x i32> undef), !noalias !44
  %24 = add <16 x i32> %.8.i106, %.6.i
  %25 = zext i32 %19 to i64
  %.5.i108 = inttoptr i64 %25 to ptr addrspace(3)
  store <16 x i32> %24, ptr addrspace(3) %.5.i108, align 16
  call void @llvm.genx.fence(i8 33)
  call void @llvm.genx.barrier()
  %26 = sub i32 192, %19
  %wide.4 = lshr exact i32 %26, 4
  %wide.5 = call <16 x i32> @llvm.genx.oword.ld.v16i32(i32 0, i32 254, i32 %wide.4)
  %27 = ptrtoint ptr addrspace(4) %5 to i64
  %28 = insertelement <8 x i64> poison, i64 %27, i64 0
  %29 = shufflevector <8 x i64> %28, <8 x i64> poison, <8 x i32> zeroinitializer
  br label %30

30:                                               ; preds = %33, %3
  %.sroa.0167.0 = phi <16 x i32> [ undef, %3 ], [ %.8.i160, %33 ]
  %31 = phi i32 [ 0, %3 ], [ %39, %33 ]
  %32 = icmp samesign ult i32 %31, 16
  br i1 %32, label %33, label %40

33:                                               ; preds = %30
  %34 = trunc nuw nsw i32 %31 to i16
  %35 = shl nuw nsw i16 %34, 1
  %.5.i128 = call noundef <8 x i16> @llvm.genx.rdregioni.v8i16.v16i16.i16(<16 x i16> splat (i16 1), i32 0, i32 8, i32 1, i16 %35, i32 0)
  %36 = shl nuw nsw i16 %34, 2
  %.5.i132 = call noundef <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 16, i32 20, i32 24, i32 28, i32 32, i32 36, i32 40, i32 44, i32 48, i32 52, i32 56, i32 60>, i32 0, i32 8, i32 1, i16 %36, i32 0)
  %.5.i134 = call noundef <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32> <i32 0, i32 4, i32 8, i32 12, i32 16, i32 20, i32 24, i32 28, i32 32, i32 36, i32 40, i32 44, i32 48, i32 52, i32 56, i32 60>, i32 0, i32 8, i32 1, i16 %36, i32 0)
  %37 = zext <8 x i32> %.5.i132 to <8 x i64>
  %38 = add <8 x i64> %29, %37
  %.6.i141 = icmp ne <8 x i16> %.5.i128, zeroinitializer
  %.7.i142 = call noundef <8 x i32> @llvm.genx.svm.atomic.add.v8i32.v8i1.v8i64(<8 x i1> %.6.i141, <8 x i64> %38, <8 x i32> %.5.i134, <8 x i32> undef), !noalias !47
  %.8.i160 = call noundef <16 x i32> @llvm.genx.wrregioni.v16i32.v8i32.i16.v8i1(<16 x i32> %.sroa.0167.0, <8 x i32> %.7.i142, i32 0, i32 8, i32 1, i16 %36, i32 0, <8 x i1> splat (i1 true))
  %39 = add nuw nsw i32 %31, 8
  br label %30, !llvm.loop !50

40:                                               ; preds = %30
  %41 = mul <16 x i32> %wide.5, splat (i32 3)
  %42 = xor i32 %19, 64
  %43 = zext i32 %42 to i64
  %.4.i161 = inttoptr i64 %43 to ptr addrspace(3)
  %.5.i162 = load <16 x i32>, ptr addrspace(3) %.4.i161, align 16, !noalias !52
  %44 = add <16 x i32> %41, %.5.i162
  %45 = call spir_func noundef i32 @_Z21__spirv_ConvertPtrToUIPU3AS1ijENSt9enable_ifIXaasr3stdE13is_integral_vIT0_Esr3stdE13is_unsigned_vIS3_EES3_E4typeET_(ptr addrspace(1) noundef %0) #7
  %wide.9 = lshr exact i32 %10, 4
  call void @llvm.genx.oword.st.v16i32(i32 %45, i32 %wide.9, <16 x i32> %44)
  ret void
}

; Function Attrs: convergent nounwind
declare dso_local spir_func noundef i32 @_Z21__spirv_ConvertPtrToUIPU3AS1ijENSt9enable_ifIXaasr3stdE13is_integral_vIT0_Esr3stdE13is_unsigned_vIS3_EES3_E4typeET_(ptr addrspace(1) noundef) local_unnamed_addr #1

; Function Attrs: nounwind willreturn memory(read)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.oword.ld.unaligned.v16i32(i32, i32, i32) #2

; Function Attrs: nounwind willreturn memory(read)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.gather.masked.scaled2.v16i32.v16i32.v16i1(i32, i16, i32, i32, <16 x i32>, <16 x i1>) #2

; Function Attrs: nounwind willreturn memory(none)
; Unknown intrinsic
declare <8 x i32> @llvm.genx.rdregioni.v8i32.v16i32.i16(<16 x i32>, i32, i32, i32, i16, i32) #3

; Function Attrs: nounwind willreturn memory(none)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.wrregioni.v16i32.v8i32.i16.v8i1(<16 x i32>, <8 x i32>, i32, i32, i32, i16, i32, <8 x i1>) #3

; Function Attrs: nounwind willreturn memory(none)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.wrregioni.v16i32.v16i32.i16.v16i1(<16 x i32>, <16 x i32>, i32, i32, i32, i16, i32, <16 x i1>) #3

; Function Attrs: nounwind willreturn memory(read)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.svm.gather.v16i32.v16i1.v16i64(<16 x i1>, i32, <16 x i64>, <16 x i32>) #2

; Function Attrs: nounwind willreturn
; Unknown intrinsic
declare void @llvm.genx.fence(i8) #4

; Function Attrs: convergent nounwind willreturn
; Unknown intrinsic
declare void @llvm.genx.barrier() #5

; Function Attrs: nounwind willreturn memory(none)
; Unknown intrinsic
declare <8 x i16> @llvm.genx.rdregioni.v8i16.v16i16.i16(<16 x i16>, i32, i32, i32, i16, i32) #3

; Function Attrs: nounwind
; Unknown intrinsic
declare <8 x i32> @llvm.genx.svm.atomic.add.v8i32.v8i1.v8i64(<8 x i1>, <8 x i64>, <8 x i32>, <8 x i32>) #6

; Function Attrs: nounwind willreturn memory(read)
; Unknown intrinsic
declare <16 x i32> @llvm.genx.oword.ld.v16i32(i32, i32, i32) #2

; Function Attrs: nounwind willreturn
; Unknown intrinsic
declare void @llvm.genx.oword.st.v16i32(i32, i32, <16 x i32>) #4

attributes #0 = { convergent norecurse nounwind "CMGenxMain" "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="false" "no-trapping-math"="true" "oclrt"="1" "stack-protector-buffer-size"="8" "sycl-module-id"="sample.cpp" "sycl-optlevel"="2" "uniform-work-group-size"="true" "unsafe-fp-math"="true" }
attributes #1 = { convergent nounwind "approx-func-fp-math"="true" "denormal-fp-math"="preserve-sign,preserve-sign" "frame-pointer"="all" "no-signed-zeros-fp-math"="true" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "unsafe-fp-math"="true" }
attributes #2 = { nounwind willreturn memory(read) }
attributes #3 = { nounwind willreturn memory(none) }
attributes #4 = { nounwind willreturn }
attributes #5 = { convergent nounwind willreturn }
attributes #6 = { nounwind }
attributes #7 = { convergent nounwind }

!llvm.module.flags = !{!0, !1, !2}
!opencl.spir.version = !{!3}
!spirv.Source = !{!4}
!llvm.ident = !{!5}
!genx.kernels = !{!6}
!esimd_lower.format = !{!10}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1, !"sycl-device", i32 1}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{i32 1, i32 2}
!4 = !{i32 0, i32 100000}
!5 = !{!"Intel(R) oneAPI DPC++/C++ Compiler 2025.2.0 (2025.2.0.20250605)"}
!6 = !{ptr @_ZTS6Sample, !"_ZTS6Sample", !7, i32 256, i32 0, !8, !9, i32 0, i32 0}
!7 = !{i32 2, i32 0, i32 0}
!8 = !{i32 0, i32 0, i32 0}
!9 = !{!"buffer_t", !"svmptr_t", !"svmptr_t"}
!10 = !{i32 1}
!11 = !{i32 880}
!12 = !{i32 1, i32 1, i32 1}
!13 = !{!"none", !"none", !"none"}
!14 = !{!"int*", !"int*", !"uint*"}
!15 = !{!"", !"", !""}
!16 = !{i1 true, i1 false, i1 false}
!17 = !{}
!18 = !{!19}
!19 = !{!"ext_intel_esimd", i32 53}
!20 = !{i1 false, i1 false, i1 false}
!21 = !{!22, !24, !26}
!22 = distinct !{!22, !23, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv: argument 0"}
!23 = distinct !{!23, !"_ZN7__spirv29InitSizesSTGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv"}
!24 = distinct !{!24, !25, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v: argument 0"}
!25 = distinct !{!25, !"_ZN7__spirv22initGlobalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v"}
!26 = distinct !{!26, !27, !"_ZNK4sycl3_V17nd_itemILi1EE13get_global_idEv: argument 0"}
!27 = distinct !{!27, !"_ZNK4sycl3_V17nd_itemILi1EE13get_global_idEv"}
!28 = !{!29, !31, !33}
!29 = distinct !{!29, !30, !"_ZN7__spirv28InitSizesSTLocalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv: argument 0"}
!30 = distinct !{!30, !"_ZN7__spirv28InitSizesSTLocalInvocationIdILi1EN4sycl3_V12idILi1EEEE8initSizeEv"}
!31 = distinct !{!31, !32, !"_ZN7__spirv21initLocalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v: argument 0"}
!32 = distinct !{!32, !"_ZN7__spirv21initLocalInvocationIdILi1EN4sycl3_V12idILi1EEEEET0_v"}
!33 = distinct !{!33, !34, !"_ZNK4sycl3_V17nd_itemILi1EE12get_local_idEv: argument 0"}
!34 = distinct !{!34, !"_ZNK4sycl3_V17nd_itemILi1EE12get_local_idEv"}
!35 = !{!36}
!36 = distinct !{!36, !37, !"_ZN4sycl3_V13ext5intel5esimd10block_loadIiLi16ENS0_8accessorIiLi1ELNS0_6access4modeE1026ELNS6_6targetE2014ELNS6_11placeholderE0ENS1_6oneapi22accessor_property_listIJEEEEENS3_15overaligned_tagILj4EEEviEENS3_4simdIT_XT0_EEET1_jT2_: argument 0"}
!37 = distinct !{!37, !"_ZN4sycl3_V13ext5intel5esimd10block_loadIiLi16ENS0_8accessorIiLi1ELNS0_6access4modeE1026ELNS6_6targetE2014ELNS6_11placeholderE0ENS1_6oneapi22accessor_property_listIJEEEEENS3_15overaligned_tagILj4EEEviEENS3_4simdIT_XT0_EEET1_jT2_"}
!38 = !{!39}
!39 = distinct !{!39, !40, !"_ZN4sycl3_V13ext5intel5esimd10block_loadIiLi16ENS3_15overaligned_tagILj4EEEEENSt9enable_ifIX19is_simd_flag_type_vIT1_EENS3_4simdIT_XT0_EEEE4typeEPKSA_S8_: argument 0"}
!40 = distinct !{!40, !"_ZN4sycl3_V13ext5intel5esimd10block_loadIiLi16ENS3_15overaligned_tagILj4EEEEENSt9enable_ifIX19is_simd_flag_type_vIT1_EENS3_4simdIT_XT0_EEEE4typeEPKSA_S8_"}
!41 = !{!42}
!42 = distinct !{!42, !43, !"_ZN4sycl3_V13ext5intel5esimd6detail11gather_implIiLi16ENS0_8accessorIiLi1ELNS0_6access4modeE1026ELNS7_6targetE2014ELNS7_11placeholderE0ENS1_6oneapi22accessor_property_listIJEEEEEEENSt9enable_ifIXoosr3stdE9is_same_vINS4_19LocalAccessorMarkerET1_E18is_accessor_with_vISH_L_ZNS4_17accessor_mode_cap8can_readEEEENS3_4simdIT_XT0_EEEE4typeESH_NSJ_IjXT0_EEEjNS4_14simd_mask_implItXT0_EEE: argument 0"}
!43 = distinct !{!43, !"_ZN4sycl3_V13ext5intel5esimd6detail11gather_implIiLi16ENS0_8accessorIiLi1ELNS0_6access4modeE1026ELNS7_6targetE2014ELNS7_11placeholderE0ENS1_6oneapi22accessor_property_listIJEEEEEEENSt9enable_ifIXoosr3stdE9is_same_vINS4_19LocalAccessorMarkerET1_E18is_accessor_with_vISH_L_ZNS4_17accessor_mode_cap8can_readEEEENS3_4simdIT_XT0_EEEE4typeESH_NSJ_IjXT0_EEEjNS4_14simd_mask_implItXT0_EEE"}
!44 = !{!45}
!45 = distinct !{!45, !46, !"_ZN4sycl3_V13ext5intel5esimd6gatherIiLi16ELi1EjNS1_6oneapi12experimental10propertiesINS6_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXsr3ext6oneapi12experimentalE18is_property_list_vIT3_EENS3_4simdIT_XT0_EEEE4typeEPKSF_NSE_IT2_XdvT0_T1_EEENS3_6detail14simd_mask_implItXdvT0_T1_EEESD_: argument 0"}
!46 = distinct !{!46, !"_ZN4sycl3_V13ext5intel5esimd6gatherIiLi16ELi1EjNS1_6oneapi12experimental10propertiesINS6_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXsr3ext6oneapi12experimentalE18is_property_list_vIT3_EENS3_4simdIT_XT0_EEEE4typeEPKSF_NSE_IT2_XdvT0_T1_EEENS3_6detail14simd_mask_implItXdvT0_T1_EEESD_"}
!47 = !{!48}
!48 = distinct !{!48, !49, !"_ZN4sycl3_V13ext5intel5esimd13atomic_updateILNS3_9atomic_opE0EjLi8EjNS1_6oneapi12experimental10propertiesINS7_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXaaeqclsr4sycl3ext5intel5esimd6detailE12get_num_argsIXT_EEELi1Esr3ext6oneapi12experimentalE18is_property_list_vIT3_EENS3_4simdIT0_XT1_EEEE4typeEPSG_NSF_IT2_XT1_EEESH_NS3_6detail14simd_mask_implItXT1_EEESE_: argument 0"}
!49 = distinct !{!49, !"_ZN4sycl3_V13ext5intel5esimd13atomic_updateILNS3_9atomic_opE0EjLi8EjNS1_6oneapi12experimental10propertiesINS7_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXaaeqclsr4sycl3ext5intel5esimd6detailE12get_num_argsIXT_EEELi1Esr3ext6oneapi12experimentalE18is_property_list_vIT3_EENS3_4simdIT0_XT1_EEEE4typeEPSG_NSF_IT2_XT1_EEESH_NS3_6detail14simd_mask_implItXT1_EEESE_"}
!50 = distinct !{!50, !51}
!51 = !{!"llvm.loop.mustprogress"}
!52 = !{!53}
!53 = distinct !{!53, !54, !"_ZN4sycl3_V13ext5intel5esimd14slm_block_loadIiLi16ENS1_6oneapi12experimental10propertiesINS6_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXsr3ext6oneapi12experimentalE18is_property_list_vIT1_EENS3_4simdIT_XT0_EEEE4typeEjSD_: argument 0"}
!54 = distinct !{!54, !"_ZN4sycl3_V13ext5intel5esimd14slm_block_loadIiLi16ENS1_6oneapi12experimental10propertiesINS6_6detail20properties_type_listIJEEEEEEENSt9enable_ifIXsr3ext6oneapi12experimentalE18is_property_list_vIT1_EENS3_4simdIT_XT0_EEEE4typeEjSD_"}
