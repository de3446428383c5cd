"""Ids as older lowerings read them, SIMT functions, and the clock."""

import numpy as np
import pytest

from semantics import harness

STEMS = {"local.id", "local.size", "group.count", "group.id.x", "group.id.y", "group.id.z"}
STEMS |= {"lane.id", "dummy.mov", "__spirv_ReadClockKHR"}
STEMS |= {"__spirv_BuiltInGlobalHWThreadIDINTEL", "__spirv_BuiltInSubDeviceIDINTEL"}
DERIVED = ("LocalInvocationIndex", "SubgroupId", "NumSubgroups", "NumEnqueuedSubgroups", "GlobalLinearId")
DERIVED += ("SubgroupLocalInvocationId", "SubgroupSize", "SubgroupMaxSize")
STEMS |= {f"__spirv_BuiltIn{name}" for name in DERIVED}

KERNELS = """
define spir_kernel void @ids(ptr addrspace(1) %out) "VCFunction" {
  %slot = atomicrmw add ptr addrspace(1) %out, i32 1 seq_cst
  %number = add i32 %slot, 1
  %local = call <3 x i32> @llvm.genx.local.id.v3i32()
  %size = call <3 x i32> @llvm.genx.local.size.v3i32()
  %count = call <3 x i32> @llvm.genx.group.count.v3i32()
  %x = call i32 @llvm.genx.group.id.x()
  %y = call i32 @llvm.genx.group.id.y()
  %z = call i32 @llvm.genx.group.id.z()
  %gx = insertelement <3 x i32> poison, i32 %x, i32 0
  %gy = insertelement <3 x i32> %gx, i32 %y, i32 1
  %group = insertelement <3 x i32> %gy, i32 %z, i32 2
  %p0 = getelementptr [12 x i32], ptr addrspace(1) %out, i32 %number, i32 0
  %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 3
  %p2 = getelementptr i32, ptr addrspace(1) %p0, i32 6
  %p3 = getelementptr i32, ptr addrspace(1) %p0, i32 9
  store <3 x i32> %group, ptr addrspace(1) %p0, align 4
  store <3 x i32> %local, ptr addrspace(1) %p1, align 4
  store <3 x i32> %size, ptr addrspace(1) %p2, align 4
  store <3 x i32> %count, ptr addrspace(1) %p3, align 4
  ret void
}

define internal spir_func void @square(ptr addrspace(1) %out) noinline "VCFunction" "VCSIMTCall"="8" {
  %lane = call i32 @llvm.genx.lane.id()
  %square = mul i32 %lane, %lane
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %square, ptr addrspace(1) %place
  ret void
}

define spir_kernel void @squares(ptr addrspace(1) %out) "VCFunction" {
  call spir_func void @square(ptr addrspace(1) %out)
  ret void
}

define spir_kernel void @clock(ptr addrspace(1) %out) "VCFunction" {
  %now = call spir_func i64 @_Z27__spirv_ReadClockKHR_Rulongi(i32 0)
  call void @llvm.genx.dummy.mov(i16 0)
  store i64 %now, ptr addrspace(1) %out
  ret void
}

; Each work-item counts itself in at its thread's id, and after a barrier out again, noting any company.
define spir_kernel void @threads(ptr addrspace(1) %out) "VCFunction" {
  %thread = call spir_func i32 @_Z36__spirv_BuiltInGlobalHWThreadIDINTELv()
  %tile = call spir_func i32 @_Z31__spirv_BuiltInSubDeviceIDINTELv()
  %mine = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %thread, i32 %tile
  %others = atomicrmw add ptr addrspace(1) %mine, i32 1 seq_cst
  call void @llvm.genx.barrier()
  atomicrmw sub ptr addrspace(1) %mine, i32 1 seq_cst
  %present = add i32 %others, 1
  %most = getelementptr i32, ptr addrspace(1) %mine, i32 1
  atomicrmw max ptr addrspace(1) %most, i32 %present seq_cst
  ret void
}

declare spir_func i32 @_Z36__spirv_BuiltInGlobalHWThreadIDINTELv()
declare spir_func i32 @_Z31__spirv_BuiltInSubDeviceIDINTELv()
declare void @llvm.genx.barrier()
declare <3 x i32> @llvm.genx.local.id.v3i32()
declare <3 x i32> @llvm.genx.local.size.v3i32()
declare <3 x i32> @llvm.genx.group.count.v3i32()
declare i32 @llvm.genx.group.id.x()
declare i32 @llvm.genx.group.id.y()
declare i32 @llvm.genx.group.id.z()
declare i32 @llvm.genx.lane.id()
declare void @llvm.genx.dummy.mov(i16)
declare spir_func i64 @_Z27__spirv_ReadClockKHR_Rulongi(i32)
"""


def derived_kernel():
    """Each work-item writes a row, at its global linear id."""
    callees = [f"spir_func i64 @_Z{len(name) + 15}__spirv_BuiltIn{name}v()" for name in DERIVED]
    lines = [f"%v{n} = call {callee}" for n, callee in enumerate(callees)]
    for n in range(len(DERIVED)):
        lines.append(f"%p{n} = getelementptr [8 x i64], ptr addrspace(1) %out, i64 %v4, i64 {n}")
        lines.append(f"store i64 %v{n}, ptr addrspace(1) %p{n}")
    head = 'define spir_kernel void @derived(ptr addrspace(1) %out) "VCFunction" {'
    return "\n".join([*(f"declare {callee}" for callee in callees), head, *lines, "ret void", "}"])


@pytest.fixture(scope="module")
def launch():
    program = harness.Program(KERNELS, derived_kernel())

    def run(kernel, **sizes):
        out = harness.pages(16384)
        program.launch(kernel, out, **sizes)
        return out

    return run


def test_each_work_item_sees_its_own_ids(launch):
    size, count = (2, 1, 3), (4, 5, 2)
    out = launch("ids", global_size=tuple(np.multiply(size, count).tolist()), local_size=size).view("u4")
    rows = out[12:][: 12 * out[0]].reshape(-1, 12).tolist()
    assert sorted(rows) == [[*ids, *size, *count] for ids in np.ndindex(*count, *size)]


def test_each_work_item_is_a_sub_group_of_its_own(launch):
    rows = launch("derived", global_size=(4, 6, 2), local_size=(2, 3, 2)).view("u8").reshape(-1, 8)[:48]
    for number, (z, y, x) in enumerate(np.ndindex(2, 6, 4)):
        local = (z * 3 + y % 3) * 2 + x % 2
        assert rows[number].tolist() == [local, local, 12, 12, number, 0, 1, 1]


def test_a_simt_function_runs_once_for_each_lane(launch):
    assert launch("squares").view("u4")[:9].tolist() == [0, 1, 4, 9, 16, 25, 36, 49, 0]


def test_the_clock_advances(launch):
    first, second = (launch("clock").view("u8")[0] for _ in range(2))
    assert 0 < first < second


def test_work_items_that_run_together_have_different_hardware_threads(launch):
    most_at_once = launch("threads", global_size=(2048, 6), local_size=(2, 3)).view("u4")[1::2]
    assert most_at_once.max() == 1
    assert most_at_once.sum() >= 6
